//! What needs attention, with symptoms folded away and the rest grouped by cause. Its size does not grow with the fleet.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Value, json};
use unwedge_engine::Judgement;
use unwedge_model::{Role, SubjectIndex, Verdict};

use super::error::ApiError;
use super::queries::{allows, check_words, page_size};
use crate::clock;
use crate::state::DaemonState;
use unwedge_report::{fold, json};

pub const MOST_CAUSES: usize = 50;
pub const PER_CAUSE: usize = 5;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Filter {
    search: Option<String>,
    verdict: Option<String>,
    provider: Option<String>,
    region: Option<String>,
    policy: Option<String>,
    code: Option<String>,
    #[serde(rename = "perCause")]
    per_cause: Option<usize>,
}

pub fn of(state: &DaemonState, filter: &Filter) -> Result<Value, ApiError> {
    check_words("verdict", &filter.verdict, &Verdict::ALL.map(Verdict::name))?;
    let (engine, limit) = (state.engine(), page_size(filter.per_cause.or(Some(PER_CAUSE)))?);
    let (graph, words) = (engine.graph(), filter.search.as_deref().unwrap_or_default().to_lowercase());
    let mut open = Vec::new();
    // Filtered before they are folded, so that a search finds a machine under its pool too.
    for (index, subject) in graph
        .iter()
        .filter(|(_, it)| allows(&filter.provider, Some(&it.provider)) && allows(&filter.region, it.region.as_deref()))
    {
        let is_wanted = |verdict: Verdict| {
            filter
                .verdict
                .as_ref()
                .map_or(verdict > Verdict::Waiting, |_| allows(&filter.verdict, Some(verdict.name())))
        };
        for (policy, finding) in engine.findings(index).iter().filter(|it| is_wanted(it.1.verdict)) {
            let has = |word| {
                [&*subject.id, &*finding.message, &*finding.code, policy]
                    .iter()
                    .any(|text| text.to_lowercase().contains(word))
            };
            open.extend(words.split_whitespace().all(has).then(|| Judgement {
                index,
                policy: policy.clone(),
                finding: finding.clone(),
            }));
        }
    }
    let mut causes = BTreeMap::<_, Vec<_>>::new();
    for fold::Group { lead, verdict, also, .. } in fold::groups(graph, &open) {
        if allows(&filter.policy, Some(&lead.policy)) && allows(&filter.code, Some(&lead.finding.code)) {
            let why = lead.finding.cause.as_ref().filter(|_| lead.finding.role == Some(Role::Cause)).map(|it| &it.key);
            causes
                .entry((Reverse(verdict), &lead.policy, &lead.finding.code, &graph[lead.index].provider, why))
                .or_default()
                .push((lead, also));
        }
    }
    let more = causes.len().saturating_sub(MOST_CAUSES);
    let describe = |((Reverse(verdict), policy, code, provider, _), mut all): (
        _,
        Vec<(&Judgement, Vec<SubjectIndex>)>,
    )| {
        all.sort_by_key(|(it, _)| it.finding.since.map(|since| since.at));
        let shown = all.iter().take(limit).map(|(it, also)| {
            let silence = engine.plan_manager().controls().silence(graph, it.index, &it.policy, clock::now());
            let mut finding = json!(json::finding(graph, it.index, &it.policy, &it.finding).under(silence));
            finding["also"] = json!(fold::names(graph, also));
            finding
        });
        json!({"verdict": verdict, "policy": policy, "code": code, "provider": provider, "count": all.len(), "findings": Vec::from_iter(shown)})
    };
    Ok(
        json!({"causes": Vec::from_iter(causes.into_iter().take(MOST_CAUSES).map(describe)), "more": more, "ready": state.unready().is_none()}),
    )
}
