//! Recordings of any length: how the daemon rotates them, and how `replay` reads them.

pub mod opening;
mod reading;
pub mod rotation;
