//! JSON in one flat list, which takes two allocations where CEL's values take several for each key.

use std::fmt;

use serde::de::{Deserialize, DeserializeSeed, Deserializer, Error, MapAccess, SeqAccess, Visitor};

use crate::masked::MASK;

/// A list is followed by its items, and a map by its keys and values in turn.
#[derive(Clone, Copy)]
enum Token {
    Null,
    Bool(bool),
    Int(i64),
    Double(f64),
    Text { start: usize, end: usize },
    List { end: usize },
    Map { end: usize },
}

pub struct Document {
    tokens: Vec<Token>,
    texts: String,
    /// Whether the host has masked any of its values.
    pub has_mask: bool,
    /// Whether any of its texts may have to be escaped when it is written.
    pub has_escapes: bool,
}

#[derive(Clone, Copy)]
pub enum Json<'a> {
    Null,
    Bool(bool),
    Int(i64),
    Double(f64),
    Text(&'a str),
    List(Items<'a>),
    Map(Entries<'a>),
}

impl Document {
    pub fn root(&self) -> Json<'_> {
        Items { document: self, next: 0, end: self.tokens.len() }.next().unwrap_or(Json::Null)
    }
}

#[derive(Clone, Copy)]
pub struct Items<'a> {
    document: &'a Document,
    next: usize,
    end: usize,
}

impl<'a> Iterator for Items<'a> {
    type Item = Json<'a>;

    #[inline]
    fn next(&mut self) -> Option<Json<'a>> {
        if self.next >= self.end {
            return None;
        }
        let token = self.document.tokens[self.next];
        self.next += 1;
        let inner = *self;
        if let Token::List { end } | Token::Map { end } = token {
            self.next = end;
        }
        Some(match token {
            Token::Null => Json::Null,
            Token::Bool(value) => Json::Bool(value),
            Token::Int(value) => Json::Int(value),
            Token::Double(value) => Json::Double(value),
            Token::Text { start, end } => Json::Text(&self.document.texts[start..end]),
            Token::List { end } => Json::List(Items { end, ..inner }),
            Token::Map { end } => Json::Map(Entries(Items { end, ..inner })),
        })
    }
}

#[derive(Clone, Copy)]
pub struct Entries<'a>(Items<'a>);

impl<'a> Entries<'a> {
    pub fn get(self, key: &str) -> Option<Json<'a>> {
        let Items { document, mut next, end } = self.0;
        while next < end {
            if let Token::Text { start, end: stop } = document.tokens[next]
                && stop - start == key.len()
                && document.texts.as_bytes()[start..stop] == *key.as_bytes()
            {
                return Items { document, next: next + 1, end }.next();
            }
            next = match document.tokens[next + 1] {
                Token::List { end } | Token::Map { end } => end,
                _ => next + 2,
            };
        }
        None
    }
}

impl<'a> Iterator for Entries<'a> {
    type Item = (&'a str, Json<'a>);

    fn next(&mut self) -> Option<Self::Item> {
        let Json::Text(key) = self.0.next()? else { return None };
        Some((key, self.0.next()?))
    }
}

impl<'de> Deserialize<'de> for Document {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        // Room for most objects, once they are cut down to what the rules read.
        let mut document = Self {
            tokens: Vec::with_capacity(64),
            texts: String::with_capacity(512),
            has_mask: false,
            has_escapes: false,
        };
        deserializer.deserialize_any(Append(&mut document))?;
        Ok(document)
    }
}

struct Append<'a>(&'a mut Document);

impl Append<'_> {
    fn text<E>(self, text: &str) -> Result<(), E> {
        let start = self.0.texts.len();
        self.0.texts.push_str(text);
        self.0.has_mask |= text == MASK;
        self.token(Token::Text { start, end: start + text.len() })
    }

    fn token<E>(self, token: Token) -> Result<(), E> {
        self.0.tokens.push(token);
        Ok(())
    }
}

impl<'de> DeserializeSeed<'de> for Append<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Append<'_> {
    type Value = ();

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("JSON")
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        self.token(Token::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<(), E> {
        self.token(Token::Bool(value))
    }

    fn visit_i64<E>(self, value: i64) -> Result<(), E> {
        self.token(Token::Int(value))
    }

    fn visit_u64<E>(self, value: u64) -> Result<(), E> {
        self.token(i64::try_from(value).map_or(Token::Double(value as f64), Token::Int))
    }

    fn visit_f64<E>(self, value: f64) -> Result<(), E> {
        self.token(Token::Double(value))
    }

    /// The parser lends a text from its input unless it has an escape.
    fn visit_str<E: Error>(self, text: &str) -> Result<(), E> {
        self.0.has_escapes = true;
        self.text(text)
    }

    fn visit_borrowed_str<E: Error>(self, text: &'de str) -> Result<(), E> {
        self.text(text)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        let at = self.0.tokens.len();
        self.0.tokens.push(Token::Null);
        while items.next_element_seed(Append(self.0))?.is_some() {}
        self.0.tokens[at] = Token::List { end: self.0.tokens.len() };
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<(), A::Error> {
        let at = self.0.tokens.len();
        self.0.tokens.push(Token::Null);
        while entries.next_key_seed(Append(self.0))?.is_some() {
            entries.next_value_seed(Append(self.0))?;
        }
        self.0.tokens[at] = Token::Map { end: self.0.tokens.len() };
        Ok(())
    }
}
