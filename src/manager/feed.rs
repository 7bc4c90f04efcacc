//! The events of all sessions, as a channel or a stream.

use std::future::poll_fn;
use std::sync::Arc;

use crossbeam_channel::Receiver;

use super::builder::SessionManager;
use super::executor::block_on;
use super::roster::Roster;
use super::shared::{CLOSING, Shared};
use crate::{Error, Result, SessionEvent, sync};

/// A channel's room is allocated at once.
const LARGEST_CAPACITY: usize = 1 << 20;

/// What [`subscribe_all`](SessionManager::subscribe_all) is to give.
#[derive(Clone, Debug)]
#[must_use]
pub struct Feed {
    skips_output: bool,
    capacity: usize,
}

impl Feed {
    /// Every event, through a channel of 256.
    pub fn new() -> Self {
        Self { skips_output: false, capacity: 256 }
    }

    /// Leaves out `Output` and `Repaint`.
    pub fn without_output(self) -> Self {
        Self { skips_output: true, ..self }
    }

    /// Sets how many events the channel holds, up to 1,048,576. A stream has no channel.
    pub fn capacity(self, capacity: usize) -> Self {
        Self { capacity, ..self }
    }
}

impl Default for Feed {
    fn default() -> Self {
        Self::new()
    }
}

impl Shared {
    fn open_roster(&self, feed: &Feed) -> Result<Arc<Roster>> {
        let roster = Roster::new(feed.skips_output);
        let mut registry = self.registry.lock();
        if registry.closing {
            return Err(CLOSING);
        }
        registry.rosters.retain(|roster| roster.strong_count() > 0);
        // From here on a new session adds itself, and these are all the others.
        registry.rosters.push(Arc::downgrade(&roster));
        let sessions: Vec<_> = registry.sessions.values().cloned().collect();
        drop(registry);
        for session in sessions {
            session.with(|state, _| (!state.removed).then(|| roster.add(state)));
        }
        Ok(roster)
    }
}

impl SessionManager {
    /// Subscribes to all sessions, present and future. The channel works in `select!`, and is disconnected after the
    /// manager has shut down. Does not wait for any program.
    ///
    /// Each session gives `Added`, then what its [`Subscription`](crate::Subscription) would, then `Removed` if it
    /// is. Sessions take turns, so a flood crowds out no other. A slow reader holds nobody up: each session keeps
    /// [`subscriber_bytes`](crate::Limits::subscriber_bytes) for it, and then says `Lagged`.
    ///
    /// A thread fills the channel. It ends at the first event after the receiver is dropped.
    ///
    /// Fails with `Closing`, `InvalidInput` for too large a capacity, or `Io` if no thread can start.
    ///
    /// ```
    /// use std::time::Duration;
    /// use ptyfence::crossbeam_channel::{after, select};
    /// use ptyfence::{Event, Feed, SessionManager, SessionSpec};
    ///
    /// let manager = SessionManager::new();
    /// let events = manager.subscribe_all(Feed::new().without_output())?;
    /// manager.spawn(SessionSpec::new("bash").args(["-c", "exit 3"]).name("job"))?;
    /// let deadline = after(Duration::from_secs(30));
    /// loop {
    ///     select! {
    ///         recv(events) -> news => {
    ///             let news = news?;
    ///             if let Event::Exited(status) = news.event {
    ///                 break assert_eq!((news.handle.session().as_str(), status.code), ("job", Some(3)));
    ///             }
    ///         }
    ///         recv(deadline) -> _ => panic!("it is still running"),
    ///     }
    /// }
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn subscribe_all(&self, feed: Feed) -> Result<Receiver<SessionEvent>> {
        if feed.capacity > LARGEST_CAPACITY {
            return Err(Error::invalid(format!("a feed's capacity is at most {LARGEST_CAPACITY}")));
        }
        let roster = self.shared.open_roster(&feed)?;
        let (sender, receiver) = crossbeam_channel::bounded(feed.capacity);
        let fill = move || {
            while let Some(event) = block_on(poll_fn(|context| roster.poll_next(context.waker())))
                && sender.send(event).is_ok()
            {}
        };
        sync::thread::Builder::new().name("ptyfence-feed".into()).spawn(fill).map_err(Error::io)?;
        Ok(receiver)
    }
}

#[cfg(feature = "async")]
pub use stream::EventStream;

#[cfg(feature = "async")]
mod stream {
    use std::fmt;
    use std::pin::Pin;
    use std::task::{Context, Poll};

    use super::{Arc, Feed, Result, Roster, SessionEvent, poll_fn};
    use crate::AsyncManager;

    /// The events of all sessions, as a `Stream`. It ends after the manager has shut down.
    ///
    /// ```
    /// use ptyfence::{Event, Feed, SessionManager, SessionSpec};
    ///
    /// # futures_lite::future::block_on(async {
    /// let calls = SessionManager::new().to_async();
    /// let mut events = calls.subscribe_all(Feed::new())?;
    /// let cat = calls.manager().spawn(SessionSpec::new("cat"))?;
    /// let first = events.recv().await.unwrap();
    /// assert_eq!((first.handle, first.event), (cat, Event::Added));
    /// # Ok::<(), ptyfence::Error>(())
    /// # }).unwrap();
    /// ```
    pub struct EventStream(Arc<Roster>);

    impl AsyncManager {
        /// See [`SessionManager::subscribe_all`](crate::SessionManager::subscribe_all). A stream needs no thread.
        pub fn subscribe_all(&self, feed: Feed) -> Result<EventStream> {
            self.manager().shared.open_roster(&feed).map(EventStream)
        }
    }

    impl EventStream {
        /// The next event, or `None` at the end. Dropping the future loses no event.
        pub async fn recv(&mut self) -> Option<SessionEvent> {
            poll_fn(|context| self.0.poll_next(context.waker())).await
        }
    }

    impl futures_core::Stream for EventStream {
        type Item = SessionEvent;

        fn poll_next(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<SessionEvent>> {
            self.0.poll_next(context.waker())
        }
    }

    impl fmt::Debug for EventStream {
        fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.debug_struct("EventStream").finish_non_exhaustive()
        }
    }
}
