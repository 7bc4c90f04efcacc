//! One session: its lock, and what happens around each hold of it.

use std::collections::HashMap;
use std::sync::{Arc, Weak};
use std::task::Waker;
use std::time::Instant;

use super::call::Slot;
use super::follower::Follower;
use super::queue::Waiting;
use super::spec::Carrier;
use super::subscription::Subscribers;
use super::view::View;
use super::{Shared, errands};
use crate::fence::{Core, Op};
use crate::sync::Mutex;
use crate::transcript::GivenFile;
use crate::transport::{Alarm, Launch, Link, Wake, Watcher};
use crate::{SessionHandle, SessionId, TicketId, sync};

pub struct Session {
    pub id: SessionId,
    state: Mutex<State>,
}

/// Work that waits for the session's lock to be released.
pub enum Deferred {
    Wake(Waker),
    Errand(Box<dyn FnOnce() + Send>),
    Follow(Arc<Follower>),
    Discard(GivenFile),
}

pub struct State {
    pub id: SessionId,
    pub session: Weak<Session>,
    pub core: Core,
    pub view: View,
    pub carrier: Carrier,
    pub launch: Launch,
    pub link: Option<Box<dyn Link>>,
    pub follower: Option<Arc<Follower>>,
    /// The transcript file whose path the program was given. It goes with the session.
    pub given: Option<GivenFile>,
    /// How many hosts had this runtime before.
    pub earlier_hosts: u32,
    pub alarm: Option<Box<dyn Alarm>>,
    /// Whether the alarm is set for a deadline of the fence's.
    pub has_alarm: bool,
    pub slots: HashMap<Op, Slot>,
    pub subscribers: Subscribers,
    pub queued: HashMap<TicketId, Waiting>,
    pub deferred: Vec<Deferred>,
    /// It has left the manager, so nothing may be started in it.
    pub removed: bool,
}

impl State {
    pub fn handle(&self) -> SessionHandle {
        SessionHandle::new(self.id.clone(), self.core.runtime())
    }
}

impl Session {
    pub(super) fn new(
        shared: &Shared,
        id: SessionId,
        (core, view): (Core, View),
        carrier: Carrier,
        launch: Launch,
    ) -> Arc<Self> {
        Arc::new_cyclic(|session| Self {
            id: id.clone(),
            state: Mutex::new(State {
                id,
                session: session.clone(),
                core,
                view,
                carrier,
                launch,
                link: None,
                follower: None,
                given: None,
                earlier_hosts: 0,
                alarm: None,
                has_alarm: false,
                slots: HashMap::new(),
                subscribers: Subscribers::new(shared.limits.subscriber_bytes),
                queued: HashMap::new(),
                deferred: Vec::new(),
                removed: false,
            }),
        })
    }

    pub fn handle(&self) -> SessionHandle {
        self.peek(|state| state.handle())
    }

    /// Holds the lock for something that leaves the fence alone.
    pub fn peek<T>(&self, look: impl FnOnce(&mut State) -> T) -> T {
        look(&mut self.state.lock())
    }

    /// Holds the lock for `change`, and for all that the fence makes of it.
    pub fn with<T>(&self, change: impl FnOnce(&mut State, Instant) -> T) -> T {
        self.with_then(change, |_, changed| changed)
    }

    /// The same, with `then` run once the fence has come to rest.
    pub fn with_then<T, U>(
        &self,
        change: impl FnOnce(&mut State, Instant) -> T,
        then: impl FnOnce(&mut State, T) -> U,
    ) -> U {
        let (result, deferred) = {
            let mut state = self.state.lock();
            let changed = change(&mut state, sync::now());
            state.pump();
            (then(&mut state, changed), std::mem::take(&mut state.deferred))
        };
        for work in deferred {
            match work {
                Deferred::Wake(waker) => waker.wake(),
                Deferred::Errand(errand) => errands::spawn(errand),
                Deferred::Follow(follower) => follower.start(),
                Deferred::Discard(file) => file.remove(),
            }
        }
        result
    }
}

impl Watcher for Session {
    fn wake(&self, wake: Wake) {
        self.with(|state, _| state.woken(wake));
    }
}
