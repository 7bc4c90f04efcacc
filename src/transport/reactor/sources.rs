//! The descriptors and the child process that one watcher waits on.

use std::io;
use std::os::fd::OwnedFd;
use std::sync::Arc;

use rustix::process::{Pid, WaitId, WaitIdOptions, waitid};

use super::poller::{ExitWatch, Poller};
use super::{Cause, Port, Token};
use crate::transport::Wake;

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

pub(super) struct Sources {
    key: usize,
    fds: Vec<Source>,
    child: Option<Pid>,
    exit: Option<ExitWatch>,
    /// The pidfd of `exit`, kept apart because the watch is dropped as soon as the process exits.
    #[cfg(target_os = "linux")]
    pidfd: Option<Arc<OwnedFd>>,
    exited: bool,
    resting: bool,
}

impl Sources {
    pub fn new(key: usize) -> Self {
        Self {
            key,
            fds: Vec::new(),
            child: None,
            exit: None,
            #[cfg(target_os = "linux")]
            pidfd: None,
            exited: false,
            resting: false,
        }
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

    /// Returns whether a write was waiting.
    pub fn stop_awaiting_room(&mut self, poller: &Poller) -> bool {
        let mut waiting = false;
        for source in &mut self.fds {
            waiting |= std::mem::take(&mut source.wanted.write);
        }
        self.rearm(poller);
        waiting
    }

    /// The kernel may announce an exit a moment before `waitid` shows it.
    pub fn exit_is_visible(&mut self, poller: &Poller) -> bool {
        self.forget_exit(poller);
        let peek = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        self.exited = self.child.is_none_or(|child| !matches!(waitid(WaitId::Pid(child), peek), Ok(None)));
        self.exited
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

    /// The pidfd that `await_exit` opened, so that a session needs no second one.
    #[cfg(target_os = "linux")]
    pub fn take_pidfd(&self) -> Option<Arc<OwnedFd>> {
        self.core.state.lock().slots.get_mut(&self.key)?.sources.pidfd.take()
    }

    /// Wakes the watcher once, when `child` has exited. It may be another process's child.
    pub fn await_exit(&self, child: Pid) -> io::Result<()> {
        let token = Token { key: self.key, cause: Cause::Exit };
        let watched = self.sources(|sources, poller| {
            sources.forget_exit(poller);
            sources.child = Some(child);
            sources.exit = Some(poller.watch_exit(child, token)?);
            #[cfg(target_os = "linux")]
            {
                sources.pidfd = sources.exit.as_ref().map(|exit| exit.0.clone());
            }
            Ok(())
        });
        match watched {
            // The process has already gone, so the wake is due at once.
            Err(error) if error.raw_os_error() == Some(libc::ESRCH) => {
                self.core.state.lock().timers.insert((std::time::Instant::now(), token));
                self.post(Wake::NONE);
                Ok(())
            }
            other => other,
        }
    }
}
