//! The objects of a test, in whichever way they are written.

use std::collections::HashMap;
use std::path::Path;

use jiff::Timestamp;
use serde_json::{Value, json};
use unwedge_input::{Diagnostic, Entry, InputText, Located, OneOrMany, Place, Scalar, did_you_mean, objects};
use unwedge_providers::DESCRIBED;

use crate::authoring::test_document::{JsonObject, SUBJECT_METADATA, WrittenSubject};

/// What a snapshot or a step adds.
pub struct Inputs {
    pub files: OneOrMany<Scalar>,
    pub objects: Vec<Located<JsonObject>>,
    pub subjects: Vec<Located<WrittenSubject>>,
}

/// An object or an empty typed list.
#[derive(Clone)]
pub struct Given {
    pub json: Value,
    /// Where it was written. It names a field only for an object in the test itself.
    pub place: Place,
}

impl Given {
    pub fn key(&self) -> String {
        let metadata = &self.json["metadata"];
        json!([self.json["apiVersion"], self.json["kind"], metadata["namespace"], metadata["name"]]).to_string()
    }

    pub fn is_list(&self) -> bool {
        self.json["items"].is_array()
    }
}

/// Writes times in place of `now`, `now-30m` and `now+1h`.
pub fn dated(mut value: Value, now: Timestamp) -> Value {
    fn date(value: &mut Value, now: Timestamp) {
        let length = |text: &str| humantime::parse_duration(&text.trim().to_lowercase()).ok();
        match value {
            Value::Array(items) => {
                for item in items {
                    date(item, now);
                }
            }
            Value::Object(map) => {
                for item in map.values_mut() {
                    date(item, now);
                }
            }
            Value::String(text) => {
                let time = match text.strip_prefix("now").map(str::trim).map(|rest| rest.split_at_checked(1)) {
                    _ if text == "now" => Some(now),
                    Some(Some(("-", rest))) => length(rest).and_then(|offset| now.checked_sub(offset).ok()),
                    Some(Some(("+", rest))) => length(rest).and_then(|offset| now.checked_add(offset).ok()),
                    _ => None,
                };
                if let Some(time) = time {
                    *text = time.to_string();
                }
            }
            _ => {}
        }
    }
    date(&mut value, now);
    value
}

pub struct Reader<'a> {
    folder: &'a Path,
    /// By key, those that exist at the step being read.
    existing: HashMap<String, Given>,
    uids_given: u32,
}

impl<'a> Reader<'a> {
    pub fn new(folder: &'a Path) -> Self {
        Self { folder, existing: HashMap::new(), uids_given: 0 }
    }

    pub fn read(&mut self, inputs: Inputs, now: Timestamp) -> Result<Vec<Given>, Diagnostic> {
        let mut all = Vec::new();
        for file in inputs.files.into_words() {
            let (found, broken) = objects(&InputText::open(&self.folder.join(file))?, |entry| {
                let ending = if matches!(entry, Entry::List(_)) { "List" } else { "" };
                let (of, mut json) = match entry {
                    Entry::Object(object) => (object, object.body.to_json()),
                    Entry::List(list) if list.is_empty && !list.of.kind.is_empty() => (list.of, json!({"items": []})),
                    Entry::List(_) => return None,
                };
                if json.is_object() && !of.kind.is_empty() {
                    json["apiVersion"] = of.api_version.into();
                    json["kind"] = format!("{}{ending}", of.kind).into();
                }
                Some(Given { json, place: Place { field: None, ..of.body.place() } })
            });
            if let Some(problem) = broken {
                return Err(problem);
            }
            all.extend(found.into_iter().flatten());
        }
        for Located { value: object, place } in inputs.objects {
            all.push(Given { json: dated(object.into(), now), place });
        }
        for Located { value: WrittenSubject(subject), place } in inputs.subjects {
            all.push(Given { json: described(dated(subject.into(), now)), place });
        }
        for given in &mut all {
            if given.json["metadata"].is_object() && !given.is_list() {
                self.complete(given, now);
            }
        }
        Ok(all)
    }

    /// As a server would, it gives an object a UID and a creation time, and keeps them through later edits.
    fn complete(&mut self, given: &mut Given, now: Timestamp) {
        self.uids_given += 1;
        let before = self.existing.get(&given.key()).map(|known| known.json["metadata"].clone()).unwrap_or_default();
        for (key, new) in [("uid", format!("uid-{}", self.uids_given)), ("creationTimestamp", now.to_string())] {
            if given.json["metadata"][key].is_null() {
                given.json["metadata"][key] =
                    Some(before[key].clone()).filter(|earlier| !earlier.is_null()).unwrap_or(new.into());
            }
        }
        self.existing.insert(given.key(), given.clone());
    }

    /// By name, or as KIND/NAME.
    pub fn delete(&mut self, written: &Located<Scalar>) -> Result<Vec<Given>, Diagnostic> {
        let wanted = written.value.0.as_str();
        let (kind, name) = wanted.split_once('/').map_or((None, wanted), |(kind, name)| (Some(kind), name));
        let is_meant = |given: &Given| {
            let own = given.json["kind"].as_str().unwrap_or_default().rsplit('.').next().unwrap_or_default();
            given.json["metadata"]["name"] == name && kind.is_none_or(|kind| kind.eq_ignore_ascii_case(own))
        };
        let found: Vec<_> = self.existing.extract_if(|_, given| is_meant(given)).map(|(_, given)| given).collect();
        let names: Vec<_> =
            self.existing.values().filter_map(|given| given.json["metadata"]["name"].as_str()).collect();
        if found.is_empty() {
            Err(written.place.problem("names no object that is there by then", did_you_mean(name, &names)))
        } else {
            Ok(found)
        }
    }
}

/// The short form of a subject as the object that describes it.
fn described(mut facts: Value) -> Value {
    let Some(map) = facts.as_object_mut() else { return facts };
    let mut metadata = JsonObject::new();
    for key in SUBJECT_METADATA {
        if let Some(value) = map.remove(key) {
            metadata.insert(if key == "created" { "creationTimestamp" } else { key }.into(), value);
        }
    }
    let mut stated_or =
        |key: &str, usual: &str| map.entry(key).or_insert(usual.into()).as_str().unwrap_or_default().to_owned();
    let provider = stated_or("provider", "test");
    let kind = stated_or("kind", "pool");
    json!({"apiVersion": DESCRIBED, "kind": format!("{provider}.{kind}"), "metadata": metadata, "spec": facts})
}
