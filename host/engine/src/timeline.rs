use std::sync::Arc;

use jiff::Timestamp;
use unwedge_model::{Counts, Fault, Finding, Outcome, SubjectRef};

/// One thing that happened to a subject.
#[derive(Clone, Debug, PartialEq)]
pub struct TimelineEntry {
    /// When.
    pub at: Timestamp,
    /// To whom.
    pub subject: SubjectRef,
    /// What.
    pub what: TimelineEvent,
}

/// The sorts of thing that happen.
#[derive(Clone, Debug, PartialEq)]
pub enum TimelineEvent {
    /// It was first seen.
    Seen {
        /// When its object says that it was created.
        created: Option<Timestamp>,
    },
    /// Its counts or its phase changed.
    Counts {
        /// The new counts.
        counts: Counts,
        /// The new phase.
        phase: Option<String>,
    },
    /// An error appeared.
    Fault {
        /// The error.
        fault: Fault,
    },
    /// A pool that had no ready member got one.
    FirstNode {
        /// How long that took.
        seconds: i64,
    },
    /// A policy changed its verdict or code.
    Verdict {
        /// The policy.
        policy: Arc<str>,
        /// What it says now.
        finding: Finding,
    },
    /// A plan that it gave rise to started or ended.
    Action {
        /// The plan's id.
        plan: String,
        /// Its verb.
        verb: String,
        /// How it ended. `None` is its start.
        outcome: Option<Outcome>,
    },
    /// It went away.
    Gone,
}
