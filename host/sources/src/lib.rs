//! Watches and polls the outside world, and turns what it finds into events that are free of secrets.
//!
//! ```text
//! Kubernetes, Spot, CCE, a folder ─▶ Redactor ─▶ SourceCache (what changed, what is stale) ─▶ EventSender ─▶ Update
//! ```
//!
//! A source only reports what it sees. What it cannot list is marked stale, and is never reported as empty. The
//! executor writes through a [`Connection`], and [`LocalClusterClient`] is for the daemon's own objects.

mod cache;
mod cce;
mod config;
mod connection;
mod demand;
mod folder;
mod http;
mod kube_client;
mod kubernetes;
mod listing_key;
mod registry;
mod request;
mod run_mode;
mod sender;
mod source;
mod spot;
mod status;
mod supervisor;
mod watcher;

pub use cache::HEALTH_LOG;
pub use config::SourceConfig;
pub use connection::Connection;
pub use kube_client::kube_client;
pub use kubernetes::{Context, Contexts, Namespaces, usual_kubeconfigs};
pub use listing_key::WAITING_PODS;
pub use request::{Request, Response};
pub use sender::Update;
pub use status::{Health, Listing, Status, mapping_problem};
pub use supervisor::{Sources, look};
pub use watcher::Watcher;
