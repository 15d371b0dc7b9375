//! What a caller reads. These are types of their own, so that the engine's can change.

use jiff::Timestamp;
use unwedge_model::{Basis, SubjectRef, Verdict};

/// What is wrong with a policy or an event. It prints with its place and its fix.
#[derive(Clone, Debug)]
pub struct Error(pub(crate) unwedge_input::Diagnostic);

impl std::fmt::Display for Error {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.fmt(f)
    }
}

impl std::error::Error for Error {}

/// What a finding is about.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Subject {
    /// Its identity: `provider/source/kind/[namespace/]name`.
    pub id: String,
    /// Its adapter, such as `rackspace-spot`.
    pub provider: String,
    /// `cluster`, `pool`, `machine`, `node` or `prerequisite`. More may come.
    pub kind: String,
    /// Its own name.
    pub name: String,
    /// Its namespace.
    pub namespace: Option<String>,
    /// The cluster that it is, or is part of.
    pub cluster: Option<String>,
    /// Its region.
    pub region: Option<String>,
    /// The UID of its object.
    pub uid: Option<String>,
}

/// What one policy says about one subject.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Finding {
    /// What it is about.
    pub subject: Subject,
    /// The name of the policy.
    pub policy: String,
    /// The judgement.
    pub verdict: Verdict,
    /// A stable name for the cause.
    pub code: String,
    /// Cause and fix.
    pub message: String,
    /// The facts that it rests on, by name.
    pub evidence: Vec<(String, String)>,
    /// When the state that it describes began.
    pub since: Option<Timestamp>,
    /// Whether that time was neither reported nor seen.
    pub is_since_assumed: bool,
    /// The verbs that the policy proposes.
    pub verbs: Vec<String>,
}

impl Finding {
    pub(crate) fn of(subject: SubjectRef, policy: &str, finding: &unwedge_model::Finding) -> Self {
        let SubjectRef { id, provider, kind, name, region, cluster, namespace, uid, .. } = subject;
        Self {
            subject: Subject {
                id: id.to_string(),
                provider: provider.to_string(),
                kind: kind.to_string(),
                name: name.to_string(),
                namespace: namespace.as_deref().map(Into::into),
                cluster: cluster.as_deref().map(Into::into),
                region: region.as_deref().map(Into::into),
                uid: uid.as_deref().map(Into::into),
            },
            policy: policy.into(),
            verdict: finding.verdict,
            code: finding.code.clone(),
            message: finding.message.clone(),
            evidence: finding.evidence.clone(),
            since: finding.since.map(|since| since.at),
            is_since_assumed: finding.since.is_some_and(|since| since.basis == Basis::Assumed),
            verbs: finding.actions.iter().map(|action| action.verb.clone()).collect(),
        }
    }
}

/// Totals over a provider's pools in one region.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Region {
    /// Its name.
    pub name: String,
    /// How many pools it has.
    pub pools: u32,
    /// How many of them lack something that they are owed.
    pub short: u32,
    /// When its newest ready node joined.
    pub last_joined: Option<Timestamp>,
    /// The oldest running clock among the short pools.
    pub stalled_since: Option<Timestamp>,
}
