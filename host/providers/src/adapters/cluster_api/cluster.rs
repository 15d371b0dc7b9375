use unwedge_input::{Diagnostic, Object};
use unwedge_model::Condition;

use super::fields::{is_paused, meta};
use super::kinds::{CLUSTER, GROUP};
use crate::adapter::{ReadContext, Record, named};
use crate::adapters::linked::{Reference, Status};

pub(super) const CONTROL_PLANE_UP: [&str; 3] =
    ["ControlPlaneInitialized", "ControlPlaneAvailable", "RemoteConnectionProbe"];

/// Its other reasons tell of a pause, a hook or an upgrade that waits its turn.
const TOPOLOGY_FAILURES: [&str; 3] = ["ReconcileFailed", "TopologyReconcileFailed", "ClusterClassNotReconciled"];

pub(super) struct Cluster {
    pub status: Status,
    pub paused: bool,
    pub phase: Option<String>,
    pub initialized: Option<bool>,
    /// v1beta1's flag.
    pub ready: Option<bool>,
    /// Its class, its infrastructure and its control plane, in the order in which it needs them.
    pub references: Vec<Reference>,
    pub versions: Vec<(String, String)>,
    pub networks: Vec<(String, String)>,
}

pub(super) fn read(object: Object<'_>, _: &mut ReadContext<'_>) -> Result<Option<Record>, Diagnostic> {
    let spec = object.body.get("spec");
    let status = object.body.get("status");
    let state = Status::read(status)?;
    let topology = spec.get("topology");
    let mut networks = Vec::new();
    for role in ["pods", "services"] {
        let first = spec.get("clusterNetwork").get(role).get("cidrBlocks").items()?.next();
        networks.extend(first.map(|block| named([(role, block)])).transpose()?.into_iter().flatten());
    }
    let class = Reference::to(
        "cluster-class",
        GROUP,
        "ClusterClass",
        topology.get("classRef").get("name").or(topology.get("class")),
    )?;
    let namespace = topology.get("classRef").get("namespace").or(topology.get("classNamespace")).string()?;
    let references = [
        class.map(|class| Reference { namespace, ..class }),
        Reference::read("infrastructure", spec.get("infrastructureRef"))?,
        Reference::read("control-plane", spec.get("controlPlaneRef"))?,
    ];
    let cluster = Cluster {
        paused: is_paused(object.body, &state) || spec.get("paused").flag()? == Some(true),
        phase: status.get("phase").string()?,
        initialized: status.get("initialization").get("controlPlaneInitialized").flag()?,
        ready: status.get("controlPlaneReady").flag()?,
        references: references.into_iter().flatten().collect(),
        versions: named([("kubernetes", topology.get("version"))])?,
        networks,
        status: state,
    };
    Ok(meta(&CLUSTER, object.body)?.with(cluster))
}

impl Cluster {
    /// The condition by which its control plane is down. The old `ControlPlaneReady` is also false while it scales.
    pub fn outage(&self) -> Option<&Condition> {
        let old = || self.status.any(&["ControlPlaneReady"], false).filter(|_| self.ready != Some(true));
        let is_available = self.status.any(&["ControlPlaneAvailable"], true).is_some();
        self.status.any(&CONTROL_PLANE_UP, false).or_else(|| old().filter(|_| !is_available))
    }

    /// `may_serve` says that its API server runs although no Node of its control plane is ready.
    pub fn is_down(&self, may_serve: bool) -> bool {
        self.status.any(&CONTROL_PLANE_UP, false).is_some()
            || self.initialized == Some(false)
            || (!may_serve && (self.outage().is_some() || self.ready == Some(false)))
    }

    pub fn topology_failure(&self) -> Option<&Condition> {
        self.status
            .any(&["TopologyReconciled"], false)
            .filter(|condition| TOPOLOGY_FAILURES.contains(&&*condition.reason))
    }
}
