//! `unwedge replay`: judges a recording on a virtual clock.

use std::path::PathBuf;

use jiff::Timestamp;
use serde_json::Value;
use unwedge_daemon::Config;
use unwedge_engine::{Engine, History, Pipeline};
use unwedge_guard::PlanManager;
use unwedge_input::{Diagnostic, InputText};
use unwedge_loader::Manifests;
use unwedge_providers::{Event, Normalizer};
use unwedge_report::progress::Progress;
use unwedge_report::{Coverage, Exit, Output, Report, TimeOrigin, Timeline, against};

use crate::flags::{Format, Policies, time};
use crate::snapshot;

#[derive(clap::Args)]
pub struct Replay {
    /// A recording, or - for standard input
    pub file: PathBuf,

    /// Run the clock to this time [default: that of the last event]
    #[arg(long, value_name = "TIME", value_parser = time)]
    pub until: Option<Timestamp>,

    /// Show what these policies would change. Exit 0 if nothing, and 1 if something
    #[arg(long, value_name = "PATH")]
    pub against: Vec<PathBuf>,

    #[command(flatten)]
    pub policies: Policies,

    #[command(flatten)]
    pub format: Format,
}

struct Played {
    pipeline: Pipeline,
    timeline: Timeline,
    problems: Vec<Diagnostic>,
    end: Timestamp,
}

/// What [`unwedge_loader::Loader::load`] gives.
type Loaded = (Manifests, Vec<Diagnostic>);

pub fn run(replay: &Replay, config: &Config) -> anyhow::Result<Exit> {
    let source = snapshot::open(&replay.file)?;
    let mut loader = crate::loading::loader_for(config, &replay.policies)?;
    let baseline = loader.load(&crate::flags::named_or_added(&replay.policies.paths));
    if !replay.against.is_empty() {
        return compare(&source, baseline, loader.load(&replay.against), replay.until, config, replay.format.output);
    }
    let Played { pipeline, timeline, problems, end } = play(&source, baseline, replay.until, config);
    let judgements = pipeline.judgements();
    let Normalizer { objects, ignored, .. } = &pipeline.normalizer;
    let graph = pipeline.engine.graph();
    let ignored = ignored.clone();
    let timeline = Some(timeline);
    let policies = pipeline.engine.policies().names();
    let origin = TimeOrigin::Recording;
    let coverage = Coverage::default().with_gaps_of(graph);
    Report {
        graph,
        judgements,
        policies,
        now: end,
        origin,
        objects: *objects,
        ignored,
        problems,
        coverage,
        is_an_answer: false,
        timeline,
    }
    .finish(replay.format.output)
}

/// Shows what the candidate's policies would change.
pub fn compare(
    source: &InputText,
    baseline: Loaded,
    candidate: Loaded,
    until: Option<Timestamp>,
    config: &Config,
    output: Output,
) -> anyhow::Result<Exit> {
    let (before, _) = &baseline;
    let (after, _) = &candidate;
    if before.mappings != after.mappings {
        tracing::warn!("the mappings differ, which is not compared: a recording holds the facts as they were mapped");
    }
    let baseline = play(source, baseline, until, config);
    let candidate = play(source, candidate, until, config);
    let more = candidate.problems.iter().filter(|problem| !baseline.problems.contains(problem));
    let problems: Vec<_> = baseline.problems.iter().chain(more).cloned().collect();
    against::finish(&baseline.timeline, &candidate.timeline, baseline.end, &problems, output)
}

fn play(source: &InputText, (manifests, mut problems): Loaded, until: Option<Timestamp>, config: &Config) -> Played {
    let mut normalizer = Normalizer::new(manifests.options(&config.providers));
    // A daemon writes this line. Events that were written in another way hold whole objects.
    let is_version = |line: &str| serde_json::from_str::<Value>(line).is_ok_and(|line| line.get("version").is_some());
    normalizer.takes_excerpts = source.lines().find(|line| line.trim_start().starts_with('{')).is_some_and(is_version);
    let engine = Engine::new(manifests.policies, History::default(), PlanManager::dry_run(config.rules.clone()));
    let mut pipeline = Pipeline::of(normalizer, engine);
    let mut timeline = Timeline::default();
    let mut clock = None::<Timestamp>;
    let progress = Progress::start("Replaying");
    for (line, text) in (1..).zip(source.lines()) {
        let mut complain =
            |problem| problems.push(Diagnostic { file: source.name().into(), line: Some(line), ..problem });
        let (at, event) = match Event::from_line(text) {
            Ok(Some((at, _))) if until.is_some_and(|until| at > until) => break,
            Ok(Some(read)) => read,
            Ok(None) => continue,
            Err(problem) => {
                // Nothing after it can be trusted: the line that is lost may be the one that ends a fault.
                complain(problem);
                break;
            }
        };
        match clock {
            Some(last) if at < last => {
                let problem = Diagnostic::new("", "is before the time of the event above it", "sort the lines by time");
                complain(Diagnostic { field: Some("at".into()), ..problem });
                break;
            }
            Some(last) if at > last => pipeline.step(last, |graph, entries| timeline.add(graph, &entries)),
            _ => {}
        }
        clock = Some(at);
        if line % 100 == 0 {
            progress.now(format!("Replaying line {line}, at {at:.0}"));
        }
        for problem in pipeline.normalizer.apply(&event) {
            complain(problem);
        }
    }
    let is_whole = problems.iter().all(|problem| problem.file != source.name());
    let end = until.filter(|_| is_whole).or(clock);
    for now in clock.into_iter().chain(end) {
        pipeline.step(now, |graph, entries| timeline.add(graph, &entries));
    }
    if let Some(next) = pipeline.engine.next_deadline().filter(|_| until.is_none()) {
        timeline.note =
            Some(format!("The recording ends before the next deadline, at {next:.0}. `--until` runs the clock on."));
    }
    timeline.close(pipeline.engine.plan_manager_mut());
    if pipeline.normalizer.objects == 0 && is_whole {
        let fix = "supply what `unwedge run --record` wrote, and an `--until` after its first event";
        problems.push(Diagnostic::new(source.name(), "holds no object that unwedge recognises", fix));
    }
    Played { pipeline, timeline, problems, end: end.unwrap_or_default() }
}
