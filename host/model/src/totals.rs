use std::collections::BTreeMap;

use jiff::Timestamp;

use crate::Subject;

/// Sums over a group of subjects, so that no policy has to walk the group.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Totals {
    /// How many subjects there are.
    pub subjects: u32,
    /// How many of them lack something that they are owed.
    pub short: u32,
    /// Members owed to those whose counts are known.
    pub owed: u64,
    /// Members ready among those.
    pub ready: u64,
    /// When the newest ready member joined.
    pub last_joined: Option<Timestamp>,
    /// The oldest running clock among the short ones.
    pub stalled_since: Option<Timestamp>,
}

/// Totals that a subject can leave as cheaply as it joined.
#[derive(Clone, Debug, Default)]
pub(crate) struct Tally {
    sums: [i64; 4],
    joins: BTreeMap<Timestamp, i64>,
    clocks: BTreeMap<Timestamp, i64>,
}

impl Tally {
    /// Adds a subject with `sign` 1, and takes it away with -1.
    pub fn count(&mut self, subject: &Subject, sign: i64) {
        let (owed, ready) = subject.counts.owed().zip(subject.counts.ready).unwrap_or_default();
        let parts = [1, subject.shortfall.is_some().into(), owed, ready];
        self.sums.iter_mut().zip(parts).for_each(|(sum, part)| *sum += sign * i64::from(part));
        // What is stale shows nothing about delivery now.
        let joined = subject.last_joined.filter(|_| !subject.stale);
        for (times, time) in
            [(&mut self.joins, joined), (&mut self.clocks, subject.shortfall.and_then(|it| it.clock()))]
        {
            let Some(time) = time else { continue };
            let count = times.entry(time).or_default();
            *count += sign;
            if *count == 0 {
                times.remove(&time);
            }
        }
    }

    pub fn totals(&self) -> Totals {
        let [subjects, short, owed, ready] = self.sums.map(i64::unsigned_abs);
        let (last_joined, stalled_since) = (self.joins.keys().next_back().copied(), self.clocks.keys().next().copied());
        Totals { subjects: subjects as u32, short: short as u32, owed, ready, last_joined, stalled_since }
    }
}
