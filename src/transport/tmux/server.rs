//! The tmux server of one session, and the files beside its socket.
//!
//! tmux up to 3.6 crashes if it has news for a control client that is still connecting, and another session or
//! control client that comes or goes is news. So each session has its own server, with one control client at a time.

use std::fs::{File, OpenOptions, TryLockError};
use std::io::{self, Read as _};
use std::os::fd::AsFd;
use std::os::unix::fs::OpenOptionsExt;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags};
use rustix::io::{Errno, FdFlags};
use rustix::net::{AddressFamily, SocketAddrUnix, SocketType};

use super::control::{Control, PATIENCE, wait_for};
use crate::transport::unix::child::Child;
use crate::transport::unix::exec::Streams;
use crate::transport::unix::pipe;
use crate::{Size, transport::Launch};

/// How long the last control client gets to exit. That of a killed host never does if tmux owes it more than a pipe
/// holds, and it then cannot set off the crash.
const DEPARTURE: Duration = Duration::from_secs(2);

#[derive(Clone)]
pub struct Server {
    pub program: PathBuf,
    pub socket: PathBuf,
}

impl Server {
    pub fn file(&self, kind: &str) -> PathBuf {
        self.socket.with_extension(kind)
    }

    pub fn remove(&self, kind: &str) {
        let _ = std::fs::remove_file(self.file(kind));
    }

    /// Removes the files of the latest tap. Earlier releases had no folder for its FIFO.
    pub fn remove_tap(&self) {
        let _ = std::fs::remove_dir_all(self.file("fifos"));
        ["fifo", "tap", "last"].into_iter().for_each(|kind| self.remove(kind));
    }

    /// Removes the files of a server whose session has ended. tmux itself would leave the socket.
    pub fn forget(&self) {
        let _ = std::fs::remove_file(&self.socket);
        ["modes", "next", "client"].into_iter().for_each(|kind| self.remove(kind));
    }

    /// The locked file, or `None` if another has it.
    pub fn try_lock(&self, kind: &str) -> io::Result<Option<File>> {
        let file = OpenOptions::new().append(true).create(true).mode(0o600).open(self.file(kind))?;
        match file.try_lock() {
            Ok(()) => Ok(Some(file)),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error),
        }
    }

    /// Whether a server listens on the socket. Never blocks, even if a stopped server has let its connections pile up.
    pub fn is_running(&self) -> io::Result<bool> {
        let socket = rustix::net::socket(AddressFamily::UNIX, SocketType::STREAM, None)?;
        rustix::io::fcntl_setfd(&socket, FdFlags::CLOEXEC)?;
        rustix::io::ioctl_fionbio(&socket, true)?;
        match rustix::net::connect(&socket, &SocketAddrUnix::new(&self.socket)?) {
            Ok(()) | Err(Errno::AGAIN) => Ok(true),
            Err(Errno::NOENT | Errno::CONNREFUSED) => Ok(false),
            Err(error) => Err(error.into()),
        }
    }

    /// Blocks while a plain client runs a command, and returns what it printed, complaints included.
    pub fn run(&self, arguments: &[&str]) -> io::Result<String> {
        let (mut output, stdout) = io::pipe()?;
        let _client = self.spawn(arguments, Streams::plain(&File::open("/dev/null")?, &stdout, &stdout))?;
        drop(stdout);
        let (deadline, mut printed, mut slice) = (Instant::now() + 2 * PATIENCE, Vec::new(), [0; 16 * 1024]);
        loop {
            wait_for(&mut [PollFd::new(&output, PollFlags::IN)], deadline)?;
            match output.read(&mut slice)? {
                0 => return Ok(String::from_utf8_lossy(&printed).into_owned()),
                count => printed.extend(&slice[..count]),
            }
        }
    }

    /// Starts the control client. `None` while the process of the last one is still there.
    pub fn try_attach(&self) -> io::Result<Option<Control>> {
        let Some(presence) = self.try_lock("client")? else { return Ok(None) };
        presence.set_len(0)?;
        let ((stdin, input), (output, stdout)) = (pipe::for_input()?, io::pipe()?);
        // The locked file is the client's standard error, so the lock lasts exactly as long as the client.
        let streams = Streams::plain(&stdin, &stdout, &presence);
        // If the pipe lost its last reader with the host, tmux would wait for ever to send its replies.
        let streams = Streams { extra: Some(output.as_fd()), ..streams };
        // No session is named, as a person may rename it.
        let client = self.spawn(&["-C", "-N", "attach-session", "-E", "-f", "no-output"], streams)?;
        Control::new(client, input, output.into()).map(Some)
    }

    /// Blocks until the control client could be started.
    pub fn attach(&self) -> io::Result<Control> {
        let deadline = Instant::now() + DEPARTURE;
        loop {
            if let Some(control) = self.try_attach()? {
                return Ok(control);
            }
            if Instant::now() > deadline {
                std::fs::remove_file(self.file("client"))?;
            }
            std::thread::sleep(Duration::from_millis(1));
        }
    }

    /// Starts a tmux client. A server that it starts reads no configuration, and gets only the host's `PATH`.
    fn spawn(&self, arguments: &[&str], streams: Streams<'_>) -> io::Result<Child> {
        let mut args = Vec::from(["-u", "-f", "/dev/null", "-S"].map(Into::into));
        args.extend([self.socket.clone().into()].into_iter().chain(arguments.iter().map(Into::into)));
        let env = std::env::var_os("PATH").map(|path| ("PATH".into(), path)).into_iter().collect();
        let launch = Launch { program: self.program.clone().into(), args, env, cwd: "/".into(), size: Size::default() };
        Child::spawn(&launch, streams).map_err(|error| with_context(self.program.display(), error))
    }
}

/// Puts `subject` before the error's text. A lack of descriptors is not the subject's fault, and keeps its code.
pub fn with_context(subject: impl std::fmt::Display, error: io::Error) -> io::Error {
    match error.raw_os_error() {
        Some(libc::EMFILE | libc::ENFILE) => error,
        _ => io::Error::new(error.kind(), format!("{subject}: {error}")),
    }
}
