//! How soon a running daemon with 10,000 subjects answers a changed file and a changed setting, and what it does at rest.
//!
//! Each time runs from the save to the new verdict in `/v1/findings`. It fails when a target is missed.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

const CLOUDSPACES: u32 = 1000;
const ROUNDS: usize = 10;
const TARGET: Duration = Duration::from_secs(1);
const REST: Duration = Duration::from_secs(12);

/// Ten subjects: itself, a pool with seven nodes, and a pool with none.
fn cloudspace(number: u32, made: &str) -> String {
    let object = |api: &str, kind: &str, name: String| json!({"apiVersion": api, "kind": kind, "metadata": {"name": name, "namespace": "org", "creationTimestamp": made}});
    let mut home = object("ngpc.rxt.io/v1", "CloudSpace", format!("cs{number}"));
    home["spec"] = json!({"region": format!("region-{}", number % 7)});
    let mut objects = vec![home];
    for (pool, nodes) in [("full", 7), ("empty", 0)] {
        let mut it = object("ngpc.rxt.io/v1", "SpotNodePool", format!("{pool}{number}"));
        (it["spec"], it["status"]) =
            (json!({"cloudSpace": format!("cs{number}"), "desired": 7}), json!({"wonCount": 7}));
        objects.push(it);
        objects.extend((0..nodes).map(|node| {
            let mut it = object("v1", "Node", format!("node{number}-{node}"));
            it["metadata"]["labels"] = json!({"nodepool.ngpc.rxt.io/name": format!("{pool}{number}")});
            it["status"] = json!({"conditions": [{"type": "Ready", "status": "True"}]});
            it
        }));
    }
    Value::from(objects).to_string()
}

fn manifest(wedged_after: &str) -> String {
    let spec = json!({"plugin": "builtin:wedge", "settings": {"wedgedAfter": wedged_after}});
    json!({"apiVersion": "unwedge.dev/v1", "kind": "Policy", "metadata": {"name": "wedge"}, "spec": spec}).to_string()
}

struct Daemon(Child, reqwest::Client, String);

impl Drop for Daemon {
    fn drop(&mut self) {
        let _ = (self.0.kill(), self.0.wait());
    }
}

impl Daemon {
    fn start(folder: &Path) -> Result<Self> {
        let mut command = Command::new(env!("CARGO_BIN_EXE_unwedge"));
        command
            .args("run --files in --policies policies --state state --listen 127.0.0.1:0 --log-format json".split(' '));
        let child = command.current_dir(folder).env_remove("RUST_LOG").stderr(Stdio::piped()).spawn()?;
        let mut daemon = Self(child, reqwest::Client::builder().no_proxy().tls_certs_only([]).build()?, String::new());
        let mut log = BufReader::new(daemon.0.stderr.take().context("no log")?).lines().map_while(Result::ok);
        let url = log.find_map(|line| Some(serde_json::from_str::<Value>(&line).ok()?["url"].as_str()?.to_owned()));
        daemon.2 = url.context("it did not start")?;
        std::thread::spawn(move || log.count());
        Ok(daemon)
    }

    async fn get(&self, path: &str) -> Result<String> {
        Ok(self.1.get(format!("{}{path}", self.2)).send().await?.text().await?)
    }

    async fn time_to(&self, subject: &str, verdict: &str) -> Result<Duration> {
        let start = Instant::now();
        while !self
            .get(&format!("/v1/findings?policy=wedge&subject={subject}"))
            .await?
            .contains(&format!(r#""verdict":"{verdict}""#))
        {
            ensure!(start.elapsed() < 60 * TARGET, "{subject} never became {verdict}");
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
        Ok(start.elapsed())
    }

    async fn sum(&self, metric: &str) -> Result<u64> {
        let page = self.get("/metrics").await?;
        Ok(page
            .lines()
            .filter(|line| line.starts_with(metric))
            .filter_map(|line| line.rsplit(' ').next()?.parse::<u64>().ok())
            .sum())
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    unwedge_sources::init_tls();
    let folder = tempfile::tempdir()?;
    let write = |name: &str, text: &str| std::fs::write(folder.path().join(name), text);
    ["in", "policies"].iter().try_for_each(|name| std::fs::create_dir(folder.path().join(name)))?;
    let made = (jiff::Timestamp::now() - jiff::SignedDuration::from_hours(1)).to_string();
    (0..CLOUDSPACES).try_for_each(|number| write(&format!("in/{number}.json"), &cloudspace(number, &made)))?;
    write("policies/wedge.yaml", &manifest("45m"))?;
    for name in unwedge_embed::loading::builtin_names().into_iter().filter(|name| *name != "wedge") {
        write(
            &format!("policies/{name}.yaml"),
            &std::fs::read_to_string(unwedge_dev::root().join(format!("policies/{name}.yaml")))?,
        )?;
    }
    let daemon = Daemon::start(folder.path())?;
    daemon.time_to("empty999", "wedged").await?;

    let (mut events, mut edits) = (Vec::new(), Vec::new());
    for round in 0..ROUNDS {
        let (status, verdict) = [("False", "waiting"), ("True", "ok")][round % 2];
        write("in/500.json", &cloudspace(500, &made).replace("True", status))?;
        events.push(daemon.time_to("full500", verdict).await?);
    }
    for round in 0..ROUNDS {
        let (deadline, verdict) = [("2h", "warn"), ("45m", "wedged")][round % 2];
        write("policies/wedge.yaml", &manifest(deadline))?;
        edits.push(daemon.time_to("empty999", verdict).await?);
    }
    let before = daemon.sum("unwedge_evaluations_total").await?;
    tokio::time::sleep(REST).await;
    let at_rest = daemon.sum("unwedge_evaluations_total").await? - before;

    println!(
        "{} subjects\n| Work | Median | Slowest of {ROUNDS} | Slowest, as a share of the target |\n|---|---|---|---|",
        daemon.sum("unwedge_subjects").await?
    );
    for (work, times) in
        [("A changed file, to its finding", &mut events), ("A changed setting, to 1,000 new verdicts", &mut edits)]
    {
        times.sort();
        println!(
            "| {work} | {:.0?} | {:.0?} | {:.2} |",
            times[ROUNDS / 2],
            times[ROUNDS - 1],
            times[ROUNDS - 1].div_duration_f64(TARGET)
        );
    }
    println!("Evaluations in {REST:?} of rest: {at_rest}");
    ensure!(events.iter().chain(&edits).all(|time| *time < TARGET) && at_rest == 0, "a target was missed");
    Ok(())
}
