use serde_json::{Value, json};

use super::join_request;
use crate::fixtures::everyday::*;
use crate::fixtures::*;
use crate::support::command::{Check, check};

fn young(age: i64) -> Value {
    worker("b", "web").with(json!({"metadata": {"creationTimestamp": ago(age)}})).with(ready("True", age))
}

fn not_ready(status: &str, reason: &str, message: &str, since: i64) -> Value {
    json!({"status": {"conditions": [condition("Ready", status, reason, message, since)]}})
}

fn silent(since: i64) -> Value {
    worker("b", "web").with(not_ready("Unknown", "NodeStatusUnknown", "Kubelet stopped posting node status.", since))
}

#[test]
fn a_node_that_takes_no_pods_is_found_with_its_cause_and_is_given_time() {
    let no_cni = |age| {
        young(age).with(not_ready(
            "False",
            "KubeletNotReady",
            "container runtime network not ready: NetworkPluginNotReady",
            age,
        ))
    };
    let no_routes = |age| {
        let conditions = [
            condition("Ready", "True", "", "", age),
            condition("NetworkUnavailable", "True", "NoRouteCreated", "RouteController failed to create a route", age),
        ];
        young(age).with(json!({"status": {"conditions": conditions}}))
    };
    let cases: [(&dyn Fn(i64) -> Value, &str); 5] = [
        (&no_cni, "network plugin"),
        (&silent, "kubelet does not report"),
        (&no_routes, "route"),
        (&|age| young(age).with(tainted("node.cilium.io/agent-not-ready")), "node.cilium.io/agent-not-ready"),
        (&|age| young(age).with(tainted("node.cloudprovider.kubernetes.io/uninitialized")), "cloud controller manager"),
    ];
    for (broken, words) in cases {
        let outcome = check(&[worker("a", "web"), broken(600)]);
        outcome.exits(1).says("wedge", "b", "wedged not-ready", &[words]).says(
            "wedge",
            "web",
            "wedged not-ready",
            &[words, "1 of 2"],
        );
        assert_eq!(Check::of(&[worker("a", "web"), broken(600)]).text().stdout.matches("WEDGED").count(), 1);
        check(&[worker("a", "web"), broken(3)]).exits(0).says("wedge", "b", "waiting not-ready", &[]);
    }
}

#[test]
fn cordons_and_scale_downs_are_calm() {
    for (change, code) in [
        (json!({"spec": {"unschedulable": true}}), "ok cordoned"),
        (tainted("ToBeDeletedByClusterAutoscaler"), "ok leaving"),
    ] {
        check(&[worker("a", "web"), silent(600).with(change)]).exits(0).says("wedge", "b", code, &[]).says(
            "wedge",
            "web",
            "ok ready",
            &["1 of 1"],
        );
    }
}

#[test]
fn a_team_names_its_own_startup_taints() {
    let objects = [young(600).with(tainted("example.com/warming"))];
    check(&objects).exits(0);
    Check::of(&objects).config("providers: {kubernetes: {startupTaints: [example.com/*]}}").json().exits(1);
}

#[test]
fn a_join_request_that_nobody_approves_is_one_machine_until_it_has_joined() {
    let requests = [join_request("csr-1", "new", 30), join_request("csr-2", "new", 2)];
    check(&requests).exits(1).says("wedge", "new", "wedged not-registered", &["csr-2", "nobody has approved"]);
    check(&requests[1..]).exits(0).says("wedge", "new", "waiting not-registered", &[]);
    check(&[&requests[..], &[node("new", 1)]].concat()).exits(0).says("wedge", "new", "ok ready", &[]);
    let approved = join_request("csr-3", "new", 1).with(json!({"status": {"conditions": [{"type": "Approved"}]}}));
    check(&[&requests[..], &[approved, worker("a", "web")]].concat()).exits(0).says("wedge", "new", "none none", &[]);
    let serving = json!({"spec": {"signerName": "kubernetes.io/kubelet-serving", "username": "system:node:a"}});
    check(&[worker("a", "web"), join_request("csr-4", "a", 60).with(serving)]).exits(0).says(
        "wedge",
        "a",
        "warn error-reported",
        &["logs, exec"],
    );
}

#[test]
fn input_with_nothing_to_judge_names_what_it_held_and_what_to_fetch() {
    let running = pod("web-0", 9).with(json!({"spec": {"nodeName": "a"}}));
    check(&[running, object("v1", "Service", "shop", "web", 9)])
        .complains("only 1 Pod, 1 Service")
        .complains("kubectl get nodes,pods,events -A");
    check(&[karpenter::class(true, 9)]).complains("only 1 EC2NodeClass").complains("kubectl get nodepools");
}
