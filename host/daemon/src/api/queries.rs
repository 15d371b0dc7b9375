//! The API's answers, made on the core's thread. Programs rely on their shapes: add to them, and change nothing.

use std::collections::BTreeMap;
use std::sync::Arc;

use axum::http::StatusCode;
use jiff::SignedDuration;
use serde::Deserialize;
use serde_json::{Value, json};
use unwedge_engine::Queue;
use unwedge_guard::{Plan, PlanManager};
use unwedge_input::did_you_mean;
use unwedge_model::{Finding, Kind, Subject, SubjectIndex, SubjectRef, Verdict, source_of};
use unwedge_sources::{Status, mapping_problem};
use unwedge_store::StoredSubject;

use super::error::ApiError;
use crate::clock;
use crate::state::{DaemonState, Part};
use unwedge_report::explanation::Explanation;
use unwedge_report::{facts, json, ticket, unjudged};

const MOST_RELATED: usize = 30;
const PAGE: usize = 1000;
const LARGEST_PAGE: usize = 10_000;
/// How far back a region's time to first node looks. A week-old delivery says little about today.
const RECENT: SignedDuration = SignedDuration::from_hours(24);

/// Each filter takes one value or several, with commas between.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Filter {
    verdict: Option<String>,
    policy: Option<String>,
    code: Option<String>,
    subject: Option<String>,
    provider: Option<String>,
    source: Option<String>,
    kind: Option<String>,
    region: Option<String>,
    cluster: Option<String>,
    limit: Option<usize>,
    after: Option<String>,
}

pub fn allows(filter: &Option<String>, value: Option<&str>) -> bool {
    filter
        .as_ref()
        .is_none_or(|list| value.is_some_and(|value| list.split(',').any(|it| it.eq_ignore_ascii_case(value))))
}

/// A typo is refused, since an empty answer would read as all clear.
pub fn check_words(name: &str, filter: &Option<String>, known: &[&str]) -> Result<(), ApiError> {
    let typo = filter.iter().flat_map(|list| list.split(',')).find(|word| !known.contains(&&*word.to_lowercase()));
    let refuse = |word| format!("{name}: is not a known value. Fix: {}", did_you_mean(word, known));
    typo.map_or(Ok(()), |word| Err(ApiError::new(StatusCode::BAD_REQUEST, refuse(word))))
}

pub fn page_size(limit: Option<usize>) -> Result<usize, ApiError> {
    match limit.unwrap_or(PAGE) {
        limit @ 1..=LARGEST_PAGE => Ok(limit),
        _ => Err(ApiError::new(
            StatusCode::BAD_REQUEST,
            format!("limit: must be from 1 to {LARGEST_PAGE}. Fix: ask for fewer at a time"),
        )),
    }
}

impl Filter {
    fn fits(&self, subject: &Subject) -> bool {
        (allows(&self.subject, Some(&subject.name)) || allows(&self.subject, Some(&subject.id)))
            && allows(&self.provider, Some(&subject.provider))
            && allows(&self.source, Some(source_of(&subject.id)))
            && allows(&self.kind, Some(subject.kind.name()))
            && allows(&self.region, subject.region.as_deref())
            && allows(&self.cluster, subject.cluster.as_deref())
    }

    fn fits_cause(&self, (policy, finding): &(Arc<str>, Finding)) -> bool {
        allows(&self.policy, Some(policy)) && allows(&self.code, Some(&finding.code))
    }

    /// A page ends between two subjects, so that a cursor is an id and survives any change.
    fn page(
        &self,
        state: &DaemonState,
        key: &str,
        items: impl Fn(SubjectIndex) -> Vec<Value>,
    ) -> Result<Value, ApiError> {
        check_words("verdict", &self.verdict, &Verdict::ALL.map(Verdict::name))?;
        check_words("kind", &self.kind, &Kind::ALL.map(Kind::name))?;
        let (limit, after) = (page_size(self.limit)?, self.after.as_deref());
        let subjects = state.engine().graph().starting_at(after.unwrap_or_default());
        let (mut page, mut last, mut next) = (Vec::new(), None, None);
        for (index, subject) in subjects.filter(|(_, subject)| Some(&*subject.id) != after && self.fits(subject)) {
            let more = items(index);
            if !more.is_empty() && !page.is_empty() && page.len() + more.len() > limit {
                next = last;
                break;
            }
            page.extend(more);
            last = Some(&subject.id);
        }
        Ok(json!({key: page, "next": next, "ready": state.unready().is_none()}))
    }
}

fn findings_of(state: &DaemonState, index: SubjectIndex, filter: Option<&Filter>) -> Vec<Value> {
    let engine = state.engine();
    let findings = engine.findings(index).iter().filter(|it| {
        filter.is_none_or(|filter| filter.fits_cause(it) && allows(&filter.verdict, Some(it.1.verdict.name())))
    });
    let describe = |(policy, finding): &(Arc<str>, _)| {
        let silence = engine.plan_manager().controls().silence(engine.graph(), index, policy, clock::now());
        json!(json::finding(engine.graph(), index, policy, finding).under(silence))
    };
    findings.map(describe).collect()
}

pub fn worst(state: &DaemonState, index: SubjectIndex) -> Option<Verdict> {
    state.engine().findings(index).iter().map(|(_, finding)| finding.verdict).max()
}

pub fn findings(state: &DaemonState, filter: &Filter) -> Result<Value, ApiError> {
    filter.page(state, "findings", |index| findings_of(state, index, Some(filter)))
}

fn subject_state(state: &DaemonState, index: SubjectIndex) -> Value {
    let subject = &state.engine().graph()[index];
    let is_full = match (subject.kind, subject.counts.ready, subject.counts.desired) {
        (Kind::Cluster, ..) => subject.has_served && !subject.faults.iter().any(|it| it.current && it.is_error()),
        (_, Some(ready), Some(desired)) => ready >= desired,
        (.., desired) => desired == Some(0),
    };
    let is_judged = state.engine().policies().queues().iter().all(|queue| !queue.owes(&subject.id));
    json!({
        "subject": SubjectRef::from(subject),
        "verdict": worst(state, index),
        "ready": is_full && subject.shortfall.is_none() && !subject.stale && is_judged,
        "stale": subject.stale,
        "counts": subject.counts,
        "phase": subject.phase,
        "parent": subject.parent,
        "holds": subject.holds.iter().map(|hold| hold.name()).collect::<Vec<_>>(),
        "shortfall": subject.shortfall,
        "faults": subject.faults,
        "attempts": facts::attempts(&subject.attempts),
    })
}

pub fn subjects(state: &DaemonState, filter: &Filter) -> Result<Value, ApiError> {
    let has_cause = |index| {
        (filter.policy.is_none() && filter.code.is_none())
            || state.engine().findings(index).iter().any(|it| filter.fits_cause(it))
    };
    let fits = |index| allows(&filter.verdict, worst(state, index).map(Verdict::name)) && has_cause(index);
    filter.page(state, "subjects", |index| fits(index).then(|| subject_state(state, index)).into_iter().collect())
}

/// By id or by name. Of namesakes, a living one is meant before a deleted one.
pub fn resolve(state: &DaemonState, name: &str) -> Result<(StoredSubject, Option<SubjectIndex>), ApiError> {
    let graph = state.engine().graph();
    match graph.named(name)[..] {
        [index] => Ok((StoredSubject { subject: (&graph[index]).into(), gone_at: None }, Some(index))),
        [] => {
            let fix = "no subject has this name or id. Fix: see `unwedge status`, or /v1/subjects";
            Ok((
                state.store.find(name)?.into_iter().next().ok_or_else(|| ApiError::new(StatusCode::NOT_FOUND, fix))?,
                None,
            ))
        }
        ref several => {
            let ids: Vec<_> = several.iter().take(10).map(|&index| &*graph[index].id).collect();
            Err(ApiError::new(
                StatusCode::CONFLICT,
                format!("several subjects have this name. Fix: use one of: {}", ids.join(", ")),
            ))
        }
    }
}

pub fn explanation(state: &DaemonState, name: &str) -> Result<Explanation, ApiError> {
    let gone = || ApiError::new(StatusCode::NOT_FOUND, "it has been deleted. Fix: `unwedge report` has its timeline");
    let (engine, index) = (state.engine(), resolve(state, name)?.1.ok_or_else(gone)?);
    Ok(Explanation::of(engine, engine.graph(), index, clock::now()))
}

/// Its parent, and the worst off of its links and children.
fn related(state: &DaemonState, index: SubjectIndex) -> Vec<Value> {
    let graph = state.engine().graph();
    let links = graph[index].links.iter().filter_map(|link| Some((&*link.relation, graph.find(&link.to)?)));
    let children = Kind::ALL.into_iter().flat_map(|kind| graph.children(index, kind)).map(|&child| ("child", child));
    let mut others: Vec<_> = links.chain(children).collect();
    others.sort_by_cached_key(|(_, other)| std::cmp::Reverse(worst(state, *other)));
    let all = graph.parent(index).map(|parent| ("parent", parent)).into_iter().chain(others).take(MOST_RELATED);
    all.map(|(relation, other)| json!({"relation": relation, "subject": SubjectRef::from(&graph[other]), "verdict": worst(state, other)})).collect()
}

pub fn subject(state: &DaemonState, name: &str) -> Result<Value, ApiError> {
    let (known, index) = resolve(state, name)?;
    let mut answer =
        index.map_or_else(|| json!({"subject": known.subject, "ready": false}), |index| subject_state(state, index));
    answer["goneAt"] = json!(known.gone_at);
    answer["findings"] = index.map(|index| findings_of(state, index, None)).unwrap_or_default().into();
    answer["related"] = index.map(|index| related(state, index)).unwrap_or_default().into();
    answer["history"] = json!(state.timeline(&known.subject.id)?);
    Ok(answer)
}

pub fn report(state: &DaemonState, name: &str) -> Result<String, ApiError> {
    let (known, index) = resolve(state, name)?;
    let attempts = index.map_or(&[][..], |index| &state.engine().graph()[index].attempts);
    Ok(ticket::markdown(&known, attempts, &state.timeline(&known.subject.id)?))
}

#[derive(Default, Deserialize)]
pub struct Region {
    /// Pools that are owed a node and whose counts are known.
    pools: u32,
    stuck: u32,
    unknown: u32,
    #[serde(rename = "secondsToFirstNode")]
    waits: Vec<i64>,
}

pub fn regions(state: &DaemonState) -> Result<Value, ApiError> {
    let mut regions = BTreeMap::<(String, String), Region>::new();
    for (index, pool) in state.engine().graph().iter().filter(|(_, subject)| subject.kind == Kind::Pool) {
        let Some(name) = pool.region.clone().filter(|_| pool.counts.owed() != Some(0)) else { continue };
        let region = regions.entry((pool.provider.clone(), name)).or_default();
        let is_known = pool.counts.ready.is_some() && !pool.stale;
        let is_stuck = state.engine().findings(index).iter().any(|(_, finding)| finding.verdict == Verdict::Wedged);
        region.pools += u32::from(is_known);
        region.stuck += u32::from(is_known && is_stuck);
        region.unknown += u32::from(!is_known);
    }
    for delivery in state.store.deliveries(clock::now() - RECENT)? {
        regions.entry((delivery.provider, delivery.region)).or_default().waits.push(delivery.seconds);
    }
    Ok(
        json!({"regions": Vec::from_iter(regions.into_iter().map(|((provider, name), it)| region(&provider, &name, it)))}),
    )
}

pub fn region(provider: &str, name: &str, Region { pools, stuck, unknown, mut waits }: Region) -> Value {
    waits.sort_unstable();
    json!({
        "provider": provider, "region": name, "pools": pools, "stuck": stuck, "unknown": unknown,
        "stuckShare": (pools > 0).then(|| f64::from(stuck) / f64::from(pools)),
        "firstNodes": waits.len(), "medianSecondsToFirstNode": waits.get(waits.len() / 2), "secondsToFirstNode": waits,
    })
}

/// How many findings each policy has of each verdict.
pub fn verdicts(state: &DaemonState) -> BTreeMap<&str, BTreeMap<&'static str, u64>> {
    let engine = state.engine();
    let none = || Verdict::ALL.map(|verdict| (verdict.name(), 0)).into();
    let mut all: BTreeMap<_, BTreeMap<_, _>> =
        engine.policies().iter().map(|policy| (&*policy.manifest().name, none())).collect();
    for (policy, finding) in engine.graph().iter().flat_map(|(index, _)| engine.findings(index)) {
        *all.entry(policy).or_default().entry(finding.verdict.name()).or_default() += 1;
    }
    all
}

pub fn policies(state: &DaemonState, sources: &[Status]) -> Value {
    let verdicts = verdicts(state);
    let describe = |queue: &Queue| {
        let Queue { policy, cost, .. } = queue;
        let (manifest, plugin, origin) = (policy.manifest(), policy.plugin(), policy.manifest().origin.as_ref());
        let ceiling = &state.engine().plan_manager().rules().ceiling;
        let (mode, allow) =
            (ceiling.cap(policy.author()), Vec::from_iter(manifest.allow.iter().filter(|verb| ceiling.allows(**verb))));
        json!({
            "name": manifest.name, "file": manifest.file, "plugin": plugin.description().name,
            "version": plugin.description().version, "digest": plugin.digest(), "mode": mode, "allow": allow,
            "manifestMode": manifest.mode, "settings": policy.settings(), "verbs": plugin.description().verbs,
            "reference": origin.map(|it| &it.reference), "signer": origin.and_then(|it| it.signer.as_ref()),
            "verdicts": verdicts.get(&*manifest.name), "builtIn": manifest.is_default, "slow": cost.is_slow(), "behind": queue.behind(),
            "cost": {"calls": cost.calls, "fuel": cost.fuel, "seconds": cost.time.as_secs_f64(), "size": plugin.size},
        })
    };
    let policies: Vec<_> = state.engine().policies().queues().iter().map(describe).collect();
    let mapping = |it: &unwedge_providers::Mapping| json!({"name": it.name, "file": it.file, "provider": it.provider, "error": mapping_problem(it, sources)});
    let mappings: Vec<_> = state.mappings.iter().map(mapping).collect();
    let errors: Vec<_> = state.errors_of(Part::Policies).iter().chain(&state.tenant_errors).collect();
    let catalogs: Vec<_> =
        state.catalogs.iter().map(|it| json!({"name": it.name, "file": it.file, "entries": it.size()})).collect();
    json!({"policies": policies, "mappings": mappings, "catalogs": catalogs, "errors": errors})
}

pub fn status(state: &DaemonState) -> Value {
    let mut verdicts: BTreeMap<_, u64> = Verdict::ALL.map(|verdict| (verdict.name(), 0)).into();
    let graph = state.engine().graph();
    let worsts = graph.iter().filter_map(|(index, _)| worst(state, index));
    worsts.for_each(|verdict| *verdicts.entry(verdict.name()).or_default() += 1);
    let errors: Vec<_> = state.errors.values().flatten().collect();
    json!({
        "version": env!("CARGO_PKG_VERSION"), "now": clock::now(), "ready": state.unready().is_none(), "demo": clock::is_simulated(),
        "subjects": verdicts, "unjudged": unjudged(graph, |index| worst(state, index).is_some()), "actions": summary(state.engine().plan_manager()), "errors": errors,
    })
}

/// How many plans are in each state.
pub fn census(manager: &PlanManager) -> [(&'static str, u64); Plan::STATES.len()] {
    Plan::STATES.map(|subject_state| {
        (subject_state, manager.plans().filter(|plan| plan.state() == subject_state).count() as u64)
    })
}

pub fn summary(manager: &PlanManager) -> Value {
    let pauses = &manager.controls().pauses;
    json!({"pause": pauses.first(), "pauses": pauses, "plans": std::collections::BTreeMap::from(census(manager))})
}
