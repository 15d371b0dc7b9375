//! Facts that adapters supply to any policy, beyond those that the built-in ones judge.
#![cfg(test)]

use unwedge_input::InputText;
use unwedge_model::{Hold, Subject};
use unwedge_providers::{Options, Snapshot};

fn subjects(text: &str) -> Vec<Subject> {
    let mut snapshot = Snapshot::new(Options::default(), Vec::new());
    snapshot.add(&InputText::new("in", text));
    let mut reading = snapshot.finish();
    assert_eq!(reading.problems, []);
    reading.subjects.sort_by_key(|subject| subject.id.clone());
    reading.subjects
}

#[test]
fn a_spot_pool_takes_region_and_price_from_its_class_and_passes_them_to_its_nodes() {
    let [node, pool] = &subjects(
        "- {apiVersion: ngpc.rxt.io/v1, kind: SpotNodePool, metadata: {name: p, namespace: org},
    spec: {cloudSpace: cs, serverClass: big, desired: 1, bidPrice: $0.19}, status: {wonCount: 1}}
- {apiVersion: ngpc.rxt.io/v1, kind: ServerClass, metadata: {name: big}, spec: {region: US-EAST-IAD-1},
    status: {spotPricing: {marketPricePerHour: '0.01'}}}
- {apiVersion: v1, kind: Node, metadata: {name: n, labels: {nodepool.ngpc.rxt.io/name: p, topology.kubernetes.io/region: IAD}}}",
    )[..] else {
        panic!("a node and a pool")
    };
    assert_eq!([&*pool.id, &*node.id], ["rackspace-spot/files/pool/org/p", "rackspace-spot/files/node/cs/n"]);
    assert_eq!((pool.spec.bid_price, pool.spec.market_price), (Some(0.19), Some(0.01)));
    assert_eq!((node.parent.as_ref(), node.region.as_deref()), (Some(&pool.id), Some("us-east-iad-1")));
    assert_eq!((pool.counts.launched, pool.counts.registered, pool.counts.ready), (None, Some(1), Some(0)));
}

#[test]
fn the_rancher_drivers_defaults_are_resolved() {
    let cluster = subjects(
        "{apiVersion: management.cattle.io/v3, kind: Cluster, metadata: {name: c-aaaaa}, status: {driver: otccce},
          spec: {genericEngineConfig: {driverName: kd-x, root-volume-size: '80', nodeOs: '', password: hunter-two}}}",
    )
    .remove(0);
    let disks: Vec<_> =
        cluster.spec.disks.iter().map(|it| (&*it.role, it.class.as_deref(), it.size, it.defaulted)).collect();
    assert_eq!(disks, [("root", Some("SATA"), Some(80), true), ("data", Some("SATA"), Some(100), true)]);
    assert_eq!(
        [cluster.region.as_deref(), cluster.spec.image.as_deref(), cluster.spec.machine_type.as_deref()]
            .map(Option::unwrap),
        ["eu-de", "EulerOS 2.9", "s3.large.2"]
    );
    assert_eq!(cluster.spec.networks, [("pods".into(), "172.16.0.0/16".into())]);
    assert!(!format!("{cluster:?}").contains("hunter-two"));
}

#[test]
fn a_cce_code_is_dug_out_of_the_message() {
    for (message, class, code) in [
        (r#"no: 400\n{"errorCode":"CCE.01400013","message":"volumes_SATA"}"#, "volume-quota", Some("CCE.01400013")),
        ("CCE.01400009 and then some {broken", "quota", Some("CCE.01400009")),
        ("Duplicate cluster name", "duplicate-name", None),
        ("CCE.éééééééé", "other", None),
    ] {
        let cluster = subjects(&format!(
            "{{apiVersion: management.cattle.io/v3, kind: Cluster, metadata: {{name: c}},
              status: {{driver: otccce, conditions: [{{type: Provisioned, status: 'False', message: '{message}'}}]}}}}"
        ));
        assert_eq!((&*cluster[0].faults[0].class, cluster[0].faults[0].code.as_deref()), (class, code));
    }
}

#[test]
fn a_machine_inherits_holds_and_finds_its_deployment_without_its_set() {
    let [machine, pool] = &subjects(
        "- {apiVersion: cluster.k8s.io/v1alpha1, kind: MachineDeployment, metadata: {name: my-pool}, spec: {paused: true,
      template: {spec: {providerSpec: {value: {cloudProviderSpec: {region: {value: EU-1}, flavor: {secretKeyRef: {name: x}}}}}}}}}
- {apiVersion: cluster.k8s.io/v1alpha1, kind: Machine, metadata: {name: m, ownerReferences: [{kind: MachineSet, name: my-pool-5f7}]}}",
    )[..] else {
        panic!("a machine and a pool")
    };
    assert_eq!((machine.parent.as_ref(), &machine.holds[..]), (Some(&pool.id), &[Hold::PoolPaused][..]));
    assert_eq!(
        (pool.region.as_deref(), pool.spec.machine_type.as_deref(), pool.counts.desired),
        (Some("eu-1"), None, Some(1))
    );
}

#[test]
fn of_two_copies_of_an_object_the_later_version_is_kept() {
    let pool = |version, desired| {
        format!(
            "---\n{{apiVersion: ngpc.rxt.io/v1, kind: SpotNodePool, metadata: {{name: p, uid: u, resourceVersion: '{version}'}},
              spec: {{cloudSpace: cs, desired: {desired}}}}}\n"
        )
    };
    for text in [pool(9, 1) + &pool(10, 2), pool(10, 2) + &pool(9, 1)] {
        assert_eq!(subjects(&text).iter().map(|it| it.counts.desired).collect::<Vec<_>>(), [Some(2)]);
    }
}
