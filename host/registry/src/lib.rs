//! Plugins in OCI registries: publishing, signatures, the cache, the lock file and the index.
//!
//! ```text
//! Registry ─┐                                    ┌─▶ the cache
//!           ├─▶ SignedArtifact ─▶ Trust::verify ─┤
//! Layout  ──┘                                    └─▶ the component's bytes
//! ```
//!
//! The registry client is our own, since it has to bound every answer and decide about each redirect. So is the verifier,
//! since `sigstore` takes no bundle without a certificate and a log entry.
//!
//! It compiles nothing, so nothing is compiled before it is verified. It blocks, so call it from no async task.

mod about;
mod artifact;
mod client;
mod config;
mod distribution;
mod http;
mod index;
mod keys;
mod layout;
mod lock;
mod login;
mod oci;
mod publish;
mod reference;
mod signature;
mod trust;

pub use about::About;
pub use artifact::{SignedArtifact, Verified};
pub use client::{Network, RegistryClient};
pub use config::{BUILTIN_INDEX, HostConfig, IndexConfig, MarketConfig};
pub use http::{Progress, Transfer};
pub use index::{Index, Listing, Release, Withdrawal};
pub use keys::{PublicKey, SigningKey};
pub use lock::{Lock, Pin};
pub use oci::Component;
pub use reference::{Digest, Reference, is_listed_name, version_of};
pub use trust::Trust;
