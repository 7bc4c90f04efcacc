//! Programs held by a tmux server, which outlive the host.
//!
//! Commands and input go through one control client for each session. Output comes through `pipe-pane` instead,
//! because tmux drops what a control client has yet to get when a pane dies or the client does.

mod attach;
mod channel;
mod claim;
mod control;
mod launch;
mod link;
mod pane;
mod paste;
mod record;
mod repaint;
mod tap;
mod target;

use std::io;
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::process::Command;

use self::control::Control;
use self::record::Entry;
use super::{Launch, Link};
use crate::{Delivery, Error, Result, SessionHandle};

/// A tmux server on a private socket, which holds sessions so that they outlive the host.
///
/// The server starts with its first session and ends with its last. It needs tmux 3.3 or later. Put the socket in
/// a directory that only this user can write to: lock files go beside it.
///
/// ```
/// let directory = tempfile::tempdir()?;
/// let tmux = ptyfence::Tmux::new(directory.path().join("socket"));
/// assert!(tmux.sessions()?.is_empty());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Tmux {
    socket: PathBuf,
    program: PathBuf,
    allow_attached_clients: bool,
}

impl Tmux {
    /// The server at `socket`, whether or not it runs yet.
    pub fn new(socket: impl Into<PathBuf>) -> Self {
        Self { socket: absolute(socket.into()), program: "tmux".into(), allow_attached_clients: false }
    }

    /// The tmux executable. The default is `tmux` on the host's `PATH`.
    #[must_use]
    pub fn program(mut self, path: impl Into<PathBuf>) -> Self {
        let path = path.into();
        self.program = if path.components().count() > 1 { absolute(path) } else { path };
        self
    }

    /// Whether to submit while a client that can type is attached straight to tmux. By default that is refused with
    /// [`Error::UnfencedClient`], because such a client's keys do not preempt a submission.
    #[must_use]
    pub fn allow_attached_clients(mut self, allow: bool) -> Self {
        self.allow_attached_clients = allow;
        self
    }

    /// The sessions that the server holds, whether or not a host has them. Blocks while it asks.
    ///
    /// With no server there are none. Fails with [`Error::Offline`] if the server does not answer, and with
    /// [`Error::Io`] if tmux cannot be run.
    pub fn sessions(&self) -> Result<Vec<SessionHandle>> {
        if !self.is_running()? {
            return Ok(Vec::new());
        }
        let mut control = Control::start(self, &["-N", "list-panes", "-a", "-F", Entry::FORMAT]).map_err(Error::io)?;
        match control.wait() {
            Ok(reply) => Ok(reply.lines().filter_map(|line| Some(Entry::parse(&line)?.held.handle)).collect()),
            Err(_) if !self.is_running()? => Ok(Vec::new()),
            Err(error) => Err(unreachable_holder(&error)),
        }
    }

    fn is_running(&self) -> Result<bool> {
        match UnixStream::connect(&self.socket) {
            Ok(_) => Ok(true),
            Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::ConnectionRefused) => {
                Ok(false)
            }
            Err(error) => Err(Error::io(error)),
        }
    }

    /// A server that this starts reads no configuration, and has nothing of the host's to pass on to programs.
    fn client(&self) -> Command {
        let mut command = Command::new(&self.program);
        command.env_clear().envs(std::env::var_os("PATH").map(|path| ("PATH", path))).current_dir("/");
        command.args(["-C", "-u", "-f", "/dev/null", "-S"]).arg(&self.socket);
        command
    }
}

fn absolute(path: PathBuf) -> PathBuf {
    std::path::absolute(&path).unwrap_or(path)
}

fn unreachable_holder(cause: &io::Error) -> Error {
    tracing::warn!(%cause, "tmux cannot be reached");
    Error::Offline { delivery: Delivery::NotWritten }
}

/// What tmux keeps for the next host.
#[derive(Clone)]
pub struct Held {
    pub handle: SessionHandle,
    /// Opaque text of the manager's.
    pub note: String,
}

/// A session taken over from an earlier host.
pub struct Adopted {
    /// Its first output rebuilds the screen.
    pub link: Box<dyn Link>,
    pub held: Held,
    /// How it was started, but with the pane's present size.
    pub launch: Launch,
    /// Whether the earlier host's input stopped inside a bracketed paste.
    pub in_paste: bool,
    /// What an earlier host gave [`Link::keep_prompt_group`].
    pub prompt_group: Option<u32>,
}
