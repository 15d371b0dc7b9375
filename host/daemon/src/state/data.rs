use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::broadcast;
use unwedge_engine::{Engine, Pipeline, TimelineEntry};
use unwedge_input::Diagnostic;
use unwedge_providers::{Catalogs, Mappings};
use unwedge_store::{Store, StoredEntry};

use super::event_queue::EventQueue;

/// A reader of the change stream may fall behind by so many batches.
const STREAM_BACKLOG: usize = 256;

/// A batch of events for the change stream.
pub type Changes = Arc<[StreamEvent]>;

#[derive(Debug)]
pub struct StreamEvent {
    pub name: &'static str,
    pub json: String,
}

/// A part of the daemon that can need attention. They are in order of name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Part {
    Clock,
    Config,
    Objects,
    Policies,
    Recording,
    Results,
    Shards,
    Sinks,
    Store,
}

impl Part {
    pub const ALL: [Self; 9] = [
        Self::Clock,
        Self::Config,
        Self::Objects,
        Self::Policies,
        Self::Recording,
        Self::Results,
        Self::Shards,
        Self::Sinks,
        Self::Store,
    ];

    /// Its label in the metrics and the log.
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}

#[derive(Clone, Copy)]
pub struct Retention {
    pub timelines: Duration,
    pub ledger: Duration,
}

/// Only the event loop ever has this mutably.
pub struct DaemonState {
    pub pipeline: Pipeline,
    pub store: Store,
    /// The names of the sinks in the config.
    pub sinks: BTreeSet<String>,
    /// How many notices have been given up since the start, by sink.
    pub given_up: BTreeMap<String, u64>,
    /// These are kept only to be shown, since the sources apply them.
    pub mappings: Mappings,
    pub catalogs: Catalogs,
    /// Of the Policy, Mapping and Catalog objects, as they were last loaded.
    pub generations: BTreeMap<PathBuf, i64>,
    pub event_queue: EventQueue,
    pub changes: broadcast::Sender<Changes>,
    pub errors: BTreeMap<Part, Vec<Diagnostic>>,
    /// These show in each Policy's status, and do not alarm the operator.
    pub tenant_errors: Vec<Diagnostic>,
    /// The sources that have yet to answer for the first time. It is `None` until there is a config.
    pub awaited_sources: Option<BTreeSet<String>>,
    /// Whether the policies that are not slow have judged all that the sources first listed.
    pub has_judged_all: bool,
    pub event_count: u64,
    pub reload_count: u64,
    pub retention: Retention,
    /// Timeline entries that the store has not taken yet.
    pub unsaved: Vec<TimelineEntry>,
}

impl DaemonState {
    pub fn new(pipeline: Pipeline, store: Store, event_queue: EventQueue, retention: Retention) -> Self {
        Self {
            pipeline,
            store,
            event_queue,
            retention,
            sinks: BTreeSet::new(),
            given_up: BTreeMap::new(),
            mappings: Mappings::default(),
            catalogs: Catalogs::default(),
            generations: BTreeMap::new(),
            changes: broadcast::Sender::new(STREAM_BACKLOG),
            errors: BTreeMap::new(),
            tenant_errors: Vec::new(),
            awaited_sources: None,
            has_judged_all: false,
            event_count: 0,
            reload_count: 0,
            unsaved: Vec::new(),
        }
    }

    pub fn engine(&self) -> &Engine {
        &self.pipeline.engine
    }

    pub fn errors_of(&self, part: Part) -> &[Diagnostic] {
        self.errors.get(&part).map_or(&[], Vec::as_slice)
    }

    pub fn have_all_sources_answered(&self) -> bool {
        self.awaited_sources.as_ref().is_some_and(BTreeSet::is_empty)
    }

    /// Why the findings cannot be relied on yet, or any more.
    pub fn unready(&self) -> Option<&'static str> {
        if !self.have_all_sources_answered() {
            return Some("a source has not answered yet");
        }
        if !self.has_judged_all {
            return Some("the policies have not judged every subject yet");
        }
        self.errors_of(Part::Store).first().map(|_| "the store cannot be written")
    }

    /// A subject's entries, with those that the store has not taken yet.
    pub fn timeline(&self, id: &str) -> Result<Vec<StoredEntry>, unwedge_store::Error> {
        let mut all = self.store.timeline(id)?;
        all.extend(self.unsaved.iter().filter(|entry| *entry.subject.id == *id).map(StoredEntry::from));
        Ok(all)
    }

    /// The providers and kinds of its subjects, once every source has answered.
    pub fn kinds(&self) -> Option<BTreeSet<(String, String)>> {
        if !self.have_all_sources_answered() {
            return None;
        }
        let subjects = self.engine().graph().iter();
        let kinds: BTreeSet<_> = subjects.map(|(_, subject)| (&subject.provider, subject.kind.name())).collect();
        Some(kinds.into_iter().map(|(provider, kind)| (provider.to_string(), kind.into())).collect())
    }

    pub fn set_errors(&mut self, part: Part, problems: Vec<Diagnostic>) {
        let known = self.errors.entry(part).or_default();
        for problem in problems.iter().filter(|problem| !known.contains(problem)) {
            tracing::error!(part = part.name(), problem = problem.to_string(), "needs attention");
        }
        if problems.is_empty() && !known.is_empty() {
            tracing::info!(part = part.name(), "is in order again");
        }
        *known = problems;
    }
}
