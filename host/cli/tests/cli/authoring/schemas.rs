//! The schemas are derived from the readers' types, but some fields state a schema of their own. These tests hold
//! the two together.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};
use unwedge_dev::root;
use unwedge_input::{InputText, documents};

use super::{Workdir, blocks};

/// Each document of this project's in the manual and among the shipped files.
fn samples() -> Vec<Value> {
    let files = ["docs", "policies", "mappings", "examples/policies", "plugins/templates", "host/providers/catalog"]
        .into_iter();
    let files = files.flat_map(|folder| walkdir::WalkDir::new(root().join(folder))).map(|it| it.unwrap().into_path());
    let texts = files.flat_map(|path| match path.extension().and_then(|it| it.to_str()) {
        Some("yaml") => vec![std::fs::read_to_string(path).unwrap()],
        Some("md") => {
            blocks(path.to_str().unwrap()).into_iter().filter(|it| it.0.starts_with("yaml")).map(|it| it.1).collect()
        }
        _ => Vec::new(),
    });
    let whole =
        |text: String| match ["sources:", "sinks:", "budgets:", "ceiling:"].iter().any(|it| text.starts_with(it)) {
            true => crate::fixtures::config(&text),
            false => text,
        };
    let all = texts.flat_map(|text| documents(&InputText::new("sample", whole(text)), |it| it.to_json()).unwrap());
    all.filter(|it| it["apiVersion"] == "unwedge.dev/v1").collect()
}

/// A map in a document that may have only certain keys.
struct ClosedMap {
    /// Its place in the schema, which has no list indexes.
    place: String,
    /// Its JSON Pointer in the document.
    pointer: String,
    /// The keys that the schema allows.
    keys: BTreeSet<String>,
}

fn keys_of(schema: &Value) -> BTreeSet<String> {
    schema["properties"].as_object().unwrap().keys().cloned().collect()
}

fn find_closed(schema: &Value, value: &Value, place: &str, pointer: &str, found: &mut Vec<ClosedMap>) {
    for choice in schema["anyOf"].as_array().into_iter().flatten() {
        find_closed(choice, value, place, pointer, found);
    }
    for (index, item) in value.as_array().into_iter().flatten().enumerate() {
        find_closed(&schema["items"], item, place, &format!("{pointer}/{index}"), found);
    }
    if schema["properties"].is_object()
        && let Some(map) = value.as_object()
    {
        found.push(ClosedMap { place: place.into(), pointer: pointer.into(), keys: keys_of(schema) });
        for (key, entry) in map {
            find_closed(
                &schema["properties"][key],
                entry,
                &format!("{place}/{key}"),
                &format!("{pointer}/{key}"),
                found,
            );
        }
    }
}

#[test]
fn the_schemas_accept_every_sample_and_know_the_same_keys_as_the_readers() {
    let workdir = Workdir::new();
    let mut tried = BTreeMap::new();
    let schemas = BTreeMap::from(
        ["Policy", "Mapping", "Catalog", "Test", "Config"]
            .map(|kind| (kind, workdir.run(&format!("schema {kind}")).report())),
    );
    for sample in samples() {
        let kind = sample["kind"].as_str().unwrap();
        jsonschema::validate(&schemas[kind], &sample)
            .unwrap_or_else(|error| panic!("{}: {error}", error.instance_path()));
        let mut found = Vec::new();
        find_closed(&schemas[kind], &sample, kind, "", &mut found);
        for ClosedMap { place, pointer, keys } in found.into_iter().filter(|map| !map.place.ends_with("/metadata")) {
            let mut wrong = sample.clone();
            wrong.pointer_mut(&pointer).unwrap()["zzzzzzzz"] = json!(1);
            assert!(!jsonschema::is_valid(&schemas[kind], &wrong), "{place}");
            tried.entry(place).or_insert((wrong, keys));
        }
    }
    assert!(tried.len() >= 30, "{:?}", tried.keys());
    workdir.write("wedge.yaml", crate::fixtures::manifest("wedge", "builtin:wedge", ""));
    workdir.write("tests/deployment.yaml", "{}");
    let mut differing = Vec::new();
    for (place, (wrong, keys)) in tried {
        let file = if place.starts_with("Test") { "tests/a.json" } else { "a.json" };
        let said = workdir
            .write(file, wrong.to_string())
            .run(&format!("{} {file}", if place.starts_with("Test") { "test" } else { "validate" }))
            .stderr;
        let listed = said.split_once("one of: ").map(|it| it.1).unwrap_or_default();
        let read: BTreeSet<_> = listed.split([',', ' ', '\n']).filter(|it| !it.is_empty()).map(str::to_owned).collect();
        std::fs::remove_file(workdir.path().join(file)).unwrap();
        // A credential's reader quotes no key, and CCE's lists only those of the login that the sample has chosen.
        let is_credential = said.contains("`{env: NAME}` or `{file: PATH}`") && keys.iter().eq(["env", "file"]);
        let is_one_login = place.ends_with("/otcCce") && read.len() > 2 && read.is_subset(&keys);
        if read != keys && !is_credential && !is_one_login {
            differing.push(format!("{place}: {:?} in {said}", read.symmetric_difference(&keys)));
        }
    }
    assert!(differing.is_empty(), "{}", differing.join("\n"));
}

#[test]
fn a_mapping_and_a_test_can_state_the_same_facts() {
    let workdir = Workdir::new();
    let mapping = workdir.run("schema mapping").report();
    let mapped = keys_of(mapping.pointer("/properties/spec/properties/facts").unwrap());
    assert_eq!(mapped, BTreeSet::from(unwedge_providers::FACTS.map(String::from)));

    let test = workdir.run("schema test").report();
    let subject = test.pointer("/properties/spec/properties/subjects/items").unwrap();
    let stated = keys_of(subject);
    assert!(stated.is_superset(&mapped));
    let others: Vec<_> = stated.difference(&mapped).collect();
    assert_eq!(others, ["created", "kind", "labels", "name", "namespace", "provider", "resource", "uid"]);
    assert_eq!(subject["required"], json!(["name"]));
}

#[test]
fn a_schema_for_a_plugin_knows_its_settings() {
    let schema = Workdir::new().run("schema policy --plugin builtin:wedge").report();
    let fits = |settings| {
        let spec = json!({"plugin": "builtin:wedge", "settings": settings});
        jsonschema::is_valid(
            &schema,
            &json!({"apiVersion": "unwedge.dev/v1", "kind": "Policy", "metadata": {"name": "a"}, "spec": spec}),
        )
    };
    assert!(fits(json!({"regions": {"eu": {"warnAfter": "5m"}}})));
    assert!(!fits(json!({"regions": {"eu": {"warnAftr": "5m"}}})));
}
