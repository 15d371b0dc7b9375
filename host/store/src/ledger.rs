//! Reads the ledger, and the plan manager's state beside it.

use rusqlite::params;
use serde::Serialize;
use unwedge_guard::{LedgerLine, PersistedState};

use crate::json::parsed;
use crate::open::Error;
use crate::store::Store;

/// A line of the ledger with its sequence number.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Line {
    /// It only ever grows.
    pub seq: i64,
    #[serde(flatten)]
    pub record: LedgerLine,
}

impl Store {
    /// What the plan manager remembered.
    pub fn plan_state(&self) -> Result<Vec<PersistedState>, Error> {
        self.rows("SELECT data FROM desk", [], |row| parsed(row, 0))
    }

    /// The sequence number after which the ledger has this many lines.
    pub fn before_last(&self, lines: u32) -> Result<i64, Error> {
        let seq: Vec<_> =
            self.rows("SELECT seq FROM ledger ORDER BY seq DESC LIMIT 1 OFFSET ?", [lines], |row| row.get(0))?;
        Ok(seq.first().copied().unwrap_or_default())
    }

    /// Up to `limit` lines after a sequence number, of one plan or of all.
    pub fn ledger(&self, after: i64, plan: Option<&str>, limit: u32) -> Result<Vec<Line>, Error> {
        let sql = match plan {
            Some(_) => "SELECT seq, data FROM ledger WHERE seq > ? AND plan = ? ORDER BY seq LIMIT ?",
            None => "SELECT seq, data FROM ledger WHERE seq > ? AND ? IS NULL ORDER BY seq LIMIT ?",
        };
        self.rows(sql, params![after, plan, limit], |row| Ok(Line { seq: row.get(0)?, record: parsed(row, 1)? }))
    }
}
