use std::fs::{self, DirBuilder, File, Metadata};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use wasmtime::Engine;
use wasmtime::component::Component;

/// Keeps a folder of plugins that are rebuilt all day from growing without end.
const MAX_ENTRIES: usize = 256;
/// Each build of a Python policy adds tens of megabytes.
const MAX_BYTES: u64 = 1 << 30;
const ENDING: &str = "cwasm";

/// Compiled components on disk. They are native code, so only this user may be able to write them.
#[derive(Debug)]
pub struct Cache {
    folder: PathBuf,
}

/// Why a folder is not used as the cache.
#[derive(Debug, thiserror::Error)]
pub enum CacheError {
    /// It could not be made or read.
    #[error("the compile cache {0} cannot be used: {1}")]
    Unusable(PathBuf, #[source] io::Error),
    /// Someone else could put code there.
    #[error("the compile cache {0} is refused, because other users can write to it. Own it and `chmod 700` it")]
    Shared(PathBuf),
}

impl Cache {
    /// Opens the folder, and makes it if need be.
    pub fn open(folder: &Path) -> Result<Self, CacheError> {
        let mut builder = DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        let metadata = builder.recursive(true).create(folder).and_then(|()| folder.metadata());
        let metadata = metadata.map_err(|error| CacheError::Unusable(folder.to_owned(), error))?;
        if !is_private(&metadata) {
            return Err(CacheError::Shared(folder.to_owned()));
        }
        Ok(Self { folder: folder.to_owned() })
    }

    /// The component, from the cache if it is there and whole, and otherwise compiled and stored.
    pub(crate) fn compile(&self, engine: &Engine, wasm: &[u8], digest: &str) -> wasmtime::Result<Component> {
        use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
        let target = BuildHasherDefault::<DefaultHasher>::new().hash_one(engine.precompile_compatibility_hash());
        let name = format!("{digest}-{target:016x}.{ENDING}");
        if let Some(component) = self.read(engine, &name) {
            tracing::debug!(digest, "loaded a plugin from the compile cache");
            return Ok(component);
        }
        let component = Component::from_binary(engine, wasm)?;
        if let Err(error) = self.write(&name, &component.serialize()?) {
            tracing::warn!(folder = ?self.folder, "cannot write to the compile cache: {error}");
        }
        Ok(component)
    }

    #[expect(unsafe_code, reason = "loading native code is what the cache is for")]
    fn read(&self, engine: &Engine, name: &str) -> Option<Component> {
        let mut file = File::open(self.folder.join(name)).ok()?;
        // The open file is checked, and not its path, so that swapping a folder above it gains nothing.
        if !is_private(&file.metadata().ok()?) {
            return None;
        }
        let mut entry = Vec::new();
        file.read_to_end(&mut entry).ok()?;
        let (_, code) = entry.split_first_chunk().filter(|(sum, code)| **sum == checksum(name, code))?;
        // SAFETY: only this user can write the file, and the checksum shows it to be what `write` stored under this
        // name: the output of `Component::serialize`.
        unsafe { Component::deserialize(engine, code) }.ok()
    }

    fn write(&self, name: &str, code: &[u8]) -> io::Result<()> {
        let mut file = tempfile::NamedTempFile::new_in(&self.folder)?;
        file.write_all(&checksum(name, code))?;
        file.write_all(code)?;
        file.persist(self.folder.join(name))?;

        let paths = fs::read_dir(&self.folder)?.flatten().map(|entry| entry.path());
        let mut entries: Vec<_> =
            paths.filter(|path| path.extension().is_some_and(|ending| ending == ENDING)).collect();
        entries.sort_by_cached_key(|path| std::cmp::Reverse(path.metadata().and_then(|file| file.modified()).ok()));
        let mut bytes = 0;
        for (position, path) in entries.iter().enumerate() {
            bytes += path.metadata().map_or(0, |file| file.len());
            // The newest entry stays, however large it is.
            if position > 0 && (position >= MAX_ENTRIES || bytes > MAX_BYTES) {
                fs::remove_file(path)?;
            }
        }
        Ok(())
    }
}

/// Catches a damaged or misplaced entry. It is the permissions that keep other people's code out.
fn checksum(name: &str, code: &[u8]) -> [u8; 4] {
    let mut sum = crc32fast::Hasher::new();
    sum.update(name.as_bytes());
    sum.update(code);
    sum.finalize().to_le_bytes()
}

#[cfg(unix)]
fn is_private(metadata: &Metadata) -> bool {
    use std::os::unix::fs::MetadataExt;
    metadata.uid() == rustix::process::geteuid().as_raw() && metadata.mode() & 0o022 == 0
}

/// Nothing here can read an access control list, so no folder is trusted.
#[cfg(not(unix))]
fn is_private(_: &Metadata) -> bool {
    false
}
