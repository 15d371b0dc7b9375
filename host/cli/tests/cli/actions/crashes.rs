//! SIGKILL before and after every step of every verb, on a real API server.

use rustix::process::Signal;
use serde_json::json;

use super::cluster::{ARGS, Cluster, token};
use super::granted;
use super::proxy::When;
use crate::fixtures::*;
use crate::support::daemon::{Daemon, until};

const WEDGE: &str = "warnAfter: 1s, wedgedAfter: 1s";
const NUDGE: &str = "PATCH machinedeployments/md";
const RESTART: &str = "PATCH deployments/operating-system-manager";
const SCALE: &str = "PATCH spotnodepools/p";
const TO_ZERO: &str = "PATCH \"desired\":0";

#[derive(Clone, Copy, Debug)]
enum Point {
    Request(&'static str, When),
    /// In the wait that has these words.
    Waiting(&'static str),
}

fn points(requests: &[&'static str], waits: &[&'static str]) -> Vec<Point> {
    let around =
        requests.iter().flat_map(|request| [When::Before, When::After].map(|when| Point::Request(request, when)));
    around.chain(waits.iter().copied().map(Point::Waiting)).collect()
}

/// Starts the daemon, kills it at a point, and starts it again.
fn crash(cluster: &Cluster, mut daemon: Daemon, point: Point) -> Daemon {
    println!("{point:?}");
    cluster.proxy.reset(if let Point::Request(words, when) = point { Some((words, when)) } else { None });
    daemon.start(ARGS);
    match point {
        Point::Request(..) => cluster.proxy.await_trap(),
        Point::Waiting(words) => until(words, || {
            let ledger = daemon.get("/v1/ledger").1;
            ledger.lines().any(|line| line.contains("step-begun") && line.contains(words)).then_some(()).ok_or(ledger)
        }),
    }
    daemon.end(Signal::KILL);
    daemon.start(ARGS);
    daemon
}

fn wrote(cluster: &Cluster, wanted: &[&str]) {
    until("the writes", || {
        Some(cluster.proxy.writes()).filter(|writes| writes == wanted).ok_or(format!("{:?}", cluster.proxy.writes()))
    });
}

#[cfg_attr(not(feature = "external"), ignore = "run it with scripts/test")]
#[test]
fn regenerate_nudge_and_restart_have_no_second_effect() {
    const DELETE: &str = "DELETE secrets/md-kube-system-bootstrap-config";
    let cluster = Cluster::new();
    cluster.allow("regenerate, restart");
    for point in points(&[DELETE, NUDGE, RESTART], &["500ms", "5m"]) {
        cluster.reset();
        cluster.spoil_secret();
        let policy = granted("builtin:stale-secret", "grace: 1s", "enforce", "regenerate, restart");
        cluster.osm(true).serve(&crash(&cluster, cluster.daemon(&policy, "nudge: 500ms"), point), "regenerate");
        assert_eq!(cluster.proxy.writes(), [DELETE, NUDGE, RESTART], "{point:?}");
    }

    // An expired token: the policy proposes the restart only once the nudge has not helped.
    cluster.allow("nudge, restart");
    for point in points(&[NUDGE, RESTART], &["500ms", "5m"]) {
        cluster.reset();
        cluster.add_machine(machine("m2", "4", 0));
        cluster.server.apply(token("2020-01-01T00:00:00Z"));
        let policy = granted("builtin:stale-secret", "grace: 1s", "enforce", "nudge, restart");
        cluster.osm(true).serve(&crash(&cluster, cluster.daemon(&policy, "nudge: 500ms"), point), "restart");
        assert_eq!(cluster.proxy.writes(), [NUDGE, RESTART], "{point:?}");
    }
}

#[cfg_attr(not(feature = "external"), ignore = "run it with scripts/test")]
#[test]
fn replace_and_recycle_have_no_second_effect_and_leave_no_pool_at_zero() {
    let cluster = Cluster::new();
    cluster.allow("replace");
    for point in points(&["DELETE machines/m2"], &["a new machine"]) {
        cluster.reset();
        cluster.server.apply(token("2999-01-01T00:00:00Z"));
        cluster.add_machine(machine("m2", "4", 0).with(json!({"status": {"addresses": [{"address": "192.0.2.1"}]}})));
        let daemon = crash(&cluster, cluster.daemon(&granted("builtin:wedge", WEDGE, "enforce", "replace"), ""), point);
        wrote(&cluster, &["DELETE machines/m2"]);
        cluster.join("m3");
        daemon.plan("replace", "helped");
        assert_eq!(cluster.proxy.writes(), ["DELETE machines/m2"], "{point:?}");
    }

    cluster.allow("recycle");
    let late = Point::Request(TO_ZERO, When::Late);
    for point in points(&["GET cloudspaces/cs", TO_ZERO, "PATCH \"desired\":3"], &["given back", "a ready node"])
        .into_iter()
        .chain([late])
    {
        cluster.reset();
        let pool = spot_pool("p", "cs", 3, 3, 0);
        [cloudspace("cs", "east"), pool.clone()].into_iter().for_each(|it| cluster.server.apply(it));
        let policy = granted("builtin:wedge", WEDGE, "enforce", "recycle");
        let daemon = crash(&cluster, cluster.daemon(&policy, "atZero: 500ms"), point);
        if matches!(point, Point::Request(_, When::Late)) {
            // The dead daemon's request arrives only once its successor has given that plan up.
            daemon.plan("recycle", "failed");
            cluster.proxy.let_through();
        }
        let sizes =
            || Vec::from_iter(cluster.proxy.bodies().iter().filter_map(|body| body["spec"]["desired"].as_u64()));
        until("the sizes", || (sizes() == [0, 3]).then_some(()).ok_or(format!("{:?}", sizes())));
        cluster.server.apply(spot_node("m2", "p", 0));
        daemon.plan("recycle", "helped");
        assert_eq!((sizes(), cluster.server.get(&pool)["spec"]["desired"].take()), (vec![0, 3], json!(3)), "{point:?}");
        let was_cut_off = matches!(point, Point::Request(TO_ZERO, When::Before | When::Late));
        assert_eq!(cluster.proxy.writes(), [SCALE].repeat(2 + usize::from(was_cut_off)), "{point:?}");
    }
}
