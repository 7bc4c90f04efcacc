//! Follows a file that grows by lines: one row of JSON on each, or rows of text under a head line.

use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use serde_json::json;

use super::json::parse_row;
use super::source::Item;
use super::spec::{FileSpec, Format};
use crate::transport::{FileIdentity, open_regular_file};

/// How much of an existing file is read, from its end, so that a huge file costs no more than this.
const TAIL: u64 = 2 << 20;
/// When more than this is unread, all but the last `TAIL` bytes are skipped.
const MAX_BACKLOG: u64 = 64 << 20;
/// A longer row is skipped.
const MAX_ROW: usize = 32 << 20;
const BOM: &[u8] = "\u{feff}".as_bytes();

/// The row of a text file that is still growing.
struct OpenRow {
    position: u64,
    head: String,
    body: String,
    has_grown: bool,
}

pub struct Lines {
    path: PathBuf,
    /// Tells the file from a replacement. The file is open only during a read, as a session may follow dozens.
    identity: FileIdentity,
    /// How much has been read.
    length: u64,
    /// The unfinished line, or `None` while a line is being skipped.
    line: Option<Vec<u8>>,
    open_row: Option<OpenRow>,
}

impl Lines {
    /// Starts at `from`, or else near the end. If the start of a JSON file is skipped, `sink` still gets the first
    /// line, which may say whose file it is.
    pub fn open(path: &Path, from: Option<u64>, spec: &FileSpec, sink: &mut impl FnMut(Item)) -> io::Result<Self> {
        let file = open_regular_file(path)?;
        let metadata = file.metadata()?;
        let (size, identity) = (metadata.len(), FileIdentity::of(&metadata));
        let mut lines = Self { path: path.into(), identity, length: 0, line: Some(Vec::new()), open_row: None };
        match from {
            Some(from) if from > size => return Err(io::ErrorKind::UnexpectedEof.into()),
            Some(from) => lines.length = from,
            None if size > TAIL => {
                let mut first = Vec::new();
                BufReader::new(file.take(TAIL)).read_until(b'\n', &mut first)?;
                if let (Format::Jsonl, Some(value)) = (spec.format, parse_row(&first)) {
                    sink(Item::Header(value));
                }
                lines.skip_to(size - TAIL, sink);
            }
            None => {}
        }
        Ok(lines)
    }

    /// The length of the whole lines that have been read.
    pub fn length(&self) -> u64 {
        self.length - self.line.as_ref().map_or(0, |line| line.len() as u64)
    }

    fn skip_to(&mut self, position: u64, sink: &mut impl FnMut(Item)) {
        (self.length, self.line, self.open_row) = (position, None, None);
        sink(Item::Gap);
    }

    /// Passes the rows that have been added to `sink`. Fails if the file has been truncated, replaced or removed.
    pub fn read(&mut self, spec: &FileSpec, sink: &mut impl FnMut(Item)) -> io::Result<()> {
        if self.path.metadata()?.len() == self.length {
            return Ok(());
        }
        let mut file = open_regular_file(&self.path)?;
        let metadata = file.metadata()?;
        let size = metadata.len();
        if size < self.length || FileIdentity::of(&metadata) != self.identity {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        if size - self.length > MAX_BACKLOG {
            self.skip_to(size - TAIL, sink);
        }
        file.seek(SeekFrom::Start(self.length))?;
        let mut added = BufReader::with_capacity(64 << 10, file.take(size - self.length));
        while let bytes @ [_, ..] = added.fill_buf()? {
            let count = memchr::memchr(b'\n', bytes).map_or(bytes.len(), |at| at + 1);
            self.take(&bytes[..count], spec, sink);
            added.consume(count);
        }
        self.send_open_row(sink);
        Ok(())
    }

    /// Takes a piece of a line. The line's last piece ends in the newline.
    fn take(&mut self, piece: &[u8], spec: &FileSpec, sink: &mut impl FnMut(Item)) {
        let position = self.length();
        self.length += piece.len() as u64;
        if self.line.take_if(|line| line.len() + piece.len() > MAX_ROW).is_some() {
            sink(Item::Gap);
        }
        self.line.iter_mut().for_each(|line| line.extend(piece));
        let Some(line) = piece.ends_with(b"\n").then(|| self.line.replace(Vec::new())).flatten() else { return };
        let line = line.strip_prefix(BOM).unwrap_or(&line);
        if spec.format == Format::Text {
            self.take_text(position, String::from_utf8_lossy(line).trim_end_matches(['\r', '\n']), spec, sink);
        } else if !line.trim_ascii().is_empty() {
            sink(parse_row(line).map_or(Item::Gap, |value| Item::Row { position, value }));
        }
    }

    fn take_text(&mut self, position: u64, line: &str, spec: &FileSpec, sink: &mut impl FnMut(Item)) {
        if spec.head.is_match(line) {
            self.send_open_row(sink);
            self.open_row = Some(OpenRow { position, head: line.into(), body: String::new(), has_grown: true });
        } else if self.open_row.take_if(|row| row.body.len() + line.len() > MAX_ROW).is_some() {
            sink(Item::Gap);
        } else if let Some(row) = &mut self.open_row {
            row.body.extend([line, "\n"]);
            row.has_grown = true;
        }
    }

    /// Nothing marks the end of a row of text, so the row is sent again under the same id whenever it has grown.
    fn send_open_row(&mut self, sink: &mut impl FnMut(Item)) {
        if let Some(OpenRow { position, head, body, has_grown }) = &mut self.open_row
            && std::mem::take(has_grown)
        {
            sink(Item::Row { position: *position, value: json!({ "id": position, "head": head, "body": body }) });
        }
    }
}
