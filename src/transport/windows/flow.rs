//! Threads that do the blocking calls, and the bounded queues between them and a link.

use std::collections::VecDeque;
use std::io::{self, Read, Write};
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};

use crate::transport::reactor::Port;
use crate::transport::{ExitStatus, Wake};

const QUEUE: usize = 64 * 1024;
const SLICE: usize = 4096;
/// A console's output does not end with its program, so the exit is reported once the output pauses this long.
const QUIET: Duration = Duration::from_millis(100);
const LONGEST_DRAIN: Duration = Duration::from_secs(2);

#[derive(Clone, Copy)]
pub enum Stream {
    Output,
    Errors,
}

#[derive(Default)]
struct Queues {
    /// One for each [`Stream`].
    output: [VecDeque<u8>; 2],
    open_streams: usize,
    input: VecDeque<u8>,
    input_closed: bool,
    writer_waits: bool,
    exit: Option<ExitStatus>,
    /// `None` once the link is gone. Output is then discarded.
    port: Option<Arc<Port>>,
}

impl Queues {
    fn post(&self, wake: Wake) {
        if let Some(port) = &self.port {
            port.post(wake);
        }
    }
}

pub struct Flow {
    queues: Mutex<Queues>,
    changed: Condvar,
}

pub fn background(work: impl FnOnce() + Send + 'static) -> io::Result<()> {
    thread::Builder::new().name("ptyfence-io".into()).spawn(work).map(drop)
}

impl Flow {
    pub fn new(port: Arc<Port>) -> Arc<Self> {
        Arc::new(Self { queues: Mutex::new(Queues { port: Some(port), ..Queues::default() }), changed: Condvar::new() })
    }

    pub fn start(
        self: &Arc<Self>,
        readers: Vec<(Stream, Box<dyn Read + Send>)>,
        writer: Box<dyn Write + Send>,
        wait: impl FnOnce() -> ExitStatus + Send + 'static,
    ) -> io::Result<()> {
        let (writing, waiting) = (self.clone(), self.clone());
        self.queues.lock().open_streams = readers.len();
        for (stream, reader) in readers {
            let reading = self.clone();
            background(move || reading.pump_output(stream, reader))?;
        }
        background(move || writing.pump_input(writer))?;
        background(move || waiting.report_exit(wait()))
    }

    fn change<T>(&self, change: impl FnOnce(&mut Queues) -> T) -> T {
        let result = change(&mut self.queues.lock());
        self.changed.notify_all();
        result
    }

    fn pump_output(&self, stream: Stream, mut reader: Box<dyn Read + Send>) {
        let mut slice = [0; SLICE];
        while let Ok(count @ 1..) = reader.read(&mut slice) {
            let mut queues = self.queues.lock();
            self.changed.wait_while(&mut queues, |queues| {
                queues.output[stream as usize].len() >= QUEUE && queues.port.is_some()
            });
            if queues.output[stream as usize].is_empty() {
                queues.post(Wake { readable: true, ..Wake::NONE });
            }
            if queues.port.is_some() {
                queues.output[stream as usize].extend(&slice[..count]);
            }
            self.changed.notify_all();
        }
        self.change(|queues| queues.open_streams -= 1);
    }

    fn pump_input(&self, mut writer: Box<dyn Write + Send>) {
        loop {
            let mut queues = self.queues.lock();
            self.changed.wait_while(&mut queues, |queues| queues.input.is_empty() && !queues.input_closed);
            let count = queues.input.len().min(SLICE);
            let slice: Vec<u8> = queues.input.drain(..count).collect();
            drop(queues);
            let over = slice.is_empty() || writer.write_all(&slice).is_err();
            let mut queues = self.queues.lock();
            queues.input_closed |= over;
            if std::mem::take(&mut queues.writer_waits) {
                queues.post(Wake { writable: true, ..Wake::NONE });
            }
            if over {
                return;
            }
        }
    }

    fn report_exit(&self, status: ExitStatus) {
        let deadline = Instant::now() + LONGEST_DRAIN;
        let mut queues = self.queues.lock();
        while queues.open_streams > 0 && Instant::now() < deadline {
            if self.changed.wait_for(&mut queues, QUIET).timed_out()
                && queues.output.iter().all(|output| output.len() < QUEUE)
            {
                break;
            }
        }
        queues.exit = Some(status);
        queues.post(Wake { readable: true, status: true, ..Wake::NONE });
    }

    pub fn read(&self, stream: Stream, buffer: &mut [u8]) -> usize {
        let mut queues = self.queues.lock();
        let count = queues.output[stream as usize].read(buffer).unwrap_or(0);
        if queues.output.iter().any(|output| !output.is_empty()) {
            queues.post(Wake { readable: true, ..Wake::NONE });
        }
        if count > 0 {
            self.changed.notify_all();
        }
        count
    }

    pub fn write(&self, bytes: &[u8]) -> io::Result<usize> {
        self.change(|queues| {
            if queues.input_closed || queues.exit.is_some() {
                return Err(io::ErrorKind::BrokenPipe.into());
            }
            let count = bytes.len().min(QUEUE - queues.input.len());
            if count == 0 && !bytes.is_empty() {
                queues.writer_waits = true;
                return Err(io::ErrorKind::WouldBlock.into());
            }
            queues.input.extend(&bytes[..count]);
            Ok(count)
        })
    }

    pub fn queued_input(&self) -> usize {
        self.queues.lock().input.len()
    }

    /// Closes the input once all that is queued has been written.
    pub fn close_input(&self) {
        self.change(|queues| queues.input_closed = true);
    }

    pub fn exit(&self) -> Option<ExitStatus> {
        self.queues.lock().exit
    }

    pub fn abandon(&self) {
        let port = self.change(|queues| {
            queues.input.clear();
            queues.input_closed = true;
            queues.port.take()
        });
        drop(port);
    }
}
