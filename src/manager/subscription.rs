//! A subscriber's end of a session's stream of output and events.

use std::fmt;
use std::future::poll_fn;
use std::sync::{Arc, Weak};
use std::task::{Poll, Waker};
use std::time::Duration;

use super::connection::Connection;
use super::executor::{block_on, block_until};
use super::inbox::Inbox;
use super::session::{Session, State};
use crate::fence::later;
use crate::sync::Mutex;
use crate::{Delivery, Error, Event, Result, sync};

/// How often a reader yields its core before it parks. Many more would queue it behind whatever else wants the core.
const YIELDS: u32 = 12;
/// If the yields take longer than this, something else wants the core, and the reader parks.
const LONGEST_LINGER: Duration = Duration::from_micros(50);
const LONGEST_ECHO: usize = 512;

/// One subscriber's stream of [`Event`]s. It starts with a `Repaint` and the present `State`, and spans restarts.
///
/// A subscriber that falls behind holds nobody up: it gets `Lagged` and a fresh `Repaint`. As an iterator it blocks,
/// and ends when the stream does.
///
/// ```
/// use std::time::Duration;
/// use ptyfence::{Event, SessionManager, SessionSpec};
///
/// let manager = SessionManager::new();
/// let program = manager.spawn(SessionSpec::new("bash").args(["-c", "read line; exit 3"]))?;
/// let mut events = manager.subscribe(&program)?;
/// manager.write(&program, "go\r")?;
/// loop {
///     match events.recv_timeout(Duration::from_secs(30))? {
///         Event::Repaint { bytes, .. } | Event::Output(bytes) => { /* pass `bytes` to the viewer */ }
///         Event::Exited(status) => break assert_eq!(status.code, Some(3)),
///         _ => {}
///     }
/// }
/// # Ok::<(), ptyfence::Error>(())
/// ```
pub struct Subscription {
    session: Weak<Session>,
    inbox: Arc<Mutex<Inbox>>,
    /// Whether the last event that it waited for was too long for an echo.
    is_in_flood: bool,
}

impl State {
    pub fn subscribe(&mut self, connection: Option<Connection>, skips_output: bool) -> Subscription {
        let events = self.present(skips_output).chain(self.core.exit_status().map(Event::Exited)).collect();
        let inbox = self.subscribers.add(events, connection, skips_output);
        Subscription { session: self.session.clone(), inbox, is_in_flood: false }
    }
}

impl Subscription {
    /// Blocks until the next event.
    ///
    /// After the last one it fails with why the stream ended: `Closing`, `SessionNotFound` once the session is
    /// removed, or `Superseded` for a connection that is.
    pub fn recv(&mut self) -> Result<Event> {
        self.receive(|this| block_on(this.next_event()))
    }

    /// As [`recv`](Self::recv), but fails with `TimedOut` after `timeout`.
    pub fn recv_timeout(&mut self, timeout: Duration) -> Result<Event> {
        let deadline = later(sync::now(), timeout);
        self.receive(|this| block_until(this.next_event(), Some(deadline)).ok_or_else(Error::timed_out)?)
    }

    fn receive(&mut self, wait: impl FnOnce(&mut Self) -> Result<Event>) -> Result<Event> {
        // In a flood, the core is better left to the program.
        let early = if self.is_in_flood { self.try_recv()? } else { self.linger()? };
        let event = early.map_or_else(|| wait(self), Ok)?;
        self.is_in_flood = matches!(&event, Event::Output(bytes) if bytes.len() > LONGEST_ECHO);
        Ok(event)
    }

    /// Polls briefly before parking, since a key's echo often comes sooner than a parked thread can be woken.
    fn linger(&mut self) -> Result<Option<Event>> {
        let mut began = None;
        for _ in 0..YIELDS {
            match self.try_recv()? {
                None if sync::now() < *began.get_or_insert_with(sync::now) + LONGEST_LINGER => {
                    sync::thread::yield_now()
                }
                event => return Ok(event),
            }
        }
        Ok(None)
    }

    /// As [`recv`](Self::recv), but gives `None` instead of blocking.
    pub fn try_recv(&mut self) -> Result<Option<Event>> {
        match self.poll_event(None) {
            Poll::Ready(event) => event.map(Some),
            Poll::Pending => Ok(None),
        }
    }

    /// As [`recv`](Self::recv), as a future. Dropping it loses no event.
    #[cfg(feature = "async")]
    pub async fn recv_async(&mut self) -> Result<Event> {
        self.next_event().await
    }

    async fn next_event(&mut self) -> Result<Event> {
        poll_fn(|context| self.poll_event(Some(context.waker()))).await
    }

    pub(super) fn poll_event(&self, waker: Option<&Waker>) -> Poll<Result<Event>> {
        let mut inbox = self.inbox.lock();
        while inbox.has_lagged() {
            // The repaint is taken under the session's lock, so that the next output continues it.
            drop(inbox);
            match self.session.upgrade() {
                Some(session) => session.peek(|state| state.catch_up(&mut self.inbox.lock())),
                None => self.inbox.lock().catch_up(std::iter::empty()),
            }
            inbox = self.inbox.lock();
        }
        if let Some(event) = inbox.pop() {
            return Poll::Ready(Ok(event));
        }
        if self.session.strong_count() == 0 {
            inbox.closed.get_or_insert(Error::Closing { delivery: Delivery::NotWritten });
        }
        inbox.waker = waker.cloned();
        inbox.closed.clone().map_or(Poll::Pending, |why| Poll::Ready(Err(why)))
    }
}

impl Iterator for Subscription {
    type Item = Event;

    fn next(&mut self) -> Option<Event> {
        self.recv().ok()
    }
}

impl fmt::Debug for Subscription {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Subscription").finish_non_exhaustive()
    }
}
