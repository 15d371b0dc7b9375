use jiff::{SignedDuration, Timestamp};
use unwedge_input::{Diagnostic, Object};
use unwedge_model::{Counts, Fault, Gap, Hold, Id, Kind, Link, Moment, Shortfall, Subject, Verb};

use super::deployment::Deployment;
use super::kinds::{DEPLOYMENT, MACHINE, PROVIDER, SET, meta};
use super::set::Set;
use super::template::Template;
use crate::adapter::{
    Claim, KnownTypes, Meta, NODE, NodeIdentity, Owner, PROVIDER_ID, ReadContext, Record, Resource, View, Wanted,
    condition, conditions, hold, owner, terminal,
};
use crate::adapters::kubernetes::{Server, blockers_of, drain, faults_of, nodes_of};
use crate::key::{IndexKey, index_key};

/// After this, machine-controller by default deletes a machine with whatever Pods are left.
const EVICTS_FOR: SignedDuration = SignedDuration::from_hours(2);
const OWN_NODES: &str = "node of a kubermatic machine";

pub(super) struct Machine {
    owner: Option<Owner>,
    template: Template,
    node: Option<String>,
    /// Its controller clears the reference to a Node that has gone, and keeps this.
    was_ready: bool,
    has_instance: bool,
    server: Server,
    failure: Vec<Fault>,
}

pub(super) fn read(object: Object<'_>, context: &mut ReadContext<'_>) -> Result<Option<Record>, Diagnostic> {
    let spec = object.body.get("spec");
    let status = object.body.get("status");
    let meta = meta(&MACHINE, object.body)?;
    let machine = Machine {
        owner: owner(object.body, &[SET.kind])?,
        template: Template::read(spec, context.credentials)?,
        node: status.get("nodeRef").get("name").string()?,
        was_ready: condition(&conditions(status.get("conditions"))?, "Ready")
            .is_some_and(|condition| condition.status == Some(true)),
        has_instance: status.get("addresses").items()?.next().is_some() || spec.get("providerID").text()?.is_some(),
        server: Server::read(&meta, spec.get("providerID"), status.get("addresses"))?,
        failure: terminal(status.get("errorReason").string()?, status.get("errorMessage").string()?),
    };
    Ok(meta.with(machine))
}

pub(super) fn claim(&NodeIdentity { meta: node, .. }: &NodeIdentity<'_>, view: &View<'_>) -> Option<Claim> {
    let (meta, machine) = view.find::<Machine>(index_key(("machine with node", &*node.name))).next()?;
    let region = machine.template.region();
    let pool = machine.deployment(meta, view).map(|(own, _)| view.id(PROVIDER, Kind::Pool, &own.namespace, &own.name));
    Some(Claim {
        provider: PROVIDER,
        parent: id(meta, view),
        pool,
        cluster: None,
        region: region.map(Into::into),
        listed_key: index_key(OWN_NODES),
    })
}

fn id(meta: &Meta, view: &View<'_>) -> Id {
    view.id(PROVIDER, Kind::Machine, &meta.namespace, &meta.name)
}

fn of(deployment: &Meta) -> IndexKey {
    index_key(("machine of deployment", &deployment.namespace, &deployment.name))
}

/// A deployment's machines, less those on their way out.
pub(super) fn members<'a>(deployment: &Meta, view: &View<'a>) -> Vec<Member<'a>> {
    let staying = view.find::<Machine>(of(deployment)).filter(|(meta, _)| meta.deleted.is_none());
    staying.map(|(meta, machine)| machine.member(meta, view)).collect()
}

/// When the newest of a deployment's machines was made.
pub(super) fn newest(deployment: &Meta, view: &View<'_>) -> Option<Timestamp> {
    view.find::<Machine>(of(deployment)).filter_map(|(meta, _)| meta.created).max()
}

pub(super) fn nodes_gap(view: &View<'_>) -> Gap {
    let message = format!("Its Nodes were not listed. {}", view.listing(&NODE, None, "").advice());
    Gap { fact: "ready", message, command: Some("kubectl get nodes -o yaml".into()) }
}

/// How far one machine has come.
pub(super) struct Member<'a> {
    pub id: Id,
    pub counts: Counts,
    pub shortfall: Option<Shortfall>,
    pub joined: Option<Timestamp>,
    /// Whether it has been given a Node, which may since have gone.
    pub has_registered: bool,
    pub has_served: bool,
    /// The revision of its set, which is the one that machine-controller wants of the bootstrap secret.
    pub revision: Option<&'a str>,
    pub faults: Vec<Fault>,
}

impl Machine {
    fn set<'a>(&self, meta: &Meta, view: &View<'a>) -> Option<&'a Set> {
        let owner = self.owner.as_ref()?;
        view.get(&SET, &meta.namespace, &owner.name)
            .filter(|(set, _)| set.has_uid(owner.uid.as_deref()))
            .map(|(_, set)| set)
    }

    fn deployment<'a>(&self, meta: &Meta, view: &View<'a>) -> Option<(&'a Meta, &'a Deployment)> {
        let (name, uid) = match self.set(meta, view) {
            Some(set) => set.owner.as_ref().map(|owner| (&*owner.name, owner.uid.as_deref()))?,
            // A set is named after its deployment and the hash of its template.
            None => (self.owner.as_ref()?.name.rsplit_once('-')?.0, None),
        };
        view.get(&DEPLOYMENT, &meta.namespace, name).filter(|(deployment, _)| deployment.has_uid(uid))
    }

    fn member<'a>(&self, meta: &Meta, view: &View<'a>) -> Member<'a> {
        let id = id(meta, view);
        let node = nodes_of(&id, view).next();
        let is_gone = || {
            let listing = view.listing(&NODE, None, "");
            let has_other_evidence =
                || self.deployment(meta, view).is_some_and(|(_, deployment)| deployment.reports_unready());
            listing.is_declared_complete()
                || view.saw_deleted(&NODE, "", self.node.as_deref())
                || (listing.is_complete_given(index_key(OWN_NODES)) && has_other_evidence())
        };
        let (registered, ready, since) = match node {
            Some((node_meta, node)) => {
                (Some(1), Some(node.is_ready().into()), node.stopped(node_meta).or(meta.created))
            }
            None if self.node.is_none() => (Some(0), Some(0), meta.created.filter(|_| !self.was_ready)),
            // Its Node has gone, and nothing says when.
            None if is_gone() => (Some(0), Some(0), None),
            None => (None, None, None),
        };
        let launched = Some((self.has_instance || self.node.is_some()).into());
        // Warnings outlive their cause by an hour.
        let mut faults = if ready == Some(0) { faults_of(meta, view) } else { Vec::new() };
        faults.sort_by_key(|fault| fault.at);
        // A machine that has its Node has got past all that its controller warned of.
        if let Some(fault) = node.and_then(|(_, node)| node.unready_fault()) {
            faults = vec![fault];
        }
        if self.node.is_none() {
            faults.extend(self.server.unlinked(meta, true, view));
        }
        faults.extend(self.failure.clone());
        let mut faults = self.template.classify(faults, view);
        let revision = self.set(meta, view).and_then(|set| set.revision.as_deref());
        for fault in faults.iter_mut().filter(|fault| fault.class == "bootstrap-not-ready") {
            let current = self.deployment(meta, view).and_then(|(_, deployment)| deployment.revision.as_deref());
            if revision.zip(current).is_some_and(|(own, current)| own != current) {
                fault.message += " (the machine is of an older MachineSet, so a new secret would not help it)";
            }
        }
        Member {
            id,
            counts: Counts { desired: Some(1), granted: Some(1), launched, registered, ready },
            shortfall: (ready == Some(0)).then(|| Shortfall::since(since.map(Moment::reported))),
            joined: node.filter(|_| ready == Some(1)).and_then(|(node, _)| node.created),
            has_registered: self.node.is_some(),
            has_served: node.map_or(self.was_ready, |(meta, node)| node.is_ready() || node.stopped(meta).is_some()),
            revision,
            faults,
        }
    }
}

impl Resource for Machine {
    fn keys(&self, _: &Meta) -> Vec<IndexKey> {
        self.node.as_deref().map(|node| index_key(("machine with node", node))).into_iter().collect()
    }

    fn derived_keys(&self, meta: &Meta, view: &View<'_>) -> Vec<IndexKey> {
        self.deployment(meta, view).map(|(deployment, _)| of(deployment)).into_iter().collect()
    }

    fn wants(&self, meta: &Meta, _: &KnownTypes) -> Vec<Wanted> {
        self.node.clone().filter(|_| meta.deleted.is_some()).map(Wanted::Pods).into_iter().collect()
    }

    fn subjects(&self, meta: &Meta, view: &View<'_>) -> Vec<Subject> {
        let member = self.member(meta, view);
        let mut machine = Subject {
            counts: member.counts,
            shortfall: member.shortfall,
            has_served: member.has_served,
            last_joined: member.joined,
            faults: member.faults.into(),
            gaps: if member.counts.ready.is_none() { [nodes_gap(view)].into() } else { Default::default() },
            ..meta.subject(member.id, PROVIDER, Kind::Machine)
        };
        self.template.apply(&mut machine);
        if let Some(deletion) = &mut machine.deletion {
            deletion.blockers.extend(blockers_of(meta, view));
        }
        machine.note("revision", member.revision);
        machine.note(PROVIDER_ID, self.server.id.as_ref().filter(|_| machine.shortfall.is_some()));
        // machine-controller itself deletes a machine whose instance has not joined by then.
        let joining_since = meta.created.filter(|_| self.has_instance && self.node.is_none());
        machine.left_until = joining_since.and_then(|since| since.saturating_add(view.settings.join_timeout).ok());
        machine.verbs = if self.set(meta, view).is_some() { &[Verb::Nudge, Verb::Replace] } else { &[Verb::Nudge] };
        if let Some((parent, deployment)) = self.deployment(meta, view) {
            machine.parent = Some(view.id(PROVIDER, Kind::Pool, &parent.namespace, &parent.name));
            for inherited in deployment.holds(parent) {
                hold(&mut machine, inherited, true);
            }
            hold(&mut machine, Hold::PoolPaused, deployment.paused);
        }
        // Its controller evicts nothing from a Node that is not ready, and warns only of what comes after the drain.
        let is_draining =
            meta.deleted.is_some() && machine.counts.ready != Some(0) && blockers_of(meta, view).is_empty();
        let node = self.node.as_ref().filter(|_| is_draining);
        let pods = node.map(|name| drain(&mut machine, meta.origin.as_deref(), name, view));
        if machine.links.iter().any(|link| link.relation == Link::BLOCKED_BY) {
            machine.expected_by = meta.deleted.and_then(|at| at.checked_add(EVICTS_FOR).ok());
        }
        pods.into_iter().flatten().chain([machine]).collect()
    }
}
