use std::path::PathBuf;

use schemars::JsonSchema;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer};
use unwedge_input::{FilePath, Invalid, unless_null};

/// Where a secret value is kept. The config never holds one itself.
#[derive(Clone, Debug, PartialEq, Eq, JsonSchema)]
#[schemars(with = "CredentialFields")]
pub enum Credential {
    Env(String),
    File(PathBuf),
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct CredentialFields {
    env: Option<String>,
    file: Option<FilePath>,
}

/// Why a credential has no value.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum CredentialError {
    #[error("the environment variable {0} is empty or cannot be read")]
    Env(String),
    #[error("the file {} is empty or cannot be read", .0.display())]
    File(PathBuf),
}

impl<'de> Deserialize<'de> for Credential {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        // Other errors are replaced, since they would name an unknown key, and that may be the secret itself.
        let missing = match unless_null(deserializer) {
            Ok(Some(CredentialFields { env: Some(name), file: None })) => return Ok(Self::Env(name)),
            Ok(Some(CredentialFields { env: None, file: Some(path) })) => return Ok(Self::File(path.resolve())),
            Ok(Some(_)) => None,
            Ok(None) => Some(Invalid::blank()),
            Err(error) => Invalid::within(&error).filter(Invalid::is_missing),
        };
        Err(D::Error::custom(match missing {
            Some(missing) => missing.with_example(Self::EXAMPLE),
            None => Invalid::new("must say where the value is kept", "write `{env: NAME}` or `{file: PATH}`"),
        }))
    }
}

impl Credential {
    /// What the fix for a missing credential tells the operator to write.
    pub const EXAMPLE: &str = "{env: NAME}";

    /// Reads the value anew, so that a rotated secret needs no reload.
    pub fn value(&self) -> Result<String, CredentialError> {
        let (text, error) = match self {
            Self::Env(name) => (std::env::var(name).ok(), CredentialError::Env(name.clone())),
            Self::File(path) => (std::fs::read_to_string(path).ok(), CredentialError::File(path.clone())),
        };
        let value = text.map(|text| text.trim_start_matches('\u{feff}').trim().to_owned());
        value.filter(|value| !value.is_empty()).ok_or(error)
    }

    pub fn file(&self) -> Option<&PathBuf> {
        match self {
            Self::Env(_) => None,
            Self::File(path) => Some(path),
        }
    }
}
