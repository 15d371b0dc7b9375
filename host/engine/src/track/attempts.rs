//! Failed attempts: a subject's predecessors, and a pool's machines.

use jiff::Timestamp;
use unwedge_model::{Attempt, Kind, Subject};

use super::{Standing, SubjectHistory};

/// The first attempt and the latest of the rest.
const KEPT: usize = 50;

/// What a machine's latest change means for its pool.
pub(crate) enum News {
    /// It is new, and of this template.
    Came(Option<String>),
    /// It has become ready, and was created then.
    Joined(Option<Timestamp>),
    Failed(Box<Attempt>),
}

fn keep(attempts: &mut Vec<Attempt>, new: Option<Attempt>) {
    attempts.extend(new);
    if attempts.len() > KEPT {
        attempts.drain(1..=attempts.len() - KEPT);
    }
}

/// An adapter's own word for it, or else what the spec asks for. A price has no bearing on whether a node joins.
fn template_of(subject: &Subject) -> Option<String> {
    let spec = &subject.spec;
    let own = subject.attribute("template").or(subject.attribute("revision").filter(|_| subject.kind == Kind::Machine));
    let disks = spec.disks.iter().filter_map(|disk| disk.class.as_deref());
    let named =
        spec.machine_type.iter().chain(&spec.image).chain(&spec.zones).chain(spec.versions.iter().map(|it| &it.1));
    let parts =
        || named.map(String::as_str).chain(disks).chain(subject.attribute("revision")).collect::<Vec<_>>().join(" ");
    Some(own.map_or_else(parts, Into::into)).filter(|it| !it.is_empty() && subject.kind != Kind::Node)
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
            (self.failures, self.revised) = (Vec::new(), Some(now));
        }
        self.template = template.or(self.template.take());
    }

    /// An attempt of its own is left out where one of its machines tells the same.
    pub(crate) fn all_attempts(&self) -> Vec<Attempt> {
        let is_told = |own: &&Attempt| self.failures.iter().any(|it| it.began < own.ended && own.began < it.ended);
        let mut all: Vec<_> = self.attempts.iter().filter(|own| !is_told(own)).chain(&self.failures).cloned().collect();
        all.sort_by_key(|attempt| attempt.began);
        all
    }

    pub(super) fn end_attempt(&mut self, now: Timestamp) {
        let attempt = self.failed_attempt(now);
        keep(&mut self.attempts, attempt);
    }

    /// The attempt that ends now, if no member was ever ready in it.
    fn failed_attempt(&self, ended: Timestamp) -> Option<Attempt> {
        let Standing::Short(episode) = &self.standing else { return None };
        let began =
            episode.clock.since.filter(|_| episode.high[2] == Some(0) && self.subject.kind != Kind::Node.name())?.at;
        let (subject, fault, template) = (
            self.subject.id.clone(),
            self.faults.iter().find(|it| it.is_error()).or(self.faults.last()).cloned(),
            self.template.clone(),
        );
        Some(Attempt { subject, began, ended, fault, template })
    }

    /// What a successor inherits.
    pub(crate) fn legacy(mut self, now: Timestamp) -> Vec<Attempt> {
        self.end_attempt(now);
        self.attempts
    }

    /// What has become of a machine from one sight of it to the next. `None` is before it came, or after it went.
    pub(crate) fn news(
        before: Option<&Self>,
        after: Option<&Self>,
        created: Option<Timestamp>,
        now: Timestamp,
    ) -> Option<News> {
        let latest = after.or(before).filter(|it| it.subject.kind == Kind::Machine.name())?;
        let is_leaving = |track: Option<&Self>| track.is_none_or(|it| it.deleting.is_some());
        match before {
            // One that was watched has joined just now.
            Some(before) if latest.has_served => (!before.has_served).then_some(News::Joined(Some(now))),
            None if latest.has_served => Some(News::Joined(created)),
            None => Some(News::Came(latest.template.clone())),
            Some(_) if is_leaving(before) || !is_leaving(after) => None,
            Some(_) => latest.failed_attempt(latest.deleting.map_or(now, |it| it.at)).map(Box::new).map(News::Failed),
        }
    }

    /// Takes in news of one of its machines. True if that changes its attempts.
    pub(crate) fn set_peer_plans(&mut self, news: News) -> bool {
        let before = self.failures.clone();
        match news {
            News::Came(template) => self.failures.retain(|it| !differ(&it.template, &template)),
            News::Joined(at) => self.failures.retain(|it| at < Some(it.began)),
            News::Failed(it) => {
                let is_of_this_spec = self.revised.is_none_or(|revised| revised <= it.began) && self.deleting.is_none();
                keep(&mut self.failures, is_of_this_spec.then_some(*it));
            }
        }
        self.failures != before
    }
}
