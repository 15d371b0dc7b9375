use std::fs::File;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use rusqlite::{Connection, Params, Row};
use unwedge_engine::History;
use unwedge_model::SubjectRef;

use crate::json::parsed;
use crate::open::{self, Error, FILE};
use crate::outbox::Outbox;
use crate::timeline::StoredEntry;

/// The open store. While it lives, no other process can open the same one.
pub struct Store {
    /// The notices that sinks have yet to accept.
    pub outbox: Outbox,
    pub(crate) db: Connection,
    pub(crate) path: PathBuf,
    _lock: File,
}

/// A subject that has a timeline.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StoredSubject {
    pub subject: SubjectRef,
    /// When it went away.
    pub gone_at: Option<Timestamp>,
}

/// One pool's wait for its first node.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Delivery {
    pub provider: String,
    pub region: String,
    /// How long it took.
    pub seconds: i64,
}

impl Store {
    /// Opens the store in a folder, and makes both if need be.
    pub fn open(folder: &Path) -> Result<Self, Error> {
        let lock = open::lock(folder)?;
        let path = folder.join(FILE);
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
        let written = self
            .db
            .unchecked_transaction()
            .and_then(|transaction| change(&transaction).and_then(|()| transaction.commit()));
        written.map_err(|error| Error::of(&self.path, error))
    }

    /// What the engine remembered.
    pub fn history(&self) -> Result<History, Error> {
        let subjects = self.rows("SELECT data FROM tracks", [], |row| parsed(row, 0))?;
        let lineages = self
            .rows("SELECT id, data FROM lineages", [], |row| Ok((row.get::<_, String>(0)?.into(), parsed(row, 1)?)))?;
        Ok(History::restore(subjects, lineages))
    }

    /// The subjects with this id or name, the most recent first.
    pub fn find(&self, id_or_name: &str) -> Result<Vec<StoredSubject>, Error> {
        let sql = "SELECT data, gone_at FROM subjects WHERE id = ?1 OR name = ?1 ORDER BY gone_at DESC NULLS FIRST";
        self.rows(sql, [id_or_name], |row| {
            let gone_at = row.get::<_, Option<i64>>(1)?.and_then(|millis| Timestamp::from_millisecond(millis).ok());
            Ok(StoredSubject { subject: parsed(row, 0)?, gone_at })
        })
    }

    /// A subject's entries, oldest first.
    pub fn timeline(&self, id: &str) -> Result<Vec<StoredEntry>, Error> {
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
