//! What needs attention, with symptoms folded away and the rest grouped by cause. The answer's size is bounded,
//! however large the fleet is.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use unwedge_engine::Judgement;
use unwedge_model::{Role, Verdict};
use unwedge_report::{fold, json};

use super::bodies::{CauseGroup, CauseList};
use super::error::Answer;
use super::params::CauseQuery;
use super::queries;
use crate::state::DaemonState;

/// Groups are listed in the order of this key.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct CauseKey<'a> {
    verdict: Reverse<Verdict>,
    policy: &'a str,
    code: &'a str,
    provider: &'a str,
    cause: Option<&'a str>,
}

/// Findings are filtered before they are folded, so that a search also finds a machine that is folded under its pool.
fn matching_findings(state: &DaemonState, query: &CauseQuery) -> Vec<Judgement> {
    let words = query.search.as_deref().unwrap_or_default().to_lowercase();
    let is_wanted = |verdict: Verdict| {
        if query.verdict.is_set() { query.verdict.allows(verdict.name()) } else { verdict > Verdict::Waiting }
    };
    let mut matching = Vec::new();
    for (index, subject) in state.engine().graph().iter() {
        if !query.provider.allows(&*subject.provider) || !query.region.allows(subject.region.as_deref()) {
            continue;
        }
        for (policy, finding) in state.engine().findings(index) {
            let texts = [&*subject.id, &*finding.message, &*finding.code, policy];
            let has = |word| texts.iter().any(|text| text.to_lowercase().contains(word));
            if is_wanted(finding.verdict) && words.split_whitespace().all(has) {
                matching.push(Judgement { index, policy: policy.clone(), finding: finding.clone() });
            }
        }
    }
    matching
}

pub fn list(state: &DaemonState, query: &CauseQuery) -> Answer<CauseList> {
    query.verdict.check("verdict", &Verdict::ALL.map(Verdict::name))?;
    let per_cause = query.per_cause()?;
    let graph = state.engine().graph();
    let matching = matching_findings(state, query);
    let mut by_cause = BTreeMap::<_, Vec<_>>::new();
    for group in fold::groups(graph, &matching) {
        let Judgement { index, policy, finding } = group.lead;
        if query.policy.allows(&**policy) && query.code.allows(&*finding.code) {
            let cause = finding.cause.as_ref().filter(|_| finding.role == Some(Role::Cause));
            let key = CauseKey {
                verdict: Reverse(group.verdict),
                policy,
                code: &finding.code,
                provider: &graph[*index].provider,
                cause: cause.map(|cause| &*cause.key),
            };
            by_cause.entry(key).or_default().push(group);
        }
    }
    let more = by_cause.len().saturating_sub(CauseList::LONGEST);
    let mut causes = Vec::new();
    for (key, mut groups) in by_cause.into_iter().take(CauseList::LONGEST) {
        groups.sort_by_key(|group| group.lead.finding.since.map(|since| since.at));
        let shown = groups.iter().take(per_cause).map(|fold::Group { lead, also, .. }| json::Finding {
            also: Some(fold::names(graph, also)),
            ..queries::finding(state, lead.index, &lead.policy, &lead.finding)
        });
        let Reverse(verdict) = key.verdict;
        causes.push(CauseGroup {
            verdict,
            policy: key.policy.into(),
            code: key.code.into(),
            provider: key.provider.into(),
            count: groups.len(),
            findings: shown.collect(),
        });
    }
    Ok(CauseList { causes, more, freshness: queries::freshness(state) })
}
