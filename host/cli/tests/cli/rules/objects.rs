//! The host keeps what is declared of an object, and nothing else.

use serde_json::json;

use super::{pools, rule};
use crate::fixtures::*;
use crate::kubernetes::server::Server;
use crate::support::command::Check;
use crate::support::daemon::Daemon;

#[test]
fn a_path_to_a_credential_fails_at_load() {
    for path in ["spec.userData", "data.token", "stringData", "spec.files.exists(f, f.content == 'a') || object.spec.a"]
    {
        let check = Check::of(&empty_pool(1)).rule(json!({}), &format!("object.{path} == 'a'")).text();
        check.complains("can hold credentials or user data");
    }
}

#[test]
fn a_rule_that_prints_every_parent_path_shows_no_canary_anywhere() {
    let mut objects = laden();
    let template = json!({"spec": {"template": {"spec": {"files": [{"content": CANARY}], "preKubeadmCommands": [CANARY],
        "users": [{"passwd": CANARY}], "env": [{"name": "A", "value": CANARY}], "customData": CANARY, "shown": "harmless-value"}}}});
    objects.extend([karpenter::pool().with(template), karpenter::class(true, 5)]);
    let when = "has(object.spec) || has(object.status) || has(object.metadata)";
    let mut daemon = Daemon::new();
    daemon.write("in/all.json", stream(&objects)).write("own.yaml", rule(json!({}), when));
    daemon.start("--files in --policies own.yaml").reaches("own", "default", "reject own");
    assert!(daemon.read("record.jsonl").contains("harmless-value"));
    daemon.ask(["explain", "general"]).prints(&["harmless-value"]);
    daemon.hides(&[CANARY, CANARY_BASE64]);
    for name in ["general", "default", "m"] {
        let explained = Check::command(["explain", name, "-"]).input(&objects).rule(json!({}), when).json();
        assert!(explained.stdout.contains("\"object\"") && !explained.stdout.contains(CANARY), "{}", explained.stdout);
    }
}

#[cfg_attr(not(feature = "external"), ignore = "run it with scripts/test")]
#[test]
fn a_reload_that_declares_more_lists_again_and_a_recording_knows_what_it_lacks() {
    let (server, mut daemon) = (Server::new(), Daemon::new());
    server.define(&karpenter::pool());
    server.apply(
        karpenter::pool().with(json!({"spec": {"weight": 7, "disruption": {"consolidateAfter": "undeclared"}}})),
    );
    daemon.write("kubeconfig", server.kubeconfig()).write("own.yaml", rule(pools(), "object.spec.weight != 7"));
    daemon.start("--kubeconfig kubeconfig --context admin --policies own.yaml");
    daemon.expect("/v1/findings?policy=own", |page| page["findings"][0]["verdict"] == "ok");
    let earlier = daemon.read("record.jsonl");

    // The object lacks the new path, so its excerpt is the same as before.
    let no_limits = "object.spec.weight == 7 && !has(object.spec.limits)";
    daemon.write("own.yaml", rule(pools(), no_limits)).reaches("own", "general", "reject own");
    daemon.hides(&["undeclared"]);
    let replay = |recording: &str| {
        Check::command(["replay", "r.jsonl"]).file("r.jsonl", recording).rule(pools(), no_limits).json()
    };
    replay(&daemon.read("record.jsonl")).exits(1);
    assert_eq!(replay(&earlier).finding("own", "general")["verdict"], "unknown");
}
