//! JSON Schemas for editors. The readers decide what is valid, and a test holds the two together.

use serde_json::{Value, json};
use unwedge_input::{API_VERSION, InputText, documents};
use unwedge_sandbox::Description;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Document {
    Policy,
    Mapping,
    Catalog,
    Test,
    Config,
}

/// In `schemas.yaml`, a mapping under `fields` stands for a closed object, and text for a reference or a plain type.
fn expand(short: &Value) -> Value {
    let Some(map) = short.as_object() else {
        let text = short.as_str().unwrap_or_default();
        let (name, about) = text.split_once(": ").unwrap_or((text, ""));
        let mut schema = match name {
            "string" | "integer" | "number" | "boolean" | "object" => json!({"type": name}),
            _ => json!({"$ref": format!("#/$defs/{name}")}),
        };
        schema
            .as_object_mut()
            .into_iter()
            .filter(|_| !about.is_empty())
            .for_each(|it| _ = it.insert("description".into(), about.into()));
        return schema;
    };
    let each =
        |value: &Value| value.as_object().into_iter().flatten().map(|(key, it)| (key, expand(it))).collect::<Value>();
    let entry = |(key, value): (&String, &Value)| match key.as_str() {
        "fields" => {
            vec![("type", json!("object")), ("properties", each(value)), ("additionalProperties", json!(false))]
        }
        "list" => vec![("type", json!("array")), ("items", expand(value))],
        "map" => vec![("type", json!("object")), ("additionalProperties", expand(value))],
        "some" => vec![("anyOf", json!([expand(value), {"type": "array", "items": expand(value)}]))],
        "either" => vec![("anyOf", value.as_array().into_iter().flatten().map(expand).collect())],
        _ => Vec::new(),
    };
    let is_plain = |key: &str| !["fields", "list", "map", "some", "either"].contains(&key);
    let plain = map.iter().filter(|(key, _)| is_plain(key)).map(|(key, value)| (key.as_str(), value.clone()));
    map.iter().flat_map(entry).chain(plain).collect()
}

pub fn of(document: Document, plugin: Option<&Description>) -> Value {
    let source = InputText::new("schemas.yaml", include_str!("schemas.yaml"));
    let all = documents(&source, |it| it.to_json()).ok().and_then(|mut all| all.pop()).unwrap_or_default();
    let kind = ["Policy", "Mapping", "Catalog", "Test", "Config"][document as usize];
    let mut schema = expand(&all["documents"][kind]);
    schema["$schema"] = "https://json-schema.org/draft/2020-12/schema".into();
    schema["$defs"] = all["parts"].as_object().into_iter().flatten().map(|(name, it)| (name, expand(it))).collect();
    schema["$defs"]["class"]["enum"] = json!(unwedge_providers::CLASSES);
    (schema["properties"]["apiVersion"], schema["properties"]["kind"]) =
        (json!({"const": API_VERSION}), json!({"const": kind}));
    schema["required"] = if document == Document::Config {
        json!(["apiVersion", "kind"])
    } else {
        json!(["apiVersion", "kind", "metadata", "spec"])
    };
    if let Some(mut settings) = plugin.and_then(|plugin| plugin.settings.clone()).filter(Value::is_object) {
        // So that its own references stay within it.
        settings["$id"] = "urn:unwedge:settings".into();
        schema["properties"]["spec"]["properties"]["settings"] = settings;
    }
    schema
}

/// A CRD takes no reference and no choice of types. Where there is one, the daemon's own reader decides.
fn structural(schema: &Value, parts: &Value) -> Value {
    let own = schema["$ref"].as_str().and_then(|to| parts.get(to.rsplit('/').next()?)).unwrap_or(schema);
    let inner = |it: &Value| structural(it, parts);
    let mut made = match (own["type"].as_str(), own["properties"].as_object()) {
        (_, Some(all)) => {
            json!({"type": "object", "properties": Value::from_iter(all.iter().map(|(key, it)| (key, inner(it))))})
        }
        (Some("array"), _) => json!({"type": "array", "items": inner(&own["items"])}),
        (Some("object"), _) => json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true}),
        (Some(plain), _) => json!({"type": plain}),
        _ if own["enum"].is_array() => json!({"type": "string", "enum": own["enum"]}),
        _ => json!({"x-kubernetes-preserve-unknown-fields": true}),
    };
    for (key, value) in
        [("required", own.get("required")), ("description", schema.get("description").or(own.get("description")))]
    {
        value.into_iter().for_each(|value| made[key] = value.clone());
    }
    made
}

pub fn crd(document: Document) -> anyhow::Result<Value> {
    let (kind, plural) = match document {
        Document::Policy => ("Policy", "policies"),
        Document::Mapping => ("Mapping", "mappings"),
        Document::Catalog => ("Catalog", "catalogs"),
        _ => anyhow::bail!("only a policy, a mapping and a catalog have a CRD. Fix: leave out --crd"),
    };
    let (schema, (group, version)) = (of(document, None), API_VERSION.split_once('/').unwrap_or_default());
    let status = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true});
    let properties = json!({"spec": structural(&schema["properties"]["spec"], &schema["$defs"]), "status": status});
    let columns = [
        ("Ready", "string", ".status.conditions[0].status"),
        ("Mode", "string", ".status.mode"),
        ("Wedged", "integer", ".status.verdicts.wedged"),
        ("Rejected", "integer", ".status.verdicts.reject"),
        ("Error", "string", ".status.error"),
    ];
    let columns = columns.iter().filter(|it| document == Document::Policy || ["Ready", "Error"].contains(&it.0));
    let columns: Value =
        columns.map(|(name, kind, path)| json!({"name": name, "type": kind, "jsonPath": path})).collect();
    Ok(json!({
        "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "metadata": {"name": format!("{plural}.{group}")},
        "spec": {"group": group, "scope": "Namespaced", "names": {"kind": kind, "plural": plural, "categories": ["unwedge"]}, "versions": [{
            "name": version, "served": true, "storage": true, "subresources": {"status": {}}, "additionalPrinterColumns": columns,
            "schema": {"openAPIV3Schema": {"type": "object", "required": ["spec"], "properties": properties}},
        }]},
    }))
}

pub fn text(document: Document, plugin: Option<&Description>) -> String {
    format!("{:#}\n", of(document, plugin))
}
