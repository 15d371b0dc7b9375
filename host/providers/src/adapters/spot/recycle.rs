//! Scaling a pool to zero and back. Nothing shows that Spot accepts zero, or that this cures anything.

use serde_json::json;
use unwedge_model::{Goal, Hint, ObjectRef, Op, Procedure, Step, StepKind, Verb, annotation};

use super::hints::evidence_hint;
use super::kinds::VERSION;
use crate::adapter::{NoProcedure, ProcedureRequest, object_ref, on, quote};

#[deny(clippy::wildcard_enum_match_arm, reason = "a new verb must not fall into another's steps")]
pub(super) fn procedure(request: &ProcedureRequest<'_>) -> Result<Procedure, NoProcedure> {
    match request.verb {
        Verb::Recycle => recycle(request),
        Verb::Notify | Verb::Suggest | Verb::Deny | Verb::Nudge | Verb::Restart | Verb::Regenerate | Verb::Replace => {
            Err(request.unsupported())
        }
    }
}

fn recycle(&ProcedureRequest { graph, target, waits, .. }: &ProcedureRequest<'_>) -> Result<Procedure, NoProcedure> {
    let pool = &graph[target];
    let cloudspace = graph.parent(target).map(|index| &graph[index]);
    let desired = pool
        .counts
        .desired
        .filter(|&desired| desired > 0)
        .ok_or_else(|| NoProcedure::because("it desires no machine"))?;
    if pool.counts.granted.is_none_or(|granted| granted == 0) {
        return Err(NoProcedure::because("it has won no machine, so there is none to give back"));
    }
    let scale = |about: &str, kind, from: u32, to: u32, mark| -> Result<Step, NoProcedure> {
        let object =
            object_ref(pool, VERSION)?.expecting("/spec/desired", from).expecting("/spec/autoscaling/enabled", "");
        let set = json!({"spec": {"desired": to}});
        let hint = Hint::new(about, format!("{} --type merge -p {}", on(pool, "patch"), quote(&set.to_string())));
        Ok(Step::doing(hint, kind, Op::Patch { object, mark: annotation("", mark), set, witness: None }))
    };
    // Evidence of a cloudspace that has changed since is still evidence.
    let unpinned = |subject| object_ref(subject, VERSION).map(|object| ObjectRef { generation: None, ..object });
    let objects = [pool].into_iter().chain(cloudspace).map(unpinned).collect::<Result<_, _>>()?;
    let evidence = evidence_hint(pool, cloudspace);
    let steps = vec![
        Step::doing(
            Hint { about: "save the evidence".into(), ..evidence.clone() },
            StepKind::Change,
            Op::Save { objects },
        ),
        scale("scale the pool to zero", StepKind::Change, desired, 0, "unwedge.dev/emptied")?,
        Step::waiting("its machines to be given back", Goal::Released { pool: pool.id.clone() }, waits.at_zero),
        scale(&format!("scale the pool back to {desired}"), StepKind::Restore, 0, desired, "unwedge.dev/restored")?,
        Step::waiting("a ready node", Goal::Serving { pool: pool.id.clone() }, waits.recycle),
    ];
    Ok(Procedure { steps, by_hand: vec![evidence] })
}
