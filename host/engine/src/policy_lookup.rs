use std::cell::Cell;
use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use unwedge_guard::{PolicyLookup, Proposal};
use unwedge_model::{Finding, Id, SubjectGraph, SubjectIndex};

use crate::engine::Judged;
use crate::{Policies, Queue};

/// A confirmation runs on the thread that admission needs. Each may take so long, and so may all of one step before it.
const CONFIRMING: Duration = Duration::from_millis(400);

/// The policies and their findings, lent to the desk.
pub(crate) struct EnginePolicies<'a> {
    pub policies: &'a Policies,
    pub graph: &'a Arc<SubjectGraph>,
    pub judged: &'a HashMap<Id, Judged>,
    pub now: Timestamp,
    pub confirming: Cell<Duration>,
}

impl EnginePolicies<'_> {
    /// The policy of this name that covers a subject.
    fn policy(&self, name: &str, subject: SubjectIndex) -> Option<&Queue> {
        let mut queues = self.policies.queues().iter();
        queues.find(|it| *it.policy.manifest().name == *name && it.policy.covers(&self.graph[subject]))
    }
}

impl PolicyLookup for EnginePolicies<'_> {
    fn finding(&self, policy: &str, subject: SubjectIndex) -> Option<Option<&Finding>> {
        let id = &self.graph[subject].id;
        let mut findings = self.judged.get(id).into_iter().flat_map(|judged| &judged.findings);
        // What it said before a change shows nothing of that change.
        self.policy(policy, subject).filter(|queue| !queue.owes(id))?;
        Some(findings.find(|(name, _)| **name == *policy).map(|(_, it)| it))
    }

    fn confirms(&self, proposal: &Proposal) -> Option<bool> {
        if self.confirming.get() > CONFIRMING {
            return None;
        }
        let began = Instant::now();
        let queue = self.graph.find(&proposal.subject.id).and_then(|index| self.policy(&proposal.author.policy, index));
        let is_confirmed = queue.is_some_and(|queue| queue.policy.confirms(proposal, self.graph, self.now, CONFIRMING));
        self.confirming.update(|spent| spent + began.elapsed());
        Some(is_confirmed)
    }
}
