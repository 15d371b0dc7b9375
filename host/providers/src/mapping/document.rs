//! A `Mapping` as it is written. Doc comments on these types become descriptions in the Mapping CRD.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;
use unwedge_input::{ByShape, ManifestOf, Name, OneOrMany, even_if_null, unless_null};
use unwedge_model::Kind;

use super::described::kind_schema;
use super::expression::Expression;

/// A Mapping manifest, which turns the objects of some kinds into subjects.
pub type MappingDocument = ManifestOf<MappingSpec>;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct MappingSpec {
    pub(super) from: MappedType,
    /// What its subjects give as their provider
    pub(super) provider: Name,
    #[schemars(schema_with = "kind_schema")]
    pub(super) kind: Kind,
    /// Objects for which this is false are passed over
    pub(super) when: Option<Expression>,
    #[serde(default)]
    pub(super) facts: MappedFacts,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct MappedType {
    /// With `*` it stands for many groups, as in `*.upbound.io/*`
    pub api_version: Option<String>,
    /// With `*` it stands for many kinds
    pub kind: Option<String>,
    /// The plural, as `kubectl api-resources` prints it. Leave it out for many kinds
    pub resource: Option<String>,
    /// Takes the kinds in this category, such as `managed`
    pub category: Option<Name>,
    /// Paths such as `spec.forProvider`. A file shows no category, so there an object is in it if it has one of these
    #[serde(default)]
    pub has: OneOrMany<String>,
}

pub(super) type Expressions = BTreeMap<String, Option<Expression>>;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct MappedFacts {
    pub region: MappedFact,
    pub cluster: MappedFact,
    pub phase: MappedFact,
    #[serde(deserialize_with = "unless_null")]
    pub counts: Option<MappedCounts>,
    /// When the shortfall began
    pub since: MappedFact,
    #[serde(deserialize_with = "unless_null")]
    pub holds: Option<MappedHolds>,
    /// A list of Kubernetes conditions
    pub conditions: MappedFact,
    /// A message, {message, code, class, at}, or a list of either
    pub faults: MappedFact,
    #[serde(deserialize_with = "unless_null")]
    pub attributes: Option<Expressions>,
    #[serde(deserialize_with = "unless_null")]
    pub parent: Option<MappedParent>,
    #[serde(deserialize_with = "unless_null")]
    pub links: Option<Vec<MappedLink>>,
    /// What it shares with its successors, if not its name
    pub lineage: MappedFact,
    pub machine_type: MappedFact,
    pub image: MappedFact,
    pub zones: MappedFact,
    #[serde(deserialize_with = "unless_null")]
    pub versions: Option<Expressions>,
    #[serde(deserialize_with = "unless_null")]
    pub networks: Option<Expressions>,
    pub bid_price: MappedFact,
    pub market_price: MappedFact,
    pub disks: MappedFact,
    pub role: MappedFact,
    pub revisions: MappedFact,
    pub expires: MappedFact,
}

// A fact that one expression gives.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(from = "ByShape<Expression, Option<Expression>>")]
#[schemars(with = "Expression")]
pub(super) enum MappedFact {
    #[default]
    Absent,
    /// Empty text counts as an expression that gives nothing, so the subject gets a gap.
    Written(Option<Expression>),
}

impl From<ByShape<Expression, Option<Expression>>> for MappedFact {
    fn from(written: ByShape<Expression, Option<Expression>>) -> Self {
        match written {
            ByShape::Null => Self::Absent,
            ByShape::Mapping(expression) => Self::Written(Some(expression)),
            ByShape::Other(expression) => Self::Written(expression),
        }
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct MappedCounts {
    pub desired: Option<Expression>,
    pub granted: Option<Expression>,
    pub launched: Option<Expression>,
    pub registered: Option<Expression>,
    pub ready: Option<Expression>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct MappedHolds {
    pub paused: Option<Expression>,
    pub rollout: Option<Expression>,
    pub deleting: Option<Expression>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct MappedParent {
    #[schemars(schema_with = "kind_schema")]
    pub kind: Kind,
    pub name: Expression,
    // A key with no value names a subject that has no namespace.
    #[serde(default, deserialize_with = "even_if_null")]
    pub namespace: Option<Option<Expression>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct MappedLink {
    pub relation: Name,
    #[schemars(schema_with = "kind_schema")]
    pub kind: Kind,
    pub name: Expression,
    #[serde(default, deserialize_with = "even_if_null")]
    pub namespace: Option<Option<Expression>>,
}
