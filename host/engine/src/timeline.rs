use std::sync::Arc;

use jiff::Timestamp;
use unwedge_model::{Brief, Counts, Fault, Finding, Outcome};

/// One thing that happened to a subject.
#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    /// When.
    pub at: Timestamp,
    /// To whom.
    pub subject: Brief,
    /// What.
    pub what: What,
}

/// The sorts of thing that happen.
#[derive(Clone, Debug, PartialEq)]
pub enum What {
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
