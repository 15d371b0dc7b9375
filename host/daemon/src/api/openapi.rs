//! A route with its description, and the OpenAPI document that is derived from all of them.

use axum::handler::Handler;
use axum::routing::{self, MethodRouter};
use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde_json::{Map, Value, json};

use super::bodies::{ChangeRequest, ErrorBody};
use super::context::Daemon;
use super::params::SubjectQuery;

const JSON: &str = "application/json";

pub struct Route {
    /// In axum's syntax.
    pub path: &'static str,
    pub handler: MethodRouter<Daemon>,
    method: &'static str,
    /// The OpenAPI operation, without its responses and parameters.
    operation: Value,
    query: Vec<Value>,
    response: Response,
}

struct Response {
    description: &'static str,
    media_type: &'static str,
    schema: fn(&mut SchemaGenerator) -> Schema,
}

impl Route {
    fn new(method: &'static str, path: &'static str, handler: MethodRouter<Daemon>) -> Self {
        let operation = if method == "get" { json!({}) } else { json!({"security": [{"token": []}]}) };
        let response = Response { description: "", media_type: JSON, schema: |_| json_schema!({}) };
        Self { path, handler, method, operation, query: Vec::new(), response }
    }

    pub fn get<T: 'static>(path: &'static str, handler: impl Handler<T, Daemon>) -> Self {
        Self::new("get", path, routing::get(handler))
    }

    pub fn post<T: 'static>(path: &'static str, handler: impl Handler<T, Daemon>) -> Self {
        Self::new("post", path, routing::post(handler))
    }

    pub fn delete<T: 'static>(path: &'static str, handler: impl Handler<T, Daemon>) -> Self {
        Self::new("delete", path, routing::delete(handler))
    }

    pub fn summary(mut self, summary: &str) -> Self {
        self.operation["summary"] = summary.into();
        self
    }

    /// Only describes the route. `auth.rs` decides who may use it.
    pub fn needs_no_token(mut self) -> Self {
        self.operation["security"] = json!([]);
        self
    }

    pub fn query<T: JsonSchema>(self) -> Self {
        Self { query: query_parameters::<T>(), ..self }
    }

    /// The body is a [`ChangeRequest`], of which the route uses these keys.
    pub fn change_body(mut self, required: &[&str], optional: &[&str]) -> Self {
        let mut properties = properties::<ChangeRequest>();
        properties.retain(|key, _| required.contains(&key.as_str()) || optional.contains(&key.as_str()));
        for (key, schema) in &mut properties {
            if let Some(schema) = schema.as_object_mut() {
                schema.remove("default");
            }
            if required.contains(&key.as_str()) {
                forbid_null(schema);
            }
        }
        let schema = json!({"type": "object", "required": required, "properties": properties});
        self.operation["requestBody"] =
            json!({"required": !required.is_empty(), "content": {JSON: {"schema": schema}}});
        self
    }

    /// The body is any Kubernetes or provider objects.
    pub fn objects_body(mut self) -> Self {
        let content = json!({"application/yaml": {"schema": {"type": "string"}}, JSON: {"schema": {"type": "object"}}});
        self.operation["requestBody"] = json!({"required": true, "content": content});
        self
    }

    pub fn returns<T: JsonSchema>(self, description: &'static str) -> Self {
        let schema = SchemaGenerator::subschema_for::<T>;
        Self { response: Response { description, media_type: JSON, schema }, ..self }
    }

    pub fn returns_text(self, media_type: &'static str, description: &'static str) -> Self {
        let schema = SchemaGenerator::subschema_for::<String>;
        Self { response: Response { description, media_type, schema }, ..self }
    }

    fn path_parameters(&self) -> impl Iterator<Item = Value> {
        let names = self.path.split('/').filter_map(|segment| segment.strip_prefix('{')?.strip_suffix('}'));
        names.map(|name| if name == "*subject" { subject_parameter() } else { path_parameter(name) })
    }
}

fn path_parameter(name: &str) -> Value {
    json!({"name": name, "in": "path", "required": true, "schema": {"type": "string"}})
}

fn subject_parameter() -> Value {
    let mut parameter = path_parameter("subject");
    parameter["description"] = "An id or a name. A name that several have gives 409.".into();
    parameter
}

/// The schema of each field of a request's type, with no references in it.
fn properties<T: JsonSchema>() -> Map<String, Value> {
    let mut generator =
        SchemaSettings::draft2020_12().with(|settings| settings.inline_subschemas = true).into_generator();
    let schema = T::json_schema(&mut generator);
    schema.get("properties").and_then(Value::as_object).cloned().unwrap_or_default()
}

/// schemars gives an `Option` the type `[T, "null"]`.
fn forbid_null(schema: &mut Value) {
    if let Some(plain) = schema["type"].get(0).cloned() {
        schema["type"] = plain;
    }
}

fn query_parameters<T: JsonSchema>() -> Vec<Value> {
    let parameter = |(name, mut schema): (String, Value)| {
        forbid_null(&mut schema);
        let description = schema.as_object_mut().and_then(|schema| schema.remove("description"));
        json!({"name": name, "in": "query", "schema": schema, "description": description.unwrap_or_else(|| "".into())})
    };
    properties::<T>().into_iter().map(parameter).collect()
}

/// The parameters that several routes have, by the name of their component.
fn shared_parameters() -> Map<String, Value> {
    let mut shared = Map::from_iter([("name".to_owned(), subject_parameter())]);
    for parameter in query_parameters::<SubjectQuery>() {
        shared.insert(parameter["name"].as_str().unwrap_or_default().to_owned(), parameter);
    }
    shared
}

pub fn document(routes: &[Route]) -> Value {
    let settings = SchemaSettings::draft2020_12().for_serialize();
    let mut generator =
        settings.with(|settings| settings.definitions_path = "/components/schemas".into()).into_generator();
    let shared = shared_parameters();
    let refer = |parameter: Value| match shared.iter().find(|(_, component)| **component == parameter) {
        Some((name, _)) => json!({"$ref": format!("#/components/parameters/{name}")}),
        None => parameter,
    };
    let mut paths = json!({});
    for route in routes {
        let Response { description, media_type, schema } = route.response;
        let mut operation = route.operation.clone();
        operation["responses"] = json!({
            "200": {"description": description, "content": {media_type: {"schema": schema(&mut generator)}}},
            "default": {"$ref": "#/components/responses/Error"},
        });
        let parameters: Vec<_> = route.path_parameters().chain(route.query.iter().cloned()).map(refer).collect();
        if !parameters.is_empty() {
            operation["parameters"] = parameters.into();
        }
        paths[route.path.replace('*', "")][route.method] = operation;
    }
    let error = generator.subschema_for::<ErrorBody>();
    json!({
        "openapi": "3.1.0",
        "info": {"title": "unwedge", "version": "1", "description": "Later releases add keys and routes, and change none."},
        "security": [{"token": []}, {}],
        "paths": paths,
        "components": {
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
            "responses": {"Error": {"description": "What is wrong, and the fix", "content": {JSON: {"schema": error}}}},
            "parameters": shared,
            "schemas": generator.take_definitions(true),
        },
    })
}
