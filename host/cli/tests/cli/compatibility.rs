//! What a release stored opens whole in this one. `tests/released/` has a folder for each, which is never edited.

use std::path::{Path, PathBuf};

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::fixtures::{NOW, empty_pool, spot_node, stream};
use crate::market::{Registry, Team};
use crate::polled::recycle;
use crate::support::command::{Outcome, unwedge};
use crate::support::daemon::Daemon;

pub fn released(name: &str) -> PathBuf {
    unwedge_dev::root().join("host/cli/tests/released/0.1.0").join(name)
}

fn copy(from: &Path, to: &Path) {
    assert!(std::process::Command::new("cp").arg("-R").args([from, to]).status().unwrap().success());
}

/// A later release may add fields, and lines at the end.
#[track_caller]
fn has_all(new: &Value, old: &Value) {
    match old {
        Value::Object(all) => all.iter().for_each(|(key, old)| has_all(&new[key], old)),
        Value::Array(all) => all.iter().enumerate().for_each(|(at, old)| has_all(&new[at], old)),
        _ => assert_eq!(new, old),
    }
}

fn stored(daemon: &Daemon) -> Value {
    let actions = daemon.json("/v1/actions?state=helped");
    json!({"ledger": daemon.ledger(), "history": daemon.json("/v1/subjects/p")["history"], "plans": actions["plans"], "pause": actions["pause"]})
}

fn run(folder: &Daemon, args: &str) -> Outcome {
    let mut command = unwedge(&folder.path(""));
    command.env("UNWEDGE_CACHE_DIR", folder.path("cache")).args(args.split(' ')).args(["--config", "config.yaml"]);
    command.output().unwrap().into()
}

#[cfg_attr(not(feature = "external"), ignore = "run it with scripts/test")]
#[test]
fn a_config_a_lock_a_signed_plugin_an_index_a_recording_and_a_store_of_the_first_release_open_whole() {
    let mut daemon = Daemon::new();
    copy(&released("."), &daemon.path(""));
    let kept = |name: &str| serde_json::from_str::<Value>(&std::fs::read_to_string(released(name)).unwrap()).unwrap();
    let pin = kept("policies/unwedge.lock")["policies"]["wedge"].take();
    run(&daemon, &format!("pull {} --from stick", pin["plugin"].as_str().unwrap()))
        .exits(0)
        .prints(&[pin["digest"].as_str().unwrap()]);
    run(&daemon, "search acme/wedge").exits(0).prints(&["0.1.0"]);
    daemon.write("pools.json", stream(&empty_pool(90)));
    run(&daemon, &format!("check pools.json --policies policies --now {NOW} -o json")).says(
        "wedge",
        "p",
        "wedged not-registered",
        &[],
    );
    has_all(
        &run(&daemon, "replay record.jsonl --policies policies --no-builtins -o json").report(),
        &kept("replayed.json"),
    );
    assert_eq!(
        daemon.read("policies/unwedge.lock"),
        std::fs::read_to_string(released("policies/unwedge.lock")).unwrap()
    );

    // An hour after it was stored, so that nothing has expired.
    let then: jiff::Timestamp = kept("stored.json")["pause"]["at"].as_str().unwrap().parse().unwrap();
    daemon.write("clock", format!("{:+}", then.duration_since(jiff::Timestamp::now()).as_secs() + 3600));
    let mut command = daemon.with_clock("--config config.yaml --policies policies");
    command.env("UNWEDGE_CACHE_DIR", daemon.path("cache"));
    has_all(&stored(daemon.spawn(command).ready()), &kept("stored.json"));
    assert!(daemon.metric("unwedge_outbox{sink=\"ops\"}") > 0);
}

#[test]
#[ignore = "it makes the folder for a new release, in target/tmp/released, from the first one's config"]
fn make_the_folder_for_a_release() {
    let out = Daemon::new();
    let (registry, config) = (Registry::new(), std::fs::read_to_string(released("config.yaml")).unwrap());
    let team = Team::new(&registry.host);
    team.push("0.1.0", "HOST/acme/wedge:0.1.0 --key acme.key");
    team.write("list.txt", "HOST/acme/wedge:0.1.0\n");
    for args in [
        "add oci://HOST/acme/wedge:0.1.0",
        "pull HOST/acme/wedge:0.1.0 --export stick",
        "index build list.txt --out site",
    ] {
        team.run(args).exits(0);
    }
    ["acme.pub", "policies", "stick"].iter().for_each(|name| copy(&team.workdir.path(name), &out.path(name)));
    copy(&unwedge_dev::root().join("host/loader/assets/LICENSES.txt"), &out.path(""));
    out.write("site/index.json", team.workdir.read("site/index.json"));
    let (before, after) = config.split_once("repositories: [").unwrap();
    out.write(
        "config.yaml",
        format!("{before}repositories: [\"{}/acme/*\"{}", registry.host, &after[after.find(']').unwrap()..]),
    );

    let (spot, mut daemon) = recycle::start("100ms", None, json!({}));
    daemon.write(
        "config.yaml",
        daemon.read("config.yaml")
            + "\nsinks: [{name: ops, webhook: {url: 'http://127.0.0.1:1', secret: {file: refresh}}}]",
    );
    daemon.write("p.yaml", daemon.read("p.yaml").replace("[recycle]", "[recycle, notify]"));
    recycle::scaled(&spot, &[0, 1]);
    crate::support::daemon::until("a notice", || {
        daemon
            .get("/metrics")
            .1
            .lines()
            .find(|it| it.starts_with("unwedge_outbox") && !it.ends_with(" 0"))
            .map(drop)
            .ok_or("none".into())
    });
    spot.script().state.objects.push(spot_node("late", "p", 0));
    daemon.plan("recycle", "helped");
    daemon.ask(["silence", "p", "--for", "1h", "--reason", "known"]).exits(0);
    daemon.ask(["pause", "--reason", "a release"]).exits(0);
    out.write("stored.json", format!("{:#}\n", stored(&daemon)));
    daemon.end(Signal::TERM);
    out.write("record.jsonl", daemon.read("record.jsonl"))
        .write("state/history.db", std::fs::read(daemon.path("state/history.db")).unwrap());
    run(&out, &format!("pull {}/acme/wedge:0.1.0 --from stick", registry.host)).exits(0);
    out.write("replayed.json", run(&out, "replay record.jsonl --policies policies -o json").stdout);
    std::fs::remove_dir_all(out.path("cache")).unwrap();
    let target = Path::new(env!("CARGO_TARGET_TMPDIR")).join("released");
    let _ = std::fs::remove_dir_all(&target);
    copy(&out.path(""), &target);
}
