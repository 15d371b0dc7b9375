//! Decides what a step sends, and what the server's answer means for the plan.

use http::Method;
use serde_json::{Value, json};
use unwedge_model::{LiveObject, Op, Operation, Procedure, Step, StepKind, StepReply, StepRequest, StepResult};
use unwedge_net::Failure;
use unwedge_sources::SourceConfig;

use crate::client::Client;

/// A controller may write to the same object at the same moment, so a write that conflicts is tried this often.
const TRIES: usize = 5;

/// Gives the reason why no change may be made now, if there is one. It is called just before each write, because the
/// process can be frozen at any earlier moment.
pub type WriteBlocker<'a> = &'a (dyn Fn() -> Option<&'static str> + Sync);

#[derive(Clone, Copy, PartialEq)]
enum Mode {
    Run,
    /// Finds out whether an earlier request took effect, and does not send it again.
    Verify,
}

enum StepError {
    /// No write was sent.
    BeforeWrite(Failure),
    /// A write was sent, and may have taken effect.
    DuringWrite(Failure),
}

impl From<Failure> for StepError {
    fn from(failure: Failure) -> Self {
        Self::BeforeWrite(failure)
    }
}

/// Carries out one request, through a connection of its own.
pub async fn execute(config: Option<&SourceConfig>, request: &StepRequest, blocker: WriteBlocker<'_>) -> StepReply {
    let client = match config {
        Some(config) => Client::connect(config).await,
        None => Err(Failure::new("is no longer in the config")),
    };
    let describe = |failure: Failure| format!("the source {} {failure}", request.source);
    let (step, mode) = match &request.operation {
        Operation::Read(procedure) => {
            return StepReply::Read(async { read(&client?, procedure).await }.await.map_err(describe));
        }
        Operation::Run(step) => (step, Mode::Run),
        Operation::Verify(step) => (step, Mode::Verify),
    };
    let is_change = step.kind == StepKind::Change;
    StepReply::Step(match async { run(&client?, &request.plan, step, mode, blocker).await }.await {
        Ok(result) => result,
        // A failure to verify says nothing about what the earlier request did.
        Err(StepError::BeforeWrite(failure) | StepError::DuringWrite(failure)) if mode == Mode::Verify => {
            StepResult::Unknown(describe(failure))
        }
        Err(StepError::BeforeWrite(failure)) if is_change => StepResult::NotSent(describe(failure)),
        Err(StepError::DuringWrite(failure)) if is_change && failure.is_any(&[401, 409, 429]) => {
            StepResult::NotSent(describe(failure))
        }
        Err(StepError::BeforeWrite(failure) | StepError::DuringWrite(failure)) => match failure.status {
            Some(status) if status.is_client_error() => StepResult::Refused(describe(failure)),
            _ => StepResult::Unknown(describe(failure)),
        },
    })
}

/// Checks all rights before the first write. Otherwise a plan could delete a Secret and then lack the right to make
/// its controller create it again.
async fn read(client: &Client, procedure: &Procedure) -> Result<Vec<Option<LiveObject>>, Failure> {
    let mut seen = Vec::new();
    for (verb, object) in procedure.checks() {
        client.check_rights(verb, object).await?;
        seen.push(client.get(object).await?.map(|json| LiveObject::of(object, &json)));
    }
    Ok(seen)
}

/// A merge patch, and the JSON pointer at which it also writes the plan's id.
#[derive(Clone, Copy)]
struct Patch<'a> {
    set: &'a Value,
    mark: &'a str,
}

impl Patch<'_> {
    fn sets_spec(self) -> bool {
        self.set["spec"].is_object()
    }

    /// Whether an object's spec has the patched values. Go leaves a zero out.
    fn is_in_spec_of(self, object: &Value) -> bool {
        let has = |(key, value): (&String, &Value)| object["spec"].get(key).unwrap_or(&json!(0)) == value;
        self.set["spec"].as_object().is_some_and(|spec| spec.iter().all(has))
    }

    fn body(self, precondition: Value, plan: &str) -> Value {
        let mut body = self.set.clone();
        body["metadata"] = precondition;
        *self.mark.split('/').skip(1).fold(&mut body, |parent, key| &mut parent[key.replace("~1", "/")]) = plan.into();
        body
    }
}

async fn run(
    client: &Client,
    plan: &str,
    step: &Step,
    mode: Mode,
    blocker: WriteBlocker<'_>,
) -> Result<StepResult, StepError> {
    let is_verifying = mode == Mode::Verify;
    let (object, patch) = match &step.op {
        Op::Save { objects } if !is_verifying => return Ok(StepResult::Saved(client.redacted(objects).await?)),
        Op::Save { .. } | Op::Wait { .. } => return Ok(StepResult::NotDone),
        Op::Delete { object } => (object, None),
        Op::Patch { object, mark, set, .. } => (object, Some(Patch { set, mark })),
    };
    if !is_verifying && let Op::Patch { witness: Some(witness), .. } = &step.op {
        let live = client.get(witness).await?.map(|json| LiveObject::of(witness, &json));
        if let Some(difference) = witness.difference(live.as_ref(), step.kind) {
            return Ok(StepResult::PreconditionFailed(difference));
        }
    }
    let mut conflict = Failure::new("");
    for _ in 0..TRIES {
        let json = client.get(object).await?;
        let live = json.as_ref().map(|json| LiveObject::of(object, json));
        let is_gone =
            live.as_ref().is_none_or(|live| live.is_deleting || (object.uid.is_some() && live.uid != object.uid));
        let has_happened = match (patch, &json) {
            (Some(patch), Some(json)) => {
                let is_marked = json.pointer(patch.mark).is_some_and(|value| value == plan);
                // A provider may drop the mark, so a verification also accepts the values.
                is_marked || (is_verifying && !is_gone && patch.is_in_spec_of(json))
            }
            (Some(_), None) => false,
            (None, _) => is_verifying && is_gone,
        };
        if has_happened {
            return Ok(StepResult::Done);
        }
        let has_write_to_send = !is_verifying || patch.is_some_and(Patch::sets_spec);
        let json = match (json, object.difference(live.as_ref(), step.kind)) {
            (Some(json), None) if has_write_to_send => json,
            _ if is_verifying => return Ok(StepResult::NotDone),
            (_, difference) => return Ok(StepResult::PreconditionFailed(difference.unwrap_or_default())),
        };
        let precondition = precondition(&json["metadata"])
            .ok_or_else(|| Failure::new("gives no UID or resourceVersion, so a write could not be made conditional"))?;
        let (method, body) = match patch {
            // The earlier patch may still arrive, and nothing would undo its scale-down. Any write to the object makes
            // that patch's precondition fail, so an empty one cancels it.
            Some(patch) if is_verifying => {
                (Method::PATCH, Patch { set: &json!({}), ..patch }.body(precondition, &format!("{plan}-called-off")))
            }
            Some(patch) => (Method::PATCH, patch.body(precondition, plan)),
            None => {
                (Method::DELETE, json!({"kind": "DeleteOptions", "apiVersion": "v1", "preconditions": precondition}))
            }
        };
        // A restoring write is never blocked. It is conditional on the version just read, so it does no harm if a
        // second replica sends it too.
        let is_restoring = step.kind.is_required_follow_up();
        if let Some(reason) = blocker()
            && !is_restoring
        {
            if step.kind == StepKind::Change && !is_verifying {
                return Ok(StepResult::PreconditionFailed(reason.into()));
            }
            return Ok(StepResult::Unknown(reason.into()));
        }
        match client.write(method, object, body).await {
            Ok(()) if is_verifying => return Ok(StepResult::NotDone),
            Ok(()) => return Ok(StepResult::Done),
            Err(failure) if failure.is_any(&[404, 409]) => conflict = failure,
            // If the server rejects the cancelling patch, it would have rejected the original one too.
            Err(failure) if is_verifying && failure.is_any(&[400, 403, 422]) => return Ok(StepResult::NotDone),
            Err(failure) => return Err(StepError::DuringWrite(failure)),
        }
    }
    Err(StepError::DuringWrite(conflict))
}

fn precondition(metadata: &Value) -> Option<Value> {
    let text = |key: &str| metadata[key].as_str().filter(|text| !text.is_empty());
    Some(json!({"uid": text("uid")?, "resourceVersion": text("resourceVersion")?}))
}
