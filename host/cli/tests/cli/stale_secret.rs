use base64::prelude::*;
use serde_json::{Value, json};

use crate::fixtures::*;
use crate::support::command::{Check, check};

const BOOTSTRAP: &str = "regenerate md-kube-system-bootstrap-config";
const PROVISIONING: &str = "regenerate md-kube-system-provisioning-config";

#[track_caller]
fn judged(parts: &[&[Value]], wanted: &str, proposals: &[&str], says: &[&str]) {
    let outcome = check(&parts.concat());
    assert_eq!(outcome.says("stale-secret", "md", wanted, says).proposals("stale-secret", "md"), proposals);
}

fn serving() -> [Value; 4] {
    [deployment(1, json!({})), set("4", MONTH), joined("m", "4", MONTH), node("m", MONTH)]
}

fn rotating(age: i64) -> [Value; 3] {
    [deployment(1, json!({})), set("4", age), machine("m", "4", age)]
}

fn secrets(bootstrap: &str, provisioning: &str) -> [Value; 2] {
    [secret("bootstrap", bootstrap), secret("provisioning", provisioning)]
}

#[test]
fn a_mismatch_waits_out_its_grace_then_warns_or_blocks() {
    judged(&[&rotating(4), &secrets("3", "4")], "waiting secret-stale", &[], &["normal"]);
    judged(&[&rotating(5), &secrets("3", "4")], "wedged secret-stale", &[BOOTSTRAP], &["revision 3 where 4 is wanted"]);
    judged(&[&rotating(20), &secrets("4", "3")], "wedged secret-stale", &[PROVISIONING], &[]);
    judged(
        &[&serving(), &secrets("3", "3")],
        "warn secret-stale",
        &[BOOTSTRAP, PROVISIONING],
        &["can hold up the next"],
    );
    judged(&[&rotating(20), &secrets("4", "4")], "ok current", &[], &[]);
    let early = check(&[&rotating(4)[..], &secrets("3", "4")].concat()).finding("stale-secret", "md");
    assert_eq!([&early["recheckAt"], &early["actions"]], [&json!(ago(-1)), &json!([])]);
}

#[test]
fn only_a_machine_that_a_new_secret_would_help_counts_as_waiting() {
    let older = [deployment(1, json!({})), set("3", MONTH), set("4", 20), machine("m", "3", 20)];
    judged(&[&older, &secrets("4", "4")], "ok current", &[], &[]);
    judged(&[&older, &secrets("3", "4")], "warn secret-stale", &[BOOTSTRAP], &[]);
    let young = [deployment(1, json!({})), set("4", MONTH), machine("m", "4", 2)];
    judged(&[&young, &secrets("4", "3")], "warn secret-stale", &[PROVISIONING], &[]);
    judged(&[&young, &secrets("3", "4")], "wedged secret-stale", &[BOOTSTRAP], &[]);
    let told = check(
        &[&older[..], &secrets("4", "4"), &[warning("m", "cloud config \"bootstrap\" is not ready yet")]].concat(),
    );
    assert!(told.finding("wedge", "md")["evidence"].to_string().contains("an older MachineSet"));
    let booting = machine("m", "4", 20).with(json!({"spec": {"providerID": "hcloud://1"}}));
    judged(&[&rotating(20)[..2], &[booting], &secrets("3", "4")], "warn secret-stale", &[BOOTSTRAP], &[]);
    judged(
        &[&rotating(20)[..2], &secrets("3", "4")],
        "warn secret-stale",
        &[BOOTSTRAP],
        &["may be waiting", "--listed Machine"],
    );
    judged(&[&rotating(20)[..1], &secrets("3", "4")], "warn secret-stale", &[BOOTSTRAP], &["assumed"]);
}

#[test]
fn a_secret_is_missing_only_where_its_namespace_was_listed() {
    let kubelet =
        secret("bootstrap", "4").with(json!({"metadata": {"name": "kube-system-md-kubelet-bootstrap-config"}}));
    let elsewhere = object("v1", "Secret", "kube-system", "bootstrap-token-abcdef", 9);
    judged(
        &[&rotating(20), &[secret("provisioning", "4"), kubelet]],
        "wedged secret-missing",
        &[BOOTSTRAP],
        &["missing"],
    );
    let another =
        secret("bootstrap", "4").with(json!({"metadata": {"name": "other-kube-system-bootstrap-config", "uid": "o"}}));
    judged(&[&serving(), &[secret("bootstrap", "4"), another]], "warn secret-missing", &[PROVISIONING], &[]);
    judged(
        &[&rotating(1), &[json!({"apiVersion": "v1", "kind": "SecretList", "items": []})]],
        "waiting secret-missing",
        &[],
        &[],
    );
    judged(&[&serving(), &[elsewhere]], "unknown not-observed", &[], &["--listed Secret"]);
    let unmanaged =
        deployment(0, json!({})).with(json!({"metadata": {"annotations": {"k8c.io/operating-system-profile": null}}}));
    check(&[unmanaged]).exits(0).says("stale-secret", "md", "none none", &[]);
}

#[test]
fn a_profile_version_is_compared_where_the_secret_has_one() {
    let osm = |kind, name| object("operatingsystemmanager.k8c.io/v1alpha1", kind, "kube-system", name, MONTH);
    let profile = |name| [osm("OperatingSystemProfile", name).with(json!({"spec": {"version": "v1.9.0"}}))];
    let config =
        [osm("OperatingSystemConfig", "md-kube-system-config").with(annotated("k8c.io/osp-version", "v1.9.0"))];
    let stamped = |version| {
        [secret("bootstrap", "4").with(annotated("k8c.io/osp-version", version)), secret("provisioning", "4")]
    };
    let says = ["profile version v1.8.0 where v1.9.0 is wanted"];
    judged(&[&serving(), &stamped("v1.8.0"), &profile("osp-ubuntu")], "warn secret-stale", &[BOOTSTRAP], &says);
    judged(&[&serving(), &stamped("v1.8.0"), &config], "warn secret-stale", &[BOOTSTRAP], &says);
    judged(&[&serving(), &stamped("v1.9.0"), &profile("osp-ubuntu")], "ok current", &[], &[]);
    judged(&[&serving(), &stamped("v1.8.0")], "ok current", &[], &[]);
    judged(
        &[&serving(), &secrets("3", "4"), &profile("osp-rocky")],
        "warn secret-stale",
        &[],
        &["osp-ubuntu is missing", "!Delete"],
    );
}

#[test]
fn an_expired_token_matters_only_to_a_machine_that_needs_it() {
    let token = |id: &str, expired| {
        [object("v1", "Secret", "kube-system", &format!("bootstrap-token-{id}"), 99).with(json!({
            "metadata": {"labels": {"machinedeployment.k8s.io/name": "kube-system-md"}},
            "data": {"expiration": BASE64_STANDARD.encode(ago(expired)), "token-secret": CANARY_BASE64},
        }))]
    };
    let current = secrets("4", "4");
    judged(&[&rotating(20), &current, &token("aaaaaa", 30)], "wedged token-expired", &["nudge"], &[&ago(30)]);
    judged(&[&rotating(2), &current, &token("aaaaaa", 30)], "waiting token-expired", &[], &[]);
    judged(&[&rotating(20), &current, &token("aaaaaa", 30), &token("bbbbbb", -30)], "ok current", &[], &[]);
    judged(&[&serving(), &current, &token("aaaaaa", 30)], "ok current", &[], &[]);
}

#[test]
fn age_is_a_fault_only_when_the_settings_say_so() {
    let objects = [&serving()[..], &secrets("4", "4")].concat();
    for (settings, wanted) in
        [("", "ok current"), ("maxAge: 90d", "ok current"), ("maxAge: 30d", "warn secret-too-old")]
    {
        Check::of(&objects).builtin("stale-secret", settings).json().exits(0).says("stale-secret", "md", wanted, &[]);
    }
}

#[test]
fn a_warning_is_evidence_about_its_own_machine_and_no_namesake() {
    let event = warning("m", "cloud config \"bootstrap\" is not ready yet");
    let evidence = |event| {
        check(&[&rotating(20)[..], &secrets("3", "4"), &[event]].concat()).finding("stale-secret", "md")["evidence"]
            .to_string()
    };
    let newer = json!({"apiVersion": "events.k8s.io/v1", "regarding": event["involvedObject"], "note": event["message"],
        "involvedObject": null, "message": null});
    assert!(evidence(event.clone()).contains("is not ready yet"));
    assert!(evidence(event.clone().with(newer)).contains("is not ready yet"));
    assert!(!evidence(event.with(json!({"involvedObject": {"uid": "earlier"}}))).contains("is not ready yet"));
}
