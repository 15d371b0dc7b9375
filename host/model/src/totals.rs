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

impl Totals {
    pub(crate) fn add(&mut self, subject: &Subject) {
        self.subjects += 1;
        if let (Some(owed), Some(ready)) = (subject.counts.owed(), subject.counts.ready) {
            self.owed += u64::from(owed);
            self.ready += u64::from(ready);
        }
        self.last_joined = self.last_joined.max(subject.last_joined);
        if let Some(shortfall) = subject.shortfall {
            self.short += 1;
            self.stalled_since = self.stalled_since.into_iter().chain(shortfall.clock()).min();
        }
    }
}
