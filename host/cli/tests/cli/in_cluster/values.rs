//! What the chart renders from some values, and which values it refuses.

use std::collections::BTreeSet;
use std::process::Command;

use serde_json::{Value, json};
use unwedge_input::{InputText, documents};

use super::{chart, tool};
use crate::fixtures::Patch;
use crate::support::command::{Check, Outcome};

fn parsed(text: &str) -> Vec<Value> {
    documents(&InputText::new("chart", text), |document| document.to_json()).unwrap()
}

/// Renders the chart with these values and the two that are required.
fn template(values: Value) -> Outcome {
    let required = json!({"providers": [], "image": {"repository": "localhost/unwedge"}});
    let args = ["template", "unwedge", &chart(), "--kube-version", "1.34.0", "--values", "-"];
    tool(Command::new("helm").args(args), &required.with(values).to_string())
}

#[track_caller]
pub(super) fn rendered(values: Value) -> Vec<Value> {
    parsed(&template(values).exits(0).stdout)
}

#[track_caller]
fn refuses(values: Value, words: &str) {
    let outcome = template(values);
    assert!(outcome.exits(1).stderr.contains(words), "`{words}` in: {}", outcome.stderr);
}

#[track_caller]
pub(super) fn find<'a>(objects: &'a [Value], kind: &str, name: &str) -> &'a Value {
    objects.iter().find(|object| object["kind"] == kind && object["metadata"]["name"] == name).unwrap()
}

/// The providers that have fixed rights.
pub(super) fn all_providers() -> Vec<String> {
    let watched = parsed(&std::fs::read_to_string(format!("{}/files/watched.yaml", chart())).unwrap());
    watched[0].as_object().unwrap().keys().filter(|name| *name != "kubernetes").cloned().collect()
}

fn config(objects: &[Value]) -> Value {
    parsed(find(objects, "ConfigMap", "unwedge")["data"]["config.yaml"].as_str().unwrap()).remove(0)
}

fn api_groups(role: &Value) -> BTreeSet<&str> {
    let groups = role["rules"].as_array().unwrap().iter().flat_map(|rule| rule["apiGroups"].as_array().unwrap());
    groups.map(|group| group.as_str().unwrap()).collect()
}

#[cfg_attr(not(feature = "external"), ignore = "run it with scripts/test")]
#[test]
fn by_default_it_has_no_webhook_no_providers_rights_and_an_api_that_only_its_replicas_reach() {
    let all = rendered(json!({}));
    assert!(all.iter().all(|object| object["kind"] != "ValidatingWebhookConfiguration"));
    let own = ["", "certificates.k8s.io", "policy", "openreports.io", "unwedge.dev"];
    let reviews = ["authentication.k8s.io", "authorization.k8s.io"];
    let expected: BTreeSet<_> = own.into_iter().chain(reviews).collect();
    assert_eq!(api_groups(find(&all, "ClusterRole", "unwedge")), expected);
    assert_eq!(config(&all)["sources"][0]["kubernetes"], json!({"providers": []}));
    let replicas = json!({"podSelector": find(&all, "StatefulSet", "unwedge")["spec"]["selector"]});
    let ingress = &find(&all, "NetworkPolicy", "unwedge")["spec"]["ingress"];
    assert_eq!(*ingress, json!([{"ports": [{"port": 7433}], "from": [replicas]}]));
}

#[cfg_attr(not(feature = "external"), ignore = "run it with scripts/test")]
#[test]
fn the_daemon_may_update_its_webhook_only_on_request() {
    let may_update =
        |all: &[Value]| api_groups(find(all, "ClusterRole", "unwedge")).contains("admissionregistration.k8s.io");
    let admission = json!({"enabled": true, "resources": ["nodepools.karpenter.sh"]});
    let fixed = rendered(json!({"providers": ["karpenter"], "admission": admission}));
    let rule = json!({"apiGroups": ["karpenter.sh"], "apiVersions": ["*"], "resources": ["nodepools"],
        "operations": ["CREATE", "UPDATE"]});
    assert_eq!(find(&fixed, "ValidatingWebhookConfiguration", "unwedge")["webhooks"][0]["rules"], json!([rule]));
    assert_eq!(config(&fixed)["cluster"]["admission"]["manageRules"], false);
    assert!(!may_update(&fixed));
    assert!(may_update(&rendered(json!({"admission": {"enabled": true, "manageRules": true}}))));
}

#[cfg_attr(not(feature = "external"), ignore = "run it with scripts/test")]
#[test]
fn a_verb_is_granted_only_on_the_kinds_of_the_chosen_providers() {
    let all = rendered(json!({"providers": ["cluster-api"], "rbac": {"verbs": {"replace": ["fleet"]}}}));
    assert_eq!(api_groups(find(&all, "Role", "unwedge-replace")), BTreeSet::from(["cluster.x-k8s.io"]));
    refuses(json!({"rbac": {"verbs": {"replace": ["fleet"]}}}), "add cluster-api or kubermatic to providers");
}

#[cfg_attr(not(feature = "external"), ignore = "run it with scripts/test")]
#[test]
fn prometheus_gets_the_read_only_token_and_the_ca_of_the_certificate_in_use() {
    let monitored =
        json!({"monitoring": {"serviceMonitor": true}, "networkPolicy": {"apiFrom": [{"podSelector": {}}]}});
    let endpoint = |all: &[Value]| find(all, "ServiceMonitor", "unwedge")["spec"]["endpoints"][0].clone();
    assert_eq!(endpoint(&rendered(monitored.clone()))["authorization"]["credentials"]["name"], "unwedge-read-token");
    refuses(monitored.clone().with(json!({"api": {"existingSecret": "write"}})), "api.existingReadSecret");
    refuses(monitored.clone().with(json!({"networkPolicy": null})), "networkPolicy.apiFrom");

    let api = json!({"existingSecret": "write", "existingReadSecret": "read", "tlsSecret": "own"});
    let own = rendered(monitored.with(json!({"api": api})));
    assert_eq!(endpoint(&own)["authorization"]["credentials"]["name"], "read");
    assert_eq!(endpoint(&own)["tlsConfig"]["ca"]["secret"]["name"], "own");
    // Nothing is random, so a tool that only renders the chart sees no change.
    assert!(own.iter().all(|object| object["kind"] != "Secret"));
}

#[cfg_attr(not(feature = "external"), ignore = "run it with scripts/test")]
#[test]
fn the_values_for_operations_reach_their_objects() {
    let all = rendered(json!({"priorityClassName": "high", "podLabels": {"team": "a"}, "storage": {"enabled": false},
        "serviceAccount": {"annotations": {"role": "b"}}, "initContainers": [{"name": "tools", "image": "tools"}],
        "clusterName": "prod", "clusterLabels": {"env": "c"}, "kubectlContext": "d"}));
    let set = &find(&all, "StatefulSet", "unwedge")["spec"];
    let pod = &set["template"]["spec"];
    assert_eq!(pod["priorityClassName"], "high");
    assert_eq!(pod["initContainers"][0]["name"], "tools");
    assert_eq!(set["template"]["metadata"]["labels"]["team"], "a");
    assert!(set["volumeClaimTemplates"].is_null());
    assert!(pod["volumes"].as_array().unwrap().contains(&json!({"name": "store", "emptyDir": {"sizeLimit": "2Gi"}})));
    assert_eq!(find(&all, "ServiceAccount", "unwedge")["metadata"]["annotations"]["role"], "b");
    let source = json!({"name": "prod", "labels": {"env": "c"}, "kubectlContext": "d", "shard": 0,
        "kubernetes": {"providers": []}});
    assert_eq!(config(&all)["sources"], json!([source]));
}

#[cfg_attr(not(feature = "external"), ignore = "run it with scripts/test")]
#[test]
fn values_that_are_unknown_or_cannot_work_are_refused() {
    refuses(json!({"admision": {"enabled": false}}), "admision");
    for section in ["image", "rbac", "serviceAccount", "networkPolicy", "admission", "api", "shards", "storage"] {
        refuses(json!({section: {"misspelt": true}}), "misspelt");
    }
    refuses(json!({"config": {"sinsk": []}}), "sinsk");
    refuses(json!({"providers": null}), "The choices are: cluster-api, cluster-autoscaler, crossplane,");
    refuses(json!({"providers": ["karpentr"]}), "karpentr is not known");
    refuses(json!({"providers": ["crossplane"]}), "rbac.extraKinds");
    refuses(json!({"image": null}), "image.repository: is not set");
    refuses(json!({"admission": {"enabled": true}}), "admission.resources: is empty");
    refuses(json!({"admission": {"enabled": true, "resources": ["nodepools.karpenter.sh"]}}), "is not watched");
    refuses(json!({"config": {"api": {"tls": {"certFile": "a", "keyFile": "b"}}}}), "use the value api.tlsSecret");
    refuses(json!({"config": {"sources": [{"name": "a", "shard": 1}]}}), "a names a shard that there is not");
    let repairing = json!({"providers": ["rackspace-spot"], "rbac": {"verbs": {"recycle": ["org"]}}});
    refuses(repairing.with(json!({"storage": {"enabled": false}})), "set storage.enabled");
}

#[test]
fn the_chart_takes_each_section_of_the_config_and_no_other() {
    let text = std::fs::read_to_string(format!("{}/values.schema.json", chart())).unwrap();
    let of_chart: Value = serde_json::from_str(&text).unwrap();
    let of_program = Check::command(["schema", "config"]).text().report();
    let sections: BTreeSet<_> = of_program["properties"].as_object().unwrap().keys().collect();
    assert_eq!(of_chart["properties"]["config"]["propertyNames"]["enum"], json!(sections));
}

#[cfg_attr(not(feature = "external"), ignore = "run it with scripts/test")]
#[test]
fn the_values_of_the_first_release_work_after_the_changelogs_steps() {
    let old = parsed(include_str!("values-0.1.0.yaml")).remove(0);
    refuses(old.clone(), "admission.resources: is empty");
    let all = rendered(old.with(json!({"providers": all_providers(), "admission": {"manageRules": true}})));
    assert_eq!(config(&all)["cluster"]["admission"]["manageRules"], true);
}
