//! The daemon, `doctor` and a live `check` against a real API server.

mod faults;
pub mod server;

use base64::prelude::*;
use serde_json::{Value, json};
use server::Server;

use crate::fixtures::*;
use crate::support::command::Check;
use crate::support::daemon::{Daemon, until};

const READ: [&str; 2] = ["list", "watch"];
const MOST: [&str; 5] = ["machinedeployments", "machinesets", "machines", "events", "clusters"];

pub fn owned(server: &Server, object: Value, owner: &Value) -> Value {
    let reference = json!({"apiVersion": owner["apiVersion"], "kind": owner["kind"], "name": owner["metadata"]["name"], "uid": server.get(owner)["metadata"]["uid"]});
    object.with(json!({"metadata": {"ownerReferences": [reference]}}))
}

fn listing(sources: &Value, name: &str) -> Value {
    sources["sources"][0]["listings"]
        .as_array()
        .unwrap()
        .iter()
        .find(|it| it["name"] == name)
        .cloned()
        .unwrap_or_default()
}

/// One story, since a server takes long to start. `md` is healthy from its first machine on, so any alarm is false.
#[cfg_attr(not(feature = "external"), ignore = "run it with scripts/test")]
#[test]
fn findings_follow_a_real_server_through_every_kind_of_trouble() {
    let (mut server, mut daemon) = (Server::new(), Daemon::new());
    let all = [&MOST[..], &["nodes"]].concat();
    server.apply(object("v1", "Namespace", "", "cloud-init-settings", 0));
    server.grant("", &READ, &all);
    ["cloud-init-settings", "kube-system"].iter().for_each(|namespace| server.grant(namespace, &READ, &["secrets"]));
    let policies = [("wedge", "warnAfter: 1s, wedgedAfter: 2s"), ("stale-secret", "grace: 1s"), ("disk-type", "")];
    policies.iter().for_each(|(name, settings)| {
        _ = daemon.write(&format!("policies/{name}.yaml"), manifest(name, &format!("builtin:{name}"), settings))
    });
    daemon.write("kubeconfig", server.kubeconfig());
    daemon.write(
        "config.yaml",
        config("sources: [{name: prod, interval: 1s, timeout: 2m, kubernetes: {kubeconfig: kubeconfig}}]"),
    );
    daemon
        .start("--config config.yaml --policies policies")
        .expect("/v1/sources", |it| it["sources"][0]["state"] == "fresh");

    // CRDs arrive later, and findings follow the objects.
    let (md, cluster) = (deployment(1, json!({})), rancher(json!({"rootVolumeType": "SATA"})));
    [&md, &set("4", 0), &machine("m", "4", 0), &cluster].iter().for_each(|like| server.define(like));
    [md.clone(), cluster.clone(), secret("bootstrap", "3"), secret("provisioning", "4")]
        .into_iter()
        .for_each(|it| server.apply(it));
    server.apply(owned(&server, set("4", 0), &md));
    server.apply(owned(&server, machine("m", "4", 0), &set("4", 0)));
    server.apply(object("v1", "Secret", "kube-system", "bootstrap-token-abcdef", 0).with(
        json!({"type": "bootstrap.kubernetes.io/token",
        "metadata": {"labels": {"machinedeployment.k8s.io/name": "kube-system-md"}},
        "data": {"expiration": BASE64_STANDARD.encode("2020-01-01T00:00:00Z"), "token-secret": CANARY_BASE64}}),
    ));
    server.apply(
        warning("m", "cloud config is not ready")
            .with(json!({"involvedObject": {"uid": null, "namespace": "kube-system"}})),
    );
    assert_eq!(
        daemon.reaches("disk-type", "c-ab12c", "reject disk-type-not-offered")["subject"]["id"],
        "rancher/prod/cluster/c-ab12c"
    );
    daemon.reaches("wedge", "md", "wedged not-launched");
    daemon.expect("/v1/findings?policy=stale-secret&verdict=wedged", |it| {
        ["is stale", "expired", "not ready"].iter().all(|part| it.to_string().contains(part))
    });
    server.apply(secret("bootstrap", "4"));
    server.apply(node("m", 0));
    server.apply(owned(&server, joined("m", "4", 0), &set("4", 0)));
    daemon.reaches("wedge", "md", "ok ready");
    daemon.reaches("stale-secret", "md", "ok current");
    let healthy_from = ["wedge", "stale-secret"].map(|policy| daemon.verdicts(policy, "md").len());

    // An expired version is listed again, and nobody notices.
    let lists = listing(&daemon.json("/v1/sources"), "Node")["lists"].as_u64();
    until("a new list", || {
        server.apply(
            object("v1", "ConfigMap", "default", "churn", 0).with(json!({"data": {"at": jiff::Timestamp::now()}})),
        );
        (listing(&daemon.json("/v1/sources"), "Node")["lists"].as_u64() > lists).then_some(()).ok_or("none".into())
    });
    assert!(daemon.read("log").contains("the watch has expired"));
    assert_eq!(daemon.verdicts("wedge", "md").len(), healthy_from[0]);

    // A 403 makes its own listing stale, and `doctor` and `check` name the right that is missing.
    server.grant("", &READ, &MOST);
    server.grant("cloud-init-settings", &["list"], &["secrets"]);
    daemon.reaches("wedge", "md", "unknown source-stale");
    daemon.reaches("stale-secret", "md", "unknown source-stale");
    daemon.reaches("disk-type", "c-ab12c", "reject disk-type-not-offered");
    let look = |command, context| {
        Check::command([command, "--kubeconfig", daemon.path("kubeconfig").to_str().unwrap(), "--context", context])
    };
    let doctor = look("doctor", "reader").text();
    for wanted in
        ["grant `list` on nodes across the cluster", "grant `watch` on secrets in the namespace cloud-init-settings"]
    {
        assert!(doctor.exits(1).stdout.contains(wanted), "{}", doctor.stdout);
    }
    look("check", "reader").json().complains("grant `list` on nodes").says(
        "stale-secret",
        "md",
        "unknown source-stale",
        &["the Node listing"],
    );
    look("check", "admin").json().exits(1).says("wedge", "md", "ok ready", &[]);
    look("doctor", "admin").text().exits(0);
    server.grant("", &READ, &all);
    server.grant("cloud-init-settings", &READ, &["secrets"]);
    daemon.reaches("wedge", "md", "ok ready");

    // The server is killed and comes back.
    server.kill();
    daemon.reaches("disk-type", "c-ab12c", "unknown source-stale");
    daemon.expect("/v1/sources", |it| it["sources"][0]["state"] == "stale");
    server.start();
    daemon.reaches("stale-secret", "md", "ok current");
    daemon.reaches("wedge", "md", "ok ready");
    assert!(!daemon.json("/v1/subjects/c-ab12c")["history"].to_string().contains("\"type\":\"gone\""));
    server.delete(&cluster);
    daemon.reaches("disk-type", "c-ab12c", "none none");

    for (policy, from) in ["wedge", "stale-secret"].into_iter().zip(healthy_from) {
        let since = &daemon.verdicts(policy, "md")[from..];
        assert!(since.iter().all(|verdict| verdict == "ok" || verdict == "unknown"), "{policy}: {since:?}");
    }
    daemon.agrees_with_its_replay(&["--policies", "policies"]);
    daemon.hides(&[CANARY, CANARY_BASE64, "reader-token"]);
}
