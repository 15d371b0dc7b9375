//! Joins the shards' responses to one request. Each function takes this shard's response and then the others'.

use std::cmp::Reverse;
use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};

use unwedge_guard::Attribution;
use unwedge_input::Diagnostic;
use unwedge_model::Id;
use unwedge_report::plans::{Overview, PlanView};

use super::bodies::{
    CauseGroup, CauseList, DaemonStatus, FindingPage, Freshness, PolicyList, Region, RegionList, RunningPolicy,
    SubjectPage, Tally,
};

fn add_tally(sum: &mut Tally, more: &Tally) {
    for (name, count) in more {
        *sum.entry(name.clone()).or_default() += count;
    }
}

fn add_freshness(sum: &mut Freshness, more: Freshness) {
    sum.ready &= more.ready;
    sum.stale_sources.extend(more.stale_sources);
    sum.policies_behind.extend(more.policies_behind);
}

/// Shards have the same config and policies, so they often have the same problems.
fn add_new_errors(sum: &mut Vec<Diagnostic>, more: Vec<Diagnostic>) {
    for error in more {
        if !sum.contains(&error) {
            sum.push(error);
        }
    }
}

/// Every shard has the same pauses, except that one may not have learned of them yet.
fn adopt_pauses(own: &mut Vec<Attribution>, theirs: Vec<Attribution>) {
    if own.is_empty() {
        *own = theirs;
    }
}

fn earliest(one: Option<Id>, other: Option<Id>) -> Option<Id> {
    [one, other].into_iter().flatten().min()
}

/// Sorts the items of all shards and cuts them to one page, whose cursor it returns. `end` is the earliest of the
/// shards' cursors. Nothing beyond it is kept, since that shard may have more items there.
fn cut_page<T>(items: &mut Vec<T>, mut end: Option<Id>, limit: usize, id: fn(&T) -> &Id) -> Option<Id> {
    items.sort_by(|one, other| id(one).cmp(id(other)));
    if let Some(first_over) = items.get(limit).map(id) {
        let last_whole = items[..limit].iter().map(id).rfind(|subject| *subject != first_over);
        end = earliest(end, Some(last_whole.unwrap_or(first_over).clone()));
    }
    if let Some(end) = &end {
        items.retain(|item| id(item) <= end);
    }
    end
}

pub fn findings(mut sum: FindingPage, others: Vec<FindingPage>, limit: usize) -> FindingPage {
    for page in others {
        sum.findings.extend(page.findings);
        sum.next = earliest(sum.next, page.next);
        add_freshness(&mut sum.freshness, page.freshness);
    }
    sum.next = cut_page(&mut sum.findings, sum.next, limit, |finding| &finding.subject.id);
    sum
}

pub fn subjects(mut sum: SubjectPage, others: Vec<SubjectPage>, limit: usize) -> SubjectPage {
    for page in others {
        sum.subjects.extend(page.subjects);
        sum.next = earliest(sum.next, page.next);
        add_freshness(&mut sum.freshness, page.freshness);
    }
    sum.next = cut_page(&mut sum.subjects, sum.next, limit, |state| &state.subject.id);
    sum
}

fn median(sorted: &[i64]) -> Option<i64> {
    Some(sorted.get(sorted.len().checked_sub(1)? / 2)?.midpoint(sorted[sorted.len() / 2]))
}

/// Adds up the parts of each region, and works out its share and median.
pub fn sum_by_region(parts: impl Iterator<Item = Region>) -> RegionList {
    let mut by_name = BTreeMap::<_, Region>::new();
    for part in parts {
        let sum = by_name.entry((part.provider, part.region)).or_default();
        sum.pools += part.pools;
        sum.stuck += part.stuck;
        sum.short += part.short;
        sum.ready += part.ready;
        sum.last_joined = sum.last_joined.max(part.last_joined);
        sum.unknown += part.unknown;
        sum.seconds_to_first_node.extend(part.seconds_to_first_node);
    }
    let mut regions = Vec::new();
    for ((provider, region), mut sum) in by_name {
        sum.seconds_to_first_node.sort_unstable();
        let first_nodes = sum.seconds_to_first_node.len();
        regions.push(Region {
            provider,
            region,
            stuck_share: (sum.pools > 0).then(|| f64::from(sum.stuck) / f64::from(sum.pools)),
            first_nodes,
            median_seconds_to_first_node: median(&sum.seconds_to_first_node),
            ..sum
        });
    }
    RegionList { regions }
}

pub fn regions(own: RegionList, others: Vec<RegionList>) -> RegionList {
    sum_by_region([own].into_iter().chain(others).flat_map(|list| list.regions))
}

pub fn causes(mut sum: CauseList, others: Vec<CauseList>, per_cause: usize) -> CauseList {
    for list in others {
        sum.causes.extend(list.causes);
        sum.more += list.more;
        add_tally(&mut sum.subjects, &list.subjects);
        for (filter, names) in list.choices {
            sum.choices.entry(filter).or_default().extend(names);
        }
        add_freshness(&mut sum.freshness, list.freshness);
    }
    let mut by_cause = BTreeMap::<_, CauseGroup>::new();
    for group in sum.causes {
        let key = (Reverse(group.verdict), group.policy.clone(), group.code.clone(), group.provider.clone());
        match by_cause.entry(key) {
            Entry::Vacant(entry) => _ = entry.insert(group),
            Entry::Occupied(entry) => {
                let joined = entry.into_mut();
                joined.count += group.count;
                joined.findings.extend(group.findings);
                joined.findings.truncate(per_cause);
            }
        }
    }
    sum.more += by_cause.len().saturating_sub(CauseList::LONGEST);
    sum.causes = by_cause.into_values().take(CauseList::LONGEST).collect();
    sum
}

pub fn actions(mut sum: Overview, others: Vec<Overview>, limit: usize) -> Overview {
    for overview in others {
        sum.pause = sum.pause.or(overview.pause);
        adopt_pauses(&mut sum.pauses, overview.pauses);
        sum.silences.extend(overview.silences);
        sum.plans.extend(overview.plans);
        sum.total += overview.total;
    }
    let mut ids = BTreeSet::new();
    sum.silences.retain(|silence| ids.insert(silence.id.clone()));
    sum.plans.sort_by_key(PlanView::rank);
    sum.plans.truncate(limit);
    sum
}

/// This shard's policies, with the verdicts and load errors of all. A shard that cannot be asked is `None`.
pub fn policies(mut sum: PolicyList, others: Vec<Option<PolicyList>>) -> PolicyList {
    for policy in &mut sum.policies {
        policy.verdicts = verdicts_of_all(policy, &others);
    }
    for list in others.into_iter().flatten() {
        add_new_errors(&mut sum.errors, list.errors);
    }
    sum
}

/// The counts are unknown unless every shard has answered and runs the policy.
fn verdicts_of_all(own: &RunningPolicy, others: &[Option<PolicyList>]) -> Option<Tally> {
    let mut sum = own.verdicts.clone()?;
    for list in others {
        let mut policies = list.as_ref()?.policies.iter();
        let theirs = policies.find(|policy| policy.name == own.name && policy.built_in == own.built_in)?;
        add_tally(&mut sum, theirs.verdicts.as_ref()?);
    }
    Some(sum)
}

/// A shard that cannot be asked is `None`. The counts are then left empty, since a part would read as the whole.
pub fn status(mut sum: DaemonStatus, others: Vec<Option<DaemonStatus>>) -> DaemonStatus {
    let is_whole = others.iter().all(Option::is_some);
    let mut errors = std::mem::take(&mut sum.errors);
    for status in others.into_iter().flatten() {
        sum.ready &= status.ready;
        sum.demo &= status.demo;
        add_tally(&mut sum.subjects, &status.subjects);
        sum.by_source.extend(status.by_source);
        sum.unrouted += status.unrouted;
        add_tally(&mut sum.unjudged, &status.unjudged);
        add_tally(&mut sum.actions.plans, &status.actions.plans);
        sum.actions.pause = sum.actions.pause.or(status.actions.pause);
        adopt_pauses(&mut sum.actions.pauses, status.actions.pauses);
        errors.extend(status.errors);
    }
    add_new_errors(&mut sum.errors, errors);
    if !is_whole {
        sum.ready = false;
        sum.subjects.clear();
        sum.actions.plans.clear();
    }
    sum
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_median_of_an_even_number_of_waits_lies_between_the_middle_two() {
        assert_eq!([&[][..], &[4], &[4, 44], &[1, 4, 44]].map(super::median), [None, Some(4), Some(24), Some(4)]);
    }
}
