//! Builds a MachineDeployment's subject from its machines and its sets.

use unwedge_model::{Counts, Gap, Hold, Kind, Link, Shortfall, Subject, Verb};

use super::deployment::{Deployment, machines_gap};
use super::kinds::{PROVIDER, SET};
use super::machine::Member;
use super::{machine, osm, set};
use crate::adapter::{FAULTS_KEPT, Meta, NODE, Resource, View, count, inherit_errors, prerequisite, type_key};
use crate::adapters::kubernetes::recent_faults;
use crate::adapters::machines::{note_current_ready, pause};

impl Deployment {
    /// From its machines where all are there, and from the controller for the rest.
    fn count(&self, meta: &Meta, members: &[Member<'_>], view: &View<'_>) -> (Counts, Option<Gap>) {
        let asked = Counts { desired: Some(self.desired), granted: Some(self.desired), ..Counts::default() };
        let unlisted = machines_gap("ready", meta, view);
        let has_all =
            unlisted.is_none() && self.report.as_ref().is_none_or(|report| report.machines <= count(members.iter()));
        let sum = |stage: fn(&Counts) -> Option<u32>| {
            members.iter().map(|machine| stage(&machine.counts)).sum::<Option<u32>>().filter(|_| has_all)
        };
        let counts =
            Counts { launched: sum(|counts| counts.launched), registered: sum(|counts| counts.registered), ..asked };
        let no_nodes = || view.listing(&NODE, None, "").is_complete() && !view.any(type_key(&NODE, ""));
        let reported = self.report.as_ref().map(|report| report.ready);
        let ready = sum(|counts| counts.ready).or(reported).or_else(|| no_nodes().then_some(0));
        (Counts { ready, ..counts }, ready.is_none().then(|| unlisted.unwrap_or_else(|| machine::nodes_gap(view))))
    }

    /// Its current set, if that lacks machines and its controller says why. A refused machine leaves no other trace.
    fn failing_set(&self, meta: &Meta, pool: &mut Subject, members: &[Member<'_>], view: &View<'_>) -> Option<Subject> {
        let made = members.iter().filter(|machine| machine.revision == self.revision.as_deref());
        let own = set::current(meta, self.revision.as_deref(), view).filter(|_| count(made) < self.desired)?;
        let mut faults = self.template.classify(recent_faults(own, &[], view), view);
        let newest = machine::newest(meta, view);
        faults.retain(|fault| fault.repeated > newest);
        if faults.is_empty() {
            return None;
        }
        // The old machines keep the count full while the new set cannot make its first.
        pool.shortfall = pool.shortfall.or(Some(Shortfall::since(self.revised(meta, view))));
        let set = Subject {
            faults: faults.into(),
            ..prerequisite(pool, "machine-set", SET.kind, &own.name, Some(own), view)
        };
        pool.link(Link::NEEDS, &set.id);
        inherit_errors(pool, std::slice::from_ref(&set));
        Some(set)
    }

    fn shortfall(&self, meta: &Meta, pool: &Subject, members: &[Member<'_>], view: &View<'_>) -> Option<Shortfall> {
        // A rollout adds its new machine first, so it can stall while the old ones keep the count full.
        let is_surging = pool.holds.contains(&Hold::Rollout)
            && members.iter().any(|machine| !machine.has_registered && machine.revision == self.revision.as_deref());
        let earliest = members.iter().filter_map(|machine| machine.shortfall?.since).min_by_key(|since| since.at);
        let has_nothing = members.is_empty() && pool.counts.ready == Some(0);
        let since = if has_nothing { self.revised(meta, view) } else { earliest };
        (pool.counts.is_short() || is_surging).then(|| Shortfall::since(since))
    }
}

impl Resource for Deployment {
    fn subjects(&self, meta: &Meta, view: &View<'_>) -> Vec<Subject> {
        let members = machine::members(meta, view);
        let (counts, gap) = self.count(meta, &members, view);
        let mut faults: Vec<_> = members
            .iter()
            .filter(|machine| machine.counts.ready != Some(1))
            .flat_map(|member| &member.faults)
            .collect();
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
        let has_joined =
            |machine: &&Member<'_>| machine.counts.ready == Some(1) && machine.revision == self.revision.as_deref();
        note_current_ready(&mut pool, count(members.iter().filter(has_joined)));
        pool.shortfall = self.shortfall(meta, &pool, &members, view);
        let informative = members.iter().find(|machine| machine.counts.ready != Some(1) && !machine.faults.is_empty());
        if let Some(machine) = informative {
            pool.link(Link::NEEDS, &machine.id);
        }
        let set = self.failing_set(meta, &mut pool, &members, view);
        if self.paused {
            pause(&mut pool, members.iter().any(|machine| machine.shortfall.is_some()));
        }
        let mut subjects = osm::prerequisites(meta, self, &pool, &members, view);
        subjects.extend(set);
        subjects.push(pool);
        subjects
    }
}
