//! Times, peak memory, and the rows that compare them.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use wait4::Wait4;

pub const AS_PARENT: &str = "--as-parent";
/// For work that is repeated for a second or more in each round.
pub const ROUNDS: usize = 5;

#[derive(Default)]
pub struct Table {
    pub missed: usize,
}

pub enum Target {
    AtLeast(f64),
    AtMost(f64),
}

impl Table {
    pub fn row(&mut self, work: &str, measured: std::fmt::Arguments<'_>, figure: f64, target: Target) {
        let (is_met, target) = match target {
            Target::AtLeast(least) => (figure >= least, format!("at least {least}")),
            Target::AtMost(most) => (figure <= most, format!("at most {most}")),
        };
        self.missed += usize::from(!is_met);
        println!("| {work} | {measured} | {figure:.2} | {target}{} |", if is_met { ": met" } else { ": **missed**" });
    }

    /// The figure is how many times as long the first takes.
    pub fn times_as_long(&mut self, work: &str, [first, second]: [Duration; 2], most: f64) {
        self.row(work, format_args!("{first:.1?}, {second:.1?}"), first.div_duration_f64(second), Target::AtMost(most));
    }

    /// The figure is how many times as long OPA takes.
    pub fn beside_opa(&mut self, work: &str, [ours, opa]: [Duration; 2], times: f64) {
        self.row(work, format_args!("{ours:.1?}, OPA {opa:.1?}"), opa.div_duration_f64(ours), Target::AtLeast(times));
    }
}

pub fn unwedge() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_unwedge"));
    command.env_remove("RUST_LOG");
    command
}

pub fn opa() -> Command {
    Command::new(std::env::var_os("OPA").unwrap_or("opa".into()))
}

pub fn rego(name: &str) -> PathBuf {
    unwedge_dev::root().join("host/cli/benches/all").join(name)
}

pub fn megabytes(file: &Path) -> Result<f64> {
    Ok(file.metadata()?.len() as f64 / 1e6)
}

pub fn json(command: &mut Command) -> Result<Value> {
    let output = command.output().with_context(|| format!("cannot run {:?}", command.get_program()))?;
    ensure!(!output.stdout.is_empty(), "{command:?} failed: {}", String::from_utf8_lossy(&output.stderr));
    Ok(serde_json::from_slice(&output.stdout)?)
}

/// The mean over a second or more, which is how `opa bench` measures too.
pub fn mean(batch: u32, mut work: impl FnMut()) -> Duration {
    (0..batch).for_each(|_| work());
    let (start, mut runs) = (Instant::now(), 0);
    while start.elapsed() < Duration::from_secs(1) {
        (0..batch).for_each(|_| work());
        runs += batch;
    }
    start.elapsed() / runs
}

/// Of each figure, over the rounds.
pub fn medians<const N: usize>(rounds: &[[f64; N]]) -> [f64; N] {
    std::array::from_fn(|part| {
        let mut all: Vec<_> = rounds.iter().map(|round| round[part]).collect();
        all.sort_by(f64::total_cmp);
        all[all.len() / 2]
    })
}

#[derive(Clone, Copy, Default)]
pub struct Cost {
    pub time: Duration,
    pub megabytes: f64,
}

/// The kernel counts a parent's peak into its child's, so a small process starts the one that is measured. It adds the
/// cost to the child's standard error.
pub fn as_parent(command: &[String]) -> Result<()> {
    let start = Instant::now();
    let used = Command::new(&command[0]).args(&command[1..]).spawn()?.wait4()?;
    ensure!(matches!(used.status.code(), Some(0 | 1 | 3)), "{command:?} failed");
    eprintln!("\n[{}, {}]", start.elapsed().as_secs_f64(), used.rusage.maxrss as f64 / 1e6);
    Ok(())
}

/// The cost of one run, and what it printed.
fn run(command: &Command) -> Result<(Cost, Vec<u8>)> {
    let mut parent = Command::new(std::env::current_exe()?);
    let output = parent.arg(AS_PARENT).arg(command.get_program()).args(command.get_args()).output()?;
    let log = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "cannot run {command:?}: {log}");
    let [seconds, megabytes] = serde_json::from_str(log.lines().last().unwrap_or_default())?;
    Ok((Cost { time: Duration::from_secs_f64(seconds), megabytes }, output.stdout))
}

/// The cost of one run of each command, if `accept` takes the JSON that they print.
pub fn once<const N: usize>(commands: [&Command; N], accept: impl Fn(&[Value; N]) -> Result<()>) -> Result<[Cost; N]> {
    // This fills the compile cache.
    unwedge().arg("check").arg(unwedge_dev::root().join(crate::decision::EXAMPLE)).output()?;
    let mut costs = [Cost::default(); N];
    let mut outputs = [const { Value::Null }; N];
    for (index, command) in commands.iter().enumerate() {
        let (cost, output) = run(command)?;
        costs[index] = cost;
        outputs[index] = serde_json::from_slice(&output)?;
    }
    accept(&outputs)?;
    Ok(costs)
}

/// The medians of each command, after [`once`]. They take turns, so that a busy moment falls on all. Each runs an odd
/// number of times: 31, or fewer once it has had three seconds.
pub fn costs<const N: usize>(commands: [&Command; N], accept: impl Fn(&[Value; N]) -> Result<()>) -> Result<[Cost; N]> {
    let mut runs = once(commands, accept)?.map(|first| vec![first]);
    for _ in 1..31 {
        for (command, runs) in commands.iter().zip(&mut runs) {
            let spent: Duration = runs.iter().map(|cost| cost.time).sum();
            if spent < Duration::from_secs(3) || runs.len().is_multiple_of(2) {
                runs.push(run(command)?.0);
            }
        }
    }
    Ok(runs.map(|runs| {
        let figures: Vec<_> = runs.iter().map(|cost| [cost.time.as_secs_f64(), cost.megabytes]).collect();
        let [seconds, megabytes] = medians(&figures);
        Cost { time: Duration::from_secs_f64(seconds), megabytes }
    }))
}
