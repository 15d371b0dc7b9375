//! Parses a stream of JSON values.

use std::borrow::Cow;
use std::fmt;

use serde::de::{self, DeserializeSeed, MapAccess, SeqAccess, Visitor};

use crate::builder::DocumentBuilder;
use crate::diagnostic::Diagnostic;
use crate::node::Value;

pub(crate) enum Failure {
    Syntax(serde_json::Error),
    Refused(Diagnostic),
}

pub(crate) fn parse<'t>(text: &'t str, builder: DocumentBuilder<'t, '_>) -> Result<(), Failure> {
    let mut json = serde_json::Deserializer::from_str(text);
    let mut reader = Reader { builder, unread: text, refusal: None };
    // Read until the end is an error: asking `json.end()` after each value would count all lines each time.
    let error = loop {
        if let Err(error) = (&mut reader).deserialize(&mut json) {
            break error;
        }
    };
    match reader.refusal {
        Some(problem) => Err(Failure::Refused(problem)),
        None if error.is_eof() && reader.builder.is_idle() && text.trim_end().ends_with(['}', ']']) => Ok(()),
        None => Err(Failure::Syntax(error)),
    }
}

struct Reader<'t, 's> {
    builder: DocumentBuilder<'t, 's>,
    /// The text whose lines have not been counted yet. It starts at a line's end, so more keys on one line cost nothing.
    unread: &'t str,
    refusal: Option<Diagnostic>,
}

impl Reader<'_, '_> {
    /// serde_json gives no positions, but a key that it borrows points into the text.
    fn advance_to(&mut self, borrowed: &str) {
        let offset = borrowed.as_ptr().addr().wrapping_sub(self.unread.as_ptr().addr());
        if let Some((passed, unread)) = self.unread.split_at_checked(offset) {
            self.builder.line += passed.bytes().map(|byte| u32::from(byte == b'\n')).sum::<u32>();
            self.unread = &unread[memchr::memchr(b'\n', unread.as_bytes()).unwrap_or(unread.len())..];
        }
    }

    fn check<E: de::Error>(&mut self, step: Result<(), Diagnostic>) -> Result<(), E> {
        step.map_err(|problem| {
            self.refusal = Some(problem);
            E::custom("refused")
        })
    }
}

impl<'t> Reader<'t, '_> {
    fn scalar<E: de::Error>(&mut self, value: Value<'t>) -> Result<(), E> {
        let step = self.builder.scalar(value);
        self.check(step)
    }

    fn open<E: de::Error>(&mut self, value: Value<'t>) -> Result<(), E> {
        let step = self.builder.open(value);
        self.check(step)
    }

    fn close<E: de::Error>(&mut self) -> Result<(), E> {
        let step = self.builder.close();
        self.check(step)
    }
}

#[derive(serde::Deserialize)]
struct Key<'t>(#[serde(borrow)] Cow<'t, str>);

impl<'t> DeserializeSeed<'t> for &mut Reader<'t, '_> {
    type Value = ();

    fn deserialize<D: de::Deserializer<'t>>(self, json: D) -> Result<(), D::Error> {
        json.deserialize_any(self)
    }
}

impl<'t> Visitor<'t> for &mut Reader<'t, '_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a JSON value")
    }

    fn visit_unit<E: de::Error>(self) -> Result<(), E> {
        self.scalar(Value::Null)
    }

    fn visit_bool<E: de::Error>(self, value: bool) -> Result<(), E> {
        self.scalar(Value::Plain(if value { "true" } else { "false" }.into()))
    }

    fn visit_i64<E: de::Error>(self, value: i64) -> Result<(), E> {
        self.scalar(Value::Plain(value.to_string().into()))
    }

    fn visit_u64<E: de::Error>(self, value: u64) -> Result<(), E> {
        self.scalar(Value::Plain(value.to_string().into()))
    }

    fn visit_f64<E: de::Error>(self, value: f64) -> Result<(), E> {
        self.scalar(Value::Plain(value.to_string().into()))
    }

    fn visit_borrowed_str<E: de::Error>(self, value: &'t str) -> Result<(), E> {
        self.scalar(Value::Quoted(value.into()))
    }

    fn visit_str<E: de::Error>(self, value: &str) -> Result<(), E> {
        self.scalar(Value::Quoted(value.to_owned().into()))
    }

    fn visit_seq<A: SeqAccess<'t>>(self, mut items: A) -> Result<(), A::Error> {
        self.open(Value::List)?;
        while items.next_element_seed(&mut *self)?.is_some() {}
        self.close()
    }

    fn visit_map<A: MapAccess<'t>>(self, mut entries: A) -> Result<(), A::Error> {
        self.open(Value::Map)?;
        while let Some(Key(key)) = entries.next_key()? {
            self.advance_to(&key);
            if self.builder.is_unread(&key) {
                entries.next_value::<de::IgnoredAny>()?;
                continue;
            }
            let step = self.builder.key(key);
            self.check(step)?;
            entries.next_value_seed(&mut *self)?;
        }
        self.close()
    }
}
