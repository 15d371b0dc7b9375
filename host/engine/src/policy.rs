use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};
use unwedge_input::Problem;
use unwedge_model::{Finding, Slot, Verdict, World};
use unwedge_sandbox::{Binding, Failure, Instance, LoadError, Plugin};

use crate::{Manifest, settings};

/// Costly failures before a policy is suspended. Without it, a loop would burn its fuel once for every subject.
const STRIKES: u32 = 3;
const FIRST_SUSPENSION: SignedDuration = SignedDuration::from_secs(30);
const LONGEST_SUSPENSION: SignedDuration = SignedDuration::from_mins(15);

/// A plugin bound by a manifest, ready to judge.
pub struct Policy {
    manifest: Manifest,
    instance: Instance,
    /// Costly failures since the last pass without one.
    strikes: u32,
    suspended: Option<(Timestamp, Failure)>,
}

impl Policy {
    /// Checks the settings against the plugin's schema, then lets the plugin check them.
    pub fn new(manifest: Manifest, plugin: &Plugin) -> Result<Self, Problem> {
        let description = plugin.description();
        let binding = Binding {
            name: manifest.name.to_string(),
            settings: settings::check(&manifest, description.settings.as_ref())?.to_string(),
            scope: vec![description.matches.clone(), manifest.matches.clone()],
        };
        let instance = plugin.start(binding).map_err(|error| match &error {
            LoadError::Settings(refusal) => manifest.setting_problem(&refusal.pointer, &error, error.fix()),
            _ => manifest.plugin_problem(&error, error.fix()),
        })?;
        Ok(Self { manifest, instance, strikes: 0, suspended: None })
    }

    /// Its manifest.
    pub fn manifest(&self) -> &Manifest {
        &self.manifest
    }

    /// Makes the next call run in a fresh instance.
    pub fn forget(&mut self) {
        self.instance.forget();
    }

    /// One pass over those of `slots` that it matches.
    pub fn judge(
        &mut self,
        world: &Arc<World>,
        slots: impl IntoIterator<Item = Slot>,
        now: Timestamp,
    ) -> Vec<(Slot, Finding)> {
        self.suspended.take_if(|(until, _)| *until <= now);
        let strikes = self.strikes;
        let findings: Vec<_> =
            slots.into_iter().filter_map(|slot| Some((slot, self.evaluate(world, slot, now)?))).collect();
        if self.strikes == strikes && self.suspended.is_none() && !findings.is_empty() {
            self.strikes = 0;
        }
        findings
    }

    /// Judges one subject, if it matches. A failure is an `error` finding, never silence.
    pub fn evaluate(&mut self, world: &Arc<World>, slot: Slot, now: Timestamp) -> Option<Finding> {
        if !self.instance.binding().covers(&world[slot]) {
            return None;
        }
        if let Some((until, failure)) = &self.suspended {
            let message = format!("The policy is suspended, because it repeatedly {failure}. {FIX}");
            return Some(Finding { recheck: Some(*until), ..Finding::new(Verdict::Error, "suspended", message) });
        }
        self.instance.evaluate(world, slot, now).unwrap_or_else(|failure| {
            tracing::debug!(policy = &*self.manifest.name, subject = &*world[slot].id, code = failure.code(), "failed");
            let finding = Finding::new(Verdict::Error, failure.code(), format!("The policy {failure}. {FIX}"));
            if matches!(failure, Failure::Fuel | Failure::Timeout | Failure::Memory) {
                self.strike(failure, now);
            }
            Some(finding)
        })
    }

    fn strike(&mut self, failure: Failure, now: Timestamp) {
        self.strikes = self.strikes.saturating_add(1);
        if let Some(repeats) = self.strikes.checked_sub(STRIKES) {
            let pause = (FIRST_SUSPENSION * (1 << repeats.min(16))).min(LONGEST_SUSPENSION);
            self.suspended = Some((now.checked_add(pause).unwrap_or(Timestamp::MAX), failure));
        }
    }
}

const FIX: &str = "Correct its plugin; `-vv` shows what that logs.";
