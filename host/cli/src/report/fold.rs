//! Chooses which findings a person reads, and which only repeat another.

use std::collections::HashMap;

use unwedge_engine::Judgement;
use unwedge_model::{Kind, Slot, Verdict};

use super::Report;

/// A finding to show in full.
pub struct Group<'a> {
    pub lead: &'a Judgement,
    /// The subjects of findings that say the same.
    pub also: Vec<Slot>,
    /// Milder findings about its own subject.
    pub milder: Vec<&'a Judgement>,
}

/// Every finding that is not `ok`, worst first.
pub fn groups<'a>(report: &'a Report<'_>) -> Vec<Group<'a>> {
    let world = report.world;
    let open: Vec<_> = report.judgements.iter().filter(|it| it.finding.verdict != Verdict::Ok).collect();
    let by_subject: HashMap<_, _> = open.iter().enumerate().map(|(at, it)| ((it.slot, &it.policy), at)).collect();
    let mut first_error = HashMap::new();
    for (at, it) in open.iter().enumerate().filter(|(_, it)| it.finding.verdict == Verdict::Error) {
        first_error.entry((&it.policy, &it.finding.message)).or_insert(at);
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
    let mut groups: Vec<_> =
        open.iter().map(|&lead| Some(Group { lead, also: Vec::new(), milder: Vec::new() })).collect();
    for (at, it) in open.iter().enumerate() {
        if let Some(Some(group)) = leader(it).filter(|&lead| lead != at).map(|lead| &mut groups[lead]) {
            group.also.push(it.slot);
            groups[at] = None;
        }
    }
    let mut groups: Vec<_> = groups.into_iter().flatten().collect();
    groups.sort_by_key(|group| std::cmp::Reverse(group.lead.finding.verdict));
    fold_milder(groups)
}

/// Puts each finding under a worse one about the same subject. A policy's failure is about the policy, and takes none.
fn fold_milder(worst_first: Vec<Group<'_>>) -> Vec<Group<'_>> {
    let mut shown: Vec<Group<'_>> = Vec::new();
    let mut leads = HashMap::new();
    for group in worst_first {
        let verdict = group.lead.finding.verdict;
        let lead = (verdict != Verdict::Error).then(|| *leads.entry(group.lead.slot).or_insert(shown.len()));
        match lead.and_then(|at| shown.get_mut(at)).filter(|lead| lead.lead.finding.verdict > verdict) {
            // "Still in time" adds nothing beside a cause.
            Some(lead) => lead.milder.extend((verdict != Verdict::Waiting).then_some(group.lead)),
            None => shown.push(group),
        }
    }
    shown
}
