//! What the engine keeps of the policies' answers.

use std::sync::Arc;

use jiff::Timestamp;
use unwedge_guard::PolicyGrants;
use unwedge_model::{Action, DependencyKey, Finding};

/// The findings in force on one subject, and what would make them due again.
#[derive(Default)]
pub(crate) struct SubjectFindings {
    /// Each with the name of its policy.
    pub findings: Vec<(Arc<str>, Finding)>,
    /// One for each finding. It is kept apart so that callers can borrow the findings as a slice.
    pub provenance: Vec<Provenance>,
    pub dependencies: Vec<DependencyKey>,
    pub deadline: Option<Timestamp>,
}

/// How a finding came about, as far as the guard cares.
pub(crate) struct Provenance {
    pub author: Arc<PolicyGrants>,
    /// Whether the policy asked for all subjects of a kind.
    pub queried: bool,
    /// The actions that the policy stops proposing when it is shown no assumed time.
    pub unproven: Vec<Action>,
    /// When the policy asks to be run again, with or without assumed times.
    pub recheck: Option<Timestamp>,
}

pub(crate) struct TracedFinding {
    pub finding: Finding,
    pub provenance: Provenance,
}

impl SubjectFindings {
    pub fn push(&mut self, policy: Arc<str>, traced: TracedFinding) {
        self.findings.push((policy, traced.finding));
        self.provenance.push(traced.provenance);
    }

    pub fn take(&mut self, policy: &str) -> Option<TracedFinding> {
        let position = self.findings.iter().position(|(name, _)| **name == *policy)?;
        let (_, finding) = self.findings.remove(position);
        Some(TracedFinding { finding, provenance: self.provenance.remove(position) })
    }

    /// Drops repeated dependencies and spare capacity, since there is one of these for most subjects of a fleet.
    pub fn compact(&mut self) {
        self.findings.shrink_to_fit();
        self.provenance.shrink_to_fit();
        self.dependencies.sort_unstable();
        self.dependencies.dedup();
        self.dependencies.shrink_to_fit();
    }
}
