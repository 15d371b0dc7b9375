//! Who has read what, and so has to be judged again when it changes.

use std::collections::{BTreeSet, HashMap};

use jiff::{SignedDuration, Timestamp};
use unwedge_model::{Id, Topic};

/// A topic with more readers, such as a provider's regions, rests after it has woken them. Otherwise each event
/// would cost as much as the fleet is large.
const CROWD: usize = 64;
const REST_PER_READER: SignedDuration = SignedDuration::from_millis(20);
const LONGEST_REST: SignedDuration = SignedDuration::from_mins(1);

#[derive(Default)]
pub(crate) struct Readers {
    pub all: BTreeSet<(Topic, Id)>,
    /// Each with whether it has changed since its rest began.
    resting: HashMap<Topic, bool>,
    rests_end: BTreeSet<(Timestamp, Topic)>,
}

impl Readers {
    pub fn wake(&mut self, topics: impl IntoIterator<Item = Topic>, now: Timestamp, due: &mut BTreeSet<Id>) {
        for topic in topics {
            if let Some(has_changed) = self.resting.get_mut(&topic) {
                *has_changed = true;
                continue;
            }
            let readers = self.all.range((topic, Id::default())..).take_while(|(read, _)| *read == topic);
            let count = readers.map(|(_, id)| due.insert(id.clone())).count();
            let rest = (REST_PER_READER * count.min(1 << 20) as i32).min(LONGEST_REST);
            if let (true, Ok(end)) = (count > CROWD, now.checked_add(rest)) {
                self.resting.insert(topic, false);
                self.rests_end.insert((end, topic));
            }
        }
    }

    pub fn end_rests(&mut self, now: Timestamp, due: &mut BTreeSet<Id>) {
        while let Some(&(end, topic)) = self.rests_end.first().filter(|(end, _)| *end <= now) {
            self.rests_end.remove(&(end, topic));
            let has_changed = self.resting.remove(&topic) == Some(true);
            self.wake(has_changed.then_some(topic), now, due);
        }
    }

    pub fn next_deadline(&self) -> Option<Timestamp> {
        self.rests_end.first().map(|(end, _)| *end)
    }
}
