//! Sends the events that a source's cache has gathered to the daemon.

use std::sync::{Mutex, MutexGuard, PoisonError};

use serde::Deserialize;
use serde_json::value::RawValue;
use tokio::sync::mpsc;
use unwedge_input::InputText;
use unwedge_net::Failure;
use unwedge_providers::{Event, Redacted, TypeName};

use crate::cache::SourceCache;

/// Events from one source that apply together.
#[derive(Debug)]
pub struct Update {
    pub source: String,
    /// Only the first update of a source can be empty.
    pub events: Vec<Event>,
    /// Why nothing of the source can be read now, if that is so.
    pub outage: Option<String>,
}

pub(crate) struct EventSender {
    cache: Mutex<SourceCache>,
    updates: mpsc::Sender<Update>,
}

impl EventSender {
    pub fn new(name: &str, updates: mpsc::Sender<Update>) -> Self {
        Self { cache: Mutex::new(SourceCache::new(name)), updates }
    }

    pub fn lock(&self) -> MutexGuard<'_, SourceCache> {
        self.cache.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Sends what has gathered, and waits while the daemon is behind. Cancelling it loses nothing.
    pub async fn flush(&self) {
        let Ok(room) = self.updates.reserve().await else { return };
        let mut cache = self.lock();
        if let Some(events) = cache.take_events() {
            room.send(Update { source: cache.name.clone(), events, outage: cache.outage() });
        }
    }

    /// Adds one page of a list to `list`, and gives its version and the token for the next page.
    pub fn page(&self, of: TypeName, body: &[u8], list: &mut Redacted) -> Result<PageMarks, Failure> {
        #[derive(Deserialize)]
        struct Page<'a> {
            metadata: Option<PageMarks>,
            #[serde(borrow)]
            items: Option<Vec<&'a RawValue>>,
        }
        // An error page with status 200 must not pass for an empty list.
        let not_a_list = || Failure::new("answered with something that is not a list in JSON");
        let Page { metadata, items } = serde_json::from_slice(body).map_err(|_| not_a_list())?;
        let marks = metadata.unwrap_or_default();
        let mut cache = self.lock();
        let whole = cache.redactor.redact(&InputText::decode(of.1, body.to_vec()).map_err(|_| not_a_list())?, Some(of));
        let pieces = match (&whole.broken, items) {
            (None, _) if whole.is_list => vec![whole],
            // One item is past a limit, so each is read alone and the others are kept.
            (Some(_), Some(items)) => items.iter().map(|item| cache.redact_one(of, item.get())).collect(),
            _ => return Err(not_a_list()),
        };
        for piece in pieces {
            list.objects.extend(piece.objects);
            list.problems.extend(piece.problems);
        }
        Ok(PageMarks { next: marks.next.filter(|token| !token.is_empty()), ..marks })
    }
}

#[derive(Default, Deserialize)]
pub(crate) struct PageMarks {
    #[serde(rename = "resourceVersion")]
    pub version: Option<String>,
    #[serde(rename = "continue")]
    pub next: Option<String>,
}
