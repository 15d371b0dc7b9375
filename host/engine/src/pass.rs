//! One policy's work on the subjects that are due. It owns all that it needs, so it can run on any thread.

use std::sync::Arc;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use unwedge_guard::PolicyGrants;
use unwedge_model::{Action, DependencyKey, Finding, Id, Kind, SubjectGraph, SubjectIndex};

use crate::policy::is_assumed;
use crate::{Cost, Evaluator};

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

/// What a pass came to.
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
    pub uid: Option<String>,
    pub said: Option<Box<(Finding, Grounds)>>,
    pub dependencies: Vec<DependencyKey>,
    /// Whether it read something that is out of sight.
    pub is_blind: bool,
}

/// How a finding came about, as far as the guard cares.
pub(crate) struct Grounds {
    pub author: Arc<PolicyGrants>,
    pub queried: bool,
    pub unproven: Vec<Action>,
    /// When its policy, or the proof of its actions, asks to be run again.
    pub recheck: Option<Timestamp>,
}

impl Pass {
    /// Its ticket.
    pub fn ticket(&self) -> Ticket {
        self.ticket
    }

    /// Runs it, for about as long as `within` if that is given. What is left comes up in the policy's next pass.
    pub fn run(self, within: Option<Duration>) -> Answers {
        let Self { ticket, mut evaluator, author, graph, indexes, now, .. } = self;
        let (began, mut cost) = (Instant::now(), Cost::default());
        let (mut all, mut to_prove) = (Vec::with_capacity(indexes.len()), Vec::new());
        evaluator.pass(&graph, &indexes, now, within.map(|length| began + length), |index, finding, reads| {
            (cost.calls, cost.fuel) = (cost.calls + 1, cost.fuel.saturating_add(reads.fuel));
            let is_blind = graph[index].stale || reads.stale.is_some();
            let mut dependencies = Vec::from_iter(reads.dependencies);
            if let Some(finding) = finding.as_ref().filter(|it| it.actions.iter().any(Action::is_change)) {
                dependencies.extend(guarded(&graph, index, finding));
                to_prove.extend((reads.assumed_time || is_assumed(finding)).then_some((all.len(), index)));
            }
            let said = finding.map(|finding| {
                let recheck = finding.recheck.filter(|at| *at > now);
                Box::new((
                    finding,
                    Grounds { author: author.clone(), queried: reads.query, unproven: Vec::new(), recheck },
                ))
            });
            all.push(Answer {
                id: graph[index].id.clone(),
                uid: graph[index].uid.clone(),
                said,
                dependencies,
                is_blind,
            });
        });
        for (at, index) in to_prove {
            let Some((finding, grounds)) = all[at].said.as_deref_mut() else { continue };
            let (unproven, recheck) = evaluator.unproven(finding, &graph, index, now);
            grounds.unproven = unproven;
            grounds.recheck = grounds.recheck.into_iter().chain(recheck.filter(|at| *at > now)).min();
            cost.calls += 1;
        }
        if !self.stays_warm {
            evaluator.forget();
        }
        Answers { ticket, evaluator, cost: Cost { time: began.elapsed(), ..cost }, all }
    }
}

/// What the guard and the adapters look at for a finding's changes, whatever its policy has read.
fn guarded(graph: &SubjectGraph, index: SubjectIndex, finding: &Finding) -> Vec<DependencyKey> {
    let targets = finding.actions.iter().filter_map(|action| graph.find(action.target.as_ref()?));
    let around = targets.chain([index]).flat_map(|index| graph.upwards(index)).map(|index| &graph[index]);
    let dependencies = around.flat_map(|subject| {
        let families =
            [Kind::Machine, Kind::Node, Kind::Prerequisite].map(|kind| DependencyKey::family(&subject.id, kind));
        families
            .into_iter()
            .chain([&subject.id].into_iter().chain(&subject.parent).map(|id| DependencyKey::subject(id)))
    });
    dependencies.collect()
}
