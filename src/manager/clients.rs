//! Clients on the far side of a network.

use super::builder::SessionManager;
use super::connection::Connection;
use super::subscription::Subscription;
use crate::{Delivery, Error, Result, SessionHandle};

const SUPERSEDED: Error = Error::Superseded { delivery: Delivery::NotWritten };

/// What a client gets by attaching.
#[derive(Debug)]
#[non_exhaustive]
pub struct Attachment {
    /// What the client's writes are sent on.
    pub connection: Connection,
    /// The number of the write to send next: the client resends from there, or calls `skip_to`.
    /// `None` if its cursor was evicted, or the session was adopted since it last attached: then it must not resend,
    /// and calls `skip_to` with its next new number.
    pub next_sequence: Option<u64>,
    /// A repaint, then the live output and events, until the connection is superseded or detached.
    pub events: Subscription,
}

impl SessionManager {
    /// Attaches the client named `client`, and supersedes its earlier connection. Does not block.
    ///
    /// The earlier connection's unwritten input is dropped and reported in one
    /// [`InputDropped`](crate::Event::InputDropped). A name over 256 bytes is `TooLarge`.
    ///
    /// ```
    /// use ptyfence::{Error, Event, Input, SessionManager, SessionSpec};
    ///
    /// let manager = SessionManager::new();
    /// let cat = manager.spawn(SessionSpec::new("cat"))?;
    /// let first = manager.attach(&cat, "tab 1")?;
    /// manager.write(&cat, Input::new("a").sequenced(&first.connection, 0))?;
    ///
    /// // The socket broke before the acknowledgement got through.
    /// let mut second = manager.attach(&cat, "tab 1")?;
    /// assert_eq!(second.next_sequence, Some(1));
    /// assert!(matches!(second.events.recv()?, Event::Repaint { .. }));
    /// manager.write(&cat, Input::new("a").sequenced(&second.connection, 0))?; // acknowledged, not written
    ///
    /// let late = manager.write(&cat, Input::new("b").sequenced(&first.connection, 1));
    /// assert!(matches!(late, Err(Error::Superseded { .. })));
    /// # Ok::<(), ptyfence::Error>(())
    /// ```
    pub fn attach(&self, handle: &SessionHandle, client: &str) -> Result<Attachment> {
        self.shared.act(handle, |state, now| {
            let (id, next_sequence) = state.core.attach(now, handle.runtime(), client)?;
            let core = &mut state.core;
            let mut is_over =
                |old: &Connection| old.client() == client || (old.handle == *handle && !core.is_current(&old.id));
            state.subscribers.close(|old| old.is_some_and(&mut is_over), &SUPERSEDED, &mut state.deferred);
            let connection = Connection { handle: handle.clone(), id };
            Ok(Attachment { events: state.subscribe(Some(connection.clone()), false), connection, next_sequence })
        })
    }

    /// Ends a connection and drops its unwritten input. Its place in its sequence is kept. Does not block.
    ///
    /// It never touches a later connection of the same client, so it is safe from a late timer.
    pub fn detach(&self, connection: &Connection) {
        let Ok(session) = self.shared.session(connection.handle.session()) else { return };
        session.with(|state, now| {
            if state.core.runtime() == connection.handle.runtime() {
                state.core.detach(now, &connection.id);
            }
            state.subscribers.close(|old| old == Some(connection), &SUPERSEDED, &mut state.deferred);
        });
    }

    /// Gives up the client's writes before `sequence`, which counts as a drop. Does not block.
    ///
    /// Fails with `Superseded`, or with `HoldOverflow` while earlier writes of the client are still on their way.
    ///
    /// ```
    /// use ptyfence::{DropCause, Event, Input, SessionManager, SessionSpec};
    ///
    /// let manager = SessionManager::new();
    /// let cat = manager.spawn(SessionSpec::new("cat"))?;
    /// let mut tab = manager.attach(&cat, "tab 1")?;
    /// manager.skip_to(&tab.connection, 3)?; // keys typed while offline are too old to send
    /// manager.write(&cat, Input::new("d").sequenced(&tab.connection, 3))?;
    /// assert!(tab.events.any(|event| matches!(event, Event::InputDropped { cause: DropCause::Skipped, writes: 3, .. })));
    /// # Ok::<(), ptyfence::Error>(())
    /// ```
    pub fn skip_to(&self, connection: &Connection, sequence: u64) -> Result<()> {
        let handle = &connection.handle;
        self.shared.act(handle, |state, now| state.core.skip_to(now, handle.runtime(), &connection.id, sequence))
    }
}
