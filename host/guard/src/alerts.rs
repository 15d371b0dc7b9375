//! Turns changes of verdict, and plans that need a person, into notices. Alerts of one cause share a notice.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use unwedge_model::{Finding, Hint, Id, LastNotified, Notice, NoticeItem, NoticeReason, Verdict};

use crate::hash::short_hash;
use crate::plan::Plan;
use crate::rules::Rules;
use crate::time::after;

/// Keeps a notice within what a sink accepts.
const MAX_ITEMS: usize = 500;

// The codes of an alert that ends although its subject has not recovered.
pub(crate) const GONE: &str = "gone";
pub(crate) const UNWATCHED: &str = "unwatched";
pub(crate) const WITHDRAWN: &str = "withdrawn";

/// It is stored as a pair.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(from = "(Id, String)", into = "(Id, String)")]
pub(crate) struct AlertKey {
    pub subject: Id,
    /// The name of a policy, or a plan's id followed by a topic.
    pub name: String,
}

impl AlertKey {
    pub fn of_plan(plan: &Plan, topic: &str) -> Self {
        Self { subject: plan.proposal.subject.id.clone(), name: format!("{} {topic}", plan.id) }
    }
}

impl From<(Id, String)> for AlertKey {
    fn from((subject, name): (Id, String)) -> Self {
        Self { subject, name }
    }
}

impl From<AlertKey> for (Id, String) {
    fn from(key: AlertKey) -> Self {
        (key.subject, key.name)
    }
}

/// Something that the sinks have been told, or are about to be.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Alert {
    key: AlertKey,
    reason: NoticeReason,
    item: NoticeItem,
    is_muted: bool,
}

/// What the host itself tells a person about a plan. It needs no grant.
pub(crate) struct PlanAlert<'a> {
    pub reason: NoticeReason,
    /// A plan has at most one alert for each topic.
    pub topic: &'a str,
    pub text: String,
    pub hints: Vec<Hint>,
}

/// What the alerts of one notice have in common. Notices that are due together go out in the order of these fields.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct GroupKey {
    reason: NoticeReason,
    policy: String,
    verdict: Verdict,
    code: String,
    provider: String,
    /// The region, or else the cluster.
    place: Option<String>,
}

/// The alerts that wait for one notice.
struct Group {
    due: Timestamp,
    keys: BTreeSet<AlertKey>,
}

impl Alert {
    fn is_due(&self) -> bool {
        !self.is_muted && (self.reason != NoticeReason::Finding || self.item.was != Some(self.item.as_notified()))
    }

    fn group_key(&self) -> GroupKey {
        let NoticeItem { subject, policy, was, .. } = &self.item;
        let LastNotified { verdict, code } = match was {
            Some(was) if self.reason == NoticeReason::Recovery => was.clone(),
            _ => self.item.as_notified(),
        };
        GroupKey {
            reason: self.reason,
            policy: policy.clone(),
            verdict,
            code,
            provider: subject.provider.clone(),
            place: subject.region.clone().or(subject.cluster.clone()),
        }
    }
}

#[derive(Default)]
pub(crate) struct Alerts {
    by_key: BTreeMap<AlertKey, Alert>,
    pub unsaved: BTreeSet<AlertKey>,
    groups: BTreeMap<GroupKey, Group>,
    /// When each group may send its next notice.
    quiet_until: BTreeMap<GroupKey, Timestamp>,
}

impl Alerts {
    pub fn get(&self, key: &AlertKey) -> Option<&Alert> {
        self.by_key.get(key)
    }

    pub fn put(&mut self, alert: Alert, rules: &Rules, now: Timestamp) {
        if alert.is_due() {
            let group_key = alert.group_key();
            let mut due = after(now, rules.group_wait);
            if alert.reason != NoticeReason::Attention
                && let Some(&quiet_until) = self.quiet_until.get(&group_key)
            {
                due = due.max(quiet_until);
            }
            let group = self.groups.entry(group_key).or_insert(Group { due, keys: BTreeSet::new() });
            group.keys.insert(alert.key.clone());
        }
        if self.by_key.get(&alert.key) != Some(&alert) {
            self.unsaved.insert(alert.key.clone());
            self.by_key.insert(alert.key.clone(), alert);
        }
    }

    /// Drops an alert without a notice. Returns whether there was one.
    pub fn remove(&mut self, key: &AlertKey) -> bool {
        let Some(alert) = self.by_key.remove(key) else { return false };
        self.unsaved.insert(alert.key);
        true
    }

    /// The policies that have an alert on a subject.
    pub fn policies_on(&self, subject: &Id) -> Vec<String> {
        let first = AlertKey { subject: subject.clone(), name: String::new() };
        let on_subject = self.by_key.range(first..).take_while(|(key, _)| key.subject == *subject);
        on_subject.filter(|(_, alert)| alert.item.plan.is_none()).map(|(key, _)| key.name.clone()).collect()
    }

    pub fn raise(&mut self, item: NoticeItem, rules: &Rules, now: Timestamp) {
        let key = AlertKey { subject: item.subject.id.clone(), name: item.policy.clone() };
        let was = self.by_key.get(&key).and_then(|alert| alert.item.was.clone());
        let item = NoticeItem { was, ..item };
        self.put(Alert { key, reason: NoticeReason::Finding, item, is_muted: false }, rules, now);
    }

    pub fn raise_for_plan(&mut self, plan: &Plan, alert: PlanAlert<'_>, rules: &Rules, now: Timestamp) {
        let PlanAlert { reason, topic, text, hints } = alert;
        let proposal = &plan.proposal;
        let message =
            format!("Plan {}, to {} {} {}. {text}", plan.id, proposal.verb, proposal.target.kind, proposal.target.name);
        let finding =
            Finding { evidence: proposal.evidence.clone(), ..Finding::new(proposal.verdict, &proposal.code, message) };
        let item = NoticeItem::of(proposal.subject.clone(), &proposal.author.policy, &finding, hints);
        let item = NoticeItem { plan: Some(plan.id.clone()), since: Some(now), ..item };
        self.put(Alert { key: AlertKey::of_plan(plan, topic), reason, item, is_muted: false }, rules, now);
    }

    /// Ends an alert. A recovery is sent only if the alert itself was.
    pub fn resolve(&mut self, key: &AlertKey, finding: &Finding, rules: &Rules, now: Timestamp) {
        let Some(sent) = self.by_key.get(key).filter(|alert| alert.item.was.is_some()) else {
            self.remove(key);
            return;
        };
        let item = NoticeItem::of(sent.item.subject.clone(), &key.name, finding, Vec::new());
        let item = NoticeItem { was: sent.item.was.clone(), ..item };
        self.put(Alert { key: key.clone(), reason: NoticeReason::Recovery, item, is_muted: false }, rules, now);
    }

    pub fn mute(&mut self, key: &AlertKey) {
        if let Some(alert) = self.by_key.get_mut(key)
            && !alert.is_muted
        {
            alert.is_muted = true;
            self.unsaved.insert(key.clone());
        }
    }

    /// The alerts that were sent and still hold, each with the verdict and code that were sent.
    pub fn firing(&self) -> impl Iterator<Item = NoticeItem> {
        self.by_key.values().filter(|alert| !alert.is_muted).filter_map(|Alert { item, .. }| {
            let LastNotified { verdict, code } = item.was.clone()?;
            Some(NoticeItem { verdict, code, was: None, ..item.clone() })
        })
    }

    pub fn next_deadline(&self) -> Option<Timestamp> {
        self.groups.values().map(|group| group.due).min()
    }

    /// Makes the notices that are due.
    pub fn flush(&mut self, rules: &Rules, now: Timestamp) -> Vec<Notice> {
        self.quiet_until.retain(|_, until| now < *until);
        let due: Vec<_> = self.groups.extract_if(.., |_, group| group.due <= now).collect();
        let mut notices = Vec::new();
        for (group_key, group) in due {
            let mut items = Vec::new();
            for key in group.keys {
                let Some(alert) = self.by_key.get_mut(&key) else { continue };
                if !alert.is_due() || alert.group_key() != group_key {
                    continue;
                }
                items.push(alert.item.clone());
                alert.item.was = Some(alert.item.as_notified());
                if alert.reason != NoticeReason::Finding {
                    self.by_key.remove(&key);
                }
                self.unsaved.insert(key);
            }
            for items in items.chunks(MAX_ITEMS) {
                notices.push(Notice {
                    id: short_hash(&(now, items)),
                    at: now,
                    reason: group_key.reason,
                    title: title(&group_key, items),
                    items: items.to_vec(),
                });
                self.quiet_until.insert(group_key.clone(), after(now, rules.group_interval));
            }
        }
        notices
    }
}

fn title(group: &GroupKey, items: &[NoticeItem]) -> String {
    let GroupKey { reason, policy, verdict, provider, place, .. } = group;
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
    let place = place.as_ref().map(|place| format!(", {place}")).unwrap_or_default();
    format!("{what}: {who} ({provider}{place}; {policy})")
}
