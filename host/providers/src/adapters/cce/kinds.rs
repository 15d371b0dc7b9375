//! The names and types of CCE's objects.

use unwedge_model::{Id, Kind};

use crate::adapter::{Meta, ResourceType, View};

pub(super) const PROVIDER: &str = "otc-cce";
pub(super) const GROUP: &str = "v3";

/// Names repeat from cluster to cluster, so the UID stands where a namespace would.
pub(super) fn id(kind: Kind, meta: &Meta, view: &View<'_>) -> Id {
    view.id(PROVIDER, kind, meta.uid.as_deref().unwrap_or_default(), &meta.name)
}

pub(super) static CLUSTER: ResourceType = ResourceType::new(GROUP, "Cluster", "").keyed_by_uid();

pub(super) static NODE: ResourceType = ResourceType::new(GROUP, "Node", "").keyed_by_uid();

pub(super) static POOL: ResourceType = ResourceType::new(GROUP, "NodePool", "").keyed_by_uid();
pub(super) const POOL_LABEL: &str = "cce.cloud.com/cce-nodepool";
