//! What the adapters whose pools have machine objects share.

use jiff::Timestamp;
use unwedge_model::{
    Counts, Fault, Goal, Hint, Hold, Kind, Link, Moment, ObjectRef, Op, Procedure, Shortfall, Step, StepKind, Subject,
    SubjectIndex,
};

use crate::adapter::{FAULTS_KEPT, ProcedureRequest, count, hold, on};
use crate::adapters::kubernetes::UNLINKED;

/// Counted here once, so that no policy has to walk a pool for each of its machines.
pub(crate) const CURRENT_READY: &str = "ready-at-revision";

/// How far one machine has come. `since` counts only while it is known not to be ready.
pub(crate) fn stage(machine: &mut Subject, stages: [Option<bool>; 3], since: Option<Timestamp>) {
    let [launched, registered, ready] = stages.map(|stage| stage.map(u32::from));
    machine.counts = Counts { desired: Some(1), granted: Some(1), launched, registered, ready };
    machine.shortfall = (ready == Some(0)).then(|| Shortfall::since(since.map(Moment::reported)));
    machine.has_served |= ready == Some(1);
}

/// Gives a pool whose desired count is set the rest from its machines. `reported` is its controller's ready count, and
/// `has_all` whether those machines are all that it has.
pub(crate) fn sum_up(pool: &mut Subject, machines: &[Subject], has_all: bool, reported: Option<u32>) {
    let staying = || machines.iter().filter(|it| it.deletion.is_none());
    let lacking = || staying().filter(|it| it.shortfall.is_some());
    let sum = |stage: fn(&Counts) -> Option<u32>| {
        staying().map(|it| stage(&it.counts)).sum::<Option<u32>>().filter(|_| has_all)
    };
    // A machine that is seen to be down outweighs its controller's word.
    let most = pool.counts.desired.max(Some(count(staying()))).unwrap_or_default() - count(lacking());
    let ready = sum(|it| it.ready).or(reported.map(|reported| reported.min(most)));
    pool.counts = Counts { launched: sum(|it| it.launched), registered: sum(|it| it.registered), ready, ..pool.counts };
    pool.has_served = ready > Some(0) || machines.iter().any(|it| it.has_served);
    let is_current =
        |it: &&Subject| it.counts.ready == Some(1) && it.attribute("revision") == pool.attribute("revision");
    pool.note(CURRENT_READY, Some(staying().filter(is_current).count()));
    pool.last_joined = staying().filter_map(|it| it.last_joined).max();
    pool.region = pool.region.take().or_else(|| machines.iter().find_map(|it| it.region.clone()));

    let mut faults: Vec<&Fault> = lacking().flat_map(|it| &it.faults).collect();
    faults.sort_by_key(|fault| (!fault.is_error(), fault.at.is_none(), fault.at));
    pool.faults.extend(faults.into_iter().take(FAULTS_KEPT).cloned());
    // A policy's walk looks at a few machines, so it is shown to one that has an error.
    let telling = staying().filter(|it| it.faults.iter().any(Fault::is_error));
    let telling =
        telling.min_by_key(|it| (it.shortfall.is_none(), it.faults.iter().all(|it| it.known.is_none()), it.created));
    telling.into_iter().for_each(|machine| pool.link(Link::NEEDS, &machine.id));
    // A rollout adds its new machine first, so it can stall while the old ones keep the count full.
    let is_new = |it: &Subject| !it.has_served && it.attribute("revision") == pool.attribute("revision");
    // A set makes no successor until the machine that it drains has gone.
    let draining = count(machines.iter().filter(|it| it.deletion.is_some() && it.has_served));
    let is_only_draining =
        draining > 0 && lacking().next().is_none() && ready.map(|it| it + draining) >= pool.counts.desired;
    if (pool.counts.is_short() && !is_only_draining) || (pool.holds.contains(&Hold::Rollout) && lacking().any(is_new)) {
        let oldest = lacking().filter_map(|it| Some((it.shortfall?.since?, it.expected_by))).min_by_key(|it| it.0.at);
        let (since, expected_by) = oldest.unzip();
        let has_nothing = machines.is_empty() && ready == Some(0);
        pool.shortfall = Some(Shortfall::since(since.or(pool.created.filter(|_| has_nothing).map(Moment::assumed))));
        pool.expected_by = expected_by.flatten();
    }
}

/// Holds a pool whose `spec.paused` is set. That stops its rollouts, so it excuses machines that were never asked for,
/// but its controller still scales it and its machines carry on.
pub(crate) fn pause(pool: &mut Subject, has_lacking_machine: bool) {
    let is_explained = !has_lacking_machine && !pool.faults.iter().any(Fault::is_error) && pool.deletion.is_none();
    hold(pool, if is_explained { Hold::Paused } else { Hold::PoolPaused }, true);
}

/// Deletes a machine whose set will make another.
pub(crate) fn replace_machine(
    request: &ProcedureRequest<'_>,
    pool: SubjectIndex,
    api_version: &str,
    by_hand: Hint,
) -> Result<Procedure, String> {
    let (graph, machine) = (request.graph, &request.graph[request.target]);
    let revision = machine.attribute("revision");
    if revision.is_none() || revision != graph[pool].attribute("revision") {
        return Err("it is not of the current MachineSet, so a new one would be out of date too".into());
    }
    if machine.faults.iter().any(|fault| fault.current && fault.class == UNLINKED) {
        return Err("its Node exists and may be running pods".into());
    }
    let siblings = || graph.children(pool, Kind::Machine).iter().map(|&index| &graph[index]);
    if !siblings().any(|it| it.counts.ready == Some(1) && it.attribute("revision") == revision) {
        return Err("no machine of its MachineSet has joined, so a new one would fail alike".into());
    }
    let goal = Goal::Joined { pool: graph[pool].id.clone(), newer_than: siblings().filter_map(|it| it.created).max() };
    let delete = Op::Delete { object: ObjectRef::of(machine, api_version)? };
    let steps = vec![
        Step::doing(Hint::new("delete the machine", on(machine, "delete")), StepKind::Change, delete),
        Step::waiting("a new machine to be ready", goal, request.waits.replace),
    ];
    Ok(Procedure { steps, by_hand: vec![by_hand] })
}
