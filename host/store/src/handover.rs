//! All that is stored about one source, on its way to another shard.

use std::collections::{BTreeMap, BTreeSet};

use rusqlite::types::Value as Cell;
use rusqlite::{Connection, OptionalExtension, params_from_iter};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use unwedge_model::source_of;

use crate::json::{json, parsed};
use crate::open::Error;
use crate::store::Store;

/// A table whose rows move with their source.
struct Table {
    name: &'static str,
    columns: &'static str,
    /// An SQL expression for the id of the subject that a row is about.
    subject: &'static str,
}

const TABLES: [Table; 7] = [
    Table { name: "tracks", columns: "id, data", subject: "id" },
    Table { name: "lineages", columns: "id, data", subject: "id" },
    Table { name: "subjects", columns: "id, name, data, gone_at", subject: "id" },
    Table { name: "timeline", columns: "subject, at, data", subject: "subject" },
    Table { name: "deliveries", columns: "provider, region, at, seconds, subject", subject: "subject" },
    Table { name: "ledger", columns: "at, plan, data", subject: "data ->> '$.target.id'" },
    // A plan names its target, and an alert's key ends in its subject.
    Table {
        name: "desk",
        columns: "key, data",
        subject: "coalesce(data ->> '$.plan.proposal.target.id', substr(key, 7 + instr(substr(key, 7), ' ')))",
    },
];

fn is_of_the_source(id: &str) -> String {
    format!("substr({id}, instr({id}, '/') + 1, length(?1) + 1) = ?1 || '/'")
}

/// It is written as JSON, and read by a shard that may be of a later release.
#[derive(Serialize, Deserialize)]
pub struct Handover {
    source: String,
    tables: BTreeMap<String, Vec<Vec<Value>>>,
    /// The exporting shard's controls, for their silences and dismissals.
    controls: Value,
}

const CONTROLS: &str = "SELECT data FROM desk WHERE key = 'controls'";

fn forget(db: &Connection, source: &str) -> rusqlite::Result<()> {
    for Table { name, subject, .. } in TABLES {
        db.execute(&format!("DELETE FROM {name} WHERE {}", is_of_the_source(subject)), [source])?;
    }
    Ok(())
}

/// Keeps this shard's pauses, takes the source's silences from the other shard, and joins the dismissals of both.
fn merge_controls(own: &Value, theirs: &Value, source: &str) -> Value {
    let silences_of = |controls: &Value| controls["silences"].as_array().cloned().unwrap_or_default().into_iter();
    let is_of_source = |silence: &Value| source_of(silence["subject"].as_str().unwrap_or_default()) == source;
    let kept = silences_of(own).filter(|silence| !is_of_source(silence));
    // A shard that had no source when a silence by match was set has not heard of it.
    let is_unheard =
        |silence: &Value| silence["match"].is_object() && silences_of(own).all(|own| own["id"] != silence["id"]);
    let dismissed = [own, theirs].into_iter().filter_map(|controls| controls["dismissed"].as_object().cloned());

    let mut merged = own.clone();
    merged["silences"] =
        kept.chain(silences_of(theirs).filter(|silence| is_of_source(silence) || is_unheard(silence))).collect();
    merged["dismissed"] = dismissed.flatten().collect();
    merged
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
        for Table { name: table, columns, subject } in TABLES {
            let order = if ["timeline", "ledger"].contains(&table) { "ORDER BY seq" } else { "" };
            let sql = format!("SELECT json_array({columns}) FROM {table} WHERE {} {order}", is_of_the_source(subject));
            tables.insert(table.into(), self.rows(&sql, [source], |row| parsed(row, 0))?);
        }
        let controls = self.rows::<Value, Vec<_>>(CONTROLS, [], |row| parsed(row, 0))?.pop().unwrap_or_default();
        Ok(Handover { source: source.into(), tables, controls })
    }

    /// Deletes all that it has about a source.
    pub fn forget(&self, source: &str) -> Result<(), Error> {
        self.write(|db| forget(db, source))
    }

    /// Replaces all that it has about a source, so importing twice does no harm.
    pub fn import(&self, Handover { source, tables, controls }: &Handover) -> Result<(), Error> {
        let cell = |value: &Value| {
            value.as_i64().map(Cell::Integer).or_else(|| value.as_str().map(|text| Cell::Text(text.into())))
        };
        self.write(|db| {
            forget(db, source)?;
            for Table { name: table, columns, .. } in TABLES {
                let places = vec!["?"; columns.split(',').count()].join(", ");
                let mut insert = db.prepare(&format!("REPLACE INTO {table} ({columns}) VALUES ({places})"))?;
                for row in tables.get(table).into_iter().flatten() {
                    insert.execute(params_from_iter(row.iter().map(cell)))?;
                }
            }
            let own = db.query_row(CONTROLS, [], |row| parsed::<Value>(row, 0)).optional()?.unwrap_or_default();
            let merged =
                serde_json::json!({"controls": merge_controls(&own["controls"], &controls["controls"], source)});
            db.execute("REPLACE INTO desk VALUES ('controls', ?)", [json(&merged)?]).map(drop)
        })
    }
}
