//! The one function that every action passes. Rules 1 to 5 are here, and the brakes, 6 to 9, beside it.

use jiff::Timestamp;
use unwedge_model::{
    Effect, Hold, Kind, Link, LiveObject, StepKind, Subject, SubjectGraph, SubjectIndex, Verb, Verdict,
};

use crate::proposal::owner_of;
use crate::{Approval, Controls, Mode, PeerPlan, Plan, Proposal, Refusal, Rules, after, brakes};

/// All that a decision rests on.
#[derive(Clone, Copy)]
pub struct DecisionInput<'a> {
    /// What is asked.
    pub proposal: &'a Proposal,
    /// A person's consent to it.
    pub approval: Option<&'a Approval>,
    /// The answers to the checks that were asked for.
    pub checks: &'a Checks,
    /// Every subject.
    pub graph: &'a SubjectGraph,
    /// The config.
    pub rules: &'a Rules,
    /// What operators have said.
    pub controls: &'a Controls,
    /// The plans that have started, in that order.
    pub started: &'a [Plan],
    /// Those of other shards.
    pub others: &'a [PeerPlan],
    /// Why the host itself can start nothing now.
    pub halt: Option<&'a str>,
    /// The time.
    pub now: Timestamp,
}

/// What costs too much to find out for every proposal. `None` has not been asked.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Checks {
    /// Whether a fresh instance proposes the same.
    pub confirmed: Option<bool>,
    /// Each checked object as its server has it, or why that cannot be told.
    pub live: Option<Result<Vec<Option<LiveObject>>, String>>,
}

/// The guard's answer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Decision {
    /// No, for all of these reasons, in the order of the rules.
    Refuse(Vec<Refusal>),
    /// Ask a fresh instance, and then again.
    Confirm,
    /// Read the objects live, and then ask again.
    ReadLive,
    /// Yes.
    Allow,
}

/// Whether an action may start now.
pub fn decide(case: &DecisionInput<'_>) -> Decision {
    let DecisionInput { proposal, graph, checks, .. } = *case;
    let Some(verb) = Verb::named(&proposal.verb) else { return Decision::Refuse(vec![Refusal::UnknownVerb]) };
    let pair = graph.find(&proposal.subject.id).zip(graph.find(&proposal.target.id));
    let Some((subject, target)) = pair.filter(|&(subject, target)| graph.are_related(subject, target)) else {
        return Decision::Refuse(vec![Refusal::Unrelated]);
    };
    let mut refusals = grants(case, verb, target);
    if verb.changes() {
        refusals.extend(grounds(case, verb, subject, target));
        refusals.extend(holds(case, subject, target));
        if verb.effect() == Effect::RemovesMachines {
            refusals.extend(losses(case, target));
        }
        refusals.extend(live(case));
        refusals.extend(brakes::all(case, &graph[target]));
    }
    if verb.effect() != Effect::Refuses {
        let silence = |index| case.controls.silence(graph, index, &proposal.author.policy, case.now);
        refusals.extend(silence(subject).or_else(|| silence(target)).map(|it| Refusal::Silenced {
            by: it.signature.by.clone(),
            why: it.signature.reason.clone(),
            until: it.until,
        }));
    }
    match (verb.changes(), checks) {
        _ if !refusals.is_empty() => Decision::Refuse(refusals),
        (true, Checks { confirmed: None, .. }) => Decision::Confirm,
        (true, Checks { live: None, .. }) => Decision::ReadLive,
        _ => Decision::Allow,
    }
}

fn those_that_apply<const N: usize>(all: [(bool, Refusal); N]) -> impl Iterator<Item = Refusal> {
    all.into_iter().filter_map(|(applies, refusal)| applies.then_some(refusal))
}

/// Rules 1 and 2.
fn grants(case: &DecisionInput<'_>, verb: Verb, target: SubjectIndex) -> Vec<Refusal> {
    let DecisionInput { proposal, rules: Rules { ceiling, .. }, graph, controls, .. } = *case;
    let (author, has_effect) = (&proposal.author, verb.effect() != Effect::Informs);
    // Nobody can approve an admission request in time.
    let least = if verb.effect() == Effect::Refuses { Mode::Enforce } else { Mode::Approve };
    let dismissal = verb.changes().then(|| controls.dismissal(proposal)).flatten();
    let is_approved = case.approval.is_some_and(|approval| case.now < approval.until);
    let mut refusals: Vec<_> = those_that_apply([
        (!author.declared.contains(&proposal.verb), Refusal::Undeclared),
        (has_effect && author.mode < least, Refusal::Observe),
        (!author.allow.contains(&verb), Refusal::NotAllowed),
        (
            verb.changes() && ceiling.cap(author) == Mode::Approve && !is_approved && dismissal.is_none(),
            Refusal::NeedsApproval,
        ),
        (case.checks.confirmed == Some(false), Refusal::Unconfirmed),
    ])
    .collect();
    refusals.extend(dismissal.map(|signature| Refusal::Dismissed { by: signature.by.clone() }));
    refusals.extend(proposal.procedure.as_ref().err().map(|why| Refusal::Impossible { why: why.clone() }));
    refusals.extend(those_that_apply([
        (has_effect && author.mode >= least && ceiling.cap(author) < least, Refusal::CeilingMode),
        (!ceiling.allows(verb), Refusal::CeilingVerb),
    ]));
    let owner = &graph[owner_of(graph, target)];
    if has_effect && !ceiling.scope.fits(owner) {
        let facts = [("cluster", &owner.cluster), ("region", &owner.region), ("namespace", &owner.namespace)];
        let known = facts.into_iter().filter_map(|(name, value)| Some(format!("{name} {}", value.as_ref()?)));
        refusals.push(Refusal::CeilingScope { place: known.collect::<Vec<_>>().join(", ") });
    }
    refusals
}

/// Rule 3.
fn grounds(
    &DecisionInput { proposal, graph, .. }: &DecisionInput<'_>,
    verb: Verb,
    subject: SubjectIndex,
    target: SubjectIndex,
) -> impl Iterator<Item = Refusal> {
    let doubt = |it: &Subject| it.stale_through.or(it.doubt).or(it.stale.then_some("object"));
    let listing = graph.upwards(subject).chain(graph.upwards(target)).find_map(|index| doubt(&graph[index]));
    let what = match listing {
        Some(kind) => Some(format!("the {kind} listing of its source is stale or partial")),
        None if proposal.queried_in_part => Some("it queried all sources, and one is stale or partial".into()),
        None if proposal.verdict == Verdict::Unknown => Some("its verdict is unknown".into()),
        None => (verb.effect() == Effect::RemovesMachines && graph[target].counts.ready.is_none())
            .then(|| "it is not known whether the target is ready".into()),
    };
    what.map(|what| Refusal::NotObserved { what })
        .into_iter()
        .chain(proposal.is_unproven.then_some(Refusal::TimeAssumed))
}

/// Rule 4, as it bears on every change.
fn holds(
    &DecisionInput { graph, now, .. }: &DecisionInput<'_>,
    subject: SubjectIndex,
    target: SubjectIndex,
) -> impl Iterator<Item = Refusal> {
    // The outermost is the one that was set, where the others inherit it.
    let outermost = |index, has: &dyn Fn(&Subject) -> bool| {
        graph.upwards(index).filter(|&index| has(&graph[index])).last().map(|index| graph[index].name.clone())
    };
    let opted_out = |index| outermost(index, &|it| it.opted_out);
    let is_paused_link = |it: &&Subject| {
        it.kind == Kind::Prerequisite
            && it.holds.contains(&Hold::Paused)
            && !graph[target].holds.contains(&Hold::Paused)
    };
    let refusals = [
        outermost(target, &|it| it.holds.iter().any(|it| matches!(it, Hold::Paused | Hold::PoolPaused)))
            .map(|name| Refusal::TargetPaused { name }),
        // The deletion of a machine would hang on an object whose controller leaves it alone.
        graph
            .linked(target, Link::NEEDS)
            .map(|index| &graph[index])
            .find(is_paused_link)
            .map(|it| Refusal::TargetPaused { name: it.title() }),
        outermost(target, &|it| it.holds.contains(&Hold::Deleting)).map(|name| Refusal::TargetDeleting { name }),
        graph[target].holds.contains(&Hold::ControlPlaneDown).then_some(Refusal::ControlPlaneDown),
        opted_out(target).or_else(|| opted_out(subject)).map(|name| Refusal::OptedOut { name }),
        graph[target].left_until.filter(|until| now < *until).map(|until| Refusal::OwnTimeout { until }),
    ];
    refusals.into_iter().flatten()
}

/// Rule 4, for the verbs that take machines away.
fn losses(&DecisionInput { graph, rules, now, .. }: &DecisionInput<'_>, target: SubjectIndex) -> Vec<Refusal> {
    let members = || [Kind::Machine, Kind::Node].into_iter().flat_map(|kind| graph.children(target, kind)).copied();
    let is_serving = members().chain([target]).any(|index| graph[index].counts.ready > Some(0));
    let is_control_plane = members().chain(graph.upwards(target)).any(|index| graph[index].control_plane);
    let is_checked = members().chain([target]).any(|index| graph[index].holds.contains(&Hold::HealthCheck));
    let mut refusals: Vec<_> = those_that_apply([
        (is_serving, Refusal::Serving),
        (is_control_plane, Refusal::ControlPlane),
        (is_checked, Refusal::HealthCheck),
    ])
    .collect();
    if let Some(name) = members().find(|&index| graph[index].opted_out).map(|index| graph[index].name.clone()) {
        refusals.push(Refusal::OptedOut { name });
    }
    if let Some(rolling) =
        graph.upwards(target).map(|index| &graph[index]).filter(|it| it.holds.contains(&Hold::Rollout)).last()
    {
        // Only a running clock can show that it has stalled.
        let moved = rolling
            .shortfall
            .and_then(|it| it.clock())
            .map(|clock| rolling.last_joined.map_or(clock, |it| it.max(clock)));
        let until = moved.map(|moved| after(moved, rules.rollout_stalls_after));
        refusals.extend(until.is_none_or(|until| now < until).then_some(Refusal::Rollout { until }));
    }
    refusals
}

/// Rule 5.
fn live(&DecisionInput { proposal, rules, checks, .. }: &DecisionInput<'_>) -> Option<Refusal> {
    if rules.sources.as_ref().is_some_and(|all| all.get(proposal.source()) != Some(&true)) {
        return Some(Refusal::Unreachable { why: format!("the source {} can only be read", proposal.source()) });
    }
    let seen = match checks.live.as_ref()? {
        Ok(seen) => seen,
        Err(why) => return Some(Refusal::Unreachable { why: why.clone() }),
    };
    let mut objects = proposal.procedure.as_ref().ok()?.checks().enumerate();
    let how = objects
        .find_map(|(at, (_, object))| object.difference(seen.get(at).and_then(Option::as_ref), StepKind::Change));
    how.map(|how| Refusal::TargetChanged { how })
}
