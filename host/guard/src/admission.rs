//! Whether a policy may refuse an admission request. That rests on the config alone, so any thread can ask.

use jiff::Timestamp;
use unwedge_model::{Action, Finding, Slot, Verb, World};

use crate::{Author, Case, Checks, Controls, Decision, Mode, Proposal, Rules, Said, decide};

impl Rules {
    /// Whether a policy has the mode and the grant to refuse admission requests.
    pub fn could_deny(&self, author: &Author) -> bool {
        self.ceiling.cap(author) == Mode::Enforce
            && self.ceiling.allows(Verb::Deny)
            && author.allow.contains(&Verb::Deny)
    }

    /// Whether a finding may refuse an admission request.
    pub fn denies(&self, world: &World, slot: Slot, author: &Author, finding: &Finding, now: Timestamp) -> bool {
        let said = Said { author, finding, unproven: &[], queried_in_part: false };
        let action = Action { verb: Verb::Deny.name().into(), target: None, change: None };
        Proposal::new(world, slot, said, &action, self).is_some_and(|proposal| {
            let case = Case {
                proposal: &proposal,
                approval: None,
                checks: &Checks::default(),
                world,
                rules: self,
                controls: &Controls::default(),
                started: &[],
                others: &[],
                halt: None,
                now,
            };
            decide(&case) == Decision::Allow
        })
    }
}
