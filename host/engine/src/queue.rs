//! The subjects that one policy has yet to judge. Each policy has its own, so a slow one delays only itself.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;
use std::time::Duration;

use indexmap::IndexSet;
use jiff::Timestamp;
use unwedge_model::{DependencyKey, Finding, Id, SubjectGraph};

use crate::pass::{Answer, Ticket};
use crate::{Answers, Evaluator, Pass, Policy};

/// A policy is slow if it takes longer than this for a subject, on average.
const SLOW_CALL: Duration = Duration::from_millis(5);
/// A first call starts an instance, so an average over less time than this shows nothing.
const TELLING_TIME: Duration = Duration::from_secs(1);

/// What a policy has used since it was loaded.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cost {
    /// Times that it was asked about a subject.
    pub calls: u64,
    /// Roughly, WebAssembly instructions.
    pub fuel: u64,
    /// Time on the wall clock.
    pub time: Duration,
}

impl Cost {
    /// The mean time of a call.
    pub fn per_call(&self) -> Duration {
        self.time.div_f64(self.calls.max(1) as f64)
    }

    /// Whether its calls take long enough to hold up a fleet.
    pub fn is_slow(&self) -> bool {
        self.time > TELLING_TIME && self.per_call() > SLOW_CALL
    }
}

/// A policy that is in force, with its work.
pub struct Queue {
    /// The policy.
    pub policy: Policy,
    /// What it has used.
    pub cost: Cost,
    /// `None` while a pass has it.
    pub(crate) evaluator: Option<Evaluator>,
    suspension: Option<Finding>,
    waiting: IndexSet<Id>,
    under_way: Option<UnderWay>,
    /// Whether its last pass ran out of time.
    was_cut_short: bool,
    /// Whether it has yet to be given every subject.
    pub(crate) is_new: bool,
}

struct UnderWay {
    ticket: Ticket,
    subjects: IndexSet<Id>,
    /// The topics that have changed since its copy of the world was made.
    changed: HashSet<DependencyKey>,
}

impl Queue {
    pub(crate) fn new(policy: Policy) -> Self {
        Self {
            evaluator: Some(Evaluator::new(&policy)),
            policy,
            cost: Cost::default(),
            suspension: None,
            waiting: IndexSet::new(),
            under_way: None,
            was_cut_short: false,
            is_new: false,
        }
    }

    /// How many subjects wait for its answer.
    pub fn behind(&self) -> usize {
        let under_way = self.under_way.iter().flat_map(|it| &it.subjects);
        self.waiting.len() + under_way.filter(|id| !self.waiting.contains(*id)).count()
    }

    /// What stands for its findings, while it is suspended.
    pub fn suspension(&self, now: Timestamp) -> Option<&Finding> {
        self.suspension.as_ref().filter(|it| it.recheck > Some(now))
    }

    /// Whether a subject waits for its answer.
    pub fn owes(&self, id: &Id) -> bool {
        self.waiting.contains(id) || self.under_way.as_ref().is_some_and(|it| it.subjects.contains(id))
    }

    pub(crate) fn push(&mut self, id: &Id) {
        self.waiting.insert(id.clone());
    }

    pub(crate) fn note_changes(&mut self, dependencies: &BTreeSet<DependencyKey>) {
        self.under_way.iter_mut().for_each(|it| it.changed.extend(dependencies));
    }

    /// A pass over all that waits, unless one is under way.
    pub(crate) fn pass(
        &mut self,
        ticket: Ticket,
        graph: &Arc<SubjectGraph>,
        stays_warm: bool,
        now: Timestamp,
    ) -> Option<Pass> {
        if self.under_way.is_some() {
            return None;
        }
        let (mut subjects, mut indexes) = (std::mem::take(&mut self.waiting), Vec::new());
        subjects.retain(|id| {
            let index = graph.find(id).filter(|&index| self.policy.covers(&graph[index]));
            indexes.extend(index);
            index.is_some()
        });
        if indexes.is_empty() {
            return None;
        }
        self.under_way = Some(UnderWay { ticket, subjects, changed: HashSet::new() });
        Some(Pass {
            is_slow: self.was_cut_short || self.cost.is_slow(),
            ticket,
            evaluator: self.evaluator.take().unwrap_or_else(|| Evaluator::new(&self.policy)),
            author: self.policy.author().clone(),
            stays_warm,
            graph: graph.clone(),
            indexes,
            now,
        })
    }

    pub(crate) fn has_given(&self, ticket: Ticket) -> bool {
        self.under_way.as_ref().is_some_and(|it| it.ticket == ticket)
    }

    /// Takes back a pass. What it did not get to comes first in the next, and what it has outlived is asked again.
    pub(crate) fn take_back(&mut self, answers: Answers, now: Timestamp) -> Vec<Answer> {
        let Some(UnderWay { mut subjects, changed, .. }) = self.under_way.take() else { return Vec::new() };
        let mut left = subjects.split_off(answers.all.len());
        self.was_cut_short = !left.is_empty();
        left.append(&mut self.waiting);
        let is_outdated = |it: &&Answer| {
            let is_overdue = it.said.as_ref().and_then(|said| said.1.recheck).is_some_and(|at| at <= now);
            is_overdue || it.dependencies.iter().any(|dependency| changed.contains(dependency))
        };
        left.extend(answers.all.iter().filter(is_outdated).map(|it| it.id.clone()));
        self.waiting = left;
        let (before, more) = (self.cost, answers.cost);
        self.cost = Cost {
            calls: before.calls + more.calls,
            fuel: before.fuel.saturating_add(more.fuel),
            time: before.time + more.time,
        };
        if self.cost.is_slow() && !before.is_slow() {
            let (policy, milliseconds) = (&*self.policy.manifest().name, self.cost.per_call().as_millis() as u64);
            tracing::warn!(policy, milliseconds, "the policy is slow for each subject, so its findings may lag");
        }
        (self.suspension, self.evaluator) = (answers.evaluator.suspension(), Some(answers.evaluator));
        answers.all
    }

    pub(crate) fn is_idle_with_work(&self) -> bool {
        self.under_way.is_none() && !self.waiting.is_empty()
    }
}
