//! Pods and join requests that the real kube-scheduler and kube-controller-manager have worked on.

use reqwest::Method;
use serde_json::{Value, json};

use super::join_request;
use crate::fixtures::everyday::*;
use crate::fixtures::*;
use crate::kubernetes::server::{Server, spawn};
use crate::support::command::{Outcome, unwedge};
use crate::support::daemon::{Daemon, client, send, until};

/// No kubelet runs, so the test makes the Node and reports for it.
fn add_node(server: &Server, node: Value) {
    let status = node["status"].clone().with(json!({"allocatable": {"pods": "10"}}));
    server.apply(node.clone().with(json!({"status": null})));
    server.succeed(Method::PATCH, &format!("{}/status", Server::path(&node)), &json!({"status": status}));
}

fn deployment(name: &str, pod_spec: Value) -> Value {
    let labels = json!({"app": name});
    let container =
        json!({"name": "main", "image": "registry.example/web", "env": [{"name": "MODE", "value": CANARY}]});
    let template = json!({"metadata": {"labels": labels}, "spec": {"containers": [container]}}).with(pod_spec);
    object("apps/v1", "Deployment", "shop", name, 0)
        .with(json!({"spec": {"replicas": 2, "selector": {"matchLabels": labels}, "template": template}}))
}

#[cfg_attr(not(feature = "external"), ignore = "run it with scripts/test")]
#[test]
fn each_way_of_getting_no_node_is_told_apart_on_a_real_control_plane() {
    let (server, mut daemon) = (Server::new(), Daemon::new());
    let folder = tempfile::tempdir().unwrap();
    let kubeconfig = server.kubeconfig().replace(r#""current-context":"reader""#, r#""current-context":"admin""#);
    std::fs::write(folder.path().join("kubeconfig"), &kubeconfig).unwrap();
    let common = "--kubeconfig=kubeconfig --secure-port=0 --leader-elect=false";
    let _scheduler = spawn("kube-scheduler", common, &folder);
    let controllers = "--controllers=deployment,replicaset,nodelifecycle,csrapproving --node-monitor-grace-period=20h";
    let _controllers = spawn("kube-controller-manager", &format!("{common} {controllers}"), &folder);
    server.apply(object("v1", "Namespace", "", "shop", 0));
    add_node(&server, worker("a", "web"));
    add_node(&server, worker("b", "gpu"));
    server.succeed(Method::PATCH, "/api/v1/nodes/b", &tainted("dedicated"));

    daemon.write("kubeconfig", kubeconfig);
    daemon.write("policies/demand.yaml", manifest("demand", "builtin:demand", "grace: 1s"));
    daemon.write("policies/wedge.yaml", manifest("wedge", "builtin:wedge", "warnAfter: 1s, wedgedAfter: 1s"));
    daemon.start("--kubeconfig kubeconfig --policies policies");
    let claim = json!({"name": "data", "persistentVolumeClaim": {"claimName": "absent"}});
    let cases = [
        ("large", requests(json!({"cpu": "64"})), "wedged no-pool-fits", "at most cpu 4"),
        (
            "intolerant",
            json!({"spec": {"nodeSelector": {"team": "gpu"}}}),
            "wedged no-pool-fits",
            "dedicated=true:NoSchedule",
        ),
        ("choosy", json!({"spec": {"nodeSelector": {"team": "wbe"}}}), "wedged no-pool-fits", "team=wbe"),
        ("gated", json!({"spec": {"schedulingGates": [{"name": "example.com/queue"}]}}), "waiting gated", "gate"),
        ("stateful", json!({"spec": {"volumes": [claim]}}), "waiting storage", "volume"),
    ];
    for (name, pod_spec, _, _) in &cases {
        server.apply(deployment(name, pod_spec.clone()));
    }
    server.apply(deployment("fine", json!({})));
    for (name, _, verdict, words) in cases {
        let finding = daemon.reaches("demand", name, verdict);
        assert!(finding["message"].as_str().unwrap().contains(words), "{finding:#}");
    }
    // The controller approves at once what an administrator asks for.
    server.grant("", &["create"], &["certificatesigningrequests"]);
    let requests = format!("https://127.0.0.1:{}/apis/certificates.k8s.io/v1/certificatesigningrequests", server.port);
    until("the right to ask", || {
        let request = client(Some(&server.ca)).post(&requests).bearer_auth("reader-token");
        let (status, answer) = send(request.json(&join_request("csr-1", "new", 0)))?;
        (status == 201).then_some(()).ok_or(answer)
    });
    daemon.reaches("wedge", "new", "wedged not-registered");

    let ask = |args: &str| {
        Outcome::from(unwedge(&daemon.path("")).args(args.split(' ')).env("KUBECONFIG", "kubeconfig").output().unwrap())
    };
    ask("why deployment/large -n shop --policies policies")
        .exits(1)
        .prints(&["WEDGED Deployment shop/large", "too large"]);
    until("its Pods to be bound", || {
        let said = ask("why deploy/fine -n shop").stdout;
        said.contains("OK Deployment fine").then_some(()).ok_or(said)
    });
    ask("why deployment/absent -n shop").complains("there is no Deployment absent in the namespace shop");

    server.succeed(Method::PATCH, "/api/v1/nodes/b", &json!({"spec": {"taints": null}}));
    daemon.expect("/v1/findings", |page| !page.to_string().contains("intolerant"));
    daemon.hides(&[CANARY]);
}
