//! The names of the objects that were last seen to be deleted.

use crate::key::{IndexKey, KeySet};

/// At least this many are remembered, and at most twice as many. Nothing is known of one that is forgotten.
const KEPT: usize = 50_000;

#[derive(Default)]
pub(crate) struct DeletedNames {
    newer: KeySet,
    older: KeySet,
}

impl DeletedNames {
    pub fn insert(&mut self, name: IndexKey) {
        if self.newer.len() >= KEPT {
            self.older = std::mem::take(&mut self.newer);
        }
        self.newer.insert(name);
    }

    pub fn remove(&mut self, name: &IndexKey) {
        self.newer.remove(name);
        self.older.remove(name);
    }

    pub fn contains(&self, name: &IndexKey) -> bool {
        self.newer.contains(name) || self.older.contains(name)
    }

    pub fn is_empty(&self) -> bool {
        self.newer.is_empty() && self.older.is_empty()
    }

    pub fn all(&self) -> KeySet {
        &self.newer | &self.older
    }
}
