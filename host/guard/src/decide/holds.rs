//! Rule 4, and the silences of rule 9: reasons to leave a target alone.

use unwedge_model::{Hold, Kind, Link, Subject, SubjectGraph, SubjectIndex};

use super::input::DecisionInput;
use crate::refusal::Refusal;
use crate::time::after;

/// Rule 4, for every change.
pub(super) fn check_holds(input: &DecisionInput<'_>, subject: SubjectIndex, target: SubjectIndex) -> Vec<Refusal> {
    let DecisionInput { graph, now, .. } = *input;
    let mut refusals = Vec::new();

    let is_paused =
        |subject: &Subject| subject.holds.iter().any(|hold| matches!(hold, Hold::Paused | Hold::PoolPaused));
    if let Some(paused) = outermost(graph, target, is_paused) {
        refusals.push(Refusal::TargetPaused { name: paused.name.to_string() });
    }
    // The deletion of a machine would hang on an object whose controller leaves it alone.
    if !graph[target].holds.contains(&Hold::Paused) {
        let mut needed = graph.linked(target, Link::NEEDS).map(|index| &graph[index]);
        if let Some(paused) = needed.find(|link| link.kind == Kind::Prerequisite && link.holds.contains(&Hold::Paused))
        {
            refusals.push(Refusal::TargetPaused { name: paused.title() });
        }
    }
    if let Some(deleting) = outermost(graph, target, |subject| subject.holds.contains(&Hold::Deleting)) {
        refusals.push(Refusal::TargetDeleting { name: deleting.name.to_string() });
    }
    if graph[target].holds.contains(&Hold::ControlPlaneDown) {
        refusals.push(Refusal::ControlPlaneDown);
    }
    let opted_out = |index| outermost(graph, index, |subject| subject.opted_out);
    if let Some(annotated) = opted_out(target).or_else(|| opted_out(subject)) {
        refusals.push(Refusal::OptedOut { name: annotated.name.to_string() });
    }
    if let Some(until) = graph[target].left_until
        && now < until
    {
        refusals.push(Refusal::OwnTimeout { until });
    }
    refusals
}

/// Rule 4, for the verbs that take machines away.
pub(super) fn check_disruption(input: &DecisionInput<'_>, target: SubjectIndex) -> Vec<Refusal> {
    let DecisionInput { graph, rules, now, .. } = *input;
    let members = || [Kind::Machine, Kind::Node].into_iter().flat_map(|kind| graph.children(target, kind)).copied();
    let mut refusals = Vec::new();

    if members().chain([target]).any(|index| graph[index].counts.ready > Some(0)) {
        refusals.push(Refusal::Serving);
    }
    if members().chain(graph.upwards(target)).any(|index| graph[index].control_plane) {
        refusals.push(Refusal::ControlPlane);
    }
    if members().chain([target]).any(|index| graph[index].holds.contains(&Hold::HealthCheck)) {
        refusals.push(Refusal::HealthCheck);
    }
    if let Some(member) = members().find(|&index| graph[index].opted_out) {
        refusals.push(Refusal::OptedOut { name: graph[member].name.to_string() });
    }
    if let Some(rolling) = outermost(graph, target, |subject| subject.holds.contains(&Hold::Rollout)) {
        // Without a shortfall's clock, nothing can show that the rollout has stalled.
        let clock = rolling.shortfall.and_then(|shortfall| shortfall.clock());
        let last_progress = clock.map(|clock| rolling.last_joined.map_or(clock, |joined| joined.max(clock)));
        let until = last_progress.map(|at| after(at, rules.rollout_stalls_after));
        if until.is_none_or(|until| now < until) {
            refusals.push(Refusal::Rollout { until });
        }
    }
    refusals
}

/// The part of rule 9 that also stops notices.
pub(super) fn check_silence(input: &DecisionInput<'_>, subject: SubjectIndex, target: SubjectIndex) -> Option<Refusal> {
    let silence_of = |index| input.controls.silence(input.graph, index, &input.proposal.author.policy, input.now);
    let silence = silence_of(subject).or_else(|| silence_of(target))?;
    Some(Refusal::Silenced {
        by: silence.attribution.by.clone(),
        why: silence.attribution.reason.clone(),
        until: silence.until,
    })
}

/// Children inherit a hold, so the outermost subject that has one is where it was set.
fn outermost(graph: &SubjectGraph, index: SubjectIndex, has: impl Fn(&Subject) -> bool) -> Option<&Subject> {
    graph.upwards(index).map(|index| &graph[index]).filter(|subject| has(subject)).last()
}
