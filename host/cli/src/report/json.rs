//! The shape of `-o json`. Programs rely on it: add to it, and change nothing.

use std::collections::BTreeMap;
use std::io::{self, Write};

use jiff::Timestamp;
use serde::{Serialize, Serializer};
use unwedge_engine::Judgement;
use unwedge_input::Problem;
use unwedge_model::{Basis, Change, Verdict, World};
use unwedge_providers::{Step, next_steps};

use super::Report;
use super::terminal::InertJson;

#[derive(Serialize)]
struct Document<'a> {
    now: Timestamp,
    #[serde(serialize_with = "findings")]
    findings: &'a Report<'a>,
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
struct Finding<'a> {
    subject: Subject<'a>,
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

#[derive(Serialize)]
struct Subject<'a> {
    id: &'a str,
    provider: &'a str,
    kind: &'a str,
    name: &'a str,
    region: Option<&'a str>,
    cluster: Option<&'a str>,
    namespace: Option<&'a str>,
    uid: Option<&'a str>,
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

fn finding<'a>(world: &'a World, Judgement { slot, policy, finding }: &'a Judgement) -> Finding<'a> {
    let subject = &world[*slot];
    Finding {
        subject: Subject {
            id: &subject.id,
            provider: &subject.provider,
            kind: subject.kind.name(),
            name: &subject.name,
            region: subject.region.as_deref(),
            cluster: subject.cluster.as_deref(),
            namespace: subject.namespace.as_deref(),
            uid: subject.uid.as_deref(),
        },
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
        next: next_steps(world, *slot, finding),
    }
}

fn findings<S: Serializer>(report: &Report<'_>, serializer: S) -> Result<S::Ok, S::Error> {
    let mut worst_first: Vec<_> = report.judgements.iter().collect();
    worst_first.sort_by_key(|judgement| std::cmp::Reverse(judgement.finding.verdict));
    serializer.collect_seq(worst_first.into_iter().map(|judgement| finding(report.world, judgement)))
}

pub fn write(report: &Report<'_>, out: &mut impl Write) -> io::Result<()> {
    let summary = Summary { objects: report.objects, ignored: &report.ignored };
    let document = Document { now: report.now, findings: report, errors: &report.problems, summary };
    serde_json::to_writer_pretty(InertJson(&mut *out), &document)?;
    writeln!(out)
}
