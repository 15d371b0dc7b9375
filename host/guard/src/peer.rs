//! What shards tell each other, so that budgets and probes hold across all of them.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use unwedge_model::{Id, Outcome, source_of};

use crate::plan::Plan;
use crate::proposal::Proposal;
use crate::rules::Budgets;
use crate::time::after;

/// Longer than any plan runs. A shard that is lost for good never tells of its plans' ends.
const LONGEST_RUN: std::time::Duration = std::time::Duration::from_hours(3);

/// A plan that has started, or is about to. It is stored as JSON, so a new field needs a default.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PeerPlan {
    /// The plan's id.
    pub plan: String,
    pub(crate) policy: String,
    pub(crate) verb: String,
    pub(crate) code: String,
    pub(crate) target: Id,
    pub(crate) cluster: Option<String>,
    /// The provider and its region. This and `end` are stored as pairs.
    pub(crate) region: Option<(String, String)>,
    pub began: Timestamp,
    pub(crate) end: Option<(Timestamp, Outcome)>,
}

impl PeerPlan {
    pub(crate) fn of(plan: &Plan, began: Timestamp) -> Self {
        let Proposal { author, verb, code, target, .. } = &plan.proposal;
        Self {
            plan: plan.id.clone(),
            policy: author.policy.clone(),
            verb: verb.clone(),
            code: code.clone(),
            target: target.id.clone(),
            cluster: target.cluster.as_deref().map(Into::into),
            region: target.region.as_ref().map(|region| (target.provider.to_string(), region.to_string())),
            began,
            end: plan.end().map(|end| (end.at, end.outcome)),
        }
    }

    /// When no limit looks at it any more.
    pub fn lapses(&self, budgets: &Budgets) -> Timestamp {
        let ended = self.end.map_or(after(self.began, LONGEST_RUN), |(at, _)| at);
        after(ended, budgets.window.max(budgets.cooldown))
    }

    pub(crate) fn is_running(&self, now: Timestamp) -> bool {
        self.end.is_none() && now < after(self.began, LONGEST_RUN)
    }

    pub(crate) fn is_in_cluster_of(&self, proposal: &Proposal) -> bool {
        (source_of(&self.target), self.cluster.as_deref()) == proposal.cluster()
    }

    /// As [`Proposal::is_like`].
    pub(crate) fn is_like(&self, proposal: &Proposal) -> bool {
        let shares_region =
            self.region.as_ref().is_some_and(|(provider, region)| proposal.is_in_region(provider, region));
        self.code == proposal.code && self.verb == proposal.verb && (self.is_in_cluster_of(proposal) || shares_region)
    }
}
