use serde_json::{Value, json};

use super::join_request;
use crate::fixtures::*;
use crate::support::command::{Check, Outcome, check};

const VERSION: &str = "machine.openshift.io/v1beta1";
const NAMESPACE: &str = "openshift-machine-api";

fn machine_set() -> Value {
    object(VERSION, "MachineSet", NAMESPACE, "worker-a", MONTH)
        .with(json!({"spec": {"replicas": 1}, "status": {"replicas": 1}}))
}

fn worker(age: i64, status: Value) -> Value {
    let spec = json!({"providerSpec": {"value": {"kind": "AWSMachineProviderConfig", "userData": CANARY}}});
    object(VERSION, "Machine", NAMESPACE, "worker-a-1", age)
        .with(json!({"metadata": {"ownerReferences": [{"kind": "MachineSet", "name": "worker-a"}]}, "spec": spec, "status": status}))
}

fn provisioned() -> Value {
    json!({"phase": "Provisioned", "addresses": [{"type": "InternalDNS", "address": "ip-10-0-1-7.ec2.internal"}]})
}

fn running() -> Value {
    json!({"phase": "Running", "nodeRef": {"name": "n"}})
}

fn with(objects: &[Value]) -> Outcome {
    check(&[&[machine_set()], objects].concat())
}

#[test]
fn a_failed_machine_is_final_whatever_its_error() {
    let failed = json!({"phase": "Failed", "errorReason": "InvalidConfiguration", "errorMessage": "error launching instance: You have requested more vCPU capacity than your current vCPU limit of 32 allows"});
    let outcome = with(&[worker(10, failed)]);
    outcome.exits(1).says("wedge", "worker-a", "wedged not-launched", &["vCPU", "waiting will not cure it"]);
    assert!(outcome.proposals("wedge", "worker-a-1").is_empty());
}

#[test]
fn the_clouds_error_is_read_from_the_providers_status() {
    let error =
        condition("MachineCreation", "False", "MachineCreationFailed", "InvalidAMIID.NotFound: no such image", 9);
    with(&[worker(10, json!({"phase": "Provisioning", "providerStatus": {"conditions": [error]}}))]).exits(1).says(
        "wedge",
        "worker-a",
        "wedged not-launched",
        &["InvalidAMIID"],
    );
    with(&[worker(10, json!({"phase": "Provisioning"}))]).exits(0);
}

#[test]
fn a_server_with_no_node_is_told_apart_by_its_join_request() {
    with(&[worker(60, provisioned())]).says("wedge", "worker-a", "wedged not-registered", &["no Node has joined"]);
    let outcome = with(&[worker(20, provisioned()), join_request("csr-1", "ip-10-0-1-7.ec2.internal", 15)]);
    outcome.says("wedge", "worker-a", "wedged not-registered", &["csr-1"]).says(
        "wedge",
        "ip-10-0-1-7.ec2.internal",
        "none none",
        &[],
    );
}

#[test]
fn running_says_nothing_of_readiness_and_a_standing_hook_is_no_fault() {
    let hooked = json!({"spec": {"lifecycleHooks": {"preDrain": [{"name": "EtcdQuorumOperator", "owner": "clusteroperator/etcd"}]}}});
    let machine = worker(MONTH, running()).with(hooked);
    with(&[machine.clone(), node("n", MONTH)]).exits(0).says("wedge", "worker-a", "ok ready", &[]);
    with(&[machine.clone(), node("n", MONTH).with(ready("Unknown", 90))]).exits(1).says(
        "wedge",
        "worker-a",
        "wedged not-ready",
        &[],
    );
    let deleted = machine.with(json!({"metadata": {"deletionTimestamp": ago(120)}}));
    with(&[deleted, node("n", MONTH)]).says(
        "stuck-deletion",
        "worker-a-1",
        "wedged stuck-deletion",
        &["EtcdQuorumOperator"],
    );
    let handed_over = worker(90, json!({"authoritativeAPI": "ClusterAPI"}));
    check(&[handed_over, node("n", MONTH)]).exits(0).says("wedge", "worker-a-1", "none none", &[]);
}

#[test]
fn a_must_gather_is_read_as_it_is_unpacked_and_judged_at_its_own_time() {
    let machines = format!("gather/image/namespaces/{NAMESPACE}/machine.openshift.io");
    let outcome = Check::command(["check", "gather"])
        .file(
            "gather/timestamp",
            "2026-08-22 04:20:00.1 +0200 CEST m=+0.1\n2026-08-22 04:30:00.1 +0200 CEST m=+600.1\n",
        )
        .file("gather/image/cluster-scoped-resources/core/nodes/n.yaml", node("n", MONTH).to_string())
        .file(&format!("{machines}/machinesets/worker-a.yaml"), machine_set().to_string())
        .file(&format!("{machines}/machines/worker-a-1.yaml"), worker(10, provisioned()).to_string())
        .file("gather/image/namespaces/default/core/pods.yaml", "{apiVersion: v1, kind: PodList, items: null}")
        .file("gather/image/etcd_info/member_list.json", "Error: {context deadline")
        .json();
    outcome.exits(0).says("wedge", "worker-a", "waiting not-registered", &[]);
    assert!(outcome.report()["summary"]["notChecked"][0].as_str().unwrap().contains("Pods"));
}
