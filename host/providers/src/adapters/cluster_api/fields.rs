//! Reads the fields that all of Cluster API's kinds share.

use unwedge_input::{Diagnostic, Field};
use unwedge_model::{Blocker, Pairs, lookup};

use super::kinds::CLUSTER_LABEL;
use crate::adapter::{Meta, ResourceType, owner, progress};
use crate::adapters::linked::Status;

pub(super) fn meta(of: &'static ResourceType, object: Field<'_>) -> Result<Meta, Diagnostic> {
    let mut meta = Meta::read(of, object)?;
    if let Some(deleted) = &mut meta.deleted {
        // Nothing is deleted during a pause, so the clock starts at its end.
        let resumed = Status::read(object.get("status"))?.any(&["Paused"], false).and_then(|condition| condition.since);
        *deleted = resumed.map_or(*deleted, |resumed| resumed.max(*deleted));
    }
    Ok(if meta.namespace.is_empty() { Meta { namespace: "default".into(), ..meta } } else { meta })
}

/// The error that keeps its servers or its network from being deleted.
pub(super) fn infrastructure_blocker(status: &Status) -> Option<Blocker> {
    let fault = status.any(&["InfrastructureReady"], false).map(progress)?;
    fault.is_error().then(|| Blocker::new("other", &fault.message))
}

/// Whether its own controller leaves it alone. A deployment's `spec.paused` does less, and is read there.
pub(super) fn is_paused(object: Field<'_>, status: &Status) -> bool {
    object.get("metadata").get("annotations").has("cluster.x-k8s.io/paused") || status.any(&["Paused"], true).is_some()
}

pub(super) struct Roles {
    pub serves_api: bool,
    pub holds_etcd: bool,
}

/// The roles that labels give a machine. Rancher has labels of its own for both.
pub(super) fn roles(labels: &Pairs) -> Roles {
    let has = |key| lookup(labels, key).is_some_and(|value| value != "false");
    Roles {
        serves_api: has("cluster.x-k8s.io/control-plane") || has("rke.cattle.io/control-plane-role"),
        holds_etcd: has("rke.cattle.io/etcd-role") || has("cluster.x-k8s.io/etcd-cluster"),
    }
}

/// A control plane names its cluster only by a label or as its owner.
pub(super) fn cluster_name(object: Field<'_>) -> Result<Option<String>, Diagnostic> {
    let named = object.get("spec").get("clusterName").or(object.get("metadata").get("labels").get(CLUSTER_LABEL));
    Ok(named.string()?.or(owner(object, &["Cluster"])?.map(|owner| owner.name)))
}
