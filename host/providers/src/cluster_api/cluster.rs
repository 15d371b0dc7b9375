use jiff::Timestamp;
use unwedge_input::{Object, Problem};
use unwedge_model::{Condition, Conditions, Fault, Gap, Hold, Id, Kind, Moment, Shortfall, Subject};

use super::pool::{self, Pool};
use super::{GROUP, PROVIDER, any, conditions, failure, infrastructure_blocker, is_paused, machine, meta};
use crate::adapter::Body;
use crate::clouds::progress;
use crate::credentials::Credentials;
use crate::hints::kubectl;
use crate::record::{Meta, Record, Type, hold, named};
use crate::view::View;

pub(super) static CLUSTER: Type = Type::new(GROUP, "Cluster", "clusters.cluster.x-k8s.io", read).context();

const SIGNS_OF_LIFE: [&str; 3] = ["ControlPlaneInitialized", "ControlPlaneAvailable", "RemoteConnectionProbe"];

struct Cluster {
    conditions: Conditions,
    paused: bool,
    phase: Option<String>,
    initialized: Option<bool>,
    /// v1beta1's flag.
    ready: Option<bool>,
    faults: Vec<Fault>,
    versions: Vec<(String, String)>,
    networks: Vec<(String, String)>,
}

fn read(object: Object<'_>, _: &mut Credentials) -> Result<Option<Record>, Problem> {
    let (spec, status) = (object.body.get("spec"), object.body.get("status"));
    let (conditions, mut networks) = (conditions(status)?, Vec::new());
    for role in ["pods", "services"] {
        let first = spec.get("clusterNetwork").get(role).get("cidrBlocks").items()?.next();
        networks.extend(first.map(|it| named([(role, it)])).transpose()?.into_iter().flatten());
    }
    let cluster = Cluster {
        paused: is_paused(object.body, &conditions)?,
        phase: status.get("phase").string()?,
        initialized: status.get("initialization").get("controlPlaneInitialized").flag()?,
        ready: status.get("controlPlaneReady").flag()?,
        faults: failure(status)?,
        versions: named([("kubernetes", spec.get("topology").get("version"))])?,
        networks,
        conditions,
    };
    Ok(meta(&CLUSTER, object.body)?.with(cluster))
}

pub(super) fn id(namespace: &str, name: &str, view: &View<'_>) -> Id {
    view.id(PROVIDER, Kind::Cluster, namespace, name)
}

impl Cluster {
    /// The condition by which its control plane is down. The old `ControlPlaneReady` is also false while it scales.
    fn outage(&self) -> Option<&Condition> {
        let old = || any(&self.conditions, &["ControlPlaneReady"], false).filter(|_| self.ready != Some(true));
        let is_available = any(&self.conditions, &["ControlPlaneAvailable"], true).is_some();
        any(&self.conditions, &SIGNS_OF_LIFE, false).or_else(|| old().filter(|_| !is_available))
    }

    fn is_down(&self) -> bool {
        self.outage().is_some() || self.initialized == Some(false) || self.ready == Some(false)
    }
}

/// What a cluster means for its pools and machines.
#[derive(Default)]
pub(super) struct Setting {
    holds: Vec<Hold>,
    is_down: bool,
    /// When its control plane came up, before which no worker could join.
    pub up_since: Option<Timestamp>,
    /// The same for the first time, from which a health check counts.
    pub initialized: Option<Timestamp>,
}

impl Setting {
    pub fn of(namespace: &str, name: Option<&str>, view: &View<'_>) -> Self {
        let Some(name) = name else { return Self::default() };
        let plane = pool::control_plane(namespace, name, view);
        let is_down = machine::is_control_plane_down(namespace, name, view).or(plane.and_then(Pool::has_none_ready))
            == Some(true)
            || plane.is_some_and(|it| it.availability(false).is_some());
        let up_since = plane.and_then(|it| it.availability(true)?.since);
        let Some((meta, cluster)) = view.get::<Cluster>(&CLUSTER, namespace, name) else {
            return Self { is_down, up_since, ..Self::default() };
        };
        let holds = [(Hold::Paused, cluster.paused), (Hold::Deleting, meta.deleted.is_some())];
        let since = |name: &str| any(&cluster.conditions, &[name], true)?.since;
        Self {
            holds: holds.into_iter().filter_map(|(hold, applies)| applies.then_some(hold)).collect(),
            is_down: is_down || cluster.is_down(),
            up_since: up_since
                .max(since("ControlPlaneInitialized"))
                .max(since("ControlPlaneAvailable").or(since("ControlPlaneReady"))),
            initialized: since("ControlPlaneInitialized").max(since("InfrastructureReady")),
        }
    }

    pub fn apply(&self, subject: &mut Subject) {
        self.holds.iter().for_each(|&inherited| hold(subject, inherited, true));
        let is_worker = !subject.control_plane;
        hold(subject, Hold::ControlPlaneDown, self.is_down && is_worker);
        let since = subject.shortfall.as_mut().and_then(|it| it.since.as_mut()).filter(|_| is_worker);
        if let Some((since, up)) = since.zip(self.up_since).filter(|(since, up)| since.at < *up) {
            *since = Moment { at: up, ..*since };
        }
    }
}

impl Body for Cluster {
    fn subjects(&self, meta: &Meta, view: &View<'_>) -> Vec<Subject> {
        let was_up = any(&self.conditions, &["ControlPlaneInitialized", "ControlPlaneAvailable"], true).is_some();
        let mut cluster = Subject {
            cluster: Some(meta.name.clone()),
            conditions: self.conditions.clone(),
            phase: self.phase.clone(),
            has_served: was_up
                || self.initialized.max(self.ready) == Some(true)
                || view.any(machine::joined(&meta.namespace, &meta.name)),
            faults: self.faults.clone(),
            ..meta.subject(id(&meta.namespace, &meta.name, view), PROVIDER, Kind::Cluster)
        };
        (cluster.spec.versions, cluster.spec.networks) = (self.versions.clone(), self.networks.clone());
        hold(&mut cluster, Hold::Paused, self.paused);
        cluster.deletion.iter_mut().for_each(|it| it.blockers.extend(infrastructure_blocker(&self.conditions)));
        // It answers for the workers that it holds up, whether or not its control plane's own object is known here.
        let is_blank = self.conditions.is_empty() && !cluster.has_served;
        if self.is_down() || (is_blank && !view.any(pool::within(&meta.namespace, &meta.name))) {
            let stalled = any(&self.conditions, &["InfrastructureReady"], false).or(self.outage());
            cluster.faults.extend(stalled.filter(|it| !it.message.is_empty()).map(progress));
            let since = if cluster.has_served { self.outage().and_then(|it| it.since) } else { meta.created };
            (cluster.counts.ready, cluster.shortfall) = (Some(0), Some(Shortfall::since(since.map(Moment::reported))));
        }
        let listing = view.listing(&pool::DEPLOYMENT, None, &meta.namespace);
        cluster.gaps.extend((!listing.is_complete()).then(|| Gap {
            fact: "pools",
            message: format!("Its MachineDeployments were not listed. {}", listing.advice()),
            command: Some(format!("{} get {} -o yaml", kubectl(Some(&meta.namespace)), pool::DEPLOYMENT.resource)),
        }));
        vec![cluster]
    }
}
