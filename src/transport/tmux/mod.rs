//! Programs held by tmux, which outlive the host.
//!
//! Commands and input go through one control client for each session. Output comes through `pipe-pane` instead,
//! because tmux drops what a control client has yet to get when a pane dies or the client does.

mod attach;
mod backlog;
mod channel;
mod claim;
mod control;
mod ending;
mod handoff;
mod input_state;
mod launch;
mod link;
mod notes;
mod pane;
mod record;
mod repaint;
mod server;
mod tap;
mod target;
mod watchdog;

use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::PathBuf;

use self::claim::Claim;
use self::record::Entry;
use self::server::{Server, with_context};
use super::{Launch, Link};
use crate::screen::InputState;
use crate::{Delivery, Digest, Error, Result, SessionHandle, SessionId};

const SOCKET_EXTENSION: &str = "sock";

/// A directory of private tmux servers, which hold sessions so that they outlive the host.
///
/// Each session has a server of its own, which starts and ends with it. It needs tmux 3.3 or later. Only this user
/// may be able to write to the directory. Keep its path within 68 bytes, as a socket's path is short.
///
/// ```
/// let directory = tempfile::tempdir()?;
/// let tmux = ptyfence::Tmux::new(directory.path().join("tmux"));
/// assert!(tmux.sessions()?.is_empty());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Tmux {
    directory: PathBuf,
    program: PathBuf,
    allow_attached_clients: bool,
}

impl Tmux {
    /// The sessions in `directory`. The first to be spawned creates it, though not its parents.
    pub fn new(directory: impl Into<PathBuf>) -> Self {
        Self { directory: absolute(directory.into()), program: "tmux".into(), allow_attached_clients: false }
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

    /// The socket of a session's server, whether or not that runs. `tmux -S SOCKET attach -r` watches the session.
    pub fn socket(&self, session: &SessionId) -> PathBuf {
        let plain = |c: char| if c.is_ascii_alphanumeric() { c } else { '_' };
        let hint: String = session.as_str().chars().take(12).map(plain).collect();
        self.directory.join(format!("{hint}_{:.16}.{SOCKET_EXTENSION}", Digest::of(session.as_str()).to_string()))
    }

    /// The sessions that are held, whether or not a host has them. Blocks while it asks each server.
    ///
    /// Fails with [`Error::Offline`] if a server does not answer, and with [`Error::Io`] if tmux cannot be run.
    pub fn sessions(&self) -> Result<Vec<SessionHandle>> {
        let files = match std::fs::read_dir(&self.directory) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
            files => files.map_err(Error::io)?,
        };
        let mut paths = files.map(|file| Ok(file?.path())).collect::<io::Result<Vec<_>>>().map_err(Error::io)?;
        paths.retain(|path| path.extension().is_some_and(|extension| extension == SOCKET_EXTENSION));
        paths.sort();
        paths.into_iter().filter_map(|socket| session_in(&self.server_at(socket)).transpose()).collect()
    }

    fn server(&self, session: &SessionId) -> Server {
        self.server_at(self.socket(session))
    }

    fn server_at(&self, socket: PathBuf) -> Server {
        Server { program: self.program.clone(), socket }
    }

    /// Creates the directory, and claims a session in it. `None` if a host has that one.
    fn claim_new(&self, session: &SessionId) -> io::Result<Option<Claim>> {
        let created = match std::fs::DirBuilder::new().mode(0o700).create(&self.directory) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Ok(()),
            created => created,
        };
        let server = self.server(session);
        created
            .and_then(|()| server.is_running())
            .and_then(|_| Claim::take(server))
            .map_err(|error| with_context(format_args!("no tmux socket can go in {}", self.directory.display()), error))
    }
}

fn session_in(server: &Server) -> Result<Option<SessionHandle>> {
    let list = ["-N", "display-message", "-p", "answered", ";", "list-panes", "-a", "-F", Entry::FORMAT];
    let mut printed = String::new();
    // A server that exits as it is asked gives no answer, and a restart may have put another in its place.
    for _ in 0..3 {
        if !server.is_running().map_err(Error::io)? {
            return Ok(None);
        }
        printed = server.run(&list).map_err(holder_error)?;
        if printed.lines().any(|line| line == "answered") {
            return Ok(printed.lines().find_map(Entry::parse).map(|entry| entry.held.handle));
        }
    }
    Err(unreachable_holder(&io::Error::other(printed)))
}

fn holder_error(error: io::Error) -> Error {
    if error.kind() == io::ErrorKind::TimedOut { unreachable_holder(&error) } else { Error::io(error) }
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
    /// Text that the manager stores for its successor. The transport does not read it.
    pub note: String,
}

/// A session taken over from an earlier host.
pub struct Adopted {
    /// The link's first output rebuilds the screen.
    pub link: Box<dyn Link>,
    pub held: Held,
    /// How the program was started, but with the pane's present size.
    pub launch: Launch,
    /// Where the earlier host's input stopped.
    pub input: InputState,
    /// What an earlier host gave [`Link::keep_prompt_group`].
    pub prompt_group: Option<u32>,
    /// How many hosts have had this runtime.
    pub earlier_hosts: u32,
}
