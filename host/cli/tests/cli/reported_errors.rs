//! What reports an error is not fine, and what is only absent or guessed convicts nobody.

use serde_json::{Value, json};

use crate::fixtures::cluster_api::VERSIONS;
use crate::fixtures::*;
use crate::support::command::{Check, Outcome, check};

#[track_caller]
fn is_not_fine(outcome: &Outcome, name: &str, words: &str) {
    let finding = outcome.finding("wedge", name);
    assert!(["warn", "wedged"].contains(&finding["verdict"].as_str().unwrap_or_default()), "{finding:#}");
    assert!(finding.to_string().contains(words), "{finding:#}");
}

fn plus(object: &Value, condition: Value) -> Value {
    let others =
        object["status"]["conditions"].as_array().into_iter().flatten().filter(|it| it["type"] != condition["type"]);
    let conditions = Vec::from_iter(others.cloned().chain([condition.clone()]));
    object.clone().with(json!({"status": {"conditions": conditions}}))
}

#[test]
fn a_running_cluster_or_machine_that_reports_an_error_is_not_ok() {
    for v in VERSIONS {
        let error = |name| {
            condition(name, "False", "VCenterUnreachable", "the door is locked", 180)
                .with(json!({"severity": v.either(Some("Error"), None)}))
        };
        let mut fleet = v.fleet([v.joined("m", 900)]);
        check(&fleet).exits(0);
        let healthy = fleet.clone();
        fleet[0] = plus(&fleet[0], error("InfrastructureReady"));
        is_not_fine(&check(&fleet), "c", "the door is locked");
        let mut fleet = healthy;
        fleet[3] = plus(&fleet[3], error("Ready"));
        is_not_fine(&check(&fleet), "m", "the door is locked");
    }
}

#[test]
fn a_rancher_cluster_of_any_driver_that_reports_an_error_is_not_ok_however_many_nodes_it_counts() {
    let cluster = |conditions: Value| {
        let status = json!({"driver": "EKS", "nodeCount": 3, "conditions": conditions});
        object("management.cattle.io/v3", "Cluster", "", "c-ab12c", MONTH)
            .with(json!({"spec": {"eksConfig": {"region": "eu-west-1"}}, "status": status}))
    };
    let state = |name: &str, status: &str, message: &str, since| json!({"type": name, "status": status, "message": message, "lastUpdateTime": ago(since)});
    let failing = state("Ready", "False", "nodegroup failed to create", 900);
    for provisioned in ["True", "False"] {
        let outcome = check(&[cluster(json!([state("Provisioned", provisioned, "", MONTH), failing]))]);
        is_not_fine(&outcome, "c-ab12c", "nodegroup failed to create");
    }
    check(&[cluster(json!([state("Provisioned", "True", "", MONTH), state("Ready", "True", "", MONTH)]))]).exits(0);
}

#[test]
fn a_disk_type_that_was_only_guessed_rejects_a_new_cluster_and_not_a_running_one() {
    let new = rancher(json!({"rootVolumeType": null, "dataVolumeType": null}));
    let ready = ["Provisioned", "Ready"].map(|name| json!({"type": name, "status": "True", "lastUpdateTime": ago(5)}));
    check(&[new.clone().with(json!({"status": {"nodeCount": 2, "conditions": ready}}))]).exits(0);
    assert_eq!(check(&[new]).finding("disk-type", "c-ab12c")["verdict"], "reject");
}

#[test]
fn one_secret_in_a_file_does_not_prove_that_the_other_is_missing() {
    let objects = [deployment(1, json!({})), set("4", 20), machine("m", "4", 20), secret("bootstrap", "4")];
    let is_accused = |outcome: Outcome| outcome.stdout.contains("secret-missing");
    assert!(!is_accused(check(&objects)));
    assert!(is_accused(Check::of(&objects).args(["--listed", "secrets"]).json()));
}

#[test]
fn the_time_for_which_a_deletion_was_paused_does_not_count() {
    for v in VERSIONS {
        let going = v
            .joined("m", 900)
            .with(json!({"metadata": {"deletionTimestamp": NOW, "finalizers": ["machine.cluster.x-k8s.io"]}}));
        // The newer version dates the end of the pause, which a snapshot can read.
        let resumed = v.either(going.clone(), plus(&going, condition("Paused", "False", "NotPaused", "", -120)));
        let snapshot = Check::command(["check", "-", "--now", &ago(-125)]).input(std::slice::from_ref(&resumed)).json();
        assert_eq!(snapshot.finding("stuck-deletion", "m")["verdict"], v.either("wedged", "waiting"));
        let events = [(0, going.with(annotated("cluster.x-k8s.io/paused", ""))), (120, resumed)];
        let line = |(minute, object): &(i64, Value)| {
            format!("{}\n", json!({"at": ago(-minute), "type": "MODIFIED", "object": object}))
        };
        let is_wedged_by = |minute: i64| {
            let replay = Check::command(["replay", "r.jsonl", "--until", &ago(-minute)]);
            replay.file("r.jsonl", events.iter().map(line).collect::<String>()).json().stdout.contains(r#""wedged""#)
        };
        assert_eq!([125, 220].map(is_wedged_by), [false, true]);
    }
}

#[test]
fn a_mapping_of_a_spec_alone_leaves_nothing_unknown() {
    let mapping = "apiVersion: unwedge.dev/v1\nkind: Mapping\nmetadata: {name: t}\nspec:\n  provider: acme\n  kind: pool\n  \
        from: {apiVersion: acme.example/v1, kind: Template, resource: templates}\n  facts: {region: spec.region}";
    let template = object("acme.example/v1", "Template", "default", "t", 900).with(json!({"spec": {"region": "east"}}));
    Check::of(&[template]).file("m.yaml", mapping).args(["--policies", "m.yaml"]).text().exits(0);
}
