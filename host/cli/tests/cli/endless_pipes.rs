//! A pipe past a limit is refused before it fills the memory, whatever its objects keep.

use std::io::Write;
use std::process::Stdio;
use std::time::Duration;

use serde_json::{Value, json};

use crate::support::command::{Outcome, unwedge};

const MOST_KIB: u32 = 500_000_000 / 1024;

fn peak_kib(pid: u32) -> Option<u32> {
    let status = std::fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
    status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB")?.trim().parse().ok())
}

fn check_of(mut lines: impl Iterator<Item = String> + Send + 'static) -> Outcome {
    let folder = tempfile::tempdir().unwrap();
    let mut command = unwedge(folder.path());
    command.args(["check", "-", "--no-builtins"]).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    let mut stdin = child.stdin.take().unwrap();
    let writer = std::thread::spawn(move || lines.try_for_each(|line| stdin.write_all((line + "\n").as_bytes())));
    let mut peak = 0;
    // A process that has ended has no such figure.
    while let Some(now) = peak_kib(child.id()) {
        peak = now;
        if peak > MOST_KIB {
            child.kill().unwrap();
        }
        std::thread::sleep(Duration::from_millis(2));
    }
    _ = writer.join().unwrap();
    let output = child.wait_with_output().unwrap();
    assert!((1..=MOST_KIB).contains(&peak), "{peak} KiB");
    output.into()
}

fn small_node(number: usize) -> String {
    json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": format!("n{number}")}}).to_string()
}

/// About 40 kB, all of which is kept.
fn large_node(number: usize) -> String {
    let labels: Value = (0..20).map(|at| (format!("l{at}"), format!("{number}-{at}-{}", "x".repeat(2000)))).collect();
    json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": format!("n{number}"), "labels": labels}})
        .to_string()
}

#[test]
fn small_objects_are_refused_by_their_number() {
    check_of((0..).map(small_node)).complains("(stdin): is longer than the limit of 200000 objects for a stream. Fix:");
}

#[test]
fn objects_that_keep_much_are_refused_by_their_memory() {
    check_of((0..).map(large_node))
        .complains("(stdin): is longer than the limit of 350 MiB in memory for a stream. Fix:");
}

#[test]
fn text_that_is_held_whole_counts_toward_the_memory() {
    for (first, count, limit) in [
        ("```json", 4_500, "350 MiB in memory"),
        ("# JSON after a comment", 4_500, "350 MiB in memory"),
        ("# JSON after a comment", 8_000, "175 MiB in one piece"),
    ] {
        check_of(std::iter::once(first.into()).chain((0..count).map(large_node)))
            .complains(&format!("(stdin): is longer than the limit of {limit} for a stream. Fix:"));
    }
}
