//! A cluster `c` with a deployment `md` and its set `md-1`, in either version's wire format.

use serde_json::{Value, json};

use crate::fixtures::{CANARY, MONTH, Patch, ago, condition, node, object};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Capi {
    Older,
    Newer,
}

pub const VERSIONS: [Capi; 2] = [Capi::Older, Capi::Newer];

pub fn paused() -> Value {
    json!({"spec": {"paused": true}})
}

/// The Node of a machine, as its workload cluster has it.
pub fn node_of(name: &str, age: i64) -> Value {
    node(name, age).with(json!({"spec": {"providerID": id(name)}}))
}

fn id(name: &str) -> String {
    format!("aws:///eu-west-1a/i-{name}")
}

impl Capi {
    pub fn either<T>(self, older: T, newer: T) -> T {
        if self == Self::Older { older } else { newer }
    }

    fn object(self, group: &str, kind: &str, name: &str, age: i64) -> Value {
        let version = format!("{group}cluster.x-k8s.io/{}", self.either("v1beta1", "v1beta2"));
        let labels = json!({"cluster.x-k8s.io/cluster-name": "c"});
        object(&version, kind, "default", name, age).with(json!({"metadata": {"labels": labels}}))
    }

    fn reference(self, group: &str, kind: &str, name: &str) -> Value {
        let group = format!("{group}.cluster.x-k8s.io");
        let place = self.either(json!({"apiVersion": format!("{group}/v1beta1")}), json!({"apiGroup": group}));
        place.with(json!({"kind": kind, "name": name}))
    }

    fn spec(self, name: &str) -> Value {
        json!({"clusterName": "c", "version": "v1.33.1", "infrastructureRef": self.reference("infrastructure", "AWSMachine", name),
            "bootstrap": {"configRef": self.reference("bootstrap", "KubeadmConfig", name)}})
    }

    pub fn owner(self, kind: &str, name: &str) -> Value {
        let version = &self.object("", kind, name, 0)["apiVersion"];
        json!({"metadata": {"ownerReferences": [{"apiVersion": version, "kind": kind, "name": name, "uid": format!("uid-{name}")}]}})
    }

    /// Its control plane came up, or has been down, for so long.
    pub fn cluster(self, is_up: bool, since: i64) -> Value {
        let state = |name| condition(name, if is_up { "True" } else { "False" }, "Probed", "", since);
        let status = self.either(
            json!({"controlPlaneReady": is_up, "conditions": [state("ControlPlaneInitialized")]}),
            json!({"initialization": {"controlPlaneInitialized": is_up}, "conditions": [state("ControlPlaneAvailable")]}),
        );
        self.object("", "Cluster", "c", MONTH)
            .with(json!({"spec": {}, "status": status.with(json!({"phase": "Provisioned"}))}))
    }

    pub fn pool(self, kind: &str, name: &str, desired: u32, age: i64) -> Value {
        let labels = json!({"pool": "md"});
        let template = json!({"metadata": {"labels": labels}, "spec": self.spec("template")});
        let spec =
            json!({"clusterName": "c", "replicas": desired, "selector": {"matchLabels": labels}, "template": template});
        self.object("", kind, name, age).with(json!({"spec": spec}))
    }

    pub fn deployment(self, desired: u32) -> Value {
        self.pool("MachineDeployment", "md", desired, MONTH)
    }

    pub fn set(self, revision: u32, age: i64) -> Value {
        let annotations = json!({"machinedeployment.clusters.x-k8s.io/revision": revision.to_string()});
        let set = self.pool("MachineSet", &format!("md-{revision}"), 1, age);
        set.with(self.owner("MachineDeployment", "md")).with(json!({"metadata": {"annotations": annotations}}))
    }

    pub fn control_plane(self, ready: u32) -> Value {
        let plane = self.object("controlplane.", "KubeadmControlPlane", "cp", MONTH);
        plane.with(json!({"spec": {"replicas": 3}, "status": {"replicas": 3, "readyReplicas": ready}}))
    }

    /// With no status at all.
    pub fn machine(self, name: &str, age: i64) -> Value {
        let machine = self.object("", "Machine", name, age).with(self.owner("MachineSet", "md-1"));
        machine.with(json!({"metadata": {"labels": {"pool": "md"}}, "spec": self.spec(name)}))
    }

    pub fn launched(self, name: &str, age: i64) -> Value {
        let status = self.either(
            json!({"bootstrapReady": true, "infrastructureReady": true}),
            json!({"initialization": {"bootstrapDataSecretCreated": true, "infrastructureProvisioned": true}}),
        );
        self.machine(name, age)
            .with(json!({"spec": {"providerID": id(name)}, "status": status.with(json!({"phase": "Provisioned"}))}))
    }

    pub fn joined(self, name: &str, age: i64) -> Value {
        let status = json!({"status": {"nodeRef": {"name": name}, "phase": "Running"}});
        self.launched(name, age).with(status).with(self.node_is("True", "NodeReady", age - 3))
    }

    pub fn node_is(self, status: &str, reason: &str, since: i64) -> Value {
        let state = condition(self.either("NodeHealthy", "NodeReady"), status, reason, "", since);
        // v1beta1 refuses an empty message, and v1beta2 a missing one.
        json!({"status": {"conditions": [state.with(self.either(json!({"message": null}), json!({})))]}})
    }

    pub fn failed(self, reason: &str, message: &str) -> Value {
        let failure = json!({"failureReason": reason, "failureMessage": message});
        json!({"status": self.either(failure.clone().with(json!({"phase": "Failed"})), json!({"deprecated": {"v1beta1": failure}}))})
    }

    pub fn draining(self, since: i64, message: &str) -> Value {
        let state = self.either(
            condition("DrainingSucceeded", "False", "Draining", message, since),
            condition("Deleting", "True", "DrainingNode", message, since),
        );
        json!({"metadata": {"deletionTimestamp": ago(since), "finalizers": ["machine.cluster.x-k8s.io"]}, "status": {"conditions": [state]}})
    }

    pub fn health_check(self, pool: &str, minutes: i64) -> Value {
        let spec = self.either(
            json!({"nodeStartupTimeout": format!("{minutes}m")}),
            json!({"checks": {"nodeStartupTimeoutSeconds": minutes * 60}}),
        );
        let spec = spec.with(json!({"clusterName": "c", "selector": {"matchLabels": {"pool": pool}}}));
        self.object("", "MachineHealthCheck", "mhc", MONTH).with(json!({"spec": spec}))
    }

    pub fn config(self, name: &str, error: &str) -> Value {
        let state = condition("DataSecretAvailable", "False", "NotAvailable", error, 50);
        let spec = json!({"joinConfiguration": {"discovery": {"bootstrapToken": {"token": CANARY}}}});
        self.object("bootstrap.", "KubeadmConfig", name, 60)
            .with(json!({"spec": spec, "status": {"conditions": [state]}}))
    }

    /// A healthy cluster whose deployment wants exactly these machines.
    pub fn fleet<const N: usize>(self, machines: [Value; N]) -> Vec<Value> {
        [self.cluster(true, MONTH - 9), self.deployment(N as u32), self.set(1, MONTH)]
            .into_iter()
            .chain(machines)
            .collect()
    }
}
