use std::path::Path;

use jiff::Timestamp;
use unwedge_engine::{Engine, Entry, History, Judgement, What};
use unwedge_guard::Desk;
use unwedge_input::Problem;
use unwedge_model::{Finding, Subject, Totals, World};
use unwedge_providers::{Event, Fleet, Options};
use unwedge_sandbox::Limits;

use crate::loading;

/// Events in, findings out. It remembers, in memory, when each shortfall began and which attempts have failed.
pub struct Monitor {
    #[doc(hidden)]
    pub fleet: Fleet,
    #[doc(hidden)]
    pub engine: Engine,
    clock: Timestamp,
}

/// A finding in force.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Said<'a> {
    /// What it is about.
    pub subject: &'a Subject,
    /// The name of the policy.
    pub policy: &'a str,
    /// What that says.
    pub finding: &'a Finding,
}

/// A change of a policy's verdict or code.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Change {
    /// When. A deadline is met at its own time, which may be before the call.
    pub at: Timestamp,
    /// The subject's id.
    pub subject: String,
    /// The name of the policy.
    pub policy: String,
    /// What that says now.
    pub finding: Finding,
}

impl Monitor {
    /// A monitor with the built-in policies.
    pub fn builtin() -> Result<Self, Problem> {
        Self::load(&[] as &[&Path])
    }

    /// A monitor with the policies and mappings at these paths, as `--policies` takes them.
    pub fn load(paths: &[impl AsRef<Path>]) -> Result<Self, Problem> {
        let paths: Vec<_> = paths.iter().map(|path| path.as_ref().to_owned()).collect();
        let (catalog, problems) = loading::Loader::new(Limits::default())?.load(&paths);
        problems.into_iter().next().map_or(Ok(()), Err)?;
        // With no source that can be written to, the guard allows no change.
        let mut desk = Desk::default();
        desk.configure(unwedge_guard::Rules { sources: Some(Default::default()), ..Default::default() });
        let fleet = Fleet::new(Options { mappings: catalog.mappings, ..Options::default() });
        Ok(Self::of(fleet, Engine::new(catalog.policies, History::default(), desk)))
    }

    /// Takes an event, which shows at the next [`Monitor::advance`]. Give it all that belong together first.
    ///
    /// If an object cannot be read, the others are still taken, and its listing counts as partial.
    pub fn apply(&mut self, event: &Event) -> Result<(), Problem> {
        let first = self.fleet.apply(event).into_iter().next();
        first.map_or(Ok(()), |problem| Err(Problem { file: event.source.clone(), ..problem }))
    }

    /// Takes the events since the last call as having happened at `now`. A time that goes back stands still.
    pub fn advance(&mut self, now: Timestamp) -> Vec<Change> {
        let mut changes = Vec::new();
        self.step(now, |_, entries| {
            changes.extend(entries.into_iter().filter_map(|Entry { at, subject, what }| {
                let What::Verdict { policy, finding } = what else { return None };
                Some(Change { at, subject: subject.id.to_string(), policy: policy.to_string(), finding })
            }));
        });
        // Nothing stores these here.
        let (history, desk) = self.engine.memory();
        history.mark_saved();
        history.forget_before(now.checked_sub(jiff::SignedDuration::from_hours(30 * 24)).unwrap_or(Timestamp::MIN));
        *desk.unsaved() = Default::default();
        changes
    }

    /// When to call [`Monitor::advance`] again if no event comes.
    pub fn next_deadline(&self) -> Option<Timestamp> {
        self.engine.next_deadline()
    }

    /// The findings in force, `ok` ones too, in order of subject and policy.
    pub fn findings(&self) -> impl Iterator<Item = Said<'_>> {
        self.engine.world().iter().flat_map(|(slot, subject)| {
            self.engine.findings(slot).iter().map(move |(policy, finding)| Said { subject, policy, finding })
        })
    }

    /// Totals over a provider's pools in each region, in order of name.
    pub fn regions(&self, provider: &str) -> impl Iterator<Item = (&str, Totals)> {
        self.engine.world().regions(provider)
    }
}

/// The daemon, `replay` and `test` differ only in where events and the time come from.
#[doc(hidden)]
impl Monitor {
    pub fn of(fleet: Fleet, engine: Engine) -> Self {
        Self { fleet, engine, clock: Timestamp::MIN }
    }

    /// `tell` gets what happened, each time with the world in which it did.
    pub fn step(&mut self, now: Timestamp, mut tell: impl FnMut(&World, Vec<Entry>)) {
        self.clock = self.clock.max(now);
        let before = self.engine.catch_up(self.clock);
        tell(self.engine.world(), before);
        let entries = self.engine.step(self.fleet.settle(), self.clock);
        tell(self.engine.world(), entries);
    }

    pub fn judgements(&self) -> Vec<Judgement> {
        let of_subject = |(slot, _)| {
            self.engine.findings(slot).iter().cloned().map(move |(policy, finding)| Judgement { slot, policy, finding })
        };
        self.engine.world().iter().flat_map(of_subject).collect()
    }
}
