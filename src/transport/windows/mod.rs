//! A child of this process, on a ConPTY or on pipes.

mod command;
mod flow;
mod job;

use std::io;
use std::os::windows::io::{AsHandle, BorrowedHandle};
use std::os::windows::process::CommandExt;
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use portable_pty::{MasterPty, PtySize};
use windows_sys::Win32::System::Threading::CREATE_NEW_PROCESS_GROUP;

use self::flow::{Flow, Stream, background};
use self::job::Job;
use super::reactor::Port;
use super::{Alarm, Done, ExitStatus, KILL_WAIT, Launch, Link, Reactor, Tty, Wake, Watcher, after};
use crate::Size;

impl Reactor {
    /// Starts a program on a new console. The console first asks for the cursor's position, and waits for the answer.
    pub fn spawn_pty(&self, launch: &Launch, watcher: Weak<dyn Watcher>) -> io::Result<Box<dyn Link>> {
        let command = command::for_console(launch)?;
        let port = self.port(watcher)?;
        let pair = portable_pty::native_pty_system().openpty(pty_size(launch.size)).map_err(io::Error::other)?;
        let reader = pair.master.try_clone_reader().map_err(io::Error::other)?;
        // On Windows, `portable-pty`'s writer writes nothing when it is dropped.
        let writer = pair.master.take_writer().map_err(io::Error::other)?;
        let mut child = pair.slave.spawn_command(command).map_err(|error| command::cause_in(&error.to_string()))?;
        let handle = child.as_raw_handle().ok_or(io::ErrorKind::NotFound)?;
        // SAFETY: `child` keeps the handle open past this borrow.
        let job = Job::around(unsafe { BorrowedHandle::borrow_raw(handle) }).inspect_err(|_| drop(child.kill()))?;
        let process = Process::new(port, job, Some(pair.master));
        process.flow.start(vec![(Stream::Output, reader)], writer, move || {
            exited(child.wait().ok().map(|status| status.exit_code() as i32))
        })?;
        Ok(Box::new(process))
    }

    pub fn spawn_pipes(&self, launch: &Launch, watcher: Weak<dyn Watcher>) -> io::Result<Box<dyn Link>> {
        let mut command = command::for_pipes(launch)?;
        let port = self.port(watcher)?;
        let ((stdin, writer), (output, stdout), (errors, stderr)) = (io::pipe()?, io::pipe()?, io::pipe()?);
        command.stdin(stdin).stdout(stdout).stderr(stderr).creation_flags(CREATE_NEW_PROCESS_GROUP);
        let mut child = command.spawn()?;
        let job = Job::around(child.as_handle()).inspect_err(|_| drop(child.kill()))?;
        let process = Process::new(port, job, None);
        let wait = move || exited(child.wait().ok().and_then(|status| status.code()));
        process.flow.start(
            vec![(Stream::Output, Box::new(output)), (Stream::Errors, Box::new(errors))],
            Box::new(writer),
            wait,
        )?;
        Ok(Box::new(process))
    }
}

/// Closing a console can block, so it never happens on the caller's thread. If no thread can start, the console stays
/// on a list, and the next call's thread closes it.
fn close_later(console: Box<dyn MasterPty + Send>) {
    static OPEN: Mutex<Vec<Box<dyn MasterPty + Send>>> = Mutex::new(Vec::new());
    OPEN.lock().push(console);
    let _ = background(|| {
        let consoles = std::mem::take(&mut *OPEN.lock());
        drop(consoles);
    });
}

fn pty_size(size: Size) -> PtySize {
    PtySize { rows: size.rows, cols: size.cols, ..PtySize::default() }
}

fn exited(code: Option<i32>) -> ExitStatus {
    ExitStatus { code, signal: None }
}

struct Process {
    port: Arc<Port>,
    flow: Arc<Flow>,
    job: Job,
    console: Option<Box<dyn MasterPty + Send>>,
}

impl Process {
    fn new(port: Port, job: Job, console: Option<Box<dyn MasterPty + Send>>) -> Self {
        let port = Arc::new(port);
        Self { flow: Flow::new(port.clone()), port, job, console }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // The job is killed before its input closes, since a line editor may run a half-typed line at end of file.
        self.job.kill();
        self.flow.abandon();
        if let Some(console) = self.console.take() {
            close_later(console);
        }
    }
}

impl Link for Process {
    fn read(&mut self, buffer: &mut [u8]) -> usize {
        self.flow.read(Stream::Output, buffer)
    }

    fn read_errors(&mut self, buffer: &mut [u8]) -> usize {
        self.flow.read(Stream::Errors, buffer)
    }

    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.flow.write(bytes)
    }

    fn resize(&mut self, size: Size) -> io::Result<()> {
        self.console.as_ref().map_or(Ok(()), |console| console.resize(pty_size(size)).map_err(io::Error::other))
    }

    fn tty(&self) -> Tty {
        Tty::default()
    }

    fn unread_input(&self) -> Option<usize> {
        // An empty queue proves nothing, as Windows does not say what the program has read.
        Some(self.flow.queued_input()).filter(|&queued| queued > 0)
    }

    fn delays_text(&self) -> bool {
        // Nothing tells which version of the console this is.
        self.console.is_some()
    }

    fn close_input(&mut self) {
        if self.console.is_none() {
            self.flow.close_input();
        }
    }

    fn interrupt(&mut self) -> io::Result<()> {
        if self.console.is_some() { Err(io::ErrorKind::Unsupported.into()) } else { self.job.interrupt() }
    }

    fn exit_status(&mut self) -> Option<ExitStatus> {
        self.flow.exit()
    }

    fn pid(&self) -> Option<u32> {
        self.job.leader()
    }

    fn end(mut self: Box<Self>, grace: Duration, done: Done) {
        // The only way to ask a console's program to leave is to close its input, so it gets no grace.
        let asked = self.flow.exit().is_none() && self.interrupt().is_ok();
        let deadline = after(if asked { grace } else { Duration::ZERO });
        let shared = Arc::new(Mutex::new(None));
        let mut place = shared.lock();
        place.insert(Ending { process: *self, deadline, killed: false, done }).process.port.hand_over(shared.clone());
    }
}

struct Ending {
    process: Process,
    deadline: Instant,
    killed: bool,
    done: Done,
}

impl Watcher for Mutex<Option<Ending>> {
    fn wake(&self, _: Wake) {
        let over = |Ending { process, deadline, killed, .. }: &mut Ending| {
            process.read(&mut [0; 16 * 1024]);
            if *deadline <= Instant::now() {
                if std::mem::replace(killed, true) {
                    return true;
                }
                process.job.kill();
                *deadline = after(KILL_WAIT);
            }
            process.port.set(*deadline);
            process.flow.exit().is_some()
        };
        let Some(Ending { process, done, .. }) = self.lock().take_if(over) else { return };
        let status = process.flow.exit().unwrap_or_default();
        drop(process);
        done(status);
    }
}
