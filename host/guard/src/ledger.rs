use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use unwedge_model::{Change, Fact, Outcome, SubjectRef, facts};

use crate::controls::{Attribution, Proof};
use crate::plan::Plan;
use crate::refusal::Refusal;

/// One line of the ledger. Programs rely on its JSON: add to it, and change nothing.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LedgerLine {
    pub at: Timestamp,
    #[serde(flatten)]
    pub event: LedgerEvent,
    /// How the name in `by` was proven, if it was.
    #[serde(default, rename = "provenBy", skip_serializing_if = "Option::is_none")]
    pub proven_by: Option<Proof>,
    /// The plan that it is about.
    #[serde(flatten)]
    pub about: Option<About>,
}

/// Enough of a plan for one line to be read alone.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct About {
    pub plan: String,
    pub policy: String,
    pub digest: String,
    pub verb: String,
    pub subject: SubjectRef,
    pub target: SubjectRef,
    pub code: String,
    pub message: String,
    pub evidence: Vec<Fact>,
    pub approver: Option<String>,
}

/// A refusal as the ledger and the API show it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[schemars(rename = "Refusal")]
pub struct Explained {
    /// The number of its rule.
    pub rule: u8,
    /// Its stable name.
    pub reason: String,
    pub message: String,
    /// When it ends by itself, if nothing else changes.
    #[schemars(with = "Option<unwedge_model::DateTime>")]
    pub until: Option<Timestamp>,
}

impl From<&Refusal> for Explained {
    fn from(refusal: &Refusal) -> Self {
        Self { rule: refusal.rule(), reason: refusal.reason(), message: refusal.to_string(), until: refusal.until() }
    }
}

/// What the ledger records. Steps are counted from 1.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "kebab-case")]
pub enum LedgerEvent {
    Refused { refusals: Vec<Explained> },
    Suggested { change: Change },
    Withdrawn,
    Approved { by: String, reason: String, until: Timestamp },
    ApprovalExpired,
    Dismissed { by: String, reason: String },
    Started { steps: Vec<String> },
    StepBegun { step: usize, about: String, command: Option<String> },
    StepDone { step: usize, about: String, saved: Option<Vec<Value>> },
    StepFailed { step: usize, about: String, detail: String },
    Ended { outcome: Outcome, detail: String, void: bool },
    Notified { notice: String, title: String },
    GivenUp { sink: String, notice: String, title: String, detail: String },
    Paused { by: String, reason: String },
    Resumed { by: String, reason: String },
    Silenced { silence: String, on: String, by: String, reason: String, until: Timestamp },
    Unsilenced { silence: String, by: String, reason: String },
}

impl From<&Plan> for About {
    fn from(plan: &Plan) -> Self {
        let proposal = &plan.proposal;
        Self {
            plan: plan.id.clone(),
            policy: proposal.author.policy.clone(),
            digest: proposal.author.digest.clone(),
            verb: proposal.verb.clone(),
            subject: proposal.subject.clone(),
            target: proposal.target.clone(),
            code: proposal.code.clone(),
            message: proposal.message.clone(),
            evidence: facts(&proposal.evidence),
            approver: plan.approval.as_ref().map(|approval| approval.attribution.by.clone()),
        }
    }
}

impl LedgerLine {
    pub(crate) fn of(plan: &Plan, event: LedgerEvent, at: Timestamp) -> Self {
        Self { at, event, proven_by: None, about: Some(plan.into()) }
    }

    pub(crate) fn attributed(
        Attribution { by, reason, at, proven_by }: Attribution,
        event: impl FnOnce(String, String) -> LedgerEvent,
    ) -> Self {
        Self { at, event: event(by, reason), proven_by, about: None }
    }
}
