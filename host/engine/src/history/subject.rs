//! What is remembered of one subject, and how each new sight of it changes that.

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use unwedge_model::{
    Attempt, Basis, Counts, Fault, Finding, Hold, Id, Kind, Moment, Shortfall, Subject, SubjectRef, Text, Verdict,
};

use crate::timeline::TimelineEvent;

/// How many faults are kept: the first one, and the latest of the rest.
const FAULTS_KEPT: usize = 10;
/// A subject first seen this soon after its creation was seen from its start, give or take a poll.
const FROM_THE_START: SignedDuration = SignedDuration::from_mins(1);

/// The memory of one subject. The store keeps it as JSON, so a new field needs a default.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SubjectHistory {
    pub subject: SubjectRef,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(super) is_detail: bool,
    pub(super) lineage: Id,
    pub(super) attempts: Vec<Attempt>,
    /// Of a pool: its machines that went without ever being ready.
    #[serde(default)]
    pub(super) failures: Vec<Attempt>,
    /// What it is made from, and when that was last seen to change.
    pub(super) template: Option<String>,
    pub(super) revised: Option<Timestamp>,
    /// When its deletion began, or was first seen.
    pub(super) deleting: Option<Moment>,
    /// When its deletion was first seen paused, and for how long earlier pauses have held it up.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    deletion_paused: Option<Timestamp>,
    #[serde(default, skip_serializing_if = "SignedDuration::is_zero")]
    deletion_held: SignedDuration,
    pub(super) parent: Option<Id>,
    #[serde(rename = "standing")]
    pub(super) shortfall_state: ShortfallState,
    pub(super) counts: Counts,
    phase: Option<Text>,
    pub(super) faults: Vec<Fault>,
    pub(super) has_served: bool,
    /// For a prerequisite: whether it was last seen flawed and, if so, since when.
    flaw: Option<Option<Moment>>,
    /// When that flaw was first seen.
    flaw_watched: Option<Timestamp>,
    /// By policy. A map would take a kilobyte for its first entry.
    #[serde(rename = "said")]
    pub(super) verdicts: Vec<(String, LastVerdict)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum ShortfallState {
    Unseen,
    /// It lacks nothing that it is owed: it is full, outbid or paused.
    Clear {
        since: Timestamp,
        paused: bool,
    },
    Short(Episode),
}

/// One shortfall, from its start.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Episode {
    pub clock: Shortfall,
    /// The most that were launched, registered and ready.
    high: [Option<u32>; 3],
    last_joined: Option<Timestamp>,
    awaits_grant: bool,
}

/// A policy's last verdict, and when it first gave it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct LastVerdict {
    verdict: Verdict,
    code: String,
    since: Timestamp,
    /// A lost source hides the verdict, and does not end it.
    hidden: bool,
}

/// Whether a subject needs no timeline beyond its verdicts. A Node shows in its pool's counts and a linked object in its
/// owner's faults, and a workload changes with every Pod.
pub(super) fn is_detail(subject: &Subject) -> bool {
    matches!(subject.kind, Kind::Node | Kind::Workload)
        || (subject.kind == Kind::Prerequisite && subject.verbs.is_empty())
}

fn stages(counts: Counts) -> [Option<u32>; 3] {
    [counts.launched, counts.registered, counts.ready]
}

impl SubjectHistory {
    pub(super) fn new(subject: &Subject, lineage: Id, attempts: Vec<Attempt>) -> Self {
        Self {
            subject: subject.into(),
            is_detail: is_detail(subject),
            lineage,
            attempts,
            failures: Vec::new(),
            template: None,
            revised: None,
            deleting: None,
            deletion_paused: None,
            deletion_held: SignedDuration::ZERO,
            parent: None,
            shortfall_state: ShortfallState::Unseen,
            counts: Counts::default(),
            phase: None,
            faults: Vec::new(),
            has_served: false,
            flaw: None,
            flaw_watched: None,
            verdicts: Vec::new(),
        }
    }

    /// Takes in what is new, and writes what is remembered into the subject.
    pub(super) fn observe(&mut self, subject: &mut Subject, now: Timestamp, emit: &mut impl FnMut(TimelineEvent)) {
        self.subject = SubjectRef { uid: subject.uid.clone().or(self.subject.uid.take()), ..(&*subject).into() };
        if !subject.stale {
            // An adapter guesses whether a machine that is down has ever worked. If it was watched from its
            // start, that is known.
            if matches!(&self.shortfall_state, ShortfallState::Short(episode) if episode.was_never_ready())
                && subject.kind == Kind::Machine
            {
                subject.has_served = subject.counts.ready > Some(0);
            }
            self.note_reported_failure(subject);
            if (subject.counts, &subject.phase) != (self.counts, &self.phase) {
                self.counts = subject.counts;
                self.phase.clone_from(&subject.phase);
                emit(TimelineEvent::Counts { counts: self.counts, phase: self.phase.clone() });
            }
            self.note_template(subject, now);
            self.note_deletion(subject, now);
            self.parent.clone_from(&subject.parent);
            self.note_faults(subject, now, emit);
            self.note_shortfall(subject, now, emit);
            self.note_flaw(subject, now);
            self.has_served |= subject.has_served;
        }
        if let (Some(shortfall), ShortfallState::Short(episode)) = (&mut subject.shortfall, &self.shortfall_state) {
            *shortfall = episode.clock;
        }
        if subject.kind == Kind::Prerequisite {
            subject.spec.wanted_since = self.flaw.flatten().or(subject.spec.wanted_since);
            subject.spec.flaw_watched = self.flaw_watched;
        }
        subject.has_served |= self.has_served;
        subject.faults = self.faults.clone().into();
        subject.attempts = self.all_attempts().into();
        let since = self.deleting.map(|since| match since.at.checked_add(self.deletion_held) {
            Ok(at) if at > since.at => Moment::observed(at),
            _ => since,
        });
        if let Some(deletion) = &mut subject.deletion {
            deletion.since = since.or(deletion.since);
        }
    }

    /// A deletion's clock stands still while its controller is paused.
    fn note_deletion(&mut self, subject: &Subject, now: Timestamp) {
        let before = self.deleting;
        self.deleting =
            subject.deletion.as_ref().map(|deletion| deletion.since.or(self.deleting).unwrap_or(Moment::observed(now)));
        let Some(since) = self.deleting else {
            self.deletion_paused = None;
            self.deletion_held = SignedDuration::ZERO;
            return;
        };
        if before.is_some_and(|before| before.at < since.at) {
            // Its provider has left the pause out itself.
            self.deletion_paused = None;
            self.deletion_held = SignedDuration::ZERO;
        }
        if subject.holds.contains(&Hold::Paused) {
            // One that is first seen paused may have been so from its start.
            self.deletion_paused.get_or_insert(if before.is_some() { now } else { since.at.min(now) });
        } else if let Some(paused) = self.deletion_paused.take() {
            self.deletion_held += now.duration_since(paused);
        }
    }

    fn note_faults(&mut self, subject: &Subject, now: Timestamp, emit: &mut impl FnMut(TimelineEvent)) {
        let is_same = |a: &Fault, b: &Fault| (&a.code, &a.message) == (&b.code, &b.message);
        for known in &mut self.faults {
            // That an earlier spec was sold out or not offered says nothing of this one.
            let holds = |fault: &&Fault| {
                let last = fault.repeated.or(fault.at);
                !(fault.class == "not-offered" || (fault.class == "sold-out" && fault.repeated.is_some()))
                    || last.is_none()
                    || last >= self.revised
            };
            // Its time is the first that was seen. Its meaning is the latest, since a catalog may have changed.
            *known = match subject.faults.iter().filter(holds).find(|fault| is_same(known, fault)) {
                Some(fault) => Fault { at: known.at, ..fault.clone() },
                None => Fault { current: false, ..known.clone() },
            };
        }
        for fault in subject.faults.iter().take(FAULTS_KEPT - 1) {
            if !self.faults.iter().any(|known| is_same(known, fault)) {
                let fault = Fault { at: fault.at.or(Some(now)), ..fault.clone() };
                self.faults.push(fault.clone());
                emit(TimelineEvent::Fault { fault });
            }
        }
        while self.faults.len() > FAULTS_KEPT {
            let past = self.faults.iter().skip(1).position(|fault| !fault.current);
            self.faults.remove(1 + past.unwrap_or_default());
        }
    }

    fn note_shortfall(&mut self, subject: &Subject, now: Timestamp, emit: &mut impl FnMut(TimelineEvent)) {
        let counts = subject.counts;
        let is_unknown =
            counts.owed() != Some(0) && subject.gaps.iter().any(|gap| matches!(gap.fact, "ready" | "desired"));
        if is_unknown || subject.holds.contains(&Hold::Deleting) {
            return;
        }
        let is_held = |hold: &Hold| matches!(hold, Hold::Paused | Hold::ControlPlaneDown | Hold::ControlPlaneUpgrading);
        // A Pod's own time does not move when its gate is lifted, nor a Node's when it is uncordoned.
        let is_excused = ["excuse", "resting"].iter().any(|key| subject.attribute(key).is_some());
        let paused = is_excused || subject.holds.iter().any(is_held);
        let shortfall = subject.shortfall.filter(|_| !paused);
        if let (ShortfallState::Short(episode), Kind::Pool) = (&self.shortfall_state, subject.kind) {
            let start = episode.clock.since.filter(|since| since.basis != Basis::Assumed);
            if let Some(start) = start
                && episode.was_never_ready()
                && counts.ready > Some(0)
            {
                emit(TimelineEvent::FirstNode { seconds: now.duration_since(start.at).as_secs().max(0) });
            }
        }
        if counts.desired == Some(0) {
            // Scaling to zero ends an attempt, just as a deletion does.
            self.end_attempt(now);
        } else if counts.ready.map_or(subject.has_served, |ready| ready > 0) {
            self.attempts.clear();
            self.faults.retain(|fault| fault.current || subject.shortfall.is_some());
        }
        let Some(shortfall) = shortfall else {
            if !matches!(self.shortfall_state, ShortfallState::Clear { paused: was, .. } if was == paused) {
                self.shortfall_state = ShortfallState::Clear { since: now, paused };
            }
            return;
        };
        let awaits_grant = counts.desired.is_some() && counts.granted.is_none();
        let since = match &mut self.shortfall_state {
            // The next stage is owed only from the grant on.
            ShortfallState::Short(episode) if episode.awaits_grant && !awaits_grant => None,
            ShortfallState::Short(episode) => return episode.advance(subject, now),
            ShortfallState::Clear { paused: true, .. } => None,
            // An object's own date is closer than a poll's, unless it is from before the last sight of no shortfall.
            ShortfallState::Clear { since, .. } => {
                shortfall.since.filter(|start| start.basis == Basis::Reported && start.at >= *since)
            }
            ShortfallState::Unseen => shortfall.since.map(|since| match since.basis {
                Basis::Assumed if now.duration_since(since.at).abs() <= FROM_THE_START => Moment::observed(since.at),
                _ => since,
            }),
        };
        let clock = Shortfall { since: since.or(Some(Moment::observed(now))), progressed: None, watched: Some(now) };
        self.shortfall_state = ShortfallState::Short(Episode {
            clock,
            high: stages(counts),
            last_joined: subject.last_joined,
            awaits_grant,
        });
    }

    fn note_flaw(&mut self, subject: &Subject, now: Timestamp) {
        let (Kind::Prerequisite, Some(exists)) = (subject.kind, subject.exists) else { return };
        let is_flawed = !exists
            || subject
                .spec
                .revisions
                .iter()
                .any(|revision| revision.wanted.is_some() && revision.wanted != revision.actual);
        self.flaw_watched = is_flawed.then(|| self.flaw_watched.unwrap_or(now));
        self.flaw = Some(match self.flaw {
            _ if !is_flawed => None,
            None => subject.spec.wanted_since.or(Some(Moment::observed(now))),
            // A deployment is seen a moment before the MachineSet that dates its revision.
            Some(Some(Moment { basis: Basis::Assumed, .. })) if subject.spec.wanted_since.is_some() => {
                subject.spec.wanted_since
            }
            Some(since) => since.or(Some(Moment::observed(now))),
        });
    }

    /// Dates a finding that has no date of its own. Returns whether it is a change of verdict.
    pub(super) fn on_finding(&mut self, policy: &str, finding: &mut Finding, hidden: bool, now: Timestamp) -> bool {
        let fresh = LastVerdict { verdict: finding.verdict, code: finding.code.clone(), since: now, hidden };
        let known = self.verdicts.iter_mut().find(|(name, _)| name == policy).map(|(_, last)| last);
        let current = match &known {
            Some(last) if hidden || (last.verdict == fresh.verdict && last.code == fresh.code) => {
                LastVerdict { hidden, ..(**last).clone() }
            }
            _ => fresh,
        };
        if finding.since.is_none() && finding.verdict != Verdict::Ok {
            finding.since = Some(Moment::observed(current.since));
        }
        let Some(known) = known else {
            self.verdicts.reserve_exact(1);
            self.verdicts.push((policy.into(), current));
            return true;
        };
        let has_changed = *known != current;
        *known = current;
        has_changed
    }
}

impl Episode {
    /// Whether it is known that no member has been ready in it.
    pub fn was_never_ready(&self) -> bool {
        let [_, _, ready] = self.high;
        ready == Some(0)
    }

    /// Only a new high-water mark is progress. A machine that comes and goes is none.
    fn advance(&mut self, subject: &Subject, now: Timestamp) {
        // A busy workload always has some Pod waiting. Only the wait of those that are left counts.
        if subject.kind == Kind::Workload
            && let Some(oldest) = subject.shortfall.and_then(|shortfall| shortfall.since)
            && self.clock.since.is_none_or(|since| since.at < oldest.at)
        {
            self.clock.since = Some(oldest);
        }
        let mut marks = self.high.iter().zip(stages(subject.counts));
        let is_higher = marks.any(|(high, count)| high.is_some() && count > *high);
        // In a rollout, or a pool that follows demand, the counts need not rise. It is the newest member that moves.
        let is_fluid = subject.holds.contains(&Hold::Rollout) || subject.attribute("autoscaled").is_some();
        let is_renewed = is_fluid && subject.last_joined > self.last_joined;
        if is_higher || is_renewed {
            self.clock.progressed = Some(now);
        }
        for (high, count) in self.high.iter_mut().zip(stages(subject.counts)) {
            *high = count.max(*high);
        }
        self.last_joined = self.last_joined.max(subject.last_joined);
    }
}
