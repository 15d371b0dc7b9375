//! Keeps the daemon's own objects up to date. Each is written only when it differs, and only so many at a time.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::time::Duration;

use serde_json::{Value, json};
use unwedge_input::Diagnostic;
use unwedge_providers::admitted;
use unwedge_sources::Write;

use super::cluster::{Cluster, MOST_WRITES, Object};
use super::reports::Reports;
use super::{events, objects};
use crate::api::{Daemon, fan_out, queries};
use crate::state::{DaemonState, Handle, Part};

const PACE: Duration = Duration::from_secs(1);
/// Rounds after which the webhook's configuration is read again, in case it was made anew.
const RECHECK_AFTER: u64 = 10;
const TENANTS: &str = "is-not-for-another-tenant";

pub async fn run(cluster: &Cluster, daemon: &Daemon) -> anyhow::Result<()> {
    let state = &daemon.state;
    let (mut reports, mut registered) = (Reports::default(), None);
    for round in 0.. {
        tokio::time::sleep(PACE).await;
        let outcome = if cluster.is_status_writer() && state.read(|state| state.reload_count > 0).await? {
            registered.take_if(|_| round % RECHECK_AFTER == 0);
            let all = [
                register(cluster, state, &mut registered).await?,
                statuses(cluster, daemon).await?,
                events::send(cluster, state).await?,
                reports.write(cluster, state).await?,
            ];
            all.into_iter().collect()
        } else {
            (reports, registered) = Default::default();
            Ok(())
        };
        state.report(Part::Results, "statuses, Events and reports", outcome).await?;
    }
    Ok(())
}

/// The webhook's rules, for the kinds whose subjects some policy matches, and the condition that keeps a kind which
/// only tenants match to their namespaces.
fn registration(state: &DaemonState) -> Value {
    let (mut by_group, mut clauses) = (BTreeMap::<_, Vec<_>>::new(), Vec::new());
    for it in admitted(&state.mappings) {
        let policies = state.engine().policies().iter();
        let matching =
            policies.filter(|policy| it.subjects.iter().any(|kind| policy.may_cover(&it.provider, kind.name())));
        let namespaces: BTreeSet<_> = matching.map(|it| it.manifest().fence.as_ref().map(|it| &it.namespace)).collect();
        let (plural, group) = it.resource.split_once('.').unwrap_or((it.resource, ""));
        if !namespaces.is_empty() {
            by_group.entry(group).or_default().push(plural);
        }
        if namespaces.first().is_some_and(Option::is_some) {
            let [plural, group, namespaces] = [json!(plural), json!(group), json!(namespaces)];
            clauses.push(format!(
                "(request.resource.resource != {plural} || request.resource.?group.orValue('') != {group} \
                 || request.?namespace.orValue('') in {namespaces})"
            ));
        }
    }
    let rule = |(group, plurals)| json!({"apiGroups": [group], "apiVersions": ["*"], "operations": ["CREATE", "UPDATE"], "resources": plurals, "scope": "*"});
    let condition = (!clauses.is_empty()).then(|| json!({"name": TENANTS, "expression": clauses.join(" && ")}));
    json!({"rules": Vec::from_iter(by_group.into_iter().map(rule)), "condition": condition})
}

async fn register(
    cluster: &Cluster,
    state: &Handle,
    registered: &mut Option<Value>,
) -> anyhow::Result<Result<(), String>> {
    let wanted = state.read(|state| registration(state)).await?;
    if cluster.config.admission.is_none() || registered.as_ref() == Some(&wanted) {
        return Ok(Ok(()));
    }
    let path = format!("/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations/{}", cluster.config.name);
    let write = async {
        let mut own = cluster
            .home
            .get(&path)
            .await?
            .ok_or_else(|| format!("has no ValidatingWebhookConfiguration {}", cluster.config.name))?;
        let Some(webhook) = own.pointer_mut("/webhooks/0") else {
            return Err("has a webhook configuration with no webhook".into());
        };
        let list = |key: &str| webhook[key].as_array().cloned().unwrap_or_default();
        let before = json!([list("rules"), list("matchConditions")]);
        let others = list("matchConditions").into_iter().filter(|it| it["name"] != TENANTS);
        webhook["matchConditions"] = others.chain(Some(wanted["condition"].clone()).filter(Value::is_object)).collect();
        webhook["rules"] = wanted["rules"].clone();
        let is_same = before == json!([webhook["rules"], webhook["matchConditions"]]);
        if is_same || cluster.home.write(Write::Replace, &path, &own).await?.is_some() {
            *registered = Some(wanted);
        }
        Ok(())
    };
    Ok(write.await)
}

async fn statuses(cluster: &Cluster, daemon: &Daemon) -> anyhow::Result<Result<(), String>> {
    let Some(objects) = cluster.objects.borrow().clone().filter(|all| !all.is_empty()) else { return Ok(Ok(())) };
    let sources = daemon.sources.lock().await.statuses();
    let (own, loaded) =
        daemon.state.read(move |state| (queries::policies(state, &sources), state.generations.clone())).await?;
    let all = fan_out::policies(cluster.shards.as_deref(), own).await;
    let problems: Vec<Diagnostic> = serde_json::from_value(all["errors"].clone())?;
    let changed = |(path, object): (&PathBuf, &Object)| {
        loaded.get(path).filter(|generation| **generation == object.generation)?;
        let mut running = ["policies", "mappings", "catalogs"].iter().filter_map(|key| all[key].as_array()).flatten();
        let file = path.to_str()?;
        let status =
            objects::status(object, running.find(|it| it["file"] == file), problems.iter().find(|it| it.file == file));
        let is_same = status.as_object()?.iter().all(|(key, value)| object.status[key] == *value);
        (!is_same).then(|| {
            (object.status["observedGeneration"] == object.generation, format!("{}/status", object.url), status)
        })
    };
    let mut due: Vec<_> = objects.iter().filter_map(changed).collect();
    // An edit's outcome goes before counts that keep moving.
    due.sort_by_key(|(was_answered, ..)| *was_answered);
    for (_, path, status) in due.into_iter().take(MOST_WRITES) {
        if let Err(why) = cluster.home.write(Write::Merge, &path, &json!({"status": status})).await {
            return Ok(Err(why));
        }
    }
    Ok(Ok(()))
}
