//! The names and types of Cluster API's objects.

use unwedge_model::{Id, Kind};

use crate::adapter::{Meta, ResourceType, View};

pub(super) const PROVIDER: &str = "cluster-api";
pub(super) const GROUP: &str = "cluster.x-k8s.io";
pub(super) const CLUSTER_LABEL: &str = "cluster.x-k8s.io/cluster-name";
pub(super) const NEWER: &str = "cluster.x-k8s.io/v1beta2";
pub(super) const OLDER: &str = "cluster.x-k8s.io/v1beta1";

pub(super) static CONFIG: ResourceType =
    ResourceType::new("bootstrap.cluster.x-k8s.io", "KubeadmConfig", "kubeadmconfigs.bootstrap.cluster.x-k8s.io")
        .linked();

pub(super) static CLUSTER: ResourceType = ResourceType::new(GROUP, "Cluster", "clusters.cluster.x-k8s.io");

pub(super) static CHECK: ResourceType =
    ResourceType::new(GROUP, "MachineHealthCheck", "machinehealthchecks.cluster.x-k8s.io");

pub(super) static MACHINE: ResourceType = ResourceType::new(GROUP, "Machine", "machines.cluster.x-k8s.io").changeable();

pub(super) static DEPLOYMENT: ResourceType =
    ResourceType::new(GROUP, "MachineDeployment", "machinedeployments.cluster.x-k8s.io");

pub(super) static MACHINE_POOL: ResourceType = ResourceType::new(GROUP, "MachinePool", "machinepools.cluster.x-k8s.io");

pub(super) static CONTROL_PLANE: ResourceType = ResourceType::new(
    "controlplane.cluster.x-k8s.io",
    "KubeadmControlPlane",
    "kubeadmcontrolplanes.controlplane.cluster.x-k8s.io",
);

pub(super) static SET: ResourceType = ResourceType::new(GROUP, "MachineSet", "machinesets.cluster.x-k8s.io");

pub(super) fn cluster_id(namespace: &str, name: &str, view: &View<'_>) -> Id {
    view.id(PROVIDER, Kind::Cluster, namespace, name)
}

pub(super) fn machine_id(meta: &Meta, view: &View<'_>) -> Id {
    view.id(PROVIDER, Kind::Machine, &meta.namespace, &meta.name)
}

/// Pools of two kinds can share a name.
pub(super) fn pool_id(of: &ResourceType, namespace: &str, name: &str, view: &View<'_>) -> Id {
    let place = if of.id() == DEPLOYMENT.id() { namespace.into() } else { format!("{namespace}/{}", of.kind) };
    view.id(PROVIDER, Kind::Pool, &place, name)
}
