//! Objects in each provider's wire format. Ages are minutes before [`NOW`].

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

pub const NOW: &str = "2026-08-22T02:30:00Z";
pub const MONTH: i64 = 30 * 24 * 60;
pub const CANARY: &str = "canary-5d1e77b0";
pub const CANARY_BASE64: &str = "Y2FuYXJ5LTVkMWU3N2Iw";

pub fn ago(minutes: i64) -> String {
    (NOW.parse::<Timestamp>().unwrap() - SignedDuration::from_mins(minutes)).to_string()
}

pub trait Patch {
    /// A JSON merge patch: null removes.
    fn with(self, patch: Value) -> Value;
}

impl Patch for Value {
    fn with(self, patch: Value) -> Value {
        let Value::Object(changes) = patch else { return patch };
        let mut map = if let Value::Object(map) = self { map } else { Default::default() };
        for (key, change) in changes {
            let old = map.remove(&key).unwrap_or_default();
            map.extend((!change.is_null()).then(|| (key, old.with(change))));
        }
        map.into()
    }
}

pub fn object(api_version: &str, kind: &str, namespace: &str, name: &str, age: i64) -> Value {
    let metadata =
        json!({"name": name, "namespace": namespace, "uid": format!("uid-{name}"), "creationTimestamp": ago(age)});
    json!({"apiVersion": api_version, "kind": kind, "metadata": metadata})
}

pub fn no_nodes() -> Value {
    json!({"apiVersion": "v1", "kind": "NodeList", "items": []})
}

pub fn node(name: &str, age: i64) -> Value {
    object("v1", "Node", "", name, age).with(ready("True", age - 1))
}

pub fn ready(status: &str, since: i64) -> Value {
    json!({"status": {"conditions": [{"type": "Ready", "status": status, "lastTransitionTime": ago(since)}]}})
}

pub fn condition(name: &str, status: &str, reason: &str, message: &str, since: i64) -> Value {
    json!({"type": name, "status": status, "reason": reason, "message": message, "lastTransitionTime": ago(since)})
}

pub fn cloudspace(name: &str, region: &str) -> Value {
    object("ngpc.rxt.io/v1", "CloudSpace", "org", name, MONTH).with(json!({"spec": {"region": region}}))
}

pub fn spot_pool(name: &str, cloudspace: &str, desired: u32, won: u32, age: i64) -> Value {
    object("ngpc.rxt.io/v1", "SpotNodePool", "org", name, age).with(json!({
        "spec": {"cloudSpace": cloudspace, "serverClass": "big", "desired": desired, "bidPrice": "0.10"},
        "status": {"bidStatus": "Fulfilled", "wonCount": won},
    }))
}

pub fn spot_node(name: &str, pool: &str, age: i64) -> Value {
    node(name, age).with(json!({"metadata": {"labels": {"nodepool.ngpc.rxt.io/name": pool}}}))
}

/// A pool `p` in `cs` that has won three machines and has none.
pub fn empty_pool(age: i64) -> Vec<Value> {
    vec![cloudspace("cs", "us-east-iad-1"), spot_pool("p", "cs", 3, 3, age), no_nodes()]
}

pub const CONFLICT: &str = "creating failed at [POST https://cce.eu-ch2.sc.otc.t-systems.com/api/v3/projects/0/clusters]\n\
    {\"code\":409,\"errorCode\":\"CCE.01409001\",\"error_code\":\"CCE_CM.0202\",\"message\":\"Duplicate cluster name\"}";

pub fn rancher(config: Value) -> Value {
    let base = json!({"driverName": "opentelekomcloudcontainerengine", "region": "eu-ch2", "nodeCount": 2,
        "rootVolumeType": "SAS", "dataVolumeType": "SSD", "password": CANARY});
    object("management.cattle.io/v3", "Cluster", "", "c-ab12c", 10)
        .with(json!({"spec": {"genericEngineConfig": base.with(config)}, "status": {"driver": "otccce"}}))
}

pub fn failing(message: &str) -> Value {
    json!({"status": {"conditions": [
        {"type": "Provisioned", "status": "False", "reason": "Error", "message": message, "lastUpdateTime": ago(8)},
    ]}})
}

pub fn mirror() -> Value {
    object("provisioning.cattle.io/v1", "Cluster", "fleet-default", "c-ab12c", 10)
        .with(json!({"status": {"clusterName": "c-ab12c"}}))
}

pub fn steve_mirror(error: &str) -> Value {
    mirror().with(json!({"id": "fleet-default/c-ab12c", "type": "provisioning.cattle.io.cluster", "metadata": {
        "relationships": [{"fromId": "c-ab12c", "fromType": "management.cattle.io.cluster", "error": true, "message": error}],
    }}))
}

pub fn cce(kind: &str, name: &str, age: i64) -> Value {
    let created = ago(age).replace('T', " ").replace('Z', ".005071325 +0000 UTC");
    json!({"kind": kind, "apiVersion": "v3", "metadata": {"name": name, "uid": format!("0a-{name}"), "creationTimestamp": created}})
}

pub fn cce_spec(zone: &str, root: &str, data: &str) -> Value {
    json!({"flavor": "s3.large.2", "az": zone, "rootVolume": {"size": 40, "volumetype": root},
        "dataVolumes": [{"size": 100, "volumetype": "SAS"}, {"size": 100, "volumetype": data}]})
}

pub fn cce_pool(desired: u32, current: u32, age: i64) -> Value {
    cce("NodePool", "p", age).with(json!({
        "spec": {"initialNodeCount": desired, "nodeTemplate": cce_spec("eu-ch2a", "SAS", "SAS")},
        "status": {"currentNode": current, "phase": ""},
    }))
}

pub fn cce_node(name: &str, phase: &str, age: i64) -> Value {
    cce("Node", name, age).with(json!({
        "metadata": {"annotations": {"kubernetes.io/node-pool.id": "0a-p"}},
        "spec": cce_spec("eu-ch2a", "SAS", "SAS"),
        "status": {"phase": phase},
    }))
}

const MACHINES: &str = "cluster.k8s.io/v1alpha1";

pub fn annotated(key: &str, value: &str) -> Value {
    json!({"metadata": {"annotations": {key: value}}})
}

fn revised(revision: &str) -> Value {
    annotated("machinedeployment.clusters.k8s.io/revision", revision)
}

fn owned_by(kind: &str, name: &str) -> Value {
    json!({"metadata": {"ownerReferences": [{"kind": kind, "name": name, "uid": format!("uid-{name}")}]}})
}

/// `md`, at revision 4.
pub fn deployment(desired: u32, status: Value) -> Value {
    let provider = json!({"providerSpec": {"value": {"cloudProviderSpec": {"token": CANARY}}}});
    object(MACHINES, "MachineDeployment", "kube-system", "md", 6 * MONTH)
        .with(revised("4"))
        .with(annotated("k8c.io/operating-system-profile", "osp-ubuntu"))
        .with(json!({"spec": {"replicas": desired, "template": {"spec": provider}}, "status": status}))
}

pub fn set(revision: &str, age: i64) -> Value {
    let set = object(MACHINES, "MachineSet", "kube-system", &format!("md-r{revision}"), age);
    set.with(revised(revision)).with(owned_by("MachineDeployment", "md"))
}

pub fn machine(name: &str, revision: &str, age: i64) -> Value {
    object(MACHINES, "Machine", "kube-system", name, age).with(owned_by("MachineSet", &format!("md-r{revision}")))
}

pub fn joined(name: &str, revision: &str, age: i64) -> Value {
    machine(name, revision, age).with(json!({"status": {"nodeRef": {"name": name}}}))
}

pub fn secret(purpose: &str, revision: &str) -> Value {
    object("v1", "Secret", "cloud-init-settings", &format!("md-kube-system-{purpose}-config"), 2 * MONTH)
        .with(annotated("k8c.io/machine-deployment-revision", revision))
        .with(json!({"data": {"cloud-config": CANARY_BASE64}}))
}

pub fn warning(machine: &str, message: &str) -> Value {
    object("v1", "Event", "kube-system", "event", 5).with(json!({"type": "Warning", "reason": "ReconcilingError", "message": message,
        "involvedObject": {"apiVersion": MACHINES, "kind": "Machine", "name": machine, "uid": format!("uid-{machine}")}}))
}
