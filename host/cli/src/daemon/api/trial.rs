//! Judges objects that are not stored yet against the present state, for admission and for `POST /v1/check`.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::Json;
use axum::body::Bytes;
use axum::extract::rejection::QueryRejection;
use axum::extract::{Query, State};
use axum::http::{Method, StatusCode};
use serde::{Deserialize, Serialize};
use serde_json::json;
use serde_json::value::{RawValue, to_raw_value};
use unwedge_engine::Judgement;
use unwedge_input::{Source, did_you_mean};
use unwedge_model::{Finding, Id, Subject, Verdict, World};
use unwedge_providers::{Mappings, Scrubber};

use super::routes::{Answer, Daemon, Refusal};
use crate::daemon::clock;
use crate::daemon::core::Core;
use crate::report::json;

const CHECK_DEADLINE: Duration = Duration::from_secs(8);

/// What the objects replace.
#[derive(Serialize, Deserialize)]
pub enum Before<T> {
    /// Whatever the daemon has under their names.
    Current,
    Absent,
    Was(T),
    /// So it may have had any fault.
    Unreadable,
}

/// It may go to another shard, so its objects have been scrubbed.
#[derive(Serialize, Deserialize)]
pub struct Question {
    source: String,
    objects: Vec<String>,
    before: Before<Vec<String>>,
    within: Duration,
}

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

type Fault = (Id, Arc<str>, String);

fn fault(world: &World, it: &Judgement) -> Fault {
    (world[it.slot].id.clone(), it.policy.clone(), it.finding.code.clone())
}

/// One finding can stand for several wrong fields, and then suggests a value for each.
fn fields(finding: &Finding) -> BTreeSet<String> {
    finding.actions.iter().filter_map(|action| Some(action.change.as_ref()?.field.clone())).collect()
}

fn is_blind(finding: &Finding) -> bool {
    finding.verdict == Verdict::Error || ["source-stale", "spans-shards"].contains(&&*finding.code)
}

/// The rejections that some subjects already had.
struct Known {
    faults: HashMap<Fault, BTreeSet<String>>,
    /// The policies that could not tell.
    blind: Vec<Arc<str>>,
}

impl Known {
    fn surely_lacks(&self, fault: &Fault, fields: &BTreeSet<String>) -> bool {
        !self.blind.contains(&fault.1) && self.faults.get(fault).is_none_or(|before| !fields.is_subset(before))
    }
}

fn known_faults(core: &mut Core, question: &Question, ids: &[Id], time_left: &dyn Fn() -> Duration) -> Option<Known> {
    let changes = match &question.before {
        Before::Absent => core.monitor.fleet.suppose(&question.source, &question.objects, true),
        Before::Was(old) => core.monitor.fleet.suppose(&question.source, old, false),
        Before::Current => Default::default(),
        Before::Unreadable => return None,
    };
    let world = core.monitor.engine.world();
    let is_untouched = |id: &&Id| !changes.removed.contains(id) && changes.put.iter().all(|it| it.id != **id);
    let untouched: Vec<Subject> =
        ids.iter().filter(is_untouched).filter_map(|id| Some(world[world.find(id)?].clone())).collect();
    core.monitor.engine.suppose([changes.put, untouched].concat(), clock::now(), time_left, |world, all| {
        let each = || all.iter().map(|(it, _)| it);
        let rejects = each().filter(|it| it.finding.verdict == Verdict::Reject);
        Some(Known {
            faults: rejects.map(|it| (fault(world, it), fields(&it.finding))).collect(),
            blind: each().filter(|it| is_blind(&it.finding)).map(|it| it.policy.clone()).collect(),
        })
    })
}

fn try_out(core: &mut Core, question: &Question, until: Instant) -> Outcome {
    let time_left = || until.saturating_duration_since(Instant::now());
    if time_left().is_zero() || core.reloads == 0 {
        return Outcome::unjudged("the daemon is busy or starting".into());
    }
    let subjects = core.monitor.fleet.suppose(&question.source, &question.objects, false).put;
    let mut outcome = Outcome { subjects: subjects.len(), ..Outcome::default() };
    let rejects: Vec<_> = core.monitor.engine.suppose(subjects, clock::now(), &time_left, |world, all| {
        let each = all.into_iter().filter_map(|(it, may_deny)| {
            let (subject, Judgement { policy, finding, .. }) = (&world[it.slot], &it);
            outcome.findings.extend(to_raw_value(&json::finding(world, it.slot, policy, finding)));
            if finding.verdict != Verdict::Reject && !is_blind(finding) {
                return None;
            }
            let changes = finding.actions.iter().filter_map(|action| action.change.as_ref());
            let fixes = String::from_iter(changes.map(|it| format!(" Fix: set {} to {}.", it.field, it.to)));
            let text =
                format!("policy {policy}, on {} {}: {}{fixes}", subject.kind.name(), subject.name, finding.message);
            outcome.doubts.extend(is_blind(finding).then(|| text.clone()));
            outcome.is_in_doubt |= is_blind(finding) && may_deny;
            (finding.verdict == Verdict::Reject).then(|| (fault(world, &it), fields(finding), may_deny, text))
        });
        each.collect()
    });
    if !rejects.is_empty() {
        let ids: Vec<_> = rejects.iter().map(|(fault, ..)| fault.0.clone()).collect();
        let known = known_faults(core, question, &ids, &time_left);
        for (fault, fields, may_deny, text) in rejects {
            let is_new = known.as_ref().is_some_and(|known| known.surely_lacks(&fault, &fields));
            if may_deny && is_new { &mut outcome.denials } else { &mut outcome.warnings }.push(text);
        }
    }
    outcome
}

pub async fn answer(daemon: &Daemon, question: Question) -> Answer<Outcome> {
    // The rest is for the way back.
    let until = Instant::now() + question.within.min(CHECK_DEADLINE) * 4 / 5;
    Ok(daemon.core.ask(move |core| try_out(core, &question, until)).await?)
}

fn scrub(text: &Source, mappings: &Mappings) -> Answer<Vec<String>> {
    let scrubbed = Scrubber::with(mappings.clone()).scrub(text, None);
    match scrubbed.broken.iter().chain(&scrubbed.problems).next() {
        Some(problem) => Err(Refusal::new(StatusCode::BAD_REQUEST, problem.to_string())),
        None => Ok(scrubbed.objects.into_iter().map(|it| it.json.to_string()).collect()),
    }
}

/// Asks the shard that has the source, and gives up at the deadline whatever that does.
pub async fn ask(
    daemon: &Daemon,
    source: String,
    objects: &Source,
    before: Before<Source>,
    within: Duration,
) -> Answer<Outcome> {
    let unavailable = |why: String| Refusal::new(StatusCode::SERVICE_UNAVAILABLE, why);
    let work = async {
        let mappings = daemon.mappings.borrow().clone();
        let before = match before {
            Before::Current => Before::Current,
            Before::Absent => Before::Absent,
            Before::Was(old) => scrub(&old, &mappings).map_or(Before::Unreadable, Before::Was),
            Before::Unreadable => Before::Unreadable,
        };
        let objects = match scrub(objects, &mappings) {
            // It is no worse than it was.
            Err(why) if matches!(before, Before::Unreadable) => {
                return Ok(Outcome { doubts: vec![why.1], ..Outcome::default() });
            }
            objects => objects?,
        };
        let question = Question { objects, source, before, within };
        let Some(shards) = daemon.shards().filter(|it| !it.runs(&question.source)) else {
            return answer(daemon, question).await;
        };
        let shard = shards
            .runner(&question.source)
            .ok_or_else(|| unavailable(format!("no shard runs the source {} now", question.source)))?;
        let body =
            shards.peers.fetch(shard, Method::POST, "/shard/questions", json!(question).to_string().into()).await;
        serde_json::from_slice(&body.map_err(unavailable)?).map_err(|error| unavailable(error.to_string()))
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
    let bad = |message: String| Refusal::new(StatusCode::BAD_REQUEST, message);
    let known: Vec<_> = match daemon.shards() {
        Some(shards) => shards.sources().into_keys().collect(),
        None => daemon.sources.lock().await.statuses().into_iter().map(|it| it.name).collect(),
    };
    let usual = daemon
        .cluster
        .as_ref()
        .map(|it| it.config.source.clone())
        .or(known.first().filter(|_| known.len() == 1).cloned());
    let source = target?.0.source.or(usual).unwrap_or_default();
    if !known.contains(&source) {
        return Err(bad(format!(
            "source: must name one. Fix: {}",
            did_you_mean(&source, &Vec::from_iter(known.iter().map(String::as_str)))
        )));
    }
    let objects = Source::read("the body", &body[..]).map_err(|problem| bad(problem.to_string()))?;
    let Outcome { denials, warnings, mut doubts, findings, subjects, .. } =
        ask(&daemon, source, &objects, Before::Current, CHECK_DEADLINE).await?;
    if subjects == 0 && doubts.is_empty() {
        doubts.push("the body has no object that an adapter or a Mapping knows".into());
    }
    Ok(Json(Checked { allowed: denials.is_empty(), denials, warnings, doubts, findings }))
}
