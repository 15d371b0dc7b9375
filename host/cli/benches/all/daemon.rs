//! How soon a daemon with 10,000 subjects in files answers a changed file and a changed setting, and what it does at rest.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use unwedge_loader::builtin_manifests;

use crate::fleet::{self, Shape};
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

pub async fn run(table: &mut Table) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let write = |name: &str, text: &str| std::fs::write(folder.path().join(name), text);
    ["in", "policies"].iter().try_for_each(|name| std::fs::create_dir(folder.path().join(name)))?;
    let file = |number| Value::from(fleet::cloudspace(number, 0, Shape::Even)).to_string();
    (0..1000).try_for_each(|number| write(&format!("in/{number}.json"), &file(number)))?;
    builtin_manifests().iter().try_for_each(|(name, text)| write(&format!("policies/{name}.yaml"), text))?;
    let daemon = Server::daemon(folder.path(), "--files in --policies policies").await?;
    let stuck: Value = serde_json::from_str(&daemon.get("/v1/findings?policy=wedge&verdict=wedged&kind=pool").await?)?;
    let last = stuck["findings"].as_array().and_then(|all| all.last()?["subject"]["name"].as_str()).unwrap_or("none");

    let (mut events, mut edits) = (Vec::new(), Vec::new());
    for round in 0..ROUNDS {
        let (status, verdict) = [("False", "waiting"), ("True", "ok")][round % 2];
        write("in/500.json", &file(500).replace("True", status))?;
        events.push(time_to(&daemon, "full500", verdict).await?);
    }
    for round in 0..ROUNDS {
        let (deadline, verdict) = [("36500d", "warn"), ("45m", "wedged")][round % 2];
        let spec = json!({"plugin": "builtin:wedge", "settings": {"wedgedAfter": deadline}});
        write("policies/wedge.yaml", &manifest("wedge", spec))?;
        edits.push(time_to(&daemon, last, verdict).await?);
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
    Ok(())
}
