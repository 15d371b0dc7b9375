//! The operator's config file.

mod api;
mod cluster;
mod file;

pub use api::{Api, Role};
pub use cluster::*;
pub use file::*;
