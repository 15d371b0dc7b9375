use std::cell::Cell;
use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use unwedge_guard::{PolicyLookup, Proposal};
use unwedge_model::{Finding, Id, SubjectGraph, SubjectIndex};

use crate::policies::Policies;
use crate::queue::Queue;
use crate::subject_findings::SubjectFindings;

/// A confirmation runs on the thread that admission needs. Each may take this long, and none begins once those of
/// the same step have taken this long together.
const CONFIRM_TIMEOUT: Duration = Duration::from_millis(400);

/// The policies and their findings, lent to the plan manager.
pub(crate) struct EnginePolicies<'a> {
    pub policies: &'a Policies,
    pub graph: &'a Arc<SubjectGraph>,
    pub judged: &'a HashMap<Id, SubjectFindings>,
    pub now: Timestamp,
    pub time_confirming: Cell<Duration>,
}

impl EnginePolicies<'_> {
    /// The policy of this name that covers a subject.
    fn policy(&self, name: &str, subject: SubjectIndex) -> Option<&Queue> {
        let mut queues = self.policies.queues().iter();
        queues.find(|queue| *queue.policy.manifest().name == *name && queue.policy.covers(&self.graph[subject]))
    }
}

impl PolicyLookup for EnginePolicies<'_> {
    fn finding(&self, policy: &str, subject: SubjectIndex) -> Option<Option<&Finding>> {
        let id = &self.graph[subject].id;
        let mut findings = self.judged.get(id).into_iter().flat_map(|judged| &judged.findings);
        // While the subject waits for the policy's answer, the last finding is out of date.
        self.policy(policy, subject).filter(|queue| !queue.owes(id))?;
        Some(findings.find(|(name, _)| **name == *policy).map(|(_, finding)| finding))
    }

    fn confirms(&self, proposal: &Proposal) -> Option<bool> {
        if self.time_confirming.get() > CONFIRM_TIMEOUT {
            return None;
        }
        let began = Instant::now();
        let queue = self.graph.find(&proposal.subject.id).and_then(|index| self.policy(&proposal.author.policy, index));
        let is_confirmed =
            queue.is_some_and(|queue| queue.policy.confirms(proposal, self.graph, self.now, CONFIRM_TIMEOUT));
        self.time_confirming.update(|spent| spent + began.elapsed());
        Some(is_confirmed)
    }
}
