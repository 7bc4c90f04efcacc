//! Carries a session's recording to the disk through a bounded buffer, so that a slow disk stalls nothing.

use std::path::Path;
use std::sync::Arc;
use std::task::{Poll, Waker};
use std::time::{Duration, Instant};

use super::faults::Faults;
use super::workers::Job;
use crate::recording::Recorder;
use crate::sync::thread::{self, Thread};
use crate::sync::{self, Mutex};
use crate::transport::Tty;
use crate::{SessionId, Size};

/// The writer looks for entries this often, so that a keystroke does not have to wake it.
const WRITE_EVERY: Duration = Duration::from_millis(50);
/// The writer ends after this long with nothing to write.
const LINGER: Duration = Duration::from_millis(500);
/// What an entry counts for against the cap, beside its bytes.
const ENTRY_BYTES: usize = 64;

pub enum Entry {
    Output(Vec<u8>),
    Input(Vec<u8>),
    Resize(Size),
    Tty(Tty),
    Truncated,
}

impl Entry {
    fn weight(&self) -> usize {
        ENTRY_BYTES + if let Self::Output(bytes) | Self::Input(bytes) = self { bytes.len() } else { 0 }
    }
}

#[derive(Default)]
struct Buffer {
    entries: Vec<(Instant, Entry)>,
    /// The weight of all entries so far, and of those that have reached the file.
    added: u64,
    saved: u64,
    has_writer: bool,
    writer: Option<Thread>,
    waiters: Vec<Waker>,
}

/// What the session and the writer share.
pub struct RecordingFile {
    buffer: Mutex<Buffer>,
    /// Locked only by the writer, as its calls block.
    recorder: Mutex<Option<Recorder>>,
    faults: Faults,
}

/// The session's end of the buffer. None of its calls blocks.
pub struct RecordingBuffer {
    pub file: Arc<RecordingFile>,
    max_bytes: u64,
    tty: Tty,
    is_truncated: bool,
    needs_writer: bool,
}

impl RecordingBuffer {
    pub fn new(recorder: Recorder, max_bytes: usize, faults: Faults) -> Self {
        let file = RecordingFile { buffer: Mutex::default(), recorder: Mutex::new(Some(recorder)), faults };
        let (file, max_bytes) = (Arc::new(file), max_bytes as u64);
        Self { file, max_bytes, tty: Tty::default(), is_truncated: false, needs_writer: false }
    }

    /// An entry that does not fit ends the recording, because a replay with a gap would show screens that never were.
    pub fn push(&mut self, now: Instant, entry: impl FnOnce() -> Entry) {
        if self.is_truncated {
            return;
        }
        let (mut entry, mut buffer) = (entry(), self.file.buffer.lock());
        let waiting = buffer.added - buffer.saved + entry.weight() as u64;
        if waiting > self.max_bytes {
            tracing::warn!("the recording has stopped, as the disk does not keep up");
            (entry, self.is_truncated) = (Entry::Truncated, true);
        }
        buffer.added += entry.weight() as u64;
        buffer.entries.push((now, entry));
        self.needs_writer |= !std::mem::replace(&mut buffer.has_writer, true);
        if waiting > self.max_bytes / 64 {
            buffer.writer.iter().for_each(Thread::unpark);
        }
    }

    /// Records the terminal's settings if they have changed.
    pub fn push_tty(&mut self, now: Instant, tty: Tty) {
        if std::mem::replace(&mut self.tty, tty) != tty {
            self.push(now, || Entry::Tty(tty));
        }
    }

    /// The job that writes the entries, if there are some and no writer is running.
    pub fn take_job(&mut self, session: &SessionId) -> Option<Job> {
        let file = std::mem::take(&mut self.needs_writer).then(|| Arc::clone(&self.file))?;
        Some(Job::long(session, move || file.write_until_idle()))
    }
}

impl RecordingFile {
    /// Gives a poll that is ready once all entries so far are in the file, or writing it has failed.
    pub fn saved(&self) -> impl Fn(&Waker) -> Poll<()> {
        let wanted = self.buffer.lock().added;
        move |waker| {
            let mut buffer = self.buffer.lock();
            if buffer.saved >= wanted {
                return Poll::Ready(());
            }
            if !buffer.waiters.iter().any(|waiter| waiter.will_wake(waker)) {
                buffer.waiters.push(waker.clone());
            }
            buffer.writer.iter().for_each(Thread::unpark);
            Poll::Pending
        }
    }

    /// Removes the file, which was created at `path` for a session that did not start. Blocks on the disk.
    pub fn discard(&self, path: &Path) {
        let recorder = self.recorder.lock().take();
        recorder.into_iter().for_each(|recorder| recorder.discard(path));
    }

    fn write_until_idle(&self) {
        self.buffer.lock().writer = Some(thread::current());
        let mut last_write = sync::now();
        loop {
            let mut buffer = self.buffer.lock();
            let (entries, added) = (std::mem::take(&mut buffer.entries), buffer.added);
            if entries.is_empty() && sync::now() >= last_write + LINGER {
                (buffer.has_writer, buffer.writer) = (false, None);
                return;
            }
            drop(buffer);
            if !entries.is_empty() {
                self.write(entries);
                last_write = sync::now();
                let waiters = {
                    let mut buffer = self.buffer.lock();
                    buffer.saved = added;
                    std::mem::take(&mut buffer.waiters)
                };
                waiters.into_iter().for_each(Waker::wake);
            }
            thread::park_timeout(WRITE_EVERY);
        }
    }

    fn write(&self, entries: Vec<(Instant, Entry)>) {
        self.faults.reach("recording");
        let Some(recorder) = &mut *self.recorder.lock() else { return };
        for (at, entry) in entries {
            match entry {
                Entry::Output(bytes) => recorder.output(at, &bytes),
                Entry::Input(bytes) => recorder.input(at, &bytes),
                Entry::Resize(size) => recorder.resize(at, size),
                Entry::Tty(tty) => recorder.tty(at, &tty),
                Entry::Truncated => recorder.truncate(at),
            }
        }
        recorder.flush();
    }
}
