//! One policy, however slow, and any number of them, take nothing from the others.

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::daemon::with_pool;
use crate::fixtures::*;
use crate::support::daemon::{Daemon, client, made, send, until};

#[test]
fn four_hundred_policies_all_run_through_three_reloads() {
    let mut daemon = with_pool(90);
    let write = |daemon: &Daemon, minutes: u32| {
        let settings = format!("wedgedAfter: {minutes}m");
        let all = (0..400).map(|at| manifest(&format!("p{at}"), "builtin:wedge", &settings));
        daemon.write("p.yaml", Vec::from_iter(all).join("---\n"));
    };
    write(&daemon, 45);
    daemon.start("--files in --policies p.yaml");
    for (minutes, verdict) in [(45, "wedged"), (999, "warn"), (46, "wedged"), (998, "warn")] {
        write(&daemon, minutes);
        daemon.signal(Signal::HUP);
        let page = format!("/v1/findings?subject=p&code=not-registered&verdict={verdict}");
        daemon.expect(&page, |it| it["findings"].as_array().unwrap().len() == 400);
        let running = daemon.json("/v1/policies");
        assert_eq!((running["policies"].as_array().unwrap().len(), &running["errors"]), (406, &json!([])));
    }
}

#[test]
fn a_slow_policy_is_named_and_delays_neither_a_denial_nor_a_pause_nor_a_probe_nor_another_finding() {
    let mut daemon = Daemon::new();
    let pools = (0..5000).map(|at| spot_pool(&format!("idle{at}"), "cs", 0, 0, 0));
    daemon.write("in/a.json", stream(&Vec::from_iter(pools.chain([cloudspace("cs", "east"), no_nodes()]))));
    daemon.write("p/m.wasm", unwedge_dev::test_plugin("misbehaves"));
    daemon.write("p/disk.yaml", manifest("disk-type", "builtin:disk-type", "") + "  mode: enforce\n  allow: [deny]");
    daemon.write("p/slow.yaml", manifest("a-slow", "m.wasm", "how: slow"));
    daemon.start("--files in --policies p");
    let token = daemon.read("state/token");
    let sata = rancher(json!({"dataVolumeType": "SATA"}));
    let check = |body: Value| {
        let request = client(None).post(format!("{}/v1/check", daemon.url)).bearer_auth(token.trim()).json(&body);
        serde_json::from_str::<Value>(&send(request).unwrap().1).unwrap()
    };
    // The second has so many subjects for the slow policy that it cannot finish with them.
    let pools = (0..400).map(|at| spot_pool(&format!("new{at}"), "cs", 0, 0, 0));
    for answer in [sata.clone(), pools.chain([sata]).collect()].map(check) {
        assert_eq!((&answer["allowed"], answer["denials"].as_array().unwrap().len()), (&json!(false), 1), "{answer}");
    }
    daemon.ask(["pause", "--reason", "a drill"]).exits(0);
    assert_eq!(["/healthz", "/readyz"].map(|probe| daemon.get(probe).0), [200; 2]);
    daemon.write("in/p.json", spot_pool("p", "cs", 1, 1, 0).with(made(90)).to_string());
    daemon.reaches("wedge", "p", "wedged not-registered");

    // All of that was done while it was at work.
    assert!(daemon.policy("a-slow")["behind"].as_u64() > Some(0) && daemon.policy("wedge")["slow"] == false);
    assert_eq!(daemon.json("/v1/findings?limit=1")["policiesBehind"], json!(["a-slow"]));
    daemon.ask(["status"]).prints(&["a-slow (", "It is slow", "It has yet to judge"]);
    until("the log", || {
        let log = daemon.read("log");
        log.lines().find(|it| it.contains("WARN") && it.contains("a-slow")).map(drop).ok_or("no warning".into())
    });
}

#[test]
fn a_daemon_with_nothing_to_judge_is_not_all_clear() {
    let mut daemon = Daemon::new();
    daemon.write("in/none.json", no_nodes().to_string());
    daemon.start("--files in").ask(["status"]).exits(3).prints(&["none judged"]);
}
