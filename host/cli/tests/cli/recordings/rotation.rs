//! The daemon rotates its recording, and the files replay alone and together.

use std::os::unix::fs::PermissionsExt;

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::daemon::with_pool;
use crate::fixtures::*;
use crate::support::command::{Outcome, unwedge};
use crate::support::daemon::{Daemon, made, until};

const SMALL: &str = "--files in --record-size 1";

fn older_files(daemon: &Daemon) -> Vec<String> {
    let names = daemon.path("").read_dir().unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let mut names: Vec<_> = names.filter(|name| name.starts_with("record.2")).collect();
    names.sort();
    names
}

pub fn rotations(daemon: &Daemon) -> usize {
    daemon.read("log").matches("has been rotated").count()
}

fn replay(daemon: &Daemon, files: &[&str]) -> Outcome {
    unwedge(&daemon.path("")).args(["replay", "-o", "json"]).args(files).output().unwrap().into()
}

/// Has the Node of `p` come or go.
fn flap(daemon: &Daemon) {
    if std::fs::remove_file(daemon.path("in/n.json")).is_ok() {
        daemon.expect("/v1/findings?policy=wedge&subject=p", |page| page["findings"][0]["verdict"] != "ok");
    } else {
        daemon.write("in/n.json", spot_node("n", "p", 9).to_string()).reaches("wedge", "p", "ok ready");
    }
}

pub fn flap_until(daemon: &Daemon, what: &str, holds: impl Fn() -> bool) {
    until(what, || {
        flap(daemon);
        holds().then_some(()).ok_or_else(|| format!("{:?}", older_files(daemon)))
    });
}

/// Each step once, as a daemon that does not rotate would have written them.
fn as_one_file(daemon: &Daemon, files: &[&str]) -> String {
    let time =
        |line: &str| serde_json::from_str::<Value>(line).unwrap()["at"].as_str()?.parse::<jiff::Timestamp>().ok();
    let mut whole = "{\"version\":1}\n".to_owned();
    for file in files {
        let last = whole.lines().last().and_then(time);
        whole.extend(daemon.read(file).split_inclusive('\n').filter(|line| time(line) > last));
    }
    whole
}

#[test]
fn rotated_files_replay_together_as_one_would_and_each_by_itself() {
    let mut daemon = with_pool(90);
    daemon.write("in/q.json", spot_pool("q", "cs", 2, 2, 0).with(made(90)).to_string());
    daemon.start(&format!("{SMALL} --record-files 100"));
    flap_until(&daemon, "three rotations", || rotations(&daemon) >= 3);
    flap(&daemon);
    let live = daemon.json("/v1/subjects/p")["history"].take();
    daemon.end(Signal::TERM);

    let together = replay(&daemon, &["."]);
    let gist = |it: &Value| ["at", "policy", "verdict", "code", "message", "since"].map(|key| it[key].clone());
    let live: Vec<_> = live.as_array().unwrap().iter().filter(|past| past["type"] == "verdict").map(gist).collect();
    let findings = together.report()["findings"].take();
    let of_p = findings.as_array().unwrap().iter().filter(|it| it["subject"]["name"] == "p");
    assert_eq!(of_p.map(gist).collect::<Vec<_>>(), live);
    assert!(live.len() > 3 && together.stderr.is_empty(), "{}", together.stderr);

    let older = older_files(&daemon);
    let files: Vec<_> = older.iter().map(String::as_str).chain(["record.jsonl"]).collect();
    daemon.write("other/one.jsonl", as_one_file(&daemon, &files));
    daemon.write("other/joined.jsonl", String::from_iter(files.iter().map(|file| daemon.read(file))));
    let backwards: Vec<_> = files.iter().rev().copied().collect();
    for named in [&["other/one.jsonl"][..], &["other/joined.jsonl"], &backwards] {
        assert_eq!(replay(&daemon, named).stdout, together.stdout, "{named:?}");
    }

    // Only the first file has the event that brought `q`.
    for file in &files[1..] {
        let alone = replay(&daemon, &[file]);
        alone.exits(1).says("wedge", "q", "wedged not-registered", &[]);
        assert!(alone.stderr.contains("this replay starts there"), "{}", alone.stderr);
    }
    replay(&daemon, &[files[0], files[2]]).complains(&format!("{}: continues a file that was rotated at", files[2]));
}

#[test]
fn the_oldest_files_are_deleted_but_never_one_that_was_begun_without_rotation() {
    let mut daemon = with_pool(90);
    daemon.start("--files in --record-size 0");
    (0..4).for_each(|_| flap(&daemon));
    daemon.end(Signal::TERM);
    let earlier = daemon.read("record.jsonl");
    assert!(earlier.starts_with("{\"version\":1}\n{\"at\"") && older_files(&daemon).is_empty());
    std::fs::set_permissions(daemon.path("record.jsonl"), PermissionsExt::from_mode(0o640)).unwrap();

    daemon.write("record.2020.jsonl", "mine");
    daemon.start(&format!("{SMALL} --record-files 1"));
    flap_until(&daemon, "two deletions", || daemon.read("log").matches("is deleted").count() >= 2);
    daemon.end(Signal::TERM);
    let [mine, kept, latest] = &older_files(&daemon)[..] else { panic!("{:?}", older_files(&daemon)) };
    assert_eq!(daemon.read(mine), "mine");
    assert!(kept.ends_with("Z.kept.jsonl") && daemon.read(kept).starts_with(&earlier));
    assert_eq!(replay(&daemon, &[latest, "record.jsonl"]).report()["errors"], json!([]));
    assert_eq!(daemon.path("record.jsonl").metadata().unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn a_state_that_is_larger_than_the_limit_is_not_rotated_at_each_step() {
    let mut daemon = with_pool(90);
    let many: Vec<_> = (0..100).map(|n| spot_pool(&format!("many{n}"), "cs", 0, 0, 0)).collect();
    daemon.write("in/many.json", stream(&many));
    daemon.start(SMALL);
    flap_until(&daemon, "a rotation", || rotations(&daemon) > 0);
    (0..6).for_each(|_| flap(&daemon));
    assert_eq!(rotations(&daemon), 1);
}

#[test]
fn what_a_crash_leaves_at_each_point_of_a_rotation_replays_and_is_carried_on() {
    let mut daemon = with_pool(90);
    daemon.start(SMALL);
    flap_until(&daemon, "a rotation", || rotations(&daemon) > 0);
    daemon.end(Signal::KILL);
    let before = replay(&daemon, &["."]).report();
    assert_eq!(before["errors"], json!([]));

    // First while the next file is written, and then between the two renames.
    daemon.write(".record.jsonl.next", "{\"version\":1}\n{\"at\": \"torn");
    assert_eq!(replay(&daemon, &["."]).report(), before);
    std::fs::rename(daemon.path("record.jsonl"), daemon.path("record.29990101T000000000Z.jsonl")).unwrap();
    assert_eq!(replay(&daemon, &["."]).report(), before);

    daemon.write("in/q.json", spot_pool("q", "cs", 0, 0, 0).to_string());
    daemon.start("--files in").end(Signal::TERM);
    assert!(!daemon.path(".record.jsonl.next").exists());
    let after = replay(&daemon, &["."]);
    assert_eq!(after.says("wedge", "q", "ok scaled-to-zero", &[]).report()["errors"], json!([]));
    assert!(after.report()["findings"].as_array().unwrap().starts_with(before["findings"].as_array().unwrap()));
}

#[test]
fn a_rotation_that_fails_is_reported_loses_nothing_and_is_tried_again() {
    let mut daemon = with_pool(90);
    std::fs::create_dir(daemon.path(".record.jsonl.next")).unwrap();
    daemon.start(SMALL).expect("/v1/status", |status| status["errors"].to_string().contains("cannot be rotated"));
    flap(&daemon);
    daemon.agrees_with_its_replay(&[]);
    std::fs::remove_dir(daemon.path(".record.jsonl.next")).unwrap();
    flap_until(&daemon, "a rotation", || rotations(&daemon) > 0);
    daemon.expect("/v1/status", |status| status["errors"] == json!([]));
    assert!(daemon.refusal("--files in --record-size 5x").contains("write a size as in 64Mi"));
}

#[test]
fn a_restart_does_not_count_the_state_that_a_file_starts_with_as_filling_it() {
    let mut daemon = with_pool(90);
    let at = "2020-01-01T00:00:00Z";
    let header = json!({"version": 1, "rotates": true, "continues": at});
    let added = |number| {
        format!("{{\"at\":\"{at}\",\"type\":\"ADDED\",\"object\":{}}}\n", cloudspace(&format!("old{number}"), "east"))
    };
    daemon.write("record.jsonl", format!("{{\"version\":1}}\n{header}\n{}", String::from_iter((0..500).map(added))));
    daemon.start(SMALL);
    (0..4).for_each(|_| flap(&daemon));
    daemon.end(Signal::TERM);
    assert_eq!(older_files(&daemon), [""; 0]);
}
