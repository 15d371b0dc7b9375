//! Builds this repository's components, for the generated assets and for tests.

pub mod assets;
mod component;
mod kits;
mod licences;

use std::path::{Path, PathBuf};

pub use component::{Target, build, test_plugin};

/// The top of the checkout.
pub fn root() -> PathBuf {
    let here = Path::new(env!("CARGO_MANIFEST_DIR"));
    here.ancestors().nth(2).unwrap_or(here).to_owned()
}
