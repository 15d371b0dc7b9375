//! Cluster API. Every case holds in both versions.

mod live;
mod look_alikes;

use crate::fixtures::cluster_api::{VERSIONS, node_of, paused};
use serde_json::{Value, json};

use crate::fixtures::{CANARY, MONTH, Patch, annotated, no_nodes, node, ready};
use crate::support::command::{Check, Outcome, check};

fn and<const N: usize>(objects: Vec<Value>, more: [Value; N]) -> Outcome {
    check(&[objects, more.into()].concat())
}

#[test]
fn replacing_is_proposed_only_where_a_sibling_of_the_template_has_joined() {
    for v in VERSIONS {
        let outlier = check(&v.fleet([v.joined("a", 90), v.launched("b", 50)]));
        outlier.exits(1).says("wedge", "md", "wedged not-registered", &["eu-west-1", "1 of 2"]);
        assert_eq!(outlier.proposals("wedge", "b"), ["replace"]);

        let all = check(&v.fleet([v.launched("a", 50), v.launched("b", 50)]));
        let newer = v.launched("b", 50).with(v.owner("MachineSet", "md-2"));
        let rollout = and(v.fleet([v.joined("a", 900)]), [v.set(2, 51), newer]);
        rollout.says("wedge", "md", "wedged not-ready", &["a new machine is not"]);
        all.says("wedge", "md", "wedged not-registered", &[]);
        for outcome in [all, rollout] {
            outcome.says("wedge", "b", "wedged not-registered", &[]);
            assert_eq!(outcome.proposals("wedge", "b"), [""; 0]);
        }
        check(&v.fleet([v.machine("a", 50)])).says("wedge", "a", "wedged not-launched", &[]);
        check(&v.fleet([v.launched("a", 9)])).exits(0).says("wedge", "md", "waiting not-registered", &[]);
    }
}

#[test]
fn a_pause_is_inherited_from_every_level() {
    for v in VERSIONS {
        let marked = annotated("cluster.x-k8s.io/paused", "");
        for (level, pause) in [(0, paused()), (1, marked.clone()), (2, marked.clone()), (3, marked)] {
            let mut fleet = v.fleet([v.launched("a", 500)]);
            fleet[level] = fleet[level].take().with(pause);
            check(&fleet).exits(0).says("wedge", "a", "waiting paused", &[]);
        }
        let one = v.launched("a", 500).with(annotated("cluster.x-k8s.io/paused", ""));
        check(&v.fleet([one, v.launched("b", 500)])).says("wedge", "md", "wedged not-registered", &[]);
    }
}

#[test]
fn only_a_workload_clusters_own_nodes_speak_for_its_machines() {
    for v in VERSIONS {
        let fleet = v.fleet([v.joined("a", 500), v.joined("b", 500)]);
        let namesake =
            node("a", 900).with(ready("False", 200)).with(json!({"spec": {"providerID": "kind://docker/a"}}));
        // The namesake is down, which is a finding about that Node alone.
        for (management, exit) in [(no_nodes(), 0), (node("manager", MONTH), 0), (namesake, 1)] {
            and(fleet.clone(), [management]).exits(exit).says("wedge", "md", "ok ready", &[]);
        }
        // Once they are seen, a healthy label clears nothing.
        let down = node_of("b", 497).with(ready("Unknown", 60));
        and(fleet.clone(), [node_of("a", 497), down]).says("wedge", "b", "wedged not-ready", &[]);
        // One Node may have been fetched by name.
        and(fleet.clone(), [node_of("a", 497)]).says("wedge", "b", "ok ready", &[]);
        let vouched = Check::of(&[fleet, vec![node_of("a", 497)]].concat()).args(["--listed", "nodes"]).json();
        vouched.says("wedge", "b", "warn not-registered", &["cannot tell"]);
    }
}

#[test]
fn without_nodes_a_machine_goes_by_its_own_status() {
    for v in VERSIONS {
        let says =
            |state, wanted| _ = check(&v.fleet([v.joined("a", 900).with(state)])).says("wedge", "a", wanted, &[]);
        says(v.node_is("False", "NodeNotReady", 3), "waiting not-ready");
        says(v.node_is("False", "NodeNotReady", 50), "wedged not-ready");
        says(v.node_is("Unknown", "ConnectionDown", 50), "none none");
    }
}

#[test]
fn no_worker_is_blamed_for_its_control_plane() {
    for v in VERSIONS {
        let workers = [v.deployment(1), v.set(1, 300), v.machine("a", 300)];
        for (plane, culprit) in [(v.cluster(false, 300), "c"), (v.control_plane(0), "cp")] {
            let outcome = and(workers.to_vec(), [plane]);
            outcome.exits(1).says("wedge", culprit, "wedged not-ready", &[]);
            ["md", "a"].iter().for_each(|name| _ = outcome.says("wedge", name, "waiting control-plane-down", &[]));
        }
        and(workers.to_vec(), [v.cluster(true, 5)]).says("wedge", "a", "waiting not-launched", &[]);
    }
}

#[test]
fn a_health_check_that_selects_a_machine_sets_its_deadline() {
    for v in VERSIONS {
        let with = |pool, minutes| and(v.fleet([v.launched("a", 70)]), [v.health_check(pool, minutes)]);
        with("md", 120).exits(0).says("wedge", "md", "waiting not-registered", &["own controller's timeout"]);
        [("md", 60), ("md", 0), ("other", 120)]
            .into_iter()
            .for_each(|(pool, minutes)| _ = with(pool, minutes).exits(1));
    }
}

#[test]
fn a_failure_label_on_a_ready_machine_is_only_a_warning() {
    for v in VERSIONS {
        let outcome =
            check(&v.fleet([v.joined("a", 900).with(v.failed("UpdateError", "the instance cannot be found"))]));
        outcome.exits(0).says("wedge", "a", "warn failed-but-ready", &[]).says("wedge", "md", "ok ready", &[]);
        assert_eq!(outcome.proposals("wedge", "a"), [""; 0]);
    }
}

#[test]
fn a_node_that_is_not_linked_is_named_and_its_machine_kept() {
    for v in VERSIONS {
        let fleet = v.fleet([v.joined("a", 90), v.launched("b", 50)]);
        let misspelt = node("ip-10-0-0-7", 45).with(json!({"spec": {"providerID": "aws://i-b"}}));
        for (stray, why) in [(node("b", 45), "has no providerID"), (misspelt, "Its providerID is aws://i-b")] {
            let outcome = and(fleet.clone(), [node_of("a", 87), stray]);
            outcome.says("wedge", "b", "wedged node-not-linked", &[why]).says(
                "wedge",
                "md",
                "wedged node-not-linked",
                &[],
            );
            assert_eq!(outcome.proposals("wedge", "b"), [""; 0]);
        }
        and(fleet, [node("b", MONTH)]).says("wedge", "b", "wedged not-registered", &[]);
    }
}

#[test]
fn a_bootstrap_config_is_the_cause_and_keeps_its_secrets() {
    for v in VERSIONS {
        let outcome = and(v.fleet([v.machine("a", 60)]), [v.config("a", &format!("token {CANARY} was refused"))]);
        outcome.says("wedge", "md", "wedged not-launched", &[r#"KubeadmConfig a reports "token *** was refused""#]);
        assert!(!outcome.stdout.contains(CANARY));
    }
}

#[test]
fn a_machine_pool_is_judged_by_its_counts() {
    for v in VERSIONS {
        let pool =
            |ready| v.pool("MachinePool", "mp", 3, 90).with(json!({"status": {"replicas": 3, "readyReplicas": ready}}));
        for (ready, wanted) in [(3, "ok ready"), (2, "warn not-ready"), (0, "wedged not-ready")] {
            check(&[v.cluster(true, MONTH), pool(ready)]).says("wedge", "mp", wanted, &[]);
        }
    }
}

#[test]
fn the_report_leads_with_the_cause_and_json_keeps_the_symptoms() {
    for v in VERSIONS {
        let refused = v.failed("CreateError", "InvalidAMIID.NotFound: The image id does not exist");
        let fleet = v.fleet([v.machine("a", 60).with(refused.clone()), v.machine("b", 60).with(refused)]);
        check(&fleet).says("capacity", "md", "reject invalid", &["never"]).says(
            "wedge",
            "md",
            "wedged not-launched",
            &[],
        );
        let text = Check::of(&fleet).text().stdout;
        let leads: Vec<_> =
            text.lines().filter(|line| ["REJECT", "WEDGED", "WARN"].iter().any(|it| line.starts_with(it))).collect();
        assert!(matches!(leads[..], [only] if only.starts_with("REJECT pool md")), "{text}");
        assert!(text.matches("The AMI does not exist").count() == 1, "{text}");
    }
}
