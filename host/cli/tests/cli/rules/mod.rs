//! A team's own rules in CEL: what they may read, when they are run, and `unwedge lint`.

mod lint;
mod objects;

use serde_json::{Value, json};

use crate::fixtures::*;
use crate::support::command::Check;
use crate::support::daemon::{Daemon, client, send};

/// A policy named `own` that rejects a subject for which the expression holds.
pub fn rule(matches: Value, when: &str) -> String {
    let rule = json!({"code": "own", "when": when, "verdict": "reject", "message": "Not so."});
    let spec = json!({"plugin": "builtin:cel", "match": matches, "settings": {"rules": [rule]}});
    json!({"apiVersion": "unwedge.dev/v1", "kind": "Policy", "metadata": {"name": "own"}, "spec": spec}).to_string()
}

fn pools() -> Value {
    json!({"kinds": ["pool"]})
}

impl Check {
    fn rule(self, matches: Value, when: &str) -> Self {
        self.file("own.yaml", rule(matches, when)).args(["--policies", "own.yaml"])
    }
}

#[test]
fn the_library_and_the_plugin_pass_their_own_tests() {
    for folder in ["rules", "plugins/cel"] {
        let path = unwedge_dev::root().join(folder);
        Check::command(["test", path.to_str().unwrap()]).text().exits(0).prints(&["passed"]);
    }
}

#[test]
fn a_match_goes_by_source_object_kind_and_annotation_and_can_leave_out() {
    let owned = karpenter::pool().with(annotated("example.com/team", "video"));
    let team = |name: &str| json!({"example.com/team": name});
    for (matches, verdict) in [
        (json!({"sources": ["fil*"], "objectKinds": ["NodePool"]}), "reject own"),
        (json!({"sources": ["prod"]}), "none none"),
        (json!({"objectKinds": ["EC2NodeClass"]}), "none none"),
        (json!({"annotations": team("video")}), "reject own"),
        (json!({"annotations": team("audio")}), "none none"),
        (json!({"except": [{"annotations": team("audio")}, {"namespaces": ["x"]}]}), "reject own"),
        (json!({"except": [{"annotations": team("audio")}, {"annotations": team("video")}]}), "none none"),
    ] {
        Check::of(std::slice::from_ref(&owned)).rule(matches, "true").json().says("own", "general", verdict, &[]);
    }
    for (matches, complaint) in [
        (json!({"except": [{}]}), "spec.match.except[0]: is empty"),
        (json!({"labels": {"team": "!video"}}), "put it under `except`"),
        (json!({"annotations": {"example.com/token": "a"}}), "can hold credentials"),
    ] {
        Check::of(std::slice::from_ref(&owned)).rule(matches, "true").text().complains(complaint);
    }
}

#[test]
fn a_deadline_that_is_left_blank_is_an_error() {
    Check::of(&empty_pool(1)).builtin("wedge", "wedgedAfter: ").text().complains("wedgedAfter: has no value");
}

#[test]
fn an_edit_of_a_rejected_object_passes_only_if_it_leaves_the_fault_alone() {
    let pool = |families: Value, cpu: u32| {
        let requirements = json!([{"key": "family", "operator": "In", "values": families}]);
        karpenter::pool()
            .with(json!({"spec": {"limits": {"cpu": cpu}, "template": {"spec": {"requirements": requirements}}}}))
    };
    let when = "object.spec.template.spec.requirements.exists(r, 'p5' in r.values)";
    let rules = json!([
        {"code": "big", "when": "object.spec.limits.cpu > 100", "verdict": "reject", "message": "Too big.", "propose": ["deny"]},
        {"code": "family", "when": when, "verdict": "reject", "message": "No p5.", "propose": ["deny"]},
    ]);
    let policy: Value = serde_json::from_str(&rule(pools(), "true")).unwrap();
    let policy = policy.with(json!({"spec": {"settings": {"rules": rules}, "mode": "enforce", "allow": ["deny"]}}));
    let mut daemon = Daemon::new();
    daemon.write("in/p.json", pool(json!(["p5"]), 1).to_string()).write("own.yaml", policy.to_string());
    daemon.start("--files in --policies own.yaml").reaches("own", "general", "reject family");
    let is_allowed = |object: Value| {
        let request = client(None).post(format!("{}/v1/check", daemon.url));
        let answer = send(request.bearer_auth(daemon.read("state/token").trim()).json(&object));
        serde_json::from_str::<Value>(&answer.unwrap().1).unwrap()["allowed"].take()
    };
    let edits =
        [pool(json!(["p5"]), 2), pool(json!(["m7i"]), 1), pool(json!(["p5", "u7in"]), 1), pool(json!(["p5"]), 200)];
    assert_eq!(edits.map(is_allowed), [true, true, false, false]);
}
