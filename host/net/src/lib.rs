//! What every crate that uses the network shares: the HTTP client, credentials, failures and the waits between tries.

mod client;
mod credential;
mod failure;
mod retry;
mod url;

pub use client::{Roots, client_builder, init_tls};
pub use credential::{Credential, CredentialError};
pub use failure::{Failure, retry_after, root_cause};
pub use retry::{Backoff, jitter};
pub use url::{is_loopback, is_private};
