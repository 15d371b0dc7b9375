//! OpenReports: one Report in each namespace that has findings, and one ClusterReport.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use unwedge_model::{Verdict, source_of};
use unwedge_providers::admitted;
use unwedge_registry::Digest;
use unwedge_sources::Write;

use super::cluster::{Cluster, MOST_WRITES};
use super::events::reference;
use crate::state::{DaemonState, Handle};

const API: &str = "openreports.io/v1alpha1";
const HASH: &str = "unwedge.dev/content";
/// With their messages cut short, they stay far below what etcd takes.
const MOST_RESULTS: usize = 200;
const PACE: Duration = Duration::from_secs(5);

#[derive(Default)]
pub struct Reports {
    looked: Option<Instant>,
}

fn result_of(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Ok | Verdict::Waiting => "pass",
        Verdict::Unknown => "skip",
        Verdict::Warn => "warn",
        Verdict::Wedged | Verdict::Reject => "fail",
        Verdict::Error => "error",
    }
}

fn empty() -> Value {
    json!({"source": "unwedge", "summary": {"pass": 0, "skip": 0, "warn": 0, "fail": 0, "error": 0}, "results": []})
}

/// By namespace, which is empty for the ClusterReport. What passes is only counted.
fn contents(state: &DaemonState, source: &str) -> BTreeMap<String, Value> {
    let (engine, known) = (state.engine(), admitted(&state.mappings));
    let mut by_namespace = BTreeMap::<_, Vec<_>>::new();
    for (index, subject) in engine.graph().iter().filter(|(_, it)| source_of(&it.id) == source) {
        for (policy, finding) in engine.findings(index) {
            by_namespace
                .entry(subject.namespace.as_deref().unwrap_or_default())
                .or_default()
                .push((subject, policy, finding));
        }
    }
    let mut all = BTreeMap::new();
    for (namespace, mut findings) in by_namespace {
        let mut report = empty();
        for (word, count) in report["summary"].as_object_mut().into_iter().flatten() {
            *count = findings.iter().filter(|it| result_of(it.2.verdict) == word).count().into();
        }
        findings.retain(|it| it.2.verdict > Verdict::Waiting);
        findings.sort_by_key(|it| Reverse(it.2.verdict));
        let results = findings.into_iter().take(MOST_RESULTS).map(|(subject, policy, finding)| {
            json!({
                "source": "unwedge", "policy": policy, "rule": finding.code, "result": result_of(finding.verdict),
                "message": format!("{:.1000}", finding.in_full()), "resources": Vec::from_iter(reference(subject, &known)),
                "timestamp": {"seconds": finding.since.map_or(0, |since| since.at.as_second()), "nanos": 0},
                "properties": {"verdict": finding.verdict, "subject": subject.id},
            })
        });
        report["results"] = results.collect();
        all.insert(namespace.to_owned(), report);
    }
    all
}

impl Reports {
    pub async fn write(&mut self, cluster: &Cluster, state: &Handle) -> anyhow::Result<Result<(), String>> {
        if !cluster.config.reports || self.looked.is_some_and(|at| at.elapsed() < PACE) {
            return Ok(Ok(()));
        }
        self.looked = Some(Instant::now());
        let (name, mut written) = (&cluster.config.name, BTreeMap::new());
        for plural in ["reports", "clusterreports"] {
            let list =
                match cluster.home.get(&format!("/apis/{API}/{plural}?fieldSelector=metadata.name%3D{name}")).await {
                    Ok(Some(list)) => list,
                    absent => return Ok(absent.map(drop)),
                };
            let entry = |it: &Value| {
                (
                    it["metadata"]["namespace"].as_str().unwrap_or_default().to_owned(),
                    it["metadata"]["annotations"][HASH].clone(),
                )
            };
            written.extend(list["items"].as_array().into_iter().flatten().map(entry));
        }
        let source = cluster.config.source.clone();
        let Some(mut wanted) =
            state.read(move |state| state.unready().is_none().then(|| contents(state, &source))).await?
        else {
            return Ok(Ok(()));
        };
        // Emptied and not deleted, so that the daemon needs no right to delete.
        written.keys().for_each(|namespace| _ = wanted.entry(namespace.clone()).or_insert_with(empty));
        let hashed = wanted
            .into_iter()
            .map(|(namespace, report)| (json!(Digest::of(report.to_string().as_bytes())), namespace, report));
        let mut due: Vec<_> = hashed.filter(|(hash, namespace, _)| written.get(namespace) != Some(hash)).collect();
        // In no fixed order, so that busy namespaces cannot starve the others.
        due.sort_by_cached_key(|(hash, ..)| hash.to_string());
        let mut outcome = Ok(());
        for (hash, namespace, mut report) in due.into_iter().take(MOST_WRITES * PACE.as_secs() as usize) {
            let (kind, place) = if namespace.is_empty() {
                ("ClusterReport", "clusterreports".into())
            } else {
                ("Report", format!("namespaces/{namespace}/reports"))
            };
            let metadata = json!({"name": name, "labels": {"app.kubernetes.io/managed-by": "unwedge"}, "annotations": {HASH: hash}});
            (report["apiVersion"], report["kind"], report["metadata"]) = (API.into(), kind.into(), metadata);
            outcome = outcome
                .and(cluster.home.write(Write::Apply, &format!("/apis/{API}/{place}/{name}"), &report).await.map(drop));
        }
        Ok(outcome)
    }
}
