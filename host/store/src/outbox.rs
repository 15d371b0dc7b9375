use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use indexmap::IndexMap;
use jiff::Timestamp;
use rusqlite::{Connection, params};
use unwedge_model::Notice;

use crate::json::json;

/// The notices of each sink, oldest first. They are held in memory too, so that they are still sent when the disk is full.
#[derive(Default)]
pub struct Outbox {
    queues: BTreeMap<String, VecDeque<Arc<Notice>>>,
    /// By sink and id. `None` means that the row is to be deleted.
    unsaved: IndexMap<(String, String), Option<Arc<Notice>>>,
}

impl FromIterator<(String, Arc<Notice>)> for Outbox {
    fn from_iter<I: IntoIterator<Item = (String, Arc<Notice>)>>(rows: I) -> Self {
        let mut outbox = Self::default();
        for (sink, notice) in rows {
            outbox.queues.entry(sink).or_default().push_back(notice);
        }
        outbox
    }
}

impl Outbox {
    /// Adds a notice for one sink.
    pub fn post(&mut self, sink: &str, notice: Arc<Notice>) {
        self.unsaved.insert((sink.into(), notice.id.clone()), Some(notice.clone()));
        self.queues.entry(sink.into()).or_default().push_back(notice);
    }

    /// What a sink has yet to accept.
    pub fn waiting(&self, sink: &str) -> impl Iterator<Item = &Arc<Notice>> {
        self.queues.get(sink).into_iter().flatten()
    }

    /// Takes out one that a sink has accepted, or that is given up.
    pub fn remove(&mut self, sink: &str, id: &str) {
        if let Some(queue) = self.queues.get_mut(sink) {
            queue.retain(|notice| notice.id != id);
        }
        // One that was never stored leaves nothing to write, so a full disk does not fill the memory.
        let key = (sink.to_owned(), id.to_owned());
        if self.unsaved.shift_remove(&key).flatten().is_none() {
            self.unsaved.insert(key, None);
        }
    }

    pub(crate) fn forget_before(&mut self, time: Timestamp) {
        let each = self.queues.iter().flat_map(|(sink, queue)| queue.iter().map(move |notice| (sink, notice)));
        let old: Vec<_> = each
            .filter(|(_, notice)| notice.at < time)
            .map(|(sink, notice)| (sink.clone(), notice.id.clone()))
            .collect();
        for (sink, id) in old {
            self.remove(&sink, &id);
        }
    }

    pub(crate) fn is_saved(&self) -> bool {
        self.unsaved.is_empty()
    }

    pub(crate) fn save(&self, db: &Connection) -> rusqlite::Result<()> {
        for ((sink, id), notice) in &self.unsaved {
            match notice {
                Some(notice) => db.prepare_cached("REPLACE INTO outbox VALUES (?, ?, ?)")?.execute(params![
                    sink,
                    id,
                    json(notice)?
                ])?,
                None => db.prepare_cached("DELETE FROM outbox WHERE sink = ? AND id = ?")?.execute([sink, id])?,
            };
        }
        Ok(())
    }

    pub(crate) fn mark_saved(&mut self) {
        self.unsaved.clear();
    }
}
