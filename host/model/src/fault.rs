use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

/// An error that a provider or controller reported.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Fault {
    /// What it means across providers, such as `duplicate-name` or `quota`; otherwise `other`.
    pub class: String,
    /// The provider's own code.
    pub code: Option<String>,
    /// Its text, with credentials masked.
    pub message: String,
    /// When it first appeared.
    #[schemars(with = "Option<crate::DateTime>")]
    pub at: Option<Timestamp>,
    /// False for one that is remembered and no longer reported.
    pub current: bool,
    /// When it was last given, for one that comes from an Event and so may have passed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<crate::DateTime>")]
    pub repeated: Option<Timestamp>,
    /// The part of the message that matters, where that is not all of it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub summary: Option<String>,
    /// What a catalog says about it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub known: Option<Arc<KnownError>>,
    /// What a package's catalog says about it, without a grant. No policy sees this.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub advice: Option<Arc<Advice>>,
}

/// An entry that may add words to a finding, and may not change what the finding is.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Advice {
    /// The name of the policy that added the package.
    pub from: String,
    pub entry: Arc<KnownError>,
}

impl std::fmt::Display for Advice {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let KnownError { cause, first_move, runbook, .. } = &*self.entry;
        write!(out, "The package {} says: {cause} {first_move}", self.from)?;
        runbook.iter().try_for_each(|link| write!(out, " See {link}"))
    }
}

/// A catalog's entry, as it applies to one error.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct KnownError {
    /// The name of the entry.
    pub entry: String,
    /// The entry's phrase that was found in the error.
    pub phrase: Option<String>,
    /// The cause, in a sentence.
    pub cause: String,
    /// What to do first.
    pub first_move: String,
    /// Whether waiting can cure it.
    pub transient: bool,
    /// Where to read more.
    pub runbook: Option<String>,
}

impl Fault {
    /// The class of a controller's word that a step is still under way.
    pub const PENDING: &str = "pending";
    /// The class of an error whose meaning is not known.
    pub const OTHER: &str = "other";

    /// A current fault with no code and no time.
    pub fn new(class: &str, message: impl Into<String>) -> Self {
        Self {
            class: class.into(),
            code: None,
            message: message.into(),
            at: None,
            current: true,
            repeated: None,
            summary: None,
            known: None,
            advice: None,
        }
    }

    /// Whether it tells of more than a wait.
    pub fn is_error(&self) -> bool {
        self.class != Self::PENDING
    }
}
