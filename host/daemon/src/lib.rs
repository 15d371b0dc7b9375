//! `unwedge run`: sources feed one thread that owns all state, and the API asks that thread.
//!
//! ```text
//! sources ─updates─▶ Core (fleet, engine, store, recording) ◀─jobs─ API, reloader
//!                      ├─evaluation─▶ a thread for each policy's pass
//!                      └─dispatch─▶ steps to the sources, notices to the sinks
//! ```

mod api;
pub mod clock;
mod cluster;
mod config;
mod core;
mod dispatch;
mod evaluation;
mod fetcher;
mod handle;
mod last_good;
mod options;
mod recorder;
mod reload;
pub mod remote;
mod retention;
mod sink_worker;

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

pub use self::api::TOKEN_FILE;
use self::cluster::Cluster;
pub use self::cluster::ClusterConfig;
use self::cluster::admission::Webhook;
pub use self::cluster::peers::LOCAL;
pub use self::config::{Config, providers};
use self::core::{DaemonState, Handle};
pub use self::options::Options;

use fetcher::Fetcher;
use last_good::LastGoodPolicies;
use recorder::Recorder;
use reload::Reloader;

/// Updates that may wait for the core. Beyond that a source waits, and its server buffers.
const BACKLOG: usize = 64;
/// Within the 30 seconds that Kubernetes gives a pod.
const WIND_DOWN: Duration = Duration::from_secs(20);

pub async fn run(options: Options, config: Config) -> anyhow::Result<()> {
    // Huge pages speed up a short command, and cost a daemon some 60 MB that it never gets back.
    #[cfg(target_os = "linux")]
    let _ = rustix::thread::disable_transparent_huge_pages(true);
    // Now, since after an upgrade the system names the file that was replaced.
    let program = std::env::current_exe()?;
    let [hangup, terminate, interrupt] =
        [SignalKind::hangup(), SignalKind::terminate(), SignalKind::interrupt()].map(signal);
    let (hangup, mut terminate, mut interrupt) = (hangup?, terminate?, interrupt?);
    let all = reload::sources_of(&options, &config)?;
    if let Some(path) = options.policies.iter().find(|path| !path.exists()) {
        return Err(no_policy(path).into());
    }
    let state = options.state.clone();
    let store = Store::open(&state)?;
    let recorder = options.record.as_deref().map(Recorder::open).transpose()?;
    let server = api::Server::bind(options.listen.unwrap_or(config.api.listen), &config.api, &state).await?;
    let webhook = OptionFuture::from(config.cluster.as_ref().and_then(|it| it.admission.as_ref()).map(Webhook::bind))
        .await
        .transpose()?;
    let cluster = Cluster::join(&config, &all, options.shard, &state, &store).await?;

    let (updates, updated) = mpsc::channel(BACKLOG);
    let own = cluster.as_ref().map_or_else(|| all.clone(), |it| it.own(&all));
    let (core, mut stopped) = DaemonState::start(store, &config, own, cluster.clone(), recorder, updated)?;
    let (sources, (mappings, admissions, places)) = (Arc::new(Mutex::new(Sources::new(updates))), Default::default());
    let daemon = api::Daemon { core: core.clone(), sources, cluster: cluster.clone(), mappings, admissions, places };
    let last_good = last_good(&state, &options, &config)?;
    let certificate = webhook.as_ref().map(|it| it.certificate.clone());
    let reloader = Reloader { options, daemon: daemon.clone(), auth: server.auth(), certificate };
    // In a task of its own, so that the board hears of the plans that wind down.
    let inner = daemon.clone();
    let mut member = tokio::spawn(OptionFuture::from(cluster.map(|it| async move { it.run(&inner).await })));
    let serve = async {
        tokio::select! {
            failed = server.serve(daemon.clone()) => failed.map(|()| false),
            Some(failed) = OptionFuture::from(webhook.map(|it| it.serve(daemon.clone()))) => failed.map(|()| false),
            ended = reloader.run(config, last_good, Fetcher::new(state.join("oci")), hangup) => ended.map(|()| true),
            failed = retention::run(core.clone()) => failed.map(|()| false),
            Some(ended) = (&mut member).map(|it| it.unwrap_or_else(|panic| Some(Err(panic.into())))) => ended.map(|()| true),
            () = clock::has_moved() => Ok(true),
            _ = &mut stopped => anyhow::bail!("the engine has stopped"),
            _ = terminate.recv() => Ok(false),
            _ = interrupt.recv() => Ok(false),
        }
    };
    // However it ends, a plan that has scaled something down gets to restore it first.
    let ended =
        AssertUnwindSafe(serve).catch_unwind().await.unwrap_or_else(|_| Err(anyhow::anyhow!("a task has panicked")));
    tracing::info!(starts_again = ended.as_ref().is_ok_and(|again| *again), "stopping");
    match tokio::time::timeout(WIND_DOWN, wind_down(&core)).await {
        Ok(Ok(())) => {}
        Ok(Err(stopped)) => return ended.and(Err(stopped)),
        Err(_) => tracing::warn!("a plan has a step left that restores; it will run at the next start"),
    }
    let saved = core.ask(DaemonState::stop).await?;
    // Its end closes the store, which leaves one whole file behind.
    let _ = stopped.await;
    saved?;
    if ended? {
        let error = std::process::Command::new(program).args(std::env::args_os().skip(1)).exec();
        anyhow::bail!("cannot start again: {error}");
    }
    Ok(())
}

fn last_good(state: &std::path::Path, options: &Options, config: &Config) -> anyhow::Result<LastGoodPolicies> {
    let (mut loader, locks) = (Loader::new(config.limits)?, state.join("objects"));
    if let Some(cluster) = &config.cluster {
        std::fs::create_dir_all(&locks)?;
        loader.object_scope =
            Some(PolicyObjectScope { source: cluster.source.clone(), namespace: cluster.namespace.clone(), locks });
    }
    loader.has_builtins = options.has_builtins && config.cluster.as_ref().is_none_or(|it| it.builtins);
    Ok(LastGoodPolicies::open(state.join("last-good"), loader, options.policies.clone()))
}

/// Nobody knows when the next start is, and a pool must not wait for it at zero.
async fn wind_down(core: &Handle) -> anyhow::Result<()> {
    core.ask(|core| core.update_plans(|manager, _| manager.wind_down())).await?;
    while core.ask(|core| core.pipeline.engine.plan_manager().owes_a_step()).await? {
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
    Ok(())
}
