//! The descriptors and the child process that one watcher waits on.

use std::io;
use std::os::fd::OwnedFd;
use std::sync::Arc;
use std::time::{Duration, Instant};

use rustix::io::Errno;
use rustix::process::{Pid, WaitIdOptions, getpgid};

use super::poller::{ExitWatch, Poller};
use super::{Cause, Port, Token};
use crate::transport::Wake;
use crate::transport::unix::child::ending_of;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Interest {
    pub read: bool,
    pub write: bool,
}

impl Interest {
    pub const NONE: Self = Self { read: false, write: false };
}

struct Source {
    fd: Arc<OwnedFd>,
    wanted: Interest,
    /// What the poller waits for. With no interest the descriptor is removed, or it would still report a hang-up.
    armed: Interest,
}

/// The kernel may announce an exit a moment before `waitid` shows it.
const AFTER_ANNOUNCEMENT: Duration = Duration::from_millis(2);
/// How often to look for an exit that nothing announces, as on Linux before 5.3 or under a filter that forbids pidfds.
const EXIT_POLL: Duration = Duration::from_millis(25);

#[derive(Default)]
pub(super) struct Sources {
    key: usize,
    fds: Vec<Source>,
    /// The poller that waits on `fds` in place of the reactor's own.
    flood_poller: Option<Arc<Poller>>,
    child: Option<Pid>,
    exit: Option<ExitWatch>,
    is_exit_announced: bool,
    exited: bool,
    resting: bool,
}

impl Sources {
    pub fn new(key: usize) -> Self {
        Self { key, ..Self::default() }
    }

    fn want(&mut self, poller: &Poller, fd: &Arc<OwnedFd>, change: impl FnOnce(&mut Interest)) -> io::Result<()> {
        let at = self.fds.iter().position(|source| Arc::ptr_eq(&source.fd, fd)).unwrap_or_else(|| {
            self.fds.push(Source { fd: fd.clone(), wanted: Interest::NONE, armed: Interest::NONE });
            self.fds.len() - 1
        });
        change(&mut self.fds[at].wanted);
        self.arm(poller)
    }

    fn arm(&mut self, poller: &Poller) -> io::Result<()> {
        let poller = self.flood_poller.as_deref().unwrap_or(poller);
        for source in &mut self.fds {
            let interest = if self.resting { Interest::NONE } else { source.wanted };
            if interest != source.armed {
                poller.change(&source.fd, Token { key: self.key, cause: Cause::Io }, source.armed, interest)?;
                source.armed = interest;
            }
        }
        self.fds.retain(|source| source.wanted != Interest::NONE);
        Ok(())
    }

    fn rearm(&mut self, poller: &Poller) {
        if let Err(error) = self.arm(poller) {
            tracing::error!(%error, "could not change what the reactor waits for");
        }
    }

    pub fn rest(&mut self, poller: &Poller, resting: bool) {
        self.resting = resting;
        self.rearm(poller);
    }

    /// Has `flood_poller` wait on the descriptors from now on, or else the reactor's `own`.
    pub fn move_to(&mut self, flood_poller: Option<Arc<Poller>>, own: &Poller) {
        if self.flood_poller.is_some() || flood_poller.is_some() {
            let was_resting = self.resting;
            self.rest(own, true);
            self.flood_poller = flood_poller;
            self.rest(own, was_resting);
        }
    }

    /// What to tell the watcher of what a poller has `seen`. It hears of room once, and only if a write was waiting.
    pub fn wake_for(&mut self, seen: Wake, poller: &Poller) -> Wake {
        let mut writable = false;
        if seen.writable {
            self.fds.iter_mut().for_each(|source| writable |= std::mem::take(&mut source.wanted.write));
            self.rearm(poller);
        }
        Wake { writable, ..seen }
    }

    /// Gives the pause before the next look, or `None` if the process has exited.
    pub fn look_for_exit(&mut self, poller: &Poller) -> Option<Duration> {
        self.forget_exit(poller);
        self.exited = self.child.is_none_or(|child| match ending_of(child, WaitIdOptions::NOWAIT) {
            Ok(ending) => ending.is_some(),
            // It is another process's child, or the host has reaped it.
            Err(_) => self.is_exit_announced || getpgid(Some(child)) == Err(Errno::SRCH),
        });
        (!self.exited).then_some(if self.is_exit_announced { AFTER_ANNOUNCEMENT } else { EXIT_POLL })
    }

    fn forget_exit(&mut self, poller: &Poller) {
        if let Some(exit) = self.exit.take() {
            poller.forget_exit(exit);
        }
    }

    pub fn close(mut self, poller: &Poller) {
        self.forget_exit(poller);
        self.rest(poller, true);
    }
}

impl Port {
    fn sources(&self, change: impl FnOnce(&mut Sources, &Poller) -> io::Result<()>) -> io::Result<()> {
        let mut state = self.core.state.lock();
        state.slots.get_mut(&self.key).map_or(Ok(()), |slot| change(&mut slot.sources, &self.core.poller))
    }

    /// Wakes the watcher for as long as `fd` has something to read, or is hung up.
    pub fn await_output(&self, fd: &Arc<OwnedFd>) -> io::Result<()> {
        self.sources(|sources, poller| sources.want(poller, fd, |interest| interest.read = true))
    }

    /// Wakes the watcher once, when `fd` can take a write.
    pub fn await_room(&self, fd: &Arc<OwnedFd>) -> io::Result<()> {
        self.sources(|sources, poller| sources.want(poller, fd, |interest| interest.write = true))
    }

    /// Lets go of `fd`.
    pub fn forget(&self, fd: &Arc<OwnedFd>) {
        let _ = self.sources(|sources, poller| sources.want(poller, fd, |interest| *interest = Interest::NONE));
    }

    /// Whether the process given to `await_exit` has exited: a wake alone may be spurious.
    #[cfg(feature = "tmux")]
    pub fn has_seen_exit(&self) -> bool {
        self.core.state.lock().slots.get(&self.key).is_some_and(|slot| slot.sources.exited)
    }

    /// Wakes the watcher once, when `child` has exited. It may be another process's child.
    ///
    /// Gives the pidfd that it opened, if any, so that a session needs no second one.
    pub fn await_exit(&self, child: Pid) -> io::Result<Option<Arc<OwnedFd>>> {
        let (token, poller) = (Token { key: self.key, cause: Cause::Exit }, &self.core.poller);
        let state = &mut *self.core.state.lock();
        let Some(sources) = state.slots.get_mut(&self.key).map(|slot| &mut slot.sources) else { return Ok(None) };
        sources.forget_exit(poller);
        (sources.child, sources.is_exit_announced) = (Some(child), true);
        match poller.watch_exit(child, token) {
            Ok(exit) => return Ok(sources.exit.insert(exit).pidfd()),
            Err(error) => match Errno::from_io_error(&error) {
                // The process has already gone.
                Some(Errno::SRCH) => {}
                Some(Errno::NOSYS | Errno::PERM) => sources.is_exit_announced = false,
                _ => return Err(error),
            },
        }
        state.timers.insert((Instant::now(), token));
        self.core.wake_thread(state);
        Ok(None)
    }
}
