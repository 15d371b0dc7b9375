//! The pauses, silences and dismissals that operators have set. They outlast a restart.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use unwedge_model::{Id, Match, Subject, SubjectGraph, SubjectIndex, SubjectRef};

use crate::proposal::Proposal;

/// Who did something, when and why.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[schemars(rename = "Signature")]
pub struct Attribution {
    /// The name of their token or else, unproven, the name that they gave.
    pub by: String,
    #[serde(default, rename = "provenBy", skip_serializing_if = "Option::is_none")]
    pub proven_by: Option<Proof>,
    /// Their reason, which may be empty.
    pub reason: String,
    #[schemars(with = "unwedge_model::DateTime")]
    pub at: Timestamp,
}

/// What has shown that a name is the caller's own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Proof {
    /// A named token of the config.
    Token,
    /// The cluster's TokenReview.
    Kubernetes,
}

impl Attribution {
    pub(crate) fn has_same_author_and_reason(&self, other: &Self) -> bool {
        self.by == other.by && self.reason == other.reason
    }
}

/// Stops the notices and actions of one subject or of all that fit a match, and of what belongs to them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Silence {
    pub id: String,
    /// Null for a silence by match.
    pub subject: Option<Id>,
    #[serde(default, rename = "match", skip_serializing_if = "Option::is_none")]
    pub matches: Option<Match>,
    /// The subject's UID, by which it is known again if its source is renamed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub uid: Option<String>,
    /// The one policy that it is limited to.
    pub policy: Option<String>,
    #[schemars(with = "unwedge_model::DateTime")]
    pub until: Timestamp,
    #[serde(flatten)]
    pub attribution: Attribution,
}

/// What a new silence is to cover.
pub enum SilenceScope {
    Subject(SubjectRef),
    Match(Match),
}

impl Silence {
    /// What it covers, in words.
    pub fn scope(&self) -> String {
        match &self.matches {
            Some(matches) => format!("everything with {matches}"),
            None => self.subject.as_deref().unwrap_or_default().into(),
        }
    }

    pub(crate) fn applies(&self, policy: &str, now: Timestamp) -> bool {
        now < self.until && self.policy.as_ref().is_none_or(|only| only == policy)
    }

    pub(crate) fn takes(&self, subject: &Subject) -> bool {
        self.subject.as_ref() == Some(&subject.id) || self.matches.as_ref().is_some_and(|matches| matches.fits(subject))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Controls {
    /// No change starts while there is one. The oldest comes first.
    #[serde(default)]
    pub pauses: Vec<Attribution>,
    pub silences: Vec<Silence>,
    /// By the dismissal key of a proposal, so that a dismissal outlasts a plan that is withdrawn and proposed again.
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
    if all || pauses.len() < 2 {
        return Ok(pauses.to_vec());
    }
    match pauses.iter().rfind(|pause| pause.by == by) {
        Some(own) => Ok(pauses.iter().filter(|pause| pause.has_same_author_and_reason(own)).cloned().collect()),
        None => Err(NotOwnPause(pauses.iter().map(|pause| &*pause.by).collect::<Vec<_>>().join(" and "))),
    }
}

impl Controls {
    /// Who has dismissed a proposal, if anybody has.
    pub fn dismissal(&self, proposal: &Proposal) -> Option<&Attribution> {
        // This spares every decision two hashes while nothing is dismissed.
        if self.dismissed.is_empty() {
            return None;
        }
        proposal.dismissal_keys().iter().find_map(|key| self.dismissed.get(key))
    }

    /// The longest silence that covers what a policy says about a subject.
    pub fn silence(&self, graph: &SubjectGraph, index: SubjectIndex, policy: &str, now: Timestamp) -> Option<&Silence> {
        let covers = |silence: &&Silence| {
            silence.applies(policy, now) && graph.upwards(index).any(|index| silence.takes(&graph[index]))
        };
        self.silences.iter().filter(covers).max_by_key(|silence| silence.until)
    }
}
