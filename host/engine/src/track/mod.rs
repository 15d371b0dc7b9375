//! What is remembered of one subject, and how each new sight of it changes that.

mod attempts;

pub(crate) use attempts::News;
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use unwedge_model::{
    Attempt, Basis, Counts, Fault, Finding, Hold, Id, Kind, Moment, Shortfall, Subject, SubjectRef, Verdict,
};

use crate::TimelineEvent;

/// The first fault and the latest of the rest.
const FAULTS_KEPT: usize = 10;
/// A subject first seen this soon after its creation was seen from its start, give or take a poll.
const FROM_THE_START: SignedDuration = SignedDuration::from_mins(1);

/// The memory of one subject. The store keeps it as JSON, so a new field needs a default.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SubjectHistory {
    /// Who it is.
    pub subject: SubjectRef,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) is_detail: bool,
    pub(crate) lineage: Id,
    pub(crate) attempts: Vec<Attempt>,
    /// Of a pool: its machines that went without ever being ready.
    #[serde(default)]
    failures: Vec<Attempt>,
    /// What it is made from, and when that was last seen to change.
    template: Option<String>,
    revised: Option<Timestamp>,
    /// When its deletion began, or was first seen.
    deleting: Option<Moment>,
    /// When its deletion was first seen paused, and for how long earlier pauses have held it up.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    deletion_paused: Option<Timestamp>,
    #[serde(default, skip_serializing_if = "SignedDuration::is_zero")]
    deletion_held: SignedDuration,
    pub(crate) parent: Option<Id>,
    standing: Standing,
    counts: Counts,
    phase: Option<String>,
    faults: Vec<Fault>,
    has_served: bool,
    /// For a prerequisite: whether it was last seen flawed and, if so, since when.
    flaw: Option<Option<Moment>>,
    /// When that flaw was first seen.
    flaw_watched: Option<Timestamp>,
    /// By policy. A map would take a kilobyte for its first entry.
    pub(crate) said: Vec<(String, Said)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Standing {
    Unseen,
    /// It lacks nothing that it is owed: it is full, outbid or paused.
    Clear {
        since: Timestamp,
        paused: bool,
    },
    Short(Episode),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Episode {
    clock: Shortfall,
    /// The most that were launched, registered and ready.
    high: [Option<u32>; 3],
    last_joined: Option<Timestamp>,
    awaits_grant: bool,
}

/// A policy's last verdict, and when it first gave it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Said {
    verdict: Verdict,
    code: String,
    since: Timestamp,
    /// A lost source hides the verdict, and does not end it.
    hidden: bool,
}

/// Whether another subject tells its story: a Node's pool by its counts, and a linked object's owner by its faults.
pub(crate) fn is_detail(subject: &Subject) -> bool {
    subject.kind == Kind::Node || (subject.kind == Kind::Prerequisite && subject.verbs.is_empty())
}

fn stages(counts: Counts) -> [Option<u32>; 3] {
    [counts.launched, counts.registered, counts.ready]
}

impl SubjectHistory {
    pub(crate) fn new(subject: &Subject, lineage: Id, attempts: Vec<Attempt>) -> Self {
        let (counts, phase, faults, has_served, flaw, said) = Default::default();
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
            standing: Standing::Unseen,
            counts,
            phase,
            faults,
            has_served,
            flaw,
            flaw_watched: None,
            said,
        }
    }

    /// Takes in what is new, and writes what is remembered into the subject.
    pub(crate) fn observe(&mut self, subject: &mut Subject, now: Timestamp, tell: &mut impl FnMut(TimelineEvent)) {
        self.subject = SubjectRef { uid: subject.uid.clone().or(self.subject.uid.take()), ..(&*subject).into() };
        if !subject.stale {
            // An adapter guesses whether a machine that is down has ever worked. One that was watched is known not to.
            if matches!(&self.standing, Standing::Short(it) if it.high[2] == Some(0)) && subject.kind == Kind::Machine {
                subject.has_served = subject.counts.ready > Some(0);
            }
            if (subject.counts, &subject.phase) != (self.counts, &self.phase) {
                (self.counts, self.phase) = (subject.counts, subject.phase.clone());
                tell(TimelineEvent::Counts { counts: self.counts, phase: self.phase.clone() });
            }
            self.note_template(subject, now);
            self.note_deletion(subject, now);
            self.parent.clone_from(&subject.parent);
            self.note_faults(subject, now, tell);
            self.note_shortfall(subject, now, tell);
            self.note_flaw(subject, now);
            self.has_served |= subject.has_served;
        }
        if let (Some(shortfall), Standing::Short(episode)) = (&mut subject.shortfall, &self.standing) {
            *shortfall = episode.clock;
        }
        if subject.kind == Kind::Prerequisite {
            subject.spec.wanted_since = self.flaw.flatten().or(subject.spec.wanted_since);
            subject.spec.flaw_watched = self.flaw_watched;
        }
        subject.has_served |= self.has_served;
        subject.faults = self.faults.clone();
        subject.attempts = self.all_attempts();
        let since = self.deleting.map(|since| match since.at.checked_add(self.deletion_held) {
            Ok(at) if at > since.at => Moment::observed(at),
            _ => since,
        });
        subject.deletion.iter_mut().for_each(|deletion| deletion.since = since.or(deletion.since));
    }

    /// A deletion's clock stands still while its controller is paused.
    fn note_deletion(&mut self, subject: &Subject, now: Timestamp) {
        let before = self.deleting;
        self.deleting = subject.deletion.as_ref().map(|it| it.since.or(self.deleting).unwrap_or(Moment::observed(now)));
        let Some(since) = self.deleting else {
            (self.deletion_paused, self.deletion_held) = Default::default();
            return;
        };
        if before.is_some_and(|before| before.at < since.at) {
            // Its provider has left the pause out itself.
            (self.deletion_paused, self.deletion_held) = Default::default();
        }
        if subject.holds.contains(&Hold::Paused) {
            // One that is first seen paused may have been so from its start.
            self.deletion_paused.get_or_insert(if before.is_some() { now } else { since.at.min(now) });
        } else if let Some(paused) = self.deletion_paused.take() {
            self.deletion_held += now.duration_since(paused);
        }
    }

    fn note_faults(&mut self, subject: &Subject, now: Timestamp, tell: &mut impl FnMut(TimelineEvent)) {
        let is_same = |a: &Fault, b: &Fault| (&a.code, &a.message) == (&b.code, &b.message);
        for known in &mut self.faults {
            // That an earlier spec was not to be had says nothing of this one.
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
                tell(TimelineEvent::Fault { fault });
            }
        }
        while self.faults.len() > FAULTS_KEPT {
            let past = self.faults.iter().skip(1).position(|fault| !fault.current);
            self.faults.remove(1 + past.unwrap_or_default());
        }
    }

    fn note_shortfall(&mut self, subject: &Subject, now: Timestamp, tell: &mut impl FnMut(TimelineEvent)) {
        let counts = subject.counts;
        let is_unknown =
            counts.owed() != Some(0) && subject.gaps.iter().any(|gap| matches!(gap.fact, "ready" | "desired"));
        if is_unknown || subject.holds.contains(&Hold::Deleting) {
            return;
        }
        let paused = subject
            .holds
            .iter()
            .any(|hold| matches!(hold, Hold::Paused | Hold::ControlPlaneDown | Hold::ControlPlaneUpgrading));
        let shortfall = subject.shortfall.filter(|_| !paused);
        if let (Standing::Short(episode), Kind::Pool) = (&self.standing, subject.kind) {
            let start = episode.clock.since.filter(|since| since.basis != Basis::Assumed);
            if let Some(start) = start.filter(|_| episode.high[2] == Some(0) && counts.ready > Some(0)) {
                tell(TimelineEvent::FirstNode { seconds: now.duration_since(start.at).as_secs().max(0) });
            }
        }
        if counts.desired == Some(0) {
            // Scaling to zero and back is recreating by another name.
            self.end_attempt(now);
        } else if counts.ready.map_or(subject.has_served, |ready| ready > 0) {
            self.attempts.clear();
            self.faults.retain(|fault| fault.current || subject.shortfall.is_some());
        }
        let Some(shortfall) = shortfall else {
            if !matches!(self.standing, Standing::Clear { paused: was, .. } if was == paused) {
                self.standing = Standing::Clear { since: now, paused };
            }
            return;
        };
        let awaits_grant = counts.desired.is_some() && counts.granted.is_none();
        let since = match &mut self.standing {
            // The next stage is owed only from the grant on.
            Standing::Short(episode) if episode.awaits_grant && !awaits_grant => None,
            Standing::Short(episode) => return episode.advance(subject, now),
            Standing::Clear { paused: true, .. } => None,
            // An object's own date is closer than a poll's, unless it is from before the last sight of no shortfall.
            Standing::Clear { since, .. } => {
                shortfall.since.filter(|it| it.basis == Basis::Reported && it.at >= *since)
            }
            Standing::Unseen => shortfall.since.map(|since| match since.basis {
                Basis::Assumed if now.duration_since(since.at).abs() <= FROM_THE_START => Moment::observed(since.at),
                _ => since,
            }),
        };
        let clock = Shortfall { since: since.or(Some(Moment::observed(now))), progressed: None, watched: Some(now) };
        self.standing =
            Standing::Short(Episode { clock, high: stages(counts), last_joined: subject.last_joined, awaits_grant });
    }

    fn note_flaw(&mut self, subject: &Subject, now: Timestamp) {
        let Some(exists) = subject.exists.filter(|_| subject.kind == Kind::Prerequisite) else { return };
        let is_flawed =
            !exists || subject.spec.revisions.iter().any(|it| it.wanted.is_some() && it.wanted != it.actual);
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

    /// Dates a finding that has no date of its own. True if it is a change of verdict.
    pub(crate) fn hear(&mut self, policy: &str, finding: &mut Finding, hidden: bool, now: Timestamp) -> bool {
        let fresh = Said { verdict: finding.verdict, code: finding.code.clone(), since: now, hidden };
        let known = self.said.iter_mut().find(|it| it.0 == policy).map(|it| &mut it.1);
        let said = match &known {
            Some(said) if hidden || (said.verdict, &said.code) == (fresh.verdict, &fresh.code) => {
                Said { hidden, ..(**said).clone() }
            }
            _ => fresh,
        };
        finding.since = finding.since.or((finding.verdict != Verdict::Ok).then_some(Moment::observed(said.since)));
        let Some(known) = known else {
            self.said.reserve_exact(1);
            self.said.push((policy.into(), said));
            return true;
        };
        std::mem::replace(known, said) != *known
    }
}

impl Episode {
    /// Only a new high-water mark is progress. A machine that comes and goes is none.
    fn advance(&mut self, subject: &Subject, now: Timestamp) {
        let mut marks = self.high.iter().zip(stages(subject.counts));
        let is_higher = marks.any(|(high, count)| high.is_some() && count > *high);
        // In a rollout, or a pool that follows demand, the counts need not rise. It is the newest member that moves.
        let is_fluid = subject.holds.contains(&Hold::Rollout) || subject.attribute("autoscaled").is_some();
        let is_renewed = is_fluid && subject.last_joined > self.last_joined;
        if is_higher || is_renewed {
            self.clock.progressed = Some(now);
        }
        self.high.iter_mut().zip(stages(subject.counts)).for_each(|(high, count)| *high = count.max(*high));
        self.last_joined = self.last_joined.max(subject.last_joined);
    }
}
