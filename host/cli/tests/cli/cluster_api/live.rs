//! Both providers watched, and a machine replaced, on a real API server.

use serde_json::json;

use crate::actions::cluster::allow;
use crate::actions::granted;
use crate::fixtures::cluster_api::{VERSIONS, node_of, paused};
use crate::fixtures::karpenter::{claim, class, pool};
use crate::fixtures::{Patch, config, manifest, object};
use crate::kubernetes::owned;
use crate::kubernetes::server::Server;
use crate::support::daemon::{Daemon, until};

#[cfg_attr(not(feature = "external"), ignore = "run it with scripts/test")]
#[test]
fn an_outlier_is_replaced_through_the_guard() {
    for v in VERSIONS {
        let (server, mut daemon) = (Server::new(), Daemon::new());
        let (cluster, md, set, stuck) = (v.cluster(true, 9), v.deployment(2), v.set(1, 0), v.launched("b", 0));
        let karpenter = [pool(), claim("n", 0, 2), class(false, 60)];
        let servers = ["a", "b", "b2", "template"].map(|name| {
            object("infrastructure.cluster.x-k8s.io/v1beta2", "AWSMachine", "default", name, 0)
                .with(json!({"status": {"ready": true}}))
        });
        let bootstrap = v.config("template", "").with(json!({"status": {"ready": true, "conditions": null}}));
        [&cluster, &md, &set, &stuck, &v.health_check("md", 0), &servers[0], &bootstrap]
            .into_iter()
            .chain(&karpenter)
            .for_each(|it| server.define(it));
        server.grant("", &["list", "watch"], &["*"]);
        server.apply(object("v1", "Namespace", "", "default", 0));
        allow(&server, "replace-cluster-api");
        let first = [cluster.clone().with(paused()), md.clone(), v.health_check("md", 60)];
        first.into_iter().chain(karpenter).chain(servers).chain([bootstrap]).for_each(|it| server.apply(it));
        server.apply(node_of("n", 0));
        server.apply(owned(&server, set.clone(), &md));
        [v.joined("a", 0), stuck.clone()].into_iter().for_each(|it| server.apply(owned(&server, it, &set)));

        daemon
            .write("kubeconfig", server.kubeconfig())
            .write("config.yaml", config("sources: [{name: prod, timeout: 2m, kubernetes: {kubeconfig: kubeconfig}}]"))
            .write("p/p.yaml", granted("builtin:wedge", "warnAfter: 1s, wedgedAfter: 2s", "enforce", "replace"))
            .write("p/capacity.yaml", manifest("capacity", "builtin:capacity", ""));
        daemon.start("--config config.yaml --policies p").reaches("p", "b", "waiting paused");
        daemon.reaches("p", "n", "wedged not-ready");
        daemon.reaches("capacity", "general", "wedged prerequisite-not-ready");

        server.apply(cluster);
        daemon.expect("/v1/findings?subject=b", |it| it.to_string().contains("own controller's timeout"));
        assert!(daemon.json("/v1/actions")["plans"].as_array().unwrap().iter().all(|it| it["verb"] != "replace"));
        server.delete(&v.health_check("md", 0));
        until("its deletion", || server.get(&stuck).is_null().then_some(()).ok_or_else(|| daemon.get("/v1/actions").1));
        server.apply(owned(&server, v.joined("b2", 0), &set));
        assert_eq!(daemon.plan("replace", "helped")["subject"]["name"], "b");
        daemon.reaches("p", "md", "ok ready");
        assert!(!server.get(&v.joined("a", 0)).is_null());
        daemon.agrees_with_its_replay(&["--policies", "p"]);
    }
}
