use std::sync::Arc;

use jiff::Timestamp;
use unwedge_model::{Finding, SubjectGraph, SubjectIndex};

use crate::binding::Binding;
use crate::error::{Failure, LoadError};
use crate::guest::GuestInstance;
use crate::plugin::Plugin;
use crate::reads::{Reads, Times};
use crate::state::Declaration;
use crate::trace::Trace;

/// A configured plugin. It stays warm from call to call, and rebuilds itself after a failure.
pub struct Instance {
    plugin: Plugin,
    binding: Arc<Binding>,
    guest: Option<GuestInstance>,
    reads: Reads,
}

impl Plugin {
    /// Makes an instance and hands it its settings.
    pub fn start(&self, binding: Binding) -> Result<Instance, LoadError> {
        let binding = Arc::new(binding);
        let mut guest = GuestInstance::new(&self.linked, self.limits, binding.clone())?;
        guest.configure(&binding.settings)?.map_err(LoadError::Settings)?;
        Ok(Instance { plugin: self.clone(), binding, guest: Some(guest), reads: Reads::default() })
    }
}

impl Instance {
    /// An instance that starts at its first call, and until then takes no place in the pool.
    pub fn lazy(plugin: Plugin, binding: Arc<Binding>) -> Self {
        Self { plugin, binding, guest: None, reads: Reads::default() }
    }

    pub fn plugin(&self) -> &Plugin {
        &self.plugin
    }

    /// Its name, settings and scope.
    pub fn binding(&self) -> &Binding {
        &self.binding
    }

    /// The paths that it asked for when it started.
    pub fn take_declarations(&mut self) -> Vec<Declaration> {
        self.guest.as_mut().map(|guest| std::mem::take(&mut guest.state().declarations)).unwrap_or_default()
    }

    /// Drops whatever the plugin remembers, so that the next call runs in a fresh instance.
    pub fn forget(&mut self) {
        self.guest = None;
    }

    /// Another instance with the same settings, which has judged nothing.
    pub fn fresh(&self) -> Self {
        Self::lazy(self.plugin.clone(), self.binding.clone())
    }

    /// Allows each further call at most this long.
    pub fn shorten_timeout(&mut self, timeout: std::time::Duration) {
        self.plugin.limits.timeout = timeout.min(self.plugin.limits.timeout);
        if let Some(guest) = &mut self.guest {
            guest.state().limits = self.plugin.limits;
        }
    }

    /// Judges one subject in an instance of its own, and notes all that the plugin does.
    pub fn explain(
        &mut self,
        graph: &Arc<SubjectGraph>,
        index: SubjectIndex,
        now: Timestamp,
    ) -> (Result<Option<Finding>, Failure>, Trace) {
        let mut guest = match start_guest(&self.plugin, &self.binding) {
            Ok(guest) => guest,
            Err(failure) => return (Err(failure), Trace::default()),
        };
        guest.state().trace = Some(Trace::default());
        let answer = guest.evaluate(graph, index, now);
        self.reads = std::mem::take(&mut guest.state().reads);
        (answer, guest.state().trace.take().unwrap_or_default())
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

    /// Judges one subject, with a choice of the times that the plugin is shown.
    pub fn evaluate_on(
        &mut self,
        times: Times,
        graph: &Arc<SubjectGraph>,
        index: SubjectIndex,
        now: Timestamp,
    ) -> Result<Option<Finding>, Failure> {
        let guest = match &mut self.guest {
            Some(guest) => guest,
            empty => empty.insert(start_guest(&self.plugin, &self.binding)?),
        };
        guest.state().times = times;
        let outcome = guest.evaluate(graph, index, now);
        self.reads = std::mem::take(&mut guest.state().reads);
        // A trap leaves the guest's memory in any state.
        let has_trapped = outcome.as_ref().is_err_and(|failure| !matches!(failure, Failure::Reported(_)));
        if has_trapped || guest.state().needs_recycling() {
            self.forget();
        }
        outcome
    }
}

fn start_guest(plugin: &Plugin, binding: &Arc<Binding>) -> Result<GuestInstance, Failure> {
    let mut guest = GuestInstance::new(&plugin.linked, plugin.limits, binding.clone())?;
    guest.configure(&binding.settings)?.map_err(|error| Failure::Trap(error.message))?;
    Ok(guest)
}
