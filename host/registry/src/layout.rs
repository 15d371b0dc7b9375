//! A folder in the OCI image layout, which carries plugins to a site with no network. `oras` reads it too.

use std::io::Read;
use std::path::{Path, PathBuf};

use unwedge_input::{Diagnostic, write_whole};

use crate::artifact::{Store, Verified};
use crate::oci::{self, Descriptor, Document, LARGEST_DOCUMENT, MANIFEST};
use crate::reference::{Digest, Reference};

const TAG: &str = "org.opencontainers.image.ref.name";
/// Tells apart the plugins of one folder that have the same tag.
const REPOSITORY: &str = "dev.unwedge.repository";

pub struct Layout {
    folder: PathBuf,
    repository: String,
    listed: Vec<Descriptor>,
}

fn read(path: &Path, most: u64) -> Result<Option<Vec<u8>>, Diagnostic> {
    let mut bytes = Vec::new();
    match std::fs::File::open(path).and_then(|file| file.take(most + 1).read_to_end(&mut bytes)) {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(None),
        Err(error) => Err(Diagnostic::unreadable(path.display(), error)),
        Ok(_) => Ok(Some(bytes)),
    }
}

impl Layout {
    /// `None` if the folder has no list yet.
    pub fn open(folder: &Path, reference: &Reference) -> Result<Option<Self>, Diagnostic> {
        let path = folder.join("index.json");
        let Some(list) = read(&path, LARGEST_DOCUMENT)?.map(|bytes| Document::read(&bytes)) else { return Ok(None) };
        if list.manifests.is_none() {
            return Err(Diagnostic::new(path.display(), "is not that of an OCI layout", "name another folder"));
        }
        Ok(Some(Self { folder: folder.into(), repository: reference.repository(), listed: list.listed().collect() }))
    }

    fn path(&self, digest: &Digest) -> PathBuf {
        self.folder.join("blobs/sha256").join(digest.hex())
    }

    fn is_tagged(&self, entry: &Descriptor, tag: &str) -> bool {
        entry.annotations.get(TAG).is_some_and(|own| own == tag)
            && entry.annotations.get(REPOSITORY).is_none_or(|repository| *repository == self.repository)
    }

    /// Adds a plugin and its signatures to what the folder has.
    pub fn add(folder: &Path, plugin: &Verified) -> Result<(), Diagnostic> {
        let Verified { reference, artifact, .. } = plugin;
        let empty = || Self { folder: folder.into(), repository: reference.repository(), listed: Vec::new() };
        let mut layout = Self::open(folder, reference)?.unwrap_or_else(empty);
        for (digest, bytes) in &artifact.parts {
            write_whole(&layout.path(digest), bytes)?;
        }
        for digest in [&artifact.digest].into_iter().chain(&artifact.signatures) {
            let manifest = artifact.document(digest);
            let bytes = artifact.parts.get(digest).map_or(&[][..], Vec::as_slice);
            let tag = match manifest.subject {
                _ if *digest == artifact.digest => reference.tag.clone(),
                Some(_) => None,
                None => Some(artifact.digest.as_tag() + ".sig"),
            };
            let mut entry = Descriptor { artifact_type: manifest.artifact_type, ..Descriptor::of(MANIFEST, bytes) };
            if let Some(tag) = &tag {
                entry = entry.annotated(TAG, tag).annotated(REPOSITORY, &layout.repository);
            }
            let is_replaced = |old: &Descriptor| {
                tag.as_ref()
                    .map_or(old.digest == *digest && old.annotations.is_empty(), |tag| layout.is_tagged(old, tag))
            };
            layout.listed = layout.listed.iter().filter(|old| !is_replaced(old)).cloned().chain([entry]).collect();
        }
        write_whole(&folder.join("oci-layout"), br#"{"imageLayoutVersion":"1.0.0"}"#)?;
        write_whole(&folder.join("index.json"), &oci::list(&layout.listed))
    }
}

impl Store for Layout {
    fn manifest(&self, name: &str) -> Result<Option<Vec<u8>>, Diagnostic> {
        let tagged = || self.listed.iter().find(|entry| self.is_tagged(entry, name)).map(|entry| entry.digest.clone());
        Digest::try_from(name.to_owned())
            .ok()
            .or_else(tagged)
            .map_or(Ok(None), |digest| read(&self.path(&digest), LARGEST_DOCUMENT))
    }

    fn blob(&self, blob: &Descriptor) -> Result<Option<Vec<u8>>, Diagnostic> {
        read(&self.path(&blob.digest), blob.size)
    }

    fn referrers(&self, subject: &Digest) -> Result<Vec<Descriptor>, Diagnostic> {
        let refers = |entry: &&Descriptor| {
            let manifest = self.manifest(&entry.digest.to_string()).ok().flatten().unwrap_or_default();
            Document::read(&manifest).subject.is_some_and(|referred| referred.digest == *subject)
        };
        Ok(self.listed.iter().filter(refers).cloned().collect())
    }
}
