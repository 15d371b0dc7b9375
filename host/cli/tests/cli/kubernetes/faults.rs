//! One bad object, one failing request or one missing right costs only itself.

use rustix::process::Signal;
use serde_json::{Value, json};

use super::listing;
use crate::actions::cluster::{ARGS, Cluster, md};
use crate::actions::granted;
use crate::actions::proxy::Outage;
use crate::fixtures::*;
use crate::support::command::Check;
use crate::support::daemon::{Daemon, until};

/// One test, since a server takes long to start.
#[cfg_attr(not(feature = "external"), ignore = "run it with scripts/test")]
#[test]
fn a_fault_on_a_real_server_stays_one_fault() {
    let cluster = Cluster::new();
    cluster.reset();
    cluster.join("m2");
    an_unreadable_object_is_named_and_neither_hides_the_others_nor_makes_lists(&cluster);
    a_failure_that_concerns_one_request_loses_no_source(&cluster);
    a_mapping_that_is_not_served_is_reported(&cluster);
    a_quoted_secret_is_masked(&cluster);
    a_failure_before_any_write_is_no_failed_remedy(&cluster);
    a_lost_right_to_list_nodes_is_no_recovery(&cluster);
}

fn observer(cluster: &Cluster) -> Daemon {
    let daemon = cluster.daemon(&manifest("wedge", "builtin:wedge", "warnAfter: 1s, wedgedAfter: 2s"), "");
    daemon.write("config.yaml", daemon.read("config.yaml").replace("timeout: 2m", "timeout: 2m, interval: 1s"));
    daemon
}

fn an_unreadable_object_is_named_and_neither_hides_the_others_nor_makes_lists(cluster: &Cluster) {
    let named = |name: &str, spec: Value| md().with(json!({"metadata": {"name": name}, "spec": spec}));
    let deep = (0..110).fold(json!(1), |inner, _| json!({"a": inner}));
    for bad in
        [named("bad", json!({"template": {"spec": {"providerSpec": deep}}})), named("bad", json!({"replicas": -1}))]
    {
        cluster.server.apply(bad.clone());
        let mut daemon = cluster.daemon(&manifest("wedge", "builtin:wedge", ""), "");
        daemon.start(ARGS).reaches("wedge", "md", "ok ready");
        let state = || listing(&daemon.json("/v1/sources"), "MachineDeployment.cluster.k8s.io");
        assert!(
            state()["state"] == "partial" && state()["error"].as_str().unwrap().contains("bad"),
            "{}",
            daemon.json("/v1/sources")
        );
        let lists = state()["lists"].as_u64().unwrap();
        for size in 3..23 {
            cluster.server.apply(named("other", json!({"replicas": size})));
            daemon.expect("/v1/subjects/other", |it| it["counts"]["desired"] == size);
        }
        // This server forgets versions every second, which can cost a list.
        assert!(state()["lists"].as_u64().unwrap() < lists + 3);
        [bad, named("other", json!({}))].iter().for_each(|it| cluster.server.delete(it));
        daemon.expect("/v1/sources", |it| it["sources"][0]["state"] == "fresh");
    }
}

fn a_failure_that_concerns_one_request_loses_no_source(cluster: &Cluster) {
    for (words, status, body) in [
        ("/apis/karpenter.azure.com", 503, ""),
        ("/apis/karpenter.azure.com", 429, ""),
        ("/readyz", 500, "[+]ping ok\n[-]kms-providers failed: reason withheld\nreadyz check failed"),
    ] {
        cluster.proxy.set_outage(Some(Outage { words, status, body, spared: 0 }));
        let mut daemon = observer(cluster);
        daemon.start(ARGS).reaches("wedge", "md", "ok ready");
        cluster.proxy.await_trap();
        let sources = daemon.json("/v1/sources");
        assert_eq!(listing(&sources, "Node")["state"], "fresh");
        assert_eq!(sources.to_string().contains(&format!("for {words}")), status != 500, "{sources}");
    }
    cluster.proxy.set_outage(None);
}

fn a_mapping_that_is_not_served_is_reported(cluster: &Cluster) {
    cluster.server.define(&object("acme.example/v1", "GpuPool", "org", "g", 0));
    let mapping = "apiVersion: unwedge.dev/v1\nkind: Mapping\nmetadata: {name: gpus}\nspec:\n  provider: acme\n  kind: pool\n  \
        from: {apiVersion: acme.example/v1, kind: GpuPool, resource: gpupool}\n  facts: {counts: {desired: spec.size}}";
    let mut daemon = cluster.daemon(mapping, "");
    daemon.write("config.yaml", daemon.read("config.yaml").replace("timeout: 2m", "timeout: 2m, interval: 1s"));
    let hint = "did you mean `gpupools`?";
    daemon.start(ARGS).expect("/v1/policies", |it| it["mappings"][0]["error"].to_string().contains(hint));
    daemon.ask(["status"]).exits(2).prints(&[hint]);
    for (command, exit) in [("doctor", 1), ("check", 2)] {
        let look = Check::command([command, "--kubeconfig", "k", "--policies", "m.yaml"]);
        let outcome = look.file("k", cluster.proxy.kubeconfig()).file("m.yaml", mapping).text();
        assert!(format!("{}{}", outcome.exits(exit).stdout, outcome.stderr).contains(hint));
    }
    daemon.write("p.yaml", mapping.replace("gpupool}", "gpupools}"));
    daemon.expect("/v1/policies", |it| it["mappings"][0]["error"].is_null());
}

fn a_quoted_secret_is_masked(cluster: &Cluster) {
    let secret =
        object("v1", "Secret", "kube-system", "hcloud", 0).with(json!({"stringData": {"value": "kept-in-a-secret"}}));
    let event = warning("m2", "refused kept-in-a-secret")
        .with(json!({"involvedObject": {"uid": null, "namespace": "kube-system"}}));
    [secret, event.clone()].into_iter().for_each(|it| cluster.server.apply(it));
    cluster.add_machine(machine("m2", "4", 0));
    let mut daemon = observer(cluster);
    daemon.start(ARGS).expect("/v1/subjects?kind=machine", |it| it.to_string().contains("refused ***"));
    daemon.hides(&["kept-in-a-secret"]);
    cluster.server.delete(&event);
}

fn a_failure_before_any_write_is_no_failed_remedy(cluster: &Cluster) {
    cluster.allow("regenerate");
    // The guard reads the secret once, and the step does again.
    for outage in [
        Outage { words: "GET /secrets/md-kube-system-bootstrap", spared: 1, status: 503, body: "" },
        Outage { words: "DELETE /secrets/", spared: 0, status: 429, body: "" },
    ] {
        cluster.reset();
        cluster.spoil_secret();
        cluster.proxy.set_outage(Some(outage));
        let mut osm = cluster.osm(false);
        let mut daemon = cluster.daemon(&granted("builtin:stale-secret", "grace: 1s", "enforce", "regenerate"), "");
        // After one real failure nothing would start for an hour.
        daemon.write("config.yaml", daemon.read("config.yaml").replace("cooldown: 100ms", "cooldown: 1h, failures: 1"));
        daemon.start(ARGS);
        until("a plan that is called off", || {
            daemon.ledger().into_iter().find(|it| it["void"] == true).ok_or_else(|| daemon.get("/v1/actions").1)
        });
        cluster.proxy.set_outage(None);
        osm.serve(&daemon, "regenerate");
    }
}

fn a_lost_right_to_list_nodes_is_no_recovery(cluster: &Cluster) {
    let server = &cluster.server;
    let objects = [karpenter::pool(), karpenter::claim("n", 900, 3)];
    objects.iter().for_each(|like| server.define(like));
    objects.into_iter().chain([node("n", 0).with(ready("Unknown", 120))]).for_each(|it| server.apply(it));
    let mut daemon = observer(cluster);
    daemon.start(ARGS).reaches("wedge", "general", "wedged not-ready");
    let ledger = |daemon: &Daemon| json!(daemon.ledger()).to_string();
    until("the alarm", || Some(ledger(&daemon)).filter(|it| it.contains("WEDGED: ")).ok_or("none".into()));
    server.grant("", &["list", "watch"], &["nodepools", "nodeclaims", "events"]);
    for _ in 0..2 {
        daemon.expect("/v1/findings?policy=wedge&subject=general", |it| it["findings"][0]["verdict"] == "unknown");
        assert_ne!(daemon.ask(["wait", "general", "--timeout", "1s"]).exit, 0);
        daemon.end(Signal::TERM);
        daemon.start(ARGS);
    }
    server.grant("", &["list", "watch"], &["*"]);
    daemon.reaches("wedge", "general", "wedged not-ready");
    assert!(!daemon.verdicts("wedge", "general").contains(&"ok".into()) && !ledger(&daemon).contains("No longer"));
}
