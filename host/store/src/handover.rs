//! All that is stored about one source, on its way to another shard.

use std::collections::{BTreeMap, BTreeSet};

use rusqlite::types::Value as Cell;
use rusqlite::{Connection, OptionalExtension, params_from_iter};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use unwedge_model::source_of;

use crate::store::{json, parsed};
use crate::{Error, Store};

/// Each table with the columns that move, and the id that tells a row's source. An alert's key ends in its subject.
const TABLES: [(&str, &str, &str); 7] = [
    ("tracks", "id, data", "id"),
    ("lineages", "id, data", "id"),
    ("subjects", "id, name, data, gone_at", "id"),
    ("timeline", "subject, at, data", "subject"),
    ("deliveries", "provider, region, at, seconds, subject", "subject"),
    ("ledger", "at, plan, data", "data ->> '$.target.id'"),
    (
        "desk",
        "key, data",
        "coalesce(data ->> '$.plan.proposal.target.id', substr(key, 7 + instr(substr(key, 7), ' ')))",
    ),
];

fn is_of_the_source(id: &str) -> String {
    format!("substr({id}, instr({id}, '/') + 1, length(?1) + 1) = ?1 || '/'")
}

/// It is written as JSON, and read by a shard that may be of a later release.
#[derive(Serialize, Deserialize)]
pub struct Handover {
    source: String,
    tables: BTreeMap<String, Vec<Vec<Value>>>,
    /// The desk's, for its silences and dismissals.
    controls: Value,
}

const CONTROLS: &str = "SELECT data FROM desk WHERE key = 'controls'";

fn forget(db: &Connection, source: &str) -> rusqlite::Result<()> {
    TABLES.iter().try_for_each(|(table, _, id)| {
        db.execute(&format!("DELETE FROM {table} WHERE {}", is_of_the_source(id)), [source]).map(drop)
    })
}

impl Store {
    /// The sources that it has subjects of.
    pub fn sources(&self) -> Result<BTreeSet<String>, Error> {
        self.rows("SELECT id FROM tracks UNION ALL SELECT id FROM subjects", [], |row| {
            Ok(source_of(&row.get::<_, String>(0)?).into())
        })
    }

    /// A copy of all that it has about a source.
    pub fn export(&self, source: &str) -> Result<Handover, Error> {
        let mut tables = BTreeMap::new();
        for (table, columns, id) in TABLES {
            let order = if ["timeline", "ledger"].contains(&table) { "ORDER BY seq" } else { "" };
            let sql = format!("SELECT json_array({columns}) FROM {table} WHERE {} {order}", is_of_the_source(id));
            tables.insert(table.into(), self.rows(&sql, [source], |row| parsed(row, 0))?);
        }
        let controls = self.rows::<Value, Vec<_>>(CONTROLS, [], |row| parsed(row, 0))?.pop().unwrap_or_default();
        Ok(Handover { source: source.into(), tables, controls })
    }

    /// Deletes all that it has about a source.
    pub fn forget(&self, source: &str) -> Result<(), Error> {
        self.write(|db| forget(db, source))
    }

    /// Takes a source in, in place of what it had of it. So doing it twice does no harm.
    pub fn import(&self, Handover { source, tables, controls }: &Handover) -> Result<(), Error> {
        let cell = |value: &Value| {
            value.as_i64().map(Cell::Integer).or_else(|| value.as_str().map(|text| Cell::Text(text.into())))
        };
        self.write(|db| {
            forget(db, source)?;
            for (table, columns, _) in TABLES {
                let places = vec!["?"; columns.split(',').count()].join(", ");
                let mut insert = db.prepare(&format!("REPLACE INTO {table} ({columns}) VALUES ({places})"))?;
                tables
                    .get(table)
                    .into_iter()
                    .flatten()
                    .try_for_each(|row| insert.execute(params_from_iter(row.iter().map(cell))).map(drop))?;
            }
            let own = db.query_row(CONTROLS, [], |row| parsed::<Value>(row, 0)).optional()?.unwrap_or_default();
            let (own, theirs) = (&own["controls"], &controls["controls"]);
            let silences = |all: &Value, are_its: bool| {
                let each = all["silences"].as_array().cloned().unwrap_or_default().into_iter();
                Vec::from_iter(
                    each.filter(|it| (source_of(it["subject"].as_str().unwrap_or_default()) == source) == are_its),
                )
            };
            let dismissed: Value =
                [own, theirs].iter().filter_map(|it| it["dismissed"].as_object().cloned()).flatten().collect();
            let silences = [silences(own, false), silences(theirs, true)].concat();
            let mut merged = serde_json::json!({"controls": own});
            (merged["controls"]["silences"], merged["controls"]["dismissed"]) = (silences.into(), dismissed);
            db.execute("REPLACE INTO desk VALUES ('controls', ?)", [json(&merged)?]).map(drop)
        })
    }
}
