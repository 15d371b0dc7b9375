//! A subject's own object, as a CEL value and as evidence.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::OnceLock;

use cel::common::types::{CelBool, CelDouble, CelInt, CelList, CelMap, CelMapKey, CelNull, CelString};
use cel::common::value::Val;
use serde_json::Value;

use super::evaluation::{Evaluation, Trace};
use super::json::{Document, Json};
use crate::check::ObjectPath;

const LONGEST_VALUE: usize = 200;
const MOST_VALUES: usize = 32;

pub struct Object {
    pub document: Document,
    value: OnceLock<Box<dyn Val>>,
}

impl Object {
    pub fn new(document: Document) -> Self {
        Self { document, value: OnceLock::new() }
    }

    /// Only the interpreter needs this.
    pub fn value(&self) -> &(dyn Val + 'static) {
        &**self.value.get_or_init(|| to_value(self.document.root()))
    }
}

pub fn to_value(json: Json<'_>) -> Box<dyn Val> {
    match json {
        Json::Null => Box::new(CelNull),
        Json::Bool(value) => Box::new(CelBool::from(value)),
        Json::Int(value) => Box::new(CelInt::from(value)),
        Json::Double(value) => Box::new(CelDouble::from(value)),
        Json::Text(text) => Box::new(CelString::from(text.to_owned())),
        Json::List(items) => Box::new(CelList::from(items.map(to_value).collect::<Vec<_>>())),
        Json::Map(entries) => {
            let entries = entries.map(|(key, value)| (CelMapKey::from(key.to_owned()), to_value(value)));
            Box::new(CelMap::from(entries.collect::<HashMap<_, _>>()))
        }
    }
}

/// A path, with the name that it has as evidence.
pub struct NamedPath {
    path: ObjectPath,
    name: String,
}

impl NamedPath {
    pub fn new(path: &ObjectPath) -> Self {
        Self { path: path.clone(), name: path.to_string() }
    }
}

/// The names and values of these paths, in each object that was read.
pub fn evidence(paths: &[NamedPath], trace: &Trace, evaluation: &Evaluation<'_>) -> Vec<(String, String)> {
    let mut all = Vec::new();
    for node in &trace.objects {
        let Some(object) = node.object(evaluation) else { continue };
        for NamedPath { path, name } in paths.iter().filter(|named| named.path.is_linked == node.is_linked()) {
            if all.len() == MOST_VALUES {
                return all;
            }
            let name = if node.is_linked() {
                format!("{name} of {}", diagnosis::title(node.subject(evaluation)))
            } else {
                name.clone()
            };
            let value = match Shown::at(object.document.root(), &path.keys) {
                None => "absent".into(),
                Some(Shown { json: Json::Text(text), .. }) => text.into(),
                Some(other) => {
                    let mut text = String::with_capacity(LONGEST_VALUE);
                    other.write(&mut text, object.document.has_escapes);
                    text
                }
            };
            all.push((name, clip(value)));
        }
    }
    all
}

/// A value, with the keys that are still to be read in each of its items.
struct Shown<'a> {
    json: Json<'a>,
    keys: &'a [String],
}

impl<'a> Shown<'a> {
    fn at(json: Json<'a>, keys: &'a [String]) -> Option<Self> {
        match (json, keys) {
            (Json::List(_), _) | (_, []) => Some(Self { json, keys }),
            (Json::Map(map), [key, rest @ ..]) => Self::at(map.get(key)?, rest),
            _ => None,
        }
    }

    /// Writes it as JSON.
    fn write(&self, out: &mut String, has_escapes: bool) {
        match self.json {
            Json::Null => out.push_str("null"),
            Json::Bool(value) => out.push_str(if value { "true" } else { "false" }),
            Json::Int(value) => out.push_str(&Value::from(value).to_string()),
            Json::Double(value) => out.push_str(&Value::from(value).to_string()),
            Json::Text(text) => quote(text, out, has_escapes),
            Json::List(items) => {
                out.push('[');
                for (index, item) in items.enumerate() {
                    if index > 0 {
                        out.push(',');
                    }
                    match Self::at(item, self.keys) {
                        Some(shown) => shown.write(out, has_escapes),
                        None => out.push_str("null"),
                    }
                }
                out.push(']');
            }
            Json::Map(entries) => {
                // The order of keys in a manifest is no change.
                let mut entries: Vec<_> = entries.collect();
                entries.sort_unstable_by_key(|(key, _)| *key);
                out.push('{');
                for (index, (key, json)) in entries.into_iter().enumerate() {
                    if index > 0 {
                        out.push(',');
                    }
                    quote(key, out, has_escapes);
                    out.push(':');
                    Self { json, keys: &[] }.write(out, has_escapes);
                }
                out.push('}');
            }
        }
    }
}

fn quote(text: &str, out: &mut String, has_escapes: bool) {
    if has_escapes {
        out.push_str(&Value::from(text).to_string());
    } else {
        out.push('"');
        out.push_str(text);
        out.push('"');
    }
}

/// Admission compares evidence to tell whether an edit has touched a fault, so what is cut off still has to show.
fn clip(text: String) -> String {
    if text.len() <= LONGEST_VALUE {
        return text;
    }
    let Some((end, _)) = text.char_indices().nth(LONGEST_VALUE) else { return text };
    let mut hasher = DefaultHasher::new();
    text.hash(&mut hasher);
    format!("{}… (hash {:08x})", &text[..end], hasher.finish() as u32)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn evidence_is_the_json_that_was_read() {
        for text in [r#"{"a":[1,-2,1.5,true,null,{}],"b":{"c":"é","d":[]}}"#, r#"["a\",\"b",{"c\\":"\n"}]"#] {
            let document: Document = serde_json::from_str(text).unwrap();
            let mut written = String::new();
            Shown { json: document.root(), keys: &[] }.write(&mut written, document.has_escapes);
            assert_eq!(written, text);
        }
    }
}
