//! `unwedge check`: judges a snapshot.

use std::path::PathBuf;
use std::sync::Arc;

use unwedge_daemon::Config;
use unwedge_input::{Diagnostic, did_you_mean};
use unwedge_model::{Kind, SubjectGraph};
use unwedge_providers::{Listed, Reading};
use unwedge_report::progress::Progress;
use unwedge_report::{Exit, Report};

use crate::dating::time_of;
use crate::snapshot::{Check, STDIN, read, texts};

pub fn run(check: &Check, config: Config) -> anyhow::Result<Exit> {
    let progress = Progress::start("Loading the policies");
    let mut loader = crate::loading::loader_for(&config, &check.policies)?;
    let mut texts = texts(check).peekable();
    let (mut manifests, mut problems) = std::thread::scope(|scope| {
        // Reading a large file takes about as long as loading the policies.
        scope.spawn(|| _ = texts.peek());
        loader.load(&check.policies.paths)
    });
    progress.now("Reading");
    let Reading { subjects, objects, ignored, problems: unread, times } = read(check, texts, config, &manifests)?;
    problems.extend(unread);
    let graph = Arc::new(SubjectGraph::new(subjects));
    problems.extend(check.listed.iter().filter_map(|listed| unknown_cluster(listed, &graph)));

    let (now, origin) = time_of(check, times);
    progress.now(format!("Judging {} subjects", graph.len()));
    let judgements = manifests.policies.judge(&graph, now);
    drop(progress);
    let policies = manifests.policies.names();
    let mut report =
        Report { graph: &graph, judgements, policies, now, origin, objects, ignored, problems, timeline: None };
    if report.judgements.is_empty() && report.problems.is_empty() {
        if graph.iter().any(|(_, subject)| !matches!(subject.kind, Kind::Node | Kind::Prerequisite)) {
            tracing::warn!("no policy has a finding: check that the policies' `match` fits the input");
        } else {
            report.problems.push(nothing_to_judge(&check.paths, &report));
        }
    }
    let is_any_covered =
        graph.iter().any(|(_, subject)| manifests.policies.iter().any(|policy| policy.covers(subject)));
    let exit = report.finish(check.format.output);
    let exit = exit.map(|exit| if exit == Exit::Clean && !is_any_covered { Exit::Unknown } else { exit });
    // The process is about to end, which frees a large fleet sooner.
    std::mem::forget((report, graph.clone()));
    exit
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

/// What the adapters read, in words.
fn accepted_inputs() -> String {
    let mut watched = Vec::new();
    let mut polled = String::new();
    for provider in unwedge_providers::providers() {
        let Some(title) = provider.title else { continue };
        if provider.watches.is_empty() {
            polled += &format!(", or a response of the {title} API");
        } else {
            watched.push(title);
        }
    }
    let last = watched.pop().unwrap_or_default();
    format!("the output of `kubectl get … -o yaml` for {} or {last}{polled}", watched.join(", "))
}

/// An empty pipe or the wrong objects must never pass for a healthy fleet.
fn nothing_to_judge(paths: &[PathBuf], report: &Report<'_>) -> Diagnostic {
    let names: Vec<_> = paths.iter().map(|path| path.to_str().filter(|name| *name != "-").unwrap_or(STDIN)).collect();
    let message = match (report.objects, report.ignored_kinds()) {
        (0, None) => "holds no objects".to_owned(),
        (0, Some(kinds)) => format!("holds nothing that unwedge recognises, only {kinds}"),
        _ => "holds no cluster, pool or machine to judge".to_owned(),
    };
    let fix = format!("supply {}, or write a Mapping; and check that that command succeeded", accepted_inputs());
    match names[..] {
        [] => Diagnostic::new("the live look", message, "see what each source has with `unwedge doctor`"),
        [name] if name.ends_with(".jsonl") && report.objects == 0 => {
            Diagnostic::new(name, message, format!("if it is a recording, give it to `unwedge replay`. If not, {fix}"))
        }
        _ => Diagnostic::new(names.join(", "), message, fix),
    }
}
