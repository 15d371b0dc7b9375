//! What the plan manager tells other shards, and learns from them.

use jiff::Timestamp;
use unwedge_model::SubjectGraph;

use super::manager::PlanManager;
use crate::decide::Decision;
use crate::peer::PeerPlan;
use crate::plan::Checks;

impl PlanManager {
    /// The plans that have started here, each with whether it counts toward the limits.
    pub fn starts(&self) -> impl Iterator<Item = (PeerPlan, bool)> {
        self.started.iter().filter_map(|plan| Some((PeerPlan::of(plan, plan.run.as_ref()?.began), plan.counts())))
    }

    /// Replaces the list of plans that have started on other shards.
    pub fn set_peer_plans(&mut self, mut peer_plans: Vec<PeerPlan>) {
        peer_plans.retain(|peer| self.started.iter().all(|own| own.id != peer.plan));
        if peer_plans != self.peer_plans {
            self.peer_plans = peer_plans;
            self.mark_all_dirty();
        }
    }

    /// An open plan as other shards would see it, if it needs only its live read to start.
    pub fn would_start(&self, id: &str, graph: &SubjectGraph, now: Timestamp) -> Option<PeerPlan> {
        let plan = self.open.values().flatten().find(|plan| plan.id == id)?;
        let checks = Checks { confirmed: Some(true), live: None };
        let decision = self.decide(&plan.proposal, plan.approval.as_ref(), &checks, graph, now);
        (decision == Decision::ReadLive).then(|| PeerPlan::of(plan, now))
    }
}
