use jiff::Timestamp;
use unwedge_model::SubjectGraph;

use crate::controls::Controls;
use crate::peer::PeerPlan;
use crate::plan::{Approval, Checks, Plan};
use crate::proposal::Proposal;
use crate::rules::Rules;

/// All that a decision rests on.
#[derive(Clone, Copy)]
pub struct DecisionInput<'a> {
    pub proposal: &'a Proposal,
    pub approval: Option<&'a Approval>,
    /// The answers to the checks that earlier decisions asked for.
    pub checks: &'a Checks,
    pub graph: &'a SubjectGraph,
    pub rules: &'a Rules,
    pub controls: &'a Controls,
    /// The plans that have started on this shard, in that order.
    pub started: &'a [Plan],
    /// The plans that have started on other shards.
    pub peer_plans: &'a [PeerPlan],
    /// Why the host itself can start nothing now.
    pub halt: Option<&'a str>,
    pub now: Timestamp,
}
