//! Runs events through an engine on a virtual clock, and lets the engine keep no more than a daemon's does.

use std::io;
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use unwedge_daemon::Config;
use unwedge_engine::{Engine, History, Pipeline};
use unwedge_guard::{LedgerLine, PlanManager};
use unwedge_input::Diagnostic;
use unwedge_loader::Manifests;
use unwedge_providers::Normalizer;
use unwedge_report::progress::{Progress, portion};

use super::events::Events;
use super::files::Recording;
use super::no_room;

/// Beyond this many, objects that cannot be read are only counted.
const PROBLEMS_KEPT: usize = 1000;
const FORGETS_EVERY: SignedDuration = SignedDuration::from_mins(10);

/// What [`unwedge_loader::Loader::load`] gives.
pub type Loaded = (Manifests, Vec<Diagnostic>);

pub struct Player {
    pub pipeline: Pipeline,
    pub problems: Vec<Diagnostic>,
    unreadable_objects: usize,
    retention: Duration,
    forgot_at: Timestamp,
}

impl Player {
    pub fn new((manifests, problems): Loaded, config: &Config) -> Self {
        let normalizer = Normalizer::new(manifests.options(&config.providers));
        let engine = Engine::new(manifests.policies, History::default(), PlanManager::dry_run(config.rules.clone()));
        let pipeline = Pipeline::of(normalizer, engine);
        Self { pipeline, problems, unreadable_objects: 0, retention: config.retention, forgot_at: Timestamp::MIN }
    }

    /// Drops what a daemon would store or let expire after a step, and gives the new lines of the ledger.
    pub fn end_step(&mut self, now: Timestamp) -> Vec<LedgerLine> {
        let (history, manager) = self.pipeline.engine.memory();
        if now.duration_since(self.forgot_at) >= FORGETS_EVERY {
            self.forgot_at = now;
            history.forget_before(now.checked_sub(self.retention).unwrap_or(Timestamp::MIN));
        }
        history.mark_saved();
        std::mem::take(manager.unsaved()).records
    }

    /// What to say of a replay that has ended with its last event.
    pub fn note(&self) -> Option<String> {
        let next = self.pipeline.engine.next_deadline()?;
        Some(format!("The recording ends before the next deadline, at {next:.0}. `--until` runs the clock on."))
    }
}

/// Gives each event to all players, and calls `step` for each time, to step them. Gives the time at which it ended.
pub fn play<const N: usize>(
    recording: &mut Recording,
    players: &mut [Player; N],
    until: Option<Timestamp>,
    mut step: impl FnMut(&mut [Player; N], Timestamp) -> io::Result<()>,
) -> Result<Timestamp, Diagnostic> {
    let progress = Progress::start("Replaying");
    let mut events = Events::of(recording);
    let mut clock = None;
    let mut shown = 0;
    let broken = loop {
        let (at, event) = match events.read() {
            Ok(Some((at, event))) if until.is_none_or(|until| at <= until) => (at, event),
            ended => break ended.err(),
        };
        let ended = clock.replace(at).filter(|last| *last < at);
        if let Some(last) = ended {
            step(players, last).map_err(no_room)?;
        }
        if ended.is_some() || shown != events.bytes_read() {
            shown = events.bytes_read();
            progress.now(format!("Replaying {}, at {at:.0}", portion(shown, events.size)));
        }
        for player in players.iter_mut() {
            player.pipeline.normalizer.takes_excerpts = events.has_excerpts;
            for problem in player.pipeline.normalizer.apply(&event) {
                player.unreadable_objects += 1;
                if player.unreadable_objects <= PROBLEMS_KEPT {
                    player.problems.push(events.locate(problem));
                }
            }
        }
    };
    let is_whole = broken.is_none() && players.iter().all(|player| player.unreadable_objects == 0);
    let end = until.filter(|_| is_whole).or(clock);
    for now in clock.into_iter().chain(end) {
        step(players, now).map_err(no_room)?;
    }
    for Player { pipeline, problems, unreadable_objects, .. } in players {
        if let Some(more @ 1..) = unreadable_objects.checked_sub(PROBLEMS_KEPT) {
            let message = format!("has {more} more objects that cannot be read");
            problems.push(Diagnostic::new(&recording.name, message, "mend those above, and replay it again"));
        }
        problems.extend(broken.clone());
        if pipeline.normalizer.objects == 0 && is_whole {
            let fix = "supply what `unwedge run --record` wrote, and an `--until` after its first event";
            problems.push(Diagnostic::new(&recording.name, "holds no object that unwedge recognises", fix));
        }
    }
    Ok(end.unwrap_or_default())
}
