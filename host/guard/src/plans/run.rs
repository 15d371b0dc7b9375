//! Passes replies and the time to the plans that have started.

use jiff::Timestamp;
use unwedge_model::{
    NoticeReason, ObjectRef, Op, Operation, Outcome, Step, StepReply, StepRequest, StepResult, SubjectGraph,
};

use super::lookup::{PolicyLookup, Requeue};
use super::manager::{PlanManager, PlanReply};
use super::runner::PlanRunner;
use crate::alerts::PlanAlert;
use crate::ledger::LedgerEvent;
use crate::plan::Checks;
use crate::time::after;

impl PlanManager {
    /// Takes the running plans as far as they go. The policies have to evaluate what it returns before the next
    /// [`PlanManager::start_allowed`].
    pub fn advance(&mut self, graph: &SubjectGraph, policies: &dyn PolicyLookup, now: Timestamp) -> Requeue {
        self.clock = now;
        self.expire(now);
        self.update_source_alerts(graph, now);
        loop {
            for PlanReply { plan, reply } in std::mem::take(&mut self.replies) {
                self.on_reply(&plan, reply, now);
            }
            for position in 0..self.started.len() {
                if !self.started[position].is_running() {
                    continue;
                }
                let in_flight = self.writes_of_other_plans(position);
                if let Some(operation) =
                    self.with_runner(position, now, |runner| runner.advance(graph, policies, &in_flight))
                {
                    let plan = &self.started[position];
                    self.send(StepRequest { plan: plan.id.clone(), source: plan.proposal.source().into(), operation });
                }
            }
            if self.replies.is_empty() {
                return std::mem::take(&mut self.requeue);
            }
        }
    }

    /// Starts nothing more, and cuts short whatever stands between a plan and its restoring step.
    pub fn wind_down(&mut self) {
        self.is_stopping = true;
        for run in self.started.iter_mut().filter_map(|plan| plan.run.as_mut()) {
            if run.end.is_none() {
                run.due = run.due.map(|due| due.min(self.clock));
            }
        }
    }

    /// Whether stopping now could leave something deleted or scaled down.
    pub fn owes_a_step(&self) -> bool {
        self.running().any(|plan| {
            let remaining = plan.run.as_ref().and_then(|run| plan.steps().get(run.step..)).unwrap_or_default();
            remaining.iter().any(|step| step.kind.is_required_follow_up())
        })
    }

    /// The objects to which other running plans of the same source have sent a write.
    fn writes_of_other_plans(&self, position: usize) -> Vec<ObjectRef> {
        let source = self.started[position].proposal.source();
        let mut objects = Vec::new();
        for (other, plan) in self.started.iter().enumerate() {
            if other != position
                && plan.is_running()
                && plan.proposal.source() == source
                && let Some(run) = &plan.run
                && run.is_sent
                && let Some(object) = plan.steps().get(run.step).and_then(|step| step.op.written())
            {
                objects.push(object.clone());
            }
        }
        objects
    }

    /// Drops the ended plans, silences and dismissals that no rule looks at any more.
    fn expire(&mut self, now: Timestamp) {
        let budgets = &self.rules.budgets;
        let retention = budgets.memory.max(budgets.window).max(budgets.cooldown);
        for plan in self.started.extract_if(.., |plan| plan.end().is_some_and(|end| after(end.at, retention) <= now)) {
            self.unsaved.delete_plan(&plan);
            self.requeue.lineages.insert(plan.proposal.lineage);
        }

        let expired_silences = self.controls.silences.extract_if(.., |silence| silence.until <= now).count();
        self.requeue.all |= expired_silences > 0;

        // A dismissal stands for the retention, and beyond that for as long as its plan is proposed.
        let is_open =
            |key: &String| self.open.values().flatten().any(|plan| plan.proposal.dismissal_keys().contains(key));
        let dismissed = &mut self.controls.dismissed;
        let expired_dismissals =
            dismissed.extract_if(.., |key, dismissal| after(dismissal.at, retention) <= now && !is_open(key)).count();
        if expired_silences > 0 || expired_dismissals > 0 {
            self.unsaved.save_controls(&self.controls);
        }
    }

    fn on_reply(&mut self, id: &str, reply: StepReply, now: Timestamp) {
        match reply {
            StepReply::Read(_) | StepReply::ReservationLost => {
                self.live_reads.retain(|_, plan| plan != id);
                self.dirty.append(&mut self.awaiting_read);
                if let Some(plan) = self.open.values_mut().flatten().find(|plan| plan.id == id) {
                    match reply {
                        StepReply::Read(live) => plan.checks.live = Some(live),
                        _ => plan.checks = Checks::default(),
                    }
                    self.dirty.insert(plan.proposal.subject.id.clone());
                }
            }
            StepReply::Step(result) => {
                if let Some(position) = self.started.iter().position(|plan| plan.id == id) {
                    self.with_runner(position, now, |runner| runner.on_result(result));
                }
            }
        }
    }

    /// Queues a request for the executor or, in a dry run, answers it with success.
    pub(super) fn send(&mut self, request: StepRequest) {
        if !self.is_dry_run {
            self.requests.push(request);
            return;
        }
        let reply = match &request.operation {
            Operation::Read(procedure) => {
                StepReply::Read(Ok(procedure.checks().map(|(_, object)| Some(object.as_unchanged())).collect()))
            }
            Operation::Run(Step { op: Op::Save { .. }, .. }) => StepReply::Step(StepResult::Saved(Vec::new())),
            Operation::Run(_) | Operation::Verify(_) => StepReply::Step(StepResult::Done),
        };
        self.reply(request.plan, reply);
    }

    /// Lets `act` move a started plan on. If it did, this saves the plan and raises the alerts that follow.
    pub(super) fn with_runner<T>(
        &mut self,
        position: usize,
        now: Timestamp,
        act: impl FnOnce(&mut PlanRunner<'_>) -> T,
    ) -> T {
        let plan = &mut self.started[position];
        let lines_before = self.unsaved.records.len();
        let mut runner = PlanRunner {
            run: plan.run.clone().unwrap_or_default(),
            plan,
            rules: &self.rules,
            now,
            is_stopping: self.is_stopping,
            records: &mut self.unsaved.records,
            alert_text: None,
        };
        let result = act(&mut runner);
        let PlanRunner { mut run, alert_text, .. } = runner;
        for line in &self.unsaved.records[lines_before..] {
            match line.event {
                LedgerEvent::StepFailed { step, .. } => run.failed_steps.push(step - 1),
                LedgerEvent::StepDone { step, .. } => run.done_steps = step,
                _ => {}
            }
        }
        if plan.run.as_ref() == Some(&run) {
            return result;
        }
        plan.run = Some(run.clone());
        self.unsaved.save_plan(plan);

        if let Some(text) = alert_text {
            let follow_ups = plan.steps().iter().filter(|step| step.kind.is_required_follow_up());
            let alert = PlanAlert {
                reason: NoticeReason::Attention,
                topic: &format!("step {}", run.step),
                text,
                hints: follow_ups.filter_map(Step::hint).collect(),
            };
            self.alerts.raise_for_plan(plan, alert, &self.rules, now);
        }
        if let Some(end) = run.end {
            if end.outcome != Outcome::Helped && !end.is_void {
                let summary = if end.outcome == Outcome::Failed { "It failed" } else { "It did not help" };
                let text = format!("{summary}: {}.", end.detail);
                let alert = PlanAlert { reason: NoticeReason::Attention, topic: "end", text, hints: end.next };
                self.alerts.raise_for_plan(plan, alert, &self.rules, now);
            }
            self.requeue.subjects.insert(plan.proposal.subject.id.clone());
            self.requeue.lineages.insert(plan.proposal.lineage.clone());
            self.mark_all_dirty();
        }
        result
    }
}
