//! Takes one started plan from step to step. The decision has been made, and is not made again.

use std::collections::HashSet;
use std::ops::ControlFlow;
use std::time::Duration;

use jiff::Timestamp;
use unwedge_model::{Goal, ObjectRef, Op, Operation, Outcome, Step, StepKind, StepResult, SubjectGraph};

use super::goal;
use super::lookup::PolicyLookup;
use crate::ledger::{LedgerEvent, LedgerLine};
use crate::plan::{End, Plan, Run};
use crate::rules::Rules;
use crate::time::after;

/// How much longer a plan waits when its source cannot show the result.
const UNOBSERVED_GRACE: Duration = Duration::from_mins(15);
/// How long a step that restores is still tried for a pool that no source shows any more.
const ORPHAN_GRACE: Duration = Duration::from_hours(24);
/// The pause between tries while the host is stopping.
const STOPPING_RETRY: Duration = Duration::from_secs(1);
/// A person is told of a step after this many tries without a clear answer.
const TRIES_BEFORE_ALERT: u32 = 3;

/// Works on a copy of a plan's [`Run`], so that the caller can tell whether anything has changed.
pub(super) struct PlanRunner<'a> {
    pub plan: &'a mut Plan,
    pub run: Run,
    pub rules: &'a Rules,
    pub now: Timestamp,
    pub is_stopping: bool,
    pub records: &'a mut Vec<LedgerLine>,
    /// What a person has to be told before the plan ends.
    pub alert_text: Option<String>,
}

impl Run {
    /// Continues after a restart of the host. A change is verified and not sent again, since its decision is old.
    pub(super) fn resume(&mut self, steps: &[Step], now: Timestamp) {
        match steps.get(self.step) {
            // The time that a pool may stay at zero does not start again.
            Some(Step { op: Op::Wait { goal: Goal::Released { .. }, .. }, .. }) => {}
            // Any other wait does, since nothing was watching meanwhile.
            Some(Step { op: Op::Wait { .. }, .. }) => self.since = now,
            Some(Step { kind: StepKind::Change, .. }) => {
                self.is_sent = true;
                self.is_interrupted = true;
                self.since = now;
                self.due = Some(now);
            }
            _ => self.due = Some(now),
        }
    }

    /// When it next has something to do if no input comes.
    pub(super) fn deadline(&self, steps: &[Step], now: Timestamp) -> Option<Timestamp> {
        let Op::Wait { within, .. } = steps.get(self.step)?.op else { return self.due };
        let end = after(self.since, within);
        Some(if now < end { end } else { after(end, UNOBSERVED_GRACE) })
    }
}

impl PlanRunner<'_> {
    /// Goes on until it has to wait, and returns what the executor is to do meanwhile. `in_flight` holds the objects
    /// that other plans are writing to.
    pub fn advance(
        &mut self,
        graph: &SubjectGraph,
        policies: &dyn PolicyLookup,
        in_flight: &[ObjectRef],
    ) -> Option<Operation> {
        loop {
            let step = self.current_step()?;
            let Op::Wait { goal, within } = &step.op else {
                return self.request(step, graph, policies, in_flight);
            };
            let is_met = self.is_met(goal, graph, policies);
            if self.wait(&step, goal, *within, is_met).is_break() {
                return None;
            }
        }
    }

    /// Moves to a step and writes that into the ledger, before anything is sent.
    pub fn begin(&mut self, position: usize) {
        let Some(Step { about, command, .. }) = self.plan.steps().get(position).cloned() else {
            let last = self.plan.steps().get(self.run.step).map_or("", |step| &step.about);
            let error = self.run.trouble.as_ref().map(|error| format!(" ({error})")).unwrap_or_default();
            self.end(Outcome::DidNotHelp, format!("nothing came of the last step, to {last}{error}"));
            return;
        };
        self.run.step = position;
        self.run.since = self.now;
        self.run.due = Some(self.now);
        self.run.tries = 0;
        self.run.is_sent = false;
        self.run.is_interrupted = false;
        self.record(LedgerEvent::StepBegun { step: position + 1, about, command });
    }

    /// Takes the result of the step that was sent. A result that is not awaited is ignored.
    pub fn on_result(&mut self, result: StepResult) {
        use StepResult::{Done, NotDone, NotSent, PreconditionFailed, Refused, Saved, Unknown};

        let Some(step) = self.current_step() else { return };
        if step.kind == StepKind::Wait || self.run.due.is_some() {
            return;
        }
        let about = &step.about;
        match (result, step.kind) {
            (Done, _) => {
                self.run.has_written = true;
                self.run.trouble = None;
                self.record_done(&step, None);
                self.begin_next();
            }
            (Saved(objects), _) => {
                self.record_done(&step, Some(objects));
                self.begin_next();
            }
            // A deletion that was under way may yet take effect, and then has to be followed up.
            (NotDone, _)
                if matches!(step.op, Op::Delete { .. }) && self.now < after(self.run.since, self.rules.retry * 2) =>
            {
                self.run.due = Some(after(self.now, self.rules.retry));
            }
            (NotDone, _) if self.run.is_interrupted => self.cancel(format!("it did not {about}: unwedge was stopped")),
            (NotDone, _) => self.end(Outcome::Failed, format!("it did not {about}: {}", self.last_error())),
            (PreconditionFailed(why), StepKind::Change) => self.cancel(format!("it did not {about}: {why}")),
            // The decision would be old by a second try, so after a pause the proposal is decided afresh.
            (NotSent(why), StepKind::Change) => {
                self.run.is_abandoned = true;
                self.run.due = Some(after(self.now, self.rules.retry));
                self.record_failure(&step, why);
            }
            (Unknown(why), StepKind::Change) => self.retry(&step, why, false),
            (PreconditionFailed(why), StepKind::Restore) => {
                self.alert_text = Some(format!("It did not {about}, because {why}. That stands."));
                self.record_failure(&step, why);
                self.begin_next();
            }
            (PreconditionFailed(why), StepKind::Wake) | (Refused(why), StepKind::Change) => {
                self.record_failure(&step, why.clone());
                self.end(Outcome::Failed, format!("it could not {about}: {why}"));
            }
            (PreconditionFailed(why) | NotSent(why) | Refused(why) | Unknown(why), StepKind::TryToWake) => {
                self.record_failure(&step, format!("it could not {about}: {why}"));
                self.begin_next();
            }
            (Refused(why), _) => self.retry(&step, why, true),
            (PreconditionFailed(why) | NotSent(why) | Unknown(why), _) => self.retry(&step, why, false),
        }
    }

    /// The request for a step that is not a wait, if it is due and still needed.
    fn request(
        &mut self,
        step: Step,
        graph: &SubjectGraph,
        policies: &dyn PolicyLookup,
        in_flight: &[ObjectRef],
    ) -> Option<Operation> {
        if self.run.due.is_none_or(|due| self.now < due) {
            return None;
        }
        if self.run.is_abandoned {
            self.cancel(format!("it did not {}: {}", step.about, self.last_error()));
            return None;
        }
        if step.kind == StepKind::Wake
            && self.run.tries > 0
            && self.plan.final_goal().and_then(|goal| self.is_met(goal, graph, policies)) == Some(true)
        {
            self.end(Outcome::Helped, "its producer woke by other means".into());
            return None;
        }
        if self.is_stopping && step.kind == StepKind::Change && !self.run.is_sent {
            self.cancel(format!("it did not {}: unwedge is stopping", step.about));
            return None;
        }
        // A pool may only be out of sight, as when its source is renamed. A real deletion shows in the step's result.
        let grace = if step.kind == StepKind::Wake { Duration::ZERO } else { ORPHAN_GRACE };
        if self.run.tries > 0 && self.run.is_orphaned && after(self.run.since, grace) <= self.now {
            self.end(Outcome::Failed, format!("its subject went away before it could {}", step.about));
            return None;
        }
        // Two plans can restart one controller. Each finds its own annotation on it only if they take turns.
        let is_contended = step.op.written().is_some_and(|object| object.uid.is_none() && in_flight.contains(object));
        if !self.run.is_sent && is_contended {
            self.run.due = Some(after(self.now, self.rules.retry));
            return None;
        }

        let is_repeated_change = self.run.is_sent && step.kind == StepKind::Change;
        self.run.due = None;
        self.run.is_sent = true;
        Some(if is_repeated_change { Operation::Verify(step) } else { Operation::Run(step) })
    }

    /// Ends a wait whose goal is met or whose time is up. It breaks if the plan has to go on waiting.
    fn wait(&mut self, step: &Step, goal: &Goal, within: Duration, is_met: Option<bool>) -> ControlFlow<()> {
        let deadline = after(self.run.since, within);
        if matches!(goal, Goal::Released { .. }) {
            if is_met != Some(true) && !self.is_stopping && self.now < deadline {
                return ControlFlow::Break(());
            }
            self.begin_next();
        } else if is_met == Some(true) {
            self.record_done(step, None);
            self.end(Outcome::Helped, format!("it saw what it waited for in step {}", self.run.step + 1));
        } else if self.run.is_orphaned {
            self.end(Outcome::Failed, "its subject went away meanwhile".into());
        } else if is_met == Some(false) && deadline <= self.now {
            self.begin_next();
        } else if after(deadline, UNOBSERVED_GRACE) <= self.now {
            self.end(Outcome::Failed, "it could not be seen whether it has helped".into());
        } else {
            return ControlFlow::Break(());
        }
        ControlFlow::Continue(())
    }

    fn is_met(&self, goal: &Goal, graph: &SubjectGraph, policies: &dyn PolicyLookup) -> Option<bool> {
        if self.run.is_orphaned {
            return None;
        }
        goal::is_met(goal, &self.plan.proposal, graph, policies)
    }

    fn current_step(&self) -> Option<Step> {
        if self.run.end.is_some() {
            return None;
        }
        self.plan.steps().get(self.run.step).cloned()
    }

    fn last_error(&self) -> &str {
        self.run.trouble.as_deref().unwrap_or_default()
    }

    fn begin_next(&mut self) {
        self.begin(self.run.step + 1);
    }

    fn retry(&mut self, step: &Step, why: String, is_urgent: bool) {
        self.run.tries += 1;
        let pause = self.rules.backoff(self.run.tries);
        self.run.due = Some(after(self.now, if self.is_stopping { pause.min(STOPPING_RETRY) } else { pause }));
        if (is_urgent || self.run.tries >= TRIES_BEFORE_ALERT)
            && self.plan.mark_reported(&format!("step {}", self.run.step))
        {
            self.alert_text = Some(format!("It could not {}, and keeps trying: {why}.", step.about));
        }
        self.record_failure(step, why);
    }

    fn end(&mut self, outcome: Outcome, detail: String) {
        self.record_end(outcome, detail, false);
    }

    /// Ends a plan through no fault of its own. Unless it has written something, it counts toward no limit.
    fn cancel(&mut self, detail: String) {
        self.record_end(Outcome::Failed, detail, !self.run.has_written);
    }

    fn record_end(&mut self, outcome: Outcome, detail: String, is_void: bool) {
        let mut next = Vec::new();
        if !is_void
            && outcome != Outcome::Helped
            && let Ok(procedure) = &self.plan.proposal.procedure
        {
            let remaining = procedure.steps.iter().skip(self.run.step).filter(|step| step.kind != StepKind::TryToWake);
            next.extend(remaining.filter_map(Step::hint).chain(procedure.by_hand.iter().cloned()));
            let mut seen = HashSet::new();
            next.retain(|hint| hint.command.is_empty() || seen.insert(hint.command.clone()));
        }
        self.run.end = Some(End { at: self.now, outcome, detail: detail.clone(), next, is_void });
        self.record(LedgerEvent::Ended { outcome, detail, void: is_void });
    }

    fn record_done(&mut self, step: &Step, saved: Option<Vec<serde_json::Value>>) {
        self.record(LedgerEvent::StepDone { step: self.run.step + 1, about: step.about.clone(), saved });
    }

    /// A failure that repeats the last one gets no new line in the ledger.
    fn record_failure(&mut self, step: &Step, detail: String) {
        if self.run.trouble.as_ref() != Some(&detail) {
            let about = step.about.clone();
            self.record(LedgerEvent::StepFailed { step: self.run.step + 1, about, detail: detail.clone() });
        }
        self.run.trouble = Some(detail);
    }

    fn record(&mut self, event: LedgerEvent) {
        self.records.push(LedgerLine::of(self.plan, event, self.now));
    }
}
