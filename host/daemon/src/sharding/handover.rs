//! The files in which a source's history and plans wait, on their way from one shard's store to another's.

use std::path::{Path, PathBuf};

use unwedge_input::{Diagnostic, write_whole};
use unwedge_store::{Handover, Store};

pub struct HandoverFiles(PathBuf);

impl HandoverFiles {
    pub fn new(state: &Path) -> Self {
        Self(state.join("handover"))
    }

    fn path(&self, source: &str, stage: &str) -> PathBuf {
        self.0.join(format!("{source}.{stage}.json"))
    }

    /// It stays there afterwards, as a copy.
    pub fn export(&self, source: &str, store: &Store) -> anyhow::Result<()> {
        Ok(write_whole(&self.path(source, "out"), &serde_json::to_vec(&store.export(source)?)?)?)
    }

    pub fn outgoing(&self, source: &str) -> Option<Vec<u8>> {
        std::fs::read(self.path(source, "out")).ok().filter(|_| unwedge_input::is_plain_name(source))
    }

    pub fn receive(&self, source: &str, json: &[u8]) -> Result<(), String> {
        serde_json::from_slice::<Handover>(json).map_err(|error| format!("sent what cannot be read: {error}"))?;
        write_whole(&self.path(source, "in"), json).map_err(|problem| problem.to_string())
    }

    /// Moves what has come for a source into the store, and leaves a mark that it has.
    pub fn import(&self, source: &str, store: &Store) -> anyhow::Result<()> {
        let path = self.path(source, "in");
        let Ok(json) = std::fs::read(&path) else { return Ok(()) };
        let damaged = |error| {
            Diagnostic::new(path.display(), format_args!("is damaged: {error}"), "delete it, to have it sent again")
        };
        store.import(&serde_json::from_slice(&json).map_err(damaged)?)?;
        tracing::info!(source, "its history has come from another shard");
        Ok(std::fs::rename(&path, self.path(source, "taken"))?)
    }

    pub fn has_taken(&self, source: &str) -> bool {
        self.path(source, "taken").exists()
    }

    /// Once the board knows of it.
    pub fn clear_mark(&self, source: &str) {
        let _ = std::fs::remove_file(self.path(source, "taken"));
    }
}
