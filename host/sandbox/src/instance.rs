use std::collections::BTreeSet;
use std::sync::Arc;

use jiff::Timestamp;
use unwedge_model::{DependencyKey, Finding, Match, Subject, SubjectGraph, SubjectIndex, TenantScope};
use wasmtime::Store;

use crate::bindings::exports::unwedge::policy::plugin::Guest;
use crate::bindings::{Policy, PolicyPre};
use crate::sandbox::TICK;
use crate::state::{MAX_HANDLES, State};
use crate::{Failure, Limits, LoadError, Plugin, Refusal, Trace};

/// What a manifest adds to a plugin.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Binding {
    /// The policy's name, for the log.
    pub name: String,
    /// Its settings, as a JSON object.
    pub settings: String,
    /// A subject must fit all of these to be judged or queried.
    pub scope: Vec<Match>,
    /// No link leads out of it either.
    pub fence: Option<TenantScope>,
}

impl Binding {
    /// A binding that sees every subject.
    pub fn new(name: impl Into<String>, settings: impl Into<String>) -> Self {
        Self { name: name.into(), settings: settings.into(), scope: Vec::new(), fence: None }
    }

    /// Whether the subject is within its scope.
    pub fn covers(&self, subject: &Subject) -> bool {
        self.may_see(subject) && self.scope.iter().all(|part| part.fits(subject))
    }

    pub(crate) fn may_see(&self, subject: &Subject) -> bool {
        self.fence.as_ref().is_none_or(|fence| fence.holds(subject))
    }
}

/// What one call has read.
#[derive(Debug, Default)]
pub struct Reads {
    /// The parts of the world beyond its own subject.
    pub dependencies: BTreeSet<DependencyKey>,
    /// Whether it asked for all subjects of a kind.
    pub query: bool,
    /// Whether other shards may have some of those.
    pub spans_shards: bool,
    /// What it cost.
    pub fuel: u64,
    /// Whether it read a time that is only assumed.
    pub assumed_time: bool,
    /// Another subject that it was shown, and that is stale.
    pub stale: Option<SubjectIndex>,
}

/// Which times a plugin is shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Times {
    /// The best that are known.
    AsKnown,
    /// In place of one that is assumed, the time from which the host has watched.
    Proven,
}

/// A configured plugin. It stays warm from call to call, and rebuilds itself after a failure.
pub struct Instance {
    plugin: Plugin,
    binding: Arc<Binding>,
    live: Option<Live>,
    reads: Reads,
}

impl Instance {
    pub(crate) fn new(plugin: Plugin, binding: Binding) -> Result<Self, LoadError> {
        let binding = Arc::new(binding);
        let live = Live::configured(&plugin, &binding)?.map_err(LoadError::Settings)?;
        Ok(Self { plugin, binding, live: Some(live), reads: Reads::default() })
    }

    /// An instance that starts at its first call, and until then takes no place in the pool.
    pub fn lazy(plugin: Plugin, binding: Arc<Binding>) -> Self {
        Self { plugin, binding, live: None, reads: Reads::default() }
    }

    /// The plugin that it runs.
    pub fn plugin(&self) -> &Plugin {
        &self.plugin
    }

    /// Its name, settings and scope.
    pub fn binding(&self) -> &Binding {
        &self.binding
    }

    /// Drops whatever the plugin remembers, so that the next call runs in a fresh instance.
    pub fn forget(&mut self) {
        self.live = None;
    }

    /// Another instance with the same settings, which has judged nothing.
    pub fn fresh(&self) -> Self {
        Self::lazy(self.plugin.clone(), self.binding.clone())
    }

    /// Allows each further call at most this long.
    pub fn hurry(&mut self, timeout: std::time::Duration) {
        self.plugin.limits.timeout = timeout.min(self.plugin.limits.timeout);
        self.live.iter_mut().for_each(|live| live.store.data_mut().limits = self.plugin.limits);
    }

    /// Judges one subject in an instance of its own, and notes all that the plugin does.
    pub fn explain(
        &mut self,
        graph: &Arc<SubjectGraph>,
        index: SubjectIndex,
        now: Timestamp,
    ) -> (Result<Option<Finding>, Failure>, Trace) {
        let mut live = match Live::ready(&self.plugin, &self.binding) {
            Ok(live) => live,
            Err(failure) => return (Err(failure), Trace::default()),
        };
        live.store.data_mut().trace = Some(Trace::default());
        let answer = live.evaluate(graph, index, now);
        self.reads = std::mem::take(&mut live.store.data_mut().reads);
        (answer, live.store.data_mut().trace.take().unwrap_or_default())
    }

    /// What the last call read.
    pub fn take_reads(&mut self) -> Reads {
        std::mem::take(&mut self.reads)
    }

    /// Judges one subject.
    pub fn evaluate(
        &mut self,
        graph: &Arc<SubjectGraph>,
        index: SubjectIndex,
        now: Timestamp,
    ) -> Result<Option<Finding>, Failure> {
        self.evaluate_on(Times::AsKnown, graph, index, now)
    }

    /// The same, with a choice of times.
    pub fn evaluate_on(
        &mut self,
        times: Times,
        graph: &Arc<SubjectGraph>,
        index: SubjectIndex,
        now: Timestamp,
    ) -> Result<Option<Finding>, Failure> {
        let live = match &mut self.live {
            Some(live) => live,
            empty => empty.insert(Live::ready(&self.plugin, &self.binding)?),
        };
        live.store.data_mut().times = times;
        let outcome = live.evaluate(graph, index, now);
        self.reads = std::mem::take(&mut live.store.data_mut().reads);
        // A trap leaves the guest's memory in any state.
        if outcome.is_err() || live.store.data().is_worn() {
            self.forget();
        }
        outcome
    }
}

pub(crate) struct Live {
    store: Store<State>,
    exports: Policy,
}

impl Live {
    pub fn new(linked: &PolicyPre<State>, limits: Limits, binding: Arc<Binding>) -> Result<Self, Failure> {
        let mut store = Store::new(linked.engine(), State::new(limits, binding));
        store.limiter(|state| state);
        store.set_hostcall_fuel(Limits::MAX_TRANSFER);
        // Those left from earlier calls, those of this one, and room for the host's own limit to speak first.
        store.set_max_component_handles(3 * MAX_HANDLES);
        let exports = limited(&mut store, |store| linked.instantiate(store))?;
        Ok(Self { store, exports })
    }

    fn configured(plugin: &Plugin, binding: &Arc<Binding>) -> Result<Result<Self, Refusal>, Failure> {
        let mut live = Self::new(&plugin.linked, plugin.limits, binding.clone())?;
        let answer = live.call(|plugin, store| plugin.call_configure(store, &binding.settings))?;
        Ok(answer.map(|()| live).map_err(|no| Refusal { pointer: no.field, message: no.message, fix: no.fix }))
    }

    fn ready(plugin: &Plugin, binding: &Arc<Binding>) -> Result<Self, Failure> {
        Self::configured(plugin, binding)?.map_err(|refusal| Failure::Trap(refusal.message))
    }

    fn evaluate(
        &mut self,
        graph: &Arc<SubjectGraph>,
        index: SubjectIndex,
        now: Timestamp,
    ) -> Result<Option<Finding>, Failure> {
        self.call(|plugin, store| {
            let subject = store.data_mut().lend(graph, index, now)?;
            let finding = plugin.call_evaluate(&mut *store, subject, now.as_millisecond())?;
            finding.map(|finding| store.data_mut().take_finding(&finding)).transpose()
        })
    }

    pub fn call<T>(
        &mut self,
        call: impl FnOnce(&Guest, &mut Store<State>) -> wasmtime::Result<T>,
    ) -> Result<T, Failure> {
        limited(&mut self.store, |store| call(self.exports.unwedge_policy_plugin(), store))
    }
}

/// Runs guest code with every allowance full.
fn limited<T>(
    store: &mut Store<State>,
    run: impl FnOnce(&mut Store<State>) -> wasmtime::Result<T>,
) -> Result<T, Failure> {
    let limits = store.data().limits;
    // One more, since the tick under way may be nearly over.
    store.set_epoch_deadline(
        (limits.timeout.as_millis().min(u32::MAX.into()) as u64).div_ceil(TICK.as_millis() as u64) + 1,
    );
    let outcome = store.set_fuel(limits.fuel).and_then(|()| run(store));
    let outcome = outcome.map_err(|error| Failure::of(&error, store.data().last_words()));
    let left = store.get_fuel().unwrap_or_default();
    // The host counts its own share apart, so the two are summed here.
    let host_fuel = store.data_mut().finish();
    let state = store.data_mut();
    state.reads.fuel = limits.fuel - left + host_fuel;
    state.trace.iter_mut().for_each(|trace| trace.fuel = state.reads.fuel);
    if host_fuel > left { outcome.and(Err(Failure::Fuel)) } else { outcome }
}
