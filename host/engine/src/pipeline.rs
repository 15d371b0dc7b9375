use jiff::Timestamp;
use unwedge_model::SubjectGraph;
use unwedge_providers::Normalizer;

use crate::{Engine, Judgement, TimelineEntry};

/// Events in, entries out. The daemon, `replay`, `test` and the library differ only in where events and the time come from.
pub struct Pipeline {
    /// It takes the events.
    pub normalizer: Normalizer,
    /// It has the findings.
    pub engine: Engine,
    clock: Timestamp,
}

impl Pipeline {
    /// Joins the two.
    pub fn of(normalizer: Normalizer, engine: Engine) -> Self {
        Self { normalizer, engine, clock: Timestamp::MIN }
    }

    /// Takes the events since the last call as having happened at `now`. `tell` gets what followed, each time with the
    /// world in which it did.
    pub fn step(&mut self, now: Timestamp, mut tell: impl FnMut(&SubjectGraph, Vec<TimelineEntry>)) {
        self.clock = self.clock.max(now);
        let before = self.engine.catch_up(self.clock);
        tell(self.engine.graph(), before);
        let entries = self.engine.step(self.normalizer.settle(), self.clock);
        tell(self.engine.graph(), entries);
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
