//! `unwedge replay`: judges a recording on a virtual clock.

use std::path::PathBuf;

use jiff::Timestamp;
use unwedge_daemon::Config;
use unwedge_providers::Normalizer;
use unwedge_report::{Comparison, Coverage, Exit, Output, Report, TimeOrigin, Timeline, against};

use crate::flags::{Format, Policies, time};
use crate::recording::{Loaded, Player, Recording, no_room, play};

#[derive(clap::Args)]
pub struct Replay {
    /// The files of a recording, their folder, or - for standard input
    #[arg(value_name = "FILE", required = true)]
    pub files: Vec<PathBuf>,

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

pub fn run(replay: &Replay, config: &Config) -> anyhow::Result<Exit> {
    let Replay { until, format: Format { output }, .. } = *replay;
    let mut recording = Recording::open(&replay.files)?;
    let mut loader = crate::loading::loader_for(config, &replay.policies)?;
    let baseline = loader.load(&crate::flags::named_or_added(&replay.policies.paths));
    if !replay.against.is_empty() {
        return compare(&mut recording, baseline, loader.load(&replay.against), until, config, output);
    }
    let mut timeline = Timeline::new(output);
    let mut players = [Player::new(baseline, config)];
    let end = play(&mut recording, &mut players, until, |[player], now| {
        let mut added = Vec::new();
        player.pipeline.step(now, |graph, entries| added.push(timeline.add(graph, &entries)));
        added.into_iter().chain([timeline.add_ledger(&player.end_step(now))]).collect()
    })?;
    let [player] = players;
    timeline.close(player.pipeline.engine.plan_manager(), player.note().filter(|_| until.is_none()));
    let Player { pipeline, problems, .. } = player;
    let Normalizer { objects, ignored, .. } = &pipeline.normalizer;
    let graph = pipeline.engine.graph();
    Report {
        graph,
        judgements: pipeline.judgements(),
        policies: pipeline.engine.policies().names(),
        now: end,
        origin: TimeOrigin::Recording,
        objects: *objects,
        ignored: ignored.clone(),
        problems,
        coverage: Coverage::default().with_gaps_of(graph),
        is_an_answer: false,
        timeline: Some(timeline),
    }
    .finish(output)
}

/// Shows what the candidate's policies would change.
pub fn compare(
    recording: &mut Recording,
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
    let mut comparison = Comparison::default();
    let mut players = [baseline, candidate].map(|loaded| Player::new(loaded, config));
    let end = play(recording, &mut players, until, |players, now| {
        for (side, player) in players.iter_mut().enumerate() {
            player.pipeline.step(now, |_, entries| comparison.add(side, entries));
            comparison.add_ledger(side, player.end_step(now));
        }
        comparison.compare_before(now)
    })?;
    comparison.compare_before(Timestamp::MAX).map_err(no_room)?;
    let [baseline, candidate] = players;
    let more = candidate.problems.iter().filter(|problem| !baseline.problems.contains(problem));
    let problems: Vec<_> = baseline.problems.iter().chain(more).cloned().collect();
    against::finish(&comparison, end, candidate.note().filter(|_| until.is_none()), &problems, output)
}
