use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use jiff::Timestamp;
use rusqlite::{Connection, params};
use unwedge_guard::Notice;

use crate::store::json;

/// The notices of each sink, oldest first. They are held in memory too, so that a full disk silences nobody.
#[derive(Default)]
pub struct Outbox {
    queues: BTreeMap<String, VecDeque<Arc<Notice>>>,
    /// Sink and id, with the notice if it is to be added and not taken out.
    unsaved: Vec<(String, String, Option<Arc<Notice>>)>,
}

impl FromIterator<(String, Arc<Notice>)> for Outbox {
    fn from_iter<I: IntoIterator<Item = (String, Arc<Notice>)>>(rows: I) -> Self {
        let mut outbox = Self::default();
        rows.into_iter().for_each(|(sink, notice)| outbox.queues.entry(sink).or_default().push_back(notice));
        outbox
    }
}

impl Outbox {
    /// Adds a notice for one sink.
    pub fn post(&mut self, sink: &str, notice: Arc<Notice>) {
        self.unsaved.push((sink.into(), notice.id.clone(), Some(notice.clone())));
        self.queues.entry(sink.into()).or_default().push_back(notice);
    }

    /// What a sink has yet to accept.
    pub fn waiting(&self, sink: &str) -> impl Iterator<Item = &Arc<Notice>> {
        self.queues.get(sink).into_iter().flatten()
    }

    /// Takes out one that a sink has accepted.
    pub fn delivered(&mut self, sink: &str, id: &str) {
        self.queues.get_mut(sink).into_iter().for_each(|queue| queue.retain(|notice| notice.id != id));
        self.unsaved.push((sink.into(), id.into(), None));
    }

    pub(crate) fn forget_before(&mut self, time: Timestamp) {
        for (sink, queue) in &mut self.queues {
            while let Some(old) = queue.pop_front_if(|notice| notice.at < time) {
                self.unsaved.push((sink.clone(), old.id.clone(), None));
            }
        }
    }

    pub(crate) fn is_saved(&self) -> bool {
        self.unsaved.is_empty()
    }

    pub(crate) fn save(&self, db: &Connection) -> rusqlite::Result<()> {
        for (sink, id, notice) in &self.unsaved {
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
