//! Level-triggered epoll: one system call for each wake, where `polling` makes five.

use std::io;
use std::os::fd::OwnedFd;
use std::sync::Arc;
use std::time::Duration;

use rustix::buffer::spare_capacity;
use rustix::event::epoll::{self, EventData, EventFlags};
use rustix::event::{EventfdFlags, Timespec, eventfd};
use rustix::process::{Pid, PidfdFlags, pidfd_open};

use super::Token;
use super::sources::Interest;
use crate::transport::Wake;

const BELL: u64 = u64::MAX;
/// Longer time-outs need a newer system call.
const LONGEST_WAIT: Duration = Duration::from_secs(24 * 60 * 60);

pub struct Events(Vec<epoll::Event>);

impl Events {
    pub fn new() -> Self {
        Self(Vec::with_capacity(256))
    }
}

/// The pidfd of a watched process.
pub struct ExitWatch(Arc<OwnedFd>);

impl ExitWatch {
    pub fn pidfd(&self) -> Option<Arc<OwnedFd>> {
        Some(self.0.clone())
    }
}

pub struct Poller {
    epoll: OwnedFd,
    bell: OwnedFd,
}

impl Poller {
    pub fn new() -> io::Result<Self> {
        let epoll = epoll::create(epoll::CreateFlags::CLOEXEC)?;
        let bell = eventfd(0, EventfdFlags::CLOEXEC | EventfdFlags::NONBLOCK)?;
        // Each write is an edge, so the counter need never be read.
        epoll::add(&epoll, &bell, EventData::new_u64(BELL), EventFlags::IN | EventFlags::ET)?;
        Ok(Self { epoll, bell })
    }

    pub fn notify(&self) {
        let _ = rustix::io::write(&self.bell, &1u64.to_ne_bytes());
    }

    pub fn wait(&self, events: &mut Events, timeout: Option<Duration>) -> impl Iterator<Item = (Token, Wake)> {
        let timeout = timeout.and_then(|timeout| Timespec::try_from(timeout.min(LONGEST_WAIT)).ok());
        events.0.clear();
        // The wait fails only when a signal interrupts it.
        let _ = epoll::wait(&self.epoll, spare_capacity(&mut events.0), timeout.as_ref());
        events.0.iter().map(|event| (event.data, event.flags)).filter(|(data, _)| data.u64() != BELL).map(
            |(data, flags)| {
                let seen = |flag| flags.intersects(flag | EventFlags::HUP | EventFlags::ERR);
                let wake = Wake { readable: seen(EventFlags::IN), writable: seen(EventFlags::OUT), ..Wake::NONE };
                (Token::unpack(data.u64() as usize), wake)
            },
        )
    }

    pub fn change(&self, fd: &OwnedFd, token: Token, from: Interest, to: Interest) -> io::Result<()> {
        let data = EventData::new_u64(token.pack() as u64);
        let mut flags = EventFlags::empty();
        flags.set(EventFlags::IN, to.read);
        flags.set(EventFlags::OUT, to.write);
        Ok(match (from, to) {
            (_, Interest::NONE) => epoll::delete(&self.epoll, fd),
            (Interest::NONE, _) => epoll::add(&self.epoll, fd, data, flags),
            _ => epoll::modify(&self.epoll, fd, data, flags),
        }?)
    }

    pub fn watch_exit(&self, child: Pid, token: Token) -> io::Result<ExitWatch> {
        let pidfd = pidfd_open(child, PidfdFlags::empty())?;
        self.change(&pidfd, token, Interest::NONE, Interest { read: true, write: false })?;
        Ok(ExitWatch(Arc::new(pidfd)))
    }

    pub fn forget_exit(&self, exit: ExitWatch) {
        // Closing the pidfd would leave it in the epoll set while anyone else has a copy.
        let _ = epoll::delete(&self.epoll, exit.0);
    }
}
