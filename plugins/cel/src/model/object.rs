//! A subject's own object, as a CEL value and as evidence.

use std::collections::HashMap;
use std::fmt;
use std::hash::{DefaultHasher, Hash, Hasher};

use cel::common::types::{CelBool, CelDouble, CelInt, CelList, CelMap, CelMapKey, CelNull, CelString};
use cel::common::value::Val;
use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::Value;

use super::evaluation::{Evaluation, Trace};
use crate::check::ObjectPath;
use crate::expression::Output;

const LONGEST_VALUE: usize = 200;
const MOST_VALUES: usize = 32;

/// JSON, read straight into CEL's values.
pub struct Object(pub Box<dyn Val>);

impl<'de> Deserialize<'de> for Object {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ObjectVisitor).map(Self)
    }
}

struct ObjectVisitor;

impl<'de> Visitor<'de> for ObjectVisitor {
    type Value = Box<dyn Val>;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("JSON")
    }

    fn visit_unit<E>(self) -> Result<Self::Value, E> {
        Ok(Box::new(CelNull))
    }

    fn visit_bool<E>(self, value: bool) -> Result<Self::Value, E> {
        Ok(Box::new(CelBool::from(value)))
    }

    fn visit_i64<E>(self, value: i64) -> Result<Self::Value, E> {
        Ok(Box::new(CelInt::from(value)))
    }

    fn visit_u64<E>(self, value: u64) -> Result<Self::Value, E> {
        Ok(match i64::try_from(value) {
            Ok(value) => Box::new(CelInt::from(value)),
            Err(_) => Box::new(CelDouble::from(value as f64)),
        })
    }

    fn visit_f64<E>(self, value: f64) -> Result<Self::Value, E> {
        Ok(Box::new(CelDouble::from(value)))
    }

    fn visit_str<E>(self, text: &str) -> Result<Self::Value, E> {
        Ok(Box::new(CelString::from(text.to_owned())))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Self::Value, A::Error> {
        let mut list = Vec::new();
        while let Some(Object(item)) = items.next_element()? {
            list.push(item);
        }
        Ok(Box::new(CelList::from(list)))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Self::Value, A::Error> {
        let mut map = HashMap::new();
        while let Some((key, Object(value))) = entries.next_entry::<String, _>()? {
            map.insert(CelMapKey::from(key), value);
        }
        Ok(Box::new(CelMap::from(map)))
    }
}

/// The names and values of these paths, in each object that was read.
pub fn evidence(paths: &[ObjectPath], trace: &Trace, evaluation: &Evaluation<'_>) -> Vec<(String, String)> {
    let mut all = Vec::new();
    for node in &trace.objects {
        let Some(Object(object)) = node.object(evaluation) else { continue };
        for path in paths.iter().filter(|path| path.is_linked == node.is_linked()) {
            if all.len() == MOST_VALUES {
                return all;
            }
            let name = if node.is_linked() {
                format!("{path} of {}", diagnosis::title(node.subject(evaluation)))
            } else {
                path.to_string()
            };
            let value = match json_at(&**object, &path.keys) {
                None => "absent".into(),
                Some(Value::String(text)) => text,
                Some(other) => other.to_string(),
            };
            all.push((name, clip(value)));
        }
    }
    all
}

fn json_at(value: &dyn Val, keys: &[String]) -> Option<Value> {
    if let Some(items) = value.downcast_ref::<CelList>() {
        return Some(items.iter().map(|item| json_at(&**item, keys).unwrap_or_default()).collect());
    }
    if let [key, rest @ ..] = keys {
        return json_at(&*value.as_indexer()?.get(&CelString::from(key.as_str())).ok()?, rest);
    }
    Some(if let Some(map) = value.downcast_ref::<CelMap>() {
        let mut entries = serde_json::Map::new();
        for (key, value) in map.iter() {
            entries.insert(String::from_value(key.inner())?, json_at(&**value, &[])?);
        }
        entries.into()
    } else if let Some(whole) = value.downcast_ref::<CelInt>() {
        (*whole.inner()).into()
    } else if let Some(number) = value.downcast_ref::<CelDouble>() {
        (*number.inner()).into()
    } else if let Some(truth) = bool::from_value(value) {
        truth.into()
    } else {
        String::from_value(value).into()
    })
}

/// Admission compares evidence to tell whether an edit has touched a fault, so what is cut off still has to show.
fn clip(text: String) -> String {
    let Some((end, _)) = text.char_indices().nth(LONGEST_VALUE) else { return text };
    let mut hasher = DefaultHasher::new();
    text.hash(&mut hasher);
    format!("{}… (hash {:08x})", &text[..end], hasher.finish() as u32)
}
