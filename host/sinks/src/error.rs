use std::path::PathBuf;
use std::time::Duration;

use unwedge_net::CredentialError;

/// Why a request to a sink cannot be made. No message holds the URL, which can be a secret.
#[derive(Debug, thiserror::Error)]
pub enum SinkError {
    #[error(transparent)]
    Credential(#[from] CredentialError),
    #[error("has a secret `url` that is not an https URL")]
    SecretUrl,
    #[error("has a `whsec_` secret that is not base64")]
    SecretNotBase64,
    #[error("has a secret that cannot be used")]
    SecretUnusable,
    #[error("{} holds no certificate in PEM", .0.display())]
    NoCertificate(PathBuf),
    #[error("cannot be reached: {cause}")]
    Unreachable { cause: String },
}

impl From<reqwest::Error> for SinkError {
    fn from(error: reqwest::Error) -> Self {
        Self::Unreachable { cause: unwedge_net::root_cause(&error.without_url()) }
    }
}

/// Why a sink has not accepted a notice.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Undelivered {
    /// What happened. It never holds the URL.
    pub message: String,
    /// Whether the sink is up and refuses only this notice, so that later ones may be sent ahead of it.
    pub is_rejected: bool,
    /// How long the sink has asked to wait before the next request.
    pub retry_after: Option<Duration>,
}

impl From<SinkError> for Undelivered {
    fn from(error: SinkError) -> Self {
        Self { message: error.to_string(), is_rejected: false, retry_after: None }
    }
}
