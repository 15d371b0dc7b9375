//! The binary, run as a user would run it. Every fixture is synthetic, but for those in `causes::real`.
#![cfg(test)]

mod actions;
mod api;
mod authoring;
mod bad_input;
mod causes;
mod cluster_api;
mod compatibility;
mod connections;
mod controller_shapes;
mod daemon;
mod dating;
mod disk_type;
#[cfg(target_os = "linux")]
mod endless_pipes;
mod everyday;
mod fault_timelines;
mod fleet;
mod history;
mod hot_reload;
mod in_cluster;
mod isolation;
mod karpenter;
mod kubernetes;
mod layers;
mod lost_sight;
mod market;
mod namesakes;
mod own_plugins;
mod page;
mod polled;
mod recordings;
mod report;
mod reported_errors;
mod resource_limits;
mod rules;
mod secrets;
mod soak;
mod stale_secret;
mod support;
mod tokens;
mod upstream;
mod wedge;

use unwedge_dev::fixtures;
