//! The schemas of the `mode` and `allow` that a manifest and the config's ceiling both have.

use schemars::{Schema, SchemaGenerator, json_schema};
use unwedge_guard::Mode;
use unwedge_model::Verb;

/// The schema of a `mode`.
pub fn mode_schema(_: &mut SchemaGenerator) -> Schema {
    json_schema!({"enum": [Mode::Observe, Mode::Approve, Mode::Enforce]})
}

/// The schema of an `allow`.
pub fn verbs_schema(_: &mut SchemaGenerator) -> Schema {
    let names = Verb::ALL.map(Verb::name);
    json_schema!({"anyOf": [{"enum": names}, {"type": "array", "items": {"enum": names}}]})
}
