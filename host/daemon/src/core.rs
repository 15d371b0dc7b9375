//! The one thread that owns the daemon's state. Nothing here waits on the network, and no pass of a policy runs here.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use tokio::sync::{broadcast, mpsc, oneshot};
use unwedge_engine::{Engine, Pipeline, Policies, TimelineEntry, TimelineEvent};
use unwedge_guard::{Attribution, PlanManager};
use unwedge_input::Diagnostic;
use unwedge_model::PeerKinds;
use unwedge_providers::{Catalogs, Event, EventType, Mappings, Normalizer, Options};
use unwedge_sources::{SourceConfig, Update};
use unwedge_store::{Past, Store};

use super::cluster::{Cluster, EventQueue};
use super::dispatch::Dispatch;
use super::evaluation::Evaluation;
pub use super::handle::Handle;
use super::handle::{Heartbeat, Job};
use super::recorder::Recorder;
use crate::clock;
use crate::config::Config;
use unwedge_report::Timeline;

/// A sleep does not follow a change of the wall clock, so none lasts longer. Waking evaluates nothing.
const LONGEST_SLEEP: Duration = Duration::from_secs(5);
/// Missed deadlines are met each at its own time, as in a replay. After this long at it the rest are met together, or
/// work that takes longer than the time between its deadlines would never end.
const LONGEST_CATCH_UP: Duration = Duration::from_millis(500);
/// Timeline entries kept in memory while the store cannot be written. Clocks and first faults are kept regardless.
const UNSAVED_ENTRIES: usize = 100_000;
/// A reader of the change stream may fall behind by so many batches, each of at most so many changes.
const STREAM_BACKLOG: usize = 256;
const STREAM_BATCH: usize = 256;

/// Changes of one step, each with its name in the stream and its JSON.
pub type Changes = Arc<[(&'static str, String)]>;

pub struct DaemonState {
    pub pipeline: Pipeline,
    pub store: Store,
    pub dispatch: Dispatch,
    /// Only to be shown: the sources apply them.
    pub mappings: Mappings,
    pub catalogs: Catalogs,
    /// Of the Policy and Mapping objects, as they were last loaded.
    pub generations: BTreeMap<PathBuf, i64>,
    pub event_queue: EventQueue,
    pub changes: broadcast::Sender<Changes>,
    /// What is wrong with each part of the daemon, such as `store`.
    pub errors: BTreeMap<&'static str, Vec<Diagnostic>>,
    pub tenants_errors: Vec<Diagnostic>,
    /// The sources that have yet to answer for the first time. `None` before there is a config.
    pub awaited: Option<BTreeSet<String>>,
    pub events: u64,
    pub reloads: u64,
    /// Of timelines, and of the ledger.
    pub retention: [Duration; 2],
    handle: Handle,
    evaluation: Evaluation,
    /// Whether the policies that are not slow have judged all that the sources first said.
    has_judged_all: bool,
    /// Whether something has changed that the next step has to see to.
    is_step_due: bool,
    heard: BTreeSet<String>,
    recorder: Option<Recorder>,
    unsaved: Vec<TimelineEntry>,
    clock: Timestamp,
    has_stopped: bool,
}

impl DaemonState {
    /// Starts the thread. The receiver hears of its end.
    pub fn start(
        store: Store,
        config: &Config,
        sources: Vec<SourceConfig>,
        cluster: Option<Arc<Cluster>>,
        recorder: Option<Recorder>,
        updates: mpsc::Receiver<Update>,
    ) -> anyhow::Result<(Handle, oneshot::Receiver<()>)> {
        let manager = PlanManager::restore(store.plan_state()?, config.rules.clone(), clock::now());
        let mut engine = Engine::new(Policies::default(), store.history()?, manager);
        let has_peers = cluster
            .as_ref()
            .and_then(|it| it.shards.as_ref())
            .is_some_and(|it| it.sources().keys().any(|name| !it.runs(name)));
        engine.set_peer_kinds(PeerKinds { is_unknown: has_peers, ..PeerKinds::default() });
        let mut event_queue = EventQueue::default();
        event_queue.source = config.cluster.as_ref().filter(|it| it.events).map(|it| it.source.clone());
        let ((handle, asked, urgent), (alive, ended)) = (Handle::new(), oneshot::channel());
        let (errors, awaited, events, reloads, heard, unsaved, clock, has_stopped) = Default::default();
        let core = Self {
            pipeline: Pipeline::of(Normalizer::default(), engine),
            dispatch: Dispatch::new(handle.clone(), sources, &config.sinks, cluster),
            mappings: Mappings::default(),
            catalogs: Catalogs::default(),
            generations: BTreeMap::new(),
            tenants_errors: Vec::new(),
            event_queue,
            changes: broadcast::Sender::new(STREAM_BACKLOG),
            retention: [config.retention, config.ledger_retention],
            store,
            errors,
            awaited,
            events,
            reloads,
            heard,
            recorder,
            unsaved,
            clock,
            handle: handle.clone(),
            evaluation: Evaluation::new(handle.clone(), urgent),
            has_judged_all: false,
            is_step_due: false,
            has_stopped,
        };
        let runtime = tokio::runtime::Handle::current();
        std::thread::Builder::new().name("core".into()).stack_size(8 << 20).spawn(move || {
            let _alive = alive;
            runtime.block_on(core.run(updates, asked));
        })?;
        Ok((handle, ended))
    }

    async fn run(mut self, mut updates: mpsc::Receiver<Update>, mut jobs: mpsc::Receiver<Job>) {
        let (mut batch, bell) = (Vec::new(), self.handle.bell.clone());
        while !self.has_stopped {
            self.do_what_is_urgent();
            self.beat();
            let engine = &self.pipeline.engine;
            let deadline = engine.next_deadline().map(|at| at.duration_since(clock::now()));
            let mut sleep = deadline.map_or(LONGEST_SLEEP, |wait| {
                clock::real(wait.try_into().unwrap_or(Duration::ZERO)).min(LONGEST_SLEEP)
            });
            if self.is_step_due || !self.evaluation.answered.is_empty() || engine.has_backlog() {
                sleep = Duration::ZERO;
            }
            // A client that never pauses must not keep the clock from running.
            let is_late = sleep.is_zero() || self.clock.duration_until(clock::now()).unsigned_abs() > LONGEST_SLEEP;
            tokio::select! {
                () = bell.notified(), if !is_late => {}
                1.. = updates.recv_many(&mut batch, super::BACKLOG) => {
                    self.heard.extend(batch.iter().map(|update| update.source.clone()));
                    self.awaited.iter_mut().for_each(|awaited| awaited.retain(|name| !self.heard.contains(name)));
                    self.step(batch.drain(..).flat_map(|update| update.events).collect());
                }
                Some(job) = jobs.recv() => {
                    job(&mut self);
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

    fn do_what_is_urgent(&mut self) {
        while let Some(job) = self.evaluation.next_job() {
            job(self);
        }
    }

    fn beat(&self) {
        self.handle.heartbeat.send_replace(Heartbeat { at: Instant::now(), unready: self.unready() });
    }

    /// Why the findings cannot be relied on yet, or any more.
    pub fn unready(&self) -> Option<&'static str> {
        if self.awaited.as_ref().is_none_or(|sources| !sources.is_empty()) {
            return Some("a source has not answered yet");
        }
        if !self.has_judged_all {
            return Some("the policies have not judged every subject yet");
        }
        self.errors.get("store").is_some_and(|errors| !errors.is_empty()).then_some("the store cannot be written")
    }

    /// Whole milliseconds, as plugins see them, and never the same twice: a replay joins events of one time.
    fn tick(&mut self) -> Timestamp {
        let millis = clock::now().as_millisecond().max(self.clock.as_millisecond() + 1);
        self.clock = Timestamp::from_millisecond(millis).unwrap_or(self.clock);
        self.clock
    }

    fn step(&mut self, events: Vec<Event>) {
        let (now, began, mut timeline) = (self.tick(), Instant::now(), Timeline::default());
        self.is_step_due = false;
        while let Some(deadline) = self.pipeline.engine.next_deadline().filter(|at| *at < now)
            && began.elapsed() < LONGEST_CATCH_UP
        {
            self.judge(deadline, &mut timeline);
        }
        if let Some(Err(problem)) =
            self.recorder.as_mut().filter(|_| !events.is_empty()).map(|it| it.write(now, &events))
        {
            self.recorder = None;
            self.set_errors("recording", vec![problem]);
        }
        self.events += events.len() as u64;
        for problem in events.into_iter().flat_map(|event| self.pipeline.normalizer.apply(&event)) {
            tracing::warn!(problem = problem.to_string(), "an object cannot be read");
        }
        let entries = self.pipeline.engine.apply(self.pipeline.normalizer.settle(), now);
        self.note(entries, &mut timeline);
        self.judge(now, &mut timeline);
        let mut queues = self.pipeline.engine.policies().queues().iter();
        self.has_judged_all |= self.awaited.as_ref().is_some_and(BTreeSet::is_empty)
            && queues.all(|queue| queue.behind() == 0 || queue.cost.is_slow());
        self.commit();
        let findings = timeline.findings.iter().map(|json| ("finding", json.get().to_owned()));
        let gone = timeline.gone.iter().filter_map(|gone| Some(("gone", serde_json::to_string(gone).ok()?)));
        let mut changes = findings.chain(gone).peekable();
        while changes.peek().is_some() {
            // It fails only if the last reader has just left.
            let _ = self.changes.send(changes.by_ref().take(STREAM_BATCH).collect());
        }
    }

    fn judge(&mut self, now: Timestamp, timeline: &mut Timeline) {
        loop {
            self.evaluation.start(self.pipeline.engine.passes(now));
            self.do_what_is_urgent();
            let (answers, mut entries) = (std::mem::take(&mut self.evaluation.answered), Vec::new());
            let goes_on = self.pipeline.engine.conclude(answers, now, &mut entries);
            self.note(entries, timeline);
            if !goes_on {
                return;
            }
        }
    }

    fn note(&mut self, entries: Vec<TimelineEntry>, timeline: &mut Timeline) {
        if self.changes.receiver_count() > 0 {
            timeline.add(self.pipeline.engine.graph(), &entries);
        }
        for entry in &entries {
            log(entry);
            self.event_queue.hear(entry);
        }
        self.unsaved.extend(entries);
    }

    /// Stored before it is told or done, so that nobody has heard or seen what a restart could forget.
    fn commit(&mut self) {
        self.dispatch.announce(self.pipeline.engine.plan_manager_mut(), &mut self.store.outbox);
        let stored = self.save();
        self.dispatch.send_requests(self.pipeline.engine.plan_manager_mut(), stored.is_ok());
        let unwritable = stored.err().map(|error| Diagnostic::worded("store", &error.to_string(), "restart"));
        self.set_errors("store", unwritable.into_iter().collect());
        self.set_errors("clock", clock::jump().into_iter().map(|_| jumped()).collect());
        self.beat();
    }

    /// Lets a person or a source speak to the desk, at a time after all that went before.
    pub fn update_plans<T>(&mut self, tell: impl FnOnce(&mut PlanManager, Timestamp) -> T) -> T {
        self.step(Vec::new());
        let answer = tell(self.pipeline.engine.plan_manager_mut(), self.clock);
        self.step(Vec::new());
        answer
    }

    /// It takes no step, so it can be done in the middle of one.
    pub fn pause(&mut self, signature: Attribution) {
        self.pipeline.engine.plan_manager_mut().pause(signature);
        self.is_step_due = true;
        self.commit();
    }

    fn save(&mut self) -> Result<(), unwedge_store::Error> {
        let (history, manager) = self.pipeline.engine.memory();
        let manager = manager.unsaved();
        self.store.save(history, &self.unsaved, manager).inspect_err(|_| {
            self.unsaved.truncate(UNSAVED_ENTRIES);
            if let Some(lines @ 1..) = manager.records.len().checked_sub(UNSAVED_ENTRIES) {
                tracing::error!(lines, "the ledger cannot be written, and its newest lines are now in this log alone");
                manager.records.truncate(UNSAVED_ENTRIES);
            }
        })?;
        self.unsaved = Vec::new();
        Ok(())
    }

    /// A subject's entries, with those that the store has not taken yet.
    pub fn timeline(&self, id: &str) -> Result<Vec<Past>, unwedge_store::Error> {
        let mut all = self.store.timeline(id)?;
        all.extend(self.unsaved.iter().filter(|entry| *entry.subject.id == *id).map(Past::from));
        Ok(all)
    }

    pub fn set_errors(&mut self, part: &'static str, problems: Vec<Diagnostic>) {
        let known = self.errors.entry(part).or_default();
        problems
            .iter()
            .filter(|it| !known.contains(it))
            .for_each(|problem| tracing::error!(part, problem = problem.to_string(), "needs attention"));
        if problems.is_empty() && !known.is_empty() {
            tracing::info!(part, "is in order again");
        }
        *known = problems;
    }

    pub fn configure(&mut self, config: &Config, sources: Vec<SourceConfig>) {
        let writable = sources.iter().map(|source| (source.name.clone(), source.is_writable()));
        let rules = unwedge_guard::Rules { sources: Some(writable.collect()), ..config.rules.clone() };
        self.pipeline.engine.plan_manager_mut().configure(rules);
        let sources = self.dispatch.configure(sources, &config.sinks);
        self.set_errors("sinks", self.dispatch.problems());
        self.retention = [config.retention, config.ledger_retention];
        self.pipeline.normalizer.configure(Options { catalogs: self.catalogs.clone(), ..config.providers.clone() });
        // History from a source that is no longer named would otherwise wait for it for ever.
        let retired =
            self.pipeline.engine.history().awaited_sources().into_iter().filter(|name| !sources.contains(*name));
        let events: Vec<_> = retired.map(|name| Event::new(EventType::Dropped, name, None)).collect();
        // A source that is added later does not make a serving daemon unready.
        self.awaited = Some(self.awaited.take().map_or(sources.clone(), |awaited| &awaited & &sources));
        self.step(events);
    }

    pub fn replace_policies(&mut self, policies: Policies, catalogs: Catalogs) {
        // Overdue deadlines are met with the old policies.
        self.step(Vec::new());
        self.catalogs = catalogs.clone();
        self.pipeline.normalizer.configure(Options { catalogs, ..self.pipeline.normalizer.options().clone() });
        self.pipeline.engine.replace_policies(policies);
        self.reloads += 1;
        self.step(Vec::new());
    }

    /// The providers and kinds of its subjects, once every source has answered.
    pub fn kinds(&self) -> Option<BTreeSet<(String, String)>> {
        self.awaited.as_ref().filter(|sources| sources.is_empty())?;
        let kinds: BTreeSet<_> =
            self.pipeline.engine.graph().iter().map(|(_, it)| (&it.provider, it.kind.name())).collect();
        Some(kinds.into_iter().map(|(provider, kind)| (provider.clone(), kind.into())).collect())
    }

    pub fn set_peer_kinds(&mut self, elsewhere: PeerKinds) {
        self.pipeline.engine.set_peer_kinds(elsewhere);
        self.step(Vec::new());
    }

    pub fn stop(&mut self) -> Result<(), unwedge_store::Error> {
        self.has_stopped = true;
        self.save()
    }
}

fn jumped() -> Diagnostic {
    let fix = "correct it; if it is right now, the daemon takes it within five minutes";
    Diagnostic::new("the system clock", "has jumped, so the daemon counts its own time and starts no change", fix)
}

fn log(entry: &TimelineEntry) {
    if let TimelineEvent::Verdict { policy, finding } = &entry.what {
        let (subject, policy, verdict, code) = (&*entry.subject.id, &**policy, finding.verdict.name(), &*finding.code);
        match finding.verdict > unwedge_model::Verdict::Waiting {
            true => tracing::info!(subject, policy, verdict, code, "the verdict changed"),
            false => tracing::debug!(subject, policy, verdict, code, "the verdict changed"),
        }
    }
}
