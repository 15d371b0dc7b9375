//! Runs the binary, as one command or as a daemon, and the servers that stand in for providers.

pub mod command;
pub mod daemon;
pub mod stand_in;
