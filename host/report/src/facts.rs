//! A subject as a policy sees it. The keys are the contract's methods, in camel case.

use serde_json::{Value, json};
use unwedge_model::{Attempt, Kind, SubjectGraph, SubjectIndex, Totals, source_of};

fn pairs<T: AsRef<str>>(pairs: &[(T, T)]) -> Value {
    pairs.iter().map(|(key, value)| (key.as_ref(), value.as_ref())).collect()
}

fn totals(Totals { subjects, short, owed, ready, last_joined, stalled_since }: Totals) -> Value {
    json!({"subjects": subjects, "short": short, "owed": owed, "ready": ready, "lastJoined": last_joined, "stalledSince": stalled_since})
}

pub fn attempts(all: &[Attempt]) -> Value {
    all.iter()
        .map(|attempt| json!({"subject": attempt.subject, "began": attempt.began, "ended": attempt.ended, "fault": attempt.fault}))
        .collect()
}

pub fn of(graph: &SubjectGraph, index: SubjectIndex) -> Value {
    let subject = &graph[index];
    let spec = &subject.spec;
    let names =
        |indexes: &mut dyn Iterator<Item = SubjectIndex>| indexes.map(|index| &*graph[index].name).collect::<Value>();
    let children = Kind::ALL.into_iter().filter(|&kind| !graph.children(index, kind).is_empty());
    let disk = |disk: &unwedge_model::Disk| {
        json!({
            "role": disk.role, "class": disk.class, "size": disk.size, "field": disk.field, "defaulted": disk.defaulted,
        })
    };
    let past = |action: &unwedge_model::PastAction| {
        json!({
            "verb": action.verb, "began": action.began, "ended": action.ended, "outcome": action.outcome,
        })
    };
    let facts = [
        ("id", json!(subject.id)),
        ("source", json!(source_of(&subject.id))),
        ("uid", json!(subject.uid)),
        ("provider", json!(subject.provider)),
        ("kind", json!(subject.kind.name())),
        ("name", json!(subject.name)),
        ("objectKind", json!(subject.object_kind)),
        ("namespace", json!(subject.namespace)),
        ("cluster", json!(subject.cluster)),
        ("region", json!(subject.region)),
        ("created", json!(subject.created)),
        ("object", json!(subject.object.as_ref().map(|kept| &kept.json))),
        ("labels", pairs(&subject.labels)),
        ("attributes", pairs(&subject.attributes)),
        ("counts", json!(subject.counts)),
        ("shortfall", json!(subject.shortfall)),
        ("hasServed", json!(subject.has_served)),
        ("phase", json!(subject.phase)),
        ("conditions", json!(subject.conditions)),
        ("faults", json!(subject.faults[..])),
        ("attempts", attempts(&subject.attempts)),
        ("pastActions", subject.past_actions.iter().map(past).collect()),
        ("verbs", json!(subject.verbs)),
        ("holds", subject.holds.iter().map(|hold| hold.name()).collect()),
        ("deletion", json!(subject.deletion)),
        ("expectedBy", json!(subject.expected_by)),
        ("gaps", subject.gaps.iter().map(|gap| (gap.fact, &*gap.message)).collect()),
        ("disks", spec.disks.iter().map(disk).collect()),
        ("machineType", json!(spec.machine_type)),
        ("zones", json!(spec.zones)),
        ("image", json!(spec.image)),
        ("versions", pairs(&spec.versions)),
        ("networks", pairs(&spec.networks)),
        ("bidPrice", json!(spec.bid_price)),
        ("marketPrice", json!(spec.market_price)),
        ("role", json!(spec.role)),
        ("exists", json!(subject.exists)),
        (
            "revisions",
            spec.revisions
                .iter()
                .map(
                    |revision| json!({"aspect": revision.aspect, "wanted": revision.wanted, "actual": revision.actual}),
                )
                .collect(),
        ),
        ("wantedSince", json!(spec.wanted_since)),
        ("expires", json!(spec.expires)),
        ("parent", json!(graph.parent(index).map(|parent| &graph[parent].name))),
        (
            "children",
            children.map(|kind| (kind.name(), names(&mut graph.children(index, kind).iter().copied()))).collect(),
        ),
        (
            "linked",
            subject
                .links
                .iter()
                .map(|link| (&*link.relation, names(&mut graph.linked(index, &link.relation))))
                .collect(),
        ),
        ("siblings", json!(graph.siblings(index).map(totals))),
        ("regions", graph.regions(&subject.provider).map(|(name, sums)| (name, totals(sums))).collect()),
    ];
    facts.into_iter().collect()
}

/// The name under which [`of`] has what a method of the contract gives.
pub fn key(method: &str) -> String {
    let mut words = method.split('_');
    let first = words.next().unwrap_or_default().to_owned();
    let key = words.fold(first, |key, word| key + &word[..1].to_uppercase() + &word[1..]);
    if matches!(method, "label" | "attribute" | "gap") { key + "s" } else { key }
}

/// A value on one line, without what is unknown or empty in it.
pub fn line(value: &Value) -> String {
    let nested = |value: &Value| if value.is_object() { format!("({})", line(value)) } else { line(value) };
    match value {
        Value::Null => "none".into(),
        Value::String(text) => text.clone(),
        _ if is_blank(value) => "none".into(),
        Value::Array(items) => items.iter().map(nested).collect::<Vec<_>>().join(", "),
        Value::Object(map) => {
            let known = map.iter().filter(|(_, value)| !is_blank(value));
            known.map(|(key, value)| format!("{key} {}", nested(value))).collect::<Vec<_>>().join(", ")
        }
        other => other.to_string(),
    }
}

pub fn is_blank(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.is_empty(),
        Value::Object(map) => map.values().all(is_blank),
        other => other.is_null() || other == "",
    }
}
