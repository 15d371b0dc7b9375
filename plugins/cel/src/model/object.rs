//! A subject's own object, as a CEL value and as evidence.

use std::collections::HashMap;

use cel::common::types::{CelBool, CelDouble, CelInt, CelList, CelMap, CelMapKey, CelNull, CelString};
use cel::common::value::Val;
use serde_json::Value;

use super::evaluation::{Evaluation, Trace};
use crate::check::ObjectPath;

const LONGEST_VALUE: usize = 200;
const MOST_VALUES: usize = 12;

pub struct Object {
    json: Value,
    pub value: Box<dyn Val>,
}

impl Object {
    pub fn new(json: Value) -> Self {
        Self { value: value_of(&json), json }
    }
}

fn value_of(json: &Value) -> Box<dyn Val> {
    match json {
        Value::Null => Box::new(CelNull),
        Value::Bool(value) => Box::new(CelBool::from(*value)),
        Value::Number(number) => match number.as_i64() {
            Some(whole) => Box::new(CelInt::from(whole)),
            None => Box::new(CelDouble::from(number.as_f64().unwrap_or(f64::NAN))),
        },
        Value::String(text) => Box::new(CelString::from(text.clone())),
        Value::Array(items) => Box::new(CelList::from(items.iter().map(value_of).collect::<Vec<_>>())),
        Value::Object(entries) => {
            let entries = entries.iter().map(|(key, value)| (CelMapKey::from(key.clone()), value_of(value)));
            Box::new(CelMap::from(entries.collect::<HashMap<_, _>>()))
        }
    }
}

/// The names and values of these paths, in each object that was read.
pub fn evidence(paths: &[ObjectPath], trace: &Trace, evaluation: &Evaluation<'_>) -> Vec<(String, String)> {
    let mut all = Vec::new();
    for node in &trace.objects {
        let Some(object) = node.object(evaluation) else { continue };
        for path in paths.iter().filter(|path| path.is_linked == node.is_linked()) {
            if all.len() == MOST_VALUES {
                return all;
            }
            let name = if node.is_linked() {
                format!("{path} of {}", diagnosis::title(node.subject(evaluation)))
            } else {
                path.to_string()
            };
            let value = match at(&object.json, &path.keys) {
                None => "absent".into(),
                Some(Value::String(text)) => text,
                Some(other) => other.to_string(),
            };
            all.push((name, clip(value)));
        }
    }
    all
}

fn at(json: &Value, keys: &[String]) -> Option<Value> {
    match (json, keys) {
        (_, []) => Some(json.clone()),
        (Value::Array(items), _) => Some(items.iter().map(|item| at(item, keys).unwrap_or_default()).collect()),
        (_, [key, rest @ ..]) => at(json.get(key)?, rest),
    }
}

fn clip(text: String) -> String {
    match text.char_indices().nth(LONGEST_VALUE) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text,
    }
}
