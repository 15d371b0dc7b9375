//! Whether a policy may refuse an admission request. That rests on the config alone, so any thread can ask.

use jiff::Timestamp;
use unwedge_model::{Action, Finding, SubjectGraph, SubjectIndex, Verb};

use crate::{Checks, Controls, Decision, DecisionInput, Mode, PolicyGrants, PolicyResult, Proposal, Rules, decide};

impl Rules {
    /// Whether a policy has the mode and the grant to refuse admission requests.
    pub fn could_deny(&self, author: &PolicyGrants) -> bool {
        self.ceiling.cap(author) == Mode::Enforce
            && self.ceiling.allows(Verb::Deny)
            && author.allow.contains(&Verb::Deny)
    }

    /// Whether a finding may refuse an admission request.
    pub fn denies(
        &self,
        graph: &SubjectGraph,
        index: SubjectIndex,
        author: &PolicyGrants,
        finding: &Finding,
        now: Timestamp,
    ) -> bool {
        let said = PolicyResult { author, finding, unproven: &[], queried_in_part: false };
        let action = Action { verb: Verb::Deny.name().into(), target: None, change: None };
        Proposal::new(graph, index, said, &action, self).is_some_and(|proposal| {
            let case = DecisionInput {
                proposal: &proposal,
                approval: None,
                checks: &Checks::default(),
                graph,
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
