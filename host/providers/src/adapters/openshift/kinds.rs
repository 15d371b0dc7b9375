//! The names and types of the objects of OpenShift's machine API.

use unwedge_model::{Id, Kind};

use crate::adapter::{ResourceType, View};

pub(super) const PROVIDER: &str = "openshift";
const GROUP: &str = "machine.openshift.io";
pub(super) const VERSION: &str = "machine.openshift.io/v1beta1";
pub(super) const CLUSTER_LABEL: &str = "machine.openshift.io/cluster-api-cluster";

pub(super) static MACHINE: ResourceType = ResourceType::new(GROUP, "Machine", "machines.machine.openshift.io");
pub(super) static SET: ResourceType = ResourceType::new(GROUP, "MachineSet", "machinesets.machine.openshift.io");
pub(super) static CONTROL_PLANE: ResourceType =
    ResourceType::new(GROUP, "ControlPlaneMachineSet", "controlplanemachinesets.machine.openshift.io");

pub(super) fn pool_id(namespace: &str, name: &str, view: &View<'_>) -> Id {
    view.id(PROVIDER, Kind::Pool, namespace, name)
}
