//! Describes the model's records once, for both the checker and the evaluator.

use std::sync::Arc;

use unwedge_sdk::{Moment, Subject, Time};

use super::evaluation::Node;

pub struct Record {
    pub name: &'static str,
    pub fields: &'static [Field],
}

impl Record {
    pub fn position(&self, name: &str) -> Option<usize> {
        self.fields.iter().position(|field| field.name == name)
    }

    pub fn field(&self, name: &str) -> Option<&Field> {
        self.fields.get(self.position(name)?)
    }

    pub fn names(&self) -> Vec<&'static str> {
        self.fields.iter().map(|field| field.name).collect()
    }
}

pub struct Field {
    pub name: &'static str,
    pub of: FieldType,
    pub absence: Absence,
    /// Whether a manifest has it before it is applied.
    pub is_spec: bool,
    /// How to ask the host for it. The fields of a record that arrives whole have none.
    pub fetch: Option<fn(&Subject) -> Fact>,
}

#[derive(Clone, Copy)]
pub enum FieldType {
    Bool,
    Int,
    Double,
    Text,
    Timestamp,
    Texts,
    Labels,
    /// A map of strings in which a missing key is an unknown fact.
    Facts,
    One(&'static Record),
    List(&'static Record),
    Map(&'static Record),
    Object,
}

/// What it means when a field has no value.
#[derive(Clone, Copy, PartialEq)]
pub enum Absence {
    /// There is no such thing.
    Known,
    /// It could not be observed.
    Unknown,
    /// It could not be observed, and `Subject::gap` may say why under this name. While it does, an empty list is
    /// unknown too.
    Gap(&'static str),
}

/// The value of a field.
#[derive(Clone)]
pub enum Fact {
    Absent,
    Bool(bool),
    Int(i64),
    Double(f64),
    Text(String),
    Time(Moment),
    List(Arc<[Fact]>),
    Map(Arc<[(String, Fact)]>),
    /// In the order of its record's fields.
    Fields(Arc<[Fact]>),
    Link(Arc<Node>),
    /// A record whose fields are fetched from the same subject.
    Fetched,
}

impl Fact {
    pub fn is_empty(&self) -> bool {
        match self {
            Self::List(items) => items.is_empty(),
            Self::Map(entries) => entries.is_empty(),
            _ => false,
        }
    }

    pub fn map<T: Into<Self>>(entries: Vec<(String, T)>) -> Self {
        Self::Map(entries.into_iter().map(|(key, value)| (key, value.into())).collect())
    }
}

macro_rules! facts_from {
    ($($value:ident: $type:ty => $fact:expr;)*) => {$(
        impl From<$type> for Fact {
            fn from($value: $type) -> Self {
                $fact
            }
        }
    )*};
}

facts_from! {
    value: bool => Self::Bool(value);
    count: u32 => Self::Int(count.into());
    count: u64 => Self::Int(count.try_into().unwrap_or(i64::MAX));
    number: f64 => Self::Double(number);
    text: String => Self::Text(text);
    text: &str => Self::Text(text.into());
    moment: Moment => Self::Time(moment);
    time: Time => Self::Time(Moment::reported(time));
    subject: Subject => Self::Link(Node::linked(subject));
}

impl<T: Into<Self>> From<Option<T>> for Fact {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Absent, Into::into)
    }
}

impl<T: Into<Self>> From<Vec<T>> for Fact {
    fn from(items: Vec<T>) -> Self {
        Self::List(items.into_iter().map(Into::into).collect())
    }
}

/// Defines a record that arrives whole, and how its Rust type becomes a fact. Whether it is part of a spec depends on
/// the field that leads to it.
macro_rules! record {
    ($record:ident, $label:literal, |$value:ident: $type:ty| {
        $($name:literal: $of:expr, $absence:expr => $fact:expr;)*
    }) => {
        pub static $record: Record = Record {
            name: $label,
            fields: &[$(Field { name: $name, of: $of, absence: $absence, is_spec: true, fetch: None }),*],
        };

        impl From<$type> for Fact {
            fn from($value: $type) -> Self {
                Self::Fields([$(Fact::from($fact)),*].into())
            }
        }
    };
}

/// Defines a record whose fields are each fetched from the host when they are read.
macro_rules! fetched_record {
    ($record:ident, $label:literal, |$subject:ident| {
        $($name:literal: $of:expr, $absence:expr, $is_spec:expr => $fact:expr;)*
    }) => {
        pub static $record: Record = Record {
            name: $label,
            fields: &[$(Field {
                name: $name,
                of: $of,
                absence: $absence,
                is_spec: $is_spec,
                fetch: Some(|$subject| {
                    let _ = $subject;
                    Fact::from($fact)
                }),
            }),*],
        };
    };
}

pub(super) use {fetched_record, record};
