//! OpenReports: one Report in each namespace that has findings, and one ClusterReport.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use k8s_openapi::api::core::v1::ObjectReference;
use kube::api::{Api, DynamicObject, ListParams, Patch, ResourceExt};
use serde::Serialize;
use serde_json::{Value, json};
use unwedge_model::{Finding, Subject, Verdict, source_of};
use unwedge_net::Failure;
use unwedge_providers::{Admitted, admitted};
use unwedge_registry::Digest;

use super::cluster::{Cluster, CustomKind, MOST_WRITES};
use super::events::object_reference;
use crate::local_cluster::patch_params;
use crate::state::{DaemonState, Handle};

const API_VERSION: &str = "openreports.io/v1alpha1";
const REPORT: CustomKind = CustomKind { api_version: API_VERSION, kind: "Report", plural: "reports" };
const CLUSTER_REPORT: CustomKind =
    CustomKind { api_version: API_VERSION, kind: "ClusterReport", plural: "clusterreports" };
const SOURCE: &str = "unwedge";
/// The annotation that holds a digest of the report, so that an unchanged one is not written again.
const DIGEST_ANNOTATION: &str = "unwedge.dev/content";
/// This many results, with their messages cut short, stay far below the size that etcd accepts.
const MOST_RESULTS: usize = 200;
const INTERVAL: Duration = Duration::from_secs(5);

#[derive(Serialize)]
struct Report {
    source: &'static str,
    summary: BTreeMap<&'static str, usize>,
    results: Vec<ReportResult>,
}

#[derive(Serialize)]
struct ReportResult {
    source: &'static str,
    policy: String,
    rule: String,
    result: &'static str,
    message: String,
    resources: Vec<ObjectReference>,
    timestamp: ResultTime,
    properties: Properties,
}

#[derive(Serialize)]
struct ResultTime {
    seconds: i64,
    nanos: i32,
}

#[derive(Serialize)]
struct Properties {
    verdict: Verdict,
    subject: String,
}

struct SubjectFinding<'a> {
    subject: &'a Subject,
    policy: &'a str,
    finding: &'a Finding,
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

impl Report {
    /// Findings that pass are counted and not listed.
    fn new(mut findings: Vec<SubjectFinding<'_>>, kinds: &[Admitted]) -> Self {
        let mut summary = BTreeMap::from(Verdict::ALL.map(|verdict| (result_of(verdict), 0)));
        for found in &findings {
            *summary.entry(result_of(found.finding.verdict)).or_default() += 1;
        }
        findings.retain(|found| found.finding.verdict > Verdict::Waiting);
        findings.sort_by_key(|found| Reverse(found.finding.verdict));
        let results = findings.iter().take(MOST_RESULTS).map(|found| ReportResult::new(found, kinds)).collect();
        Self { source: SOURCE, summary, results }
    }
}

impl ReportResult {
    fn new(&SubjectFinding { subject, policy, finding }: &SubjectFinding<'_>, kinds: &[Admitted]) -> Self {
        Self {
            source: SOURCE,
            policy: policy.into(),
            rule: finding.code.clone(),
            result: result_of(finding.verdict),
            message: format!("{:.1000}", finding.in_full()),
            resources: Vec::from_iter(object_reference(subject, kinds)),
            timestamp: ResultTime { seconds: finding.since.map_or(0, |since| since.at.as_second()), nanos: 0 },
            properties: Properties { verdict: finding.verdict, subject: subject.id.to_string() },
        }
    }
}

/// The reports on one source by namespace, which is empty for the ClusterReport.
fn wanted_reports(state: &DaemonState, source: &str) -> BTreeMap<String, Report> {
    let engine = state.engine();
    let mut by_namespace = BTreeMap::<_, Vec<_>>::new();
    for (index, subject) in engine.graph().iter().filter(|(_, subject)| source_of(&subject.id) == source) {
        let namespace = subject.namespace.as_deref().unwrap_or_default();
        for (policy, finding) in engine.findings(index) {
            by_namespace.entry(namespace).or_default().push(SubjectFinding { subject, policy, finding });
        }
    }
    let kinds = admitted(&state.mappings);
    by_namespace.into_iter().map(|(namespace, findings)| (namespace.into(), Report::new(findings, &kinds))).collect()
}

/// The digests of the server's reports by namespace, or `None` if the OpenReports CRDs are not installed.
async fn written_digests(cluster: &Cluster) -> Result<Option<BTreeMap<String, String>>, Failure> {
    // The chart grants `list` for this name only.
    let params = ListParams::default().fields(&format!("metadata.name={}", cluster.config.name));
    let mut digests = BTreeMap::new();
    for kind in [REPORT, CLUSTER_REPORT] {
        let api = Api::<DynamicObject>::all_with(cluster.client.connect().await?, &kind.resource());
        let Some(list) = cluster.client.read(api.list(&params)).await? else { return Ok(None) };
        for report in list {
            let digest = report.annotations().get(DIGEST_ANNOTATION).cloned();
            digests.insert(report.namespace().unwrap_or_default(), digest.unwrap_or_default());
        }
    }
    Ok(Some(digests))
}

struct Update {
    namespace: String,
    content: Value,
    digest: String,
}

impl Update {
    fn new(namespace: String, report: &Report) -> Self {
        let content = json!(report);
        let digest = Digest::of(content.to_string().as_bytes()).to_string();
        Self { namespace, content, digest }
    }

    async fn send(self, cluster: &Cluster) -> Result<(), Failure> {
        let client = cluster.client.connect().await?;
        let resource = if self.namespace.is_empty() { CLUSTER_REPORT } else { REPORT }.resource();
        let api: Api<DynamicObject> = if self.namespace.is_empty() {
            Api::all_with(client, &resource)
        } else {
            Api::namespaced_with(client, &self.namespace, &resource)
        };
        let name = &cluster.config.name;
        let mut object = DynamicObject::new(name, &resource).data(self.content);
        object.labels_mut().insert("app.kubernetes.io/managed-by".into(), "unwedge".into());
        object.annotations_mut().insert(DIGEST_ANNOTATION.into(), self.digest);
        cluster.client.write(api.patch(name, &patch_params().force(), &Patch::Apply(object))).await?;
        Ok(())
    }
}

#[derive(Default)]
pub struct ReportWriter {
    last_run: Option<Instant>,
}

impl ReportWriter {
    pub async fn write(&mut self, cluster: &Cluster, state: &Handle) -> anyhow::Result<Result<(), Failure>> {
        if !cluster.config.reports || self.last_run.is_some_and(|at| at.elapsed() < INTERVAL) {
            return Ok(Ok(()));
        }
        self.last_run = Some(Instant::now());
        let written = match written_digests(cluster).await {
            Ok(Some(written)) => written,
            Ok(None) => return Ok(Ok(())),
            Err(failure) => return Ok(Err(failure)),
        };
        let source = cluster.config.source.clone();
        let wanted = state.read(move |state| state.unready().is_none().then(|| wanted_reports(state, &source))).await?;
        let Some(mut wanted) = wanted else { return Ok(Ok(())) };
        // A report with no findings left is emptied, so that the daemon needs no right to delete.
        for namespace in written.keys() {
            wanted.entry(namespace.clone()).or_insert_with(|| Report::new(Vec::new(), &[]));
        }
        let mut updates: Vec<_> =
            wanted.into_iter().map(|(namespace, report)| Update::new(namespace, &report)).collect();
        updates.retain(|update| written.get(&update.namespace) != Some(&update.digest));
        // The order of digests is as good as random, so busy namespaces cannot starve the others.
        updates.sort_by(|left, right| left.digest.cmp(&right.digest));
        updates.truncate(MOST_WRITES * INTERVAL.as_secs() as usize);
        let mut outcome = Ok(());
        for update in updates {
            outcome = outcome.and(update.send(cluster).await);
        }
        Ok(outcome)
    }
}
