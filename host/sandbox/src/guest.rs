//! One instance of a component, and the limits on each call into it.

use std::sync::Arc;

use jiff::Timestamp;
use unwedge_model::{Finding, SubjectGraph, SubjectIndex, Verdict};
use wasmtime::Store;

use crate::binding::Binding;
use crate::error::{Failure, SettingsError};
use crate::limits::{Limits, TICK};
use crate::state::{MAX_HANDLES, State};
use crate::wit::exports::unwedge::policy::plugin::Guest;
use crate::wit::{Policy, PolicyPre};

/// The code of a finding on a subject that a policy may or may not match.
pub const NOT_LISTED: &str = "not-listed";

pub(crate) struct GuestInstance {
    store: Store<State>,
    exports: Policy,
}

impl GuestInstance {
    pub fn new(linked: &PolicyPre<State>, limits: Limits, binding: Arc<Binding>) -> Result<Self, Failure> {
        let mut store = Store::new(linked.engine(), State::new(limits, binding));
        store.limiter(|state| state);
        store.set_hostcall_fuel(Limits::MAX_TRANSFER);
        // Room for the handles of earlier calls, for those of this one, and for the host's own limit to be hit first.
        store.set_max_component_handles(3 * MAX_HANDLES);
        let exports = run_limited(&mut store, |store| linked.instantiate(store))?;
        Ok(Self { store, exports })
    }

    pub fn state(&mut self) -> &mut State {
        self.store.data_mut()
    }

    /// Hands the plugin its settings. The inner error is the plugin's refusal of them.
    pub fn configure(&mut self, settings: &str) -> Result<Result<(), SettingsError>, Failure> {
        let answer = self.call(|plugin, store| plugin.call_configure(store, settings))?;
        Ok(answer.map_err(|error| SettingsError { pointer: error.field, message: error.message, fix: error.fix }))
    }

    pub fn evaluate(
        &mut self,
        graph: &Arc<SubjectGraph>,
        index: SubjectIndex,
        now: Timestamp,
    ) -> Result<Option<Finding>, Failure> {
        if self.state().binding.is_undecided(&graph[index]) {
            let message = "The policy's `match` goes by an annotation that its source has not listed yet, or that the \
                           recording does not hold.";
            return Ok(Some(Finding::new(Verdict::Unknown, NOT_LISTED, message)));
        }
        let finding = self.call(|plugin, store| {
            let subject = store.data_mut().begin_call(graph, index, now)?;
            let finding = plugin.call_evaluate(&mut *store, subject, now.as_millisecond())?;
            finding.map(|finding| store.data_mut().take_finding(&finding)).transpose()
        })?;
        self.state().reported.take().map_or(Ok(finding), |message| Err(Failure::Reported(message)))
    }

    pub fn call<T>(
        &mut self,
        call: impl FnOnce(&Guest, &mut Store<State>) -> wasmtime::Result<T>,
    ) -> Result<T, Failure> {
        run_limited(&mut self.store, |store| call(self.exports.unwedge_policy_plugin(), store))
    }
}

/// Runs guest code with every allowance full.
fn run_limited<T>(
    store: &mut Store<State>,
    run: impl FnOnce(&mut Store<State>) -> wasmtime::Result<T>,
) -> Result<T, Failure> {
    let limits = store.data().limits;
    // One more, since the tick under way may be nearly over.
    store.set_epoch_deadline(
        (limits.timeout.as_millis().min(u32::MAX.into()) as u64).div_ceil(TICK.as_millis() as u64) + 1,
    );
    let outcome = store.set_fuel(limits.fuel).and_then(|()| run(store));
    let outcome = outcome.map_err(|error| Failure::of(&error, store.data().stderr_tail()));
    let left = store.get_fuel().unwrap_or_default();
    // The host counts its own share apart, so the two are summed here.
    let host_fuel = store.data_mut().finish();
    let state = store.data_mut();
    state.reads.fuel = limits.fuel - left + host_fuel;
    if let Some(trace) = &mut state.trace {
        trace.fuel = state.reads.fuel;
    }
    if host_fuel > left { outcome.and(Err(Failure::Fuel)) } else { outcome }
}
