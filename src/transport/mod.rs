//! Moves bytes and owns the process: PTY, pipes, tmux and the reactor. All platform code; no decisions.

#![allow(unsafe_code)]

mod inspect;
mod reactor;
#[cfg(all(unix, feature = "tmux"))]
mod tmux;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

use std::ffi::{OsStr, OsString};
use std::io;
use std::path::PathBuf;
use std::time::{Duration, Instant};

pub use self::inspect::{
    FileIdentity, ProcessId, can_inspect_processes, foreground_processes, group_members, open_regular_file,
    read_small_file,
};
pub use self::reactor::Reactor;
#[cfg(all(unix, feature = "tmux"))]
pub use self::tmux::{Adopted, Held, Tmux};
use crate::Size;

/// Whether to use what only Linux has. `tests/portable/test` builds without it, to run the code that macOS runs.
const IS_LINUX: bool = cfg!(all(target_os = "linux", not(ptyfence_portable)));

/// How a program ended. With neither a code nor a signal, the status was lost, as when the host ignores SIGCHLD.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct ExitStatus {
    /// Its exit code, if it exited by itself.
    pub code: Option<i32>,
    /// The signal that ended it, if one did.
    pub signal: Option<i32>,
}

/// A program to start.
#[derive(Clone)]
pub struct Launch {
    pub program: OsString,
    pub args: Vec<OsString>,
    /// The whole environment.
    pub env: Vec<(OsString, OsString)>,
    pub cwd: PathBuf,
    pub size: Size,
}

impl Launch {
    /// Fails if the directory is missing, which the system would report just as it does a missing program.
    fn check_cwd(&self) -> io::Result<()> {
        if self.cwd.is_dir() {
            return Ok(());
        }
        Err(io::Error::new(io::ErrorKind::NotFound, format!("{} is not a directory", self.cwd.display())))
    }

    pub fn variable(&self, name: &str) -> Option<&OsStr> {
        self.env.iter().rfind(|(own, _)| is_same_variable(own, name)).map(|(_, value)| &**value)
    }

    /// Sets or removes a variable, and gives its old value.
    pub fn set_variable(&mut self, name: OsString, value: Option<OsString>) -> Option<OsString> {
        let old = self.env.extract_if(.., |(own, _)| is_same_variable(own, &name)).last();
        self.env.extend(value.map(|value| (name, value)));
        old.map(|(_, value)| value)
    }
}

/// Windows takes `Path` and `PATH` for one variable.
pub fn is_same_variable(one: &OsStr, other: impl AsRef<OsStr>) -> bool {
    if cfg!(windows) { one.eq_ignore_ascii_case(other) } else { one == other.as_ref() }
}

/// Makes a folder that only this user can open. Fails if something has its name.
pub fn create_private_folder(path: &std::path::Path) -> io::Result<()> {
    let mut builder = std::fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(false).create(path)
}

/// What the kernel or the holder says about the terminal. `None` is "cannot tell".
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tty {
    /// The longest line that the kernel keeps, in bytes without its newline, while it and not the program edits lines.
    pub canonical_limit: Option<usize>,
    /// Whether the kernel echoes input.
    pub echo: Option<bool>,
    /// The foreground process group.
    pub foreground: Option<u32>,
    /// Whether that group is the spawned program's own.
    pub leader_in_foreground: Option<bool>,
    /// Whether the terminal is known to be set as line editors set it. A shell's one-key `read` and ssh set it otherwise.
    pub has_editor_modes: bool,
    /// Whether a process is blocked in a read of the terminal. It is filled in only on request, by [`Link::has_reader`].
    pub has_reader: Option<bool>,
}

impl Tty {
    /// The same, with `group` taken for the spawned program's too.
    pub fn led_by(self, group: Option<u32>) -> Self {
        let has_it = group.is_some() && group == self.foreground;
        Self { leader_in_foreground: self.leader_in_foreground.map(|leads| leads || has_it), ..self }
    }
}

/// Whether a link can be trusted at the moment.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Health {
    #[default]
    Good,
    /// A client has joined the holder, and whether it can type is being asked.
    Checking,
    /// Someone can type into the holder directly, and the host has not opted in to that.
    Unfenced,
    /// The holder answers, but a probe of the session failed or some of its output was lost.
    ProbeFailed,
    /// The holder cannot be reached.
    Offline,
}

impl Health {
    /// Whether the output that the link gives is the program's latest.
    pub fn shows_the_screen(self) -> bool {
        matches!(self, Self::Good | Self::Checking | Self::Unfenced)
    }
}

/// One runtime's connection to its program. No method blocks; the session's lock is held around each.
///
/// The reactor calls the [`Watcher`] while output is waiting, when the program exits, when `health` changes, and
/// once when a write that gave `WouldBlock` may go on.
pub trait Link: Send {
    /// Takes waiting output. 0 means that there is none now, for whatever reason.
    fn read(&mut self, buffer: &mut [u8]) -> usize;
    /// The same for a headless program's standard error.
    fn read_errors(&mut self, _buffer: &mut [u8]) -> usize {
        0
    }
    /// Writes some of `bytes`, or fails with `WouldBlock`.
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize>;
    fn resize(&mut self, size: Size) -> io::Result<()>;
    fn tty(&self) -> Tty;
    /// Whether a process is blocked in a read of the terminal, where that can be known.
    fn has_reader(&self) -> Option<bool> {
        None
    }
    /// How many written bytes the program has yet to read, where that can be known.
    fn unread_input(&self) -> Option<usize>;
    /// Sends end of file to a headless program.
    fn close_input(&mut self);
    /// Sends SIGINT to a headless program's group.
    fn interrupt(&mut self) -> io::Result<()>;
    /// How the program ended, once it has. Output that it left behind can still be read.
    fn exit_status(&mut self) -> Option<ExitStatus>;
    fn pid(&self) -> Option<u32>;
    fn health(&self) -> Health {
        Health::Good
    }
    /// Whether the program lives on when the link is dropped instead of ended.
    fn outlives_host(&self) -> bool {
        false
    }
    /// Whether the holder answers the program's queries, so that the session must not.
    fn answers_queries(&self) -> bool {
        false
    }
    /// Whether a mode can come ahead of the text that the program wrote before it, as from ConPTY before 1.22.
    fn delays_text(&self) -> bool {
        false
    }
    /// Has the holder keep, for the next host, the process group that shows the program's prompt. Later calls
    /// change nothing.
    fn keep_prompt_group(&mut self, _group: u32) {}
    /// Has the holder keep, for the next host, what the screen has added to the state of the input that was written.
    fn keep_input_state(&mut self, _state: crate::screen::InputState) {}
    /// Ends the program and its group, by force after `grace`, and frees everything. Types nothing. Also used after
    /// an exit. `done` runs once the program is reaped, on the reactor's thread and never inside this call.
    ///
    /// While a holder is out of reach, the end waits for it. If the watcher goes meanwhile, `done` never runs.
    fn end(self: Box<Self>, grace: Duration, done: Done);
}

/// How long a killed program may take to go before its end is reported without a status.
const KILL_WAIT: Duration = Duration::from_secs(5);

/// The end of a grace period, however long.
fn after(grace: Duration) -> Instant {
    Instant::now() + grace.min(Duration::from_secs(u32::MAX.into()))
}

/// Runs when [`Link::end`] has finished.
pub type Done = Box<dyn FnOnce(ExitStatus) + Send>;

/// Why the reactor calls a [`Watcher`]. A call may be spurious.
#[derive(Clone, Copy, Debug, Default)]
pub struct Wake {
    pub readable: bool,
    pub writable: bool,
    /// The program may have exited, or the link's health may have changed.
    pub status: bool,
    pub timer: bool,
    /// The call comes on the thread for floods, where no echo waits for it.
    pub is_flood: bool,
}

impl Wake {
    const NONE: Self = Self { readable: false, writable: false, status: false, timer: false, is_flood: false };
    const ALL: Self = Self { readable: true, writable: true, status: true, timer: true, is_flood: false };
}

/// A session, as the reactor sees it. Called on one of the reactor's threads with no lock of the reactor's held.
pub trait Watcher: Send + Sync {
    fn wake(&self, wake: Wake);
    /// Says that [`Link::end`] has lost its holder and cannot go on, or, with `true`, that the holder is back.
    #[cfg(all(unix, feature = "tmux"))]
    fn holder_is_reachable(&self, _reachable: bool) {}
}

/// Wakes a watcher at a time.
pub trait Alarm: Send {
    /// Asks for a wake no later than `at`. Cheap when one is already due by then. After a timer wake none is set.
    fn set(&self, at: Instant);
}
