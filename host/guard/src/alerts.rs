//! Turns changes of verdict, and plans that need a person, into notices. Alerts of one cause share a notice.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use unwedge_model::{Finding, Hint, Id, LastNotified, NoticeItem, NoticeReason, SubjectRef, Verdict};

use crate::notices::{Delivery, GroupKey, REROUTED};
use crate::plan::Plan;
use crate::routing::{AlertType, Audience, Route};
use crate::rules::Rules;
use crate::time::after;

/// Keeps a notice within what a sink accepts.
const MAX_ITEMS: usize = 500;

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
    /// The sinks whose `match` takes its subject.
    #[serde(default)]
    audience: Audience,
    /// The sinks that were sent `item.was`.
    #[serde(default)]
    told: Audience,
    /// Set on a recovery during a silence, which goes only to the sinks that need every end.
    #[serde(default)]
    is_quiet: bool,
}

/// What the host itself tells a person about a plan. It needs no grant.
pub(crate) struct PlanAlert<'a> {
    pub reason: NoticeReason,
    /// A plan has at most one alert for each topic.
    pub topic: &'a str,
    pub text: String,
    pub hints: Vec<Hint>,
}

/// The alerts that wait for one notice.
struct Group {
    due: Timestamp,
    keys: BTreeSet<AlertKey>,
}

impl Alert {
    fn new(key: AlertKey, reason: NoticeReason, item: NoticeItem, audience: Audience) -> Self {
        Self { key, reason, item, audience, told: Audience::default(), is_muted: false, is_quiet: false }
    }

    fn alert_type(&self) -> AlertType {
        match self.reason {
            NoticeReason::Approval => AlertType::Approval,
            NoticeReason::Attention => AlertType::Attention,
            _ if self.item.subject.kind == SubjectRef::SOURCE => AlertType::Source,
            _ => AlertType::Finding,
        }
    }

    /// Whether a sink is to have it as it is now. A fault that cannot be seen has not recovered, so a sink keeps that.
    fn is_for(&self, route: &Route) -> bool {
        let is_unseen =
            self.alert_type() == AlertType::Finding && matches!(self.item.verdict, Verdict::Unknown | Verdict::Error);
        self.reason != NoticeReason::Recovery
            && self.audience.has(&route.sink)
            && (route.takes(self.alert_type(), self.item.verdict) || (is_unseen && self.was_sent_to(route)))
    }

    /// An alert from a store that names no sinks went to all that there were, and none of those needed every end.
    fn was_sent_to(&self, route: &Route) -> bool {
        self.item.was.is_some() && self.told.has(&route.sink) && !(self.told.is_everyone() && route.needs_every_end)
    }

    fn is_news(&self) -> bool {
        self.reason != NoticeReason::Finding || self.item.was != Some(self.item.as_notified())
    }

    fn is_due(&self, routes: &[Route]) -> bool {
        !self.is_muted && (self.is_news() || routes.iter().any(|route| self.is_for(route) != self.was_sent_to(route)))
    }

    /// What one sink has to be sent. One that no longer takes the alert is told that it has ended.
    fn item_for(&self, route: &Route) -> Option<(NoticeReason, NoticeItem)> {
        match (self.is_for(route), self.was_sent_to(route)) {
            (true, false) => Some((self.reason, NoticeItem { was: None, ..self.item.clone() })),
            (true, true) if self.is_news() => Some((self.reason, self.item.clone())),
            (false, true) if self.reason != NoticeReason::Recovery && !self.is_news() => {
                let message = "It still holds, and this sink no longer takes it.".into();
                Some((NoticeReason::Recovery, NoticeItem { code: REROUTED.into(), message, ..self.item.clone() }))
            }
            (false, true) if !self.is_quiet || route.needs_every_end => {
                Some((NoticeReason::Recovery, self.item.clone()))
            }
            _ => None,
        }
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
            source: subject.source.to_string(),
            provider: subject.provider.to_string(),
            place: subject.region.clone().or(subject.cluster.clone()).as_deref().map(Into::into),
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
        if alert.is_due(&rules.routes) {
            let group_key = alert.group_key();
            let mut due = after(now, rules.group_wait);
            if alert.reason != NoticeReason::Attention
                && let Some(&quiet_until) = self.quiet_until.get(&group_key)
            {
                due = due.max(quiet_until);
            }
            if alert.alert_type() == AlertType::Source && alert.item.was.is_none() {
                // Each loss has a grace of its own, in place of the wait for others.
                due = after(alert.item.since.unwrap_or(now), rules.source_grace).max(now);
                self.groups.remove(&group_key);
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

    pub fn raise(&mut self, item: NoticeItem, audience: Audience, rules: &Rules, now: Timestamp) {
        let key = AlertKey { subject: item.subject.id.clone(), name: item.policy.clone() };
        let earlier = self.by_key.get(&key);
        let item = NoticeItem { was: earlier.and_then(|alert| alert.item.was.clone()), ..item };
        let told = earlier.map(|alert| alert.told.clone()).unwrap_or_default();
        self.put(Alert { told, ..Alert::new(key, NoticeReason::Finding, item, audience) }, rules, now);
    }

    pub fn raise_for_plan(&mut self, plan: &Plan, alert: PlanAlert<'_>, rules: &Rules, now: Timestamp) {
        let PlanAlert { reason, topic, text, hints } = alert;
        let proposal = &plan.proposal;
        let message = format!("Plan {}, to {} {}. {text}", plan.id, proposal.verb, proposal.target.full_name());
        let finding =
            Finding { evidence: proposal.evidence.clone(), ..Finding::new(proposal.verdict, &proposal.code, message) };
        let item = NoticeItem::of(proposal.subject.clone(), &proposal.author.policy, &finding, hints);
        let item = NoticeItem { plan: Some(plan.id.clone()), since: Some(now), labels: plan.labels.clone(), ..item };
        self.put(Alert::new(AlertKey::of_plan(plan, topic), reason, item, plan.audience.clone()), rules, now);
    }

    /// Ends an alert. A recovery is sent only if the alert itself was.
    pub fn resolve(&mut self, key: &AlertKey, finding: &Finding, rules: &Rules, now: Timestamp) {
        let Some(sent) = self.by_key.get(key).filter(|alert| alert.item.was.is_some()) else {
            self.remove(key);
            return;
        };
        let item = NoticeItem::of(sent.item.subject.clone(), &key.name, finding, Vec::new());
        let item = NoticeItem { was: sent.item.was.clone(), labels: sent.item.labels.clone(), ..item };
        self.put(Alert { reason: NoticeReason::Recovery, item, is_muted: false, ..sent.clone() }, rules, now);
    }

    /// Ends an alert during a silence.
    pub fn resolve_quietly(&mut self, key: &AlertKey, finding: &Finding, rules: &Rules, now: Timestamp) {
        let is_awaited =
            |alert: &Alert| rules.routes.iter().any(|route| route.needs_every_end && alert.was_sent_to(route));
        match self.by_key.get_mut(key).filter(|alert| is_awaited(alert)) {
            Some(alert) => {
                alert.is_quiet = true;
                self.resolve(key, finding, rules, now);
            }
            None => _ = self.remove(key),
        }
    }

    pub fn mute(&mut self, key: &AlertKey) {
        if let Some(alert) = self.by_key.get_mut(key)
            && !alert.is_muted
        {
            alert.is_muted = true;
            self.unsaved.insert(key.clone());
        }
    }

    /// The alerts that a sink was sent and that still hold, each with the verdict and code that were sent.
    pub fn firing(&self, route: &Route) -> impl Iterator<Item = NoticeItem> {
        let sent = self.by_key.values().filter(|alert| !alert.is_muted && !alert.is_quiet && alert.was_sent_to(route));
        sent.filter_map(|Alert { item, .. }| {
            let LastNotified { verdict, code } = item.was.clone()?;
            Some(NoticeItem { verdict, code, was: None, ..item.clone() })
        })
    }

    /// The sinks that take an alert. `None` if there is no such alert, it is silenced, or there is no sink at all.
    pub fn sinks_of(&self, key: &AlertKey, routes: &[Route]) -> Option<Vec<String>> {
        let alert = self.by_key.get(key).filter(|alert| alert.reason == NoticeReason::Finding && !alert.is_muted)?;
        let sinks = routes.iter().filter(|route| alert.is_for(route)).map(|route| route.sink.clone());
        (!routes.is_empty()).then(|| sinks.collect())
    }

    /// When the fault of an alert that has not ended began.
    pub fn since(&self, key: &AlertKey) -> Option<Timestamp> {
        self.by_key.get(key).filter(|_| self.is_open(key))?.item.since
    }

    /// Whether there is such an alert, and it has not ended.
    pub fn is_open(&self, key: &AlertKey) -> bool {
        self.by_key.get(key).is_some_and(|alert| alert.reason != NoticeReason::Recovery)
    }

    pub fn keys(&self) -> impl Iterator<Item = &AlertKey> {
        self.by_key.keys()
    }

    pub fn next_deadline(&self) -> Option<Timestamp> {
        self.groups.values().map(|group| group.due).min()
    }

    /// Makes the notices that are due.
    pub fn flush(&mut self, rules: &Rules, now: Timestamp) -> Vec<Delivery> {
        self.quiet_until.retain(|_, until| now < *until);
        let due: Vec<_> = self.groups.extract_if(.., |_, group| group.due <= now).collect();
        let mut deliveries = Vec::new();
        for (group_key, group) in due {
            let mut alerts = Vec::new();
            for key in group.keys {
                let Some(alert) = self.by_key.get_mut(&key) else { continue };
                if !alert.is_due(&rules.routes) || alert.group_key() != group_key {
                    continue;
                }
                alerts.push(alert.clone());
                alert.told = rules.routes.iter().filter(|route| alert.is_for(route)).collect();
                alert.item.was = Some(alert.item.as_notified());
                if alert.reason != NoticeReason::Finding {
                    self.by_key.remove(&key);
                }
                self.unsaved.insert(key);
            }
            for alerts in alerts.chunks(MAX_ITEMS) {
                let items = alerts.iter().map(|alert| alert.item.clone()).collect();
                let mut delivery = Delivery::new(&group_key, items, now);
                for route in &rules.routes {
                    delivery.add(&route.sink, &group_key, alerts.iter().filter_map(|alert| alert.item_for(route)));
                }
                deliveries.push(delivery);
                self.quiet_until.insert(group_key.clone(), after(now, rules.group_interval));
            }
        }
        deliveries
    }
}
