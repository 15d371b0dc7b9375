//! What the tasks that use the daemon's own cluster share.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use kube::api::ApiResource;
use serde_json::Value;
use tokio::sync::watch;
use unwedge_sources::SourceConfig;
use unwedge_store::Store;

use crate::config::{ClusterConfig, Config};
use crate::local_cluster::LocalClusterClient;
use crate::sharding::Shards;

/// How many statuses, Events or reports are written in a second, so that a storm of findings cannot flood the server.
pub const MOST_WRITES: usize = 5;

/// A custom resource, which k8s-openapi has no type for.
#[derive(Clone, Copy)]
pub struct CustomKind {
    pub api_version: &'static str,
    pub kind: &'static str,
    pub plural: &'static str,
}

impl CustomKind {
    pub fn resource(self) -> ApiResource {
        let (group, version) = self.api_version.split_once('/').unwrap_or_default();
        ApiResource {
            group: group.into(),
            version: version.into(),
            api_version: self.api_version.into(),
            kind: self.kind.into(),
            plural: self.plural.into(),
        }
    }
}

/// A Policy, Mapping or Catalog object.
#[derive(Clone)]
pub struct Object {
    pub kind: CustomKind,
    pub namespace: String,
    pub name: String,
    pub generation: i64,
    /// The object as a manifest file would have it.
    pub manifest: Arc<[u8]>,
    /// The status as the server has it, which anyone with the right may have written.
    pub status: Value,
}

/// The objects by the path that the loader knows them under.
pub type Objects = BTreeMap<PathBuf, Object>;

/// The cluster that the daemon runs in.
pub struct Cluster {
    pub config: ClusterConfig,
    pub client: Arc<LocalClusterClient>,
    pub shards: Option<Arc<Shards>>,
    /// This is `None` until the objects have been listed.
    pub objects: watch::Sender<Option<Objects>>,
}

impl Cluster {
    /// Takes the Lease and settles which sources are this shard's, while nothing else uses the store.
    pub async fn join(
        config: &Config,
        sources: &[SourceConfig],
        shard: u32,
        state_folder: &Path,
        store: &Store,
    ) -> anyhow::Result<Option<Arc<Self>>> {
        let Some(cluster) = config.cluster.clone() else { return Ok(None) };
        let client = Arc::new(LocalClusterClient::new(cluster.home(sources, &config.api.file)?.clone()));
        let mut shards = None;
        if cluster.shards.is_some() {
            let member = Arc::new(Shards::new(&cluster, config, shard, client.clone(), state_folder)?);
            member.configure(sources);
            member.prepare(store).await?;
            shards = Some(member.clone());
            tokio::spawn(async move { member.keep_lease().await });
        }
        Ok(Some(Arc::new(Self { config: cluster, client, shards, objects: watch::Sender::new(None) })))
    }

    /// The sources that this process watches.
    pub fn own_sources(&self, sources: &[SourceConfig]) -> Vec<SourceConfig> {
        let is_own = |source: &&SourceConfig| self.shards.as_ref().is_none_or(|shards| shards.runs(&source.name));
        sources.iter().filter(is_own).cloned().collect()
    }

    /// Whether this process is the one that writes statuses, Events and reports.
    pub(super) fn is_status_writer(&self) -> bool {
        self.shards.as_ref().is_none_or(|shards| shards.runs(&self.config.source) && shards.halt_reason().is_none())
    }
}
