//! Two objects of one name are never taken for one.

use serde_json::{Value, json};

use crate::fixtures::*;
use crate::support::command::Check;
use crate::support::daemon::{Daemon, made};

fn pool(uid: Option<&str>, won: u32) -> Value {
    spot_pool("p", "cs", won, won, 0)
        .with(made(90))
        .with(json!({"metadata": {"uid": uid, "creationTimestamp": ago(90)}}))
}

#[test]
fn two_manifests_of_one_name_are_an_error_in_either_order_unless_they_are_the_same() {
    let check = |[a, b]: [u32; 2]| {
        let files =
            Check::new().file("a/p.json", pool(None, a).to_string()).file("b/p.json", pool(None, b).to_string());
        files.file("c.json", stream(&[cloudspace("cs", "east"), no_nodes()])).args(["."]).json()
    };
    for sizes in [[0, 1], [1, 0]] {
        check(sizes).complains("a/p.json").complains("b/p.json");
    }
    check([1, 1]).exits(1);
}

#[test]
fn two_clusters_in_one_watched_folder_are_an_error_and_neither_is_ok() {
    let mut daemon = Daemon::new();
    daemon.write("in/a-prod.json", stream(&[cloudspace("cs", "east"), no_nodes(), pool(Some("prod"), 1)]));
    daemon.start("--files in").reaches("wedge", "p", "wedged not-registered");
    daemon.write("in/b-staging.json", pool(Some("staging"), 0).to_string()).reaches(
        "wedge",
        "p",
        "unknown source-stale",
    );
    daemon.ask(["status"]).exits(3).prints(&["a-prod.json", "b-staging.json", "another UID"]);
    assert_ne!(daemon.ask(["wait", "p", "--timeout", "1s"]).exit, 0);

    daemon.write("config.yaml", config("sources: [{name: s, files: {path: in}}]"));
    for (command, exit) in [("check", 2), ("doctor", 1)] {
        Check::command([command, "--config", daemon.path("config.yaml").to_str().unwrap()]).text().exits(exit);
    }
    std::fs::remove_file(daemon.path("in/b-staging.json")).unwrap();
    daemon.reaches("wedge", "p", "wedged not-registered");
    assert!(!daemon.verdicts("wedge", "p").contains(&"ok".into()));
}
