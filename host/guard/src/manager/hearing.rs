//! Keeps the open plans and the alerts in step with the findings.

use jiff::Timestamp;
use unwedge_model::{Action, Finding, Id, Kind, NoticeItem, Op, SubjectGraph, SubjectIndex, Verb, Verdict, source_of};
use unwedge_providers::next_hints;

use super::PlanManager;
use crate::notices::{GONE, Notices, UNWATCHED, WITHDRAWN};
use crate::{Checks, Decision, LedgerEvent, LedgerLine, Plan, PolicyResult, Proposal, decide, goal};

/// No rule needs more, and each costs a decision.
const MOST_ACTIONS: usize = 16;

impl PlanManager {
    /// Takes all that the policies say about one subject now. The `awaited` policies have yet to answer.
    pub fn hear(
        &mut self,
        graph: &SubjectGraph,
        index: SubjectIndex,
        said: &[PolicyResult<'_>],
        awaited: &[&str],
        now: Timestamp,
    ) {
        self.follow_renamed_source(graph, index);
        let id = &graph[index].id;
        // A namesake shows nothing of a plan on its predecessor.
        let is_successor = |plan: &Plan| {
            plan.is_running() && plan.proposal.target.id == *id && plan.proposal.target.uid != graph[index].uid
        };
        if graph[index].kind == Kind::Prerequisite || !self.started.iter().any(is_successor) {
            self.set_orphaned(id, false);
        }
        let mut before = self.open.remove(id).unwrap_or_default();
        let (mut plans, mut notifying) = (Vec::<Plan>::new(), Vec::new());
        for (said, action) in said.iter().flat_map(|said| actions(said.finding).map(move |action| (said, action))) {
            let Some(proposal) = Proposal::new(graph, index, *said, action, &self.rules) else { continue };
            let is_allowed = || decide(&self.case(&proposal, &Checks::default(), graph, now)) == Decision::Allow;
            match Verb::named(&action.verb) {
                Some(Verb::Notify) if is_allowed() => notifying.push(&*said.author.policy),
                // It has a meaning only for an admission request.
                Some(Verb::Deny) => {}
                Some(Verb::Suggest) if action.change.is_none() => {}
                _ if self.is_under_way(&proposal) => {}
                _ => {
                    let fingerprint = proposal.fingerprint();
                    if plans.iter().all(|plan| plan.fingerprint != fingerprint) {
                        let known = before.extract_if(.., |plan| plan.fingerprint == fingerprint).next();
                        plans.push(self.renew(known, proposal, fingerprint, now));
                    }
                }
            }
        }
        plans.extend(before.extract_if(.., |plan| awaited.contains(&&*plan.proposal.author.policy)));
        before.iter().for_each(|plan| self.withdraw(plan, now));
        if !plans.is_empty() {
            self.open.insert(id.clone(), plans);
            self.dirty.insert(id.clone());
        }
        self.hear_alerts(graph, index, said, &notifying, awaited, now);
    }

    fn is_under_way(&self, proposal: &Proposal) -> bool {
        let gist =
            |it: &'_ Proposal| (it.author.policy.clone(), it.subject.id.clone(), it.verb.clone(), it.target.id.clone());
        self.started.iter().any(|plan| plan.is_running() && gist(&plan.proposal) == gist(proposal))
    }

    fn renew(&mut self, known: Option<Plan>, proposal: Proposal, fingerprint: String, now: Timestamp) -> Plan {
        let is_same = known.as_ref().is_some_and(|plan| plan.proposal == proposal);
        self.serial += u64::from(known.is_none());
        let plan = match known {
            Some(plan) => Plan { proposal, is_heard: true, ..plan },
            None => Plan::open(proposal, fingerprint, now, self.serial),
        };
        if !is_same {
            self.unsaved.keep(&plan);
        }
        plan
    }

    fn withdraw(&mut self, plan: &Plan, now: Timestamp) {
        self.unsaved.forget(plan);
        self.notices.forget(&Notices::key_of(plan, "approval"));
        // It matters only where a person may be waiting for it.
        if plan.approval.is_some() || plan.noted.iter().any(|matter| matter == "approval") {
            self.unsaved.records.push(LedgerLine::of(plan, LedgerEvent::Withdrawn, now));
        }
    }

    fn hear_alerts(
        &mut self,
        graph: &SubjectGraph,
        index: SubjectIndex,
        said: &[PolicyResult<'_>],
        notifying: &[&str],
        awaited: &[&str],
        now: Timestamp,
    ) {
        let subject = &graph[index];
        let mut policies = self.notices.policies_on(&subject.id);
        policies.extend(notifying.iter().map(|&policy| policy.to_owned()));
        for key in
            policies.into_iter().filter(|it| !awaited.contains(&&**it)).map(|policy| (subject.id.clone(), policy))
        {
            let finding = said.iter().find(|said| said.author.policy == key.1).map(|said| said.finding);
            let is_silenced = self.controls.silence(graph, index, &key.1, now).is_some();
            // What a plan does to its subject on the way, such as scaling it to zero, is no news.
            let is_treated =
                self.started.iter().any(|plan| plan.is_running() && plan.proposal.subject.id == subject.id);
            match (finding, finding.map_or(Verdict::Ok, |finding| finding.verdict)) {
                (_, Verdict::Ok | Verdict::Waiting) if is_silenced => _ = self.notices.forget(&key),
                _ if is_silenced => self.notices.mute(&key),
                _ if is_treated && self.notices.alerts.contains_key(&key) => {}
                (Some(finding), _) if notifying.contains(&&*key.1) => {
                    let item = NoticeItem::of(subject.into(), &key.1, finding, next_hints(graph, index, finding));
                    self.notices.raise(item, &self.rules, now);
                }
                // Not seeing a fault is not its end.
                (_, Verdict::Unknown | Verdict::Error) => {}
                (None, _) | (_, Verdict::Waiting) if subject.stale || subject.doubt.is_some() => {}
                (Some(finding), Verdict::Ok | Verdict::Waiting) => self.notices.clear(&key, finding, &self.rules, now),
                (Some(_), _) => self.notices.mute(&key),
                (None, _) => {
                    let ended = Finding::new(Verdict::Ok, WITHDRAWN, "The policy no longer says anything about it.");
                    self.notices.clear(&key, &ended, &self.rules, now);
                }
            }
        }
    }

    /// Takes word that a subject has gone.
    pub fn bury(&mut self, id: &Id, now: Timestamp) {
        self.open.remove(id).unwrap_or_default().iter().for_each(|plan| self.withdraw(plan, now));
        let end = match self.rules.sources.as_ref().is_none_or(|all| all.contains_key(source_of(id))) {
            true => Finding::new(Verdict::Ok, GONE, "It was deleted."),
            false => Finding::new(Verdict::Ok, UNWATCHED, "Its source is no longer in the config."),
        };
        for policy in self.notices.policies_on(id) {
            self.notices.clear(&(id.clone(), policy), &end, &self.rules, now);
        }
        self.set_orphaned(id, true);
    }

    /// Tells the running plans whose result a subject would show whether it is there.
    fn set_orphaned(&mut self, witness: &Id, is_orphaned: bool) {
        for plan in self.started.iter_mut().filter(|plan| plan.is_running()) {
            let Some(Op::Wait { goal, .. }) = plan.steps().last().map(|step| &step.op) else { continue };
            if goal::witness(goal, &plan.proposal) == witness
                && plan
                    .run
                    .as_mut()
                    .is_some_and(|run| std::mem::replace(&mut run.is_orphaned, is_orphaned) != is_orphaned)
            {
                self.unsaved.keep(plan);
            }
        }
    }
}

fn actions(finding: &Finding) -> impl Iterator<Item = &Action> {
    finding.actions.iter().take(MOST_ACTIONS)
}
