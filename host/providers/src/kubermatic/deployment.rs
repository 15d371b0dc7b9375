use unwedge_input::{Diagnostic, Object};
use unwedge_model::{Counts, Gap, Hold, Kind, Link, Moment, Shortfall, Subject, Verb};

use super::machine::{self, MACHINE, Member};
use super::template::Template;
use super::{GROUP, PROVIDER, REVISION, annotation, meta, osm, set};
use crate::adapter::Body;
use crate::credentials::Credentials;
use crate::hints::kubectl;
use crate::kubernetes::{NODE, recent_faults};
use crate::linked::{inherit_errors, prerequisite};
use crate::machines::{FAULTS_KEPT, pause};
use crate::record::{Meta, Record, Type, count};
use crate::view::{View, all};

pub(super) static DEPLOYMENT: Type =
    Type::new(GROUP, "MachineDeployment", "machinedeployments.cluster.k8s.io", read).changeable();

pub(super) struct Deployment {
    pub revision: Option<String>,
    /// The name of its profile, without which OSM passes it over.
    pub profile: Option<String>,
    pub profile_namespace: Option<String>,
    template: Template,
    desired: u32,
    pub paused: bool,
    report: Option<Report>,
}

/// The controller's counts. It leaves a zero out, so an absent one is zero once any status has been written.
struct Report {
    machines: u32,
    updated: u32,
    ready: u32,
}

fn read(object: Object<'_>, credentials: &mut Credentials) -> Result<Option<Record>, Diagnostic> {
    let (spec, status) = (object.body.get("spec"), object.body.get("status"));
    let reported = |key| status.get(key).count().map(Option::unwrap_or_default);
    let report = Report {
        machines: reported("replicas")?,
        updated: reported("updatedReplicas")?,
        ready: reported("readyReplicas")?.max(reported("availableReplicas")?),
    };
    let deployment = Deployment {
        revision: annotation(object.body, REVISION)?,
        profile: annotation(object.body, "k8c.io/operating-system-profile")?,
        profile_namespace: annotation(object.body, "k8c.io/operating-system-profile-namespace")?,
        template: Template::read(spec.get("template").get("spec"), credentials)?,
        desired: spec.get("replicas").count()?.unwrap_or(1),
        paused: spec.get("paused").flag()?.unwrap_or_default(),
        report: (!status.entries()?.is_empty()).then_some(report),
    };
    Ok(meta(&DEPLOYMENT, object.body)?.with(deployment))
}

pub(super) fn machines_gap(fact: &'static str, deployment: &Meta, view: &View<'_>) -> Option<Gap> {
    let listing = view.listing(&MACHINE, None, &deployment.namespace);
    (!listing.is_complete()).then(|| Gap {
        fact,
        message: format!("Its Machines were not listed. {}", listing.advice()),
        command: Some(format!(
            "{} get {},{} -o yaml",
            kubectl(Some(&deployment.namespace)),
            set::SET.resource,
            MACHINE.resource
        )),
    })
}

impl Deployment {
    pub fn holds(&self, meta: &Meta) -> impl Iterator<Item = Hold> + use<> {
        let is_rolling = self.report.as_ref().is_some_and(|report| report.updated < report.machines);
        let holds = [(Hold::Rollout, is_rolling), (Hold::Deleting, meta.deleted.is_some())];
        holds.into_iter().filter_map(|(hold, applies)| applies.then_some(hold))
    }

    /// Whether its controller counts a machine that is not ready.
    pub fn reports_unready(&self) -> bool {
        self.report.as_ref().is_some_and(|report| report.ready < report.machines)
    }

    /// Since when its present revision has been wanted.
    pub fn revised(&self, meta: &Meta, view: &View<'_>) -> Option<Moment> {
        let current = self.revision.as_ref().and_then(|revision| set::at_revision(meta, revision, view));
        current.and_then(|set| set.created).map(Moment::reported).or(meta.created.map(Moment::assumed))
    }

    /// From its machines where all are there, and from the controller for the rest.
    fn count(&self, meta: &Meta, members: &[Member<'_>], view: &View<'_>) -> (Counts, Option<Gap>) {
        let asked = Counts { desired: Some(self.desired), granted: Some(self.desired), ..Counts::default() };
        let unlisted = machines_gap("ready", meta, view);
        let has_all =
            unlisted.is_none() && self.report.as_ref().is_none_or(|report| report.machines <= count(members.iter()));
        let sum = |stage: fn(&Counts) -> Option<u32>| {
            members.iter().map(|it| stage(&it.counts)).sum::<Option<u32>>().filter(|_| has_all)
        };
        let counts = Counts { launched: sum(|it| it.launched), registered: sum(|it| it.registered), ..asked };
        let no_nodes = || view.listing(&NODE, None, "").is_complete() && !view.any(all(&NODE, ""));
        let reported = self.report.as_ref().map(|report| report.ready);
        let ready = sum(|it| it.ready).or(reported).or_else(|| no_nodes().then_some(0));
        (Counts { ready, ..counts }, ready.is_none().then(|| unlisted.unwrap_or_else(|| machine::nodes_gap(view))))
    }

    /// Its current set, if that lacks machines and its controller says why. A refused machine leaves no other trace.
    fn failing_set(&self, meta: &Meta, pool: &mut Subject, members: &[Member<'_>], view: &View<'_>) -> Option<Subject> {
        let made = members.iter().filter(|it| it.revision == self.revision.as_deref());
        let own = set::current(meta, self.revision.as_deref(), view).filter(|_| count(made) < self.desired)?;
        let mut faults = self.template.classify(recent_faults(own, &[], view), view);
        let newest = machine::newest(meta, view);
        faults.retain(|it| it.repeated > newest);
        if faults.is_empty() {
            return None;
        }
        // The old machines keep the count full while the new set cannot make its first.
        pool.shortfall = pool.shortfall.or(Some(Shortfall::since(self.revised(meta, view))));
        let set = Subject { faults, ..prerequisite(pool, "machine-set", set::SET.kind, &own.name, Some(own), view) };
        pool.link(Link::NEEDS, &set.id);
        inherit_errors(pool, std::slice::from_ref(&set));
        Some(set)
    }

    fn shortfall(&self, meta: &Meta, pool: &Subject, members: &[Member<'_>], view: &View<'_>) -> Option<Shortfall> {
        // A rollout adds its new machine first, so it can stall while the old ones keep the count full.
        let is_surging = pool.holds.contains(&Hold::Rollout)
            && members.iter().any(|it| !it.has_registered && it.revision == self.revision.as_deref());
        let earliest = members.iter().filter_map(|it| it.shortfall?.since).min_by_key(|since| since.at);
        let has_nothing = members.is_empty() && pool.counts.ready == Some(0);
        let since = if has_nothing { self.revised(meta, view) } else { earliest };
        (pool.counts.is_short() || is_surging).then(|| Shortfall::since(since))
    }
}

impl Body for Deployment {
    fn subjects(&self, meta: &Meta, view: &View<'_>) -> Vec<Subject> {
        let members = machine::members(meta, view);
        let (counts, gap) = self.count(meta, &members, view);
        let mut faults: Vec<_> =
            members.iter().filter(|it| it.counts.ready != Some(1)).flat_map(|it| &it.faults).collect();
        faults.sort_by_key(|fault| (fault.at.is_none(), fault.at));
        let mut pool = Subject {
            counts,
            gaps: gap.into_iter().collect(),
            holds: self.holds(meta).collect(),
            faults: faults.into_iter().take(FAULTS_KEPT).cloned().collect(),
            has_served: counts.ready > Some(0),
            verbs: &[Verb::Nudge, Verb::Restart],
            last_joined: members.iter().filter_map(|member| member.joined).max(),
            ..meta.subject(view.id(PROVIDER, Kind::Pool, &meta.namespace, &meta.name), PROVIDER, Kind::Pool)
        };
        self.template.apply(&mut pool);
        pool.note("revision", self.revision.as_ref());
        let current = members.iter().filter(|it| it.counts.ready == Some(1) && it.revision == self.revision.as_deref());
        pool.note(crate::machines::CURRENT_READY, Some(current.count()));
        pool.shortfall = self.shortfall(meta, &pool, &members, view);
        let telling = members.iter().find(|it| it.counts.ready != Some(1) && !it.faults.is_empty());
        telling.into_iter().for_each(|machine| pool.link(Link::NEEDS, &machine.id));
        let set = self.failing_set(meta, &mut pool, &members, view);
        if self.paused {
            pause(&mut pool, members.iter().any(|it| it.shortfall.is_some()));
        }
        let mut subjects = osm::prerequisites(meta, self, &pool, &members, view);
        subjects.extend(set);
        subjects.push(pool);
        subjects
    }
}
