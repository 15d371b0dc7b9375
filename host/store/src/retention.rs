//! Finds what has expired on a connection of its own, since that reads whole tables, and deletes it in small steps.

use std::path::PathBuf;

use jiff::Timestamp;
use rusqlite::{Connection, OpenFlags, params};

use crate::open::Error;
use crate::store::Store;

/// A subject that flaps keeps its first entries, where the cause is, and its latest.
const FIRST_ENTRIES: u32 = 50;
const LATEST_ENTRIES: u32 = 450;
/// Bounds the file whatever the retention is.
const ALL_ENTRIES: u32 = 2_000_000;
/// Few enough to take milliseconds, and to fit the log of a disk that is nearly full.
const ROWS_AT_ONCE: usize = 500;

/// A search for expired rows, which any thread can run.
pub struct Search {
    path: PathBuf,
    before: i64,
    ledger_before: i64,
}

/// The rows that a search has found.
pub struct Expired(Vec<ExpiredRow>);

#[derive(Clone)]
struct ExpiredRow {
    table: &'static str,
    rowid: i64,
}

impl Search {
    /// Finds what is older than its times, and what is over the bounds.
    pub fn run(self) -> Result<Expired, Error> {
        let find = || {
            let db = Connection::open_with_flags(&self.path, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
            let rows = |table: &'static str, sql: &str, params: &[&dyn rusqlite::ToSql]| {
                db.prepare(sql)?
                    .query_map(params, |row| Ok(ExpiredRow { table, rowid: row.get(0)? }))?
                    .collect::<rusqlite::Result<Vec<_>>>()
            };
            let timeline = "SELECT seq FROM timeline WHERE at < ?1 OR seq <= (SELECT max(seq) FROM timeline) - ?2
                UNION SELECT seq FROM (
                    SELECT seq, row_number() OVER own AS early, count(*) OVER (PARTITION BY subject) AS total FROM timeline
                    WHERE at >= ?1 AND subject IN (SELECT subject FROM timeline GROUP BY subject HAVING count(*) > ?3 + ?4)
                    WINDOW own AS (PARTITION BY subject ORDER BY seq)
                ) WHERE early > ?3 AND early <= total - ?4";
            let all = [
                rows("deliveries", "SELECT rowid FROM deliveries WHERE at < ?", params![self.before])?,
                rows("ledger", "SELECT rowid FROM ledger WHERE at < ?", params![self.ledger_before])?,
                rows("timeline", timeline, params![self.before, ALL_ENTRIES, FIRST_ENTRIES, LATEST_ENTRIES])?,
            ];
            Ok(Expired(all.concat()))
        };
        find().map_err(|error| Error::of(&self.path, error))
    }
}

impl Expired {
    /// Whether nothing is left to delete.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl Store {
    /// Drops the notices from before a time, and gives the search for all else. A subject's history stays.
    pub fn expire(&mut self, before: Timestamp, ledger_before: Timestamp) -> Search {
        self.outbox.forget_before(before);
        Search {
            path: self.path.clone(),
            before: before.as_millisecond(),
            ledger_before: ledger_before.as_millisecond(),
        }
    }

    /// Deletes some of the expired rows, and takes them off the list.
    pub fn delete_some(&self, Expired(rows): &mut Expired) -> Result<(), Error> {
        let some = rows.split_off(rows.len().saturating_sub(ROWS_AT_ONCE));
        self.write(|db| {
            for ExpiredRow { table, rowid } in some {
                if table == "timeline" {
                    let last = "DELETE FROM subjects WHERE id = (SELECT subject FROM timeline WHERE seq = ?1)
                        AND NOT EXISTS (SELECT 1 FROM timeline WHERE subject = id AND seq != ?1)";
                    db.prepare_cached(last)?.execute([rowid])?;
                }
                db.prepare_cached(&format!("DELETE FROM {table} WHERE rowid = ?"))?.execute([rowid])?;
            }
            Ok(())
        })
    }
}

#[cfg(test)]
mod tests {
    use unwedge_engine::{History, TimelineEntry, TimelineEvent};
    use unwedge_guard::Unsaved;
    use unwedge_model::Subject;

    use super::*;

    fn entry(id: &str, second: i64) -> TimelineEntry {
        TimelineEntry {
            at: Timestamp::from_second(second).unwrap(),
            subject: (&Subject { id: id.into(), ..Subject::default() }).into(),
            what: TimelineEvent::Gone,
        }
    }

    fn prune(store: &mut Store, before: i64) {
        let mut expired = store.expire(Timestamp::from_second(before).unwrap(), Timestamp::MIN).run().unwrap();
        while !expired.is_empty() {
            store.delete_some(&mut expired).unwrap();
        }
    }

    #[test]
    fn retention_drops_the_old_and_the_middle_of_a_long_timeline() {
        let folder = tempfile::tempdir().unwrap();
        let mut store = Store::open(folder.path()).unwrap();
        let entries: Vec<_> = (0..1000).map(|second| entry("flaps", second)).chain([entry("old", 5)]).collect();
        store.save(&mut History::default(), &entries, &mut Unsaved::default()).unwrap();
        prune(&mut store, 100);
        let kept: Vec<_> = store.timeline("flaps").unwrap().iter().map(|entry| entry.at.as_second()).collect();
        assert_eq!(kept, (100..150).chain(550..1000).collect::<Vec<_>>());
        assert_eq!((store.find("old").unwrap().len(), store.find("flaps").unwrap().len()), (0, 1));
    }

    #[test]
    fn a_full_store_can_be_pruned_and_then_takes_more() {
        let folder = tempfile::tempdir().unwrap();
        let mut store = Store::open(folder.path()).unwrap();
        store.write(|db| db.pragma_update(None, "max_page_count", 100)).unwrap();
        let save = |store: &mut Store, second: i64| {
            store.save(&mut History::default(), &[entry(&format!("pool-{second}"), second)], &mut Unsaved::default())
        };
        let full_at = (0..100_000).find(|second| save(&mut store, *second).is_err()).unwrap();
        prune(&mut store, full_at / 2);
        save(&mut store, full_at).unwrap();
    }
}
