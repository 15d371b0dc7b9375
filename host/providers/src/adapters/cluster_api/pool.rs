//! The kinds that keep a number of machines, which all report alike.

use jiff::Timestamp;
use unwedge_input::{Diagnostic, Field, Object};
use unwedge_model::Condition;

use super::fields::{cluster_name, is_paused, meta};
use super::kinds::MACHINE_POOL;
use super::template::Template;
use crate::adapter::{Record, ResourceType, View};
use crate::adapters::linked::Status;
use crate::key::{IndexKey, index_key};

pub(super) struct Pool {
    pub cluster: Option<String>,
    pub desired: u32,
    /// Its own controller leaves it alone.
    pub paused: bool,
    pub is_rollout_paused: bool,
    pub autoscaled: bool,
    pub is_unobserved: bool,
    pub phase: Option<String>,
    pub status: Status,
    pub template: Template,
    /// Of a control plane: the oldest version that its machines run.
    pub running_version: Option<String>,
    pub report: Option<ReportedCounts>,
}

/// The controller's counts. It may leave a zero out, so an absent one is zero once any has been written.
pub(super) struct ReportedCounts {
    pub machines: u32,
    pub updated: Option<u32>,
    pub ready: u32,
}

pub(super) fn read(of: &'static ResourceType, object: Object<'_>) -> Result<Option<Record>, Diagnostic> {
    let mut pool = Pool::read(object.body)?;
    if let Some(report) = pool.report.as_mut().filter(|_| of.id() == MACHINE_POOL.id()) {
        report.ready = ready_nodes(object.body.get("status"))?.unwrap_or(report.ready);
    }
    Ok(meta(of, object.body)?.with(pool))
}

/// For a MachinePool without Machines, the newer counts call every instance ready. The older ones count Nodes.
fn ready_nodes(status: Field<'_>) -> Result<Option<u32>, Diagnostic> {
    let old = if status.has("v1beta2") { status } else { status.get("deprecated").get("v1beta1") };
    Ok(old.get("readyReplicas").count()?.or(old.get("unavailableReplicas").count()?.map(|_| 0)))
}

/// The key of the pools of a cluster.
pub(super) fn within(namespace: &str, cluster: &str) -> IndexKey {
    index_key(("capi pool in", namespace, cluster))
}

pub(super) fn control_plane_of(namespace: &str, cluster: &str) -> IndexKey {
    index_key(("capi control plane of", namespace, cluster))
}

/// The key of the Cluster whose `controlPlaneRef` names a control plane.
pub(super) fn naming_control_plane(namespace: &str, name: &str) -> IndexKey {
    index_key(("capi cluster with control plane", namespace, name))
}

pub(super) fn control_plane<'a>(namespace: &str, cluster: &str, view: &View<'a>) -> Option<&'a Pool> {
    view.find::<Pool>(control_plane_of(namespace, cluster)).next().map(|(_, pool)| pool)
}

impl Pool {
    pub fn has_none_ready(&self) -> Option<bool> {
        Some(self.report.as_ref()?.ready == 0)
    }

    /// Of a control plane, this is false without a quorum, however many machines are ready.
    pub fn availability(&self, status: bool) -> Option<&Condition> {
        self.status.any(&["Available"], status)
    }

    pub fn version(&self) -> Option<&str> {
        self.template.version.as_ref().map(|(_, version)| &**version)
    }

    /// Whether some of its machines are not yet what its spec asks for.
    pub fn is_updating(&self) -> bool {
        self.report.as_ref().is_some_and(|report| report.updated.is_some_and(|updated| updated < report.machines))
    }

    pub fn is_upgrading(&self) -> bool {
        self.is_updating()
            || self.running_version.as_deref().zip(self.version()).is_some_and(|(now, wanted)| now != wanted)
    }

    pub fn ready(&self) -> u32 {
        self.report.as_ref().map_or(0, |report| report.ready)
    }

    /// When its controller began to lack machines.
    pub fn scaling_since(&self, has_machines: bool) -> Option<Timestamp> {
        let stated = self.status.any(&["ScalingUp"], true).or(self.status.any(&["ReplicasReady", "Resized"], false));
        // A MachinePool compares its status with itself, so only this changes until its first instance is there.
        stated.or(self.status.any(&["InfrastructureReady"], false).filter(|_| !has_machines))?.since
    }

    /// The conditions in which its controller says that it will not take its next step.
    pub fn blocks(&self) -> impl Iterator<Item = &Condition> {
        let active = ["ScalingUp", "ScalingDown"].into_iter().filter_map(|name| self.status.any(&[name], true));
        active.filter(|condition| condition.message.contains("blocked"))
    }

    pub fn read(object: Field<'_>) -> Result<Self, Diagnostic> {
        let spec = object.get("spec");
        let status = object.get("status");
        let annotations = object.get("metadata").get("annotations");
        let places = [status.get("v1beta2"), status.get("deprecated").get("v1beta1")];
        let reported = |key| status.get(key).or(places[0].get(key)).or(places[1].get(key)).count();
        let is_counted =
            ["replicas", "readyReplicas", "unavailableReplicas"].map(reported).iter().any(|value| *value != Ok(None));
        let report = ReportedCounts {
            machines: reported("replicas")?.unwrap_or_default(),
            updated: reported("upToDateReplicas")?.or(reported("updatedReplicas")?),
            ready: reported("readyReplicas")?.max(reported("availableReplicas")?).unwrap_or_default(),
        };
        let state = Status::read(status)?;
        let observed = status.get("observedGeneration").count()?;
        Ok(Self {
            cluster: cluster_name(object)?,
            desired: spec.get("replicas").count()?.unwrap_or(1),
            paused: is_paused(object, &state),
            is_rollout_paused: spec.get("paused").flag()? == Some(true),
            autoscaled: annotations.has("cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size")
                || annotations.has("cluster.x-k8s.io/replicas-managed-by"),
            is_unobserved: observed
                .zip(object.get("metadata").get("generation").count()?)
                .is_some_and(|(seen, own)| seen < own),
            phase: status.get("phase").string()?,
            template: Template::read(object)?,
            running_version: status.get("version").string()?,
            report: is_counted.then_some(report),
            status: state,
        })
    }
}
