//! What a release stored opens whole in this one. `tests/released/` has a folder for each, which is never edited.

use std::path::{Path, PathBuf};

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::fixtures::{NOW, config, empty_pool, spot_node, stream};
use crate::market::packages::{self, CATALOG, MAPPING, RULE};
use crate::market::{Registry, Team};
use crate::polled::recycle;
use crate::recordings::rotation::{flap_until, rotations};
use crate::support::command::{Outcome, unwedge};
use crate::support::daemon::Daemon;

const FIRST: &str = "0.1.0";
const LATEST: &str = "next";

fn released(version: &str, name: &str) -> PathBuf {
    unwedge_dev::root().join("host/cli/tests/released").join(version).join(name)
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
    json!({"ledger": daemon.ledger(), "history": daemon.json("/v1/subjects/p")["history"], "plans": actions["plans"], "pause": actions["pause"],
        "silences": actions["silences"]})
}

fn run(folder: &Daemon, args: &str) -> Outcome {
    let mut command = unwedge(&folder.path(""));
    command.env("UNWEDGE_CACHE_DIR", folder.path("cache")).args(args.split(' ')).args(["--config", "config.yaml"]);
    command.output().unwrap().into()
}

/// Each verdict of a replay, without the wording, which may change.
fn verdicts(replay: &Outcome) -> Value {
    let gist = |it: &Value| json!([it["at"], it["subject"]["id"], it["policy"], it["verdict"], it["code"]]);
    replay.report()["findings"].as_array().unwrap().iter().map(gist).collect()
}

#[cfg_attr(not(feature = "external"), ignore = "run it with scripts/test")]
#[test]
fn a_config_a_lock_a_signed_plugin_an_index_a_recording_and_a_store_of_each_release_open_whole() {
    [FIRST, LATEST].into_iter().for_each(opens_whole);
}

#[test]
fn a_package_from_the_cache_and_from_an_export_and_a_rotated_recording_open_whole() {
    for is_cached in [true, false] {
        let folder = Daemon::new();
        copy(&released(LATEST, "."), &folder.path(""));
        let lock: Value = serde_json::from_str(&folder.read("added/unwedge.lock")).unwrap();
        let pin = &lock["policies"]["racks"];
        if is_cached {
            copy(&folder.path("cached"), &folder.path("cache"));
        } else {
            run(&folder, &format!("pull {} --from stick", pin["plugin"].as_str().unwrap()))
                .exits(0)
                .prints(&[pin["digest"].as_str().unwrap()]);
        }
        run(&folder, "replay rotated --policies added").prints(&["WEDGED pool r ", "The rack is full.", "Set limits."]);
        let kept: Value = serde_json::from_str(&folder.read("rotated.json")).unwrap();
        assert_eq!(verdicts(&run(&folder, "replay rotated --policies added --no-builtins -o json")), kept);
    }
}

fn opens_whole(version: &str) {
    let released = |name: &str| released(version, name);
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
#[ignore = "it makes the folder for a new release, in target/tmp/released, from the latest one's config"]
fn make_the_folder_for_a_release() {
    let out = Daemon::new();
    let (registry, config) = (Registry::new(), std::fs::read_to_string(released(LATEST, "config.yaml")).unwrap());
    let team = Team::new(&registry.host);
    team.push("0.1.0", "HOST/acme/wedge:0.1.0 --key acme.key");
    team.write("list.txt", "HOST/acme/wedge:0.1.0\nHOST/acme/racks:1.0.0\n");
    team.write("racks/policy.yaml", &RULE.replace("name: limits", "name: racks"));
    team.write("racks/mapping.yaml", MAPPING).write("racks/catalog.yaml", CATALOG);
    for args in [
        "push racks HOST/acme/racks:1.0.0 --key acme.key",
        "add oci://HOST/acme/racks:1.0.0 --policies added",
        "pull HOST/acme/racks:1.0.0 --export stick",
        "add oci://HOST/acme/wedge:0.1.0",
        "pull HOST/acme/wedge:0.1.0 --export stick",
        "index build list.txt --out site",
    ] {
        team.run(args).exits(0);
    }
    team.write(
        "added/racks.yaml",
        &team.workdir.read("added/racks.yaml").replace("grant: []", "grant: [catalogs, mappings]"),
    );
    ["acme.pub", "added", "policies", "stick"].iter().for_each(|name| copy(&team.workdir.path(name), &out.path(name)));
    copy(&unwedge_dev::root().join("host/loader/assets/LICENSES.txt"), &out.path(""));
    out.write("site/index.json", team.workdir.read("site/index.json"));
    let (before, after) = config.split_once("repositories: [").unwrap();
    out.write(
        "config.yaml",
        format!("{before}repositories: [\"{}/acme/*\"{}", registry.host, &after[after.find(']').unwrap()..]),
    );

    make_a_rotated_recording(&out, &registry.host);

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
    daemon.ask(["silence", "p", "--for", "2h", "--reason", "known"]).exits(0);
    daemon.ask(["silence", "--namespace", "other", "--for", "2h", "--reason", "a match"]).exits(0);
    daemon.ask(["pause", "--reason", "a release"]).exits(0);
    out.write("stored.json", format!("{:#}\n", stored(&daemon)));
    daemon.end(Signal::TERM);
    out.write("record.jsonl", daemon.read("record.jsonl"))
        .write("state/history.db", std::fs::read(daemon.path("state/history.db")).unwrap());
    run(&out, &format!("pull {}/acme/wedge:0.1.0 --from stick", registry.host)).exits(0);
    out.write("replayed.json", run(&out, "replay record.jsonl --policies policies --no-builtins -o json").stdout);
    std::fs::remove_dir_all(out.path("cache")).unwrap();
    let target = Path::new(env!("CARGO_TARGET_TMPDIR")).join("released");
    let _ = std::fs::remove_dir_all(&target);
    copy(&out.path(""), &target);
}

/// It has a declared path and a mapped kind. The package that asks for those is kept as the cache has it.
fn make_a_rotated_recording(out: &Daemon, host: &str) {
    run(out, &format!("pull {host}/acme/racks:1.0.0")).exits(0);
    std::fs::create_dir(out.path("cached")).unwrap();
    copy(&out.path("cache/oci"), &out.path("cached"));
    let mut daemon = crate::daemon::with_pool(90);
    daemon.write("in/more.json", stream(&packages::objects()));
    daemon.write("config.yaml", config(&format!("trust: [{{repositories: {host}/*, keys: acme.pub}}]")));
    daemon.write("acme.pub", out.read("acme.pub"));
    let added = out.path("added");
    daemon.start(&format!("--config config.yaml --files in --record-size 1 --policies {}", added.display()));
    daemon.reaches("racks", "np", "warn no-limits");
    let before = rotations(&daemon);
    flap_until(&daemon, "a rotation", || rotations(&daemon) > before);
    daemon.end(Signal::TERM);
    for name in daemon.path("").read_dir().unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap()) {
        if name.starts_with("record.") && name.ends_with(".jsonl") {
            out.write(&format!("rotated/{name}"), daemon.read(&name));
        }
    }
    let replay = run(out, "replay rotated --policies added --no-builtins -o json");
    replay.prints(&["Set limits."]);
    out.write("rotated.json", format!("{}\n", verdicts(&replay)));
}
