//! What a sink is sent.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{Finding, Hint, SubjectRef, Verdict};

/// Why a notice is sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum NoticeReason {
    /// A verdict has changed.
    Finding,
    /// What was told no longer holds.
    Recovery,
    /// A plan waits for approval.
    Approval,
    /// A plan has left something for a person.
    Attention,
}

/// What is sent. Programs rely on its JSON: add to it, and change nothing.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Notice {
    /// The same on every try, and for every sink.
    pub id: String,
    /// When it was made.
    pub at: Timestamp,
    /// Why.
    #[serde(rename = "type")]
    pub reason: NoticeReason,
    /// One line, with no word of a plugin's.
    pub title: String,
    /// One for each subject.
    pub items: Vec<NoticeItem>,
}

/// One subject's part of a notice.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NoticeItem {
    pub subject: SubjectRef,
    pub policy: String,
    pub verdict: Verdict,
    pub code: String,
    pub message: String,
    pub since: Option<Timestamp>,
    #[serde(rename = "sinceBasis")]
    pub since_basis: Option<crate::Basis>,
    pub evidence: Vec<Fact>,
    pub next: Vec<Hint>,
    /// The plan that it is about.
    pub plan: Option<String>,
    /// The verdict and code that were last told.
    pub was: Option<LastNotified>,
}

/// What a sink has last heard.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LastNotified {
    /// The verdict.
    pub verdict: Verdict,
    /// The code.
    pub code: String,
}

/// A piece of evidence.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Fact {
    /// What it is.
    pub name: String,
    /// What it was.
    pub value: String,
}
/// A finding's evidence, in the shape that all JSON has it in.
pub fn facts(evidence: &[(String, String)]) -> Vec<Fact> {
    evidence.iter().cloned().map(|(name, value)| Fact { name, value }).collect()
}

impl NoticeItem {
    pub fn of(subject: SubjectRef, policy: &str, finding: &Finding, next: Vec<Hint>) -> Self {
        let (code, message, evidence) = (finding.code.clone(), finding.message.clone(), facts(&finding.evidence));
        let (policy, since) = (policy.into(), finding.since.map(|since| since.at));
        Self {
            subject,
            policy,
            verdict: finding.verdict,
            code,
            message,
            since,
            since_basis: finding.since.map(|it| it.basis),
            evidence,
            next,
            plan: None,
            was: None,
        }
    }

    pub fn as_notified(&self) -> LastNotified {
        LastNotified { verdict: self.verdict, code: self.code.clone() }
    }
}
