//! What sources say, and what a recording keeps of it. The daemon and `replay` both work from these alone.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use unwedge_input::{Diagnostic, TIME_FORMAT, did_you_mean, is_plain_name, parse_time};

use crate::options::FILES;

/// The first line of a recording. `docs/recordings.md` describes the format.
pub const VERSION_LINE: &str = r#"{"version":1}"#;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum EventType {
    /// An object appeared.
    Added,
    /// An object changed.
    Modified,
    /// An object went away.
    Deleted,
    /// A typed list replaces a listing.
    Listed,
    /// A source, or one of its listings, is lost until it lists again.
    Stale,
    /// A listing lacks an object, or a source a part, that could not be read.
    Partial,
    /// A source, or a part of it, is no longer watched, and all that it said is forgotten.
    Dropped,
    /// A reference names a kind that the server does not have.
    Unserved,
    /// A source says which paths its excerpts hold from now on, and which labels it has.
    Declared,
}

/// One thing that a source says.
#[derive(Clone, Debug, Serialize)]
pub struct Event {
    #[serde(rename = "type")]
    pub event_type: EventType,
    /// The source's name.
    pub source: String,
    /// The cluster that the object or listing is from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cluster: Option<String>,
    /// The namespace that a listing is limited to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub namespace: Option<String>,
    /// The object or typed list.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub object: Option<Box<RawValue>>,
}

#[derive(Deserialize)]
struct Line {
    version: Option<u32>,
    at: Option<String>,
    #[serde(rename = "type")]
    event_type: Option<String>,
    source: Option<String>,
    cluster: Option<String>,
    namespace: Option<String>,
    object: Option<Box<RawValue>>,
}

impl Event {
    /// An event about an object or a typed list, in no particular cluster or namespace.
    pub fn new(event_type: EventType, source: &str, object: Option<&serde_json::Value>) -> Self {
        let object = object.and_then(|object| serde_json::value::to_raw_value(object).ok());
        Self { event_type, source: source.into(), cluster: None, namespace: None, object }
    }

    /// Its line in a recording, without the line's end.
    pub fn to_line(&self, at: Timestamp) -> String {
        let fields = serde_json::to_string(self).unwrap_or_default();
        format!(r#"{{"at":"{at}",{}"#, fields.trim_start_matches('{'))
    }

    /// Reads a line of a recording. `None` is one that holds no event. A problem lacks its file and line.
    pub fn from_line(text: &str) -> Result<Option<(Timestamp, Self)>, Diagnostic> {
        let wrong = |field: &str, message: &str, fix: &str| Diagnostic {
            field: Some(field.into()),
            ..Diagnostic::new("", message, fix)
        };
        if text.trim().is_empty() || text.trim_start().starts_with(['#', '/']) {
            return Ok(None);
        }
        let line: Line = serde_json::from_str(text).map_err(|error| {
            // serde's own message may quote a value.
            let message = format!("is not an event in JSON (column {})", error.column());
            Diagnostic::new("", message, r#"write one {"at": "…", "type": "…", "object": {…}} on each line"#)
        })?;
        match (line.version, &line.event_type) {
            (Some(1), None) => return Ok(None),
            (Some(_), None) => return Err(wrong("version", "is newer than this release reads", "upgrade unwedge")),
            _ => {}
        }
        use EventType::*;
        let names = ["ADDED", "MODIFIED", "DELETED", "LISTED", "STALE", "PARTIAL", "DROPPED", "UNSERVED", "DECLARED"];
        let word = line.event_type.unwrap_or_default();
        let known = names
            .iter()
            .zip([Added, Modified, Deleted, Listed, Stale, Partial, Dropped, Unserved, Declared])
            .find(|(name, _)| name.eq_ignore_ascii_case(&word));
        let (_, event_type) =
            known.ok_or_else(|| wrong("type", "is not a known value", &did_you_mean(&word, &names)))?;
        let at = line.at.as_deref().and_then(parse_time).ok_or_else(|| wrong("at", "must be a time", TIME_FORMAT))?;
        let source = line.source.unwrap_or_else(|| FILES.into());
        if !is_plain_name(&source) {
            return Err(wrong("source", "is not a valid name", "use letters, digits, `-`, `.` and `_`"));
        }
        if line.object.is_none() && !matches!(event_type, Stale | Partial | Dropped) {
            return Err(wrong("object", "is missing", "add `object`"));
        }
        Ok(Some((
            at,
            Self { event_type, source, cluster: line.cluster, namespace: line.namespace, object: line.object },
        )))
    }
}
