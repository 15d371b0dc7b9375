//! The hashed keys by which records are indexed and found.

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, BuildHasherDefault, Hash, Hasher, RandomState};
use std::sync::LazyLock;

/// A key of the index. Only its hash is kept, under a random seed that no input can predict.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
// Most keys are stored beside a position of four bytes.
#[repr(Rust, packed(4))]
pub(crate) struct IndexKey(u64);

impl IndexKey {
    pub const MIN: Self = Self(0);

    /// Changes only when the first record gets this key or the last one loses it.
    pub fn existence(self) -> Self {
        Self(!self.0)
    }
}

/// A key is a hash already, so a table takes it as it is.
#[derive(Default)]
pub(crate) struct IdentityHasher(u64);

impl Hasher for IdentityHasher {
    fn write(&mut self, bytes: &[u8]) {
        self.0 = bytes.iter().fold(self.0, |all, byte| all << 8 | u64::from(*byte));
    }

    fn write_u64(&mut self, key: u64) {
        self.0 = key;
    }

    fn finish(&self) -> u64 {
        self.0
    }
}

pub(crate) type KeyMap<T> = HashMap<IndexKey, T, BuildHasherDefault<IdentityHasher>>;

pub(crate) type KeySet = HashSet<IndexKey, BuildHasherDefault<IdentityHasher>>;

pub(crate) fn index_key(key: impl Hash) -> IndexKey {
    static SEED: LazyLock<RandomState> = LazyLock::new(RandomState::new);
    IndexKey(SEED.hash_one(key))
}
