//! The names and types of Kubermatic's objects.

use unwedge_input::{Diagnostic, Field};

use crate::adapter::{Meta, ResourceType};

pub(super) const PROVIDER: &str = "kubermatic";
pub(super) const GROUP: &str = "cluster.k8s.io";

/// Where machines and OSM's objects live unless someone chose otherwise.
pub(super) const HOME: &str = "kube-system";
pub(super) const REVISION: &str = "machinedeployment.clusters.k8s.io/revision";
pub(super) const VERSION: &str = "cluster.k8s.io/v1alpha1";

pub(super) fn meta(of: &'static ResourceType, object: Field<'_>) -> Result<Meta, Diagnostic> {
    let meta = Meta::read(of, object)?;
    Ok(if meta.namespace.is_empty() { Meta { namespace: HOME.into(), ..meta } } else { meta })
}

pub(super) fn read_annotation(object: Field<'_>, key: &str) -> Result<Option<String>, Diagnostic> {
    object.get("metadata").get("annotations").get(key).string()
}

pub(super) static DEPLOYMENT: ResourceType =
    ResourceType::new(GROUP, "MachineDeployment", "machinedeployments.cluster.k8s.io").changeable();

pub(super) static MACHINE: ResourceType = ResourceType::new(GROUP, "Machine", "machines.cluster.k8s.io").changeable();

pub(super) static PROFILE: ResourceType =
    ResourceType::new(OSM_GROUP, "OperatingSystemProfile", "operatingsystemprofiles.operatingsystemmanager.k8c.io");

pub(super) static CONFIG: ResourceType =
    ResourceType::new(OSM_GROUP, "OperatingSystemConfig", "operatingsystemconfigs.operatingsystemmanager.k8c.io");

pub(super) static SET: ResourceType = ResourceType::new(GROUP, "MachineSet", "machinesets.cluster.k8s.io");
pub(super) const OSM_GROUP: &str = "operatingsystemmanager.k8c.io";

pub(crate) const SECRETS_NAMESPACE: &str = "cloud-init-settings";
