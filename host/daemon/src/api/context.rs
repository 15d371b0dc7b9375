//! What every route can reach.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use tokio::sync::{Mutex, watch};
use unwedge_providers::Projection;
use unwedge_sources::Sources;

use super::dry_run_limits::DryRunLimits;
use crate::sharding::Shards;
use crate::state::Handle;

#[derive(Clone)]
pub struct Daemon {
    pub state: Handle,
    pub sources: Arc<Mutex<Sources>>,
    pub shards: Option<Arc<Shards>>,
    /// The source that is the daemon's own cluster.
    pub local_source: Option<String>,
    /// The mappings and paths in force. A dry run redacts its objects with them before the event loop sees those.
    pub projection: watch::Sender<Projection>,
    pub admissions: Arc<[AtomicU64; AdmissionLabel::ALL.len()]>,
    pub dry_run_limits: Arc<DryRunLimits>,
}

/// How an admission request ended, as the metrics count it.
#[derive(Clone, Copy, Debug)]
pub enum AdmissionLabel {
    Allowed,
    Denied,
    Unjudged,
    Warned,
}

impl AdmissionLabel {
    pub const ALL: [Self; 4] = [Self::Allowed, Self::Denied, Self::Unjudged, Self::Warned];

    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}

impl Daemon {
    /// The names of the sources of all shards.
    pub async fn source_names(&self) -> Vec<String> {
        match self.shards() {
            Some(shards) => shards.sources().into_keys().collect(),
            None => self.sources.lock().await.statuses().into_iter().map(|status| status.name).collect(),
        }
    }

    pub fn shards(&self) -> Option<&Shards> {
        self.shards.as_deref()
    }

    pub fn count_admission(&self, label: AdmissionLabel) {
        self.admissions[label as usize].fetch_add(1, Relaxed);
    }

    pub fn admission_count(&self, label: AdmissionLabel) -> u64 {
        self.admissions[label as usize].load(Relaxed)
    }
}
