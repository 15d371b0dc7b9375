use std::sync::Arc;

use jiff::Timestamp;
use unwedge_input::Problem;
use unwedge_model::{Finding, Slot, World};

use crate::Policy;

/// A set of policies, in order of name.
#[derive(Default)]
pub struct Engine {
    policies: Vec<Policy>,
}

/// A finding, with who said it about what.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Judgement {
    /// The subject.
    pub slot: Slot,
    /// The name of the policy.
    pub policy: Arc<str>,
    /// What it said.
    pub finding: Finding,
}

impl Engine {
    /// Adds a policy whose name is not taken.
    pub fn add(&mut self, policy: Policy) -> Result<(), Problem> {
        match self.policies.binary_search_by(|other| other.manifest().name.cmp(&policy.manifest().name)) {
            Ok(at) => {
                let message = format!("is also the name of a policy in {}", self.policies[at].manifest().file);
                Err(policy.manifest().problem("/metadata/name", message, "rename one of the two"))
            }
            Err(at) => {
                self.policies.insert(at, policy);
                Ok(())
            }
        }
    }

    /// The policies.
    pub fn policies(&self) -> &[Policy] {
        &self.policies
    }

    /// Runs every policy on every subject that it matches. The result is in order of subject, then of policy.
    pub fn judge(&mut self, world: &Arc<World>, now: Timestamp) -> Vec<Judgement> {
        let mut judgements = Vec::new();
        for policy in &mut self.policies {
            let name = policy.manifest().name.clone();
            let findings = policy.judge(world, world.iter().map(|(slot, _)| slot), now);
            judgements.extend(findings.into_iter().map(|(slot, finding)| Judgement {
                slot,
                policy: name.clone(),
                finding,
            }));
        }
        judgements.sort_by_key(|judgement| judgement.slot);
        judgements
    }
}
