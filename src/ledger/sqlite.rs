//! A ledger in one SQLite file, which outlives the host.

use std::fmt;
use std::fs::{File, TryLockError};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use rusqlite::{Connection, OpenFlags, Row};

use super::{Ledger, Phase, Record};
use crate::sync::Mutex;
use crate::{BoxError, Delivery, Digest, Error, Result, RuntimeId};

const MAGIC: &[u8] = b"SQLite format 3\0";
const APPLICATION_ID: u32 = u32::from_be_bytes(*b"ptyf");
const FORMAT_VERSION: u32 = 1;

/// Every record is padded to the longest one's size, and the journal is kept between writes. So a key takes all of its
/// room with its first record, and a full disk cannot stop a submission halfway.
const RECORD_BYTES: usize = 960;
const SETTINGS: &str = "PRAGMA journal_mode = PERSIST; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON;";
const TABLE: &str = "CREATE TABLE records (
    key TEXT PRIMARY KEY, runtime TEXT NOT NULL, writing INTEGER NOT NULL, changed_ms INTEGER NOT NULL,
    record TEXT NOT NULL, checksum BLOB NOT NULL
) STRICT";

/// A [`Ledger`] in an SQLite file, so that idempotency keys survive a crash of the host.
///
/// Each change is synced to disk before the submission goes on. Beside the file go two more, whose names end in
/// `-journal` and `-lock`.
///
/// ```
/// use ptyfence::{SessionManager, SessionSpec, SqliteLedger, Submission, WhenBusy};
///
/// # let directory = tempfile::tempdir()?;
/// # let path = directory.path().join("keys.sqlite");
/// let run_host = || {
///     let manager = SessionManager::builder().ledger(SqliteLedger::open(&path)?).build();
///     let shell = manager.spawn(SessionSpec::new("bash").arg("--norc"))?;
///     let deploy = Submission::new("echo deployed").idempotency_key("request 41");
///     manager.submit_guarded(&shell, deploy.when_busy(WhenBusy::Wait))
/// };
/// let first = run_host()?;
/// assert_eq!(run_host()?, first); // the second host writes nothing
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct SqliteLedger {
    connection: Mutex<Connection>,
    _lock: Lock,
}

/// Keeps other managers out. It locks a file of its own, because
/// SQLite's locks are lost when any part of the host closes the database file, as a backup does.
struct Lock(File);

impl Lock {
    fn take(ledger: &Path) -> Result<Self, BoxError> {
        let mut path = ledger.to_owned().into_os_string();
        path.push("-lock");
        let file = File::options().append(true).read(true).create(true).open(path)?;
        match file.try_lock() {
            Ok(()) => Ok(Self(file)),
            Err(TryLockError::WouldBlock) => Err("another manager has it open".into()),
            Err(TryLockError::Error(error)) => Err(error.into()),
        }
    }
}

impl Drop for Lock {
    /// Closing the file would not release the lock: a child that another thread is starting shares the descriptor until it execs.
    fn drop(&mut self) {
        if let Err(error) = self.0.unlock() {
            tracing::warn!(%error, "the ledger could not be unlocked");
        }
    }
}

impl SqliteLedger {
    /// Opens the ledger at `path`, or creates it if the file is missing or empty. Blocks while it checks every record.
    ///
    /// Fails with `LedgerFailed` if another `SqliteLedger`, in any process, has the file open, or if the file is not
    /// a ledger, is of a newer format or is damaged. Such a file is left as it is.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        Self::check_and_open(path).map_err(|cause| Error::LedgerFailed {
            source: BoxError::from(format!("{}: {cause}", path.display())).into(),
            delivery: Delivery::NotWritten,
        })
    }

    fn check_and_open(path: &Path) -> Result<Self, BoxError> {
        let path = real_path(path)?;
        let lock = Lock::take(&path)?;
        check_header(&path)?;
        let connection = Connection::open_with_flags(&path, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
        // The file's length would mislead: only now has SQLite undone a creation that a crash cut short.
        let pages = connection.query_row("PRAGMA page_count", [], |row| row.get::<_, i64>(0));
        if pages.map_err(|cause| unreadable(&cause))? == 0 {
            let marks = format!("PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {FORMAT_VERSION}");
            connection.execute_batch(&format!("BEGIN; {marks}; {TABLE}; COMMIT"))?;
        }
        check_contents(&connection).map_err(|cause| unreadable(&cause))?;
        connection.execute_batch(SETTINGS)?;
        Ok(Self { connection: Mutex::new(connection), _lock: lock })
    }
}

fn unreadable(cause: &dyn fmt::Display) -> String {
    format!("it is damaged or cannot be read ({cause})")
}

/// Creates the file if need be, and resolves links, so that every name for it leads to one lock.
fn real_path(path: &Path) -> Result<PathBuf, BoxError> {
    if !path.try_exists()? {
        File::options().append(true).create(true).open(path)?;
    }
    if !path.is_file() {
        return Err("it is not a file".into());
    }
    Ok(path.canonicalize()?)
}

/// Reads the header without SQLite, which may write to a file that it opens in order to recover it.
fn check_header(path: &Path) -> Result<(), BoxError> {
    let mut header = Vec::new();
    File::open(path)?.take(72).read_to_end(&mut header)?;
    let number = |at: usize| header.get(at..)?.first_chunk().copied().map(u32::from_be_bytes);
    match (header.starts_with(MAGIC), number(68), number(60)) {
        _ if header.is_empty() => Ok(()),
        (true, Some(APPLICATION_ID), Some(FORMAT_VERSION)) => Ok(()),
        (true, Some(APPLICATION_ID), Some(version)) => Err(format!("it has format {version}; upgrade ptyfence").into()),
        _ => Err("it is not a ptyfence ledger; choose another path".into()),
    }
}

/// Checks the whole file, since a record hidden by damage would read as a new key and its turn be sent again.
fn check_contents(connection: &Connection) -> Result<(), BoxError> {
    let verdict: String = connection.query_row("PRAGMA integrity_check(1)", [], |row| row.get(0))?;
    if verdict != "ok" {
        return Err(verdict.into());
    }
    let mut select = connection.prepare(&format!("SELECT {COLUMNS} FROM records"))?;
    select.query_and_then([], read_record)?.try_for_each(|record| record.map(drop))
}

const COLUMNS: &str = "key, runtime, writing, changed_ms, record, checksum";
type Columns = (String, String, bool, i64, String, [u8; 32]);

fn columns(key: &str, record: &Record, json: String) -> Columns {
    let checksum = *Digest::of(format!("{key}\n{json}")).as_bytes();
    (key.to_owned(), record.runtime.to_string(), record.phase == Phase::Writing, unix_ms(record.at), json, checksum)
}

fn read_record(row: &Row<'_>) -> Result<Record, BoxError> {
    let stored = Columns::try_from(row)?;
    let (key, .., json, _) = &stored;
    let record = Record::from_json(json)?;
    if columns(key, &record, json.clone()) == stored { Ok(record) } else { Err("a record fails its checksum".into()) }
}

fn unix_ms(time: SystemTime) -> i64 {
    time.duration_since(SystemTime::UNIX_EPOCH).map_or(0, |since| since.as_millis().try_into().unwrap_or(i64::MAX))
}

impl Ledger for SqliteLedger {
    fn get(&self, key: &str) -> Result<Option<Record>, BoxError> {
        let connection = self.connection.lock();
        let mut select = connection.prepare(&format!("SELECT {COLUMNS} FROM records WHERE key = ?"))?;
        select.query_and_then([key], read_record)?.next().transpose()
    }

    fn put(&self, key: &str, record: &Record) -> Result<(), BoxError> {
        // An update, as `REPLACE` would move the row and could need more room.
        let upsert = format!(
            "INSERT INTO records ({COLUMNS}) VALUES (?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT DO UPDATE
            SET runtime = ?2, writing = ?3, changed_ms = ?4, record = ?5, checksum = ?6"
        );
        let json = format!("{:RECORD_BYTES$}", record.to_json()?);
        self.connection.lock().execute(&upsert, columns(key, record, json))?;
        Ok(())
    }

    fn writing(&self, runtime: RuntimeId) -> Result<Vec<String>, BoxError> {
        let connection = self.connection.lock();
        let mut select = connection.prepare("SELECT key FROM records WHERE writing AND runtime = ?")?;
        Ok(select.query_map([runtime.to_string()], |row| row.get(0))?.collect::<Result<_, _>>()?)
    }

    fn prune(&self, before: SystemTime) -> Result<(), BoxError> {
        self.connection.lock().execute("DELETE FROM records WHERE changed_ms < ?", [unix_ms(before)])?;
        Ok(())
    }

    fn set_deadline(&self, deadline: Instant) {
        // SQLite takes the wait as 32 bits of milliseconds.
        let left = deadline.saturating_duration_since(Instant::now()).min(Duration::from_millis(i32::MAX as u64));
        if let Err(error) = self.connection.lock().busy_timeout(left) {
            tracing::warn!(%error, "the ledger's deadline could not be set");
        }
    }

    fn is_busy(&self, error: &BoxError) -> bool {
        error.downcast_ref().and_then(rusqlite::Error::sqlite_error_code) == Some(rusqlite::ErrorCode::DatabaseBusy)
    }
}

impl fmt::Debug for SqliteLedger {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SqliteLedger").finish_non_exhaustive()
    }
}
