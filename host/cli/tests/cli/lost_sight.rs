//! What cannot be seen is unknown: it has not recovered, been deleted or failed.

use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use serde_json::json;

use crate::fixtures::*;
use crate::support::daemon::{Daemon, made, until};

/// Root may read anything, so there the daemon gives that up.
fn bound_by_permissions(plain: Command, daemon: &Daemon) -> Command {
    if !rustix::process::geteuid().is_root() {
        return plain;
    }
    let mut command = Command::new("setpriv");
    command.arg("--bounding-set=-dac_override,-dac_read_search").arg(plain.get_program()).args(plain.get_args());
    command.envs(plain.get_envs().filter_map(|(name, value)| Some((name, value?)))).current_dir(daemon.path(""));
    command
}

#[cfg_attr(not(feature = "external"), ignore = "run it with scripts/test")]
#[test]
fn what_is_in_a_folder_or_file_that_cannot_be_read_is_unknown_and_not_deleted() {
    let mut daemon = Daemon::new();
    let objects =
        [deployment(1, json!({})), set("4", 0).with(made(90)), machine("m", "4", 0).with(made(90)), no_nodes()];
    daemon.write("in/prod/a.json", stream(&objects)).write("in/other.json", cloudspace("cs", "east").to_string());
    daemon.write(
        "config.yaml",
        config(
            "sources: [{name: s, interval: 1s, files: {path: in}}]\nnotices: {groupWait: 50ms, groupInterval: 50ms}",
        ),
    );
    let command = bound_by_permissions(daemon.command("--config config.yaml"), &daemon);
    let since = daemon.spawn(command).reaches("wedge", "md", "wedged not-launched")["since"].take();
    let notices = || daemon.ledger().iter().filter(|line| line["event"] == "notified").count();
    let told = until("the alarm", || Some(notices()).filter(|count| *count > 0).ok_or("none".into()));
    for path in ["in", "in/prod", "in/prod/a.json"] {
        let allow = |mode| std::fs::set_permissions(daemon.path(path), PermissionsExt::from_mode(mode)).unwrap();
        allow(0);
        daemon.reaches("wedge", "md", "unknown source-stale");
        daemon.ask(["status"]).exits(3);
        allow(0o700);
        assert_eq!(daemon.reaches("wedge", "md", "wedged not-launched")["since"], since);
    }
    assert_eq!((notices(), &daemon.json("/v1/subjects/md")["attempts"]), (told, &json!([])));
}
