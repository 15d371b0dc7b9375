//! Builds the API's responses from the daemon's state. These functions run on the event loop's thread.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use axum::http::StatusCode;
use jiff::SignedDuration;
use unwedge_engine::Queue;
use unwedge_guard::{Plan, PlanManager};
use unwedge_model::{Finding, Id, Kind, SubjectIndex, Verdict, source_of};
use unwedge_report::explanation::Explanation;
use unwedge_report::{json, ticket, unjudged};
use unwedge_sources::{Status, mapping_problem};
use unwedge_store::StoredSubject;

use super::bodies::{
    ActionSummary, Attempt, DaemonStatus, FindingPage, Freshness, LoadedCatalog, LoadedMapping, PolicyCost, PolicyList,
    Region, RegionList, Related, RunningPolicy, SubjectDetail, SubjectFacts, SubjectPage, SubjectState, Tally,
};
use super::error::{Answer, ApiError};
use super::merge;
use super::params::{SubjectQuery, page_size};
use crate::clock;
use crate::state::{DaemonState, Part};

const MOST_RELATED: usize = 30;
/// How far back a region's time to first node looks. A week-old delivery says little about today.
const RECENT: SignedDuration = SignedDuration::from_hours(24);

/// The handler adds the stale sources, which the event loop does not know.
pub fn freshness(state: &DaemonState) -> Freshness {
    let behind = state.engine().policies().queues().iter().filter(|queue| queue.behind() > 0);
    Freshness {
        ready: state.unready().is_none(),
        stale_sources: Vec::new(),
        policies_behind: behind.map(|queue| queue.policy.manifest().name.to_string()).collect(),
    }
}

struct Page<T> {
    items: Vec<T>,
    next: Option<Id>,
}

/// A page ends between two subjects, so that a cursor is an id and survives any change.
fn page<T>(state: &DaemonState, query: &SubjectQuery, items_of: impl Fn(SubjectIndex) -> Vec<T>) -> Answer<Page<T>> {
    query.verdict.check("verdict", &Verdict::ALL.map(Verdict::name))?;
    query.kind.check("kind", &Kind::ALL.map(Kind::name))?;
    let limit = page_size(query.limit)?;
    let after = query.after.as_deref();
    let mut items = Vec::new();
    let mut last = None;
    for (index, subject) in state.engine().graph().starting_at(after.unwrap_or_default()) {
        if Some(&*subject.id) == after || !query.allows_subject(subject) {
            continue;
        }
        let more = items_of(index);
        if !more.is_empty() && !items.is_empty() && items.len() + more.len() > limit {
            return Ok(Page { items, next: last });
        }
        items.extend(more);
        last = Some(subject.id.clone());
    }
    Ok(Page { items, next: None })
}

/// A finding with the silence that covers it.
pub fn finding(state: &DaemonState, index: SubjectIndex, policy: &str, finding: &Finding) -> json::Finding {
    let engine = state.engine();
    let silence = engine.plan_manager().controls().silence(engine.graph(), index, policy, clock::now());
    let sinks = engine.plan_manager().sinks_of(&engine.graph()[index].id, policy);
    json::Finding { silence: silence.cloned(), sinks, ..json::finding(engine.graph(), index, policy, finding) }
}

fn findings_of(
    state: &DaemonState,
    index: SubjectIndex,
    is_wanted: impl Fn(&str, &Finding) -> bool,
) -> Vec<json::Finding> {
    let wanted = state.engine().findings(index).iter().filter(|(policy, found)| is_wanted(policy, found));
    wanted.map(|(policy, found)| finding(state, index, policy, found)).collect()
}

pub fn worst(state: &DaemonState, index: SubjectIndex) -> Option<Verdict> {
    state.engine().findings(index).iter().map(|(_, finding)| finding.verdict).max()
}

pub fn findings(state: &DaemonState, query: &SubjectQuery) -> Answer<FindingPage> {
    let is_wanted = |policy: &str, finding: &Finding| {
        query.allows_cause(policy, finding) && query.verdict.allows(finding.verdict.name())
    };
    let Page { items, next } = page(state, query, |index| findings_of(state, index, is_wanted))?;
    Ok(FindingPage { findings: items, next, freshness: freshness(state) })
}

fn subject_state(state: &DaemonState, index: SubjectIndex) -> SubjectState {
    let subject = &state.engine().graph()[index];
    let is_full = match (subject.kind, subject.counts.ready, subject.counts.desired) {
        (Kind::Cluster, ..) => {
            subject.has_served && !subject.faults.iter().any(|fault| fault.current && fault.is_error())
        }
        (_, Some(ready), Some(desired)) => ready >= desired,
        (.., desired) => desired == Some(0),
    };
    let is_judged = state.engine().policies().queues().iter().all(|queue| !queue.owes(&subject.id));
    let attempts = subject.attempts.iter().map(|attempt| Attempt {
        subject: attempt.subject.clone(),
        began: attempt.began,
        ended: attempt.ended,
        fault: attempt.fault.clone(),
    });
    SubjectState {
        subject: subject.into(),
        ready: is_full && subject.shortfall.is_none() && !subject.stale && is_judged,
        facts: SubjectFacts {
            verdict: worst(state, index),
            stale: subject.stale,
            counts: subject.counts,
            phase: subject.phase.as_deref().map(Into::into),
            parent: subject.parent.clone(),
            holds: subject.holds.iter().map(|hold| hold.name().into()).collect(),
            shortfall: subject.shortfall,
            faults: subject.faults.to_vec(),
            attempts: attempts.collect(),
        },
    }
}

pub fn subjects(state: &DaemonState, query: &SubjectQuery) -> Answer<SubjectPage> {
    let has_cause = |index| {
        let mut findings = state.engine().findings(index).iter();
        !(query.policy.is_set() || query.code.is_set())
            || findings.any(|(policy, finding)| query.allows_cause(policy, finding))
    };
    let Page { items, next } = page(state, query, |index| {
        let is_wanted = query.verdict.allows(worst(state, index).map(Verdict::name)) && has_cause(index);
        if is_wanted { vec![subject_state(state, index)] } else { Vec::new() }
    })?;
    Ok(SubjectPage { subjects: items, next, freshness: freshness(state) })
}

pub struct Resolved {
    pub known: StoredSubject,
    /// It is `None` for a subject that has been deleted.
    index: Option<SubjectIndex>,
}

/// Finds a subject by id or by name. One that exists goes before a deleted one of the same name.
pub fn resolve(state: &DaemonState, name: &str) -> Answer<Resolved> {
    let graph = state.engine().graph();
    match graph.named(name)[..] {
        [index] => {
            Ok(Resolved { known: StoredSubject { subject: (&graph[index]).into(), gone_at: None }, index: Some(index) })
        }
        [] => match state.store.find(name)?.into_iter().next() {
            Some(known) => Ok(Resolved { known, index: None }),
            None => {
                Err(ApiError::not_found("no subject has this name or id. Fix: see `unwedge status`, or /v1/subjects"))
            }
        },
        ref several => {
            let ids: Vec<_> = several.iter().take(10).map(|&index| &*graph[index].id).collect();
            let message = format!("several subjects have this name. Fix: use one of: {}", ids.join(", "));
            Err(ApiError::new(StatusCode::CONFLICT, message))
        }
    }
}

pub fn explanation(state: &DaemonState, name: &str) -> Answer<Explanation> {
    let Some(index) = resolve(state, name)?.index else {
        return Err(ApiError::not_found("it has been deleted. Fix: `unwedge report` has its timeline"));
    };
    Ok(Explanation::of(state.engine(), state.engine().graph(), index, clock::now()))
}

fn related(state: &DaemonState, index: SubjectIndex) -> Vec<Related> {
    let graph = state.engine().graph();
    let links = graph[index].links.iter().filter_map(|link| Some((&*link.relation, graph.find(&link.to)?)));
    let children = Kind::ALL.into_iter().flat_map(|kind| graph.children(index, kind)).map(|&child| ("child", child));
    let mut others: Vec<_> = links.chain(children).collect();
    others.sort_by_cached_key(|(_, other)| Reverse(worst(state, *other)));
    if let Some(parent) = graph.parent(index) {
        others.insert(0, ("parent", parent));
    }
    let describe = |(relation, other): (&str, SubjectIndex)| Related {
        relation: relation.into(),
        subject: (&graph[other]).into(),
        verdict: worst(state, other),
    };
    others.into_iter().take(MOST_RELATED).map(describe).collect()
}

pub fn subject(state: &DaemonState, name: &str) -> Answer<SubjectDetail> {
    let Resolved { known, index } = resolve(state, name)?;
    let current = index.map(|index| subject_state(state, index));
    Ok(SubjectDetail {
        history: state.timeline(&known.subject.id)?,
        subject: known.subject,
        ready: current.as_ref().is_some_and(|current| current.ready),
        facts: current.map(|current| current.facts),
        gone_at: known.gone_at,
        findings: index.map(|index| findings_of(state, index, |_, _| true)).unwrap_or_default(),
        related: index.map(|index| related(state, index)).unwrap_or_default(),
    })
}

pub fn report(state: &DaemonState, name: &str) -> Answer<String> {
    let Resolved { known, index } = resolve(state, name)?;
    let attempts = index.map_or(&[][..], |index| &state.engine().graph()[index].attempts);
    Ok(ticket::markdown(&known, attempts, &state.timeline(&known.subject.id)?))
}

pub fn regions(state: &DaemonState) -> Answer<RegionList> {
    let pools = state.engine().graph().iter().filter(|(_, subject)| subject.kind == Kind::Pool);
    let pools = pools.filter(|(_, pool)| pool.counts.owed() != Some(0)).filter_map(|(index, pool)| {
        let is_known = pool.counts.ready.is_some() && !pool.stale;
        let is_stuck = state.engine().findings(index).iter().any(|(_, finding)| finding.verdict == Verdict::Wedged);
        let is_warned = worst(state, index)
            .is_some_and(|verdict| [Verdict::Warn, Verdict::Wedged, Verdict::Reject].contains(&verdict));
        Some(Region {
            short: (is_known && (is_stuck || (is_warned && pool.counts.is_short()))).into(),
            ready: (is_known && !pool.counts.is_short()).into(),
            last_joined: pool.last_joined,
            provider: pool.provider.to_string(),
            region: pool.region.clone()?.to_string(),
            pools: is_known.into(),
            stuck: (is_known && is_stuck).into(),
            unknown: (!is_known).into(),
            ..Region::default()
        })
    });
    let deliveries = state.store.deliveries(clock::now() - RECENT)?.into_iter().map(|delivery| Region {
        provider: delivery.provider,
        region: delivery.region,
        seconds_to_first_node: vec![delivery.seconds],
        ..Region::default()
    });
    Ok(merge::sum_by_region(pools.chain(deliveries)))
}

/// It has every verdict, also those that nothing has.
fn tally_verdicts(verdicts: &[Verdict]) -> Tally {
    let count = |wanted| verdicts.iter().filter(|verdict| **verdict == wanted).count();
    Verdict::ALL.map(|verdict| (verdict.name().to_owned(), count(verdict))).into()
}

/// How many findings each policy has of each verdict.
pub fn verdicts_by_policy(state: &DaemonState) -> BTreeMap<&str, Tally> {
    let engine = state.engine();
    let mut by_policy: BTreeMap<_, _> =
        engine.policies().iter().map(|policy| (&*policy.manifest().name, Vec::new())).collect();
    for (policy, finding) in engine.graph().iter().flat_map(|(index, _)| engine.findings(index)) {
        by_policy.entry(policy).or_default().push(finding.verdict);
    }
    by_policy.into_iter().map(|(policy, verdicts)| (policy, tally_verdicts(&verdicts))).collect()
}

pub fn plans_by_state(manager: &PlanManager) -> [(&'static str, usize); Plan::STATES.len()] {
    Plan::STATES.map(|state| (state, manager.plans().filter(|plan| plan.state() == state).count()))
}

pub fn policies(state: &DaemonState, sources: &[Status]) -> PolicyList {
    let verdicts = verdicts_by_policy(state);
    let ceiling = &state.engine().plan_manager().rules().ceiling;
    let describe = |queue: &Queue| {
        let Queue { policy, cost, .. } = queue;
        let manifest = policy.manifest();
        let plugin = policy.plugin();
        RunningPolicy {
            name: manifest.name.to_string(),
            file: manifest.file.clone(),
            plugin: manifest.package_name.as_ref().unwrap_or(&plugin.description().name).clone(),
            version: policy.version().into(),
            digest: plugin.digest().into(),
            mode: ceiling.cap(policy.author()),
            manifest_mode: manifest.mode,
            allow: manifest.allow.iter().copied().filter(|verb| ceiling.allows(*verb)).collect(),
            settings: policy.settings(),
            verbs: plugin.description().verbs.clone(),
            reference: manifest.origin.as_ref().map(|origin| origin.reference.clone()),
            signer: manifest.origin.as_ref().and_then(|origin| origin.signer.clone()),
            verdicts: verdicts.get(&*manifest.name).cloned(),
            built_in: Some(manifest.is_default),
            slow: cost.is_slow(),
            behind: queue.behind(),
            cost: PolicyCost {
                calls: cost.calls,
                fuel: cost.fuel,
                seconds: cost.time.as_secs_f64(),
                size: plugin.size,
            },
        }
    };
    let mappings = state.mappings.iter().map(|mapping| LoadedMapping {
        name: mapping.name.clone(),
        file: mapping.file.clone(),
        provider: mapping.provider.clone(),
        error: mapping_problem(mapping, sources),
    });
    let catalogs = state.catalogs.iter().map(|catalog| LoadedCatalog {
        name: catalog.name.clone(),
        file: catalog.file.clone(),
        entries: catalog.size(),
    });
    let errors = [state.errors_of(Part::Policies), &state.tenant_errors].concat();
    let of_policies = state.engine().policies().iter().map(|policy| &policy.manifest().file);
    let mut running: BTreeSet<_> = of_policies.chain(state.mappings.iter().map(|mapping| &mapping.file)).collect();
    running.extend(state.catalogs.iter().map(|catalog| &catalog.file));
    PolicyList {
        stale: errors
            .iter()
            .filter(|problem| running.contains(&problem.file))
            .map(|problem| problem.file.clone())
            .collect(),
        policies: state.engine().policies().queues().iter().map(describe).collect(),
        mappings: mappings.collect(),
        catalogs: catalogs.collect(),
        errors,
    }
}

pub fn status(state: &DaemonState) -> DaemonStatus {
    let graph = state.engine().graph();
    let verdicts: Vec<_> = graph.iter().filter_map(|(index, _)| worst(state, index)).collect();
    let mut by_source = BTreeMap::<_, Vec<_>>::new();
    for (index, subject) in graph.iter() {
        by_source.entry(source_of(&subject.id)).or_default().extend(worst(state, index));
    }
    let manager = state.engine().plan_manager();
    let pauses = &manager.controls().pauses;
    DaemonStatus {
        version: env!("CARGO_PKG_VERSION").into(),
        now: clock::now(),
        ready: state.unready().is_none(),
        demo: clock::is_simulated(),
        subjects: tally_verdicts(&verdicts),
        by_source: by_source.into_iter().map(|(source, verdicts)| (source.into(), tally_verdicts(&verdicts))).collect(),
        unrouted: manager.unrouted(),
        unjudged: unjudged(graph, |index| worst(state, index).is_some()),
        actions: ActionSummary {
            pause: pauses.first().cloned(),
            pauses: pauses.clone(),
            plans: plans_by_state(manager).map(|(state, count)| (state.to_owned(), count)).into(),
        },
        errors: state.errors.values().flatten().cloned().collect(),
        shards: Vec::new(),
    }
}
