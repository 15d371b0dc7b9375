//! What the simulated providers do, minute by minute. It is synthetic, after the reports that `examples/` follows.

use std::time::Duration;

use jiff::SignedDuration;
use serde_json::{Value, json};
use unwedge_daemon::clock;

use super::server::{Cluster, Objects};

const BOOTSTRAP: &str = "general-kube-system-bootstrap-config";
const PROVISIONING: &str = "general-kube-system-provisioning-config";
const TICK: Duration = Duration::from_millis(50);

struct SpotPool {
    /// What the names of the pool and of its cloudspace end with.
    name: &'static str,
    region: &'static str,
    size: u32,
}

const SPOT_POOLS: [SpotPool; 3] = [
    SpotPool { name: "east", region: "us-east-iad-1", size: 5 },
    SpotPool { name: "south", region: "us-central-dfw-1", size: 3 },
    SpotPool { name: "central", region: "us-central-ord-1", size: 3 },
];

fn time() -> String {
    format!("{:.0}", clock::now())
}

fn pool(cluster: &mut Objects, name: &str, cloudspace: &str, size: u32) {
    let spec = json!({"cloudSpace": cloudspace, "serverClass": "ch.vs1.2xlarge", "desired": size, "bidPrice": "0.12"});
    cluster.put(
        "SpotNodePool",
        name,
        json!({"metadata": {"namespace": "org-demo"}, "spec": spec, "status": {"wonCount": 0}}),
    );
}

fn win(cluster: &mut Objects, name: &str, size: u32) {
    cluster.put("SpotNodePool", name, json!({"status": {"bidStatus": "Fulfilled", "wonCount": size}}));
}

fn node(cluster: &mut Objects, name: &str, labels: Value) {
    let ready = json!({"type": "Ready", "status": "True", "lastTransitionTime": time()});
    cluster.put("Node", name, json!({"metadata": {"labels": labels}, "status": {"conditions": [ready]}}));
}

fn join(cluster: &mut Objects, pool: &str, number: i64) {
    node(cluster, &format!("{pool}-{number}"), json!({"nodepool.ngpc.rxt.io/name": pool}));
}

fn secret(cluster: &mut Objects, name: &str, revision: &str) {
    let annotations = json!({"k8c.io/machine-deployment-revision": revision});
    cluster.put("Secret", name, json!({"metadata": {"namespace": "cloud-init-settings", "annotations": annotations}}));
}

/// Takes the deployment to a revision, with a set and a machine that is not launched yet.
fn roll(cluster: &mut Objects, revision: &str, size: u32) {
    let annotations = json!({"machinedeployment.clusters.k8s.io/revision": revision});
    let owned = |kind: &str, name: &str| json!({"namespace": "kube-system", "annotations": annotations, "ownerReferences": [{"kind": kind, "name": name}]});
    let provider = json!({"cloudProvider": "hetzner", "cloudProviderSpec": {"location": "fsn1", "serverType": "cx32"}});
    let spec = json!({"replicas": size, "template": {"spec": {"providerSpec": {"value": provider}}}});
    let set = format!("general-r{revision}");
    cluster.put(
        "MachineDeployment",
        "general",
        json!({"metadata": {"namespace": "kube-system", "annotations": annotations}, "spec": spec}),
    );
    let profile = json!({"k8c.io/operating-system-profile": "osp-ubuntu"});
    cluster.put("MachineDeployment", "general", json!({"metadata": {"annotations": profile}}));
    cluster.put("MachineSet", &set, json!({"metadata": owned("MachineDeployment", "general")}));
    cluster.put("Machine", &format!("{set}-a"), json!({"metadata": owned("MachineSet", &set)}));
    secret(cluster, PROVISIONING, revision);
}

fn launch(cluster: &mut Objects, machine: &str) {
    node(cluster, machine, json!({}));
    cluster.put("Machine", machine, json!({"status": {"nodeRef": {"name": machine}}}));
}

/// A Pod that only the pool `gpu` can take, whose one claim cannot be launched.
fn waiting_pod(cluster: &mut Objects) {
    let team = json!({"team": "ml"});
    cluster.put("NodePool", "gpu", json!({"spec": {"template": {"metadata": {"labels": team}}}}));
    let message = "0/2 nodes are available: 2 node(s) didn't match Pod's node affinity/selector.";
    let unschedulable = json!({"type": "PodScheduled", "status": "False", "reason": "Unschedulable", "message": message, "lastTransitionTime": time()});
    let owner = json!({"apiVersion": "batch/v1", "kind": "Job", "name": "train"});
    let spec = json!({"nodeSelector": team, "containers": [{"resources": {"requests": {"nvidia.com/gpu": 1}}}]});
    let status = json!({"phase": "Pending", "conditions": [unschedulable]});
    cluster.put(
        "Pod",
        "train-x7k2p",
        json!({"metadata": {"namespace": "ml", "ownerReferences": [owner]}, "spec": spec, "status": status}),
    );
    let error = "creating instance, InvalidAMIID.NotFound: The image id '[ami-0c5204531f799e0c6]' does not exist";
    let launched = json!({"type": "Launched", "status": "Unknown", "reason": "LaunchFailed", "message": error, "lastTransitionTime": time()});
    let labels = json!({"karpenter.sh/nodepool": "gpu"});
    cluster.put(
        "NodeClaim",
        "gpu-8wz4d",
        json!({"metadata": {"labels": labels}, "status": {"conditions": [launched]}}),
    );
}

fn scene(cluster: &mut Objects, minute: i64) {
    match minute {
        0 => {
            for SpotPool { name, region, size } in SPOT_POOLS {
                let cloudspace = format!("batch-{name}");
                let status = json!({"phase": "Ready", "health": "Healthy", "firstReadyTimestamp": time()});
                cluster.put(
                    "CloudSpace",
                    &cloudspace,
                    json!({"metadata": {"namespace": "org-demo"}, "spec": {"region": region}, "status": status}),
                );
                pool(cluster, &format!("render-{name}"), &cloudspace, size);
            }
            roll(cluster, "7", 1);
            secret(cluster, BOOTSTRAP, "7");
            launch(cluster, "general-r7-a");
        }
        1 => waiting_pod(cluster),
        3 => {
            let config = json!({"driverName": "opentelekomcloudcontainerengine", "region": "eu-ch2", "nodeCount": 3, "rootVolumeType": "SSD", "dataVolumeType": "SATA"});
            cluster.put(
                "Cluster",
                "storefront",
                json!({"spec": {"genericEngineConfig": config}, "status": {"driver": "otccce"}}),
            );
        }
        5 => {
            for SpotPool { name, size, .. } in SPOT_POOLS {
                win(cluster, &format!("render-{name}"), size);
            }
        }
        10..=12 => join(cluster, "render-central", minute),
        13 => {
            let error = "failed to create cluster: got 409 CCE.01409001: Duplicate cluster name";
            let failed = json!({"type": "Provisioned", "status": "False", "reason": "Error", "message": error, "lastUpdateTime": time()});
            cluster.put("Cluster", "storefront", json!({"status": {"conditions": [failed]}}));
        }
        // Only one of its two secrets is built anew.
        15 => roll(cluster, "8", 2),
        16 => {
            let machine = json!({"apiVersion": "cluster.k8s.io/v1alpha1", "kind": "Machine", "name": "general-r8-a"});
            let message = "cloud-init configuration: cloud config \"bootstrap\" is not ready yet";
            cluster.put("Event", "general-r8-a.1", json!({"metadata": {"namespace": "kube-system"}, "type": "Warning", "message": message, "involvedObject": machine}));
        }
        30 => pool(cluster, "encode-central", "batch-central", 2),
        32 => win(cluster, "encode-central", 2),
        38 | 39 => join(cluster, "encode-central", minute),
        _ => {}
    }
}

/// As operating-system-manager does, it builds a secret that is missing once its deployment is touched.
fn is_due_a_secret(cluster: &Objects) -> bool {
    let is_nudged = cluster
        .get("MachineDeployment", "general")
        .is_some_and(|deployment| deployment["metadata"]["annotations"]["unwedge.dev/nudge"].is_string());
    is_nudged && cluster.get("Secret", BOOTSTRAP).is_none()
}

pub async fn play(cluster: Cluster) {
    let start = clock::now();
    let mut minute = 0;
    loop {
        while start + SignedDuration::from_mins(minute) <= clock::now() {
            cluster.send_modify(|objects| scene(objects, minute));
            minute += 1;
        }
        if is_due_a_secret(&cluster.borrow()) {
            cluster.send_modify(|objects| secret(objects, BOOTSTRAP, "8"));
            cluster.send_modify(|objects| launch(objects, "general-r8-a"));
        }
        tokio::time::sleep(TICK).await;
    }
}
