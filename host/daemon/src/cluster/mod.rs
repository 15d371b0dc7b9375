//! The daemon as a part of a cluster: admission, Policy objects, Events and reports, and shards.

pub mod admission;
mod config;
mod events;
mod handover;
mod lease;
pub mod objects;
pub mod peers;
mod publish;
mod reports;
mod shards;
mod shared_state;

use std::path::Path;
use std::sync::Arc;

pub use config::ClusterConfig;
pub use events::EventQueue;
use futures_util::future::OptionFuture;
use objects::Objects;
pub use shards::Shards;
use tokio::sync::watch;
use unwedge_input::Diagnostic;
use unwedge_sources::{LocalClusterClient, SourceConfig};
use unwedge_store::Store;

use super::api::Daemon;
use super::core::Handle;
use crate::config::Config;

pub struct Cluster {
    pub config: ClusterConfig,
    home: Arc<LocalClusterClient>,
    pub shards: Option<Shards>,
    /// `None` until they have been listed.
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
        let shards = own.shards.is_some().then(|| Shards::new(&own, config, shard, home.clone(), state)).transpose()?;
        if let Some(shards) = &shards {
            shards.configure(sources);
            shards.prepare(store).await?;
        }
        let cluster = Arc::new(Self { config: own, home, shards, objects: watch::Sender::new(None) });
        let holder = cluster.clone();
        tokio::spawn(async move { OptionFuture::from(holder.shards.as_ref().map(Shards::keep_lease)).await });
        Ok(Some(cluster))
    }

    /// Those of the sources that this process watches.
    pub fn own(&self, sources: &[SourceConfig]) -> Vec<SourceConfig> {
        sources.iter().filter(|source| self.shards.as_ref().is_none_or(|it| it.runs(&source.name))).cloned().collect()
    }

    /// Whether this process is the one that writes statuses, Events and reports.
    fn is_speaker(&self) -> bool {
        self.shards.as_ref().is_none_or(|it| it.runs(&self.config.source) && it.fence().is_none())
    }

    /// Runs until the daemon has to start again, since a source comes from another shard or goes to one.
    pub async fn run(&self, daemon: &Daemon) -> anyhow::Result<()> {
        let core = &daemon.core;
        let shards = async {
            match &self.shards {
                Some(shards) => shards.run(core).await,
                None => std::future::pending().await,
            }
        };
        tokio::select! {
            ended = shards => ended,
            failed = objects::follow(self, core), if self.config.policies => failed,
            failed = publish::run(self, daemon) => failed,
        }
    }
}

/// Shows what is wrong with one of these parts, or that nothing is.
async fn report(core: &Handle, part: &'static str, what: &str, outcome: Result<(), String>) -> anyhow::Result<()> {
    let fix = "see that its API server is up, and that the daemon has the rights that the chart gives it";
    let problems =
        Vec::from_iter(outcome.err().map(|why| Diagnostic::new(what, format_args!("the cluster {why}"), fix)));
    core.ask(move |core| core.set_errors(part, problems)).await
}
