use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use unwedge_model::{Counts, Fault, Finding, Id, Subject};

/// Enough to name a subject, even after it is gone.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Brief {
    /// Its id.
    pub id: Id,
    /// Its adapter.
    pub provider: String,
    /// Its kind.
    pub kind: String,
    /// Its own name.
    pub name: String,
    /// Its region.
    pub region: Option<String>,
    /// Its cluster.
    pub cluster: Option<String>,
    /// Its namespace.
    pub namespace: Option<String>,
    /// Its UID.
    pub uid: Option<String>,
}

impl From<&Subject> for Brief {
    fn from(subject: &Subject) -> Self {
        Self {
            id: subject.id.clone(),
            provider: subject.provider.clone(),
            kind: subject.kind.name().into(),
            name: subject.name.clone(),
            region: subject.region.clone(),
            cluster: subject.cluster.clone(),
            namespace: subject.namespace.clone(),
            uid: subject.uid.clone(),
        }
    }
}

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
    /// It went away.
    Gone,
}
