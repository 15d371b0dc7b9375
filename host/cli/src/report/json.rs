//! The shape of `-o json`. Programs rely on it: add to it, and change nothing.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Serialize, Serializer};
use unwedge_engine::Brief;
use unwedge_input::Problem;
use unwedge_model::{Basis, Change, Slot, Verdict, World};
use unwedge_providers::{Step, next_steps};

use super::Report;
use super::timeline::Gone;

#[derive(Serialize)]
pub struct Document<'a> {
    now: Timestamp,
    #[serde(serialize_with = "findings")]
    findings: &'a Report<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    gone: Option<&'a [Gone]>,
    errors: &'a [Problem],
    summary: Summary<'a>,
}

#[derive(Serialize)]
struct Summary<'a> {
    objects: usize,
    ignored: &'a BTreeMap<String, usize>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Finding<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    at: Option<Timestamp>,
    subject: Brief,
    policy: &'a str,
    verdict: Verdict,
    code: &'a str,
    message: &'a str,
    since: Option<Timestamp>,
    since_basis: Option<Basis>,
    recheck_at: Option<Timestamp>,
    evidence: Vec<Evidence<'a>>,
    actions: Vec<Action<'a>>,
    next: Vec<Step>,
}

impl Finding<'_> {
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
}

pub fn finding<'a>(world: &World, slot: Slot, policy: &'a str, finding: &'a unwedge_model::Finding) -> Finding<'a> {
    Finding {
        at: None,
        subject: (&world[slot]).into(),
        policy,
        verdict: finding.verdict,
        code: &finding.code,
        message: &finding.message,
        since: finding.since.map(|since| since.at),
        since_basis: finding.since.map(|since| since.basis),
        recheck_at: finding.recheck,
        evidence: finding.evidence.iter().map(|(name, value)| Evidence { name, value }).collect(),
        actions: (finding.actions.iter())
            .map(|action| Action {
                verb: &action.verb,
                target: action.target.as_deref(),
                change: action.change.as_ref(),
            })
            .collect(),
        next: next_steps(world, slot, finding),
    }
}

fn findings<S: Serializer>(report: &Report<'_>, serializer: S) -> Result<S::Ok, S::Error> {
    if let Some(timeline) = &report.timeline {
        return timeline.findings.serialize(serializer);
    }
    let mut worst_first: Vec<_> = report.judgements.iter().collect();
    worst_first.sort_by_key(|judgement| std::cmp::Reverse(judgement.finding.verdict));
    serializer.collect_seq(worst_first.into_iter().map(|it| finding(report.world, it.slot, &it.policy, &it.finding)))
}

pub fn document<'a>(report: &'a Report<'a>) -> Document<'a> {
    let summary = Summary { objects: report.objects, ignored: &report.ignored };
    let gone = report.timeline.as_ref().map(|timeline| &timeline.gone[..]);
    Document { now: report.now, findings: report, gone, errors: &report.problems, summary }
}
