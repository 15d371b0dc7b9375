use jiff::{SignedDuration, Timestamp};
use unwedge_input::{Object, Problem};
use unwedge_model::{Blocker, Conditions, Fault, Hold, Id, Kind, Subject, Verb, lookup};

use super::cluster::{self, Setting};
use super::pool::{self, CONTROL_PLANE, DEPLOYMENT, MACHINE_POOL, Pool};
use super::set::{DEPLOYMENT_LABEL, SET, Set};
use super::{
    GROUP, PROVIDER, any, bootstrap, cluster_name, conditions, failure, health, infrastructure_blocker, is_paused, meta,
};
use crate::adapter::Body;
use crate::clouds;
use crate::credentials::Credentials;
use crate::kubernetes::{Claim, NODE, Node, Server, faults_of, nodes_of};
use crate::machines::{Owner, owner, stage};
use crate::record::{Meta, Record, Type, condition, hold, named};
use crate::view::{Tag, View, tag};

pub(super) static MACHINE: Type = Type::new(GROUP, "Machine", "machines.cluster.x-k8s.io", read).changeable();

/// A Node whose readiness last changed later than this after its machine was made is taken to have worked.
const LONGEST_START: SignedDuration = SignedDuration::from_mins(20);

struct Machine {
    api_version: String,
    cluster: Option<String>,
    owner: Option<Owner>,
    paused: bool,
    skips_remediation: bool,
    /// Annotations with which other controllers hold up its deletion.
    hooks: Vec<String>,
    /// The kind and name of its bootstrap config.
    config: Option<(String, String)>,
    is_bootstrapped: bool,
    is_launched: bool,
    server: Server,
    node: Option<String>,
    phase: Option<String>,
    zone: Option<String>,
    versions: Vec<(String, String)>,
    conditions: Conditions,
    failure: Vec<Fault>,
}

fn read(object: Object<'_>, _: &mut Credentials) -> Result<Option<Record>, Problem> {
    let (spec, status, meta) = (object.body.get("spec"), object.body.get("status"), meta(&MACHINE, object.body)?);
    let (annotations, config) =
        (object.body.get("metadata").get("annotations"), spec.get("bootstrap").get("configRef"));
    let (conditions, node) = (conditions(status)?, status.get("nodeRef").get("name").string()?);
    let is_done =
        |new, old| Ok::<_, Problem>(status.get("initialization").get(new).or(status.get(old)).flag()? == Some(true));
    let server = Server::read(&meta, spec.get("providerID"), status.get("addresses"))?;
    let is_launched =
        node.is_some() || server.id.is_some() || is_done("infrastructureProvisioned", "infrastructureReady")?;
    let keys = annotations.off_the_record().entries()?.into_iter().map(|(key, _)| key);
    let hooks = keys.filter(|key| key.contains(".delete.hook.machine.cluster.x-k8s.io") && annotations.has(key));
    let machine = Machine {
        api_version: object.api_version.to_lowercase(),
        cluster: cluster_name(object.body)?,
        owner: owner(object.body, &[SET.kind, CONTROL_PLANE.kind, MACHINE_POOL.kind])?,
        paused: is_paused(object.body, &conditions)?,
        skips_remediation: annotations.has("cluster.x-k8s.io/skip-remediation"),
        hooks: hooks.map(Into::into).collect(),
        config: config.get("kind").string()?.zip(config.get("name").string()?),
        is_bootstrapped: is_done("bootstrapDataSecretCreated", "bootstrapReady")? || is_launched,
        phase: status.get("phase").string()?,
        zone: spec.get("failureDomain").string()?,
        versions: named([("kubernetes", spec.get("version"))])?,
        failure: failure(status)?,
        is_launched,
        server,
        node,
        conditions,
    };
    Ok(meta.with(machine))
}

fn id(meta: &Meta, view: &View<'_>) -> Id {
    view.id(PROVIDER, Kind::Machine, &meta.namespace, &meta.name)
}

fn witness(namespace: &str, cluster: Option<&str>) -> Tag {
    tag(("node of capi cluster", namespace, cluster))
}

/// The tag on the machines of a cluster that have been given a Node.
pub(super) fn joined(namespace: &str, cluster: &str) -> Tag {
    tag(("capi machine joined", namespace, cluster))
}

fn controlling(namespace: &str, cluster: &str) -> Tag {
    tag(("capi control plane machine", namespace, cluster))
}

/// Node names repeat from cluster to cluster, so a name alone could be the management cluster's own.
pub(super) fn claim(meta: &Meta, node: &Node, view: &View<'_>) -> Option<Claim> {
    let (machine_meta, machine) =
        view.find::<Machine>(tag(("capi machine with node", &meta.name))).find(|(_, machine)| {
            match (&node.provider_id, &machine.server.id) {
                (Some(own), Some(wanted)) => own == wanted,
                _ => machine.cluster.is_some() && [&meta.origin, &node.cluster].contains(&&machine.cluster),
            }
        })?;
    let witness = witness(&machine_meta.namespace, machine.cluster.as_deref());
    Some(Claim {
        provider: PROVIDER,
        parent: id(machine_meta, view),
        cluster: machine.cluster.clone(),
        region: None,
        witness,
    })
}

pub(super) fn of_pool(pool: &str, view: &View<'_>) -> Vec<Subject> {
    view.find::<Machine>(tag(("capi machine of", pool))).map(|(meta, machine)| machine.build(meta, view).0).collect()
}

/// By its machines, if any is known.
pub(super) fn is_control_plane_down(namespace: &str, cluster: &str, view: &View<'_>) -> Option<bool> {
    let each =
        view.find::<Machine>(controlling(namespace, cluster)).map(|(meta, machine)| machine.progress(meta, view).ready);
    each.map(|ready| ready == Some(false)).min()
}

#[derive(Default)]
struct Progress {
    registered: Option<bool>,
    ready: Option<bool>,
    /// When its Node came, or stopped being ready.
    changed: Option<Timestamp>,
    has_worked: bool,
    /// Its Node has gone, and nothing says when.
    is_undated: bool,
    joined: Option<Timestamp>,
    region: Option<String>,
}

impl Machine {
    fn is_control_plane(&self, meta: &Meta) -> bool {
        lookup(&meta.labels, "cluster.x-k8s.io/control-plane").is_some()
            || self.owner.as_ref().is_some_and(|owner| owner.kind == CONTROL_PLANE.kind)
    }

    fn set<'a>(&self, meta: &Meta, view: &View<'a>) -> Option<(&'a Meta, &'a Set)> {
        let owner = self.owner.as_ref().filter(|owner| owner.kind == SET.kind)?;
        view.get(&SET, &meta.namespace, &owner.name).filter(|(set, _)| set.has_uid(owner.uid.as_deref()))
    }

    /// The type and name of its pool.
    fn pool(&self, meta: &Meta, view: &View<'_>) -> Option<(&'static Type, String)> {
        let labelled = lookup(&meta.labels, DEPLOYMENT_LABEL);
        let deployment = self.set(meta, view).map_or(labelled, |(_, set)| set.deployment.as_deref());
        let owner = || {
            let owner = self.owner.as_ref()?;
            Some((
                [&SET, &CONTROL_PLANE, &MACHINE_POOL].into_iter().find(|of| of.kind == owner.kind)?,
                owner.name.clone(),
            ))
        };
        deployment.map(|name| (&DEPLOYMENT, name.into())).or_else(owner)
    }

    /// What its controller, which can reach the workload cluster, says of its Node.
    fn reported(&self) -> Option<(bool, Option<Timestamp>)> {
        let own = ["NodeReady", "NodeHealthy"].into_iter().find_map(|name| condition(&self.conditions, name));
        let Some(it) = own else { return any(&self.conditions, &["Ready"], true).map(|it| (true, it.since)) };
        // The old condition is also false under disk or memory pressure.
        let is_only_pressed =
            it.name == "NodeHealthy" && it.message.contains("Pressure") && !it.message.contains("Ready");
        // A kubelet that has gone silent is down. A cluster that cannot be reached tells nothing.
        let is_silent = ["NodeReadyUnknown", "NodeConditionsFailed"].contains(&&*it.reason);
        Some((is_only_pressed || it.status.or(is_silent.then_some(false))?, it.since))
    }

    /// Whether its Node's `Ready` is unknown, and not false.
    fn is_silent(&self, meta: &Meta, view: &View<'_>) -> bool {
        let told = || ["NodeReady", "NodeHealthy"].into_iter().find_map(|name| condition(&self.conditions, name));
        let node = nodes_of(&id(meta, view), view).next();
        node.map_or_else(told, |(_, node)| node.readiness()).is_some_and(|it| it.status.is_none())
    }

    fn progress(&self, meta: &Meta, view: &View<'_>) -> Progress {
        if self.node.is_none() {
            return Progress { registered: Some(false), ready: Some(false), ..Progress::default() };
        }
        if let Some((node_meta, node)) = nodes_of(&id(meta, view), view).next() {
            let region = lookup(&node_meta.labels, "topology.kubernetes.io/region").map(str::to_lowercase);
            let (ready, stopped, joined) = (Some(node.is_ready()), node.stopped(node_meta), node_meta.created);
            let (changed, has_worked) = (stopped.or(joined), stopped.is_some());
            return Progress { registered: Some(true), ready, changed, has_worked, joined, region, is_undated: false };
        }
        let (ready, changed) = self.reported().unzip();
        let (cluster, changed) = (self.cluster.as_deref(), changed.flatten());
        let is_gone = self.conditions.iter().any(|it| ["NodeDeleted", "NodeNotFound"].contains(&&*it.reason))
            || view.listing(&NODE, cluster, "").is_its_own(witness(&meta.namespace, cluster));
        let (joined, changed) = (changed, changed.filter(|_| ready == Some(false)));
        let (ready, is_undated) = (if is_gone { Some(false) } else { ready }, is_gone && changed.is_none());
        let has_worked =
            is_undated || changed.zip(meta.created).is_some_and(|(at, made)| at.duration_since(made) > LONGEST_START);
        Progress { registered: Some(!is_gone), ready, changed, has_worked, is_undated, joined, region: None }
    }

    fn blockers(&self) -> Vec<Blocker> {
        // The later step first, since a drain that has timed out stays false.
        let draining = any(&self.conditions, &["VolumeDetachSucceeded", "DrainingSucceeded"], false);
        let told = any(&self.conditions, &["Deleting"], true).or(draining).into_iter().flat_map(|it| {
            let step = format!("{} {}", it.name, it.reason);
            let usual = [("Volume", "volume"), ("Hook", "hook"), ("Drain", "pod")]
                .into_iter()
                .find(|(sign, _)| step.contains(sign));
            Blocker::all_in(
                if it.message.is_empty() { &it.reason } else { &it.message },
                usual.map_or("other", |it| it.1),
            )
        });
        told.chain(self.hooks.iter().map(|hook| Blocker::new("hook", hook)))
            .chain(infrastructure_blocker(&self.conditions))
            .collect()
    }

    /// It, and its bootstrap config.
    fn build(&self, meta: &Meta, view: &View<'_>) -> (Subject, Option<Subject>) {
        let (progress, pool, set) = (self.progress(meta, view), self.pool(meta, view), self.set(meta, view));
        let (namespace, cluster) = (&*meta.namespace, self.cluster.as_deref());
        let pool_id = pool.as_ref().map(|(of, name)| pool::id(of, namespace, name, view));
        let mut machine = Subject {
            parent: pool_id.or(cluster.map(|name| cluster::id(namespace, name, view))),
            cluster: self.cluster.clone(),
            region: progress.region.or_else(|| self.server.region()),
            control_plane: self.is_control_plane(meta),
            opted_out: meta.opted_out || self.skips_remediation,
            phase: self.phase.clone(),
            conditions: self.conditions.clone(),
            has_served: progress.has_worked,
            last_joined: progress.joined.filter(|_| progress.ready == Some(true)),
            ..meta.subject(id(meta, view), PROVIDER, Kind::Machine)
        };
        let since = progress.changed.or(meta.created).filter(|_| !progress.is_undated);
        stage(&mut machine, [Some(self.is_launched), progress.registered, progress.ready], since);
        (machine.spec.zones, machine.spec.versions) = (self.zone.iter().cloned().collect(), self.versions.clone());
        let revision = self.owner.as_ref().filter(|owner| owner.kind == SET.kind).map(|owner| &owner.name);
        machine.note("revision", revision);
        machine.note("api-version", Some(&self.api_version));
        machine.verbs = if revision.is_some() { &[Verb::Replace] } else { &[] };
        machine.deletion.iter_mut().for_each(|deletion| _ = deletion.blockers.splice(..0, self.blockers()));

        let keeper = pool.and_then(|(of, name)| view.get::<Pool>(of, namespace, &name)).into_iter();
        for (meta, pool) in keeper.chain(set.map(|(meta, set)| (meta, &set.pool))) {
            hold(&mut machine, Hold::Paused, pool.paused);
            hold(&mut machine, Hold::Deleting, meta.deleted.is_some());
        }
        hold(&mut machine, Hold::Paused, self.paused);
        let setting = Setting::of(namespace, cluster, view);
        setting.apply(&mut machine);

        let config =
            self.config.as_ref().and_then(|it| bootstrap::prerequisite(&machine, it, self.is_bootstrapped, view));
        if progress.ready == Some(false) {
            machine.faults = faults_of(meta, view, clouds::classify);
            machine.faults.extend(config.iter().flat_map(|config| config.faults.clone()));
            let infrastructure = condition(&self.conditions, "InfrastructureReady")
                .filter(|it| it.status != Some(true) && !it.message.is_empty());
            machine
                .faults
                .extend(infrastructure.filter(|_| self.is_bootstrapped || config.is_none()).map(clouds::progress));
            let is_home = || view.listing(&NODE, cluster, "").is_its_own(witness(namespace, cluster));
            let is_sought = self.node.is_none() && (self.is_launched || is_home());
            machine.faults.extend(is_sought.then(|| self.server.unlinked(meta, is_home(), view)).flatten());

            // A health check starts its clock anew at each of these.
            let launched = any(&self.conditions, &["InfrastructureReady"], true).and_then(|it| it.since);
            let from = progress.changed.or(meta.created.max(launched).max(setting.initialized));
            let is_silent = self.node.as_ref().map(|_| self.is_silent(meta, view));
            let from = from.filter(|_| !self.skips_remediation);
            machine.expected_by = from.and_then(|from| health::deadline(meta, cluster, is_silent, from, view));
            machine.left_until = machine.expected_by;
        }
        machine.faults.extend(self.failure.clone());
        (machine, config)
    }
}

impl Body for Machine {
    fn tags(&self, meta: &Meta) -> Vec<Tag> {
        let (namespace, cluster) = (&meta.namespace, self.cluster.as_deref().unwrap_or_default());
        let with_node =
            self.node.iter().flat_map(|node| [tag(("capi machine with node", node)), joined(namespace, cluster)]);
        with_node.chain(self.is_control_plane(meta).then(|| controlling(namespace, cluster))).collect()
    }

    fn links(&self, meta: &Meta, view: &View<'_>) -> Vec<Tag> {
        let pool = self.pool(meta, view).map(|(of, name)| pool::id(of, &meta.namespace, &name, view));
        pool.iter().map(|pool| tag(("capi machine of", &**pool))).collect()
    }

    fn subjects(&self, meta: &Meta, view: &View<'_>) -> Vec<Subject> {
        let (machine, config) = self.build(meta, view);
        config.into_iter().chain([machine]).collect()
    }
}
