//! Starts the thread, and waits on it for updates, commands and deadlines.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use tokio::sync::{mpsc, oneshot};
use unwedge_engine::{Engine, Pipeline, Policies};
use unwedge_guard::PlanManager;
use unwedge_model::PeerKinds;
use unwedge_providers::Normalizer;
use unwedge_sources::{SourceConfig, Update};
use unwedge_store::Store;

use super::dispatch::Dispatch;
use super::evaluation::Evaluation;
use super::recorder::Recorder;
use super::step::EventLoop;
use crate::clock;
use crate::config::Config;
use crate::sharding::Shards;
use crate::state::{DaemonState, EventQueue, Handle, Inbox, Message, Retention};

/// A sleep does not follow a change of the wall clock, so none lasts longer. Waking evaluates nothing.
const LONGEST_SLEEP: Duration = Duration::from_secs(5);

/// After an edit of a policy, admission waits for no more subjects than this at a time.
const SWEEP_STEP: usize = 100;

/// The receiver is closed when the thread ends.
pub fn start(
    store: Store,
    config: &Config,
    sources: Vec<SourceConfig>,
    shards: Option<Arc<Shards>>,
    recorder: Option<Recorder>,
    updates: mpsc::Receiver<Update>,
) -> anyhow::Result<(Handle, oneshot::Receiver<()>)> {
    let manager = PlanManager::restore(store.plan_state()?, config.rules.clone(), clock::now());
    let mut engine = Engine::new(Policies::default(), store.history()?, manager);
    engine.sweep_in_steps_of(SWEEP_STEP);
    let has_peers = shards.as_ref().is_some_and(|shards| shards.sources().keys().any(|name| !shards.runs(name)));
    engine.set_peer_kinds(PeerKinds { is_unknown: has_peers, ..PeerKinds::default() });
    let event_source = config.cluster.as_ref().filter(|cluster| cluster.events).map(|cluster| cluster.source.clone());
    let retention = Retention { timelines: config.retention, ledger: config.ledger_retention };
    let pipeline = Pipeline::of(Normalizer::of_excerpts(Default::default()), engine);
    let (handle, Inbox { queued, urgent }) = Handle::new();
    let event_loop = EventLoop {
        state: DaemonState::new(pipeline, store, EventQueue::new(event_source), retention),
        dispatch: Dispatch::new(handle.clone(), sources, &config.sinks, shards),
        evaluation: Evaluation::new(handle.clone(), urgent),
        handle: handle.clone(),
        recorder,
        answered_sources: BTreeSet::new(),
        clock: Timestamp::default(),
        is_step_due: false,
        has_stopped: false,
    };
    let (alive, ended) = oneshot::channel();
    let runtime = tokio::runtime::Handle::current();
    std::thread::Builder::new().name("event-loop".into()).stack_size(8 << 20).spawn(move || {
        let _alive = alive;
        runtime.block_on(event_loop.run(updates, queued));
    })?;
    Ok((handle, ended))
}

impl EventLoop {
    async fn run(mut self, mut updates: mpsc::Receiver<Update>, mut messages: mpsc::Receiver<Message>) {
        let mut batch = Vec::new();
        let most = updates.max_capacity();
        let wake = self.handle.wake.clone();
        while !self.has_stopped {
            self.receive_urgent();
            self.update_heartbeat();
            let sleep = self.time_to_next_step();
            // A client that never pauses must not keep the clock from running.
            let is_late = sleep.is_zero() || self.clock.duration_until(clock::now()).unsigned_abs() > LONGEST_SLEEP;
            tokio::select! {
                () = wake.notified(), if !is_late => {}
                1.. = updates.recv_many(&mut batch, most) => {
                    self.answered_sources.extend(batch.iter().map(|update| update.source.clone()));
                    if let Some(awaited) = &mut self.state.awaited_sources {
                        awaited.retain(|name| !self.answered_sources.contains(name));
                    }
                    self.take_updates(std::mem::take(&mut batch));
                }
                Some(message) = messages.recv() => {
                    self.receive(message);
                    if is_late && !self.has_stopped {
                        self.step(Vec::new());
                    }
                }
                () = tokio::time::sleep(if is_late { Duration::ZERO } else { sleep }) => {
                    self.step(Vec::new());
                    // The allocator gives a thread's pages back only while that thread uses it.
                    if sleep == LONGEST_SLEEP {
                        mimalloc::collect(true);
                        rayon::spawn_broadcast(|_| mimalloc::collect(true));
                    }
                }
            }
        }
    }

    fn take_updates(&mut self, updates: Vec<Update>) {
        let mut events = Vec::new();
        let mut outages = Vec::new();
        for update in updates {
            events.extend(update.events);
            outages.push((update.source, update.outage));
        }
        self.step(events);
        let Pipeline { normalizer, engine, .. } = &mut self.state.pipeline;
        let manager = engine.plan_manager_mut();
        for (source, outage) in outages {
            // The last update of a source that has left the config says nothing of its health.
            if !manager.rules().sources.as_ref().is_some_and(|sources| sources.contains_key(&source)) {
                continue;
            }
            match outage {
                Some(why) => {
                    let labels =
                        normalizer.labels_of(&source).into_iter().map(|(key, value)| (key.into(), value.into()));
                    manager.on_source_lost(&source, why, labels.collect(), self.clock);
                    self.is_step_due = true;
                }
                None => manager.on_source_heard(&source, self.clock),
            }
        }
    }

    fn time_to_next_step(&self) -> Duration {
        let engine = self.state.engine();
        if self.is_step_due || !self.evaluation.answered.is_empty() || engine.has_backlog() {
            return Duration::ZERO;
        }
        let Some(deadline) = engine.next_deadline() else { return LONGEST_SLEEP };
        let wait = deadline.duration_since(clock::now()).try_into().unwrap_or(Duration::ZERO);
        clock::real(wait).min(LONGEST_SLEEP)
    }
}
