//! JSON Schemas for editors, and the CRDs. Each is derived from the serde type that reads its document.

use schemars::generate::SchemaSettings;
use serde_json::{Map, Value, json};
use unwedge_daemon::ConfigDocument;
use unwedge_engine::PolicyDocument;
use unwedge_input::API_VERSION;
use unwedge_providers::{CatalogDocument, MappingDocument};
use unwedge_sandbox::Description;

use super::test_document::TestDocument;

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

pub fn json_schema(document: Document, plugin: Option<&Description>) -> Value {
    let mut generator =
        SchemaSettings::draft2020_12().with(|settings| settings.inline_subschemas = true).into_generator();
    let kind = kind_of(document);
    let mut schema: Value = match document {
        Document::Policy => generator.subschema_for::<PolicyDocument>().into(),
        Document::Config => generator.subschema_for::<ConfigDocument>().into(),
        Document::Mapping => generator.subschema_for::<MappingDocument>().into(),
        Document::Catalog => generator.subschema_for::<CatalogDocument>().into(),
        Document::Test => generator.subschema_for::<TestDocument>().into(),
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

/// The one type that a schema allows beside null. The API server drops a null before it checks a type.
fn only_type(schema: &Value) -> Option<&str> {
    match schema["type"].as_array().map(Vec::as_slice) {
        Some([only, other]) if other == "null" => only.as_str(),
        _ => schema["type"].as_str(),
    }
}

/// A CRD's schema may have no choice of types. Where there is a choice, the API server keeps any value and the daemon
/// checks it.
fn structural(schema: &Value) -> Value {
    let mut result = match only_type(schema) {
        _ if let Some(properties) = schema["properties"].as_object() => {
            let properties: Map<_, _> =
                properties.iter().map(|(key, property)| (key.clone(), structural(property))).collect();
            json!({"type": "object", "properties": properties})
        }
        Some("array") => json!({"type": "array", "items": structural(&schema["items"])}),
        Some("object") => json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true}),
        Some(plain) => json!({"type": plain}),
        None if schema["enum"].is_array() => json!({"type": "string", "enum": schema["enum"]}),
        None => json!({"x-kubernetes-preserve-unknown-fields": true}),
    };
    if let Some(required) = schema.get("required") {
        result["required"] = required.clone();
    }
    if let Some(description) = schema.get("description") {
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
    let properties = json!({"spec": structural(&schema["properties"]["spec"]), "status": status});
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
