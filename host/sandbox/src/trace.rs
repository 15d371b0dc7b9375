use std::collections::BTreeMap;

use unwedge_model::SubjectIndex;

/// A policy that reads a whole fleet is still explained in bounded memory.
const MAX_READS: usize = 500;

/// All that one call did, for `explain`.
#[derive(Clone, Debug, Default)]
pub struct Trace {
    /// The facts that it asked for, each once, in order.
    pub reads: Vec<Read>,
    /// Whether it asked for more than are kept.
    pub is_cut: bool,
    /// Its log, by level.
    pub log: Vec<(&'static str, String)>,
    /// The settings that it says are in force.
    pub in_force: BTreeMap<String, String>,
    /// The fuel that it spent, the host's share included.
    pub fuel: u64,
}

/// One fact that a policy asked for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Read {
    /// The subject that it is a fact of. A query has none.
    pub of: Option<SubjectIndex>,
    /// The name of the method, with `_` between words.
    pub fact: &'static str,
    /// Its argument, or nothing.
    pub key: String,
}

impl Trace {
    pub(crate) fn read(&mut self, read: Read) {
        if !self.reads.contains(&read) {
            self.is_cut |= self.reads.len() == MAX_READS;
            if !self.is_cut {
                self.reads.push(read);
            }
        }
    }
}
