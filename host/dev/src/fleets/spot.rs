//! Spot cloudspaces. No real controller's objects are saved for them, so they are written out here.

use fastrand::Rng;
use serde_json::{Value, json};

use super::{Fleet, Member, Shape};
use crate::fixtures::{NOW, ago};

const SPOT: &str = "ngpc.rxt.io/v1";

pub fn objects(fleet: Fleet) -> impl Iterator<Item = Value> {
    (0..fleet.size).flat_map(move |number| cloudspace(fleet, number))
}

/// The first Node of a cloudspace. An index beyond the fleet gives a further Node of one of its pools.
pub fn member(fleet: Fleet, index: usize) -> Member {
    let mut first = cloudspace(fleet, index % fleet.size).swap_remove(3);
    let group = first["metadata"]["labels"]["nodepool.ngpc.rxt.io/name"].as_str().unwrap().to_owned();
    if index >= fleet.size {
        first = node(&format!("node{index}-0"), &group, NOW, &mut fleet.rng(index));
    }
    Member { objects: vec![first], group, is_stuck: false }
}

fn uid(rng: &mut Rng) -> String {
    let hex = format!("{:032x}", rng.u128(..));
    [&hex[..8], &hex[8..12], &hex[12..16], &hex[16..20], &hex[20..]].join("-")
}

fn object(api: &str, kind: &str, name: &str, made: &str, rng: &mut Rng) -> Value {
    let mut metadata =
        json!({"name": name, "uid": uid(rng), "creationTimestamp": made, "resourceVersion": rng.u32(..).to_string()});
    if api == SPOT {
        metadata["namespace"] = "org".into();
        metadata["managedFields"] = json!([{"apiVersion": api, "fieldsType": "FieldsV1", "manager": "controller", "operation": "Update",
            "time": made, "fieldsV1": {"f:metadata": {"f:finalizers": {}}, "f:spec": {".": {}, "f:region": {}, "f:desired": {}}}}]);
    }
    json!({"apiVersion": api, "kind": kind, "metadata": metadata})
}

fn node(name: &str, pool: &str, made: &str, rng: &mut Rng) -> Value {
    let mut node = object("v1", "Node", name, made, rng);
    let condition = |name: &str, status: &str, reason: &str| {
        json!({"type": name, "status": status, "reason": format!("Kubelet{reason}"), "message": format!("kubelet reports {reason}"),
            "lastHeartbeatTime": NOW, "lastTransitionTime": made})
    };
    let conditions = [
        condition("MemoryPressure", "False", "HasSufficientMemory"),
        condition("DiskPressure", "False", "HasNoDiskPressure"),
        condition("PIDPressure", "False", "HasSufficientPID"),
        condition("Ready", "True", "Ready"),
    ];
    let image = |name: &str, rng: &mut Rng| json!({"names": [format!("registry.example/{name}@sha256:{:032x}{:032x}", rng.u128(..), rng.u128(..))], "sizeBytes": rng.u32(..)});
    let room = json!({"cpu": "4", "ephemeral-storage": "101430960Ki", "memory": "15244196Ki", "pods": "110"});
    node["metadata"]["labels"] = json!({"nodepool.ngpc.rxt.io/name": pool, "kubernetes.io/hostname": name, "kubernetes.io/arch": "amd64",
        "kubernetes.io/os": "linux", "node.kubernetes.io/instance-type": "gp.vs1.large"});
    node["metadata"]["annotations"] =
        json!({"node.alpha.kubernetes.io/ttl": "0", "volumes.kubernetes.io/controller-managed-attach-detach": "true"});
    node["spec"] = json!({"providerID": format!("openstack:///{}", uid(rng)), "podCIDR": "10.20.0.0/24"});
    node["status"] = json!({"conditions": conditions, "capacity": room, "allocatable": room, "images": [image("proxy", rng), image("cni", rng), image("storage", rng), image("metrics", rng)],
        "addresses": [{"type": "InternalIP", "address": format!("10.{}.{}.{}", rng.u8(..), rng.u8(..), rng.u8(..))}],
        "nodeInfo": {"kubeletVersion": "v1.33.0", "osImage": "Ubuntu 24.04.2 LTS", "kernelVersion": "6.8.0-57-generic", "bootID": uid(rng),
            "containerRuntimeVersion": "containerd://2.0.5", "machineID": uid(rng), "architecture": "amd64"}});
    node
}

/// Ten objects: a cloudspace, a pool with seven ready nodes, and a pool with none, which is idle, outbid or owed some.
fn cloudspace(fleet: Fleet, number: usize) -> Vec<Value> {
    let mut rng = fleet.rng(number);
    let name = format!("cs{number}");
    let mut home = object(SPOT, "CloudSpace", &name, &ago(9000), &mut rng);
    home["spec"] = json!({"region": format!("region-{}", if fleet.shape == Shape::SpotOneRegion { 0 } else { number % 7 }), "kubernetesVersion": "1.33.0", "cni": "calico"});
    home["status"] = json!({"phase": "Ready", "health": "Healthy", "firstReadyTimestamp": ago(8990)});
    let pool = |pool: &str, desired: usize, won: usize, made: &str, rng: &mut Rng| {
        let mut it = object(SPOT, "SpotNodePool", &format!("{pool}{number}"), made, rng);
        it["spec"] = json!({"cloudSpace": name, "desired": desired, "serverClass": format!("gp.vs1.{pool}"), "bidPrice": "0.04"});
        it["status"] = json!({"wonCount": won, "bidStatus": if won < desired { "Lost" } else { "Fulfilled" }});
        it
    };
    let (owner, size) = match fleet.shape {
        Shape::SpotOnePool => (0, if number == 0 { 7 * fleet.size } else { 0 }),
        _ => (number, 7),
    };
    let (desired, won) = [(0, 0), (3, 0), (3, 3), (3, 3)][rng.usize(..4)];
    let mut all = vec![
        home,
        pool("full", size, size, &ago(8000), &mut rng),
        pool("new", desired, won, &ago(rng.i64(1..90)), &mut rng),
    ];
    all.extend(
        (0..7).map(|at| node(&format!("node{number}-{at}"), &format!("full{owner}"), &ago(rng.i64(5..7000)), &mut rng)),
    );
    all
}
