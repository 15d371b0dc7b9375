//! `cargo bench`: unwedge and OPA on the same rule and input, in one run. Each pair is first shown to agree.
//!
//! It needs `opa` on the PATH, or its path in `OPA`, and fails when a target is missed.

mod decision;
mod process;

use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

const EXAMPLE: &str = "examples/incidents/spot-nodes-never-join.yaml";
const TAKEN_AT: &str = "2026-08-22T02:30:00Z";

struct Row {
    work: String,
    ours: Duration,
    opa: Duration,
    target: Option<f64>,
}

fn main() -> Result<()> {
    println!("{}", output(opa().arg("version"))?.lines().next().unwrap_or_default().replace("Version:", "OPA"));
    println!("| Work | unwedge | OPA | Times as fast | Target |\n|---|---|---|---|---|");
    let mut missed = 0;
    for Row { work, ours, opa, target } in decision::rows()?.into_iter().chain([process::row()?]) {
        let ratio = opa.div_duration_f64(ours);
        missed += usize::from(target.is_some_and(|target| ratio < target));
        let target = target.map(|target| target.to_string()).unwrap_or_default();
        println!("| {work} | {ours:.1?} | {opa:.1?} | {ratio:.1} | {target} |");
    }
    ensure!(missed == 0, "{missed} targets were missed");
    Ok(())
}

fn opa() -> Command {
    Command::new(std::env::var_os("OPA").unwrap_or("opa".into()))
}

fn rego(name: &str) -> PathBuf {
    unwedge_dev::root().join("host/cli/benches/beside-opa").join(name)
}

fn output(command: &mut Command) -> Result<String> {
    let output = command.output().with_context(|| format!("cannot run {:?}", command.get_program()))?;
    ensure!(!output.stdout.is_empty(), "{command:?} failed: {}", String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8(output.stdout)?)
}

fn json(command: &mut Command) -> Result<Value> {
    let text = output(command)?;
    serde_json::from_str(&text).with_context(|| format!("{command:?} printed {text}"))
}

/// The mean over a second or more, which is how `opa bench` measures too.
fn mean(batch: u32, mut work: impl FnMut()) -> Duration {
    (0..batch).for_each(|_| work());
    let (start, mut runs) = (Instant::now(), 0);
    while start.elapsed() < Duration::from_secs(1) {
        (0..batch).for_each(|_| work());
        runs += batch;
    }
    start.elapsed() / runs
}
