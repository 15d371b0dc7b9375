//! Alerts for Alertmanager's API v2. Its templates paste text into chat, so a plugin's text is sanitized here.

use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use reqwest::{RequestBuilder, Url};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use unwedge_input::{BoundedDuration, Invalid, OrDefault, unless_null};
use unwedge_model::{LastNotified, Notice, NoticeItem, NoticeReason, Verdict};
use unwedge_net::{Credential, is_private};

use crate::address::Address;
use crate::error::SinkError;
use crate::kind::{Reminders, SinkKind};
use crate::text::{clip, sanitize};

const ALERTS_PATH: &str = "/api/v2/alerts";
/// An alert lasts this many intervals, as in Prometheus, so that it survives three lost reminders.
const REPEATS: u32 = 4;
/// unwedge cannot know when a person has dealt with a plan, so its alert ends after a fixed time.
const PLAN_ALERT_LASTS: Duration = Duration::from_hours(4);

#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Config {
    url: Address,
    #[serde(default, deserialize_with = "unless_null")]
    token: Option<Credential>,
    repeat: Option<BoundedDuration>,
}

impl Config {
    fn with_alerts(&self, mut post: RequestBuilder, alerts: &[Value]) -> Result<RequestBuilder, SinkError> {
        if let Some(token) = &self.token {
            post = post.bearer_auth(token.value()?);
        }
        Ok(post.json(alerts))
    }
}

impl SinkKind for Config {
    fn check(&self) -> Result<(), Invalid> {
        if self.token.is_some() && matches!(&self.url, Address::Plain(url) if !is_private(url)) {
            let invalid = Invalid::new("would carry the token in the clear", "use https, or leave `token` out");
            return Err(invalid.under("url"));
        }
        Ok(())
    }

    fn url(&self) -> Result<Url, SinkError> {
        let mut url = self.url.url()?;
        url.set_path(&format!("{}{ALERTS_PATH}", url.path().trim_end_matches('/').trim_end_matches(ALERTS_PATH)));
        Ok(url)
    }

    fn credential(&self) -> Option<&Credential> {
        self.token.as_ref()
    }

    fn request(&self, post: RequestBuilder, notice: &Notice, now: Timestamp) -> Result<RequestBuilder, SinkError> {
        self.with_alerts(post, &alerts_of(notice, self.interval(), now))
    }

    fn reminders(&self) -> Option<&dyn Reminders> {
        Some(self)
    }
}

impl Reminders for Config {
    fn interval(&self) -> Duration {
        self.repeat.or_default_to(Duration::from_mins(1))
    }

    fn reminder(
        &self,
        post: RequestBuilder,
        items: &[NoticeItem],
        now: Timestamp,
    ) -> Result<RequestBuilder, SinkError> {
        let lasts = self.interval() * REPEATS;
        let alerts: Vec<_> = items.iter().map(|item| firing(NoticeReason::Finding, item, lasts, now)).collect();
        self.with_alerts(post, &alerts)
    }
}

fn alert(
    reason: NoticeReason,
    item: &NoticeItem,
    LastNotified { verdict, code }: LastNotified,
    ends: Timestamp,
    now: Timestamp,
) -> Value {
    let (name, severity) = match (reason, verdict) {
        (NoticeReason::Approval, _) => ("UnwedgeApprovalWanted", "info"),
        (NoticeReason::Attention, _) => ("UnwedgeNeedsAPerson", "critical"),
        (_, Verdict::Wedged | Verdict::Reject) => ("UnwedgeFinding", "critical"),
        _ => ("UnwedgeFinding", "warning"),
    };
    let subject = &item.subject;
    let labels = [
        ("alertname", Some(name)),
        ("severity", Some(severity)),
        ("verdict", Some(verdict.name())),
        ("policy", Some(&item.policy)),
        ("code", Some(&code)),
        ("subject", Some(&subject.id)),
        ("provider", Some(&subject.provider)),
        ("kind", Some(&subject.kind)),
        ("name", Some(&subject.name)),
        ("region", subject.region.as_deref()),
        ("cluster", subject.cluster.as_deref()),
        ("plan", item.plan.as_deref()),
    ];
    let set = labels.into_iter().filter_map(|(key, value)| Some((key.to_owned(), sanitize(value?, 600).into())));
    let next: Vec<_> = item
        .next
        .iter()
        .map(|hint| format!("# {}\n{}", sanitize(&hint.about, 1000), clip(&hint.command, 1000)).trim_end().to_owned())
        .collect();
    // Alertmanager refuses an alert that starts after its end, or before 1970.
    let starts = item.since.filter(|since| (Timestamp::UNIX_EPOCH..ends.min(now)).contains(since));
    json!({
        "labels": set.filter(|(_, value): &(_, Value)| value != "").collect::<serde_json::Map<_, _>>(),
        "annotations": {
            "summary": sanitize(&format!("{} {}: {}", subject.kind, subject.name, verdict.name()), 300),
            "description": sanitize(&item.message, 2000),
            "next": next.join("\n").replace('<', "‹").replace('@', "＠").replace("](", "] ("),
        },
        "startsAt": starts.unwrap_or(ends.min(now) - SignedDuration::from_millis(1)),
        "endsAt": ends,
    })
}

fn firing(reason: NoticeReason, item: &NoticeItem, lasts: Duration, now: Timestamp) -> Value {
    alert(reason, item, LastNotified { verdict: item.verdict, code: item.code.clone() }, now + lasts, now)
}

/// The verdict is a label, so a change of it ends one alert and begins another.
fn alerts_of(notice: &Notice, repeat: Duration, now: Timestamp) -> Vec<Value> {
    let lasts = if notice.reason == NoticeReason::Finding { repeat * REPEATS } else { PLAN_ALERT_LASTS };
    let ended =
        notice.items.iter().filter_map(|item| Some(alert(notice.reason, item, item.was.clone()?, notice.at, now)));
    let begun = notice.items.iter().filter(|_| notice.reason != NoticeReason::Recovery);
    ended.chain(begun.map(|item| firing(notice.reason, item, lasts, now))).collect()
}
