//! Runs one policy on many subjects, and suspends it when it keeps running into its limits.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use jiff::{SignedDuration, Timestamp};
use rayon::prelude::*;
use unwedge_model::{Action, Finding, SubjectGraph, SubjectIndex, Verdict};
use unwedge_sandbox::{Failure, Instance, Reads, Times};

use crate::Policy;
use crate::outcome::{FIX, failed, qualified};
use crate::policy::is_assumed;

/// Costly failures before a policy is suspended. Without it, a loop would burn its fuel once for every subject.
const STRIKES: u32 = 3;
const FIRST_SUSPENSION: SignedDuration = SignedDuration::from_secs(30);
const LONGEST_SUSPENSION: SignedDuration = SignedDuration::from_mins(15);
const BATCH: usize = 500;

/// A policy's warm instance, with its record of failures.
pub struct Evaluator {
    /// Makes every call run in a fresh instance.
    pub is_always_fresh: bool,
    policy: Policy,
    instance: Instance,
    /// Costly failures since the last pass without one.
    strikes: u32,
    suspended: Option<(Timestamp, Failure)>,
}

impl Evaluator {
    /// One whose instance starts at the first call.
    pub fn new(policy: &Policy) -> Self {
        Self {
            is_always_fresh: false,
            policy: policy.clone(),
            instance: policy.instance(),
            strikes: 0,
            suspended: None,
        }
    }

    /// Gives up the instance, so that the next call runs in a fresh one.
    pub fn forget(&mut self) {
        self.instance.forget();
    }

    /// Judges subjects in order, and stops early at `until`. `take` gets each answer, with what was read for it.
    pub(crate) fn pass(
        &mut self,
        graph: &Arc<SubjectGraph>,
        indexes: &[SubjectIndex],
        now: Timestamp,
        until: Option<Instant>,
        mut take: impl FnMut(SubjectIndex, Option<Finding>, Reads),
    ) {
        self.suspended.take_if(|(until, _)| *until <= now);
        let strikes = self.strikes;
        // Whoever sets a time runs policies side by side, and a slow one must not occupy the threads that all share.
        let mut ahead = if until.is_none() { self.on_every_core(graph, indexes, now) } else { Vec::new() }.into_iter();
        for &index in indexes {
            let (finding, reads) = ahead.next().unwrap_or_else(|| self.evaluate(graph, index, now));
            take(index, finding, reads);
            if until.is_some_and(|until| until <= Instant::now()) {
                break;
            }
        }
        if !indexes.is_empty() && self.strikes == strikes && self.suspended.is_none() {
            self.strikes = 0;
        }
    }

    /// The answers of a large pass, up to its first failure. From there on the order matters, for the strikes.
    ///
    /// Each batch has an instance of its own, so the number of cores changes no answer.
    fn on_every_core(
        &self,
        graph: &Arc<SubjectGraph>,
        indexes: &[SubjectIndex],
        now: Timestamp,
    ) -> Vec<(Option<Finding>, Reads)> {
        if indexes.len() < 2 * BATCH || self.suspended.is_some() || self.is_always_fresh {
            return Vec::new();
        }
        let (first_failed, policy) = (AtomicUsize::new(usize::MAX), &self.policy);
        let judge = |(at, batch): (usize, &[SubjectIndex])| {
            let mut instance = policy.instance();
            let answer = |&index: &SubjectIndex| {
                let finding = instance
                    .evaluate(graph, index, now)
                    .inspect_err(|_| _ = first_failed.fetch_min(at, Relaxed))
                    .ok()?;
                let reads = instance.take_reads();
                Some((qualified(finding, &reads, graph, index), reads))
            };
            Vec::from_iter(batch.iter().take_while(|_| at <= first_failed.load(Relaxed)).map_while(answer))
        };
        let batches: Vec<_> = indexes.par_chunks(BATCH).enumerate().map(judge).collect();
        batches.into_iter().take(first_failed.into_inner().saturating_add(1)).flatten().collect()
    }

    /// Judges one subject. A failure is an `error` finding, never silence.
    pub fn evaluate(
        &mut self,
        graph: &Arc<SubjectGraph>,
        index: SubjectIndex,
        now: Timestamp,
    ) -> (Option<Finding>, Reads) {
        if let Some(finding) = self.suspension() {
            return (Some(finding), Reads::default());
        }
        if self.is_always_fresh {
            self.forget();
        }
        let (answer, reads) = (self.instance.evaluate(graph, index, now), self.instance.take_reads());
        let finding = answer.map(|finding| qualified(finding, &reads, graph, index)).unwrap_or_else(|failure| {
            let policy = &*self.policy.manifest().name;
            tracing::debug!(policy, subject = &*graph[index].id, code = failure.code(), "failed");
            let finding = failed(&failure);
            if matches!(failure, Failure::Fuel | Failure::Timeout | Failure::Memory) {
                self.strike(failure, now);
            }
            Some(finding)
        });
        (finding, reads)
    }

    /// What stands for each of its findings while it is suspended.
    pub(crate) fn suspension(&self) -> Option<Finding> {
        let (until, failure) = self.suspended.as_ref()?;
        let message = format!("The policy is suspended, because it repeatedly {failure}. {FIX}");
        Some(Finding { recheck: Some(*until), ..Finding::new(Verdict::Error, "suspended", message) })
    }

    /// The changes that it proposes only on the strength of an assumed time, and when it may propose them without.
    pub(crate) fn unproven(
        &mut self,
        finding: &Finding,
        graph: &Arc<SubjectGraph>,
        index: SubjectIndex,
        now: Timestamp,
    ) -> (Vec<Action>, Option<Timestamp>) {
        let proven = self.instance.evaluate_on(Times::Proven, graph, index, now).ok().flatten();
        let stands = |action: &Action| proven.as_ref().is_some_and(|it| !is_assumed(it) && it.actions.contains(action));
        let unproven: Vec<_> = finding.actions.iter().filter(|it| it.is_change() && !stands(it)).cloned().collect();
        let recheck = proven.and_then(|it| it.recheck).filter(|_| !unproven.is_empty());
        (unproven, recheck)
    }

    fn strike(&mut self, failure: Failure, now: Timestamp) {
        self.strikes = self.strikes.saturating_add(1);
        if let Some(repeats) = self.strikes.checked_sub(STRIKES) {
            let pause = (FIRST_SUSPENSION * (1 << repeats.min(16))).min(LONGEST_SUSPENSION);
            self.suspended = Some((now.checked_add(pause).unwrap_or(Timestamp::MAX), failure));
        }
    }
}
