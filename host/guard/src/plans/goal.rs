//! Whether a plan has the result that it waits for.

use unwedge_model::{Goal, Hold, Id, Kind, SubjectGraph, Verdict};

use super::lookup::PolicyLookup;
use crate::proposal::Proposal;

/// The subject that shows whether a goal is met.
pub(super) fn subject_of<'a>(goal: &'a Goal, proposal: &'a Proposal) -> &'a Id {
    match goal {
        Goal::Cleared => &proposal.subject.id,
        Goal::Current { secret: id, .. } | Goal::Joined { pool: id, .. } => id,
        Goal::Serving { pool: id } | Goal::Released { pool: id } => id,
    }
}

/// `None` while that cannot be told.
pub(super) fn is_met(
    goal: &Goal,
    proposal: &Proposal,
    graph: &SubjectGraph,
    policies: &dyn PolicyLookup,
) -> Option<bool> {
    let index = graph.find(subject_of(goal, proposal))?;
    let subject = &graph[index];
    if subject.stale {
        return None;
    }
    match goal {
        Goal::Cleared => {
            // A pause or a deletion also softens a verdict, and cures nothing.
            if subject.holds.iter().any(|hold| *hold != Hold::Rollout) {
                return None;
            }
            match policies.finding(&proposal.author.policy, index)? {
                None => subject.doubt.is_none().then_some(true),
                Some(finding) if matches!(finding.verdict, Verdict::Unknown | Verdict::Error) => None,
                Some(finding) => Some(
                    (finding.verdict == Verdict::Ok || finding.verdict < proposal.verdict) && !proposal.is_in(finding),
                ),
            }
        }
        Goal::Current { replacing, .. } => {
            let is_wanted = subject
                .spec
                .revisions
                .iter()
                .all(|revision| revision.wanted.is_none() || revision.wanted == revision.actual);
            Some(subject.exists? && subject.uid.as_deref() != replacing.as_deref() && is_wanted)
        }
        Goal::Joined { newer_than, .. } => {
            let mut machines = graph.children(index, Kind::Machine).iter().map(|&index| &graph[index]);
            let has_joined = machines.any(|machine| machine.created > *newer_than && machine.counts.ready == Some(1));
            (has_joined || subject.doubt.is_none()).then_some(has_joined)
        }
        Goal::Serving { .. } => Some(subject.counts.ready? > 0),
        Goal::Released { .. } => Some(subject.counts.desired? == 0 && subject.counts.granted? == 0),
    }
}
