//! A `Test` as it is written. Doc comments on these types become descriptions in its schema.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;
use serde_json::{Map, Value};
use unwedge_engine::{mode_schema, verbs_schema};
use unwedge_guard::Mode;
use unwedge_input::{
    Invalid, Located, ManifestOf, OneOrMany, Scalar, WrittenTime, did_you_mean, even_if_null, known_word, unless_null,
};
use unwedge_model::{Verb, Verdict};
use unwedge_providers::{DescribedSpec, FACTS, Listed};

use super::test_config::TestConfig;

/// A test's name is any text, since it is no part of an id.
pub type TestDocument = ManifestOf<TestSpec, String>;

pub type JsonObject = Map<String, Value>;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct TestSpec {
    /// Paths from this file. By default, the folder that tests/ is in
    pub policies: OneOrMany<String>,
    /// Run only this one
    pub policy: Option<String>,
    /// Put over the manifest's
    pub settings: JsonObject,
    #[schemars(schema_with = "mode_schema")]
    pub mode: Option<Mode>,
    #[serde(deserialize_with = "even_if_null")]
    #[schemars(schema_with = "verbs_schema")]
    pub allow: Option<OneOrMany<Verb>>,
    pub config: TestConfig,
    /// The time of the snapshot, or the start of the timeline
    pub now: Option<WrittenTime>,
    pub listed: OneOrMany<ListedKind>,
    #[serde(deserialize_with = "even_if_null")]
    pub timeline: Option<Vec<WrittenStep>>,
    pub objects: Vec<Located<JsonObject>>,
    pub files: OneOrMany<Scalar>,
    pub subjects: Vec<Located<WrittenSubject>>,
    pub expect: Vec<Located<WrittenExpectation>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "String")]
pub struct ListedKind(pub Listed);

impl TryFrom<String> for ListedKind {
    type Error = Invalid;

    fn try_from(text: String) -> Result<Self, Invalid> {
        text.parse::<Listed>().map(Self).map_err(|error| Invalid::new("is not a kind to list", error.to_string()))
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WrittenStep {
    /// How long after the start, or a time
    pub at: Located<String>,
    #[serde(default)]
    pub delete: OneOrMany<Located<Scalar>>,
    pub source: Option<SourceChange>,
    #[serde(default)]
    pub objects: Vec<Located<JsonObject>>,
    #[serde(default)]
    pub files: OneOrMany<Scalar>,
    #[serde(default)]
    pub subjects: Vec<Located<WrittenSubject>>,
    #[serde(default)]
    pub expect: Vec<Located<WrittenExpectation>>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum SourceChange {
    Lost,
    Back,
}

/// The keys of a subject that go into the metadata of the object that describes it.
pub const SUBJECT_METADATA: [&str; 5] = ["name", "namespace", "uid", "labels", "created"];

// A subject stays JSON, since its times depend on its step, and the providers read it as they read a mapped object.
#[derive(Deserialize, JsonSchema)]
#[serde(try_from = "JsonObject")]
#[schemars(with = "SubjectSchema")]
pub struct WrittenSubject(pub JsonObject);

impl TryFrom<JsonObject> for WrittenSubject {
    type Error = Invalid;

    fn try_from(subject: JsonObject) -> Result<Self, Invalid> {
        let known = [&SUBJECT_METADATA[..], &["provider", "kind", "resource"], &FACTS].concat();
        match subject.keys().find(|key| !known.contains(&key.as_str())) {
            Some(key) => Err(Invalid::new("is not a known field", did_you_mean(key, &known)).under(key)),
            None => Ok(Self(subject)),
        }
    }
}

// A test may leave out the provider and the kind, so only the name is required.
#[derive(JsonSchema)]
#[schemars(deny_unknown_fields, extend("required" = ["name"]))]
#[allow(dead_code, reason = "only its schema is used")]
struct SubjectSchema {
    name: Scalar,
    namespace: String,
    uid: String,
    labels: BTreeMap<String, Scalar>,
    /// A time, or as in now-30m
    created: String,
    #[schemars(flatten)]
    spec: DescribedSpec,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WrittenExpectation {
    /// A name or an id
    pub subject: Scalar,
    pub policy: Option<String>,
    #[serde(default)]
    #[schemars(schema_with = "verdict_schema")]
    pub verdict: Option<ExpectedVerdict>,
    pub code: Option<String>,
    /// Text that the message has
    pub message: Option<OneOrMany<Scalar>>,
    // A key with no value expects a finding that has no start.
    #[serde(default, deserialize_with = "even_if_null")]
    #[schemars(with = "Option<String>")]
    pub since: Option<Value>,
    #[serde(default, deserialize_with = "unless_null")]
    pub evidence: Option<BTreeMap<String, Option<Scalar>>>,
    /// All that it proposes, each as VERB, VERB TARGET or suggest FIELD=VALUE
    // A key with no value expects no action.
    #[serde(default, deserialize_with = "even_if_null")]
    pub actions: Option<Option<OneOrMany<Scalar>>>,
    /// By verb: the plan's state, or all the reasons why it is refused
    #[serde(default, deserialize_with = "unless_null")]
    #[schemars(with = "BTreeMap<String, OneOrMany<Scalar>>")]
    pub guard: Option<IndexMap<String, OneOrMany<Scalar>>>,
    /// A part of what `unwedge explain -o json` gives as the subject
    #[serde(default, deserialize_with = "unless_null")]
    pub facts: Option<JsonObject>,
}

impl WrittenExpectation {
    /// Whether a key beside `subject` and `policy` has a value.
    pub fn checks_something(&self) -> bool {
        self.verdict.is_some()
            || self.code.is_some()
            || self.message.is_some()
            || self.since.as_ref().is_some_and(|since| !since.is_null())
            || self.evidence.is_some()
            || matches!(self.actions, Some(Some(_)))
            || self.guard.is_some()
            || self.facts.is_some()
    }
}

/// The name of a verdict, or `none`.
#[derive(Deserialize)]
#[serde(try_from = "String")]
pub struct ExpectedVerdict(pub String);

impl TryFrom<String> for ExpectedVerdict {
    type Error = Invalid;

    fn try_from(word: String) -> Result<Self, Invalid> {
        known_word(&word, &verdict_names()).map(|name| Self(name.into()))
    }
}

fn verdict_names() -> Vec<&'static str> {
    [&Verdict::ALL.map(Verdict::name)[..], &["none"]].concat()
}

fn verdict_schema(_: &mut SchemaGenerator) -> Schema {
    json_schema!({"enum": verdict_names()})
}
