//! Applies the config and the policies at the start, and again whenever one of their files changes.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use tokio::signal::unix::Signal;
use tokio::sync::Mutex;
use tokio::task::{block_in_place, spawn_blocking};
use unwedge_input::Problem;
use unwedge_market::Market;
use unwedge_providers::Mappings;
use unwedge_sources::{SourceConfig, Sources, Watcher};

use super::api::Gate;
use super::core::Handle;
use super::shelf::Shelf;
use crate::args::Run;
use crate::config::Config;
use crate::market::{self, Remote};

/// For a plugin that could not be fetched. No file changes when its registry comes back.
const FIRST_RETRY: Duration = Duration::from_secs(2);
const LAST_RETRY: Duration = Duration::from_mins(5);

pub struct Reloader {
    pub args: Run,
    pub config_path: Option<PathBuf>,
    pub core: Handle,
    pub sources: Arc<Mutex<Sources>>,
    pub gate: Gate,
}

pub fn sources_of(args: &Run, config: &Config) -> Result<Vec<SourceConfig>, Problem> {
    let folder = args.files.clone().map(|path| SourceConfig::folder(path, args.listed.clone()));
    config.sources_and(folder.into_iter().chain(args.cluster.source()))
}

impl Reloader {
    pub async fn run(self, mut config: Config, mut shelf: Shelf, mut hangup: Signal) -> anyhow::Result<()> {
        let (mut watcher, mut watched, mut retry) = (Watcher::default(), Vec::new(), Duration::ZERO);
        let (mut sources, mut mappings) = (sources_of(&self.args, &config)?, Mappings::default());
        loop {
            // The config first, so that a lower ceiling does not wait for a compile.
            let problem = self.read_config().await.map(|read| (config, sources) = read).err();
            let (own, applied) = (sources.clone(), config.clone());
            let configure = self.core.ask(move |core| {
                core.set_errors("config", problem.into_iter().chain(applied.market.trust.problems()).collect());
                core.configure(&applied, own);
            });
            configure.await?;

            let market = Market { progress: None, ..market::open(&config) };
            let (offline, online) =
                (Remote::new(Market { is_offline: true, ..market.clone() }), Arc::new(Remote::new(market)));
            // Nor does a key that was removed wait for a registry.
            if block_in_place(|| shelf.has_lost_trust(&offline)) {
                (shelf, _) = self.load(shelf, &config, offline.into(), &mut mappings).await?;
            }
            let policy_files;
            (shelf, policy_files) = self.load(shelf, &config, online.clone(), &mut mappings).await?;
            // After the policies, so that at the start no subject is seen by none.
            self.sources.lock().await.configure(&Vec::from_iter(sources.iter().map(|it| it.with(&mappings)))).await;

            let files = sources.iter().flat_map(SourceConfig::files).chain(config.api.files());
            let files = files.chain(config.market.trust.files()).chain(online.locks());
            let paths: Vec<_> = files.chain(self.config_path.clone()).chain(policy_files).collect();
            watcher.watch(&paths);
            // A file that was not watched while it was read may have changed since.
            if std::mem::replace(&mut watched, paths) == watched {
                retry = if online.has_failed() { (retry * 2).clamp(FIRST_RETRY, LAST_RETRY) } else { Duration::ZERO };
                tokio::select! {
                    () = watcher.changed() => {}
                    () = tokio::time::sleep(retry), if !retry.is_zero() => {}
                    _ = hangup.recv() => tracing::info!("reloading on SIGHUP"),
                }
            }
        }
    }

    /// Swaps in the policies as they are now, and gives the paths that bear on them.
    async fn load(
        &self,
        mut shelf: Shelf,
        config: &Config,
        remote: Arc<Remote>,
        mappings: &mut Mappings,
    ) -> anyhow::Result<(Shelf, Vec<PathBuf>)> {
        let limits = config.limits;
        let (reload, shelf) = spawn_blocking(move || (shelf.reload(limits, remote), shelf)).await?;
        reload.catalog.iter().for_each(|catalog| mappings.clone_from(&catalog.mappings));
        let named = mappings.clone();
        let swap = self.core.ask(move |core| {
            core.mappings = named;
            core.set_errors("policies", reload.problems);
            if let Some(policies) = reload.catalog.map(|catalog| catalog.policies) {
                tracing::info!(count = policies.iter().count(), "the policies are loaded");
                core.replace_policies(policies);
            }
        });
        swap.await?;
        Ok((shelf, reload.paths))
    }

    async fn read_config(&self) -> Result<(Config, Vec<SourceConfig>), Problem> {
        let config = Config::load(self.config_path.as_deref())?;
        let sources = sources_of(&self.args, &config)?;
        self.gate.configure(&config.api).await?;
        Ok((config, sources))
    }
}
