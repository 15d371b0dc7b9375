//! Findings and explanations as `-o json` and the API give them. Programs rely on these shapes: add keys, and change none.

use std::collections::BTreeMap;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use unwedge_guard::{Mode, Silence};
use unwedge_model::{
    Basis, Cause, Change, DateTime, Fact, Hint, Id, Role, SubjectGraph, SubjectIndex, SubjectRef, Verdict, facts,
};
use unwedge_providers::{next_hints, patch_of};

use super::plans::PlanView;

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Finding {
    /// In a replay and in `/v1/changes`: the time of the change.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<DateTime>")]
    pub at: Option<Timestamp>,
    pub subject: SubjectRef,
    pub policy: String,
    pub verdict: Verdict,
    pub code: String,
    pub message: String,
    #[schemars(with = "Option<DateTime>")]
    pub since: Option<Timestamp>,
    pub since_basis: Option<Basis>,
    #[schemars(with = "Option<DateTime>")]
    pub recheck_at: Option<Timestamp>,
    pub role: Option<Role>,
    pub cause: Option<Cause>,
    pub evidence: Vec<Fact>,
    pub actions: Vec<Action>,
    pub next: Vec<Hint>,
    /// The silence that covers it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub silence: Option<Silence>,
    /// From a daemon that has sinks: those that take its alert. With none, nobody is told of it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sinks: Option<Vec<String>>,
    /// In `/v1/causes`: the subjects that are folded under it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub also: Option<String>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Action {
    verb: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    target: Option<String>,
    #[serde(flatten)]
    change: Option<Change>,
    /// The change as a JSON Patch.
    #[serde(skip_serializing_if = "Option::is_none")]
    patch: Option<Vec<Value>>,
}

#[derive(Serialize, JsonSchema)]
pub struct Explanation {
    #[schemars(with = "DateTime")]
    pub now: Timestamp,
    /// Its facts, by their names in the plugin contract.
    #[schemars(with = "Map<String, Value>")]
    pub subject: Value,
    pub policies: Vec<ExplainedPolicy>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ExplainedPolicy {
    pub name: String,
    pub file: String,
    pub plugin: String,
    pub version: String,
    pub mode: Mode,
    #[schemars(with = "Map<String, Value>")]
    pub settings: Value,
    /// Why the policy does not match the subject. Only a policy that matches has a finding, reads and a log.
    pub not_matched: Option<String>,
    #[serde(flatten)]
    pub run: Option<PolicyRun>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PolicyRun {
    pub finding: Option<Finding>,
    pub plans: Vec<PlanView>,
    pub reads: Vec<FactRead>,
    /// Whether it read more facts than are listed.
    pub more_reads: bool,
    pub log: Vec<LogLine>,
    /// The settings that it says are in force.
    pub in_force: BTreeMap<String, String>,
    pub fuel: u64,
}

#[derive(Serialize, JsonSchema)]
pub struct FactRead {
    /// Null for a query.
    pub subject: Option<Id>,
    pub fact: String,
    pub key: Option<String>,
    pub value: Value,
}

#[derive(Serialize, JsonSchema)]
pub struct LogLine {
    pub level: &'static str,
    pub text: String,
}

pub fn finding(graph: &SubjectGraph, index: SubjectIndex, policy: &str, finding: &unwedge_model::Finding) -> Finding {
    let actions = finding.actions.iter().map(|action| Action {
        verb: action.verb.clone(),
        target: action.target.as_deref().map(Into::into),
        change: action.change.clone(),
        patch: action.change.as_ref().and_then(patch_of).map(|operation| vec![operation]),
    });
    Finding {
        at: None,
        subject: (&graph[index]).into(),
        policy: policy.into(),
        verdict: finding.verdict,
        code: finding.code.clone(),
        message: finding.message.clone(),
        since: finding.since.map(|since| since.at),
        since_basis: finding.since.map(|since| since.basis),
        recheck_at: finding.recheck,
        role: finding.role,
        cause: finding.cause.as_deref().cloned(),
        evidence: facts(&finding.evidence),
        actions: actions.collect(),
        next: next_hints(graph, index, finding),
        silence: None,
        sinks: None,
        also: None,
    }
}
