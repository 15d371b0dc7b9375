//! Whether a policy may refuse an admission request. That rests on the config alone, so any thread can ask.

use jiff::Timestamp;
use unwedge_model::{Action, Finding, Procedure, SubjectGraph, SubjectIndex, Verb};

use crate::controls::Controls;
use crate::decide::{Decision, DecisionInput, decide};
use crate::plan::Checks;
use crate::proposal::{PolicyResult, Proposal, ProposedAction};
use crate::rules::{Mode, PolicyGrants, Rules};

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
        let result = PolicyResult { author, finding, actions: Vec::new(), hints: Vec::new(), queried_in_part: false };
        let deny = ProposedAction {
            action: &Action { verb: Verb::Deny.name().into(), target: None, change: None },
            target: index,
            procedure: Ok(Procedure::default()),
            is_unproven: false,
        };
        let input = DecisionInput {
            proposal: &Proposal::new(graph, index, &result, &deny),
            approval: None,
            checks: &Checks::default(),
            graph,
            rules: self,
            controls: &Controls::default(),
            started: &[],
            peer_plans: &[],
            halt: None,
            now,
        };
        decide(&input) == Decision::Allow
    }
}
