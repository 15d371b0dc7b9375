use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use unwedge_engine::{TimelineEntry, TimelineEvent};
use unwedge_model::{Basis, Counts, Fact, Fault, Outcome, Verdict, facts};

/// An entry of a timeline, as it is stored and served.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StoredEntry {
    pub at: Timestamp,
    #[serde(flatten)]
    pub what: StoredEvent,
}

/// [`TimelineEvent`], with as much of a finding as a report needs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "kebab-case")]
pub enum StoredEvent {
    Seen {
        created: Option<Timestamp>,
        uid: Option<String>,
    },
    Counts {
        counts: Counts,
        phase: Option<String>,
    },
    Fault {
        fault: Fault,
    },
    FirstNode {
        seconds: i64,
    },
    Verdict {
        policy: String,
        verdict: Verdict,
        code: String,
        message: String,
        since: Option<Timestamp>,
        #[serde(rename = "sinceBasis")]
        since_basis: Option<Basis>,
        evidence: Vec<Fact>,
    },
    Action {
        plan: String,
        verb: String,
        outcome: Option<Outcome>,
    },
    Gone,
}

impl From<&TimelineEntry> for StoredEntry {
    fn from(entry: &TimelineEntry) -> Self {
        let what = match entry.what.clone() {
            TimelineEvent::Seen { created } => {
                StoredEvent::Seen { created, uid: entry.subject.uid.as_deref().map(Into::into) }
            }
            TimelineEvent::Counts { counts, phase } => {
                StoredEvent::Counts { counts, phase: phase.as_deref().map(Into::into) }
            }
            TimelineEvent::Fault { fault } => StoredEvent::Fault { fault },
            TimelineEvent::FirstNode { seconds } => StoredEvent::FirstNode { seconds },
            TimelineEvent::Verdict { policy, finding } => StoredEvent::Verdict {
                policy: policy.to_string(),
                verdict: finding.verdict,
                code: finding.code,
                message: finding.message,
                since: finding.since.map(|since| since.at),
                since_basis: finding.since.map(|since| since.basis),
                evidence: facts(&finding.evidence),
            },
            TimelineEvent::Action { plan, verb, outcome } => StoredEvent::Action { plan, verb, outcome },
            TimelineEvent::Gone => StoredEvent::Gone,
        };
        Self { at: entry.at, what }
    }
}
