//! Two replicas. The source `local` is the cluster that they run in, and `edge` is a second API server.

use rustix::process::Signal;
use serde_json::{Value, json};

use super::{Site, policy};
use crate::actions::cluster::Cluster;
use crate::actions::proxy::When;
use crate::actions::reasons;
use crate::fixtures::{cloudspace, object, rancher, spot_node, spot_pool};
use crate::kubernetes::server::free_port;
use crate::support::daemon::{Daemon, until};

struct Replicas {
    site: Site,
    edge: Cluster,
    replicas: [Daemon; 2],
}

fn values(count: u32, edge: u32) -> Value {
    let sources = json!([{"name": "edge", "shard": edge, "timeout": "5m", "kubernetes": {"kubeconfig": "../edge"}}]);
    let config = json!({"ceiling": {"mode": "enforce"}, "sources": sources, "budgets": {"overall": 2}, "actions": {"retry": "200ms", "waits": {"atZero": "200ms"}}});
    json!({"config": config, "builtins": false, "shards": {"count": count}, "rbac": {"verbs": {"recycle": ["org"]}}})
}

/// A pool that will be wedged in two seconds, in a cloudspace of its own.
fn wedge(cluster: &Cluster, name: &str, region: &str) {
    let home = format!("cs-{name}");
    [cloudspace(&home, region), spot_pool(name, &home, 3, 3, 0)].into_iter().for_each(|it| cluster.server.apply(it));
}

/// Each change of a pool's size that its server has accepted.
fn scalings(cluster: &Cluster) -> Vec<String> {
    let all = cluster.proxy.writes().into_iter().zip(cluster.proxy.bodies());
    all.filter_map(|(name, body)| {
        Some(format!("{} {}", name.strip_prefix("PATCH spotnodepools/")?, body["spec"].get("desired")?))
    })
    .collect()
}

#[track_caller]
fn scales(cluster: &Cluster, wanted: &[&str]) {
    until("the writes", || {
        (scalings(cluster) == wanted).then_some(()).ok_or_else(|| format!("{:?}", scalings(cluster)))
    });
}

/// Waits until the recycling of a pool is in a state, or is refused for this reason.
#[track_caller]
fn plan(daemon: &Daemon, pool: &str, word: &str) {
    let fits = |plan: &Value| plan["verb"] == "recycle" && (plan["state"] == word || reasons(plan).contains(&word));
    daemon.expect(&format!("/v1/actions?subject={pool}"), |page| {
        page["plans"].as_array().into_iter().flatten().any(fits)
    });
}

/// The same, asking one shard alone.
#[track_caller]
fn local_plan(daemon: &Daemon, words: &str) {
    until(words, || {
        Some(daemon.ask(["actions", "--local"]).stdout).filter(|it| it.contains(words)).ok_or("another plan".into())
    });
}

impl Replicas {
    fn new(count: u32, edge_on: u32) -> Self {
        let (site, edge) = (Site::new(values(count, edge_on)), Cluster::new());
        edge.allow("recycle");
        let replicas = [0, 1].map(|shard| {
            let mut daemon = site.replica(shard);
            daemon.write("edge", edge.proxy.kubeconfig());
            site.start(&mut daemon, shard);
            daemon
        });
        let spec = json!({"plugin": "builtin:wedge", "settings": {"warnAfter": "1s", "wedgedAfter": "2s"}, "mode": "enforce", "allow": ["recycle"]});
        site.adopts(&policy("unwedge", "p", spec));
        replicas.iter().for_each(|it| _ = it.expect("/v1/status", |status| status["ready"] == true));
        Self { site, edge, replicas }
    }
}

#[cfg_attr(not(feature = "external"), ignore = "run it with scripts/test")]
#[test]
fn with_one_replica_killed_in_mid_plan_and_one_frozen_past_its_lease_no_step_repeats_and_no_budget_is_exceeded() {
    let Replicas { site, edge, replicas: [first, mut second] } = Replicas::new(2, 1);
    site.adopts(&policy(
        "unwedge",
        "disks",
        json!({"plugin": "builtin:disk-type", "mode": "enforce", "allow": ["deny"]}),
    ));
    let answers = ["SATA", "SAS"].map(|disk| {
        site.review(&second, 1, json!({"object": rancher(json!({"dataVolumeType": disk}))}))["allowed"].take()
    });
    assert_eq!(answers, [false, true]);

    first.ask(["pause", "--reason", "a drill"]).exits(0);
    wedge(&edge, "e1", "iad");
    plan(&first, "e1", "paused");
    edge.proxy.reset(Some(("PATCH spotnodepools/e1", When::After)));
    second.ask(["resume"]).exits(0);
    edge.proxy.await_trap();
    second.end(Signal::KILL);

    // What the dead shard has is unknown, and its plan is still the probe for its region.
    assert_eq!(first.get("/v1/findings").0, 503);
    first.ask(["status"]).exits(3).prints(&["unknown while a shard is", "1: edge (shard 1 cannot be reached"]);
    wedge(&site.cluster, "l1", "iad");
    local_plan(&first, "probe-running");
    site.start(&mut second, 1);
    scales(&edge, &["e1 0", "e1 3"]);
    let (mut names, mut after) = (Vec::new(), String::new());
    while let Some(next) = {
        let page = second.expect(&format!("/v1/subjects?kind=pool&limit=1&after={after}"), |it| it["ready"] == true);
        names.extend(page["subjects"].as_array().unwrap().iter().map(|it| it["subject"]["name"].clone()));
        page["next"].as_str().map(str::to_owned)
    } {
        after = next;
    }
    assert_eq!(names, ["e1", "l1"]);
    assert_eq!(first.json("/v1/regions")["regions"][0]["pools"], 2);

    // The first is frozen with a write on its way, and its volume goes to a new pod.
    site.cluster.proxy.reset(Some(("PATCH spotnodepools/l2", When::Late)));
    wedge(&site.cluster, "l2", "ord");
    site.cluster.proxy.await_trap();
    first.signal(Signal::STOP);
    let mut heir = site.replica(0);
    let mut config = heir.read("config/config.yaml");
    site.ports[0].iter().for_each(|port| {
        config = config.replace(&format!("listen: 127.0.0.1:{port}"), &format!("listen: 127.0.0.1:{}", free_port()))
    });
    heir.write("config/config.yaml", config);
    assert!(
        std::process::Command::new("cp")
            .arg("-r")
            .args([first.path("state"), heir.path("state")])
            .status()
            .unwrap()
            .success()
    );
    site.start(&mut heir, 0);
    scales(&site.cluster, &["l2 0", "l2 3"]);
    wedge(&site.cluster, "l3", "dfw");
    wedge(&edge, "e2", "lon");
    ["l3", "e2"].iter().for_each(|pool| plan(&heir, pool, "budget"));

    site.cluster.proxy.let_through();
    first.signal(Signal::CONT);
    first.expect("/v1/status", |it| it["errors"].to_string().contains("Lease to another process"));
    plan(&first, "l3", "halted");
    plan(&first, "l2", "failed");
    assert_eq!([scalings(&site.cluster), scalings(&edge)], [["l2 0", "l2 3"], ["e1 0", "e1 3"]]);
}

#[cfg_attr(not(feature = "external"), ignore = "run it with scripts/test")]
#[test]
fn a_source_moves_to_a_new_shard_and_back_with_its_history_and_its_plan() {
    let Replicas { site, edge, replicas } = Replicas::new(1, 0);
    let [first, second] = &replicas;
    let reshard = |count: u32, wanted: Value| {
        site.install(values(count, count - 1));
        replicas.iter().enumerate().for_each(|(shard, it)| site.mount(it, shard));
        let is_so = |it: &Value| {
            it["shards"]
                .as_array()
                .unwrap()
                .iter()
                .map(|it| &it["sources"])
                .filter(|it| **it != json!([]))
                .eq(wanted.as_array().unwrap())
        };
        replicas.iter().for_each(|it| _ = it.expect("/v1/status", |status| status["ready"] == true && is_so(status)));
    };
    wedge(&edge, "e1", "iad");
    scales(&edge, &["e1 0", "e1 3"]);
    edge.server.apply(cloudspace("quiet", "ord"));
    second.expect("/v1/subjects/quiet", |it| it["subject"].is_object());
    second.ask(["silence", "quiet", "--for", "1h", "--reason", "known"]).exits(0);
    let history =
        || first.expect("/v1/subjects/e1", |it| it["counts"].is_object())["history"].as_array().unwrap().clone();
    let (before, ledger) = (history(), first.ledger().into_iter().filter(|it| it["plan"].is_string()).count());

    reshard(2, json!([["local"], ["edge"]]));
    local_plan(second, "RUNNING");
    assert!(history().starts_with(&before) && second.ledger().len() >= ledger);
    // A board that is lost is written again, with each source where it runs.
    let board = object("v1", "ConfigMap", "unwedge", "unwedge-board", 0);
    site.run("kubectl -n unwedge delete configmap unwedge-board", "").exits(0);
    site.sees(&board, |it| ["edge", "local"].iter().all(|name| it.to_string().contains(&format!(r#"{name}\":{{"#))));
    edge.server.apply(spot_node("n", "e1", 0));
    plan(first, "e1", "helped");
    // Whichever shard is asked, a silence by match holds on both, is listed once, and ends on both.
    // A shard that has not read the new board yet says that the command has to be repeated.
    until("the silence", || {
        let outcome = first.ask(["silence", "--source", "*", "--for", "1h", "--reason", "upgrade"]);
        (outcome.exit == 0).then_some(()).ok_or(outcome.stderr)
    });
    let is_silenced = |shard: &Daemon| shard.ask(["actions", "--local"]).stdout.contains("everything with source *");
    assert!(is_silenced(first) && is_silenced(second));
    let silences = first.expect("/v1/actions", |page| page["silences"].is_array())["silences"].take();
    let by_match = Vec::from_iter(silences.as_array().unwrap().iter().filter(|silence| silence["match"].is_object()));
    assert_eq!(by_match.len(), 1);
    until("its end", || {
        let outcome = second.ask(["unsilence", by_match[0]["id"].as_str().unwrap()]);
        (outcome.exit == 0).then_some(()).ok_or(outcome.stderr)
    });
    assert!(!is_silenced(first) && !is_silenced(second));

    reshard(1, json!([["edge", "local"]]));
    local_plan(first, "HELPED");
    assert!(history().starts_with(&before) && history().iter().all(|it| it["type"] != "gone"));
    assert_eq!(first.json("/v1/actions")["silences"].as_array().unwrap().len(), 1);
    assert_eq!(scalings(&edge), ["e1 0", "e1 3"]);
}
