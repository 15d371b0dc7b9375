//! What the guard asks of the executor, and what comes back.

use crate::{LiveObject, Procedure, Step, StepKind, StepResult};

/// Something for a source to do.
#[derive(Clone, Debug, PartialEq)]
pub struct StepRequest {
    /// The plan's id.
    pub plan: String,
    /// The source's name.
    pub source: String,
    /// What.
    pub work: Operation,
}

/// What a source can be asked.
#[derive(Clone, Debug, PartialEq)]
pub enum Operation {
    /// Read the objects that a procedure has to have checked, and write nothing.
    Read(Procedure),
    /// Run a step. It has no second effect.
    Run(Step),
    /// Find out whether a step has had its effect. If not, see that a request still under way can have none.
    Verify(Step),
}

impl Operation {
    /// Whether it may go ahead although the ledger cannot be written.
    pub fn is_owed(&self) -> bool {
        !matches!(self, Self::Run(Step { duty: StepKind::Change, .. }))
    }
}

/// A source's answer to an [`StepRequest`].
#[derive(Clone, Debug, PartialEq)]
pub enum StepReply {
    /// To `Read`.
    Read(Result<Vec<Option<LiveObject>>, String>),
    /// To `Read`, where the guard has to be asked again from the start.
    ReservationLost,
    /// To the others.
    Step(StepResult),
}
