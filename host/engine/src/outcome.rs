//! The findings that the host puts in place of a policy's own. Every answer passes through here, so no policy or
//! adapter has to remember that stale facts support no verdict.

use unwedge_model::{Finding, Subject, SubjectGraph, SubjectIndex, Verdict, source_of};
use unwedge_sandbox::{Failure, NOT_LISTED, Reads};

pub(crate) const SOURCE_STALE: &str = "source-stale";
const SPANS_SHARDS: &str = "spans-shards";
pub(crate) const FIX: &str = "Correct its rules or its plugin; `unwedge explain` shows what it read and logged.";

/// Whether a finding says that its policy could not judge the subject.
pub fn is_unjudged(finding: &Finding) -> bool {
    finding.verdict == Verdict::Error || [SOURCE_STALE, SPANS_SHARDS, NOT_LISTED].contains(&&*finding.code)
}

pub(crate) fn failed(failure: &Failure) -> Finding {
    if let Failure::Reported(message) = failure {
        return Finding::new(Verdict::Error, failure.code(), message);
    }
    let message = format!("The policy {}. {FIX}", failure.to_string().trim_end_matches('.'));
    Finding::new(Verdict::Error, failure.code(), message)
}

/// A policy's answer, unless it rests on something that could not be seen.
pub(crate) fn qualified(
    finding: Option<Finding>,
    reads: &Reads,
    graph: &SubjectGraph,
    index: SubjectIndex,
) -> Option<Finding> {
    if reads.spans_shards {
        let message = "It asks for all subjects of a kind, and other shards have some. Put those sources on one shard, \
                       or narrow its match.";
        return Some(Finding::new(Verdict::Unknown, SPANS_SHARDS, message));
    }
    let finding = unless_stale(with_advice(finding?, graph), &graph[index]);
    Some(match reads.stale.map(|other| &graph[other]) {
        Some(other) if !graph[index].stale && finding.verdict != Verdict::Reject => {
            stale(&finding, format!("It depends on {}, which {} cannot list now.", other.title(), source_of(&other.id)))
        }
        _ => finding,
    })
}

/// Adds what a package's catalog says about the error at the end of a finding's path.
fn with_advice(mut finding: Finding, graph: &SubjectGraph) -> Finding {
    let end = finding.cause.as_ref().and_then(|cause| graph.find(&cause.path.last()?.id));
    let advised = end.into_iter().flat_map(|end| &graph[end].faults).filter(|fault| fault.advice.is_some());
    if let Some(advice) = advised.max_by_key(|fault| fault.current).and_then(|fault| fault.advice.as_ref()) {
        finding.first_move =
            Some(finding.first_move.map_or_else(|| advice.to_string(), |own| format!("{own} {advice}")));
    }
    finding
}

pub(crate) fn unless_stale(finding: Finding, subject: &Subject) -> Finding {
    let source = source_of(&subject.id);
    match subject.stale_through {
        _ if !subject.stale => finding,
        // A spec that cannot work is in the subject's own object.
        Some(_) if finding.verdict == Verdict::Reject => finding,
        Some(kind) => stale(&finding, format!("It depends on the {kind} listing, which {source} cannot renew now.")),
        None => stale(&finding, format!("Its source, {source}, cannot list it now.")),
    }
}

/// What stands for an alarm whose policy has fallen silent over stale facts.
pub(crate) fn stale_alarm(was: &Finding, subject: &Subject) -> Finding {
    stale(was, format!("It depends on something that {} cannot list now.", source_of(&subject.id)))
}

fn stale(was: &Finding, why: String) -> Finding {
    Finding { since: was.since, ..Finding::new(Verdict::Unknown, SOURCE_STALE, why + " `unwedge doctor` says why.") }
}
