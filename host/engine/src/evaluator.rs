//! Runs one policy on many subjects, and suspends it when it keeps running into its limits.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use jiff::{SignedDuration, Timestamp};
use rayon::prelude::*;
use unwedge_model::{Action, Finding, SubjectGraph, SubjectIndex, Verdict};
use unwedge_sandbox::{Failure, Instance, Reads, Times};

use crate::outcome::{FIX, failed, qualified};
use crate::policy::{Policy, is_assumed};
use crate::subject_findings::TracedFinding;

/// Costly failures before a policy is suspended. Without it, a loop would burn its fuel once for every subject.
const FAILURES_BEFORE_SUSPENSION: u32 = 3;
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
    limit_failures: u32,
    suspended: Option<Suspension>,
}

struct Suspension {
    until: Timestamp,
    failure: Failure,
}

impl Evaluator {
    /// Its instance starts at the first call.
    pub fn new(policy: &Policy) -> Self {
        Self {
            is_always_fresh: false,
            policy: policy.clone(),
            instance: policy.instance(),
            limit_failures: 0,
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
        self.suspended.take_if(|suspension| suspension.until <= now);
        let failures_before = self.limit_failures;
        // A caller that sets a deadline runs policies side by side, so a slow one must not occupy the shared threads.
        let mut ahead =
            if until.is_none() { self.evaluate_in_parallel(graph, indexes, now) } else { Vec::new() }.into_iter();
        for &index in indexes {
            let (finding, reads) = ahead.next().unwrap_or_else(|| self.evaluate(graph, index, now));
            take(index, finding, reads);
            if until.is_some_and(|until| until <= Instant::now()) {
                break;
            }
        }
        if !indexes.is_empty() && self.limit_failures == failures_before && self.suspended.is_none() {
            self.limit_failures = 0;
        }
    }

    /// The answers of a large pass, up to its first failure. From there on the order matters, since failures
    /// lead to a suspension.
    ///
    /// Each batch has an instance of its own, so the number of cores changes no answer.
    fn evaluate_in_parallel(
        &self,
        graph: &Arc<SubjectGraph>,
        indexes: &[SubjectIndex],
        now: Timestamp,
    ) -> Vec<(Option<Finding>, Reads)> {
        if indexes.len() < 2 * BATCH || self.suspended.is_some() || self.is_always_fresh {
            return Vec::new();
        }
        let first_failed = AtomicUsize::new(usize::MAX);
        let policy = &self.policy;
        let judge = |(number, batch): (usize, &[SubjectIndex])| {
            let mut instance = policy.instance();
            let mut answers = Vec::new();
            for &index in batch {
                if number > first_failed.load(Relaxed) {
                    break;
                }
                let Ok(finding) = instance.evaluate(graph, index, now) else {
                    first_failed.fetch_min(number, Relaxed);
                    break;
                };
                let reads = instance.take_reads();
                answers.push((qualified(finding, &reads, graph, index), reads));
            }
            answers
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
        let answer = self.instance.evaluate(graph, index, now);
        let reads = self.instance.take_reads();
        let finding = answer.map(|finding| qualified(finding, &reads, graph, index)).unwrap_or_else(|failure| {
            let policy = &*self.policy.manifest().name;
            tracing::debug!(policy, subject = &*graph[index].id, code = failure.code(), "failed");
            let finding = failed(&failure);
            if matches!(failure, Failure::Fuel | Failure::Timeout | Failure::Memory) {
                self.note_limit_failure(failure, now);
            }
            Some(finding)
        });
        (finding, reads)
    }

    /// What stands for each of its findings while it is suspended.
    pub(crate) fn suspension(&self) -> Option<Finding> {
        let Suspension { until, failure } = self.suspended.as_ref()?;
        let message = format!("The policy is suspended, because it repeatedly {failure}. {FIX}");
        Some(Finding { recheck: Some(*until), ..Finding::new(Verdict::Error, "suspended", message) })
    }

    /// Evaluates again with no assumed time. It records the changes that are then no longer proposed, and when the
    /// policy may propose them after all.
    pub(crate) fn prove(
        &mut self,
        traced: &mut TracedFinding,
        graph: &Arc<SubjectGraph>,
        index: SubjectIndex,
        now: Timestamp,
    ) {
        let TracedFinding { finding, provenance } = traced;
        let proven = self.instance.evaluate_on(Times::Proven, graph, index, now).ok().flatten();
        let is_proven = |action: &Action| {
            proven.as_ref().is_some_and(|proven| !is_assumed(proven) && proven.actions.contains(action))
        };
        provenance.unproven =
            finding.actions.iter().filter(|action| action.is_change() && !is_proven(action)).cloned().collect();
        if !provenance.unproven.is_empty()
            && let Some(at) = proven.and_then(|proven| proven.recheck)
            && at > now
        {
            provenance.recheck = Some(provenance.recheck.map_or(at, |own| own.min(at)));
        }
    }

    fn note_limit_failure(&mut self, failure: Failure, now: Timestamp) {
        self.limit_failures = self.limit_failures.saturating_add(1);
        if let Some(repeats) = self.limit_failures.checked_sub(FAILURES_BEFORE_SUSPENSION) {
            let pause = (FIRST_SUSPENSION * (1 << repeats.min(16))).min(LONGEST_SUSPENSION);
            self.suspended = Some(Suspension { until: now.checked_add(pause).unwrap_or(Timestamp::MAX), failure });
        }
    }
}
