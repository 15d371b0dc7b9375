//! What an adapter is given when it is asked for the steps of a verb.

use unwedge_model::{SubjectGraph, SubjectIndex, Verb, Waits};

#[derive(Clone, Copy)]
pub(crate) struct ProcedureRequest<'a> {
    pub graph: &'a SubjectGraph,
    pub target: SubjectIndex,
    pub verb: Verb,
    pub waits: &'a Waits,
    pub may_restart: bool,
}

impl ProcedureRequest<'_> {
    /// Why there are no steps for a verb that the adapter does not have.
    pub(crate) fn unsupported(&self) -> String {
        let subject = &self.graph[self.target];
        format!("{} has no `{}` for this {}", subject.provider, self.verb.name(), subject.kind.name())
    }
}
