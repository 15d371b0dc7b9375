use std::collections::BTreeSet;

use unwedge_model::{DependencyKey, SubjectIndex};

/// What one call has read.
#[derive(Debug, Default)]
pub struct Reads {
    /// What it depends on beyond its own subject.
    pub dependencies: BTreeSet<DependencyKey>,
    /// Whether it asked for all subjects of a kind.
    pub query: bool,
    /// Whether other shards may have some of those.
    pub spans_shards: bool,
    /// What it cost.
    pub fuel: u64,
    /// Whether it read a time that is only assumed.
    pub assumed_time: bool,
    /// Another subject that it was shown, and that is stale.
    pub stale: Option<SubjectIndex>,
}

/// Which times a plugin is shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Times {
    /// The best that are known.
    AsKnown,
    /// In place of one that is assumed, the time from which the host has watched.
    Proven,
}
