use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use crate::diagnostic::Diagnostic;

/// The file at `path` or, for a folder, the YAML and JSON files below it, in order of name.
///
/// Hidden entries are passed over, and with them the `..data` copies in a mounted ConfigMap.
pub fn files(path: &Path) -> Vec<Result<PathBuf, Diagnostic>> {
    files_but(path, |_| false)
}

/// The same, without the files and folders below it whose names are to be skipped.
pub fn files_but(path: &Path, is_skipped: fn(&str) -> bool) -> Vec<Result<PathBuf, Diagnostic>> {
    if !path.is_dir() {
        return vec![Ok(path.to_owned())];
    }
    let walk = WalkDir::new(path).follow_links(true).sort_by_file_name().into_iter();
    let wanted = |entry: &DirEntry| entry.file_type().is_file() && is_data(entry.path());
    walk.filter_entry(|entry| {
        entry.depth() == 0 || !(is_hidden(entry.path()) || is_skipped(&entry.file_name().to_string_lossy()))
    })
    .filter_map(|entry| match entry {
        Ok(entry) => wanted(&entry).then(|| Ok(entry.into_path())),
        // An editor's lock is a hidden link to nowhere, and a loop leads only to files already found.
        Err(error) if error.path().is_some_and(is_hidden) || error.loop_ancestor().is_some() => None,
        Err(error) => Some(Err(Diagnostic::unreadable(error.path().unwrap_or(path).display(), &error))),
    })
    .collect()
}

fn is_hidden(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}

/// Whether it is named as a YAML or JSON file.
pub fn is_data(path: &Path) -> bool {
    path.extension()
        .is_some_and(|ending| ["yaml", "yml", "json"].iter().any(|known| ending.eq_ignore_ascii_case(known)))
}
