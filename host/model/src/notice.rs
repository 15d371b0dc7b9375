//! What a sink is sent.

use std::collections::BTreeMap;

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
    #[serde(rename = "type")]
    pub reason: NoticeReason,
    /// One line, with no text from a plugin.
    pub title: String,
    /// One for each subject.
    pub items: Vec<NoticeItem>,
}

/// One subject's part of a notice.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NoticeItem {
    pub subject: SubjectRef,
    /// Those of its labels, and of its source's, that the config has chosen.
    #[serde(default)]
    pub labels: BTreeMap<String, String>,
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

/// What the sinks were last told about an alert.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LastNotified {
    pub verdict: Verdict,
    pub code: String,
}

/// A piece of evidence.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Fact {
    pub name: String,
    pub value: String,
}

/// A finding's evidence, in the shape that all JSON has it in.
pub fn facts(evidence: &[(String, String)]) -> Vec<Fact> {
    evidence.iter().cloned().map(|(name, value)| Fact { name, value }).collect()
}

impl NoticeItem {
    pub fn of(subject: SubjectRef, policy: &str, finding: &Finding, next: Vec<Hint>) -> Self {
        Self {
            subject,
            labels: BTreeMap::new(),
            policy: policy.into(),
            verdict: finding.verdict,
            code: finding.code.clone(),
            message: finding.message.clone(),
            since: finding.since.map(|since| since.at),
            since_basis: finding.since.map(|since| since.basis),
            evidence: facts(&finding.evidence),
            next,
            plan: None,
            was: None,
        }
    }

    pub fn as_notified(&self) -> LastNotified {
        LastNotified { verdict: self.verdict, code: self.code.clone() }
    }
}
