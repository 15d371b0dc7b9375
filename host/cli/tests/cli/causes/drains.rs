//! What holds up a drain, and whose deadline counts.

use serde_json::{Value, json};

use super::with_conditions;
use crate::fixtures::cluster_api::VERSIONS;
use crate::fixtures::karpenter::{claim, pool};
use crate::fixtures::{Patch, ago, annotated, condition, object};
use crate::support::command::{Outcome, check};

pub fn draining(since: i64) -> Value {
    let deleted = json!({"metadata": {"deletionTimestamp": ago(since), "finalizers": ["karpenter.sh/termination"]}});
    let steps =
        [condition("Initialized", "True", "", "", 900), condition("Drained", "Unknown", "Draining", "Draining", since)];
    claim("n", 900, 3).with(deleted).with(with_conditions(steps))
}

pub fn pod(name: &str, node: &str) -> Value {
    let spec = json!({"nodeName": node, "containers": [{"name": "main", "image": "registry.example/app"}]});
    object("v1", "Pod", "shop", name, 800).with(json!({"metadata": {"labels": {"app": "db"}}, "spec": spec}))
}

fn budget(name: &str, app: &str, allowed: u32) -> Value {
    let status = json!({"disruptionsAllowed": allowed, "currentHealthy": 1 + allowed, "desiredHealthy": 1});
    let spec = json!({"selector": {"matchExpressions": [{"key": "app", "operator": "In", "values": [app]}]}});
    object("policy/v1", "PodDisruptionBudget", "shop", name, 800).with(json!({"spec": spec, "status": status}))
}

fn with<const N: usize>(more: [Value; N]) -> Outcome {
    check(&[vec![pool(), draining(90)], more.into()].concat())
}

#[test]
fn the_pod_and_the_budget_that_hold_a_drain_are_named() {
    let (db, to_pod) = (pod("db-0", "n"), "machine n → Pod db-0");
    with([db.clone(), budget("keep", "db", 0), budget("web", "web", 0)]).leads(
        "stuck-deletion",
        "n",
        &format!("{to_pod} → PodDisruptionBudget keep"),
        "kubectl -n shop describe poddisruptionbudgets.policy/keep",
    );
    with([db.clone(), budget("one", "db", 1), budget("two", "db", 1)]).says(
        "stuck-deletion",
        "n",
        "wedged stuck-deletion",
        &["Two disruption budgets"],
    );
    with([db.clone().with(annotated("karpenter.sh/do-not-disrupt", "true"))]).leads(
        "stuck-deletion",
        "n",
        to_pod,
        "remove the annotation",
    );
    let evicted = json!({"metadata": {"deletionTimestamp": ago(80), "finalizers": ["example.com/backup"]}});
    with([db.clone().with(evicted)]).says("stuck-deletion", "n", "wedged stuck-deletion", &["example.com/backup"]);

    let of_daemon_set = db.clone().with(json!({"metadata": {"ownerReferences": [{"kind": "DaemonSet", "name": "d"}]}}));
    let tolerant = db.clone().with(json!({"spec": {"tolerations": [{"operator": "Exists"}]}}));
    for (innocent, allowed) in [(tolerant, 0), (pod("db-0", "elsewhere"), 0), (of_daemon_set, 0), (db, 1)] {
        with([innocent, budget("keep", "db", allowed)]).says(
            "stuck-deletion",
            "n",
            "wedged stuck-deletion",
            &["!keep"],
        );
    }
    with([]).leads("stuck-deletion", "n", "machine n", "--field-selector spec.nodeName=n");
}

#[test]
fn a_longer_deadline_of_another_controller_is_the_deadline() {
    let judged =
        |patch: Value, wanted| _ = check(&[pool(), draining(90).with(patch)]).says("stuck-deletion", "n", wanted, &[]);
    judged(json!({"spec": {"terminationGracePeriod": "48h0m0s"}}), "waiting deleting");
    judged(json!({"spec": {"terminationGracePeriod": "30m"}}), "wedged stuck-deletion");
    judged(annotated("karpenter.sh/nodeclaim-termination-timestamp", &ago(-60)), "waiting deleting");
    let in_its_grace = pod("job", "n").with(json!({"metadata": {"deletionTimestamp": ago(-120)}}));
    with([in_its_grace]).exits(0).says("stuck-deletion", "n", "waiting deleting", &["Pod shop/job"]);
    let for_a_time = |hours| {
        pod("job", "n")
            .with(annotated("karpenter.sh/do-not-disrupt", hours))
            .with(json!({"status": {"startTime": ago(120)}}))
    };
    with([for_a_time("8h")]).says("stuck-deletion", "n", "waiting deleting", &["Pod shop/job"]);
    let v = VERSIONS[1];
    let after_a_hook = json!({"spec": {"deletion": {"nodeDrainTimeoutSeconds": 3600}}, "status": {"deletion": {"nodeDrainStartTime": ago(2)}}});
    check(&v.fleet([v.joined("a", 900).with(v.draining(300, "* Pod job: is still there")).with(after_a_hook)]))
        .exits(0);
    for v in VERSIONS {
        let timeout = |hours: u32| {
            v.either(
                json!({"nodeDrainTimeout": format!("{hours}h")}),
                json!({"deletion": {"nodeDrainTimeoutSeconds": hours * 3600}}),
            )
        };
        for (hours, wanted) in [(4, "waiting deleting"), (1, "wedged stuck-deletion"), (0, "wedged stuck-deletion")] {
            let machine = v
                .joined("a", 900)
                .with(v.draining(90, "* Pod job: is still there"))
                .with(json!({"spec": timeout(hours)}));
            check(&v.fleet([machine])).says("stuck-deletion", "a", wanted, &[]);
        }
    }
}
