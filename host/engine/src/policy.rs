use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use rayon::prelude::*;
use unwedge_guard::{Author, Proposal};
use unwedge_input::Problem;
use unwedge_model::{Action, Basis, Finding, Slot, Subject, Verdict, World, source_of};
use unwedge_sandbox::{Binding, Failure, Instance, LoadError, Plugin, Reads, Times, Trace};

use crate::{Manifest, settings};

/// Costly failures before a policy is suspended. Without it, a loop would burn its fuel once for every subject.
const STRIKES: u32 = 3;
const FIRST_SUSPENSION: SignedDuration = SignedDuration::from_secs(30);
const LONGEST_SUSPENSION: SignedDuration = SignedDuration::from_mins(15);
const BATCH: usize = 500;

/// A plugin bound by a manifest, ready to judge.
pub struct Policy {
    /// The calls since it was loaded, and their fuel.
    pub spent: (u64, u64),
    manifest: Manifest,
    author: Arc<Author>,
    instance: Instance,
    /// Costly failures since the last pass without one.
    strikes: u32,
    suspended: Option<(Timestamp, Failure)>,
    is_always_fresh: bool,
    /// Until when it is left out of admission, which is apart so that no request can suspend it for all else.
    excused: Option<Timestamp>,
}

impl Policy {
    /// Checks the settings against the plugin's schema, then lets the plugin check them.
    pub fn new(manifest: Manifest, plugin: &Plugin) -> Result<Self, Problem> {
        let description = plugin.description();
        let binding = Binding {
            name: manifest.name.to_string(),
            settings: settings::check(&manifest, description.settings.as_ref())?.to_string(),
            scope: vec![description.matches.clone(), manifest.matches.clone()],
            fence: manifest.fence.clone(),
        };
        let instance = plugin.start(binding).map_err(|error| match &error {
            LoadError::Settings(refusal) => manifest.setting_problem(&refusal.pointer, &error, error.fix()),
            _ => manifest.plugin_problem(&error, error.fix()),
        })?;
        let author = Author {
            policy: manifest.name.to_string(),
            digest: plugin.digest().into(),
            mode: manifest.mode,
            allow: manifest.allow.clone(),
            declared: description.verbs.clone(),
            fence: manifest.fence.clone(),
        };
        Ok(Self {
            manifest,
            author: author.into(),
            instance,
            strikes: 0,
            suspended: None,
            is_always_fresh: false,
            excused: None,
            spent: (0, 0),
        })
    }

    /// Its manifest.
    pub fn manifest(&self) -> &Manifest {
        &self.manifest
    }

    pub(crate) fn author(&self) -> &Arc<Author> {
        &self.author
    }

    /// Whether a subject is within its match.
    pub fn covers(&self, subject: &Subject) -> bool {
        self.instance.binding().covers(subject)
    }

    /// The changes that it proposes only on the strength of an assumed time, and when it may propose them without.
    pub(crate) fn unproven(
        &mut self,
        finding: &Finding,
        world: &Arc<World>,
        slot: Slot,
        now: Timestamp,
    ) -> (Vec<Action>, Option<Timestamp>) {
        let proven = self.instance.evaluate_on(Times::Proven, world, slot, now).ok().flatten();
        let stands = |action: &Action| proven.as_ref().is_some_and(|it| !is_assumed(it) && it.actions.contains(action));
        let unproven: Vec<_> = finding.actions.iter().filter(|it| it.is_change() && !stands(it)).cloned().collect();
        let recheck = proven.and_then(|it| it.recheck).filter(|_| !unproven.is_empty());
        (unproven, recheck)
    }

    /// Whether an instance that has judged nothing, and is shown no assumed time, proposes the same.
    pub(crate) fn confirms(&self, proposal: &Proposal, world: &Arc<World>, now: Timestamp) -> bool {
        let Some(slot) = world.find(&proposal.subject.id).filter(|_| *self.author == proposal.author) else {
            return false;
        };
        let finding = self.instance.fresh().evaluate_on(Times::Proven, world, slot, now).ok().flatten();
        finding.is_some_and(|it| {
            (it.verdict, &it.code) == (proposal.verdict, &proposal.code) && !is_assumed(&it) && proposal.is_in(&it)
        })
    }

    /// Makes the next call run in a fresh instance.
    pub fn forget(&mut self) {
        self.instance.forget();
    }

    /// Makes every call run in a fresh instance, or none.
    pub fn set_always_fresh(&mut self, is_always_fresh: bool) {
        self.is_always_fresh = is_always_fresh;
    }

    /// Why a subject is not within its match.
    pub fn misfit(&self, subject: &Subject) -> Option<String> {
        if let Some(fence) = self.manifest.fence.as_ref().filter(|fence| !fence.holds(subject)) {
            return Some(format!("it sees only its own namespace, {}", fence.namespace));
        }
        let matches = [("plugin", &self.plugin().description().matches), ("manifest", &self.manifest.matches)];
        matches.iter().find_map(|(whose, it)| Some(format!("its {whose} {}", it.misfit(subject)?)))
    }

    /// What it says about a subject and how it comes to that, or why it is not asked.
    pub fn explain(&self, world: &Arc<World>, slot: Slot, now: Timestamp) -> Result<(Option<Finding>, Trace), String> {
        self.misfit(&world[slot]).map_or(Ok(()), Err)?;
        let (answer, trace) = self.instance.explain(world, slot, now);
        let finding = answer.unwrap_or_else(|failure| Some(failed(&failure)));
        Ok((finding.map(|finding| unless_stale(finding, &world[slot])), trace))
    }

    /// Its settings as its plugin gets them, with the defaults that its schema names.
    pub fn settings(&self) -> serde_json::Value {
        let given = serde_json::from_str(&self.instance.binding().settings).unwrap_or_default();
        settings::with_defaults(given, self.plugin().description().settings.as_ref())
    }

    /// The plugin that it runs.
    pub fn plugin(&self) -> &Plugin {
        self.instance.plugin()
    }

    /// One pass over those of `slots` that it matches. `take` gets each answer, with what was read for it.
    pub fn pass(
        &mut self,
        world: &Arc<World>,
        slots: &[Slot],
        now: Timestamp,
        mut take: impl FnMut(Slot, Option<Finding>, Reads),
    ) {
        self.suspended.take_if(|(until, _)| *until <= now);
        let (strikes, slots) =
            (self.strikes, Vec::from_iter(slots.iter().copied().filter(|&it| self.covers(&world[it]))));
        let mut ahead = self.on_every_core(world, &slots, now).into_iter();
        for &slot in &slots {
            let (finding, reads) =
                ahead.next().unwrap_or_else(|| (self.evaluate(world, slot, now), self.instance.take_reads()));
            self.spent = (self.spent.0 + 1, self.spent.1.saturating_add(reads.fuel));
            take(slot, if reads.spans_shards { Some(spans_shards()) } else { finding }, reads);
        }
        if !slots.is_empty() && self.strikes == strikes && self.suspended.is_none() {
            self.strikes = 0;
        }
    }

    /// The answers of a large pass, up to its first failure. From there on the order matters, for the strikes.
    ///
    /// Each batch has an instance of its own, so the number of cores changes no answer.
    fn on_every_core(&self, world: &Arc<World>, slots: &[Slot], now: Timestamp) -> Vec<(Option<Finding>, Reads)> {
        if slots.len() < 2 * BATCH || self.suspended.is_some() || self.is_always_fresh {
            return Vec::new();
        }
        let (first_failed, model) = (AtomicUsize::new(usize::MAX), Mutex::new(self.instance.fresh()));
        let judge = |(at, batch): (usize, &[Slot])| {
            let mut instance = model.lock().unwrap_or_else(PoisonError::into_inner).fresh();
            let answer = |&slot: &Slot| {
                let finding =
                    instance.evaluate(world, slot, now).inspect_err(|_| _ = first_failed.fetch_min(at, Relaxed));
                Some((finding.ok()?.map(|it| unless_stale(it, &world[slot])), instance.take_reads()))
            };
            Vec::from_iter(batch.iter().take_while(|_| at <= first_failed.load(Relaxed)).map_while(answer))
        };
        let batches: Vec<_> = slots.par_chunks(BATCH).enumerate().map(judge).collect();
        batches.into_iter().take(first_failed.into_inner().saturating_add(1)).flatten().collect()
    }

    /// Judges one subject that it matches. A failure is an `error` finding, never silence.
    pub fn evaluate(&mut self, world: &Arc<World>, slot: Slot, now: Timestamp) -> Option<Finding> {
        if let Some((until, failure)) = &self.suspended {
            let message = format!("The policy is suspended, because it repeatedly {failure}. {FIX}");
            return Some(Finding { recheck: Some(*until), ..Finding::new(Verdict::Error, "suspended", message) });
        }
        if self.is_always_fresh {
            self.forget();
        }
        let answer = self.instance.evaluate(world, slot, now);
        answer.map(|finding| finding.map(|finding| unless_stale(finding, &world[slot]))).unwrap_or_else(|failure| {
            tracing::debug!(policy = &*self.manifest.name, subject = &*world[slot].id, code = failure.code(), "failed");
            let finding = failed(&failure);
            if matches!(failure, Failure::Fuel | Failure::Timeout | Failure::Memory) {
                self.strike(failure, now);
            }
            Some(finding)
        })
    }

    /// Judges subjects that do not exist as they are shown, in an instance of its own. After a failure it stops.
    pub(crate) fn suppose(
        &mut self,
        world: &Arc<World>,
        slots: &[Slot],
        now: Timestamp,
        time_left: &dyn Fn() -> Duration,
    ) -> Vec<(Slot, Finding)> {
        // A share, so that one policy that loops leaves time for the others.
        let (mut instance, mut said) = (self.instance.hurried(time_left() / 3), Vec::new());
        for &slot in slots.iter().filter(|&&slot| self.instance.binding().covers(&world[slot])) {
            let is_excused = self.excused.is_some_and(|until| now < until);
            let answer = if is_excused || time_left().is_zero() {
                Err(None)
            } else {
                instance.evaluate(world, slot, now).map_err(Some)
            };
            match answer {
                Ok(_) if instance.take_reads().spans_shards => said.push((slot, spans_shards())),
                Ok(finding) => said.extend(finding.map(|finding| (slot, unless_stale(finding, &world[slot])))),
                Err(failure) => {
                    if matches!(failure, Some(Failure::Fuel | Failure::Timeout)) {
                        self.excused = now.checked_add(FIRST_SUSPENSION).ok();
                    }
                    said.push((slot, failed(&failure.unwrap_or(Failure::Timeout))));
                    break;
                }
            }
        }
        said
    }

    /// Whether its match can take in subjects of this provider and kind.
    pub fn may_cover(&self, provider: &str, kind: &str) -> bool {
        self.instance.binding().scope.iter().all(|it| it.takes_provider(provider) && it.takes_kind(kind))
    }

    fn strike(&mut self, failure: Failure, now: Timestamp) {
        self.strikes = self.strikes.saturating_add(1);
        if let Some(repeats) = self.strikes.checked_sub(STRIKES) {
            let pause = (FIRST_SUSPENSION * (1 << repeats.min(16))).min(LONGEST_SUSPENSION);
            self.suspended = Some((now.checked_add(pause).unwrap_or(Timestamp::MAX), failure));
        }
    }
}

fn spans_shards() -> Finding {
    let message = "It asks for all subjects of a kind, and other shards have some. Put those sources on one shard, or narrow its match.";
    Finding::new(Verdict::Unknown, "spans-shards", message)
}

fn failed(failure: &Failure) -> Finding {
    Finding::new(
        Verdict::Error,
        failure.code(),
        format!("The policy {}. {FIX}", failure.to_string().trim_end_matches('.')),
    )
}

pub(crate) fn is_assumed(finding: &Finding) -> bool {
    finding.since.is_some_and(|since| since.basis == Basis::Assumed)
}

/// No policy has to remember this: what was last seen of a lost source supports no verdict, good or bad.
fn unless_stale(finding: Finding, subject: &Subject) -> Finding {
    if !subject.stale {
        return finding;
    }
    let message = format!("Its source, {}, cannot list it now. `unwedge doctor` says why.", source_of(&subject.id));
    Finding { since: finding.since, ..Finding::new(Verdict::Unknown, "source-stale", message) }
}

const FIX: &str = "Correct its plugin; `unwedge explain` shows what that read and logged.";
