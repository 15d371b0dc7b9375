//! What the simulated providers do, minute by minute. It is synthetic, after the reports that `examples/` follows.

use std::time::Duration;

use jiff::SignedDuration;
use serde_json::{Value, json};
use unwedge_daemon::clock;

use super::server::{Objects, SubjectGraph};

const BOOTSTRAP: &str = "general-kube-system-bootstrap-config";
const PROVISIONING: &str = "general-kube-system-provisioning-config";
const TICK: Duration = Duration::from_millis(50);

fn time() -> String {
    format!("{:.0}", clock::now())
}

fn pool(graph: &mut Objects, name: &str, home: &str, size: u32) {
    let spec = json!({"cloudSpace": home, "serverClass": "ch.vs1.2xlarge", "desired": size, "bidPrice": "0.12"});
    graph.put(
        "SpotNodePool",
        name,
        json!({"metadata": {"namespace": "org-demo"}, "spec": spec, "status": {"wonCount": 0}}),
    );
}

fn win(graph: &mut Objects, name: &str, size: u32) {
    graph.put("SpotNodePool", name, json!({"status": {"bidStatus": "Fulfilled", "wonCount": size}}));
}

fn node(graph: &mut Objects, name: &str, labels: Value) {
    let ready = json!({"type": "Ready", "status": "True", "lastTransitionTime": time()});
    graph.put("Node", name, json!({"metadata": {"labels": labels}, "status": {"conditions": [ready]}}));
}

fn join(graph: &mut Objects, pool: &str, number: i64) {
    node(graph, &format!("{pool}-{number}"), json!({"nodepool.ngpc.rxt.io/name": pool}));
}

fn secret(graph: &mut Objects, name: &str, revision: &str) {
    let annotations = json!({"k8c.io/machine-deployment-revision": revision});
    graph.put("Secret", name, json!({"metadata": {"namespace": "cloud-init-settings", "annotations": annotations}}));
}

/// Takes the deployment to a revision, with a set and a machine that is not launched yet.
fn roll(graph: &mut Objects, revision: &str, size: u32) {
    let annotations = json!({"machinedeployment.clusters.k8s.io/revision": revision});
    let owned = |kind: &str, name: &str| json!({"namespace": "kube-system", "annotations": annotations, "ownerReferences": [{"kind": kind, "name": name}]});
    let provider = json!({"cloudProvider": "hetzner", "cloudProviderSpec": {"location": "fsn1", "serverType": "cx32"}});
    let spec = json!({"replicas": size, "template": {"spec": {"providerSpec": {"value": provider}}}});
    let set = format!("general-r{revision}");
    graph.put(
        "MachineDeployment",
        "general",
        json!({"metadata": {"namespace": "kube-system", "annotations": annotations}, "spec": spec}),
    );
    let profile = json!({"k8c.io/operating-system-profile": "osp-ubuntu"});
    graph.put("MachineDeployment", "general", json!({"metadata": {"annotations": profile}}));
    graph.put("MachineSet", &set, json!({"metadata": owned("MachineDeployment", "general")}));
    graph.put("Machine", &format!("{set}-a"), json!({"metadata": owned("MachineSet", &set)}));
    secret(graph, PROVISIONING, revision);
}

fn launch(graph: &mut Objects, machine: &str) {
    node(graph, machine, json!({}));
    graph.put("Machine", machine, json!({"status": {"nodeRef": {"name": machine}}}));
}

fn scene(graph: &mut Objects, minute: i64) {
    let spot = [("east", "us-east-iad-1", 5), ("south", "us-central-dfw-1", 3), ("central", "us-central-ord-1", 3)];
    match minute {
        0 => {
            for (name, region, size) in spot {
                let (home, status) = (
                    format!("batch-{name}"),
                    json!({"phase": "Ready", "health": "Healthy", "firstReadyTimestamp": time()}),
                );
                graph.put(
                    "CloudSpace",
                    &home,
                    json!({"metadata": {"namespace": "org-demo"}, "spec": {"region": region}, "status": status}),
                );
                pool(graph, &format!("render-{name}"), &home, size);
            }
            roll(graph, "7", 1);
            secret(graph, BOOTSTRAP, "7");
            launch(graph, "general-r7-a");
        }
        3 => {
            let config = json!({"driverName": "opentelekomcloudcontainerengine", "region": "eu-ch2", "nodeCount": 3, "rootVolumeType": "SSD", "dataVolumeType": "SATA"});
            graph.put(
                "Cluster",
                "storefront",
                json!({"spec": {"genericEngineConfig": config}, "status": {"driver": "otccce"}}),
            );
        }
        5 => spot.into_iter().for_each(|(name, _, size)| win(graph, &format!("render-{name}"), size)),
        10..=12 => join(graph, "render-central", minute),
        13 => {
            let error = "failed to create cluster: got 409 CCE.01409001: Duplicate cluster name";
            let failed = json!({"type": "Provisioned", "status": "False", "reason": "Error", "message": error, "lastUpdateTime": time()});
            graph.put("Cluster", "storefront", json!({"status": {"conditions": [failed]}}));
        }
        // Only one of its two secrets is built anew.
        15 => roll(graph, "8", 2),
        16 => {
            let machine = json!({"apiVersion": "cluster.k8s.io/v1alpha1", "kind": "Machine", "name": "general-r8-a"});
            let message = "cloud-init configuration: cloud config \"bootstrap\" is not ready yet";
            graph.put("Event", "general-r8-a.1", json!({"metadata": {"namespace": "kube-system"}, "type": "Warning", "message": message, "involvedObject": machine}));
        }
        30 => pool(graph, "encode-central", "batch-central", 2),
        32 => win(graph, "encode-central", 2),
        38 | 39 => join(graph, "encode-central", minute),
        _ => {}
    }
}

/// As operating-system-manager does, it builds a secret that is missing once its deployment is touched.
fn is_due_a_secret(graph: &Objects) -> bool {
    let is_nudged = graph
        .get("MachineDeployment", "general")
        .is_some_and(|it| it["metadata"]["annotations"]["unwedge.dev/nudge"].is_string());
    is_nudged && graph.get("Secret", BOOTSTRAP).is_none()
}

pub async fn play(graph: SubjectGraph) {
    let (start, mut minute) = (clock::now(), 0);
    loop {
        while start + SignedDuration::from_mins(minute) <= clock::now() {
            graph.send_modify(|it| scene(it, minute));
            minute += 1;
        }
        if is_due_a_secret(&graph.borrow()) {
            graph.send_modify(|it| secret(it, BOOTSTRAP, "8"));
            graph.send_modify(|it| launch(it, "general-r8-a"));
        }
        tokio::time::sleep(TICK).await;
    }
}
