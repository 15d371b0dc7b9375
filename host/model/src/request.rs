//! What the guard asks of the executor, and what comes back.

use crate::{LiveObject, Procedure, Step, StepKind, StepResult};

/// Something for the executor to do.
#[derive(Clone, Debug, PartialEq)]
pub struct StepRequest {
    /// The plan's id.
    pub plan: String,
    /// The source's name.
    pub source: String,
    pub operation: Operation,
}

/// What the executor can be asked.
#[derive(Clone, Debug, PartialEq)]
pub enum Operation {
    /// Read the objects that a procedure has to have checked, and write nothing.
    Read(Procedure),
    /// Run a step. Running it again has no further effect.
    Run(Step),
    /// Find out whether a step has had its effect. If not, see that a request still under way can have none.
    Verify(Step),
}

impl Operation {
    /// Whether it may go ahead although the ledger cannot be written.
    pub fn runs_without_ledger(&self) -> bool {
        !matches!(self, Self::Run(Step { kind: StepKind::Change, .. }))
    }
}

/// The executor's answer to a [`StepRequest`].
#[derive(Clone, Debug, PartialEq)]
pub enum StepReply {
    /// The answer to `Read`: each checked object, or why its server could not be read.
    Read(Result<Vec<Option<LiveObject>>, String>),
    /// The answer to `Read` when another shard's plan came first, so that the plan has to be decided afresh.
    ReservationLost,
    /// The answer to `Run` and `Verify`.
    Step(StepResult),
}
