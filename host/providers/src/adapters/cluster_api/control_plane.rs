//! The state of a cluster's control plane, and what it means for the cluster's pools and machines.

use jiff::Timestamp;
use unwedge_model::{Hold, Id, Moment, Subject, text};

use super::cluster::Cluster;
use super::kinds::{CLUSTER, machine_id, pool_id};
use super::machine::{Machine, controlling};
use super::pool;
use super::pool::Pool;
use crate::adapter::{Meta, View, hold};
use crate::adapters::planner;

/// What the machines that serve a cluster's API say of it.
#[derive(Default)]
pub(super) struct ControlPlane {
    /// Whether none is ready, if any is known.
    pub has_none_ready: Option<bool>,
    /// Whether one may be serving the API all the same.
    pub may_serve: bool,
}

pub(super) fn control_plane_machines(namespace: &str, cluster: &str, view: &View<'_>) -> ControlPlane {
    let serving =
        || view.find::<Machine>(controlling(namespace, cluster)).filter(|(meta, machine)| machine.serves_api(meta));
    let has_none_ready = serving().map(|(meta, machine)| machine.progress(meta, view).ready == Some(false)).min();
    let may_serve = has_none_ready == Some(true) && serving().any(|(meta, machine)| machine.may_serve(meta, view));
    ControlPlane { has_none_ready, may_serve }
}

pub(super) fn controlling_machines<'a>(
    namespace: &str,
    cluster: &str,
    view: &View<'a>,
) -> impl Iterator<Item = &'a Meta> + use<'a> {
    view.find::<Machine>(controlling(namespace, cluster)).map(|(meta, _)| meta)
}

/// The pools of a cluster's control plane and etcd machines, and those machines that have none.
pub(super) fn of_control_plane(namespace: &str, cluster: &str, view: &View<'_>) -> impl Iterator<Item = Id> {
    view.find::<Machine>(controlling(namespace, cluster)).map(move |(meta, machine)| match machine.pool(meta, view) {
        Some((of, name)) if view.get::<Pool>(of, &meta.namespace, &name).is_some() => {
            pool_id(of, &meta.namespace, &name, view)
        }
        _ => machine_id(meta, view),
    })
}

/// What a cluster means for its pools and machines.
#[derive(Clone, Default, PartialEq)]
pub(super) struct ClusterState {
    holds: Vec<Hold>,
    is_down: bool,
    /// Its API server runs, although no Node of its control plane is ready.  That is normal before a network
    /// plugin is installed.
    pub may_serve: bool,
    /// When its control plane came up, before which no worker could join.
    pub up_since: Option<Timestamp>,
    /// The same for the first time, from which a health check counts.
    pub initialized: Option<Timestamp>,
    pub lacks_infrastructure: bool,
    /// Rancher starts nothing on any of its servers until it has one for each role.
    pub awaits_roles: bool,
    /// The version that its control plane is to have, and whether it is still on its way there.
    pub version: Option<String>,
    pub is_upgrading: bool,
}

impl ClusterState {
    pub fn of(namespace: &str, name: Option<&str>, view: &View<'_>) -> Self {
        let Some(name) = name else { return Self::default() };
        view.memo((text(namespace), text(name)), |(namespace, name), view| Self::compute(namespace, name, view))
    }

    fn compute(namespace: &str, name: &str, view: &View<'_>) -> Self {
        let plane = pool::control_plane(namespace, name, view);
        let machines = control_plane_machines(namespace, name, view);
        let found = view.get::<Cluster>(&CLUSTER, namespace, name);
        let is_available = plane.is_some_and(|pool| pool.availability(true).is_some())
            || found.is_some_and(|(_, cluster)| {
                cluster.status.any(&["ControlPlaneAvailable", "RemoteConnectionProbe"], true).is_some()
            });
        let may_serve = is_available && machines.may_serve;
        let has_none_ready = machines.has_none_ready.or(plane.and_then(Pool::has_none_ready)) == Some(true);
        let own = Self {
            is_down: (has_none_ready && !may_serve) || plane.is_some_and(|pool| pool.availability(false).is_some()),
            may_serve,
            up_since: plane.and_then(|pool| pool.availability(true)?.since),
            version: plane.and_then(Pool::version).map(Into::into),
            is_upgrading: plane.is_some_and(Pool::is_upgrading),
            ..Self::default()
        };
        let Some((meta, cluster)) = found else { return own };
        let holds = [(Hold::Paused, cluster.paused), (Hold::Deleting, meta.deleted.is_some())];
        let since = |name: &str| cluster.status.any(&[name], true)?.since;
        let topology = cluster.status.any(&["TopologyReconciled"], false);
        Self {
            holds: holds.into_iter().filter_map(|(hold, applies)| applies.then_some(hold)).collect(),
            is_down: own.is_down || cluster.is_down(may_serve),
            up_since: (own.up_since)
                .max(since("ControlPlaneInitialized"))
                .max(since("ControlPlaneAvailable").or(since("ControlPlaneReady"))),
            initialized: since("ControlPlaneInitialized").max(since("InfrastructureReady")),
            lacks_infrastructure: cluster.status.any(&["InfrastructureReady"], false).is_some()
                || cluster.topology_failure().is_some(),
            awaits_roles: cluster.status.with_older().iter().any(planner::awaits_roles),
            is_upgrading: own.is_upgrading || topology.is_some_and(|condition| condition.reason.contains("Upgrad")),
            ..own
        }
    }

    pub fn apply(&self, subject: &mut Subject) {
        for &inherited in &self.holds {
            hold(subject, inherited, true);
        }
        let is_worker = !subject.control_plane;
        hold(subject, Hold::ControlPlaneDown, self.is_down && is_worker);
        let since = subject.shortfall.as_mut().and_then(|condition| condition.since.as_mut()).filter(|_| is_worker);
        if let Some((since, up)) = since.zip(self.up_since).filter(|(since, up)| since.at < *up) {
            *since = Moment { at: up, ..*since };
        }
    }
}
