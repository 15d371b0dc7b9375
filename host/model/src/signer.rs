use std::fmt;

use serde::{Deserialize, Serialize};

/// Who signed a plugin: a key, or an identity that Sigstore vouches for.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Signer {
    /// For a key, the name of its file, which whoever signed or verified chose. Else `IDENTITY via ISSUER`.
    pub name: String,
    /// The digest of the public key, or of a keyless signer's name: `sha256:` and hex digits.
    pub fingerprint: String,
}

impl Signer {
    /// A keyless signer has a new key for each signature, so its fingerprint is the digest of its name.
    pub fn keyless(identity: &str, issuer: &str, digest_of: impl FnOnce(&str) -> String) -> Self {
        let name = format!("{identity} via {issuer}");
        Self { fingerprint: digest_of(&name), name }
    }

    /// An issuer is a URL, and no file's name holds a slash.
    pub fn is_keyless(&self) -> bool {
        self.name.rsplit_once(" via ").is_some_and(|(_, issuer)| issuer.contains("://"))
    }
}

impl fmt::Display for Signer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_keyless() {
            return f.write_str(&self.name);
        }
        write!(f, "{} ({:.16})", self.name, self.fingerprint.trim_start_matches("sha256:"))
    }
}
