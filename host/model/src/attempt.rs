use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{Fault, Id};

/// A predecessor, or a machine of a pool, that was deleted before it ever had a ready node.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Attempt {
    pub subject: Id,
    /// When its shortfall began.
    pub began: Timestamp,
    /// When it went away.
    pub ended: Timestamp,
    /// Its first error.
    pub fault: Option<Fault>,
    /// What it was made from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub template: Option<String>,
}
