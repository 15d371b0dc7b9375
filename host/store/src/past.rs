use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use unwedge_engine::{TimelineEntry, TimelineEvent};
use unwedge_model::{Basis, Counts, Fact, Fault, Outcome, Verdict, facts};

/// An entry of a timeline, as it is stored and served.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Past {
    pub at: Timestamp,
    #[serde(flatten)]
    pub what: Happened,
}

/// [`TimelineEvent`], with as much of a finding as a report needs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "kebab-case")]
pub enum Happened {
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

impl From<&TimelineEntry> for Past {
    fn from(entry: &TimelineEntry) -> Self {
        let what = match entry.what.clone() {
            TimelineEvent::Seen { created } => Happened::Seen { created, uid: entry.subject.uid.clone() },
            TimelineEvent::Counts { counts, phase } => Happened::Counts { counts, phase },
            TimelineEvent::Fault { fault } => Happened::Fault { fault },
            TimelineEvent::FirstNode { seconds } => Happened::FirstNode { seconds },
            TimelineEvent::Verdict { policy, finding } => Happened::Verdict {
                policy: policy.to_string(),
                verdict: finding.verdict,
                code: finding.code,
                message: finding.message,
                since: finding.since.map(|since| since.at),
                since_basis: finding.since.map(|since| since.basis),
                evidence: facts(&finding.evidence),
            },
            TimelineEvent::Action { plan, verb, outcome } => Happened::Action { plan, verb, outcome },
            TimelineEvent::Gone => Happened::Gone,
        };
        Self { at: entry.at, what }
    }
}
