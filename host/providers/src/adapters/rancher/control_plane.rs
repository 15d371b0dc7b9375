//! An RKEControlPlane with neither of its Clusters in sight, which is what people most often paste.

use unwedge_model::{Kind, Subject};

use super::kinds::PROVIDER;
use crate::adapter::{Meta, View};
use crate::adapters::linked::Linked;
use crate::adapters::planner::{self, Place};

pub(super) fn as_cluster(meta: &Meta, view: &View<'_>) -> Option<Subject> {
    let (namespace, name) = (&*meta.namespace, &*meta.name);
    let clusters = || {
        [
            planner::driven_key(namespace, name),
            planner::spec_key(namespace, name, true),
            planner::spec_key(namespace, name, false),
        ]
    };
    if meta.of.kind != planner::CONTROL_PLANE_KIND || clusters().into_iter().any(|key| view.any(key)) {
        return None;
    }
    let (_, plane) = view.get::<Linked>(meta.of, namespace, name)?;
    let step = plane.status.first(&["Ready"])?;
    let mut cluster = Subject {
        cluster: Some(name.into()),
        conditions: plane.conditions().clone(),
        has_served: step.status == Some(true) || plane.status.any(&["Stable"], true).is_some(),
        ..meta.subject(view.id(PROVIDER, Kind::Cluster, namespace, name), PROVIDER, Kind::Cluster)
    };
    if step.status != Some(true) {
        planner::apply(&mut cluster, step, &Place { namespace, name, sees_machines: false }, view);
    }
    Some(cluster)
}
