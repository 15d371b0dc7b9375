use std::collections::BTreeMap;
use std::fs::File;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use unwedge_input::{Diagnostic, InputText, write_whole};

use crate::reference::{Digest, Reference};

const VERSION: u32 = 1;

/// A reference as a manifest has it, and the digest that it stands for.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pin {
    pub plugin: Reference,
    pub digest: Digest,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Entry {
    #[serde(flatten)]
    current: Pin,
    #[serde(skip_serializing_if = "Option::is_none")]
    previous: Option<Pin>,
    /// The index that it was added from.
    #[serde(skip_serializing_if = "Option::is_none")]
    index: Option<String>,
}

/// The pins of the policies in one folder, by name.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Lock {
    version: u32,
    policies: BTreeMap<String, Entry>,
}

impl Lock {
    /// Where the lock of a folder of manifests is.
    pub fn path(folder: &Path) -> PathBuf {
        folder.join("unwedge.lock")
    }

    /// Reads a folder's lock. One that is missing is empty.
    pub fn read(folder: &Path) -> Result<Self, Diagnostic> {
        let path = Self::path(folder);
        if !path.exists() {
            return Ok(Self { version: VERSION, policies: BTreeMap::new() });
        }
        let text = Vec::from_iter(InputText::open(&path)?.lines().map(str::to_owned)).join("\n");
        if serde_json::from_str::<serde_json::Value>(&text)
            .is_ok_and(|json| json["version"].as_u64() > Some(VERSION.into()))
        {
            return Err(Diagnostic::new(path.display(), "is from a later release", "upgrade unwedge"));
        }
        serde_json::from_str(&text).map_err(|error| {
            let fix = "restore it from version control, or delete it to pin each tag as it stands now";
            Diagnostic::new(path.display(), format_args!("is damaged: {error}"), fix)
        })
    }

    /// Changes a folder's lock, while no other process can. A folder with none gets one.
    pub fn change<T>(folder: &Path, change: impl FnOnce(&mut Self) -> T) -> Result<T, Diagnostic> {
        let path = Self::path(folder);
        let held = File::open(folder.join(".")).map_err(|error| Diagnostic::unwritable(path.display(), error))?;
        // Some network file systems cannot lock a folder. The write is whole all the same.
        let _ = held.lock();
        let before = Self::read(folder)?;
        let mut lock = before.clone();
        let outcome = change(&mut lock);
        if lock != before || !path.exists() {
            write_whole(&path, (serde_json::to_string_pretty(&lock).unwrap_or_default() + "\n").as_bytes())?;
        }
        Ok(outcome)
    }

    /// A policy's pin, and then its earlier one.
    pub(crate) fn pins(&self, policy: &str) -> impl Iterator<Item = &Pin> {
        self.policies.get(policy).into_iter().flat_map(|entry| [&entry.current].into_iter().chain(&entry.previous))
    }

    /// The digest for a policy's reference. Its earlier pin counts, for a manifest that was set back.
    pub fn digest(&self, policy: &str, plugin: &Reference) -> Option<&Digest> {
        self.pins(policy).find(|pin| pin.plugin == *plugin).map(|pin| &pin.digest)
    }

    /// The digest that any policy has for a reference, so that renaming one moves nothing.
    pub(crate) fn digest_of_any_policy(&self, plugin: &Reference) -> Option<&Digest> {
        self.policies.values().find(|entry| entry.current.plugin == *plugin).map(|entry| &entry.current.digest)
    }

    /// Whether any policy runs this digest, or would after a rollback.
    pub fn has(&self, digest: &Digest) -> bool {
        self.policies.keys().flat_map(|policy| self.pins(policy)).any(|pin| pin.digest == *digest)
    }

    /// The index that a policy was added from.
    pub fn index(&self, policy: &str) -> Option<&str> {
        self.policies.get(policy)?.index.as_deref()
    }

    /// Pins a new policy.
    pub fn add(&mut self, policy: &str, current: Pin, index: Option<String>) {
        self.policies.insert(policy.into(), Entry { current, previous: None, index });
    }

    /// Gives a policy the entry that it has in another lock.
    pub fn restore(&mut self, policy: &str, from: &Self) {
        self.remove(policy);
        if let Some(entry) = from.policies.get(policy) {
            self.policies.insert(policy.into(), entry.clone());
        }
    }

    /// What a policy ran before the plugin that it has.
    pub fn before(&self, policy: &str, running: &Pin) -> Option<&Pin> {
        self.pins(policy).find(|pin| *pin != running)
    }

    /// Pins a policy. Its earlier pin is kept for `rollback`.
    pub fn pin(&mut self, policy: &str, current: Pin) {
        let previous = self.before(policy, &current).cloned();
        let is_beside = |entry: &&Entry| entry.current.plugin.repository() == current.plugin.repository();
        let index = self.policies.get(policy).filter(is_beside).and_then(|entry| entry.index.clone());
        self.policies.insert(policy.into(), Entry { current, previous, index });
    }

    /// Forgets a policy.
    pub fn remove(&mut self, policy: &str) {
        self.policies.remove(policy);
    }
}
