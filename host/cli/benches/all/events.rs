//! What one event costs in a fleet and in one ten times its size, and how soon its findings follow.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use jiff::Timestamp;
use unwedge_dev::fixtures::NOW;
use unwedge_dev::fleets::{Change, Fleet, Shape};
use unwedge_embed::{Event, Finding, Monitor};

use crate::measure::{Table, Target};

const TWENTY_A_SECOND: Duration = Duration::from_millis(50);
/// The engine puts no evaluation off for as long as this.
const QUIET: Duration = Duration::from_secs(61);
const BUDGET: Duration = Duration::from_secs(3);

pub fn full_size(shape: Shape) -> usize {
    match shape {
        Shape::Spot => 10_000,
        Shape::SpotOnePool | Shape::SpotOneRegion => 1_000,
        Shape::ClusterApi => 500,
        Shape::ClusterApiOnePool | Shape::Karpenter => 5_000,
        Shape::Pods => 20_000,
    }
}

/// The engine with one fleet, on a virtual clock.
struct Run {
    fleet: Fleet,
    monitor: Monitor,
    now: Timestamp,
    rounds: usize,
    /// The real time that the engine has taken.
    spent: Duration,
}

impl Run {
    fn start(fleet: Fleet) -> Result<Self> {
        let mut run = Self { fleet, monitor: Monitor::builtin()?, now: NOW.parse()?, rounds: 0, spent: Duration::ZERO };
        fleet.start().try_for_each(|change| run.apply(&change))?;
        run.wait(Duration::ZERO);
        // The fleet's own deadlines pass first, so that only the events' work is timed.
        run.wait(Duration::from_hours(2));
        Ok(run)
    }

    fn apply(&mut self, change: &Change) -> Result<()> {
        let (_, event) = Event::from_line(&change.to_line(self.now))?.context("no event")?;
        let start = Instant::now();
        self.monitor.apply(&event)?;
        self.spent += start.elapsed();
        Ok(())
    }

    /// Gives the number of verdicts that changed.
    fn wait(&mut self, time: Duration) -> usize {
        self.now += time;
        let start = Instant::now();
        let changed = self.monitor.advance(self.now).len();
        self.spent += start.elapsed();
        changed
    }

    fn next_round(&mut self) -> Vec<Change> {
        self.rounds += 1;
        self.fleet.round_of_changes(self.rounds, self.now)
    }

    fn findings_of(&self, names: &[String]) -> Vec<Vec<Finding>> {
        let all: Vec<_> = self.monitor.findings().filter(|finding| names.contains(&finding.subject.name)).collect();
        names.iter().map(|name| all.iter().filter(|finding| finding.subject.name == *name).cloned().collect()).collect()
    }

    /// The time until every subject that the change affects has another finding: the engine's, and what it put off.
    fn delay(&mut self, change: &Change) -> Result<Delay> {
        let before = self.findings_of(&change.affected);
        let sent = self.now;
        self.spent = Duration::ZERO;
        self.apply(change)?;
        self.wait(Duration::ZERO);
        loop {
            let put_off = self.now.duration_since(sent).unsigned_abs();
            if self.findings_of(&change.affected).iter().zip(&before).all(|(new, old)| new != old) {
                return Ok(Delay { whole: put_off + self.spent, put_off });
            }
            ensure!(put_off < QUIET, "no finding of {:?} followed its event", change.affected);
            self.wait(TWENTY_A_SECOND.max(put_off / 10));
        }
    }

    /// The delays in a stream of events, in order of length.
    fn delays(&mut self) -> Result<Vec<Delay>> {
        let mut delays = Vec::new();
        for _ in 0..7 {
            for change in self.next_round() {
                if change.affected.is_empty() {
                    self.apply(&change)?;
                } else {
                    delays.push(self.delay(&change)?);
                }
                self.wait(TWENTY_A_SECOND);
            }
        }
        delays.sort_by_key(|delay| delay.whole);
        Ok(delays)
    }
}

struct Delay {
    whole: Duration,
    put_off: Duration,
}

/// The mean cost of an event in each run, with all the evaluations that follow. The runs take turns, round by round.
fn mean_costs(runs: &mut [Run; 2], gap: Duration, most_events: u32) -> Result<[Duration; 2]> {
    let mut events = [0; 2];
    let mut verdicts = [0; 2];
    runs.iter_mut().for_each(|run| run.spent = Duration::ZERO);
    while events[0] < most_events && runs.iter().all(|run| run.spent < BUDGET) {
        for (index, run) in runs.iter_mut().enumerate() {
            for change in run.next_round() {
                run.apply(&change)?;
                verdicts[index] += run.wait(Duration::ZERO) + run.wait(gap);
                events[index] += 1;
            }
        }
    }
    ensure!(!verdicts.contains(&0), "the events changed no verdict");
    Ok(std::array::from_fn(|index| {
        runs[index].wait(QUIET);
        runs[index].spent / events[index]
    }))
}

pub fn run(table: &mut Table, shapes: &[Shape]) -> Result<()> {
    for &shape in shapes {
        let name = shape.name();
        let large = full_size(shape);
        let small = large / 10;
        let mut runs = [Run::start(Fleet::new(shape, large))?, Run::start(Fleet::new(shape, small))?];
        let work = format!("{name}: one event at size {large} against {small}");
        table.times_as_long(&format!("{work}, at 20 a second"), mean_costs(&mut runs, TWENTY_A_SECOND, 4000)?, 2.0);
        // With no other event near, none shares an evaluation that was put off.
        table.times_as_long(&format!("{work}, alone"), mean_costs(&mut runs, QUIET, 300)?, 2.0);
        for run in &mut runs {
            let delays = run.delays()?;
            let put_off = delays.iter().map(|delay| delay.put_off).max().unwrap_or_default();
            table.row(
                &format!("{name}: event to finding at size {}, and the seconds that it was put off", run.fleet.size),
                format_args!(
                    "median {:.1?}, slowest {:.1?}",
                    delays[delays.len() / 2].whole,
                    delays[delays.len() - 1].whole
                ),
                put_off.as_secs_f64(),
                Target::AtMost(0.0),
            );
        }
    }
    Ok(())
}
