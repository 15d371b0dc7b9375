//! The schemas are written apart from the readers, so this holds the two together.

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

/// Each closed map in a document, by its place in the schema: where it is, and the keys that the schema allows.
fn closed(
    top: &Value,
    schema: &Value,
    value: &Value,
    at: (String, String),
    found: &mut Vec<(String, String, BTreeSet<String>)>,
) {
    let schema = schema["$ref"].as_str().map_or(schema, |to| top.pointer(&to[1..]).unwrap());
    schema["anyOf"].as_array().into_iter().flatten().for_each(|one| closed(top, one, value, at.clone(), found));
    for (index, item) in value.as_array().into_iter().flatten().enumerate() {
        closed(top, &schema["items"], item, (at.0.clone(), format!("{}/{index}", at.1)), found);
    }
    let (Some(properties), Some(map)) = (schema["properties"].as_object(), value.as_object()) else { return };
    found.push((at.0.clone(), at.1.clone(), properties.keys().cloned().collect()));
    map.iter().for_each(|(key, it)| {
        closed(top, &schema["properties"][key], it, (format!("{}/{key}", at.0), format!("{}/{key}", at.1)), found)
    });
}

#[test]
fn the_schemas_accept_every_sample_and_know_the_same_keys_as_the_readers() {
    let (workdir, mut tried) = (Workdir::new(), BTreeMap::new());
    let schemas = BTreeMap::from(
        ["Policy", "Mapping", "Catalog", "Test", "Config"]
            .map(|kind| (kind, workdir.run(&format!("schema {kind}")).report())),
    );
    for sample in samples() {
        let (kind, mut found) = (sample["kind"].as_str().unwrap(), Vec::new());
        jsonschema::validate(&schemas[kind], &sample)
            .unwrap_or_else(|error| panic!("{}: {error}", error.instance_path()));
        closed(&schemas[kind], &schemas[kind], &sample, (kind.into(), String::new()), &mut found);
        for (place, pointer, keys) in found.into_iter().filter(|it| !it.0.ends_with("/metadata")) {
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
