//! Writes the status of each Policy, Mapping and Catalog object.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::{Condition, Time};
use k8s_openapi::jiff::Timestamp;
use kube::api::{Api, Patch};
use serde::{Deserialize, Serialize};
use serde_json::json;
use unwedge_guard::Mode;
use unwedge_input::Diagnostic;
use unwedge_model::Signer;
use unwedge_net::Failure;

use super::cluster::{Cluster, MOST_WRITES, Object};
use super::raw_object::RawObject;
use crate::api::bodies::{PolicyList, Tally};
use crate::api::{Daemon, fan_out, queries};
use crate::local_cluster::patch_params;

/// It is sent as a merge patch, so `None` has to be written as a null, which deletes the field.
#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Status {
    observed_generation: Option<i64>,
    error: Option<String>,
    conditions: Vec<Condition>,
    #[serde(flatten)]
    policy: RunningPolicy,
}

/// The version of a policy that runs. A Mapping or a Catalog has none of these.
#[derive(Default, PartialEq, Serialize, Deserialize)]
struct RunningPolicy {
    digest: Option<String>,
    version: Option<String>,
    signer: Option<Signer>,
    mode: Option<Mode>,
    verdicts: Option<Tally>,
}

/// An object of which some version runs.
#[derive(Default)]
struct Running<'a> {
    /// Why a Mapping's resource cannot be listed.
    list_error: Option<&'a Diagnostic>,
    policy: RunningPolicy,
}

impl<'a> Running<'a> {
    fn find(loaded: &'a PolicyList, file: &str) -> Option<Self> {
        let mut mappings = loaded.mappings.iter().filter(|mapping| mapping.file == file).peekable();
        let has_mapping = mappings.peek().is_some();
        let list_error = mappings.find_map(|mapping| mapping.error.as_ref());
        if let Some(policy) = loaded.policies.iter().find(|policy| policy.file == file) {
            let policy = RunningPolicy {
                digest: Some(policy.digest.clone()),
                version: Some(policy.version.clone()),
                signer: policy.signer.clone(),
                mode: Some(policy.mode),
                verdicts: policy.verdicts.clone(),
            };
            return Some(Self { list_error, policy });
        }
        let has_catalog = loaded.catalogs.iter().any(|catalog| catalog.file == file);
        (has_mapping || has_catalog).then(|| Self { list_error, ..Self::default() })
    }
}

impl Status {
    fn new(object: &Object, old: &Self, running: Option<Running<'_>>, load_error: Option<&Diagnostic>) -> Self {
        let list_error = running.as_ref().and_then(|running| running.list_error);
        let error = load_error.or(list_error).map(describe);
        let reason = match (load_error, list_error) {
            (None, None) => "Loaded",
            (None, Some(_)) => "NotListed",
            (Some(_), _) if running.is_some() => "LastGoodRunning",
            (Some(_), _) => "NotRunning",
        };
        let is_ready = if error.is_none() { "True" } else { "False" };
        let last_transition_time = match old.conditions.first() {
            Some(condition) if condition.status == is_ready => condition.last_transition_time.clone(),
            _ => Time(Timestamp::now()),
        };
        let ready = Condition {
            type_: "Ready".into(),
            status: is_ready.into(),
            reason: reason.into(),
            message: error.clone().unwrap_or_default(),
            last_transition_time,
            observed_generation: None,
        };
        Self {
            observed_generation: Some(object.generation),
            error,
            conditions: vec![ready],
            policy: running.map(|running| running.policy).unwrap_or_default(),
        }
    }
}

fn describe(error: &Diagnostic) -> String {
    let field = error.field.as_ref().map(|field| format!("{field}: ")).unwrap_or_default();
    format!("{field}{:.2000}. Fix: {:.500}", error.message, error.fix)
}

struct Update<'a> {
    object: &'a Object,
    status: Status,
    /// Whether it is the first status since the object was edited.
    is_first: bool,
}

impl Update<'_> {
    async fn send(&self, cluster: &Cluster) -> Result<(), Failure> {
        let Object { kind, namespace, name, .. } = self.object;
        let api = Api::<RawObject>::namespaced_with(cluster.client.connect().await?, namespace, &kind.resource());
        let patch = Patch::Merge(json!({"status": self.status}));
        cluster.client.write(api.patch_status(name, &patch_params(), &patch)).await?;
        Ok(())
    }
}

pub async fn write(cluster: &Cluster, daemon: &Daemon) -> anyhow::Result<Result<(), Failure>> {
    let objects = cluster.objects.borrow().clone().unwrap_or_default();
    if objects.is_empty() {
        return Ok(Ok(()));
    }
    let sources = daemon.sources.lock().await.statuses();
    let (own, generations) =
        daemon.state.read(move |state| (queries::policies(state, &sources), state.generations.clone())).await?;
    let loaded = fan_out::policies(cluster.shards.as_deref(), own).await;
    let mut updates = Vec::new();
    for (path, object) in &objects {
        // The outcome of an edit is not known until the reloader has seen it.
        if generations.get(path) != Some(&object.generation) {
            continue;
        }
        let Some(file) = path.to_str() else { continue };
        let running = Running::find(&loaded, file);
        let old = Status::deserialize(&object.status).unwrap_or_default();
        let status = Status::new(object, &old, running, loaded.errors.iter().find(|error| error.file == file));
        if status != old {
            updates.push(Update { object, is_first: old.observed_generation != status.observed_generation, status });
        }
    }
    // The outcome of an edit goes before counts that keep moving.
    updates.sort_by_key(|update| !update.is_first);
    for update in updates.iter().take(MOST_WRITES) {
        if let Err(failure) = update.send(cluster).await {
            return Ok(Err(failure));
        }
    }
    Ok(Ok(()))
}
