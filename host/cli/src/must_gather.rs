//! Finds the objects in an unpacked must-gather, and when it was taken.

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use unwedge_input::{Diagnostic, files, files_but, parse_time};

/// How far above the named path a must-gather's own folder may be.
const MOST_LEVELS: usize = 5;

fn folders_in(folder: &Path) -> Vec<PathBuf> {
    let mut all: Vec<_> = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    all.retain(|path| path.is_dir());
    all.sort();
    all
}

/// The folders that each hold what one image has gathered: the path itself, or those one or two levels below it.
fn image_folders(path: &Path) -> Vec<PathBuf> {
    let is_one = |folder: &PathBuf| {
        folder.join("cluster-scoped-resources").is_dir()
            || (folder.join("namespaces").is_dir() && folder.join("timestamp").is_file())
    };
    let levels = std::iter::successors(Some(vec![path.to_owned()]), |level| {
        Some(level.iter().flat_map(|folder| folders_in(folder)).collect())
    });
    levels
        .take(3)
        .map(|level| level.into_iter().filter(is_one).collect::<Vec<_>>())
        .find(|found| !found.is_empty())
        .unwrap_or_default()
}

pub fn is_must_gather(path: &Path) -> bool {
    !image_folders(path).is_empty()
}

/// The files of objects at a path. The rest of a must-gather is logs, second copies of Pods, and the output of other
/// programs, which may be named `.json` and be anything.
pub fn object_files(path: &Path) -> Vec<Result<PathBuf, Diagnostic>> {
    let images = image_folders(path);
    if images.is_empty() {
        return files(path);
    }
    let folders =
        images.iter().flat_map(|image| ["cluster-scoped-resources", "namespaces"].map(|name| image.join(name)));
    folders
        .filter(|folder| folder.is_dir())
        .flat_map(|folder| files_but(&folder, |name| name == "pods" || name.ends_with(".json")))
        .collect()
}

/// `oc adm must-gather` writes its start and its end into a file named `timestamp`, in its own folder and in each image's.
pub fn gathered_at(path: &Path) -> Option<Timestamp> {
    let path = path.canonicalize().ok()?;
    let read =
        |folder: PathBuf| std::fs::read_to_string(folder.join("timestamp")).ok()?.lines().filter_map(parse_time).max();
    path.ancestors()
        .take(MOST_LEVELS)
        .map(Path::to_owned)
        .chain(folders_in(&path))
        .chain(image_folders(&path))
        .find_map(read)
}
