//! `unwedge run`: sources feed one thread that owns all state, and the API asks that thread.
//!
//! ```text
//! sources ─updates─▶ Core (fleet, engine, store, recording) ◀─jobs─ API, reloader
//! ```

mod api;
mod core;
mod recorder;
mod reload;
mod shelf;

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Context;
use etcetera::BaseStrategy;
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::{Mutex, mpsc};
use unwedge_sources::Sources;
use unwedge_store::Store;

use self::core::Core;
use crate::args::Run;
use crate::config::Config;
use crate::exit::Exit;
use crate::policies::Loader;
use recorder::Recorder;
use reload::Reloader;
use shelf::Shelf;

/// Updates that may wait for the core. Beyond that a source waits, and its server buffers.
const BACKLOG: usize = 64;

pub async fn run(args: Run, config_path: Option<PathBuf>, config: Config) -> anyhow::Result<Exit> {
    let [hangup, terminate, interrupt] =
        [SignalKind::hangup(), SignalKind::terminate(), SignalKind::interrupt()].map(signal);
    let (hangup, mut terminate, mut interrupt) = (hangup?, terminate?, interrupt?);
    reload::sources_of(&args, &config)?;
    if let Some(path) = args.policies.paths.iter().find(|path| !path.exists()) {
        return Err(crate::policies::no_policy(path).into());
    }
    let usual = || Some(etcetera::choose_base_strategy().ok()?.state_dir()?.join("unwedge"));
    let state =
        args.state.clone().or_else(usual).context("there is no home folder. Fix: name a folder with --state")?;
    let store = Store::open(&state)?;
    let recorder = args.record.as_deref().map(Recorder::open).transpose()?;
    let server = api::Server::bind(args.listen.unwrap_or(config.api.listen), &config.api).await?;

    let (updates, updated) = mpsc::channel(BACKLOG);
    let sources = Arc::new(Mutex::new(Sources::new(updates)));
    let (core, mut stopped) = Core::start(store, recorder, updated)?;
    let shelf = Shelf::open(state.join("last-good"), Loader::new(config.limits)?, args.policies.paths.clone());
    let reloader = Reloader { args, config_path, core: core.clone(), sources: sources.clone(), gate: server.gate() };
    tokio::select! {
        failed = server.serve(core.clone(), sources) => failed?,
        failed = reloader.run(config, shelf, hangup) => failed?,
        _ = &mut stopped => anyhow::bail!("the engine has stopped"),
        _ = terminate.recv() => {}
        _ = interrupt.recv() => {}
    }
    tracing::info!("stopping");
    let saved = core.ask(Core::stop).await?;
    // Its end closes the store, which leaves one whole file behind.
    let _ = stopped.await;
    saved?;
    Ok(Exit::Clean)
}
