//! Decides the open plans, starts those that are allowed, and reports why the others wait.

use std::time::Duration;

use jiff::Timestamp;
use unwedge_model::{Hint, NoticeReason, Operation, Step, StepRequest, SubjectGraph};

use super::lookup::PolicyLookup;
use super::manager::PlanManager;
use crate::alerts::{AlertKey, PlanAlert};
use crate::decide::Decision;
use crate::ledger::{LedgerEvent, LedgerLine};
use crate::plan::{APPROVAL, Checks, Plan, Run};
use crate::refusal::Refusal;
use crate::time::after;

/// The pause before a confirmation is asked for again, when the engine had no time for it.
const CONFIRM_RETRY: Duration = Duration::from_secs(1);

/// What becomes of an open plan once it has been decided.
enum Next {
    Start,
    /// With no refusal, it waits for a check or has no steps to run.
    StayOpen(Vec<Refusal>),
}

impl PlanManager {
    /// Decides the plans whose input has changed. Returns whether that leaves work for [`PlanManager::advance`].
    pub fn start_allowed(&mut self, graph: &SubjectGraph, policies: &dyn PolicyLookup, now: Timestamp) -> bool {
        while self.timers.first().is_some_and(|(at, _)| *at <= now)
            && let Some((_, id)) = self.timers.pop_first()
        {
            self.dirty.insert(id);
        }
        let mut subjects: Vec<_> = std::mem::take(&mut self.dirty).into_iter().collect();
        // The next probe is on the subject that has had the fewest plans and, among those, has waited longest.
        subjects.sort_by_cached_key(|id| {
            let earlier_plans = self.started.iter().filter(|plan| plan.proposal.subject.id == *id).count();
            let opened = self.open.get(id).and_then(|plans| plans.iter().map(|plan| plan.opened).min());
            (earlier_plans, opened)
        });

        let started_before = self.started.len();
        for id in subjects {
            let mut still_open = Vec::new();
            for plan in self.open.remove(&id).unwrap_or_default() {
                still_open.extend(self.decide_plan(plan, graph, policies, now));
            }
            if !still_open.is_empty() {
                self.open.insert(id, still_open);
            }
        }
        let has_started = self.started.len() > started_before;
        if has_started {
            self.mark_all_dirty();
        }

        for delivery in self.alerts.flush(&self.rules, now) {
            let event =
                LedgerEvent::Notified { notice: delivery.notice.id.clone(), title: delivery.notice.title.clone() };
            self.unsaved.records.push(LedgerLine { at: now, event, proven_by: None, about: None });
            self.unsaved.notices.push(delivery);
        }
        has_started || !self.replies.is_empty()
    }

    /// Gives the plan back unless it has started.
    fn decide_plan(
        &mut self,
        mut plan: Plan,
        graph: &SubjectGraph,
        policies: &dyn PolicyLookup,
        now: Timestamp,
    ) -> Option<Plan> {
        if !plan.is_current {
            return Some(plan);
        }
        let old_refusals = plan.refusals.clone();
        let old_reported = plan.reported.clone();
        let was_approved = plan.approval.is_some();

        if plan.approval.as_ref().is_some_and(|approval| approval.until <= now) {
            self.unsaved.records.push(LedgerLine::of(&plan, LedgerEvent::ApprovalExpired, now));
            plan.approval = None;
            plan.clear_reported(APPROVAL);
        }
        if plan.recheck_at.is_some_and(|at| at <= now) {
            plan.recheck_at = None;
            plan.checks = Checks::default();
        }
        match self.decide_with_checks(&mut plan, graph, policies, now) {
            Next::StayOpen(refusals) => plan.refusals = refusals,
            Next::Start => {
                self.start(plan, now);
                return None;
            }
        }
        self.back_off_failed_checks(&mut plan, now);

        let expiries = plan.refusals.iter().filter_map(Refusal::until).chain(plan.recheck_at);
        let approval_expiry = plan.approval.as_ref().map(|approval| approval.until);
        if let Some(at) = expiries.chain(approval_expiry).filter(|at| now < *at).min() {
            self.timers.insert((at, plan.proposal.subject.id.clone()));
        }
        if plan.refusals != old_refusals || plan.refusals.is_empty() {
            self.record_refusals(&mut plan, now);
            self.update_approval_alert(&mut plan, now);
            self.alert_repeated_failure(&plan, graph, now);
        }
        if plan.refusals != old_refusals || plan.reported != old_reported || plan.approval.is_some() != was_approved {
            self.unsaved.save_plan(&plan);
        }
        Some(plan)
    }

    /// Decides a plan, and runs or requests each check that the decision asks for.
    fn decide_with_checks(
        &mut self,
        plan: &mut Plan,
        graph: &SubjectGraph,
        policies: &dyn PolicyLookup,
        now: Timestamp,
    ) -> Next {
        loop {
            match self.decide(&plan.proposal, plan.approval.as_ref(), &plan.checks, graph, now) {
                Decision::Refuse(refusals) => return Next::StayOpen(refusals),
                Decision::Confirm => {
                    if plan.checks.live.is_none() && self.live_reads.contains_key(plan.proposal.source()) {
                        self.awaiting_read.insert(plan.proposal.subject.id.clone());
                        return Next::StayOpen(Vec::new());
                    }
                    plan.checks.confirmed = policies.confirms(&plan.proposal);
                    if plan.checks.confirmed.is_none() {
                        self.timers.insert((after(now, CONFIRM_RETRY), plan.proposal.subject.id.clone()));
                        return Next::StayOpen(Vec::new());
                    }
                }
                Decision::ReadLive => {
                    let source = plan.proposal.source().to_owned();
                    self.live_reads.insert(source.clone(), plan.id.clone());
                    let operation = Operation::Read(plan.proposal.procedure.clone().unwrap_or_default());
                    self.send(StepRequest { plan: plan.id.clone(), source, operation });
                    return Next::StayOpen(Vec::new());
                }
                Decision::Allow if plan.steps().is_empty() => return Next::StayOpen(Vec::new()),
                Decision::Allow => return Next::Start,
            }
        }
    }

    /// A check that has passed is good for this moment alone. One that has failed stands until its backoff ends.
    fn back_off_failed_checks(&mut self, plan: &mut Plan, now: Timestamp) {
        if !plan.refusals.iter().any(Refusal::is_failed_check) || plan.checks == Checks::default() {
            plan.checks = Checks::default();
        } else if plan.recheck_at.is_none() {
            plan.failed_checks += 1;
            plan.recheck_at = Some(after(now, self.rules.backoff(plan.failed_checks)));
        }
        // A person is told only of the second failure, since one may be transient.
        if plan.failed_checks >= 2
            && let [why @ Refusal::Unreachable { .. }] = &plan.refusals[..]
        {
            let text = format!("It is allowed, but {why}.");
            if plan.mark_reported("blocked") {
                let alert = PlanAlert { reason: NoticeReason::Attention, topic: "blocked", text, hints: Vec::new() };
                self.alerts.raise_for_plan(plan, alert, &self.rules, now);
            }
        }
    }

    /// Writes a ledger line if a reason is new, or if a suggestion is.
    fn record_refusals(&mut self, plan: &mut Plan, now: Timestamp) {
        // What else holds back a plan that has no grant is not worth a line.
        let is_granted = plan.is_granted();
        let notable = plan.refusals.iter().filter(|refusal| is_granted || refusal.is_about_grants());
        let reasons: Vec<_> = notable.map(Refusal::reason).collect();
        let mut has_new_reason = false;
        for reason in reasons {
            has_new_reason |= plan.mark_reported(&reason);
        }
        if has_new_reason {
            let refusals = plan.refusals.iter().map(Into::into).collect();
            self.unsaved.records.push(LedgerLine::of(plan, LedgerEvent::Refused { refusals }, now));
        }
        if plan.refusals.is_empty()
            && let Some(change) = plan.proposal.change.clone()
            && plan.mark_reported("suggested")
        {
            self.unsaved.records.push(LedgerLine::of(plan, LedgerEvent::Suggested { change }, now));
        }
    }

    /// Asks for approval once nothing else holds the plan back.
    fn update_approval_alert(&mut self, plan: &mut Plan, now: Timestamp) {
        if plan.refusals != [Refusal::NeedsApproval] {
            // A request that has not been sent yet is dropped, and made again when it is needed.
            if self.alerts.remove(&AlertKey::of_plan(plan, APPROVAL)) {
                plan.clear_reported(APPROVAL);
            }
        } else if plan.mark_reported(APPROVAL) {
            let steps: Vec<_> = plan.steps().iter().map(|step| &*step.about).collect();
            let hint =
                |verb: &str| Hint { about: format!("{verb} it"), command: format!("unwedge {verb} {}", plan.id) };
            let alert = PlanAlert {
                reason: NoticeReason::Approval,
                topic: APPROVAL,
                text: format!("{} It would {}.", plan.proposal.message, steps.join(", then ")),
                hints: vec![hint("approve"), hint("dismiss")],
            };
            self.alerts.raise_for_plan(plan, alert, &self.rules, now);
        }
    }

    /// Tells a person, once, that rule 7 has left the target to them.
    fn alert_repeated_failure(&mut self, plan: &Plan, graph: &SubjectGraph, now: Timestamp) {
        let Some(futile) = plan.refusals.iter().find(|refusal| matches!(refusal, Refusal::Futile { .. })) else {
            return;
        };
        if !plan.is_granted() || plan.refusals.iter().any(|refusal| matches!(refusal, Refusal::Silenced { .. })) {
            return;
        }
        let Some(target) = graph.find(&plan.proposal.target.id) else { return };
        // The mark goes on the last plan that failed, which outlasts this one.
        let is_earlier_try =
            |earlier: &&mut Plan| earlier.proposal.verb == plan.proposal.verb && earlier.was_on(&graph[target], graph);
        if let Some(last) = self.started.iter_mut().rfind(is_earlier_try)
            && last.mark_reported("futile")
        {
            self.unsaved.save_plan(last);
            let alert = PlanAlert {
                reason: NoticeReason::Attention,
                topic: "futile",
                text: format!("It is refused: {futile}."),
                hints: plan.steps().iter().filter_map(Step::hint).collect(),
            };
            self.alerts.raise_for_plan(plan, alert, &self.rules, now);
        }
    }

    fn start(&mut self, mut plan: Plan, now: Timestamp) {
        self.alerts.remove(&AlertKey::of_plan(&plan, APPROVAL));
        plan.refusals = Vec::new();
        plan.checks = Checks::default();
        plan.run = Some(Run { began: now, ..Run::default() });
        let steps = plan.steps().iter().map(|step| step.about.clone()).collect();
        self.unsaved.records.push(LedgerLine::of(&plan, LedgerEvent::Started { steps }, now));
        self.started.push(plan);
        self.with_runner(self.started.len() - 1, now, |runner| runner.begin(0));
    }
}
