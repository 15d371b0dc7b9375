//! A full disk, a clock that jumps, slow clients and floods.

use std::io::Read;
use std::process::Command;

use rustix::process::{Resource, Rlimit, Signal, prlimit};
use serde_json::json;

use crate::connections::open;
use crate::daemon::with_pool;
use crate::fixtures::*;
use crate::support::command::Check;
use crate::support::daemon::Daemon;

#[test]
fn a_store_that_cannot_grow_is_an_error_while_findings_go_on_and_nothing_saved_is_lost() {
    let mut daemon = with_pool(90);
    let since = daemon.start("--files in").reaches("wedge", "p", "wedged not-registered")["since"].take();
    daemon.end(Signal::TERM);
    // A limit on file size refuses writes as a full disk does, and needs no privilege.
    let plain = daemon.command("--files in");
    let mut limited = Command::new("sh");
    limited.args(["-c", r#"trap '' XFSZ; ulimit -S -f 400; exec "$@""#, "sh"]).arg(plain.get_program());
    limited
        .args(plain.get_args().filter(|arg| *arg != "-vv"))
        .envs(plain.get_envs().filter_map(|(name, value)| Some((name, value?))));
    limited.current_dir(daemon.path(""));
    let many: Vec<_> = (0..1500).map(|n| spot_pool(&format!("many{n}"), "cs", 0, 0, 0)).collect();
    daemon.spawn(limited).ready().write("in/many.json", stream(&many)).reaches("wedge", "many7", "ok scaled-to-zero");
    let errors = daemon.json("/v1/status")["errors"].to_string();
    assert!(
        errors.contains("history.db: cannot be written")
            && errors.contains("record.jsonl")
            && errors.contains("free space"),
        "{errors}"
    );
    assert_eq!((daemon.get("/readyz").0, daemon.metric("unwedge_errors{part=\"store\"}")), (503, 1));

    daemon.ask(["report", "many7"]).exits(0).prints(&["OK by wedge"]);

    // With room again it catches up by itself.
    let room = |current| prlimit(Some(daemon.pid()), Resource::Fsize, Rlimit { current, maximum: None }).unwrap();
    room(None);
    daemon.expect("/v1/status", |status| status["ready"] == true);
    assert_eq!(daemon.verdicts("wedge", "many7"), ["ok"]);
    room(Some(400 << 9));
    daemon.write("in/many.json", "[]").expect("/v1/status", |status| status["ready"] == false);
    assert_eq!(daemon.end(Signal::TERM), Some(2));
    assert_eq!(daemon.start("--files in").reaches("wedge", "p", "wedged not-registered")["since"], since);
    assert_eq!(daemon.verdicts("wedge", "p"), ["wedged"]);
}

#[cfg_attr(not(feature = "external"), ignore = "run it with scripts/test")]
#[test]
fn a_clock_that_jumps_either_way_wedges_nothing_expires_nothing_and_halts_changes_until_it_is_back() {
    let mut daemon = with_pool(1);
    let command = daemon.write("clock", "+0").with_clock("--files in");
    daemon.spawn(command).ready().reaches("wedge", "p", "waiting not-registered");
    for (name, offset) in [("ahead", "+2y"), ("behind", "-2y")] {
        daemon.write("clock", offset).write(
            &format!("in/{name}.json"),
            spot_pool(name, "cs", 1, 1, 0).with(crate::support::daemon::made(90)).to_string(),
        );
        let status = daemon.expect("/v1/status", |it| it["errors"].to_string().contains("has jumped"));
        let now: jiff::Timestamp = status["now"].as_str().unwrap().parse().unwrap();
        assert!(now.duration_until(jiff::Timestamp::now()).as_hours() == 0, "{now}");
        daemon.reaches("wedge", name, "wedged not-registered");
        let is_halted = |wanted| {
            daemon.expect(&format!("/v1/actions?subject={name}"), |it| {
                it["plans"][0].is_object() && it.to_string().contains("clock has jumped") == wanted
            })
        };
        is_halted(true);
        daemon.write("clock", "+0").expect("/v1/status", |it| it["errors"] == json!([]));
        is_halted(false);
    }
    assert_eq!(daemon.verdicts("wedge", "p"), ["waiting"]);
}

#[test]
fn a_reader_of_the_stream_that_stalls_holds_nothing_up_and_is_cut_off() {
    let mut daemon = Daemon::new();
    // Each change is large, so that the socket's buffers soon fill.
    let objects = |desired| {
        let pools = (0..20).map(|n| spot_pool(&format!("p{n}"), "cs", desired, 0, 0));
        stream(&Vec::from_iter(pools.chain([cloudspace("cs", &"r".repeat(20_000)), no_nodes()])))
    };
    daemon.write("in/a.json", objects(0)).write("in/b.json", spot_pool("quiet", "cs", 0, 0, 0).to_string());
    daemon.start("--files in");
    let mut reader = open(&daemon, "GET /v1/changes HTTP/1.0\r\nHost: localhost\r\n\r\n");
    reader.read_exact(&mut [0; 12]).unwrap();
    for round in 1..=300 {
        let (desired, wanted) = [(0, "ok scaled-to-zero"), (1, "waiting not-granted")][round % 2];
        match round {
            ..=24 => daemon.write("in/a.json", objects(desired)).reaches("wedge", "p0", wanted),
            _ => daemon
                .write("in/b.json", spot_pool("quiet", "cs", desired, 0, 0).to_string())
                .reaches("wedge", "quiet", wanted),
        };
    }
    // It ends for having lagged or for being idle, whichever comes first, and no later change has passed the gap.
    let mut rest = Vec::new();
    reader.read_to_end(&mut rest).unwrap();
    assert!(!String::from_utf8_lossy(&rest).contains("quiet"));
}

#[test]
fn a_large_pass_gives_the_same_on_any_number_of_cores_even_where_a_plugin_fails() {
    let pools = (0..1600).map(|n| spot_pool(&format!("p{n:04}"), "cs", 2, n % 3, i64::from(n % 90)));
    let objects = Vec::from_iter(pools.chain([no_nodes()]));
    let plugin = unwedge_dev::test_plugin("misbehaves");
    let [one, four] = ["1", "4"].map(|cores| {
        let run = Check::of(&objects)
            .env("RAYON_NUM_THREADS", cores)
            .config("limits: {fuel: 10000000}")
            .file("m.wasm", &plugin);
        run.builtin("wedge", "")
            .policy("once", "m.wasm", "how: loop, only: p0700")
            .policy("always", "m.wasm", "how: loop")
            .json()
    });
    assert!(one.stdout == four.stdout);
    let count = |code: &str| one.stdout.matches(&format!(r#""code": "{code}""#)).count();
    assert_eq!(["fuel-limit", "suspended", "spared"].map(count), [4, 1597, 1599]);
}

#[test]
fn a_flood_of_events_wakes_a_crowd_of_readers_seldom_and_leaves_it_up_to_date() {
    let (mut monitor, now) = (unwedge_embed::Monitor::builtin().unwrap(), NOW.parse::<jiff::Timestamp>().unwrap());
    let mut put = |object, millis| {
        monitor.apply(&unwedge_embed::Event::put("a", &object)).unwrap();
        monitor.advance(now + jiff::SignedDuration::from_millis(millis));
        monitor.findings().filter(|it| it.message.contains("Delivering now: west")).count()
    };
    let pools = (0..100).map(|n| spot_pool(&format!("p{n}"), "cs", 1, 1, 90));
    let west = [
        cloudspace("cs", "east"),
        cloudspace("far", "west"),
        spot_pool("w", "far", 1, 1, 9),
        spot_pool("e", "cs", 1, 1, 9000),
        spot_node("old", "e", 9000),
    ];
    assert_eq!(put(pools.chain(west).collect(), 0), 0);
    let node = |status| spot_node("n", "w", 2).with(ready(status, 1));
    // The first change wakes them, and the next only when their rest of two seconds is over.
    assert_eq!(
        [("True", 1), ("False", 2), ("False", 1900), ("False", 2100)].map(|(status, millis)| put(node(status), millis)),
        [100, 100, 100, 0]
    );
}

#[cfg_attr(not(feature = "external"), ignore = "run it with scripts/test")]
#[test]
fn long_work_shows_progress_on_a_terminal() {
    let workdir = Daemon::new();
    workdir.write("in.json", stream(&empty_pool(90))).write("m.wasm", unwedge_dev::test_plugin("misbehaves"));
    workdir
        .write("p.yaml", manifest("p", "m.wasm", "how: loop"))
        .write("c.yaml", config("limits: {fuel: 1000000000000000, timeout: 3s}"));
    let line = format!(
        "stty cols 100 rows 24; TERM=xterm {} check in.json --policies p.yaml --config c.yaml",
        env!("CARGO_BIN_EXE_unwedge")
    );
    let mut script = Command::new("script");
    script
        .args(["-qec", &line, "/dev/null"])
        .current_dir(workdir.path(""))
        .env("UNWEDGE_CACHE_DIR", workdir.path("cache"));
    crate::support::command::Outcome::from(script.output().unwrap()).prints(&["Judging 2 subjects"]);
}
