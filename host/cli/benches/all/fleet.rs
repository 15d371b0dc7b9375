//! A seeded, synthetic Spot fleet. Its objects have the bulk that real ones have, which no adapter reads.

use std::io::{BufWriter, Write};
use std::path::Path;

use anyhow::Result;
use fastrand::Rng;
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

pub const NOW: &str = "2026-08-22T02:30:00Z";
const SPOT: &str = "ngpc.rxt.io/v1";

#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    Even,
    OneRegion,
    OnePool,
    /// Not Spot's: the Machines of one Cluster API deployment, of which a quarter never join.
    OneDeployment,
}

fn uid(rng: &mut Rng) -> String {
    let hex = format!("{:032x}", rng.u128(..));
    [&hex[..8], &hex[8..12], &hex[12..16], &hex[16..20], &hex[20..]].join("-")
}

fn object(api: &str, kind: &str, name: &str, made: Timestamp, rng: &mut Rng) -> Value {
    let mut metadata =
        json!({"name": name, "uid": uid(rng), "creationTimestamp": made, "resourceVersion": rng.u32(..).to_string()});
    if api == SPOT {
        metadata["namespace"] = "org".into();
        metadata["managedFields"] = json!([{"apiVersion": api, "fieldsType": "FieldsV1", "manager": "controller", "operation": "Update",
            "time": made, "fieldsV1": {"f:metadata": {"f:finalizers": {}}, "f:spec": {".": {}, "f:region": {}, "f:desired": {}}}}]);
    }
    json!({"apiVersion": api, "kind": kind, "metadata": metadata})
}

fn node(name: &str, pool: &str, made: Timestamp, rng: &mut Rng) -> Value {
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
pub fn cloudspace(number: usize, count: usize, shape: Shape) -> Vec<Value> {
    let (mut rng, name) = (Rng::with_seed(number as u64), format!("cs{number}"));
    let ago = |minutes| NOW.parse::<Timestamp>().unwrap_or_default() - SignedDuration::from_mins(minutes);
    let mut home = object(SPOT, "CloudSpace", &name, ago(9000), &mut rng);
    home["spec"] = json!({"region": format!("region-{}", if shape == Shape::OneRegion { 0 } else { number % 7 }), "kubernetesVersion": "1.33.0", "cni": "calico"});
    home["status"] = json!({"phase": "Ready", "health": "Healthy", "firstReadyTimestamp": ago(8990)});
    let pool = |pool: &str, desired: usize, won: usize, made, rng: &mut Rng| {
        let mut it = object(SPOT, "SpotNodePool", &format!("{pool}{number}"), made, rng);
        it["spec"] = json!({"cloudSpace": name, "desired": desired, "serverClass": format!("gp.vs1.{pool}"), "bidPrice": "0.04"});
        it["status"] = json!({"wonCount": won, "bidStatus": if won < desired { "Lost" } else { "Fulfilled" }});
        it
    };
    let (owner, size) = match shape {
        Shape::OnePool => (0, if number == 0 { 7 * count } else { 0 }),
        _ => (number, 7),
    };
    let (desired, won) = [(0, 0), (3, 0), (3, 3), (3, 3)][rng.usize(..4)];
    let mut all = vec![
        home,
        pool("full", size, size, ago(8000), &mut rng),
        pool("new", desired, won, ago(rng.i64(1..90)), &mut rng),
    ];
    all.extend(
        (0..7).map(|at| node(&format!("node{number}-{at}"), &format!("full{owner}"), ago(rng.i64(5..7000)), &mut rng)),
    );
    all
}

pub fn objects(count: usize, shape: Shape) -> impl Iterator<Item = Value> {
    (0..count / 10).flat_map(move |number| match shape {
        Shape::OneDeployment => machines(number, count),
        _ => cloudspace(number, count / 10, shape),
    })
}

fn machines(number: usize, count: usize) -> Vec<Value> {
    let mut rng = Rng::with_seed(number as u64);
    let one = |at: usize| {
        let (kind, owner) = *[("MachineDeployment", ""), ("MachineSet", "MachineDeployment")]
            .get(at)
            .unwrap_or(&("Machine", "MachineSet"));
        let mut it = object(
            "cluster.x-k8s.io/v1beta2",
            kind,
            &format!("m{}", if at < 2 { 0 } else { at }),
            Timestamp::UNIX_EPOCH,
            &mut rng,
        );
        it["metadata"]["ownerReferences"] = json!([{"kind": owner, "name": "m0"}]);
        it["spec"] = json!({"clusterName": "c", "replicas": count - 2, "providerID": format!("aws:///a/i-{at}")});
        if at > 1 && !at.is_multiple_of(4) {
            it["status"] =
                json!({"nodeRef": {"name": format!("n{at}")}, "conditions": [{"type": "NodeReady", "status": "True"}]});
        }
        it
    };
    (number * 10..number * 10 + 10).map(one).collect()
}

fn yaml(out: &mut impl Write, value: &Value, lead: &str, depth: usize) -> std::io::Result<()> {
    let lead = |at: usize| if at == 0 { lead.to_owned() } else { " ".repeat(depth) };
    match value {
        Value::Array(items) => {
            items.iter().enumerate().try_for_each(|(at, it)| yaml(out, it, &(lead(at) + "- "), depth + 2))
        }
        Value::Object(map) if !map.is_empty() => map.iter().enumerate().try_for_each(|(at, (key, it))| match it {
            Value::Array(_) | Value::Object(_) => {
                writeln!(out, "{}{key}:", lead(at)).and_then(|()| yaml(out, it, &" ".repeat(depth + 2), depth + 2))
            }
            _ => writeln!(out, "{}{key}: {it}", lead(at)),
        }),
        _ => writeln!(out, "{}{value}", lead(0)),
    }
}

/// One list, in JSON or YAML as the name says.
pub fn write(path: &Path, count: usize, shape: Shape) -> Result<()> {
    let (mut out, mut all) = (BufWriter::new(std::fs::File::create(path)?), objects(count, shape));
    if path.extension() == Some("yaml".as_ref()) {
        out.write_all(b"apiVersion: v1\nitems:\n")?;
        all.try_for_each(|it| yaml(&mut out, &it, "- ", 2))?;
        out.write_all(b"kind: List\n")?;
    } else {
        out.write_all(br#"{"apiVersion": "v1", "items": ["#)?;
        all.enumerate().try_for_each(|(at, it)| writeln!(out, "{}{it}", if at > 0 { "," } else { "" }))?;
        out.write_all(br#"], "kind": "List"}"#)?;
    }
    Ok(out.flush()?)
}
