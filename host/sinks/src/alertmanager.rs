//! Alerts for Alertmanager's API v2. Its templates paste text into chat, so a plugin's text is sanitized here.

use std::collections::HashSet;
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use reqwest::Url;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use unwedge_input::{BoundedDuration, Invalid, OneOrMany, OrDefault, unless_null};
use unwedge_model::{LastNotified, Notice, NoticeItem, NoticeReason, SubjectRef};
use unwedge_net::{Credential, is_private};

use crate::address::Address;
use crate::error::SinkError;
use crate::kind::{Post, Reminder, Reminders, SinkKind};
use crate::text::{next_steps, sanitize, severity};

const ALERTS_PATH: &str = "/api/v2/alerts";
const ALERTS_PER_POST: usize = 500;
/// An alert lasts this many intervals, as in Prometheus, so that it survives three lost reminders.
const REPEATS: u32 = 4;
/// unwedge cannot know when a person has dealt with a plan, so its alert ends after a fixed time.
const PLAN_ALERT_LASTS: Duration = Duration::from_hours(4);

#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Config {
    /// Each replica, or a name that resolves to all of them.
    url: OneOrMany<Address>,
    #[serde(default, deserialize_with = "unless_null")]
    token: Option<Credential>,
    repeat: Option<BoundedDuration>,
    /// Whether to keep the alert UnwedgeWatchdog firing, for a dead man's switch.
    #[serde(default)]
    heartbeat: bool,
}

impl Config {
    fn posts_of(&self, alerts: &[Value]) -> Result<Vec<Post>, SinkError> {
        let token = self.token.as_ref().map(Credential::value).transpose()?;
        let headers = Vec::from_iter(token.map(|token| ("authorization", format!("Bearer {token}"))));
        Ok(alerts.chunks(ALERTS_PER_POST).map(|some| Post { headers: headers.clone(), ..json!(some).into() }).collect())
    }
}

impl SinkKind for Config {
    fn check(&self) -> Result<(), Invalid> {
        if self.url.is_empty() {
            return Err(Invalid::blank().under("url"));
        }
        if self.token.is_some() && self.url.iter().any(|url| matches!(url, Address::Plain(url) if !is_private(url))) {
            let invalid = Invalid::new("would carry the token in the clear", "use https, or leave `token` out");
            return Err(invalid.under("url"));
        }
        Ok(())
    }

    fn urls(&self) -> Result<Vec<Url>, SinkError> {
        let with_path = |address: &Address| {
            let mut url = address.url()?;
            url.set_path(&format!("{}{ALERTS_PATH}", url.path().trim_end_matches('/').trim_end_matches(ALERTS_PATH)));
            Ok(url)
        };
        self.url.iter().map(with_path).collect()
    }

    fn has_replicas(&self) -> bool {
        true
    }

    fn credential(&self) -> Option<&Credential> {
        self.token.as_ref()
    }

    fn posts(&self, notice: &Notice, now: Timestamp) -> Result<Vec<Post>, SinkError> {
        let lasts = if notice.reason == NoticeReason::Finding { self.interval() * REPEATS } else { PLAN_ALERT_LASTS };
        // The verdict is a label, so a change of it ends one alert and begins another.
        let begun = notice.items.iter().filter(|_| notice.reason != NoticeReason::Recovery);
        let begun = begun.map(|item| firing(notice.reason, item, lasts, now));
        self.posts_of(&ended(notice, now).chain(begun).collect::<Vec<_>>())
    }

    fn reminders(&self) -> Option<&dyn Reminders> {
        Some(self)
    }
}

impl Reminders for Config {
    fn interval(&self) -> Duration {
        self.repeat.or_default_to(Duration::from_mins(1))
    }

    fn reminder(&self, reminder: &Reminder<'_>, now: Timestamp) -> Result<Vec<Post>, SinkError> {
        let lasts = self.interval() * REPEATS;
        let mut alerts: Vec<_> =
            reminder.firing.iter().map(|item| firing(NoticeReason::Finding, item, lasts, now)).collect();
        let active: HashSet<_> = alerts.iter().map(|alert| alert["labels"].to_string()).collect();
        // A replica that was down has missed these. An alert that has begun again since must not be ended.
        for notice in reminder.recent {
            alerts.extend(ended(notice, now).filter(|alert| !active.contains(&alert["labels"].to_string())));
            let of_plans = notice.items.iter().filter(|item| item.plan.is_some());
            alerts.extend(of_plans.map(|item| firing(notice.reason, item, PLAN_ALERT_LASTS, now)));
        }
        if self.heartbeat && reminder.is_ready {
            alerts.push(json!({
                "labels": {"alertname": "UnwedgeWatchdog", "severity": "none"},
                "annotations": {"summary": "unwedge is running. This alert ends when it is not."},
                "endsAt": now + lasts,
            }));
        }
        self.posts_of(&alerts)
    }
}

/// As kube-state-metrics names them, since older Alertmanagers take only these characters.
fn label_name(key: &str) -> String {
    format!("label_{}", key.replace(|character: char| !character.is_ascii_alphanumeric(), "_"))
}

fn alert(
    reason: NoticeReason,
    item: &NoticeItem,
    LastNotified { verdict, code }: LastNotified,
    ends: Timestamp,
    now: Timestamp,
) -> Value {
    let name = match reason {
        NoticeReason::Approval => "UnwedgeApprovalWanted",
        NoticeReason::Attention => "UnwedgeNeedsAPerson",
        _ if item.subject.kind == SubjectRef::SOURCE => "UnwedgeSourceLost",
        _ => "UnwedgeFinding",
    };
    let subject = &item.subject;
    let labels = [
        ("alertname", Some(name)),
        ("severity", Some(severity(reason, item, verdict))),
        ("verdict", Some(verdict.name())),
        ("policy", Some(&item.policy)),
        ("code", Some(&code)),
        ("subject", Some(&subject.id)),
        ("provider", Some(&subject.provider)),
        ("kind", Some(&subject.kind)),
        ("name", Some(&subject.name)),
        ("region", subject.region.as_deref()),
        ("cluster", subject.cluster.as_deref()),
        ("source", Some(&subject.source)),
        ("namespace", subject.namespace.as_deref()),
        ("plan", item.plan.as_deref()),
    ];
    let set = labels.into_iter().filter_map(|(key, value)| Some((key.to_owned(), sanitize(value?, 600).into())));
    let set = set.chain(item.labels.iter().map(|(key, value)| (label_name(key), sanitize(value, 600).into())));
    // Alertmanager refuses an alert that starts after its end, or before 1970.
    let starts = item.since.filter(|since| (Timestamp::UNIX_EPOCH..ends.min(now)).contains(since));
    json!({
        "labels": set.filter(|(_, value): &(_, Value)| value != "").collect::<serde_json::Map<_, _>>(),
        "annotations": {
            "summary": sanitize(&format!("{}: {}", subject.full_name(), verdict.name()), 600),
            "description": sanitize(&item.message, 2000),
            "next": next_steps(item),
        },
        "startsAt": starts.unwrap_or(ends.min(now) - SignedDuration::from_millis(1)),
        "endsAt": ends,
    })
}

fn firing(reason: NoticeReason, item: &NoticeItem, lasts: Duration, now: Timestamp) -> Value {
    alert(reason, item, LastNotified { verdict: item.verdict, code: item.code.clone() }, now + lasts, now)
}

fn ended(notice: &Notice, now: Timestamp) -> impl Iterator<Item = Value> {
    notice.items.iter().filter_map(move |item| Some(alert(notice.reason, item, item.was.clone()?, notice.at, now)))
}
