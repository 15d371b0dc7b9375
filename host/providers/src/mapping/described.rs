//! The `spec` of an object that describes a subject. A Mapping makes one of an object, and a test writes one by hand.

use std::collections::BTreeMap;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Map, Value};
use unwedge_input::{ByShape, Name, OneOrMany, Price, Scalar, WrittenTime, even_if_null, unless_null};
use unwedge_model::Kind;

/// What a mapping or a test can say of a subject.
pub const FACTS: [&str; 23] = [
    "region",
    "cluster",
    "phase",
    "counts",
    "since",
    "holds",
    "conditions",
    "faults",
    "attributes",
    "parent",
    "links",
    "lineage",
    "machineType",
    "image",
    "zones",
    "versions",
    "networks",
    "bidPrice",
    "marketPrice",
    "disks",
    "role",
    "revisions",
    "expires",
];

pub(super) type Scalars = BTreeMap<String, Option<Scalar>>;

/// A subject in the model's own words.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct DescribedSpec {
    pub(super) provider: Name,
    #[schemars(schema_with = "kind_schema")]
    pub(super) kind: Kind,
    pub(super) resource: Option<String>,
    // A Mapping of many kinds sets it, since two of them can have objects of one name.
    #[schemars(skip)]
    pub(super) object_kind: Option<String>,
    #[schemars(skip)]
    pub(super) added_by: Option<String>,
    pub(super) region: Option<String>,
    pub(super) cluster: Option<String>,
    pub(super) phase: Option<String>,
    #[serde(default, deserialize_with = "even_if_null")]
    pub(super) counts: Option<DescribedCounts>,
    /// When its shortfall began: a time, or as in now-30m
    pub(super) since: Option<WrittenTime>,
    #[serde(default)]
    pub(super) holds: OneOrMany<DescribedHold>,
    // These are an object's own, so they are read as every adapter reads them.
    #[serde(default, rename = "conditions")]
    #[schemars(with = "Vec<Map<String, Value>>")]
    _conditions: IgnoredAny,
    #[serde(default)]
    pub(super) faults: OneOrMany<ByShape<DescribedFault, String>>,
    #[serde(default)]
    pub(super) attributes: Scalars,
    #[serde(default, deserialize_with = "unless_null")]
    pub(super) parent: Option<DescribedParent>,
    #[serde(default)]
    pub(super) links: Vec<DescribedLink>,
    pub(super) lineage: Option<String>,
    pub(super) machine_type: Option<String>,
    pub(super) image: Option<String>,
    #[serde(default)]
    pub(super) zones: OneOrMany<Scalar>,
    #[serde(default)]
    pub(super) versions: Scalars,
    #[serde(default)]
    pub(super) networks: Scalars,
    pub(super) bid_price: Option<Price>,
    pub(super) market_price: Option<Price>,
    #[serde(default)]
    pub(super) disks: Vec<DescribedDisk>,
    pub(super) role: Option<String>,
    #[serde(default, deserialize_with = "even_if_null")]
    pub(super) revisions: Option<Vec<DescribedRevision>>,
    pub(super) expires: Option<WrittenTime>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct DescribedCounts {
    pub desired: Option<u32>,
    // A key with no value says that the count is unknown.
    #[serde(default, deserialize_with = "even_if_null")]
    pub granted: Option<Option<u32>>,
    pub launched: Option<u32>,
    pub registered: Option<u32>,
    pub ready: Option<u32>,
}

#[derive(PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(super) enum DescribedHold {
    Paused,
    Rollout,
    Deleting,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct DescribedFault {
    pub message: Option<String>,
    pub code: Option<Scalar>,
    pub class: Option<String>,
    pub at: Option<WrittenTime>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct DescribedParent {
    #[schemars(schema_with = "kind_schema")]
    pub kind: Kind,
    // A key with no value names a subject that has no namespace.
    #[serde(default, deserialize_with = "even_if_null")]
    pub namespace: Option<Option<String>>,
    #[serde(default)]
    pub name: OneOrMany<Scalar>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct DescribedLink {
    pub relation: Name,
    #[schemars(schema_with = "kind_schema")]
    pub kind: Kind,
    #[serde(default, deserialize_with = "even_if_null")]
    pub namespace: Option<Option<String>>,
    #[serde(default)]
    pub name: OneOrMany<Scalar>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct DescribedDisk {
    pub role: Option<String>,
    pub class: Option<String>,
    pub size: Option<u32>,
    pub field: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct DescribedRevision {
    pub aspect: Option<String>,
    pub wanted: Option<Scalar>,
    pub actual: Option<Scalar>,
}

pub(super) fn kind_schema(_: &mut SchemaGenerator) -> Schema {
    json_schema!({"enum": Kind::ALL.map(Kind::name)})
}
