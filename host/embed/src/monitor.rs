use std::path::Path;

use jiff::{SignedDuration, Timestamp};
use unwedge_engine::{Engine, History, TimelineEntry, TimelineEvent};
use unwedge_guard::{PlanManager, Rules};
use unwedge_input::{Diagnostic, is_plain_name};
use unwedge_loader::Loader;
use unwedge_model::Counts;
use unwedge_providers::{Normalizer, Options};
use unwedge_sandbox::Limits;

use crate::{Error, Event, Finding, Region};

const ATTEMPTS_KEPT_FOR: SignedDuration = SignedDuration::from_hours(30 * 24);

/// Events in, findings out. It remembers, in memory, when each shortfall began and which attempts have failed.
pub struct Monitor(unwedge_engine::Pipeline);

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
        problems.into_iter().next().map_or(Ok(()), |problem| Err(Error(problem)))?;
        // With no source that can be written to, the guard allows no change.
        let mut manager = PlanManager::default();
        manager.configure(Rules { sources: Some(Default::default()), ..Rules::default() });
        let normalizer = Normalizer::new(manifests.options(&Options::default()));
        Ok(Self(unwedge_engine::Pipeline::of(normalizer, Engine::new(manifests.policies, History::default(), manager))))
    }

    /// Takes an event, which shows at the next [`Monitor::advance`]. Give it all that belong together first.
    ///
    /// If an object cannot be read, the others are still taken, and its listing counts as partial.
    pub fn apply(&mut self, Event(event): &Event) -> Result<(), Error> {
        let first = match is_plain_name(&event.source) {
            true => self.0.normalizer.apply(event).into_iter().next(),
            false => Some(Diagnostic::new("", "is not a valid name", "use letters, digits, `-`, `.` and `_`")),
        };
        first.map_or(Ok(()), |problem| Err(Error(Diagnostic { file: event.source.clone(), ..problem })))
    }

    /// Takes the events since the last call as having happened at `now`. A time that goes back stands still.
    ///
    /// It gives each change of verdict or code with its time. A deadline is met at its own, which may be before `now`.
    pub fn advance(&mut self, now: Timestamp) -> Vec<(Timestamp, Finding)> {
        let mut changes = Vec::new();
        self.0.step(now, |_, entries| {
            changes.extend(entries.into_iter().filter_map(|TimelineEntry { at, subject, what }| {
                let TimelineEvent::Verdict { policy, finding } = what else { return None };
                Some((at, Finding::of(subject, &policy, &finding)))
            }));
        });
        // Nothing stores these here.
        let (history, manager) = self.0.engine.memory();
        history.forget_before(now.checked_sub(ATTEMPTS_KEPT_FOR).unwrap_or(Timestamp::MIN));
        history.mark_saved();
        *manager.unsaved() = Default::default();
        changes
    }

    /// When to call [`Monitor::advance`] again if no event comes.
    pub fn next_deadline(&self) -> Option<Timestamp> {
        self.0.engine.next_deadline()
    }

    /// The findings in force, `ok` ones too, in order of subject and policy.
    pub fn findings(&self) -> impl Iterator<Item = Finding> {
        self.0.engine.graph().iter().flat_map(|(index, subject)| {
            self.0
                .engine
                .findings(index)
                .iter()
                .map(move |(policy, finding)| Finding::of(subject.into(), policy, finding))
        })
    }

    /// How many members the subject with this id has at each stage.
    pub fn counts(&self, id: &str) -> Option<Counts> {
        let graph = self.0.engine.graph();
        Some(graph[graph.find(id)?].counts)
    }

    /// A provider's regions, in order of name.
    pub fn regions(&self, provider: &str) -> impl Iterator<Item = Region> {
        self.0.engine.graph().regions(provider).map(|(name, it)| Region {
            name: name.into(),
            pools: it.subjects,
            short: it.short,
            last_joined: it.last_joined,
            stalled_since: it.stalled_since,
        })
    }
}
