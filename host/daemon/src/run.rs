//! Starts the daemon's tasks, and stops them in order.

use std::os::unix::process::CommandExt;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::OptionFuture;
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::{Mutex, mpsc};
use unwedge_loader::{Loader, PolicyObjectScope, no_policy};
use unwedge_sources::Sources;
use unwedge_store::Store;

use crate::api::admission::Webhook;
use crate::config::Config;
use crate::event_loop::{self, Recorder};
use crate::fetcher::Fetcher;
use crate::kubernetes::{Cluster, objects, publish};
use crate::last_good::LastGoodPolicies;
use crate::options::Options;
use crate::reload::{self, Reloader};
use crate::state::{Command, Handle};
use crate::{api, clock, retention};

/// Updates that may wait for the event loop. Beyond that a source waits, and its server buffers.
const BACKLOG: usize = 64;
/// Within the 30 seconds that Kubernetes gives a pod.
const WIND_DOWN: Duration = Duration::from_secs(20);

/// What the process does once the daemon has stopped.
#[derive(PartialEq)]
enum Next {
    Exit,
    Restart,
}

pub async fn run(options: Options, config: Config) -> anyhow::Result<()> {
    // Huge pages speed up a short command, and cost a daemon some 60 MB that it never gets back.
    #[cfg(target_os = "linux")]
    let _ = rustix::thread::disable_transparent_huge_pages(true);
    // This is read at the start, since after an upgrade the system names the file that was replaced.
    let program = std::env::current_exe()?;
    let hangup = signal(SignalKind::hangup())?;
    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    let all = reload::sources_of(&options, &config)?;
    if let Some(path) = options.policies.iter().find(|path| !path.exists()) {
        return Err(no_policy(path).into());
    }
    let state_folder = options.state.clone();
    let store = Store::open(&state_folder)?;
    let recorder = options.record.as_ref().map(Recorder::open).transpose()?;
    let server = api::Server::bind(options.listen.unwrap_or(config.api.listen), &config, &state_folder).await?;
    let webhook =
        OptionFuture::from(config.cluster.as_ref().and_then(|cluster| cluster.admission.as_ref()).map(Webhook::bind))
            .await
            .transpose()?;
    let cluster = Cluster::join(&config, &all, options.shard, &state_folder, &store).await?;
    if let Some(cluster) = cluster.as_ref().filter(|cluster| cluster.config.auth) {
        server.auth().reviewer.get_or_init(|| api::reviews::Reviewer::new(cluster.client.clone(), &cluster.config));
    }

    let (updates, updated) = mpsc::channel(BACKLOG);
    let own = cluster.as_ref().map_or_else(|| all.clone(), |cluster| cluster.own_sources(&all));
    let shards = cluster.as_ref().and_then(|cluster| cluster.shards.clone());
    let (state, mut stopped) = event_loop::start(store, &config, own, shards.clone(), recorder, updated)?;
    let daemon = api::Daemon {
        state: state.clone(),
        sources: Arc::new(Mutex::new(Sources::new(updates))),
        shards,
        local_source: config.cluster.as_ref().map(|cluster| cluster.source.clone()),
        projection: Default::default(),
        admissions: Default::default(),
        dry_run_limits: Default::default(),
    };
    let last_good = last_good(&state_folder, &options, &config)?;
    let certificate = webhook.as_ref().map(|webhook| webhook.certificate.clone());
    let reloader =
        Reloader { options, daemon: daemon.clone(), cluster: cluster.clone(), auth: server.auth(), certificate };
    // It runs in a task of its own, so that the other shards still learn of the plans that wind down.
    let mut member = tokio::spawn(OptionFuture::from(cluster.map(|cluster| run_in_cluster(cluster, daemon.clone()))));
    let serve = async {
        tokio::select! {
            failed = server.serve(daemon.clone()) => failed.map(|()| Next::Exit),
            Some(failed) = OptionFuture::from(webhook.map(|webhook| webhook.serve(daemon.clone()))) => failed.map(|()| Next::Exit),
            ended = reloader.run(config, last_good, Fetcher::new(state_folder.join("oci")), hangup) => ended.map(|()| Next::Restart),
            failed = retention::run(state.clone()) => failed.map(|()| Next::Exit),
            Some(ended) = (&mut member).map(|joined| joined.unwrap_or_else(|panic| Some(Err(panic.into())))) => ended.map(|()| Next::Restart),
            () = clock::wait_for_lasting_jump() => Ok(Next::Restart),
            _ = &mut stopped => anyhow::bail!("the engine has stopped"),
            _ = terminate.recv() => Ok(Next::Exit),
            _ = interrupt.recv() => Ok(Next::Exit),
        }
    };
    // However it ends, a plan that has scaled something down gets to restore it first.
    let ended =
        AssertUnwindSafe(serve).catch_unwind().await.unwrap_or_else(|_| Err(anyhow::anyhow!("a task has panicked")));
    tracing::info!(starts_again = matches!(ended, Ok(Next::Restart)), "stopping");
    match tokio::time::timeout(WIND_DOWN, wind_down(&state)).await {
        Ok(Ok(())) => {}
        Ok(Err(stopped)) => return ended.and(Err(stopped)),
        Err(_) => tracing::warn!("a plan has a step left that restores; it will run at the next start"),
    }
    let saved = state.call(Command::Stop).await?;
    // The event loop closes the store as it ends, which leaves one whole file behind.
    let _ = stopped.await;
    saved?;
    if ended? == Next::Restart {
        let error = std::process::Command::new(program).args(std::env::args_os().skip(1)).exec();
        anyhow::bail!("cannot start again: {error}");
    }
    Ok(())
}

/// Runs until the daemon has to start again, since a source comes from another shard or goes to one.
async fn run_in_cluster(cluster: Arc<Cluster>, daemon: api::Daemon) -> anyhow::Result<()> {
    let shards = OptionFuture::from(cluster.shards.as_ref().map(|shards| shards.run(&daemon.state)));
    tokio::select! {
        Some(ended) = shards => ended,
        failed = objects::follow(&cluster, &daemon.state), if cluster.config.policies => failed,
        failed = publish::run(&cluster, &daemon) => failed,
    }
}

fn last_good(state_folder: &std::path::Path, options: &Options, config: &Config) -> anyhow::Result<LastGoodPolicies> {
    let mut loader = Loader::new(config.limits)?;
    if let Some(cluster) = &config.cluster {
        let locks = state_folder.join("objects");
        std::fs::create_dir_all(&locks)?;
        loader.object_scope =
            Some(PolicyObjectScope { source: cluster.source.clone(), namespace: cluster.namespace.clone(), locks });
    }
    loader.has_builtins = options.has_builtins && config.cluster.as_ref().is_none_or(|cluster| cluster.builtins);
    Ok(LastGoodPolicies::open(state_folder.join("last-good"), loader, options.policies.clone()))
}

/// Runs the steps that restore. The next start may be far off, and a pool must not stay at zero until then.
async fn wind_down(state: &Handle) -> anyhow::Result<()> {
    state.send(Command::WindDown).await?;
    while state.read(|state| state.engine().plan_manager().owes_a_step()).await? {
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
    Ok(())
}
