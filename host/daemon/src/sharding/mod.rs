//! Several replicas that share the sources, the pauses and the budgets.

mod config_map;
mod handover;
mod lease;
pub mod peers;
mod shards;

pub use shards::Shards;
