//! A pipe that never closes is refused before it fills the memory, whatever its objects keep.

use std::io::Write;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::support::command::{Outcome, unwedge};

const MOST_KIB: u32 = 500_000_000 / 1024;

fn peak_kib(pid: u32) -> Option<u32> {
    let status = std::fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
    status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB")?.trim().parse().ok())
}

fn check_of_endless(object: impl Fn(usize) -> Value) -> Outcome {
    let folder = tempfile::tempdir().unwrap();
    let mut command = unwedge(folder.path());
    command.args(["check", "-", "--no-builtins"]).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    let mut stdin = child.stdin.take().unwrap();
    let mut peak = 0;
    for number in 0.. {
        if stdin.write_all(format!("{}\n", object(number)).as_bytes()).is_err() {
            break;
        }
        if number % 100 == 0 {
            peak = peak_kib(child.id()).unwrap_or(peak);
        }
        if peak > MOST_KIB {
            child.kill().unwrap();
        }
    }
    let output = child.wait_with_output().unwrap();
    assert!((1..=MOST_KIB).contains(&peak), "{peak} KiB");
    output.into()
}

#[test]
fn small_objects_are_refused_by_their_number() {
    let node = |number| json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": format!("n{number}")}});
    check_of_endless(node).complains("(stdin): is longer than the limit of 200000 objects for a stream. Fix:");
}

#[test]
fn objects_that_keep_much_are_refused_by_their_memory() {
    let node = |number| {
        let labels: Value =
            (0..20).map(|at| (format!("l{at}"), format!("{number}-{at}-{}", "x".repeat(2000)))).collect();
        json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": format!("n{number}"), "labels": labels}})
    };
    check_of_endless(node).complains("(stdin): is longer than the limit of 350 MiB in memory for a stream. Fix:");
}
