//! The plan manager's state, and the methods that only read or replace it.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use unwedge_model::{Id, Notice, NoticeItem, PastAction, StepReply, StepRequest, Subject, SubjectGraph};

use super::lookup::Requeue;
use super::outages::Outage;
use super::unsaved::{Persisted, PersistedState, Unsaved};
use crate::alerts::{AlertKey, Alerts};
use crate::controls::Controls;
use crate::decide::{Decision, DecisionInput, decide};
use crate::ledger::{LedgerEvent, LedgerLine};
use crate::peer::PeerPlan;
use crate::plan::{Approval, Checks, Plan};
use crate::proposal::Proposal;
use crate::rules::Rules;

/// Holds the plans, the operators' controls and the alerts. It asks for one step at a time and takes the result as
/// input, so a replay runs the same code as the daemon.
#[derive(Default)]
pub struct PlanManager {
    pub(super) rules: Rules,
    pub(super) controls: Controls,
    halt: Option<String>,
    pub(super) is_stopping: bool,
    pub(super) is_dry_run: bool,
    /// The plans that have not started, by subject.
    pub(super) open: BTreeMap<Id, Vec<Plan>>,
    pub(super) started: Vec<Plan>,
    pub(super) peer_plans: Vec<PeerPlan>,
    /// The subjects whose open plans have to be decided again.
    pub(super) dirty: BTreeSet<Id>,
    /// When each subject becomes dirty by itself.
    pub(super) timers: BTreeSet<(Timestamp, Id)>,
    /// For each source, the id of the one plan whose objects are being read.
    pub(super) live_reads: BTreeMap<String, String>,
    /// The subjects whose plans wait for such a read to end.
    pub(super) awaiting_read: BTreeSet<Id>,
    pub(super) alerts: Alerts,
    /// The sources that are lost, by name.
    pub(super) outages: BTreeMap<String, Outage>,
    pub(super) replies: Vec<PlanReply>,
    pub(super) requests: Vec<StepRequest>,
    pub(super) requeue: Requeue,
    pub(super) unsaved: Unsaved,
    /// How many plans were opened since the host started. It makes their ids unique.
    pub(super) serial: u64,
    pub(super) clock: Timestamp,
}

pub(super) struct PlanReply {
    pub plan: String,
    pub reply: StepReply,
}

impl PlanManager {
    /// A manager for a replay. Every live read passes and every step counts as done, and nothing is sent.
    pub fn dry_run(rules: Rules) -> Self {
        Self { rules, is_dry_run: true, ..Self::default() }
    }

    /// The manager as it was saved.
    pub fn restore(saved: Vec<PersistedState>, rules: Rules, now: Timestamp) -> Self {
        let mut manager = Self { rules, clock: now, ..Self::default() };
        for PersistedState(state) in saved {
            match state {
                Persisted::Controls(controls) => manager.controls = controls,
                Persisted::Alert(alert) => manager.alerts.put(*alert, &manager.rules, now),
                Persisted::Plan(plan) if plan.run.is_some() => manager.started.push(*plan),
                Persisted::Plan(plan) => manager.open.entry(plan.proposal.subject.id.clone()).or_default().push(*plan),
            }
        }
        manager.started.sort_by_key(|plan| plan.run.as_ref().map(|run| run.began));
        for plan in manager.started.iter_mut().filter(|plan| plan.is_running()) {
            let steps = plan.steps().to_vec();
            if let Some(run) = &mut plan.run {
                run.resume(&steps, now);
            }
        }
        manager.alerts.unsaved.clear();
        manager
    }

    pub fn rules(&self) -> &Rules {
        &self.rules
    }

    /// Replaces the rules. A plan that has started keeps its steps.
    pub fn configure(&mut self, rules: Rules) {
        self.requeue.all |= rules != self.rules;
        self.rules = rules;
        self.forget_outages();
    }

    /// Says why the host can start nothing now or, with `None`, that it can again.
    pub fn halt(&mut self, why: Option<&str>) {
        if self.halt.as_deref() != why {
            self.halt = why.map(Into::into);
            self.mark_all_dirty();
        }
    }

    pub fn controls(&self) -> &Controls {
        &self.controls
    }

    /// The plans that have started, in that order, and then the open ones.
    pub fn plans(&self) -> impl Iterator<Item = &Plan> {
        self.started.iter().chain(self.open.values().flatten())
    }

    /// The findings that a sink has been told of and that still hold.
    pub fn alerts(&self, sink: &str) -> Vec<NoticeItem> {
        let route = self.rules.routes.iter().find(|route| route.sink == sink);
        route.into_iter().flat_map(|route| self.alerts.firing(route)).collect()
    }

    /// The sinks that take a policy's alert on a subject. `None` if it has none, or if there is no sink at all.
    pub fn sinks_of(&self, subject: &Id, policy: &str) -> Option<Vec<String>> {
        self.alerts.sinks_of(&AlertKey { subject: subject.clone(), name: policy.into() }, &self.rules.routes)
    }

    /// How many alerts no sink takes.
    pub fn unrouted(&self) -> usize {
        let sinks = self.alerts.keys().filter_map(|key| self.alerts.sinks_of(key, &self.rules.routes));
        sinks.filter(Vec::is_empty).count()
    }

    /// Writes in the ledger that a sink will never get a notice.
    pub fn record_given_up(&mut self, sink: &str, notice: &Notice, detail: String) {
        let event =
            LedgerEvent::GivenUp { sink: sink.into(), notice: notice.id.clone(), title: notice.title.clone(), detail };
        self.unsaved.records.push(LedgerLine { at: self.clock, event, proven_by: None, about: None });
    }

    /// The plans that have ended on a subject's lineage.
    pub fn past_actions(&self, subject: &Subject, graph: &SubjectGraph) -> Vec<PastAction> {
        self.started.iter().filter(|plan| plan.was_on(subject, graph)).filter_map(Plan::as_past).collect()
    }

    /// When it next has work if no input comes.
    pub fn next_deadline(&self) -> Option<Timestamp> {
        let steps = self.running().filter_map(|plan| plan.run.as_ref()?.deadline(plan.steps(), self.clock));
        let silences = self.controls.silences.iter().map(|silence| silence.until);
        let timer = self.timers.first().map(|(at, _)| *at);
        let first = steps.chain(silences).chain(timer).chain(self.alerts.next_deadline()).min()?;
        // What fell due while the host was down is due now.
        Some(first.max(self.clock))
    }

    /// What has changed since the caller last emptied this.
    pub fn unsaved(&mut self) -> &mut Unsaved {
        for key in std::mem::take(&mut self.alerts.unsaved) {
            self.unsaved.set_alert(&key, self.alerts.get(&key));
        }
        &mut self.unsaved
    }

    /// What the executor is to do. Each request needs a reply.
    pub fn take_requests(&mut self) -> Vec<StepRequest> {
        std::mem::take(&mut self.requests)
    }

    /// Takes the executor's reply, which has its effect at the next [`PlanManager::advance`].
    pub fn reply(&mut self, plan: String, reply: StepReply) {
        self.replies.push(PlanReply { plan, reply });
    }

    pub(super) fn running(&self) -> impl Iterator<Item = &Plan> {
        self.started.iter().filter(|plan| plan.is_running())
    }

    pub(super) fn mark_all_dirty(&mut self) {
        self.dirty.extend(self.open.keys().cloned());
    }

    pub(super) fn decide(
        &self,
        proposal: &Proposal,
        approval: Option<&Approval>,
        checks: &Checks,
        graph: &SubjectGraph,
        now: Timestamp,
    ) -> Decision {
        decide(&DecisionInput {
            proposal,
            approval,
            checks,
            graph,
            rules: &self.rules,
            controls: &self.controls,
            started: &self.started,
            peer_plans: &self.peer_plans,
            halt: self.halt.as_deref().or(self.is_stopping.then_some("unwedge is stopping")),
            now,
        })
    }
}
