//! What the adapters whose pools have machine objects share.

use jiff::Timestamp;
use unwedge_model::{
    Counts, Fault, Goal, Hint, Hold, Kind, Link, Moment, Op, Procedure, Shortfall, Step, StepKind, Subject,
    SubjectIndex,
};

use crate::adapter::{NoProcedure, ProcedureRequest, hold, object_ref, on};
use crate::adapters::kubernetes::UNLINKED;
use crate::adapters::machine_totals::Machines;

/// Says how many of a pool's machines are ready at its own revision, so that no policy has to walk it for each of them.
pub(crate) fn note_current_ready(pool: &mut Subject, ready: u32) {
    pool.note("ready-at-revision", Some(ready));
    // A machine whose policy reads the count is due whenever another joins.
    pool.note("revision-has-joined", Some(ready > 0));
}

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
pub(crate) fn sum_up(pool: &mut Subject, machines: &Machines, has_all: bool, reported: Option<u32>) {
    let (count, current) = (machines.count, machines.current(pool));
    let [launched, registered, ready] = count.known_stages().map(|sum| sum.filter(|_| has_all));
    // A machine that is seen to be down overrides its controller's count.
    let most = pool.counts.desired.unwrap_or_default().max(count.staying) - count.lacking;
    let ready = ready.or(reported.map(|reported| reported.min(most)));
    pool.counts = Counts { launched, registered, ready, ..pool.counts };
    pool.has_served = ready > Some(0) || machines.has_served;
    let [.., current_ready] = current.stages;
    note_current_ready(pool, current_ready);
    pool.last_joined = machines.last_joined;
    pool.region = pool.region.take().or_else(|| machines.region.as_deref().map(Into::into));
    pool.faults.extend(machines.faults.iter().map(|fault| Fault::clone(fault)));
    // A policy's walk looks at a few machines, so it is shown to one that has an error.
    if let Some((_, machine)) = &machines.most_telling {
        pool.link(Link::NEEDS, machine);
    }
    // A set makes no successor until the machine that it drains has gone.
    let is_only_draining =
        count.draining > 0 && count.lacking == 0 && ready.map(|ready| ready + count.draining) >= pool.counts.desired;
    // A rollout adds its new machine first, so it can stall while the old ones keep the count full.
    if (pool.counts.is_short() && !is_only_draining) || (pool.holds.contains(&Hold::Rollout) && current.new > 0) {
        let (since, expected_by) = machines.oldest_lacking.unzip();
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
