//! Judges subjects that do not exist as they are shown, in a copy of the world. Nothing is remembered of it.

use std::sync::Arc;
use std::time::Instant;

use jiff::Timestamp;
use unwedge_model::{Finding, SubjectGraph, SubjectIndex};
use unwedge_sandbox::Failure;

use crate::Policy;
use crate::outcome::{failed, qualified};

/// A world as it would be, and the subjects that would have changed.
#[derive(Clone)]
pub struct DryRun {
    /// The copy.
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

    /// What a policy says by a deadline, in an instance of its own. It stops at the first failure.
    pub fn judge(&self, policy: &Policy, deadline: Instant) -> Vec<(SubjectIndex, Finding)> {
        let (mut instance, mut said) = (policy.instance(), Vec::new());
        for &index in self.indexes.iter().filter(|&&index| policy.covers(&self.graph[index])) {
            let answer = deadline.checked_duration_since(Instant::now()).ok_or(Failure::Timeout).and_then(|left| {
                instance.hurry(left);
                instance.evaluate(&self.graph, index, self.now)
            });
            match answer {
                Ok(finding) => {
                    said.extend(qualified(finding, &instance.take_reads(), &self.graph, index).map(|it| (index, it)))
                }
                Err(failure) => {
                    said.push((index, failed(&failure)));
                    break;
                }
            }
        }
        said
    }
}
