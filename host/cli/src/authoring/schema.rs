//! JSON Schemas for editors, and the CRDs.
//!
//! Those of Policy and Config are derived from their serde types. Mapping, Catalog and Test are described in
//! `schemas.yaml`, and a test checks that it names the same keys as their readers.

use schemars::SchemaGenerator;
use schemars::generate::SchemaSettings;
use serde_json::{Map, Value, json};
use unwedge_daemon::ConfigDocument;
use unwedge_engine::{PolicyDocument, mode_schema, verbs_schema};
use unwedge_input::{API_VERSION, InputText, documents};
use unwedge_model::Kind;
use unwedge_sandbox::Description;

use super::test_config::TestConfig;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Document {
    Policy,
    Mapping,
    Catalog,
    Test,
    Config,
}

fn kind_of(document: Document) -> &'static str {
    match document {
        Document::Policy => "Policy",
        Document::Mapping => "Mapping",
        Document::Catalog => "Catalog",
        Document::Test => "Test",
        Document::Config => "Config",
    }
}

/// Expands the short form of `schemas.yaml`. Text names a plain type or a part, and may add `: ` and a description.
fn expand(short: &Value) -> Value {
    let Some(keywords) = short.as_object() else {
        let text = short.as_str().unwrap_or_default();
        let (name, description) = text.split_once(": ").unwrap_or((text, ""));
        let mut schema = match name {
            "string" | "integer" | "number" | "boolean" | "object" => json!({"type": name}),
            _ => json!({"$ref": format!("#/$defs/{name}")}),
        };
        if !description.is_empty() {
            schema["description"] = description.into();
        }
        return schema;
    };
    let mut schema = json!({});
    for (keyword, value) in keywords {
        match keyword.as_str() {
            "fields" => {
                schema["type"] = "object".into();
                schema["properties"] = map_values(value, expand);
                schema["additionalProperties"] = false.into();
            }
            "list" => {
                schema["type"] = "array".into();
                schema["items"] = expand(value);
            }
            "map" => {
                schema["type"] = "object".into();
                schema["additionalProperties"] = expand(value);
            }
            "some" => schema["anyOf"] = json!([expand(value), {"type": "array", "items": expand(value)}]),
            "either" => schema["anyOf"] = value.as_array().into_iter().flatten().map(expand).collect(),
            _ => schema[keyword] = value.clone(),
        }
    }
    schema
}

fn map_values(object: &Value, convert: impl Fn(&Value) -> Value) -> Value {
    let entries = object.as_object().into_iter().flatten();
    entries.map(|(key, value)| (key.clone(), convert(value))).collect::<Map<_, _>>().into()
}

fn from_short_form(kind: &str, generator: &mut SchemaGenerator) -> Value {
    let text = InputText::new("schemas.yaml", include_str!("schemas.yaml"));
    let short = documents(&text, |document| document.to_json()).ok().and_then(|mut all| all.pop()).unwrap_or_default();
    let mut parts = map_values(&short["parts"], expand);
    parts["kind"] = json!({"enum": Kind::ALL.map(Kind::name)});
    parts["class"] = json!({"description": "What an error means across providers", "enum": unwedge_providers::CLASSES});
    parts["mode"] = mode_schema(generator).into();
    parts["verbs"] = verbs_schema(generator).into();
    parts["config"] = generator.subschema_for::<TestConfig>().into();
    let mut schema = expand(&short["documents"][kind]);
    schema["$defs"] = parts;
    schema
}

pub fn json_schema(document: Document, plugin: Option<&Description>) -> Value {
    let mut generator =
        SchemaSettings::draft2020_12().with(|settings| settings.inline_subschemas = true).into_generator();
    let kind = kind_of(document);
    let mut schema: Value = match document {
        Document::Policy => generator.subschema_for::<PolicyDocument>().into(),
        Document::Config => generator.subschema_for::<ConfigDocument>().into(),
        Document::Mapping | Document::Catalog | Document::Test => from_short_form(kind, &mut generator),
    };
    schema["$schema"] = "https://json-schema.org/draft/2020-12/schema".into();
    schema["properties"]["apiVersion"] = json!({"const": API_VERSION});
    schema["properties"]["kind"] = json!({"const": kind});
    schema["required"] = if document == Document::Config {
        json!(["apiVersion", "kind"])
    } else {
        json!(["apiVersion", "kind", "metadata", "spec"])
    };
    if let Some(mut settings) = plugin.and_then(|plugin| plugin.settings.clone()).filter(Value::is_object) {
        // An id of its own makes the references in the plugin's schema resolve within that schema.
        settings["$id"] = "urn:unwedge:settings".into();
        schema["properties"]["spec"]["properties"]["settings"] = settings;
    }
    schema
}

/// A CRD's schema may have no reference and no choice of types. Where there is a choice, the API server keeps any
/// value and the daemon checks it.
fn structural(schema: &Value, parts: &Value) -> Value {
    let resolved = schema["$ref"].as_str().and_then(|target| parts.get(target.rsplit('/').next()?)).unwrap_or(schema);
    let mut result = match resolved["type"].as_str() {
        _ if resolved["properties"].is_object() => {
            let properties = map_values(&resolved["properties"], |property| structural(property, parts));
            json!({"type": "object", "properties": properties})
        }
        Some("array") => json!({"type": "array", "items": structural(&resolved["items"], parts)}),
        Some("object") => json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true}),
        Some(plain) => json!({"type": plain}),
        None if resolved["enum"].is_array() => json!({"type": "string", "enum": resolved["enum"]}),
        None => json!({"x-kubernetes-preserve-unknown-fields": true}),
    };
    if let Some(required) = resolved.get("required") {
        result["required"] = required.clone();
    }
    if let Some(description) = schema.get("description").or(resolved.get("description")) {
        result["description"] = description.clone();
    }
    result
}

fn printer_columns(document: Document) -> Vec<Value> {
    let column = |name: &str, kind: &str, path: &str| json!({"name": name, "type": kind, "jsonPath": path});
    let mut columns = vec![column("Ready", "string", ".status.conditions[0].status")];
    if document == Document::Policy {
        columns.push(column("Mode", "string", ".status.mode"));
        columns.push(column("Wedged", "integer", ".status.verdicts.wedged"));
        columns.push(column("Rejected", "integer", ".status.verdicts.reject"));
    }
    columns.push(column("Error", "string", ".status.error"));
    columns
}

pub fn crd(document: Document) -> anyhow::Result<Value> {
    let plural = match document {
        Document::Policy => "policies",
        Document::Mapping => "mappings",
        Document::Catalog => "catalogs",
        Document::Test | Document::Config => {
            anyhow::bail!("only a policy, a mapping and a catalog have a CRD. Fix: leave out --crd")
        }
    };
    let kind = kind_of(document);
    let schema = json_schema(document, None);
    let (group, version) = API_VERSION.split_once('/').unwrap_or_default();
    let status = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true});
    let properties = json!({"spec": structural(&schema["properties"]["spec"], &schema["$defs"]), "status": status});
    let columns = printer_columns(document);
    Ok(json!({
        "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "metadata": {"name": format!("{plural}.{group}")},
        "spec": {"group": group, "scope": "Namespaced", "names": {"kind": kind, "plural": plural, "categories": ["unwedge"]}, "versions": [{
            "name": version, "served": true, "storage": true, "subresources": {"status": {}}, "additionalPrinterColumns": columns,
            "schema": {"openAPIV3Schema": {"type": "object", "required": ["spec"], "properties": properties}},
        }]},
    }))
}

pub fn text(document: Document, plugin: Option<&Description>) -> String {
    format!("{:#}\n", json_schema(document, plugin))
}
