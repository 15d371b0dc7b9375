//! The daemon on a folder: memory, restarts and its store.

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::fixtures::*;
use crate::support::daemon::{Daemon, made};

/// A daemon whose folder holds the pool `p`, which has been short for so long.
pub fn with_pool(minutes: i64) -> Daemon {
    let daemon = Daemon::new();
    daemon.write("in/base.json", stream(&[cloudspace("cs", "east"), no_nodes()]));
    daemon.write("in/p.json", spot_pool("p", "cs", 1, 1, 0).with(made(minutes)).to_string());
    daemon
}

#[test]
fn findings_follow_files_and_deadlines_and_the_replay_agrees() {
    let mut daemon = with_pool(0);
    daemon.write("in/p.json", spot_pool("p", "cs", 1, 0, 0).to_string());
    daemon.write("quick.yaml", manifest("wedge", "builtin:wedge", "warnAfter: 1s, wedgedAfter: 2s"));
    daemon.start("--files in --policies quick.yaml").reaches("wedge", "p", "waiting not-granted");
    daemon.write("in/p.json", spot_pool("p", "cs", 1, 1, 0).to_string()).reaches("wedge", "p", "wedged not-registered");
    daemon.write("in/deep/n.json", spot_node("n", "p", 9).to_string()).reaches("wedge", "p", "ok ready");
    std::fs::remove_file(daemon.path("in/p.json")).unwrap();
    daemon.reaches("wedge", "p", "none none");
    assert_eq!(daemon.verdicts("wedge", "p"), ["waiting", "warn", "wedged", "ok"]);
    daemon.agrees_with_its_replay(&["--policies", "quick.yaml"]);
    assert_eq!(daemon.json("/v1/regions")["regions"][0]["firstNodes"], 1);
    assert_eq!(daemon.end(Signal::TERM), Some(0));
}

#[test]
fn a_file_that_cannot_be_read_is_reported_and_keeps_what_it_held() {
    let mut daemon = with_pool(90);
    daemon.write("in/n.json", spot_node("n", "p", 9).to_string());
    daemon.start("--files in").reaches("wedge", "p", "ok ready");
    for (half_written, error) in [("{\"kind\": \"No", "cut short"), ("", "is empty")] {
        daemon
            .write("in/n.json", half_written)
            .expect("/v1/sources", |it| it["sources"][0]["state"] == "partial" && it.to_string().contains(error));
    }
    daemon.write("in/q.json", spot_pool("q", "cs", 0, 0, 0).to_string()).reaches("wedge", "q", "ok scaled-to-zero");
    assert_eq!(daemon.verdicts("wedge", "p"), ["ok"]);

    std::fs::rename(daemon.path("in"), daemon.path("away")).unwrap();
    daemon.reaches("wedge", "p", "unknown source-stale");
    std::fs::rename(daemon.path("away"), daemon.path("in")).unwrap();
    daemon.reaches("wedge", "p", "ok ready");
    daemon.agrees_with_its_replay(&[]);
}

#[test]
fn after_a_kill_each_since_and_first_fault_is_unchanged() {
    let mut daemon = with_pool(0);
    let cluster = |error| rancher(json!({"rootVolumeType": "SATA"})).with(made(0)).with(failing(error)).to_string();
    daemon
        .write("in/p.json", spot_pool("p", "cs", 1, 0, MONTH).to_string())
        .write("in/c.json", cluster("400 CCE.01400013"))
        .write("in/apart.json", cloudspace("apart", "west").to_string());
    daemon.write(
        "in/lost.json",
        stream(&[
            spot_pool("lost", "apart", 1, 1, 0).with(json!({"spec": {"serverClass": "small"}})),
            cce_pool(1, 1, 9)
                .with(json!({"spec": {"nodeTemplate": cce_spec("eu-ch2a", "SATA", "SAS")}, "metadata": {"name": "k"}})),
        ]),
    );
    daemon
        .start("--files in")
        .write("in/p.json", spot_pool("p", "cs", 1, 1, MONTH).to_string())
        .write("in/c.json", cluster(CONFLICT));
    assert_eq!(daemon.reaches("wedge", "p", "waiting not-registered")["sinceBasis"], "observed");
    daemon.expect("/v1/subjects/c-ab12c", |it| it["faults"].as_array().unwrap().len() == 2);
    let memory = |daemon: &Daemon| {
        (
            daemon.json("/v1/findings?subject=p,c-ab12c,k"),
            ["p", "c-ab12c"].map(|name| daemon.json(&format!("/v1/subjects/{name}"))),
        )
    };
    let before = memory(&daemon);
    assert_eq!(before.1[1]["faults"][0]["code"], "CCE.01400013");

    assert_eq!(daemon.end(Signal::KILL), None);
    let text = daemon
        .read("in/lost.json")
        .replace("lost", "heir")
        .replace(NOW, made(0)["metadata"]["creationTimestamp"].as_str().unwrap());
    daemon.write("in/lost.json", text);
    assert_eq!(memory(daemon.start("--files in")), before);
    assert_ne!(daemon.json("/v1/subjects/lost")["goneAt"], Value::Null);
    assert_eq!(daemon.json("/v1/subjects/heir")["attempts"].as_array().unwrap().len(), 1);
}

#[test]
fn a_second_daemon_and_a_corrupt_store_are_refused() {
    let mut daemon = with_pool(0);
    daemon.start("--files in");
    assert!(daemon.refusal("--files in").contains("another unwedge is running on this state"));
    daemon.end(Signal::TERM);
    let mut store = std::fs::read(daemon.path("state/history.db")).unwrap();
    store[4096..].fill(0xab);
    daemon.write("state/history.db", &store);
    assert!(daemon.refusal("--files in").contains("history.db: is corrupt"));
    assert!(std::fs::read(daemon.path("state/history.db")).unwrap() == store);
}

#[test]
fn a_recording_is_appended_to_and_no_other_file_is() {
    let mut daemon = with_pool(90);
    daemon.start("--files in").end(Signal::KILL);
    let first = daemon.read("record.jsonl");
    let listed =
        r#"{"at":"1999-01-01T00:00:00Z","type":"LISTED","object":{"apiVersion":"v1","kind":"NodeList","items":[]}}"#;
    for torn in ["{\"at\": \"torn".into(), format!("{listed}\n{}", listed.replace("LISTED", "ADDED"))] {
        daemon.write("record.jsonl", first.clone() + &torn);
        daemon.start("--files in").end(Signal::TERM);
        assert!(daemon.read("record.jsonl").strip_prefix(&first).unwrap().starts_with("{\"at\":\"20"));
    }
    daemon.write("record.jsonl", "my notes");
    assert!(daemon.refusal("--files in").contains("is not a recording"));
    assert_eq!(daemon.read("record.jsonl"), "my notes");
}
