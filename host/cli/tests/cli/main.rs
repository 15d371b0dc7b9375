//! The binary, run as a user would run it. Every fixture is synthetic.
#![cfg(test)]

mod bad_input;
mod disk_type;
mod fixtures;
mod own_plugins;
mod report;
mod run;
mod secrets;
mod stale_secret;
mod wedge;
