//! What the adapters whose pools have machine objects share.

use jiff::Timestamp;
use unwedge_model::{
    Counts, Fault, Goal, Hint, Hold, Kind, Link, Moment, Op, Procedure, Shortfall, Step, StepKind, Subject,
    SubjectIndex,
};

use crate::adapter::{FAULTS_KEPT, NoProcedure, ProcedureRequest, count, hold, object_ref, on};
use crate::adapters::kubernetes::UNLINKED;

/// Counted here once, so that no policy has to walk a pool for each of its machines.
pub(crate) const CURRENT_READY: &str = "ready-at-revision";

/// How far one machine has come. `None` is not known.
pub(crate) struct Stages {
    pub launched: Option<bool>,
    pub registered: Option<bool>,
    pub ready: Option<bool>,
}

/// Sets a machine's counts and shortfall. `since` counts only while it is known not to be ready.
pub(crate) fn stage(machine: &mut Subject, stages: Stages, since: Option<Timestamp>) {
    let [launched, registered, ready] =
        [stages.launched, stages.registered, stages.ready].map(|stage| stage.map(u32::from));
    machine.counts = Counts { desired: Some(1), granted: Some(1), launched, registered, ready };
    machine.shortfall = (ready == Some(0)).then(|| Shortfall::since(since.map(Moment::reported)));
    machine.has_served |= ready == Some(1);
}

/// Gives a pool whose desired count is set the rest from its machines. `reported` is its controller's ready count, and
/// `has_all` whether those machines are all that it has.
pub(crate) fn sum_up(pool: &mut Subject, machines: &[Subject], has_all: bool, reported: Option<u32>) {
    let staying = || machines.iter().filter(|machine| machine.deletion.is_none());
    let lacking = || staying().filter(|machine| machine.shortfall.is_some());
    let sum = |stage: fn(&Counts) -> Option<u32>| {
        staying().map(|machine| stage(&machine.counts)).sum::<Option<u32>>().filter(|_| has_all)
    };
    // A machine that is seen to be down overrides its controller's count.
    let most = pool.counts.desired.max(Some(count(staying()))).unwrap_or_default() - count(lacking());
    let ready = sum(|counts| counts.ready).or(reported.map(|reported| reported.min(most)));
    pool.counts = Counts {
        launched: sum(|counts| counts.launched),
        registered: sum(|counts| counts.registered),
        ready,
        ..pool.counts
    };
    pool.has_served = ready > Some(0) || machines.iter().any(|machine| machine.has_served);
    let is_current = |machine: &&Subject| {
        machine.counts.ready == Some(1) && machine.attribute("revision") == pool.attribute("revision")
    };
    pool.note(CURRENT_READY, Some(staying().filter(is_current).count()));
    pool.last_joined = staying().filter_map(|machine| machine.last_joined).max();
    pool.region = pool.region.take().or_else(|| machines.iter().find_map(|machine| machine.region.clone()));

    let mut faults: Vec<&Fault> = lacking().flat_map(|machine| &machine.faults).collect();
    faults.sort_by_key(|fault| (!fault.is_error(), fault.at.is_none(), fault.at));
    pool.faults.extend(faults.into_iter().take(FAULTS_KEPT).cloned());
    // A policy's walk looks at a few machines, so it is shown to one that has an error.
    let informative = staying().filter(|machine| machine.faults.iter().any(Fault::is_error));
    let informative = informative.min_by_key(|machine| {
        (machine.shortfall.is_none(), machine.faults.iter().all(|fault| fault.known.is_none()), machine.created)
    });
    if let Some(machine) = informative {
        pool.link(Link::NEEDS, &machine.id);
    }
    // A rollout adds its new machine first, so it can stall while the old ones keep the count full.
    let is_new = |machine: &Subject| !machine.has_served && machine.attribute("revision") == pool.attribute("revision");
    // A set makes no successor until the machine that it drains has gone.
    let draining = count(machines.iter().filter(|machine| machine.deletion.is_some() && machine.has_served));
    let is_only_draining =
        draining > 0 && lacking().next().is_none() && ready.map(|ready| ready + draining) >= pool.counts.desired;
    if (pool.counts.is_short() && !is_only_draining) || (pool.holds.contains(&Hold::Rollout) && lacking().any(is_new)) {
        let oldest = lacking()
            .filter_map(|machine| Some((machine.shortfall?.since?, machine.expected_by)))
            .min_by_key(|(since, _)| since.at);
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
) -> Result<Procedure, NoProcedure> {
    let graph = request.graph;
    let machine = &request.graph[request.target];
    let revision = machine.attribute("revision");
    if revision.is_none() || revision != graph[pool].attribute("revision") {
        return Err(NoProcedure::because("it is not of the current MachineSet, so a new one would be out of date too"));
    }
    if machine.faults.iter().any(|fault| fault.current && fault.class == UNLINKED) {
        return Err(NoProcedure::because("its Node exists and may be running pods"));
    }
    let siblings = || graph.children(pool, Kind::Machine).iter().map(|&index| &graph[index]);
    if !siblings().any(|machine| machine.counts.ready == Some(1) && machine.attribute("revision") == revision) {
        return Err(NoProcedure::because("no machine of its MachineSet has joined, so a new one would fail alike"));
    }
    let goal = Goal::Joined {
        pool: graph[pool].id.clone(),
        newer_than: siblings().filter_map(|machine| machine.created).max(),
    };
    let delete = Op::Delete { object: object_ref(machine, api_version)? };
    let steps = vec![
        Step::doing(Hint::new("delete the machine", on(machine, "delete")), StepKind::Change, delete),
        Step::waiting("a new machine to be ready", goal, request.waits.replace),
    ];
    Ok(Procedure { steps, by_hand: vec![by_hand] })
}
