//! The files in which a source's history and plans wait on their way from one shard's store to another's.

use std::path::{Path, PathBuf};

use unwedge_input::{Diagnostic, write_whole};
use unwedge_net::Failure;
use unwedge_store::{Handover, Store};

pub struct HandoverFiles {
    folder: PathBuf,
}

impl HandoverFiles {
    pub fn new(state_folder: &Path) -> Self {
        Self { folder: state_folder.join("handover") }
    }

    fn path(&self, source: &str, stage: &str) -> PathBuf {
        self.folder.join(format!("{source}.{stage}.json"))
    }

    /// Writes the file that the new owner fetches. It stays afterwards, as a backup.
    pub fn export(&self, source: &str, store: &Store) -> anyhow::Result<()> {
        Ok(write_whole(&self.path(source, "out"), &serde_json::to_vec(&store.export(source)?)?)?)
    }

    pub fn outgoing(&self, source: &str) -> Option<Vec<u8>> {
        // The name comes from a request, and must not lead out of the folder.
        if !unwedge_input::is_plain_name(source) {
            return None;
        }
        std::fs::read(self.path(source, "out")).ok()
    }

    pub fn receive(&self, source: &str, json: &[u8]) -> Result<(), Failure> {
        serde_json::from_slice::<Handover>(json)
            .map_err(|error| Failure::new(format!("sent what cannot be read: {error}")))?;
        write_whole(&self.path(source, "in"), json).map_err(|problem| Failure::new(problem.to_string()))
    }

    /// Moves a received file into the store, and leaves a marker file that says so.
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

    pub fn is_imported(&self, source: &str) -> bool {
        self.path(source, "taken").exists()
    }

    /// Call this once the shared state records that the handover is complete.
    pub fn clear_marker(&self, source: &str) {
        let _ = std::fs::remove_file(self.path(source, "taken"));
    }
}
