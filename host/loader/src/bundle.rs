//! The bytes from which a policy file loads, kept so that it can be loaded again without the disk.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use unwedge_input::{Diagnostic, InputText};

use crate::objects::namespace_of;

/// About ten times the size of a Python policy.
const LARGEST_FILE: u64 = 256 << 20;

/// Starts the key of a remote plugin. No path has this character.
const REMOTE: char = '\0';

pub(crate) type Bytes = Arc<[u8]>;

/// The bytes of a policy file and of the plugins that it names. What it lacks is read from disk, and kept.
#[derive(Clone, Default, PartialEq)]
pub struct Bundle(pub BTreeMap<PathBuf, Bytes>);

pub(crate) fn is_component(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("wasm")) && namespace_of(path).is_none()
}

impl Bundle {
    /// The key under which a policy's signed artifact is kept, in place of a path.
    pub fn remote_key(policy: &str, reference: &str) -> PathBuf {
        format!("{REMOTE}{policy} {reference}").into()
    }

    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.0.keys().filter(|key| !key.to_string_lossy().starts_with(REMOTE) && namespace_of(key).is_none())
    }

    pub(crate) fn source(&mut self, path: &Path) -> Result<InputText, Diagnostic> {
        let bytes = self.read(path).map_err(|error| Diagnostic::of_io(path.display(), &error))?;
        let name = path.display().to_string();
        if namespace_of(path).is_some() {
            InputText::decode(name, bytes.to_vec())
        } else {
            InputText::read(name, &*bytes)
        }
    }

    pub fn read(&mut self, path: &Path) -> io::Result<Bytes> {
        if let Some(bytes) = self.0.get(path) {
            return Ok(bytes.clone());
        }
        let file = File::open(path)?;
        let mut bytes = Vec::new();
        let too_large = || {
            io::Error::new(
                io::ErrorKind::FileTooLarge,
                format!("it is larger than the limit of {} MiB", LARGEST_FILE >> 20),
            )
        };
        if file.metadata()?.len() > LARGEST_FILE
            || file.take(LARGEST_FILE + 1).read_to_end(&mut bytes)? as u64 > LARGEST_FILE
        {
            return Err(too_large());
        }
        Ok(self.0.entry(path.to_owned()).or_insert(bytes.into()).clone())
    }
}
