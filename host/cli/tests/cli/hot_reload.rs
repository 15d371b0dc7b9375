use std::os::unix::fs::symlink;

use rustix::process::Signal;
use serde_json::json;
use unwedge_dev::root;

use crate::daemon::with_pool;
use crate::fixtures::{config, manifest};
use crate::support::daemon::Daemon;

const WARN: &str = "warn not-registered";
const WEDGED: &str = "wedged not-registered";

fn wedge(settings: &str) -> String {
    manifest("wedge", "builtin:wedge", settings)
}

fn built(name: &str) -> Vec<u8> {
    std::fs::read(root().join(format!("host/loader/assets/{name}.wasm"))).unwrap()
}

#[track_caller]
fn complains(daemon: &Daemon, wanted: &str) {
    daemon.expect("/v1/status", |status| status["errors"].to_string().contains(wanted));
}

#[test]
fn adding_editing_and_removing_a_manifest_take_effect_and_reset_no_clock() {
    let mut daemon = with_pool(30);
    daemon.write("policies/wedge.yaml", wedge(""));
    let since = daemon.start("--files in --policies policies").reaches("wedge", "p", WARN)["since"].take();
    daemon.write("policies/.wedge.yaml", "{{").write("policies/wedge.yaml~", "{{").write("policies/#wedge.yaml#", "{{");
    symlink("nowhere", daemon.path("policies/.#wedge.yaml")).unwrap();
    assert_eq!(
        daemon.write("policies/wedge.yaml", wedge("wedgedAfter: 26m")).reaches("wedge", "p", WEDGED)["since"],
        since
    );
    std::fs::write(daemon.path("policies/wedge.yaml"), wedge("")).unwrap();
    daemon.reaches("wedge", "p", WARN);
    daemon.write("policies/team/lax.yaml", manifest("lax", "builtin:wedge", "warnAfter: 40m")).reaches(
        "lax",
        "p",
        "waiting not-registered",
    );
    std::fs::remove_file(daemon.path("policies/wedge.yaml")).unwrap();
    daemon.reaches("wedge", "p", "none none");
    assert_eq!(daemon.json("/v1/status")["errors"], json!([]));
}

#[test]
fn a_config_maps_symlink_swap_is_seen() {
    let mut daemon = with_pool(30);
    daemon.write("policies/..1/wedge.yaml", wedge("")).write("policies/..2/wedge.yaml", wedge("wedgedAfter: 26m"));
    symlink("..1", daemon.path("policies/..data")).unwrap();
    symlink("..data/wedge.yaml", daemon.path("policies/wedge.yaml")).unwrap();
    daemon.start("--files in --policies policies").reaches("wedge", "p", WARN);
    symlink("..2", daemon.path("policies/..data_tmp")).unwrap();
    std::fs::rename(daemon.path("policies/..data_tmp"), daemon.path("policies/..data")).unwrap();
    daemon.reaches("wedge", "p", WEDGED);
    assert_eq!(daemon.json("/v1/policies")["policies"].as_array().unwrap().len(), 7);
}

#[test]
fn a_broken_edit_keeps_the_last_good_policy_across_a_restart() {
    let mut daemon = with_pool(30);
    let good = manifest("own", "../build/own.wasm", "wedgedAfter: 26m");
    daemon.write("policies/own.yaml", &good).write("build/own.wasm", built("wedge"));
    daemon.start("--files in --policies policies").reaches("own", "p", WEDGED);
    for (text, error) in [
        (good.replace("wedgedAfter", "wedgedAftr"), "wedgedAftr"),
        (String::new(), "holds no policy"),
        (good[..40].into(), "own.yaml"),
    ] {
        complains(daemon.write("policies/own.yaml", text), error);
    }
    complains(
        daemon.write("build/own.wasm", &built("wedge")[..9000]).write("policies/own.yaml", &good),
        "not a usable WebAssembly component",
    );
    complains(daemon.write("policies/a-twin.yaml", wedge("").replace("name: wedge", "name: own")), "also the name");
    assert_eq!(daemon.metric("unwedge_errors{part=\"policies\"}"), 2);
    assert!(daemon.ask(["status"]).exits(2).stdout.contains("own.yaml:5: spec.plugin"));

    daemon.end(Signal::KILL);
    complains(daemon.start("--files in --policies policies"), "not a usable WebAssembly component");
    assert_eq!(daemon.verdicts("own", "p"), ["wedged"]);
    daemon.reaches("own", "p", WEDGED);
}

#[test]
fn a_rebuilt_plugin_is_picked_up_wherever_it_lives() {
    let mut daemon = with_pool(30);
    daemon.write("policies/own.yaml", manifest("own", "../not/yet/own.wasm", ""));
    complains(daemon.start("--files in --policies policies"), "cannot read");
    daemon.write("not/yet/own.wasm", built("wedge")).reaches("own", "p", WARN);
    daemon
        .write("not/yet/own.wasm", built("disk-type"))
        .expect("/v1/policies", |_| daemon.policy("own")["plugin"] == "disk-type");
    daemon.reaches("own", "p", "none none");
}

#[test]
fn the_config_reloads_and_a_broken_one_lifts_no_ceiling() {
    let mut daemon = with_pool(30);
    let with = |more: &str| config(&format!("sources:\n- {{name: one, files: {{path: in}}}}\n{more}"));
    daemon.write("config.yaml", with("")).write("p.yaml", wedge("") + "  mode: enforce\n  allow: [notify, recycle]");
    let grants = |daemon: &Daemon, wanted| {
        daemon.expect("/v1/policies", |_| {
            json!(["mode", "allow"].map(|key| daemon.policy("wedge")[key].take())) == wanted
        })
    };
    grants(daemon.start("--config config.yaml --policies p.yaml"), json!(["enforce", ["notify", "recycle"]]));
    grants(
        daemon.write("config.yaml", with("ceiling: {mode: approve, allow: [notify]}")),
        json!(["approve", ["notify"]]),
    );
    for (text, error) in [(String::new(), "is empty"), (with("ceilng: {}"), "did you mean `ceiling`?")] {
        complains(daemon.write("config.yaml", text), error);
        grants(&daemon, json!(["approve", ["notify"]]));
    }
    daemon.write("config.yaml", with("").replace("one", "two"));
    daemon.expect("/v1/findings?kind=pool&policy=wedge", |it| {
        it["findings"].as_array().unwrap().iter().map(|it| &it["subject"]["id"]).eq(["rackspace-spot/two/pool/org/p"])
    });
}

#[test]
fn sighup_reloads_a_change_that_no_watch_can_see() {
    let mut daemon = with_pool(30);
    daemon.write("elsewhere/wedge.yaml", wedge("")).write("policies/README", "");
    std::fs::hard_link(daemon.path("elsewhere/wedge.yaml"), daemon.path("policies/wedge.yaml")).unwrap();
    daemon.start("--files in --policies policies").reaches("wedge", "p", WARN);
    std::fs::write(daemon.path("elsewhere/wedge.yaml"), wedge("wedgedAfter: 26m")).unwrap();
    daemon.signal(Signal::HUP);
    daemon.reaches("wedge", "p", WEDGED);
    assert!(daemon.read("log").contains("reloading on SIGHUP"));
}
