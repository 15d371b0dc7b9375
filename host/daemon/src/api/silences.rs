//! The handlers that set and end silences.

use std::collections::BTreeSet;
use std::time::Duration;

use axum::body::Bytes;
use axum::extract::{Path, State};
use axum::{Extension, Json};
use serde_json::{Value, json};
use unwedge_guard::{HOST, MatchFields, Silence, SilenceScope};
use unwedge_input::{Diagnostic, InputText, did_you_mean, documents};
use unwedge_model::Match;

use super::actions::change;
use super::bodies::{Access, ChangeRequest};
use super::context::Daemon;
use super::error::{Answer, ApiError};
use super::queries::resolve;
use crate::state::{Command, DaemonState};

/// No silence is for ever, so that somebody looks at its subject again.
const LONGEST_SILENCE: Duration = Duration::from_hours(90 * 24);

fn read_match(written: &Value, sources: &BTreeSet<String>) -> Answer<Match> {
    let refuse = |what: &str, fix: &str| Err(ApiError::bad_request(format!("match{what}. Fix: {fix}")));
    let text = InputText::new("the body", json!({"match": written}).to_string());
    let read = documents(&text, |body| {
        let field = body.get("match");
        let fields: MatchFields = field.read()?;
        match fields.empty_key() {
            Some(key) => Err(field.get(key).problem("is empty, and so would take everything", "remove it")),
            None => fields.into_any_provider().map_err(|invalid| field.locate(invalid)),
        }
    });
    let unreadable = |problem| ApiError::bad_request(Diagnostic { line: None, ..problem }.to_string());
    let matches = read.and_then(|mut all| all.pop().unwrap_or(Ok(Match::default()))).map_err(unreadable)?;
    if matches == Match::default() {
        return refuse(": is empty", r#"say what to silence; for everything, give `"sources": ["*"]`"#);
    }
    if !matches.paths().is_empty() {
        return refuse(": cannot go by annotations", "use `labels`");
    }
    // Its subjects need not exist yet, so a misspelt source would go unnoticed until the pager rang.
    match matches.sources.iter().find(|name| !name.contains(['*', '?']) && !sources.contains(*name)) {
        Some(name) => {
            let known: Vec<_> = sources.iter().map(String::as_str).collect();
            refuse(&format!(".sources: there is no source {name}"), &did_you_mean(name, &known))
        }
        None => Ok(matches),
    }
}

fn check_policy(state: &DaemonState, policy: Option<&str>) -> Answer<()> {
    let running: Vec<_> = state.engine().policies().iter().map(|policy| &*policy.manifest().name).collect();
    match policy.filter(|name| !running.contains(name) && *name != HOST) {
        Some(name) => {
            Err(ApiError::bad_request(format!("policy: is not running. Fix: {}", did_you_mean(name, &running))))
        }
        None => Ok(()),
    }
}

pub async fn set(
    State(daemon): State<Daemon>,
    Extension(access): Extension<Access>,
    body: Bytes,
) -> Answer<Json<Silence>> {
    let body = ChangeRequest::parse(&body)?.require_reason()?;
    let length = body.length.as_ref().and_then(|text| humantime::parse_duration(&text.to_lowercase()).ok());
    let Some(length) = length.filter(|length| !length.is_zero() && *length <= LONGEST_SILENCE) else {
        return Err(ApiError::bad_request("for: must be a duration above zero and up to 90d. Fix: write it as in 4h"));
    };
    let scope = match (body.subject.clone(), &body.matches) {
        (Some(name), None) => {
            SilenceScope::Subject(daemon.state.read(move |state| resolve(state, &name)).await??.known.subject)
        }
        (None, Some(written)) => {
            // The sources start only once the policies have loaded.
            let configured = daemon.state.read(|state| state.engine().plan_manager().rules().sources.clone()).await?;
            let mut sources = BTreeSet::from_iter(daemon.source_names().await);
            sources.extend(configured.into_iter().flatten().map(|(name, _)| name));
            SilenceScope::Match(read_match(written, &sources)?)
        }
        (None, None) => return Err(ApiError::bad_request("subject: is missing. Fix: give a name or id, or a `match`")),
        (Some(_), Some(_)) => {
            return Err(ApiError::bad_request("subject and match: are both given. Fix: leave one out"));
        }
    };
    let policy = body.policy.clone();
    daemon.state.read(move |state| check_policy(state, policy.as_deref())).await??;
    let by = body.attribution(&access);
    change(&daemon, |reply| Command::Silence { scope, policy: body.policy, length, by, reply }).await.map(Json)
}

pub async fn end(
    State(daemon): State<Daemon>,
    Path(id): Path<String>,
    Extension(access): Extension<Access>,
    body: Bytes,
) -> Answer<Json<Silence>> {
    let by = ChangeRequest::parse_unscoped(&body)?.attribution(&access);
    let ended = change(&daemon, |reply| Command::Unsilence { id, by, reply }).await?;
    ended.map(Json).ok_or_else(|| ApiError::not_found("no silence has this id. Fix: see `unwedge actions`"))
}
