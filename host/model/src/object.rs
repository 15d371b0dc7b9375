//! The part of a subject's own object that policies have asked for.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Text;

/// The keys that lead to a field. A path passes through lists, so it names the field in every item.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct ObjectPath(pub Vec<String>);

#[derive(Debug, thiserror::Error)]
#[error(r#"`{0}` is not a path such as spec.limits or metadata.annotations["example.com/team"]"#)]
pub struct PathError(String);

impl ObjectPath {
    pub fn annotation(key: &str) -> Self {
        Self(["metadata", "annotations", key].map(String::from).into())
    }
}

fn is_bare(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '_' | '-')
}

/// The first key of a path, and the rest.
fn split_key(path: &str) -> Option<(String, &str)> {
    let Some(quoted) = path.strip_prefix('[') else {
        let (key, rest) = path.split_at(path.find(|character| !is_bare(character)).unwrap_or(path.len()));
        return (!key.is_empty()).then(|| (key.into(), rest));
    };
    let mut strings = serde_json::Deserializer::from_str(quoted).into_iter::<String>();
    let key = strings.next()?.ok()?;
    Some((key, quoted[strings.byte_offset()..].strip_prefix(']')?))
}

impl TryFrom<String> for ObjectPath {
    type Error = PathError;

    fn try_from(text: String) -> Result<Self, PathError> {
        let mut keys = Vec::new();
        let mut rest = text.trim();
        while let Some((key, after)) = split_key(rest) {
            keys.push(key);
            if after.is_empty() {
                return Ok(Self(keys));
            }
            rest = after.strip_prefix('.').or(after.starts_with('[').then_some(after)).unwrap_or_default();
        }
        Err(PathError(text))
    }
}

impl std::fmt::Display for ObjectPath {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        for (at, key) in self.0.iter().enumerate() {
            if key.is_empty() || !key.chars().all(is_bare) {
                write!(out, "[{}]", Value::from(key.as_str()))?;
            } else {
                write!(out, "{}{key}", if at == 0 { "" } else { "." })?;
            }
        }
        Ok(())
    }
}

impl From<ObjectPath> for String {
    fn from(path: ObjectPath) -> Self {
        path.to_string()
    }
}

/// A set of paths, as a tree. A path stands for all that is below it too.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "Vec<ObjectPath>", into = "Vec<ObjectPath>")]
pub struct ObjectPaths {
    is_whole: bool,
    below: Arc<BTreeMap<String, Self>>,
}

impl ObjectPaths {
    pub fn is_empty(&self) -> bool {
        !self.is_whole && self.below.is_empty()
    }

    /// Whether a path ends here, so that everything below is in the set.
    pub fn is_whole(&self) -> bool {
        self.is_whole
    }

    /// The paths that go on below a key.
    pub fn under(&self, key: &str) -> Option<&Self> {
        if self.is_whole { Some(self) } else { self.below.get(key) }
    }

    fn insert(&mut self, keys: &[String]) {
        match keys.split_first() {
            _ if self.is_whole => {}
            Some((key, rest)) => Arc::make_mut(&mut self.below).entry(key.clone()).or_default().insert(rest),
            None => *self = Self { is_whole: true, below: Arc::default() },
        }
    }

    /// Whether all of the other's paths are in this set.
    pub fn includes(&self, other: &Self) -> bool {
        let has = |(key, wanted): (&String, &Self)| self.below.get(key).is_some_and(|own| own.includes(wanted));
        self.is_whole || (!other.is_whole && other.below.iter().all(has))
    }

    /// Each path that no shorter one stands for, in order.
    pub fn list(&self) -> Vec<ObjectPath> {
        let mut paths = Vec::from_iter(self.is_whole.then(|| ObjectPath(Vec::new())));
        for (key, below) in self.below.iter() {
            paths.extend(below.list().into_iter().map(|rest| ObjectPath([vec![key.clone()], rest.0].concat())));
        }
        paths
    }

    /// The part of a value that these paths lead to.
    pub fn cut(&self, value: &Value) -> Value {
        match value {
            _ if self.is_whole => value.clone(),
            Value::Object(map) => {
                map.iter().filter_map(|(key, value)| Some((key, self.below.get(key)?.cut(value)))).collect()
            }
            Value::Array(items) => items.iter().map(|item| self.cut(item)).collect(),
            _ => Value::Null,
        }
    }
}

impl FromIterator<ObjectPath> for ObjectPaths {
    fn from_iter<T: IntoIterator<Item = ObjectPath>>(paths: T) -> Self {
        let mut all = Self::default();
        for path in paths {
            all.insert(&path.0);
        }
        all
    }
}

impl From<Vec<ObjectPath>> for ObjectPaths {
    fn from(paths: Vec<ObjectPath>) -> Self {
        paths.into_iter().collect()
    }
}

impl From<ObjectPaths> for Vec<ObjectPath> {
    fn from(paths: ObjectPaths) -> Self {
        paths.list()
    }
}

/// What the host has kept of a subject's own object. Of a path outside `paths` nothing is known.
#[derive(Clone, Debug, PartialEq)]
pub struct KeptObject {
    pub paths: ObjectPaths,
    pub json: Value,
    /// Where it is written. Only `unwedge lint` keeps this.
    pub location: Option<Location>,
}

/// A line of a file.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Location {
    pub file: Text,
    pub line: u32,
}

impl KeptObject {
    /// An object of which nothing was kept.
    pub fn blank() -> Arc<Self> {
        static BLANK: LazyLock<Arc<KeptObject>> = LazyLock::new(|| {
            Arc::new(KeptObject { paths: ObjectPaths::default(), json: serde_json::Map::new().into(), location: None })
        });
        BLANK.clone()
    }

    /// Whether it has an annotation with this value. `None` if that annotation was not kept.
    pub fn has_annotation(&self, key: &str, wanted: &str) -> Option<bool> {
        self.paths.under("metadata")?.under("annotations")?.under(key)?;
        // A manifest may leave a number or a truth value unquoted.
        Some(match &self.json["metadata"]["annotations"][key] {
            Value::Null => false,
            Value::String(text) => text == wanted,
            other => wanted.parse::<Value>().is_ok_and(|wanted| wanted == *other),
        })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn paths(texts: &[&str]) -> ObjectPaths {
        serde_json::from_value(json!(texts)).unwrap()
    }

    #[test]
    fn a_path_is_written_as_it_is_read() {
        for text in ["spec.limits", r#"metadata.annotations["a.io/b"]"#, r#"["a \"b\""].c[""]["d.e"]"#] {
            assert_eq!(ObjectPath::try_from(text.to_owned()).unwrap().to_string(), text);
        }
        for wrong in ["", "spec.", "spec..a", "spec[0]", r#"a["b"#, r#"a["b"]c"#, "a b", ".a"] {
            assert!(ObjectPath::try_from(wrong.to_owned()).is_err(), "{wrong}");
        }
    }

    #[test]
    fn a_path_stands_for_all_below_it_and_for_nothing_above() {
        let spec = paths(&["spec.a.b", "spec", "spec.c"]);
        assert_eq!(spec, paths(&["spec"]));
        assert!(spec.includes(&paths(&["spec.a"])) && spec.includes(&paths(&[])));
        assert!(!paths(&["spec.a"]).includes(&spec) && !spec.includes(&paths(&["spec.a", "status"])));
    }

    #[test]
    fn a_cut_passes_through_lists_and_shows_no_value_on_the_way() {
        let object = json!({"a": [{"b": 1, "c": 2}, {"c": 3}, "text"], "d": "text", "e": 4});
        assert_eq!(paths(&["a.b", "d.x", "f"]).cut(&object), json!({"a": [{"b": 1}, {}, null], "d": null}));
    }
}
