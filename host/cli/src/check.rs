use std::path::{Path, PathBuf};
use std::sync::Arc;

use unwedge_input::{Diagnostic, InputText, did_you_mean, files};
use unwedge_loader::Manifests;
use unwedge_model::{Kind, SubjectGraph};
use unwedge_providers::{Listed, Normalizer, Reading, Snapshot};
use unwedge_sources::{look, mapping_problem};

use crate::args::Check;
use crate::dating::time_of;
use unwedge_daemon::Config;
use unwedge_report::progress::Progress;
use unwedge_report::{Exit, Report};

const STDIN: &str = "(stdin)";

type Text = Result<InputText, Diagnostic>;

pub fn run(check: &Check, config: Config) -> anyhow::Result<Exit> {
    let progress = Progress::start("Loading the policies");
    let (mut loader, mut texts) = (crate::loading::loader_for(&config, &check.policies)?, texts(check).peekable());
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
        match graph.iter().any(|(_, subject)| !matches!(subject.kind, Kind::Node | Kind::Prerequisite)) {
            true => tracing::warn!("no policy has a finding: check that the policies' `match` fits the input"),
            false => report.problems.push(nothing_to_judge(&check.paths, &report)),
        }
    }
    let is_any_covered = graph.iter().any(|(_, subject)| manifests.policies.iter().any(|it| it.covers(subject)));
    let exit = report.finish(check.format.output);
    let exit = exit.map(|exit| if exit == Exit::Clean && !is_any_covered { Exit::Unknown } else { exit });
    // The process is about to end, which frees a large fleet sooner.
    std::mem::forget((report, graph.clone()));
    exit
}

/// A file, or standard input for `-`.
pub fn open(path: &Path) -> Text {
    if path == Path::new("-") { InputText::read(STDIN, std::io::stdin().lock()) } else { InputText::open(path) }
}

/// The files that are named. Each is opened in its turn, so that only one is in memory.
pub fn texts(check: &Check) -> impl Iterator<Item = Text> + Send {
    check.paths.iter().flat_map(|path| files(path)).map(|path| open(&path?))
}

/// Those files, or else one live look.
pub fn read(
    check: &Check,
    texts: impl Iterator<Item = Text>,
    mut config: Config,
    manifests: &Manifests,
) -> anyhow::Result<Reading> {
    config.providers = manifests.options(&config.providers);
    if check.paths.is_empty() { read_live(check, config) } else { Ok(read_files(check, texts, config)) }
}

fn read_files(check: &Check, texts: impl Iterator<Item = Text>, config: Config) -> Reading {
    let mut snapshot = Snapshot::new(config.providers, check.listed.clone());
    let mut problems = Vec::new();
    for text in texts {
        match text {
            Ok(source) => snapshot.add(&source),
            Err(problem) => problems.push(problem),
        }
    }
    let reading = snapshot.finish();
    Reading { problems: [problems, reading.problems].concat(), ..reading }
}

/// A source that is missing in whole or in part may hide anything, so each is an error and none a clean bill.
fn read_live(check: &Check, config: Config) -> anyhow::Result<Reading> {
    let sources = config.sources_and(check.cluster.source())?;
    let sources: Vec<_> = sources.iter().map(|source| source.with(&config.providers.mappings)).collect();
    let (events, statuses) = crate::runtime::block_on(async { Ok(look(&sources, false).await) })?;
    let unmapped: Vec<_> = config.providers.mappings.iter().filter_map(|it| mapping_problem(it, &statuses)).collect();
    let mut fleet = Normalizer::new(config.providers);
    let mut problems: Vec<_> = events.iter().flat_map(|event| fleet.apply(event)).chain(unmapped).collect();
    for source in &statuses {
        let (optional, needed): (Vec<_>, Vec<_>) =
            source.listings.iter().filter(|listing| listing.mapping.is_none()).partition(|listing| listing.optional);
        for (name, error) in optional.iter().filter_map(|listing| Some((&listing.name, listing.error.as_ref()?))) {
            tracing::warn!("findings may lack their causes: source {}, {name}: {error}", source.name);
        }
        let parts =
            needed.into_iter().filter_map(|listing| Some((Some(listing.name.clone()), listing.error.as_ref()?)));
        for (field, error) in source.error.iter().map(|error| (None, error)).chain(parts) {
            let fix = "see that it is up and that its config is right";
            problems
                .push(Diagnostic { field, ..Diagnostic::worded(format_args!("source {}", source.name), error, fix) });
        }
    }
    Ok(Reading {
        subjects: fleet.settle().put,
        objects: fleet.objects,
        ignored: fleet.ignored,
        problems,
        times: Default::default(),
    })
}

fn unknown_cluster(listed: &Listed, graph: &SubjectGraph) -> Option<Diagnostic> {
    let name = listed.cluster()?;
    let mut known: Vec<_> = graph.iter().filter_map(|(_, subject)| subject.cluster.as_deref()).collect();
    known.sort_unstable();
    known.dedup();
    let fix = || if known.is_empty() { "leave out the `@` and the name".into() } else { did_you_mean(name, &known) };
    (!known.contains(&name))
        .then(|| Diagnostic::new("--listed", format_args!("the input has no cluster named {name}"), fix()))
}

/// An empty pipe or the wrong objects must never pass for a clean bill.
fn nothing_to_judge(paths: &[PathBuf], report: &Report<'_>) -> Diagnostic {
    let names: Vec<_> = paths.iter().map(|path| path.to_str().filter(|it| *it != "-").unwrap_or(STDIN)).collect();
    let message = match (report.objects, report.ignored_kinds()) {
        (0, None) => "holds no objects".to_owned(),
        (0, Some(kinds)) => format!("holds nothing that unwedge recognises, only {kinds}"),
        _ => "holds no cluster, pool or machine to judge".to_owned(),
    };
    let fix = "supply the output of `kubectl get … -o yaml` for Cluster API, Karpenter, Kubermatic, Rancher or Spot, or a \
               response of the CCE API, or write a Mapping; and check that that command succeeded";
    match names[..] {
        [] => Diagnostic::new("the live look", message, "see what each source has with `unwedge doctor`"),
        [name] if name.ends_with(".jsonl") && report.objects == 0 => {
            Diagnostic::new(name, message, format!("if it is a recording, give it to `unwedge replay`. If not, {fix}"))
        }
        _ => Diagnostic::new(names.join(", "), message, fix),
    }
}
