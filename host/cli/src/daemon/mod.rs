//! `unwedge run`: sources feed one thread that owns all state, and the API asks that thread.
//!
//! ```text
//! sources ─updates─▶ Core (fleet, engine, store, recording) ◀─jobs─ API, reloader
//!                      └─dispatch─▶ steps to the sources, notices to the sinks
//! ```

mod api;
mod core;
mod courier;
mod dispatch;
mod fetcher;
mod recorder;
mod reload;
mod shelf;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;

use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::{Mutex, mpsc};
use unwedge_embed::loading::{Loader, no_policy};
use unwedge_sources::Sources;
use unwedge_store::Store;

pub use self::api::TOKEN_FILE;
use self::core::{Core, Handle};
use crate::args::{Run, state_folder};
use crate::config::Config;
use crate::exit::Exit;

use fetcher::Fetcher;
use recorder::Recorder;
use reload::Reloader;
use shelf::Shelf;

/// Updates that may wait for the core. Beyond that a source waits, and its server buffers.
const BACKLOG: usize = 64;
/// Within the 30 seconds that Kubernetes gives a pod.
const WIND_DOWN: Duration = Duration::from_secs(20);

pub async fn run(args: Run, config_path: Option<PathBuf>, config: Config) -> anyhow::Result<Exit> {
    let [hangup, terminate, interrupt] =
        [SignalKind::hangup(), SignalKind::terminate(), SignalKind::interrupt()].map(signal);
    let (hangup, mut terminate, mut interrupt) = (hangup?, terminate?, interrupt?);
    reload::sources_of(&args, &config)?;
    if let Some(path) = args.policies.paths.iter().find(|path| !path.exists()) {
        return Err(no_policy(path).into());
    }
    let state =
        state_folder(args.state.as_ref()).context("there is no home folder. Fix: name a folder with --state")?;
    let store = Store::open(&state)?;
    let recorder = args.record.as_deref().map(Recorder::open).transpose()?;
    let server = api::Server::bind(args.listen.unwrap_or(config.api.listen), &config.api, &state).await?;

    let (updates, updated) = mpsc::channel(BACKLOG);
    let sources = Arc::new(Mutex::new(Sources::new(updates)));
    let (core, mut stopped) = Core::start(store, &config, reload::sources_of(&args, &config)?, recorder, updated)?;
    let shelf = Shelf::open(state.join("last-good"), Loader::new(config.limits)?, args.policies.paths.clone());
    let reloader = Reloader { args, config_path, core: core.clone(), sources: sources.clone(), gate: server.gate() };
    tokio::select! {
        failed = server.serve(core.clone(), sources) => failed?,
        failed = reloader.run(config, shelf, Fetcher::new(state.join("oci")), hangup) => failed?,
        _ = &mut stopped => anyhow::bail!("the engine has stopped"),
        _ = terminate.recv() => {}
        _ = interrupt.recv() => {}
    }
    tracing::info!("stopping");
    match tokio::time::timeout(WIND_DOWN, wind_down(&core)).await {
        Ok(ended) => ended?,
        Err(_) => tracing::warn!("a plan has a step left that restores; it will run at the next start"),
    }
    let saved = core.ask(Core::stop).await?;
    // Its end closes the store, which leaves one whole file behind.
    let _ = stopped.await;
    saved?;
    Ok(Exit::Clean)
}

/// Nobody knows when the next start is, and a pool must not wait for it at zero.
async fn wind_down(core: &Handle) -> anyhow::Result<()> {
    core.ask(|core| core.tell_desk(|desk, _| desk.wind_down())).await?;
    while core.ask(|core| core.monitor.engine.desk().owes_a_step()).await? {
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
    Ok(())
}
