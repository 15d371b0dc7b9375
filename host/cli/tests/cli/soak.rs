//! A daemon that enforces, against a real API server, under every kind of trouble at once. `CONTRIBUTING.md` has the command.

use std::collections::{BTreeMap, VecDeque};
use std::process::Command;
use std::time::{Duration, Instant};

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::actions::cluster::Cluster;
use crate::actions::granted;
use crate::fixtures::*;
use crate::market::packages::{CATALOG, MAPPING, RULE};
use crate::support::daemon::Daemon;

const ROUND: Duration = Duration::from_secs(3);
/// Rounds that a cloudspace lives.
const LIFE: usize = 20;
const CONFIG: &str =
    "sources: [{name: prod, interval: 20s, kubernetes: {kubeconfig: kubeconfig}}, {name: saved, files: {path: in}}]
sinks: [{name: dead, webhook: {url: 'http://127.0.0.1:1', secret: {file: kubeconfig}}}]
notices: {groupWait: 1s, groupInterval: 1s}
limits: {fuel: 20000000, memory: 16Mi}
history: {retention: 2m, ledgerRetention: 2m}
actions: {retry: 500ms, waits: {atZero: 1s, recycle: 5s}}
budgets: {window: 1m, cooldown: 3m, forgetAfter: 3m, perPolicy: 100, perCluster: 100, overall: 100}";

/// A cloudspace in a region of its own, with a pool that gets its nodes and one that never does.
fn objects(number: usize) -> Vec<Value> {
    let [home, full, stuck] = ["cs", "full", "stuck"].map(|name| format!("{name}{number}"));
    let mut all = Vec::from_iter((0..3).map(|at| spot_node(&format!("n{number}-{at}"), &full, 0)));
    all.extend([
        cloudspace(&home, &home),
        spot_pool(&full, &home, 3, 3, 0),
        spot_pool(&stuck, &home, 3, 3, 0).with(json!({"spec": {"serverClass": "rare"}})),
    ]);
    all
}

/// A Karpenter machine that joins and one that does not, a waiting Pod with its Event, and an object of a mapped kind.
fn other_objects(number: usize) -> Vec<Value> {
    let [joined, slow, waiting, rack] = ["joined", "slow", "web-6f57d-", "rack"].map(|name| format!("{name}{number}"));
    let rack = object("acme.example/v1", "Rack", "org", &rack, 0);
    vec![
        rack.with(json!({"spec": {"size": 2}, "status": {"ready": 0, "error": "no free slot"}})),
        karpenter::claim(&joined, 0, 3),
        node(&joined, 0).with(json!({"spec": {"providerID": format!("aws:///eu-west-1a/i-{joined}")}})),
        karpenter::claim(&slow, 0, 1),
        everyday::pod(&waiting, 0).with(json!({"metadata": {"ownerReferences": null}, "status": null})),
        everyday::pod_event(&waiting, "NotTriggerScaleUp", "pod didn't trigger scale-up", 0),
    ]
}

/// From a copy of the binary, so that a build can go on meanwhile.
fn start(daemon: &mut Daemon) {
    let (plain, mut command) = (
        daemon.command("--config config.yaml --policies policies --record-size 256Ki --record-files 2"),
        Command::new(daemon.path("unwedge")),
    );
    command
        .args(plain.get_args().filter(|arg| *arg != "-vv"))
        .current_dir(daemon.path(""))
        .env("UNWEDGE_CACHE_DIR", daemon.path("cache"));
    daemon.spawn(command);
}

/// Megabytes resident, descriptors, megabytes of store, and plans that are kept.
fn sample(daemon: &Daemon) -> [f64; 4] {
    let own = format!("/proc/{}", daemon.pid().as_raw_nonzero());
    let pages: f64 =
        std::fs::read_to_string(format!("{own}/statm")).unwrap().split(' ').nth(1).unwrap().parse().unwrap();
    let store =
        ["state/history.db", "state/history.db-wal"].map(|name| daemon.path(name).metadata().map_or(0, |it| it.len()));
    [
        pages * 4096e-6,
        std::fs::read_dir(format!("{own}/fd")).unwrap().count() as f64,
        store.iter().sum::<u64>() as f64 / 1e6,
        daemon.json("/v1/actions")["total"].as_f64().unwrap(),
    ]
}

#[test]
#[ignore = "it takes UNWEDGE_MINUTES, 30 by default"]
fn nothing_leaks_no_finding_is_lost_and_no_action_repeats() {
    let length = Duration::from_mins(std::env::var("UNWEDGE_MINUTES").map_or(30, |it| it.parse().unwrap()));
    let (mut cluster, mut daemon, mut rng) = (Cluster::new(), Daemon::new(), fastrand::Rng::with_seed(1));
    cluster.allow("recycle");
    std::fs::copy(env!("CARGO_BIN_EXE_unwedge"), daemon.path("unwedge")).unwrap();
    daemon.write("config.yaml", config(CONFIG)).write("kubeconfig", cluster.proxy.kubeconfig());
    daemon.write("policies/m.wasm", unwedge_dev::test_plugin("misbehaves"));
    daemon.write("policies/racks.yaml", [MAPPING, CATALOG].join("---\n"));
    daemon
        .write("policies/limits.yaml", RULE.replace("enforce", "observe"))
        .write("in/nodes.json", no_nodes().to_string());
    for like in [karpenter::pool(), karpenter::class(true, 0), karpenter::claim("c", 0, 0), other_objects(0).remove(0)]
    {
        cluster.server.define(&like);
    }
    for lasting in [object("v1", "Namespace", "", "shop", 0), karpenter::pool(), karpenter::class(true, 0)] {
        cluster.server.apply(lasting);
    }
    let reload = |daemon: &Daemon, round: usize| {
        let settings = format!("warnAfter: 1s, wedgedAfter: 4s, deliveredWithin: {}h", 1 + round % 5);
        daemon.write("policies/p.yaml", granted("builtin:wedge", &settings, "enforce", "recycle, notify"));
        let how = ["loop", "hoard", "panic", "flood", "recurse", "no-such-setting"][round % 6];
        daemon.write("policies/m.yaml", manifest("m", "m.wasm", &format!("how: {how}")));
    };
    reload(&daemon, 0);
    let lasting = spot_pool("lasting", "old", 1, 1, 0).with(annotated("unwedge.dev/opt-out", "true"));
    [cloudspace("old", "old"), lasting].into_iter().for_each(|it| cluster.server.apply(it));
    start(&mut daemon);
    let since = daemon.reaches("p", "lasting", "wedged not-registered")["since"].take();

    let (began, mut living, mut quarters, mut kills, mut round) =
        (Instant::now(), VecDeque::new(), [[0.0; 4]; 4], [0; 2], 0);
    while let quarter @ ..4 = (began.elapsed().div_duration_f64(length) * 4.0) as usize {
        let next = Instant::now() + ROUND;
        round += 1;
        let saved = [
            cloudspace(&format!("east{round}"), "east"),
            spot_pool(&format!("saved{round}"), &format!("east{round}"), 0, 0, 0),
        ];
        daemon.write(&format!("in/{round}.json"), stream(&saved));
        objects(round).into_iter().chain(other_objects(round)).for_each(|it| cluster.server.apply(it));
        living.push_back(round);
        for status in ["False", "True"].repeat(5) {
            cluster.server.apply(objects(round)[0].clone().with(ready(status, 0)));
        }
        reload(&daemon, round);
        if let Some(old) = (living.len() > LIFE).then(|| living.pop_front()).flatten() {
            daemon.reaches("p", &format!("stuck{old}"), "wedged not-registered");
            daemon.reaches("p", &format!("full{old}"), "ok ready");
            daemon.reaches("p", &format!("joined{old}"), "ok ready");
            daemon.reaches("p", &format!("rack{old}"), "wedged not-ready");
            daemon.reaches("p", &format!("saved{old}"), "ok scaled-to-zero");
            daemon.reaches("limits", "general", "warn no-limits");
            let of_pod = format!("/v1/findings?policy=demand&subject=web-6f57d-{old}");
            daemon.expect(&of_pod, |page| page["findings"][0]["verdict"].as_str().is_some_and(|it| it != "ok"));
            assert_eq!(daemon.reaches("p", "lasting", "wedged not-registered")["since"], since);
            crate::support::daemon::until("its size", || {
                Some(cluster.server.get(&objects(old)[5])).filter(|it| it["spec"]["desired"] == 3).ok_or("zero".into())
            });
            objects(old).iter().chain(&other_objects(old)).rev().for_each(|it| cluster.server.delete(it));
            std::fs::remove_file(daemon.path(format!("in/{old}.json"))).unwrap();
        }
        std::thread::sleep(next.saturating_duration_since(Instant::now()).mul_f64(rng.f64()));
        // In the second half the daemon is spared, so that a leak has time to show.
        match rng.usize(..50) {
            0 => {
                cluster.server.kill();
                cluster.server.start();
                kills[0] += 1;
            }
            1..=4 if quarter < 2 => {
                daemon.end(Signal::KILL);
                start(&mut daemon);
                kills[1] += 1;
            }
            _ => {}
        }
        std::thread::sleep(next.saturating_duration_since(Instant::now()));
        quarters[quarter].iter_mut().zip(sample(&daemon)).for_each(|(most, now)| *most = now.max(*most));
    }

    let mut sizes = BTreeMap::<_, Vec<_>>::new();
    for (name, body) in cluster.proxy.writes().into_iter().zip(cluster.proxy.bodies()) {
        sizes.entry(name).or_default().extend(body["spec"]["desired"].as_u64());
    }
    println!(
        "{round} rounds, {} pools recycled; killed the server {} times and the daemon {}",
        sizes.len(),
        kills[0],
        kills[1]
    );
    println!("The most of each quarter, as MB resident, descriptors, MB of store and plans: {quarters:.1?}");
    // A write that the server took as it died was never seen to succeed.
    let odd: Vec<_> = sizes.iter().filter(|(_, it)| ![&[0, 3][..], &[0], &[3], &[]].contains(&&it[..])).collect();
    assert!(odd.is_empty() && sizes.len() > round / 2, "{odd:?}");
    assert!(quarters[3].iter().zip(quarters[2]).all(|(last, before)| *last <= before * 1.15));
}
