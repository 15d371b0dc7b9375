use std::sync::Arc;

use jiff::Timestamp;
use unwedge_input::Problem;
use unwedge_model::{Finding, Slot, World};

use crate::Policy;

/// A set of policies, in order of name.
#[derive(Default)]
pub struct Policies {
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

impl Policies {
    /// Adds a policy whose name is not taken.
    pub fn add(&mut self, policy: Policy) -> Result<(), Problem> {
        self.add_all(vec![policy])
    }

    /// Adds all of these or, if a name is taken, none.
    pub fn add_all(&mut self, new: Vec<Policy>) -> Result<(), Problem> {
        for (at, manifest) in new.iter().map(Policy::manifest).enumerate() {
            if let Some(other) =
                self.policies.iter().chain(&new[..at]).find(|other| other.manifest().name == manifest.name)
            {
                let message = format!("is also the name of a policy in {}", other.manifest().file);
                return Err(manifest.problem("/metadata/name", message, "rename one of the two"));
            }
        }
        self.policies.extend(new);
        self.policies.sort_by(|a, b| a.manifest().name.cmp(&b.manifest().name));
        Ok(())
    }

    /// The policies.
    pub fn iter(&self) -> impl Iterator<Item = &Policy> {
        self.policies.iter()
    }

    /// The same, to change.
    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut Policy> {
        self.policies.iter_mut()
    }

    /// Runs every policy on every subject that it matches. The result is in order of subject, then of policy.
    pub fn judge(&mut self, world: &Arc<World>, now: Timestamp) -> Vec<Judgement> {
        let (slots, mut judgements) = (Vec::from_iter(world.iter().map(|(slot, _)| slot)), Vec::new());
        for policy in &mut self.policies {
            let name = policy.manifest().name.clone();
            policy.pass(world, &slots, now, |slot, finding, _| {
                judgements.extend(finding.map(|finding| Judgement { slot, policy: name.clone(), finding }));
            });
        }
        judgements.sort_by_cached_key(|judgement| &world[judgement.slot].id);
        judgements
    }
}
