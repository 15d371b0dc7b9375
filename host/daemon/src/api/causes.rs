//! What needs attention, with symptoms folded away and the rest grouped by cause. The answer's size is bounded,
//! however large the fleet is.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use unwedge_engine::Judgement;
use unwedge_model::{Role, Subject, SubjectGraph, SubjectIndex, Verdict, source_of};
use unwedge_report::{fold, json};

use super::bodies::{CauseGroup, CauseList, Tally};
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

const MOST_CHOICES: usize = 200;

fn choices(graph: &SubjectGraph) -> BTreeMap<String, BTreeSet<String>> {
    let mut all = ["sources", "providers", "regions", "clusters", "namespaces"].map(|filter| (filter, BTreeSet::new()));
    for (_, subject) in graph.iter() {
        let Subject { id, provider, region, cluster, namespace, .. } = subject;
        let own = [Some(source_of(id)), Some(provider), region.as_deref(), cluster.as_deref(), namespace.as_deref()];
        for ((_, names), name) in all.iter_mut().zip(own) {
            names.extend(name);
        }
    }
    all.map(|(filter, names)| (filter.into(), names.into_iter().take(MOST_CHOICES).map(Into::into).collect())).into()
}

/// The rows that the filters let through. Findings are folded first, so that no filter puts a symptom in the place of
/// its cause, and a row passes if any subject that is folded into it does.
fn rows<'a>(state: &'a DaemonState, query: &CauseQuery, all: &'a [Judgement]) -> Vec<fold::Group<'a>> {
    let graph = state.engine().graph();
    let words = query.search.as_deref().unwrap_or_default().to_lowercase();
    let is_wanted = |verdict: Verdict| {
        if query.verdict.is_set() {
            query.verdict.allows(verdict.name())
        } else {
            verdict > Verdict::Waiting || !words.trim().is_empty()
        }
    };
    let is_found = |index: SubjectIndex| {
        let subject = &graph[index];
        let of_findings = state.engine().findings(index).iter();
        let of_findings = of_findings.flat_map(|(policy, finding)| [&**policy, &finding.code, &finding.message]);
        let places =
            [&subject.cluster, &subject.region, &subject.namespace].into_iter().flatten().map(|place| place.as_str());
        let texts = of_findings.chain(places).chain([&*subject.id]);
        let has = |word| texts.clone().any(|text| text.to_lowercase().contains(word));
        query.allows_subject(subject) && words.split_whitespace().all(has)
    };
    let mut rows = fold::groups(graph, all);
    if is_wanted(Verdict::Ok) {
        let fine = all.chunk_by(|one, other| one.index == other.index);
        let fine = fine.filter(|own| own.iter().all(|judgement| judgement.finding.verdict == Verdict::Ok));
        rows.extend(fine.map(|own| fold::Group {
            lead: &own[0],
            verdict: Verdict::Ok,
            also: Vec::new(),
            folded: Vec::new(),
        }));
    }
    rows.retain(|row| is_wanted(row.verdict) && row.also.iter().copied().chain([row.lead.index]).any(is_found));
    rows
}

pub fn list(state: &DaemonState, query: &CauseQuery) -> Answer<CauseList> {
    query.verdict.check("verdict", &Verdict::ALL.map(Verdict::name))?;
    let per_cause = query.per_cause()?;
    let graph = state.engine().graph();
    let mut all = Vec::new();
    // Most findings are ok, and copying those for every visit to the page would cost the most.
    let may_want_ok = query.verdict.is_set() || query.search.is_some();
    for (index, _) in graph.iter() {
        let own =
            state.engine().findings(index).iter().filter(|(_, finding)| may_want_ok || finding.verdict != Verdict::Ok);
        all.extend(own.map(|(policy, finding)| Judgement { index, policy: policy.clone(), finding: finding.clone() }));
    }
    let mut subjects = Tally::new();
    let mut by_cause = BTreeMap::<_, Vec<_>>::new();
    for group in rows(state, query, &all) {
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
            *subjects.entry(group.verdict.name().into()).or_default() += 1;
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
    Ok(CauseList { causes, more, subjects, choices: choices(graph), freshness: queries::freshness(state) })
}
