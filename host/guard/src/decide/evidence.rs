//! Rule 3: a change has to rest on what was observed, and not on what is stale or assumed.

use unwedge_model::{Effect, Subject, SubjectIndex, Verb, Verdict};

use super::input::DecisionInput;
use crate::refusal::Refusal;

pub(super) fn check_evidence(
    input: &DecisionInput<'_>,
    verb: Verb,
    subject: SubjectIndex,
    target: SubjectIndex,
) -> Vec<Refusal> {
    let mut refusals = Vec::new();
    if let Some(what) = unobserved(input, verb, subject, target) {
        refusals.push(Refusal::NotObserved { what });
    }
    if input.proposal.is_unproven {
        refusals.push(Refusal::TimeAssumed);
    }
    refusals
}

/// The first thing that the change depends on and that could not be observed.
fn unobserved(input: &DecisionInput<'_>, verb: Verb, subject: SubjectIndex, target: SubjectIndex) -> Option<String> {
    let DecisionInput { proposal, graph, .. } = *input;
    let mut involved = graph.upwards(subject).chain(graph.upwards(target));
    if let Some(kind) = involved.find_map(|index| unreliable_listing(&graph[index])) {
        Some(format!("the {kind} listing of its source is stale or partial"))
    } else if proposal.queried_in_part {
        Some("it queried all sources, and one is stale or partial".into())
    } else if proposal.verdict == Verdict::Unknown {
        Some("its verdict is unknown".into())
    } else if verb.effect() == Effect::RemovesMachines && graph[target].counts.ready.is_none() {
        Some("it is not known whether the target is ready".into())
    } else {
        None
    }
}

/// The kind of a stale or partial listing that a subject's facts come from.
fn unreliable_listing(subject: &Subject) -> Option<&'static str> {
    subject.stale_through.or(subject.doubt).or(subject.stale.then_some("object"))
}
