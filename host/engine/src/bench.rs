use std::collections::HashMap;
use std::sync::Arc;

use jiff::Timestamp;
use unwedge_guard::{Judge, Proposal};
use unwedge_model::{Finding, Id, Slot, World};

use crate::engine::Judged;
use crate::{Policies, Policy};

/// The policies and their findings, lent to the desk.
pub(crate) struct Bench<'a> {
    pub policies: &'a Policies,
    pub world: &'a Arc<World>,
    pub judged: &'a HashMap<Id, Judged>,
    pub now: Timestamp,
}

impl Bench<'_> {
    fn policy(&self, name: &str) -> Option<&Policy> {
        self.policies.iter().find(|policy| *policy.manifest().name == *name)
    }
}

impl Judge for Bench<'_> {
    fn finding(&self, policy: &str, subject: Slot) -> Option<Option<&Finding>> {
        let subject = &self.world[subject];
        let mut findings = self.judged.get(&subject.id).into_iter().flat_map(|judged| &judged.findings);
        self.policy(policy)?.covers(subject).then(|| findings.find(|(name, _)| **name == *policy).map(|(_, it)| it))
    }

    fn confirms(&self, proposal: &Proposal) -> bool {
        self.policy(&proposal.author.policy).is_some_and(|policy| policy.confirms(proposal, self.world, self.now))
    }
}
