//! A `match` as people write it, in a manifest, the ceiling, a sink or a silence.

use std::collections::BTreeMap;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;
use unwedge_input::{Invalid, OneOrMany, Scalar, even_if_null, known_word, unless_null};
use unwedge_model::{Kind, Match};

/// An exception has every key but `except`, since the schema of a CRD cannot refer to itself.
macro_rules! match_fields {
    ($name:ident { $($more:tt)* }) => {
        // A key that is written with no value is `Some`, because a ceiling and an exception have to refuse it.
        #[derive(Default, Deserialize, JsonSchema)]
        #[serde(default, rename_all = "camelCase", deny_unknown_fields)]
        pub struct $name {
            #[serde(deserialize_with = "even_if_null")]
            providers: Option<OneOrMany<Scalar>>,
            #[serde(deserialize_with = "even_if_null")]
            #[schemars(schema_with = "kinds_schema")]
            kinds: Option<OneOrMany<Scalar>>,
            #[serde(deserialize_with = "even_if_null")]
            object_kinds: Option<OneOrMany<Scalar>>,
            #[serde(deserialize_with = "even_if_null")]
            sources: Option<OneOrMany<Scalar>>,
            #[serde(deserialize_with = "even_if_null")]
            regions: Option<OneOrMany<Scalar>>,
            #[serde(deserialize_with = "even_if_null")]
            clusters: Option<OneOrMany<Scalar>>,
            #[serde(deserialize_with = "even_if_null")]
            namespaces: Option<OneOrMany<Scalar>>,
            #[serde(deserialize_with = "even_if_null")]
            #[schemars(with = "BTreeMap<String, Scalar>")]
            labels: Option<Pairs>,
            #[serde(deserialize_with = "even_if_null")]
            #[schemars(with = "BTreeMap<String, Scalar>")]
            annotations: Option<Pairs>,
            $($more)*
        }

        impl $name {
            /// A key that is null or an empty list.
            pub fn empty_key(&self) -> Option<&'static str> {
                let lists = [
                    ("providers", &self.providers),
                    ("kinds", &self.kinds),
                    ("objectKinds", &self.object_kinds),
                    ("sources", &self.sources),
                    ("regions", &self.regions),
                    ("clusters", &self.clusters),
                    ("namespaces", &self.namespaces),
                ];
                let maps = [("labels", &self.labels), ("annotations", &self.annotations)];
                let lists = lists.map(|(key, list)| (key, list.as_ref().is_some_and(OneOrMany::is_empty)));
                let maps = maps.map(|(key, map)| (key, matches!(map, Some(Pairs(None)))));
                lists.into_iter().chain(maps).find_map(|(key, is_empty)| is_empty.then_some(key))
            }

            /// A misspelt provider or kind would quietly match nothing, so it is refused.
            fn into_parts(self, providers: Option<&[&str]>) -> Result<Match, Invalid> {
                let kinds = Kind::ALL.map(Kind::name);
                Ok(Match {
                    providers: known_words(self.providers, providers).map_err(|invalid| invalid.under("providers"))?,
                    kinds: known_words(self.kinds, Some(&kinds)).map_err(|invalid| invalid.under("kinds"))?,
                    object_kinds: words(self.object_kinds),
                    sources: words(self.sources),
                    regions: words(self.regions),
                    clusters: words(self.clusters),
                    namespaces: words(self.namespaces),
                    labels: pairs(self.labels).map_err(|invalid| invalid.under("labels"))?,
                    annotations: pairs(self.annotations).map_err(|invalid| invalid.under("annotations"))?,
                    except: Vec::new(),
                })
            }
        }
    };
}

match_fields!(Exception {});
match_fields!(MatchFields { except: Vec<Exception>, });

#[derive(Deserialize)]
#[serde(transparent)]
struct Pairs(#[serde(deserialize_with = "unless_null")] Option<BTreeMap<String, Option<String>>>);

impl MatchFields {
    /// `providers` are the names that it may use.
    pub fn into_match(self, providers: &[&str]) -> Result<Match, Invalid> {
        self.read(Some(providers))
    }

    /// For a match that is read before the Mappings, which bring providers of their own.
    pub fn into_any_provider(self) -> Result<Match, Invalid> {
        self.read(None)
    }

    fn read(mut self, providers: Option<&[&str]>) -> Result<Match, Invalid> {
        let mut except = Vec::new();
        for (at, exception) in std::mem::take(&mut self.except).into_iter().enumerate() {
            except.push(exception.into_match(providers).map_err(|invalid| invalid.under(at).under("except"))?);
        }
        Ok(Match { except, ..self.into_parts(providers)? })
    }
}

impl Exception {
    fn into_match(self, providers: Option<&[&str]>) -> Result<Match, Invalid> {
        let empty = || Invalid::new("is empty, and so would leave out too much", "say what to leave out, or remove it");
        if let Some(key) = self.empty_key() {
            return Err(empty().under(key));
        }
        Some(self.into_parts(providers)?).filter(|parts| *parts != Match::default()).ok_or_else(empty)
    }
}

fn pairs(pairs: Option<Pairs>) -> Result<BTreeMap<String, String>, Invalid> {
    let mut all = BTreeMap::new();
    for (key, value) in pairs.and_then(|pairs| pairs.0).unwrap_or_default() {
        let value = value.unwrap_or_default();
        if value.starts_with('!') {
            return Err(Invalid::new("starts with `!`, which does not negate", "put it under `except`").under(&key));
        }
        all.insert(key, value);
    }
    Ok(all)
}

fn words(list: Option<OneOrMany<Scalar>>) -> Vec<String> {
    list.unwrap_or_default().into_words()
}

fn known_words(list: Option<OneOrMany<Scalar>>, known: Option<&[&str]>) -> Result<Vec<String>, Invalid> {
    let Some(known) = known else { return Ok(words(list)) };
    list.unwrap_or_default().try_map(|word| known_word(&word.0, known).map(str::to_owned))
}

fn kinds_schema(_: &mut SchemaGenerator) -> Schema {
    let names = Kind::ALL.map(Kind::name);
    json_schema!({"anyOf": [{"enum": names}, {"type": "array", "items": {"enum": names}}]})
}
