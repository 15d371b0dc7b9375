use std::sync::Arc;

use jiff::Timestamp;
use unwedge_input::Diagnostic;
use unwedge_model::{Finding, Id, ObjectPaths, SubjectGraph, SubjectIndex};

use crate::policy::Policy;
use crate::queue::Queue;

/// How many policies keep their instance between passes. The rest of the sandbox's pool is for the calls under way.
pub(crate) const KEPT_WARM: usize = 256;

/// A set of policies, in order of name. No subject is covered by two of one name.
#[derive(Default)]
pub struct Policies {
    pub(crate) queues: Vec<Queue>,
}

/// A finding, with who said it about what.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Judgement {
    pub index: SubjectIndex,
    /// The name of the policy.
    pub policy: Arc<str>,
    pub finding: Finding,
}

impl Policies {
    /// Adds a policy whose name is not taken.
    pub fn add(&mut self, policy: Policy) -> Result<(), Diagnostic> {
        self.add_all(vec![policy])
    }

    /// Adds all of these or, if a name is taken, none.
    pub fn add_all(&mut self, new: Vec<Policy>) -> Result<(), Diagnostic> {
        for (at, manifest) in new.iter().map(Policy::manifest).enumerate() {
            if let Some(other) = self.iter().chain(&new[..at]).find(|other| other.manifest().name == manifest.name) {
                let message = format!("is also the name of a policy in {}", other.manifest().file);
                return Err(manifest.problem("/metadata/name", message, "rename one of the two"));
            }
        }
        self.extend(new);
        Ok(())
    }

    /// Puts the built-in policies below the others. Each judges the subjects that no manifest of its plugin matches.
    pub fn add_defaults(&mut self, defaults: Vec<Policy>) {
        let others: Vec<_> = self.iter().collect();
        let running: Vec<_> = defaults.into_iter().filter_map(|default| default.below(&others)).collect();
        self.extend(running);
    }

    fn extend(&mut self, new: Vec<Policy>) {
        self.queues.extend(new.into_iter().map(Queue::new));
        self.queues.sort_by(|a, b| a.policy.manifest().name.cmp(&b.policy.manifest().name));
    }

    /// Takes on another set. A policy that is in both keeps its instance, its queue and its suspension.
    pub(crate) fn replace(&mut self, new: Self) {
        let mut old = std::mem::replace(&mut self.queues, new.queues);
        for queue in &mut self.queues {
            match old.iter().position(|old| old.policy == queue.policy) {
                Some(at) => {
                    let policy = queue.policy.clone();
                    *queue = old.swap_remove(at);
                    queue.policy = policy;
                }
                None => queue.unswept_from = Some(Id::default()),
            }
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = &Policy> {
        self.queues.iter().map(|queue| &queue.policy)
    }

    /// Each policy with its work.
    pub fn queues(&self) -> &[Queue] {
        &self.queues
    }

    /// The paths of objects that any of them needs.
    pub fn paths(&self) -> ObjectPaths {
        self.iter().flat_map(|policy| policy.paths().list()).collect()
    }

    /// The same policies, for manifests that were never applied.
    pub fn linting(&self) -> Self {
        Self { queues: self.iter().map(|policy| Queue::new(policy.clone().linting())).collect() }
    }

    /// Their names, each once.
    pub fn names(&self) -> Vec<Arc<str>> {
        let mut names: Vec<_> = self.iter().map(|policy| policy.manifest().name.clone()).collect();
        names.dedup();
        names
    }

    /// Makes every call run in a fresh instance, or none.
    pub fn set_always_fresh(&mut self, is_always_fresh: bool) {
        for evaluator in self.queues.iter_mut().filter_map(|queue| queue.evaluator.as_mut()) {
            evaluator.is_always_fresh = is_always_fresh;
        }
    }

    /// Runs every policy on every subject that it covers. The result is in order of subject, then of policy.
    pub fn judge(&mut self, graph: &Arc<SubjectGraph>, now: Timestamp) -> Vec<Judgement> {
        let all: Vec<_> = graph.iter().map(|(index, _)| index).collect();
        let mut judgements = Vec::new();
        for (at, Queue { policy, evaluator, .. }) in self.queues.iter_mut().enumerate() {
            let Some(evaluator) = evaluator else { continue };
            let indexes = Vec::from_iter(all.iter().copied().filter(|&index| policy.covers(&graph[index])));
            evaluator.pass(graph, &indexes, now, None, |index, finding, _| {
                if let Some(finding) = finding {
                    judgements.push(Judgement { index, policy: policy.manifest().name.clone(), finding });
                }
            });
            if at >= KEPT_WARM {
                evaluator.forget();
            }
        }
        judgements.sort_by_cached_key(|judgement| &graph[judgement.index].id);
        judgements
    }
}
