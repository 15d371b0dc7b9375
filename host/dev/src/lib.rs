//! Builds this repository's components, for the generated assets and for tests.

pub mod assets;
mod component;
mod facts;
pub mod fixtures;
pub mod fleets;
pub mod fuzz;
mod kits;
mod licences;
mod watched;

use std::path::{Path, PathBuf};

pub use component::{Target, build, proposes_without_restart, test_plugin};

/// The top of the checkout.
pub fn root() -> PathBuf {
    let here = Path::new(env!("CARGO_MANIFEST_DIR"));
    here.ancestors().nth(2).unwrap_or(here).to_owned()
}

/// The page's folder, with its pinned packages installed.
pub fn page_tools() -> anyhow::Result<PathBuf> {
    let folder = root().join("host/daemon/page");
    let changed = |name: &str| folder.join(name).metadata().and_then(|metadata| metadata.modified()).ok();
    if changed("node_modules/.package-lock.json") < changed("package-lock.json") {
        component::output(
            std::process::Command::new("npm").args(["ci", "--ignore-scripts", "--no-audit"]).current_dir(&folder),
        )?;
    }
    Ok(folder)
}
