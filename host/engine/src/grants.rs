//! The `match`, `mode` and `allow` that a manifest and the config's ceiling both have.

use std::collections::BTreeMap;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;
use unwedge_guard::Mode;
use unwedge_input::{Invalid, OneOrMany, Scalar, even_if_null, known_word, unless_null};
use unwedge_model::{Kind, Match, Verb};

// A key that is written with no value is `Some`, because a ceiling has to refuse it.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct MatchFields {
    #[serde(deserialize_with = "even_if_null")]
    providers: Option<OneOrMany<Scalar>>,
    #[serde(deserialize_with = "even_if_null")]
    #[schemars(schema_with = "kinds_schema")]
    kinds: Option<OneOrMany<Scalar>>,
    #[serde(deserialize_with = "even_if_null")]
    regions: Option<OneOrMany<Scalar>>,
    #[serde(deserialize_with = "even_if_null")]
    clusters: Option<OneOrMany<Scalar>>,
    #[serde(deserialize_with = "even_if_null")]
    namespaces: Option<OneOrMany<Scalar>>,
    #[serde(deserialize_with = "even_if_null")]
    #[schemars(with = "BTreeMap<String, Scalar>")]
    labels: Option<Labels>,
}

#[derive(Deserialize)]
#[serde(transparent)]
struct Labels(#[serde(deserialize_with = "unless_null")] Option<BTreeMap<String, Option<String>>>);

impl MatchFields {
    /// A key that is null or an empty list.
    pub fn empty_key(&self) -> Option<&'static str> {
        let Self { providers, kinds, regions, clusters, namespaces, labels } = self;
        let lists = [
            ("providers", providers),
            ("kinds", kinds),
            ("regions", regions),
            ("clusters", clusters),
            ("namespaces", namespaces),
        ];
        for (key, list) in lists {
            if list.as_ref().is_some_and(OneOrMany::is_empty) {
                return Some(key);
            }
        }
        matches!(labels, Some(Labels(None))).then_some("labels")
    }

    /// A misspelt provider or kind would quietly match nothing, so it is refused.
    pub fn into_match(self, providers: &[&str]) -> Result<Match, Invalid> {
        let labels = self.labels.and_then(|labels| labels.0).unwrap_or_default();
        Ok(Match {
            providers: known_words(self.providers, providers).map_err(|invalid| invalid.under("providers"))?,
            kinds: known_words(self.kinds, &Kind::ALL.map(Kind::name)).map_err(|invalid| invalid.under("kinds"))?,
            regions: words(self.regions),
            clusters: words(self.clusters),
            namespaces: words(self.namespaces),
            labels: labels.into_iter().map(|(key, value)| (key, value.unwrap_or_default())).collect(),
        })
    }
}

fn words(list: Option<OneOrMany<Scalar>>) -> Vec<String> {
    list.unwrap_or_default().into_words()
}

fn known_words(list: Option<OneOrMany<Scalar>>, known: &[&str]) -> Result<Vec<String>, Invalid> {
    list.unwrap_or_default().try_map(|word| known_word(&word.0, known).map(str::to_owned))
}

/// The schema of a `mode`.
pub fn mode_schema(_: &mut SchemaGenerator) -> Schema {
    json_schema!({"enum": [Mode::Observe, Mode::Approve, Mode::Enforce]})
}

/// The schema of an `allow`.
pub fn verbs_schema(_: &mut SchemaGenerator) -> Schema {
    one_or_many_of(&Verb::ALL.map(Verb::name))
}

fn kinds_schema(_: &mut SchemaGenerator) -> Schema {
    one_or_many_of(&Kind::ALL.map(Kind::name))
}

fn one_or_many_of(names: &[&str]) -> Schema {
    json_schema!({"anyOf": [{"enum": names}, {"type": "array", "items": {"enum": names}}]})
}
