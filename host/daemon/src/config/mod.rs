//! The operator's config file.

mod cluster;
mod file;

pub use cluster::*;
pub use file::*;
