//! The one function that every action passes. The rules are numbered as in the manual.

mod budgets;
mod evidence;
mod grants;
mod holds;
mod input;
mod live;

pub use input::DecisionInput;
use unwedge_model::{Effect, Verb};

use crate::refusal::Refusal;

/// The guard's answer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Decision {
    /// The action may not start, for all of these reasons, in the order of the rules.
    Refuse(Vec<Refusal>),
    /// The caller has to ask a fresh instance of the plugin, and then call again.
    Confirm,
    /// The caller has to read the objects from their server, and then call again.
    ReadLive,
    Allow,
}

/// Whether an action may start now.
pub fn decide(input: &DecisionInput<'_>) -> Decision {
    let DecisionInput { proposal, graph, checks, .. } = *input;
    let Some(verb) = Verb::named(&proposal.verb) else {
        return Decision::Refuse(vec![Refusal::UnknownVerb]);
    };
    let (subject, target) = match (graph.find(&proposal.subject.id), graph.find(&proposal.target.id)) {
        (Some(subject), Some(target)) if graph.are_related(subject, target) => (subject, target),
        _ => return Decision::Refuse(vec![Refusal::Unrelated]),
    };

    let mut refusals = grants::check_grants(input, verb, &graph[subject]);
    refusals.extend(grants::check_ceiling(input, verb, target));
    if verb.changes() {
        refusals.extend(evidence::check_evidence(input, verb, subject, target));
        refusals.extend(holds::check_holds(input, subject, target));
        if verb.effect() == Effect::RemovesMachines {
            refusals.extend(holds::check_disruption(input, target));
        }
        refusals.extend(live::check_live(input));
        refusals.extend(budgets::check_limits(input, &graph[target]));
    }
    if verb.effect() != Effect::Refuses {
        refusals.extend(holds::check_silence(input, subject, target));
    }

    if !refusals.is_empty() {
        Decision::Refuse(refusals)
    } else if verb.changes() && checks.confirmed.is_none() {
        Decision::Confirm
    } else if verb.changes() && checks.live.is_none() {
        Decision::ReadLive
    } else {
        Decision::Allow
    }
}
