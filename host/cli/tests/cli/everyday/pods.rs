use serde_json::{Value, json};

use crate::fixtures::everyday::*;
use crate::fixtures::*;
use crate::history::replay;
use crate::support::command::{Check, check};

fn selecting(labels: Value) -> Value {
    json!({"spec": {"nodeSelector": labels}})
}

fn affinity(terms: Value) -> Value {
    let required = json!({"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": terms}});
    json!({"spec": {"affinity": {"nodeAffinity": required}}})
}

fn fixed_cluster(waiting: Value) -> Vec<Value> {
    let control_plane = node("cp", MONTH).with(tainted("node-role.kubernetes.io/control-plane"));
    vec![worker("a", "web"), worker("b", "gpu").with(tainted("dedicated")), control_plane, waiting]
}

#[test]
fn the_one_constraint_that_rules_out_the_nearest_pool_is_named() {
    let init = json!({"spec": {"initContainers": [{"resources": {"requests": {"memory": "20Gi"}}}]}});
    let not_in = json!([{"matchExpressions": [{"key": "team", "operator": "NotIn", "values": ["web", "gpu"]}, {"key": "team", "operator": "Exists"}]}]);
    for (change, words) in [
        (requests(json!({"cpu": "4500m"})), "cpu 4.5 for each Pod, and the nearest pool, web, has at most cpu 4"),
        (init, "memory 20Gi"),
        (selecting(json!({"team": "gpu"})), "taint dedicated=true:NoSchedule, which the nearest pool, gpu, has"),
        (selecting(json!({"team": "wbe"})), "team=wbe, and the nearest pool, web, has team=web"),
        (selecting(json!({"disk": "ssd"})), "disk=ssd, and the nearest pool, web, has no such label"),
        (affinity(not_in), "team NotIn [web, gpu]"),
    ] {
        let waiting = |age| check(&fixed_cluster(pod("web-1", age).with(change.clone())));
        waiting(6).exits(1).says("demand", "web", "wedged no-pool-fits", &[words]);
        waiting(4).exits(0).says("demand", "web", "waiting no-pool-fits", &[words]);
    }
}

#[test]
fn a_queue_on_a_fixed_cluster_is_never_more_than_a_warning() {
    let tolerant = json!({"spec": {"tolerations": [{"key": "dedicated", "operator": "Exists"}]}});
    let either = json!([{"matchExpressions": [{"key": "team", "operator": "In", "values": ["none"]}]},
        {"matchExpressions": [{"key": "team", "operator": "In", "values": ["web"]}]}]);
    for change in
        [json!({}), tolerant.with(selecting(json!({"team": "gpu"}))), affinity(either), requests(json!({"cpu": "4"}))]
    {
        let waiting = |age| check(&fixed_cluster(pod("web-1", age).with(change.clone())));
        waiting(600).exits(0).says("demand", "web", "warn no-room", &["2 Insufficient cpu", "!preemption"]);
        waiting(10).says("demand", "web", "waiting no-room", &[]);
    }
}

#[test]
fn a_pod_that_no_node_would_help_raises_no_alarm() {
    let gated = json!({"spec": {"schedulingGates": [{"name": "queue"}]}, "status": {"conditions": [condition("PodScheduled", "False", "SchedulingGated", "", 600)]}});
    for (change, code) in [
        (gated, "gated"),
        (refused("0/3 nodes are available: 3 pod has unbound immediate PersistentVolumeClaims.", 600), "storage"),
        (refused("0/3 nodes are available: persistentvolumeclaim \"x\" not found.", 600), "storage"),
        (json!({"metadata": {"ownerReferences": [{"kind": "DaemonSet", "name": "web"}]}}), "daemon-set"),
        (json!({"status": {"nominatedNodeName": "a"}}), "preempting"),
        (json!({"spec": {"priority": -11}}), "expendable"),
        (json!({"spec": {"schedulerName": "batch"}, "status": {"conditions": null}}), "other-scheduler"),
    ] {
        let too_large = pod("web-1", 600).with(requests(json!({"cpu": 99})));
        check(&fixed_cluster(too_large.with(change))).exits(0).says("demand", "web", &format!("waiting {code}"), &[]);
    }
    for change in [
        json!({"status": {"phase": "Failed"}}),
        json!({"metadata": {"deletionTimestamp": ago(1)}}),
        json!({"status": null}),
    ] {
        check(&fixed_cluster(pod("web-1", 600).with(change))).exits(0).says("demand", "web", "none none", &[]);
    }
}

#[test]
fn a_pod_that_may_just_have_left_a_gate_is_not_wedged_from_one_snapshot() {
    let waiting = pod("web-1", 600).with(requests(json!({"cpu": 99}))).with(json!({"metadata": {"generation": 2}}));
    check(&fixed_cluster(waiting)).exits(0).says("demand", "web", "warn no-pool-fits", &[]);
    let gated = json!({"spec": {"schedulingGates": [{"name": "queue"}]}, "status": {"conditions": [condition("PodScheduled", "False", "SchedulingGated", "", 0)]}});
    let too_large = pod("web-1", 0).with(requests(json!({"cpu": 99})));
    let steps =
        [(0, "ADDED", worker("a", "web")), (0, "ADDED", too_large.clone().with(gated)), (100, "MODIFIED", too_large)];
    replay(110, &steps).goes("demand", "web", "0 waiting, 100 waiting, 105 wedged");
}

#[test]
fn a_workload_that_always_has_some_pod_waiting_is_timed_by_the_oldest_that_is_left() {
    let mut steps = vec![(0, "ADDED", worker("a", "web"))];
    for minute in (0..60).step_by(5) {
        steps.push((minute, "ADDED", pod(&format!("web-{minute}"), -minute)));
        let bound = json!({"spec": {"nodeName": "a"}, "status": {"phase": "Running"}});
        steps.push((minute, "MODIFIED", pod(&format!("web-{}", minute - 10), 10 - minute).with(bound)));
    }
    replay(70, &steps).goes("demand", "web", "0 waiting, 65 warn");
}

fn karpenter(pool: Value, waiting: Value, more: &[Value]) -> Vec<Value> {
    let claims = json!({"apiVersion": "karpenter.sh/v1", "kind": "NodeClaimList", "items": []});
    [&[karpenter::pool().with(pool), karpenter::class(true, 600), claims, no_nodes(), waiting], more].concat()
}

#[test]
fn a_karpenter_pool_with_no_claim_answers_for_the_pods_that_it_should_serve() {
    let limited = |limit, used| json!({"spec": {"limits": {"cpu": limit}}, "status": {"resources": {"cpu": used}}});
    check(&karpenter(limited("8", "8"), pod("web-1", 120), &[])).exits(0).says(
        "demand",
        "general",
        "warn at-limit",
        &["cpu 8", "Deployment shop/web"],
    );
    check(&karpenter(limited("0", "0"), pod("web-1", 6), &[])).exits(1).says(
        "demand",
        "general",
        "wedged no-pool-fits",
        &["spec.limits"],
    );
    check(&karpenter(json!({}), pod("web-1", 120), &[])).exits(1).says(
        "demand",
        "general",
        "wedged not-scaled-up",
        &["no Node is on its way"],
    );
    check(&karpenter(json!({}), pod("web-1", 2), &[])).exits(0).says("demand", "general", "waiting not-scaled-up", &[]);
    let arm = pod("web-1", 6).with(selecting(json!({"kubernetes.io/arch": "arm64"})));
    check(&karpenter(json!({}), arm, &[])).says("demand", "web", "wedged no-pool-fits", &["kubernetes.io/arch=amd64"]);
    let zoned = pod("web-1", 6).with(selecting(json!({"topology.kubernetes.io/zone": "eu-west-1c"})));
    check(&karpenter(json!({}), zoned, &[])).says("demand", "web", "waiting not-scaled-up", &[]);
}

#[test]
fn of_karpenters_clauses_only_the_one_about_the_fitting_pool_is_quoted() {
    let others = "Failed to schedule pod, all available instance types exceed limits for nodepool (NodePool=ci); did not tolerate taint (taint=a:NoSchedule)";
    let old = r#"incompatible with nodepool "general", daemonset overhead={}, no instance type satisfied resources {"cpu":"1"} and requirements a In [b] (no instance type has enough resources)"#;
    for (clause, wanted) in [
        (
            "no instance type has enough resources, requirements=karpenter.sh/nodepool In [general], resources={}",
            "wedged no-pool-fits",
        ),
        (old, "wedged no-pool-fits"),
        (
            "no instance type has the required offering, requirements=karpenter.sh/nodepool In [general]",
            "warn not-scaled-up",
        ),
    ] {
        let event = pod_event("web-1", "FailedScheduling", &format!("{others}; {clause}"), 1);
        check(&karpenter(json!({}), pod("web-1", 90), &[event])).says(
            "demand",
            "general",
            wanted,
            &["no instance type has", "!NodePool=ci", "!tolerate"],
        );
    }
}

#[test]
fn a_pod_is_followed_through_pool_and_machine_to_the_clouds_error() {
    let failed =
        condition("Launched", "Unknown", "LaunchFailed", "InvalidAMIID.NotFound: The image id does not exist", 9);
    let claim = karpenter::claim("general-1", 9, 0).with(json!({"status": {"conditions": [failed]}}));
    let objects = karpenter(json!({}), pod("web-1", 10), &[claim, pod("web-2", 3)]);
    let why = |name| Check::command(["why", name, "-", "--now", NOW]).input(&objects).text();
    why("deploy/web")
        .exits(1)
        .prints(&["Deployment web → pool general → machine general-1: InvalidAMIID", "2 Pods of"]);
    why("pod/web-2").exits(0).prints(&["WAITING Pod shop/web-2", "The AMI does not exist"]);
    why("nodepool/general").exits(1).prints(&["REJECT pool general", "the waiting Pods of Deployment web"]);
    why("deploy/wbe").complains("did you mean `web`");
    assert_eq!(Check::of(&objects).text().stdout.matches("First move").count(), 1);
}

#[test]
fn a_broken_pool_is_not_certain_while_another_may_still_serve() {
    let other = karpenter::pool().with(json!({"metadata": {"name": "other", "uid": "other"}, "spec": {"template": {"spec": {"nodeClassRef": {"name": "gone"}}}},
        "status": {"conditions": [condition("NodeClassReady", "False", "NodeClassNotFound", "NodeClass not found on cluster", 600)]}}));
    check(&karpenter(json!({}), pod("web-1", 6), &[other])).says("demand", "web", "warn pool-failing", &["gone"]);
}

#[test]
fn many_pods_of_one_job_are_one_finding_and_none_of_their_text_is_printed() {
    let job = json!({"metadata": {"ownerReferences": [{"apiVersion": "batch/v1", "kind": "Job", "name": "crunch"}]}});
    let pods = (0..20_000).map(|number| pod(&format!("crunch-{number}"), 60).with(job.clone()));
    let outcome = check(&pods.chain([worker("a", "web")]).collect::<Vec<_>>());
    outcome.says("demand", "crunch", "warn no-room", &["20000 Pods of Job shop/crunch"]);
    assert_eq!(
        outcome.report()["findings"].as_array().unwrap().iter().filter(|finding| finding["policy"] == "demand").count(),
        1
    );
    assert!(!outcome.stdout.contains(CANARY));
}
