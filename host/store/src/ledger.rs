//! The ledger, and the desk's own state beside it.

use rusqlite::{Connection, params};
use serde::Serialize;
use unwedge_guard::{LedgerLine, PersistedState, Unsaved};

use crate::store::{json, parsed};
use crate::{Error, Store};

/// A record with its place in the ledger.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Line {
    /// It only ever grows.
    pub seq: i64,
    /// The record.
    #[serde(flatten)]
    pub record: LedgerLine,
}

pub(crate) fn save(db: &Connection, manager: &Unsaved) -> rusqlite::Result<()> {
    for (key, saved) in &manager.state {
        match saved {
            Some(saved) => db.prepare_cached("REPLACE INTO desk VALUES (?, ?)")?.execute(params![key, json(saved)?])?,
            None => db.prepare_cached("DELETE FROM desk WHERE key = ?")?.execute([key])?,
        };
    }
    for record in &manager.records {
        let (at, plan) = (record.at.as_millisecond(), record.about.as_ref().map(|about| &about.plan));
        db.prepare_cached("INSERT INTO ledger VALUES (NULL, ?, ?, ?)")?.execute(params![at, plan, json(record)?])?;
    }
    Ok(())
}

impl Store {
    /// What the desk remembered.
    pub fn plan_state(&self) -> Result<Vec<PersistedState>, Error> {
        self.rows("SELECT data FROM desk", [], |row| parsed(row, 0))
    }

    /// The place after which the ledger has so many lines.
    pub fn before_last(&self, lines: u32) -> Result<i64, Error> {
        let place: Vec<_> =
            self.rows("SELECT seq FROM ledger ORDER BY seq DESC LIMIT 1 OFFSET ?", [lines], |row| row.get(0))?;
        Ok(place.first().copied().unwrap_or_default())
    }

    /// Up to `limit` lines after a place, of one plan or of all.
    pub fn ledger(&self, after: i64, plan: Option<&str>, limit: u32) -> Result<Vec<Line>, Error> {
        let sql = match plan {
            Some(_) => "SELECT seq, data FROM ledger WHERE seq > ? AND plan = ? ORDER BY seq LIMIT ?",
            None => "SELECT seq, data FROM ledger WHERE seq > ? AND ? IS NULL ORDER BY seq LIMIT ?",
        };
        self.rows(sql, params![after, plan, limit], |row| Ok(Line { seq: row.get(0)?, record: parsed(row, 1)? }))
    }
}
