//! Passes replies and the time to the plans that have started.

use jiff::Timestamp;
use unwedge_model::{
    NoticeReason, ObjectRef, Op, Operation, Outcome, Step, StepKind, StepReply, StepRequest, StepResult, SubjectGraph,
};

use super::{PlanManager, PolicyLookup, Requeue};
use crate::run::Turn;
use crate::{Checks, after};

impl PlanManager {
    /// Takes the running plans as far as they go. The policies must be asked about the result before a [`PlanManager::sweep`].
    pub fn advance(&mut self, graph: &SubjectGraph, judge: &dyn PolicyLookup, now: Timestamp) -> Requeue {
        self.clock = now;
        self.let_go(now);
        loop {
            std::mem::take(&mut self.replies).into_iter().for_each(|(plan, reply)| self.take(&plan, reply, now));
            for at in 0..self.started.len() {
                if !self.started[at].is_running() {
                    continue;
                }
                // Two plans can restart one controller. Each finds its own mark only if they take turns.
                let others = self.started.iter().enumerate().filter(|(other, plan)| *other != at && plan.is_running());
                let taken: Vec<ObjectRef> = others
                    .filter(|(_, plan)| plan.proposal.source() == self.started[at].proposal.source())
                    .filter_map(|(_, plan)| {
                        plan.steps().get(plan.run.as_ref().filter(|run| run.is_sent)?.step)?.op.written().cloned()
                    })
                    .collect();
                let is_free =
                    |step: &Step| step.op.written().is_none_or(|own| own.uid.is_some() || !taken.contains(own));

                if let Some(work) = self.turn(at, now, |turn| turn.advance(graph, judge, is_free)) {
                    let plan = &self.started[at];
                    self.send(StepRequest { plan: plan.id.clone(), source: plan.proposal.source().into(), work });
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
        for due in
            self.started.iter_mut().filter_map(|plan| plan.run.as_mut().filter(|run| run.end.is_none())?.due.as_mut())
        {
            *due = self.clock.min(*due);
        }
    }

    /// Whether to stop now could leave something deleted or scaled down.
    pub fn owes_a_step(&self) -> bool {
        self.started.iter().filter(|plan| plan.is_running()).any(|plan| {
            let left = plan.run.as_ref().and_then(|run| plan.steps().get(run.step..)).unwrap_or_default();
            left.iter().any(|step| matches!(step.duty, StepKind::Wake | StepKind::Restore))
        })
    }

    fn let_go(&mut self, now: Timestamp) {
        let budgets = &self.rules.budgets;
        let memory = budgets.memory.max(budgets.window).max(budgets.cooldown);
        for plan in self.started.extract_if(.., |plan| plan.end().is_some_and(|end| after(end.at, memory) <= now)) {
            self.unsaved.forget(&plan);
            self.requeue.lineages.insert(plan.proposal.lineage);
        }
        let count = self.controls.silences.len();
        self.controls.silences.retain(|silence| now < silence.until);
        self.requeue.all |= count != self.controls.silences.len();
        // A dismissal stands while its plan is proposed, and for a while after.
        let is_open =
            |print: &String| self.open.values().flatten().any(|plan| plan.proposal.dismissal_keys().contains(print));
        let lapsed = self.controls.dismissed.extract_if(.., |print, it| after(it.at, memory) <= now && !is_open(print));
        if lapsed.count() > 0 || count != self.controls.silences.len() {
            self.unsaved.keep_controls(&self.controls);
        }
    }

    fn take(&mut self, id: &str, reply: StepReply, now: Timestamp) {
        match reply {
            StepReply::Read(_) | StepReply::ReservationLost => {
                self.reading.retain(|_, plan| plan != id);
                self.dirty.append(&mut self.queued);
                if let Some(plan) = self.open.values_mut().flatten().find(|plan| plan.id == id) {
                    match reply {
                        StepReply::Read(live) => plan.checks.live = Some(live),
                        _ => plan.checks = Checks::default(),
                    }
                    self.dirty.insert(plan.proposal.subject.id.clone());
                }
            }
            StepReply::Step(result) => {
                if let Some(at) = self.started.iter().position(|plan| plan.id == id) {
                    self.turn(at, now, |turn| turn.hear(result));
                }
            }
        }
    }

    pub(super) fn send(&mut self, order: StepRequest) {
        let reply = match &order.work {
            _ if !self.pretends => return self.orders.push(order),
            Operation::Read(procedure) => {
                StepReply::Read(Ok(procedure.checks().map(|(_, it)| Some(it.as_judged())).collect()))
            }
            Operation::Run(Step { op: Op::Save { .. }, .. }) => StepReply::Step(StepResult::Saved(Vec::new())),
            Operation::Run(_) | Operation::Verify(_) => StepReply::Step(StepResult::Done),
        };
        self.replies.push((order.plan, reply));
    }

    /// Lets a plan move, and sees to all that follows from that.
    pub(super) fn turn<T>(&mut self, at: usize, now: Timestamp, act: impl FnOnce(&mut Turn<'_>) -> T) -> T {
        let plan = &mut self.started[at];
        let run = plan.run.clone().unwrap_or_default();
        let mut turn = Turn {
            plan,
            run,
            rules: &self.rules,
            now,
            is_stopping: self.is_stopping,
            records: &mut self.unsaved.records,
            alarm: None,
        };
        let result = act(&mut turn);
        let Turn { run, alarm, .. } = turn;
        if plan.run.replace(run.clone()).as_ref() == Some(&run) {
            return result;
        }
        self.unsaved.keep(plan);
        if let Some(text) = alarm {
            let owed = plan.steps().iter().filter(|step| matches!(step.duty, StepKind::Wake | StepKind::Restore));
            let next = owed.filter_map(Step::hint).collect();
            self.notices.tell(
                plan,
                (NoticeReason::Attention, &format!("step {}", run.step)),
                &text,
                next,
                &self.rules,
                now,
            );
        }
        if let Some(end) = run.end {
            if end.outcome != Outcome::Helped && !end.is_void {
                let verdict = if end.outcome == Outcome::Failed { "It failed" } else { "It did not help" };
                let text = format!("{verdict}: {}.", end.detail);
                self.notices.tell(plan, (NoticeReason::Attention, "end"), &text, end.next, &self.rules, now);
            }
            self.requeue.subjects.insert(plan.proposal.subject.id.clone());
            self.requeue.lineages.insert(plan.proposal.lineage.clone());
            self.doubt_all();
        }
        result
    }
}
