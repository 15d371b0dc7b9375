//! A canary goes in by every way, and is looked for in all that comes out.

use serde_json::json;
use unwedge_dev::test_plugin;

use crate::fixtures::*;
use crate::run::{Check, Outcome, stream};

#[track_caller]
fn is_clean(outcome: &Outcome) {
    for text in [&outcome.stdout, &outcome.stderr] {
        assert!(!text.contains(CANARY) && !text.contains(CANARY_BASE64), "{text}");
    }
}

/// Objects with the canary wherever one can be.
pub fn laden() -> Vec<serde_json::Value> {
    let applied = annotated("kubectl.kubernetes.io/last-applied-configuration", CANARY);
    let echo = format!("login as {CANARY} failed");
    let config = json!({"accessKey": CANARY, "secretKey": CANARY, "token": CANARY, "rootVolumeType": "SATA"});
    let failed_spec = json!({"status": {"failedSpec": {"genericEngineConfig": config}}});
    vec![
        rancher(config).with(failing(&echo)).with(failed_spec).with(applied.clone()),
        steve_mirror(&echo),
        json!({"type": "cluster", "id": "c-norma", "otccceEngineConfig": {"password": CANARY}, "transitioning": "error", "transitioningMessage": echo}),
        deployment(1, json!({})).with(applied.clone()),
        set("4", 50),
        machine("m", "4", 50).with(json!({"status": {"errorMessage": echo}})),
        warning("m", &format!("could not use {CANARY_BASE64}")),
        secret("bootstrap", "3").with(applied).with(json!({"stringData": {"token": CANARY}})),
        object(
            "operatingsystemmanager.k8c.io/v1alpha1",
            "OperatingSystemConfig",
            "kube-system",
            "md-kube-system-config",
            9,
        )
        .with(json!({"spec": {"bootstrapConfig": {"files": [{"content": CANARY}]}}})),
        cce_node("n", "Build", 50)
            .with(json!({"spec": {"login": {"userPassword": {"password": CANARY}}}, "status": {"message": echo}})),
        cloudspace("cs", "r")
            .with(json!({"spec": {"webhook": format!("https://hooks.example/{CANARY}")}, "status": {"reason": echo}})),
        object("v1", "ConfigMap", "a", "b", 1).with(json!({"data": {"a": CANARY}})),
    ]
}

#[test]
fn no_credential_reaches_a_plugin_the_output_or_the_log() {
    let objects = laden();
    let spy = test_plugin("reads-everything");
    for format in ["text", "json"] {
        let run = || Check::of(&objects).args(["-o", format]).env("RUST_LOG", "trace");
        is_clean(run().text().exits(1));
        let spied = run().file("spy.wasm", &spy).args(["--policies", "spy.wasm"]).text();
        assert!(spied.stdout.contains("login as *** failed") && spied.stderr.contains("login as *** failed"));
        is_clean(&spied);
    }
}

#[test]
fn no_complaint_quotes_the_input() {
    let secret = stream(&[secret("bootstrap", "3")]);
    for text in [
        format!("kind: Secret\ndata:\n  token: \"{CANARY}\n"),
        format!("kind: Secret\ndata:\n  token: {CANARY}: x\n"),
        format!("kind: Secret\ndata:\n  token: *{CANARY}\n"),
        format!("{CANARY}\n"),
        secret.replace(&format!("\"{CANARY_BASE64}\""), CANARY_BASE64),
        secret.replace(&ago(2 * MONTH), CANARY),
        stream(&[rancher(json!({"nodeCount": CANARY}))]),
        stream(&[rancher(json!({})).with(json!({"status": CANARY}))]),
        stream(&[
            object("v1", "Secret", "a", "bootstrap-token-a", 1).with(json!({"data": {"expiration": CANARY_BASE64}}))
        ]),
    ] {
        is_clean(Check::new().file("in.yaml", text).args(["in.yaml", "-vvv"]).json().complains("in.yaml:"));
    }
}
