//! A canary goes in by every way, and is looked for in all that comes out.

use axum::http::request::Parts;
use axum::response::Response;
use serde_json::json;
use unwedge_dev::test_plugin;

use crate::fixtures::*;
use crate::support::command::{Check, Outcome, unwedge};
use crate::support::daemon::{Daemon, client, send, until};
use crate::support::stand_in::StandIn;

#[track_caller]
fn is_clean(outcome: &Outcome) {
    for text in [&outcome.stdout, &outcome.stderr] {
        assert!(!text.contains(CANARY) && !text.contains(CANARY_BASE64), "{text}");
    }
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

/// Objects that hold a credential in each place where people keep one, and a failing machine whose Event quotes them all.
fn quoted_credentials() -> [Vec<serde_json::Value>; 2] {
    let word = |at: u8| format!("{CANARY}-{at}");
    let kubeadm = json!({"files": [{"path": "/etc/k", "content": word(3)}], "users": [{"name": "u", "passwd": word(4)}], "preKubeadmCommands": [format!("login {}", word(5))]});
    let holders = vec![
        object("v1", "Secret", "kube-system", "cloud", 9)
            .with(json!({"stringData": {"value": word(1), "credentials": word(2)}})),
        object("bootstrap.cluster.x-k8s.io/v1beta2", "KubeadmConfig", "default", "k", 9).with(json!({"spec": kubeadm})),
        object("karpenter.k8s.aws/v1", "EC2NodeClass", "", "default", 9).with(json!({"spec": {"userData": word(6)}})),
        rancher(json!({"password": null, "users": [{"password": word(7)}]})),
    ];
    let plain = Vec::from_iter([1, 2, 3, 4, 6, 7].map(word)).join(" and ");
    let message = format!(
        r#"refused {plain}; running login {}; secret={} ?sig={} {{"secret":"{}"}}"#,
        word(5),
        word(8),
        word(9),
        word(0)
    );
    let pool = deployment(1, json!({})).with(json!({"spec": {"template": null}}));
    [holders, vec![pool, set("4", 90), machine("m", "4", 90), warning("m", &message)]]
}

#[test]
fn a_credential_that_an_error_quotes_is_masked_wherever_it_is_kept_and_whatever_the_order_of_files() {
    for [holders, quoting] in [["in/a.json", "in/b.json"], ["in/b.json", "in/a.json"]] {
        let mut daemon = Daemon::new();
        let [first, second] = quoted_credentials().map(|objects| stream(&objects));
        daemon.write(holders, first).write(quoting, second);
        let outcome = Outcome::from(
            unwedge(&daemon.path("")).args(["check", "in", "--now", NOW, "-o", "json"]).output().unwrap(),
        );
        is_clean(outcome.prints(&["refused ***"]));
        daemon.start("--files in").expect("/v1/subjects/m", |it| it.to_string().contains("refused ***"));
        daemon.hides(&[CANARY]);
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

#[test]
fn no_credential_of_an_object_a_request_or_the_config_leaves_a_daemon_or_its_commands() {
    let (sink, mut daemon) = (StandIn::<String>::new(hear), Daemon::new());
    let sinks = "[{name: a, webhook: {url: {file: url}, secret: {file: key}}}, {name: b, slack: {url: {file: dead}}}]";
    let sources = "[{name: lost, rackspaceSpot: {refreshToken: {file: key}, endpoint: 'http://127.0.0.1:1', login: 'http://127.0.0.1:1'}}]";
    daemon.write(
        "config.yaml",
        config(&format!(
            "sinks: {sinks}\nsources: {sources}\nnotices: {{groupWait: 50ms}}\napi: {{token: {{file: key}}}}"
        )),
    );
    daemon
        .write("url", format!("http://{}/{CANARY}", sink.serve(None)))
        .write("dead", format!("http://127.0.0.1:1/{CANARY}"));
    daemon.write("key", format!("{CANARY}-key")).write("in/all.json", stream(&laden()));
    daemon.token = daemon.read("key");
    daemon.start("--files in --config config.yaml").reaches("disk-type", "c-ab12c", "reject disk-type-not-offered");
    daemon.expect("/v1/status", |it| it["errors"].to_string().contains("sink b"));
    until("a notice", || sink.script().state.contains("disk-type-not-offered").then_some(()).ok_or("none".into()));
    let request = client(None).post(format!("{}/v1/check?source=files", daemon.url)).bearer_auth(&daemon.token);
    let checked = send(request.body(stream(&laden()))).unwrap().1;
    assert!(checked.contains("cannot work") && daemon.read("record.jsonl").contains("login as *** failed"));
    is_clean(&Outcome { exit: 0, stdout: checked, stderr: sink.script().state.clone() });
    for args in [
        "status",
        "report c-ab12c",
        "explain c-ab12c",
        "actions",
        "ledger",
        "doctor",
        "validate",
        "replay record.jsonl",
        "explain m in",
    ] {
        let mut command = unwedge(&daemon.path(""));
        command.args(args.split(' ')).args(["--config", "config.yaml", "-vvv"]).env("UNWEDGE_SERVER", &daemon.url);
        let outcome = Outcome::from(command.output().unwrap());
        assert!(!outcome.stdout.is_empty(), "{args}: {}", outcome.stderr);
        is_clean(&outcome);
    }
    daemon.hides(&[CANARY, CANARY_BASE64]);
}

fn hear(heard: &mut String, request: &Parts, body: &str) -> Response {
    *heard += &format!("{:?} {body}", request.headers);
    Response::default()
}

#[test]
fn each_claim_of_the_security_policy_names_a_test_that_is_run() {
    let files = walkdir::WalkDir::new(unwedge_dev::root().join("host")).into_iter().flatten();
    let files = files.filter(|it| it.path().extension() == Some("rs".as_ref()));
    let code: String = files.map(|it| std::fs::read_to_string(it.path()).unwrap()).collect();
    // A function that is ignored, or is no test, has something else before it.
    let after_marks = code.split("#[test]").chain(code.split("#[tokio::test]"));
    let tests = Vec::from_iter(
        after_marks
            .filter_map(|it| it.trim_start().trim_start_matches("async ").strip_prefix("fn ")?.split('(').next()),
    );
    let rows = include_str!("../../../../SECURITY.md").lines().filter(|line| line.starts_with("| "));
    let rows = Vec::from_iter(rows.filter(|line| !line.ends_with("| Test |")));
    assert!(rows.len() > 20);
    for row in rows {
        let names = Vec::from_iter(row.rsplit('|').nth(1).unwrap().split('`').skip(1).step_by(2));
        assert!(!names.is_empty() && names.iter().all(|name| tests.contains(name)), "{row}");
    }
}
