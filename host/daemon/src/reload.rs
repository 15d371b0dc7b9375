//! Applies the config and the policies at the start, and again whenever one of their files or objects changes.

use std::sync::Arc;

use tokio::signal::unix::Signal;
use tokio::sync::watch;
use tokio::task::spawn_blocking;
use unwedge_input::Diagnostic;
use unwedge_loader::{Bundle, namespace_of};
use unwedge_sources::{SourceConfig, Watcher};

use crate::api::admission::Certificate;
use crate::api::{Auth, Daemon};
use crate::config::Config;
use crate::fetcher::Fetcher;
use crate::kubernetes::{Cluster, Objects};
use crate::last_good::LastGoodPolicies;
use crate::options::Options;
use crate::state::{Command, LoadedPolicies};

pub struct Reloader {
    pub options: Options,
    pub daemon: Daemon,
    pub cluster: Option<Arc<Cluster>>,
    pub auth: Auth,
    pub certificate: Option<Certificate>,
}

pub fn sources_of(options: &Options, config: &Config) -> Result<Vec<SourceConfig>, Diagnostic> {
    let sources = config.sources_and(options.sources.clone())?;
    config.cluster.iter().try_for_each(|it| it.home(&sources, &config.api.file).map(drop))?;
    Ok(sources)
}

async fn changed<T>(receiver: &mut Option<watch::Receiver<T>>) -> Option<()> {
    receiver.as_mut()?.changed().await.ok()
}

impl Reloader {
    /// Runs until the config's `cluster` changes, for which the daemon has to start again.
    pub async fn run(
        self,
        mut config: Config,
        mut last_good: LastGoodPolicies,
        mut fetcher: Fetcher,
        mut hangup: Signal,
    ) -> anyhow::Result<()> {
        let (mut watcher, mut watched) = (Watcher::default(), Vec::new());
        let mut all = sources_of(&self.options, &config)?;
        let (state, cluster) = (&self.daemon.state, &self.cluster);
        let mut objects = cluster.as_ref().filter(|it| it.config.policies).map(|it| it.objects.subscribe());
        let mut owners = self.daemon.shards().map(|it| it.running.subscribe());
        loop {
            // Before anything is read, since a path may lead somewhere else than it did.
            watcher.watch(&watched);
            // The config first, so that a lower ceiling does not wait for a compile.
            let problem = self.read_config().await.map(|read| (config, all) = read).err();
            if config.cluster.as_ref() != cluster.as_ref().map(|it| &it.config) {
                return Ok(());
            }
            self.daemon.shards().iter().for_each(|shards| shards.configure(&all));
            let sources = cluster.as_ref().map_or_else(|| all.clone(), |it| it.own_sources(&all));
            let problems = problem.into_iter().chain(config.market.trust.problems()).collect();
            state
                .send(Command::Configure { config: config.clone().into(), sources: sources.clone(), problems })
                .await?;

            let listed = objects.as_mut().map_or(Some(Objects::new()), |it| it.borrow_and_update().clone());
            let generations = listed.iter().flatten().map(|(path, it)| (path.clone(), it.generation)).collect();
            let manifests = listed.map(|all| Bundle(all.into_iter().map(|(path, it)| (path, it.manifest)).collect()));
            let remote = Arc::new(fetcher.so_far(&config));
            let (limits, registries) = (config.limits, remote.clone());
            let reload;
            (reload, last_good) =
                spawn_blocking(move || (last_good.reload(limits, registries, manifests), last_good)).await?;
            fetcher.fetch(remote.lacking(), &config);
            reload
                .manifests
                .iter()
                .for_each(|manifests| _ = self.daemon.mappings.send_replace(manifests.mappings.clone()));
            let mappings = self.daemon.mappings.borrow().clone();
            // A tenant's mistake is for its Policy's status, and must not alarm the operator.
            let is_tenants = |it: &Diagnostic| {
                namespace_of(it.file.as_ref()).is_some_and(|own| cluster.iter().any(|it| it.config.namespace != own))
            };
            let (tenant_problems, problems) = reload.problems.into_iter().partition(is_tenants);
            let loaded = LoadedPolicies {
                manifests: reload.manifests,
                mappings: mappings.clone(),
                generations,
                problems,
                tenant_problems,
            };
            state.send(Command::LoadPolicies(loaded.into())).await?;
            // The sources start after the policies have loaded, so that no subject goes unjudged at the start.
            self.daemon
                .sources
                .lock()
                .await
                .configure(&Vec::from_iter(sources.iter().map(|it| it.with(&mappings))))
                .await;

            let files = sources.iter().flat_map(SourceConfig::files).chain(config.files()).chain(remote.locks());
            let paths: Vec<_> = files.chain(self.options.config.clone()).chain(reload.paths).collect();
            // A file that was not watched while it was read may have changed since.
            if std::mem::replace(&mut watched, paths) == watched {
                tokio::select! {
                    () = fetcher.news() => continue,
                    () = watcher.changed() => {}
                    Some(()) = changed(&mut objects) => {}
                    Some(()) = changed(&mut owners) => {}
                    _ = hangup.recv() => tracing::info!("reloading on SIGHUP"),
                }
                fetcher.hurry();
            }
        }
    }

    async fn read_config(&self) -> Result<(Config, Vec<SourceConfig>), Diagnostic> {
        let config = Config::load(self.options.config.as_deref())?;
        let sources = sources_of(&self.options, &config)?;
        if let Some((running, admission)) =
            self.certificate.as_ref().zip(config.cluster.as_ref().and_then(|it| it.admission.as_ref()))
        {
            running.reload(admission).await?;
        }
        self.auth.configure(&config.api).await?;
        Ok((config, sources))
    }
}
