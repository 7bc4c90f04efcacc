//! A child of this process, on a pseudo-terminal or on pipes.

pub(super) mod child;
mod ending;
pub(super) mod exec;
pub(super) mod pipe;
mod reaper;
pub(super) mod terminal;

use std::io;
use std::os::fd::OwnedFd;
use std::sync::{Arc, Weak};
use std::time::Duration;

use rustix::io::Errno;
use rustix::process::Signal;

use self::child::Child;
use self::exec::Streams;
use super::reactor::{FloodGauge, Port};
use super::{Done, ExitStatus, IS_LINUX, Launch, Link, Reactor, Tty, Watcher};
use crate::Size;

impl Reactor {
    /// Starts a program on a new terminal. Fails if the directory, the program or its interpreter is missing.
    pub fn spawn_pty(&self, launch: &Launch, watcher: Weak<dyn Watcher>) -> io::Result<Box<dyn Link>> {
        let port = self.port(watcher)?;
        let (master, slave) = terminal::open(launch.size)?;
        let child = Child::spawn(launch, Streams { is_terminal: true, ..Streams::plain(&slave, &slave, &slave) })?;
        Process::start(port, child, master, None, Input::Terminal { slave: Some(slave) })
    }

    pub fn spawn_pipes(&self, launch: &Launch, watcher: Weak<dyn Watcher>) -> io::Result<Box<dyn Link>> {
        let port = self.port(watcher)?;
        let ((stdin, input), (output, stdout), (errors, stderr)) = (pipe::for_input()?, io::pipe()?, io::pipe()?);
        let child = Child::spawn(launch, Streams::plain(&stdin, &stdout, &stderr))?;
        let input = Input::Pipe { ours: Some(Arc::new(input)), theirs: (!IS_LINUX).then(|| stdin.into()) };
        Process::start(port, child, output.into(), Some(errors.into()), input)
    }
}

enum Input {
    /// Holding the slave keeps the master from hanging up on a program that closes its terminal and opens it again.
    Terminal { slave: Option<OwnedFd> },
    Pipe {
        ours: Option<Arc<OwnedFd>>,
        /// Outside Linux, only the reading end counts unread bytes.
        theirs: Option<OwnedFd>,
    },
}

/// The fields drop in order: the group is killed before its input closes, for a line editor runs a half-typed line
/// at end of file.
struct Process {
    child: Child,
    output: Arc<OwnedFd>,
    /// A headless program's standard error, until nobody holds its other end.
    errors: Option<Arc<OwnedFd>>,
    input: Input,
    /// Nobody holds the other end of `output`.
    hung_up: bool,
    gauge: FloodGauge,
    port: Port,
}

/// Reads without blocking. Gives `None` once nobody holds the other end, and stops the reactor waiting on `fd`.
fn read_waiting(fd: &Arc<OwnedFd>, port: &Port, buffer: &mut [u8]) -> Option<usize> {
    match rustix::io::retry_on_intr(|| rustix::io::read(fd, &mut *buffer)) {
        Err(Errno::AGAIN) => Some(0),
        Ok(0) | Err(_) => {
            port.forget(fd);
            None
        }
        Ok(count) => Some(count),
    }
}

impl Process {
    fn start(
        port: Port,
        child: Child,
        output: OwnedFd,
        errors: Option<OwnedFd>,
        input: Input,
    ) -> io::Result<Box<dyn Link>> {
        let (output, errors) = (Arc::new(output), errors.map(Arc::new));
        let mut process = Self { child, output, errors, input, hung_up: false, gauge: FloodGauge::new(), port };
        for fd in [&process.output].into_iter().chain(&process.errors) {
            rustix::io::ioctl_fionbio(fd, true)?;
            process.port.await_output(fd)?;
        }
        let pidfd = process.port.await_exit(process.child.pid())?;
        process.child.keep_pidfd(pidfd);
        Ok(Box::new(Local(Some(process))))
    }

    fn read(&mut self, buffer: &mut [u8]) -> usize {
        if self.hung_up || buffer.is_empty() {
            return 0;
        }
        let count = read_waiting(&self.output, &self.port, buffer);
        self.hung_up = count.is_none();
        self.gauge.note_output(&self.port, count.unwrap_or(0))
    }

    fn read_errors(&mut self, buffer: &mut [u8]) -> usize {
        let Some(errors) = self.errors.as_ref().filter(|_| !buffer.is_empty()) else { return 0 };
        let count = read_waiting(errors, &self.port, buffer);
        self.errors.take_if(|_| count.is_none());
        self.gauge.note_output(&self.port, count.unwrap_or(0))
    }

    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.gauge.note_input();
        let (fd, written) = match &self.input {
            _ if self.child.known_status().is_some() => return Err(io::ErrorKind::BrokenPipe.into()),
            Input::Terminal { .. } if !self.hung_up => {
                (&self.output, rustix::io::retry_on_intr(|| rustix::io::write(&self.output, bytes)))
            }
            Input::Pipe { ours: Some(pipe), .. } => (pipe, pipe::write(pipe, bytes)),
            _ => return Err(io::ErrorKind::BrokenPipe.into()),
        };
        if written == Err(Errno::AGAIN) {
            self.port.await_room(fd)?;
        }
        Ok(written?)
    }
}

/// The link to a child of the host. The process is taken out only when the link is ended or dropped.
struct Local(Option<Process>);

impl Local {
    fn process(&mut self) -> io::Result<&mut Process> {
        self.0.as_mut().ok_or_else(|| io::ErrorKind::BrokenPipe.into())
    }
}

impl Link for Local {
    fn read(&mut self, buffer: &mut [u8]) -> usize {
        self.0.as_mut().map_or(0, |process| process.read(buffer))
    }

    fn read_errors(&mut self, buffer: &mut [u8]) -> usize {
        self.0.as_mut().map_or(0, |process| process.read_errors(buffer))
    }

    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.process()?.write(bytes)
    }

    fn resize(&mut self, size: Size) -> io::Result<()> {
        let process = self.process()?;
        match process.input {
            Input::Terminal { .. } => terminal::resize(&process.output, size),
            Input::Pipe { .. } => Ok(()),
        }
    }

    fn tty(&self) -> Tty {
        let Some(Process { input: Input::Terminal { .. }, output, child, .. }) = &self.0 else { return Tty::default() };
        // SAFETY: it takes no pointer, and the descriptor is open. rustix's wrapper assumes that there is a group.
        let group = unsafe { libc::tcgetpgrp(std::os::fd::AsRawFd::as_raw_fd(output)) };
        terminal::describe(output, u32::try_from(group).ok().filter(|&group| group > 0), child.id())
    }

    fn has_reader(&self) -> Option<bool> {
        let Input::Terminal { slave } = &self.0.as_ref()?.input else { return None };
        terminal::has_reader(slave.as_ref()?)
    }

    fn unread_input(&self) -> Option<usize> {
        match &self.0.as_ref()?.input {
            Input::Terminal { slave } => terminal::unread_input(slave.as_ref()?),
            Input::Pipe { ours, theirs } => {
                let ours = ours.as_deref()?;
                rustix::io::ioctl_fionread(theirs.as_ref().unwrap_or(ours)).ok().map(|count| count as usize)
            }
        }
    }

    fn close_input(&mut self) {
        if let Some(Process { input: Input::Pipe { ours: pipe, .. }, port, .. }) = &mut self.0
            && let Some(pipe) = pipe.take()
        {
            port.forget(&pipe);
        }
    }

    fn interrupt(&mut self) -> io::Result<()> {
        self.process()?.child.signal_group(Signal::INT)
    }

    fn exit_status(&mut self) -> Option<ExitStatus> {
        self.0.as_mut()?.child.status()
    }

    fn pid(&self) -> Option<u32> {
        self.0.as_ref().map(|process| process.child.id())
    }

    fn end(mut self: Box<Self>, grace: Duration, done: Done) {
        if let Some(process) = self.0.take() {
            ending::begin(process, grace, done);
        }
    }
}

impl Drop for Local {
    fn drop(&mut self) {
        if let Some(mut process) = self.0.take() {
            // The kill is not left to the reactor, since the host may be about to exit.
            process.child.end_group(Signal::KILL);
            ending::begin(process, Duration::ZERO, Box::new(|_| {}));
        }
    }
}
