use std::collections::BTreeSet;
use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};
use unwedge_input::Problem;
use unwedge_model::{Finding, Slot, Subject, Topic, Verdict, World, source_of};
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

    /// The plugin that it runs.
    pub fn plugin(&self) -> &Plugin {
        self.instance.plugin()
    }

    /// One pass over those of `slots` that it matches. `take` gets each answer, with what was read for it.
    pub fn pass(
        &mut self,
        world: &Arc<World>,
        slots: impl IntoIterator<Item = Slot>,
        now: Timestamp,
        mut take: impl FnMut(Slot, Option<Finding>, BTreeSet<Topic>),
    ) {
        self.suspended.take_if(|(until, _)| *until <= now);
        let (strikes, mut has_run) = (self.strikes, false);
        for slot in slots {
            if self.instance.binding().covers(&world[slot]) {
                has_run = true;
                take(slot, self.evaluate(world, slot, now), self.instance.take_topics());
            }
        }
        if has_run && self.strikes == strikes && self.suspended.is_none() {
            self.strikes = 0;
        }
    }

    /// Judges one subject that it matches. A failure is an `error` finding, never silence.
    pub fn evaluate(&mut self, world: &Arc<World>, slot: Slot, now: Timestamp) -> Option<Finding> {
        if let Some((until, failure)) = &self.suspended {
            let message = format!("The policy is suspended, because it repeatedly {failure}. {FIX}");
            return Some(Finding { recheck: Some(*until), ..Finding::new(Verdict::Error, "suspended", message) });
        }
        let answer = self.instance.evaluate(world, slot, now);
        answer.map(|finding| finding.map(|finding| unless_stale(finding, &world[slot]))).unwrap_or_else(|failure| {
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

/// No policy has to remember this: what was last seen of a lost source supports no verdict, good or bad.
fn unless_stale(finding: Finding, subject: &Subject) -> Finding {
    if !subject.stale {
        return finding;
    }
    let message = format!("Its source, {}, cannot list it now. `unwedge doctor` says why.", source_of(&subject.id));
    Finding { since: finding.since, ..Finding::new(Verdict::Unknown, "source-stale", message) }
}

const FIX: &str = "Correct its plugin; `-vv` shows what that logs.";
