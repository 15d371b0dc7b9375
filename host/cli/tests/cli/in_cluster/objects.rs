//! Policy and Mapping objects, and the results that the daemon writes back.

use rustix::process::Signal;
use serde_json::{Value, json};
use unwedge_input::{InputText, documents};

use super::{Site, policy};
use crate::fixtures::{Patch, cloudspace, object, rancher, spot_pool};
use crate::support::daemon::{Daemon, until};

fn wedge(namespace: &str, after: &str) -> Value {
    policy(
        namespace,
        "wedge",
        json!({"plugin": "builtin:wedge", "settings": {"warnAfter": after, "wedgedAfter": after}}),
    )
}

fn events(site: &Site, wanted: &[&str]) {
    until("the Events", || {
        let list = site.run("kubectl -n org get events --field-selector involvedObject.name=p -o json", "").report();
        let each =
            list["items"].as_array().unwrap().iter().filter(|it| it["message"].as_str().unwrap().starts_with("wedge:"));
        let mut seen: Vec<_> =
            each.map(|it| format!("{} {}", it["type"].as_str().unwrap(), it["reason"].as_str().unwrap())).collect();
        seen.sort();
        (seen == wanted).then_some(()).ok_or(list.to_string())
    });
}

/// One test, since a server takes long to start.
#[cfg_attr(not(feature = "external"), ignore = "run it with scripts/test")]
#[test]
fn a_policy_object_is_a_hot_reload_and_its_results_show_where_people_look() {
    let site = Site::new(json!({}));
    let reports = [("Report", "org"), ("ClusterReport", "")]
        .map(|(kind, namespace)| object("openreports.io/v1alpha1", kind, namespace, "unwedge", 0));
    [cloudspace("cs", "iad"), spot_pool("p", "cs", 3, 3, 0), rancher(json!({"dataVolumeType": "SATA"}))]
        .into_iter()
        .for_each(|it| site.server().apply(it));
    let mut daemon = site.started();
    daemon.reaches("wedge", "p", "waiting not-registered");
    let digest = site.adopts(&wedge("unwedge", "1s"))["digest"].take();
    daemon.reaches("wedge", "p", "wedged not-registered");
    site.sees(&wedge("unwedge", ""), |it| it["status"]["verdicts"]["wedged"].as_u64() >= Some(2));
    events(&site, &["Warning Wedged"]);

    reports.iter().for_each(|it| site.server().define(it));
    let report = site.sees(&reports[0], |it| it["summary"]["fail"] == 2);
    assert!(
        report["results"]
            .as_array()
            .unwrap()
            .iter()
            .any(|it| it["resources"][0]["kind"] == "SpotNodePool" && it["result"] == "fail")
    );
    site.sees(&reports[1], |it| it.to_string().contains("disk-type-not-offered"));

    let status = site.adopts(&wedge("unwedge", "soon"));
    assert!(status["error"].as_str().unwrap().contains("must be a duration"), "{status}");
    assert_eq!((&status["digest"], &status["conditions"][0]["reason"]), (&digest, &json!("LastGoodRunning")));
    daemon.end(Signal::KILL);
    site.start(&mut daemon, 0).reaches("wedge", "p", "wedged not-registered");
    for (plugin, why) in [("/etc/passwd", "is a path"), ("oci://127.0.0.1:1/a/b:1", "for which no key is trusted")] {
        let other = policy("unwedge", "other", json!({"plugin": plugin}));
        assert_eq!(site.adopts(&other)["conditions"][0]["reason"], "NotRunning");
        site.sees(&other, |it| it["status"]["error"].as_str().unwrap().contains(why));
    }
    // All that while, and through a restart, nothing about the pool was written again.
    events(&site, &["Warning Wedged"]);
    assert_eq!(site.server().get(&reports[0])["metadata"]["resourceVersion"], report["metadata"]["resourceVersion"]);

    assert_eq!(site.adopts(&wedge("unwedge", "1h"))["error"], Value::Null);
    events(&site, &["Normal Waiting", "Warning Wedged"]);
    site.sees(&reports[0], |it| it["summary"]["fail"] == 0);
    a_tenant_sees_its_own_namespace_alone(&site, &daemon);
    a_mapping_counts_only_in_the_daemons_namespace(&site, &daemon);
    a_package_with_a_mapping_counts_only_there_too(&site, &daemon);
    a_tenant_cannot_crowd_out_the_built_in_policies(&site, &daemon);
    without_a_ceiling_a_policy_object_only_observes(&site, &daemon);
}

fn a_tenant_sees_its_own_namespace_alone(site: &Site, daemon: &Daemon) {
    site.cluster.reset();
    site.cluster.spoil_secret();
    site.server().apply(spot_pool("p", "cs", 3, 3, 0));
    assert!(site.adopts(&wedge("org", "soon"))["error"].is_string());
    assert!(!daemon.json("/v1/status")["errors"].to_string().contains("org/policies"));
    let deep = (0..200).fold(json!(1), |inner, _| json!({"a": inner}));
    site.server().apply(policy("org", "deep", json!({"plugin": "builtin:wedge", "settings": deep})));
    // No other object waits for one that cannot be read.
    site.adopts(&wedge("org", "1s"));
    site.run("kubectl -n org delete policies.unwedge.dev deep", "").exits(0);
    daemon.reaches("org/wedge", "p", "wedged not-registered");
    daemon.reaches("wedge", "md", "waiting not-launched");
    let seen = daemon.json("/v1/findings?policy=org/wedge");
    assert!(seen["findings"].as_array().unwrap().iter().all(|it| it["subject"]["namespace"] == "org"), "{seen}");

    // The stale secret of this tenant's pool is in another namespace.
    let spec = json!({"plugin": "builtin:stale-secret", "settings": {"grace": "1s"}});
    ["unwedge", "kube-system"]
        .iter()
        .for_each(|namespace| _ = site.adopts(&policy(namespace, "stale-secret", spec.clone())));
    daemon.reaches("stale-secret", "md", "wedged secret-stale");
    assert!(!daemon.json("/v1/findings?policy=kube-system/stale-secret").to_string().contains("bootstrap-config"));
    // Our Events about the machine do not come back as its faults.
    assert_eq!(daemon.json("/v1/subjects/m2")["faults"], json!([]));
}

fn a_mapping_counts_only_in_the_daemons_namespace(site: &Site, daemon: &Daemon) {
    let rack = object("example.com/v1", "Rack", "org", "r", 0).with(json!({"spec": {"size": 2}}));
    let spec = json!({"from": {"apiVersion": "example.com/v1", "kind": "Rack", "resource": "racks"}, "provider": "racks", "kind": "pool",
        "facts": {"counts": {"desired": "spec.size", "ready": "spec.size"}}});
    let mapping = |namespace| object("unwedge.dev/v1", "Mapping", namespace, "racks", 0).with(json!({"spec": spec}));
    site.server().define(&rack);
    site.server().apply(rack);
    site.adopts(&mapping("unwedge"));
    site.sees(&mapping("unwedge"), |it| {
        it["status"]["conditions"][0]["status"] == "False"
            && it["status"]["error"].to_string().contains("grant `list` on racks")
    });
    site.install(json!({"rbac": {"extraKinds": [{"apiGroups": ["example.com"], "resources": ["racks"]}]}}));
    assert!(site.adopts(&mapping("org"))["error"].as_str().unwrap().contains("move it to unwedge"));
    site.sees(&mapping("unwedge"), |it| it["status"]["conditions"][0]["status"] == "True");
    daemon.reaches("wedge", "r", "ok ready");
}

fn a_package_with_a_mapping_counts_only_there_too(site: &Site, daemon: &Daemon) {
    let host = object("metal3.io/v1alpha1", "BareMetalHost", "org", "h", 0);
    let host = host.with(
        json!({"spec": {"online": true, "image": {"url": "a"}}, "status": {"provisioning": {"state": "provisioned"}}}),
    );
    site.server().define(&host);
    site.server().apply(host);
    let kinds = json!({"apiGroups": ["example.com", "metal3.io"], "resources": ["racks", "baremetalhosts"]});
    site.install(json!({"rbac": {"extraKinds": [kinds]}}));
    let package = |namespace| policy(namespace, "hosts", json!({"plugin": "builtin:metal3"}));
    assert!(site.adopts(&package("org"))["error"].as_str().unwrap().contains("move this Policy"));
    site.run("kubectl -n org delete policies.unwedge.dev hosts", "").exits(0);
    site.adopts(&package("unwedge"));
    site.sees(&package("unwedge"), |it| it["status"]["conditions"][0]["status"] == "True");
    daemon.reaches("wedge", "h", "ok ready");
}

fn a_tenant_cannot_crowd_out_the_built_in_policies(site: &Site, daemon: &Daemon) {
    for at in 0..30 {
        site.server().apply(policy("org", &format!("z{at:02}"), json!({"plugin": "builtin:capacity"})));
    }
    site.sees(&policy("org", "z29", json!({})), |it| it["status"]["conditions"][0]["reason"] == "NotRunning");
    let running = daemon.json("/v1/policies")["policies"].take();
    let count = |is: fn(&Value) -> bool| running.as_array().unwrap().iter().filter(|it| is(it)).count();
    // Its Mapping is the twentieth.
    assert_eq!(count(|it| it["name"].as_str().unwrap().starts_with("org/")), 19);
    assert_eq!(count(|it| it["builtIn"] == true && it["name"] == "capacity"), 1);
}

fn without_a_ceiling_a_policy_object_only_observes(site: &Site, daemon: &Daemon) {
    let eager = policy("unwedge", "eager", json!({"plugin": "builtin:wedge", "mode": "enforce", "allow": ["recycle"]}));
    site.adopts(&eager);
    for (ceiling, mode) in [(json!({"mode": "enforce"}), "enforce"), (Value::Null, "observe")] {
        let text = InputText::new("config", daemon.read("config/config.yaml"));
        let config = documents(&text, |it| it.to_json()).unwrap().remove(0);
        daemon.write("config/config.yaml", config.with(json!({"ceiling": ceiling})).to_string());
        site.sees(&eager, |it| it["status"]["mode"] == mode);
    }
}
