//! Applies the config and the policies at the start, and again whenever one of their files changes.

use std::path::PathBuf;
use std::sync::Arc;

use tokio::signal::unix::Signal;
use tokio::sync::Mutex;
use tokio::task::spawn_blocking;
use unwedge_input::Problem;
use unwedge_providers::Mappings;
use unwedge_sources::{SourceConfig, Sources, Watcher};

use super::api::Gate;
use super::core::Handle;
use super::fetcher::Fetcher;
use super::shelf::Shelf;
use crate::args::Run;
use crate::config::Config;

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
    pub async fn run(
        self,
        mut config: Config,
        mut shelf: Shelf,
        mut fetcher: Fetcher,
        mut hangup: Signal,
    ) -> anyhow::Result<()> {
        let (mut watcher, mut watched) = (Watcher::default(), Vec::new());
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

            let remote = Arc::new(fetcher.so_far(&config));
            let (limits, registries) = (config.limits, remote.clone());
            let reload;
            (reload, shelf) = spawn_blocking(move || (shelf.reload(limits, registries), shelf)).await?;
            fetcher.fetch(remote.lacking(), &config);
            mappings = reload.catalog.as_ref().map_or(mappings, |catalog| catalog.mappings.clone());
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
            // After the policies, so that at the start no subject is seen by none.
            self.sources.lock().await.configure(&Vec::from_iter(sources.iter().map(|it| it.with(&mappings)))).await;

            let files = sources.iter().flat_map(SourceConfig::files).chain(config.api.files());
            let files = files.chain(config.market.trust.files()).chain(remote.locks());
            let paths: Vec<_> = files.chain(self.config_path.clone()).chain(reload.paths).collect();
            watcher.watch(&paths);
            // A file that was not watched while it was read may have changed since.
            if std::mem::replace(&mut watched, paths) == watched {
                tokio::select! {
                    () = fetcher.news() => continue,
                    () = watcher.changed() => {}
                    _ = hangup.recv() => tracing::info!("reloading on SIGHUP"),
                }
                fetcher.hurry();
            }
        }
    }

    async fn read_config(&self) -> Result<(Config, Vec<SourceConfig>), Problem> {
        let config = Config::load(self.config_path.as_deref())?;
        let sources = sources_of(&self.args, &config)?;
        self.gate.configure(&config.api).await?;
        Ok((config, sources))
    }
}
