//! Rules 6 to 9: what was done before, and what else is going on.

use unwedge_model::{Outcome, Subject, source_of};

use crate::{Case, End, Limit, Plan, Proposal, Refusal, after};

pub(crate) fn all(case: &Case<'_>, target: &Subject) -> Vec<Refusal> {
    let Case { proposal, controls, started, .. } = *case;
    let counted: Vec<_> = started.iter().filter(|plan| plan.end().is_none_or(|end| !end.is_void)).collect();
    let own: Vec<_> = counted.iter().copied().filter(|plan| plan.was_on(target, case.world)).collect();
    let mut refusals = budgets(case, target, &counted, &own);
    let rested = ends(&own).last().map(|(_, end)| after(end.at, case.rules.budgets.cooldown));
    refusals.extend(rested.filter(|until| case.now < *until).map(|until| Refusal::Cooldown { until }));
    refusals.extend(futility(case, &own));
    refusals.extend(probe(case, &counted));
    // A successor is the result that a plan on its predecessor is waiting for.
    let near = started.iter().filter(|plan| plan.proposal.overlaps(proposal));
    let busy = near.chain(own).find(|plan| plan.is_running());
    refusals.extend(busy.map(|plan| Refusal::Busy { plan: plan.id.clone() }));
    refusals.extend(controls.pause.as_ref().map(|it| Refusal::Paused { by: it.by.clone(), why: it.reason.clone() }));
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
    &Case { proposal, world, rules, now, .. }: &Case<'_>,
    target: &Subject,
    all: &[&Plan],
    own: &[&Plan],
) -> Vec<Refusal> {
    let budgets = &rules.budgets;
    let spent = |name: &str,
                 plans: &[&Plan],
                 counts: &dyn Fn(&Proposal) -> bool,
                 limit: Limit,
                 subjects: &dyn Fn() -> usize| {
        let runs = plans.iter().filter(|plan| counts(&plan.proposal)).filter_map(|plan| plan.run.as_ref());
        let lapses: Vec<_> = runs.map(|run| after(run.began, budgets.window)).filter(|at| now < *at).collect();
        // Counting takes a walk over the world, which is not needed while nothing is spent.
        let limit = limit.of(|| if lapses.is_empty() { 0 } else { subjects() });
        let until = lapses.get(lapses.len().checked_sub(limit)?).copied();
        Some(Refusal::Budget { budget: name.into(), limit, until })
    };
    let alike = || world.iter().map(|(_, subject)| subject).filter(|subject| subject.kind == target.kind);
    let near = || alike().filter(|it| (source_of(&it.id), it.cluster.as_deref()) == proposal.cluster()).count();
    let policy = &proposal.author.policy;
    let refusals = [
        spent("perTarget", own, &|_| true, Limit::Count(budgets.per_target), &|| 0),
        spent("perPolicy", all, &|it| it.author.policy == *policy, Limit::Count(budgets.per_policy), &|| 0),
        spent("perCluster", all, &|it| it.cluster() == proposal.cluster(), budgets.per_cluster, &near),
        spent("overall", all, &|_| true, budgets.overall, &|| alike().count()),
    ];
    refusals.into_iter().flatten().collect()
}

/// Rule 7.
fn futility(&Case { proposal, rules, now, .. }: &Case<'_>, own: &[&Plan]) -> Option<Refusal> {
    let latest_first = ends(own).into_iter().rev().filter(|(plan, _)| plan.proposal.verb == proposal.verb);
    let failures = latest_first.take_while(|(_, end)| end.outcome != Outcome::Helped);
    let lapses: Vec<_> = failures.map(|(_, end)| after(end.at, rules.budgets.memory)).filter(|at| now < *at).collect();
    let until = *lapses.get((rules.budgets.failures as usize).saturating_sub(1))?;
    Some(Refusal::Futile { times: lapses.len(), until })
}

/// Rule 8. The first to start is the probe, whether or not the others have shown up yet. Each success makes room for
/// one more at a time, and a failure closes it all again.
fn probe(&Case { proposal, rules, now, .. }: &Case<'_>, all: &[&Plan]) -> Option<Refusal> {
    let budgets = &rules.budgets;
    let alike: Vec<_> = all.iter().copied().filter(|plan| plan.proposal.is_like(proposal)).collect();
    let ends = ends(&alike);
    if let Some((plan, end)) = ends.iter().rfind(|(_, end)| end.outcome != Outcome::Helped) {
        let until = after(end.at, budgets.cooldown);
        if now < until {
            // For its own target, the cooldown says the same.
            return (plan.proposal.target.id != proposal.target.id)
                .then(|| Refusal::ProbeFailed { plan: plan.id.clone(), until });
        }
    }
    let is_fresh_success = |end: &End| end.outcome == Outcome::Helped && now < after(end.at, budgets.window);
    let successes = ends.iter().rev().take_while(|(_, end)| is_fresh_success(end)).count();
    let running: Vec<_> = alike.iter().filter(|plan| plan.is_running()).collect();
    let first = running.first().filter(|_| running.len() >= (1 + successes).min(budgets.together as usize))?;
    Some(Refusal::ProbeRunning { plan: first.id.clone() })
}
