//! Writes the manual's page of the facts and attributes that each provider gives.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use unwedge_input::InputText;
use unwedge_model::{Kind, Subject};
use unwedge_providers::{ATTRIBUTES, Attribute, Options, Snapshot, providers};
use walkdir::WalkDir;

use crate::fixtures::{self, Patch, cluster_api, everyday, karpenter};
use crate::root;

const INTRO: &str = "\
<!-- `cargo assets` writes this page. Edit host/dev/src/facts.rs or host/providers/src/attributes.rs. -->

# Facts and attributes by provider

This page lists what a policy can read from each provider's subjects. [The model](model.md#facts) says what each fact
means. The names are those of CEL and JavaScript. Rust and Python write them in snake case.

The tables of facts are made by running the adapters on the objects in `examples/` and on synthetic test fixtures. A fact
is listed if at least one such subject has it. Your own subject may lack a listed fact, if its object does not set the
field. A fact or kind that is not listed was in no sample, which does not prove that an adapter never gives it. To see all
the facts of one subject, run [`unwedge explain`](testing.md).

The tables leave out a subject's identity, labels and links, and the facts that depend on what has happened to it, such as
`shortfall`, `faults`, `holds` and `deletion`.

The tables of attributes come from a list in the adapters' code, and a test compares its keys with those that the code
sets. An attribute is text, and is absent where it does not apply. One that is described as `true` is never `false`. In
CEL, read one as `subject.?attributes[?'capacity-type'].orValue('')`.
";

/// A fact that some subjects have and others lack.
struct Fact {
    name: &'static str,
    is_known: fn(&Subject) -> bool,
}

const FACTS: &[Fact] = &[
    Fact { name: "counts.desired", is_known: |subject| subject.counts.desired.is_some() },
    Fact { name: "counts.granted", is_known: |subject| subject.counts.granted.is_some() },
    Fact { name: "counts.launched", is_known: |subject| subject.counts.launched.is_some() },
    Fact { name: "counts.registered", is_known: |subject| subject.counts.registered.is_some() },
    Fact { name: "counts.ready", is_known: |subject| subject.counts.ready.is_some() },
    Fact { name: "cluster", is_known: |subject| subject.cluster.is_some() },
    Fact { name: "region", is_known: |subject| subject.region.is_some() },
    Fact { name: "phase", is_known: |subject| subject.phase.is_some() },
    Fact { name: "conditions", is_known: |subject| !subject.conditions.is_empty() },
    Fact { name: "machineType", is_known: |subject| subject.spec.machine_type.is_some() },
    Fact { name: "zones", is_known: |subject| !subject.spec.zones.is_empty() },
    Fact { name: "image", is_known: |subject| subject.spec.image.is_some() },
    Fact { name: "disks", is_known: |subject| !subject.spec.disks.is_empty() },
    Fact { name: "versions", is_known: |subject| !subject.spec.versions.is_empty() },
    Fact { name: "networks", is_known: |subject| !subject.spec.networks.is_empty() },
    Fact { name: "bidPrice", is_known: |subject| subject.spec.bid_price.is_some() },
    Fact { name: "marketPrice", is_known: |subject| subject.spec.market_price.is_some() },
    Fact { name: "role", is_known: |subject| subject.spec.role.is_some() },
    Fact { name: "revisions", is_known: |subject| !subject.spec.revisions.is_empty() },
    Fact { name: "wantedSince", is_known: |subject| subject.spec.wanted_since.is_some() },
    Fact { name: "expires", is_known: |subject| subject.spec.expires.is_some() },
    Fact { name: "expectedBy", is_known: |subject| subject.expected_by.is_some() },
    Fact { name: "verbs", is_known: |subject| !subject.verbs.is_empty() },
];

/// A Node with all that a kubelet and a cloud controller usually report.
fn described(node: Value) -> Value {
    let labels = json!({
        "node.kubernetes.io/instance-type": "m6i.large",
        "topology.kubernetes.io/region": "eu-west-1",
        "topology.kubernetes.io/zone": "eu-west-1a",
    });
    let info = json!({"kubeletVersion": "v1.31.1", "osImage": "Ubuntu 24.04"});
    node.with(json!({"metadata": {"labels": labels}, "status": {"nodeInfo": info}}))
}

/// Each list is one cluster's objects.
fn fixture_sets() -> Vec<Vec<Value>> {
    let capi = cluster_api::Capi::Newer;
    let with_image = json!({"spec": {"os": "EulerOS 2.9", "nodeTemplate": {"os": "EulerOS 2.9"}}});
    vec![
        [fixtures::empty_pool(90), vec![described(fixtures::spot_node("n", "p", 80))]].concat(),
        vec![fixtures::rancher(json!({"availabilityZone": "eu-ch2a", "clusterVersion": "v1.31"}))],
        vec![
            fixtures::cce_pool(1, 1, 90).with(with_image.clone()),
            fixtures::cce_node("n", "Active", 80).with(with_image),
        ],
        vec![
            fixtures::deployment(1, json!({})),
            fixtures::set("4", 90),
            fixtures::joined("m", "4", 80),
            described(fixtures::node("m", 70)),
        ],
        [capi.fleet([capi.joined("m", 80)]), vec![described(cluster_api::node_of("m", 70))]].concat(),
        vec![
            karpenter::pool(),
            karpenter::class(true, 90),
            karpenter::claim("m", 80, 3),
            described(fixtures::node("m", 70)).with(json!({"spec": {"providerID": "aws:///eu-west-1a/i-m"}})),
        ],
        vec![described(everyday::worker("n", "web")), everyday::pod("web-1", 10)],
        vec![described(everyday::worker("n", "web")), everyday::yaml_status(1, &[everyday::Group::WEB])],
    ]
}

/// The subjects of every example and fixture. Each is read by itself, since they reuse names.
fn samples() -> Result<Vec<Subject>> {
    let mut inputs = vec![InputText::new("facts.yaml", include_str!("facts.yaml"))];
    for objects in fixture_sets() {
        inputs.push(InputText::new("fixtures.json", fixtures::stream(&objects)));
    }
    let examples = WalkDir::new(root().join("examples")).into_iter();
    for entry in examples.filter_entry(|entry| entry.file_name() != "policies") {
        let path = entry?.into_path();
        if path.extension().is_some_and(|ending| ending == "yaml") {
            inputs.push(InputText::new(path.display().to_string(), std::fs::read_to_string(&path)?));
        }
    }
    let mut subjects = Vec::new();
    for input in &inputs {
        let mut snapshot = Snapshot::new(Options::default(), Vec::new());
        snapshot.add(input);
        let reading = snapshot.finish();
        ensure!(reading.problems.is_empty(), "{} cannot be read: {:?}", input.name(), reading.problems);
        subjects.extend(reading.subjects);
    }
    Ok(subjects)
}

fn code_list<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    names.into_iter().map(|name| format!("`{name}`")).collect::<Vec<_>>().join(", ")
}

fn fact_table(subjects: &[&Subject]) -> String {
    let mut text = "\n| Kind | Facts |\n|---|---|\n".to_owned();
    for kind in Kind::ALL {
        let of_kind: Vec<&Subject> = subjects.iter().copied().filter(|subject| subject.kind == kind).collect();
        if of_kind.is_empty() {
            continue;
        }
        let known = FACTS.iter().filter(|fact| of_kind.iter().copied().any(fact.is_known));
        let names = code_list(known.map(|fact| fact.name));
        text += &format!("| `{}` | {} |\n", kind.name(), if names.is_empty() { "None of these" } else { &names });
    }
    text
}

fn attribute_table(is_wanted: impl Fn(&Attribute) -> bool) -> String {
    let mut rows = String::new();
    for attribute in ATTRIBUTES {
        if is_wanted(attribute) {
            let kinds = code_list(attribute.kinds.iter().map(|kind| kind.name()));
            rows += &format!("| `{}` | {kinds} | {} |\n", attribute.key, attribute.meaning);
        }
    }
    if rows.is_empty() { rows } else { format!("\n| Attribute | Kinds | Meaning |\n|---|---|---|\n{rows}") }
}

fn has_adapter(provider: &str) -> bool {
    providers().iter().any(|adapter| adapter.name == provider)
}

/// A mapping's own attributes are in its YAML, and not in the adapters' list.
fn mapping_note(subjects: &[&Subject]) -> String {
    let mut keys = BTreeSet::new();
    for (key, _) in subjects.iter().flat_map(|subject| &subject.attributes) {
        if !ATTRIBUTES.iter().any(|attribute| attribute.providers.is_empty() && attribute.key == key.as_str()) {
            keys.insert(key.as_str());
        }
    }
    let own = if keys.is_empty() { String::new() } else { format!(" It adds these attributes: {}.", code_list(keys)) };
    format!("\nThis provider is [a mapping](#mappings).{own}\n")
}

/// The whole of `docs/facts.md`.
pub fn page() -> Result<String> {
    let samples = samples()?;
    let mut by_provider: BTreeMap<&str, Vec<&Subject>> = BTreeMap::new();
    for subject in &samples {
        by_provider.entry(subject.provider.as_str()).or_default().push(subject);
    }
    for adapter in providers() {
        ensure!(by_provider.contains_key(adapter.name), "add an object of {} to facts.yaml", adapter.name);
    }
    let mut text = INTRO.to_owned();
    for (provider, subjects) in by_provider {
        text += &format!("\n## `{provider}`\n{}", fact_table(&subjects));
        if has_adapter(provider) {
            text += &attribute_table(|attribute| attribute.providers.contains(&provider));
        } else {
            text += &mapping_note(&subjects);
        }
    }
    text +=
        "\n## Mappings\n\nA [mapping](mappings.md) decides its own facts and attributes. unwedge adds these to them.\n";
    Ok(text + &attribute_table(|attribute| attribute.providers.is_empty()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_attribute_of_a_sample_is_listed_for_its_provider_and_kind() {
        let mut unlisted = BTreeSet::new();
        for subject in samples().unwrap().iter().filter(|subject| has_adapter(&subject.provider)) {
            for (key, _) in &subject.attributes {
                let is_listed = ATTRIBUTES.iter().any(|attribute| {
                    attribute.key == key.as_str()
                        && attribute.kinds.contains(&subject.kind)
                        && attribute.providers.contains(&subject.provider.as_str())
                });
                if !is_listed {
                    unlisted.insert(format!("{key} on a {} of {}", subject.kind.name(), subject.provider));
                }
            }
        }
        assert!(unlisted.is_empty(), "ATTRIBUTES lacks {unlisted:#?}");
    }
}
