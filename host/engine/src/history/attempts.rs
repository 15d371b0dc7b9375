//! Failed attempts: a subject's predecessors, and a pool's machines.

use jiff::{SignedDuration, Timestamp};
use unwedge_model::{Attempt, Kind, Subject};

use super::subject::{ShortfallState, SubjectHistory};

/// How many attempts are kept: the first one, and the latest of the rest.
const KEPT: usize = 50;
/// A controller dates one failure a little differently in its status and in its Event.
const ONE_FAILURE: SignedDuration = SignedDuration::from_mins(1);

/// What a machine's latest change means for its pool.
pub(super) enum MachineOutcome {
    /// It is new, and of this template.
    Created(Option<String>),
    /// It has become ready, and was created then.
    Joined(Option<Timestamp>),
    Failed(Box<Attempt>),
}

fn trim(attempts: &mut Vec<Attempt>) {
    if attempts.len() > KEPT {
        attempts.drain(1..=attempts.len() - KEPT);
    }
}

/// What a subject is made from: its adapter's name for that, or else what the spec asks for. The price is left out,
/// since it has no bearing on whether a node joins.
fn template_of(subject: &Subject) -> Option<String> {
    let spec = &subject.spec;
    let own = subject.attribute("template").or(subject.attribute("revision").filter(|_| subject.kind == Kind::Machine));
    let disks = spec.disks.iter().filter_map(|disk| disk.class.as_deref());
    let named = spec
        .machine_type
        .iter()
        .chain(&spec.image)
        .chain(&spec.zones)
        .chain(spec.versions.iter().map(|(_, version)| version));
    let parts =
        || named.map(String::as_str).chain(disks).chain(subject.attribute("revision")).collect::<Vec<_>>().join(" ");
    Some(own.map_or_else(parts, Into::into)).filter(|template| !template.is_empty() && subject.kind != Kind::Node)
}

fn differ(one: &Option<String>, other: &Option<String>) -> bool {
    one.is_some() && other.is_some() && one != other
}

impl SubjectHistory {
    /// What failed with another spec says nothing of this one.
    pub(super) fn note_template(&mut self, subject: &Subject, now: Timestamp) {
        let template = template_of(subject);
        self.attempts.retain(|attempt| !differ(&attempt.template, &template));
        if differ(&self.template, &template) {
            self.failures = Vec::new();
            self.revised = Some(now);
        }
        self.template = template.or(self.template.take());
    }

    /// Counts the attempts that a controller reports, until a member joins. Call it before the counts are noted.
    pub(super) fn note_reported_failure(&mut self, subject: &Subject) {
        let is_reported = |attempt: &Attempt| attempt.subject == subject.id;
        if subject.counts.ready > self.counts.ready {
            self.failures.retain(|attempt| !is_reported(attempt));
        }
        let Some(ended) = subject.failed_at else { return };
        if self.failures.last().is_some_and(|last| ended.duration_since(last.ended) < ONE_FAILURE) {
            return;
        }
        let asked = match &self.shortfall_state {
            ShortfallState::Short(episode) => episode.clock.since.map(|since| since.at),
            ShortfallState::Unseen | ShortfallState::Clear { .. } => None,
        };
        let began = asked.max(self.failures.last().map(|last| last.ended)).map_or(ended, |began| began.min(ended));
        let fault = subject.faults.iter().find(|fault| fault.is_error()).cloned();
        self.failures.push(Attempt { subject: subject.id.clone(), began, ended, fault, template: None });
        trim(&mut self.failures);
    }

    /// An attempt of its own is left out where an attempt of one of its machines overlaps it.
    pub(super) fn all_attempts(&self) -> Vec<Attempt> {
        let is_covered =
            |own: &&Attempt| self.failures.iter().any(|machine| machine.began < own.ended && own.began < machine.ended);
        let mut all: Vec<_> =
            self.attempts.iter().filter(|own| !is_covered(own)).chain(&self.failures).cloned().collect();
        all.sort_by_key(|attempt| attempt.began);
        all
    }

    pub(super) fn end_attempt(&mut self, now: Timestamp) {
        self.attempts.extend(self.failed_attempt(now));
        trim(&mut self.attempts);
    }

    /// The attempt that ends now, if no member was ever ready in it.
    fn failed_attempt(&self, ended: Timestamp) -> Option<Attempt> {
        let ShortfallState::Short(episode) = &self.shortfall_state else { return None };
        if !episode.was_never_ready() || self.subject.kind == Kind::Node.name() {
            return None;
        }
        Some(Attempt {
            subject: self.subject.id.clone(),
            began: episode.clock.since?.at,
            ended,
            fault: self.faults.iter().find(|fault| fault.is_error()).or(self.faults.last()).cloned(),
            template: self.template.clone(),
        })
    }

    /// What a successor inherits.
    pub(super) fn inherited_attempts(mut self, now: Timestamp) -> Vec<Attempt> {
        self.end_attempt(now);
        self.attempts
    }

    /// What has become of a machine from one sight of it to the next. `None` is before it came, or after it went.
    pub(super) fn machine_outcome(
        before: Option<&Self>,
        after: Option<&Self>,
        created: Option<Timestamp>,
        now: Timestamp,
    ) -> Option<MachineOutcome> {
        let latest = after.or(before).filter(|history| history.subject.kind == Kind::Machine.name())?;
        let is_leaving = |history: Option<&Self>| history.is_none_or(|history| history.deleting.is_some());
        match before {
            // One that was watched has joined just now.
            Some(before) if latest.has_served => (!before.has_served).then_some(MachineOutcome::Joined(Some(now))),
            None if latest.has_served => Some(MachineOutcome::Joined(created)),
            None => Some(MachineOutcome::Created(latest.template.clone())),
            Some(_) if is_leaving(before) || !is_leaving(after) => None,
            Some(_) => latest
                .failed_attempt(latest.deleting.map_or(now, |since| since.at))
                .map(Box::new)
                .map(MachineOutcome::Failed),
        }
    }

    /// Records what has become of one of its machines. Returns whether that changes its attempts.
    pub(super) fn on_machine_outcome(&mut self, outcome: MachineOutcome) -> bool {
        let before = self.failures.clone();
        match outcome {
            MachineOutcome::Created(template) => self.failures.retain(|attempt| !differ(&attempt.template, &template)),
            MachineOutcome::Joined(at) => self.failures.retain(|attempt| at < Some(attempt.began)),
            MachineOutcome::Failed(attempt) => {
                let is_of_this_spec =
                    self.revised.is_none_or(|revised| revised <= attempt.began) && self.deleting.is_none();
                if is_of_this_spec {
                    self.failures.push(*attempt);
                }
                trim(&mut self.failures);
            }
        }
        self.failures != before
    }
}
