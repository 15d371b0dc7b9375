//! What a package's Catalogs and Mappings can do to other policies, without a grant and with one.

use serde_json::{Value, json};

use super::packages::{CATALOG, MAPPING};
use super::{Registry, Team};
use crate::fixtures::cluster_api::Capi;
use crate::fixtures::{Patch, condition, object, stream};
use crate::support::command::Outcome;

/// A team with a Machine that has been failing for this many minutes, on a server of a kind that no adapter knows.
fn team_with(registry: &Registry, error: &str, age: i64) -> Team {
    let team = Team::for_packages(&registry.host);
    let spec = json!({"infrastructureRef": {"apiGroup": "acme.example", "kind": "Rack"}, "bootstrap": {"configRef": null, "dataSecretName": "s"}});
    let status = json!({"ready": 1, "conditions": [condition("Racked", "False", "Failed", error, age)]});
    let rack =
        object("acme.example/v1", "Rack", "default", "a", age).with(json!({"spec": {"size": 1}, "status": status}));
    let fleet = Capi::Newer.fleet([Capi::Newer.machine("a", age).with(json!({"spec": spec}))]);
    team.workdir.write("in/pools.json", stream(&[fleet, vec![rack]].concat()));
    team
}

fn add(team: &Team, name: &str, text: &str) -> Outcome {
    team.write(&format!("{name}/policy.yaml"), text);
    team.run(&format!("push {name} HOST/acme/{name}:1.0.0 --key acme.key")).exits(0);
    team.run(&format!("add HOST/acme/{name}"))
}

fn grant(team: &Team, name: &str, what: &str) {
    let path = format!("policies/{name}.yaml");
    team.write(&path, &team.workdir.read(&path).replace("grant: []", &format!("grant: {what}")));
}

/// All that the built-in policies say about Cluster API's subjects, but for the next steps.
fn judged(team: &Team) -> Vec<Value> {
    let mut all = team.bare_check().report()["findings"].as_array().unwrap().clone();
    all.retain(|it| it["subject"]["provider"] == "cluster-api");
    assert!(all.iter().any(|it| it["verdict"] != "ok"));
    all.into_iter().map(|it| it.with(json!({"next": null}))).collect()
}

#[cfg_attr(not(feature = "external"), ignore = "run it with scripts/test")]
#[test]
fn a_catalog_adds_advice_and_changes_no_verdict_or_action_until_it_is_granted() {
    let registry = Registry::new();
    for (name, entry, error, age) in [
        ("hastens", "transient: false", "no free slot", 10),
        ("rejects", "transient: false, class: not-offered", "no free slot", 10),
        ("hides", "class: pending", "VcpuLimitExceeded: no free slot", 50),
    ] {
        let team = team_with(&registry, error, age);
        let before = judged(&team);
        add(&team, name, &CATALOG.replace("transient: false", entry)).exits(0);
        assert_eq!(judged(&team), before, "{name}");
        let next = team.bare_check().finding("wedge", "md")["next"].to_string();
        assert!(next.contains(&format!("The package {name} says: The rack is full. Order one.")), "{next}");
        grant(&team, name, "mappings");
        assert_eq!(judged(&team), before, "{name}");
        team.write(
            &format!("policies/{name}.yaml"),
            &team.workdir.read(&format!("policies/{name}.yaml")).replace("grant: mappings", "grant: [Catalogs]"),
        );
        let verdicts = |all: Vec<Value>| Vec::from_iter(all.iter().map(|it| it["verdict"].clone()));
        assert_ne!(verdicts(judged(&team)), verdicts(before), "{name}");
    }
}

#[cfg_attr(not(feature = "external"), ignore = "run it with scripts/test")]
#[test]
fn a_mapping_reads_beside_whatever_else_reads_an_object() {
    let registry = Registry::new();
    let many = "{apiVersion: '*/*', kind: 'R*'}";
    for (name, text) in [
        ("one", MAPPING.into()),
        ("many", MAPPING.replace("{apiVersion: acme.example/v1, kind: Rack, resource: racks}", many)),
    ] {
        let team = team_with(&registry, "VcpuLimitExceeded", 50);
        let before = judged(&team);
        assert!(json!(before).to_string().contains("Rack a"));
        add(&team, name, &text).exits(0);
        assert_eq!(judged(&team), before, "{name}");
        let report = team.bare_check().report();
        assert!(report["findings"].as_array().unwrap().iter().any(|it| it["subject"]["provider"] == "acme"), "{name}");
    }
}

#[cfg_attr(not(feature = "external"), ignore = "run it with scripts/test")]
#[test]
fn a_mapping_takes_no_kind_or_provider_from_another_and_a_package_takes_over_from_no_built_in_policy() {
    let registry = Registry::new();
    let team = team_with(&registry, "VcpuLimitExceeded", 50);
    let of = |from: &str| MAPPING.replace("acme.example/v1, kind: Rack, resource: racks", from);
    team.write(
        "policies/zz.yaml",
        &of("b.example/v1, kind: Box, resource: boxes").replace("provider: acme", "provider: ours"),
    );
    for (name, text, why) in [
        ("shoots", of("core.gardener.cloud/v1beta1, kind: Shoot, resource: shoots"), "takes the place of"),
        ("boxes", of("b.example/v1, kind: Box, resource: boxes"), "takes the place of"),
        ("maps", of("v1, kind: ConfigMap, resource: configmaps"), "which unwedge reads itself"),
        ("crossplane-too", MAPPING.replace("provider: acme", "provider: crossplane"), "has the provider of"),
        ("ours", MAPPING.replace("provider: acme", "provider: ours"), "has the provider of"),
        ("wedge", MAPPING.into(), "is the name of a built-in policy"),
    ] {
        add(&team, name, &text).complains(why);
        assert_eq!(team.files("policies").len(), 1);
    }
    let before = judged(&team);
    let lenient = crate::fixtures::manifest("wedge", "builtin:wedge", "warnAfter: 99h, wedgedAfter: 100h");
    add(&team, "lenient", &lenient).exits(0);
    let mut after = judged(&team);
    after.retain(|it| it["policy"] != "lenient");
    assert_eq!(after, before);

    // In a clash that comes later, it is the package that is refused, whichever file is read first.
    add(&team, "racks", MAPPING).exits(0);
    team.write("policies/zz.yaml", MAPPING);
    let errors = team.bare_check().exits(2).report()["errors"].take();
    assert_eq!((&errors[0]["file"], &errors[1]), (&json!("policies/racks.yaml"), &Value::Null));
}

#[cfg_attr(not(feature = "external"), ignore = "run it with scripts/test")]
#[test]
fn a_grant_covers_no_wider_mapping_and_does_not_outlive_its_removal() {
    let registry = Registry::new();
    let mut team = Team::for_packages(&registry.host);
    let with_field = |field: &str| {
        let many = format!("{{apiVersion: '*/*', kind: '*', has: {field}}}");
        let mapping = MAPPING.replace("{apiVersion: acme.example/v1, kind: Rack, resource: racks}", &many);
        mapping.replace("provider: acme", "provider: crossplane")
    };
    for (version, field) in [("1.0.0", "spec.size"), ("1.1.0", "spec")] {
        team.write("racks/policy.yaml", &with_field(field));
        team.run(&format!("push racks HOST/acme/racks:{version} --key acme.key")).exits(0);
    }
    let manifest = crate::fixtures::manifest("racks", "oci://HOST/acme/racks:1.0.0", "");
    team.write("policies/racks.yaml", &format!("{manifest}  grant: [mappings]\n"));
    team.start().expect("/v1/policies", |it| it["mappings"].to_string().contains("racks"));
    team.refuses("update racks", "with the field spec, which the old version lacks");

    // Without the grant it may not have that provider.
    team.write("policies/racks.yaml", &manifest);
    team.workdir.expect("/v1/policies", |it| it["mappings"] == json!([]));
}
