//! The desk's side of running beside other shards, and of answering an admission request.

use jiff::Timestamp;
use unwedge_model::{Action, Slot, Verb, World};

use super::Desk;
use crate::{Author, Case, Checks, Decision, Proposal, Said, Start, decide};

impl Desk {
    /// The plans that have started here, each with whether it counts.
    pub fn starts(&self) -> impl Iterator<Item = (Start, bool)> {
        self.started.iter().filter_map(|plan| {
            Some((Start::of(plan, plan.run.as_ref()?.began), plan.end().is_none_or(|end| !end.is_void)))
        })
    }

    /// Takes word of the plans that have started elsewhere.
    pub fn hear_of(&mut self, mut others: Vec<Start>) {
        others.retain(|other| self.started.iter().all(|own| own.id != other.plan));
        if std::mem::replace(&mut self.others, others) != self.others {
            self.doubt_all();
        }
    }

    /// What an open plan would be to the others, if nothing but its live read stands between it and its start.
    pub fn would_start(&self, id: &str, world: &World, now: Timestamp) -> Option<Start> {
        let plan = self.open.values().flatten().find(|plan| plan.id == id)?;
        let checks = Checks { confirmed: Some(true), live: None };
        let case = Case { approval: plan.approval.as_ref(), ..self.case(&plan.proposal, &checks, world, now) };
        (decide(&case) == Decision::ReadLive).then(|| Start::of(plan, now))
    }

    /// Whether a policy has the mode and the grant to refuse admission requests.
    pub fn could_deny(&self, author: &Author) -> bool {
        let ceiling = &self.rules.ceiling;
        ceiling.cap(author.mode) == crate::Mode::Enforce
            && ceiling.allows(Verb::Deny)
            && author.allow.contains(&Verb::Deny)
    }

    /// Whether a finding may refuse an admission request.
    pub fn denies(&self, world: &World, slot: Slot, said: Said<'_>, now: Timestamp) -> bool {
        let action = Action { verb: Verb::Deny.name().into(), target: None, change: None };
        let proposal = Proposal::new(world, slot, said, &action, &self.rules);
        proposal.is_some_and(|it| decide(&self.case(&it, &Checks::default(), world, now)) == Decision::Allow)
    }
}
