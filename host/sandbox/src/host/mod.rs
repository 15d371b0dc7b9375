//! The host's side of `wit/policy.wit`.

mod convert;
mod finding;
mod subject;

use unwedge_model::{DependencyKey, Kind, ObjectPath, Text};
use wasmtime::Result;
use wasmtime::component::Resource;

use self::convert::MATCH_FUEL;
use crate::error::Failure;
use crate::state::{Declaration, State};
use crate::wit::unwedge::policy::host::{Host, Level, Subject};

impl Host for State {
    fn query(&mut self, kind: String) -> Result<Vec<Resource<Subject>>> {
        let judged = self.index(&self.judged());
        let graph = self.graph()?;
        let own_package = &graph[judged?].added_by;
        // A package with no grant must not change what other policies say of other subjects.
        let may_count = |added_by: &Option<Text>| {
            added_by == own_package || added_by.as_ref().is_none_or(|policy| **policy == *self.binding.name)
        };
        let found = graph.iter().filter(|(_, subject)| {
            subject.kind.name() == kind && may_count(&subject.added_by) && self.binding.covers(subject)
        });
        let indexes: Vec<_> = found.map(|(index, _)| index).collect();
        let is_wanted = |provider: &str| {
            self.binding.scope.iter().all(|part| part.takes_provider(provider) && part.takes_kind(&kind))
        };
        let spans_shards = self.binding.tenant.is_none() && graph.elsewhere.may_have(&kind, is_wanted);
        self.charge(kind.len() + graph.len() * MATCH_FUEL)?;
        self.note_read(None, "query", &kind);
        if Kind::ALL.iter().any(|known| known.name() == kind) {
            self.reads.dependencies.insert(DependencyKey::kind(&kind));
            self.reads.query = true;
            self.reads.spans_shards |= spans_shards;
        }
        indexes.into_iter().map(|index| self.new_handle(index)).collect()
    }

    fn declare(&mut self, path: Vec<String>, setting: String) -> Result<()> {
        self.grow_result(setting.len() + path.iter().map(|key| key.len() + 1).sum::<usize>())?;
        if self.graph().is_ok() {
            return Err(Failure::Trap("it declared a path outside `configure`".into()).into());
        }
        self.declarations.push(Declaration { path: ObjectPath(path), setting });
        Ok(())
    }

    fn fail(&mut self, message: String) -> Result<()> {
        self.grow_result(message.len())?;
        self.reported.get_or_insert(message);
        Ok(())
    }

    fn is_linting(&mut self) -> Result<bool> {
        self.charge(0).map(|()| self.binding.is_linting)
    }

    fn is_explaining(&mut self) -> Result<bool> {
        self.charge(0).map(|()| self.trace.is_some())
    }

    fn in_force(&mut self, name: String, value: String) -> Result<()> {
        self.grow_result(name.len() + value.len())?;
        if let Some(trace) = &mut self.trace {
            trace.in_force.insert(name, value);
        }
        Ok(())
    }

    fn log(&mut self, level: Level, message: String) -> Result<()> {
        self.write_log(level, &message)
    }
}
