//! The command finds its clusters as kubectl does, on a real API server.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::mpsc;

use reqwest::Method;
use serde_json::{Value, json};

use crate::fixtures::everyday::*;
use crate::fixtures::*;
use crate::kubernetes::server::Server;
use crate::support::command::{Check, Outcome};
use crate::support::daemon::until;

/// A SOCKS5 proxy that leads only to the server's port, and tells of each connection.
fn socks_proxy(port: u16) -> (u16, mpsc::Receiver<()>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let own = listener.local_addr().unwrap().port();
    let (used, uses) = mpsc::channel();
    std::thread::spawn(move || {
        for mut client in listener.incoming().flatten() {
            for reply in [&[5, 0][..], &[5, 0, 0, 1, 0, 0, 0, 0, 0, 0]] {
                assert!(client.read(&mut [0; 300]).unwrap() > 0);
                client.write_all(reply).unwrap();
            }
            _ = used.send(());
            let server = TcpStream::connect(("127.0.0.1", port)).unwrap();
            for (mut from, mut to) in [(client.try_clone().unwrap(), server.try_clone().unwrap()), (server, client)] {
                std::thread::spawn(move || std::io::copy(&mut from, &mut to));
            }
        }
    });
    (own, uses)
}

fn add_waiting_pod(server: &Server, namespace: &str) {
    server.apply(object("v1", "Namespace", "", namespace, 0));
    let waiting =
        pod("lone", 0).with(json!({"metadata": {"namespace": namespace, "ownerReferences": null}, "status": null}));
    server.apply(waiting.clone());
    server.succeed(Method::PATCH, &format!("{}/status", Server::path(&waiting)), &refused(NO_ROOM, 0));
}

fn sources(outcome: &Outcome) -> Vec<Value> {
    outcome.report()["summary"]["sources"].as_array().unwrap().iter().map(|source| source["name"].clone()).collect()
}

fn namespaces(outcome: &Outcome) -> Vec<Value> {
    outcome.report()["findings"]
        .as_array()
        .unwrap()
        .iter()
        .map(|finding| finding["subject"]["namespace"].clone())
        .collect()
}

#[cfg_attr(not(feature = "external"), ignore = "run it with scripts/test")]
#[test]
fn contexts_namespaces_rights_and_proxies_work_as_in_kubectl() {
    let server = Server::new();
    let base: Value = serde_json::from_str(&server.kubeconfig()).unwrap();
    let (proxy, uses) = socks_proxy(server.port);
    let proxied =
        base["clusters"][0]["cluster"].clone().with(json!({"proxy-url": format!("socks5://127.0.0.1:{proxy}")}));
    let context = |name: &str, cluster: &str, user: &str| json!({"name": name, "context": {"cluster": cluster, "user": user, "namespace": "shop"}});
    let contexts = [
        context("arn:aws:eks:eu-west-1:1:cluster/prod", "c", "admin"),
        context("tenant", "c", "reader"),
        context("far", "proxied", "admin"),
        context("sso", "c", "sso"),
    ];
    let exec = json!({"apiVersion": "client.authentication.k8s.io/v1", "command": "example-auth-helper", "interactiveMode": "Never"});
    let first = json!({"current-context": "admin", "contexts": contexts, "clusters": [{"name": "proxied", "cluster": proxied}], "users": [{"name": "sso", "user": {"exec": exec}}]});
    let run = |args: &str| {
        let mut check = Check::command([])
            .file("first", first.to_string())
            .file("second", base.to_string())
            .env("KUBECONFIG", "first:absent:second");
        check.command.args(args.split(' '));
        check.text()
    };

    run("check").exits(0).prints(&["Nothing that was seen waits", "Looked at admin: 0 Nodes, 0 Pods with no Node"]);
    run("doctor").exits(0).prints(&["admin (kubernetes)"]);
    let usual = Check::command(["check"])
        .file(".kube/config", base.clone().with(json!({"current-context": "admin"})).to_string());
    usual.env("HOME", ".").text().exits(0);
    Check::command(["check"]).env("HOME", ".").text().complains("set KUBECONFIG");

    add_waiting_pod(&server, "shop");
    add_waiting_pod(&server, "other");
    assert_eq!(namespaces(&run("check -A -o json")), ["other", "shop"]);
    assert_eq!(namespaces(&run("check -n other -o json")), ["other"]);
    run("check -o yaml").prints(&["\nfindings:\n", "policy: demand\n"]);
    assert_eq!(
        sources(&run("check --context admin --context arn:aws:eks:eu-west-1:1:cluster/prod -o json")),
        ["admin", "prod"]
    );
    assert_eq!(sources(&run("check --kubeconfig first:second -o json")), ["kubernetes"]);
    run("check --context admn").complains("did you mean `admin`");
    run("check --context sso").complains("its credential plugin example-auth-helper was not found");
    assert!(uses.try_recv().is_err());
    assert_eq!(sources(&run("check --context far -o json")), ["far"]);
    assert!(uses.try_recv().is_ok());

    server.grant("shop", &["get", "list"], &["pods", "events"]);
    let own = until("the rights to hold", || {
        Some(run("check --context tenant")).filter(|own| own.stdout.contains("1 Pod")).ok_or(String::new())
    });
    own.exits(3).prints(&[
        "Pod shop/lone",
        "in the namespace shop: 1 Pod with no Node",
        "Not checked:",
        "Node",
        "you may not list",
    ]);
    run("why pod/lone --context tenant").exits(0).prints(&["WARN Pod shop/lone", "Insufficient cpu"]);
    assert_eq!(sources(run("check --all-contexts -o json").exits(2)), ["admin", "prod", "far", "reader", "tenant"]);
}

#[cfg_attr(not(feature = "external"), ignore = "run it with scripts/test")]
#[test]
fn a_mapping_of_a_category_follows_the_kinds_that_have_objects() {
    let server = Server::new();
    let resource = |kind: &str| object("s3.aws.example.com/v1", kind, "", "logs", 0);
    for kind in ["Bucket", "Vault", "Unrelated"] {
        server.define(&resource(kind));
    }
    for plural in ["buckets", "vaults"] {
        let path = format!("/apis/apiextensions.k8s.io/v1/customresourcedefinitions/{plural}.s3.aws.example.com");
        server.succeed(Method::PATCH, &path, &json!({"spec": {"names": {"categories": ["managed"]}}}));
    }
    let failing = json!({"status": {"conditions": [condition("Synced", "False", "ReconcileError", "create failed: AccessDenied", 0)]}});
    server.apply(resource("Bucket").with(failing.clone()));
    server.apply(resource("Unrelated").with(failing));
    let run = || Check::command(["check", "--kubeconfig", "k", "--context", "admin"]).file("k", server.kubeconfig());
    let outcome =
        until("discovery", || Some(run().json()).filter(|own| own.stdout.contains("crossplane")).ok_or(String::new()));
    outcome.says("wedge", "logs", "waiting not-ready", &["Bucket logs", "AccessDenied"]);
    assert!(!outcome.stdout.contains("Vault") && !outcome.stdout.contains("Unrelated"), "{}", outcome.stdout);
    let misspelt = "{apiVersion: unwedge.dev/v1, kind: Mapping, metadata: {name: m}, spec: {from: {category: manged, has: spec.x}, provider: p, kind: pool}}";
    run().file("m.yaml", misspelt).args(["--policies", "m.yaml"]).text().complains("no kind that fits");
}

#[test]
fn as_a_kubectl_plugin_it_goes_by_that_name_and_the_release_describes_it_to_krew() {
    let folder = tempfile::tempdir().unwrap();
    let plugin = folder.path().join("kubectl-unwedge");
    std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_unwedge"), &plugin).unwrap();
    let help = |args: &[&str]| Outcome::from(std::process::Command::new(&plugin).args(args).output().unwrap());
    help(&["--help"]).prints(&[
        "Usage: kubectl unwedge",
        "Find what is stuck:\n  check ",
        "  kubectl unwedge why deployment/",
    ]);
    help(&["why", "--help"]).prints(&["Usage: kubectl unwedge why", "  kubectl unwedge why pod/"]);

    std::fs::write(folder.path().join("unwedge-v1.2.3-macos-arm64.tar.gz"), "abc").unwrap();
    let mut script = std::process::Command::new(unwedge_dev::root().join("scripts/krew-manifest"));
    let printed = Outcome::from(script.args(["v1.2.3", "https://example.com/u"]).arg(folder.path()).output().unwrap());
    let manifest =
        unwedge_input::documents(&unwedge_input::InputText::new("krew", printed.stdout), |own| own.to_json())
            .unwrap()
            .remove(0);
    let platform = json!({"selector": {"matchLabels": {"os": "darwin", "arch": "arm64"}}, "bin": "unwedge",
        "uri": "https://example.com/u/releases/download/v1.2.3/unwedge-v1.2.3-macos-arm64.tar.gz",
        "sha256": "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"});
    assert_eq!(manifest["spec"]["platforms"], json!([platform]));
}
