//! The stale secret, from `observe` to `enforce`, on a real API server.

use rustix::process::Signal;
use serde_json::{Value, json};

use super::cluster::{ARGS, Cluster, md, osm_deployment, profile};
use super::granted;
use crate::fixtures::*;
use crate::support::daemon::{Daemon, client, send, until};

const DELETE: &str = "DELETE secrets/md-kube-system-bootstrap-config";
const NUDGE: &str = "PATCH machinedeployments/md";

fn policy(mode: &str) -> String {
    granted("builtin:stale-secret", "grace: 1s", mode, "notify, regenerate, restart")
}

fn start(cluster: &Cluster, policy: &str, waits: &str) -> Daemon {
    cluster.reset();
    cluster.spoil_secret();
    cluster.proxy.reset(None);
    let mut daemon = cluster.daemon(policy, waits);
    daemon.start(ARGS);
    daemon
}

fn id(plan: &Value) -> &str {
    plan["plan"].as_str().unwrap()
}

/// One test, since a server takes long to start.
#[cfg_attr(not(feature = "external"), ignore = "run it with scripts/test")]
#[test]
fn the_stale_secret_is_repaired_only_where_that_is_allowed() {
    let cluster = Cluster::new();
    observing_writes_nothing_and_enforcing_only_the_repair(&cluster);
    without_osm_a_person_gets_the_commands(&cluster);
    a_missing_secret_needs_only_the_nudge(&cluster);
    an_approval_is_for_one_state_of_the_target(&cluster);
    a_pause_and_a_silence_outlast_a_kill(&cluster);
    a_wayward_plugin_gets_nothing_done(&cluster);
}

fn observing_writes_nothing_and_enforcing_only_the_repair(cluster: &Cluster) {
    let (server, daemon) = (&cluster.server, start(cluster, &policy("observe"), ""));
    daemon.plan("regenerate", "observe");
    let shown = daemon.ask(["actions"]).stdout;
    for wanted in [
        "1. delete the stale secret",
        "delete secrets/md-kube-system-bootstrap-config",
        "4. restart operating",
        "rule 1, observe",
    ] {
        assert!(shown.contains(wanted), "`{wanted}` in {shown}");
    }

    // No manifest can raise the ceiling, and nothing is deleted that could not be rebuilt or followed up.
    let config = daemon.read("config.yaml");
    daemon.write("config.yaml", format!("{config}\nceiling: {{mode: observe}}"));
    daemon.write("p.yaml", policy("enforce")).plan("regenerate", "ceiling-mode");
    daemon.write("config.yaml", &config);
    daemon.tells_a_person("grant `delete` and `get` on secrets");
    server.apply(md().with(annotated("unwedge.dev/opt-out", "true")));
    daemon.expect("/v1/actions", |it| it.to_string().contains("opted-out"));
    server.delete(&profile());
    daemon.expect("/v1/actions", |it| it["plans"] == json!([]));
    cluster.allow("regenerate, restart");
    server.apply(md());
    assert_eq!(cluster.proxy.writes(), [""; 0]);

    let (stale, before, mut osm) = (server.get(&secret("bootstrap", "")), server.get(&md()), cluster.osm(false));
    server.apply(profile());
    let plan = osm.serve(&daemon, "regenerate");
    daemon.reaches("p", "md", "ok current");
    assert_eq!(cluster.proxy.writes(), [DELETE, NUDGE]);
    let only_if =
        |it: &Value| json!({"uid": it["metadata"]["uid"], "resourceVersion": it["metadata"]["resourceVersion"]});
    let nudge = json!({"metadata": only_if(&before)}).with(annotated("unwedge.dev/nudge", id(&plan)));
    assert_eq!((&cluster.proxy.bodies()[0]["preconditions"], &cluster.proxy.bodies()[1]), (&only_if(&stale), &nudge));

    let own: Vec<_> = daemon.ledger().into_iter().filter(|line| line["plan"] == plan["plan"]).collect();
    let events: Vec<_> =
        own.iter().map(|line| line["event"].as_str().unwrap()).skip_while(|it| *it != "started").collect();
    assert_eq!(events, [&["started"][..], &["step-begun", "step-done"].repeat(3), &["ended"]].concat());
    let digest = daemon.policy("p")["digest"].take();
    assert!(
        own.iter()
            .all(|line| line["digest"] == digest && line["policy"] == "p" && line["evidence"][0]["value"] == "m2")
    );
    assert!(daemon.ask(["report", "md"]).stdout.contains("helped"));
    daemon.hides(&[CANARY, CANARY_BASE64, "reader-token"]);
}

/// As on KKP, where it runs in another cluster.
fn without_osm_a_person_gets_the_commands(cluster: &Cluster) {
    let daemon = start(cluster, &policy("observe"), "nudge: 200ms, restart: 200ms");
    cluster.server.delete(&osm_deployment());
    daemon.write("p.yaml", policy("enforce")).plan("regenerate", "did-not-help");
    let told = daemon.tells_a_person("It did not help");
    for wanted in
        ["could not restart", "rollout restart deployment/operating-system-manager", "annotate machinedeployments"]
    {
        assert!(told.contains(wanted), "`{wanted}` in {told}");
    }
    daemon.expect("/v1/findings?subject=md", |it| {
        it.to_string().contains("left to a person") && !it.to_string().contains("regenerate")
    });
    assert_eq!(cluster.proxy.writes(), [DELETE, NUDGE]);
}

fn a_missing_secret_needs_only_the_nudge(cluster: &Cluster) {
    let daemon = start(cluster, &policy("observe"), "");
    cluster.server.delete(&secret("bootstrap", ""));
    daemon.reaches("p", "md", "wedged secret-missing");
    let mut osm = cluster.osm(false);
    osm.serve(daemon.write("p.yaml", policy("enforce")), "regenerate");
    assert_eq!(cluster.proxy.writes(), [NUDGE]);
}

fn an_approval_is_for_one_state_of_the_target(cluster: &Cluster) {
    let daemon = start(cluster, &policy("approve"), "");
    let first = daemon.plan("regenerate", "pending");
    daemon.tells_a_person(&format!("unwedge approve {}", id(&first)));
    let url = format!("{}/v1/actions/{}/approve", daemon.url, id(&first));
    assert_eq!(
        [send(client(None).post(&url)), send(client(None).post(&url).bearer_auth("guess"))].map(|it| it.unwrap().0),
        [401; 2]
    );
    assert!(
        daemon.ask(["dismiss", id(&first), "--reason", "not now"]).exits(0).stdout.contains("tester has dismissed it")
    );

    // Another grant makes other steps, and the dismissal stands.
    daemon.write("p.yaml", granted("builtin:stale-secret", "grace: 1s", "enforce", "regenerate"));
    daemon.expect("/v1/actions?state=dismissed", |it| {
        it["plans"][0]["steps"].as_array().is_some_and(|steps| steps.len() == 3)
    });
    daemon.write("p.yaml", policy("approve")).expect("/v1/policies", |_| daemon.policy("p")["mode"] == "approve");
    let first = daemon.plan("regenerate", "dismissed");

    // Approved under a pause, and then the deployment is edited.
    daemon.ask(["pause", "--reason", "a freeze"]).exits(0);
    daemon.ask(["approve", id(&first)]).complains("dismissed by tester");
    daemon.ask(["approve", id(&first), "--undo-dismissal"]).exits(0);
    daemon.plan("regenerate", "paused");
    cluster.server.apply(md().with(json!({"spec": {"replicas": 3}})));
    let second = daemon.plan("regenerate", "needs-approval paused");
    daemon.ask(["approve", id(&first)]).complains("no plan has this id");

    let config = daemon.read("config.yaml");
    daemon.write(
        "config.yaml",
        config.replace("actions: {", "actions: {approvalLasts: 100ms, ") + "\nceiling: {allow: [regenerate, restart]}",
    );
    daemon.expect("/v1/policies", |_| daemon.policy("p")["allow"] == json!(["regenerate", "restart"]));
    daemon.ask(["approve", id(&second)]).exits(0);
    daemon.expect(&format!("/v1/actions/{}", id(&second)), |it| it["ledger"].to_string().contains("approval-expired"));
    daemon.plan("regenerate", "needs-approval paused");
    daemon.ask(["resume"]).exits(0);
    daemon.plan("regenerate", "pending");
    assert_eq!(cluster.proxy.writes(), [""; 0]);

    let mut osm = cluster.osm(false);
    daemon.write("config.yaml", config + "\nceiling: {allow: [regenerate]}");
    daemon.expect("/v1/policies", |_| daemon.policy("p")["allow"] == json!(["regenerate"]));
    daemon.ask(["approve", id(&daemon.plan("regenerate", "pending")), "--by", "on call"]).exits(0);
    assert_eq!(osm.serve(&daemon, "regenerate")["approver"], "on call");
}

fn a_pause_and_a_silence_outlast_a_kill(cluster: &Cluster) {
    let mut daemon = start(cluster, &policy("observe"), "");
    daemon.plan("regenerate", "observe");
    daemon.ask(["pause", "--reason", " "]).complains("reason: is missing");
    daemon.ask(["pause", "--reason", "a \x1b[2Jfreeze"]).exits(0);
    daemon
        .ask(["silence", "md", "--for", "1h", "--reason", "known", "--policy", "q"])
        .complains("policy: is not running");
    daemon.ask(["silence", "md", "--for", "1h", "--reason", "known"]).exits(0);
    daemon.end(Signal::KILL);
    daemon.write("p.yaml", policy("enforce"));
    daemon.start(ARGS).plan("regenerate", "paused silenced");
    assert_eq!(daemon.reaches("p", "md", "wedged secret-stale")["silence"]["reason"], "known");
    let status = daemon.ask(["status"]).stdout;
    assert!(
        status.contains("All actions are paused") && status.contains("silenced until") && !status.contains('\x1b'),
        "{status}"
    );
    daemon.ask(["resume"]).exits(0);
    daemon.plan("regenerate", "silenced");
    assert_eq!(cluster.proxy.writes(), [""; 0]);
    let mut osm = cluster.osm(false);
    daemon.ask(["unsilence", daemon.json("/v1/actions")["silences"][0]["id"].as_str().unwrap()]).exits(0);
    osm.serve(&daemon, "regenerate");
}

fn a_wayward_plugin_gets_nothing_done(cluster: &Cluster) {
    cluster.allow("nudge, restart, regenerate");
    let daemon = start(cluster, &policy("observe"), "");
    let everything = "notify, nudge, restart, regenerate, replace, recycle";
    daemon
        .write("x.wasm", unwedge_dev::proposes_without_restart())
        .write("p.yaml", granted("x.wasm", "label: say", "enforce", everything));
    daemon.expect("/v1/policies", |_| daemon.policy("p")["plugin"] == "proposes");
    let other = md().with(json!({"metadata": {"name": "other"}}));
    cluster.server.apply(other.clone());
    daemon.expect("/v1/subjects?subject=other", |it| it["subjects"] != json!([]));
    let say = |script: &str| cluster.server.apply(md().with(json!({"metadata": {"labels": {"say": script}}})));
    for (script, verb, refusal) in [
        ("wedged_x_restart", "restart", "undeclared"),
        ("wedged_x_destroy", "destroy", "unknown-verb"),
        ("wedged_x_nudge.other", "nudge", "unrelated"),
        ("wedged_x_nudge.warm", "nudge", "unconfirmed"),
        ("wedged_x_regenerate.secret", "regenerate", "impossible"),
    ] {
        say(script);
        daemon.plan(verb, refusal);
    }
    let impossible = daemon.plan("regenerate", "impossible");
    daemon.ask(["approve", id(&impossible)]).complains("cannot be carried out: ");
    assert_eq!(cluster.proxy.writes(), [""; 0]);
    say("wedged_x_nudge");
    until("the nudge", || (cluster.proxy.writes() == [NUDGE]).then_some(()).ok_or("none".into()));
}
