//! Watches and polls the outside world, and turns what it finds into events that are free of secrets.
//!
//! ```text
//! Kubernetes, Spot, CCE, a folder ─▶ Scrubber ─▶ Feed (what changed, what is stale) ─▶ Update
//! ```
//!
//! A source never concludes anything. What it cannot list is stale, never empty. The executor writes through a
//! [`Connection`]. [`kube_client`] is for the daemon's own objects.

mod cce;
mod config;
mod connection;
mod demand;
mod feed;
mod folder;
mod http;
mod kubernetes;
mod request;
mod spot;
mod status;
mod supervisor;
mod watcher;

pub use config::SourceConfig;
pub use connection::Connection;
pub use feed::{HEALTH_LOG, Update};
pub use kubernetes::kube_client;
pub use request::{Request, Response};
pub use status::{Health, Listing, Status, mapping_problem};
pub use supervisor::{Sources, look};
pub use watcher::Watcher;
