//! The steps of each verb on machine-controller's and OSM's objects.

use serde_json::json;
use unwedge_model::{
    Goal, Hint, Kind, ObjectRef, Op, Procedure, Step, StepKind, Subject, SubjectIndex, Verb, annotation,
};

use super::kinds::{HOME, VERSION};
use super::osm::BUILT_FROM;
use crate::adapter::{NoProcedure, ProcedureRequest, kubectl, object_ref, on, quote};
use crate::adapters::machines::replace_machine;

const OSM: &str = "operating-system-manager";
const NUDGE: &str = "unwedge.dev/nudge";

/// OSM watches only deployments. An annotation on the template, unlike this one, would replace every machine.
pub(super) fn nudge_hint(subject: &Subject) -> Hint {
    let about = if subject.kind == Kind::Pool { "wake operating-system-manager" } else { "wake machine-controller" };
    Hint::new(about, format!(r#"{} --overwrite {NUDGE}="$(date +%s)""#, on(subject, "annotate")))
}

pub(super) fn restart_hint() -> Hint {
    let about = "restart operating-system-manager (on KKP, in the seed cluster's namespace cluster-ID)";
    Hint::new(about, format!("{} rollout restart deployment/{OSM}", kubectl(Some(HOME))))
}

pub(super) fn warnings_hint(subject: &Subject) -> Hint {
    let selector = quote("type=Warning,involvedObject.kind=Machine");
    let command = format!("{} get events --field-selector {selector}", kubectl(subject.namespace.as_deref()));
    Hint::new("read machine-controller's warnings", command)
}

fn log_hint() -> Hint {
    Hint::new("read its log", format!("{} logs deployment/{OSM}", kubectl(Some(HOME))))
}

fn nudge(subject: &Subject, kind: StepKind) -> Result<Step, NoProcedure> {
    let op =
        Op::Patch { object: object_ref(subject, VERSION)?, mark: annotation("", NUDGE), set: json!({}), witness: None };
    Ok(Step::doing(nudge_hint(subject), kind, op))
}

/// It is not watched, so whichever Deployment has this name is meant.
fn restart(pool: &Subject, kind: StepKind) -> Result<Step, NoProcedure> {
    let object = ObjectRef::named("apps/v1", "deployments", HOME, OSM);
    let witness = Some(object_ref(pool, VERSION)?.into());
    let op = Op::Patch { object, mark: annotation("/spec/template", "unwedge.dev/restart"), set: json!({}), witness };
    Ok(Step::doing(Hint { about: format!("restart {OSM}"), ..restart_hint() }, kind, op))
}

#[deny(clippy::wildcard_enum_match_arm, reason = "a new verb must not fall into another's steps")]
pub(super) fn procedure(request: &ProcedureRequest<'_>) -> Result<Procedure, NoProcedure> {
    let ProcedureRequest { graph, target, verb, waits, .. } = *request;
    let pool = graph.upwards(target).find(|&index| graph[index].kind == Kind::Pool);
    let pool = pool.ok_or_else(|| NoProcedure::because("it belongs to no MachineDeployment"));
    let cleared = |within| Step::waiting("the finding to clear", Goal::Cleared, within);
    match verb {
        Verb::Nudge => {
            let woken = &graph[if graph[target].kind == Kind::Prerequisite { pool? } else { target }];
            let steps = vec![nudge(woken, StepKind::Change)?, cleared(waits.nudge)];
            Ok(Procedure { steps, by_hand: vec![warnings_hint(woken)] })
        }
        Verb::Restart => Ok(Procedure {
            steps: vec![restart(&graph[pool?], StepKind::Change)?, cleared(waits.restart)],
            by_hand: vec![log_hint()],
        }),
        Verb::Regenerate => regenerate(request, pool?),
        Verb::Replace => replace_machine(request, pool?, VERSION, warnings_hint(&graph[target])),
        Verb::Notify | Verb::Suggest | Verb::Deny | Verb::Recycle => Err(request.unsupported()),
    }
}

fn regenerate(
    &ProcedureRequest { graph, target, waits, may_restart, .. }: &ProcedureRequest<'_>,
    pool: SubjectIndex,
) -> Result<Procedure, NoProcedure> {
    let secret = &graph[target];
    let mut steps = Vec::new();
    let mut others = graph.children(pool, Kind::Prerequisite).iter().map(|&index| &graph[index]);
    if let Some(lost) =
        others.find(|other| other.spec.role.as_deref() == Some("profile") && other.exists == Some(false))
    {
        return Err(NoProcedure::because(format!(
            "its profile {} is missing, so the secret could not be rebuilt",
            lost.name
        )));
    }
    if secret.exists.ok_or_else(|| NoProcedure::because("it is not known whether the secret exists"))? {
        let built_from = secret.spec.revisions.first().and_then(|revision| revision.actual.clone());
        let object = object_ref(secret, "v1")?.expecting(&annotation("", BUILT_FROM), built_from.unwrap_or_default());
        let hint = Hint::new("delete the stale secret", on(secret, "delete"));
        steps.push(Step::doing(hint, StepKind::Change, Op::Delete { object }));
    }
    let goal = Goal::Current { secret: secret.id.clone(), replacing: secret.uid.as_deref().map(Into::into) };
    let current = |within| Step::waiting("a current secret", goal.clone(), within);
    steps.extend([
        nudge(&graph[pool], if steps.is_empty() { StepKind::Change } else { StepKind::Wake })?,
        current(waits.nudge),
    ]);
    if may_restart {
        steps.extend([restart(&graph[pool], StepKind::TryToWake)?, current(waits.restart)]);
    }
    Ok(Procedure { steps, by_hand: vec![restart_hint(), log_hint(), nudge_hint(&graph[pool])] })
}
