//! Rules 1 and 2: what the plugin declares, the manifest grants and the config's ceiling allows.

use unwedge_model::{Effect, Subject, SubjectIndex, Verb};

use super::input::DecisionInput;
use crate::proposal::owner_of;
use crate::refusal::Refusal;
use crate::rules::Mode;

/// Rule 1.
pub(super) fn check_grants(input: &DecisionInput<'_>, verb: Verb, subject: &Subject) -> Vec<Refusal> {
    let DecisionInput { proposal, rules, controls, checks, now, .. } = *input;
    let author = &proposal.author;
    let dismissal = if verb.changes() { controls.dismissal(proposal) } else { None };
    let is_approved = input.approval.is_some_and(|approval| now < approval.until);

    let mut refusals = Vec::new();
    if !author.declared.contains(&proposal.verb) {
        refusals.push(Refusal::Undeclared);
    }
    if author.mode < required_mode(verb) {
        refusals.push(Refusal::Observe);
    }
    if !author.allow.contains(&verb) {
        refusals.push(Refusal::NotAllowed);
    }
    if let Some(policy) = subject.added_by.as_ref().filter(|policy| policy.as_str() != author.policy) {
        refusals.push(Refusal::MappingNotGranted { policy: policy.to_string() });
    }
    if verb.changes() && rules.ceiling.cap(author) == Mode::Approve && !is_approved && dismissal.is_none() {
        refusals.push(Refusal::NeedsApproval);
    }
    if checks.confirmed == Some(false) {
        refusals.push(Refusal::Unconfirmed);
    }
    if let Some(dismissal) = dismissal {
        refusals.push(Refusal::Dismissed { by: dismissal.by.clone() });
    }
    if let Err(why) = &proposal.procedure {
        refusals.push(Refusal::Impossible { why: why.to_string() });
    }
    refusals
}

/// Rule 2.
pub(super) fn check_ceiling(input: &DecisionInput<'_>, verb: Verb, target: SubjectIndex) -> Vec<Refusal> {
    let DecisionInput { proposal, rules, graph, .. } = *input;
    let required = required_mode(verb);
    let owner = &graph[owner_of(graph, target)];

    let mut refusals = Vec::new();
    if proposal.author.mode >= required && rules.ceiling.cap(&proposal.author) < required {
        refusals.push(Refusal::CeilingMode);
    }
    if !rules.ceiling.allows(verb) {
        refusals.push(Refusal::CeilingVerb);
    }
    if verb.effect() != Effect::Informs && !rules.ceiling.scope.fits_for_certain(owner) {
        refusals.push(Refusal::CeilingScope { place: place_of(owner) });
    }
    refusals
}

fn required_mode(verb: Verb) -> Mode {
    match verb.effect() {
        Effect::Informs => Mode::Observe,
        // Nobody can approve an admission request in time.
        Effect::Refuses => Mode::Enforce,
        Effect::Writes | Effect::RemovesMachines => Mode::Approve,
    }
}

fn place_of(subject: &Subject) -> String {
    let facts = [("cluster", &subject.cluster), ("region", &subject.region), ("namespace", &subject.namespace)];
    let known = facts.into_iter().filter_map(|(name, value)| Some(format!("{name} {}", value.as_ref()?)));
    known.collect::<Vec<_>>().join(", ")
}
