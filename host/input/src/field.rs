use std::fmt::{Display, Write};
use std::time::Duration;

use jiff::Timestamp;

use crate::diagnostic::{Diagnostic, did_you_mean};
use crate::located::Place;
use crate::node::{Node, Use, Value, children};
use crate::text::InputText;
use crate::time::{TIME_FORMAT, parse_time};

/// A place in a document. Stepping never fails; reading a value says what went wrong on the way.
///
/// Absent, null and empty text all read as `None`. Numbers and truth values may be quoted.
#[derive(Clone, Copy)]
pub struct Field<'a> {
    source: &'a InputText,
    nodes: &'a [Node<'a>],
    /// The node itself, or the last one that exists on the way to it.
    at: usize,
    reach: Reach,
    /// Whether reading it leaves a mark for [`Field::excerpt`].
    marks: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Reach {
    Found,
    Absent,
    /// A key was asked of something that is no mapping.
    Blocked,
}

type Read<T> = Result<Option<T>, Diagnostic>;

impl<'a> Field<'a> {
    pub(crate) fn new(source: &'a InputText, nodes: &'a [Node<'a>]) -> Self {
        Self { source, nodes, at: 0, reach: Reach::Found, marks: true }
    }

    /// The same field, for reading a value that must stay out of [`Field::excerpt`].
    pub fn untracked(self) -> Self {
        Self { marks: false, ..self }
    }

    fn mark(self, used: Use) -> Self {
        let mark = &self.nodes[self.at].used;
        if self.marks && self.reach == Reach::Found && mark.get() < used {
            mark.set(used);
        }
        self
    }

    /// As much of it as has been read, so that reading the excerpt gives the same. A key that was only seen to be
    /// there keeps no value.
    pub fn excerpt(self) -> serde_json::Value {
        let was_reached = |field: &Self| field.nodes[field.at].used.get() > Use::Nothing;
        match self.value() {
            Value::Map => {
                let entries = self.untracked().entries().unwrap_or_default().into_iter();
                entries.filter(|(_, field)| was_reached(field)).map(|(key, field)| (key, field.excerpt())).collect()
            }
            Value::List => self.children().filter(was_reached).map(|item| item.excerpt()).collect(),
            _ if self.nodes[self.at].used.get() < Use::Value => serde_json::Value::Null,
            Value::Plain(text) if text.parse::<u32>().is_ok() || text.parse::<bool>().is_ok() => self.to_json(),
            Value::Plain(text) | Value::Quoted(text) => (**text).into(),
            Value::Null => serde_json::Value::Null,
        }
    }

    /// The same field, as the root from which the paths in diagnostics start.
    pub(crate) fn as_root(self) -> Self {
        Self { nodes: &self.nodes[self.at..], at: 0, ..self }
    }

    fn value(&self) -> &'a Value<'a> {
        if self.reach == Reach::Found { &self.nodes[self.at].value } else { &Value::Null }
    }

    fn key(&self) -> &'a str {
        &self.nodes[self.at].key
    }

    fn children(self) -> impl Iterator<Item = Self> {
        children(self.nodes, self.at).take_while(move |_| self.reach == Reach::Found).map(move |at| Self { at, ..self })
    }

    /// The mappings that a YAML `<<` merges into this one.
    fn merged(self) -> impl Iterator<Item = Self> {
        let merges = self.children().filter(|child| child.key() == "<<");
        merges.flat_map(|merge| merge.children().filter(move |_| merge.is_list()).chain([merge])).filter(Self::is_map)
    }

    fn find(self, key: &str) -> Option<Self> {
        let mut other_case = None;
        let mut has_merges = false;
        for at in children(self.nodes, self.at) {
            match &*self.nodes[at].key {
                name if name.len() != key.len() => has_merges |= name == "<<",
                name if name == key => return Some(Self { at, ..self }),
                name if name.eq_ignore_ascii_case(key) => other_case = Some(Self { at, ..self }),
                name => has_merges |= name == "<<",
            }
        }
        if other_case.is_none() && has_merges {
            return self.merged().find_map(|map| map.find(key));
        }
        other_case
    }

    /// Steps to a key. As in Go, whose programs wrote most inputs, another letter case will do.
    pub fn get(self, key: &str) -> Self {
        match (self.reach, self.value()) {
            (Reach::Found, Value::Map) => {
                self.find(key).map_or(Self { reach: Reach::Absent, ..self }, |field| field.mark(Use::Presence))
            }
            (Reach::Found, Value::Null) => Self { reach: Reach::Absent, ..self },
            (Reach::Found, _) => Self { reach: Reach::Blocked, ..self },
            _ => self,
        }
    }

    /// This field if it has a value, else the other.
    pub fn or(self, other: Self) -> Self {
        if matches!(self.text(), Ok(None)) { other } else { self }
    }

    /// Whether the key is written, if only with null.
    pub fn has(self, key: &str) -> bool {
        self.get(key).reach == Reach::Found
    }

    /// Whether it is there and not null.
    pub fn is_present(&self) -> bool {
        !matches!(self.value(), Value::Null)
    }

    /// Whether it is text for certain, whatever it spells.
    pub fn is_quoted(&self) -> bool {
        matches!(self.value(), Value::Quoted(_))
    }

    pub fn is_map(&self) -> bool {
        matches!(self.value(), Value::Map)
    }

    pub fn is_list(&self) -> bool {
        matches!(self.value(), Value::List)
    }

    /// The items of a list.
    pub fn items(self) -> Result<impl Iterator<Item = Self>, Diagnostic> {
        self.expect(self.is_list(), "a list", "write each item on its own line after `- `, or as [a, b]")?;
        Ok(self.children().map(|item| item.mark(Use::Presence)))
    }

    /// The keys and values of a mapping.
    pub fn entries(self) -> Result<Vec<(&'a str, Self)>, Diagnostic> {
        self.expect(self.is_map(), "a mapping", MAPPING)?;
        let mut entries: Vec<_> = self.children().map(|child| (child.key(), child.mark(Use::Presence))).collect();
        entries.retain(|(key, _)| *key != "<<");
        for map in self.merged() {
            let own: std::collections::HashSet<_> = entries.iter().map(|(key, _)| *key).collect();
            entries.extend(map.entries()?.into_iter().filter(|(key, _)| !own.contains(key)));
        }
        Ok(entries)
    }

    /// Refuses any key but these. For the project's own formats, where a typo must not pass.
    pub fn only(self, known: &[&str]) -> Result<Self, Diagnostic> {
        match self.entries()?.into_iter().find(|(key, _)| !known.contains(key)) {
            Some((key, field)) => Err(field.problem("is not a known field", did_you_mean(key, known))),
            None => Ok(self),
        }
    }

    fn expect(self, fits: bool, what: &str, fix: &str) -> Result<(), Diagnostic> {
        if self.reach == Reach::Blocked {
            return Err(self.problem("must be a mapping", MAPPING));
        }
        if fits || !self.is_present() { Ok(()) } else { Err(self.problem(format_args!("must be {what}"), fix)) }
    }

    /// Any scalar as text, without the space around it.
    pub fn text(self) -> Read<&'a str> {
        if let Value::Plain(text) | Value::Quoted(text) = self.value() {
            self.mark(Use::Value);
            return Ok(Some(text.trim()).filter(|text| !text.is_empty()));
        }
        self.expect(false, "a single value", "write text or a number here, not a list or a mapping").map(|()| None)
    }

    /// Like [`Field::text`], but owned.
    pub fn string(self) -> Read<String> {
        Ok(self.text()?.map(str::to_owned))
    }

    /// The text in lower case, for a value whose case means nothing.
    pub fn lowercase(self) -> Read<String> {
        Ok(self.text()?.map(str::to_lowercase))
    }

    /// The text under a key that must have some.
    pub fn required(self, key: &str) -> Result<&'a str, Diagnostic> {
        self.get(key).text()?.ok_or_else(|| {
            let problem = self.problem("is missing", format!("add `{key}`"));
            let parent = problem.field.as_ref().filter(|_| self.reach == Reach::Found);
            Diagnostic { field: Some(parent.map_or(key.to_owned(), |parent| format!("{parent}.{key}"))), ..problem }
        })
    }

    /// Text put through `parse`, or else a problem saying that it must be `what`.
    pub fn parsed<T>(self, what: &str, fix: &str, parse: impl FnOnce(&'a str) -> Option<T>) -> Read<T> {
        let refuse = || self.problem(format_args!("must be {what}"), fix);
        self.text()?.map(|text| parse(text).ok_or_else(refuse)).transpose()
    }

    /// A whole number from zero up.
    pub fn count(self) -> Read<u32> {
        self.parsed("a whole number from 0 to 4294967295", "write it in digits, as in 3", |text| {
            // Tools that hold every number as a float write 3 as 3.0. But 3.000 may be three thousand.
            text.strip_suffix(".0").unwrap_or(text).parse().ok()
        })
    }

    /// An amount of money, with or without `$`.
    pub fn price(self) -> Read<f64> {
        self.parsed("a price", PRICE_FORMAT, parse_price)
    }

    /// A truth value. It may also be written as `yes`, `no`, `on` or `off`.
    pub fn flag(self) -> Read<bool> {
        self.parsed("true or false", "write true or false", |text| match text.to_lowercase().as_str() {
            "true" | "yes" | "on" => Some(true),
            "false" | "no" | "off" => Some(false),
            _ => None,
        })
    }

    /// A time. Go writes one that was never set as the year 1, which reads as `None`.
    pub fn time(self) -> Read<Timestamp> {
        Ok(self.parsed("a time", TIME_FORMAT, parse_time)?.filter(|time| *time > Timestamp::UNIX_EPOCH))
    }

    pub fn duration(self) -> Read<Duration> {
        self.parsed("a duration", "write it with a unit, as in 90s, 25m or 1h30m", |text| {
            humantime::parse_duration(&text.to_lowercase()).ok()
        })
    }

    /// A mapping of text to text, such as labels, in order of key.
    pub fn pairs(self) -> Result<Vec<(String, String)>, Diagnostic> {
        let pair = |(key, value): (&str, Self)| Ok((key.to_owned(), value.string()?.unwrap_or_default()));
        let mut pairs = self.entries()?.into_iter().map(pair).collect::<Result<Vec<_>, Diagnostic>>()?;
        pairs.sort();
        Ok(pairs)
    }

    /// All of it as JSON, with unquoted scalars typed as YAML 1.2 would.
    pub fn to_json(self) -> serde_json::Value {
        match self.value() {
            Value::Null => serde_json::Value::Null,
            Value::Quoted(text) => (**text).into(),
            Value::Plain(text) => match serde_json::from_str(&text.to_lowercase()) {
                Ok(typed @ (serde_json::Value::Bool(_) | serde_json::Value::Number(_))) => typed,
                _ => (**text).into(),
            },
            Value::List => self.children().map(Self::to_json).collect(),
            Value::Map => self.entries().into_iter().flatten().map(|(key, value)| (key, value.to_json())).collect(),
        }
    }

    /// The line on which it, or the nearest thing to it, stands.
    pub fn line(&self) -> u32 {
        self.nodes[self.at].line.saturating_add(self.source.lines_before())
    }

    /// The path from its object, such as `spec.dataVolumes[0].size`.
    pub fn path(&self) -> String {
        let mut path = String::new();
        let mut parent = 0;
        while let Some((index, at)) = children(self.nodes, parent).take_while(|&at| at <= self.at).enumerate().last() {
            let dot = if path.is_empty() { "" } else { "." };
            let _ = match self.nodes[parent].value {
                Value::List => write!(path, "[{index}]"),
                _ => write!(path, "{dot}{}", self.nodes[at].key),
            };
            parent = at;
        }
        path
    }

    /// Its file, line and path.
    pub fn place(&self) -> Place {
        Place {
            file: self.source.name().into(),
            line: self.line(),
            field: Some(self.path()).filter(|path| !path.is_empty()),
        }
    }

    /// A problem at this place.
    pub fn problem(&self, message: impl Display, fix: impl Into<String>) -> Diagnostic {
        self.place().problem(message, fix)
    }
}

pub(crate) const PRICE_FORMAT: &str = "write it with a decimal point, as in 0.04";

pub(crate) fn parse_price(text: &str) -> Option<f64> {
    text.trim_start_matches('$').parse().ok().filter(|price: &f64| price.is_finite())
}

const MAPPING: &str = "write `key: value` lines below it, and check their indentation";
