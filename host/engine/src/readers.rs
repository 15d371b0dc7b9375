//! Who has read what, and so has to be judged again when it changes.

use std::collections::{BTreeSet, HashMap};

use jiff::{SignedDuration, Timestamp};
use unwedge_model::{DependencyKey, Id};

/// A topic with more readers, such as a provider's regions, rests after it has woken them. Otherwise each event
/// would cost as much as the fleet is large.
const CROWD: usize = 64;
const REST_PER_READER: SignedDuration = SignedDuration::from_millis(20);
const LONGEST_REST: SignedDuration = SignedDuration::from_mins(1);

#[derive(Default)]
pub(crate) struct Readers {
    pub all: BTreeSet<(DependencyKey, Id)>,
    /// Each with whether it has changed since its rest began.
    resting: HashMap<DependencyKey, bool>,
    rests_end: BTreeSet<(Timestamp, DependencyKey)>,
}

impl Readers {
    pub fn wake(
        &mut self,
        dependencies: impl IntoIterator<Item = DependencyKey>,
        now: Timestamp,
        due: &mut BTreeSet<Id>,
    ) {
        for dependency in dependencies {
            if let Some(has_changed) = self.resting.get_mut(&dependency) {
                *has_changed = true;
                continue;
            }
            let readers = self.all.range((dependency, Id::default())..).take_while(|(read, _)| *read == dependency);
            let count = readers.map(|(_, id)| due.insert(id.clone())).count();
            let rest = (REST_PER_READER * count.min(1 << 20) as i32).min(LONGEST_REST);
            if let (true, Ok(end)) = (count > CROWD, now.checked_add(rest)) {
                self.resting.insert(dependency, false);
                self.rests_end.insert((end, dependency));
            }
        }
    }

    pub fn end_rests(&mut self, now: Timestamp, due: &mut BTreeSet<Id>) {
        while let Some(&(end, dependency)) = self.rests_end.first().filter(|(end, _)| *end <= now) {
            self.rests_end.remove(&(end, dependency));
            let has_changed = self.resting.remove(&dependency) == Some(true);
            self.wake(has_changed.then_some(dependency), now, due);
        }
    }

    pub fn next_deadline(&self) -> Option<Timestamp> {
        self.rests_end.first().map(|(end, _)| *end)
    }
}
