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
    subjects: i64,
    short: i64,
    owed: i64,
    ready: i64,
    joins: BTreeMap<Timestamp, i64>,
    clocks: BTreeMap<Timestamp, i64>,
}

impl Tally {
    /// Adds a subject with `sign` 1, and takes it away with -1.
    pub fn count(&mut self, subject: &Subject, sign: i64) {
        let (owed, ready) = subject.counts.owed().zip(subject.counts.ready).unwrap_or_default();
        self.subjects += sign;
        self.short += sign * i64::from(subject.shortfall.is_some());
        self.owed += sign * i64::from(owed);
        self.ready += sign * i64::from(ready);
        // What is stale shows nothing about delivery now.
        let joined = subject.last_joined.filter(|_| !subject.stale);
        count_time(&mut self.joins, joined, sign);
        count_time(&mut self.clocks, subject.shortfall.and_then(|shortfall| shortfall.clock()), sign);
    }

    pub fn totals(&self) -> Totals {
        Totals {
            subjects: self.subjects.unsigned_abs() as u32,
            short: self.short.unsigned_abs() as u32,
            owed: self.owed.unsigned_abs(),
            ready: self.ready.unsigned_abs(),
            last_joined: self.joins.keys().next_back().copied(),
            stalled_since: self.clocks.keys().next().copied(),
        }
    }
}

fn count_time(counts: &mut BTreeMap<Timestamp, i64>, time: Option<Timestamp>, sign: i64) {
    let Some(time) = time else { return };
    let count = counts.entry(time).or_default();
    *count += sign;
    if *count == 0 {
        counts.remove(&time);
    }
}
