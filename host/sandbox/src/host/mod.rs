//! The host's side of `wit/policy.wit`.

mod convert;
mod finding;
mod subject;

use unwedge_model::{Kind, Topic};
use wasmtime::Result;
use wasmtime::component::Resource;

use crate::bindings::unwedge::policy::host::{Host, Level, Subject};
use crate::state::State;

/// The fuel for testing one subject against a match.
const MATCH_FUEL: usize = 20;

impl Host for State {
    fn query(&mut self, kind: String) -> Result<Vec<Resource<Subject>>> {
        let world = self.world()?;
        let found = world.iter().filter(|(_, subject)| subject.kind.name() == kind && self.binding.covers(subject));
        let slots: Vec<_> = found.map(|(slot, _)| slot).collect();
        self.charge(kind.len() + world.len() * MATCH_FUEL)?;
        if Kind::ALL.iter().any(|known| known.name() == kind) {
            self.reads.topics.insert(Topic::kind(&kind));
            self.reads.query = true;
        }
        slots.into_iter().map(|slot| self.hand_out(slot)).collect()
    }

    fn log(&mut self, level: Level, message: String) -> Result<()> {
        self.write_log(level, &message)
    }
}
