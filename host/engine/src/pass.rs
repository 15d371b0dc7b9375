//! One policy's work on the subjects that are due. It owns all that it needs, so it can run on any thread.

use std::sync::Arc;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use unwedge_guard::Author;
use unwedge_model::{Action, Finding, Id, Kind, Slot, Topic, World};

use crate::policy::is_assumed;
use crate::{Cost, Evaluator};

/// Work that the engine hands out. Its [`Answers`] have to be given back.
pub struct Pass {
    /// Whether its policy is slow or behind, so that the others should not wait for it.
    pub is_slow: bool,
    pub(crate) ticket: Ticket,
    pub(crate) evaluator: Evaluator,
    pub(crate) author: Arc<Author>,
    pub(crate) stays_warm: bool,
    pub(crate) world: Arc<World>,
    pub(crate) slots: Vec<Slot>,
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
    pub topics: Vec<Topic>,
    /// Whether it read something that is out of sight.
    pub is_blind: bool,
}

/// How a finding came about, as far as the guard cares.
pub(crate) struct Grounds {
    pub author: Arc<Author>,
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
        let Self { ticket, mut evaluator, author, world, slots, now, .. } = self;
        let (began, mut cost) = (Instant::now(), Cost::default());
        let (mut all, mut to_prove) = (Vec::with_capacity(slots.len()), Vec::new());
        evaluator.pass(&world, &slots, now, within.map(|length| began + length), |slot, finding, reads| {
            (cost.calls, cost.fuel) = (cost.calls + 1, cost.fuel.saturating_add(reads.fuel));
            let is_blind = world[slot].stale || reads.stale.is_some();
            let mut topics = Vec::from_iter(reads.topics);
            if let Some(finding) = finding.as_ref().filter(|it| it.actions.iter().any(Action::is_change)) {
                topics.extend(guarded(&world, slot, finding));
                to_prove.extend((reads.assumed_time || is_assumed(finding)).then_some((all.len(), slot)));
            }
            let said = finding.map(|finding| {
                let recheck = finding.recheck.filter(|at| *at > now);
                Box::new((
                    finding,
                    Grounds { author: author.clone(), queried: reads.query, unproven: Vec::new(), recheck },
                ))
            });
            all.push(Answer { id: world[slot].id.clone(), uid: world[slot].uid.clone(), said, topics, is_blind });
        });
        for (at, slot) in to_prove {
            let Some((finding, grounds)) = all[at].said.as_deref_mut() else { continue };
            let (unproven, recheck) = evaluator.unproven(finding, &world, slot, now);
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
fn guarded(world: &World, slot: Slot, finding: &Finding) -> Vec<Topic> {
    let targets = finding.actions.iter().filter_map(|action| world.find(action.target.as_ref()?));
    let around = targets.chain([slot]).flat_map(|slot| world.upwards(slot)).map(|slot| &world[slot]);
    let topics = around.flat_map(|subject| {
        let families = [Kind::Machine, Kind::Node, Kind::Prerequisite].map(|kind| Topic::family(&subject.id, kind));
        families.into_iter().chain([&subject.id].into_iter().chain(&subject.parent).map(|id| Topic::subject(id)))
    });
    topics.collect()
}
