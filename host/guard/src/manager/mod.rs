//! Every plan, from its proposal to its end.

mod hearing;
mod operating;
mod running;
mod sharing;
mod starting;

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
pub use operating::NotOpen;
use serde::{Deserialize, Serialize};
use unwedge_model::{
    Finding, Id, Notice, NoticeItem, PastAction, StepReply, StepRequest, Subject, SubjectGraph, SubjectIndex,
};

use crate::notices::{Alert, Notices};
use crate::{Checks, Controls, DecisionInput, LedgerLine, PeerPlan, Plan, Proposal, Rules};

/// The policies, as the desk needs them.
pub trait PolicyLookup {
    /// What a policy says about a subject now. The outer `None` is a policy that does not judge it.
    fn finding(&self, policy: &str, subject: SubjectIndex) -> Option<Option<&Finding>>;

    /// Whether a fresh instance, shown no assumed time, proposes the same. `None` if there is no time to ask now.
    fn confirms(&self, proposal: &Proposal) -> Option<bool>;
}

/// What the policies have to be asked again, because of something that happened here.
#[derive(Debug, Default)]
pub struct Requeue {
    /// The subjects of plans that have ended.
    pub subjects: BTreeSet<Id>,
    /// The lineages whose past actions have changed.
    pub lineages: BTreeSet<Id>,
    /// Whether it is every subject that has a finding.
    pub all: bool,
}

/// One thing that the desk remembers. The store keeps it as JSON.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PersistedState(Kept);

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Kept {
    Plan(Box<Plan>),
    Alert(Box<Alert>),
    Controls(Controls),
}

/// What has to be stored before an [`StepRequest`] is passed on.
#[derive(Debug, Default)]
pub struct Unsaved {
    /// By key. `None` is something to forget.
    pub state: BTreeMap<String, Option<PersistedState>>,
    /// For the ledger.
    pub records: Vec<LedgerLine>,
    /// For the outbox.
    pub notices: Vec<Notice>,
}

impl Unsaved {
    fn keep(&mut self, plan: &Plan) {
        self.state.insert(format!("plan {}", plan.id), Some(PersistedState(Kept::Plan(plan.clone().into()))));
    }

    fn forget(&mut self, plan: &Plan) {
        self.state.insert(format!("plan {}", plan.id), None);
    }

    fn keep_controls(&mut self, controls: &Controls) {
        self.state.insert("controls".into(), Some(PersistedState(Kept::Controls(controls.clone()))));
    }
}

/// The plans, with what operators have said about them and what people have been told.
#[derive(Default)]
pub struct PlanManager {
    rules: Rules,
    controls: Controls,
    halt: Option<String>,
    is_stopping: bool,
    pretends: bool,
    /// Those that have not started, by subject.
    open: BTreeMap<Id, Vec<Plan>>,
    started: Vec<Plan>,
    /// Those of other shards.
    others: Vec<PeerPlan>,
    /// The subjects whose open plans have to be decided again, now and later.
    dirty: BTreeSet<Id>,
    timers: BTreeSet<(Timestamp, Id)>,
    /// The one plan of each source whose objects are being read.
    reading: BTreeMap<String, String>,
    /// The subjects that wait for that.
    queued: BTreeSet<Id>,
    notices: Notices,
    replies: Vec<(String, StepReply)>,
    orders: Vec<StepRequest>,
    requeue: Requeue,
    unsaved: Unsaved,
    serial: u64,
    clock: Timestamp,
}

impl PlanManager {
    /// A desk for a replay. Every check passes and every step counts as done, and nothing is sent.
    pub fn dry_run(rules: Rules) -> Self {
        Self { rules, pretends: true, ..Self::default() }
    }

    /// The desk as it was saved.
    pub fn restore(saved: Vec<PersistedState>, rules: Rules, now: Timestamp) -> Self {
        let mut manager = Self { rules, clock: now, ..Self::default() };
        for PersistedState(kept) in saved {
            match kept {
                Kept::Controls(controls) => manager.controls = controls,
                Kept::Alert(alert) => manager.notices.put(*alert, &manager.rules, now),
                Kept::Plan(plan) if plan.run.is_some() => manager.started.push(*plan),
                Kept::Plan(plan) => manager.open.entry(plan.proposal.subject.id.clone()).or_default().push(*plan),
            }
        }
        manager.started.sort_by_key(|plan| plan.run.as_ref().map(|run| run.began));
        for plan in manager.started.iter_mut().filter(|plan| plan.is_running()) {
            let steps = plan.steps().to_vec();
            plan.run.iter_mut().for_each(|run| run.resume(&steps, now));
        }
        manager.notices.unsaved.clear();
        manager
    }

    /// The rules in force.
    pub fn rules(&self) -> &Rules {
        &self.rules
    }

    /// Takes other rules. A plan that has started keeps its steps.
    pub fn configure(&mut self, rules: Rules) {
        self.requeue.all |= std::mem::replace(&mut self.rules, rules) != self.rules;
    }

    /// Says why the host can start nothing now, or that it can again.
    pub fn halt(&mut self, why: Option<&str>) {
        if self.halt.as_deref() != why {
            self.halt = why.map(Into::into);
            self.doubt_all();
        }
    }

    /// What operators have said.
    pub fn controls(&self) -> &Controls {
        &self.controls
    }

    /// The plans that have started, in that order, and then the others.
    pub fn plans(&self) -> impl Iterator<Item = &Plan> {
        self.started.iter().chain(self.open.values().flatten())
    }

    /// The findings that sinks have been told of and that still hold.
    pub fn alerts(&self) -> impl Iterator<Item = NoticeItem> {
        self.notices.holding()
    }

    /// The plans that have ended on a subject's lineage.
    pub fn past_actions(&self, subject: &Subject, graph: &SubjectGraph) -> Vec<PastAction> {
        self.started.iter().filter(|plan| plan.was_on(subject, graph)).filter_map(Plan::as_past).collect()
    }

    /// When it next has work without news.
    pub fn next_deadline(&self) -> Option<Timestamp> {
        let running = self.started.iter().filter(|plan| plan.is_running());
        let steps = running.filter_map(|plan| plan.run.as_ref()?.deadline(plan.steps(), self.clock));
        let silences = self.controls.silences.iter().map(|silence| silence.until);
        let all =
            steps.chain(silences).chain(self.timers.first().map(|(at, _)| *at)).chain(self.notices.next_deadline());
        // What fell due while the host was down is due now.
        all.min().map(|at| at.max(self.clock))
    }

    /// What has changed since this was last emptied.
    pub fn unsaved(&mut self) -> &mut Unsaved {
        for key in std::mem::take(&mut self.notices.unsaved) {
            let alert = self.notices.alerts.get(&key).map(|alert| PersistedState(Kept::Alert(alert.clone().into())));
            self.unsaved.state.insert(format!("alert {} {}", key.1, key.0), alert);
        }
        &mut self.unsaved
    }

    /// What the sources are to do. Each order needs a reply.
    pub fn take_requests(&mut self) -> Vec<StepRequest> {
        std::mem::take(&mut self.orders)
    }

    /// Takes a source's reply, which shows at the next [`PlanManager::advance`].
    pub fn reply(&mut self, plan: String, reply: StepReply) {
        self.replies.push((plan, reply));
    }

    fn doubt_all(&mut self) {
        self.dirty.extend(self.open.keys().cloned());
    }

    fn case<'a>(
        &'a self,
        proposal: &'a Proposal,
        checks: &'a Checks,
        graph: &'a SubjectGraph,
        now: Timestamp,
    ) -> DecisionInput<'a> {
        let halt = self.halt.as_deref().or(self.is_stopping.then_some("unwedge is stopping"));
        let (rules, controls, started) = (&self.rules, &self.controls, &self.started);
        DecisionInput {
            proposal,
            approval: None,
            checks,
            graph,
            rules,
            controls,
            started,
            others: &self.others,
            halt,
            now,
        }
    }
}
