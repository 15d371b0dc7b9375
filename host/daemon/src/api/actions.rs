//! The handlers for plans, pauses and the ledger. `auth.rs` has checked the token of each change.

use axum::body::Bytes;
use axum::extract::{Path, Query, State};
use axum::http::{StatusCode, header};
use axum::response::IntoResponse;
use axum::{Extension, Json};
use unwedge_guard::{Attribution, NotOpen, NotOwnPause, Plan};
use unwedge_model::SubjectRef;
use unwedge_report::plans::{Overview, PlanView};

use super::bodies::{Access, ChangeRequest, PauseStatus, PlanDetail};
use super::context::Daemon;
use super::error::{Answer, ApiError, Params};
use super::params::{LedgerQuery, PlanQuery, page_size};
use crate::clock;
use crate::state::{Command, DaemonState, Part, Reply};

const LONGEST_NAME: usize = 200;
const LONGEST_REASON: usize = 1000;

impl From<NotOpen> for ApiError {
    fn from(error: NotOpen) -> Self {
        let status = if error == NotOpen::Unknown { StatusCode::NOT_FOUND } else { StatusCode::CONFLICT };
        Self::new(status, error.to_string())
    }
}

impl From<NotOwnPause> for ApiError {
    fn from(error: NotOwnPause) -> Self {
        Self::new(StatusCode::CONFLICT, error.to_string())
    }
}

pub async fn list(State(daemon): State<Daemon>, query: Params<PlanQuery>) -> Answer<Json<Overview>> {
    let query = query?;
    query.state.check("state", &Plan::STATES)?;
    let limit = page_size(query.limit)?;
    let is_wanted = move |plan: &Plan| {
        let is_named =
            |subject: &SubjectRef| query.subject.allows(&*subject.name) || query.subject.allows(&*subject.id);
        query.state.allows(plan.state())
            && query.policy.allows(&*plan.proposal.author.policy)
            && (is_named(&plan.proposal.subject) || is_named(&plan.proposal.target))
    };
    Ok(Json(daemon.state.read(move |state| Overview::of(state.engine().plan_manager(), is_wanted, limit)).await?))
}

fn plan_detail(state: &DaemonState, id: &str) -> Answer<Json<PlanDetail>> {
    let ledger = state.store.ledger(0, Some(id), 1000)?;
    let manager = state.engine().plan_manager();
    let Some(plan) = manager.plans().find(|plan| plan.id == id) else {
        let last = ledger.last().ok_or(NotOpen::Unknown)?;
        return Err(ApiError::not_found(format!(
            "this plan is no longer held; its last line is of {:.0}. Fix: see `unwedge ledger`, and `unwedge actions` \
             for a successor",
            last.record.at
        )));
    };
    Ok(Json(PlanDetail { plan: PlanView::of(plan, manager.controls()), ledger }))
}

pub async fn one(State(daemon): State<Daemon>, Path(id): Path<String>) -> Answer<Json<PlanDetail>> {
    daemon.state.read(move |state| plan_detail(state, &id)).await?
}

pub async fn ledger(State(daemon): State<Daemon>, query: Params<LedgerQuery>) -> Answer<impl IntoResponse> {
    let Query(LedgerQuery { after, newest, plan, limit }) = query?;
    let limit = page_size(limit)? as u32;
    let read = move |state: &DaemonState| {
        let after = if newest { state.store.before_last(limit)? } else { after.unwrap_or_default().into() };
        state.store.ledger(after, plan.as_deref(), limit)
    };
    let mut text = String::new();
    for line in daemon.state.read(read).await?? {
        // A `Value` sorts the keys, so exports from different releases can be compared as text.
        text += &serde_json::to_value(&line).map_err(ApiError::unavailable)?.to_string();
        text.push('\n');
    }
    Ok(([(header::CONTENT_TYPE, "application/jsonl")], text))
}

impl ChangeRequest {
    pub(super) fn parse(bytes: &[u8]) -> Answer<Self> {
        if bytes.trim_ascii().is_empty() {
            return Ok(Self::default());
        }
        let body: Self = serde_json::from_slice(bytes).map_err(|error| {
            ApiError::bad_request(format!("the body cannot be read: {error}. Fix: see /openapi.json"))
        })?;
        if body.by.chars().count() > LONGEST_NAME || body.reason.chars().count() > LONGEST_REASON {
            return Err(ApiError::bad_request(format!(
                "by or reason: is too long. Fix: keep them to {LONGEST_NAME} and {LONGEST_REASON} characters"
            )));
        }
        Ok(body)
    }

    /// Refuses the keys of a silence. On any other route they would seem to narrow the change, and would not.
    pub(super) fn parse_unscoped(bytes: &[u8]) -> Answer<Self> {
        let body = Self::parse(bytes)?;
        if body.subject.is_some() || body.matches.is_some() || body.policy.is_some() || body.length.is_some() {
            return Err(ApiError::bad_request(
                "only a silence takes subject, match, policy and for. Fix: leave them out",
            ));
        }
        Ok(body)
    }

    pub(super) fn require_reason(self) -> Answer<Self> {
        if self.reason.trim().is_empty() {
            return Err(ApiError::bad_request("reason: is missing. Fix: say why"));
        }
        Ok(self)
    }

    /// A token's own name outweighs the one that its holder gives.
    pub(super) fn attribution(&self, access: &Access) -> Attribution {
        let given = if self.by.trim().is_empty() { "an operator" } else { self.by.trim() };
        let by = access.name.as_deref().unwrap_or(given).into();
        Attribution { by, proven_by: access.proven_by, reason: self.reason.trim().into(), at: clock::now() }
    }
}

/// A change holds in memory either way, but a person must not believe that it will outlast a restart.
fn check_stored(state: &DaemonState) -> Answer<()> {
    match state.errors_of(Part::Store).first() {
        Some(problem) => Err(ApiError::unavailable(format_args!("it holds, but is not stored yet: {problem}"))),
        None => Ok(()),
    }
}

/// Gives a command's reply once its change is stored.
pub(super) async fn change<T>(daemon: &Daemon, command: impl FnOnce(Reply<T>) -> Command) -> Answer<T> {
    let outcome = daemon.state.call(command).await?;
    daemon.state.read(check_stored).await??;
    Ok(outcome)
}

pub async fn approve(
    State(daemon): State<Daemon>,
    Path(id): Path<String>,
    Extension(access): Extension<Access>,
    body: Bytes,
) -> Answer<Json<PlanDetail>> {
    let body = ChangeRequest::parse_unscoped(&body)?;
    let by = body.attribution(&access);
    change(&daemon, |reply| Command::Approve { plan: id.clone(), by, dismissal: body.dismissal, reply }).await??;
    daemon.state.read(move |state| plan_detail(state, &id)).await?
}

pub async fn dismiss(
    State(daemon): State<Daemon>,
    Path(id): Path<String>,
    Extension(access): Extension<Access>,
    body: Bytes,
) -> Answer<Json<PlanDetail>> {
    let by = ChangeRequest::parse_unscoped(&body)?.attribution(&access);
    change(&daemon, |reply| Command::Dismiss { plan: id.clone(), by, reply }).await??;
    daemon.state.read(move |state| plan_detail(state, &id)).await?
}

fn pause_status(state: &DaemonState) -> Json<PauseStatus> {
    let manager = state.engine().plan_manager();
    let pauses = manager.controls().pauses.clone();
    let running = manager.plans().filter(|plan| plan.is_running()).count();
    Json(PauseStatus { pause: pauses.first().cloned(), pauses, running })
}

pub async fn pause(
    State(daemon): State<Daemon>,
    Extension(access): Extension<Access>,
    body: Bytes,
) -> Answer<Json<PauseStatus>> {
    let by = ChangeRequest::parse_unscoped(&body)?.require_reason()?.attribution(&access);
    daemon.state.send(Command::Pause(by)).await?;
    let stored = daemon.state.read_at_once(|state| check_stored(state).map(|()| pause_status(state))).await?;
    let Some(shards) = daemon.shards() else { return stored };
    // The other shards are told even if this one could not store the pause.
    shards.share_pauses(&daemon.state).await.map_err(|why| {
        ApiError::unavailable(format_args!(
            "this shard is paused, and tells the others when it can: the cluster {why}. Fix: pause each of them"
        ))
    })?;
    stored.and(Ok(daemon.state.read_at_once(pause_status).await?))
}

pub async fn resume(
    State(daemon): State<Daemon>,
    Extension(access): Extension<Access>,
    body: Bytes,
) -> Answer<Json<PauseStatus>> {
    let body = ChangeRequest::parse_unscoped(&body)?;
    let by = body.attribution(&access);
    match daemon.shards() {
        Some(shards) => shards.resume(&daemon.state, by, body.all).await.map_err(|why| {
            ApiError::unavailable(format_args!("it is still paused, since the cluster {why}. Fix: try again"))
        })??,
        None => change(&daemon, |reply| Command::Resume { by, all: body.all, reply }).await??,
    }
    Ok(daemon.state.read(pause_status).await?)
}
