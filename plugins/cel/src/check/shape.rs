//! What the checker knows of a value.

use std::fmt;

use super::reads::ObjectPath;
use crate::model::{FieldType, Record};

#[derive(Clone)]
pub enum Shape {
    /// Any value that holds no record and no undeclared part of an object.
    Dyn,
    /// What an empty list holds.
    Nothing,
    /// By the name that its type has at run time.
    Scalar(&'static str),
    List(Box<Shape>),
    Map(Box<Shape>),
    /// A map of strings in which a missing key is an unknown fact.
    Facts,
    Optional(Box<Shape>),
    Record(&'static Record),
    /// Any value, which may be the one at any of these paths or an item of a list there.
    Object(Vec<ObjectPath>),
}

pub const BOOL: Shape = Shape::Scalar("bool");
pub const BYTES: Shape = Shape::Scalar("bytes");
pub const DOUBLE: Shape = Shape::Scalar("double");
pub const DURATION: Shape = Shape::Scalar("google.protobuf.Duration");
pub const INT: Shape = Shape::Scalar("int");
pub const NULL: Shape = Shape::Scalar("null_type");
pub const STRING: Shape = Shape::Scalar("string");
pub const TIMESTAMP: Shape = Shape::Scalar("google.protobuf.Timestamp");
pub const TYPE: Shape = Shape::Scalar("type");
pub const UINT: Shape = Shape::Scalar("uint");

impl Shape {
    pub fn of(field: FieldType, is_linked: bool) -> Self {
        match field {
            FieldType::Bool => BOOL,
            FieldType::Int => INT,
            FieldType::Double => DOUBLE,
            FieldType::Text => STRING,
            FieldType::Timestamp => TIMESTAMP,
            FieldType::Texts => STRING.list(),
            FieldType::Labels => STRING.map(),
            FieldType::Facts => Self::Facts,
            FieldType::One(record) => Self::Record(record),
            FieldType::List(record) => Self::Record(record).list(),
            FieldType::Map(record) => Self::Record(record).map(),
            FieldType::Object => Self::Object(vec![ObjectPath { keys: Vec::new(), is_linked }]),
        }
    }

    pub fn list(self) -> Self {
        Self::List(self.into())
    }

    pub fn map(self) -> Self {
        Self::Map(self.into())
    }

    pub fn optional(self) -> Self {
        Self::Optional(self.into())
    }

    /// The name of its type at run time, if that is known.
    pub fn type_name(&self) -> Option<&'static str> {
        match self {
            Self::Dyn | Self::Nothing | Self::Object(_) => None,
            Self::Scalar(name) => Some(name),
            Self::List(_) => Some("list"),
            Self::Map(_) | Self::Facts => Some("map"),
            Self::Optional(_) => Some("optional_type"),
            Self::Record(record) => Some(record.name),
        }
    }

    pub fn is(&self, other: &Self) -> bool {
        self.type_name() == other.type_name()
    }

    pub fn may_be(&self, other: &Self) -> bool {
        self.type_name().is_none() || self.is(other)
    }

    pub fn is_number(&self) -> bool {
        self.is(&INT) || self.is(&UINT) || self.is(&DOUBLE)
    }

    /// What is left within all lists, maps and optionals.
    pub fn innermost(&self) -> &Self {
        match self {
            Self::List(inner) | Self::Map(inner) | Self::Optional(inner) => inner.innermost(),
            other => other,
        }
    }

    /// Whether `==` could be true. An object holds only what JSON can.
    pub fn may_equal(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::List(one), Self::List(other)) | (Self::Optional(one), Self::Optional(other)) => one.may_equal(other),
            (Self::Object(_), known) | (known, Self::Object(_)) => {
                let is_json = known.is_number() || [STRING, BOOL, NULL].iter().any(|scalar| known.is(scalar));
                is_json || !matches!(known, Self::Scalar(_) | Self::Optional(_))
            }
            _ => self.may_be(other) || other.may_be(self) || (self.is_number() && other.is_number()),
        }
    }
}

/// A type's name as a user would write it.
pub fn plain(type_name: &str) -> String {
    type_name.rsplit('.').next().unwrap_or_default().trim_end_matches("_type").to_ascii_lowercase()
}

impl fmt::Display for Shape {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::List(inner) => write!(out, "list({inner})"),
            Self::Optional(inner) => write!(out, "optional({inner})"),
            Self::Record(record) => out.write_str(record.name),
            other => out.write_str(&plain(other.type_name().unwrap_or("dyn"))),
        }
    }
}
