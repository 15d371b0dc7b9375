//! What the plan manager asks of the engine.

use std::collections::BTreeSet;

use unwedge_model::{Finding, Id, SubjectIndex};

use crate::proposal::Proposal;

/// The policies, as the plan manager needs them.
pub trait PolicyLookup {
    /// What a policy says about a subject now. The outer `None` means that it does not cover it or has yet to answer.
    fn finding(&self, policy: &str, subject: SubjectIndex) -> Option<Option<&Finding>>;

    /// Whether a fresh instance, shown no assumed time, proposes the same. `None` if there is no time to ask now.
    fn confirms(&self, proposal: &Proposal) -> Option<bool>;
}

/// What the policies have to evaluate again, because a plan or a control has changed.
#[derive(Debug, Default)]
pub struct Requeue {
    /// The subjects of plans that have ended.
    pub subjects: BTreeSet<Id>,
    /// The lineages whose past actions have changed.
    pub lineages: BTreeSet<Id>,
    /// Whether every subject that has a finding is due.
    pub all: bool,
}
