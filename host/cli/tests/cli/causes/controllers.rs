//! What the controllers really do, where it differs from what their objects suggest.

use serde_json::{Value, json};

use super::with_conditions;
use crate::actions::granted;
use crate::fixtures::cluster_api::{Capi, VERSIONS, paused};
use crate::fixtures::karpenter::{claim, event, pool};
use crate::fixtures::{self, MONTH, NOW, Patch, condition, object, stream};
use crate::support::command::{Check, check};

fn labelled(key: &str) -> Value {
    json!({"metadata": {"labels": {key: "true"}}})
}

/// Why the guard refuses a plugin that proposes to replace `b` whatever its state.
fn refusals(objects: &[Value]) -> Vec<String> {
    let wish = json!({"metadata": {"labels": {"say": "wedged stuck replace"}}});
    let objects: Vec<_> = objects
        .iter()
        .map(|it| if it["metadata"]["name"] == "b" { it.clone().with(wish.clone()) } else { it.clone() })
        .collect();
    let explain = Check::command(["explain", "b", "in.json", "--now", NOW, "--policies", "p.yaml", "--no-builtins"])
        .file("in.json", stream(&objects));
    let policy = granted("p.wasm", "label: say", "enforce", "replace");
    let explain = explain.file("p.yaml", policy).file("p.wasm", unwedge_dev::test_plugin("proposes"));
    let plan = explain.json().report()["policies"][0]["plans"][0].take();
    plan["refusals"].as_array().unwrap().iter().map(|it| it["reason"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn replace_never_overrides_a_health_check() {
    for v in VERSIONS {
        let own = |name| with_conditions([condition(name, "False", "Reason", "", 40)]);
        let template = json!({"kind": "RebootTemplate", "name": "reboot"});
        let hands_over = json!({"spec": v.either(json!({"remediationTemplate": template}), json!({"remediation": {"templateRef": template}}))});
        for (of_machine, of_check, says) in [
            (json!({}), own("RemediationAllowed"), "MachineHealthCheck mhc has stopped remediation"),
            (json!({}), hands_over, "another controller"),
            (own("ExternallyRemediated"), json!({}), "another controller"),
            (own("HealthCheckSucceeded"), json!({}), "marked it for remediation"),
        ] {
            let fleet = v.fleet([v.joined("a", 90), v.launched("b", 60).with(of_machine)]);
            let objects = [fleet, vec![v.health_check("md", 10).with(of_check)]].concat();
            assert_eq!(
                check(&objects).says("wedge", "md", "wedged not-registered", &[says]).proposals("wedge", "b"),
                [""; 0]
            );
            assert_eq!(refusals(&objects), ["health-check"]);
        }
        let others = v.health_check("other", 10).with(own("RemediationAllowed"));
        assert_eq!(refusals(&[v.fleet([v.joined("a", 90), v.launched("b", 60)]), vec![others]].concat()), [""; 0]);
    }
}

#[test]
fn a_paused_deployment_keeps_actions_away_and_hides_no_fault() {
    for v in VERSIONS {
        let with = |machines| {
            let mut fleet = v.fleet(machines);
            fleet[1] = fleet[1].take().with(paused());
            fleet
        };
        let stuck = with([v.joined("a", 900), v.launched("b", 600)]);
        assert_eq!(check(&stuck).says("wedge", "b", "wedged not-registered", &[]).proposals("wedge", "b"), [""; 0]);
        assert_eq!(refusals(&stuck), ["target-paused"]);
        let held = v.joined("b", 900).with(v.draining(300, "* Pod db-0: would violate the pod's disruption budget"));
        check(&with([v.joined("a", 900), held])).says(
            "stuck-deletion",
            "b",
            "wedged stuck-deletion",
            &["disruption budget"],
        );
        check(&[v.cluster(true, MONTH), v.deployment(2).with(paused())]).exits(0).says(
            "wedge",
            "md",
            "waiting paused",
            &[],
        );
    }
    let deployment = fixtures::deployment(1, json!({})).with(paused());
    check(&[deployment, fixtures::set("4", 600), fixtures::machine("m", "4", 600)]).says(
        "wedge",
        "m",
        "wedged not-launched",
        &[],
    );
}

fn in_control_plane(v: Capi, name: &str, age: i64, more: Value) -> Value {
    let machine = v.joined(name, age).with(v.owner("KubeadmControlPlane", "cp"));
    let conditions = json!([machine["status"]["conditions"][0], more]);
    machine.with(json!({"status": {"conditions": conditions}}))
}

#[test]
fn a_control_plane_machine_needs_its_static_pods_and_its_etcd_member() {
    for v in VERSIONS {
        for name in ["APIServerPodHealthy", "SchedulerPodHealthy", "ControllerManagerPodHealthy", "EtcdMemberHealthy"] {
            let with = |status| {
                let old =
                    ["x", "y", "z"].map(|own| in_control_plane(v, own, MONTH, condition(name, "True", "", "", 900)));
                let new = in_control_plane(v, "new", 600, condition(name, status, "Failed", "CrashLoopBackOff", 597));
                let plane = v.control_plane(3).with(json!({"status": {"replicas": 4, "updatedReplicas": 1}}));
                check(&[vec![v.cluster(true, MONTH), plane, new], old.into()].concat())
            };
            with("False").says("wedge", "cp", "wedged not-ready", &[name, "CrashLoopBackOff"]);
            with("True").says("wedge", "cp", "ok ready", &[]);
        }
        let blocked = condition(
            "ScalingDown",
            "True",
            "ScalingDown",
            "Scaling down is blocked because:\n* etcd has an alarm",
            600,
        );
        check(&[v.cluster(true, MONTH), v.control_plane(3).with(with_conditions([blocked]))]).says(
            "wedge",
            "cp",
            "wedged not-ready",
            &["alarm"],
        );
    }
}

#[test]
fn workers_can_join_a_control_plane_that_only_lacks_its_network_plugin() {
    let v = Capi::Newer;
    let unready = || {
        with_conditions([condition(
            "NodeReady",
            "False",
            "NodeNotReady",
            "* Node.Ready: cni plugin not initialized",
            110,
        )])
    };
    let plane = v.control_plane(0).with(with_conditions([condition("Available", "True", "", "", 115)]));
    let first = v.joined("x", 120).with(v.owner("KubeadmControlPlane", "cp")).with(unready());
    let objects = [v.fleet([v.joined("a", 114).with(unready())]), vec![plane, first]].concat();
    check(&objects).says("wedge", "md", "wedged not-ready", &["network plugin", "!No worker can join"]);
}

#[test]
fn a_topology_that_fails_is_a_shortfall_and_one_that_waits_is_not() {
    for v in VERSIONS {
        let with = |reason| {
            let mut fleet = v.fleet([v.joined("a", 900)]);
            let conditions = json!([
                fleet[0]["status"]["conditions"][0],
                condition("TopologyReconciled", "False", reason, "patch 3 is odd", 600)
            ]);
            fleet[0] = fleet[0].take().with(json!({"status": {"conditions": conditions}}));
            check(&fleet)
        };
        for reason in ["ReconcileFailed", "TopologyReconcileFailed", "ClusterClassNotReconciled"] {
            with(reason).says("wedge", "c", "wedged topology-not-applied", &["patch 3 is odd"]);
        }
        for reason in ["Paused", "ClusterUpgrading", "MachineDeploymentsUpgradeDeferred", "LifecycleHookBlocking"] {
            with(reason).says("wedge", "c", "ok provisioned", &[]);
        }
    }
}

#[test]
fn a_version_skew_is_certain_only_with_no_upgrade_under_way() {
    let v = Capi::Newer;
    let message = "Scaling up is blocked because: MachineSet version is higher than ControlPlane version";
    let set = v.set(1, 10).with(with_conditions([condition("ScalingUp", "True", "ScalingUp", message, 10)]));
    let with = |wanted| {
        let plane = v.control_plane(3).with(json!({"spec": {"version": wanted}, "status": {"version": "v1.32.0"}}));
        let status = json!({"status": {"replicas": 0}});
        check(&[v.cluster(true, MONTH), plane, v.deployment(1).with(status), set.clone()])
    };
    let skewed = with("v1.32.0");
    assert_eq!(
        skewed.says("wedge", "md", "wedged not-ready", &[]).proposals("wedge", "md"),
        ["suggest spec.template.spec.version v1.32.0"]
    );
    with("v1.33.1").exits(0).says("wedge", "md", "waiting control-plane-upgrading", &[]);
}

#[test]
fn etcd_machines_are_part_of_the_control_plane_and_external_ones_get_no_node() {
    for v in VERSIONS {
        for label in ["rke.cattle.io/etcd-role", "rke.cattle.io/control-plane-role"] {
            let objects = v.fleet([v.joined("a", 90).with(labelled(label)), v.launched("b", 60).with(labelled(label))]);
            assert_eq!(
                check(&objects).says("wedge", "b", "wedged not-registered", &[]).proposals("wedge", "b"),
                [""; 0]
            );
            assert_eq!(refusals(&objects), ["control-plane"]);
        }
        let failed = v
            .machine("b", 60)
            .with(labelled("rke.cattle.io/etcd-role"))
            .with(v.failed("CreateError", "the disk is on fire"));
        check(&[v.cluster(false, 60), v.deployment(1), v.set(1, 60), failed]).says(
            "wedge",
            "c",
            "wedged not-launched",
            &["on fire"],
        );
        let external = |machine: Value| {
            check(&[v.cluster(true, MONTH), v.deployment(0), machine.with(v.owner("EtcdadmCluster", "e"))])
        };
        external(v.launched("e", 900)).exits(0).says("wedge", "e", "ok ready", &[]);
        external(v.machine("e", 900)).says("wedge", "e", "wedged not-launched", &[]);
    }
}

fn unlaunched(reason: &str, message: &str, age: i64) -> Value {
    claim("n", age, 0).with(with_conditions([condition("Launched", "Unknown", reason, message, age)]))
}

#[test]
fn karpenters_rewordings_are_understood() {
    let spot = "the requested SKU is unavailable for instance type D4 in zone 1 with capacity type spot, see https://aka.ms/azureskunotavailable";
    for (reason, message, wanted) in [
        ("Unauthorized", "User is not authorized to perform this operation", "warn denied"),
        ("InstanceProfileNameInvalid", "", "reject invalid"),
        ("CreateInstanceFailed", spot, "waiting sold-out"),
        ("CreateInstanceFailed", "unable to allocate resources in the selected zone (1)", "waiting sold-out"),
    ] {
        check(&[pool(), unlaunched(reason, message, 2)]).says("capacity", "general", wanted, &[]);
    }
    check(&[pool(), unlaunched("Unauthorized", "", 6)]).says("wedge", "general", "wedged not-launched", &["identity"]);
}

#[test]
fn a_want_of_compatible_types_is_a_warning_for_as_long_as_it_is_repeated() {
    let with = |age| {
        check(&[
            pool(),
            claim("a", 900, 3),
            event("NodePool", "general", "NoCompatibleInstanceTypes", "none fits", age),
        ])
    };
    with(3).exits(0).says("capacity", "general", "warn sold-out", &["!never"]);
    with(55).says("capacity", "general", "none none", &[]).says("wedge", "general", "ok ready", &[]);
}

#[test]
fn a_limit_explains_only_the_claims_that_do_not_exist() {
    let limited = |name: &str, limit, used| {
        pool().with(json!({"spec": {"limits": {name: limit}}, "status": {"resources": {name: used}}}))
    };
    check(&[limited("nodes", 2, 2), claim("a", 600, 2), claim("b", 600, 2)])
        .says("wedge", "general", "wedged not-ready", &["startup taint"])
        .says("capacity", "general", "none none", &[]);
    let large = claim("a", 600, 3).with(json!({"status": {"capacity": {"cpu": "8"}}}));
    check(&[limited("cpu", 100, 96), large.clone()]).says(
        "capacity",
        "general",
        "waiting at-limit",
        &["4 left", "takes 8"],
    );
    check(&[limited("cpu", 100, 88), large]).says("capacity", "general", "none none", &[]);
}

#[test]
fn a_token_that_was_cleaned_away_is_an_expired_one() {
    let launched = fixtures::machine("m", "4", 60)
        .with(json!({"status": {"addresses": [{"type": "InternalIP", "address": "10.0.0.9"}]}}));
    let secrets = ["bootstrap", "provisioning"].map(|purpose| fixtures::secret(purpose, "4"));
    let rest = [
        fixtures::deployment(2, json!({})),
        fixtures::set("4", 900),
        fixtures::joined("a", "4", 900),
        fixtures::node("a", 897),
        launched,
    ];
    let objects = [&rest[..], &secrets[..]].concat();
    check(&objects).says("stale-secret", "md", "ok current", &[]);
    let outcome = check(&[objects, vec![object("v1", "Secret", "kube-system", "other", MONTH)]].concat());
    assert_eq!(
        outcome.says("stale-secret", "md", "wedged token-expired", &["is gone"]).proposals("stale-secret", "md"),
        ["nudge"]
    );
    assert_eq!(outcome.proposals("wedge", "m"), [""; 0]);
}

#[test]
fn the_boot_log_is_asked_of_the_machines_own_cloud_alone() {
    let v = Capi::Newer;
    let next = |id: &str| {
        check(&v.fleet([v.launched("a", 50).with(json!({"spec": {"providerID": id}}))])).finding("wedge", "md")["next"]
            .to_string()
    };
    assert!(next("aws:///eu-west-1a/i-0a").contains("aws ec2 get-console-output"));
    assert!(next("openstack:///42").contains("openstack console log show 42"));
    let other = next("acme://42");
    assert!(["aws ", "openstack", "Rackspace"].iter().all(|word| !other.contains(word)), "{other}");
}

#[test]
fn a_rollout_that_cannot_take_its_first_step_is_stuck_although_every_machine_is_ready() {
    let v = Capi::Newer;
    let rolling = |since| condition("RollingOut", "True", "RollingOut", "", since);
    let unknown = condition("EtcdClusterHealthy", "Unknown", "InspectionFailed", "Failed to connect to etcd", 600);
    let plane = |since| {
        check(&[v.cluster(true, MONTH), v.control_plane(3).with(with_conditions([rolling(since), unknown.clone()]))])
    };
    plane(180).says("wedge", "cp", "wedged not-ready", &["etcd"]);
    plane(5).exits(0);

    let said = condition(
        "ScalingUp",
        "False",
        "NotScalingUp",
        "Scaling up would be blocked because AWSMachine does not exist",
        MONTH,
    );
    let edited = json!({"spec": {"template": {"spec": {"infrastructureRef": {"name": "v2"}}}}});
    let mut fleet = v.fleet([v.joined("a", 900)]);
    fleet[1] = fleet[1].take().with(edited).with(with_conditions([said, rolling(6)]));
    check(&fleet).says(
        "wedge",
        "md",
        "wedged not-ready",
        &["AWSMachine v2 does not exist", "rollout from template to v2"],
    );

    let to = json!({"spec": {"controlPlaneRef": {"apiGroup": "acme.example", "kind": "AcmePlane", "name": "p"}}});
    let other = |since| {
        let scaling =
            condition("Resized", "False", "ScalingUp", "Scaling up control plane to 3 replicas (actual 1)", since);
        check(&[
            v.cluster(true, MONTH).with(to.clone()),
            object("acme.example/v1", "AcmePlane", "default", "p", MONTH).with(with_conditions([scaling])),
        ])
    };
    other(600).says("wedge", "c", "wedged control-plane-unfinished", &["3 replicas (actual 1)"]);
    other(5).exits(0);
}

#[test]
fn an_old_machine_pool_that_has_just_begun_to_grow_is_in_time() {
    let v = Capi::Older;
    let creating = condition("InfrastructureReady", "False", "Creating", "agentpools creating or updating", 2);
    let group = v
        .pool("MachinePool", "mp", 2, MONTH)
        .with(json!({"status": {"replicas": 0}}))
        .with(with_conditions([creating]));
    check(&[v.cluster(true, MONTH), group]).exits(0).says("wedge", "mp", "waiting not-ready", &[]);
}

#[test]
fn a_controllers_own_rating_decides_what_is_an_error() {
    let v = Capi::Older;
    let with = |reason, severity| {
        let told = condition("InfrastructureReady", "False", reason, "", 50).with(json!({"severity": severity}));
        check(&v.fleet([v.machine("a", 50).with(with_conditions([told]))])).finding("wedge", "a")["role"].take()
    };
    assert_eq!([with("Unplugged", "Error"), with("RescueFailed", "Info")], ["cause", "symptom"]);
}

#[test]
fn a_machine_whose_infrastructure_is_paused_is_not_replaced() {
    let v = Capi::Newer;
    let own = object("infrastructure.cluster.x-k8s.io/v1beta2", "AWSMachine", "default", "b", 60);
    let objects = [
        v.fleet([v.joined("a", 90), v.launched("b", 60)]),
        vec![own.with(fixtures::annotated("cluster.x-k8s.io/paused", ""))],
    ]
    .concat();
    assert_eq!(
        check(&objects).says("wedge", "b", "wedged not-registered", &["is paused"]).proposals("wedge", "b"),
        [""; 0]
    );
    assert_eq!(refusals(&objects), ["target-paused"]);
}
