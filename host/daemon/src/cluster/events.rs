//! Kubernetes Events, for each change of verdict that begins or ends an alarm.

use std::collections::{HashSet, VecDeque};
use std::sync::Arc;

use serde_json::{Value, json};
use unwedge_engine::{TimelineEntry, TimelineEvent};
use unwedge_model::{Id, Subject, Verdict, source_of};
use unwedge_providers::{Admitted, REPORTER, admitted};
use unwedge_registry::Digest;
use unwedge_sources::Write;

use super::Cluster;
use super::publish::MOST_WRITES;
use crate::core::{DaemonState, Handle};

/// Beyond it the oldest are dropped, and counted.
const BACKLOG: usize = 1000;

/// The changes in the daemon's own cluster that have yet to be written.
#[derive(Default)]
pub struct EventQueue {
    pub source: Option<String>,
    queue: VecDeque<TimelineEntry>,
    alarms: HashSet<(Id, Arc<str>)>,
    has_recalled: bool,
    pub dropped: u64,
}

impl EventQueue {
    pub fn hear(&mut self, entry: &TimelineEntry) {
        let id = &entry.subject.id;
        match &entry.what {
            _ if self.source.as_deref() != Some(source_of(id)) => {}
            TimelineEvent::Gone => self.alarms.retain(|(other, _)| other != id),
            // A lost source would have every object say so.
            TimelineEvent::Verdict { finding, .. } if finding.verdict == Verdict::Unknown => {}
            TimelineEvent::Verdict { policy, finding } => {
                let is_alarm = finding.verdict > Verdict::Unknown;
                if self.alarms.remove(&(id.clone(), policy.clone())) | is_alarm {
                    self.alarms.extend(is_alarm.then(|| (id.clone(), policy.clone())));
                    self.queue.push_back(entry.clone());
                    self.dropped += u64::from(self.queue.len() > BACKLOG && self.queue.pop_front().is_some());
                }
            }
            _ => {}
        }
    }
}

/// The object that a subject stands for.
pub fn reference(subject: &Subject, known: &[Admitted]) -> Option<Value> {
    let (api_version, kind) = match subject.resource.as_deref()? {
        "nodes" => ("v1", "Node"),
        resource => known.iter().find(|it| it.resource == resource).map(|it| (it.api_version, it.kind.as_str()))?,
    };
    let mut reference = json!({"apiVersion": api_version, "kind": kind, "name": subject.name, "namespace": subject.namespace, "uid": subject.uid});
    reference.as_object_mut()?.retain(|_, value| !value.is_null());
    Some(reference)
}

fn event(entry: &TimelineEntry, core: &DaemonState, known: &[Admitted]) -> Option<Value> {
    let (TimelineEvent::Verdict { policy, finding }, graph) = (&entry.what, core.pipeline.engine.graph()) else {
        return None;
    };
    let subject = &graph[graph.find(&entry.subject.id)?];
    let (word, at) = (finding.verdict.name(), format!("{:.0}", entry.at));
    // The same on a second try, so that one whose answer was lost is not made twice.
    let hash = Digest::of(format!("{} {policy} {}", subject.id, entry.at).as_bytes());
    Some(json!({
        "metadata": {"name": format!("unwedge.{}", &hash.hex()[..24]), "namespace": subject.namespace.as_deref().unwrap_or("default")},
        "involvedObject": reference(subject, known)?,
        "type": if finding.verdict > Verdict::Unknown { "Warning" } else { "Normal" },
        "reason": word[..1].to_uppercase() + &word[1..],
        "message": format!("{policy}: {:.900}", finding.in_full()),
        "firstTimestamp": at, "lastTimestamp": at, "count": 1, "source": {"component": "unwedge"}, "reportingComponent": REPORTER,
    }))
}

/// An alarm that outlasts a restart is no change, but its end is one.
fn recall_alarms(core: &mut DaemonState) {
    let engine = &core.pipeline.engine;
    for (index, subject) in engine.graph().iter() {
        let alarms = engine.findings(index).iter().filter(|(_, finding)| finding.verdict > Verdict::Unknown);
        core.event_queue.alarms.extend(alarms.map(|(policy, _)| (subject.id.clone(), policy.clone())));
    }
    core.event_queue.has_recalled = core.unready().is_none();
}

pub async fn send(cluster: &Cluster, core: &Handle) -> anyhow::Result<Result<(), String>> {
    core.ask(|core| (!core.event_queue.has_recalled).then(|| recall_alarms(core))).await?;
    for _ in 0..MOST_WRITES {
        let next = |core: &mut DaemonState| {
            let known = admitted(&core.mappings);
            let mut next = std::iter::from_fn(|| {
                core.event_queue.queue.pop_front().map(|entry| (event(&entry, core, &known), entry))
            });
            next.find_map(|(event, entry)| Some((event?, entry)))
        };
        let Some((event, entry)) = core.ask(next).await? else { break };
        let path = format!("/api/v1/namespaces/{}/events", event["metadata"]["namespace"].as_str().unwrap_or_default());
        if let Err(why) = cluster.home.write(Write::Create, &path, &event).await {
            // One that is refused must not hold up the rest.
            let is_refused =
                why.starts_with("answered 4") && !["401", "408", "429"].iter().any(|it| why[9..].starts_with(it));
            core.ask(
                move |core| {
                    if is_refused { core.event_queue.dropped += 1 } else { core.event_queue.queue.push_front(entry) }
                },
            )
            .await?;
            return Ok(Err(why));
        }
    }
    Ok(Ok(()))
}
