use jiff::Timestamp;
use unwedge_model::World;
use unwedge_providers::Fleet;

use crate::{Engine, Entry, Judgement};

/// Events in, entries out. The daemon, `replay`, `test` and the library differ only in where events and the time come from.
pub struct Monitor {
    /// It takes the events.
    pub fleet: Fleet,
    /// It has the findings.
    pub engine: Engine,
    clock: Timestamp,
}

impl Monitor {
    /// Joins the two.
    pub fn of(fleet: Fleet, engine: Engine) -> Self {
        Self { fleet, engine, clock: Timestamp::MIN }
    }

    /// Takes the events since the last call as having happened at `now`. `tell` gets what followed, each time with the
    /// world in which it did.
    pub fn step(&mut self, now: Timestamp, mut tell: impl FnMut(&World, Vec<Entry>)) {
        self.clock = self.clock.max(now);
        let before = self.engine.catch_up(self.clock);
        tell(self.engine.world(), before);
        let entries = self.engine.step(self.fleet.settle(), self.clock);
        tell(self.engine.world(), entries);
    }

    /// The findings in force, in order of subject and policy.
    pub fn judgements(&self) -> Vec<Judgement> {
        let of_subject = |(slot, _)| {
            self.engine.findings(slot).iter().cloned().map(move |(policy, finding)| Judgement { slot, policy, finding })
        };
        self.engine.world().iter().flat_map(of_subject).collect()
    }
}
