//! Reads serde types from a [`Field`], for the project's own formats.
//!
//! Values are read as leniently as `Field` reads them, and every error has its file, line, field and fix.
//!
//! - A struct refuses unknown keys. Give it `deny_unknown_fields` too, so that its schema says so.
//! - Null reads as an empty struct, map or list. Null and empty text read as `None`.
//! - `flatten` and `untagged` are not supported, since serde buffers their input and so loses its lines.

use std::fmt::Display;
use std::path::Path;

use serde::de::value::StrDeserializer;
use serde::de::{self, DeserializeOwned, DeserializeSeed, Visitor};

use crate::diagnostic::Diagnostic;
use crate::field::Field;
use crate::invalid::Invalid;
use crate::located::Place;

// serde has no way to ask for the following, so this crate's types ask for a newtype struct of such a name.
/// Visits a sequence, even if one item is written alone.
pub(crate) const ONE_OR_MANY: &str = "$unwedge::OneOrMany";
/// Visits none for null, a newtype struct for a mapping, and some for anything else.
pub(crate) const BY_SHAPE: &str = "$unwedge::ByShape";
/// Visits a newtype struct that holds the base folder and the text.
pub(crate) const FILE_PATH: &str = "$unwedge::FilePath";
/// Visits a sequence of the value's place and the value.
pub(crate) const LOCATED: &str = "$unwedge::Located";

impl Field<'_> {
    /// Reads a value that holds no paths.
    pub fn read<T: DeserializeOwned>(self) -> Result<T, Diagnostic> {
        self.read_in(Path::new(""))
    }

    /// Reads a value whose relative paths start at `base`.
    pub fn read_in<T: DeserializeOwned>(self, base: &Path) -> Result<T, Diagnostic> {
        T::deserialize(FieldDeserializer { field: self, base }).map_err(|error| error.locate(self))
    }
}

#[derive(Debug, thiserror::Error)]
enum Error {
    #[error("{0}")]
    Located(#[from] Diagnostic),
    #[error("{0}")]
    Unlocated(Invalid),
}

impl Error {
    fn locate(self, field: Field<'_>) -> Diagnostic {
        match self {
            Self::Located(diagnostic) => diagnostic,
            Self::Unlocated(invalid) => field.locate(invalid),
        }
    }
}

impl de::Error for Error {
    /// A message that is no [`Invalid`] is dropped, because serde's own messages quote the value.
    fn custom<T: Display>(message: T) -> Self {
        let unknown = || Invalid::new("has the wrong type", "compare it with what `unwedge schema` prints");
        Self::Unlocated(Invalid::within(&message).unwrap_or_else(unknown))
    }

    fn missing_field(key: &'static str) -> Self {
        Self::Unlocated(Invalid::missing(key))
    }
}

fn required<T>(value: Option<T>) -> Result<T, Error> {
    value.ok_or_else(|| Error::Unlocated(Invalid::blank()))
}

#[derive(Clone, Copy)]
struct FieldDeserializer<'a> {
    field: Field<'a>,
    base: &'a Path,
}

impl<'a> FieldDeserializer<'a> {
    fn visit_items<'de, V: Visitor<'de>>(self, items: Vec<Field<'a>>, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_seq(Items { rest: items.into_iter(), base: self.base })
    }

    fn visit_entries<'de, V: Visitor<'de>>(
        self,
        entries: Vec<(&'a str, Field<'a>)>,
        visitor: V,
    ) -> Result<V::Value, Error> {
        let entries = Entries { mapping: self, rest: entries.into_iter(), current: None };
        visitor.visit_map(entries).map_err(|error| error.locate(self.field).into())
    }
}

impl<'de> de::Deserializer<'de> for FieldDeserializer<'_> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.field.to_json().deserialize_any(visitor).map_err(de::Error::custom)
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_bool(required(self.field.flag()?)?)
    }

    fn deserialize_u32<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_u32(required(self.field.count()?)?)
    }

    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_str(required(self.field.text()?)?)
    }

    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.deserialize_str(visitor)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        if matches!(self.field.text(), Ok(None)) { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, name: &'static str, visitor: V) -> Result<V::Value, Error> {
        match name {
            ONE_OR_MANY => self.visit_items(self.field.one_or_more(), visitor),
            BY_SHAPE if !self.field.is_present() => visitor.visit_none(),
            BY_SHAPE if !self.field.is_map() => visitor.visit_some(self),
            FILE_PATH => {
                let parts = serde_json::json!([self.base.as_os_str(), required(self.field.text()?)?]);
                visitor.visit_newtype_struct(parts).map_err(de::Error::custom)
            }
            LOCATED => visitor.visit_seq(PlaceThenValue { place: Some(self.field.place()), value: Some(self) }),
            _ => visitor.visit_newtype_struct(self),
        }
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.visit_items(self.field.items()?.collect(), visitor)
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.visit_entries(self.field.entries()?, visitor)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _name: &'static str,
        keys: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        let mapping = self.field.only(keys)?;
        let written = keys.iter().filter(|key| mapping.has(key));
        self.visit_entries(written.map(|key| (*key, mapping.get(key))).collect(), visitor)
    }

    /// Reads a variant without fields, in any letter case.
    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _name: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        visitor.visit_enum(StrDeserializer::new(required(self.field.one_of(variants)?)?))
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_unit()
    }

    serde::forward_to_deserialize_any! {
        i8 i16 i32 i64 u8 u16 u64 f32 f64 char bytes byte_buf unit unit_struct tuple tuple_struct identifier
    }
}

struct Items<'a> {
    rest: std::vec::IntoIter<Field<'a>>,
    base: &'a Path,
}

impl<'de> de::SeqAccess<'de> for Items<'_> {
    type Error = Error;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, Error> {
        let Some(field) = self.rest.next() else { return Ok(None) };
        let item = seed.deserialize(FieldDeserializer { field, base: self.base });
        Ok(Some(item.map_err(|error| error.locate(field))?))
    }
}

struct PlaceThenValue<'a> {
    place: Option<Place>,
    value: Option<FieldDeserializer<'a>>,
}

impl<'de> de::SeqAccess<'de> for PlaceThenValue<'_> {
    type Error = Error;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, Error> {
        if let Some(place) = self.place.take() {
            return seed.deserialize(serde_json::json!(place)).map(Some).map_err(de::Error::custom);
        }
        self.value.take().map(|value| seed.deserialize(value)).transpose()
    }
}

struct Entries<'a> {
    mapping: FieldDeserializer<'a>,
    rest: std::vec::IntoIter<(&'a str, Field<'a>)>,
    current: Option<(&'a str, Field<'a>)>,
}

impl<'de> de::MapAccess<'de> for Entries<'_> {
    type Error = Error;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, Error> {
        self.current = self.rest.next();
        self.current.map(|(key, _)| seed.deserialize(StrDeserializer::new(key))).transpose()
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Error> {
        let (key, field) = required(self.current.take())?;
        seed.deserialize(FieldDeserializer { field, base: self.mapping.base }).map_err(|error| match error {
            Error::Unlocated(invalid) => Error::Unlocated(invalid.in_entry(key)),
            located => located,
        })
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use serde::Deserialize;

    use crate::{FilePath, InputText, Located, OneOrMany, documents, even_if_null, unless_null};

    #[derive(Debug, Deserialize)]
    struct Outer {
        count: Option<u32>,
        #[serde(default, deserialize_with = "even_if_null")]
        colours: Option<OneOrMany<Colour>>,
        #[serde(default, deserialize_with = "unless_null")]
        inner: Option<Inner>,
        letter: Option<char>,
        #[serde(default)]
        steps: Vec<Located<Step>>,
    }

    #[derive(Debug, Deserialize)]
    struct Step {
        name: Located<String>,
    }

    #[derive(Debug, Deserialize)]
    struct Inner {
        path: FilePath,
    }

    #[derive(Debug, PartialEq, Deserialize)]
    #[serde(rename_all = "lowercase")]
    enum Colour {
        Red,
    }

    fn read(text: &str) -> Result<Outer, crate::Diagnostic> {
        documents(&InputText::new("in", text), |document| document.read_in(Path::new("base"))).unwrap().remove(0)
    }

    #[test]
    fn values_are_read_as_leniently_as_a_field_reads_them() {
        let outer = read("{count: '3', colours: RED, inner: {path: a}, letter: ''}").unwrap();
        assert_eq!((outer.count, outer.letter), (Some(3), None));
        assert_eq!(outer.colours.unwrap().into_vec(), [Colour::Red]);
        assert_eq!(outer.inner.unwrap().path.resolve(), Path::new("base/a"));
        let outer = read("colours:\ninner:").unwrap();
        assert!(outer.colours.unwrap().is_empty() && outer.inner.is_none());
    }

    #[test]
    fn a_located_value_remembers_its_file_line_and_field() {
        let outer = read("steps:\n- name: a\n- name: b").unwrap();
        let second = &outer.steps[1];
        assert_eq!(second.place.to_string(), "in:3: steps[1]");
        assert_eq!(second.value.name.value, "b");
        assert_eq!(
            second.value.name.place.problem("is late", "hurry").to_string(),
            "in:3: steps[1].name: is late. Fix: hurry"
        );
    }

    #[test]
    fn an_error_has_its_line_field_and_fix_and_quotes_no_value() {
        for (text, wanted) in [
            ("count: 1\nconut: 2", "in:2: conut: is not a known field. Fix: did you mean `count`?"),
            ("colours:\n- red\n- hunter2", "in:3: colours[1]: is not a known value. Fix: use one of: red"),
            ("inner: {}", "in:1: inner.path: is missing. Fix: add `path`"),
            ("inner: {path: ''}", "in:1: inner.path: is missing. Fix: add `path`"),
            ("inner: ''", "in:1: inner: must be a mapping"),
            ("steps: [{name: ''}]", "in:1: steps[0].name: is missing. Fix: add `name`"),
            ("letter: hunter2", "in:1: letter: has the wrong type"),
        ] {
            let error = read(text).unwrap_err().to_string();
            assert!(error.starts_with(wanted) && !error.contains("hunter2"), "{error}");
        }
    }
}
