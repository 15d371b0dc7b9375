//! Rules 6 to 9: what was done before, and what else is going on.

use jiff::Timestamp;
use unwedge_model::{Outcome, Subject, source_of};

use crate::{DecisionInput, End, Limit, PeerPlan, Plan, Proposal, Refusal, after};

pub(crate) fn all(case: &DecisionInput<'_>, target: &Subject) -> Vec<Refusal> {
    let DecisionInput { proposal, controls, started, .. } = *case;
    let counted: Vec<_> = started.iter().filter(|plan| plan.end().is_none_or(|end| !end.is_void)).collect();
    let own: Vec<_> = counted.iter().copied().filter(|plan| plan.was_on(target, case.graph)).collect();
    let mut refusals = budgets(case, target, &counted, &own);
    let rested = ends(&own).last().map(|(_, end)| after(end.at, case.rules.budgets.cooldown));
    refusals.extend(rested.filter(|until| case.now < *until).map(|until| Refusal::Cooldown { until }));
    refusals.extend(futility(case, &own));
    refusals.extend(probe(case, &counted));
    // A successor is the result that a plan on its predecessor is waiting for.
    let near = started.iter().filter(|plan| plan.proposal.overlaps(proposal));
    let busy = near.chain(own).find(|plan| plan.is_running());
    refusals.extend(busy.map(|plan| Refusal::Busy { plan: plan.id.clone() }));
    let elsewhere = case.others.iter().find(|it| it.target == proposal.target.id && it.is_running(case.now));
    refusals.extend(elsewhere.filter(|_| busy.is_none()).map(|it| Refusal::Busy { plan: it.plan.clone() }));
    refusals.extend(controls.pauses.first().map(|it| Refusal::Paused { by: it.by.clone(), why: it.reason.clone() }));
    refusals.extend(case.halt.map(|why| Refusal::Halted { why: why.into() }));
    refusals
}

/// Those that have ended, in that order.
fn ends<'a>(plans: &[&'a Plan]) -> Vec<(&'a Plan, &'a End)> {
    let mut ends: Vec<_> = plans.iter().filter_map(|&plan| Some((plan, plan.end()?))).collect();
    // Of two that end together, the failure has the last word.
    ends.sort_by_key(|(_, end)| (end.at, end.outcome != Outcome::Helped));
    ends
}

/// Rule 6. The window slides, so a budget comes back one start at a time.
fn budgets(
    &DecisionInput { proposal, graph, rules, others, now, .. }: &DecisionInput<'_>,
    target: &Subject,
    all: &[&Plan],
    own: &[&Plan],
) -> Vec<Refusal> {
    let budgets = &rules.budgets;
    let starts = |plans: &[&Plan], counts: &dyn Fn(&Proposal) -> bool, counts_elsewhere: &dyn Fn(&PeerPlan) -> bool| {
        let here = plans.iter().filter(|plan| counts(&plan.proposal)).filter_map(|plan| Some(plan.run.as_ref()?.began));
        Vec::from_iter(here.chain(others.iter().filter(|it| counts_elsewhere(it)).map(|it| it.began)))
    };
    let spent = |name: &str, starts: Vec<Timestamp>, limit: Limit, subjects: &dyn Fn() -> usize| {
        let mut lapses: Vec<_> =
            starts.into_iter().map(|began| after(began, budgets.window)).filter(|at| now < *at).collect();
        lapses.sort();
        // Counting takes a walk over the world, which is not needed while nothing is spent.
        let limit = limit.of(|| if lapses.is_empty() { 0 } else { subjects() });
        let until = lapses.get(lapses.len().checked_sub(limit)?).copied();
        Some(Refusal::Budget { budget: name.into(), limit, until })
    };
    let alike = || graph.iter().map(|(_, subject)| subject).filter(|subject| subject.kind == target.kind);
    let near = || alike().filter(|it| (source_of(&it.id), it.cluster.as_deref()) == proposal.cluster()).count();
    let policy = &proposal.author.policy;
    let on_target = starts(own, &|_| true, &|it| it.target == target.id);
    let by_policy = starts(all, &|it| it.author.policy == *policy, &|it| it.policy == *policy);
    let in_cluster = starts(all, &|it| it.cluster() == proposal.cluster(), &|it| it.is_beside(proposal));
    let refusals = [
        spent("perTarget", on_target, Limit::Count(budgets.per_target), &|| 0),
        spent("perPolicy", by_policy, Limit::Count(budgets.per_policy), &|| 0),
        spent("perCluster", in_cluster, budgets.per_cluster, &near),
        spent("overall", starts(all, &|_| true, &|_| true), budgets.overall, &|| alike().count()),
    ];
    refusals.into_iter().flatten().collect()
}

/// Rule 7.
fn futility(&DecisionInput { proposal, rules, now, .. }: &DecisionInput<'_>, own: &[&Plan]) -> Option<Refusal> {
    let latest_first = ends(own).into_iter().rev().filter(|(plan, _)| plan.proposal.verb == proposal.verb);
    let failures = latest_first.take_while(|(_, end)| end.outcome != Outcome::Helped);
    let lapses: Vec<_> = failures.map(|(_, end)| after(end.at, rules.budgets.memory)).filter(|at| now < *at).collect();
    let until = *lapses.get((rules.budgets.failures as usize).saturating_sub(1))?;
    Some(Refusal::Futile { times: lapses.len(), until })
}

/// Rule 8. The first to start is the probe, whether or not the others have shown up yet. Each success makes room for
/// one more at a time, and a failure closes it all again.
fn probe(&DecisionInput { proposal, rules, others, now, .. }: &DecisionInput<'_>, all: &[&Plan]) -> Option<Refusal> {
    let budgets = &rules.budgets;
    let here = all.iter().filter(|plan| plan.proposal.is_like(proposal));
    let here = here.map(|plan| (&plan.id, &plan.proposal.target.id, plan.end().map(|end| (end.at, end.outcome))));
    let elsewhere = others.iter().filter(|it| it.is_like(proposal) && (it.end.is_some() || it.is_running(now)));
    let alike: Vec<_> = here.chain(elsewhere.map(|it| (&it.plan, &it.target, it.end))).collect();
    let mut ends: Vec<_> = alike
        .iter()
        .filter_map(|(plan, target, end)| end.map(|(at, outcome)| (at, outcome != Outcome::Helped, plan, target)))
        .collect();
    ends.sort_by_key(|(at, has_failed, ..)| (*at, *has_failed));
    if let Some((at, _, plan, target)) = ends.iter().rfind(|(_, has_failed, ..)| *has_failed) {
        let until = after(*at, budgets.cooldown);
        if now < until {
            // For its own target, the cooldown says the same, if that plan ran here.
            let is_cooling = ***target == proposal.target.id && all.iter().any(|own| own.id == ***plan);
            return (!is_cooling).then(|| Refusal::ProbeFailed { plan: (**plan).clone(), until });
        }
    }
    let successes =
        ends.iter().rev().take_while(|(at, has_failed, ..)| !has_failed && now < after(*at, budgets.window)).count();
    let running: Vec<_> = alike.iter().filter(|(.., end)| end.is_none()).collect();
    let (first, ..) = running.first().filter(|_| running.len() >= (1 + successes).min(budgets.together as usize))?;
    Some(Refusal::ProbeRunning { plan: (*first).clone() })
}
