//! Reads YAML in the block style that kubectl writes, several times as fast as the general parser.
//!
//! It knows only indentation and one-line scalars. The general parser gets each harder scalar, and the whole text if
//! that has anything else. A property test holds the two equal.

use std::borrow::Cow;

use granit_parser::{Event, Parser, ScalarStyle};

use crate::builder::DocumentBuilder;
use crate::node::Value;
use crate::yaml::is_null;

/// YAML allows no longer key on one line.
const LONGEST_KEY: usize = 1000;

/// `None` if the text is not in that style, or is wrong. The builder's output is then to be thrown away.
pub(crate) fn parse<'t>(text: &'t str, builder: DocumentBuilder<'t, '_>) -> Option<()> {
    is_plain_text(text).then_some(())?;
    let mut reader = Reader { text, builder, line: Line::default(), next: 0 };
    reader.advance();
    while reader.line.start < text.len() {
        match reader.line {
            Line { indent: None, rest: "---", .. } => reader.advance(),
            Line { indent: Some(0), .. } => reader.collection().filter(|()| reader.line.indent.is_none())?,
            _ => return None,
        }
    }
    Some(())
}

/// Whether it has no tab, and no character that YAML refuses or takes as a line's end.
fn is_plain_text(text: &str) -> bool {
    let bytes = text.as_bytes();
    let is_control = |byte: u8| (byte < b' ' && byte != b'\n' && byte != b'\r') || byte == 0x7f;
    let is_special =
        |own: char| matches!(own, '\u{80}'..='\u{9f}' | '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}');
    // With no early exit, the compiler tests many bytes at once.
    !bytes.iter().fold(false, |found, &byte| found | is_control(byte))
        && memchr::memchr_iter(b'\r', bytes).all(|at| bytes.get(at + 1) == Some(&b'\n'))
        && (text.is_ascii() || !text.contains(is_special))
}

#[derive(Clone, Copy, Default)]
struct Line<'t> {
    /// The column at which `rest` begins. `None` at the end of a document, which is less than any.
    indent: Option<usize>,
    /// What has not been read of it, without spaces at its end.
    rest: &'t str,
    start: usize,
    number: u32,
}

impl Line<'_> {
    fn is_item(&self) -> bool {
        self.rest.starts_with("- ") || self.rest == "-"
    }
}

/// Whether a text can be the start of a scalar with no quotes.
fn starts_plain(text: &str) -> bool {
    match text.as_bytes() {
        [b'-', second, ..] => *second != b' ',
        [first, ..] => !b"-?:,[]{}#&*!|>'\"%@`".contains(first),
        [] => false,
    }
}

/// The text within quotes that begin a text and need no unescaping, and what follows them.
fn quoted(text: &str) -> Option<(&str, &str)> {
    let quote = *text.as_bytes().first().filter(|first| matches!(first, b'"' | b'\''))?;
    let end = 1 + memchr::memchr2(quote, b'\\', &text.as_bytes()[1..])?;
    (text.as_bytes()[end] == quote).then(|| (&text[1..end], &text[end + 1..]))
}

/// Where a scalar with no quotes ends before its line does: at a `:` that ends a key, or at a comment.
fn end_of_plain(text: &str) -> Option<usize> {
    let bytes = text.as_bytes();
    memchr::memchr2_iter(b':', b'#', bytes).find(|&at| match bytes[at] {
        b':' => bytes.get(at + 1).is_none_or(|next| *next == b' '),
        _ => at > 0 && bytes[at - 1] == b' ',
    })
}

/// The key of `key: value`, and its value.
fn entry(text: &str) -> Option<(&str, &str)> {
    let (key, after) = match quoted(text) {
        Some(parts) => parts,
        None if starts_plain(text) => text.split_at(end_of_plain(text).filter(|&end| !text[..end].ends_with(' '))?),
        None => return None,
    };
    let value = after.strip_prefix(':').filter(|value| value.is_empty() || value.starts_with(' '))?;
    (key.len() <= LONGEST_KEY).then(|| (key, value.trim_ascii_start()))
}

fn plain(text: Cow<'_, str>) -> Value<'_> {
    if is_null(&text) { Value::Null } else { Value::Plain(text) }
}

/// The scalar in a text with one entry or one item, by the general parser, and the number of lines before it.
fn only_scalar(text: &str, has_key: bool) -> Option<(Value<'static>, u32)> {
    let mut scalars = Vec::new();
    let mut collections = 0;
    for event in Parser::new_from_str(text) {
        let (event, span) = event.ok()?;
        let lines_before = span.start.line().saturating_sub(1) as u32;
        match event {
            Event::Scalar(text, ScalarStyle::Plain, 0, _) => {
                scalars.push((plain(text.into_owned().into()), lines_before))
            }
            Event::Scalar(text, _, 0, _) => scalars.push((Value::Quoted(text.into_owned().into()), lines_before)),
            Event::Scalar(..) | Event::Alias(_) => return None,
            Event::MappingStart(..) | Event::SequenceStart(..) => collections += 1,
            _ => {}
        }
    }
    (collections == 1 && scalars.len() == 1 + usize::from(has_key)).then(|| scalars.pop())?
}

struct Reader<'t, 's> {
    text: &'t str,
    builder: DocumentBuilder<'t, 's>,
    line: Line<'t>,
    /// Where the line after that one starts.
    next: usize,
}

impl<'t> Reader<'t, '_> {
    /// Goes to the next line that is neither blank nor a comment.
    fn advance(&mut self) {
        let bytes = self.text.as_bytes();
        let mut number = self.line.number;
        while self.next < bytes.len() {
            let start = self.next;
            let end = memchr::memchr(b'\n', &bytes[start..]).map_or(bytes.len(), |length| start + length);
            let whole = self.text[start..end].trim_ascii_end();
            let rest = whole.trim_ascii_start();
            (self.next, number) = (end + 1, number + 1);
            if !rest.is_empty() && !rest.starts_with('#') {
                let is_marker = whole.starts_with("---") || whole.starts_with("...");
                self.line = Line { indent: (!is_marker).then_some(whole.len() - rest.len()), rest, start, number };
                return;
            }
        }
        self.line = Line { indent: None, rest: "", start: bytes.len(), number };
    }

    fn collection(&mut self) -> Option<()> {
        let Line { indent, number, .. } = self.line;
        let is_list = self.line.is_item();
        if !self.builder.has_key() {
            self.builder.line = number;
        }
        self.builder.open(if is_list { Value::List } else { Value::Map }).ok()?;
        while self.line.indent == indent && self.line.is_item() == is_list {
            self.builder.line = self.line.number;
            if is_list { self.item() } else { self.entry() }?;
        }
        (self.line.indent <= indent).then(|| self.builder.close().ok())?
    }

    fn item(&mut self) -> Option<()> {
        let Line { indent, rest, .. } = self.line;
        let value = rest.strip_prefix("- ")?.trim_ascii_start();
        let inner = Line { indent: Some(indent? + rest.len() - value.len()), rest: value, ..self.line };
        if !inner.is_item() && entry(value).is_none() {
            return self.scalar(value, "-");
        }
        self.line = inner;
        self.collection()
    }

    fn entry(&mut self) -> Option<()> {
        let indent = self.line.indent;
        let (key, value) = entry(self.line.rest)?;
        let is_below = |line: &Line<'_>| line.indent > indent || (line.indent == indent && line.is_item());
        if value.is_empty() && self.builder.is_unread(key) {
            self.advance();
            while is_below(&self.line) {
                self.advance();
            }
            return Some(());
        }
        self.builder.key(key.into()).ok()?;
        if !value.is_empty() {
            return self.scalar(value, "key:");
        }
        self.advance();
        if is_below(&self.line) { self.collection() } else { self.builder.scalar(Value::Null).ok() }
    }

    /// `first` is what the present line has of it, after `lead` or its like.
    fn scalar(&mut self, first: &'t str, lead: &str) -> Option<()> {
        let Line { indent, start, .. } = self.line;
        self.advance();
        let simple = match first {
            _ if self.line.indent > indent => None,
            "{}" | "[]" => {
                self.builder.open(if first == "{}" { Value::Map } else { Value::List }).ok()?;
                return self.builder.close().ok();
            }
            _ if starts_plain(first) => end_of_plain(first).is_none().then(|| plain(first.into())),
            _ => quoted(first).filter(|(_, after)| after.is_empty()).map(|(text, _)| Value::Quoted(text.into())),
        };
        if let Some(value) = simple {
            return self.builder.scalar(value).ok();
        }
        while self.line.indent > indent {
            self.advance();
        }
        let lines = &self.text[start..self.line.start];
        let whole = &lines[first.as_ptr().addr() - lines.as_ptr().addr()..];
        let (value, lines_before) = only_scalar(&format!("{:1$}{lead} {whole}", "", indent?), lead != "-")?;
        if !self.builder.has_key() {
            self.builder.line += lines_before;
        }
        self.builder.scalar(value).ok()
    }
}
