//! Adds to a finding what only its provider's adapter knows, so that the guard needs no provider.

use unwedge_guard::{MAX_ACTIONS, PolicyResult, ProposedAction, Rules};
use unwedge_model::{Finding, Procedure, SubjectGraph, SubjectIndex, Verb};
use unwedge_providers::{next_hints, procedure};

use crate::subject_findings::Provenance;

/// `is_incomplete` says whether some source has a listing that is stale or partial.
pub(crate) fn policy_result<'a>(
    graph: &SubjectGraph,
    subject: SubjectIndex,
    finding: &'a Finding,
    provenance: &'a Provenance,
    rules: &Rules,
    is_incomplete: bool,
) -> PolicyResult<'a> {
    let mut actions = Vec::new();
    for action in finding.actions.iter().take(MAX_ACTIONS) {
        let Some(target) = action.target.as_ref().map_or(Some(subject), |id| graph.find(id)) else { continue };
        let procedure = match Verb::named(&action.verb) {
            Some(verb) if verb.changes() => {
                procedure(graph, target, verb, &rules.waits, rules.may_restart(&provenance.author))
            }
            _ => Ok(Procedure::default()),
        };
        actions.push(ProposedAction { action, target, procedure, is_unproven: provenance.unproven.contains(action) });
    }
    let notifies = actions.iter().any(|proposed| proposed.action.verb == Verb::Notify.name());
    PolicyResult {
        author: &provenance.author,
        finding,
        actions,
        hints: if notifies { next_hints(graph, subject, finding) } else { Vec::new() },
        queried_in_part: provenance.queried && is_incomplete,
    }
}
