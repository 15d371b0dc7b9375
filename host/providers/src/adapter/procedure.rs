//! What an adapter is given when it is asked for the steps of a verb.

use std::borrow::Cow;

use unwedge_model::{Kind, ObjectRef, Subject, SubjectGraph, SubjectIndex, Unaddressable, Verb, Waits};

#[derive(Clone, Copy)]
pub(crate) struct ProcedureRequest<'a> {
    pub graph: &'a SubjectGraph,
    pub target: SubjectIndex,
    pub verb: Verb,
    pub waits: &'a Waits,
    pub may_restart: bool,
}

impl ProcedureRequest<'_> {
    /// The error for a verb that the adapter does not have.
    pub(crate) fn unsupported(&self) -> NoProcedure {
        let subject = &self.graph[self.target];
        NoProcedure::Unsupported { provider: subject.provider.to_string(), verb: self.verb, kind: subject.kind }
    }
}

/// Why a verb has no steps on a target.
#[derive(Debug, thiserror::Error)]
pub(crate) enum NoProcedure {
    #[error("{provider} has no `{}` for this {}", verb.name(), kind.name())]
    Unsupported { provider: String, verb: Verb, kind: Kind },
    #[error("an autoscaler sets its size")]
    Autoscaled,
    #[error("it is managed through {0}")]
    ManagedBy(String),
    /// The target is in a state in which the verb would not help, or could do harm.
    #[error("{0}")]
    Precondition(Cow<'static, str>),
    /// A step cannot name its object safely.
    #[error("{0}")]
    Unaddressable(Unaddressable),
}

impl NoProcedure {
    pub fn because(reason: impl Into<Cow<'static, str>>) -> Self {
        Self::Precondition(reason.into())
    }
}

/// The object that a step acts on.
pub(crate) fn object_ref(subject: &Subject, api_version: &str) -> Result<ObjectRef, NoProcedure> {
    ObjectRef::of(subject, api_version).map_err(NoProcedure::Unaddressable)
}
