//! kqueue through `polling`. On Windows it serves only for timers and posted wakes.

use std::io;
use std::time::Duration;

pub use polling::Events;

use super::Token;
use crate::transport::Wake;

pub struct Poller(polling::Poller);

impl Poller {
    pub fn new() -> io::Result<Self> {
        polling::Poller::new().map(Self)
    }

    pub fn notify(&self) {
        let _ = self.0.notify();
    }

    pub fn wait(&self, events: &mut Events, timeout: Option<Duration>) -> impl Iterator<Item = (Token, Wake)> {
        events.clear();
        // The wait fails only when a signal interrupts it.
        let _ = self.0.wait(events, timeout);
        events.iter().map(|event| {
            (Token::unpack(event.key), Wake { readable: event.readable, writable: event.writable, ..Wake::NONE })
        })
    }
}

#[cfg(unix)]
pub use unix::ExitWatch;

#[cfg(unix)]
mod unix {
    use std::io;
    use std::os::fd::OwnedFd;
    use std::sync::Arc;

    use polling::{Event, PollMode};
    use rustix::process::Pid;

    use super::super::sources::Interest;
    use super::{Poller, Token};

    /// Holds nothing, since kqueue drops its filter by itself when the process exits.
    pub struct ExitWatch;

    impl ExitWatch {
        pub fn pidfd(&self) -> Option<Arc<OwnedFd>> {
            None
        }
    }

    impl Poller {
        pub fn change(&self, fd: &OwnedFd, token: Token, from: Interest, to: Interest) -> io::Result<()> {
            let event = Event::new(token.pack(), to.read, to.write);
            match (from, to) {
                (_, Interest::NONE) => self.0.delete(fd),
                // SAFETY: `Sources` keeps the descriptor open until it has deleted it from the poller.
                (Interest::NONE, _) => unsafe { self.0.add_with_mode(fd, event, PollMode::Level) },
                _ => self.0.modify_with_mode(fd, event, PollMode::Level),
            }
        }

        #[cfg(not(target_os = "linux"))]
        pub fn watch_exit(&self, child: Pid, token: Token) -> io::Result<ExitWatch> {
            use polling::os::kqueue::{PollerKqueueExt, Process, ProcessOps};
            // SAFETY: the pid is that of a child that has not been reaped.
            let filter = unsafe { Process::from_pid(child.as_raw_nonzero(), ProcessOps::Exit) };
            self.0.add_filter(filter, token.pack(), PollMode::Oneshot).map(|()| ExitWatch)
        }

        #[cfg(target_os = "linux")]
        pub fn watch_exit(&self, _: Pid, _: Token) -> io::Result<ExitWatch> {
            Err(rustix::io::Errno::NOSYS.into())
        }

        pub fn forget_exit(&self, _: ExitWatch) {}
    }
}
