//! Writes what has changed since the last save, in one transaction.

use rusqlite::{Connection, params};
use unwedge_engine::{History, TimelineEntry, TimelineEvent};
use unwedge_guard::Unsaved;

use crate::json::json;
use crate::open::Error;
use crate::store::Store;
use crate::timeline::StoredEntry;

impl Store {
    /// Stores all of it or none. After a failure it all still counts as unsaved.
    pub fn save(&mut self, history: &mut History, entries: &[TimelineEntry], plans: &mut Unsaved) -> Result<(), Error> {
        if history.is_saved()
            && entries.is_empty()
            && plans.state.is_empty()
            && plans.records.is_empty()
            && self.outbox.is_saved()
        {
            return Ok(());
        }
        // What the ledger says will be done must outlast a power cut. The rest can be observed again.
        let level = if plans.records.is_empty() { "NORMAL" } else { "FULL" };
        self.db.pragma_update(None, "synchronous", level).map_err(|error| Error::of(&self.path, error))?;
        self.write(|db| {
            save_plans(db, plans)?;
            self.outbox.save(db)?;
            save_history(db, history)?;
            for entry in entries {
                save_entry(db, entry)?;
            }
            Ok(())
        })?;
        history.mark_saved();
        self.outbox.mark_saved();
        plans.state.clear();
        plans.records = Vec::new();
        Ok(())
    }
}

fn save_plans(db: &Connection, plans: &Unsaved) -> rusqlite::Result<()> {
    for (key, state) in &plans.state {
        match state {
            Some(state) => db.prepare_cached("REPLACE INTO desk VALUES (?, ?)")?.execute(params![key, json(state)?])?,
            None => db.prepare_cached("DELETE FROM desk WHERE key = ?")?.execute([key])?,
        };
    }
    for record in &plans.records {
        let plan = record.about.as_ref().map(|about| &about.plan);
        let row = params![record.at.as_millisecond(), plan, json(record)?];
        db.prepare_cached("INSERT INTO ledger VALUES (NULL, ?, ?, ?)")?.execute(row)?;
    }
    Ok(())
}

fn save_history(db: &Connection, history: &History) -> rusqlite::Result<()> {
    for (id, subject) in history.unsaved_subjects() {
        match subject {
            Some(subject) => {
                db.prepare_cached("REPLACE INTO tracks VALUES (?, ?)")?.execute(params![&**id, json(subject)?])?
            }
            None => db.prepare_cached("DELETE FROM tracks WHERE id = ?")?.execute([&**id])?,
        };
    }
    for (id, attempts) in history.unsaved_lineages() {
        if attempts.is_empty() {
            db.prepare_cached("DELETE FROM lineages WHERE id = ?")?.execute([&**id])?;
        } else {
            db.prepare_cached("REPLACE INTO lineages VALUES (?, ?)")?.execute(params![&**id, json(&attempts)?])?;
        }
    }
    Ok(())
}

fn save_entry(db: &Connection, entry: &TimelineEntry) -> rusqlite::Result<()> {
    let subject = &entry.subject;
    let at = entry.at.as_millisecond();
    let gone_at = (entry.what == TimelineEvent::Gone).then_some(at);

    let row = params![&*subject.id, &*subject.name, json(subject)?, gone_at];
    db.prepare_cached("REPLACE INTO subjects VALUES (?, ?, ?, ?)")?.execute(row)?;
    let row = params![&*subject.id, at, json(&StoredEntry::from(entry))?];
    db.prepare_cached("INSERT INTO timeline VALUES (NULL, ?, ?, ?)")?.execute(row)?;
    if let (TimelineEvent::FirstNode { seconds }, Some(region)) = (&entry.what, &subject.region) {
        let row = params![&*subject.provider, &**region, at, seconds, &*subject.id];
        db.prepare_cached("INSERT INTO deliveries VALUES (?, ?, ?, ?, ?)")?.execute(row)?;
    }
    Ok(())
}
