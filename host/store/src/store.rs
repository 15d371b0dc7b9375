use std::fs::File;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use rusqlite::types::Type;
use rusqlite::{Connection, Params, Row, params};
use serde::Serialize;
use serde::de::DeserializeOwned;
use unwedge_engine::{Entry, History, What};
use unwedge_guard::Unsaved;
use unwedge_model::Brief;

use crate::open::{self, Error, FILE};
use crate::{Outbox, Past, ledger};

/// A subject that flaps keeps its first entries, where the cause is, and its latest.
const FIRST_ENTRIES: u32 = 50;
const LATEST_ENTRIES: u32 = 450;
/// Bounds the file whatever the retention is.
const ALL_ENTRIES: u32 = 2_000_000;

/// The open store. While it lives, no other process can open the same one.
pub struct Store {
    /// The notices that sinks have yet to accept.
    pub outbox: Outbox,
    db: Connection,
    path: PathBuf,
    _lock: File,
}

/// A subject that has a timeline.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Known {
    /// Who it is or was.
    pub subject: Brief,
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
    pub fn save(&mut self, history: &mut History, entries: &[Entry], desk: &mut Unsaved) -> Result<(), Error> {
        if history.is_saved()
            && entries.is_empty()
            && desk.state.is_empty()
            && desk.records.is_empty()
            && self.outbox.is_saved()
        {
            return Ok(());
        }
        // What the ledger says will be done must outlast a power cut. The rest can be seen again.
        let level = if desk.records.is_empty() { "NORMAL" } else { "FULL" };
        self.db.pragma_update(None, "synchronous", level).map_err(|error| Error::of(&self.path, error))?;
        self.write(|db| {
            ledger::save(db, desk)?;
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
                let gone_at = (entry.what == What::Gone).then_some(at);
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
                if let (What::FirstNode { seconds }, Some(region)) = (&entry.what, &subject.region) {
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
        (desk.state, desk.records) = Default::default();
        Ok(())
    }

    /// Deletes what is older than a time, and what is over the bounds. A track, with its clock and first fault, stays.
    pub fn prune(&mut self, before: Timestamp, ledger_before: Timestamp) -> Result<(), Error> {
        self.outbox.forget_before(before);
        let before = before.as_millisecond();
        self.write(|db| {
            db.execute("DELETE FROM ledger WHERE at < ?", [ledger_before.as_millisecond()])?;
            db.execute("DELETE FROM timeline WHERE at < ? OR seq <= (SELECT max(seq) FROM timeline) - ?", params![before, ALL_ENTRIES])?;
            db.execute(
                "DELETE FROM timeline WHERE seq IN (SELECT seq FROM (
                    SELECT seq, row_number() OVER own AS early, count(*) OVER (PARTITION BY subject) AS total FROM timeline
                    WHERE subject IN (SELECT subject FROM timeline GROUP BY subject HAVING count(*) > ?1 + ?2)
                    WINDOW own AS (PARTITION BY subject ORDER BY seq)
                ) WHERE early > ?1 AND early <= total - ?2)",
                [FIRST_ENTRIES, LATEST_ENTRIES],
            )?;
            db.execute("DELETE FROM subjects WHERE NOT EXISTS (SELECT 1 FROM timeline WHERE subject = id)", [])?;
            db.execute("DELETE FROM deliveries WHERE at < ?", [before]).map(drop)
        })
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

#[cfg(test)]
mod tests {
    use unwedge_model::Subject;

    use super::*;

    #[test]
    fn retention_drops_the_old_and_the_middle_of_a_long_timeline() {
        let folder = tempfile::tempdir().unwrap();
        let mut store = Store::open(folder.path()).unwrap();
        let entry = |id: &str, second| Entry {
            at: Timestamp::from_second(second).unwrap(),
            subject: (&Subject { id: id.into(), ..Subject::default() }).into(),
            what: What::Gone,
        };
        let entries: Vec<_> = (0..1000).map(|second| entry("flaps", second)).chain([entry("old", 5)]).collect();
        store.save(&mut History::default(), &entries, &mut Unsaved::default()).unwrap();
        store.prune(Timestamp::from_second(100).unwrap(), Timestamp::MIN).unwrap();
        let kept: Vec<_> = store.timeline("flaps").unwrap().iter().map(|past| past.at.as_second()).collect();
        assert_eq!(kept, (100..150).chain(550..1000).collect::<Vec<_>>());
        assert_eq!((store.find("old").unwrap().len(), store.find("flaps").unwrap().len()), (0, 1));
    }
}
