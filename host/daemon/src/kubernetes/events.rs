//! Kubernetes Events, for each change of verdict that begins or ends an alarm.

use serde_json::{Value, json};
use unwedge_engine::TimelineEvent;
use unwedge_model::{Subject, Verdict};
use unwedge_providers::{Admitted, REPORTER, admitted};
use unwedge_registry::Digest;
use unwedge_sources::Write;

use super::cluster::{Cluster, MOST_WRITES};
use crate::state::{Command, Handle, VerdictChange};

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

fn event(VerdictChange { entry, subject }: &VerdictChange, known: &[Admitted]) -> Option<Value> {
    let TimelineEvent::Verdict { policy, finding } = &entry.what else { return None };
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

pub async fn send(cluster: &Cluster, state: &Handle) -> anyhow::Result<Result<(), String>> {
    let known = state.read(|state| admitted(&state.mappings)).await?;
    let mut writes = 0;
    while writes < MOST_WRITES {
        let Some(change) = state.call(Command::TakeVerdictChange).await? else { break };
        let Some(event) = event(&change, &known) else { continue };
        writes += 1;
        let path = format!("/api/v1/namespaces/{}/events", event["metadata"]["namespace"].as_str().unwrap_or_default());
        if let Err(why) = cluster.home.write(Write::Create, &path, &event).await {
            // One that is refused must not hold up the rest.
            let is_refused =
                why.starts_with("answered 4") && !["401", "408", "429"].iter().any(|it| why[9..].starts_with(it));
            state
                .send(if is_refused { Command::CountDroppedEvent } else { Command::ReturnVerdictChange(change.into()) })
                .await?;
            return Ok(Err(why));
        }
    }
    Ok(Ok(()))
}
