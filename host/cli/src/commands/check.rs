//! `unwedge check`: judges a snapshot.

use std::collections::BTreeMap;
use std::mem::ManuallyDrop;
use std::path::PathBuf;
use std::sync::Arc;

use unwedge_daemon::Config;
use unwedge_input::{Diagnostic, did_you_mean};
use unwedge_model::{Kind, Subject, SubjectGraph};
use unwedge_providers::{Listed, Reading};
use unwedge_report::progress::Progress;
use unwedge_report::{Exit, Report};

use crate::dating::time_of;
use crate::snapshot::{Check, STDIN, Seen, read};

pub const EXAMPLES: &str = "\
Examples:
  unwedge check                              the current context
  unwedge check --all-contexts               every cluster in your kubeconfig
  unwedge check -n shop -o yaml              one namespace, for a program
  unwedge check must-gather.local.123/       a folder of saved objects
  kubectl get nodes,pods -A -o yaml | unwedge check -";

pub fn run(check: &Check, config: Config) -> anyhow::Result<Exit> {
    judge(check, config, |mut report, kinds, is_any_covered| {
        let graph = report.graph;
        let has_own_objects = graph.iter().any(|(_, subject)| subject.kind != Kind::Prerequisite);
        if report.judgements.is_empty() && report.problems.is_empty() {
            if has_own_objects && !is_any_covered {
                tracing::warn!("no policy has a finding: check that the policies' `match` fits the input");
            } else if !has_own_objects && !check.paths.is_empty() {
                report.problems.push(nothing_to_judge(&check.paths, &report, kinds));
            }
        }
        if let Some(wanted) = &check.clusters.namespace {
            report.judgements.retain(|own| graph[own.index].namespace.as_ref().is_none_or(|name| name == wanted));
        }
        let exit = report.finish(check.format.output)?;
        // The process is about to end, which frees a large fleet sooner.
        std::mem::forget(report);
        Ok(if exit == Exit::Clean && has_own_objects && !is_any_covered { Exit::Unknown } else { exit })
    })
}

/// Reads and judges. `finish` gets the result, the kinds that files held, and whether any policy's match took a subject.
pub fn judge(
    check: &Check,
    config: Config,
    finish: impl FnOnce(Report<'_>, &BTreeMap<&str, usize>, bool) -> anyhow::Result<Exit>,
) -> anyhow::Result<Exit> {
    let progress = Progress::start("Loading the policies");
    let mut loader = crate::loading::loader_for(&config, &check.policies)?;
    let (mut manifests, mut problems) = loader.load(&crate::flags::named_or_added(&check.policies.paths));
    progress.now("Reading");
    let Seen { reading, coverage } = read(check, config, &manifests)?;
    let Reading { subjects, objects, kinds, ignored, problems: unread, times } = reading;
    problems.extend(unread);
    let graph = ManuallyDrop::new(Arc::new(SubjectGraph::new(subjects)));
    problems.extend(check.listed.iter().filter_map(|listed| unknown_cluster(listed, &graph)));

    let (now, origin) = time_of(check, times);
    progress.now(format!("Judging {} subjects", graph.len()));
    let judgements = manifests.policies.judge(&graph, now);
    drop(progress);
    // Nodes and linked objects are in nearly every input, so a match that takes only those has missed the point.
    let is_main = |subject: &Subject| !matches!(subject.kind, Kind::Node | Kind::Prerequisite);
    let has_main = graph.iter().any(|(_, subject)| is_main(subject));
    let is_covered = |subject| manifests.policies.iter().any(|policy| policy.covers(subject));
    let is_any_covered = !judgements.is_empty()
        || graph.iter().any(|(_, subject)| (is_main(subject) || !has_main) && is_covered(subject));
    let report = Report {
        graph: &graph,
        judgements,
        policies: manifests.policies.names(),
        now,
        origin,
        objects,
        ignored,
        problems,
        coverage: coverage.with_gaps_of(&graph),
        is_an_answer: false,
        timeline: None,
    };
    finish(report, &kinds, is_any_covered)
}

fn unknown_cluster(listed: &Listed, graph: &SubjectGraph) -> Option<Diagnostic> {
    let name = listed.cluster()?;
    let mut known: Vec<_> = graph.iter().filter_map(|(_, subject)| subject.cluster.as_deref()).collect();
    known.sort_unstable();
    known.dedup();
    if known.contains(&name) {
        return None;
    }
    let fix = if known.is_empty() { "leave out the `@` and the name".into() } else { did_you_mean(name, &known) };
    Some(Diagnostic::new("--listed", format_args!("the input has no cluster named {name}"), fix))
}

/// What to fetch, by a part of the name of a kind that the input has. The last is for any other input.
const TO_FETCH: [(&str, &str); 6] = [
    ("cluster.x-k8s.io", "kubectl get cluster-api -A -o yaml"),
    ("NodeClass", "kubectl get nodepools,nodeclaims,nodes,pods,events -A -o yaml"),
    ("openshift.io", "kubectl get machinesets.machine.openshift.io,machines.machine.openshift.io,nodes,csr -A -o yaml"),
    ("cattle.io", "kubectl get clusters.provisioning.cattle.io,rkecontrolplanes,cluster-api -A -o yaml"),
    ("ConfigMap", "kubectl -n kube-system get configmap cluster-autoscaler-status -o yaml"),
    ("", "kubectl get nodes,pods,events -A -o yaml"),
];

/// An empty pipe or the wrong objects must never pass for a healthy fleet.
fn nothing_to_judge(paths: &[PathBuf], report: &Report<'_>, kinds: &BTreeMap<&str, usize>) -> Diagnostic {
    let names: Vec<_> = paths.iter().map(|path| path.to_str().filter(|name| *name != "-").unwrap_or(STDIN)).collect();
    let is_listed = |kind: &str| report.ignored.keys().any(|ignored| ignored.split('.').next() == Some(kind));
    let read = kinds.iter().filter(|(kind, _)| !is_listed(kind)).map(|(kind, count)| format!("{count} {kind}"));
    let held = read.chain(report.ignored_kinds()).collect::<Vec<_>>().join(", ");
    let message = match report.objects {
        0 if held.is_empty() => "holds no objects".to_owned(),
        0 => format!("holds nothing that unwedge recognises, only {held}"),
        _ if held.is_empty() => "holds only ConfigMaps, Events or requests that have no bearing on a Node".to_owned(),
        _ => format!("holds no cluster, pool, Node or waiting Pod to judge, only {held}"),
    };
    let (_, command) = TO_FETCH.into_iter().find(|(part, _)| held.contains(part)).unwrap_or_default();
    let fix = format!(
        "run `unwedge check` with no file to read the cluster itself, or add the output of `{command}`, or write a \
         Mapping for a kind of your own; and check that the command which made this input succeeded"
    );
    match names[..] {
        [name] if name.ends_with(".jsonl") && report.objects == 0 => {
            Diagnostic::new(name, message, format!("if it is a recording, give it to `unwedge replay`. If not, {fix}"))
        }
        _ => Diagnostic::new(names.join(", "), message, fix),
    }
}
