//! Where manifests and compiled plugins are.

use std::path::{Path, PathBuf};

use etcetera::BaseStrategy;
use unwedge_input::{Diagnostic, files_but};
use unwedge_sandbox::{Cache, CacheError};

/// The folders in which a policy's own project keeps what is no manifest.
pub fn is_foreign(name: &str) -> bool {
    ["target", "node_modules", "venv", "package.json", "package-lock.json", "jsconfig.json", "tsconfig.json"]
        .contains(&name)
}

pub(crate) fn holds_no_manifests(name: &str) -> bool {
    name == "tests" || is_foreign(name)
}

/// The manifests at a path.
pub fn manifest_files(path: &Path) -> Vec<Result<PathBuf, Diagnostic>> {
    files_but(path, holds_no_manifests)
}

/// Where compiled plugins and the tools that build them are kept.
pub fn cache_folder() -> Option<PathBuf> {
    let usual = || etcetera::choose_base_strategy().ok().map(|folders| folders.cache_dir().join("unwedge"));
    std::env::var_os("UNWEDGE_CACHE_DIR").filter(|path| !path.is_empty()).map(PathBuf::from).or_else(usual)
}

pub(crate) fn cache() -> Option<Cache> {
    let folder = cache_folder()?;
    let refuse = |error: &CacheError| match error {
        CacheError::Shared(_) => tracing::warn!("{error}"),
        // A read-only home is usual in a container, and costs only time.
        CacheError::Unusable(..) => tracing::info!("{error}"),
    };
    Cache::open(&folder).inspect_err(refuse).ok()
}
