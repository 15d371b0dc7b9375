//! What a test expects of one subject, and how that differs from what is so.

use jiff::Timestamp;
use serde::Serialize;
use serde_json::Value;
use unwedge_guard::{Plan, PlanManager};
use unwedge_input::{Diagnostic, Located, did_you_mean, parse_time};
use unwedge_model::{Action, Finding, SubjectGraph, SubjectIndex, Verb};
use unwedge_report::facts;

use super::given::dated;
use crate::authoring::test_document::WrittenExpectation;

pub struct Expectation {
    pub line: u32,
    pub subject: String,
    pub policy: Option<String>,
    verdict: Option<String>,
    code: Option<String>,
    message: Vec<String>,
    since: Option<Value>,
    evidence: Vec<(String, String)>,
    actions: Option<Vec<String>>,
    guard: Vec<(String, Vec<String>)>,
    facts: Value,
}

/// One line of a diff. It is context where the two agree.
#[derive(Clone, PartialEq, Serialize)]
pub struct Row {
    pub key: String,
    pub expected: String,
    pub actual: String,
}

fn row(key: &str, expected: &str, actual: &str) -> Row {
    Row { key: key.into(), expected: expected.into(), actual: actual.into() }
}

/// Formats words so that their order does not matter.
fn set(mut words: Vec<String>) -> String {
    words.sort();
    format!("[{}]", words.join(", "))
}

impl Expectation {
    pub fn new(
        Located { value: written, place }: Located<WrittenExpectation>,
        now: Timestamp,
    ) -> Result<Self, Diagnostic> {
        if !written.checks_something() {
            return Err(place.problem("checks nothing", "add `verdict`, or another key to check"));
        }
        let evidence = written.evidence.unwrap_or_default().into_iter();
        let guard = written.guard.unwrap_or_default().into_iter();
        Ok(Self {
            line: place.line,
            subject: written.subject.0,
            policy: written.policy,
            verdict: written.verdict.map(|verdict| verdict.0),
            code: written.code,
            message: written.message.unwrap_or_default().into_words(),
            since: written.since.map(|since| dated(since, now)),
            evidence: evidence.map(|(name, value)| (name, value.map(|value| value.0).unwrap_or_default())).collect(),
            actions: written.actions.map(|actions| actions.unwrap_or_default().into_words()),
            guard: guard.map(|(verb, states)| (verb, states.into_words())).collect(),
            facts: dated(written.facts.into(), now),
        })
    }

    /// Whether it needs a policy.
    pub fn is_about_a_finding(&self) -> bool {
        let Self { verdict, code, message, since, evidence, actions, guard, .. } = self;
        verdict.is_some()
            || code.is_some()
            || since.is_some()
            || actions.is_some()
            || message.len() + evidence.len() + guard.len() > 0
    }

    pub fn allows_an_error(&self) -> bool {
        self.verdict.as_deref() == Some("error")
    }

    pub fn compare(
        &self,
        graph: &SubjectGraph,
        index: SubjectIndex,
        policy: &str,
        finding: Option<&Finding>,
        manager: &PlanManager,
    ) -> Vec<Row> {
        let mut rows = Vec::new();
        let none = || "none".to_owned();
        let code = finding.map_or("none", |finding| &finding.code);
        let message = &finding.map_or_else(none, Finding::in_full);
        if let Some(expected) = &self.verdict {
            rows.push(row("verdict", expected, finding.map_or("none", |finding| finding.verdict.name())));
        }
        if let Some(expected) = &self.code {
            rows.push(row("code", expected, code));
        }
        for part in &self.message {
            rows.push(row("message", part, if message.contains(part) { part } else { message }));
        }
        let since = serde_json::json!(finding.and_then(|finding| Some(finding.since?.at)));
        if let Some(expected) = &self.since {
            compare_part("since", expected, &since, &mut rows);
        }
        for (name, value) in &self.evidence {
            let mut given = finding
                .into_iter()
                .flat_map(|finding| &finding.evidence)
                .filter(|(key, _)| key == name)
                .map(|(_, given)| given);
            let actual = given.clone().find(|given| *given == value).or(given.next());
            rows.push(row(&format!("evidence.{name}"), value, &actual.cloned().unwrap_or_else(none)));
        }
        let actions = finding.map_or(&[][..], |finding| &finding.actions);
        let worded = actions.iter().map(|action| word(action, graph, index)).collect();
        if let Some(expected) = &self.actions {
            rows.push(row("actions", &set(expected.clone()), &set(worded)));
        }
        for (action, expected) in &self.guard {
            let actual = answer(action, actions, graph, index, policy, manager);
            rows.push(row(&format!("guard.{action}"), &set(expected.clone()), &set(actual)));
        }
        let all = facts::of(graph, index);
        for (key, expected) in self.facts.as_object().into_iter().flatten() {
            let known: Vec<_> = all.as_object().into_iter().flatten().map(|(key, _)| key.as_str()).collect();
            match all.get(key) {
                Some(actual) => compare_part(&format!("facts.{key}"), expected, actual, &mut rows),
                None => rows.push(row(
                    &format!("facts.{key}"),
                    &facts::line(expected),
                    &format!("no such fact; {}", did_you_mean(key, &known)),
                )),
            }
        }
        rows
    }
}

fn word(action: &Action, graph: &SubjectGraph, index: SubjectIndex) -> String {
    let target = action.target.as_ref().and_then(|id| graph.find(id)).filter(|target| *target != index);
    match (&action.change, target) {
        (Some(change), _) => format!("suggest {}={}", change.field, change.to),
        (_, Some(target)) => format!("{} {}", action.verb, graph[target].name),
        _ => action.verb.clone(),
    }
}

/// The state of the latest plan for `VERB` or `VERB TARGET`, or else the reasons why it is refused.
fn answer(
    action: &str,
    proposed: &[Action],
    graph: &SubjectGraph,
    index: SubjectIndex,
    policy: &str,
    manager: &PlanManager,
) -> Vec<String> {
    let (verb, target) = action.split_once(' ').map_or((action, None), |(verb, target)| (verb, Some(target)));
    let is_meant = |plan: &&Plan| {
        let proposal = &plan.proposal;
        proposal.subject.id == graph[index].id
            && proposal.author.policy == policy
            && proposal.verb == verb
            && target.is_none_or(|name| name == proposal.target.name)
    };
    match manager.plans().filter(is_meant).last() {
        Some(plan) if plan.state() == "refused" => plan.refusals.iter().map(|refusal| refusal.reason()).collect(),
        Some(plan) => vec![plan.state().into()],
        None if verb == Verb::Notify.name() && proposed.iter().any(|proposal| proposal.verb == verb) => {
            vec!["allowed".into()]
        }
        None => vec!["none".into()],
    }
}

/// Only the keys that are expected are compared.
fn compare_part(key: &str, expected: &Value, actual: &Value, rows: &mut Vec<Row>) {
    match (expected, actual) {
        (Value::Object(parts), _) if !parts.is_empty() => {
            for (name, part) in parts {
                compare_part(&format!("{key}.{name}"), part, &actual[name], rows);
            }
        }
        (Value::Array(items), Value::Array(others)) if items.len() == others.len() && !items.is_empty() => {
            for (at, (item, other)) in items.iter().zip(others).enumerate() {
                compare_part(&format!("{key}[{at}]"), item, other, rows);
            }
        }
        _ => {
            let time = |value: &Value| value.as_str().and_then(parse_time);
            let is_same = time(expected).is_some_and(|at| Some(at) == time(actual))
                || expected.as_f64().is_some_and(|number| Some(number) == actual.as_f64());
            rows.push(row(key, &facts::line(if is_same { actual } else { expected }), &facts::line(actual)));
        }
    }
}
