//! The name of this adapter, and the types of the groups that it makes.

use crate::adapter::ResourceType;

/// The provider of workloads, and of the Nodes that no other claims.
pub(super) const PROVIDER: &str = "kubernetes";

pub(super) static WORKLOAD: ResourceType = ResourceType::new("v1", "Workload", "").keyed_by_uid();
pub(super) static LABELLED_POOL: ResourceType = ResourceType::new("v1", "Pool", "").keyed_by_uid();
pub(super) static NODE_SHAPE: ResourceType = ResourceType::new("v1", "Node shape", "").keyed_by_uid();
pub(super) static JOINING: ResourceType = ResourceType::new("v1", "Machine", "").keyed_by_uid();
