//! Objects as each controller's own source writes them, where that is not what its field names suggest.

use serde_json::{Value, json};

use crate::fixtures::cluster_api::VERSIONS;
use crate::fixtures::karpenter::{self, event};
use crate::fixtures::*;
use crate::support::command::{Check, check};

fn with_conditions<const N: usize>(conditions: [Value; N]) -> Value {
    json!({"status": {"conditions": conditions.to_vec()}})
}

#[test]
fn a_machine_pool_counts_instances_as_ready_in_its_newer_fields() {
    let (new, old) = (json!({"readyReplicas": 3, "availableReplicas": 3}), json!({"unavailableReplicas": 3}));
    for status in [old.clone().with(json!({"v1beta2": new})), new.with(json!({"deprecated": {"v1beta1": old}}))] {
        let pool =
            VERSIONS[0].pool("MachinePool", "mp", 3, 90).with(json!({"status": status.with(json!({"replicas": 3}))}));
        check(&[pool]).says("wedge", "mp", "wedged not-ready", &[]);
    }
}

#[test]
fn a_health_check_times_only_the_status_that_it_names_and_no_machine_that_skips_it() {
    for v in VERSIONS {
        let rules = [("False", 300), ("Unknown", 86_400)]
            .map(|(status, seconds)| json!({"type": "Ready", "status": status, "timeoutSeconds": seconds}));
        let health = v.health_check("md", 120).with(json!({"spec": {"checks": {"unhealthyNodeConditions": rules}}}));
        let skipping = v.launched("a", 70).with(annotated("cluster.x-k8s.io/skip-remediation", ""));
        let down = |status, reason| v.joined("a", 900).with(v.node_is(status, reason, 70));
        for (machine, exit) in
            [(down("False", "NodeNotReady"), 1), (down("Unknown", "NodeReadyUnknown"), 0), (skipping, 1)]
        {
            check(&[v.fleet([machine]), vec![health.clone()]].concat()).exits(exit);
        }
    }
}

#[test]
fn a_kubermatic_machine_that_has_lost_its_node_is_not_dated_from_its_creation() {
    let lost = machine("b", "4", 900).with(json!({"status": {"addresses": [{"address": "192.0.2.1"}]}}));
    let with = |it| check(&[deployment(2, json!({})), set("4", MONTH), joined("a", "4", 900), node("a", 900), it]);
    assert_eq!(with(lost.clone()).proposals("wedge", "b"), ["replace"]);
    let outcome = with(lost.with(ready("True", 890)));
    assert_eq!(outcome.says("wedge", "b", "warn not-registered", &[]).proposals("wedge", "b"), [""; 0]);
}

#[test]
fn the_token_of_a_deployment_with_a_long_name_is_labelled_without_its_namespace() {
    let name = "w".repeat(55);
    let long = deployment(1, json!({})).with(json!({"metadata": {"name": name}}));
    let token = crate::actions::cluster::token("2020-01-01T00:00:00Z")
        .with(json!({"metadata": {"labels": {"machinedeployment.k8s.io/name": name}}}));
    let waiting = machine("m", "4", 50)
        .with(json!({"metadata": {"ownerReferences": [{"kind": "MachineSet", "name": format!("{name}-a")}]}}));
    check(&[long, token, waiting]).prints(&["token-expired"]);
}

#[test]
fn karpenter_finds_no_type_during_a_zonal_shift_and_launches_nothing_from_a_class_that_is_going() {
    let (pool, claim) = (karpenter::pool(), karpenter::claim("n", 90, 3));
    let [none, shift] =
        [("NoCompatibleInstanceTypes", "none is available"), ("ZonalShiftActive", "Zonal shift detected")].map(
            |(reason, message)| {
                event("NodePool", "general", reason, message, 9).with(json!({"metadata": {"name": reason}}))
            },
        );
    check(&[pool.clone(), claim.clone(), none, shift]).says("capacity", "general", "waiting sold-out", &[]);
    let denied = event("NodeClaim", "general-x7k2p", "InsufficientCapacityError", "AuthFailure.ServiceLinkedRole", 9);
    check(&[pool.clone(), claim.clone(), denied]).says("capacity", "general", "warn denied", &[]);
    let going = with_conditions([condition("NodeClassReady", "False", "NodeClassTerminating", "", 60)]);
    check(&[pool.clone().with(going), karpenter::class(true, 900), claim]).says(
        "capacity",
        "general",
        "warn prerequisite-not-ready",
        &[],
    );
    let closed = json!({"spec": {"replicas": 2, "limits": {"nodes": "0"}}, "status": {"resources": {"nodes": "0"}}});
    Check::of(&[pool.with(closed)]).args(["--listed", "NodeClaim"]).json().exits(0).says(
        "capacity",
        "general",
        "waiting at-limit",
        &[],
    );
}

#[test]
fn karpenter_calls_a_disruption_budget_a_pdb() {
    let told = [("a", "evicting pod violates a PDB", 60), ("b", "2 pods are waiting to be evicted", 5)].map(
        |(name, message, age)| {
            event("Node", "n", "FailedDraining", message, age)
                .with(json!({"metadata": {"name": name}, "involvedObject": {"apiVersion": "v1"}}))
        },
    );
    let going = [karpenter::claim("n", 900, 3), node("n", 898)]
        .map(|it| it.with(json!({"metadata": {"deletionTimestamp": ago(70)}})));
    check(&[going, told].concat()).prints(&["A disruption budget forbids"]);
}

#[test]
fn a_hibernated_cce_cluster_is_paused_and_a_cloudspace_in_error_is_not_outbid() {
    let asleep = cce("Cluster", "c", MONTH).with(json!({"status": {"phase": "Hibernation"}}));
    check(&[asleep, cce_pool(1, 1, MONTH), cce_node("n", "Abnormal", 900)]).exits(0).says(
        "wedge",
        "p",
        "waiting paused",
        &[],
    );
    let broken = cloudspace("cs", "r").with(json!({"status": {"phase": "Error", "reason": "no control plane"}}));
    let outcome = check(&[broken, spot_pool("p", "cs", 2, 0, 90), no_nodes()]);
    outcome.says("wedge", "cs", "warn not-ready", &[]).prints(&["no control plane"]);
}
