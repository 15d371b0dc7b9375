//! Puts open plans to the guard, and starts those that it allows.

use jiff::Timestamp;
use unwedge_model::{Hint, Id, NoticeReason, Operation, Step, StepRequest, SubjectGraph};

use super::{PlanManager, PolicyLookup};
use crate::notices::Notices;
use crate::{Checks, Decision, DecisionInput, LedgerEvent, LedgerLine, Plan, Refusal, Run, after, decide};

impl PlanManager {
    /// Decides what may have to be decided anew. True if that leaves more for [`PlanManager::advance`].
    pub fn sweep(&mut self, graph: &SubjectGraph, judge: &dyn PolicyLookup, now: Timestamp) -> bool {
        while let Some((_, id)) =
            self.timers.first().is_some_and(|(at, _)| *at <= now).then(|| self.timers.pop_first()).flatten()
        {
            self.dirty.insert(id);
        }
        let mut subjects: Vec<_> = std::mem::take(&mut self.dirty).into_iter().collect();
        // The next probe is one that has not had its turn, and the one that has waited longest.
        subjects.sort_by_cached_key(|id| {
            let turns = self.started.iter().filter(|plan| plan.proposal.subject.id == *id).count();
            (turns, self.open.get(id).and_then(|plans| plans.iter().map(|plan| plan.opened).min()))
        });
        let before = self.started.len();
        for id in subjects {
            let plans = self.open.remove(&id).unwrap_or_default();
            let left: Vec<_> =
                plans.into_iter().filter_map(|plan| self.consider(plan, &id, graph, judge, now)).collect();
            self.open.extend((!left.is_empty()).then_some((id, left)));
        }
        if self.started.len() > before {
            self.doubt_all();
        }
        for notice in self.notices.flush(&self.rules, now) {
            let event = LedgerEvent::Notified { notice: notice.id.clone(), title: notice.title.clone() };
            self.unsaved.records.push(LedgerLine { at: now, event, about: None });
            self.unsaved.notices.push(notice);
        }
        self.started.len() > before || !self.replies.is_empty()
    }

    /// Gives the plan back unless it has started.
    fn consider(
        &mut self,
        mut plan: Plan,
        id: &Id,
        graph: &SubjectGraph,
        judge: &dyn PolicyLookup,
        now: Timestamp,
    ) -> Option<Plan> {
        if !plan.is_heard {
            return Some(plan);
        }
        let before = (plan.refusals.clone(), plan.noted.clone(), plan.approval.is_some());
        if plan.approval.as_ref().is_some_and(|approval| approval.until <= now) {
            self.unsaved.records.push(LedgerLine::of(&plan, LedgerEvent::ApprovalExpired, now));
            plan.approval = None;
            plan.noted.retain(|matter| matter != "approval");
        }
        if plan.setback.1.take_if(|until| *until <= now).is_some() {
            plan.checks = Checks::default();
        }
        plan.refusals = loop {
            let case = DecisionInput {
                approval: plan.approval.as_ref(),
                ..self.case(&plan.proposal, &plan.checks, graph, now)
            };
            match decide(&case) {
                Decision::Refuse(refusals) => break refusals,
                Decision::Confirm
                    if plan.checks.live.is_none() && self.reading.contains_key(plan.proposal.source()) =>
                {
                    self.queued.insert(id.clone());
                    break Vec::new();
                }
                Decision::Confirm => {
                    plan.checks.confirmed = judge.confirms(&plan.proposal);
                    if plan.checks.confirmed.is_none() {
                        self.timers.insert((after(now, std::time::Duration::from_secs(1)), id.clone()));
                        break Vec::new();
                    }
                }
                Decision::ReadLive => {
                    let source = plan.proposal.source().to_owned();
                    self.reading.insert(source.clone(), plan.id.clone());
                    let work = Operation::Read(plan.proposal.procedure.clone().unwrap_or_default());
                    self.send(StepRequest { plan: plan.id.clone(), source, work });
                    break Vec::new();
                }
                Decision::Allow if plan.steps().is_empty() => break Vec::new(),
                Decision::Allow => {
                    self.start(plan, now);
                    return None;
                }
            }
        };
        // A check that has passed is good for this moment alone. One that has failed stands for a while.
        if !plan.refusals.iter().any(is_of_a_check) || plan.checks == Checks::default() {
            plan.checks = Checks::default();
        } else if plan.setback.1.is_none() {
            plan.setback = (plan.setback.0 + 1, Some(after(now, self.rules.backoff(plan.setback.0 + 1))));
        }
        // Twice, since once may be a hiccup.
        if let ([why @ Refusal::Unreachable { .. }], 2..) = (&plan.refusals.clone()[..], plan.setback.0)
            && plan.note("blocked")
        {
            self.notices.tell(
                &plan,
                (NoticeReason::Attention, "blocked"),
                &format!("It is allowed, but {why}."),
                Vec::new(),
                &self.rules,
                now,
            );
        }
        let lapses = plan.refusals.iter().filter_map(Refusal::until).chain(plan.setback.1);
        let wake = lapses.chain(plan.approval.as_ref().map(|approval| approval.until)).filter(|at| now < *at).min();
        self.timers.extend(wake.map(|at| (at, id.clone())));
        if plan.refusals != before.0 || plan.refusals.is_empty() {
            self.make_known(&mut plan, graph, now);
        }
        if before != (plan.refusals.clone(), plan.noted.clone(), plan.approval.is_some()) {
            self.unsaved.keep(&plan);
        }
        Some(plan)
    }

    fn make_known(&mut self, plan: &mut Plan, graph: &SubjectGraph, now: Timestamp) {
        let reasons: Vec<_> = plan.refusals.iter().map(Refusal::reason).collect();
        // What holds back a plan that has no grant anyway is not worth a line.
        let is_granted = plan.refusals.iter().all(|it| it.rule() > 2 || *it == Refusal::NeedsApproval);
        let telling = plan.refusals.iter().map(|it| is_granted || it.rule() <= 2).collect::<Vec<_>>();
        if reasons.iter().zip(telling).filter(|(reason, tells)| *tells && plan.note(reason)).count() > 0 {
            let refusals = plan.refusals.iter().map(Into::into).collect();
            self.unsaved.records.push(LedgerLine::of(plan, LedgerEvent::Refused { refusals }, now));
        }
        if let (Some(change), true) = (plan.proposal.change.clone(), plan.refusals.is_empty())
            && plan.note("suggested")
        {
            self.unsaved.records.push(LedgerLine::of(plan, LedgerEvent::Suggested { change }, now));
        }
        if plan.refusals != [Refusal::NeedsApproval] {
            // One that has not gone out yet is asked again when there is reason to.
            if self.notices.forget(&Notices::key_of(plan, "approval")) {
                plan.noted.retain(|matter| matter != "approval");
            }
        } else if plan.note("approval") {
            let steps: Vec<_> = plan.steps().iter().map(|step| &*step.about).collect();
            let text = format!("{} It would {}.", plan.proposal.message, steps.join(", then "));
            let hint =
                |verb: &str| Hint { about: format!("{verb} it"), command: format!("unwedge {verb} {}", plan.id) };
            self.notices.tell(
                plan,
                (NoticeReason::Approval, "approval"),
                &text,
                vec![hint("approve"), hint("dismiss")],
                &self.rules,
                now,
            );
        }
        let is_silenced = plan.refusals.iter().any(|it| matches!(it, Refusal::Silenced { .. }));
        if let Some(futile) = plan.refusals.iter().find(|it| it.rule() == 7).filter(|_| is_granted && !is_silenced) {
            // Noted on the last failure, which outlasts this plan.
            let target = graph.find(&plan.proposal.target.id).map(|index| &graph[index]);
            let is_alike = |it: &&mut Plan| {
                it.proposal.verb == plan.proposal.verb && target.is_some_and(|on| it.was_on(on, graph))
            };
            if let Some(last) = self.started.iter_mut().rfind(is_alike)
                && last.note("futile")
            {
                self.unsaved.keep(last);
                let (text, next) =
                    (format!("It is refused: {futile}."), plan.steps().iter().filter_map(Step::hint).collect());
                self.notices.tell(plan, (NoticeReason::Attention, "futile"), &text, next, &self.rules, now);
            }
        }
    }

    fn start(&mut self, mut plan: Plan, now: Timestamp) {
        self.notices.forget(&Notices::key_of(&plan, "approval"));
        (plan.refusals, plan.checks, plan.run) =
            (Vec::new(), Checks::default(), Some(Run { began: now, ..Run::default() }));
        let steps = plan.steps().iter().map(|step| step.about.clone()).collect();
        self.unsaved.records.push(LedgerLine::of(&plan, LedgerEvent::Started { steps }, now));
        self.started.push(plan);
        self.turn(self.started.len() - 1, now, |turn| turn.begin(0));
    }
}

fn is_of_a_check(refusal: &Refusal) -> bool {
    matches!(refusal, Refusal::Unconfirmed | Refusal::TargetChanged { .. } | Refusal::Unreachable { .. })
}
