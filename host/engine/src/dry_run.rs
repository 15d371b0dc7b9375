//! Judges subjects as they would be after a request, in a copy of the graph. Nothing is remembered of it.

use std::sync::Arc;
use std::time::Instant;

use jiff::Timestamp;
use unwedge_model::{Finding, SubjectGraph, SubjectIndex};
use unwedge_sandbox::{Failure, Read};

use crate::outcome::{failed, qualified};
use crate::policy::Policy;

/// The graph as it would be, and the subjects that would have changed.
#[derive(Clone)]
pub struct DryRun {
    pub graph: Arc<SubjectGraph>,
    /// The subjects to judge in it.
    pub indexes: Vec<SubjectIndex>,
    /// The time to judge them at.
    pub now: Timestamp,
}

impl DryRun {
    /// Whether a policy covers any of its subjects.
    pub fn concerns(&self, policy: &Policy) -> bool {
        self.indexes.iter().any(|&index| policy.covers(&self.graph[index]))
    }

    /// The facts that a policy reads to judge a subject. `None` if it fails to by the deadline.
    pub fn reads(&self, policy: &Policy, index: SubjectIndex, deadline: Instant) -> Option<Vec<Read>> {
        let mut instance = policy.instance();
        instance.shorten_timeout(deadline.checked_duration_since(Instant::now())?);
        let (answer, trace) = instance.explain(&self.graph, index, self.now);
        answer.ok().map(|_| trace.reads)
    }

    /// What a policy says by a deadline, in an instance of its own. It stops at the first failure.
    pub fn judge(&self, policy: &Policy, deadline: Instant) -> Vec<(SubjectIndex, Finding)> {
        let mut instance = policy.instance();
        let mut findings = Vec::new();
        for &index in self.indexes.iter().filter(|&&index| policy.covers(&self.graph[index])) {
            let answer = deadline.checked_duration_since(Instant::now()).ok_or(Failure::Timeout).and_then(|left| {
                instance.shorten_timeout(left);
                instance.evaluate(&self.graph, index, self.now)
            });
            match answer {
                Ok(finding) => {
                    if let Some(finding) = qualified(finding, &instance.take_reads(), &self.graph, index) {
                        findings.push((index, finding));
                    }
                }
                Err(failure) => {
                    findings.push((index, failed(&failure)));
                    break;
                }
            }
        }
        findings
    }
}
