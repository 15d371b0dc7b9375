use std::cell::Cell;
use std::process::Command;

use rustix::process::Signal;
use serde_json::{Value, json};
use unwedge_providers::Wanted;

use super::values::{all_providers, find, rendered};
use super::{Site, chart, policy, tool};
use crate::actions::cluster::{md, token};
use crate::fixtures::{Patch, cloudspace, machine, object, secret, spot_pool};
use crate::support::command::Check;
use crate::support::daemon::{Daemon, client, send, until};

fn file(name: &str) -> String {
    std::fs::read_to_string(format!("{}/{name}", chart())).unwrap()
}

#[cfg_attr(not(feature = "external"), ignore = "run it with scripts/test")]
#[test]
fn the_chart_passes_lint_and_its_crds_and_rights_are_those_of_the_program() {
    tool(Command::new("helm").args(["lint", "--strict", "--kube-version", "1.34.0", &chart()]), "").exits(0);
    for kind in ["policy", "mapping", "catalog"] {
        let printed = Check::command(["schema", kind, "--crd"]).text().stdout;
        assert!(
            file(&format!("crds/{kind}.json")) == printed,
            "run `unwedge schema {kind} --crd` into crds/{kind}.json"
        );
    }
    let all = rendered(json!({"providers": all_providers(), "monitoring": {"alertRules": true},
        "admission": {"enabled": true, "manageRules": true, "certManager": {"enabled": true}}}));
    let rules: Vec<_> = all.iter().filter_map(|it| it["rules"].as_array()).flatten().collect();
    let has = |rule: &Value, key: &str, word: &str| rule[key].as_array().unwrap().contains(&json!(word));
    assert!(rules.iter().all(|rule| ["delete", "deletecollection", "*"].iter().all(|verb| !has(rule, "verbs", verb))));
    let named =
        [("infrastructure.cluster.x-k8s.io", "AcmeMachine"), ("cluster.x-k8s.io", "ClusterClass")].map(Wanted::Kind);
    let on_demand = named.into_iter().chain([Wanted::Pods("node".into())]).map(|it| it.watch().unwrap());
    for watch in unwedge_providers::watches().chain(on_demand) {
        let (plural, group) = watch.resource.split_once('.').unwrap_or((&watch.resource, ""));
        let allows = |rule: &&Value| {
            has(rule, "apiGroups", group)
                && (has(rule, "resources", plural) || has(rule, "resources", "*"))
                && has(rule, "verbs", "watch")
        };
        assert!(rules.iter().any(allows), "{}", watch.resource);
    }
    assert_eq!(find(&all, "Certificate", "unwedge")["spec"]["dnsNames"], json!(["unwedge.default.svc"]));
    assert!(find(&all, "Issuer", "unwedge")["spec"]["selfSigned"].is_object());
    let alerts = find(&all, "PrometheusRule", "unwedge");
    tool(Command::new("promtool").args(["check", "rules", "/dev/stdin"]), &alerts["spec"].to_string())
        .exits(0)
        .prints(&["9 rules"]);
}

fn the_metrics_are_sound_and_have_all_that_is_asked_of_them(daemon: &Daemon) {
    let page = daemon.get("/metrics").1;
    tool(Command::new("promtool").args(["check", "metrics"]), &page).exits(0);
    let dashboard: Value = serde_json::from_str(&file("files/dashboard.json")).unwrap();
    let queries = dashboard["panels"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| it["targets"][0]["expr"].as_str().unwrap().replace("$__rate_interval", "5m"));
    let rules = json!({"groups": [{"name": "g", "rules": Vec::from_iter(queries.enumerate().map(|(at, it)| json!({"record": format!("r{at}"), "expr": it})))}]});
    tool(Command::new("promtool").args(["check", "rules", "/dev/stdin"]), &rules.to_string()).exits(0);
    let text = file("files/alerts.yaml") + &rules.to_string();
    for name in text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|it| it.starts_with("unwedge_")) {
        assert!(page.contains(&format!("# TYPE {name} ")), "{name}");
    }
}

#[cfg_attr(not(feature = "external"), ignore = "run it with scripts/test")]
#[test]
fn the_default_rights_are_enough_to_observe_and_each_opt_in_for_its_verb() {
    let patience = Cell::new("10m");
    let values = |verbs: Value| {
        let config = json!({"ceiling": {"mode": "enforce"}, "providers": {"kubermatic": {"joinTimeout": "0s"}}, "actions": {"retry": "200ms",
            "waits": {"nudge": patience.get(), "atZero": "200ms"}}, "budgets": {"cooldown": "100ms", "perTarget": 9, "perCluster": 9}});
        json!({"config": config, "builtins": false, "rbac": {"verbs": verbs}, "monitoring": {"dashboard": true}})
    };
    let site = Site::new(values(json!({})));
    let (cluster, server) = (&site.cluster, site.server());
    // The restricted Pod Security standard would warn of the pod's template.
    server.apply(
        object("v1", "Namespace", "", "unwedge", 0)
            .with(json!({"metadata": {"labels": {"pod-security.kubernetes.io/warn": "restricted"}}})),
    );
    assert_eq!(site.run("kubectl -n unwedge set env statefulset/unwedge A=b --dry-run=server", "").exits(0).stderr, "");
    cluster.reset();
    let mut daemon = site.started();
    let sources = daemon.json("/v1/sources");
    assert!(sources["sources"][0]["state"] == "fresh" && sources.to_string().contains("Secret"), "{sources}");

    let grant = |daemon: &Daemon, verb: &str, namespace: &str, plugin: &str, spoil: &dyn Fn()| {
        let settings =
            if plugin == "wedge" { json!({"warnAfter": "1s", "wedgedAfter": "2s"}) } else { json!({"grace": "1s"}) };
        site.install(values(json!({})));
        site.adopts(&policy(
            "unwedge",
            "p",
            json!({"plugin": format!("builtin:{plugin}"), "settings": settings, "mode": "enforce", "allow": [verb]}),
        ));
        spoil();
        assert!(daemon.plan(verb, "unreachable").to_string().contains("grant `"));
        site.install(values(json!({verb: [namespace]})));
    };
    let mut osm = cluster.osm(false);
    grant(&daemon, "regenerate", "kube-system", "stale-secret", &|| cluster.spoil_secret());
    osm.serve(&daemon, "regenerate");
    let uid = server.get(&secret("bootstrap", ""))["metadata"]["uid"].take();

    // Here the nudge does not help, so its wait is to run out and a restart is next.
    patience.set("200ms");
    site.install(values(json!({})));
    site.mount(&daemon, 0);
    daemon.end(Signal::TERM);
    site.start(&mut daemon, 0).ready();
    let mut osm = cluster.osm(true);
    grant(&daemon, "nudge", "kube-system", "stale-secret", &|| server.apply(token("2020-01-01T00:00:00Z")));
    daemon.plan("nudge", "did-not-help");
    grant(&daemon, "restart", "kube-system", "stale-secret", &|| ());
    osm.serve(&daemon, "restart");
    assert_eq!(server.get(&secret("bootstrap", ""))["metadata"]["uid"], uid);

    let launched = machine("m2", "4", 0).with(json!({"spec": {"providerID": "hcloud://2"}, "status": {"addresses": [{"type": "InternalIP", "address": "10.0.0.2"}]}}));
    grant(&daemon, "replace", "kube-system", "wedge", &|| cluster.add_machine(launched.clone()));
    site.sees(&launched, Value::is_null);
    grant(&daemon, "recycle", "org", "wedge", &|| {
        [cloudspace("cs", "iad"), spot_pool("p", "cs", 3, 3, 0)].into_iter().for_each(|it| server.apply(it))
    });
    site.sees(&spot_pool("p", "", 0, 0, 0), |it| it["metadata"]["generation"] == 3 && it["spec"]["desired"] == 3);
    assert!(!server.get(&md()).is_null());
    daemon.expect("/v1/status", |it| it["errors"] == json!([]));
    the_metrics_are_sound_and_have_all_that_is_asked_of_them(&daemon);
}

#[cfg_attr(not(feature = "external"), ignore = "run it with scripts/test")]
#[test]
fn by_default_the_api_its_probes_and_its_peers_use_tls() {
    let all = rendered(json!({"shards": {"count": 2}}));
    let of_kind = |kind: &str| all.iter().find(|it| it["kind"] == kind).unwrap().to_string();
    assert!(of_kind("ConfigMap").contains("https://unwedge-1.") && !of_kind("ConfigMap").contains("http://"));
    assert_eq!(of_kind("StatefulSet").matches(r#""scheme":"HTTPS""#).count(), 3);

    // With the chart's certificate, one shard answers for the sources of another.
    let site = Site::new(json!({}));
    let peers = site.ports.map(|it| format!("https://127.0.0.1:{}", it[0]));
    site.install(json!({"api": {"tls": true}, "shards": {"count": 2, "peers": peers}}));
    let replicas = [0, 1].map(|shard| {
        let mut daemon = site.replica(shard);
        site.start(&mut daemon, shard);
        daemon
    });
    let (ca, token) = (replicas[1].read("api-tls/ca.crt"), &replicas[1].token);
    until("the other shard's source", || {
        let (_, body) = send(client(Some(&ca)).get(format!("{}/v1/sources", peers[1])).bearer_auth(token))?;
        if body.contains(r#""state":"fresh""#) { Ok(()) } else { Err(body) }
    });
}
