//! Alerts for Alertmanager's API v2. Its templates paste text into chat, so a plugin's is defused here.

use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};
use unwedge_model::{LastNotified, Notice, NoticeItem, NoticeReason, Verdict};

use crate::{clip, defuse};

/// As in Prometheus: an alert outlasts three reminders that are lost.
const REPEATS: u32 = 4;
/// Nothing tells when a person has seen to a plan, so its alert simply ends.
const PLAN_ALERT_LASTS: Duration = Duration::from_hours(4);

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
    let set = labels.into_iter().filter_map(|(key, value)| Some((key.to_owned(), defuse(value?, 600).into())));
    let next: Vec<_> = item
        .next
        .iter()
        .map(|hint| format!("# {}\n{}", defuse(&hint.about, 1000), clip(&hint.command, 1000)).trim_end().to_owned())
        .collect();
    // It refuses an alert that starts after its end, or before 1970.
    let starts = item.since.filter(|since| (Timestamp::UNIX_EPOCH..ends.min(now)).contains(since));
    json!({
        "labels": set.filter(|(_, value): &(_, Value)| value != "").collect::<serde_json::Map<_, _>>(),
        "annotations": {
            "summary": defuse(&format!("{} {}: {}", subject.kind, subject.name, verdict.name()), 300),
            "description": defuse(&item.message, 2000),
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
pub(crate) fn of_notice(notice: &Notice, repeat: Duration, now: Timestamp) -> Vec<Value> {
    let lasts = if notice.reason == NoticeReason::Finding { repeat * REPEATS } else { PLAN_ALERT_LASTS };
    let ended =
        notice.items.iter().filter_map(|item| Some(alert(notice.reason, item, item.was.clone()?, notice.at, now)));
    let begun = notice.items.iter().filter(|_| notice.reason != NoticeReason::Recovery);
    ended.chain(begun.map(|item| firing(notice.reason, item, lasts, now))).collect()
}

pub(crate) fn of_holding(items: &[NoticeItem], repeat: Duration, now: Timestamp) -> Vec<Value> {
    items.iter().map(|item| firing(NoticeReason::Finding, item, repeat * REPEATS, now)).collect()
}
