//! Follows a JSON file that is written anew each time, and has its rows in an array.

use std::collections::HashMap;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde_json::Value;
use serde_json::value::RawValue;

use super::conversation::hash_of;
use super::json::parse_row;
use super::source::Item;
use super::spec::FileSpec;
use crate::transport::open_regular_file;

/// A larger file is not read, since each change means reading all of it.
const MAX_BYTES: u64 = 32 << 20;
/// How many of the past rows are read at first.
const TAIL: usize = 256;

pub struct Document {
    path: PathBuf,
    /// The file's length and time at the last read.
    stamp: Option<(u64, SystemTime)>,
    /// No row before this index is read. `None` until the first read has chosen one near the end.
    floor: Option<usize>,
    /// The hash of each row from `floor` on, as it was last passed to the sink.
    sent: Vec<u64>,
}

impl Document {
    /// Starts after `from` rows, or else near the end.
    pub fn open(path: &Path, from: Option<u64>) -> Self {
        let floor = from.map(|from| from.try_into().unwrap_or(usize::MAX));
        Self { path: path.into(), stamp: None, floor, sent: Vec::new() }
    }

    pub fn length(&self) -> u64 {
        (self.floor.unwrap_or(0) + self.sent.len()) as u64
    }

    /// Passes new and changed rows to `sink`. Fails if the file is gone or too large, or has lost rows.
    pub fn read(&mut self, spec: &FileSpec, sink: &mut impl FnMut(Item)) -> io::Result<()> {
        let mut file = open_regular_file(&self.path)?.take(MAX_BYTES);
        let metadata = file.get_ref().metadata()?;
        let stamp = Some((metadata.len(), metadata.modified()?));
        if metadata.len() > MAX_BYTES {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        if self.stamp == stamp {
            return Ok(());
        }
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes)?;
        self.stamp = stamp;
        // A file that is being written is not whole yet, and will change again.
        let Some(rows) = rows_in(&bytes, &spec.array) else { return Ok(()) };
        if self.floor.is_none() && rows.len() > TAIL {
            sink(Item::Gap);
        }
        let floor = *self.floor.get_or_insert(rows.len().saturating_sub(TAIL));
        let rows =
            rows.get(floor..).filter(|rows| rows.len() >= self.sent.len()).ok_or(io::ErrorKind::UnexpectedEof)?;
        for (index, row) in rows.iter().enumerate() {
            let hash = hash_of(row.get());
            match self.sent.get_mut(index) {
                Some(sent) if *sent == hash => continue,
                Some(sent) => *sent = hash,
                None => self.sent.push(hash),
            }
            let position = (floor + index) as u64;
            let mut value = parse_row(row.get().as_bytes());
            if let Some(Value::Object(fields)) = &mut value {
                fields.insert("$last".into(), (index + 1 == rows.len()).into());
            }
            sink(value.map_or(Item::Gap, |value| Item::Row { position, value }));
        }
        Ok(())
    }
}

fn rows_in<'a>(bytes: &'a [u8], array: &str) -> Option<Vec<&'a RawValue>> {
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    if array.is_empty() {
        return serde_json::from_slice(bytes).ok();
    }
    let fields: HashMap<String, &RawValue> = serde_json::from_slice(bytes).ok()?;
    serde_json::from_str(fields.get(array)?.get()).ok()
}
