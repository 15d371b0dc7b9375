//! `unwedge why`: answers for one Pod, workload, Node or pool.

use anyhow::{Result, anyhow, bail};
use unwedge_daemon::Config;
use unwedge_engine::Judgement;
use unwedge_input::did_you_mean;
use unwedge_model::{Finding, Kind, Subject, SubjectGraph, SubjectIndex, Verdict, is_name};
use unwedge_providers::PodName;
use unwedge_report::{Exit, Report};
use unwedge_sources::{Connection, Request, SourceConfig, WAITING_PODS};

use super::check::judge;
use crate::runtime::block_on;
use crate::snapshot::Check;

pub const EXAMPLES: &str = "\
Examples:
  unwedge why pod/checkout-6f57dbc76b-d5pf8 -n shop
  unwedge why deployment/checkout -n shop
  unwedge why node/ip-10-0-3-17.ec2.internal
  unwedge why pool/gpu saved/";

#[derive(clap::Args)]
pub struct Why {
    /// A Pod, a workload, a Node or a pool, such as deployment/web. A name alone will do if it is the only one
    #[arg(value_name = "KIND/NAME")]
    pub object: String,

    #[command(flatten)]
    pub check: Check,
}

/// A kind that makes Pods, or is one: its name, kubectl's short name for it, and where the API has it.
struct WorkloadKind {
    name: &'static str,
    short: &'static str,
    api: &'static str,
}

const WORKLOADS: [WorkloadKind; 7] = [
    WorkloadKind { name: "Pod", short: "po", api: "api/v1" },
    WorkloadKind { name: "Deployment", short: "deploy", api: "apis/apps/v1" },
    WorkloadKind { name: "StatefulSet", short: "sts", api: "apis/apps/v1" },
    WorkloadKind { name: "ReplicaSet", short: "rs", api: "apis/apps/v1" },
    WorkloadKind { name: "DaemonSet", short: "ds", api: "apis/apps/v1" },
    WorkloadKind { name: "Job", short: "job", api: "apis/batch/v1" },
    WorkloadKind { name: "CronJob", short: "cj", api: "apis/batch/v1" },
];

struct Question<'a> {
    /// In lower case and without its group. It is empty if only a name was given.
    kind: String,
    name: &'a str,
    namespace: Option<&'a str>,
}

impl<'a> Question<'a> {
    fn new(args: &'a Why) -> Self {
        let (kind, name) = args.object.split_once('/').unwrap_or(("", &args.object));
        let kind = kind.split('.').next().unwrap_or_default().to_lowercase();
        Self { kind, name, namespace: args.check.clusters.namespace.as_deref() }
    }

    fn asks_for(&self, kind: &str) -> bool {
        let kind = kind.to_lowercase();
        self.kind == kind || self.kind.strip_suffix('s') == Some(&kind)
    }

    fn workload_kind(&self) -> Option<&'static WorkloadKind> {
        WORKLOADS.iter().find(|kind| self.asks_for(kind.name) || self.kind == kind.short)
    }

    fn has_kind_of(&self, subject: &Subject) -> bool {
        let other_names: &[&str] = match subject.kind {
            Kind::Node => &["no"],
            Kind::Pool => &["nodepool", "nodegroup", "agentpool", "md", "ms"],
            _ => &[],
        };
        let own = subject.object_kind.as_deref();
        self.kind.is_empty()
            || [subject.kind.name()].iter().chain(other_names).copied().chain(own).any(|kind| self.asks_for(kind))
            || self.workload_kind().is_some_and(|kind| own == Some(kind.name) && subject.kind == Kind::Workload)
    }

    fn is_about(&self, subject: &Subject) -> bool {
        // An autoscaler's group is also known by the label on its Nodes, and a Deployment by its ReplicaSet.
        let label = subject.attribute("node-label").and_then(|label| Some(label.split_once('=')?.1));
        let is_named = [Some(&*subject.name), label].contains(&Some(self.name)) && self.has_kind_of(subject);
        let is_its_controller = self.workload_kind().is_some() && subject.attribute("controller") == Some(self.name);
        let is_there = subject.namespace.as_deref().zip(self.namespace).is_none_or(|(own, wanted)| own == wanted);
        (is_named || is_its_controller) && is_there && (subject.kind != Kind::Prerequisite || subject.parent.is_none())
    }

    fn not_found(&self, graph: &SubjectGraph, asked: &str) -> anyhow::Error {
        let mut names: Vec<_> =
            graph.iter().filter(|(_, subject)| self.has_kind_of(subject)).map(|(_, subject)| &*subject.name).collect();
        names.dedup();
        names.truncate(20);
        let fix = if names.is_empty() {
            "check its kind, and name its namespace with -n".into()
        } else {
            did_you_mean(self.name, &names)
        };
        anyhow!("{asked} is not among what was read. Fix: {fix}")
    }
}

pub fn run(mut args: Why, mut config: Config) -> Result<Exit> {
    args.check.clusters.prefers_own_namespace = Question::new(&args).workload_kind().is_some();
    let question = Question::new(&args);
    if question.kind.is_empty() || question.workload_kind().is_some_and(|kind| kind.name == "Pod") {
        let namespace = question.namespace.map(Into::into);
        config.providers.focus = Some(PodName { namespace, name: question.name.into() });
    }
    let sources = if args.check.paths.is_empty() { args.check.clusters.sources_with(&config)? } else { Vec::new() };
    judge(&args.check, config, |report, _, _| {
        let graph = report.graph;
        let asked: Vec<_> =
            graph.iter().filter(|(_, subject)| question.is_about(subject)).map(|(index, _)| index).collect();
        let mut report = Report { is_an_answer: true, ..report };
        if !asked.is_empty() || !report.problems.is_empty() {
            report.judgements = answers(&asked, &report);
            // A Pod that waits has been seen, whatever else could not be.
            report.coverage.may_hide_findings = false;
            return report.finish(args.check.format.output);
        }
        let Some(kind) = question.workload_kind().filter(|_| !sources.is_empty()) else {
            return Err(question.not_found(graph, &args.object));
        };
        let subject = block_on(placed_workload(kind, &question, &sources, &report))?;
        let graph = SubjectGraph::new(vec![subject]);
        let finding = Finding::new(Verdict::Ok, "placed", "No Pod of it waits for a Node.");
        let judgements = graph
            .iter()
            .map(|(index, _)| Judgement { index, policy: "demand".into(), finding: finding.clone() })
            .collect();
        report.coverage.may_hide_findings = false;
        Report { graph: &graph, judgements, ..report }.finish(args.check.format.output)
    })
}

/// The findings about the subjects, about the machine that speaks for a Node, and about the Pods that wait for a pool.
fn answers(asked: &[SubjectIndex], report: &Report<'_>) -> Vec<Judgement> {
    let graph = report.graph;
    let mut wanted = asked.to_vec();
    for &index in asked {
        let is_its_machine =
            |parent: &SubjectIndex| graph[index].kind == Kind::Node && graph[*parent].kind == Kind::Machine;
        wanted.extend(graph.parent(index).filter(is_its_machine));
        wanted.extend(graph.children(index, Kind::Workload));
    }
    let mut answers: Vec<_> = report.judgements.iter().filter(|own| wanted.contains(&own.index)).cloned().collect();
    if answers.is_empty() {
        let finding = Finding::new(Verdict::Unknown, "not-judged", "No policy has anything to say about it yet.");
        answers.extend(asked.iter().map(|&index| Judgement { index, policy: "none".into(), finding: finding.clone() }));
    }
    answers
}

/// Only waiting Pods are listed, so a workload that has none is asked for by name: a misspelt one must not pass as well.
async fn placed_workload(
    kind: &WorkloadKind,
    question: &Question<'_>,
    sources: &[SourceConfig],
    report: &Report<'_>,
) -> Result<Subject> {
    let title = format!("{} {}", kind.name, question.name);
    for read in &report.coverage.sources {
        let Some(source) = sources.iter().find(|source| source.name == read.name && source.kind() == "kubernetes")
        else {
            continue;
        };
        if !read.listings.keys().any(|listing| listing.starts_with(WAITING_PODS)) {
            bail!(
                "the Pods of {} cannot be listed. Fix: ask for `list` on pods, or name your namespace with -n",
                read.name
            );
        }
        let namespace = read.namespace.as_deref().or(question.namespace);
        let Some(namespace) = namespace else {
            bail!("no waiting Pod belongs to a {title}. Fix: to see that there is one, name its namespace with -n");
        };
        if !is_name(question.name) {
            continue;
        }
        let plural = format!("{}s", kind.name.to_lowercase());
        let path =
            kind.api.split('/').chain(["namespaces", namespace, &plural, question.name]).map(Into::into).collect();
        let accept = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1";
        let request = Request { method: reqwest::Method::GET, path, accept, body: None };
        let status = Connection::open(source).await?.send(&request).await?.status;
        if status == reqwest::StatusCode::FORBIDDEN {
            bail!("no waiting Pod belongs to a {title}, and you may not ask whether there is one. Fix: check its name");
        }
        if status.is_success() {
            return Ok(Subject {
                id: format!(
                    "kubernetes/{}/workload/{namespace}/{}/{}",
                    read.name,
                    kind.name.to_lowercase(),
                    question.name
                )
                .into(),
                provider: "kubernetes".into(),
                kind: Kind::Workload,
                object_kind: Some(kind.name.into()),
                name: question.name.into(),
                namespace: Some(namespace.into()),
                ..Subject::default()
            });
        }
    }
    let namespace = report.coverage.sources.iter().find_map(|read| read.namespace.as_ref());
    let place = namespace.map(|name| format!(" in the namespace {name}")).unwrap_or_default();
    bail!("there is no {title}{place}. Fix: check its name, and name its namespace with -n")
}
