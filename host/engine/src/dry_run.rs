//! Judges subjects that do not exist as they are shown, in a copy of the world. Nothing is remembered of it.

use std::sync::Arc;
use std::time::Instant;

use jiff::Timestamp;
use unwedge_model::{Finding, Slot, World};
use unwedge_sandbox::Failure;

use crate::Policy;
use crate::outcome::{failed, qualified};

/// A world as it would be, and the subjects that would have changed.
#[derive(Clone)]
pub struct DryRun {
    /// The copy.
    pub world: Arc<World>,
    /// The subjects to judge in it.
    pub slots: Vec<Slot>,
    /// The time to judge them at.
    pub now: Timestamp,
}

impl DryRun {
    /// Whether a policy covers any of its subjects.
    pub fn concerns(&self, policy: &Policy) -> bool {
        self.slots.iter().any(|&slot| policy.covers(&self.world[slot]))
    }

    /// What a policy says by a deadline, in an instance of its own. It stops at the first failure.
    pub fn judge(&self, policy: &Policy, deadline: Instant) -> Vec<(Slot, Finding)> {
        let (mut instance, mut said) = (policy.instance(), Vec::new());
        for &slot in self.slots.iter().filter(|&&slot| policy.covers(&self.world[slot])) {
            let answer = deadline.checked_duration_since(Instant::now()).ok_or(Failure::Timeout).and_then(|left| {
                instance.hurry(left);
                instance.evaluate(&self.world, slot, self.now)
            });
            match answer {
                Ok(finding) => {
                    said.extend(qualified(finding, &instance.take_reads(), &self.world, slot).map(|it| (slot, it)))
                }
                Err(failure) => {
                    said.push((slot, failed(&failure)));
                    break;
                }
            }
        }
        said
    }
}
