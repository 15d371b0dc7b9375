//! Writes a fleet to a file, one object at a time.

use std::fs::File;
use std::io::{BufWriter, Result, Write};
use std::path::Path;

use jiff::{SignedDuration, Timestamp};
use serde_json::Value;

use super::Fleet;
use crate::fixtures::NOW;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Format {
    JsonList,
    YamlList,
    YamlDocuments,
}

impl Format {
    pub fn extension(self) -> &'static str {
        if self == Self::JsonList { "json" } else { "yaml" }
    }
}

/// A list has its `kind` last, as in kubectl's output.
pub fn write_objects(path: &Path, objects: impl Iterator<Item = Value>, format: Format) -> Result<()> {
    let mut out = BufWriter::new(File::create(path)?);
    match format {
        Format::JsonList => {
            out.write_all(br#"{"apiVersion": "v1", "items": ["#)?;
            for (index, object) in objects.enumerate() {
                out.write_all(if index == 0 { b"\n" } else { b",\n" })?;
                serde_json::to_writer(&mut out, &object)?;
            }
            out.write_all(br#"], "kind": "List"}"#)?;
        }
        Format::YamlList => {
            out.write_all(b"apiVersion: v1\nitems:\n")?;
            for object in objects {
                out.write_all(b"- ")?;
                yaml(&mut out, &object, 2)?;
            }
            out.write_all(b"kind: List\n")?;
        }
        Format::YamlDocuments => {
            for object in objects {
                out.write_all(b"---\n")?;
                yaml(&mut out, &object, 0)?;
            }
        }
    }
    out.flush()
}

/// The fleet, and then this many changes, at twenty a second.
pub fn write_recording(path: &Path, fleet: Fleet, events: usize) -> Result<()> {
    let mut out = BufWriter::new(File::create(path)?);
    let mut now: Timestamp = NOW.parse().unwrap();
    for change in fleet.start() {
        writeln!(out, "{}", change.to_line(now))?;
    }
    let mut left = events;
    for round in 0.. {
        for change in fleet.round_of_changes(round, now).iter().take(left) {
            now += SignedDuration::from_millis(50);
            writeln!(out, "{}", change.to_line(now))?;
            left -= 1;
        }
        if left == 0 {
            break;
        }
    }
    out.flush()
}

/// Writes in kubectl's style. The first line is already indented.
fn yaml(out: &mut impl Write, value: &Value, indent: usize) -> Result<()> {
    let indent_of = |index| if index == 0 { 0 } else { indent };
    match value {
        Value::Array(items) if !items.is_empty() => {
            for (index, item) in items.iter().enumerate() {
                write!(out, "{:1$}- ", "", indent_of(index))?;
                yaml(out, item, indent + 2)?;
            }
            Ok(())
        }
        Value::Object(map) if !map.is_empty() => {
            for (index, (key, item)) in map.iter().enumerate() {
                write!(out, "{:1$}{key}:", "", indent_of(index))?;
                let inner = if item.is_array() { indent } else { indent + 2 };
                match item {
                    Value::Array(items) if !items.is_empty() => write!(out, "\n{:inner$}", "")?,
                    Value::Object(map) if !map.is_empty() => write!(out, "\n{:inner$}", "")?,
                    _ => write!(out, " ")?,
                }
                yaml(out, item, inner)?;
            }
            Ok(())
        }
        Value::String(text) if needs_no_quotes(text) => writeln!(out, "{text}"),
        _ => writeln!(out, "{value}"),
    }
}

fn needs_no_quotes(text: &str) -> bool {
    let is_keyword = ["true", "false", "null", "yes", "no", "on", "off", "y", "n"]
        .iter()
        .any(|keyword| text.eq_ignore_ascii_case(keyword));
    text.starts_with(|first: char| first.is_ascii_alphabetic())
        && !is_keyword
        && !text.ends_with([':', ' '])
        && !text.contains(['\n', '#'])
        && !text.contains(": ")
}
