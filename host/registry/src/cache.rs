//! Verified artifacts on disk, each under its digest. A file's time of change says when it was last used.

use std::fs::File;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use unwedge_input::{Diagnostic, write_whole};

use crate::artifact::{SignedArtifact, Verified};
use crate::reference::Digest;

/// Whatever has not been used for this long goes when something new comes.
const KEPT_FOR: Duration = Duration::from_hours(90 * 24);
/// The ending of an empty file beside an artifact that no registry can give again.
const IMPORTED: &str = "imported";

#[derive(Clone)]
pub struct ArtifactCache(pub PathBuf);

/// An artifact that may be deleted.
pub struct Unused {
    pub digest: Digest,
    pub path: PathBuf,
    pub size: u64,
}

impl ArtifactCache {
    fn path(&self, digest: &Digest) -> PathBuf {
        self.0.join(digest.as_tag())
    }

    pub(crate) fn read(&self, digest: &Digest) -> Option<SignedArtifact> {
        self.touch(digest);
        SignedArtifact::unpack(&std::fs::read(self.path(digest)).ok()?)
    }

    /// A cache that cannot be written is not pruned either, so a failure loses nothing.
    pub(crate) fn touch(&self, digest: &Digest) {
        _ = File::open(self.path(digest)).and_then(|file| file.set_modified(SystemTime::now()));
    }

    pub(crate) fn write(&self, verified: &Verified) -> Result<(), Diagnostic> {
        // The same artifact may have other signatures in another repository.
        let packed = match self.read(verified.digest()) {
            Some(earlier) => verified.artifact.with_signatures_of(earlier).pack(),
            None => verified.artifact.pack(),
        };
        write_whole(&self.path(verified.digest()), &packed)?;
        for Unused { path, .. } in self.unused_for(KEPT_FOR) {
            _ = std::fs::remove_file(path);
        }
        Ok(())
    }

    /// Keeps an artifact from being pruned.
    pub fn mark_imported(&self, digest: &Digest) -> Result<(), Diagnostic> {
        write_whole(&self.path(digest).with_extension(IMPORTED), b"")
    }

    /// Those that were last used at least this long ago, and that came from a registry.
    pub fn unused_for(&self, age: Duration) -> Vec<Unused> {
        let unused = |entry: std::fs::DirEntry| {
            let digest = Digest::try_from(entry.file_name().to_str()?.replacen('-', ":", 1)).ok()?;
            let (path, file) = (entry.path(), entry.metadata().ok()?);
            let is_old = file.modified().ok()?.elapsed().ok()? >= age;
            (is_old && !path.with_extension(IMPORTED).exists()).then_some(Unused { digest, path, size: file.len() })
        };
        self.0.read_dir().into_iter().flatten().flatten().filter_map(unused).collect()
    }
}
