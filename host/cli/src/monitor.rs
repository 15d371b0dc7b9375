use jiff::Timestamp;
use unwedge_engine::{Engine, Entry, Judgement};
use unwedge_model::World;
use unwedge_providers::Fleet;

/// Events in, findings out. The daemon and `replay` differ only in where events and the time come from.
pub struct Monitor {
    pub fleet: Fleet,
    pub engine: Engine,
}

impl Monitor {
    /// Meets the deadlines before `now`, then takes the events that the fleet was given as having happened at `now`.
    /// `tell` gets what happened, each time with the world in which it did.
    pub fn advance(&mut self, now: Timestamp, mut tell: impl FnMut(&World, Vec<Entry>)) {
        let before = self.engine.catch_up(now);
        tell(self.engine.world(), before);
        let entries = self.engine.step(self.fleet.settle(), now);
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
