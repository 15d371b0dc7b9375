use std::hash::{BuildHasher, Hash, RandomState};
use std::sync::LazyLock;

use crate::Kind;

/// A part of the graph that a finding can rest on. When it changes, that finding is due again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct DependencyKey(u64);

impl DependencyKey {
    fn of(key: impl Hash) -> Self {
        static SEED: LazyLock<RandomState> = LazyLock::new(RandomState::new);
        Self(SEED.hash_one(key))
    }

    /// One subject, whether or not it exists.
    pub fn subject(id: &str) -> Self {
        Self::of((0, id))
    }

    /// The children of one kind under one parent.
    pub fn family(parent: &str, kind: Kind) -> Self {
        Self::of((1, parent, kind))
    }

    /// A provider's totals by region.
    pub fn regions(provider: &str) -> Self {
        Self::of((2, provider))
    }

    /// Every subject of a kind.
    pub fn kind(kind: &str) -> Self {
        Self::of((3, kind))
    }
}
