//! The lines of a recording, where they are not simply one for each event.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::event::{Event, EventType};

/// Whoever reads a recording holds one line at a time, so a longer listing takes several.
const LONGEST_LISTING: usize = 8 << 20;

/// A line that states the version. A daemon that rotates writes a second one, which an earlier release passes over.
#[derive(Serialize, Deserialize)]
pub struct Header {
    pub version: u32,
    /// Whether the daemon may delete the file once it is old.
    #[serde(default)]
    pub rotates: bool,
    /// The time of the step in the previous file whose state this file starts with.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub continues: Option<Timestamp>,
}

impl Header {
    /// `None` if it is another kind of line.
    pub fn read(line: &str) -> Option<Self> {
        line.trim_start().starts_with('{').then(|| serde_json::from_str(line).ok()).flatten()
    }
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct TypedList<'a> {
    api_version: &'a str,
    kind: &'a str,
    #[serde(borrow)]
    pub items: Vec<&'a RawValue>,
}

impl<'a> TypedList<'a> {
    /// Reads a list as a source writes it, in which each item states its own type.
    pub fn read(object: &'a RawValue) -> Option<Self> {
        serde_json::from_str(object.get()).ok()
    }
}

impl Event {
    /// Its lines in a recording. A long listing becomes an empty one and its objects, which has the same effect.
    pub fn to_lines(&self, at: Timestamp) -> impl Iterator<Item = String> {
        let is_long = |object: &&RawValue| self.event_type == EventType::Listed && object.get().len() > LONGEST_LISTING;
        let line = move |event_type, object| {
            let (source, cluster, namespace) = (self.source.clone(), self.cluster.clone(), self.namespace.clone());
            Self { event_type, source, cluster, namespace, object }.to_line(at)
        };
        let (first, items) = match self.object.as_deref().filter(is_long).and_then(TypedList::read) {
            Some(mut list) => {
                let items = std::mem::take(&mut list.items);
                (line(EventType::Listed, serde_json::value::to_raw_value(&list).ok()), items)
            }
            None => (self.to_line(at), Vec::new()),
        };
        [first].into_iter().chain(items.into_iter().map(move |item| line(EventType::Added, Some(item.to_owned()))))
    }
}
