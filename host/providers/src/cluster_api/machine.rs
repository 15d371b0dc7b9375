use jiff::{SignedDuration, Timestamp};
use unwedge_input::{Diagnostic, Object};
use unwedge_model::{Blocker, Hold, Id, Kind, Link, Subject, Verb, lookup};

use super::cluster::{self, Setting};
use super::pool::{self, CONTROL_PLANE, DEPLOYMENT, MACHINE_POOL, Pool};
use super::set::{DEPLOYMENT_LABEL, SET, Set};
use super::{GROUP, PROVIDER, Status, cluster_name, health, infrastructure_blocker, is_paused, meta, roles};
use crate::adapter::{Body, Wanted};
use crate::catalog::INFRASTRUCTURE;
use crate::credentials::Credentials;
use crate::faults::{distinct, progress};
use crate::kubernetes::{Claim, DRAINING, NODE, Node, PROVIDER_ID, Server, drain, nodes_of, recent_faults};
use crate::linked::{Evidence, Linked, NO_STATUS, Reference, inherit_errors, namesake};
use crate::machines::{Owner, owner, stage};
use crate::record::{Meta, Record, Type, hold, named};
use crate::view::{Tag, View, tag};

pub(super) static MACHINE: Type = Type::new(GROUP, "Machine", "machines.cluster.x-k8s.io", read).changeable();

pub(super) struct Machine {
    api_version: String,
    pub cluster: Option<String>,
    owner: Option<Owner>,
    paused: bool,
    skips_remediation: bool,
    pub is_external_etcd: bool,
    /// Annotations with which other controllers hold up its deletion.
    hooks: Vec<String>,
    /// How long its controller waits for a drain, and then for volumes to detach, before it goes on regardless.
    timeouts: [Option<SignedDuration>; 2],
    /// When it began each of those.
    began: [Option<Timestamp>; 2],
    config: Option<Reference>,
    infrastructure: Option<Reference>,
    is_bootstrapped: bool,
    pub is_launched: bool,
    server: Server,
    pub node: Option<String>,
    phase: Option<String>,
    zone: Option<String>,
    versions: Vec<(String, String)>,
    pub status: Status,
}

fn read(object: Object<'_>, _: &mut Credentials) -> Result<Option<Record>, Diagnostic> {
    let (spec, status, meta) = (object.body.get("spec"), object.body.get("status"), meta(&MACHINE, object.body)?);
    let annotations = object.body.get("metadata").get("annotations");
    let (state, node) = (Status::read(status)?, status.get("nodeRef").get("name").string()?);
    let is_done =
        |new, old| Ok::<_, Diagnostic>(status.get("initialization").get(new).or(status.get(old)).flag()? == Some(true));
    let server = Server::read(&meta, spec.get("providerID"), status.get("addresses"))?;
    let is_launched =
        node.is_some() || server.id.is_some() || is_done("infrastructureProvisioned", "infrastructureReady")?;
    let keys = annotations.untracked().entries()?.into_iter().map(|(key, _)| key);
    let hooks = keys.filter(|key| key.contains(".delete.hook.machine.cluster.x-k8s.io") && annotations.has(key));
    let timeout =
        |key| Ok::<_, Diagnostic>(health::timeout(spec.get("deletion"), key)?.or(health::timeout(spec, key)?));
    let machine = Machine {
        api_version: object.api_version.to_lowercase(),
        cluster: cluster_name(object.body)?,
        owner: owner(object.body, &[SET.kind, CONTROL_PLANE.kind, MACHINE_POOL.kind])?,
        paused: is_paused(object.body, &state),
        skips_remediation: annotations.has("cluster.x-k8s.io/skip-remediation"),
        is_external_etcd: node.is_none()
            && (lookup(&meta.labels, "cluster.x-k8s.io/etcd-cluster").is_some()
                || owner(object.body, &["EtcdadmCluster"])?.is_some()),
        hooks: hooks.map(Into::into).collect(),
        timeouts: [timeout("nodeDrainTimeout")?, timeout("nodeVolumeDetachTimeout")?],
        began: [
            status.get("deletion").get("nodeDrainStartTime").time()?,
            status.get("deletion").get("waitForNodeVolumeDetachStartTime").time()?,
        ],
        config: Reference::read("bootstrap-config", spec.get("bootstrap").get("configRef"))?,
        infrastructure: Reference::read("infrastructure", spec.get("infrastructureRef"))?,
        is_bootstrapped: is_done("bootstrapDataSecretCreated", "bootstrapReady")? || is_launched,
        phase: status.get("phase").string()?,
        zone: spec.get("failureDomain").string()?,
        versions: named([("kubernetes", spec.get("version"))])?,
        status: state,
        is_launched,
        server,
        node,
    };
    Ok(meta.with(machine))
}

pub(super) fn id(meta: &Meta, view: &View<'_>) -> Id {
    view.id(PROVIDER, Kind::Machine, &meta.namespace, &meta.name)
}

pub(super) fn witness(namespace: &str, cluster: Option<&str>) -> Tag {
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

/// What the machines that serve a cluster's API say of it.
#[derive(Default)]
pub(super) struct ControlPlane {
    /// Whether none is ready, if any is known.
    pub has_none_ready: Option<bool>,
    /// Whether one may be serving the API all the same.
    pub may_serve: bool,
}

pub(super) fn control_plane(namespace: &str, cluster: &str, view: &View<'_>) -> ControlPlane {
    let serving = || view.find::<Machine>(controlling(namespace, cluster)).filter(|(meta, it)| it.serves_api(meta));
    let has_none_ready = serving().map(|(meta, it)| it.progress(meta, view).ready == Some(false)).min();
    let may_serve = has_none_ready == Some(true) && serving().any(|(meta, it)| it.may_serve(meta, view));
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
            pool::id(of, &meta.namespace, &name, view)
        }
        _ => id(meta, view),
    })
}

impl Machine {
    fn serves_api(&self, meta: &Meta) -> bool {
        roles(&meta.labels).0 || self.owner.as_ref().is_some_and(|owner| owner.kind == CONTROL_PLANE.kind)
    }

    fn is_control_plane(&self, meta: &Meta) -> bool {
        self.serves_api(meta) || roles(&meta.labels).1 || self.is_external_etcd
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

    fn blockers(&self) -> Vec<Blocker> {
        // The later step first, since a drain that has timed out stays false.
        let draining = self.status.any(&["VolumeDetachSucceeded", "DrainingSucceeded"], false);
        let told = self.status.any(&["Deleting"], true).or(draining).into_iter().flat_map(|it| {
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
            .chain(infrastructure_blocker(&self.status))
            .collect()
    }

    /// When its controller will give up on the step of its deletion that it is at, if it has a timeout for that.
    fn forced_at(&self, deleted: Timestamp, blockers: &[Blocker]) -> Option<Timestamp> {
        let [drain, detach] = self.timeouts.map(|it| it.filter(SignedDuration::is_positive));
        let began = |step: usize, name| self.began[step].or_else(|| self.status.any(&[name], false)?.since);
        let drained = || began(0, "DrainingSucceeded").unwrap_or(deleted).checked_add(drain?).ok();
        match blockers.first().map(|it| it.kind) {
            Some("pod" | "disruption-budget") | None => drained(),
            Some("volume") => {
                began(1, "VolumeDetachSucceeded").or_else(drained).unwrap_or(deleted).checked_add(detach?).ok()
            }
            Some(_) => None,
        }
    }

    /// Says what its deletion waits for, and gives the subjects of the Pods that are still on its Node.
    fn describe_deletion(&self, meta: &Meta, machine: &mut Subject, view: &View<'_>) -> Vec<Subject> {
        let (Some(deleted), Some(deletion)) = (meta.deleted, &mut machine.deletion) else { return Vec::new() };
        let blockers = self.blockers();
        machine.expected_by = self.forced_at(deleted, &blockers);
        let is_draining = blockers.first().is_none_or(|it| ["pod", "disruption-budget"].contains(&it.kind));
        deletion.blockers.splice(..0, blockers);
        match nodes_of(&machine.id, view).next().filter(|_| is_draining) {
            Some((node, _)) => drain(machine, node.origin.as_deref(), &node.name, view),
            // Pods on a Node of that name would be another cluster's.
            None => {
                machine.note(DRAINING, self.node.as_ref().filter(|_| is_draining));
                Vec::new()
            }
        }
    }

    /// The subjects of its bootstrap config and its infrastructure. A machine that is not ready takes on their errors.
    fn follow(&self, meta: &Meta, machine: &mut Subject, view: &View<'_>) -> Vec<Subject> {
        // In a manifest that was cut down for a report, the name that the two share has to do.
        let by_name = || {
            let (own, _) = view.only::<Linked>(namesake(&meta.namespace, &meta.name))?;
            let (kind, name, api_version) = (own.of.kind.into(), own.name.clone(), Some(own.of.group.into()));
            Some(Reference { role: "infrastructure", field: String::new(), kind, name, namespace: None, api_version })
        };
        let infrastructure = self.infrastructure.clone().or_else(by_name);
        machine.note(INFRASTRUCTURE, infrastructure.as_ref().map(|it| &it.kind));
        let is_short = machine.shortfall.is_some() && meta.deleted.is_none();
        let steps = [
            (&self.config, &["BootstrapConfigReady", "BootstrapReady"][..], !self.is_bootstrapped),
            (&infrastructure, &["InfrastructureReady"][..], true),
        ];
        let (mut all, mut waiting) = (Vec::new(), None);
        for (reference, mirrors, is_needed) in steps {
            let evidence = Evidence {
                is_awaited: is_short && is_needed,
                mirror: self.status.first(mirrors),
                said: &self.status.conditions,
            };
            let Some(reference) = reference else {
                let told = evidence.mirror.filter(|it| it.status != Some(true) && evidence.is_awaited);
                machine.faults.extend(told.map(progress));
                continue;
            };
            let mut links = reference.follow(machine, evidence, view);
            // A server that runs shows that its object has a controller, whatever was cut from the input.
            for link in links.iter_mut().filter(|_| self.is_launched) {
                link.faults.retain(|it| it.code.as_deref() != Some(NO_STATUS));
            }
            if reference.role == "bootstrap-config" {
                describe_config(&mut links, machine, self.is_bootstrapped);
            }
            waiting = waiting.or_else(|| links.first()?.faults.iter().find(|it| !it.is_error()).cloned());
            all.extend(links);
        }
        if is_short {
            inherit_errors(machine, &all);
            machine.faults.extend(waiting);
        }
        all
    }

    /// What its health checks mean for a machine that is not ready. They count from `from`.
    fn apply_checks(&self, meta: &Meta, machine: &mut Subject, from: Option<Timestamp>, view: &View<'_>) {
        let checks = health::selecting(&meta.namespace, self.cluster.as_deref(), &meta.labels, view);
        let is_silent = self.node.as_ref().map(|_| self.is_silent(meta, view));
        let from = from.filter(|_| !self.skips_remediation);
        machine.left_until = checks.iter().filter_map(|(_, check)| check.deadline(is_silent, from?)).max();
        machine.expected_by = machine.left_until;
        checks.iter().for_each(|(check, _)| machine.link(Link::CHECKED_BY, &health::id(check, view)));
        let is_marked = self.status.any(&["HealthCheckSucceeded", "OwnerRemediated"], false).is_some()
            || self.status.first(&["ExternallyRemediated"]).is_some();
        hold(machine, Hold::HealthCheck, is_marked || checks.iter().any(|(_, check)| check.forbids_replacing()));
    }

    /// It, and what it is linked to.
    fn build(&self, meta: &Meta, view: &View<'_>) -> (Subject, Vec<Subject>) {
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
            conditions: self.status.conditions.clone(),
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
        machine.note("control-plane", machine.control_plane.then_some(true));
        machine.verbs = if revision.is_some() { &[Verb::Replace] } else { &[] };

        let keeper = pool.and_then(|(of, name)| view.get::<Pool>(of, namespace, &name)).into_iter();
        for (own, pool) in keeper.chain(set.map(|(meta, set)| (meta, &set.pool))) {
            // Whoever paused a pool's controller has taken its machines in hand. Their deletion goes on all the same.
            hold(&mut machine, Hold::Paused, pool.paused && meta.deleted.is_none());
            hold(&mut machine, Hold::PoolPaused, pool.is_rollout_paused || (pool.paused && meta.deleted.is_some()));
            hold(&mut machine, Hold::Deleting, own.deleted.is_some());
        }
        hold(&mut machine, Hold::Paused, self.paused);
        let setting = Setting::of(namespace, cluster, view);
        setting.apply(&mut machine);

        let (mut links, is_short) = (self.follow(meta, &mut machine, view), progress.ready == Some(false));
        machine.faults.splice(..0, self.complaints(meta, !is_short, view));
        if is_short {
            machine.note(PROVIDER_ID, self.server.id.as_ref());
            machine.faults.extend(recent_faults(meta, &self.status.conditions, view));
            let is_home = || view.listing(&NODE, cluster, "").is_its_own(witness(namespace, cluster));
            let is_sought = self.node.is_none() && !self.is_external_etcd && (self.is_launched || is_home());
            machine.faults.extend(is_sought.then(|| self.server.unlinked(meta, is_home(), view)).flatten());
            // A health check starts its clock anew at each of these.
            let launched = self.status.any(&["InfrastructureReady"], true).and_then(|it| it.since);
            let from = progress.changed.or(meta.created.max(launched).max(setting.initialized));
            self.apply_checks(meta, &mut machine, from, view);
        }
        links.extend(self.describe_deletion(meta, &mut machine, view));
        machine.faults.extend(self.status.failure.clone());
        view.classify(&mut machine);
        machine.faults = distinct(std::mem::take(&mut machine.faults));
        (machine, links)
    }
}

/// Once its data is made, a config has done its work whatever becomes of it. Until then the machine waits on it.
fn describe_config(links: &mut Vec<Subject>, machine: &mut Subject, is_done: bool) {
    let Some(config) = links.first_mut() else { return };
    if is_done && config.exists != Some(true) {
        machine.links.retain(|link| link.to != config.id);
        return links.clear();
    }
    if is_done && config.deletion.is_none() {
        config.faults.clear();
    } else if !is_done {
        config.link("waiting", &machine.id);
    }
    config.counts.ready = Some((is_done || config.counts.ready == Some(1)).into());
    config.faults.iter_mut().filter(|it| it.class == "other").for_each(|it| it.class = "bootstrap-not-ready".into());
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

    fn wants(&self, meta: &Meta) -> Vec<Wanted> {
        let kinds = self.config.iter().chain(&self.infrastructure).filter_map(Reference::wanted);
        kinds.chain(self.node.clone().filter(|_| meta.deleted.is_some()).map(Wanted::Pods)).collect()
    }

    fn subjects(&self, meta: &Meta, view: &View<'_>) -> Vec<Subject> {
        let (machine, links) = self.build(meta, view);
        links.into_iter().chain([machine]).collect()
    }
}
