//! What operators have said while the host was running. It outlasts a restart.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use unwedge_model::{Id, SubjectGraph, SubjectIndex};

use crate::Proposal;

/// Who did something, when and why.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[schemars(rename = "Signature")]
pub struct Attribution {
    /// The name that they gave.
    pub by: String,
    /// Their reason, which may be empty.
    pub reason: String,
    /// When.
    #[schemars(with = "unwedge_model::DateTime")]
    pub at: Timestamp,
}

/// Stops the notices and actions of a subject and of what belongs to it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Silence {
    /// Its name.
    pub id: String,
    /// The subject.
    pub subject: Id,
    /// Its UID, by which it is known again if its source is renamed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub uid: Option<String>,
    /// The one policy that it is limited to.
    pub policy: Option<String>,
    /// When it ends.
    #[schemars(with = "unwedge_model::DateTime")]
    pub until: Timestamp,
    /// Who set it.
    #[serde(flatten)]
    pub signature: Attribution,
}

/// The pauses, the silences and the dismissals.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Controls {
    /// No change starts while there is one. The oldest comes first.
    #[serde(default)]
    pub pauses: Vec<Attribution>,
    /// The silences.
    pub silences: Vec<Silence>,
    /// By the gist of a proposal, so that a dismissal outlasts a plan that is withdrawn and proposed again.
    pub(crate) dismissed: BTreeMap<String, Attribution>,
}

/// A `resume` by someone who has set none of several pauses.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "it is paused by {0}, and by nobody of your name. Fix: ask them, or end every pause with `unwedge resume --all`"
)]
pub struct NotOwnPause(String);

/// The pauses that a `resume` ends: with `all` every one, and else that person's latest, or the only one.
pub fn pauses_ended_by(pauses: &[Attribution], by: &str, all: bool) -> Result<Vec<Attribution>, NotOwnPause> {
    match pauses.iter().rfind(|it| it.by == by) {
        _ if all || pauses.len() < 2 => Ok(pauses.to_vec()),
        Some(own) => Ok(pauses.iter().filter(|it| (&it.by, &it.reason) == (&own.by, &own.reason)).cloned().collect()),
        None => Err(NotOwnPause(pauses.iter().map(|it| &*it.by).collect::<Vec<_>>().join(" and "))),
    }
}

impl Controls {
    /// Who has dismissed a proposal, if anybody has.
    pub fn dismissal(&self, proposal: &Proposal) -> Option<&Attribution> {
        let keys = (!self.dismissed.is_empty()).then(|| proposal.dismissal_keys())?;
        keys.iter().find_map(|key| self.dismissed.get(key))
    }

    /// The longest silence that covers what a policy says about a subject.
    pub fn silence(&self, graph: &SubjectGraph, index: SubjectIndex, policy: &str, now: Timestamp) -> Option<&Silence> {
        let covers = |silence: &&Silence| {
            now < silence.until
                && silence.policy.as_ref().is_none_or(|only| only == policy)
                && graph.upwards(index).any(|index| graph[index].id == silence.subject)
        };
        self.silences.iter().filter(covers).max_by_key(|silence| silence.until)
    }
}
