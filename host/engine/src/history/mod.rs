//! What is remembered from one sight of a subject to the next: clocks, faults, verdicts and failed attempts.

mod attempts;
mod subject;

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use jiff::Timestamp;
use unwedge_model::{Attempt, Finding, Id, Kind, Subject, Verdict, source_of};

use self::attempts::MachineOutcome;
pub use self::subject::SubjectHistory;
use self::subject::is_detail;
use crate::outcome::SOURCE_STALE;
use crate::timeline::{TimelineEntry, TimelineEvent};

/// The history of each subject that exists, and the failed attempts of those that are gone.
#[derive(Default)]
pub struct History {
    subjects: HashMap<Id, Box<SubjectHistory>>,
    lineages: HashMap<Id, Vec<Attempt>>,
    /// The subjects that were restored and have not been seen again yet.
    awaited: BTreeSet<Id>,
    /// What has become of machines in this step, each with its pool's id.
    machine_outcomes: Vec<(Id, MachineOutcome)>,
    unsaved_subjects: BTreeSet<Id>,
    unsaved_lineages: BTreeSet<Id>,
}

impl History {
    /// The history as it was saved.
    pub fn restore(subjects: Vec<SubjectHistory>, lineages: HashMap<Id, Vec<Attempt>>) -> Self {
        let subjects: HashMap<_, _> =
            subjects.into_iter().map(|history| (history.subject.id.clone(), history.into())).collect();
        Self { awaited: subjects.keys().cloned().collect(), subjects, lineages, ..Self::default() }
    }

    /// The histories that changed since [`History::mark_saved`]. `None` is one that ended.
    pub fn unsaved_subjects(&self) -> impl Iterator<Item = (&Id, Option<&SubjectHistory>)> {
        self.unsaved_subjects.iter().map(|id| (id, self.subjects.get(id).map(Box::as_ref)))
    }

    /// The same for lineages. One without attempts has ended.
    pub fn unsaved_lineages(&self) -> impl Iterator<Item = (&Id, &[Attempt])> {
        self.unsaved_lineages.iter().map(|id| (id, self.lineages.get(id).map_or(&[][..], Vec::as_slice)))
    }

    /// Whether there is anything to save.
    pub fn is_saved(&self) -> bool {
        self.unsaved_subjects.is_empty() && self.unsaved_lineages.is_empty()
    }

    /// Says that all of that is stored.
    pub fn mark_saved(&mut self) {
        self.unsaved_subjects.clear();
        self.unsaved_lineages.clear();
    }

    /// Forgets lineages whose last attempt ended before a time.
    pub fn forget_before(&mut self, time: Timestamp) {
        let expired = self.lineages.extract_if(|_, attempts| attempts.last().is_none_or(|last| last.ended < time));
        self.unsaved_lineages.extend(expired.map(|(id, _)| id));
    }

    /// The sources that restored subjects are still awaited from.
    pub fn awaited_sources(&self) -> BTreeSet<&str> {
        self.awaited.iter().map(|id| source_of(id)).collect()
    }

    /// The restored subjects that their source no longer lists. They were deleted while the host was down.
    pub(crate) fn missed(&mut self, seen: &[Subject], whole_sources: &[String]) -> Vec<Id> {
        if !self.awaited.is_empty() {
            for subject in seen {
                self.awaited.remove(&subject.id);
            }
        }
        self.awaited.extract_if(.., |id| whole_sources.iter().any(|source| source == source_of(id))).collect()
    }

    /// Dates a subject's findings, and adds an entry for each change of verdict. The `awaited` policies have yet to answer.
    pub(crate) fn on_findings(
        &mut self,
        subject: &Subject,
        findings: &mut [(Arc<str>, Finding)],
        awaited: &[&str],
        now: Timestamp,
        entries: &mut Vec<TimelineEntry>,
    ) {
        if !findings.is_empty() && !self.subjects.contains_key(&subject.id) {
            self.update(&mut subject.clone(), now, entries);
        }
        let Some(history) = self.subjects.get_mut(&subject.id) else { return };
        let mut emit = |policy, finding| {
            self.unsaved_subjects.insert(subject.id.clone());
            entries.push(TimelineEntry {
                at: now,
                subject: subject.into(),
                what: TimelineEvent::Verdict { policy, finding },
            });
        };
        for (policy, finding) in findings.iter_mut() {
            if history.on_finding(policy, finding, finding.code == SOURCE_STALE, now) {
                emit(policy.clone(), finding.clone());
            }
        }
        let has_ended = |policy: &str| {
            !subject.stale && !awaited.contains(&policy) && !findings.iter().any(|(name, _)| **name == *policy)
        };
        for (policy, _) in history.verdicts.extract_if(.., |(policy, _)| has_ended(policy)) {
            emit(policy.into(), Finding::new(Verdict::Ok, "withdrawn", "The policy no longer says anything about it."));
        }
    }

    /// Whether the subject has the id of an earlier one, and another UID.
    pub(crate) fn is_recreated(&self, subject: &Subject) -> bool {
        let known = self.subjects.get(&subject.id).and_then(|history| history.subject.uid.as_ref());
        // A prerequisite is its role, whichever object fills it.
        subject.kind != Kind::Prerequisite && known.zip(subject.uid.as_ref()).is_some_and(|(old, new)| old != new)
    }

    /// Writes into a subject what would be remembered of it.
    pub(crate) fn preview(&self, subject: &mut Subject, now: Timestamp) {
        if let Some(history) = self.subjects.get(&subject.id).filter(|_| !self.is_recreated(subject)) {
            history.clone().observe(subject, now, &mut |_| {});
        }
    }

    /// Most of a fleet is Nodes and linked objects that are well and of which no policy speaks. Those have nothing to
    /// remember.
    pub(crate) fn observe(&mut self, subject: &mut Subject, now: Timestamp, entries: &mut Vec<TimelineEntry>) {
        let is_there =
            if subject.kind == Kind::Node { subject.counts.ready == Some(1) } else { subject.exists != Some(false) };
        let is_well = is_there && subject.deletion.is_none() && subject.faults.is_empty();
        if !is_detail(subject) || !is_well || self.subjects.contains_key(&subject.id) {
            self.update(subject, now, entries);
        }
    }

    fn update(&mut self, subject: &mut Subject, now: Timestamp, entries: &mut Vec<TimelineEntry>) {
        let mut happened = Vec::new();
        let before = self.subjects.get(&subject.id).cloned();
        let history = self.subjects.entry(subject.id.clone()).or_insert_with(|| {
            happened.push(TimelineEvent::Seen { created: subject.created });
            let lineage = subject.lineage.clone().unwrap_or_else(|| subject.id.clone());
            // It inherits only from its predecessors, and not from pools that existed beside it.
            let mut attempts = self.lineages.get(&lineage).cloned().unwrap_or_default();
            let was_alongside = |attempt: &Attempt| subject.created.is_some_and(|created| created <= attempt.began);
            attempts.retain(|attempt| attempt.subject == subject.id || !was_alongside(attempt));
            SubjectHistory::new(subject, lineage, attempts).into()
        });
        let inherited = !history.attempts.is_empty();
        history.observe(subject, now, &mut |what| happened.push(what));
        if inherited && history.attempts.is_empty() && self.lineages.remove(&history.lineage).is_some() {
            self.unsaved_lineages.insert(history.lineage.clone());
        }
        if let Some(pool) = &history.parent
            && let Some(outcome) =
                SubjectHistory::machine_outcome(before.as_deref(), Some(history), subject.created, now)
        {
            self.machine_outcomes.push((pool.clone(), outcome));
        }
        if before.as_ref() != Some(history) {
            self.unsaved_subjects.insert(subject.id.clone());
        }
        if !is_detail(subject) {
            entries.extend(happened.into_iter().map(|what| TimelineEntry {
                at: now,
                subject: history.subject.clone(),
                what,
            }));
        }
    }

    /// Tells the pools what has become of their machines, and gives those whose attempts have changed.
    pub(crate) fn apply_machine_outcomes(&mut self) -> Vec<(Id, Vec<Attempt>)> {
        // A success outweighs a failure of the same moment.
        self.machine_outcomes.sort_by_key(|(_, outcome)| !matches!(outcome, MachineOutcome::Failed(_)));
        let mut changed = BTreeSet::new();
        for (id, outcome) in std::mem::take(&mut self.machine_outcomes) {
            if let Some(pool) = self.subjects.get_mut(&id)
                && pool.on_machine_outcome(outcome)
            {
                changed.insert(id);
            }
        }
        self.unsaved_subjects.extend(changed.iter().cloned());
        changed.into_iter().filter_map(|id| Some((id.clone(), self.subjects.get(&id)?.all_attempts()))).collect()
    }

    /// A machine that went away while the host was down may have worked meanwhile, so it counts as no failed attempt.
    pub(crate) fn on_subject_deleted(
        &mut self,
        id: &Id,
        was_watched: bool,
        now: Timestamp,
        entries: &mut Vec<TimelineEntry>,
    ) {
        let Some(history) = self.subjects.remove(id) else { return };
        self.unsaved_subjects.insert(id.clone());
        if !(history.is_detail || history.subject.kind == Kind::Node.name()) || !history.verdicts.is_empty() {
            entries.push(TimelineEntry { at: now, subject: history.subject.clone(), what: TimelineEvent::Gone });
        }
        if was_watched
            && let Some(pool) = &history.parent
            && let Some(outcome) = SubjectHistory::machine_outcome(Some(&history), None, None, now)
        {
            self.machine_outcomes.push((pool.clone(), outcome));
        }
        let lineage = history.lineage.clone();
        let inherited_attempts = history.inherited_attempts(now);
        if !inherited_attempts.is_empty() {
            self.unsaved_lineages.insert(lineage.clone());
            self.lineages.insert(lineage, inherited_attempts);
        }
    }
}
