use serde_json::{Value, json};

use crate::fixtures::everyday::*;
use crate::fixtures::*;
use crate::history::replay;
use crate::support::command::{Check, check};

const QUOTA: &str = "VcpuLimitExceeded: You have requested more vCPU capacity than your current vCPU limit";
const BACKOFF: Group = Group { scale_up: "Backoff", since: 10, ..Group::WEB };

fn failure(group: Group, reason: &str, message: &str, age: i64) -> Value {
    let about = json!({"apiVersion": "v1", "kind": "ConfigMap", "namespace": "kube-system", "name": "cluster-autoscaler-status"});
    object("v1", "Event", "kube-system", "status.1", age)
        .with(json!({"type": "Warning", "reason": reason, "involvedObject": about,
        "message": format!("Scale-up failed for group {}: {message}", group.name()), "lastTimestamp": ago(age)}))
}

fn running() -> Value {
    pod("web-0", 600).with(json!({"spec": {"nodeName": "a"}, "status": {"phase": "Running"}}))
}

#[test]
fn both_forms_of_the_status_give_the_same_verdicts() {
    let name = Group::WEB.name();
    for status in [yaml_status, text_status] {
        let with = |group: Group, more: &[Value]| check(&[&[status(0, &[group]), worker("a", "web")], more].concat());
        with(Group::WEB, &[]).exits(0).says("wedge", &name, "ok ready", &["1 of 1"]);
        let growing = Group { target: 2, scale_up: "InProgress", since: 3, ..Group::WEB };
        with(growing, &[pod("web-1", 3)]).exits(0).says("wedge", &name, "waiting not-registered", &[]);
        let lost = Group { long_unregistered: 1, ..growing };
        with(lost, &[]).says("demand", &name, "warn not-registered", &["do not register"]);
        with(lost, &[pod("web-1", 50)]).exits(1).says("demand", &name, "wedged pool-failing", &["do not register"]);
        let event = failure(BACKOFF, "FailedToScaleUpGroup", QUOTA, 10);
        with(BACKOFF, &[pod("web-1", 90), event]).exits(0).says(
            "demand",
            &name,
            "warn pool-failing",
            &["VcpuLimitExceeded"],
        );
        let full = Group { max: 1, ..Group::WEB };
        with(full, &[pod("web-1", 90)]).exits(0).says("demand", &name, "warn at-limit", &["maximum of 1"]);
    }
}

#[test]
fn a_backoff_is_calm_only_where_the_pods_are_seen_not_to_wait() {
    let status = yaml_status(0, &[Group { error: QUOTA, ..BACKOFF }]);
    let calm = check(&[status.clone(), worker("a", "web"), running()]);
    assert!(
        calm.report()["findings"].as_array().unwrap().iter().all(|finding| finding["verdict"] == "ok"),
        "{}",
        calm.stdout
    );
    check(&[status]).says("demand", &BACKOFF.name(), "warn backoff", &["VcpuLimitExceeded"]);
}

#[test]
fn an_empty_group_may_fit_until_the_autoscaler_says_that_none_does() {
    let empty = Group { pool: "gpu", ready: 0, target: 0, ..Group::WEB };
    let waiting = pod("web-1", 10).with(json!({"spec": {"nodeSelector": {"team": "gpu"}}}));
    let with = |gpu: Group, more: &[Value]| {
        check(&[&[yaml_status(0, &[Group::WEB, gpu]), worker("a", "web"), waiting.clone()], more].concat())
    };
    with(empty, &[]).says("demand", "web", "waiting no-pool-fits", &[]);
    let refusal = pod_event(
        "web-1",
        "NotTriggerScaleUp",
        "pod didn't trigger scale-up: 2 node(s) didn't match Pod's node affinity/selector",
        1,
    );
    with(empty, &[refusal]).says("demand", "web", "wedged no-pool-fits", &["team=gpu"]);
    with(Group { scale_up: "Backoff", error: QUOTA, ..empty }, &[]).says(
        "demand",
        &empty.name(),
        "warn pool-failing",
        &["Vcpu"],
    );
    let asked = pod_event(
        "web-1",
        "TriggeredScaleUp",
        &format!("pod triggered scale-up: [{{{} 0->1 (max: 5)}}]", empty.name()),
        9,
    );
    with(Group { target: 1, scale_up: "InProgress", since: 9, ..empty }, &[asked]).says(
        "demand",
        &empty.name(),
        "waiting pool-slow",
        &[],
    );
}

#[test]
fn an_autoscaler_that_has_stopped_is_the_cause_and_a_saved_status_is_not_taken_for_one() {
    let objects = [yaml_status(20, &[Group::WEB]), worker("a", "web"), pod("web-1", 10)];
    let outcome = check(&objects);
    outcome.says("demand", "cluster-autoscaler-status", "warn autoscaler-stopped", &["has stopped"]);
    outcome.says("demand", "web", "warn autoscaler-stopped", &["has stopped"]);
    let saved = Check::command(["check", "status.yaml"]).file("status.yaml", stream(&objects[..1])).json();
    saved.exits(0).says("demand", "cluster-autoscaler-status", "ok autoscaler-running", &[]);
    replay(60, &[(0, "ADDED", yaml_status(0, &[Group::WEB]))]).goes(
        "demand",
        "cluster-autoscaler-status",
        "0 ok, 5 warn, 45 wedged",
    );
}

#[test]
fn each_cycle_that_ends_in_backoff_is_an_attempt() {
    let mut steps = vec![(0, "ADDED", worker("a", "web")), (0, "ADDED", pod("web-1", 0))];
    for minute in 0..64 {
        let start = minute / 20 * 20;
        let group = if minute - start < 15 {
            Group { target: 2, scale_up: "InProgress", since: -start, ..Group::WEB }
        } else {
            Group { since: -start - 15, error: "Scale-up timed out for node group", ..BACKOFF }
        };
        steps.push((minute, "MODIFIED", yaml_status(-minute, &[group])));
    }
    let outcome = replay(63, &steps);
    let finding = outcome.goes("retry-loop", &Group::WEB.name(), "55 wedged");
    assert!(finding["evidence"].as_array().unwrap().contains(&json!({"name": "failed attempts", "value": "3"})));
}

#[test]
fn a_status_that_cannot_be_read_is_an_error_and_other_config_maps_are_not_read() {
    let broken =
        yaml_status(0, &[]).with(json!({"data": {"status": "nodeGroups:\n- name: a\n  health: {maxSize: many}"}}));
    check(&[broken]).complains("data.status: is not a status of cluster-autoscaler: on its line 3");
    let other = object("v1", "ConfigMap", "kube-system", "settings", 1).with(json!({"data": {"status": CANARY}}));
    assert!(!check(&[other, worker("a", "web")]).exits(0).stdout.contains(CANARY));
}
