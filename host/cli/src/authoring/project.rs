//! The files of a policy's project.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use unwedge_loader::is_foreign;

/// What `build` makes, and the manifest of a new project names.
pub const PLUGIN: &str = "plugin.wasm";

/// What `new` and `build` write into a project, and nobody edits or commits.
pub const OWN_FOLDER: &str = ".unwedge";

#[derive(PartialEq)]
pub struct SourceFile {
    pub path: PathBuf,
    pub modified: Option<SystemTime>,
}

/// The files that a component is built from.
pub fn sources(folder: &Path) -> Vec<SourceFile> {
    let is_own = |entry: &walkdir::DirEntry| {
        let name = entry.file_name().to_string_lossy();
        entry.depth() == 0 || !(name.starts_with(['.', '#']) || is_foreign(&name))
    };
    let is_source = |path: &Path| {
        path.ends_with("requirements.txt")
            || path
                .extension()
                .is_some_and(|extension| ["rs", "toml", "py", "js", "mjs"].iter().any(|known| extension == *known))
    };
    let entries = walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().filter_entry(is_own).flatten();
    let stamped = |entry: walkdir::DirEntry| SourceFile {
        path: entry.path().to_owned(),
        modified: entry.metadata().ok().and_then(|metadata| metadata.modified().ok()),
    };
    entries.filter(|entry| is_source(entry.path())).map(stamped).collect()
}
