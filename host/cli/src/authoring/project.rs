//! The files of a policy's project.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use unwedge_loader::is_foreign;

/// What `build` makes, and the manifest of a new project names.
pub const PLUGIN: &str = "plugin.wasm";

/// What `new` and `build` write into a project, and nobody edits or commits.
pub const OWN_FOLDER: &str = ".unwedge";

/// The files that a component is built from, each with when it was last saved.
pub fn sources(folder: &Path) -> Vec<(PathBuf, Option<SystemTime>)> {
    let is_own = |entry: &walkdir::DirEntry| {
        let name = entry.file_name().to_string_lossy();
        entry.depth() == 0 || !(name.starts_with(['.', '#']) || is_foreign(&name))
    };
    let is_source = |path: &Path| {
        path.ends_with("requirements.txt")
            || path.extension().is_some_and(|it| ["rs", "toml", "py", "js", "mjs"].iter().any(|known| it == *known))
    };
    let entries = walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().filter_entry(is_own).flatten();
    let stamped =
        |entry: walkdir::DirEntry| (entry.path().to_owned(), entry.metadata().ok().and_then(|it| it.modified().ok()));
    entries.filter(|entry| is_source(entry.path())).map(stamped).collect()
}
