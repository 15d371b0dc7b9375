//! Applies the config and the policies at the start, and again whenever one of their files or objects changes.

use std::sync::Arc;

use tokio::signal::unix::Signal;
use tokio::sync::watch;
use tokio::task::spawn_blocking;
use unwedge_input::Diagnostic;
use unwedge_loader::{Bundle, namespace_of};
use unwedge_providers::Projection;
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
    let mut sources = config.sources_and(options.sources.clone())?;
    if let Some(cluster) = &config.cluster {
        sources.iter_mut().for_each(SourceConfig::hide_kubeconfig);
        cluster.home(&sources, &config.api.file)?;
    }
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
        let mut watcher = Watcher::default();
        let mut watched = Vec::new();
        let mut of_policies = Projection::default();
        let mut all = sources_of(&self.options, &config)?;
        let state = &self.daemon.state;
        let cluster = &self.cluster;
        let mut objects =
            cluster.as_ref().filter(|cluster| cluster.config.policies).map(|cluster| cluster.objects.subscribe());
        let mut owners = self.daemon.shards().map(|shards| shards.running.subscribe());
        loop {
            // The watches are renewed before anything is read, since a path may now lead to another file.
            watcher.watch(&watched);
            // The config is applied first, so that a lower ceiling does not wait for a compile.
            let mut problems = Vec::new();
            match self.read_config().await {
                Ok(read) => (config, all) = read,
                Err(problem) => problems.push(problem),
            }
            if config.cluster.as_ref() != cluster.as_ref().map(|cluster| &cluster.config) {
                return Ok(());
            }
            if let Some(shards) = self.daemon.shards() {
                shards.configure(&all);
            }
            let sources = cluster.as_ref().map_or_else(|| all.clone(), |cluster| cluster.own_sources(&all));
            problems.extend(config.market.trust.problems());
            state
                .send(Command::Configure { config: config.clone().into(), sources: sources.clone(), problems })
                .await?;

            let listed = objects.as_mut().map_or(Some(Objects::new()), |objects| objects.borrow_and_update().clone());
            let generations = listed.iter().flatten().map(|(path, object)| (path.clone(), object.generation)).collect();
            let manifests =
                listed.map(|all| Bundle(all.into_iter().map(|(path, object)| (path, object.manifest)).collect()));
            let remote = Arc::new(fetcher.cached(&config));
            let limits = config.limits;
            let registries = remote.clone();
            let reload;
            (reload, last_good) =
                spawn_blocking(move || (last_good.reload(limits, registries, manifests), last_good)).await?;
            fetcher.fetch(remote.lacking(), &config);
            if let Some(manifests) = &reload.manifests {
                of_policies = manifests.projection();
            }
            let of_sinks = config.rules.routes.iter().flat_map(|route| route.matches.paths());
            let paths = of_policies.paths.list().into_iter().chain(of_sinks).collect();
            let projection = Projection { paths, ..of_policies.clone() };
            self.daemon.projection.send_replace(projection.clone());
            // A tenant's mistake is for its Policy's status, and must not alarm the operator.
            let is_tenants = |problem: &Diagnostic| match (namespace_of(problem.file.as_ref()), cluster) {
                (Some(namespace), Some(cluster)) => cluster.config.namespace != namespace,
                _ => false,
            };
            let (tenant_problems, problems) = reload.problems.into_iter().partition(is_tenants);
            let loaded = LoadedPolicies {
                manifests: reload.manifests,
                mappings: projection.mappings.clone(),
                generations,
                problems,
                tenant_problems,
            };
            state.send(Command::LoadPolicies(loaded.into())).await?;
            // The sources start after the policies have loaded, so that no subject goes unjudged at the start.
            let projected: Vec<_> = sources.iter().map(|source| source.with(&projection)).collect();
            self.daemon.sources.lock().await.configure(&projected).await;

            let files = sources.iter().flat_map(SourceConfig::files).chain(config.files()).chain(remote.locks());
            let paths: Vec<_> = files.chain(self.options.config.clone()).chain(reload.paths).collect();
            // A file that was not watched while it was read may have changed since.
            if std::mem::replace(&mut watched, paths) == watched {
                tokio::select! {
                    () = fetcher.changed() => continue,
                    () = watcher.changed() => {}
                    Some(()) = changed(&mut objects) => {}
                    Some(()) = changed(&mut owners) => {}
                    _ = hangup.recv() => tracing::info!("reloading on SIGHUP"),
                }
                fetcher.retry_now();
            }
        }
    }

    async fn read_config(&self) -> Result<(Config, Vec<SourceConfig>), Diagnostic> {
        let config = Config::load(self.options.config.as_deref())?;
        let sources = sources_of(&self.options, &config)?;
        if let Some((running, admission)) =
            self.certificate.as_ref().zip(config.cluster.as_ref().and_then(|cluster| cluster.admission.as_ref()))
        {
            running.reload(admission).await?;
        }
        self.auth.configure(&config.api).await?;
        Ok((config, sources))
    }
}
