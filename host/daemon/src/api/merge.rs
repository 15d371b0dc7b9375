//! Joins the shards' answers to one request.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::causes::MOST_CAUSES;
use super::queries::region;

/// Lists are joined, numbers summed and flags all have to hold. Of anything else the first stands.
fn add(all: &mut Value, more: Value) {
    match (all, more) {
        (Value::Array(all), Value::Array(more)) => all.extend(more),
        (Value::Object(all), Value::Object(more)) => {
            for (key, it) in more {
                // Every shard has the same pauses.
                if key != "pauses" || all.get(&key).is_none_or(|own| *own == json!([])) {
                    add(all.entry(key).or_insert(Value::Null), it);
                }
            }
        }
        (Value::Number(all), Value::Number(more)) => {
            *all = (all.as_u64().unwrap_or_default() + more.as_u64().unwrap_or_default()).into()
        }
        (Value::Bool(all), Value::Bool(more)) => *all &= more,
        (all @ Value::Null, more) => *all = more,
        _ => {}
    }
}

pub fn sum(pages: Vec<Value>) -> Value {
    let mut all = Value::Null;
    pages.into_iter().for_each(|page| add(&mut all, page));
    all
}

/// Takes a list out of a page.
pub fn take(page: &mut Value, key: &str) -> Vec<Value> {
    serde_json::from_value(page[key].take()).unwrap_or_default()
}

/// Nothing beyond the end of the shortest page, since that shard may have more there.
pub fn pages(pages: Vec<Value>, key: &str, limit: usize) -> Value {
    let mut end = pages.iter().filter_map(|page| page["next"].as_str()).min().map(str::to_owned);
    let id = |item: &Value| item["subject"]["id"].as_str().unwrap_or_default().to_owned();
    let mut all = sum(pages);
    let mut list = take(&mut all, key);
    list.sort_by_cached_key(id);
    if let Some(over) = list.get(limit).map(id) {
        let last = list[..limit].iter().map(id).rfind(|it| *it != over).unwrap_or(over);
        end = end.into_iter().chain([last]).min();
    }
    list.retain(|item| end.as_ref().is_none_or(|end| id(item) <= *end));
    (all[key], all["next"]) = (list.into(), json!(end));
    all
}

pub fn regions(pages: Vec<Value>) -> Value {
    let mut by_name = BTreeMap::<_, Value>::new();
    for it in take(&mut sum(pages), "regions") {
        add(
            by_name
                .entry(["provider", "region"].map(|key| it[key].as_str().unwrap_or_default().to_owned()))
                .or_default(),
            it,
        );
    }
    let again = |([provider, name], it): ([String; 2], Value)| {
        region(&provider, &name, serde_json::from_value(it).unwrap_or_default())
    };
    json!({"regions": Vec::from_iter(by_name.into_iter().map(again))})
}

pub fn causes(pages: Vec<Value>, limit: usize) -> Value {
    let (mut all, mut by_cause) = (sum(pages), BTreeMap::<_, Value>::new());
    for it in take(&mut all, "causes") {
        let rank = unwedge_model::Verdict::ALL.iter().rev().position(|verdict| it["verdict"] == verdict.name());
        let own = by_cause.entry((rank, ["policy", "code", "provider"].map(|key| it[key].to_string()))).or_default();
        add(own, it);
        own["findings"].as_array_mut().into_iter().for_each(|shown| shown.truncate(limit));
    }
    add(&mut all["more"], by_cause.len().saturating_sub(MOST_CAUSES).into());
    all["causes"] = by_cause.into_values().take(MOST_CAUSES).collect();
    all
}
