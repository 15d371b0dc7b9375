//! Plugins and packages in OCI registries: publishing, signatures, the cache, the lock file and the index.
//!
//! ```text
//! Registry ─┐                                    ┌─▶ the cache
//!           ├─▶ SignedArtifact ─▶ Trust::verify ─┤
//! Layout  ──┘                                    └─▶ a component, or a package's files
//! ```
//!
//! The registry client is our own, since it has to bound every answer and decide about each redirect. `sigstore-verify`
//! checks keyless signatures. Those by a key are checked here, since it takes none without a log entry or a timestamp.
//!
//! It compiles nothing, so nothing is compiled before it is verified. It blocks, so call it from no async task.

mod about;
mod archive;
mod artifact;
mod cache;
mod client;
mod config;
mod crypto;
mod distribution;
mod docker;
mod http;
mod identity;
mod index;
mod keyless;
mod keys;
mod layout;
mod lock;
mod login;
mod oci;
mod publish;
mod rate_limit;
mod reference;
mod refusal;
mod signature;
mod trust;

pub use about::About;
pub use artifact::{SignedArtifact, Verified};
pub use cache::{ArtifactCache, Unused};
pub use client::{Network, RegistryClient};
pub use config::{BUILTIN_INDEX, HostConfig, IndexConfig, MarketConfig};
pub use http::{Progress, Transfer};
pub use identity::Identities;
pub use index::{Index, Listing, Release, Withdrawal};
pub use keyless::Keyless;
pub use keys::{PublicKey, SigningKey};
pub use lock::{Lock, Pin};
pub use oci::{Component, Publication};
pub use reference::{Digest, Reference, is_listed_name, version_of};
pub use trust::Trust;
