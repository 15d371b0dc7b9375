//! The subjects that one policy has yet to judge. Each policy has its own, so a slow one delays only itself.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use indexmap::IndexSet;
use jiff::Timestamp;
use unwedge_model::{DependencyKey, Finding, Id, SubjectGraph};

use crate::cost::Cost;
use crate::evaluator::Evaluator;
use crate::pass::{Answer, Answers, Pass, Ticket};
use crate::policy::Policy;

/// A policy that is in force, with its work.
pub struct Queue {
    pub policy: Policy,
    pub cost: Cost,
    /// `None` while a pass has it.
    pub(crate) evaluator: Option<Evaluator>,
    suspension: Option<Finding>,
    waiting: IndexSet<Id>,
    running_pass: Option<RunningPass>,
    /// Whether its last pass ran out of time.
    was_cut_short: bool,
    /// While it is new, it has yet to be given the subjects from this id on.
    pub(crate) unswept_from: Option<Id>,
    /// About how many those are.
    pub(crate) unswept: usize,
}

struct RunningPass {
    ticket: Ticket,
    subjects: IndexSet<Id>,
    /// The keys that have changed since its copy of the graph was made.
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
            running_pass: None,
            was_cut_short: false,
            unswept_from: None,
            unswept: 0,
        }
    }

    /// How many subjects wait for its answer.
    pub fn behind(&self) -> usize {
        let running_pass = self.running_pass.iter().flat_map(|pass| &pass.subjects);
        self.unswept + self.waiting.len() + running_pass.filter(|id| !self.waiting.contains(*id)).count()
    }

    /// What stands for its findings, while it is suspended.
    pub fn suspension(&self, now: Timestamp) -> Option<&Finding> {
        self.suspension.as_ref().filter(|finding| finding.recheck > Some(now))
    }

    /// Whether a subject waits for its answer.
    pub fn owes(&self, id: &Id) -> bool {
        self.waiting.contains(id)
            || self.running_pass.as_ref().is_some_and(|pass| pass.subjects.contains(id))
            || self.unswept_from.as_ref().is_some_and(|from| id >= from)
    }

    pub(crate) fn is_new(&self) -> bool {
        self.unswept_from.is_some()
    }

    pub(crate) fn push(&mut self, id: &Id) {
        self.waiting.insert(id.clone());
    }

    pub(crate) fn note_changes(&mut self, dependencies: &BTreeSet<DependencyKey>) {
        if let Some(pass) = &mut self.running_pass {
            pass.changed.extend(dependencies);
        }
    }

    /// A pass over all that waits, unless one is under way.
    pub(crate) fn pass(
        &mut self,
        ticket: Ticket,
        graph: &Arc<SubjectGraph>,
        stays_warm: bool,
        now: Timestamp,
    ) -> Option<Pass> {
        if self.running_pass.is_some() {
            return None;
        }
        let mut subjects = std::mem::take(&mut self.waiting);
        let mut indexes = Vec::new();
        subjects.retain(|id| {
            let index = graph.find(id).filter(|&index| self.policy.covers(&graph[index]));
            indexes.extend(index);
            index.is_some()
        });
        if indexes.is_empty() {
            return None;
        }
        self.running_pass = Some(RunningPass { ticket, subjects, changed: HashSet::new() });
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

    pub(crate) fn is_running_pass(&self, ticket: Ticket) -> bool {
        self.running_pass.as_ref().is_some_and(|pass| pass.ticket == ticket)
    }

    /// Takes a pass's answers. The subjects that it did not reach come first in the next pass, and those whose answers
    /// went out of date while it ran are queued again.
    pub(crate) fn finish_pass(&mut self, answers: Answers, now: Timestamp) -> Vec<Answer> {
        let Some(RunningPass { mut subjects, changed, .. }) = self.running_pass.take() else { return Vec::new() };
        let mut left = subjects.split_off(answers.all.len());
        self.was_cut_short = !left.is_empty();
        left.append(&mut self.waiting);
        for answer in &answers.all {
            let recheck = answer.finding.as_ref().and_then(|traced| traced.provenance.recheck);
            if recheck.is_some_and(|at| at <= now) || answer.dependencies.iter().any(|key| changed.contains(key)) {
                left.insert(answer.id.clone());
            }
        }
        self.waiting = left;
        let was_slow = self.cost.is_slow();
        self.cost.add(answers.cost);
        if self.cost.is_slow() && !was_slow {
            let policy = &*self.policy.manifest().name;
            let milliseconds = self.cost.per_call().as_millis() as u64;
            tracing::warn!(policy, milliseconds, "the policy is slow for each subject, so its findings may lag");
        }
        self.suspension = answers.evaluator.suspension();
        self.evaluator = Some(answers.evaluator);
        answers.all
    }

    pub(crate) fn is_idle_with_work(&self) -> bool {
        self.running_pass.is_none() && !self.waiting.is_empty()
    }
}
