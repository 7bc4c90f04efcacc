//! A child of this process, on a pseudo-terminal or on pipes.

pub(super) mod child;
mod ending;
mod exec;
pub(super) mod pipe;
mod reaper;
pub(super) mod terminal;

use std::io;
use std::os::fd::OwnedFd;
use std::process::Command;
use std::sync::{Arc, Weak};
use std::time::Duration;

use rustix::io::Errno;
use rustix::process::Signal;

use self::child::Child;
use super::reactor::Port;
use super::{Done, ExitStatus, Launch, Link, Reactor, Tty, Watcher};
use crate::Size;

impl Reactor {
    /// Starts a program on a new terminal. Fails if the directory, the program or its interpreter is missing.
    pub fn spawn_pty(&self, launch: &Launch, watcher: Weak<dyn Watcher>) -> io::Result<Box<dyn Link>> {
        let mut command = launch.command()?;
        let port = self.port(watcher)?;
        let (master, slave) = terminal::open(launch.size)?;
        command.stdin(slave.try_clone()?).stdout(slave.try_clone()?).stderr(slave.try_clone()?);
        Process::start(port, command, master, None, Input::Terminal { slave: Some(slave) })
    }

    pub fn spawn_pipes(&self, launch: &Launch, watcher: Weak<dyn Watcher>) -> io::Result<Box<dyn Link>> {
        let mut command = launch.command()?;
        let port = self.port(watcher)?;
        let (input, output) = pipe::connect(&mut command)?;
        let errors = pipe::separate_errors(&mut command)?;
        Process::start(port, command, output, Some(errors), Input::Pipe(Some(Arc::new(input))))
    }
}

enum Input {
    /// Holding the slave keeps the master from hanging up on a program that closes its terminal and opens it again.
    Terminal {
        slave: Option<OwnedFd>,
    },
    Pipe(Option<Arc<OwnedFd>>),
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
        command: Command,
        output: OwnedFd,
        errors: Option<OwnedFd>,
        input: Input,
    ) -> io::Result<Box<dyn Link>> {
        [&output].into_iter().chain(&errors).try_for_each(|fd| rustix::io::ioctl_fionbio(fd, true))?;
        let child = Child::spawn(command, matches!(input, Input::Terminal { .. }), None)?;
        let mut process =
            Self { child, output: Arc::new(output), errors: errors.map(Arc::new), input, hung_up: false, port };
        [&process.output].into_iter().chain(&process.errors).try_for_each(|fd| process.port.await_output(fd))?;
        process.watch_exit()?;
        Ok(Box::new(Local(Some(process))))
    }

    fn watch_exit(&mut self) -> io::Result<()> {
        self.port.await_exit(self.child.pid())?;
        #[cfg(target_os = "linux")]
        self.child.keep_pidfd(self.port.take_pidfd());
        Ok(())
    }

    fn read(&mut self, buffer: &mut [u8]) -> usize {
        if self.hung_up || buffer.is_empty() {
            return 0;
        }
        let count = read_waiting(&self.output, &self.port, buffer);
        self.hung_up = count.is_none();
        count.unwrap_or(0)
    }

    fn read_errors(&mut self, buffer: &mut [u8]) -> usize {
        let Some(errors) = self.errors.as_ref().filter(|_| !buffer.is_empty()) else { return 0 };
        let count = read_waiting(errors, &self.port, buffer);
        self.errors.take_if(|_| count.is_none());
        count.unwrap_or(0)
    }

    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let (fd, written) = match &self.input {
            _ if self.child.known_status().is_some() => return Err(io::ErrorKind::BrokenPipe.into()),
            Input::Terminal { .. } if !self.hung_up => {
                (&self.output, rustix::io::retry_on_intr(|| rustix::io::write(&self.output, bytes)))
            }
            Input::Pipe(Some(pipe)) => (pipe, pipe::write(pipe, bytes)),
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
            Input::Pipe(_) => Ok(()),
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
            // Outside Linux the writing end of a pipe always counts 0 bytes.
            Input::Pipe(pipe) if cfg!(target_os = "linux") => {
                rustix::io::ioctl_fionread(pipe.as_ref()?).ok().map(|count| count as usize)
            }
            Input::Pipe(_) => None,
        }
    }

    fn close_input(&mut self) {
        if let Some(Process { input: Input::Pipe(pipe), port, .. }) = &mut self.0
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
