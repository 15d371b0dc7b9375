//! Who may change what, and what the ledger can prove of it.

use serde_json::{Value, json};

use crate::actions::granted;
use crate::actions::notices::{Inbox, receive, received};
use crate::fixtures::*;
use crate::kubernetes::server::Server;
use crate::support::daemon::{Daemon, client, send, until};

fn status_of(daemon: &Daemon, token: &str, route: &str) -> u16 {
    let request = client(None).post(format!("{}/v1/{route}", daemon.url)).bearer_auth(token);
    send(request.body(r#"{"by": "somebody else", "reason": "a test"}"#)).unwrap().0
}

fn who(daemon: &Daemon, event: &str) -> [Value; 2] {
    let line = daemon.ledger().into_iter().rfind(|line| line["event"] == event).unwrap();
    [line["by"].clone(), line["provenBy"].clone()]
}

#[test]
fn a_named_token_has_its_role_and_signs_with_its_own_name() {
    let mut daemon = Daemon::new();
    let tokens = ["viewer", "operator", "approver"].map(|role| {
        daemon.write(role, format!("{role}-{CANARY}"));
        json!({"name": format!("the {role}"), "role": role, "token": {"file": role}})
    });
    daemon
        .write("shared", CANARY)
        .write("config.yaml", config(&format!("api: {{token: {{file: shared}}, tokens: {}}}", json!(tokens))));
    let pool = spot_pool("p", "cs", 1, 1, 0).with(json!({"metadata": {"labels": {"say": "wedged stuck recycle"}}}));
    daemon.write("in/p.json", stream(&[cloudspace("cs", "east"), pool, no_nodes()]));
    daemon.write("x.wasm", unwedge_dev::test_plugin("proposes"));
    daemon.write("p.yaml", granted("x.wasm", "label: say", "approve", "recycle"));
    daemon.token = format!("viewer-{CANARY}");
    daemon.start("--files in --config config.yaml --policies p.yaml");
    let plan = daemon.expect("/v1/actions", |page| page["plans"][0]["asksApproval"] == true)["plans"][0]["plan"].take();
    let approve = format!("actions/{}/approve", plan.as_str().unwrap());

    let tries = |role: &str| ["pause", &approve].map(|route| status_of(&daemon, &format!("{role}-{CANARY}"), route));
    assert_eq!(
        ["nobody", "viewer", "operator", "approver"].map(tries),
        [[401, 401], [403, 403], [200, 403], [200, 200]]
    );
    assert_eq!(who(&daemon, "approved"), ["the approver", "token"]);
    assert_eq!(status_of(&daemon, CANARY, "pause"), 200);
    assert_eq!(who(&daemon, "paused"), [json!("somebody else"), Value::Null]);
    daemon.hides(&[CANARY]);

    daemon.write("viewer", CANARY);
    daemon.expect("/v1/status", |status| status["errors"][0]["field"] == "api.tokens[0].token");
}

#[cfg_attr(not(feature = "external"), ignore = "run it with scripts/test")]
#[test]
fn the_cluster_proves_a_name_and_its_rbac_gives_the_role() {
    let (server, mut daemon) = (Server::new(), Daemon::new());
    let source = "{name: home, kubernetes: {kubeconfig: kubeconfig, context: admin}}";
    let cluster = "{source: home, namespace: default, auth: true, policies: false, reports: false}";
    daemon
        .write("kubeconfig", server.kubeconfig())
        .write("config.yaml", config(&format!("sources: [{source}]\ncluster: {cluster}")));
    daemon.token = "admin-token".into();
    daemon.start("--config config.yaml");
    let read = |token| send(client(None).get(format!("{}/v1/status", daemon.url)).bearer_auth(token)).unwrap().0;
    assert_eq!([read("made-up"), read("reader-token")], [401, 403]);

    server.grant("default", &["operate"], &["daemons"]);
    until("the right", || (status_of(&daemon, "reader-token", "pause") == 200).then_some(()).ok_or("none".into()));
    assert_eq!(who(&daemon, "paused"), ["reader", "kubernetes"]);
    assert_eq!(
        [
            status_of(&daemon, "reader-token", "actions/x/approve"),
            status_of(&daemon, "admin-token", "actions/x/approve")
        ],
        [403, 404]
    );
    daemon.hides(&["reader-token", "admin-token"]);
}

#[cfg_attr(not(feature = "external"), ignore = "run it with scripts/test")]
#[test]
fn a_tenants_policy_reaches_only_the_sinks_that_name_its_namespace() {
    let (server, inbox, mut daemon) = (Server::new(), Inbox::new(receive), Daemon::new());
    for kind in ["policy", "mapping", "catalog"] {
        let crd = std::fs::read(unwedge_dev::root().join(format!("deploy/unwedge/crds/{kind}.json"))).unwrap();
        server.apply(serde_json::from_slice(&crd).unwrap());
    }
    let pool = spot_pool("p", "cs", 1, 1, 0);
    server.define(&pool);
    server.apply(object("v1", "Namespace", "", "org", 0));
    server.apply(pool);
    let rule =
        json!({"code": "loud", "when": "true", "verdict": "wedged", "message": "Wake up.", "propose": ["notify"]});
    let spec = json!({"plugin": "builtin:cel", "match": {"kinds": ["pool"]}, "settings": {"rules": [rule]}, "allow": ["notify"]});
    server.apply(object("unwedge.dev/v1", "Policy", "org", "own", 0).with(json!({"spec": spec})));
    let address = inbox.serve(None);
    let sinks = [("platform", json!([])), ("team", json!(["or*"]))].map(|(name, tenants)| {
        json!({"name": name, "tenants": tenants, "webhook": {"url": format!("http://{address}/{name}"), "secret": {"file": "secret"}}})
    });
    let source = "{name: home, kubernetes: {kubeconfig: kubeconfig, context: admin}}";
    let rest = "cluster: {source: home, namespace: default, reports: false}\nnotices: {groupWait: 100ms}";
    daemon.write("config.yaml", config(&format!("sources: [{source}]\nsinks: {}\n{rest}", json!(sinks))));
    daemon.write("kubeconfig", server.kubeconfig()).write("secret", CANARY);
    daemon.start("--config config.yaml");
    assert_eq!(received(&inbox, "/team", 1)[0]["items"][0]["message"], "Wake up.");
    assert_eq!(daemon.json("/v1/findings?code=loud")["findings"][0]["sinks"], json!(["team"]));
    assert!(inbox.asked("/platform").is_empty());
}
