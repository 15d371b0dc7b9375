use serde_json::{Value, json};

use crate::fixtures::*;
use crate::support::command::{Check, check};

#[track_caller]
fn pool(objects: &[Value], wanted: &str, parts: &[&str]) {
    let name = if objects.iter().any(|it| it["kind"] == "MachineDeployment") { "md" } else { "p" };
    Check::of(objects).builtin("wedge", "").json().says("wedge", name, wanted, parts);
}

#[test]
fn an_empty_pool_passes_its_deadlines_on_the_minute_and_its_new_cluster_follows() {
    for (age, verdict, exit, recheck) in [
        (24, "waiting", 0, json!(ago(-1))),
        (25, "warn", 0, json!(ago(-20))),
        (44, "warn", 0, json!(ago(-1))),
        (45, "wedged", 1, json!(null)),
    ] {
        let (outcome, wanted) = (check(&empty_pool(age)), format!("{verdict} not-registered"));
        outcome.exits(exit).says("wedge", "p", &wanted, &["stage registered", "us-east-iad-1", "assumed"]);
        outcome.says("wedge", "cs", &wanted, &["never had a node", "pool p"]);
        for finding in ["p", "cs"].map(|name| outcome.finding("wedge", name)) {
            assert_eq!(
                [&finding["since"], &finding["sinceBasis"], &finding["recheckAt"]],
                [&json!(ago(age)), &json!("assumed"), &recheck]
            );
        }
    }
}

#[test]
fn what_only_looks_stuck_raises_no_alarm() {
    let old = |desired, won| spot_pool("p", "cs", desired, won, MONTH);
    pool(&[old(3, 0)], "waiting not-granted", &["0 of 3"]);
    pool(&[old(3, 0).with(json!({"status": {"bidStatus": "LOST", "wonCount": null}}))], "waiting not-granted", &[]);
    pool(&[old(3, 1), spot_node("n", "p", 99)], "waiting not-granted", &["1 of 3"]);
    pool(&[old(3, 0).with(json!({"status": {"bidStatus": "Pending", "wonCount": null}}))], "waiting not-granted", &[]);
    let rebooting = [cloudspace("cs", "r"), old(1, 1), spot_node("n", "p", MONTH).with(ready("Unknown", 2))];
    check(&rebooting).says("wedge", "cs", "ok provisioned", &[]);
    pool(&[old(1, 3), spot_node("n", "p", 99)], "ok ready", &[]);
    pool(&[old(0, 2)], "ok scaled-to-zero", &[]);
    pool(&[old(3, 3).with(json!({"metadata": {"deletionTimestamp": ago(1)}})), no_nodes()], "waiting deleting", &[]);
    pool(&[old(1, 1), spot_node("n", "p", MONTH).with(ready("Unknown", 2))], "waiting not-ready", &["!assumed"]);
    pool(&[deployment(2, json!({"replicas": 2})).with(json!({"spec": {"paused": true}}))], "waiting paused", &[]);
    pool(&[cce_pool(3, 1, MONTH).with(json!({"status": {"phase": "SoldOut"}}))], "waiting not-granted", &[]);
}

#[test]
fn every_stage_has_a_deadline() {
    let silent = spot_pool("p", "cs", 1, 0, 50).with(json!({"status": null}));
    pool(&[silent, no_nodes()], "wedged not-acknowledged", &["stage granted"]);
    pool(&[deployment(1, json!({})), set("4", 50), machine("m", "4", 50)], "wedged not-launched", &["!assumed"]);
    pool(&[deployment(1, json!({})), no_nodes()], "wedged not-ready", &["assumed"]);
    let running = machine("m", "4", 50).with(json!({"status": {"addresses": [{"address": "192.0.2.1"}]}}));
    pool(&[deployment(1, json!({})), running], "wedged not-registered", &[]);
    pool(&[spot_pool("p", "cs", 1, 1, 60), spot_node("n", "p", 50).with(ready("False", 50))], "wedged not-ready", &[]);
}

#[test]
fn a_partly_filled_pool_without_machines_cannot_be_dated() {
    let partly = |age| [spot_pool("p", "cs", 3, 3, age), spot_node("n", "p", 4)];
    pool(&partly(10), "waiting not-registered", &["1 of 3"]);
    pool(&partly(MONTH), "warn not-registered", &["cannot tell for how long"]);
    pool(&[cce_pool(3, 1, MONTH)], "warn not-launched", &[]);
}

#[test]
fn autoscaled_and_on_demand_pools_are_owed_their_own_counts() {
    let autoscaled = json!({"spec": {"autoscaling": {"enabled": true, "minNodes": 1, "maxNodes": 5}}});
    pool(&[spot_pool("p", "cs", 0, 2, 50).with(autoscaled), no_nodes()], "wedged not-registered", &["0 of 2"]);
    let on_demand =
        json!({"kind": "OnDemandNodePool", "status": {"wonCount": null, "bidStatus": null, "reservedCount": 2}});
    pool(&[spot_pool("p", "cs", 3, 0, 50).with(on_demand), no_nodes()], "wedged not-registered", &["0 of 2"]);
    let bids = cloudspace("cs", "r").with(json!({"status": {"bids": {"x": {"bidName": "p", "wonCount": 0}}}}));
    pool(&[bids, spot_pool("p", "cs", 3, 0, 50).with(json!({"status": null}))], "waiting not-granted", &[]);
}

#[test]
fn absence_needs_a_listing_of_the_pools_own_cluster() {
    let unlisted = &empty_pool(90)[..2];
    let and = |more: &[Value]| [unlisted, more].concat();
    check(unlisted).exits(3).says("wedge", "p", "unknown not-observed", &["--listed Node@cs"]);
    pool(&and(&[json!({"apiVersion": "v1", "kind": "List", "items": []})]), "unknown not-observed", &[]);
    let elsewhere = [spot_pool("q", "other", 1, 1, 90), spot_node("n", "q", 80)];
    pool(&and(&elsewhere), "unknown not-observed", &[]);
    pool(&and(&[spot_pool("q", "cs", 1, 1, 90), spot_node("n", "q", 80)]), "wedged not-registered", &[]);
    for (flag, wanted) in [
        ("Node", "wedged not-registered"),
        ("nodes@cs", "wedged not-registered"),
        ("Node@other", "unknown not-observed"),
    ] {
        Check::of(&and(&elsewhere)).args(["--listed", flag]).json().says("wedge", "p", wanted, &[]);
    }
    let page = no_nodes().with(json!({"metadata": {"continue": "next"}, "items": [spot_node("n", "p", 80)]}));
    pool(&and(&[page]), "unknown not-observed", &["one page of a longer list"]);
    check(&unlisted[..1]).says("wedge", "cs", "unknown not-observed", &["--listed SpotNodePool"]);
    pool(&[deployment(1, json!({}))], "unknown not-observed", &["--listed Machine"]);
}

#[test]
fn a_node_that_no_pool_claims_makes_only_the_short_pools_unknown() {
    let labelled = |labels: Value| node("stray", 80).with(json!({"metadata": {"labels": labels}}));
    let fleet =
        |stray| [empty_pool(90), vec![spot_pool("full", "cs", 1, 1, 90), spot_node("n", "full", 80), stray]].concat();
    for stray in [node("stray", 80), spot_node("stray", "gone", 80)] {
        let outcome = check(&fleet(stray));
        outcome.says("wedge", "p", "unknown not-observed", &["Node stray", "poolLabel"]).says(
            "wedge",
            "full",
            "ok ready",
            &[],
        );
    }
    let renamed = Check::of(&[spot_pool("p", "cs", 1, 1, 90), labelled(json!({"pool": "p"}))]);
    renamed.config("providers: {rackspaceSpot: {poolLabel: pool}}").json().says("wedge", "p", "ok ready", &[]);
    let custom = |name| spot_pool(name, "cs", 1, 1, 90).with(json!({"spec": {"customLabels": {"team": "video"}}}));
    pool(&[custom("p"), labelled(json!({"team": "video"}))], "ok ready", &[]);
    pool(&[custom("p"), custom("twin"), labelled(json!({"team": "video"}))], "unknown not-observed", &[]);
}

#[test]
fn only_regions_with_a_recent_node_and_no_overdue_pool_are_named_as_delivering() {
    let region = |name: &str, joined| {
        vec![cloudspace(name, name), spot_pool(name, name, 1, 1, MONTH), spot_node(name, name, joined)]
    };
    let overdue = vec![spot_pool("late", "mixed", 1, 1, 60)];
    let fleet = [empty_pool(90), region("good", 30), region("dormant", MONTH), region("mixed", 30), overdue].concat();
    pool(&fleet, "wedged not-registered", &["Delivering now: good."]);
}

#[test]
fn the_most_specific_region_wins_for_each_deadline() {
    for (regions, wanted) in [
        ("'us-*': {wedgedAfter: 30m}", "wedged"),
        ("'us-*': {wedgedAfter: 30m}, 'us-east-*': {wedgedAfter: 2h}", "warn"),
        ("'us-east-iad-?': {wedgedAfter: 30m}, US-EAST-IAD-1: {warnAfter: 40M, wedgedAfter: 1h}", "waiting"),
        ("'*': {wedgedAfter: 30m}, us-east-iad-1: {warnAfter: 10m}", "wedged"),
        ("'eu-*': {warnAfter: 1m, wedgedAfter: 2m}", "warn"),
    ] {
        let outcome = Check::of(&empty_pool(35)).builtin("wedge", &format!("regions: {{{regions}}}")).json();
        outcome.says("wedge", "p", &format!("{wanted} not-registered"), &[]);
    }
}

#[test]
fn a_pool_with_machines_is_dated_by_the_earliest_that_is_not_ready() {
    let md = |desired| [deployment(desired, json!({})), set("4", MONTH), joined("old", "4", MONTH)];
    let with = |desired, more: &[Value]| [&md(desired), more].concat();
    let up = node("old", MONTH);
    pool(&with(2, &[up.clone(), machine("new", "4", 3)]), "waiting not-launched", &["1 of 2"]);
    pool(&with(3, &[up.clone(), machine("new", "4", 3), machine("stuck", "4", 50)]), "wedged not-launched", &[]);
    pool(&with(1, &[up.clone().with(ready("Unknown", 3))]), "waiting not-ready", &[]);
    pool(&with(1, &[up.clone().with(ready("Unknown", 50))]), "wedged not-ready", &[]);
    pool(&with(1, &[no_nodes()]), "warn not-registered", &["cannot tell"]);
    pool(&with(1, &[]), "unknown not-observed", &["--listed Node"]);
    let leaving = machine("gone", "4", 99).with(json!({"metadata": {"deletionTimestamp": ago(1)}}));
    pool(&with(2, &[up, leaving, machine("new", "4", 1)]), "waiting not-launched", &[]);
    pool(&[deployment(1, json!({"replicas": 1})), set("4", 10)], "waiting not-ready", &["!assumed"]);
}

#[test]
fn a_controllers_count_stands_in_for_nodes_that_were_not_listed() {
    let healthy = deployment(1, json!({"replicas": 1, "updatedReplicas": 1, "readyReplicas": 1}));
    let outcome = Check::of(&[healthy, joined("m", "4", MONTH)]).builtin("wedge", "").args(["--no-builtins"]).json();
    outcome.exits(0).says("wedge", "md", "ok ready", &[]).says("wedge", "m", "none none", &[]);
    pool(&[cce_pool(2, 2, MONTH)], "ok ready", &[]);
}

#[test]
fn a_rollout_can_stall_while_the_old_machines_keep_the_count_full() {
    let rolling = deployment(1, json!({"replicas": 2, "updatedReplicas": 1, "readyReplicas": 1}));
    let objects = [
        rolling,
        set("3", MONTH),
        set("4", 50),
        joined("old", "3", MONTH),
        node("old", MONTH),
        machine("new", "4", 50),
    ];
    pool(&objects, "wedged not-ready", &["a new machine is not"]);
}

#[test]
fn cce_nodes_date_their_pool_and_their_new_cluster() {
    let cluster = cce("Cluster", "c", 60).with(json!({"status": {"phase": "Available"}}));
    let list = json!({"kind": "List", "apiVersion": "v3", "items": [cce_node("n", "Installing", 50).with(json!({"apiVersion": null, "apiversion": "v3"}))]});
    let outcome = check(&[cluster, cce_pool(1, 1, MONTH).with(json!({"status": {"creatingNode": 1}})), list]);
    for name in ["c", "p", "n"] {
        outcome.says("wedge", name, "wedged not-ready", &["eu-ch2", "!assumed"]);
    }
    let rebooting = cce_node("n", "Abnormal", MONTH).with(json!({"metadata": {"updateTimestamp": ago(2)}}));
    pool(&[cce_pool(1, 1, MONTH), rebooting], "waiting not-ready", &[]);
    pool(&[cce_pool(3, 3, MONTH), cce_node("n", "active", 99)], "ok ready", &["3 of 3"]);
}

#[test]
fn a_rancher_cluster_has_deadlines_of_its_own_and_another_drivers_has_none() {
    let old = |status: Value| {
        rancher(json!({})).with(json!({"metadata": {"creationTimestamp": ago(MONTH)}, "status": status}))
    };
    let disconnected = json!({"conditions": [{"type": "Provisioned", "status": "True", "lastUpdateTime": ago(MONTH)},
        {"type": "Ready", "status": "False", "lastUpdateTime": ago(3)}]});
    check(&[old(json!({}))]).says("wedge", "c-ab12c", "wedged not-launched", &["assumed"]);
    check(&[old(disconnected)]).says("wedge", "c-ab12c", "waiting not-ready", &[]);
    check(&[old(json!({})).with(ready("True", 9))]).exits(0).says("wedge", "c-ab12c", "ok provisioned", &[]);
    let silent_agent =
        json!({"conditions": [{"type": "Provisioned", "status": "True"}, {"type": "Waiting", "status": "Unknown"}]});
    check(&[old(silent_agent)]).says("wedge", "c-ab12c", "wedged not-ready", &["assumed"]);
    let imported = old(json!({"driver": "imported"})).with(json!({"spec": null}));
    check(&[imported]).exits(3).says("wedge", "c-ab12c", "unknown not-observed", &["OTC driver"]);
}

#[test]
fn a_terminal_error_is_not_called_normal() {
    let failed = machine("m", "4", 3)
        .with(json!({"status": {"errorReason": "InvalidConfiguration", "errorMessage": "no such type"}}));
    pool(&[deployment(1, json!({})), failed], "warn machine-failed", &["no such type"]);
}

#[test]
fn a_machine_that_has_worked_is_not_replaced() {
    let broken = node("b", MONTH).with(ready("False", 60));
    let outcome = check(&[
        deployment(2, json!({})),
        set("3", MONTH),
        joined("a", "3", MONTH),
        node("a", MONTH),
        joined("b", "3", MONTH),
        broken,
    ]);
    assert_eq!(outcome.says("wedge", "b", "wedged not-ready", &[]).proposals("wedge", "b"), [""; 0]);
}
