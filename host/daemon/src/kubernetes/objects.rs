//! Follows the Policy, Mapping and Catalog objects, and words their status.

use std::path::PathBuf;
use std::time::Duration;

use jiff::Timestamp;
use serde_json::{Value, json};
use unwedge_input::{API_VERSION, Diagnostic};
use unwedge_loader::object_path;

use super::cluster::{Cluster, Object, Objects};
use crate::state::{Handle, Part};

const KINDS: [(&str, &str); 3] = [("policies", "Policy"), ("mappings", "Mapping"), ("catalogs", "Catalog")];
const RELIST_AFTER: Duration = Duration::from_secs(30);
const RETRY_AFTER: Duration = Duration::from_secs(3);
/// Many objects that are applied together are listed once.
const PACE: Duration = Duration::from_millis(200);

fn read(item: &Value, (plural, kind): (&str, &str)) -> Option<(PathBuf, Object)> {
    let (namespace, name) = (item["metadata"]["namespace"].as_str()?, item["metadata"]["name"].as_str()?);
    let manifest = json!({"apiVersion": API_VERSION, "kind": kind, "metadata": {"name": name}, "spec": item["spec"]});
    let object = Object {
        manifest: manifest.to_string().into_bytes().into(),
        generation: item["metadata"]["generation"].as_i64()?,
        url: format!("/apis/{API_VERSION}/namespaces/{namespace}/{plural}/{name}"),
        status: item["status"].clone(),
    };
    Some((object_path(namespace, plural, name), object))
}

/// Lists each kind, and gives each collection that is there with its version.
async fn list(cluster: &Cluster) -> Result<Vec<(String, String)>, String> {
    let (mut objects, mut places) = (Objects::new(), Vec::new());
    // A right is checked before a kind is looked for, so one with no CRD must not be asked for.
    let served = cluster.home.get(&format!("/apis/{API_VERSION}")).await?.unwrap_or_default();
    let is_served = |plural: &str| served["resources"].as_array().into_iter().flatten().any(|it| it["name"] == plural);
    for kind in KINDS.into_iter().filter(|kind| is_served(kind.0)) {
        let path = format!("/apis/{API_VERSION}/{}", kind.0);
        let Some(list) = cluster.home.get(&path).await? else { continue };
        objects.extend(list["items"].as_array().into_iter().flatten().filter_map(|item| read(item, kind)));
        places.push((path, list["metadata"]["resourceVersion"].as_str().unwrap_or_default().to_owned()));
    }
    // A new status is no reason for a reload.
    let specs =
        |all: &Objects| Vec::from_iter(all.iter().map(|(path, it)| (path.clone(), it.generation, it.manifest.clone())));
    cluster.objects.send_if_modified(|known| known.replace(objects).as_ref().map(specs) != known.as_ref().map(specs));
    Ok(places)
}

/// While they cannot be listed, the last ones keep running.
pub async fn follow(cluster: &Cluster, state: &Handle) -> anyhow::Result<()> {
    loop {
        let listed = list(cluster).await;
        state.report(Part::Objects, "Policy objects", listed.clone().map(drop)).await?;
        let places = listed.unwrap_or_default();
        let watches = places.iter().map(|(path, version)| Box::pin(cluster.home.changed(path, version, RELIST_AFTER)));
        let has_changed = !places.is_empty() && futures_util::future::select_all(watches).await.0.is_ok();
        tokio::time::sleep(if has_changed { PACE } else { RETRY_AFTER }).await;
    }
}

/// `running` is its entry in `/v1/policies`, if some version of it runs. A null deletes a field.
pub fn status(object: &Object, running: Option<&Value>, problem: Option<&Diagnostic>) -> Value {
    let unlisted: Option<Diagnostic> = running.and_then(|it| serde_json::from_value(it["error"].clone()).ok());
    let error = problem.or(unlisted.as_ref()).map(|it| {
        format!(
            "{}{:.2000}. Fix: {:.500}",
            it.field.as_ref().map(|it| format!("{it}: ")).unwrap_or_default(),
            it.message,
            it.fix
        )
    });
    let (state, reason) = match (&error, running) {
        (None, _) => ("True", "Loaded"),
        _ if problem.is_none() => ("False", "NotListed"),
        (_, Some(_)) => ("False", "LastGoodRunning"),
        _ => ("False", "NotRunning"),
    };
    let before = Some(&object.status["conditions"][0]).filter(|it| it["status"] == state);
    let since = before.map_or_else(|| format!("{:.0}", Timestamp::now()).into(), |it| it["lastTransitionTime"].clone());
    let condition = json!({"type": "Ready", "status": state, "reason": reason, "message": error.as_deref().unwrap_or_default(), "lastTransitionTime": since});
    let mut status = json!({"observedGeneration": object.generation, "error": error, "conditions": [condition]});
    for key in ["digest", "version", "signer", "mode", "verdicts"] {
        status[key] = running.map(|it| it[key].clone()).unwrap_or_default();
    }
    status
}
