//! Lets an object that is rejected already be edited, as long as the edit leaves the fault alone. Kubernetes treats a
//! CRD's own validation in the same way, and calls that ratcheting.

use std::collections::BTreeSet;
use std::time::Instant;

use serde_json::Value;
use unwedge_engine::{DryRun, Policy, is_unjudged};
use unwedge_model::{Finding, SubjectGraph, SubjectIndex, Verdict};
use unwedge_report::facts;
use unwedge_sandbox::Read;

use crate::state::PreparedDryRun;

/// One finding can stand for several wrong fields, and then suggests a value for each.
fn wrong_fields(finding: &Finding) -> BTreeSet<&str> {
    finding.actions.iter().filter_map(|action| Some(&*action.change.as_ref()?.field)).collect()
}

/// The values of those reads that are of the subject itself.
fn values(policy: &Policy, reads: &[Read], graph: &SubjectGraph, index: SubjectIndex) -> Vec<Value> {
    let all = facts::of(graph, index);
    let value = |read: &Read| match &all[facts::key(read.fact)] {
        object if read.fact == "object" => policy.paths().cut(object),
        fact if read.key.is_empty() => fact.clone(),
        fact => fact[&read.key].clone(),
    };
    reads.iter().map(value).collect()
}

/// Whether a rejection is new or may have grown. `None` means that the policy failed to judge the old object.
pub fn is_worse(
    run: &PreparedDryRun,
    policy: &Policy,
    index: SubjectIndex,
    finding: &Finding,
    deadline: Instant,
) -> Option<bool> {
    let Some(before) = &run.before else { return Some(false) };
    let old = before.graph.find(&run.after.graph[index].id).filter(|index| before.indexes.contains(index));
    let earlier = DryRun { indexes: old.into_iter().collect(), ..before.clone() }.judge(policy, deadline);
    let Some((old, was)) = earlier.first() else { return Some(true) };
    if is_unjudged(was) {
        return None;
    }
    if was.verdict != Verdict::Reject || was.code != finding.code {
        return Some(true);
    }
    if !wrong_fields(finding).is_empty() {
        return Some(!wrong_fields(finding).is_subset(&wrong_fields(was)));
    }
    if !finding.evidence.is_empty() {
        return Some(was.evidence != finding.evidence);
    }
    // The finding does not say what it rests on, so that is taken to be all that the policy read.
    let mut reads = run.after.reads(policy, index, deadline)?;
    reads.retain(|read| read.of == Some(index));
    Some(values(policy, &reads, &before.graph, *old) != values(policy, &reads, &run.after.graph, index))
}
