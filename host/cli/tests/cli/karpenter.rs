//! Karpenter's pools, node classes and claims.

use serde_json::json;

use crate::fixtures::karpenter::*;
use crate::fixtures::{CANARY, Patch, ago, node, ready};
use crate::support::command::{Check, check};

#[test]
fn its_own_timeouts_apply_until_a_claim_has_registered() {
    let hasty = |claim| Check::of(&[pool(), claim]).builtin("wedge", "warnAfter: 1m, wedgedAfter: 2m").json();
    for (age, steps, wanted) in [
        (4, 0, "waiting not-launched"),
        (6, 0, "wedged not-launched"),
        (14, 1, "waiting not-registered"),
        (16, 1, "wedged not-registered"),
        (4, 2, "wedged not-ready"),
        (90, 3, "ok ready"),
    ] {
        hasty(claim("n", age, steps)).says("wedge", "n", wanted, &[]).says("wedge", "general", wanted, &[]);
    }
    let outcome = check(&[pool(), claim("a", 90, 3), claim("n", 50, 2)]);
    assert!(outcome.finding("wedge", "n")["evidence"].to_string().contains("StartupTaintsExist"));
    assert_eq!(outcome.proposals("wedge", "n"), [""; 0]);
}

#[test]
fn an_initialized_claim_is_only_as_ready_as_its_node() {
    let with = |state| check(&[pool(), claim("n", 900, 3), node("n", 898).with(state)]);
    with(ready("Unknown", 50)).says("wedge", "n", "wedged not-ready", &[]);
    with(ready("False", 2)).exits(0);
    let without_nodes = || Check::of(&[pool(), claim("n", 900, 3)]);
    without_nodes().text().exits(0).prints(&["Not checked: whether the Nodes of 1 machine are still alive"]);
    without_nodes().args(["--listed", "nodes"]).json().says("wedge", "n", "warn not-registered", &[]);
    check(&[pool(), claim("n", 900, 3), claim("m", 900, 3), node("m", 898)]).says(
        "wedge",
        "general",
        "unknown not-observed",
        &[],
    );
}

#[test]
fn a_pool_whose_claims_were_not_listed_is_unknown() {
    check(&[pool()]).exits(3).says("wedge", "general", "unknown not-observed", &["--listed NodeClaim"]);
    Check::of(&[pool()]).args(["--listed", "NodeClaim"]).json().exits(0);
}

#[test]
fn a_node_class_is_a_prerequisite() {
    let with = |class, steps| check(&[pool(), class, claim("n", 1, steps)]);
    let outcome = with(class(false, 60), 0);
    outcome.says("capacity", "general", "wedged prerequisite-not-ready", &[]);
    assert!(outcome.stdout.contains("No subnet matches") && !outcome.stdout.contains(CANARY));
    with(class(false, 60), 3).says("capacity", "general", "warn prerequisite-not-ready", &[]);
    with(class(false, 1), 0).exits(0).says("capacity", "general", "waiting prerequisite-not-ready", &[]);
    with(class(true, 60), 0).says("capacity", "general", "none none", &[]);
}

#[test]
fn one_snapshot_shows_a_loop_that_the_pool_reports_until_a_later_claim_works() {
    check(&[pool().with(unhealthy(200)), claim("n", 3, 1)]).says("retry-loop", "general", "wedged retry-loop", &[]);
    check(&[pool().with(unhealthy(200)), claim("n", 900, 3)]).says(
        "retry-loop",
        "general",
        "warn launches-failing",
        &[],
    );
    check(&[pool().with(unhealthy(200)), claim("n", 9, 3)]).says("retry-loop", "general", "none none", &[]);
}

#[test]
fn events_tell_of_claims_that_are_gone() {
    let sold_out = event("NodeClaim", "general-x7k2p", "InsufficientCapacityError", "InsufficientInstanceCapacity", 9);
    check(&[pool(), claim("n", 90, 3), sold_out.clone()]).says("capacity", "general", "waiting sold-out", &["Not now"]);
    check(&[pool(), claim("n", 5, 3), sold_out]).says("capacity", "general", "none none", &[]);
    let no_type = event("NodePool", "general", "NoCompatibleInstanceTypes", "requirements filtered out all types", 9);
    check(&[pool(), claim("n", 90, 3), no_type]).exits(0).says("capacity", "general", "warn sold-out", &["!never"]);
    let full = json!({"spec": {"limits": {"memory": "1Ti"}}, "status": {"resources": {"memory": "1024Gi"}}});
    check(&[pool().with(full), claim("n", 90, 3)]).says("capacity", "general", "waiting at-limit", &[]);
}

#[test]
fn a_claim_that_will_not_go_names_the_budget_that_holds_its_node() {
    let going = |finalizer| json!({"metadata": {"deletionTimestamp": ago(70), "finalizers": [finalizer]}});
    let held =
        event("Node", "n", "FailedDraining", "Cannot evict pod as it would violate the pod's disruption budget", 60)
            .with(json!({"involvedObject": {"apiVersion": "v1"}}));
    let objects = [claim("n", 900, 3), node("n", 898)].map(|it| it.with(going("karpenter.sh/termination")));
    check(&objects).says("stuck-deletion", "n", "wedged stuck-deletion", &["karpenter.sh/termination"]);
    let text = Check::of(&[&objects[..], &[held]].concat()).text().stdout;
    assert!(text.matches("WEDGED").count() == 1 && text.contains("A disruption budget forbids"), "{text}");
}
