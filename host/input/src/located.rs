//! A value that remembers where it was written, for an error that shows only later.

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::de::{self, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

use crate::deserialize::LOCATED;
use crate::diagnostic::Diagnostic;

/// Where a value was written.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Place {
    pub file: String,
    /// The line, counted from 1.
    pub line: u32,
    /// The path of the field. A whole document has none.
    pub field: Option<String>,
}

impl Place {
    /// A problem at this place.
    pub fn problem(&self, message: impl fmt::Display, fix: impl Into<String>) -> Diagnostic {
        Diagnostic { line: Some(self.line), field: self.field.clone(), ..Diagnostic::new(&self.file, message, fix) }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}:{}", self.file, self.line)?;
        match &self.field {
            Some(field) => write!(formatter, ": {field}"),
            None => Ok(()),
        }
    }
}

/// A value with its place. It is written as the value alone, and has that value's schema.
#[derive(Clone, Debug)]
pub struct Located<T> {
    pub value: T,
    pub place: Place,
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Located<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct LocatedVisitor<T>(PhantomData<T>);

        impl<'de, T: Deserialize<'de>> Visitor<'de> for LocatedVisitor<T> {
            type Value = Located<T>;

            fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                formatter.write_str("a place and a value")
            }

            fn visit_seq<A: SeqAccess<'de>>(self, mut parts: A) -> Result<Self::Value, A::Error> {
                let place = parts.next_element()?.ok_or_else(|| de::Error::invalid_length(0, &self))?;
                let value = parts.next_element()?.ok_or_else(|| de::Error::invalid_length(1, &self))?;
                Ok(Located { value, place })
            }
        }

        deserializer.deserialize_newtype_struct(LOCATED, LocatedVisitor(PhantomData))
    }
}

impl<T: JsonSchema> JsonSchema for Located<T> {
    fn schema_name() -> Cow<'static, str> {
        format!("Located{}", T::schema_name()).into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        generator.subschema_for::<T>()
    }
}
