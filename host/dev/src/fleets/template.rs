//! Reads objects that real controllers wrote, and makes copies of them under other names.

use jiff::{SignedDuration, Timestamp};
use serde_json::Value;
use sha2::{Digest, Sha256};
use unwedge_input::{InputText, documents};

use super::bulk;
use crate::fixtures::NOW;

const TAKEN_AT: &str = "2026-12-30T00:36:41Z";

/// The objects of a file in `examples/real-controllers`, at their full size, as old at [`NOW`] as when it was taken.
pub fn read(file: &str) -> Vec<Value> {
    let text = InputText::open(&crate::root().join("examples/real-controllers").join(file)).unwrap();
    let mut items = documents(&text, |list| list.get("items").to_json()).unwrap().remove(0);
    let shift = NOW.parse::<Timestamp>().unwrap().duration_since(TAKEN_AT.parse().unwrap());
    map_times(&mut items, &|time| time + shift);
    serde_json::from_value::<Vec<Value>>(items).unwrap().into_iter().map(bulk::restore).collect()
}

pub fn name(object: &Value) -> &str {
    object["metadata"]["name"].as_str().unwrap()
}

/// A copy in which each text has its renames applied in order. It is older by `minutes`, unless it is an Event.
pub fn copy(object: &Value, renames: &[(&str, &str)], minutes: i64) -> Value {
    let mut copy = object.clone();
    each_text(&mut copy, &|text| {
        for (old, new) in renames {
            if text.contains(old) {
                *text = text.replace(old, new);
            }
        }
    });
    if copy["kind"] != "Event" {
        map_times(&mut copy, &|time| time - SignedDuration::from_mins(minutes));
    }
    copy["metadata"]["uid"] = uid(&copy["kind"], &copy["metadata"]["name"]);
    if let Some(Value::Array(owners)) = copy.pointer_mut("/metadata/ownerReferences") {
        for owner in owners {
            owner["uid"] = uid(&owner["kind"], &owner["name"]);
        }
    }
    if let Some(about) = copy.get_mut("involvedObject") {
        about["uid"] = uid(&about["kind"], &about["name"]);
    }
    copy
}

/// It follows from the name, so that references between copies agree.
fn uid(kind: &Value, name: &Value) -> Value {
    let hex = format!("{:x}", Sha256::digest(format!("{kind}{name}")));
    [&hex[..8], &hex[8..12], &hex[12..16], &hex[16..20], &hex[20..32]].join("-").into()
}

/// Changes every time in `value`.
pub fn map_times(value: &mut Value, change: &impl Fn(Timestamp) -> Timestamp) {
    each_text(value, &|text| {
        if text.ends_with('Z')
            && let Ok(time) = text.parse()
        {
            *text = change(time).to_string();
        }
    });
}

fn each_text(value: &mut Value, change: &impl Fn(&mut String)) {
    match value {
        Value::String(text) => change(text),
        Value::Array(items) => items.iter_mut().for_each(|item| each_text(item, change)),
        Value::Object(map) => map.values_mut().for_each(|item| each_text(item, change)),
        _ => {}
    }
}
