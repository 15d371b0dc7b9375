//! Watches and polls the outside world, and turns what it finds into events that are free of secrets.
//!
//! ```text
//! Kubernetes, Spot, CCE, a folder ─▶ Scrubber ─▶ Feed (what changed, what is stale) ─▶ Update
//! ```
//!
//! A source never concludes anything. What it cannot list is stale, never empty. It writes only on an order of the
//! guard's, in `act`. [`LocalClusterClient`] is for the daemon's own objects.

mod act;
mod cce;
mod config;
mod demand;
mod feed;
mod folder;
mod http;
mod kubernetes;
mod retry;
mod spot;
mod status;
mod supervisor;
mod watcher;

pub use act::execute;
pub use config::{Credential, SourceConfig, is_loopback, is_private};
pub use feed::{HEALTH_LOG, Update};
pub use kubernetes::{LocalClusterClient, Write};
pub use status::{Health, Listing, Status, mapping_problem};
pub use supervisor::{Sources, look};
pub use watcher::Watcher;

/// Chooses the cryptography for every TLS connection in the process. Call it before making one.
#[expect(deprecated, reason = "ring lacks post-quantum key exchange, but is what kube uses, and builds in seconds")]
pub fn init_tls() {
    // It fails only if this was done before.
    let _ = rustls::crypto::ring::default_provider().install_default();
}
