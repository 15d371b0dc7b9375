use jiff::Timestamp;
use unwedge_input::{Diagnostic, Object};
use unwedge_model::{Blocker, Condition, Fault, Gap, Hold, Id, Kind, Link, Moment, Shortfall, Subject};

use super::pool::{self, CONTROL_PLANE, Pool};
use super::{GROUP, PROVIDER, Status, infrastructure_blocker, is_paused, machine, meta};
use crate::adapter::{Body, Wanted};
use crate::catalog::INFRASTRUCTURE;
use crate::credentials::Credentials;
use crate::faults::{distinct, fault, progress};
use crate::hints::kubectl;
use crate::linked::{Evidence, Reference, inherit_errors};
use crate::record::{Meta, Record, Type, hold, named};
use crate::view::View;

pub(super) static CLUSTER: Type = Type::new(GROUP, "Cluster", "clusters.cluster.x-k8s.io", read);

const SIGNS_OF_LIFE: [&str; 3] = ["ControlPlaneInitialized", "ControlPlaneAvailable", "RemoteConnectionProbe"];

/// Its other reasons tell of a pause, a hook or an upgrade that waits its turn.
const TOPOLOGY_FAILURES: [&str; 3] = ["ReconcileFailed", "TopologyReconcileFailed", "ClusterClassNotReconciled"];

struct Cluster {
    status: Status,
    paused: bool,
    phase: Option<String>,
    initialized: Option<bool>,
    /// v1beta1's flag.
    ready: Option<bool>,
    /// Its class, its infrastructure and its control plane, in the order in which it needs them.
    references: Vec<Reference>,
    versions: Vec<(String, String)>,
    networks: Vec<(String, String)>,
}

fn read(object: Object<'_>, _: &mut Credentials) -> Result<Option<Record>, Diagnostic> {
    let (spec, status) = (object.body.get("spec"), object.body.get("status"));
    let (state, topology, mut networks) = (Status::read(status)?, spec.get("topology"), Vec::new());
    for role in ["pods", "services"] {
        let first = spec.get("clusterNetwork").get(role).get("cidrBlocks").items()?.next();
        networks.extend(first.map(|it| named([(role, it)])).transpose()?.into_iter().flatten());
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

pub(super) fn id(namespace: &str, name: &str, view: &View<'_>) -> Id {
    view.id(PROVIDER, Kind::Cluster, namespace, name)
}

impl Cluster {
    /// The condition by which its control plane is down. The old `ControlPlaneReady` is also false while it scales.
    fn outage(&self) -> Option<&Condition> {
        let old = || self.status.any(&["ControlPlaneReady"], false).filter(|_| self.ready != Some(true));
        let is_available = self.status.any(&["ControlPlaneAvailable"], true).is_some();
        self.status.any(&SIGNS_OF_LIFE, false).or_else(|| old().filter(|_| !is_available))
    }

    /// `may_serve` says that its API server runs although no Node of its control plane is ready.
    fn is_down(&self, may_serve: bool) -> bool {
        self.status.any(&SIGNS_OF_LIFE, false).is_some()
            || self.initialized == Some(false)
            || (!may_serve && (self.outage().is_some() || self.ready == Some(false)))
    }

    fn topology_failure(&self) -> Option<&Condition> {
        self.status.any(&["TopologyReconciled"], false).filter(|it| TOPOLOGY_FAILURES.contains(&&*it.reason))
    }

    /// For a control plane that is no pool of its own and is on its way to another size or spec: when it last moved.
    fn unfinished_control_plane(&self, meta: &Meta, view: &View<'_>) -> Option<Option<Timestamp>> {
        let (_, plane) = self.references.iter().find(|it| it.role == "control-plane")?.find(&meta.namespace, view)?;
        let since = plane.status.change_under_way()?.since;
        // While one of its machines goes, that deletion has the deadline.
        let machines = || machine::controlling_machines(&meta.namespace, &meta.name, view);
        machines().all(|it| it.deleted.is_none()).then(|| machines().filter_map(|it| it.created).max().max(since))
    }

    /// The subjects of what it names. It also needs its control plane's pools and machines, which stand by themselves.
    fn follow(
        &self,
        meta: &Meta,
        cluster: &mut Subject,
        [is_down, is_unfinished]: [bool; 2],
        view: &View<'_>,
    ) -> Vec<Subject> {
        let (said, mut links) = (self.status.with_older(), Vec::new());
        let mut members: Vec<_> = machine::of_control_plane(&meta.namespace, &meta.name, view).collect();
        for reference in &self.references {
            let (is_awaited, mirror) = match reference.role {
                "cluster-class" => (self.status.conditions.is_empty(), None),
                "infrastructure" => (
                    is_down && self.status.any(&["InfrastructureReady"], true).is_none(),
                    self.status.first(&["InfrastructureReady"]),
                ),
                _ if reference.of().is_some_and(|of| of.id() == CONTROL_PLANE.id())
                    && view.get::<Pool>(&CONTROL_PLANE, &meta.namespace, &reference.name).is_some() =>
                {
                    members.push(pool::id(&CONTROL_PLANE, &meta.namespace, &reference.name, view));
                    continue;
                }
                _ => (is_down || is_unfinished, self.status.first(&["ControlPlaneAvailable", "ControlPlaneReady"])),
            };
            links.extend(reference.follow(cluster, Evidence { is_awaited, mirror, said: &said }, view));
        }
        members.sort();
        members.dedup();
        members.iter().filter(|_| is_down || is_unfinished).for_each(|member| cluster.link(Link::NEEDS, member));
        links
    }
}

/// What a cluster means for its pools and machines.
#[derive(Default)]
pub(super) struct Setting {
    holds: Vec<Hold>,
    is_down: bool,
    /// Its API server runs, although no Node of its control plane is ready. So it is before a network plugin is there.
    may_serve: bool,
    /// When its control plane came up, before which no worker could join.
    pub up_since: Option<Timestamp>,
    /// The same for the first time, from which a health check counts.
    pub initialized: Option<Timestamp>,
    pub lacks_infrastructure: bool,
    /// The version that its control plane is to have, and whether it is still on its way there.
    pub version: Option<String>,
    pub is_upgrading: bool,
}

impl Setting {
    pub fn of(namespace: &str, name: Option<&str>, view: &View<'_>) -> Self {
        let Some(name) = name else { return Self::default() };
        let (plane, machines) =
            (pool::control_plane(namespace, name, view), machine::control_plane(namespace, name, view));
        let found = view.get::<Cluster>(&CLUSTER, namespace, name);
        let is_available = plane.is_some_and(|it| it.availability(true).is_some())
            || found.is_some_and(|(_, it)| {
                it.status.any(&["ControlPlaneAvailable", "RemoteConnectionProbe"], true).is_some()
            });
        let may_serve = is_available && machines.may_serve;
        let has_none_ready = machines.has_none_ready.or(plane.and_then(Pool::has_none_ready)) == Some(true);
        let own = Self {
            is_down: (has_none_ready && !may_serve) || plane.is_some_and(|it| it.availability(false).is_some()),
            may_serve,
            up_since: plane.and_then(|it| it.availability(true)?.since),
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
            is_upgrading: own.is_upgrading || topology.is_some_and(|it| it.reason.contains("Upgrad")),
            ..own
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
    fn wants(&self, _: &Meta) -> Vec<Wanted> {
        self.references.iter().filter_map(Reference::wanted).collect()
    }

    fn subjects(&self, meta: &Meta, view: &View<'_>) -> Vec<Subject> {
        let was_up = self.status.any(&["ControlPlaneInitialized", "ControlPlaneAvailable"], true).is_some();
        let mut cluster = Subject {
            cluster: Some(meta.name.clone()),
            conditions: self.status.conditions.clone(),
            phase: self.phase.clone(),
            has_served: was_up
                || self.initialized.max(self.ready) == Some(true)
                || view.any(machine::joined(&meta.namespace, &meta.name)),
            faults: self.status.failure.clone(),
            ..meta.subject(id(&meta.namespace, &meta.name, view), PROVIDER, Kind::Cluster)
        };
        (cluster.spec.versions, cluster.spec.networks) = (self.versions.clone(), self.networks.clone());
        cluster.note(INFRASTRUCTURE, self.references.iter().find(|it| it.role == "infrastructure").map(|it| &it.kind));
        hold(&mut cluster, Hold::Paused, self.paused);
        cluster.deletion.iter_mut().for_each(|it| it.blockers.extend(infrastructure_blocker(&self.status)));
        let hook = self.status.any(&["Deleting"], true).filter(|it| it.reason.contains("Hook"));
        cluster.deletion.iter_mut().for_each(|it| it.blockers.extend(hook.map(|it| Blocker::new("hook", &it.message))));
        // It answers for the workers that it holds up, whether or not its control plane's own object is known here.
        let is_blank = !cluster.has_served
            && self.status.first(&SIGNS_OF_LIFE).is_none()
            && self.status.first(&["Ready"]).is_none();
        let is_down = self.is_down(Setting::of(&meta.namespace, Some(&meta.name), view).may_serve)
            || (is_blank && !view.any(pool::within(&meta.namespace, &meta.name)));
        let unfinished = self.unfinished_control_plane(meta, view).filter(|_| !is_down);
        let links = self.follow(
            meta,
            &mut cluster,
            [is_down, unfinished.is_some()].map(|it| it && meta.deleted.is_none()),
            view,
        );
        let topology = self.topology_failure();
        cluster.faults.extend(topology.map(|it| fault(&it.reason, &it.message, it.since)));
        if is_down {
            inherit_errors(&mut cluster, &links);
            let stalled = self.status.any(&["InfrastructureReady"], false).or(self.outage());
            cluster.faults.extend(stalled.filter(|it| !it.message.is_empty()).map(progress));
            let since = if cluster.has_served { self.outage().and_then(|it| it.since) } else { meta.created };
            (cluster.counts.ready, cluster.shortfall) = (Some(0), Some(Shortfall::since(since.map(Moment::reported))));
        } else if let Some(failure) = topology {
            // Its pools keep their old specs, so nothing else shows that a change has not reached them.
            cluster.shortfall = Some(Shortfall::since(failure.since.map(Moment::reported)));
            cluster.note("lacks", Some("topology"));
        } else if let Some(since) = unfinished {
            (cluster.shortfall, cluster.last_joined) = (Some(Shortfall::since(since.map(Moment::reported))), since);
            hold(&mut cluster, Hold::Rollout, true);
            cluster.note("lacks", Some("control-plane"));
        }
        // A hook may hold a change for as long as it likes, but not because it fails.
        let held = self
            .status
            .any(&["TopologyReconciled"], false)
            .filter(|it| topology.is_none() && it.message.contains("hook"));
        cluster.faults.extend(held.map(progress).filter(Fault::is_error));
        cluster.faults = distinct(std::mem::take(&mut cluster.faults));
        let listing = view.listing(&pool::DEPLOYMENT, None, &meta.namespace);
        cluster.gaps.extend((!listing.is_complete()).then(|| Gap {
            fact: "pools",
            message: format!("Its MachineDeployments were not listed. {}", listing.advice()),
            command: Some(format!("{} get {} -o yaml", kubectl(Some(&meta.namespace)), pool::DEPLOYMENT.resource)),
        }));
        links.into_iter().chain([cluster]).collect()
    }
}
