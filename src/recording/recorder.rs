//! Writes a recording.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::time::{Instant, SystemTime};

use serde::Serialize;

use super::format::{Bytes, Entry, Event, Header, VERSION};
use crate::Size;
use crate::transport::{FileIdentity, Tty};

/// Writes one session's recording. Its calls block on the disk. An error stops the recording, with a warning.
pub struct Recorder {
    file: Option<BufWriter<File>>,
    began: Instant,
    tty: Tty,
}

impl Recorder {
    /// Creates a file that only its owner can read. Fails with `AlreadyExists` if there is one.
    pub fn create(path: impl AsRef<Path>, size: Size) -> io::Result<Self> {
        let mut options = File::options();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        let mut file = BufWriter::new(options.write(true).create_new(true).open(&path)?);
        let started = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
        let header = Header { version: VERSION, cols: size.cols, rows: size.rows, started };
        write_line(&mut file, &header)
            .and_then(|()| file.flush())
            .inspect_err(|_| remove_if_same(file.get_ref(), path.as_ref()))?;
        Ok(Self { file: Some(file), began: Instant::now(), tty: Tty::default() })
    }

    /// Removes the file that was created at `path`, so that a session which never started can be tried again.
    pub fn discard(mut self, path: &Path) {
        self.file.take().inspect(|file| remove_if_same(file.get_ref(), path));
    }

    /// What the program printed, queries included.
    pub fn output(&mut self, now: Instant, bytes: &[u8]) {
        self.record(now, || Event::Output(Bytes(bytes.to_vec())));
    }

    /// What was written to the program, answers to queries aside.
    pub fn input(&mut self, now: Instant, bytes: &[u8]) {
        self.record(now, || Event::Input(Bytes(bytes.to_vec())));
    }

    pub fn resize(&mut self, now: Instant, size: Size) {
        self.record(now, || Event::Resize { cols: size.cols, rows: size.rows });
    }

    /// Records the facts if they have changed.
    pub fn tty(&mut self, now: Instant, tty: &Tty) {
        if std::mem::replace(&mut self.tty, *tty) != *tty {
            self.record(now, || Event::Tty(*tty));
        }
    }

    pub fn flush(&mut self) {
        self.attempt(Write::flush);
    }

    /// Notes that what happened from `now` on is missing.
    pub fn truncate(&mut self, now: Instant) {
        self.write_entry(now, true, || Event::Output(Bytes(Vec::new())));
    }

    fn record(&mut self, now: Instant, event: impl FnOnce() -> Event) {
        self.write_entry(now, false, event);
    }

    fn write_entry(&mut self, now: Instant, truncated: bool, event: impl FnOnce() -> Event) {
        let us = u64::try_from(now.saturating_duration_since(self.began).as_micros()).unwrap_or(u64::MAX);
        self.attempt(|file| write_line(file, &Entry { us, event: event(), truncated }));
    }

    fn attempt(&mut self, step: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>) {
        if let Some(Err(error)) = self.file.as_mut().map(step) {
            tracing::warn!(%error, "the recording has stopped");
            self.file = None;
        }
    }
}

impl Drop for Recorder {
    fn drop(&mut self) {
        self.flush();
    }
}

/// Removes `path` only if it still names `file`.
fn remove_if_same(file: &File, path: &Path) {
    if let (Ok(ours), Ok(named)) = (file.metadata(), path.symlink_metadata())
        && FileIdentity::of(&ours) == FileIdentity::of(&named)
        && let Err(error) = std::fs::remove_file(path)
    {
        tracing::warn!(%error, "an unused recording could not be removed");
    }
}

fn write_line(file: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer(&mut *file, value)?;
    file.write_all(b"\n")
}
