//! Turns changes of verdict, and plans that need a person, into notices. Those of one cause go together.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use unwedge_model::{Finding, Hint, Id, LastNotified, Notice, NoticeItem, NoticeReason, Verdict};

use crate::{Plan, Rules, after};

/// Keeps a notice within what a sink accepts.
const MOST_ITEMS: usize = 500;

/// The codes of an end that is no cure.
pub(crate) const GONE: &str = "gone";
pub(crate) const UNWATCHED: &str = "unwatched";
pub(crate) const WITHDRAWN: &str = "withdrawn";

/// A subject, and a policy or a matter of one plan.
pub(crate) type Key = (Id, String);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Alert {
    pub key: Key,
    reason: NoticeReason,
    item: NoticeItem,
    is_muted: bool,
}

/// Reason, policy, verdict, code, provider and place.
type Cause = (NoticeReason, String, Verdict, String, String, Option<String>);

impl Alert {
    fn is_due(&self) -> bool {
        !self.is_muted && (self.reason != NoticeReason::Finding || self.item.was != Some(self.item.as_notified()))
    }

    fn cause(&self) -> Cause {
        let NoticeItem { subject, policy, was, .. } = &self.item;
        let LastNotified { verdict, code } =
            was.clone().filter(|_| self.reason == NoticeReason::Recovery).unwrap_or(self.item.as_notified());
        let place = subject.region.clone().or(subject.cluster.clone());
        (self.reason, policy.clone(), verdict, code, subject.provider.clone(), place)
    }
}

#[derive(Default)]
pub(crate) struct Notices {
    pub alerts: BTreeMap<Key, Alert>,
    pub unsaved: BTreeSet<Key>,
    gathering: BTreeMap<Cause, (Timestamp, BTreeSet<Key>)>,
    /// When each cause may next be told.
    quiet: BTreeMap<Cause, Timestamp>,
}

impl Notices {
    pub fn put(&mut self, alert: Alert, rules: &Rules, now: Timestamp) {
        if alert.is_due() {
            let cause = alert.cause();
            let quiet = self.quiet.get(&cause).copied().filter(|_| alert.reason != NoticeReason::Attention);
            let due = after(now, rules.group_wait).max(quiet.unwrap_or(now));
            self.gathering.entry(cause).or_insert((due, BTreeSet::new())).1.insert(alert.key.clone());
        }
        if self.alerts.get(&alert.key) != Some(&alert) {
            self.unsaved.insert(alert.key.clone());
            self.alerts.insert(alert.key.clone(), alert);
        }
    }

    /// True if there was something to forget.
    pub fn forget(&mut self, key: &Key) -> bool {
        self.alerts.remove(key).map(|alert| self.unsaved.insert(alert.key)).is_some()
    }

    /// The policies that have something told, or about to be, on a subject.
    pub fn policies_on(&self, subject: &Id) -> Vec<String> {
        let own = self.alerts.range((subject.clone(), String::new())..).take_while(|(key, _)| key.0 == *subject);
        own.filter(|(_, alert)| alert.item.plan.is_none()).map(|(key, _)| key.1.clone()).collect()
    }

    pub fn raise(&mut self, item: NoticeItem, rules: &Rules, now: Timestamp) {
        let key = (item.subject.id.clone(), item.policy.clone());
        let was = self.alerts.get(&key).and_then(|alert| alert.item.was.clone());
        self.put(
            Alert { key, reason: NoticeReason::Finding, item: NoticeItem { was, ..item }, is_muted: false },
            rules,
            now,
        );
    }

    /// A recovery is told only to those who heard of the trouble.
    pub fn clear(&mut self, key: &Key, finding: &Finding, rules: &Rules, now: Timestamp) {
        match self.alerts.get(key).filter(|alert| alert.item.was.is_some()) {
            Some(Alert { item: NoticeItem { subject, was, .. }, .. }) => {
                let item =
                    NoticeItem { was: was.clone(), ..NoticeItem::of(subject.clone(), &key.1, finding, Vec::new()) };
                self.put(Alert { key: key.clone(), reason: NoticeReason::Recovery, item, is_muted: false }, rules, now);
            }
            None => _ = self.forget(key),
        }
    }

    pub fn mute(&mut self, key: &Key) {
        if self.alerts.get_mut(key).is_some_and(|alert| !std::mem::replace(&mut alert.is_muted, true)) {
            self.unsaved.insert(key.clone());
        }
    }

    pub fn key_of(plan: &Plan, matter: &str) -> Key {
        (plan.proposal.subject.id.clone(), format!("{} {matter}", plan.id))
    }

    /// The host's own word to a person, which needs no grant.
    pub fn tell(
        &mut self,
        plan: &Plan,
        (reason, matter): (NoticeReason, &str),
        text: &str,
        next: Vec<Hint>,
        rules: &Rules,
        now: Timestamp,
    ) {
        let proposal = &plan.proposal;
        let message =
            format!("Plan {}, to {} {} {}. {text}", plan.id, proposal.verb, proposal.target.kind, proposal.target.name);
        let finding =
            Finding { evidence: proposal.evidence.clone(), ..Finding::new(proposal.verdict, &proposal.code, message) };
        let item = NoticeItem::of(proposal.subject.clone(), &proposal.author.policy, &finding, next);
        let item = NoticeItem { plan: Some(plan.id.clone()), since: Some(now), ..item };
        self.put(Alert { key: Self::key_of(plan, matter), reason, item, is_muted: false }, rules, now);
    }

    /// What was told and still holds, as it was told.
    pub fn holding(&self) -> impl Iterator<Item = NoticeItem> {
        self.alerts.values().filter(|alert| !alert.is_muted).filter_map(|Alert { item, .. }| {
            let LastNotified { verdict, code } = item.was.clone()?;
            Some(NoticeItem { verdict, code, was: None, ..item.clone() })
        })
    }

    pub fn next_deadline(&self) -> Option<Timestamp> {
        self.gathering.values().map(|(due, _)| *due).min()
    }

    pub fn flush(&mut self, rules: &Rules, now: Timestamp) -> Vec<Notice> {
        let mut notices = Vec::new();
        self.quiet.retain(|_, until| now < *until);
        for (cause, (_, keys)) in self.gathering.extract_if(.., |_, (due, _)| *due <= now).collect::<Vec<_>>() {
            let mut items = Vec::new();
            for key in keys {
                let Some(alert) = self.alerts.get_mut(&key).filter(|it| it.is_due() && it.cause() == cause) else {
                    continue;
                };
                items.push(alert.item.clone());
                alert.item.was = Some(alert.item.as_notified());
                if alert.reason != NoticeReason::Finding {
                    self.alerts.remove(&key);
                }
                self.unsaved.insert(key);
            }
            for items in items.chunks(MOST_ITEMS) {
                let (id, title) = (crate::short_hash(&(now, items)), title(&cause, items));
                notices.push(Notice { id, at: now, reason: cause.0, title, items: items.to_vec() });
                self.quiet.insert(cause.clone(), after(now, rules.group_interval));
            }
        }
        notices
    }
}

fn title((reason, policy, verdict, _, provider, place): &Cause, items: &[NoticeItem]) -> String {
    let all_are = |code| items.iter().all(|item| item.code == code);
    let kind = items.iter().map(|item| &*item.subject.kind).reduce(|a, b| if a == b { a } else { "subject" });
    let who = match items {
        [one] => format!("{} {}", one.subject.kind, one.subject.name),
        [NoticeItem { plan: Some(_), .. }, ..] => format!("{} plans", items.len()),
        _ => format!("{} {}s", items.len(), kind.unwrap_or_default()),
    };
    let what = match reason {
        NoticeReason::Finding => verdict.name().to_uppercase(),
        NoticeReason::Recovery if all_are(UNWATCHED) => "No longer watched".into(),
        NoticeReason::Recovery if all_are(WITHDRAWN) => format!("No longer reported as {}", verdict.name()),
        NoticeReason::Recovery if all_are(GONE) => format!("Deleted while {}", verdict.name()),
        NoticeReason::Recovery => format!("No longer {}", verdict.name()),
        NoticeReason::Approval => "Approval wanted".into(),
        NoticeReason::Attention => "Needs a person".into(),
    };
    format!(
        "{what}: {who} ({provider}{}; {policy})",
        place.as_ref().map(|place| format!(", {place}")).unwrap_or_default()
    )
}
