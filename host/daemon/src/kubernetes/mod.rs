//! The daemon's own objects in its cluster: Policy objects and their status, the webhook's rules, Events and reports.

mod cluster;
mod events;
pub mod objects;
pub mod publish;
mod raw_object;
mod reports;
mod status;
mod webhook_rules;

pub use cluster::{Cluster, Objects};
