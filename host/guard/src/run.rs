//! Takes a started plan from step to step. The guard has had its say, and is not asked again.

use std::time::Duration;

use jiff::Timestamp;
use unwedge_model::{Goal, Op, Operation, Outcome, Step, StepKind, StepResult, SubjectGraph};

use crate::{End, LedgerEvent, LedgerLine, Plan, PolicyLookup, Rules, Run, after, goal};

/// How much longer a plan waits when its source cannot show the result.
const BLIND_GRACE: Duration = Duration::from_mins(15);
/// How long a step that restores is still tried for a pool that no source shows any more.
const ORPHAN_GRACE: Duration = Duration::from_hours(24);
/// The pause between tries while the host is stopping.
const HURRIED_RETRY: Duration = Duration::from_secs(1);
/// A person is told of a step that has had no clear answer so often.
const PATIENCE: u32 = 3;

/// One turn of one running plan.
pub(crate) struct Turn<'a> {
    pub plan: &'a mut Plan,
    pub run: Run,
    pub rules: &'a Rules,
    pub now: Timestamp,
    pub is_stopping: bool,
    pub records: &'a mut Vec<LedgerLine>,
    /// What a person has to hear before the plan ends.
    pub alarm: Option<String>,
}

impl Run {
    /// After a restart of the host. A change that was not seen through is only looked for, since the decision is old.
    pub(crate) fn resume(&mut self, steps: &[Step], now: Timestamp) {
        match steps.get(self.step) {
            Some(Step { op: Op::Wait { goal: Goal::Released { .. }, .. }, .. }) => {}
            // Nothing was watching meanwhile.
            Some(Step { op: Op::Wait { .. }, .. }) => self.since = now,
            Some(Step { duty: StepKind::Change, .. }) => {
                (self.is_sent, self.is_interrupted, self.since, self.due) = (true, true, now, Some(now))
            }
            _ => self.due = Some(now),
        }
    }

    /// When it next has something to do with no news.
    pub(crate) fn deadline(&self, steps: &[Step], now: Timestamp) -> Option<Timestamp> {
        let Op::Wait { within, .. } = steps.get(self.step)?.op else { return self.due };
        let end = after(self.since, within);
        Some(if now < end { end } else { after(end, BLIND_GRACE) })
    }
}

impl Turn<'_> {
    fn step(&self) -> Option<Step> {
        self.plan.steps().get(self.run.step).cloned().filter(|_| self.run.end.is_none())
    }

    fn record(&mut self, event: LedgerEvent) {
        self.records.push(LedgerLine::of(self.plan, event, self.now));
    }

    /// Writes a step into the ledger, before anything is sent.
    pub fn begin(&mut self, at: usize) {
        let Some(Step { about, command, .. }) = self.plan.steps().get(at).cloned() else {
            return self.end(Outcome::DidNotHelp, self.in_vain());
        };
        let (since, due) = (self.now, Some(self.now));
        self.run = Run { step: at, since, due, tries: 0, is_sent: false, is_interrupted: false, ..self.run.clone() };
        self.record(LedgerEvent::StepBegun { step: at + 1, about, command });
    }

    fn in_vain(&self) -> String {
        let last = self.plan.steps().get(self.run.step).map_or("", |step| &step.about);
        let trouble = self.run.trouble.as_ref().map(|trouble| format!(" ({trouble})")).unwrap_or_default();
        format!("nothing came of the last step, to {last}{trouble}")
    }

    fn end(&mut self, outcome: Outcome, detail: String) {
        self.close(outcome, detail, false);
    }

    /// For a plan that certainly has had no effect, through no fault of its own.
    fn call_off(&mut self, detail: String) {
        self.close(Outcome::Failed, detail, !self.run.has_written);
    }

    fn close(&mut self, outcome: Outcome, detail: String, is_void: bool) {
        let mut next = Vec::new();
        if let (Ok(procedure), false) = (&self.plan.proposal.procedure, is_void || outcome == Outcome::Helped) {
            let undone = procedure.steps.iter().skip(self.run.step).filter(|step| step.duty != StepKind::TryToWake);
            next.extend(undone.filter_map(Step::hint).chain(procedure.by_hand.iter().cloned()));
            let mut seen = std::collections::HashSet::new();
            next.retain(|hint| hint.command.is_empty() || seen.insert(hint.command.clone()));
        }
        self.run.end = Some(End { at: self.now, outcome, detail: detail.clone(), next, is_void });
        self.record(LedgerEvent::Ended { outcome, detail, void: is_void });
    }

    fn fail(&mut self, step: &Step, detail: String) {
        if self.run.trouble.as_ref() != Some(&detail) {
            self.record(LedgerEvent::StepFailed {
                step: self.run.step + 1,
                about: step.about.clone(),
                detail: detail.clone(),
            });
        }
        self.run.trouble = Some(detail);
    }

    fn retry(&mut self, step: &Step, why: String, is_urgent: bool) {
        self.run.tries += 1;
        let pause = self.rules.backoff(self.run.tries);
        self.run.due = Some(after(self.now, if self.is_stopping { pause.min(HURRIED_RETRY) } else { pause }));
        if (is_urgent || self.run.tries >= PATIENCE) && self.plan.note(&format!("step {}", self.run.step)) {
            self.alarm = Some(format!("It could not {}, and keeps trying: {why}.", step.about));
        }
        self.fail(step, why);
    }

    pub fn hear(&mut self, result: StepResult) {
        let Some(step) = self.step().filter(|step| step.duty != StepKind::Wait && self.run.due.is_none()) else {
            return;
        };
        let (at, about) = (self.run.step, step.about.clone());
        match (result, step.duty) {
            (StepResult::Done, _) => {
                (self.run.has_written, self.run.trouble) = (true, None);
                self.record(LedgerEvent::StepDone { step: at + 1, about, saved: None });
                self.begin(at + 1);
            }
            (StepResult::Saved(objects), _) => {
                self.record(LedgerEvent::StepDone { step: at + 1, about, saved: Some(objects) });
                self.begin(at + 1);
            }
            // A deletion that was under way may yet land, and then has to be followed up.
            (StepResult::NotDone, _)
                if matches!(step.op, Op::Delete { .. }) && self.now < after(self.run.since, self.rules.retry * 2) =>
            {
                self.run.due = Some(after(self.now, self.rules.retry));
            }
            (StepResult::NotDone, _) if self.run.is_interrupted => {
                self.call_off(format!("it did not {about}: unwedge was stopped"))
            }
            (StepResult::NotDone, _) => {
                self.end(
                    Outcome::Failed,
                    format!("it did not {about}: {}", self.run.trouble.as_deref().unwrap_or_default()),
                );
            }
            (StepResult::PreconditionFailed(why), StepKind::Change) => {
                self.call_off(format!("it did not {about}: {why}"))
            }
            // The decision would be old by a second try, so the proposal meets the guard afresh, after a pause.
            (StepResult::NotSent(why), StepKind::Change) => {
                (self.run.is_abandoned, self.run.due) = (true, Some(after(self.now, self.rules.retry)));
                self.fail(&step, why);
            }
            (StepResult::Unknown(why), StepKind::Change) => self.retry(&step, why, false),
            (StepResult::PreconditionFailed(why), StepKind::Restore) => {
                self.alarm = Some(format!("It did not {about}, because {why}. That stands."));
                self.fail(&step, why);
                self.begin(at + 1);
            }
            (StepResult::PreconditionFailed(why), StepKind::Wake) | (StepResult::Refused(why), StepKind::Change) => {
                self.fail(&step, why.clone());
                self.end(Outcome::Failed, format!("it could not {about}: {why}"));
            }
            (
                StepResult::PreconditionFailed(why)
                | StepResult::NotSent(why)
                | StepResult::Refused(why)
                | StepResult::Unknown(why),
                StepKind::TryToWake,
            ) => {
                self.fail(&step, format!("it could not {about}: {why}"));
                self.begin(at + 1);
            }
            (StepResult::Refused(why), _) => self.retry(&step, why, true),
            (StepResult::PreconditionFailed(why) | StepResult::NotSent(why) | StepResult::Unknown(why), _) => {
                self.retry(&step, why, false)
            }
        }
    }

    /// The last goal is the one that counts.
    fn goal(&self) -> Option<&Goal> {
        let Op::Wait { goal, .. } = &self.plan.steps().last()?.op else { return None };
        Some(goal)
    }

    /// Goes on until it has to wait. `is_free` says whether a step's object is clear of other plans' requests.
    pub fn advance(
        &mut self,
        graph: &SubjectGraph,
        judge: &dyn PolicyLookup,
        is_free: impl Fn(&Step) -> bool,
    ) -> Option<Operation> {
        loop {
            let step = self.step()?;
            let is_met =
                |goal: &Goal| goal::is_met(goal, &self.plan.proposal, graph, judge).filter(|_| !self.run.is_orphaned);
            let Op::Wait { goal, within } = &step.op else {
                self.run.due.filter(|due| *due <= self.now)?;
                if self.run.is_abandoned {
                    self.call_off(format!(
                        "it did not {}: {}",
                        step.about,
                        self.run.trouble.as_deref().unwrap_or_default()
                    ));
                    return None;
                }
                if step.duty == StepKind::Wake && self.run.tries > 0 && self.goal().and_then(is_met) == Some(true) {
                    self.end(Outcome::Helped, "its producer woke by other means".into());
                    return None;
                }
                if self.is_stopping && step.duty == StepKind::Change && !self.run.is_sent {
                    self.call_off(format!("it did not {}: unwedge is stopping", step.about));
                    return None;
                }
                // A pool may only be out of sight, as when its source is renamed. A deletion shows in the step's reply.
                let grace = if step.duty == StepKind::Wake { Duration::ZERO } else { ORPHAN_GRACE };
                if self.run.tries > 0 && self.run.is_orphaned && after(self.run.since, grace) <= self.now {
                    self.end(Outcome::Failed, format!("its subject went away before it could {}", step.about));
                    return None;
                }
                if !self.run.is_sent && !is_free(&step) {
                    self.run.due = Some(after(self.now, self.rules.retry));
                    return None;
                }
                self.run.due = None;
                let is_repeat = std::mem::replace(&mut self.run.is_sent, true) && step.duty == StepKind::Change;
                return Some(if is_repeat { Operation::Verify(step) } else { Operation::Run(step) });
            };
            let (at, deadline) = (self.run.step, after(self.run.since, *within));

            match (is_met(goal), matches!(goal, Goal::Released { .. })) {
                (met, true) if met == Some(true) || self.is_stopping || deadline <= self.now => self.begin(at + 1),
                (_, true) => return None,
                (Some(true), _) => {
                    self.record(LedgerEvent::StepDone { step: at + 1, about: step.about.clone(), saved: None });
                    self.end(Outcome::Helped, format!("it saw what it waited for in step {}", at + 1));
                }
                _ if self.run.is_orphaned => self.end(Outcome::Failed, "its subject went away meanwhile".into()),
                (Some(false), _) if deadline <= self.now => self.begin(at + 1),
                _ if after(deadline, BLIND_GRACE) <= self.now => {
                    self.end(Outcome::Failed, "it could not be seen whether it has helped".into());
                }
                _ => return None,
            }
        }
    }
}
