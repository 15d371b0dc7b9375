use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use jiff::Timestamp;
use unwedge_model::{Attempt, Finding, Id, Kind, Subject, Verdict, source_of};

use crate::outcome::SOURCE_STALE;
use crate::track::{News, is_detail};
use crate::{SubjectHistory, TimelineEntry, TimelineEvent};

/// The tracks of the subjects that exist, and the attempts that those who are gone have left.
#[derive(Default)]
pub struct History {
    tracks: HashMap<Id, Box<SubjectHistory>>,
    lineages: HashMap<Id, Vec<Attempt>>,
    /// Restored, and not yet seen again.
    awaited: BTreeSet<Id>,
    /// Of machines, for their pools, within one step.
    news: Vec<(Id, News)>,
    unsaved_tracks: BTreeSet<Id>,
    unsaved_lineages: BTreeSet<Id>,
}

impl History {
    /// The history as it was saved.
    pub fn restore(tracks: Vec<SubjectHistory>, lineages: HashMap<Id, Vec<Attempt>>) -> Self {
        let tracks: HashMap<_, _> = tracks.into_iter().map(|track| (track.subject.id.clone(), track.into())).collect();
        Self { awaited: tracks.keys().cloned().collect(), tracks, lineages, ..Self::default() }
    }

    /// The tracks that changed since [`History::mark_saved`]. `None` is one that ended.
    pub fn unsaved_tracks(&self) -> impl Iterator<Item = (&Id, Option<&SubjectHistory>)> {
        self.unsaved_tracks.iter().map(|id| (id, self.tracks.get(id).map(Box::as_ref)))
    }

    /// The same for lineages. One without attempts has ended.
    pub fn unsaved_lineages(&self) -> impl Iterator<Item = (&Id, &[Attempt])> {
        self.unsaved_lineages.iter().map(|id| (id, self.lineages.get(id).map_or(&[][..], Vec::as_slice)))
    }

    /// Whether there is anything to save.
    pub fn is_saved(&self) -> bool {
        self.unsaved_tracks.is_empty() && self.unsaved_lineages.is_empty()
    }

    /// Says that all of that is stored.
    pub fn mark_saved(&mut self) {
        (self.unsaved_tracks, self.unsaved_lineages) = Default::default();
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

    /// Of the awaited, those that have not come back with their source: they went away while nobody watched.
    pub(crate) fn missed(&mut self, seen: &[Subject], whole_sources: &[String]) -> Vec<Id> {
        if !self.awaited.is_empty() {
            seen.iter().for_each(|subject| _ = self.awaited.remove(&subject.id));
        }
        self.awaited.extract_if(.., |id| whole_sources.iter().any(|source| source == source_of(id))).collect()
    }

    /// Dates a subject's findings, and tells of each change of verdict. The `awaited` policies have yet to answer.
    pub(crate) fn hear(
        &mut self,
        subject: &Subject,
        findings: &mut [(Arc<str>, Finding)],
        awaited: &[&str],
        now: Timestamp,
        entries: &mut Vec<TimelineEntry>,
    ) {
        if !findings.is_empty() && !self.tracks.contains_key(&subject.id) {
            self.track(&mut subject.clone(), now, entries);
        }
        let Some(track) = self.tracks.get_mut(&subject.id) else { return };
        let mut tell = |policy, finding| {
            self.unsaved_tracks.insert(subject.id.clone());
            entries.push(TimelineEntry {
                at: now,
                subject: subject.into(),
                what: TimelineEvent::Verdict { policy, finding },
            });
        };
        for (policy, finding) in findings.iter_mut() {
            if track.hear(policy, finding, finding.code == SOURCE_STALE, now) {
                tell(policy.clone(), finding.clone());
            }
        }
        let has_ended = |policy: &str| {
            !subject.stale && !awaited.contains(&policy) && !findings.iter().any(|(name, _)| **name == *policy)
        };
        for (policy, _) in track.said.extract_if(.., |(policy, _)| has_ended(policy)) {
            tell(policy.into(), Finding::new(Verdict::Ok, "withdrawn", "The policy no longer says anything about it."));
        }
    }

    /// Whether the subject has the id of an earlier one, and another UID.
    pub(crate) fn is_recreated(&self, subject: &Subject) -> bool {
        let known = self.tracks.get(&subject.id).and_then(|track| track.subject.uid.as_ref());
        // A prerequisite is its role, whichever object fills it.
        subject.kind != Kind::Prerequisite && known.zip(subject.uid.as_ref()).is_some_and(|(old, new)| old != new)
    }

    /// Writes into a subject what would be remembered of it.
    pub(crate) fn preview(&self, subject: &mut Subject, now: Timestamp) {
        if let Some(track) = self.tracks.get(&subject.id).filter(|_| !self.is_recreated(subject)) {
            track.clone().observe(subject, now, &mut |_| {});
        }
    }

    /// Most of a fleet is Nodes and linked objects that are well and of which no policy speaks. Those have nothing to
    /// remember.
    pub(crate) fn observe(&mut self, subject: &mut Subject, now: Timestamp, entries: &mut Vec<TimelineEntry>) {
        let is_there =
            if subject.kind == Kind::Node { subject.counts.ready == Some(1) } else { subject.exists != Some(false) };
        let is_well = is_there && subject.deletion.is_none() && subject.faults.is_empty();
        if !is_detail(subject) || !is_well || self.tracks.contains_key(&subject.id) {
            self.track(subject, now, entries);
        }
    }

    fn track(&mut self, subject: &mut Subject, now: Timestamp, entries: &mut Vec<TimelineEntry>) {
        let mut happened = Vec::new();
        let before = self.tracks.get(&subject.id).cloned();
        let track = self.tracks.entry(subject.id.clone()).or_insert_with(|| {
            happened.push(TimelineEvent::Seen { created: subject.created });
            let lineage = subject.lineage.clone().unwrap_or_else(|| subject.id.clone());
            // Only from those that ended before it began: pools that were alive together share nothing.
            let mut attempts = self.lineages.get(&lineage).cloned().unwrap_or_default();
            let was_alongside = |attempt: &Attempt| subject.created.is_some_and(|created| created <= attempt.began);
            attempts.retain(|attempt| attempt.subject == subject.id || !was_alongside(attempt));
            SubjectHistory::new(subject, lineage, attempts).into()
        });
        let inherited = !track.attempts.is_empty();
        track.observe(subject, now, &mut |what| happened.push(what));
        if inherited && track.attempts.is_empty() && self.lineages.remove(&track.lineage).is_some() {
            self.unsaved_lineages.insert(track.lineage.clone());
        }
        self.news.extend(track.parent.clone().zip(SubjectHistory::news(
            before.as_deref(),
            Some(track),
            subject.created,
            now,
        )));
        if before.as_ref() != Some(track) {
            self.unsaved_tracks.insert(subject.id.clone());
        }
        if !is_detail(subject) {
            entries.extend(happened.into_iter().map(|what| TimelineEntry {
                at: now,
                subject: track.subject.clone(),
                what,
            }));
        }
    }

    /// Tells the pools what has become of their machines, and gives those whose attempts have changed.
    pub(crate) fn spread_news(&mut self) -> Vec<(Id, Vec<Attempt>)> {
        // A success outweighs a failure of the same moment.
        self.news.sort_by_key(|(_, news)| !matches!(news, News::Failed(_)));
        let hear = |(id, news): (Id, News)| self.tracks.get_mut(&id)?.set_peer_plans(news).then_some(id);
        let changed: BTreeSet<_> = std::mem::take(&mut self.news).into_iter().filter_map(hear).collect();
        self.unsaved_tracks.extend(changed.iter().cloned());
        changed.into_iter().filter_map(|id| Some((id.clone(), self.tracks.get(&id)?.all_attempts()))).collect()
    }

    /// One that went unwatched may have worked meanwhile, so it is no failure of its pool's.
    pub(crate) fn bury(&mut self, id: &Id, was_watched: bool, now: Timestamp, entries: &mut Vec<TimelineEntry>) {
        let Some(track) = self.tracks.remove(id) else { return };
        self.unsaved_tracks.insert(id.clone());
        if !(track.is_detail || track.subject.kind == Kind::Node.name()) || !track.said.is_empty() {
            entries.push(TimelineEntry { at: now, subject: track.subject.clone(), what: TimelineEvent::Gone });
        }
        self.news.extend(
            track.parent.clone().zip(SubjectHistory::news(Some(&track), None, None, now)).filter(|_| was_watched),
        );
        let lineage = track.lineage.clone();
        let legacy = track.legacy(now);
        if !legacy.is_empty() {
            self.unsaved_lineages.insert(lineage.clone());
            self.lineages.insert(lineage, legacy);
        }
    }
}
