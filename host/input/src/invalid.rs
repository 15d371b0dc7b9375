//! An error in a value that does not yet know its file and line.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::diagnostic::Diagnostic;
use crate::field::Field;

/// What is wrong with a value, or with something below it. It must not quote the value, which may be a secret.
///
/// Return it from the `TryFrom` of a type that has `#[serde(try_from)]`, or hand it to [`Field::locate`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Invalid {
    /// The keys and list indexes that lead from the value to the fault.
    path: Vec<String>,
    reason: Reason,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
enum Reason {
    Wrong {
        message: String,
        fix: String,
    },
    Missing {
        /// `None` if the value itself is blank. The mapping around it then supplies the key.
        key: Option<String>,
        example: Option<String>,
    },
}

impl Invalid {
    pub fn new(message: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { path: Vec::new(), reason: Reason::Wrong { message: message.into(), fix: fix.into() } }
    }

    /// A mapping lacks a key that it needs.
    pub fn missing(key: &str) -> Self {
        Self { path: Vec::new(), reason: Reason::Missing { key: Some(key.into()), example: None } }
    }

    /// A value that is needed is null or empty.
    pub fn blank() -> Self {
        Self { path: Vec::new(), reason: Reason::Missing { key: None, example: None } }
    }

    /// The same error, as seen from the mapping or list that holds the value under this key or index.
    pub fn under(mut self, step: impl ToString) -> Self {
        self.path.insert(0, step.to_string());
        self
    }

    /// Makes the fix for a missing value show what to write.
    pub fn with_example(mut self, text: &str) -> Self {
        if let Reason::Missing { example, .. } = &mut self.reason {
            *example = Some(text.into());
        }
        self
    }

    pub fn is_missing(&self) -> bool {
        matches!(self.reason, Reason::Missing { .. })
    }

    /// Recovers the `Invalid` that an error of serde's was made from, if there is one.
    pub fn within(error: &impl fmt::Display) -> Option<Self> {
        serde_json::from_str(&error.to_string()).ok()
    }

    /// The error of the value under `key`, as seen from its mapping. A blank value counts as a missing key.
    pub(crate) fn in_entry(mut self, name: &str) -> Self {
        match &mut self.reason {
            Reason::Missing { key: key @ None, .. } if self.path.is_empty() => {
                *key = Some(name.into());
                self
            }
            _ => self.under(name),
        }
    }
}

/// serde carries a custom error only through `Display`, so this writes JSON for [`Invalid::within`] to read back.
/// People see the [`Diagnostic`] instead.
impl fmt::Display for Invalid {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&serde_json::to_string(self).map_err(|_| fmt::Error)?)
    }
}

impl Field<'_> {
    /// Gives an error in the value that was read from this field its file, line and path.
    pub fn locate(self, invalid: Invalid) -> Diagnostic {
        let mut field = self;
        for step in &invalid.path {
            field = match step.parse::<usize>() {
                // A mapping's key may be a number too.
                Ok(index) if !field.has(step) => field.one_or_more().get(index).copied().unwrap_or(field),
                _ => field.get(step),
            };
        }
        match invalid.reason {
            Reason::Wrong { message, fix } => field.problem(message, fix),
            Reason::Missing { key: Some(key), example: Some(example) } => {
                field.problem(format_args!("lacks `{key}`"), format!("add `{key}: {example}`"))
            }
            Reason::Missing { key, .. } => {
                let missing = key.and_then(|key| field.required(&key).err());
                missing.unwrap_or_else(|| field.problem("is missing", "give it a value"))
            }
        }
    }
}
