//! States that are easily taken for one another.

use serde_json::{Value, json};

use super::and;
use crate::fixtures::cluster_api::{VERSIONS, node_of};
use crate::fixtures::{MONTH, Patch, condition, node};
use crate::support::command::check;

fn with_condition(name: &str, status: &str, message: &str, since: i64) -> Value {
    json!({"status": {"conditions": [condition(name, status, "Told", message, since)]}})
}

#[test]
fn a_node_is_recognised_by_name_or_address_only_among_its_own_clusters() {
    let address = json!({"status": {"addresses": [{"type": "InternalIP", "address": "10.0.0.7"}]}});
    let other_id = json!({"spec": {"providerID": "rke2://x"}});
    for v in VERSIONS {
        let fleet = v.fleet([v.joined("a", 90), v.launched("b", 50).with(address.clone())]);
        for stray in
            [node("b", 48), node("b.corp.example", 48).with(address.clone())].map(|it| it.with(other_id.clone()))
        {
            let at_home = and(fleet.clone(), [node_of("a", 87), stray.clone()]);
            assert_eq!(at_home.says("wedge", "b", "wedged node-not-linked", &[]).proposals("wedge", "b"), [""; 0]);
            and(fleet.clone(), [stray]).says("wedge", "b", "wedged not-registered", &[]);
        }
        let in_set = |set: &str| json!({"spec": {"providerID": format!("azure:///{set}/virtualMachines/3")}});
        and(v.fleet([v.launched("b", 50).with(in_set("ours"))]), [node("m", 9).with(in_set("theirs"))]).says(
            "wedge",
            "b",
            "wedged not-registered",
            &[],
        );
    }
}

#[test]
fn a_rollout_whose_set_cannot_make_a_machine_is_stuck_although_the_count_is_full() {
    for v in VERSIONS {
        let blocked =
            |since| v.set(2, since).with(with_condition("ScalingUp", "True", "blocked: no such template", since));
        let stuck = and(v.fleet([v.joined("a", 900)]), [blocked(600)]);
        stuck.says("wedge", "md", "wedged not-ready", &["its rollout has not gone on"]).prints(&["no such template"]);
        and(v.fleet([v.joined("a", 900)]), [blocked(1)]).exits(0);
    }
}

#[test]
fn the_clock_runs_from_a_nodes_last_change_and_from_the_control_planes_return() {
    for v in VERSIONS {
        let fresh = v.joined("b", 55).with(v.node_is("False", "NodeNotReady", 1));
        check(&v.fleet([v.joined("a", 90), fresh])).exits(0).says("wedge", "b", "waiting not-ready", &[]);
        for (status, wanted) in [("False", "waiting control-plane-down"), ("True", "waiting not-registered")] {
            let plane = v.control_plane(1).with(with_condition("Available", status, "", 2));
            and(v.fleet([v.joined("a", 90), v.launched("b", 80)]), [plane]).says("wedge", "b", wanted, &[]);
        }
    }
}

#[test]
fn what_the_cloud_refuses_is_not_replaced_and_scarcity_is_no_wedge() {
    for v in VERSIONS {
        for (error, wanted) in [
            ("InvalidAMIID.NotFound", "wedged"),
            ("VcpuLimitExceeded", "warn"),
            ("InsufficientInstanceCapacity", "warn"),
        ] {
            let outcome = check(&v.fleet([v.joined("a", 90), v.machine("b", 50).with(v.failed("CreateError", error))]));
            assert_eq!(
                outcome.says("wedge", "b", &format!("{wanted} not-launched"), &[]).proposals("wedge", "b"),
                [""; 0]
            );
        }
    }
}

#[test]
fn a_pool_waits_for_a_drain_and_a_count_that_is_absent_is_not_zero() {
    for v in VERSIONS {
        let leaving = v.joined("b", 900).with(json!({"metadata": v.draining(50, "")["metadata"]}));
        check(&v.fleet([v.joined("a", 900), leaving])).exits(0).says("wedge", "md", "waiting draining", &[]);
        check(&[v.deployment(2).with(json!({"status": {"phase": "Running"}}))]).says(
            "wedge",
            "md",
            "unknown not-observed",
            &[],
        );
        let pool = || v.pool("MachinePool", "mp", 2, MONTH);
        check(&[pool().with(json!({"status": {"replicas": 2, "deprecated": {"v1beta1": {"readyReplicas": 2}}}}))])
            .says("wedge", "mp", "ok ready", &[]);
        check(&[pool().with(with_condition("ReplicasReady", "False", "", 1))]).says(
            "wedge",
            "mp",
            "waiting not-ready",
            &[],
        );
    }
}

#[test]
fn a_stuck_deletion_names_the_step_that_it_has_reached() {
    for v in VERSIONS {
        let told = |conditions: Value| {
            let deleted = json!({"metadata": v.draining(90, "")["metadata"], "status": {"conditions": conditions}});
            check(&v.fleet([v.joined("b", 900).with(deleted)]))
        };
        let step = |name, message| condition(name, "False", "Told", message, 80);
        told(json!([step("DrainingSucceeded", "a pod"), step("VolumeDetachSucceeded", "pv-1")])).says(
            "stuck-deletion",
            "b",
            "wedged stuck-deletion",
            &["volume", "pv-1"],
        );
        told(json!([step("InfrastructureReady", "failed: it is protected")])).says(
            "stuck-deletion",
            "b",
            "wedged stuck-deletion",
            &["it is protected"],
        );
    }
}
