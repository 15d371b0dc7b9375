//! Chooses which findings a person reads, and which only repeat another.

use std::collections::HashMap;

use unwedge_engine::Judgement;
use unwedge_model::{Kind, Slot, Verdict};

use super::Report;

/// A finding to show, with the subjects of those that say the same.
pub struct Group<'a> {
    pub lead: &'a Judgement,
    pub also: Vec<Slot>,
}

/// Every finding that is not `ok`, worst first.
pub fn groups<'a>(report: &'a Report<'_>) -> Vec<Group<'a>> {
    let world = report.world;
    let open: Vec<_> = report.judgements.iter().filter(|it| it.finding.verdict != Verdict::Ok).collect();
    let by_subject: HashMap<_, _> = open.iter().enumerate().map(|(at, it)| ((it.slot, &it.policy), at)).collect();
    let mut worst = HashMap::new();
    let mut first_error = HashMap::new();
    for (at, it) in open.iter().enumerate() {
        worst
            .entry(it.slot)
            .and_modify(|worst: &mut Verdict| *worst = it.finding.verdict.max(*worst))
            .or_insert(it.finding.verdict);
        if it.finding.verdict == Verdict::Error {
            first_error.entry((&it.policy, &it.finding.message)).or_insert(at);
        }
    }

    // A pool leads: its machines are its detail, and a new cluster only follows it.
    let leader = |it: &Judgement| -> Option<usize> {
        let same = |other: Slot| {
            let at = *by_subject.get(&(other, &it.policy))?;
            (open[at].finding.code == it.finding.code && open[at].finding.verdict >= it.finding.verdict).then_some(at)
        };
        match (it.finding.verdict, world[it.slot].kind) {
            (Verdict::Error, _) => first_error.get(&(&it.policy, &it.finding.message)).copied(),
            (_, Kind::Machine) => {
                world.parent(it.slot).filter(|&parent| world[parent].kind == Kind::Pool).and_then(same)
            }
            (_, Kind::Cluster) => world.children(it.slot, Kind::Pool).iter().find_map(|&pool| same(pool)),
            _ => None,
        }
    };
    let mut groups: Vec<_> = open.iter().map(|&lead| Some(Group { lead, also: Vec::new() })).collect();
    for (at, it) in open.iter().enumerate() {
        if let Some(Some(group)) = leader(it).filter(|&lead| lead != at).map(|lead| &mut groups[lead]) {
            group.also.push(it.slot);
            groups[at] = None;
        }
    }
    // "Still in time" adds nothing beside a cause that another policy has named.
    let is_outranked = |it: &Judgement| it.finding.verdict == Verdict::Waiting && worst[&it.slot] > Verdict::Waiting;
    let mut groups: Vec<_> = groups.into_iter().flatten().filter(|group| !is_outranked(group.lead)).collect();
    groups.sort_by_key(|group| std::cmp::Reverse(group.lead.finding.verdict));
    groups
}
