//! Kinds that are learnt from references, on a real API server.

use serde_json::json;

use super::drains::pod;
use super::{acme_box, on_acme};
use crate::fixtures::cluster_api::Capi;
use crate::fixtures::karpenter::{claim, pool};
use crate::fixtures::{CANARY, Patch, annotated, config, manifest, object};
use crate::kubernetes::server::Server;
use crate::support::command::Check;
use crate::support::daemon::Daemon;

const READ: [&str; 2] = ["list", "watch"];
const USUAL: [&str; 6] = ["nodes", "events", "machines", "nodepools", "nodeclaims", "poddisruptionbudgets"];

fn start(server: &Server, daemon: &mut Daemon) {
    server.grant("", &READ, &USUAL);
    daemon
        .write("kubeconfig", server.kubeconfig())
        .write(
            "config.yaml",
            config("sources: [{name: prod, interval: 1s, timeout: 2m, kubernetes: {kubeconfig: kubeconfig}}]"),
        )
        .write("p/wedge.yaml", manifest("wedge", "builtin:wedge", "warnAfter: 1s, wedgedAfter: 2s, grace: 1s"))
        .write("p/deletion.yaml", manifest("deletion", "builtin:stuck-deletion", "deadline: 1s"));
    daemon.start("--config config.yaml --policies p").expect("/v1/sources", |it| it["sources"][0]["state"] == "fresh");
}

fn comes_to_say(daemon: &Daemon, name: &str, wanted: &str) {
    daemon.expect(&format!("/v1/findings?subject={name}&verdict=wedged"), |it| it.to_string().contains(wanted));
}

#[cfg_attr(not(feature = "external"), ignore = "run it with scripts/test")]
#[test]
fn a_kind_that_nobody_has_heard_of_is_watched_once_a_machine_names_it() {
    let (server, mut daemon) = (Server::new(), Daemon::new());
    start(&server, &mut daemon);
    let own = acme_box("a", "rack 7 has no free slot", 0).with(json!({"spec": {"userData": CANARY}}));
    let machine = on_acme(Capi::Newer, "a", 0).with(json!({"metadata": {"ownerReferences": null}}));
    server.define(&machine);
    server.apply(machine);
    comes_to_say(&daemon, "a", "A reference names a kind that the cluster does not serve");

    // Without the right, only that link is lost.
    server.define(&own);
    server.apply(own.clone());
    comes_to_say(&daemon, "a", "grant unwedge `list` and `watch` on acmeboxes.metal.acme.example");
    assert_eq!(daemon.json("/v1/sources")["sources"][0]["state"], "fresh");
    let look = |command| {
        Check::command([command, "--kubeconfig", daemon.path("kubeconfig").to_str().unwrap(), "--context", "reader"])
    };
    look("doctor").text().exits(1).prints(&["grant `list` on acmeboxes.metal.acme.example across the cluster"]);
    // This reader may not list Pods either.
    look("check").text().exits(3).prints(&["Not checked: AcmeBox.metal.acme.example", "Not checked: Pod with no Node"]);

    server.grant("", &READ, &[&USUAL[..], &["acmeboxes"]].concat());
    let headline = r#"AcmeBox a reports "RackFull: rack 7 has no free slot"."#;
    daemon.expect("/v1/findings?subject=a", |it| {
        it["findings"][0]["message"].as_str().is_some_and(|it| it.starts_with(headline))
    });
    look("check").json().says("wedge", "a", "waiting not-launched", &[headline]);
    server.delete(&own);
    comes_to_say(&daemon, "a", "AcmeBox a does not exist.");
    daemon.hides(&[CANARY]);
    daemon.agrees_with_its_replay(&["--policies", "p"]);
}

#[cfg_attr(not(feature = "external"), ignore = "run it with scripts/test")]
#[test]
fn pods_are_listed_only_on_a_node_that_is_being_drained() {
    let (server, mut daemon) = (Server::new(), Daemon::new());
    let held = claim("n", 0, 3).with(json!({"metadata": {"finalizers": ["karpenter.sh/termination"]}}));
    [pool(), held.clone()].iter().for_each(|like| server.define(like));
    let account = object("v1", "ServiceAccount", "shop", "default", 0);
    let pinned = pod("ledger", "n").with(annotated("karpenter.sh/do-not-disrupt", "true"));
    for it in
        [object("v1", "Namespace", "", "shop", 0), account, pinned, pod("bystander", "other"), pool(), held.clone()]
    {
        server.apply(it);
    }
    start(&server, &mut daemon);
    assert!(!daemon.get("/v1/sources").1.contains("Pod on a draining Node"));

    server.delete(&held);
    comes_to_say(&daemon, "n", "grant unwedge `list` on pods");
    server.grant("", &READ, &[&USUAL[..], &["pods"]].concat());
    comes_to_say(&daemon, "n", "Pod shop/ledger has the annotation karpenter.sh/do-not-disrupt");
    daemon.hides(&["bystander", "registry.example"]);
    daemon.agrees_with_its_replay(&["--policies", "p"]);
}
