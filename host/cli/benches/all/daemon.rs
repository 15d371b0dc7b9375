//! How soon a daemon with subjects in files answers a changed file and a changed setting, and how much it evaluates.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use unwedge_dev::fleets::{Fleet, Format, Shape, write_objects};
use unwedge_loader::builtin_manifests;

use crate::measure::{Table, Target};
use crate::running::{Server, manifest};

const ROUNDS: usize = 10;
const REST: Duration = Duration::from_secs(12);

async fn time_to(daemon: &Server, subject: &str, verdict: &str) -> Result<Duration> {
    let (start, path) = (Instant::now(), format!("/v1/findings?policy=wedge&subject={subject}&verdict={verdict}"));
    while !daemon.get(&path).await?.contains(subject) {
        ensure!(start.elapsed() < Duration::from_mins(1), "{subject} never became {verdict}");
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
    Ok(start.elapsed())
}

async fn last_wedged(daemon: &Server) -> Result<String> {
    let stuck: Value = serde_json::from_str(&daemon.get("/v1/findings?policy=wedge&verdict=wedged&kind=pool").await?)?;
    let last = stuck["findings"].as_array().and_then(|all| all.last()?["subject"]["name"].as_str());
    Ok(last.context("no pool is wedged")?.into())
}

fn wedge(name: &str, deadline: &str) -> String {
    manifest(name, json!({"plugin": "builtin:wedge", "settings": {"wedgedAfter": deadline}}))
}

/// The evaluations that follow an edit of one policy, in a file that has this many.
async fn evaluations_after_edit(policies: usize) -> Result<u64> {
    let folder = tempfile::tempdir()?;
    write_objects(&folder.path().join("in.json"), Fleet::new(Shape::Spot, 10).objects(), Format::JsonList)?;
    let others: String =
        (1..policies).map(|number| format!("\n---\n{}", wedge(&format!("p{number}"), "45m"))).collect();
    let save = |deadline| std::fs::write(folder.path().join("policies.yaml"), wedge("wedge", deadline) + &others);
    save("45m")?;
    let daemon = Server::daemon(folder.path(), "--files in.json --no-builtins --policies policies.yaml").await?;
    let last = last_wedged(&daemon).await?;
    let before = daemon.evaluations_when_done().await?;
    save("36500d")?;
    time_to(&daemon, &last, "warn").await?;
    Ok(daemon.evaluations_when_done().await? - before)
}

pub async fn run(table: &mut Table) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let write = |name: &str, text: &str| std::fs::write(folder.path().join(name), text);
    ["in", "policies"].iter().try_for_each(|name| std::fs::create_dir(folder.path().join(name)))?;
    let objects: Vec<_> = Fleet::new(Shape::Spot, 1000).objects().collect();
    let file = |number: usize| json!(objects[number * 10..][..10]).to_string();
    (0..1000).try_for_each(|number| write(&format!("in/{number}.json"), &file(number)))?;
    builtin_manifests().iter().try_for_each(|(name, text)| write(&format!("policies/{name}.yaml"), text))?;
    let daemon = Server::daemon(folder.path(), "--files in --policies policies").await?;
    let last = last_wedged(&daemon).await?;

    let (mut events, mut edits) = (Vec::new(), Vec::new());
    for round in 0..ROUNDS {
        let (status, verdict) = [("False", "waiting"), ("True", "ok")][round % 2];
        write("in/500.json", &file(500).replace("True", status))?;
        events.push(time_to(&daemon, "full500", verdict).await?);
    }
    for round in 0..ROUNDS {
        let (deadline, verdict) = [("36500d", "warn"), ("45m", "wedged")][round % 2];
        write("policies/wedge.yaml", &wedge("wedge", deadline))?;
        edits.push(time_to(&daemon, &last, verdict).await?);
    }
    for (work, mut times) in [("A changed file, to its finding", events), ("A changed setting, to its verdicts", edits)]
    {
        times.sort();
        let (median, slowest) = (times[ROUNDS / 2], times[ROUNDS - 1]);
        let measured = format_args!("median {median:.0?}, slowest {slowest:.0?}");
        table.row(&format!("{work}, in seconds"), measured, slowest.as_secs_f64(), Target::AtMost(1.0));
    }
    // Past what the last events have put off.
    tokio::time::sleep(REST).await;
    let before = daemon.sum("unwedge_evaluations_total").await?;
    tokio::time::sleep(REST).await;
    let count = daemon.sum("unwedge_evaluations_total").await? - before;
    table.row("Evaluations at rest", format_args!("over {REST:?}"), count as f64, Target::AtMost(0.0));

    let among_many = evaluations_after_edit(100).await?;
    let alone = evaluations_after_edit(1).await?;
    let work = "Evaluations after editing one policy of 100, against the only one";
    table.row(work, format_args!("{among_many}, {alone}"), among_many as f64 / alone as f64, Target::AtMost(1.0));
    Ok(())
}
