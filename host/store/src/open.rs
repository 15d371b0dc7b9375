use std::fs::{DirBuilder, File, TryLockError};
use std::path::{Path, PathBuf};

use rusqlite::{Connection, ErrorCode};

/// The store's name in the state folder.
pub const FILE: &str = "history.db";

/// "unwg", by which the file is told from any other database.
const APPLICATION: i32 = 0x756e_7767;

/// Entry `n` takes the schema from version `n` to `n + 1`. Add to the end, and never edit a released one.
const MIGRATIONS: &[&str] = &["
    CREATE TABLE tracks (id TEXT PRIMARY KEY, data TEXT NOT NULL) WITHOUT ROWID;
    CREATE TABLE lineages (id TEXT PRIMARY KEY, data TEXT NOT NULL) WITHOUT ROWID;
    CREATE TABLE subjects (id TEXT PRIMARY KEY, name TEXT NOT NULL, data TEXT NOT NULL, gone_at INTEGER) WITHOUT ROWID;
    CREATE INDEX subjects_by_name ON subjects (name);
    CREATE TABLE timeline (seq INTEGER PRIMARY KEY, subject TEXT NOT NULL, at INTEGER NOT NULL, data TEXT NOT NULL);
    CREATE INDEX timeline_by_subject ON timeline (subject);
    CREATE TABLE deliveries (
        provider TEXT NOT NULL, region TEXT NOT NULL, at INTEGER NOT NULL, seconds INTEGER NOT NULL, subject TEXT NOT NULL
    );
    CREATE INDEX deliveries_by_time ON deliveries (at);
    CREATE TABLE desk (key TEXT PRIMARY KEY, data TEXT NOT NULL);
    CREATE TABLE ledger (seq INTEGER PRIMARY KEY AUTOINCREMENT, at INTEGER NOT NULL, plan TEXT, data TEXT NOT NULL);
    CREATE INDEX ledger_by_plan ON ledger (plan);
    CREATE INDEX ledger_by_time ON ledger (at);
    CREATE TABLE outbox (sink TEXT NOT NULL, id TEXT NOT NULL, data TEXT NOT NULL, PRIMARY KEY (sink, id));
", "
    -- The one pause becomes a list of them.
    UPDATE desk SET data = json_set(json_remove(data, '$.controls.pause'), '$.controls.pauses', json(iif(
        json_type(data, '$.controls.pause') = 'object', json_array(data -> '$.controls.pause'), '[]'
    ))) WHERE key = 'controls';
"];

/// Why the store cannot be used. Each message ends with its fix.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The folder cannot be made or entered.
    #[error("{0}: cannot be used for state: {1}. Fix: name a writable folder with --state")]
    Folder(PathBuf, std::io::Error),
    /// Another daemon holds it.
    #[error("{0}: another unwedge is running on this state. Fix: stop it, or name another folder with --state")]
    Locked(PathBuf),
    /// It is damaged, or is not a store.
    #[error(
        "{0}: is corrupt or is not unwedge's store ({1}), and was left as it is. Fix: restore it, or move it away to start with no history"
    )]
    Corrupt(PathBuf, String),
    /// A later release has migrated it.
    #[error("{0}: has schema version {1}, which is newer than this release reads. Fix: upgrade unwedge")]
    Newer(PathBuf, usize),
    /// It cannot be read or written.
    #[error("{0}: cannot be written: {1}. Fix: free space on its disk, and check its permissions")]
    Io(PathBuf, rusqlite::Error),
}

impl Error {
    pub(crate) fn of(path: &Path, error: rusqlite::Error) -> Self {
        let is_bad_row =
            matches!(error, rusqlite::Error::FromSqlConversionFailure(..) | rusqlite::Error::InvalidColumnType(..));
        if is_bad_row || matches!(error.sqlite_error_code(), Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase))
        {
            return Self::Corrupt(path.into(), error.to_string());
        }
        Self::Io(path.into(), error)
    }
}

/// The lock ends with the process, however that ends.
pub(crate) fn lock(folder: &Path) -> Result<File, Error> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    let file = builder
        .recursive(true)
        .create(folder)
        .and_then(|()| File::options().create(true).append(true).open(folder.join("lock")));
    let file = file.map_err(|error| Error::Folder(folder.into(), error))?;
    match file.try_lock() {
        Ok(()) => Ok(file),
        Err(TryLockError::WouldBlock) => Err(Error::Locked(folder.into())),
        Err(TryLockError::Error(error)) => Err(Error::Folder(folder.into(), error)),
    }
}

pub(crate) fn open(path: &Path) -> Result<Connection, Error> {
    open_with(path, MIGRATIONS)
}

/// Nothing is written before the file is known to be a sound store of a version that can be read.
fn open_with(path: &Path, migrations: &[&str]) -> Result<Connection, Error> {
    let failed = |error| Error::of(path, error);
    let mut db = Connection::open(path).map_err(failed)?;
    // Closing would otherwise fold the log into a file that has just been refused.
    db.set_db_config(rusqlite::config::DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true).map_err(failed)?;
    let number = |sql: &str| db.query_row(sql, [], |row| row.get::<_, i32>(0)).map_err(failed);
    let application = number("PRAGMA application_id")?;
    let version = number("PRAGMA user_version")? as usize;
    if application != APPLICATION && number("SELECT count(*) FROM sqlite_schema")? > 0 {
        return Err(Error::Corrupt(path.into(), "it is another program's database".into()));
    }
    if version > migrations.len() {
        return Err(Error::Newer(path.into(), version));
    }
    let check: String = db.query_row("PRAGMA quick_check(1)", [], |row| row.get(0)).map_err(failed)?;
    if check != "ok" {
        return Err(Error::Corrupt(path.into(), check.replace('\n', " ")));
    }
    let migrate = |db: &mut Connection| {
        db.set_db_config(rusqlite::config::DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, false)?;
        db.execute_batch(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA journal_size_limit = 16777216",
        )?;
        for (from, sql) in migrations.iter().enumerate().skip(version) {
            let step = db.transaction()?;
            step.execute_batch(&format!(
                "{sql}; PRAGMA application_id = {APPLICATION}; PRAGMA user_version = {}",
                from + 1
            ))?;
            step.commit()?;
        }
        Ok(())
    };
    migrate(&mut db).map_err(failed)?;
    Ok(db)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_migration_keeps_the_data_and_one_that_fails_changes_nothing() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join(FILE);
        open(&path).unwrap().execute("INSERT INTO tracks VALUES ('a', 'b')", []).unwrap();
        let later = |sql| open_with(&path, &[MIGRATIONS, &[sql]].concat());
        assert!(later("DELETE FROM tracks; NONSENSE").is_err());
        assert!(open(&path).is_ok());
        let db = later("ALTER TABLE tracks ADD more TEXT DEFAULT 'c'").unwrap();
        assert_eq!(
            db.query_row("SELECT id || data || more FROM tracks", [], |row| row.get::<_, String>(0)).unwrap(),
            "abc"
        );
        drop(db);
        assert!(matches!(open(&path), Err(Error::Newer(_, version)) if version == MIGRATIONS.len() + 1));
    }

    #[test]
    fn a_damaged_or_foreign_file_is_refused_and_left_as_it_is() {
        let folder = tempfile::tempdir().unwrap();
        let [sound, foreign, path] = ["sound", "foreign", FILE].map(|name| folder.path().join(name));
        drop(open(&sound).unwrap());
        Connection::open(&foreign).unwrap().execute_batch("CREATE TABLE theirs (a)").unwrap();
        let whole = std::fs::read(&sound).unwrap();
        let scribbled = [&whole[..4096], &[0xab; 8192], &whole[12_288..]].concat();
        for bytes in [
            b"not a database at all, but long enough".repeat(9),
            scribbled,
            whole[..9000].to_vec(),
            std::fs::read(&foreign).unwrap(),
        ] {
            std::fs::write(&path, &bytes).unwrap();
            assert!(matches!(open(&path), Err(Error::Corrupt(..))));
            assert!(std::fs::read(&path).unwrap() == bytes);
        }
    }
}
