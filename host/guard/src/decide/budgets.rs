//! Rules 6 to 9: what was done before, and what else is going on.

use jiff::Timestamp;
use unwedge_model::{Id, Outcome, Subject, source_of};

use super::input::DecisionInput;
use crate::peer::PeerPlan;
use crate::plan::{End, Plan};
use crate::proposal::Proposal;
use crate::refusal::Refusal;
use crate::rules::Limit;
use crate::time::after;

pub(super) fn check_limits(input: &DecisionInput<'_>, target: &Subject) -> Vec<Refusal> {
    let counted: Vec<_> = input.started.iter().filter(|plan| plan.counts()).collect();
    let on_target: Vec<_> = counted.iter().copied().filter(|plan| plan.was_on(target, input.graph)).collect();

    let mut refusals = check_budgets(input, target, &counted, &on_target);
    refusals.extend(check_cooldown(input, &on_target));
    refusals.extend(check_repeated_failure(input, &on_target));
    refusals.extend(check_probe(input, &counted));
    refusals.extend(check_busy(input, &on_target));
    if let Some(pause) = input.controls.pauses.first() {
        refusals.push(Refusal::Paused { by: pause.by.clone(), why: pause.reason.clone() });
    }
    if let Some(why) = input.halt {
        refusals.push(Refusal::Halted { why: why.into() });
    }
    refusals
}

/// Rule 6.
fn check_budgets(input: &DecisionInput<'_>, target: &Subject, counted: &[&Plan], on_target: &[&Plan]) -> Vec<Refusal> {
    let DecisionInput { proposal, graph, rules, .. } = *input;
    let budgets = &rules.budgets;
    let policy = &proposal.author.policy;

    // A package with no grant must not widen a share by mapping more subjects.
    let is_alike = |subject: &&Subject| subject.kind == target.kind && subject.added_by == target.added_by;
    let of_kind = || graph.iter().map(|(_, subject)| subject).filter(is_alike);
    let is_in_cluster = |subject: &&Subject| (source_of(&subject.id), subject.cluster.as_deref()) == proposal.cluster();

    let target_starts = starts(input, on_target, |_| true, |peer| peer.target == target.id);
    let policy_starts = starts(input, counted, |own| own.author.policy == *policy, |peer| peer.policy == *policy);
    let cluster_starts =
        starts(input, counted, |own| own.cluster() == proposal.cluster(), |peer| peer.is_in_cluster_of(proposal));
    let all_starts = starts(input, counted, |_| true, |_| true);

    let refusals = [
        check_budget(input, "perTarget", target_starts, Limit::Count(budgets.per_target), || 0),
        check_budget(input, "perPolicy", policy_starts, Limit::Count(budgets.per_policy), || 0),
        check_budget(input, "perCluster", cluster_starts, budgets.per_cluster, || {
            of_kind().filter(is_in_cluster).count()
        }),
        check_budget(input, "overall", all_starts, budgets.overall, || of_kind().count()),
    ];
    refusals.into_iter().flatten().collect()
}

/// When the plans that count toward one budget began, on this shard and on the others.
fn starts(
    input: &DecisionInput<'_>,
    plans: &[&Plan],
    counts_own: impl Fn(&Proposal) -> bool,
    counts_peer: impl Fn(&PeerPlan) -> bool,
) -> Vec<Timestamp> {
    let own = plans.iter().filter(|plan| counts_own(&plan.proposal)).filter_map(|plan| Some(plan.run.as_ref()?.began));
    let peers = input.peer_plans.iter().filter(|peer| counts_peer(peer)).map(|peer| peer.began);
    own.chain(peers).collect()
}

/// The window slides, so a budget comes back one start at a time.
fn check_budget(
    input: &DecisionInput<'_>,
    name: &str,
    starts: Vec<Timestamp>,
    limit: Limit,
    count_subjects: impl FnOnce() -> usize,
) -> Option<Refusal> {
    let window = input.rules.budgets.window;
    let mut expiries: Vec<_> =
        starts.into_iter().map(|began| after(began, window)).filter(|at| input.now < *at).collect();
    expiries.sort();
    // Counting the subjects walks the whole graph, which is not needed while nothing is spent.
    let limit = limit.of(|| if expiries.is_empty() { 0 } else { count_subjects() });
    let excess = expiries.len().checked_sub(limit)?;
    Some(Refusal::Budget { budget: name.into(), limit, until: expiries.get(excess).copied() })
}

/// The rest of rule 6.
fn check_cooldown(input: &DecisionInput<'_>, on_target: &[&Plan]) -> Option<Refusal> {
    let last_end = on_target.iter().filter_map(|plan| plan.end()).map(|end| end.at).max()?;
    let until = after(last_end, input.rules.budgets.cooldown);
    (input.now < until).then_some(Refusal::Cooldown { until })
}

/// Rule 7.
fn check_repeated_failure(input: &DecisionInput<'_>, on_target: &[&Plan]) -> Option<Refusal> {
    let budgets = &input.rules.budgets;
    let same_verb = on_target.iter().filter(|plan| plan.proposal.verb == input.proposal.verb);
    let mut ends: Vec<&End> = same_verb.filter_map(|plan| plan.end()).collect();
    // Of two plans that end together, the failure counts as the later.
    ends.sort_by_key(|end| (end.at, end.outcome != Outcome::Helped));

    let failures = ends.iter().rev().take_while(|end| end.outcome != Outcome::Helped);
    let expiries: Vec<_> = failures.map(|end| after(end.at, budgets.memory)).filter(|at| input.now < *at).collect();
    let until = *expiries.get((budgets.failures as usize).saturating_sub(1))?;
    Some(Refusal::Futile { times: expiries.len(), until })
}

/// A plan for the same fault nearby that has ended, on any shard.
struct EndedProbe<'a> {
    plan: &'a str,
    target: &'a Id,
    at: Timestamp,
    has_failed: bool,
}

/// Rule 8. The first plan to start for a shared fault is the probe, whether or not the others have shown up yet. Each
/// success lets one more run at a time, and a failure stops them all for the cooldown.
fn check_probe(input: &DecisionInput<'_>, counted: &[&Plan]) -> Option<Refusal> {
    let DecisionInput { proposal, rules, peer_plans, now, .. } = *input;
    let budgets = &rules.budgets;

    let mut running: Vec<&str> = Vec::new();
    let mut ended = Vec::new();
    for plan in counted.iter().filter(|plan| plan.proposal.is_like(proposal)) {
        match plan.end() {
            Some(end) => ended.push(EndedProbe {
                plan: &plan.id,
                target: &plan.proposal.target.id,
                at: end.at,
                has_failed: end.outcome != Outcome::Helped,
            }),
            None => running.push(&plan.id),
        }
    }
    for peer in peer_plans.iter().filter(|peer| peer.is_like(proposal)) {
        if let Some((at, outcome)) = peer.end {
            ended.push(EndedProbe {
                plan: &peer.plan,
                target: &peer.target,
                at,
                has_failed: outcome != Outcome::Helped,
            });
        } else if peer.is_running(now) {
            running.push(&peer.plan);
        }
    }
    ended.sort_by_key(|probe| (probe.at, probe.has_failed));

    if let Some(failed) = ended.iter().rfind(|probe| probe.has_failed) {
        let until = after(failed.at, budgets.cooldown);
        if now < until {
            // If that plan ran on this shard and on this target, the cooldown already says the same.
            if *failed.target == proposal.target.id && counted.iter().any(|plan| plan.id == failed.plan) {
                return None;
            }
            return Some(Refusal::ProbeFailed { plan: failed.plan.into(), until });
        }
    }

    let is_recent_success = |probe: &&EndedProbe<'_>| !probe.has_failed && now < after(probe.at, budgets.window);
    let successes = ended.iter().rev().take_while(is_recent_success).count();
    if running.len() < (1 + successes).min(budgets.together as usize) {
        return None;
    }
    running.first().map(|&plan| Refusal::ProbeRunning { plan: plan.into() })
}

/// The part of rule 9 that allows one plan at a time on a subject.
fn check_busy(input: &DecisionInput<'_>, on_target: &[&Plan]) -> Option<Refusal> {
    let DecisionInput { proposal, started, peer_plans, now, .. } = *input;
    let overlapping = started.iter().filter(|plan| plan.proposal.overlaps(proposal));
    // A plan on the target's predecessor counts too, since the target is the result that it is waiting for.
    if let Some(plan) = overlapping.chain(on_target.iter().copied()).find(|plan| plan.is_running()) {
        return Some(Refusal::Busy { plan: plan.id.clone() });
    }
    let peer = peer_plans.iter().find(|peer| peer.target == proposal.target.id && peer.is_running(now))?;
    Some(Refusal::Busy { plan: peer.plan.clone() })
}
