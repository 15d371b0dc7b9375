use std::path::Path;

use jiff::{SignedDuration, Timestamp};
use unwedge_engine::{Engine, History, Pipeline, TimelineEntry, TimelineEvent};
use unwedge_guard::{PlanManager, Rules};
use unwedge_input::{Diagnostic, is_plain_name};
use unwedge_loader::Loader;
use unwedge_model::Counts;
use unwedge_providers::{Normalizer, Options};
use unwedge_sandbox::Limits;

use crate::event::Event;
use crate::results::{Error, Finding, Region};

const ATTEMPTS_KEPT_FOR: SignedDuration = SignedDuration::from_hours(30 * 24);

/// Events in, findings out. It remembers, in memory, when each shortfall began and which attempts have failed.
pub struct Monitor {
    pipeline: Pipeline,
}

impl Monitor {
    /// A monitor with the built-in policies.
    pub fn builtin() -> Result<Self, Error> {
        Self::load(&[] as &[&Path])
    }

    /// A monitor with the policies and mappings at these paths on top of the built-in ones, as `--policies` takes them.
    pub fn load(paths: &[impl AsRef<Path>]) -> Result<Self, Error> {
        Self::with(paths, true)
    }

    /// The same without the built-in policies, as with `--no-builtins`.
    pub fn load_only(paths: &[impl AsRef<Path>]) -> Result<Self, Error> {
        Self::with(paths, false)
    }

    fn with(paths: &[impl AsRef<Path>], has_builtins: bool) -> Result<Self, Error> {
        let mut loader = Loader::new(Limits::default()).map_err(Error)?;
        loader.has_builtins = has_builtins;
        let paths: Vec<_> = paths.iter().map(|path| path.as_ref().to_owned()).collect();
        let (manifests, problems) = loader.load(&paths);
        if let Some(problem) = problems.into_iter().next() {
            return Err(Error(problem));
        }
        // With no source that can be written to, the guard allows no change.
        let mut manager = PlanManager::default();
        manager.configure(Rules { sources: Some(Default::default()), ..Rules::default() });
        let normalizer = Normalizer::new(manifests.options(&Options::default()));
        let engine = Engine::new(manifests.policies, History::default(), manager);
        Ok(Self { pipeline: Pipeline::of(normalizer, engine) })
    }

    /// Takes an event, which shows at the next [`Monitor::advance`]. Give it all that belong together first.
    ///
    /// If an object cannot be read, the others are still taken, and its listing counts as partial.
    pub fn apply(&mut self, Event(event): &Event) -> Result<(), Error> {
        let first = if is_plain_name(&event.source) {
            self.pipeline.normalizer.apply(event).into_iter().next()
        } else {
            Some(Diagnostic::new("", "is not a valid name", "use letters, digits, `-`, `.` and `_`"))
        };
        first.map_or(Ok(()), |problem| Err(Error(Diagnostic { file: event.source.clone(), ..problem })))
    }

    /// Takes the events since the last call as having happened at `now`. An earlier time than the last
    /// counts as the last.
    ///
    /// It gives each change of verdict or code with its time. A deadline is met at its own time, which may be before `now`.
    pub fn advance(&mut self, now: Timestamp) -> Vec<(Timestamp, Finding)> {
        let mut changes = Vec::new();
        self.pipeline.step(now, |_, entries| {
            changes.extend(entries.into_iter().filter_map(|TimelineEntry { at, subject, what }| {
                let TimelineEvent::Verdict { policy, finding } = what else { return None };
                Some((at, Finding::of(subject, &policy, &finding)))
            }));
        });
        // There is no store, so what is unsaved is dropped.
        let (history, manager) = self.pipeline.engine.memory();
        history.forget_before(now.checked_sub(ATTEMPTS_KEPT_FOR).unwrap_or(Timestamp::MIN));
        history.mark_saved();
        *manager.unsaved() = Default::default();
        changes
    }

    /// When to call [`Monitor::advance`] again if no event comes.
    pub fn next_deadline(&self) -> Option<Timestamp> {
        self.pipeline.engine.next_deadline()
    }

    /// The findings in force, `ok` ones too, in order of subject and policy.
    pub fn findings(&self) -> impl Iterator<Item = Finding> {
        self.pipeline.engine.graph().iter().flat_map(|(index, subject)| {
            self.pipeline
                .engine
                .findings(index)
                .iter()
                .map(move |(policy, finding)| Finding::of(subject.into(), policy, finding))
        })
    }

    /// How many members the subject with this id has at each stage.
    pub fn counts(&self, id: &str) -> Option<Counts> {
        let graph = self.pipeline.engine.graph();
        Some(graph[graph.find(id)?].counts)
    }

    /// A provider's regions, in order of name.
    pub fn regions(&self, provider: &str) -> impl Iterator<Item = Region> {
        self.pipeline.engine.graph().regions(provider).map(|(name, totals)| Region {
            name: name.into(),
            pools: totals.subjects,
            short: totals.short,
            last_joined: totals.last_joined,
            stalled_since: totals.stalled_since,
        })
    }
}
