//! The one way to build an HTTP client.

use reqwest::{Certificate, ClientBuilder, Url};

/// The certificate authorities that a client trusts.
#[derive(Clone)]
pub enum Roots {
    System,
    /// These in addition to the system's.
    SystemAnd(Vec<Certificate>),
    /// These instead of the system's.
    Only(Vec<Certificate>),
    /// Any certificate is accepted.
    Unverified,
}

impl Roots {
    /// The system's roots, or none for plain HTTP, which must work on a system that has none.
    pub fn default_for(url: &Url) -> Self {
        if url.scheme() == "http" { Self::Only(Vec::new()) } else { Self::System }
    }
}

/// Starts a client that follows no redirect, because a redirect could carry a credential to another host.
///
/// For a blocking client, convert the result with `reqwest::blocking::ClientBuilder::from`.
pub fn client_builder(roots: Roots) -> ClientBuilder {
    init_tls();
    let builder = ClientBuilder::new()
        .redirect(reqwest::redirect::Policy::none())
        .user_agent(concat!("unwedge/", env!("CARGO_PKG_VERSION")));
    match roots {
        Roots::System => builder,
        Roots::SystemAnd(certificates) => builder.tls_certs_merge(certificates),
        Roots::Only(certificates) => builder.tls_certs_only(certificates),
        Roots::Unverified => builder.tls_danger_accept_invalid_certs(true),
    }
}

/// Chooses the cryptography for every TLS connection in the process. Call it before making one.
#[expect(deprecated, reason = "ring lacks post-quantum key exchange, but is what kube uses, and builds in seconds")]
pub fn init_tls() {
    // This fails only if a provider is already installed.
    let _ = rustls::crypto::ring::default_provider().install_default();
}
