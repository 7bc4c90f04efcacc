//! A bounded stream of output and events for each subscriber.

use std::collections::VecDeque;
use std::fmt;
use std::future::poll_fn;
use std::sync::{Arc, Weak};
use std::task::{Poll, Waker};
use std::time::Duration;

use super::executor::{block_on, block_until};
use super::session::{Deferred, Session, State};
use super::{Connection, SessionManager};
use crate::fence::later;
use crate::sync::Mutex;
use crate::{Delivery, Error, Event, Result, SessionHandle, sync};

/// What an event counts for against the cap, beside its bytes.
const EVENT_BYTES: usize = 128;
/// Events other than output that are kept for a subscriber that has fallen behind.
const KEPT_EVENTS: usize = 256;
/// How often a reader gives way before it parks. Many more would queue it behind whatever else wants the core.
const YIELDS: u32 = 12;
/// If they take longer than this, something else does want it.
const LONGEST_LINGER: Duration = Duration::from_micros(50);

#[derive(Default)]
struct Inbox {
    events: VecDeque<Event>,
    bytes: usize,
    /// The bytes and events lost since it fell behind.
    lost: Option<(usize, usize)>,
    closed: Option<Error>,
    waker: Option<Waker>,
}

struct Subscriber {
    inbox: Weak<Mutex<Inbox>>,
    connection: Option<Connection>,
}

pub struct Subscribers {
    list: Vec<Subscriber>,
    max_bytes: usize,
}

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
}

fn output_len(event: &Event) -> Option<usize> {
    match event {
        Event::Output(bytes) | Event::Repaint { bytes, .. } => Some(bytes.len()),
        _ => None,
    }
}

/// A repaint is as large as the screen makes it, and must get through whatever the cap.
fn weight(event: &Event) -> usize {
    EVENT_BYTES + if let Event::Output(bytes) = event { bytes.len() } else { 0 }
}

impl Inbox {
    fn push(&mut self, event: Event, max_bytes: usize) {
        self.bytes += weight(&event);
        self.events.push_back(event);
        if self.lost.is_none() && self.bytes <= max_bytes {
            return;
        }
        let (lost_bytes, lost_events) = self.lost.get_or_insert_default();
        // The repaint and the state that it will catch up with replace these.
        self.events.retain(|event| {
            *lost_bytes += output_len(event).unwrap_or(0);
            output_len(event).is_none()
        });
        let excess = self.events.len().saturating_sub(KEPT_EVENTS);
        *lost_events += self.events.drain(..excess).count();
        self.bytes = 0;
    }

    fn catch_up(&mut self, present: impl Iterator<Item = Event>) {
        let Some((bytes, lost_events)) = self.lost.take() else { return };
        let before = self.events.len();
        self.events.retain(|event| !matches!(event, Event::State { .. } | Event::Resized(_)));
        let lagged = Event::Lagged { bytes, events: lost_events + before - self.events.len() };
        // The repaint is of the latest runtime, and a viewer may clear its terminal on hearing of that.
        let restarted = self.events.iter().rposition(|event| matches!(event, Event::Restarted(_)));
        let since = self.events.split_off(restarted.map_or(0, |at| at + 1));
        self.events.extend(std::iter::once(lagged).chain(present).chain(since));
        self.bytes = 0;
    }
}

impl Subscribers {
    pub fn new(max_bytes: usize) -> Self {
        Self { list: Vec::new(), max_bytes }
    }

    pub fn is_empty(&self) -> bool {
        self.list.is_empty()
    }

    pub fn publish(&mut self, event: &Event, deferred: &mut Vec<Deferred>) {
        self.list.retain(|subscriber| {
            let Some(inbox) = subscriber.inbox.upgrade() else { return false };
            let mut inbox = inbox.lock();
            inbox.push(event.clone(), self.max_bytes);
            deferred.extend(inbox.waker.take().map(Deferred::Wake));
            true
        });
    }

    /// Ends the streams that `ends` picks by their connection, once their readers have had what is in them.
    pub fn close(
        &mut self,
        mut ends: impl FnMut(Option<&Connection>) -> bool,
        why: &Error,
        deferred: &mut Vec<Deferred>,
    ) {
        let closed = self.list.extract_if(.., |it| it.inbox.strong_count() == 0 || ends(it.connection.as_ref()));
        for inbox in closed.filter_map(|subscriber| subscriber.inbox.upgrade()) {
            let mut inbox = inbox.lock();
            inbox.closed = Some(why.clone());
            deferred.extend(inbox.waker.take().map(Deferred::Wake));
        }
    }
}

impl State {
    fn present(&self) -> impl Iterator<Item = Event> + use<> {
        self.repaint().into_iter().chain([self.core.state_event()])
    }

    /// Ends every stream. One that has fallen behind gets its repaint now, as the screen is about to go.
    pub fn close_subscribers(&mut self, why: &Error) {
        for inbox in self.subscribers.list.iter().filter_map(|subscriber| subscriber.inbox.upgrade()) {
            inbox.lock().catch_up(self.present());
        }
        self.subscribers.close(|_| true, why, &mut self.deferred);
    }

    pub fn subscribe(&mut self, connection: Option<Connection>) -> Subscription {
        let events = self.present().chain(self.core.exit_status().map(Event::Exited)).collect();
        let inbox = Arc::new(Mutex::new(Inbox { events, ..Inbox::default() }));
        self.subscribers.list.retain(|subscriber| subscriber.inbox.strong_count() > 0);
        self.subscribers.list.push(Subscriber { inbox: Arc::downgrade(&inbox), connection });
        Subscription { session: self.session.clone(), inbox }
    }
}

impl SessionManager {
    /// Subscribes to a session's output and events. Does not block.
    pub fn subscribe(&self, handle: &SessionHandle) -> Result<Subscription> {
        self.shared.act(handle, |state, _| Ok(state.subscribe(None)))
    }
}

impl Subscription {
    /// Blocks until the next event.
    ///
    /// After the last one it fails with why the stream ended: `Closing`, `SessionNotFound` once the session is
    /// removed, or `Superseded` for a connection that is.
    pub fn recv(&mut self) -> Result<Event> {
        self.linger()?.map_or_else(|| block_on(self.next_event()), Ok)
    }

    /// As [`recv`](Self::recv), but fails with `TimedOut` after `timeout`.
    pub fn recv_timeout(&mut self, timeout: Duration) -> Result<Event> {
        let deadline = later(sync::now(), timeout);
        let wait = |this: &mut Self| block_until(this.next_event(), Some(deadline)).ok_or_else(Error::timed_out)?;
        self.linger()?.map_or_else(|| wait(self), Ok)
    }

    /// A key's echo often comes sooner than a parked thread can be woken.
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

    fn poll_event(&mut self, waker: Option<&Waker>) -> Poll<Result<Event>> {
        let mut inbox = self.inbox.lock();
        while inbox.lost.is_some() {
            // The repaint is taken under the session's lock, so that the next output continues it.
            drop(inbox);
            match self.session.upgrade() {
                Some(session) => session.peek(|state| self.inbox.lock().catch_up(state.present())),
                None => self.inbox.lock().catch_up(std::iter::empty()),
            }
            inbox = self.inbox.lock();
        }
        if let Some(event) = inbox.events.pop_front() {
            inbox.bytes = inbox.bytes.saturating_sub(weight(&event));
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
