//! A package as a gzipped tar, in the form that `oras pull` unpacks into a folder.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Read};
use std::sync::Arc;

use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use tar::{Archive, Builder, EntryType, Header};
use unwedge_model::Package;

use crate::oci::LARGEST_PLUGIN;

/// Folders count too.
const MOST_ENTRIES: usize = 1000;
const LONGEST_PATH: usize = 255;
/// Room for the headers of that many entries with long names.
const HEADERS: u64 = 4 << 20;

/// Why an archive is refused. It follows the name of the package.
#[derive(Debug, thiserror::Error)]
pub enum ArchiveError {
    #[error("has the path {0:.100?}, which is not a plain one inside its folder")]
    Path(String),
    #[error("has {0:.100?}, which is a link or a device")]
    NotAFile(String),
    #[error("has the path {0:.100?} twice")]
    Repeated(String),
    #[error("unpacks to more than the limit of {} MiB", LARGEST_PLUGIN >> 20)]
    TooLarge,
    #[error("has more than the limit of {MOST_ENTRIES} files and folders")]
    TooMany,
    #[error("is not a whole gzipped tar: {0}")]
    Damaged(#[from] io::Error),
}

/// A hidden name is refused with `..`, since a file in `.git` or `.cargo` can make a program run code.
fn is_plain(path: &str) -> bool {
    path.len() <= LONGEST_PATH
        && !path.contains(|character: char| character.is_control() || character == '\\')
        && path.split('/').all(|part| !part.is_empty() && !part.starts_with('.'))
}

fn folders_above(path: &str) -> impl Iterator<Item = &str> {
    path.match_indices('/').map(|(at, _)| &path[..at])
}

/// It holds no time or owner, so the same files always give the same bytes.
pub(crate) fn pack(package: &Package) -> Result<Vec<u8>, ArchiveError> {
    let mut archive = Builder::new(GzEncoder::new(Vec::new(), Compression::default()));
    let mut append = |path: &str, kind, mode, bytes: &[u8]| {
        let mut header = Header::new_gnu();
        header.set_entry_type(kind);
        header.set_mode(mode);
        header.set_size(bytes.len() as u64);
        archive.append_data(&mut header, path, bytes)
    };
    let mut folders = BTreeSet::new();
    for (path, bytes) in &package.files {
        let path = format!("{}/{path}", package.name);
        for folder in folders_above(&path).filter(|folder| folders.insert(folder.to_string())) {
            append(folder, EntryType::Directory, 0o755, &[])?;
        }
        append(&path, EntryType::Regular, 0o644, bytes)?;
    }
    let packed = archive.into_inner()?.finish()?;
    // Nothing is published that its users would have to refuse.
    unpack(&packed, &package.name).map(|_| packed)
}

/// The files below the folder `name`. It writes nothing.
pub(crate) fn unpack(packed: &[u8], name: &str) -> Result<BTreeMap<String, Arc<[u8]>>, ArchiveError> {
    let mut files = BTreeMap::new();
    let mut room = LARGEST_PLUGIN;
    let mut archive = Archive::new(GzDecoder::new(packed).take(LARGEST_PLUGIN + HEADERS));
    for (count, entry) in archive.entries()?.enumerate() {
        let mut entry = entry?;
        let whole = String::from_utf8_lossy(&entry.path_bytes()).trim_end_matches('/').to_owned();
        let kind = entry.header().entry_type();
        if count >= MOST_ENTRIES {
            return Err(ArchiveError::TooMany);
        }
        room = room.checked_sub(entry.size()).ok_or(ArchiveError::TooLarge)?;
        if !kind.is_file() && !kind.is_dir() {
            return Err(ArchiveError::NotAFile(whole));
        }
        let path = match whole.strip_prefix(name).and_then(|rest| rest.strip_prefix('/')) {
            Some(path) if is_plain(path) => path,
            None if kind.is_dir() && whole == name => continue,
            _ => return Err(ArchiveError::Path(whole)),
        };
        if kind.is_file() {
            let mut bytes = vec![0; entry.size() as usize];
            entry.read_exact(&mut bytes)?;
            if files.insert(path.to_owned(), bytes.into()).is_some() {
                return Err(ArchiveError::Repeated(whole));
            }
        }
    }
    if let Some(both) = files.keys().flat_map(|path| folders_above(path)).find(|folder| files.contains_key(*folder)) {
        return Err(ArchiveError::Repeated(both.into()));
    }
    Ok(files)
}

#[cfg(test)]
mod tests {
    use unwedge_dev::fuzz::{rounds, spoil};

    use super::*;

    #[test]
    fn a_damaged_archive_gives_only_plain_paths_or_an_error() {
        let long = format!("tests/{}/a.yaml", "x".repeat(120));
        let files = [("policy.yaml".into(), b"a: 1"[..].into()), (long, b""[..].into())].into();
        let package = Package { name: "p".into(), files, ..Package::default() };
        let packed = pack(&package).unwrap();
        assert_eq!(unpack(&packed, "p").unwrap(), package.files);
        let mut tar = Vec::new();
        GzDecoder::new(&packed[..]).read_to_end(&mut tar).unwrap();
        let unpacks = |tar: &[u8]| {
            let mut packed = Vec::new();
            flate2::read::GzEncoder::new(tar, Compression::fast()).read_to_end(&mut packed).unwrap();
            unpack(&packed, "p").inspect(|files| assert!(files.keys().all(|path| is_plain(path)))).is_ok()
        };
        rounds(500, |rng| spoil(&tar, rng), unpacks);
    }
}
