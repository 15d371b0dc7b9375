//! References to objects of any vendor: there, missing, out of sight, or looping.

use serde_json::{Value, json};

use super::{ACME, acme_box, on_acme, with_conditions};
use crate::fixtures::cluster_api::{Capi, VERSIONS};
use crate::fixtures::{CANARY, MONTH, Patch, ago, annotated, condition, object};
use crate::support::command::{Check, Outcome, check};

const TO_THE_BOX: &str = "pool md → machine a → AcmeBox a";

fn stuck<const N: usize>(v: Capi, age: i64, more: [Value; N]) -> Vec<Value> {
    [v.fleet([on_acme(v, "a", age)]), more.into()].concat()
}

fn listed(objects: &[Value]) -> Outcome {
    Check::of(objects).args(["--listed", "AcmeBox.metal.acme.example"]).json()
}

#[test]
fn the_error_of_an_unknown_kind_is_the_headline_wherever_its_contract_keeps_it() {
    let failing = condition("Racked", "False", "RackFull", "rack 7 has no free slot", 50);
    let event = object("v1", "Event", "default", "a.1", 2).with(json!({"type": "Warning", "reason": "Oops",
        "message": "rack 7 has no free slot", "involvedObject": {"apiVersion": ACME, "kind": "AcmeBox", "name": "a"}}));
    for v in VERSIONS {
        for (status, more) in [
            (json!({"conditions": [failing]}), None),
            (json!({"v1beta2": {"conditions": [failing]}}), None),
            (json!({"deprecated": {"v1beta1": {"conditions": [failing]}}}), None),
            (json!({"failureReason": "CreateError", "failureMessage": "rack 7 has no free slot"}), None),
            (json!({"ready": false}), Some(event.clone())),
        ] {
            let own = object(ACME, "AcmeBox", "default", "a", 50).with(json!({"status": status}));
            let outcome = check(&[stuck(v, 50, [own]), more.into_iter().collect()].concat());
            outcome.leads("wedge", "md", TO_THE_BOX, "kubectl -n default describe acmeboxes.metal.acme.example/a");
            let message = outcome.finding("wedge", "md")["message"].take();
            let headline = message.as_str().unwrap().split(". ").next().unwrap();
            assert!(headline.starts_with("AcmeBox a reports") && headline.contains("no free slot"), "{message}");
        }
        let early = check(&stuck(v, 2, [acme_box("a", "rack 7 has no free slot", 2)]));
        early.exits(0).says("wedge", "md", "waiting not-launched", &["no free slot"]);
    }
}

#[test]
fn a_step_counter_is_never_quoted_and_what_was_not_seen_is_named() {
    for v in VERSIONS {
        let counter = condition("InfrastructureReady", "False", "InstanceProvisionFailed", "0 of 2 completed", 50);
        let outcome = check(&v.fleet([on_acme(v, "a", 50).with(with_conditions([counter]))]));
        outcome.says("wedge", "a", "wedged not-launched", &["InstanceProvisionFailed", "!0 of 2"]);
        assert!(outcome.finding("wedge", "a")["evidence"].to_string().contains("Its AcmeBox a was not seen"));
    }
}

#[test]
fn an_event_from_before_the_last_step_forward_is_no_cause() {
    let event = object("v1", "Event", "default", "a.1", 48)
        .with(json!({"type": "Warning", "message": "rack 7 has no free slot",
        "involvedObject": {"apiVersion": ACME, "kind": "AcmeBox", "name": "a"}}));
    let conditions = [condition("Racked", "True", "", "", 40), condition("Booted", "False", "WaitingForPower", "", 40)];
    let own = object(ACME, "AcmeBox", "default", "a", 50).with(with_conditions(conditions));
    check(&stuck(Capi::Newer, 50, [own, event])).says(
        "wedge",
        "md",
        "wedged not-launched",
        &["WaitingForPower", "!slot"],
    );
}

#[test]
fn a_reference_is_missing_only_where_its_kind_was_listed_or_its_controller_says_so() {
    for v in VERSIONS {
        check(&stuck(v, 10, [])).exits(0).says("wedge", "md", "waiting not-launched", &["!does not exist"]);
        listed(&stuck(v, 10, [])).says("wedge", "md", "wedged not-launched", &["AcmeBox a does not exist"]);
        listed(&stuck(v, 4, [])).exits(0).says("wedge", "md", "waiting not-launched", &["AcmeBox a does not exist"]);
        let neighbour = acme_box("b", "", 10);
        check(&stuck(v, 10, [neighbour.clone()])).says("wedge", "a", "wedged not-launched", &["does not exist"]);
        let told = |reason| {
            on_acme(v, "a", 10).with(with_conditions([condition("InfrastructureReady", "False", reason, "", 10)]))
        };
        check(&v.fleet([told("ObjectDoesNotExist")])).says("wedge", "a", "wedged not-launched", &["does not exist"]);
        // Its controller has seen it, so the file lacks it and the cluster does not.
        check(&[v.fleet([told("Provisioning")]), vec![neighbour]].concat()).exits(0);
    }
}

#[test]
fn an_object_with_no_status_or_a_pause_holds_its_machine() {
    let blank = object(ACME, "AcmeBox", "default", "a", 50);
    let with = |own| check(&stuck(Capi::Newer, 50, [own]));
    with(blank.clone()).says(
        "wedge",
        "md",
        "wedged not-launched",
        &["No controller has picked it up", "AcmeBox a has no status"],
    );
    with(blank.with(annotated("cluster.x-k8s.io/paused", ""))).says(
        "wedge",
        "md",
        "wedged not-launched",
        &["AcmeBox a is paused"],
    );
}

#[test]
fn a_reference_that_loops_or_names_no_custom_kind_says_so() {
    for v in VERSIONS {
        let naming = |group: &str, kind: &str| {
            let reference = json!({"apiVersion": null, "apiGroup": group, "kind": kind, "name": "a"});
            check(&v.fleet([on_acme(v, "a", 10).with(json!({"spec": {"infrastructureRef": reference}}))]))
        };
        naming("cluster.x-k8s.io", "Machine").says("wedge", "md", "wedged not-launched", &["loops back"]);
        for (group, kind) in [("apps", "Deployment"), ("../../api", "Secret"), ("acme.example", "Box/../x")] {
            naming(group, kind).says("wedge", "md", "wedged not-launched", &["is no custom resource"]);
        }
        let owned = |kind: &str, owner: &str| {
            let references = json!([{"kind": owner, "name": "a"}]);
            object(ACME, kind, "default", "a", 50)
                .with(json!({"metadata": {"ownerReferences": references}, "status": {"ready": false}}))
        };
        check(&stuck(v, 50, [owned("AcmeBox", "AcmeVm"), owned("AcmeVm", "AcmeBox")]))
            .says("wedge", "md", "wedged not-launched", &["own each other in a loop"])
            .leads("wedge", "md", &format!("{TO_THE_BOX} → AcmeVm a"), "ownerReferences");
    }
}

#[test]
fn of_an_unknown_kind_only_metadata_and_status_enter_and_no_shape_is_an_error() {
    let spec = json!({"spec": {"userData": "open sesame", "bmc": {"password": CANARY}}});
    let objects = stuck(Capi::Newer, 50, [acme_box("a", &format!("login with {CANARY} was refused"), 50).with(spec)]);
    let id = check(&objects).finding("wedge", "md")["cause"]["path"][2]["id"].take();
    let explained = Check::command(["explain", id.as_str().unwrap(), "in.json"])
        .file("in.json", crate::fixtures::stream(&objects))
        .json();
    for outcome in [check(&objects), explained] {
        assert!(outcome.stdout.contains("login with *** was refused"), "{}", outcome.stdout);
        assert!(!outcome.stdout.contains(CANARY) && !outcome.stdout.contains("sesame"));
    }
    for status in [json!("odd"), json!({"conditions": {"a": 1}, "ready": "half"}), json!({"conditions": [7]})] {
        let odd = object(ACME, "AcmeBox", "default", "a", 9).with(json!({"status": status}));
        check(&stuck(Capi::Newer, 9, [odd])).exits(0);
    }
    let unrelated =
        check(&[Capi::Newer.fleet([Capi::Newer.joined("a", 90)]), vec![acme_box("x", "failed", 9)]].concat());
    assert_eq!(unrelated.exits(0).report()["summary"]["ignored"], json!({"AcmeBox.metal.acme.example": 1}));
}

#[test]
fn a_clusters_own_infrastructure_comes_before_what_its_control_plane_waits_for() {
    for v in VERSIONS {
        let reference = json!({"spec": {"infrastructureRef": {"apiVersion": ACME, "kind": "AcmeBox", "name": "net"}}});
        let waits = [
            condition("InfrastructureReady", "False", "NotReady", "3 of 8 completed", 60),
            condition("ControlPlaneInitialized", "False", "Waiting", "", 60),
        ];
        let cluster = v.cluster(false, 60).with(reference).with(with_conditions(waits));
        let objects =
            [cluster, v.control_plane(0), v.deployment(1), v.machine("a", 60), acme_box("net", "no VLAN is free", 60)];
        let outcome = check(&objects);
        outcome.says("wedge", "c", "wedged not-ready", &["no VLAN is free"]).leads(
            "wedge",
            "cp",
            "pool cp → cluster c → AcmeBox net",
            "describe",
        );
        let report = Check::of(&objects).text().stdout;
        assert_eq!([report.matches("WEDGED").count(), report.matches("WAITING").count()], [1, 0], "{report}");
    }
}

#[test]
fn a_hosted_control_plane_and_a_managed_node_group_give_their_errors() {
    let v = Capi::Newer;
    let to = json!({"apiGroup": "metal.acme.example", "kind": "AcmeBox", "name": "x"});
    let failing = acme_box("x", "the role cannot be assumed", 60);
    check(&[v.cluster(false, 60).with(json!({"spec": {"controlPlaneRef": to}})), failing.clone()]).says(
        "wedge",
        "c",
        "wedged not-ready",
        &["AcmeBox x reports", "cannot be assumed"],
    );
    let group =
        v.pool("MachinePool", "mp", 2, 60).with(json!({"spec": {"template": {"spec": {"infrastructureRef": to}}}}));
    check(&[v.cluster(true, MONTH), group, failing]).leads("wedge", "mp", "pool mp → AcmeBox x", "describe");
}

#[test]
fn an_error_beside_whole_counts_is_a_warning_after_the_grace() {
    for v in VERSIONS {
        let reference = json!({"spec": {"infrastructureRef": {"apiVersion": ACME, "kind": "AcmeBox", "name": "net"}}});
        let with = |message, since| {
            let own = acme_box("net", message, since).with(json!({"status": {"ready": true}}));
            check(&[v.cluster(true, MONTH).with(reference.clone()), v.deployment(0), own])
        };
        with("cannot reach the API", 60).exits(0).says("wedge", "c", "warn error-reported", &["cannot reach the API"]);
        with("cannot reach the API", 2).says("wedge", "c", "waiting error-reported", &[]);
        with("no bastion is wanted", 60).says("wedge", "c", "ok provisioned", &[]);
    }
    let v = Capi::Newer;
    let said = condition(
        "ScalingUp",
        "False",
        "NotScalingUp",
        "Scaling up would be blocked because AWSMachine does not exist",
        60,
    );
    let mut fleet = v.fleet([v.joined("a", 90)]);
    fleet[1] = fleet[1].take().with(with_conditions([said]));
    check(&fleet).says("wedge", "md", "warn error-reported", &["AWSMachine template does not exist"]);
}

#[test]
fn a_node_class_that_no_pool_names_is_judged_while_it_is_being_deleted() {
    let held = json!({"metadata": {"deletionTimestamp": ago(90), "finalizers": ["acme.example/termination"]}});
    let class = object("karpenter.acme.example/v1", "AcmeNodeClass", "", "old", MONTH).with(held);
    check(&[crate::fixtures::karpenter::pool(), class]).says(
        "stuck-deletion",
        "old",
        "wedged stuck-deletion",
        &["acme.example/termination"],
    );
}
