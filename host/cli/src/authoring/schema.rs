//! JSON Schemas for editors. The readers decide what is valid, and a test holds the two together.

use serde_json::{Value, json};
use unwedge_input::{API_VERSION, Source, documents};
use unwedge_sandbox::Description;

use super::inspect;
use crate::args::{Document, Schema};
use crate::config::Config;
use crate::exit::Exit;
use crate::report::print_json;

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

fn of(document: Document, plugin: Option<&Description>) -> Value {
    let source = Source::new("schemas.yaml", include_str!("schemas.yaml"));
    let all = documents(&source, |it| it.to_json()).ok().and_then(|mut all| all.pop()).unwrap_or_default();
    let kind = ["Policy", "Mapping", "Test", "Config"][document as usize];
    let mut schema = expand(&all["documents"][kind]);
    schema["$schema"] = "https://json-schema.org/draft/2020-12/schema".into();
    schema["$defs"] = all["parts"].as_object().into_iter().flatten().map(|(name, it)| (name, expand(it))).collect();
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

pub fn text(document: Document, plugin: Option<&Description>) -> String {
    format!("{:#}\n", of(document, plugin))
}

pub fn schema(args: &Schema, config: &Config) -> anyhow::Result<Exit> {
    anyhow::ensure!(
        args.plugin.is_none() || args.kind == Document::Policy,
        "only a policy has a plugin. Fix: leave out --plugin"
    );
    let plugin =
        args.plugin.as_ref().map(|name| inspect::load(name, &mut config.loader()?)).transpose()?.map(|it| it.0);
    print_json(&of(args.kind, plugin.as_ref().map(|plugin| plugin.description()))).map(|()| Exit::Clean)
}
