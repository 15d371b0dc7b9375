//! A snapshot is judged at the time that it was taken.

use serde_json::{Value, json};

use crate::fixtures::*;
use crate::support::command::{Check, Outcome, unwedge};
use crate::support::daemon::Daemon;

/// Checks a folder with one dump, last modified so many minutes before [`NOW`].
fn check(objects: &[Value], modified: i64, must_gather: Option<&str>, format: &str) -> Outcome {
    let folder = Daemon::new();
    folder.write("gather/image/dump.json", stream(objects));
    if let Some(text) = must_gather {
        folder.write("gather/timestamp", text);
    }
    let file = std::fs::File::options().write(true).open(folder.path("gather/image/dump.json")).unwrap();
    file.set_modified(humantime::parse_rfc3339(&ago(modified)).unwrap()).unwrap();
    unwedge(&folder.path("")).args(["check", "gather/image", "-o", format]).output().unwrap().into()
}

fn heard(name: &str, status: &str, minutes: i64) -> Value {
    let condition =
        json!({"type": "Ready", "status": status, "lastTransitionTime": ago(900), "lastHeartbeatTime": ago(minutes)});
    spot_node(name, "old", 999).with(json!({"status": {"conditions": [condition]}}))
}

#[test]
fn a_dump_is_dated_by_its_must_gather_its_heartbeats_or_its_file_and_never_before_its_newest_time() {
    let next_week = -7 * 24 * 60;
    let gathered = "2026-08-22 02:28:00.1 +0000 UTC m=+0.2\n2026-08-22 02:31:00 +0000 UTC m=+180.1\n";
    for (nodes, modified, must_gather, time, origin) in [
        (vec![], 0, None, 0, "modified"),
        (vec![], 600, None, 5, "newest"),
        (vec![heard("a", "True", 3), heard("b", "True", 2)], next_week, None, 2, "heartbeat"),
        (vec![heard("a", "True", 9)], next_week, None, 5, "newest"),
        (vec![heard("dead", "Unknown", 800)], 0, None, 0, "modified"),
        (vec![heard("a", "True", 3)], next_week, Some(gathered), -1, "must-gather"),
    ] {
        let outcome = check(
            &[empty_pool(5), vec![spot_pool("old", "cs", 0, 0, 999)], nodes].concat(),
            modified,
            must_gather,
            "json",
        );
        assert_eq!([&outcome.report()["now"], &outcome.report()["nowFrom"]], [&ago(time), origin]);
        outcome.says("wedge", "p", "waiting not-registered", &[]);
    }
    check(&empty_pool(5), 0, None, "text").prints(&[NOW, "from when the input was last modified"]);
}

#[test]
fn a_pipe_is_judged_now() {
    let outcome = Check::command(["check", "-"]).input(&empty_pool(MONTH * 12)).json();
    let now: jiff::Timestamp = outcome.report()["now"].as_str().unwrap().parse().unwrap();
    assert_eq!(
        (now.duration_until(jiff::Timestamp::now()).as_hours(), &outcome.report()["nowFrom"]),
        (0, &json!("clock"))
    );
}
