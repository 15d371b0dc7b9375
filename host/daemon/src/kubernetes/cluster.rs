use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::Value;
use tokio::sync::watch;
use unwedge_sources::{LocalClusterClient, SourceConfig};
use unwedge_store::Store;

use crate::config::{ClusterConfig, Config};
use crate::sharding::Shards;

/// Of each kind, in one round.
pub const MOST_WRITES: usize = 5;

#[derive(Clone, PartialEq)]
pub struct Object {
    /// As a file would have it.
    pub manifest: Arc<[u8]>,
    pub generation: i64,
    /// Its path on the API server.
    pub url: String,
    pub status: Value,
}

pub type Objects = BTreeMap<PathBuf, Object>;

/// The cluster that the daemon runs in.
pub struct Cluster {
    pub config: ClusterConfig,
    pub(super) home: Arc<LocalClusterClient>,
    pub shards: Option<Arc<Shards>>,
    /// It is `None` until they have been listed.
    pub objects: watch::Sender<Option<Objects>>,
}

impl Cluster {
    /// Takes the Lease and settles which sources are this shard's, while nothing else uses the store.
    pub async fn join(
        config: &Config,
        sources: &[SourceConfig],
        shard: u32,
        state: &Path,
        store: &Store,
    ) -> anyhow::Result<Option<Arc<Self>>> {
        let Some(own) = config.cluster.clone() else { return Ok(None) };
        let home = Arc::new(LocalClusterClient::new(own.home(sources, &config.api.file)?.clone()));
        let mut shards = None;
        if own.shards.is_some() {
            let member = shards.insert(Arc::new(Shards::new(&own, config, shard, home.clone(), state)?)).clone();
            member.configure(sources);
            member.prepare(store).await?;
            tokio::spawn(async move { member.keep_lease().await });
        }
        Ok(Some(Arc::new(Self { config: own, home, shards, objects: watch::Sender::new(None) })))
    }

    /// Those of the sources that this process watches.
    pub fn own(&self, sources: &[SourceConfig]) -> Vec<SourceConfig> {
        let is_own = |source: &&SourceConfig| self.shards.as_ref().is_none_or(|shards| shards.runs(&source.name));
        sources.iter().filter(is_own).cloned().collect()
    }

    /// Whether this process is the one that writes statuses, Events and reports.
    pub(super) fn is_status_writer(&self) -> bool {
        self.shards.as_ref().is_none_or(|shards| shards.runs(&self.config.source) && shards.fence().is_none())
    }
}
