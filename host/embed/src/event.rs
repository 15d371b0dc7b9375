use jiff::Timestamp;
use serde_json::Value;
use unwedge_providers::EventType;

use crate::results::Error;

/// One thing that a source says. A source's name may have letters, digits, `-`, `.` and `_`.
#[derive(Clone, Debug)]
pub struct Event(pub(crate) unwedge_providers::Event);

impl Event {
    /// An object is new, or has changed.
    pub fn put(source: &str, object: &Value) -> Self {
        Self(unwedge_providers::Event::new(EventType::Modified, source, Some(object)))
    }

    /// An object has gone.
    pub fn deleted(source: &str, object: &Value) -> Self {
        Self(unwedge_providers::Event::new(EventType::Deleted, source, Some(object)))
    }

    /// A typed list, such as a `NodeList`, holds all that there are of its kind.
    pub fn listed(source: &str, list: &Value) -> Self {
        Self(unwedge_providers::Event::new(EventType::Listed, source, Some(list)))
    }

    /// A source cannot be reached. Its subjects are `unknown` until it lists again.
    pub fn stale(source: &str) -> Self {
        Self(unwedge_providers::Event::new(EventType::Stale, source, None))
    }

    /// The same event, about one cluster of its source.
    pub fn in_cluster(mut self, cluster: &str) -> Self {
        self.0.cluster = Some(cluster.into());
        self
    }

    /// Reads a line of a recording. `None` is one that holds no event.
    pub fn from_line(line: &str) -> Result<Option<(Timestamp, Self)>, Error> {
        Ok(unwedge_providers::Event::from_line(line).map_err(Error)?.map(|(at, event)| (at, Self(event))))
    }
}
