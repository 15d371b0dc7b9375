use std::path::Path;
use std::sync::Arc;

use jiff::Timestamp;
use unwedge_input::{Problem, Source, did_you_mean, files};
use unwedge_model::{Kind, World};
use unwedge_providers::{Listed, Reading, Snapshot};

use crate::args::Check;
use crate::config::Config;
use crate::exit::Exit;
use crate::policies;
use crate::report::Report;

const STDIN: &str = "(stdin)";

pub fn run(check: &Check, config: Config) -> anyhow::Result<Exit> {
    let (mut engine, mut problems) = policies::load(&check.policies, config.limits)?;
    let mut snapshot = Snapshot::new(config.providers, check.listed.clone());
    for source in check.paths.iter().flat_map(|path| sources(path)) {
        match source {
            Ok(source) => snapshot.add(&source),
            Err(problem) => problems.push(problem),
        }
    }
    let Reading { subjects, objects, ignored, problems: unread } = snapshot.finish();
    problems.extend(unread);
    let world = Arc::new(World::new(subjects));
    problems.extend(check.listed.iter().filter_map(|listed| unknown_cluster(listed, &world)));

    // Taken after reading, since a pipe may have been slow.
    let now = check.now.unwrap_or_else(Timestamp::now);
    let judgements = engine.judge(&world, now);
    let mut report = Report { world: &world, judgements, now, objects, ignored, problems };
    let has_work = world.iter().any(|(_, subject)| subject.kind != Kind::Node);
    if report.judgements.is_empty() && report.problems.is_empty() && !has_work {
        report.problems.push(nothing_to_judge(check, &report));
    }
    report.print(check.output)?;
    Ok(match report.problems[..] {
        [] => Exit::of(report.judgements.iter().map(|judgement| judgement.finding.verdict)),
        _ => Exit::Failed,
    })
}

/// Opened one at a time, so that only one is in memory.
fn sources(path: &Path) -> impl Iterator<Item = Result<Source, Problem>> {
    let is_stdin = path == Path::new("-");
    let paths = if is_stdin { vec![Ok(path.to_owned())] } else { files(path) };
    paths
        .into_iter()
        .map(move |path| if is_stdin { Source::read(STDIN, std::io::stdin().lock()) } else { Source::open(&path?) })
}

fn unknown_cluster(listed: &Listed, world: &World) -> Option<Problem> {
    let name = listed.cluster()?;
    let mut known: Vec<_> = world.iter().filter_map(|(_, subject)| subject.cluster.as_deref()).collect();
    known.sort_unstable();
    known.dedup();
    let fix = || if known.is_empty() { "leave out the `@` and the name".into() } else { did_you_mean(name, &known) };
    (!known.contains(&name))
        .then(|| Problem::new("--listed", format_args!("the input has no cluster named {name}"), fix()))
}

/// An empty pipe or the wrong objects must never pass for a clean bill.
fn nothing_to_judge(check: &Check, report: &Report<'_>) -> Problem {
    let names: Vec<_> = check.paths.iter().map(|path| path.to_str().filter(|it| *it != "-").unwrap_or(STDIN)).collect();
    let message = match (report.objects, report.ignored_kinds()) {
        (0, None) => "holds no objects".to_owned(),
        (0, Some(kinds)) => format!("holds nothing that unwedge recognises, only {kinds}"),
        _ => "holds no cluster, pool or machine to judge".to_owned(),
    };
    let fix = "supply the output of `kubectl get … -o yaml` for Spot cloudspaces and pools, Rancher clusters or \
               Kubermatic MachineDeployments, or a response of the CCE API; and check that that command succeeded";
    Problem::new(names.join(", "), message, fix)
}
