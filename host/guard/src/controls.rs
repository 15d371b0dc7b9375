//! What operators have said while the host was running. It outlasts a restart.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use unwedge_model::{Id, Slot, World};

/// Who did something, when and why.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Signature {
    /// The name that they gave.
    pub by: String,
    /// Their reason, which may be empty.
    pub reason: String,
    /// When.
    pub at: Timestamp,
}

/// Stops the notices and actions of a subject and of what belongs to it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Silence {
    /// Its name.
    pub id: String,
    /// The subject.
    pub subject: Id,
    /// The one policy that it is limited to.
    pub policy: Option<String>,
    /// When it ends.
    pub until: Timestamp,
    /// Who set it.
    #[serde(flatten)]
    pub signature: Signature,
}

/// The pause, the silences and the dismissals.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Controls {
    /// Set while all actions are paused.
    pub pause: Option<Signature>,
    /// The silences.
    pub silences: Vec<Silence>,
    /// By the gist of a proposal, so that a dismissal outlasts a plan that is withdrawn and proposed again.
    pub(crate) dismissed: BTreeMap<String, Signature>,
}

impl Controls {
    /// The longest silence that covers what a policy says about a subject.
    pub fn silence(&self, world: &World, slot: Slot, policy: &str, now: Timestamp) -> Option<&Silence> {
        let covers = |silence: &&Silence| {
            now < silence.until
                && silence.policy.as_ref().is_none_or(|only| only == policy)
                && world.upwards(slot).any(|slot| world[slot].id == silence.subject)
        };
        self.silences.iter().filter(covers).max_by_key(|silence| silence.until)
    }
}
