//! Keeps the daemon's own objects up to date. Each is written only when it differs, and only so many at a time.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use serde_json::{Value, json};
use unwedge_input::Problem;
use unwedge_providers::admitted;
use unwedge_sources::Write;

use super::reports::Reports;
use super::{Cluster, events, objects, report};
use crate::daemon::api::{fleet, queries};
use crate::daemon::core::{Core, Handle};

const PACE: Duration = Duration::from_secs(1);
/// Of each kind, in one round.
pub const MOST_WRITES: usize = 5;
/// Rounds after which the webhook's configuration is read again, in case it was made anew.
const RECHECK_AFTER: u64 = 10;

pub async fn run(cluster: &Cluster, core: &Handle) -> anyhow::Result<()> {
    let (mut reports, mut registered) = (Reports::default(), None);
    for round in 0.. {
        tokio::time::sleep(PACE).await;
        let outcome = if cluster.is_speaker() && core.ask(|core| core.reloads > 0).await? {
            registered.take_if(|_| round % RECHECK_AFTER == 0);
            let all = [
                register(cluster, core, &mut registered).await?,
                statuses(cluster, core).await?,
                events::send(cluster, core).await?,
                reports.write(cluster, core).await?,
            ];
            all.into_iter().collect()
        } else {
            (reports, registered) = Default::default();
            Ok(())
        };
        report(core, "results", "statuses, Events and reports", outcome).await?;
    }
    Ok(())
}

/// The kinds whose subjects some policy matches.
fn rules(core: &Core) -> Value {
    let policies = core.monitor.engine.policies();
    let mut by_group = BTreeMap::<_, Vec<_>>::new();
    for it in admitted(&core.mappings) {
        if it.subjects.iter().any(|kind| policies.iter().any(|policy| policy.may_cover(&it.provider, kind.name()))) {
            let (plural, group) = it.resource.split_once('.').unwrap_or((it.resource, ""));
            by_group.entry(group).or_default().push(plural);
        }
    }
    let rule = |(group, plurals)| json!({"apiGroups": [group], "apiVersions": ["*"], "operations": ["CREATE", "UPDATE"], "resources": plurals, "scope": "*"});
    by_group.into_iter().map(rule).collect()
}

async fn register(
    cluster: &Cluster,
    core: &Handle,
    registered: &mut Option<Value>,
) -> anyhow::Result<Result<(), String>> {
    let rules = core.ask(|core| rules(core)).await?;
    if cluster.config.admission.is_none() || registered.as_ref() == Some(&rules) {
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
        let is_same = std::mem::replace(&mut webhook["rules"], rules.clone()).as_array().map_or(&[][..], Vec::as_slice)
            == rules.as_array().map_or(&[][..], Vec::as_slice);
        if is_same || cluster.home.write(Write::Replace, &path, &own).await?.is_some() {
            *registered = Some(rules);
        }
        Ok(())
    };
    Ok(write.await)
}

async fn statuses(cluster: &Cluster, core: &Handle) -> anyhow::Result<Result<(), String>> {
    let Some(objects) = cluster.objects.borrow().clone().filter(|all| !all.is_empty()) else { return Ok(Ok(())) };
    let (own, loaded) = core.ask(|core| (queries::policies(core), core.generations.clone())).await?;
    let all = fleet::policies(cluster.shards.as_ref(), own).await;
    let problems: Vec<Problem> = serde_json::from_value(all["errors"].clone())?;
    let changed = |(path, object): (&PathBuf, &objects::Object)| {
        loaded.get(path).filter(|generation| **generation == object.generation)?;
        let mut running = ["policies", "mappings"].iter().filter_map(|key| all[key].as_array()).flatten();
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
