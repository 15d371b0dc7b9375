//! Value types that the config and the manifests share.

use std::borrow::Cow;
use std::ffi::OsString;
use std::fmt;
use std::marker::PhantomData;
use std::path::PathBuf;
use std::time::Duration;

use jiff::Timestamp;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::value::SeqAccessDeserializer;
use serde::de::{self, IgnoredAny, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

use crate::deserialize::{BY_SHAPE, FILE_PATH, ONE_OR_MANY};
use crate::diagnostic::did_you_mean;
use crate::field::{PRICE_FORMAT, parse_price};
use crate::invalid::Invalid;
use crate::time::{TIME_FORMAT, parse_time};

/// Text that may also be written as a number or a truth value.
#[derive(Clone, Debug, Deserialize)]
#[serde(transparent)]
pub struct Scalar(pub String);

impl JsonSchema for Scalar {
    fn schema_name() -> Cow<'static, str> {
        "Scalar".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": ["string", "number", "boolean"]})
    }
}

/// Whether a name can be a part of an id or a label.
pub fn is_plain_name(name: &str) -> bool {
    !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._".contains(&byte))
}

/// A name of letters, digits, `-`, `.` and `_`.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "String")]
pub struct Name(pub String);

impl TryFrom<String> for Name {
    type Error = Invalid;

    fn try_from(text: String) -> Result<Self, Invalid> {
        if !is_plain_name(&text) {
            return Err(Invalid::new("is not a valid name", "use letters, digits, `-`, `.` and `_`"));
        }
        Ok(Self(text))
    }
}

/// A duration with a unit, as in 90s, 25m or 1h30m.
#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "String")]
pub struct AnyDuration(pub Duration);

impl TryFrom<String> for AnyDuration {
    type Error = Invalid;

    fn try_from(text: String) -> Result<Self, Invalid> {
        let duration = humantime::parse_duration(&text.to_lowercase());
        duration
            .map(Self)
            .map_err(|_| Invalid::new("must be a duration", "write it with a unit, as in 90s, 25m or 1h30m"))
    }
}

/// A duration from 50ms to 365d, with a unit, as in 90s, 25m or 1h30m.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(try_from = "AnyDuration")]
#[schemars(with = "String")]
pub struct BoundedDuration(pub Duration);

impl TryFrom<AnyDuration> for BoundedDuration {
    type Error = Invalid;

    fn try_from(AnyDuration(duration): AnyDuration) -> Result<Self, Invalid> {
        // Zero would turn a limit off or a retry into a busy loop, and a very long wait would overflow a timer.
        if !(Duration::from_millis(50)..=Duration::from_hours(365 * 24)).contains(&duration) {
            return Err(Invalid::new("must be from 50ms to 365d", "write a length such as 30s"));
        }
        Ok(Self(duration))
    }
}

/// A time with its offset, as in 2026-08-22T01:20:00Z.
#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "String")]
pub struct WrittenTime(Timestamp);

impl WrittenTime {
    /// Go writes a time that was never set as the year 1, which gives `None`.
    pub fn if_set(self) -> Option<Timestamp> {
        Some(self.0).filter(|time| *time > Timestamp::UNIX_EPOCH)
    }
}

impl TryFrom<String> for WrittenTime {
    type Error = Invalid;

    fn try_from(text: String) -> Result<Self, Invalid> {
        parse_time(&text).map(Self).ok_or_else(|| Invalid::new("must be a time", TIME_FORMAT))
    }
}

/// An amount of money, with or without `$`.
#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "Scalar")]
pub struct Price(pub f64);

impl TryFrom<String> for Price {
    type Error = Invalid;

    fn try_from(text: String) -> Result<Self, Invalid> {
        parse_price(&text).map(Self).ok_or_else(|| Invalid::new("must be a price", PRICE_FORMAT))
    }
}

/// The value that was written, without its wrapper, or else a default.
pub trait OrDefault<T> {
    fn or_default_to(self, default: T) -> T;
}

impl OrDefault<Duration> for Option<AnyDuration> {
    fn or_default_to(self, default: Duration) -> Duration {
        self.map_or(default, |written| written.0)
    }
}

impl OrDefault<Duration> for Option<BoundedDuration> {
    fn or_default_to(self, default: Duration) -> Duration {
        self.map_or(default, |written| written.0)
    }
}

/// A path, which starts at the folder of the file that names it.
#[derive(Clone, Debug, PartialEq, Eq, JsonSchema)]
#[schemars(with = "String")]
pub struct FilePath {
    base: PathBuf,
    written: String,
}

impl FilePath {
    pub fn resolve(&self) -> PathBuf {
        self.base.join(&self.written)
    }

    pub fn as_written(&self) -> &str {
        &self.written
    }
}

impl<'de> Deserialize<'de> for FilePath {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct PathVisitor;

        impl<'de> Visitor<'de> for PathVisitor {
            type Value = FilePath;

            fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                formatter.write_str("a path")
            }

            fn visit_newtype_struct<D: Deserializer<'de>>(self, parts: D) -> Result<FilePath, D::Error> {
                let (base, written) = <(OsString, String)>::deserialize(parts)?;
                Ok(FilePath { base: base.into(), written })
            }
        }

        deserializer.deserialize_newtype_struct(FILE_PATH, PathVisitor)
    }
}

/// A list, or one item alone. Blank items are passed over, but keep their index for errors.
#[derive(Clone, Debug, PartialEq)]
pub struct OneOrMany<T>(Vec<Option<T>>);

impl<T> OneOrMany<T> {
    /// Whether it is null or `[]`.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = &T> {
        self.0.iter().flatten()
    }

    pub fn into_vec(self) -> Vec<T> {
        self.0.into_iter().flatten().collect()
    }

    /// Converts each item, and puts an error at the item that caused it.
    pub fn try_map<U>(self, convert: impl Fn(T) -> Result<U, Invalid>) -> Result<Vec<U>, Invalid> {
        let mut converted = Vec::new();
        for (index, item) in self.0.into_iter().enumerate() {
            if let Some(item) = item {
                converted.push(convert(item).map_err(|invalid| invalid.under(index))?);
            }
        }
        Ok(converted)
    }
}

impl OneOrMany<Scalar> {
    pub fn into_words(self) -> Vec<String> {
        self.0.into_iter().flatten().map(|word| word.0).collect()
    }
}

impl<T> Default for OneOrMany<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for OneOrMany<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct ItemsVisitor<T>(PhantomData<T>);

        impl<'de, T: Deserialize<'de>> Visitor<'de> for ItemsVisitor<T> {
            type Value = OneOrMany<T>;

            fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                formatter.write_str("a list, or one item")
            }

            fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Self::Value, A::Error> {
                Vec::deserialize(SeqAccessDeserializer::new(items)).map(OneOrMany)
            }
        }

        deserializer.deserialize_newtype_struct(ONE_OR_MANY, ItemsVisitor(PhantomData))
    }
}

impl<T: JsonSchema> JsonSchema for OneOrMany<T> {
    fn schema_name() -> Cow<'static, str> {
        format!("OneOrMany{}", T::schema_name()).into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let item = generator.subschema_for::<T>();
        json_schema!({"anyOf": [item, {"type": "array", "items": item}]})
    }
}

/// A value whose type depends on how it is written. This stands in for `#[serde(untagged)]`.
pub enum ByShape<M, O> {
    Null,
    Mapping(M),
    Other(O),
}

impl<'de, M: Deserialize<'de>, O: Deserialize<'de>> Deserialize<'de> for ByShape<M, O> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct ShapeVisitor<M, O>(PhantomData<(M, O)>);

        impl<'de, M: Deserialize<'de>, O: Deserialize<'de>> Visitor<'de> for ShapeVisitor<M, O> {
            type Value = ByShape<M, O>;

            fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                formatter.write_str("any value")
            }

            fn visit_none<E: de::Error>(self) -> Result<Self::Value, E> {
                Ok(ByShape::Null)
            }

            fn visit_newtype_struct<D: Deserializer<'de>>(self, mapping: D) -> Result<Self::Value, D::Error> {
                M::deserialize(mapping).map(ByShape::Mapping)
            }

            fn visit_some<D: Deserializer<'de>>(self, other: D) -> Result<Self::Value, D::Error> {
                O::deserialize(other).map(ByShape::Other)
            }
        }

        deserializer.deserialize_newtype_struct(BY_SHAPE, ShapeVisitor(PhantomData))
    }
}

impl<M: JsonSchema, O: JsonSchema> JsonSchema for ByShape<M, O> {
    fn schema_name() -> Cow<'static, str> {
        format!("{}Or{}", O::schema_name(), M::schema_name()).into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        json_schema!({"anyOf": [generator.subschema_for::<O>(), generator.subschema_for::<M>()]})
    }
}

/// For `deserialize_with` on an optional mapping. Only null is `None`, so `token: ""` is an error and not "no token".
pub fn unless_null<'de, D: Deserializer<'de>, T: Deserialize<'de>>(deserializer: D) -> Result<Option<T>, D::Error> {
    match ByShape::<T, T>::deserialize(deserializer)? {
        ByShape::Null => Ok(None),
        ByShape::Mapping(value) | ByShape::Other(value) => Ok(Some(value)),
    }
}

/// For `deserialize_with` on a key that counts even if it is null. `allow:` with nothing below it allows nothing.
pub fn even_if_null<'de, D: Deserializer<'de>, T: Deserialize<'de>>(deserializer: D) -> Result<Option<T>, D::Error> {
    T::deserialize(deserializer).map(Some)
}

/// The one of `known` that a word means, in any letter case.
pub fn known_word<'k>(word: &str, known: &[&'k str]) -> Result<&'k str, Invalid> {
    let found = known.iter().find(|known| known.eq_ignore_ascii_case(word));
    found.copied().ok_or_else(|| Invalid::new("is not a known value", did_you_mean(word, known)))
}

/// The only one of `chosen`, for a mapping that must have exactly one of `keys`.
pub fn exactly_one_kind<T>(chosen: impl IntoIterator<Item = Option<T>>, keys: &[&str]) -> Result<T, Invalid> {
    let mut chosen = chosen.into_iter().flatten();
    match (chosen.next(), chosen.next()) {
        (Some(only), None) => Ok(only),
        _ => Err(Invalid::new("must be of exactly one kind", format!("give it one of: {}", keys.join(", ")))),
    }
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Metadata<N = Name> {
    pub name: N,
    #[serde(default)]
    #[schemars(with = "String")]
    pub namespace: IgnoredAny,
    #[serde(default)]
    #[schemars(with = "serde_json::Map<String, serde_json::Value>")]
    pub labels: IgnoredAny,
    #[serde(default)]
    #[schemars(with = "serde_json::Map<String, serde_json::Value>")]
    pub annotations: IgnoredAny,
}
