use jiff::Timestamp;
use serde::{Deserialize, Serialize};

/// Stands in for a `Timestamp` in a JSON Schema, since schemars does not know this version of jiff.
#[derive(schemars::JsonSchema)]
#[schemars(inline, description = "", extend("format" = "date-time"))]
pub struct DateTime(pub String);

/// Where a time came from, and so how far it can be trusted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Basis {
    /// The object gives it.
    Reported,
    /// The host saw it begin, or has seen it ever since.
    Observed,
    /// Only the creation of a pool or cluster is known; the real time may be much later.
    Assumed,
}

/// A time that says where it came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Moment {
    #[schemars(with = "crate::DateTime")]
    pub at: Timestamp,
    pub basis: Basis,
}

impl Moment {
    /// A time that an object gives.
    pub fn reported(at: Timestamp) -> Self {
        Self { at, basis: Basis::Reported }
    }

    /// A time that the host saw for itself.
    pub fn observed(at: Timestamp) -> Self {
        Self { at, basis: Basis::Observed }
    }

    /// Itself or, if it is only assumed, the time from which the host has seen it for itself.
    pub fn proven(self, watched: Timestamp) -> Self {
        if self.basis == Basis::Assumed { Self::observed(watched) } else { self }
    }

    /// A creation time that stands in for a time that nobody recorded.
    pub fn assumed(at: Timestamp) -> Self {
        Self { at, basis: Basis::Assumed }
    }
}

/// The clock of a subject that lacks something it is owed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Shortfall {
    /// When it began, if that can be told.
    pub since: Option<Moment>,
    /// The last new high-water mark within it.
    #[schemars(with = "Option<crate::DateTime>")]
    pub progressed: Option<Timestamp>,
    /// When the host first saw it. A snapshot has no such time.
    #[schemars(with = "Option<crate::DateTime>")]
    pub watched: Option<Timestamp>,
}

impl Shortfall {
    /// A shortfall as one snapshot shows it.
    pub fn since(since: Option<Moment>) -> Self {
        Self { since, ..Self::default() }
    }

    /// The time from which a deadline counts.
    pub fn clock(&self) -> Option<Timestamp> {
        self.progressed.max(self.since.map(|since| since.at))
    }
}
