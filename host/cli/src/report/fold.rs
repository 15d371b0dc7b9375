//! Chooses which findings a person reads, and which only repeat another.

use std::cmp::Reverse;
use std::collections::HashMap;

use unwedge_engine::Judgement;
use unwedge_model::{Finding, Kind, Role, Slot, Verdict, World};

/// A finding to show in full.
pub struct Group<'a> {
    pub lead: &'a Judgement,
    /// The worst in the group, which may be a symptom's.
    pub verdict: Verdict,
    /// The other subjects of findings that say the same.
    pub also: Vec<Slot>,
    /// Other findings about its own subject: milder ones, and those that it explains.
    pub folded: Vec<&'a Judgement>,
}

fn explains(one: &Finding, other: &Finding) -> bool {
    other.role.is_some() && one.role > other.role
}

/// Every finding that is not `ok`, worst first.
pub fn groups<'a>(world: &World, judgements: &'a [Judgement]) -> Vec<Group<'a>> {
    let open: Vec<_> = judgements.iter().filter(|it| it.finding.verdict != Verdict::Ok).collect();
    let (mut about, mut first_error) = (HashMap::<_, Vec<_>>::new(), HashMap::new());
    for (at, it) in open.iter().enumerate() {
        match it.finding.verdict {
            // A policy's failure is about the policy.
            Verdict::Error => _ = first_error.entry((&it.policy, &it.finding.message)).or_insert(at),
            _ => about.entry(it.slot).or_default().push(at),
        }
    }
    let about = |slot: Slot| about.get(&slot).into_iter().flatten().copied();
    let leader = |at: usize| -> Option<usize> {
        let it = open[at];
        if it.finding.verdict == Verdict::Error {
            return first_error.get(&(&it.policy, &it.finding.message)).copied().filter(|first| *first != at);
        }
        let says_the_same = |other: &usize| {
            let Judgement { policy, finding, .. } = open[*other];
            let is_detail = it.finding.role == Some(Role::Symptom)
                && finding.role.is_some()
                && world[it.slot].kind == Kind::Machine;
            finding.verdict >= it.finding.verdict
                && (is_detail || (*policy == it.policy && finding.code == it.finding.code))
        };
        // A pool leads: its machines are its detail, and a new cluster only follows it.
        let above = match world[it.slot].kind {
            Kind::Machine | Kind::Node => {
                Vec::from_iter(world.parent(it.slot).filter(|&it| world[it].kind != Kind::Cluster))
            }
            Kind::Cluster => world.children(it.slot, Kind::Pool).to_vec(),
            _ => Vec::new(),
        };
        let weight = |other: &usize| (open[*other].finding.verdict, open[*other].finding.role, Reverse(*other));
        let cause = about(it.slot).filter(|other| explains(&open[*other].finding, &it.finding)).max_by_key(weight);
        let is_worse = |other: &usize| open[*other].finding.verdict > it.finding.verdict;
        // A cause stays above the worse finding that it explains.
        let is_plain = |other: &usize| !explains(&it.finding, &open[*other].finding);
        let leads_a_worse = about(it.slot).any(|other| is_worse(&other) && !is_plain(&other));
        let worse = || about(it.slot).filter(|other| is_worse(other) && !leads_a_worse).max_by_key(weight);
        cause.or_else(|| above.into_iter().flat_map(about).find(says_the_same)).or_else(worse)
    };
    let leaders: Vec<_> = (0..open.len()).map(leader).collect();
    let alone =
        |&lead: &&'a Judgement| Group { lead, verdict: lead.finding.verdict, also: Vec::new(), folded: Vec::new() };
    let mut groups: Vec<_> = open.iter().map(alone).collect();
    for (at, it) in open.iter().enumerate().filter(|(at, _)| leaders[*at].is_some()) {
        let top = std::iter::successors(Some(at), |&at| leaders[at]).take(open.len()).last().unwrap_or(at);
        let group = &mut groups[top];
        group.verdict = group.verdict.max(it.finding.verdict);
        if it.slot != group.lead.slot {
            group.also.extend(Some(it.slot).filter(|slot| group.also.last() != Some(slot)));
        } else if it.finding.verdict != Verdict::Waiting || it.finding.role == Some(Role::Cause) {
            // "Still in time" adds nothing beside a cause.
            group.folded.push(it);
        }
    }
    let mut groups: Vec<_> = groups.into_iter().zip(leaders).filter(|it| it.1.is_none()).map(|it| it.0).collect();
    groups.sort_by_key(|group| Reverse(group.verdict));
    groups
}
