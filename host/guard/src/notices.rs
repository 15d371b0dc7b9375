//! Makes the notice of a group of alerts, and each sink's part of it.

use jiff::Timestamp;
use unwedge_model::{FILES, Notice, NoticeItem, NoticeReason, SubjectRef, Text, Verdict};

use crate::hash::short_hash;

// The codes of an alert that ends although its subject has not recovered.
pub(crate) const GONE: &str = "gone";
pub(crate) const UNWATCHED: &str = "unwatched";
pub(crate) const WITHDRAWN: &str = "withdrawn";
pub(crate) const REROUTED: &str = "rerouted";

/// What the alerts of one notice have in common. Notices that are due together go out in the order of these fields.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct GroupKey {
    pub reason: NoticeReason,
    pub policy: String,
    pub verdict: Verdict,
    pub code: String,
    pub source: String,
    pub provider: String,
    /// The region, or else the cluster.
    pub place: Option<String>,
}

#[derive(Debug)]
pub struct Delivery {
    /// With every item, for the ledger and the log.
    pub notice: Notice,
    /// What each sink is sent.
    pub parts: Vec<(String, Notice)>,
}

impl Delivery {
    pub(crate) fn new(group: &GroupKey, items: Vec<NoticeItem>, at: Timestamp) -> Self {
        let title = title(group, group.reason, &items);
        Self {
            notice: Notice { id: short_hash(&(at, &items)), at, reason: group.reason, title, items },
            parts: Vec::new(),
        }
    }

    pub(crate) fn add(
        &mut self,
        sink: &str,
        group: &GroupKey,
        items: impl Iterator<Item = (NoticeReason, NoticeItem)>,
    ) {
        let (usual, ended): (Vec<_>, Vec<_>) = items.partition(|(reason, _)| *reason == group.reason);
        for (reason, items) in [(NoticeReason::Recovery, ended), (group.reason, usual)] {
            let items: Vec<_> = items.into_iter().map(|(_, item)| item).collect();
            if !items.is_empty() {
                // A receiver that serves two sinks drops a repeated id, so only equal notices may share one.
                let id = short_hash(&(self.notice.at, &items)) + if reason == group.reason { "" } else { "e" };
                let title = title(group, reason, &items);
                self.parts.push((sink.into(), Notice { id, at: self.notice.at, reason, title, items }));
            }
        }
    }
}

fn title(group: &GroupKey, reason: NoticeReason, items: &[NoticeItem]) -> String {
    let GroupKey { policy, source, provider, .. } = group;
    let Some(first) = items.first() else { return String::new() };
    let all_are = |code| items.iter().all(|item| item.code == code);
    let was = first.was.as_ref().map_or(group.verdict, |was| was.verdict).name();
    let is_source = first.subject.kind == SubjectRef::SOURCE;
    let what = match reason {
        NoticeReason::Finding if is_source => "LOST".into(),
        NoticeReason::Finding => group.verdict.name().to_uppercase(),
        NoticeReason::Recovery if all_are(UNWATCHED) => "No longer watched".into(),
        NoticeReason::Recovery if all_are(REROUTED) => "No longer sent here".into(),
        NoticeReason::Recovery if is_source => "Back".into(),
        NoticeReason::Recovery if all_are(WITHDRAWN) => format!("No longer reported as {was}"),
        NoticeReason::Recovery if all_are(GONE) => format!("Deleted while {was}"),
        NoticeReason::Recovery => format!("No longer {was}"),
        NoticeReason::Approval => "Approval wanted".into(),
        NoticeReason::Attention => "Needs a person".into(),
    };
    if is_source {
        return format!("{what}: source {source}");
    }
    let kind = items.iter().map(|item| &*item.subject.kind).reduce(|a, b| if a == b { a } else { "subject" });
    let who = match items {
        [one] => format!("{} {}", one.subject.kind, one.subject.name),
        [NoticeItem { plan: Some(_), .. }, ..] => format!("{} plans", items.len()),
        _ => format!("{} {}s", items.len(), kind.unwrap_or_default()),
    };
    let shared = |part: fn(&SubjectRef) -> &Option<Text>| {
        part(&first.subject).as_deref().filter(|_| items.iter().all(|item| part(&item.subject) == part(&first.subject)))
    };
    let cluster =
        shared(|subject| &subject.cluster).filter(|name| *name != source && !who.ends_with(&format!(" {name}")));
    let parts = [
        ("", Some(&**provider)),
        ("", shared(|subject| &subject.region)),
        ("source ", Some(&**source).filter(|name| *name != FILES)),
        ("cluster ", cluster),
        ("namespace ", shared(|subject| &subject.namespace)),
    ];
    let place: Vec<_> = parts.into_iter().filter_map(|(word, name)| Some(format!("{word}{}", name?))).collect();
    format!("{what}: {who} ({}; {policy})", place.join(", "))
}
