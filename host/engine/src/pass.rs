//! One policy's work on the subjects that are due. It owns all that it needs, so it can run on any thread.

use std::sync::Arc;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use unwedge_guard::PolicyGrants;
use unwedge_model::{Action, DependencyKey, Finding, Id, Kind, Subject, SubjectGraph, SubjectIndex, Text};

use crate::cost::Cost;
use crate::evaluator::Evaluator;
use crate::policy::is_assumed;
use crate::subject_findings::{Provenance, TracedFinding};

/// Work that the engine hands out. Its [`Answers`] have to be given back.
pub struct Pass {
    /// Whether its policy is slow or behind, so that the others should not wait for it.
    pub is_slow: bool,
    pub(crate) ticket: Ticket,
    pub(crate) evaluator: Evaluator,
    pub(crate) author: Arc<PolicyGrants>,
    pub(crate) stays_warm: bool,
    pub(crate) graph: Arc<SubjectGraph>,
    pub(crate) indexes: Vec<SubjectIndex>,
    pub(crate) now: Timestamp,
}

/// Tells one pass from every other.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ticket(pub(crate) u64);

/// The result of a pass.
pub struct Answers {
    /// The ticket of its pass.
    pub ticket: Ticket,
    pub(crate) evaluator: Evaluator,
    pub(crate) cost: Cost,
    /// For the subjects that it got to, in order.
    pub(crate) all: Vec<Answer>,
}

pub(crate) struct Answer {
    pub id: Id,
    pub uid: Option<Text>,
    pub finding: Option<Box<TracedFinding>>,
    pub dependencies: Vec<DependencyKey>,
    /// Whether its subject, or another that the policy read, is stale.
    pub read_stale: bool,
}

impl Pass {
    pub fn ticket(&self) -> Ticket {
        self.ticket
    }

    /// Runs it, for about as long as `within` if that is given. What is left comes up in the policy's next pass.
    pub fn run(self, within: Option<Duration>) -> Answers {
        let Self { ticket, mut evaluator, author, graph, indexes, now, .. } = self;
        let began = Instant::now();
        let mut cost = Cost::default();
        let mut all = Vec::with_capacity(indexes.len());
        // The positions of the answers that propose a change after reading an assumed time.
        let mut to_prove = Vec::new();
        evaluator.pass(&graph, &indexes, now, within.map(|length| began + length), |index, finding, reads| {
            let subject = &graph[index];
            cost.calls += 1;
            cost.fuel = cost.fuel.saturating_add(reads.fuel);
            let mut dependencies = Vec::from_iter(reads.dependencies);
            if let Some(finding) = &finding
                && finding.actions.iter().any(Action::is_change)
            {
                dependencies.extend(guard_dependencies(&graph, index, finding));
                if reads.assumed_time || is_assumed(finding) {
                    to_prove.push(all.len());
                }
            }
            let finding = finding.map(|finding| {
                let recheck = finding.recheck.filter(|at| *at > now);
                let provenance =
                    Provenance { author: author.clone(), queried: reads.query, unproven: Vec::new(), recheck };
                Box::new(TracedFinding { finding, provenance })
            });
            let read_stale = subject.stale || reads.stale.is_some();
            all.push(Answer { id: subject.id.clone(), uid: subject.uid.clone(), finding, dependencies, read_stale });
        });
        for position in to_prove {
            let Some(traced) = &mut all[position].finding else { continue };
            evaluator.prove(traced, &graph, indexes[position], now);
            cost.calls += 1;
        }
        if !self.stays_warm {
            evaluator.forget();
        }
        Answers { ticket, evaluator, cost: Cost { time: began.elapsed(), ..cost }, all }
    }
}

/// What the guard and the adapters look at for a finding's changes, whatever its policy has read.
fn guard_dependencies(graph: &SubjectGraph, index: SubjectIndex, finding: &Finding) -> Vec<DependencyKey> {
    let targets = finding.actions.iter().filter_map(|action| graph.find(action.target.as_ref()?));
    let mut dependencies = Vec::new();
    for involved in targets.chain([index]).flat_map(|index| graph.upwards(index)) {
        let Subject { id, parent, .. } = &graph[involved];
        dependencies
            .extend([Kind::Machine, Kind::Node, Kind::Prerequisite].map(|kind| DependencyKey::family(id, kind)));
        dependencies.push(DependencyKey::subject(id));
        if let Some(parent) = parent {
            dependencies.push(DependencyKey::subject(parent));
        }
    }
    dependencies
}
