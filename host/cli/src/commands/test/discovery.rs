//! Decides which files are tests, and which project each belongs to.

use std::path::Path;

/// The folder that a file's `tests` is in.
pub fn project_of(file: &Path) -> Option<std::path::PathBuf> {
    let whole = std::path::absolute(file).ok()?;
    let depth = whole.ancestors().skip(1).position(|folder| folder.ends_with("tests"))?;
    // As short as the path that was given, for messages.
    let short = file.ancestors().nth(depth + 2).map(|folder| if folder == "" { Path::new(".") } else { folder });
    short
        .filter(|_| file.components().all(|part| part != std::path::Component::ParentDir))
        .or(whole.ancestors().nth(depth + 2))
        .map(Into::into)
}

/// Whether a file is in a folder named `tests`, at or below the path that was asked for.
pub fn is_among_tests(file: &Path, asked: &Path) -> bool {
    let is_asked = || asked.canonicalize().is_ok_and(|path| path.ends_with("tests"));
    file.strip_prefix(asked).is_ok_and(|below| below.iter().any(|part| part == "tests")) || is_asked()
}
