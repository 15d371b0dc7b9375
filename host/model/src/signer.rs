use std::fmt;

use serde::{Deserialize, Serialize};

/// Whose key signed a plugin.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Signer {
    /// The name of the key's file. Whoever signed or verified chose it.
    pub name: String,
    /// The digest of the public key: `sha256:` and hex digits.
    pub fingerprint: String,
}

impl fmt::Display for Signer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({:.16})", self.name, self.fingerprint.trim_start_matches("sha256:"))
    }
}
