//! The bounded queue of output and events that a session keeps for each subscriber.

use std::collections::VecDeque;
use std::sync::{Arc, Weak};
use std::task::Waker;

use super::connection::Connection;
use super::deferred::Deferred;
use crate::sync::Mutex;
use crate::{Error, Event};

/// What an event counts for against the cap, beside its bytes.
const EVENT_BYTES: usize = 128;
/// Events other than output that are kept for a subscriber that has fallen behind.
const KEPT_EVENTS: usize = 256;

#[derive(Default)]
pub struct Inbox {
    events: VecDeque<Event>,
    bytes: usize,
    /// The bytes and events lost since the subscriber fell behind.
    lost: Option<(usize, usize)>,
    pub skips_output: bool,
    pub closed: Option<Error>,
    pub waker: Option<Waker>,
}

struct Subscriber {
    inbox: Weak<Mutex<Inbox>>,
    connection: Option<Connection>,
    skips_output: bool,
}

pub struct Subscribers {
    list: Vec<Subscriber>,
    max_bytes: usize,
}

fn is_drawn(event: &Event) -> bool {
    matches!(event, Event::Output(_) | Event::Repaint { .. })
}

fn output_len(event: &Event) -> usize {
    if let Event::Output(bytes) = event { bytes.len() } else { 0 }
}

/// What an event counts for against the cap. A repaint's bytes do not count, as it must get through at any size.
fn weight(event: &Event) -> usize {
    EVENT_BYTES + output_len(event)
}

impl Inbox {
    fn push(&mut self, event: Event, max_bytes: usize) {
        self.bytes += weight(&event);
        self.events.push_back(event);
        if self.lost.is_none() && self.bytes <= max_bytes {
            return;
        }
        let (lost_bytes, lost_events) = self.lost.get_or_insert_default();
        // Waiting output is dropped, since the subscriber is going to catch up with a repaint.
        self.events.retain(|event| {
            *lost_bytes += output_len(event);
            !is_drawn(event)
        });
        let excess = self.events.len().saturating_sub(KEPT_EVENTS);
        // The events that are kept belong to the runtime that the last of these names.
        let restarted = self.events.drain(..excess).rfind(|event| matches!(event, Event::Restarted(_)));
        *lost_events += excess - usize::from(restarted.is_some());
        restarted.into_iter().for_each(|event| self.events.push_front(event));
        self.bytes = 0;
    }

    pub fn pop(&mut self) -> Option<Event> {
        self.events.pop_front().inspect(|event| self.bytes = self.bytes.saturating_sub(weight(event)))
    }

    /// Whether output was lost, so that `catch_up` must come before the next `pop`.
    pub fn has_lagged(&self) -> bool {
        self.lost.is_some()
    }

    /// After a lag, puts `Lagged` and the `present` screen and state in place of what was lost.
    pub fn catch_up(&mut self, present: impl Iterator<Item = Event>) {
        let Some((bytes, lost_events)) = self.lost.take() else { return };
        let before = self.events.len();
        self.events.retain(|event| !matches!(event, Event::State { .. } | Event::Resized(_)));
        let lagged = Event::Lagged { bytes, events: lost_events + before - self.events.len() };
        // The repaint goes after the last `Restarted`, as a viewer may clear its terminal on that event.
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

    pub fn want_output(&self) -> bool {
        self.list.iter().any(|subscriber| !subscriber.skips_output)
    }

    /// Adds a subscriber whose stream begins with `events`. It is removed once its inbox is dropped.
    pub fn add(
        &mut self,
        events: VecDeque<Event>,
        connection: Option<Connection>,
        skips_output: bool,
    ) -> Arc<Mutex<Inbox>> {
        let inbox = Arc::new(Mutex::new(Inbox { events, skips_output, ..Inbox::default() }));
        self.list.retain(|subscriber| subscriber.inbox.strong_count() > 0);
        self.list.push(Subscriber { inbox: Arc::downgrade(&inbox), connection, skips_output });
        inbox
    }

    pub fn inboxes(&self) -> impl Iterator<Item = Arc<Mutex<Inbox>>> {
        self.list.iter().filter_map(|subscriber| subscriber.inbox.upgrade())
    }

    pub fn publish(&mut self, event: &Event, deferred: &mut Vec<Deferred>) {
        self.list.retain(|subscriber| {
            let Some(inbox) = subscriber.inbox.upgrade() else { return false };
            if subscriber.skips_output && is_drawn(event) {
                return true;
            }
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
