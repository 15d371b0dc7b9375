use jiff::Timestamp;
use unwedge_model::SubjectGraph;
use unwedge_providers::Normalizer;

use crate::engine::Engine;
use crate::policies::Judgement;
use crate::timeline::TimelineEntry;

/// Events in, entries out. The daemon, `replay`, `test` and the library differ only in where events and the time come from.
pub struct Pipeline {
    pub normalizer: Normalizer,
    pub engine: Engine,
    clock: Timestamp,
}

impl Pipeline {
    pub fn of(normalizer: Normalizer, engine: Engine) -> Self {
        Self { normalizer, engine, clock: Timestamp::MIN }
    }

    /// Takes the events since the last call as having happened at `now`. `report` gets the entries that followed, each
    /// time with the graph that they refer to.
    pub fn step(&mut self, now: Timestamp, mut report: impl FnMut(&SubjectGraph, Vec<TimelineEntry>)) {
        self.clock = self.clock.max(now);
        let before = self.engine.catch_up(self.clock);
        report(self.engine.graph(), before);
        let entries = self.engine.step(self.normalizer.settle(), self.clock);
        report(self.engine.graph(), entries);
    }

    /// The findings in force, in order of subject and policy.
    pub fn judgements(&self) -> Vec<Judgement> {
        let of_subject = |(index, _)| {
            self.engine.findings(index).iter().cloned().map(move |(policy, finding)| Judgement {
                index,
                policy,
                finding,
            })
        };
        self.engine.graph().iter().flat_map(of_subject).collect()
    }
}
