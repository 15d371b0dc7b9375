//! Judges objects that are not stored yet against the present state, for admission and for `POST /v1/check`.

use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::Json;
use axum::body::Bytes;
use axum::extract::State;
use axum::http::{Method, StatusCode};
use futures_util::future::join_all;
use serde::{Deserialize, Serialize};

use tokio::task::spawn_blocking;
use unwedge_engine::{Policy, is_unjudged};
use unwedge_input::{InputText, did_you_mean};
use unwedge_model::Verdict;
use unwedge_providers::{Projection, Redactor};
use unwedge_report::json;

use super::bodies::CheckResult;
use super::context::Daemon;
use super::dry_run_limits::Purpose;
use super::error::{Answer, ApiError, Params};
use super::params::CheckQuery;
use super::ratchet::is_worse;
use crate::state::{Before, Command, DryRunRequest, PreparedDryRun};

const CHECK_DEADLINE: Duration = Duration::from_secs(8);
/// The event loop joins a request's objects with all that it knows, and admission has to wait meanwhile.
const MOST_OBJECTS: usize = 500;

#[derive(Default, Serialize, Deserialize)]
pub struct Outcome {
    pub denials: Vec<String>,
    pub warnings: Vec<String>,
    /// Why the objects may have a fault that was not found.
    pub doubts: Vec<String>,
    /// Whether such a fault could have been denied.
    pub is_in_doubt: bool,
    pub subjects: usize,
    pub findings: Vec<json::Finding>,
}

impl Outcome {
    pub fn unjudged(why: String) -> Self {
        Self { doubts: vec![why], is_in_doubt: true, ..Self::default() }
    }
}

impl PreparedDryRun {
    /// One policy's part of the outcome.
    fn run(&self, policy: &Policy, deadline: Instant) -> Outcome {
        let graph = &self.after.graph;
        let name = &policy.manifest().name;
        let mut outcome = Outcome::default();
        for (index, finding) in self.after.judge(policy, deadline) {
            outcome.findings.push(json::finding(graph, index, name, &finding));
            let subject = &graph[index];
            let changes = finding.actions.iter().filter_map(|action| action.change.as_ref());
            let fixes =
                String::from_iter(changes.map(|change| format!(" Fix: set {} to {}.", change.field, change.to)));
            let text =
                format!("policy {name}, on {} {}: {}{fixes}", subject.kind.name(), subject.name, finding.message);
            if is_unjudged(&finding) {
                outcome.doubts.push(text);
                outcome.is_in_doubt |= self.rules.could_deny(policy.author());
            } else if finding.verdict == Verdict::Reject {
                let may_deny = self.rules.denies(graph, index, policy.author(), &finding, self.after.now);
                let is_denied = if may_deny { is_worse(self, policy, index, &finding, deadline) } else { Some(false) };
                match is_denied {
                    Some(true) => outcome.denials.push(text),
                    Some(false) => outcome.warnings.push(text),
                    None => {
                        outcome.doubts.push(format!("{text} It could not be told whether this fault is new."));
                        outcome.is_in_doubt = true;
                    }
                }
            }
        }
        outcome
    }
}

/// Each policy runs by itself against its own deadline, so no other can use up its time.
pub async fn run_here(daemon: &Daemon, request: DryRunRequest) -> Answer<Outcome> {
    let began = Instant::now();
    // A fifth of the time is left for the answer to reach the caller.
    let length = request.within.min(CHECK_DEADLINE) * 4 / 5;
    let is_check = !request.is_admission();
    let prepared =
        daemon.state.call(|reply| Command::PrepareDryRun { request, deadline: began + length, reply }).await?;
    let Some(prepared) = prepared.map(Arc::new) else {
        return Ok(Outcome::unjudged("the daemon is busy or starting".into()));
    };
    let each = prepared.policies.iter().map(async |policy| {
        let could_deny = prepared.rules.could_deny(policy.author());
        let purpose = match (is_check, could_deny, &policy.manifest().fence) {
            (true, ..) => Purpose::Check,
            (_, true, None) => Purpose::Deny,
            (_, true, Some(_)) => Purpose::TenantDeny,
            (_, false, _) => Purpose::Advise,
        };
        // A warning is not worth holding a request up for long.
        let deadline = began + if purpose == Purpose::Advise { length / 2 } else { length };
        let _permit = tokio::time::timeout_at(deadline.into(), daemon.dry_run_limits.acquire(purpose, policy)).await;
        let prepared = prepared.clone();
        let own = policy.clone();
        spawn_blocking(move || prepared.run(&own, deadline)).await.unwrap_or_else(|_| Outcome {
            is_in_doubt: could_deny,
            ..Outcome::unjudged(format!("policy {} has failed", policy.manifest().name))
        })
    });
    let mut all = Outcome { subjects: prepared.after.indexes.len(), ..Outcome::default() };
    for part in join_all(each).await {
        all.denials.extend(part.denials);
        all.warnings.extend(part.warnings);
        all.doubts.extend(part.doubts);
        all.findings.extend(part.findings);
        all.is_in_doubt |= part.is_in_doubt;
    }
    Ok(all)
}

fn redact(text: &InputText, projection: &Projection) -> Answer<Vec<String>> {
    let redacted = Redactor::with(projection.clone()).redact(text, None);
    match redacted.broken.iter().chain(redacted.problems.iter().map(|(_, problem)| problem)).next() {
        Some(problem) => Err(ApiError::bad_request(problem.to_string())),
        None if redacted.objects.len() > MOST_OBJECTS => {
            let message = format!("the body has more than {MOST_OBJECTS} objects. Fix: send it in parts");
            Err(ApiError::new(StatusCode::PAYLOAD_TOO_LARGE, message))
        }
        None => Ok(redacted.objects.into_iter().map(|object| object.json.to_string()).collect()),
    }
}

/// Asks the shard that has the source, and gives up at the deadline whatever that does.
pub async fn ask(
    daemon: &Daemon,
    source: String,
    objects: InputText,
    before: Before<InputText>,
    within: Duration,
) -> Answer<Outcome> {
    let work = async {
        let projection = daemon.projection.borrow().clone();
        let paths = projection.paths.clone();
        let limits = &daemon.dry_run_limits;
        let parsing = if matches!(before, Before::Current) { &limits.check_parsing } else { &limits.admission_parsing };
        let permit = parsing.acquire().await;
        let read = spawn_blocking(move || {
            let before = match before {
                Before::Current => Before::Current,
                Before::Absent => Before::Absent,
                Before::Was(old) => redact(&old, &projection).map_or(Before::Unreadable, Before::Was),
                Before::Unreadable => Before::Unreadable,
            };
            (before, redact(&objects, &projection))
        });
        let (before, objects) = read.await.map_err(anyhow::Error::from)?;
        drop(permit);
        let objects = match objects {
            // An edit of an object that was unreadable already makes nothing worse, so it is not denied.
            Err(why) if matches!(before, Before::Unreadable) => {
                return Ok(Outcome { doubts: vec![why.message], ..Outcome::default() });
            }
            objects => objects?,
        };
        let request = DryRunRequest { objects, paths, source, before, within };
        let Some(shards) = daemon.shards().filter(|shards| !shards.runs(&request.source)) else {
            return run_here(daemon, request).await;
        };
        let shard = shards
            .runner(&request.source)
            .ok_or_else(|| ApiError::unavailable(format!("no shard runs the source {} now", request.source)))?;
        let request = serde_json::to_vec(&request).map_err(ApiError::unavailable)?;
        let body = shards.peers.fetch(shard, Method::POST, "/shard/questions", request.into()).await;
        serde_json::from_slice(&body.map_err(|why| ApiError::unavailable(why.to_string()))?)
            .map_err(ApiError::unavailable)
    };
    tokio::time::timeout(within, work)
        .await
        .map_err(|_| ApiError::unavailable(format!("there was no answer within {within:?}")))?
}

pub async fn check(State(daemon): State<Daemon>, query: Params<CheckQuery>, body: Bytes) -> Answer<Json<CheckResult>> {
    let known = daemon.source_names().await;
    let usual = daemon.local_source.clone().or(known.first().filter(|_| known.len() == 1).cloned());
    let source = query?.0.source.or(usual).unwrap_or_default();
    if !known.contains(&source) {
        return Err(ApiError::bad_request(format!(
            "source: must name one. Fix: {}",
            did_you_mean(&source, &Vec::from_iter(known.iter().map(String::as_str)))
        )));
    }
    let objects =
        InputText::decode("the body", body.to_vec()).map_err(|problem| ApiError::bad_request(problem.to_string()))?;
    let Outcome { denials, warnings, mut doubts, findings, subjects, .. } =
        ask(&daemon, source, objects, Before::Current, CHECK_DEADLINE).await?;
    if subjects == 0 && doubts.is_empty() {
        doubts.push("the body has no object that an adapter or a Mapping knows".into());
    }
    Ok(Json(CheckResult { allowed: denials.is_empty(), denials, warnings, doubts, findings }))
}
