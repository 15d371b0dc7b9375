//! What every route can reach.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use tokio::sync::{Mutex, watch};
use unwedge_providers::Mappings;
use unwedge_sources::Sources;

use crate::sharding::Shards;
use crate::state::Handle;

#[derive(Clone)]
pub struct Daemon {
    pub state: Handle,
    pub sources: Arc<Mutex<Sources>>,
    pub shards: Option<Arc<Shards>>,
    /// The source that is the daemon's own cluster.
    pub local_source: Option<String>,
    /// Those in force, which an object is read with before the event loop sees it.
    pub mappings: watch::Sender<Mappings>,
    pub admissions: Arc<[AtomicU64; ADMISSIONS.len()]>,
    pub places: Arc<super::places::Places>,
}

pub const ADMISSIONS: [&str; 4] = ["allowed", "warned", "denied", "unjudged"];

impl Daemon {
    pub fn shards(&self) -> Option<&Shards> {
        self.shards.as_deref()
    }

    pub fn count_admission(&self, outcome: &str) {
        ADMISSIONS
            .iter()
            .zip(&*self.admissions)
            .filter(|it| *it.0 == outcome)
            .for_each(|it| _ = it.1.fetch_add(1, Relaxed));
    }
}
