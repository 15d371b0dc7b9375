//! The `cluster` part of the config.

pub mod config;
