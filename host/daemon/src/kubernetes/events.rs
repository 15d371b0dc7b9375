//! Writes a Kubernetes Event for each change of verdict that begins or ends an alarm.

use k8s_openapi::api::core::v1::{Event, EventSource, ObjectReference};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use k8s_openapi::jiff::Timestamp;
use kube::api::{Api, ObjectMeta};
use unwedge_engine::TimelineEvent;
use unwedge_model::{Subject, Verdict};
use unwedge_net::Failure;
use unwedge_providers::{Admitted, REPORTER, admitted};
use unwedge_registry::Digest;

use super::cluster::{Cluster, MOST_WRITES};
use crate::local_cluster::post_params;
use crate::state::{Command, Handle, VerdictChange};

/// The object that a subject stands for.
pub fn object_reference(subject: &Subject, kinds: &[Admitted]) -> Option<ObjectReference> {
    let (api_version, kind) = match subject.resource.as_deref()? {
        "nodes" => ("v1", "Node"),
        resource => {
            let known = kinds.iter().find(|known| known.resource == resource)?;
            (known.api_version, known.kind.as_str())
        }
    };
    Some(ObjectReference {
        api_version: Some(api_version.into()),
        kind: Some(kind.into()),
        name: Some(subject.name.to_string()),
        namespace: subject.namespace.as_deref().map(Into::into),
        uid: subject.uid.as_deref().map(Into::into),
        ..ObjectReference::default()
    })
}

fn event(VerdictChange { entry, subject }: &VerdictChange, kinds: &[Admitted]) -> Option<Event> {
    let TimelineEvent::Verdict { policy, finding } = &entry.what else { return None };
    let verdict = finding.verdict.name();
    let at = Timestamp::from_second(entry.at.as_second()).ok()?;
    // The name is the same on a second try, so an Event whose response was lost is not created twice.
    let hash = Digest::of(format!("{} {policy} {}", subject.id, entry.at).as_bytes());
    Some(Event {
        metadata: ObjectMeta {
            name: Some(format!("unwedge.{}", &hash.hex()[..24])),
            namespace: Some(subject.namespace.as_deref().unwrap_or("default").into()),
            ..ObjectMeta::default()
        },
        involved_object: object_reference(subject, kinds)?,
        type_: Some(if finding.verdict > Verdict::Unknown { "Warning" } else { "Normal" }.into()),
        reason: Some(verdict[..1].to_uppercase() + &verdict[1..]),
        message: Some(format!("{policy}: {:.900}", finding.in_full())),
        first_timestamp: Some(Time(at)),
        last_timestamp: Some(Time(at)),
        count: Some(1),
        source: Some(EventSource { component: Some("unwedge".into()), host: None }),
        reporting_component: Some(REPORTER.into()),
        ..Event::default()
    })
}

async fn create(cluster: &Cluster, event: &Event) -> Result<(), Failure> {
    let namespace = event.metadata.namespace.as_deref().unwrap_or_default();
    let api = Api::<Event>::namespaced(cluster.client.connect().await?, namespace);
    cluster.client.write(api.create(&post_params(), event)).await?;
    Ok(())
}

/// Whether the server would refuse the same request again.
fn is_permanent(failure: &Failure) -> bool {
    failure.status.is_some_and(|status| status.is_client_error()) && !failure.is_any(&[401, 408, 429])
}

pub async fn write(cluster: &Cluster, state: &Handle) -> anyhow::Result<Result<(), Failure>> {
    let kinds = state.read(|state| admitted(&state.mappings)).await?;
    let mut writes = 0;
    while writes < MOST_WRITES {
        let Some(change) = state.call(Command::TakeVerdictChange).await? else { break };
        let Some(event) = event(&change, &kinds) else { continue };
        writes += 1;
        if let Err(failure) = create(cluster, &event).await {
            if is_permanent(&failure) {
                // An Event that is refused must not hold up the rest.
                state.send(Command::CountDroppedEvent).await?;
            } else {
                state.send(Command::ReturnVerdictChange(change.into())).await?;
            }
            return Ok(Err(failure));
        }
    }
    Ok(Ok(()))
}
