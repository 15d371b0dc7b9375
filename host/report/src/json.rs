//! The shape of `-o json`. Programs rely on it: add to it, and change nothing.

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::Timestamp;
use serde::{Serialize, Serializer};
use unwedge_guard::{LedgerLine, Silence};
use unwedge_input::Diagnostic;
use unwedge_model::{Basis, Cause, Change, Hint, SubjectGraph, SubjectIndex, SubjectRef, Verdict};
use unwedge_providers::{next_hints, patch_of};

use super::Report;
use super::plans::PlanView;
use super::timeline::Gone;
use crate::TimeOrigin;

#[derive(Serialize)]
pub struct Document<'a> {
    now: Timestamp,
    #[serde(rename = "nowFrom")]
    origin: TimeOrigin,
    #[serde(serialize_with = "findings")]
    findings: &'a Report<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    gone: Option<&'a [Gone]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    ledger: Option<&'a [LedgerLine]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    plans: Option<&'a [PlanView]>,
    errors: &'a [Diagnostic],
    summary: Summary<'a>,
}

#[derive(Serialize)]
struct Summary<'a> {
    objects: usize,
    ignored: &'a BTreeMap<String, usize>,
    policies: &'a [Arc<str>],
    unjudged: BTreeMap<String, usize>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Finding<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    at: Option<Timestamp>,
    subject: SubjectRef,
    policy: &'a str,
    verdict: Verdict,
    code: &'a str,
    message: &'a str,
    since: Option<Timestamp>,
    since_basis: Option<Basis>,
    recheck_at: Option<Timestamp>,
    role: Option<unwedge_model::Role>,
    cause: Option<&'a Cause>,
    evidence: Vec<Evidence<'a>>,
    actions: Vec<Action<'a>>,
    next: Vec<Hint>,
    #[serde(skip_serializing_if = "Option::is_none")]
    silence: Option<&'a Silence>,
}

impl<'a> Finding<'a> {
    /// The same, with the silence that covers it.
    pub fn under(self, silence: Option<&'a Silence>) -> Self {
        Self { silence, ..self }
    }

    /// The same, as a change at a time.
    pub fn at(self, at: Timestamp) -> Self {
        Self { at: Some(at), ..self }
    }
}

#[derive(Serialize)]
struct Evidence<'a> {
    name: &'a str,
    value: &'a str,
}

#[derive(Serialize)]
struct Action<'a> {
    verb: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    target: Option<&'a str>,
    #[serde(flatten)]
    change: Option<&'a Change>,
    #[serde(skip_serializing_if = "Option::is_none")]
    patch: Option<[serde_json::Value; 1]>,
}

pub fn finding<'a>(
    graph: &SubjectGraph,
    index: SubjectIndex,
    policy: &'a str,
    finding: &'a unwedge_model::Finding,
) -> Finding<'a> {
    Finding {
        at: None,
        silence: None,
        subject: (&graph[index]).into(),
        policy,
        verdict: finding.verdict,
        code: &finding.code,
        message: &finding.message,
        since: finding.since.map(|since| since.at),
        since_basis: finding.since.map(|since| since.basis),
        recheck_at: finding.recheck,
        role: finding.role,
        cause: finding.cause.as_deref(),
        evidence: finding.evidence.iter().map(|(name, value)| Evidence { name, value }).collect(),
        actions: (finding.actions.iter())
            .map(|action| Action {
                verb: &action.verb,
                target: action.target.as_deref(),
                change: action.change.as_ref(),
                patch: action.change.as_ref().and_then(patch_of).map(|operation| [operation]),
            })
            .collect(),
        next: next_hints(graph, index, finding),
    }
}

fn findings<S: Serializer>(report: &Report<'_>, serializer: S) -> Result<S::Ok, S::Error> {
    if let Some(timeline) = &report.timeline {
        return timeline.findings.serialize(serializer);
    }
    let mut worst_first: Vec<_> = report.judgements.iter().collect();
    worst_first.sort_by_key(|judgement| std::cmp::Reverse(judgement.finding.verdict));
    serializer.collect_seq(worst_first.into_iter().map(|it| finding(report.graph, it.index, &it.policy, &it.finding)))
}

pub fn document<'a>(report: &'a Report<'a>) -> Document<'a> {
    let summary = Summary {
        objects: report.objects,
        ignored: &report.ignored,
        policies: &report.policies,
        unjudged: report.unjudged(),
    };
    let timeline = report.timeline.as_ref();
    let (gone, ledger) = (timeline.map(|it| &it.gone[..]), timeline.map(|it| &it.ledger[..]));
    let plans = timeline.and_then(|it| Some(&it.plans.as_ref()?.plans[..]));
    Document {
        now: report.now,
        origin: report.origin,
        findings: report,
        gone,
        ledger,
        plans,
        errors: &report.problems,
        summary,
    }
}
