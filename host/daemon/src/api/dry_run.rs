//! Judges objects that are not stored yet against the present state, for admission and for `POST /v1/check`.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::Json;
use axum::body::Bytes;
use axum::extract::rejection::QueryRejection;
use axum::extract::{Query, State};
use axum::http::{Method, StatusCode};
use futures_util::future::join_all;
use serde::{Deserialize, Serialize};
use serde_json::json;
use serde_json::value::{RawValue, to_raw_value};
use tokio::task::spawn_blocking;
use unwedge_engine::{DryRun, Policy, is_unjudged};
use unwedge_input::{InputText, did_you_mean};
use unwedge_model::{Finding, SubjectIndex, Verdict};
use unwedge_providers::{Mappings, Redactor};

use super::context::Daemon;
use super::error::{Answer, ApiError};
use super::places::Purpose;
use crate::state::{Before, Command, DryRunRequest, PreparedDryRun};
use unwedge_report::json;

const CHECK_DEADLINE: Duration = Duration::from_secs(8);
/// The core joins them with all that it knows, and admission waits for that.
const MOST_OBJECTS: usize = 500;

#[derive(Default, Serialize, Deserialize)]
pub struct Outcome {
    pub denials: Vec<String>,
    pub warnings: Vec<String>,
    /// Why it may have a fault that was not found.
    pub doubts: Vec<String>,
    /// Whether such a fault could have been denied.
    pub is_in_doubt: bool,
    pub subjects: usize,
    pub findings: Vec<Box<RawValue>>,
}

impl Outcome {
    pub fn unjudged(why: String) -> Self {
        Self { doubts: vec![why], is_in_doubt: true, ..Self::default() }
    }
}

/// One finding can stand for several wrong fields, and then suggests a value for each.
fn fields(finding: &Finding) -> BTreeSet<String> {
    finding.actions.iter().filter_map(|action| Some(action.change.as_ref()?.field.clone())).collect()
}

impl PreparedDryRun {
    /// Whether the subject did not have this rejection, on all of these fields, before. `None` if the policy failed to say.
    fn is_new(&self, policy: &Policy, index: SubjectIndex, finding: &Finding, deadline: Instant) -> Option<bool> {
        let Some(before) = &self.before else { return Some(false) };
        let old = before.graph.find(&self.after.graph[index].id).filter(|index| before.indexes.contains(index));
        let said = DryRun { indexes: old.into_iter().collect(), ..before.clone() }.judge(policy, deadline);
        let is_same = |old: &Finding| {
            old.verdict == Verdict::Reject && old.code == finding.code && fields(finding).is_subset(&fields(old))
        };
        said.iter().all(|(_, old)| !is_unjudged(old)).then(|| !said.iter().any(|(_, old)| is_same(old)))
    }

    /// One policy's part of the outcome.
    fn run(&self, policy: &Policy, deadline: Instant) -> Outcome {
        let (graph, name, mut outcome) = (&self.after.graph, &policy.manifest().name, Outcome::default());
        for (index, finding) in self.after.judge(policy, deadline) {
            outcome.findings.extend(to_raw_value(&json::finding(graph, index, name, &finding)));
            let (subject, changes) =
                (&graph[index], finding.actions.iter().filter_map(|action| action.change.as_ref()));
            let fixes = String::from_iter(changes.map(|it| format!(" Fix: set {} to {}.", it.field, it.to)));
            let text =
                format!("policy {name}, on {} {}: {}{fixes}", subject.kind.name(), subject.name, finding.message);
            if is_unjudged(&finding) {
                outcome.doubts.push(text);
                outcome.is_in_doubt |= self.rules.could_deny(policy.author());
            } else if finding.verdict == Verdict::Reject {
                let may_deny = self.rules.denies(graph, index, policy.author(), &finding, self.after.now);
                match if may_deny { self.is_new(policy, index, &finding, deadline) } else { Some(false) } {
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
pub async fn answer(daemon: &Daemon, request: DryRunRequest) -> Answer<Outcome> {
    // The rest is for the way back.
    let (began, length) = (Instant::now(), request.within.min(CHECK_DEADLINE) * 4 / 5);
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
        let _place = tokio::time::timeout_at(deadline.into(), daemon.places.take(purpose, policy)).await;
        let (prepared, own) = (prepared.clone(), policy.clone());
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

fn redact(text: &InputText, mappings: &Mappings) -> Answer<Vec<String>> {
    let redacted = Redactor::with(mappings.clone()).redact(text, None);
    match redacted.broken.iter().chain(redacted.problems.iter().map(|(_, problem)| problem)).next() {
        Some(problem) => Err(ApiError::new(StatusCode::BAD_REQUEST, problem.to_string())),
        None if redacted.objects.len() > MOST_OBJECTS => {
            let message = format!("the body has more than {MOST_OBJECTS} objects. Fix: send it in parts");
            Err(ApiError::new(StatusCode::PAYLOAD_TOO_LARGE, message))
        }
        None => Ok(redacted.objects.into_iter().map(|it| it.json.to_string()).collect()),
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
    let unavailable = |why: String| ApiError::new(StatusCode::SERVICE_UNAVAILABLE, why);
    let work = async {
        let mappings = daemon.mappings.borrow().clone();
        let places = if matches!(before, Before::Current) { &daemon.places.checks } else { &daemon.places.reviews };
        let place = places.acquire().await;
        let read = spawn_blocking(move || {
            let before = match before {
                Before::Current => Before::Current,
                Before::Absent => Before::Absent,
                Before::Was(old) => redact(&old, &mappings).map_or(Before::Unreadable, Before::Was),
                Before::Unreadable => Before::Unreadable,
            };
            (before, redact(&objects, &mappings))
        });
        let (before, objects) = read.await.map_err(anyhow::Error::from)?;
        drop(place);
        let objects = match objects {
            // It is no worse than it was.
            Err(why) if matches!(before, Before::Unreadable) => {
                return Ok(Outcome { doubts: vec![why.1], ..Outcome::default() });
            }
            objects => objects?,
        };
        let request = DryRunRequest { objects, source, before, within };
        let Some(shards) = daemon.shards().filter(|it| !it.runs(&request.source)) else {
            return answer(daemon, request).await;
        };
        let shard = shards
            .runner(&request.source)
            .ok_or_else(|| unavailable(format!("no shard runs the source {} now", request.source)))?;
        let body = shards.peers.fetch(shard, Method::POST, "/shard/questions", json!(request).to_string().into()).await;
        serde_json::from_slice(&body.map_err(|why| unavailable(why.to_string()))?)
            .map_err(|error| unavailable(error.to_string()))
    };
    tokio::time::timeout(within, work)
        .await
        .map_err(|_| unavailable(format!("there was no answer within {within:?}")))?
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Target {
    source: Option<String>,
}

#[derive(Serialize)]
pub struct Checked {
    allowed: bool,
    denials: Vec<String>,
    warnings: Vec<String>,
    doubts: Vec<String>,
    findings: Vec<Box<RawValue>>,
}

pub async fn check(
    State(daemon): State<Daemon>,
    target: Result<Query<Target>, QueryRejection>,
    body: Bytes,
) -> Answer<Json<Checked>> {
    let bad = |message: String| ApiError::new(StatusCode::BAD_REQUEST, message);
    let known: Vec<_> = match daemon.shards() {
        Some(shards) => shards.sources().into_keys().collect(),
        None => daemon.sources.lock().await.statuses().into_iter().map(|it| it.name).collect(),
    };
    let usual = daemon.local_source.clone().or(known.first().filter(|_| known.len() == 1).cloned());
    let source = target?.0.source.or(usual).unwrap_or_default();
    if !known.contains(&source) {
        return Err(bad(format!(
            "source: must name one. Fix: {}",
            did_you_mean(&source, &Vec::from_iter(known.iter().map(String::as_str)))
        )));
    }
    let objects = InputText::decode("the body", body.to_vec()).map_err(|problem| bad(problem.to_string()))?;
    let Outcome { denials, warnings, mut doubts, findings, subjects, .. } =
        ask(&daemon, source, objects, Before::Current, CHECK_DEADLINE).await?;
    if subjects == 0 && doubts.is_empty() {
        doubts.push("the body has no object that an adapter or a Mapping knows".into());
    }
    Ok(Json(Checked { allowed: denials.is_empty(), denials, warnings, doubts, findings }))
}
