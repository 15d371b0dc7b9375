//! Asks a subject's adapter for the steps of a verb.

use unwedge_model::{Procedure, SubjectGraph, SubjectIndex, Verb, Waits};

use crate::adapter;

#[derive(Clone, Copy)]
pub(crate) struct Request<'a> {
    pub graph: &'a SubjectGraph,
    pub target: SubjectIndex,
    pub verb: Verb,
    pub waits: &'a Waits,
    pub may_restart: bool,
}

/// The steps of a verb on a target, or why there can be none.
pub fn procedure(
    graph: &SubjectGraph,
    target: SubjectIndex,
    verb: Verb,
    waits: &Waits,
    may_restart: bool,
) -> Result<Procedure, String> {
    let (subject, request) = (&graph[target], Request { graph, target, verb, waits, may_restart });
    match adapter::of(&subject.provider).and_then(|adapter| adapter.act).filter(|_| subject.verbs.contains(&verb)) {
        Some(act) => act(&request),
        None => Err(match (subject.attribute("autoscaled"), subject.attribute("owner")) {
            (Some(_), _) => "an autoscaler sets its size".into(),
            (_, Some(owner)) => format!("it is managed through {owner}"),
            _ => request.unsupported(),
        }),
    }
}

impl Request<'_> {
    /// Why there are no steps for a verb that the adapter does not have.
    pub(crate) fn unsupported(&self) -> String {
        let subject = &self.graph[self.target];
        format!("{} has no `{}` for this {}", subject.provider, self.verb.name(), subject.kind.name())
    }
}
