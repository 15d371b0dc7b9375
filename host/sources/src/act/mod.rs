//! Carries out the guard's orders. Every write follows a read of its object, and holds only for the version read.

mod server;

use http::Method;
use serde_json::{Value, json};
pub(crate) use server::Call;
use server::Server;
use unwedge_model::{
    LiveObject, ObjectRef, Op, Operation, Procedure, Step, StepKind, StepReply, StepRequest, StepResult,
};

use crate::SourceConfig;
use unwedge_net::Failure;

/// A controller that writes to the same object at the same moment is no reason to give up.
const CONFLICTS: usize = 5;

/// Says why no change may be made now. It is asked at the last moment, since a process can be frozen at any.
pub type Fence<'a> = &'a (dyn Fn() -> Option<&'static str> + Sync);

/// Does what an order says, through a connection of its own.
pub async fn execute(config: Option<&SourceConfig>, order: &StepRequest, fence: Fence<'_>) -> StepReply {
    let server = match config {
        Some(config) => Server::connect(config).await,
        None => Err(Failure::new("is no longer in the config")),
    };
    let words = |failure: Failure| format!("the source {} {}", order.source, failure.message);
    let (step, only_look) = match &order.work {
        Operation::Read(procedure) => {
            return StepReply::Read(async { read(&server?, procedure).await }.await.map_err(words));
        }
        Operation::Run(step) => (step, false),
        Operation::Verify(step) => (step, true),
    };
    StepReply::Step(match async { run(&server?, &order.plan, step, only_look, fence).await }.await {
        Ok(result) => result,
        // A failure to look says nothing of what an earlier request did.
        Err(Trouble::Before(failure) | Trouble::During(failure)) if only_look => StepResult::Unknown(words(failure)),
        Err(Trouble::Before(failure)) if step.duty == StepKind::Change => StepResult::NotSent(words(failure)),
        Err(Trouble::During(failure))
            if step.duty == StepKind::Change && [401, 409, 429].iter().any(|it| failure.is(*it)) =>
        {
            StepResult::NotSent(words(failure))
        }
        Err(Trouble::Before(failure) | Trouble::During(failure)) => match failure.status {
            Some(status) if status.is_client_error() => StepResult::Refused(words(failure)),
            _ => StepResult::Unknown(words(failure)),
        },
    })
}

/// A failure, and whether a write had been sent.
enum Trouble {
    Before(Failure),
    During(Failure),
}

impl From<Failure> for Trouble {
    fn from(failure: Failure) -> Self {
        Self::Before(failure)
    }
}

/// Rights are checked now, or a secret could be deleted whose producer then cannot be woken.
async fn read(server: &Server, procedure: &Procedure) -> Result<Vec<Option<LiveObject>>, Failure> {
    let mut seen = Vec::new();
    for (verb, object) in procedure.checks() {
        server.check_rights(verb, object).await?;
        seen.push(server.get(object).await?.map(|json| LiveObject::of(object, &json)));
    }
    Ok(seen)
}

async fn run(
    server: &Server,
    plan: &str,
    step: &Step,
    only_look: bool,
    fence: Fence<'_>,
) -> Result<StepResult, Trouble> {
    let (object, patch) = match &step.op {
        Op::Save { objects } if !only_look => return Ok(StepResult::Saved(server.excerpts(objects).await?)),
        Op::Save { .. } | Op::Wait { .. } => return Ok(StepResult::NotDone),
        Op::Delete { object } => (object, None),
        Op::Patch { object, mark, set, .. } => (object, Some((mark, set))),
    };
    if let (Op::Patch { witness: Some(witness), .. }, false) = (&step.op, only_look) {
        let live = server.get(witness).await?.map(|json| LiveObject::of(witness, &json));
        if let Some(how) = witness.difference(live.as_ref(), step.duty) {
            return Ok(StepResult::PreconditionFailed(how));
        }
    }
    let spec = patch.map(|(_, set)| &set["spec"]).and_then(Value::as_object);
    let mut conflict = Failure::new("");
    for _ in 0..CONFLICTS {
        let json = server.get(object).await?;
        let live = json.as_ref().map(|json| LiveObject::of(object, json));
        let is_gone =
            live.as_ref().is_none_or(|live| live.is_deleting || (object.uid.is_some() && live.uid != object.uid));
        // In case a provider drops the mark. Go leaves a zero out.
        let is_set = |json: &Value| {
            spec.is_some_and(|spec| spec.iter().all(|(key, value)| json["spec"].get(key).unwrap_or(&json!(0)) == value))
        };
        let has_happened = match (patch, &json) {
            (Some((mark, _)), Some(json)) => {
                json.pointer(mark).is_some_and(|value| value == plan) || (only_look && !is_gone && is_set(json))
            }
            (Some(_), None) => false,
            (None, _) => only_look && is_gone,
        };
        let metadata = match (json, object.difference(live.as_ref(), step.duty)) {
            _ if has_happened => return Ok(StepResult::Done),
            (Some(mut json), None) if !only_look || spec.is_some() => json["metadata"].take(),
            _ if only_look => return Ok(StepResult::NotDone),
            (_, how) => return Ok(StepResult::PreconditionFailed(how.unwrap_or_default())),
        };
        let Some(only_if) = precondition(&metadata) else {
            return Err(
                Failure::new("gives no UID or resourceVersion, so a write could not be made conditional").into()
            );
        };
        let (method, body) = match patch {
            // A scale-down still under way would have nobody to undo it. Any write makes its precondition fail.
            Some((mark, _)) if only_look => {
                (Method::PATCH, marked(&json!({}), only_if, mark, &format!("{plan}-called-off")))
            }
            Some((mark, set)) => (Method::PATCH, marked(set, only_if, mark, plan)),
            None => (Method::DELETE, json!({"kind": "DeleteOptions", "apiVersion": "v1", "preconditions": only_if})),
        };
        // What restores is conditional on the version just read, so a second replica that sends it too does no harm.
        if let Some(why) = fence().filter(|_| !matches!(step.duty, StepKind::Wake | StepKind::Restore)) {
            let is_moot = step.duty == StepKind::Change && !only_look;
            return Ok(if is_moot {
                StepResult::PreconditionFailed(why.into())
            } else {
                StepResult::Unknown(why.into())
            });
        }
        match server.write(method, object, body).await {
            Ok(()) => return Ok(if only_look { StepResult::NotDone } else { StepResult::Done }),
            Err(failure) if failure.is(409) || failure.is(404) => conflict = failure,
            // What refuses this would have refused that.
            Err(failure) if only_look && [400, 403, 422].iter().any(|status| failure.is(*status)) => {
                return Ok(StepResult::NotDone);
            }
            Err(failure) => return Err(Trouble::During(failure)),
        }
    }
    Err(Trouble::During(conflict))
}

fn precondition(metadata: &Value) -> Option<Value> {
    let text = |key: &str| metadata[key].as_str().filter(|text| !text.is_empty());
    Some(json!({"uid": text("uid")?, "resourceVersion": text("resourceVersion")?}))
}

fn marked(set: &Value, only_if: Value, mark: &str, plan: &str) -> Value {
    let mut patch = set.clone();
    patch["metadata"] = only_if;
    *mark.split('/').skip(1).fold(&mut patch, |place, key| &mut place[key.replace("~1", "/")]) = plan.into();
    patch
}

/// No name reaches a URL but through here.
fn path(object: &ObjectRef) -> Result<Vec<String>, Failure> {
    let root = if object.api_version.contains('/') { "apis" } else { "api" };
    let own = ["namespaces", &object.namespace, &object.resource, &object.name];
    let segments: Vec<_> =
        [root].into_iter().chain(object.api_version.split('/')).chain(own).map(str::to_owned).collect();
    match segments.iter().all(|segment| unwedge_model::is_name(segment)) {
        true => Ok(segments),
        false => Err(Failure::new("was asked about something that is not a valid Kubernetes name")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_empty_or_odd_name_makes_a_path() {
        let object = |namespace: &str, name: &str| {
            let fields = json!({"api_version": "ngpc.rxt.io/v1", "resource": "spotnodepools", "namespace": namespace, "name": name, "expects": []});
            path(&serde_json::from_value(fields).unwrap()).ok().map(|segments| segments.join("/"))
        };
        assert_eq!(object("org", "p.1").unwrap(), "apis/ngpc.rxt.io/v1/namespaces/org/spotnodepools/p.1");
        for odd in
            ["", " ", ".", "..", "/", "a/", "a/..", "?x", "a#", "%2e", "a\n", "-a", "a..b", "é", &"a".repeat(254)]
        {
            assert_eq!((object("org", odd), object(odd, "p")), (None, None), "{odd:?}");
        }
    }
}
