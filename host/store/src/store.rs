use std::fs::File;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use rusqlite::types::Type;
use rusqlite::{Connection, Params, Row, params};
use serde::Serialize;
use serde::de::DeserializeOwned;
use unwedge_engine::{History, TimelineEntry, TimelineEvent};
use unwedge_guard::Unsaved;
use unwedge_model::SubjectRef;

use crate::open::{self, Error, FILE};
use crate::{Outbox, Past, ledger};

/// The open store. While it lives, no other process can open the same one.
pub struct Store {
    /// The notices that sinks have yet to accept.
    pub outbox: Outbox,
    db: Connection,
    pub(crate) path: PathBuf,
    _lock: File,
}

/// A subject that has a timeline.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Known {
    /// Who it is or was.
    pub subject: SubjectRef,
    /// When it went away.
    pub gone_at: Option<Timestamp>,
}

/// One pool's wait for its first node.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Delivery {
    /// Its provider.
    pub provider: String,
    /// Its region.
    pub region: String,
    /// How long it took.
    pub seconds: i64,
}

pub(crate) fn json(value: &impl Serialize) -> rusqlite::Result<String> {
    serde_json::to_string(value).map_err(|error| rusqlite::Error::ToSqlConversionFailure(error.into()))
}

pub(crate) fn parsed<T: DeserializeOwned>(row: &Row<'_>, column: usize) -> rusqlite::Result<T> {
    serde_json::from_str(&row.get::<_, String>(column)?)
        .map_err(|error| rusqlite::Error::FromSqlConversionFailure(column, Type::Text, error.into()))
}

impl Store {
    /// Opens the store in a folder, and makes both if need be.
    pub fn open(folder: &Path) -> Result<Self, Error> {
        let (lock, path) = (open::lock(folder)?, folder.join(FILE));
        let mut store = Self { outbox: Outbox::default(), db: open::open(&path)?, path, _lock: lock };
        store.outbox =
            store.rows("SELECT sink, data FROM outbox ORDER BY rowid", [], |row| Ok((row.get(0)?, parsed(row, 1)?)))?;
        Ok(store)
    }

    pub(crate) fn rows<T, C: FromIterator<T>>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnMut(&Row<'_>) -> rusqlite::Result<T>,
    ) -> Result<C, Error> {
        let rows = self.db.prepare_cached(sql).and_then(|mut query| query.query_map(params, read)?.collect());
        rows.map_err(|error| Error::of(&self.path, error))
    }

    pub(crate) fn write(&self, change: impl FnOnce(&Connection) -> rusqlite::Result<()>) -> Result<(), Error> {
        let written = self.db.unchecked_transaction().and_then(|step| change(&step).and_then(|()| step.commit()));
        written.map_err(|error| Error::of(&self.path, error))
    }

    /// What the engine remembered.
    pub fn history(&self) -> Result<History, Error> {
        let tracks = self.rows("SELECT data FROM tracks", [], |row| parsed(row, 0))?;
        let lineages = self
            .rows("SELECT id, data FROM lineages", [], |row| Ok((row.get::<_, String>(0)?.into(), parsed(row, 1)?)))?;
        Ok(History::restore(tracks, lineages))
    }

    /// Stores all of it or none. After a failure it all still counts as unsaved.
    pub fn save(
        &mut self,
        history: &mut History,
        entries: &[TimelineEntry],
        manager: &mut Unsaved,
    ) -> Result<(), Error> {
        if history.is_saved()
            && entries.is_empty()
            && manager.state.is_empty()
            && manager.records.is_empty()
            && self.outbox.is_saved()
        {
            return Ok(());
        }
        // What the ledger says will be done must outlast a power cut. The rest can be seen again.
        let level = if manager.records.is_empty() { "NORMAL" } else { "FULL" };
        self.db.pragma_update(None, "synchronous", level).map_err(|error| Error::of(&self.path, error))?;
        self.write(|db| {
            ledger::save(db, manager)?;
            self.outbox.save(db)?;
            for (id, track) in history.unsaved_tracks() {
                match track {
                    Some(track) => {
                        db.prepare_cached("REPLACE INTO tracks VALUES (?, ?)")?.execute(params![&**id, json(track)?])?
                    }
                    None => db.prepare_cached("DELETE FROM tracks WHERE id = ?")?.execute([&**id])?,
                };
            }
            for (id, attempts) in history.unsaved_lineages() {
                match attempts {
                    [] => db.prepare_cached("DELETE FROM lineages WHERE id = ?")?.execute([&**id])?,
                    _ => db
                        .prepare_cached("REPLACE INTO lineages VALUES (?, ?)")?
                        .execute(params![&**id, json(&attempts)?])?,
                };
            }
            for entry in entries {
                let (subject, at) = (&entry.subject, entry.at.as_millisecond());
                let gone_at = (entry.what == TimelineEvent::Gone).then_some(at);
                db.prepare_cached("REPLACE INTO subjects VALUES (?, ?, ?, ?)")?.execute(params![
                    &*subject.id,
                    subject.name,
                    json(subject)?,
                    gone_at
                ])?;
                db.prepare_cached("INSERT INTO timeline VALUES (NULL, ?, ?, ?)")?.execute(params![
                    &*subject.id,
                    at,
                    json(&Past::from(entry))?
                ])?;
                if let (TimelineEvent::FirstNode { seconds }, Some(region)) = (&entry.what, &subject.region) {
                    db.prepare_cached("INSERT INTO deliveries VALUES (?, ?, ?, ?, ?)")?.execute(params![
                        subject.provider,
                        region,
                        at,
                        seconds,
                        &*subject.id
                    ])?;
                }
            }
            Ok(())
        })?;
        history.mark_saved();
        self.outbox.mark_saved();
        (manager.state, manager.records) = Default::default();
        Ok(())
    }

    /// The subjects with this id or name, the most recent first.
    pub fn find(&self, id_or_name: &str) -> Result<Vec<Known>, Error> {
        let sql = "SELECT data, gone_at FROM subjects WHERE id = ?1 OR name = ?1 ORDER BY gone_at DESC NULLS FIRST";
        self.rows(sql, [id_or_name], |row| {
            let gone_at = row.get::<_, Option<i64>>(1)?.and_then(|millis| Timestamp::from_millisecond(millis).ok());
            Ok(Known { subject: parsed(row, 0)?, gone_at })
        })
    }

    /// A subject's entries, oldest first.
    pub fn timeline(&self, id: &str) -> Result<Vec<Past>, Error> {
        self.rows("SELECT data FROM timeline WHERE subject = ? ORDER BY seq", [id], |row| parsed(row, 0))
    }

    /// The first nodes that came since a time, the quickest first.
    pub fn deliveries(&self, since: Timestamp) -> Result<Vec<Delivery>, Error> {
        let sql = "SELECT provider, region, seconds FROM deliveries WHERE at >= ? ORDER BY seconds";
        self.rows(sql, [since.as_millisecond()], |row| {
            Ok(Delivery { provider: row.get(0)?, region: row.get(1)?, seconds: row.get(2)? })
        })
    }
}
