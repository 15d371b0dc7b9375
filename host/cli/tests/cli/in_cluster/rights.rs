//! The daemon on the chart's own service account, with each choice of providers, and people on the chart's roles.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::Site;
use super::values::all_providers;
use crate::fixtures::{cloudspace, object, spot_pool};
use crate::support::daemon::{client, send, until};

/// The API groups whose kinds have no namespace, as their makers define them.
const CLUSTER_SCOPED: [&str; 4] = ["karpenter.sh", "karpenter.k8s.aws", "karpenter.azure.com", "management.cattle.io"];

/// Makes the server serve the kinds of every provider, so that the daemon would be refused any that it has no right to.
fn define_all_kinds(site: &Site) {
    let mut defined = BTreeSet::new();
    for watch in unwedge_providers::watches() {
        let (group, kind) = watch.type_name();
        let is_built_in = !watch.api_version.contains('/') || group == "certificates.k8s.io";
        if is_built_in || !defined.insert(watch.resource.clone()) {
            continue;
        }
        let namespace = if CLUSTER_SCOPED.contains(&group) || kind == "ServerClass" { "" } else { "org" };
        site.server().define(&object(&watch.api_version, kind, namespace, "any", 0));
    }
    site.server().define(&object("core.gardener.cloud/v1beta1", "Shoot", "org", "any", 0));
    for kind in ["MachineDeployment", "Machine"] {
        site.server().define(&object("machine.sapcloud.io/v1alpha1", kind, "org", "any", 0));
    }
    site.server().define(&object("s3.example.com/v1", "Bucket", "", "any", 0));
    let managed = json!({"spec": {"names": {"categories": ["managed"]}}});
    site.run(&format!("kubectl patch crd buckets.s3.example.com --type merge -p {managed}"), "").exits(0);
}

/// How many requests the API server has answered with 403, by its own count.
fn refusals(site: &Site) -> u64 {
    let metrics = site.run("kubectl get --raw /metrics", "").exits(0).stdout.clone();
    let counter = r#"authorization_attempts_total{result="no-opinion"} "#;
    metrics.lines().find_map(|line| line.strip_prefix(counter)).map_or(0, |count| count.parse().unwrap())
}

#[track_caller]
fn runs_unrefused(site: &Site, values: Value) {
    site.install(values.clone());
    let daemon = site.started();
    let sources = daemon.expect("/v1/sources", |page| page["sources"][0]["state"] == "fresh");
    daemon.expect("/v1/status", |status| status["errors"] == json!([]));
    assert_eq!(refusals(site), 0, "{values}: {sources}");
}

#[cfg_attr(not(feature = "external"), ignore = "run it with scripts/test")]
#[test]
fn with_each_choice_of_providers_the_api_server_refuses_the_daemon_nothing() {
    let values = |providers: Value| json!({"providers": providers, "admission": {"enabled": false}});
    let site = Site::new(values(json!([])));
    define_all_kinds(&site);
    site.server().apply(cloudspace("cs", "iad"));
    site.server().apply(spot_pool("p", "cs", 3, 3, 0));
    runs_unrefused(&site, values(json!([])));
    for provider in all_providers() {
        runs_unrefused(&site, values(json!([provider])));
    }
    let buckets = json!({"apiGroups": ["s3.example.com"], "resources": ["*"]});
    runs_unrefused(&site, json!({"providers": ["crossplane"], "rbac": {"extraKinds": [buckets]}}));
    runs_unrefused(&site, json!({"providers": all_providers(), "watchNamespace": "org"}));
    let account = "--as system:serviceaccount:unwedge:unwedge";
    site.run(&format!("kubectl auth can-i list spotnodepools -n org {account}"), "").exits(0);
    site.run(&format!("kubectl auth can-i list spotnodepools -n default {account}"), "").exits(1);

    // The count does rise for a daemon that watches more than the chart has granted.
    let mut daemon = site.replica(0);
    site.install(values(json!([])));
    site.start(&mut daemon, 0);
    until("a refusal", || if refusals(&site) > 0 { Ok(()) } else { Err("none".into()) });
}

#[cfg_attr(not(feature = "external"), ignore = "run it with scripts/test")]
#[test]
fn a_person_may_do_what_the_role_bound_to_them_allows_and_prometheus_may_only_read() {
    let site = Site::new(json!({}));
    let mut daemon = site.started();
    let person = |role: &str| {
        site.run(&format!("kubectl -n org create serviceaccount {role}"), "").exits(0);
        let binding = format!("rolebinding {role} --role unwedge-{role} --serviceaccount org:{role}");
        site.run(&format!("kubectl -n unwedge create {binding}"), "").exits(0);
        site.run(&format!("kubectl -n org create token {role}"), "").exits(0).stdout.trim().to_owned()
    };
    // The chart has no role `stranger`.
    let [stranger, viewer, operator, approver] = ["stranger", "viewer", "operator", "approver"].map(person);
    let metrics = client(None).get(format!("{}/metrics", daemon.url));
    assert_eq!(send(metrics.bearer_auth(stranger)).unwrap().0, 403);
    for token in [viewer, daemon.read("read-token/token")] {
        daemon.token = token;
        assert_eq!(daemon.get("/metrics").0, 200);
        daemon.ask(["pause", "--reason", "a drill"]).exits(2);
    }
    for token in [operator, approver] {
        daemon.token = token;
        daemon.ask(["pause", "--reason", "a drill"]).exits(0);
        daemon.ask(["resume"]).exits(0);
    }
}

#[cfg_attr(not(feature = "external"), ignore = "run it with scripts/test")]
#[test]
fn it_installs_for_kubermatic_before_the_namespace_of_its_secrets_exists() {
    let site = Site::new(json!({"providers": []}));
    // No controller runs, so the test finishes the deletion.
    site.run("kubectl delete namespace cloud-init-settings --wait=false", "").exits(0);
    let namespace = object("v1", "Namespace", "", "cloud-init-settings", 0);
    let mut finalized = site.server().get(&namespace);
    finalized["spec"]["finalizers"] = json!([]);
    let finalize = "kubectl replace --raw /api/v1/namespaces/cloud-init-settings/finalize -f -";
    site.run(finalize, &finalized.to_string()).exits(0);
    site.sees(&namespace, Value::is_null);

    let values = json!({"providers": ["kubermatic"], "rbac": {"verbs": {"regenerate": ["kube-system"]}}});
    site.install(values.clone());
    site.run("helm get notes unwedge --namespace unwedge", "").prints(&["cloud-init-settings does not exist"]);
    site.server().apply(namespace);
    site.install(values);
    site.run("kubectl -n cloud-init-settings get role unwedge-secrets unwedge-regenerate-secrets", "").exits(0);
}
