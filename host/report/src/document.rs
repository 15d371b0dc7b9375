//! What `check` and `replay` print with `-o json`. Programs rely on it: add keys, and change none.

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::Timestamp;
use serde::{Serialize, Serializer};
use unwedge_guard::LedgerLine;
use unwedge_input::Diagnostic;

use crate::change::Gone;
use crate::coverage::Coverage;
use crate::json::finding;
use crate::plans::PlanView;
use crate::report::Report;
use crate::spool::Spool;
use crate::time_origin::TimeOrigin;

#[derive(Serialize)]
pub struct Document<'a> {
    now: Timestamp,
    #[serde(rename = "nowFrom")]
    origin: TimeOrigin,
    #[serde(serialize_with = "findings")]
    findings: &'a Report<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    gone: Option<&'a Spool<Gone>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    ledger: Option<&'a Spool<LedgerLine>>,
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
    #[serde(flatten)]
    coverage: &'a Coverage,
}

fn findings<S: Serializer>(report: &Report<'_>, serializer: S) -> Result<S::Ok, S::Error> {
    if let Some(timeline) = &report.timeline {
        return timeline.findings.serialize(serializer);
    }
    let mut worst_first: Vec<_> = report.judgements.iter().collect();
    worst_first.sort_by_key(|judgement| std::cmp::Reverse(judgement.finding.verdict));
    serializer.collect_seq(
        worst_first
            .into_iter()
            .map(|judgement| finding(report.graph, judgement.index, &judgement.policy, &judgement.finding)),
    )
}

pub fn document<'a>(report: &'a Report<'a>) -> Document<'a> {
    let summary = Summary {
        objects: report.objects,
        ignored: &report.ignored,
        policies: &report.policies,
        unjudged: report.unjudged(),
        coverage: &report.coverage,
    };
    let timeline = report.timeline.as_ref();
    Document {
        now: report.now,
        origin: report.origin,
        findings: report,
        gone: timeline.map(|timeline| &timeline.gone),
        ledger: timeline.map(|timeline| &timeline.ledger),
        plans: timeline.and_then(|timeline| Some(&timeline.plans.as_ref()?.plans[..])),
        errors: &report.problems,
        summary,
    }
}
