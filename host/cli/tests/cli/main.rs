//! The binary, run as a user would run it. Every fixture is synthetic, but for those in `causes::real`.
#![cfg(test)]

mod actions;
mod api;
mod as_written;
mod authoring;
mod bad_input;
mod causes;
mod cluster_api;
mod compatibility;
mod daemon;
mod disk_type;
mod fixtures;
mod fuzzed;
mod history;
mod hot_reload;
mod in_cluster;
mod incremental;
mod karpenter;
mod kinds_of_fault;
mod kubernetes;
mod market;
mod own_plugins;
mod page;
mod polled;
mod report;
mod run;
mod running;
mod secrets;
mod soak;
mod stale_secret;
mod stand_in;
mod under_strain;
mod upstream;
mod wedge;
