//! A supervisor of batch jobs on Rackspace Spot. When one of its pools is wedged, it names the region to move to.
//!
//! A recording stands in for its own polls:
//! `cargo run --example batch-supervisor examples/recordings/spot-nodes-never-join.jsonl`

use std::collections::BTreeSet;

use anyhow::Context;
use unwedge_embed::{Event, Monitor, Timestamp, Verdict};

/// The region in which a node has joined most recently, among those with no wedged pool.
fn delivering(monitor: &Monitor) -> Option<String> {
    let wedged = monitor.findings().filter(|finding| finding.verdict == Verdict::Wedged);
    let stuck: BTreeSet<_> = wedged.filter_map(|finding| finding.subject.region).collect();
    let open = monitor.regions("rackspace-spot").filter(|region| !stuck.contains(&region.name));
    open.filter_map(|region| Some((region.last_joined?, region.name))).max().map(|(_, name)| name)
}

fn advance(monitor: &mut Monitor, now: Timestamp, decisions: &mut Vec<String>) {
    for (at, finding) in monitor.advance(now) {
        if finding.verdict == Verdict::Wedged && finding.subject.kind == "pool" {
            let step =
                delivering(monitor).map_or("no region delivers, so wait".into(), |to| format!("move its jobs to {to}"));
            decisions
                .push(format!("{at}: the pool in {} is wedged: {step}", finding.subject.region.unwrap_or_default()));
        }
    }
}

fn supervise(recording: &str) -> anyhow::Result<Vec<String>> {
    let mut monitor = Monitor::builtin()?;
    let mut decisions = Vec::new();
    let events =
        recording.lines().filter_map(|line| Event::from_line(line).transpose()).collect::<Result<Vec<_>, _>>()?;
    for poll in events.chunk_by(|a, b| a.0 == b.0) {
        // A live supervisor would sleep until the next poll or deadline, whichever comes first.
        while let Some(deadline) = monitor.next_deadline().filter(|deadline| *deadline < poll[0].0) {
            advance(&mut monitor, deadline, &mut decisions);
        }
        for (_, event) in poll {
            monitor.apply(event)?;
        }
        advance(&mut monitor, poll[0].0, &mut decisions);
    }
    while let Some(deadline) = monitor.next_deadline() {
        advance(&mut monitor, deadline, &mut decisions);
    }
    Ok(decisions)
}

fn main() -> anyhow::Result<()> {
    let path = std::env::args().nth(1).context("name a recording")?;
    for decision in supervise(&std::fs::read_to_string(path)?)? {
        println!("{decision}");
    }
    Ok(())
}

#[test]
fn it_leaves_the_region_that_wedges_for_the_one_that_delivers() -> anyhow::Result<()> {
    let decisions = supervise(&std::fs::read_to_string("../../examples/recordings/spot-nodes-never-join.jsonl")?)?;
    assert_eq!(
        decisions,
        [
            "2026-08-22T00:54:00Z: the pool in us-east-iad-1 is wedged: no region delivers, so wait",
            "2026-08-22T01:57:00Z: the pool in us-east-iad-1 is wedged: move its jobs to us-central-ord-1"
        ]
    );
    Ok(())
}
