//! Keeps the open plans and the alerts in step with the findings.

use jiff::Timestamp;
use unwedge_model::{Finding, Id, Kind, NoticeItem, Subject, SubjectGraph, SubjectIndex, Verb, Verdict, source_of};

use super::goal;
use super::manager::PlanManager;
use crate::alerts::AlertKey;
use crate::decide::Decision;
use crate::ledger::{LedgerEvent, LedgerLine};
use crate::notices::{GONE, UNWATCHED, WITHDRAWN};
use crate::plan::{APPROVAL, Checks, Plan};
use crate::proposal::{PolicyResult, Proposal};
use crate::routing::{Audience, chosen_labels};

fn withdrawn() -> Finding {
    Finding::new(Verdict::Ok, WITHDRAWN, "The policy no longer says anything about it.")
}

impl PlanManager {
    /// Takes all that the policies say about one subject now. The `awaited` policies have yet to answer, so their
    /// plans and alerts stay as they are.
    pub fn on_findings(
        &mut self,
        graph: &SubjectGraph,
        index: SubjectIndex,
        results: &[PolicyResult<'_>],
        awaited: &[&str],
        now: Timestamp,
    ) {
        self.follow_renamed_source(graph, index);
        let subject = &graph[index];
        // A recreated object with the same name must not count as the result of a plan on its predecessor.
        let is_recreated =
            self.running().any(|plan| plan.proposal.target.id == subject.id && plan.proposal.target.uid != subject.uid);
        if subject.kind == Kind::Prerequisite || !is_recreated {
            self.set_orphaned(&subject.id, false);
        }

        let mut old_plans = self.open.remove(&subject.id).unwrap_or_default();
        let mut plans: Vec<Plan> = Vec::new();
        let mut notifying = Vec::new();
        for result in results {
            for proposed in &result.actions {
                let proposal = Proposal::new(graph, index, result, proposed);
                match Verb::named(&proposal.verb) {
                    Some(Verb::Notify)
                        if self.decide(&proposal, None, &Checks::default(), graph, now) == Decision::Allow =>
                    {
                        notifying.push(&*result.author.policy);
                        continue;
                    }
                    // `deny` has a meaning only for an admission request.
                    Some(Verb::Deny) => continue,
                    Some(Verb::Suggest) if proposal.change.is_none() => continue,
                    _ => {}
                }
                if self.running().any(|plan| plan.proposal.is_same_action(&proposal)) {
                    continue;
                }
                let fingerprint = proposal.fingerprint();
                if plans.iter().all(|plan| plan.fingerprint != fingerprint) {
                    let existing = old_plans.extract_if(.., |plan| plan.fingerprint == fingerprint).next();
                    plans.push(self.open_or_update(existing, proposal, fingerprint, subject, now));
                }
            }
        }
        for plan in old_plans {
            if awaited.contains(&&*plan.proposal.author.policy) {
                plans.push(plan);
            } else {
                self.withdraw(&plan, now);
            }
        }
        if !plans.is_empty() {
            self.open.insert(subject.id.clone(), plans);
            self.dirty.insert(subject.id.clone());
        }

        let mut policies = self.alerts.policies_on(&subject.id);
        policies.extend(notifying.iter().map(|&policy| policy.to_owned()));
        for policy in policies.iter().map(String::as_str).filter(|policy| !awaited.contains(policy)) {
            let result = results.iter().find(|result| result.author.policy == policy);
            self.update_alert(graph, index, policy, result, notifying.contains(&policy), now);
        }
    }

    /// Withdraws a subject's open plans and ends its alerts.
    pub fn on_subject_deleted(&mut self, id: &Id, now: Timestamp) {
        for plan in self.open.remove(id).unwrap_or_default() {
            self.withdraw(&plan, now);
        }
        let end = if self.rules.sources.as_ref().is_none_or(|sources| sources.contains_key(source_of(id))) {
            Finding::new(Verdict::Ok, GONE, "It was deleted.")
        } else {
            Finding::new(Verdict::Ok, UNWATCHED, "Its source is no longer in the config.")
        };
        for policy in self.alerts.policies_on(id) {
            self.alerts.resolve(&AlertKey { subject: id.clone(), name: policy }, &end, &self.rules, now);
        }
        self.set_orphaned(id, true);
    }

    fn open_or_update(
        &mut self,
        existing: Option<Plan>,
        proposal: Proposal,
        fingerprint: String,
        subject: &Subject,
        now: Timestamp,
    ) -> Plan {
        let audience = Audience::of(&self.rules.routes, subject, proposal.author.tenant.as_ref());
        let is_unchanged = existing.as_ref().is_some_and(|plan| plan.proposal == proposal && plan.audience == audience);
        let plan = match existing {
            Some(plan) => Plan { proposal, is_current: true, ..plan },
            None => {
                self.serial += 1;
                Plan::open(proposal, fingerprint, now, self.serial)
            }
        };
        let plan = Plan { audience, labels: chosen_labels(&self.rules.notice_labels, subject), ..plan };
        if !is_unchanged {
            self.unsaved.save_plan(&plan);
        }
        plan
    }

    fn withdraw(&mut self, plan: &Plan, now: Timestamp) {
        self.unsaved.delete_plan(plan);
        self.alerts.remove(&AlertKey::of_plan(plan, APPROVAL));
        // A withdrawal is worth a line only if a person may be waiting for the plan.
        if plan.approval.is_some() || plan.has_reported(APPROVAL) {
            self.unsaved.records.push(LedgerLine::of(plan, LedgerEvent::Withdrawn, now));
        }
    }

    /// Raises, mutes or ends one policy's alert on a subject.
    fn update_alert(
        &mut self,
        graph: &SubjectGraph,
        index: SubjectIndex,
        policy: &str,
        result: Option<&PolicyResult<'_>>,
        may_notify: bool,
        now: Timestamp,
    ) {
        let subject = &graph[index];
        let key = AlertKey { subject: subject.id.clone(), name: policy.into() };
        let verdict = result.map_or(Verdict::Ok, |result| result.finding.verdict);

        if self.controls.silence(graph, index, policy, now).is_some() {
            if matches!(verdict, Verdict::Ok | Verdict::Waiting) {
                self.alerts.resolve_quietly(
                    &key,
                    result.map_or(&withdrawn(), |result| result.finding),
                    &self.rules,
                    now,
                );
            } else {
                self.alerts.mute(&key);
            }
            return;
        }
        // What a running plan does to its subject on the way, such as scaling it to zero, must not change the alert.
        if self.alerts.get(&key).is_some() && self.running().any(|plan| plan.proposal.subject.id == subject.id) {
            return;
        }
        match (result, verdict) {
            (Some(result), _) if may_notify => {
                let item = NoticeItem::of(subject.into(), policy, result.finding, result.hints.clone());
                let item = NoticeItem { labels: chosen_labels(&self.rules.notice_labels, subject), ..item };
                let audience = Audience::of(&self.rules.routes, subject, result.author.tenant.as_ref());
                self.alerts.raise(item, audience, &self.rules, now);
            }
            // A fault that cannot be seen has not recovered.
            (_, Verdict::Unknown | Verdict::Error) => {}
            (None, _) | (_, Verdict::Waiting) if subject.stale || subject.doubt.is_some() => {}
            (Some(result), Verdict::Ok | Verdict::Waiting) => {
                self.alerts.resolve(&key, result.finding, &self.rules, now)
            }
            (Some(_), _) => self.alerts.mute(&key),
            (None, _) => self.alerts.resolve(&key, &withdrawn(), &self.rules, now),
        }
    }

    /// Records whether a subject is gone, in each running plan whose result would show on that subject.
    fn set_orphaned(&mut self, id: &Id, is_orphaned: bool) {
        for plan in self.started.iter_mut().filter(|plan| plan.is_running()) {
            if plan.final_goal().is_some_and(|goal| goal::subject_of(goal, &plan.proposal) == id)
                && let Some(run) = &mut plan.run
                && run.is_orphaned != is_orphaned
            {
                run.is_orphaned = is_orphaned;
                self.unsaved.save_plan(plan);
            }
        }
    }
}
