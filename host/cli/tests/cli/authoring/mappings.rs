use serde_json::{Value, json};

use super::blocks;
use crate::fixtures::*;
use crate::kubernetes::server::Server;
use crate::support::command::{Check, Outcome};
use crate::support::daemon::Daemon;

/// The one in the manual.
fn mapping() -> String {
    blocks("mappings.md").remove(0).1
}

fn group(name: &str, status: Value) -> Value {
    let applied = annotated("kubectl.kubernetes.io/last-applied-configuration", CANARY);
    let body = json!({"spec": {"managed": true, "size": 2, "location": "EU-1", "password": CANARY}, "status": status});
    object("acme.example/v1", "WorkerGroup", "default", name, 90).with(applied).with(body)
}

fn check(mapping: &str, objects: &[Value]) -> Outcome {
    Check::of(objects).file("m.yaml", mapping).args(["--policies", "m.yaml"]).json()
}

#[test]
fn wedge_judges_a_mapped_kind_and_what_is_absent_stays_unknown() {
    let failing = json!({"lastError": format!("no room for {CANARY}")});
    let objects = [
        group("stuck", failing.clone()),
        group("full", json!({"readyWorkers": 2})),
        group("blank", Value::Null),
        group("paused", failing.clone()).with(json!({"spec": {"suspend": true}})),
        group("foreign", failing).with(json!({"spec": {"managed": false}})),
    ];
    let outcome = check(&mapping(), &objects);
    outcome.exits(1).says("wedge", "stuck", "wedged not-ready", &["eu-1"]).says("wedge", "full", "ok ready", &[]);
    outcome.says("wedge", "blank", "unknown not-observed", &["counts.ready"]).says(
        "wedge",
        "paused",
        "waiting paused",
        &[],
    );
    outcome.says("wedge", "foreign", "none none", &[]).prints(&["no room for"]);
    assert!(!outcome.stdout.contains(CANARY));

    let mistaken = mapping() + "    role: capacity\n    links: [{relation: lease, kind: pool, name: spec.location}]\n";
    let explain = Check::command(["explain", "full", "all.json", "--policies", "m.yaml"]).file("m.yaml", mistaken);
    explain
        .file("all.json", crate::fixtures::stream(&objects))
        .text()
        .prints(&["role Its Mapping's expression gives nothing", "links to the pool EU-1"]);
}

#[test]
fn a_mapping_reaches_no_secret_no_adapted_kind_and_no_copy_of_the_object() {
    let (own, fault) = ("acme.example/v1, kind: WorkerGroup, resource: workergroups", "status.lastError");
    let objects = [group("g", json!({"readyWorkers": 0})).with(json!({"spec": {"password": null}}))];
    for (from, to, wanted) in [
        (own, "v1, kind: secret, resource: things", "names Secrets"),
        (own, "v1, kind: Thing, resource: Secrets", "names Secrets"),
        (own, "v1, kind: Node, resource: nodes", "has an adapter"),
        (own, "management.cattle.io/v3, kind: Other, resource: clusters", "has an adapter"),
        (own, "v1, kind: Thing, resource: namespaces/a/secrets", "is not a plural alone"),
        (fault, "metadata.annotations.\"kubectl.kubernetes.io/last-applied-configuration\"", "reads the last-applied"),
        (fault, "lenght(status)", "spec.facts.faults: is not an expression"),
        ("region:", "regoin:", "did you mean `region`?"),
    ] {
        check(&mapping().replace(from, to), &objects).complains("m.yaml").complains(wanted);
    }
    let outcome = check(&mapping().replace(fault, "to_string(metadata)"), &objects);
    assert!(!outcome.prints(&["uid-g"]).stdout.contains(CANARY));
}

#[cfg_attr(not(feature = "external"), ignore = "run it with scripts/test")]
#[test]
fn a_daemon_watches_what_a_new_mapping_names_and_follows_its_edits() {
    let (server, mut daemon, stuck) = (Server::new(), Daemon::new(), group("g", json!({"joined": 2})));
    server.define(&stuck);
    server.apply(stuck.clone());
    server.grant("", &["list", "watch"], &["workergroups", "nodes", "events"]);
    daemon.write("kubeconfig", server.kubeconfig());
    daemon.write(
        "config.yaml",
        config("sources: [{name: prod, interval: 1s, timeout: 2m, kubernetes: {kubeconfig: kubeconfig}}]"),
    );
    daemon.write("policies/wedge.yaml", manifest("wedge", "builtin:wedge", "warnAfter: 1s, wedgedAfter: 2s"));
    daemon.start("--config config.yaml --policies policies").reaches("wedge", "g", "none none");

    daemon.write("policies/m.yaml", mapping()).reaches("wedge", "g", "wedged not-ready");
    daemon.write("policies/m.yaml", mapping().replace("readyWorkers", "joined")).reaches("wedge", "g", "ok ready");
    daemon
        .write("policies/m.yaml", mapping().replace("spec.size", "spec.("))
        .expect("/v1/policies", |it| it.to_string().contains("is not an expression"));
    server.apply(stuck.with(json!({"status": {"joined": 0}})));
    daemon.reaches("wedge", "g", "wedged not-ready");

    // An object that cannot be mapped has not been deleted.
    daemon.write("policies/m.yaml", mapping().replace("spec.size", "spec.location"));
    daemon.expect("/v1/sources", |it| it.to_string().contains("spec.facts.counts.desired"));
    daemon.write("policies/m.yaml", mapping()).expect("/v1/sources", |it| !it.to_string().contains("spec.facts"));
    let history = daemon.json("/v1/subjects/g")["history"].take();
    assert_eq!(history.as_array().unwrap().iter().filter(|it| it["type"] == "seen").count(), 1, "{history:#}");
    daemon.hides(&[CANARY]);
    daemon.agrees_with_its_replay(&["--policies", "policies/wedge.yaml"]);
    std::fs::remove_file(daemon.path("policies/m.yaml")).unwrap();
    daemon.reaches("wedge", "g", "none none");
}
