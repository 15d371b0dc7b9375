//! The kinds that keep a number of machines, which all report alike.

use jiff::Timestamp;
use unwedge_input::{Diagnostic, Field, Object};
use unwedge_model::{Basis, Condition, Counts, Gap, Hold, Id, Kind, Moment, Shortfall, Subject};

use super::cluster::{self, Setting};
use super::machine::{self, MACHINE};
use super::set::{self, Set};
use super::template::Template;
use super::{GROUP, PROVIDER, Status, cluster_name, is_paused, meta, roles};
use crate::adapter::{Body, Wanted};
use crate::hints::kubectl;
use crate::linked::Reference;
use crate::machines::{pause, sum_up};
use crate::record::{Meta, Record, Type, condition, count, hold};
use crate::view::{Tag, View, tag};

pub(super) static DEPLOYMENT: Type =
    Type::new(GROUP, "MachineDeployment", "machinedeployments.cluster.x-k8s.io", |it, _| read(&DEPLOYMENT, it));
pub(super) static MACHINE_POOL: Type =
    Type::new(GROUP, "MachinePool", "machinepools.cluster.x-k8s.io", |it, _| read(&MACHINE_POOL, it));
pub(super) static CONTROL_PLANE: Type = Type::new(
    "controlplane.cluster.x-k8s.io",
    "KubeadmControlPlane",
    "kubeadmcontrolplanes.controlplane.cluster.x-k8s.io",
    |it, _| read(&CONTROL_PLANE, it),
);

pub(super) struct Pool {
    pub cluster: Option<String>,
    pub desired: u32,
    /// Its own controller leaves it alone.
    pub paused: bool,
    pub is_rollout_paused: bool,
    autoscaled: bool,
    is_unobserved: bool,
    phase: Option<String>,
    pub status: Status,
    pub template: Template,
    /// Of a control plane: the oldest version that its machines run.
    running_version: Option<String>,
    report: Option<Report>,
}

/// The controller's counts. It may leave a zero out, so an absent one is zero once any has been written.
struct Report {
    machines: u32,
    updated: Option<u32>,
    ready: u32,
}

fn read(of: &'static Type, object: Object<'_>) -> Result<Option<Record>, Diagnostic> {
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

/// Pools of two kinds can share a name.
pub(super) fn id(of: &Type, namespace: &str, name: &str, view: &View<'_>) -> Id {
    let place = if of.id() == DEPLOYMENT.id() { namespace.into() } else { format!("{namespace}/{}", of.kind) };
    view.id(PROVIDER, Kind::Pool, &place, name)
}

/// The tag on the pools of a cluster.
pub(super) fn within(namespace: &str, cluster: &str) -> Tag {
    tag(("capi pool in", namespace, cluster))
}

fn control_plane_of(namespace: &str, cluster: &str) -> Tag {
    tag(("capi control plane of", namespace, cluster))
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
        self.report.as_ref().is_some_and(|it| it.updated.is_some_and(|updated| updated < it.machines))
    }

    pub fn is_upgrading(&self) -> bool {
        self.is_updating()
            || self.running_version.as_deref().zip(self.version()).is_some_and(|(now, wanted)| now != wanted)
    }

    pub fn ready(&self) -> u32 {
        self.report.as_ref().map_or(0, |it| it.ready)
    }

    /// When its controller began to lack machines.
    fn scaling_since(&self, has_machines: bool) -> Option<Timestamp> {
        let told = self.status.any(&["ScalingUp"], true).or(self.status.any(&["ReplicasReady", "Resized"], false));
        // A MachinePool compares its status with itself, so only this changes until its first instance is there.
        told.or(self.status.any(&["InfrastructureReady"], false).filter(|_| !has_machines))?.since
    }

    /// The conditions in which its controller says that it will not take its next step.
    pub fn blocks(&self) -> impl Iterator<Item = &Condition> {
        let active = ["ScalingUp", "ScalingDown"].into_iter().filter_map(|name| self.status.any(&[name], true));
        active.filter(|it| it.message.contains("blocked"))
    }

    pub fn read(object: Field<'_>) -> Result<Self, Diagnostic> {
        let (spec, status, annotations) =
            (object.get("spec"), object.get("status"), object.get("metadata").get("annotations"));
        let places = [status.get("v1beta2"), status.get("deprecated").get("v1beta1")];
        let reported = |key| status.get(key).or(places[0].get(key)).or(places[1].get(key)).count();
        let is_counted =
            ["replicas", "readyReplicas", "unavailableReplicas"].map(reported).iter().any(|it| *it != Ok(None));
        let report = Report {
            machines: reported("replicas")?.unwrap_or_default(),
            updated: reported("upToDateReplicas")?.or(reported("updatedReplicas")?),
            ready: reported("readyReplicas")?.max(reported("availableReplicas")?).unwrap_or_default(),
        };
        let (state, observed) = (Status::read(status)?, status.get("observedGeneration").count()?);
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

    /// Sets its counts and its clock from its machines, its current set and its controller's word.
    fn measure(
        &self,
        meta: &Meta,
        pool: &mut Subject,
        machines: &[Subject],
        current: Option<(&Meta, &Set)>,
        view: &View<'_>,
    ) {
        let listing = view.listing(&MACHINE, None, &meta.namespace);
        // Most MachinePools have no Machines, whatever their size.
        let has_objects = meta.of.id() != MACHINE_POOL.id() || !machines.is_empty();
        let is_all = self.report.as_ref().is_none_or(|report| report.machines <= count(machines.iter()));
        let reported = self.report.as_ref().map(|report| report.ready).or((!has_objects).then_some(0));
        sum_up(pool, machines, has_objects && is_all && listing.is_complete(), reported);
        // The old machines keep the count full while the new set cannot make its first.
        let made = count(machines.iter().filter(|it| it.attribute("revision") == pool.attribute("revision")));
        let is_barren = |set: &Pool| {
            made.max(set.report.as_ref().map_or(0, |it| it.machines)) < set.desired
                && (set.report.is_some() || listing.is_complete())
        };
        let is_mixed = made < count(machines.iter().filter(|it| it.deletion.is_none()));
        let barren = current.filter(|(_, set)| is_mixed && is_barren(&set.pool));
        // A control plane takes each step of a rollout only once all its machines are well, and has no deadline for that.
        let is_busy = |it: &Subject| {
            it.deletion.is_some() || condition(&it.conditions, "Updating").is_some_and(|it| it.status == Some(true))
        };
        let under_way = self
            .status
            .change_under_way()
            .filter(|_| meta.of.id() == CONTROL_PLANE.id() && !machines.iter().any(is_busy));
        let moved = machines.iter().filter_map(|it| it.created).max().max(pool.last_joined);
        let blocked = under_way.map(|it| Shortfall::since(it.since.max(moved).map(Moment::reported)));
        pool.shortfall = pool.shortfall.or(barren.map(|_| Shortfall::since(None))).or(blocked);
        if pool.shortfall.is_none() {
            // A machine that is ready speaks for its own errors.
            pool.links.clear();
        }
        if let Some(shortfall) = &mut pool.shortfall {
            // With no machine to date it, the controller's own word on when it began to scale is the best there is.
            let scaling =
                current.and_then(|(_, set)| set.pool.scaling_since(true)).or(self.scaling_since(!machines.is_empty()));
            let scaling = scaling
                .filter(|_| machines.is_empty() || shortfall.since.is_none())
                .and_then(|at| pool.last_joined.max(Some(at)));
            let is_unmade = (machines.is_empty() && !pool.has_served) || (barren.is_some() && made == 0);
            let revised = current.and_then(|(set, _)| set.created).filter(|_| is_unmade);
            shortfall.since = scaling.map(Moment::reported).or(revised.map(Moment::assumed)).or(shortfall.since);
            // Its controller has not noticed the latest edit, which may be a moment old.
            let is_news = self.is_unobserved || self.status.any(&["ReplicasReady"], true).is_some();
            shortfall.since = shortfall.since.filter(|it| it.basis != Basis::Assumed || !is_news);
        }
        pool.gaps.extend(pool.counts.ready.is_none().then(|| Gap {
            fact: "ready",
            message: format!(
                "Its status has no counts, and its Machines were not listed or give no word of their Nodes. {}",
                listing.advice()
            ),
            command: Some(format!("{} get {} -o yaml", kubectl(Some(&meta.namespace)), MACHINE.resource)),
        }));
    }
}

impl Body for Pool {
    fn tags(&self, meta: &Meta) -> Vec<Tag> {
        let Some(cluster) = &self.cluster else { return Vec::new() };
        let own = (meta.of.id() == CONTROL_PLANE.id()).then(|| control_plane_of(&meta.namespace, cluster));
        own.into_iter().chain([within(&meta.namespace, cluster)]).collect()
    }

    fn wants(&self, _: &Meta) -> Vec<Wanted> {
        self.template.references.iter().filter_map(Reference::wanted).collect()
    }

    fn subjects(&self, meta: &Meta, view: &View<'_>) -> Vec<Subject> {
        let mut pool = Subject {
            parent: self.cluster.as_ref().map(|name| cluster::id(&meta.namespace, name, view)),
            cluster: self.cluster.clone(),
            phase: self.phase.clone(),
            conditions: self.status.conditions.clone(),
            counts: Counts { desired: Some(self.desired), granted: Some(self.desired), ..Counts::default() },
            ..meta.subject(id(meta.of, &meta.namespace, &meta.name, view), PROVIDER, Kind::Pool)
        };
        let machines = machine::of_pool(&pool.id, view);
        pool.control_plane = meta.of.id() == CONTROL_PLANE.id()
            || roles(&self.template.labels) != (false, false)
            || machines.iter().any(|it| it.control_plane);
        let sets = if meta.of.id() == DEPLOYMENT.id() { set::of_deployment(meta, view) } else { Vec::new() };
        let current = sets.last().copied();
        let newest = || machines.iter().max_by_key(|it| it.created)?.attribute("revision");
        pool.note("revision", current.map(|(set, _)| &*set.name).or_else(newest));
        pool.note("template", Some(&self.template.fingerprint));
        pool.note("autoscaled", self.autoscaled.then_some(true));
        pool.spec.versions.extend(self.version().map(|it| ("kubernetes".into(), it.into())));
        let is_mixed =
            machines.iter().any(|it| it.deletion.is_none() && it.attribute("revision") != pool.attribute("revision"));
        hold(&mut pool, Hold::Rollout, is_mixed || self.is_updating());
        // A pause below it explains its shortfall, unless a machine that is not paused is missing or lacking too.
        let lacking: Vec<_> = machines.iter().filter(|it| it.deletion.is_none() && it.shortfall.is_some()).collect();
        let is_full = count(machines.iter()) >= self.desired;
        let is_held = is_full && !lacking.is_empty() && lacking.iter().all(|it| it.holds.contains(&Hold::Paused));
        hold(&mut pool, Hold::Paused, self.paused || is_held || current.is_some_and(|(_, set)| set.pool.paused));

        self.measure(meta, &mut pool, &machines, current, view);
        let setting = Setting::of(&meta.namespace, self.cluster.as_deref(), view);
        setting.apply(&mut pool);
        let links = self.explain(meta, &mut pool, &machines, &sets, &setting, view);
        if self.is_rollout_paused {
            pause(&mut pool, !lacking.is_empty());
        }
        links.into_iter().chain([pool]).collect()
    }
}
