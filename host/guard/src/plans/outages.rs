//! Raises an alert for each source that is lost. The host does this itself, so it needs no policy and no grant.

use jiff::Timestamp;
use unwedge_model::{
    Finding, Hint, Id, Moment, NoticeItem, Pairs, Subject, SubjectGraph, SubjectRef, Verdict, source_of,
};

use super::manager::PlanManager;
use crate::alerts::AlertKey;
use crate::notices::UNWATCHED;
use crate::routing::{Audience, Route, chosen_labels};

/// It stands where the name of a provider or a policy does.
pub const HOST: &str = "unwedge";

pub(super) struct Outage {
    since: Timestamp,
    why: String,
    labels: Pairs,
    /// Finding these takes a pass over all subjects, so it is done once for each config.
    audience: Option<Audience>,
}

fn id_of(source: &str) -> Id {
    format!("{HOST}/{source}/{}/{source}", SubjectRef::SOURCE).into()
}

fn key_of(source: &str) -> AlertKey {
    AlertKey { subject: id_of(source), name: HOST.into() }
}

impl PlanManager {
    /// Says that nothing of a source can be read. `labels` are the source's own.
    pub fn on_source_lost(&mut self, source: &str, why: String, labels: Pairs, now: Timestamp) {
        let since =
            self.outages.get(source).map(|outage| outage.since).or(self.alerts.since(&key_of(source))).unwrap_or(now);
        self.outages.insert(source.into(), Outage { since, why, labels, audience: None });
    }

    /// Says that a source can be read.
    pub fn on_source_heard(&mut self, source: &str, now: Timestamp) {
        let outage = self.outages.remove(source);
        let end = Finding::new(Verdict::Ok, "source-back", "It can be read again.");
        if outage.is_some_and(|outage| self.is_silenced(&as_subject(source, &outage), now)) {
            self.alerts.resolve_quietly(&key_of(source), &end, &self.rules, now);
        } else if self.alerts.is_open(&key_of(source)) {
            self.alerts.resolve(&key_of(source), &end, &self.rules, now);
        }
    }

    fn is_silenced(&self, source: &Subject, now: Timestamp) -> bool {
        self.controls.silences.iter().any(|silence| silence.applies(HOST, now) && silence.takes(source))
    }

    /// Ends the alerts of the sources that have left the config.
    pub(super) fn forget_outages(&mut self) {
        for outage in self.outages.values_mut() {
            outage.audience = None;
        }
        let Some(sources) = &self.rules.sources else { return };
        self.outages.retain(|source, _| sources.contains_key(source));
        let is_retired = |key: &&AlertKey| {
            let source = source_of(&key.subject);
            key.name == HOST && !sources.contains_key(source) && **key == key_of(source) && self.alerts.is_open(key)
        };
        let end = Finding::new(Verdict::Ok, UNWATCHED, "It is no longer in the config.");
        for key in self.alerts.keys().filter(is_retired).cloned().collect::<Vec<_>>() {
            self.alerts.resolve(&key, &end, &self.rules, self.clock);
        }
    }

    pub(super) fn update_source_alerts(&mut self, graph: &SubjectGraph, now: Timestamp) {
        for (source, outage) in self.outages.iter_mut().filter(|(_, outage)| outage.audience.is_none()) {
            // A sink that would be told of one of its subjects is as blind as one that takes the whole source.
            let whole = as_subject(source, outage);
            let subjects =
                || graph.iter().map(|(_, subject)| subject).filter(|subject| source_of(&subject.id) == source);
            let is_blind =
                |route: &&Route| [&whole].into_iter().chain(subjects()).any(|subject| route.matches.fits(subject));
            outage.audience = Some(self.rules.routes.iter().filter(is_blind).collect());
        }
        for (source, outage) in &self.outages {
            let subject = as_subject(source, outage);
            if self.is_silenced(&subject, now) {
                self.alerts.mute(&key_of(source));
                continue;
            }
            let message = format!("It cannot be read, so nothing in it is judged. Its last error: {}", outage.why);
            let finding = Finding::new(Verdict::Unknown, "source-lost", message);
            let finding = Finding { since: Some(Moment::observed(outage.since)), ..finding };
            let reference = SubjectRef { kind: SubjectRef::SOURCE.into(), ..(&subject).into() };
            let next = vec![Hint::new("see what the daemon last heard from it", "unwedge status".into())];
            let labels = chosen_labels(&self.rules.notice_labels, &subject);
            let item = NoticeItem { labels, ..NoticeItem::of(reference, HOST, &finding, next) };
            self.alerts.raise(item, outage.audience.clone().unwrap_or_default(), &self.rules, now);
        }
    }
}

/// What a `match` sees of a source: a cluster of its name, with its labels.
fn as_subject(source: &str, outage: &Outage) -> Subject {
    Subject {
        id: id_of(source),
        provider: HOST.into(),
        kind: unwedge_model::Kind::Cluster,
        name: source.into(),
        cluster: Some(source.into()),
        labels: outage.labels.clone(),
        ..Subject::default()
    }
}
