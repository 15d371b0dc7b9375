use rustix::process::Signal;
use serde_json::{Value, json};

use super::{Site, policy};
use crate::fixtures::{CANARY, Patch, config, manifest, object, rancher, spot_pool};
use crate::support::daemon::{Daemon, client, send, until};

fn named(name: &str, disks: Value) -> Value {
    rancher(disks).with(json!({"metadata": {"name": name}, "status": null}))
}

fn sata() -> Value {
    json!({"dataVolumeType": "SATA"})
}

fn disk_type(mode: &str, allow: &[&str]) -> Value {
    policy(
        "unwedge",
        "disk-type",
        json!({"plugin": "builtin:disk-type", "match": {"providers": "rancher"}, "mode": mode, "allow": allow}),
    )
}

/// Waits until the API server and the daemon both treat a SATA cluster so.
#[track_caller]
fn treats_sata(site: &Site, exit: i32, words: &str) {
    until(words, || {
        let tried = site.run("kubectl create --dry-run=server -f -", &named("probe", sata()).to_string());
        (tried.exit == exit && tried.stderr.contains(words)).then_some(()).ok_or(tried.stderr)
    });
}

/// One test, since a server takes long to start.
#[cfg_attr(not(feature = "external"), ignore = "run it with scripts/test")]
#[test]
fn a_disk_that_cannot_work_is_refused_when_it_is_submitted_and_nothing_else_is() {
    // The values name the resource at first. After the next install, the daemon keeps the rules.
    let site = Site::new(json!({"admission": {"manageRules": false, "resources": ["clusters.management.cattle.io"]}}));
    let mut daemon = site.started();
    let warning = "Warning: unwedge: policy disk-type";
    treats_sata(&site, 0, warning);
    // The chart's ceiling binds a Policy object.
    assert_eq!(site.adopts(&disk_type("enforce", &["deny"]))["mode"], "observe");
    let broken = named("broken", json!({"rootVolumeType": "SATA", "dataVolumeType": "SATA"}));
    let broken = broken.with(json!({"metadata": {"finalizers": ["example.com/hold"]}}));
    assert!(site.apply(&broken).exits(0).stderr.contains(warning));

    site.install(json!({"config": {"ceiling": {"mode": "enforce"}}, "builtins": false}));
    site.mount(&daemon, 0);
    treats_sata(&site, 1, "denied the request");
    for disks in [sata(), json!({"dataVolumeType": null})] {
        let said = site.apply(&named("new", disks)).exits(1).stderr.clone();
        let parts = ["This cannot work in eu-ch2", "Fix: set spec.genericEngineConfig.dataVolumeType to SAS"];
        assert!(parts.iter().all(|part| said.contains(part)) && !said.contains(CANARY), "{said}");
    }
    assert_eq!((site.server().get(&named("new", sata())), daemon.get("/v1/subjects/new").0), (Value::Null, 404));
    assert_eq!(site.apply(&named("good", json!({"dataVolumeType": "SAS"}))).exits(0).stderr, "");
    site.apply(&named("good", sata())).exits(1);
    daemon.reaches("disk-type", "good", "ok offered");
    assert_eq!(daemon.verdicts("disk-type", "good"), ["ok"]);

    a_broken_object_can_be_mended_and_removed(&site);
    let webhook = object("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "", "unwedge", 0);
    site.sees(&webhook, |it| {
        let groups = it["webhooks"][0]["rules"].as_array().into_iter().flatten().map(|rule| &rule["apiGroups"][0]);
        groups.eq(&["management.cattle.io", "provisioning.cattle.io"])
    });
    a_tenants_policy_draws_requests_from_its_namespace_alone(&site, &daemon, &webhook);
    for (mode, allow) in [("approve", "deny"), ("enforce", "notify")] {
        site.adopts(&disk_type(mode, &[allow]));
        treats_sata(&site, 0, warning);
    }
    site.adopts(&disk_type("enforce", &["deny"]));
    daemon.hides(&[CANARY]);

    // A new certificate, and then no daemon.
    site.run("kubectl -n unwedge delete secret unwedge-tls", "").exits(0);
    site.install(json!({"config": {"ceiling": {"mode": "enforce"}}, "builtins": false}));
    site.mount(&daemon, 0);
    until("the new certificate", || {
        send(client(Some(&daemon.read("tls/ca.crt"))).get(format!("https://127.0.0.1:{}", site.ports[0][1])))
    });
    treats_sata(&site, 1, "denied the request");
    failing_closed_refuses_what_cannot_be_read_and_lets_it_be_mended(&site, &daemon);
    daemon.end(Signal::KILL);
    assert_eq!(site.apply(&named("unseen", sata())).exits(0).stderr, "");
    site.install(json!({"admission": {"failurePolicy": "Fail"}}));
    treats_sata(&site, 1, "failed calling webhook");
    for patch in [r#"{"status":{"driver":"x"}}"#, r#"{"metadata":{"finalizers":[]}}"#] {
        site.run(&format!("kubectl patch clusters.management.cattle.io unseen --type merge -p {patch}"), "").exits(0);
    }
}

fn a_tenants_policy_draws_requests_from_its_namespace_alone(site: &Site, daemon: &Daemon, webhook: &Value) {
    site.adopts(&policy("org", "wedge", json!({"plugin": "builtin:wedge"})));
    site.sees(webhook, |it| it["webhooks"][0]["matchConditions"][1].is_object());
    let is_asked = |namespace: &str| {
        let count =
            || daemon.get("/metrics").1.lines().filter(|it| it.starts_with("unwedge_admission")).collect::<String>();
        let (before, pool) =
            (count(), spot_pool("p", "cs", 1, 1, 0).with(json!({"metadata": {"namespace": namespace}})));
        site.run("kubectl create --dry-run=server -f -", &pool.to_string()).exits(0);
        count() != before
    };
    until("the tenant's request", || is_asked("org").then_some(()).ok_or("it was not sent".into()));
    assert!(!is_asked("kube-system"));
}

fn failing_closed_refuses_what_cannot_be_read_and_lets_it_be_mended(site: &Site, daemon: &Daemon) {
    let config = daemon.read("config/config.yaml").replace("failClosed: false", "failClosed: true");
    daemon.write("config/config.yaml", config);
    let [unreadable, sound] = [json!({"nodeCount": "two"}), json!({})].map(|spec| named("odd", spec));
    until("the restart", || {
        let tried = site.run("kubectl create --dry-run=server -f -", &unreadable.to_string());
        tried.stderr.contains("denied the request: not judged").then_some(()).ok_or(tried.stderr)
    });
    treats_sata(site, 1, "This cannot work");
    let labelled = unreadable.clone().with(json!({"metadata": {"labels": {"a": "b"}}}));
    for new in [sound, labelled] {
        assert_eq!(
            site.review(daemon, 0, json!({"operation": "UPDATE", "object": new, "oldObject": unreadable}))["allowed"],
            true
        );
    }
}

fn a_broken_object_can_be_mended_and_removed(site: &Site) {
    let patch = |patch: Value| {
        site.run(&format!("kubectl patch clusters.management.cattle.io broken --type merge -p {patch}"), "").exit
    };
    let spec = |change: Value| json!({"spec": {"genericEngineConfig": change}});
    let edits = [
        json!({"status": {"driver": "otccce"}}),
        json!({"metadata": {"labels": {"a": "b"}}}),
        spec(json!({"nodeCount": 5})),
    ];
    assert_eq!(edits.map(patch), [0; 3]);
    assert_eq!(["SAS", "SATA"].map(|root| patch(spec(json!({"rootVolumeType": root})))), [0, 1]);
    // As many wrong fields, but another one.
    assert_eq!(patch(spec(json!({"rootVolumeType": "SATA", "dataVolumeType": "SAS"}))), 1);
    site.run("kubectl delete clusters.management.cattle.io broken --wait=false", "").exits(0);
    assert_eq!([spec(json!({"rootVolumeType": "SATA"})), json!({"metadata": {"finalizers": null}})].map(patch), [0; 2]);
}

#[cfg_attr(not(feature = "external"), ignore = "run it with scripts/test")]
#[test]
fn a_policy_that_never_answers_lifts_no_other_policys_denial_however_many_requests_it_holds_up() {
    let site = Site::new(
        json!({"config": {"ceiling": {"mode": "enforce"}, "limits": {"fuel": 1_u64 << 50}}, "builtins": false}),
    );
    let mut daemon = site.replica(0);
    let denying = "  mode: enforce\n  allow: [deny]";
    daemon.write("p/m.wasm", unwedge_dev::test_plugin("misbehaves"));
    daemon.write("p/loop.yaml", manifest("a-loop", "m.wasm", "how: loop") + denying);
    daemon.write("p/disk.yaml", manifest("disk-type", "builtin:disk-type", "") + denying);
    site.start_with(&mut daemon, 0, &["--policies", "p"]).ready();
    std::thread::scope(|scope| {
        let held = Vec::from_iter((0..100).map(|at| {
            let (site, daemon) = (&site, &daemon);
            scope.spawn(move || site.review(daemon, 0, json!({"object": spot_pool(&format!("p{at}"), "cs", 1, 1, 0)})))
        }));
        while !held.iter().all(|it| it.is_finished()) {
            assert_eq!(site.review(&daemon, 0, json!({"object": named("new", sata())}))["allowed"], false);
        }
    });
}

#[cfg_attr(not(feature = "external"), ignore = "run it with scripts/test")]
#[test]
fn a_pipeline_gets_the_same_judgement_against_the_present_state_whatever_another_plugin_does() {
    let mut daemon = Daemon::new();
    let looping = manifest("a-loop", "m.wasm", "how: loop, only: fresh");
    daemon.write("p/m.wasm", unwedge_dev::test_plugin("misbehaves")).write("p/loop.yaml", looping);
    daemon.write("p/disk.yaml", manifest("disk-type", "builtin:disk-type", "") + "  mode: enforce\n  allow: [deny]");
    daemon.write("config.yaml", config("limits: {fuel: 1000000000000000, timeout: 1h}"));
    daemon.write("in/a.json", named("old", sata()).to_string());
    daemon.start("--files in --policies p --config config.yaml");
    daemon.reaches("disk-type", "old", "reject disk-type-not-offered");
    let state = || {
        (
            daemon.json("/v1/subjects"),
            daemon.json("/v1/findings"),
            daemon.json("/v1/actions"),
            daemon.read("record.jsonl"),
        )
    };
    let (before, token) = (state(), daemon.read("state/token"));
    let check = |query: &str, body: String| {
        let (status, body) =
            send(client(None).post(format!("{}/v1/check{query}", daemon.url)).bearer_auth(token.trim()).body(body))
                .unwrap();
        (status, serde_json::from_str::<Value>(&body).unwrap())
    };
    let gist = |object: Value| {
        let answer = check("", object.to_string()).1;
        ["denials", "warnings", "doubts"].map(|key| answer[key].as_array().unwrap().len())
    };
    assert_eq!(gist(named("old", sata())), [0, 1, 0]);
    assert_eq!(gist(named("old", json!({}))), [0, 0, 0]);
    assert_eq!(gist(named("old", json!({"rootVolumeType": "SATA", "dataVolumeType": "SATA"}))), [1, 0, 0]);
    assert_eq!(gist(json!([named("new", sata()), spot_pool("fresh", "cs", 1, 1, 0)])), [1, 0, 1]);
    assert_eq!([json!({}), named("typo", sata()).with(json!({"kind": "Clustr"}))].map(gist), [[0, 0, 1]; 2]);
    assert_eq!([check("", "kind: [".into()).0, check("?source=flies", "{}".into()).0], [400; 2]);
    assert_eq!(state(), before);
}
