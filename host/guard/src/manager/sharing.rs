//! The desk's side of running beside other shards.

use jiff::Timestamp;
use unwedge_model::SubjectGraph;

use super::PlanManager;
use crate::{Checks, Decision, DecisionInput, PeerPlan, decide};

impl PlanManager {
    /// The plans that have started here, each with whether it counts.
    pub fn starts(&self) -> impl Iterator<Item = (PeerPlan, bool)> {
        self.started.iter().filter_map(|plan| {
            Some((PeerPlan::of(plan, plan.run.as_ref()?.began), plan.end().is_none_or(|end| !end.is_void)))
        })
    }

    /// Takes word of the plans that have started elsewhere.
    pub fn set_peer_plans(&mut self, mut others: Vec<PeerPlan>) {
        others.retain(|other| self.started.iter().all(|own| own.id != other.plan));
        if std::mem::replace(&mut self.others, others) != self.others {
            self.doubt_all();
        }
    }

    /// What an open plan would be to the others, if nothing but its live read stands between it and its start.
    pub fn would_start(&self, id: &str, graph: &SubjectGraph, now: Timestamp) -> Option<PeerPlan> {
        let plan = self.open.values().flatten().find(|plan| plan.id == id)?;
        let checks = Checks { confirmed: Some(true), live: None };
        let case = DecisionInput { approval: plan.approval.as_ref(), ..self.case(&plan.proposal, &checks, graph, now) };
        (decide(&case) == Decision::ReadLive).then(|| PeerPlan::of(plan, now))
    }
}
