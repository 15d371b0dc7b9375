use serde_json::{Value, json};

use crate::fixtures::*;
use crate::support::command::{Check, check};

const ROLES: &str = "waiting for at least one control plane, etcd, and worker node to be registered";

fn step(name: &str, message: &str, since: i64) -> Value {
    if message.is_empty() {
        return json!({"type": name, "status": "True"});
    }
    json!({"type": name, "status": "Unknown", "reason": "Waiting", "message": message, "lastUpdateTime": ago(since)})
}

fn named(api_version: &str, kind: &str) -> Value {
    object(api_version, kind, "fleet-default", "shop", 600)
}

fn provisioning(pools: Value, message: &str, since: i64) -> Value {
    named("provisioning.cattle.io/v1", "Cluster")
        .with(json!({"spec": {"rkeConfig": {"machinePools": pools, "machineGlobalConfig": {"token": CANARY}}},
        "status": {"clusterName": "c-m-abcd1234", "conditions": [step("Ready", message, since)]}}))
}

/// The objects of a custom cluster.
fn cluster(message: &str, since: i64, machines: &[Value]) -> Vec<Value> {
    let plane = json!({"apiVersion": "rke.cattle.io/v1", "kind": "RKEControlPlane", "name": "shop"});
    let status =
        json!({"controlPlaneReady": message.is_empty(), "conditions": [step("ControlPlaneReady", message, since)]});
    let own = [
        provisioning(json!([]), message, since),
        named("cluster.x-k8s.io/v1beta1", "Cluster")
            .with(json!({"spec": {"controlPlaneRef": plane}, "status": status})),
        named("rke.cattle.io/v1", "RKEControlPlane")
            .with(json!({"status": {"conditions": [step("Ready", message, since)]}})),
    ];
    [&own, machines].concat()
}

fn host(roles: &[&str], conditions: &[Value]) -> Value {
    let labels: serde_json::Map<_, _> =
        roles.iter().map(|role| (format!("rke.cattle.io/{role}-role"), json!("true"))).collect();
    let conditions = [&[condition("InfrastructureReady", "True", "", "", 500)], conditions].concat();
    object("cluster.x-k8s.io/v1beta1", "Machine", "fleet-default", "custom-1", 500).with(
        json!({"metadata": {"labels": labels}, "spec": {"clusterName": "shop"}, "status": {"infrastructureReady": true, "conditions": conditions}}),
    )
}

#[test]
fn a_missing_role_is_named_once_and_a_cluster_with_no_host_waits_for_a_person() {
    let objects = cluster(ROLES, 600, &[host(&["etcd", "control-plane"], &[])]);
    check(&objects).exits(1).says("wedge", "shop", "wedged not-ready", &["with the worker role"]);
    assert_eq!(Check::of(&objects).text().stdout.matches("WEDGED").count(), 1);
    check(&cluster(ROLES, 600, &[])).exits(0).says("wedge", "shop", "waiting awaits-hosts", &[]);
    let pools = json!([{"name": "a", "quantity": 1, "workerRole": true, "controlPlaneRole": true}, {"name": "b", "quantity": 0, "etcdRole": true}]);
    check(&[provisioning(pools, ROLES, 600)]).says("wedge", "shop", "wedged not-ready", &["with the etcd role"]);
}

#[test]
fn the_planners_step_is_a_cause_only_once_it_has_lasted() {
    let probes = "configuring bootstrap node(s) custom-1: waiting for probes: calico";
    let all = cluster(probes, 90, &[]);
    for objects in [&all[..], &all[..1], &all[2..]] {
        check(objects).exits(1).says("wedge", "shop", "wedged not-ready", &["calico"]);
    }
    check(&cluster(probes, 3, &[])).exits(0).says("wedge", "shop", "waiting not-ready", &[]);
    check(&cluster("", 0, &[])).exits(0).says("wedge", "shop", "ok provisioned", &[]);
}

#[test]
fn a_failing_plan_is_found_on_the_machine_behind_the_planners_wait() {
    let failed = condition(
        "PlanApplied",
        "False",
        "Error",
        "error applying plan -- check rancher-system-agent.service logs on node for more information",
        80,
    );
    let waits = "configuring bootstrap node(s) custom-1: waiting for agent to check in and apply initial plan";
    let outcome = check(&cluster(waits, 90, &[host(&["etcd", "control-plane", "worker"], &[failed])]));
    outcome.exits(1).says("wedge", "shop", "wedged not-registered", &["rancher-system-agent"]);
    assert!(outcome.proposals("wedge", "custom-1").is_empty());
}

#[test]
fn an_upgrade_that_stalls_on_a_cluster_that_serves_is_found() {
    let upgrading = |since| {
        let conditions =
            [step("Ready", "", 0), step("Updated", "draining worker node(s) custom-1: draining node", since)];
        provisioning(json!([]), "", 0).with(json!({"status": {"ready": true, "conditions": conditions}}))
    };
    check(&[upgrading(90)]).exits(1).says("wedge", "shop", "wedged plan-not-applied", &["draining"]);
    check(&[upgrading(5)]).exits(0);
}
