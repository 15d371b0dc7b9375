//! How the costs grow with the fleet.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use jiff::{SignedDuration, Timestamp};
use unwedge_embed::{Event, Monitor};

use crate::fleet::{self, NOW, Shape};
use crate::measure::{Table, Target, costs};
use crate::process::check;

const EVENTS: u32 = 20_000;

/// The mean cost of a Node that fails or comes back, at twenty a second, with all the judging that follows from it.
fn one_event(subjects: usize) -> Result<Duration> {
    let (mut monitor, mut now, mut rng) = (Monitor::builtin()?, NOW.parse::<Timestamp>()?, fastrand::Rng::with_seed(1));
    // No deadline is left, so what is timed is the events' work alone.
    now += SignedDuration::from_hours(1);
    fleet::objects(subjects, Shape::Even).try_for_each(|it| monitor.apply(&Event::put("a", &it)))?;
    monitor.advance(now);
    let (mut spent, mut changes) = (Duration::ZERO, 0);
    for _ in 0..EVENTS / 2 {
        let mut node = fleet::cloudspace(rng.usize(..subjects / 10), 0, Shape::Even).swap_remove(rng.usize(3..10));
        for status in ["False", "True"] {
            node["status"]["conditions"][3]["status"] = status.into();
            let (event, start) = (Event::put("a", &node), Instant::now());
            now += SignedDuration::from_millis(50);
            monitor.apply(&event)?;
            changes += monitor.advance(now).len();
            spent += start.elapsed();
        }
    }
    ensure!(changes >= EVENTS as usize, "{EVENTS} events changed only {changes} verdicts");
    Ok(spent / EVENTS)
}

pub fn run(table: &mut Table) -> Result<()> {
    let folder = tempfile::tempdir()?;
    for (work, ending, shape) in [
        ("in JSON", "json", Shape::Even),
        ("in YAML", "yaml", Shape::Even),
        ("with all Nodes in one pool", "json", Shape::OnePool),
        ("as Machines of one pool, a quarter stuck", "json", Shape::OneDeployment),
        ("with all pools in one region", "json", Shape::OneRegion),
    ] {
        let [few, many] = [10_000, 100_000].map(|count| {
            let path = folder.path().join(format!("{count}.{ending}"));
            fleet::write(&path, count, shape).map(|()| check(&path))
        });
        let [few, many] = costs([&few?, &many?], 7)?;
        let (times, sizes) = (many.time.div_duration_f64(few.time), many.megabytes / few.megabytes);
        let work = format!("100,000 objects against 10,000, {work}");
        table.row(&work, format_args!("{:.2?}, {:.0?}", many.time, few.time), times, Target::AtMost(12.0));
        table.row(
            "Its memory",
            format_args!("{:.0} MB, {:.0} MB", many.megabytes, few.megabytes),
            sizes,
            Target::AtMost(12.0),
        );
    }
    let (few, many) = (one_event(1000)?, one_event(100_000)?);
    let work = "One event among 100,000 subjects, against 1,000";
    table.row(work, format_args!("{many:.0?}, {few:.0?}"), many.div_duration_f64(few), Target::AtMost(2.0));
    Ok(())
}
