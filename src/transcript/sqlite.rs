//! Follows the rows that a profile's query selects from a database. A row may change until it is final.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;
use std::time::{Duration, Instant};

use rusqlite::{Connection, OpenFlags};

use super::conversation::hash_of;
use super::json::parse_row;
use super::source::Item;
use super::spec::FileSpec;

/// How many of the past positions are read at first, or after a long pause.
const TAIL: i64 = 256;
/// How many positions are searched for the prompt that followed a bookmark.
const AFTER_A_BOOKMARK: i64 = 4096;
/// This many of the last positions are always read again, because the next row reuses a deleted row's position.
const OVERLAP: i64 = 8;
/// How many rows that are not final are watched. A process that crashed never makes its rows final.
const MAX_WATCHED: usize = 256;
/// The time limit of one read. The file defines what a table's name stands for, so it can make a query endless.
const QUERY_TIME: Duration = Duration::from_secs(2);
const STEPS_BETWEEN_CHECKS: i32 = 10_000;

/// A row as it was last passed to the sink.
struct SentRow {
    hash: u64,
    is_final: bool,
}

pub struct Database {
    connection: Connection,
    /// SQLite's count of other connections' commits, at the last read.
    version: Option<i64>,
    /// Nothing up to this position is read.
    floor: i64,
    /// Nothing past this position is read.
    ceiling: Option<i64>,
    /// The highest position read.
    last: i64,
    sent: BTreeMap<i64, SentRow>,
}

impl Database {
    /// Starts after the position `from`, or else near the end.
    pub fn open(path: &Path, from: Option<u64>) -> io::Result<Self> {
        // SQLite would wait for ever on a FIFO.
        if !path.is_file() {
            return Err(io::ErrorKind::NotFound.into());
        }
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let connection = Connection::open_with_flags(path, flags).map_err(io::Error::other)?;
        connection.busy_timeout(Duration::ZERO).map_err(io::Error::other)?;
        let floor = from.map_or(0, |from| from.try_into().unwrap_or(i64::MAX));
        let ceiling = from.map(|_| floor.saturating_add(AFTER_A_BOOKMARK));
        Ok(Self { connection, version: None, floor, ceiling, last: floor, sent: BTreeMap::new() })
    }

    pub fn length(&self) -> u64 {
        self.last.try_into().unwrap_or(0)
    }

    /// Passes new and changed rows to `sink`. A database that is busy, or lacks the table so far, yields none.
    pub fn read(&mut self, spec: &FileSpec, sink: &mut impl FnMut(Item)) {
        if let Err(error) = self.try_read(spec, sink) {
            // Only the code is logged, because the message could quote a row.
            tracing::trace!(code = ?error.sqlite_error_code(), "a transcript database could not be read");
        }
    }

    fn try_read(&mut self, spec: &FileSpec, sink: &mut impl FnMut(Item)) -> rusqlite::Result<()> {
        let deadline = Instant::now() + QUERY_TIME;
        self.connection.progress_handler(STEPS_BETWEEN_CHECKS, Some(move || Instant::now() > deadline))?;
        let version = self.connection.query_row("PRAGMA data_version", [], |row| row.get(0))?;
        if self.version == Some(version) {
            return Ok(());
        }
        // One snapshot for all of the queries.
        let snapshot = self.connection.unchecked_transaction()?;
        let last = snapshot.query_row(&spec.last_query, [], |row| row.get::<_, Option<i64>>(0))?.unwrap_or(0);
        let last = self.ceiling.map_or(last, |ceiling| last.min(ceiling));
        let has_gap = self.ceiling.is_none() && last.saturating_sub(self.last) > TAIL;
        let next = if has_gap { last - TAIL } else { self.last.min(last).saturating_sub(OVERLAP) }.max(self.floor) + 1;
        if has_gap {
            sink(Item::Gap);
        }
        self.sent.retain(|&position, sent| position <= last && (position >= next || !sent.is_final));
        while self.sent.len() > MAX_WATCHED {
            self.sent.pop_first();
        }
        let watched: Vec<_> = self.sent.range(..next).map(|(&position, _)| (position, position)).collect();
        let mut query = snapshot.prepare(&spec.query)?;
        for range in watched.into_iter().chain([(next, last)]) {
            let mut rows = query.query(range)?;
            while let Some(row) = rows.next()? {
                let (position, is_final, json): (i64, bool, String) = row.try_into()?;
                let hash = hash_of(&json);
                if self.sent.insert(position, SentRow { hash, is_final }).is_none_or(|before| before.hash != hash) {
                    let position = position.try_into().unwrap_or(0);
                    sink(parse_row(json.as_bytes()).map_or(Item::Gap, |value| Item::Row { position, value }));
                }
            }
        }
        (self.version, self.last) = (Some(version), last);
        Ok(())
    }
}
