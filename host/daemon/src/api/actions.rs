//! The routes about plans. All but the reading ones have passed the gate with a token.

use axum::Json;
use axum::body::Bytes;
use axum::extract::rejection::QueryRejection;
use axum::extract::{Path, Query, State};
use axum::http::{StatusCode, header};
use axum::response::IntoResponse;
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};
use unwedge_guard::{Attribution, NotOpen, NotOwnPause, Plan};
use unwedge_input::did_you_mean;

use super::context::Daemon;
use super::error::{Answer, ApiError};
use super::queries::{allows, check_words, page_size, resolve};
use crate::clock;
use crate::state::{Command, DaemonState, Part, Reply};
use unwedge_report::plans::{Overview, PlanView};

const LONGEST_NAME: usize = 200;
const LONGEST_REASON: usize = 1000;
/// A silence is meant to be looked at again.
const LONGEST_SILENCE: std::time::Duration = std::time::Duration::from_hours(90 * 24);

fn bad(message: impl Into<String>) -> ApiError {
    ApiError::new(StatusCode::BAD_REQUEST, message)
}

impl From<NotOpen> for ApiError {
    fn from(error: NotOpen) -> Self {
        Self::new(
            if error == NotOpen::Unknown { StatusCode::NOT_FOUND } else { StatusCode::CONFLICT },
            error.to_string(),
        )
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Filter {
    #[serde(rename = "state")]
    plan_state: Option<String>,
    policy: Option<String>,
    subject: Option<String>,
    limit: Option<usize>,
}

pub async fn list(
    State(daemon): State<Daemon>,
    filter: Result<Query<Filter>, QueryRejection>,
) -> Answer<Json<Overview>> {
    let Filter { plan_state, policy, subject, limit } = filter?.0;
    check_words("state", &plan_state, &Plan::STATES)?;
    let limit = page_size(limit)?;
    let fits = move |plan: &Plan| {
        let (proposal, names) = (&plan.proposal, [&plan.proposal.subject, &plan.proposal.target]);
        allows(&plan_state, Some(plan.state()))
            && allows(&policy, Some(&proposal.author.policy))
            && names.iter().any(|it| allows(&subject, Some(&it.name)) || allows(&subject, Some(&it.id)))
    };
    Ok(Json(daemon.state.read(move |state| Overview::of(state.engine().plan_manager(), fits, limit)).await?))
}

fn describe(state: &DaemonState, id: &str) -> Answer {
    let ledger = state.store.ledger(0, Some(id), 1000)?;
    let gone = |last: &unwedge_store::Line| {
        let message = format!(
            "this plan is no longer held; its last line is of {:.0}. Fix: see `unwedge ledger`, and `unwedge actions` for a successor",
            last.record.at
        );
        ApiError::new(StatusCode::NOT_FOUND, message)
    };
    let plan = state.engine().plan_manager().plans().find(|plan| plan.id == id);
    let plan = plan.ok_or_else(|| ledger.last().map_or(NotOpen::Unknown.into(), gone))?;
    let mut answer = json!(PlanView::from(plan));
    answer["ledger"] = json!(ledger);
    answer["dismissal"] = json!(state.engine().plan_manager().controls().dismissal(&plan.proposal));
    Ok(Json(answer))
}

pub async fn one(State(daemon): State<Daemon>, Path(id): Path<String>) -> Answer {
    daemon.state.read(move |state| describe(state, &id)).await?
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Page {
    after: Option<u32>,
    /// The last lines, in place of those `after` one.
    #[serde(default)]
    newest: bool,
    plan: Option<String>,
    limit: Option<usize>,
}

pub async fn ledger(
    State(daemon): State<Daemon>,
    page: Result<Query<Page>, QueryRejection>,
) -> Answer<impl IntoResponse> {
    let Page { after, newest, plan, limit } = page?.0;
    let limit = page_size(limit)? as u32;
    let lines = daemon
        .state
        .read(move |state| {
            let after = if newest { state.store.before_last(limit)? } else { after.unwrap_or_default().into() };
            state.store.ledger(after, plan.as_deref(), limit)
        })
        .await??;
    let text: String = lines.iter().map(|line| format!("{}\n", json!(line))).collect();
    Ok(([(header::CONTENT_TYPE, "application/jsonl")], text))
}

/// The body of every change.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Body {
    by: String,
    reason: String,
    /// For an approval: the time of the dismissal that it takes back.
    dismissal: Option<Timestamp>,
    /// For `resume`.
    all: bool,
    /// These three are for a silence.
    subject: Option<String>,
    policy: Option<String>,
    #[serde(rename = "for")]
    length: Option<String>,
}

impl Body {
    fn read(bytes: &[u8]) -> Answer<Self> {
        let body = if bytes.trim_ascii().is_empty() { Ok(Self::default()) } else { serde_json::from_slice(bytes) };
        let body = body.map_err(|error| bad(format!("the body cannot be read: {error}. Fix: see /openapi.json")))?;
        match body.by.chars().count() > LONGEST_NAME || body.reason.chars().count() > LONGEST_REASON {
            true => Err(bad(format!(
                "by or reason: is too long. Fix: keep them to {LONGEST_NAME} and {LONGEST_REASON} characters"
            ))),
            false => Ok(body),
        }
    }

    /// One that would seem to narrow a change, and does not, is refused.
    fn read_plain(bytes: &[u8]) -> Answer<Self> {
        let is_plain = |body: &Self| body.subject.is_none() && body.policy.is_none() && body.length.is_none();
        Some(Self::read(bytes)?)
            .filter(is_plain)
            .ok_or_else(|| bad("only a silence takes subject, policy and for. Fix: leave them out"))
    }

    fn with_reason(self) -> Answer<Self> {
        Some(self).filter(|body| !body.reason.trim().is_empty()).ok_or_else(|| bad("reason: is missing. Fix: say why"))
    }

    fn signed(&self) -> Attribution {
        let by = Some(self.by.trim()).filter(|by| !by.is_empty()).unwrap_or("an operator");
        Attribution { by: by.into(), reason: self.reason.trim().into(), at: clock::now() }
    }
}

/// A change holds in memory either way, but a person must not believe that it will outlast a restart.
fn check_stored(state: &DaemonState) -> Answer<()> {
    match state.errors_of(Part::Store).first() {
        Some(problem) => {
            Err(ApiError::new(StatusCode::SERVICE_UNAVAILABLE, format!("it holds, but is not stored yet: {problem}")))
        }
        None => Ok(()),
    }
}

/// Gives a command's reply once its change is stored.
async fn change<T>(daemon: &Daemon, command: impl FnOnce(Reply<T>) -> Command) -> Answer<T> {
    let outcome = daemon.state.call(command).await?;
    daemon.state.read(check_stored).await??;
    Ok(outcome)
}

pub async fn approve(State(daemon): State<Daemon>, Path(id): Path<String>, body: Bytes) -> Answer {
    let body = Body::read_plain(&body)?;
    change(&daemon, |reply| Command::Approve { plan: id.clone(), by: body.signed(), dismissal: body.dismissal, reply })
        .await??;
    daemon.state.read(move |state| describe(state, &id)).await?
}

pub async fn dismiss(State(daemon): State<Daemon>, Path(id): Path<String>, body: Bytes) -> Answer {
    let by = Body::read_plain(&body)?.signed();
    change(&daemon, |reply| Command::Dismiss { plan: id.clone(), by, reply }).await??;
    daemon.state.read(move |state| describe(state, &id)).await?
}

fn pauses(state: &DaemonState) -> Json<Value> {
    let manager = state.engine().plan_manager();
    let (pauses, running) = (&manager.controls().pauses, manager.plans().filter(|plan| plan.is_running()).count());
    Json(json!({"pause": pauses.first(), "pauses": pauses, "running": running}))
}

pub async fn pause(State(daemon): State<Daemon>, body: Bytes) -> Answer {
    daemon.state.send(Command::Pause(Body::read_plain(&body)?.with_reason()?.signed())).await?;
    let answer = daemon.state.read_at_once(|state| check_stored(state).map(|()| pauses(state))).await?;
    let Some(shards) = daemon.shards() else { return answer };
    shards.share_pauses(&daemon.state).await.map_err(|why| {
        let text = format!(
            "this shard is paused, and tells the others when it can: the cluster {why}. Fix: pause each of them"
        );
        ApiError::new(StatusCode::SERVICE_UNAVAILABLE, text)
    })?;
    answer.and(Ok(daemon.state.read_at_once(|state| pauses(state)).await?))
}

pub async fn resume(State(daemon): State<Daemon>, body: Bytes) -> Answer {
    let body = Body::read_plain(&body)?;
    let not_own = |why: NotOwnPause| ApiError::new(StatusCode::CONFLICT, why.to_string());
    if let Some(shards) = daemon.shards() {
        let unshared = |why| {
            ApiError::new(
                StatusCode::SERVICE_UNAVAILABLE,
                format!("it is still paused, since the cluster {why}. Fix: try again"),
            )
        };
        shards.resume(&daemon.state, body.signed(), body.all).await.map_err(unshared)?.map_err(not_own)?;
        return Ok(daemon.state.read(|state| pauses(state)).await?);
    }
    change(&daemon, |reply| Command::Resume { by: body.signed(), all: body.all, reply }).await?.map_err(not_own)?;
    Ok(daemon.state.read(pauses).await?)
}

pub async fn silence(State(daemon): State<Daemon>, body: Bytes) -> Answer {
    let body = Body::read(&body)?.with_reason()?;
    let length = body.length.as_ref().and_then(|text| humantime::parse_duration(&text.to_lowercase()).ok());
    let length = length.filter(|length| !length.is_zero() && *length <= LONGEST_SILENCE);
    let length =
        length.ok_or_else(|| bad("for: must be a duration above zero and up to 90d. Fix: write it as in 4h"))?;
    let name = body.subject.clone().ok_or_else(|| bad("subject: is missing. Fix: give a name or id"))?;
    let policy = body.policy.clone();
    let find_subject = move |state: &DaemonState| {
        let (known, _) = resolve(state, &name)?;
        let policies: Vec<_> = state.engine().policies().iter().map(|policy| &*policy.manifest().name).collect();
        match policy.as_deref().filter(|name| !policies.contains(name)) {
            Some(name) => Err(bad(format!("policy: is not running. Fix: {}", did_you_mean(name, &policies)))),
            None => Ok(known.subject),
        }
    };
    let subject = daemon.state.read(find_subject).await??;
    let by = body.signed();
    Ok(Json(json!(
        change(&daemon, |reply| Command::Silence { subject, policy: body.policy, length, by, reply }).await?
    )))
}

pub async fn unsilence(State(daemon): State<Daemon>, Path(id): Path<String>, body: Bytes) -> Answer {
    let by = Body::read_plain(&body)?.signed();
    let ended = change(&daemon, |reply| Command::Unsilence { id, by, reply }).await?;
    let missing = || ApiError::new(StatusCode::NOT_FOUND, "no silence has this id. Fix: see `unwedge actions`");
    Ok(Json(json!(ended.ok_or_else(missing)?)))
}
