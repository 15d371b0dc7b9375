//! Which subjects depend on what, and so have to be judged again when it changes.

use std::collections::{BTreeSet, HashMap};

use jiff::{SignedDuration, Timestamp};
use unwedge_model::{DependencyKey, Id};

/// A key with more dependents than this, such as a provider's regions, is debounced after it has woken them.
/// Otherwise each event would cost as much as the fleet is large.
const MAX_FAN_OUT: usize = 64;
const DEBOUNCE_PER_DEPENDENT: SignedDuration = SignedDuration::from_millis(20);
const LONGEST_DEBOUNCE: SignedDuration = SignedDuration::from_mins(1);

#[derive(Default)]
pub(crate) struct Dependents {
    edges: BTreeSet<(DependencyKey, Id)>,
    /// The keys that are debounced, each with whether it has changed meanwhile.
    debounced: HashMap<DependencyKey, bool>,
    debounce_ends: BTreeSet<(Timestamp, DependencyKey)>,
}

impl Dependents {
    /// Replaces what a subject depends on.
    pub fn replace(&mut self, id: &Id, old: &[DependencyKey], new: &[DependencyKey]) {
        for &key in old {
            self.edges.remove(&(key, id.clone()));
        }
        self.edges.extend(new.iter().map(|&key| (key, id.clone())));
    }

    /// Every subject that depends on something, once for each key.
    pub fn subjects(&self) -> impl Iterator<Item = &Id> {
        self.edges.iter().map(|(_, id)| id)
    }

    /// Adds the dependents of a key that has changed to `due`, unless the key is debounced.
    pub fn wake(&mut self, key: DependencyKey, now: Timestamp, due: &mut BTreeSet<Id>) {
        if let Some(has_changed) = self.debounced.get_mut(&key) {
            *has_changed = true;
            return;
        }
        let mut fan_out = 0;
        for (_, id) in self.edges.range((key, Id::default())..).take_while(|(other, _)| *other == key) {
            due.insert(id.clone());
            fan_out += 1;
        }
        if fan_out > MAX_FAN_OUT {
            let debounce = (DEBOUNCE_PER_DEPENDENT * fan_out.min(1 << 20) as i32).min(LONGEST_DEBOUNCE);
            if let Ok(end) = now.checked_add(debounce) {
                self.debounced.insert(key, false);
                self.debounce_ends.insert((end, key));
            }
        }
    }

    pub fn end_debounces(&mut self, now: Timestamp, due: &mut BTreeSet<Id>) {
        while let Some(&(end, key)) = self.debounce_ends.first()
            && end <= now
        {
            self.debounce_ends.pop_first();
            if self.debounced.remove(&key) == Some(true) {
                self.wake(key, now, due);
            }
        }
    }

    pub fn next_deadline(&self) -> Option<Timestamp> {
        self.debounce_ends.first().map(|(end, _)| *end)
    }
}
