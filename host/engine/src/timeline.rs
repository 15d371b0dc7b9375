use std::sync::Arc;

use jiff::Timestamp;
use unwedge_model::{Counts, Fault, Finding, Outcome, SubjectRef, Text};

/// One thing that happened to a subject.
#[derive(Clone, Debug, PartialEq)]
pub struct TimelineEntry {
    pub at: Timestamp,
    pub subject: SubjectRef,
    pub what: TimelineEvent,
}

#[derive(Clone, Debug, PartialEq)]
pub enum TimelineEvent {
    /// It was first seen.
    Seen {
        /// When its object says that it was created.
        created: Option<Timestamp>,
    },
    /// Its counts or its phase changed.
    Counts { counts: Counts, phase: Option<Text> },
    /// An error appeared.
    Fault { fault: Fault },
    /// A pool that had no ready member got one.
    FirstNode {
        /// How long that took.
        seconds: i64,
    },
    /// A policy changed its verdict or code.
    Verdict { policy: Arc<str>, finding: Finding },
    /// A plan that it gave rise to started or ended.
    Action {
        /// The plan's id.
        plan: String,
        verb: String,
        /// How it ended. `None` is its start.
        outcome: Option<Outcome>,
    },
    /// It went away.
    Gone,
}
