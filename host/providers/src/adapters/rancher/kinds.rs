//! The names and types of Rancher's objects.

use crate::adapter::ResourceType;

pub(super) const PROVIDER: &str = "rancher";

pub(super) static MANAGEMENT: ResourceType =
    ResourceType::new("management.cattle.io", "Cluster", "clusters.management.cattle.io");

pub(super) static PROVISIONING: ResourceType =
    ResourceType::new("provisioning.cattle.io", "Cluster", "clusters.provisioning.cattle.io");
