//! What every crate that uses the network shares.

mod credential;
mod retry;
mod url;

pub use credential::Credential;
pub use retry::{Backoff, Failure, jitter};
pub use url::{is_loopback, is_private};

/// Chooses the cryptography for every TLS connection in the process. Call it before making one.
#[expect(deprecated, reason = "ring lacks post-quantum key exchange, but is what kube uses, and builds in seconds")]
pub fn init_tls() {
    // It fails only if this was done before.
    let _ = rustls::crypto::ring::default_provider().install_default();
}
