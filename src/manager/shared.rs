//! A manager's list of sessions, and what their calls share.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Weak};
use std::time::Instant;

use super::resources::Resources;
use super::roster::Roster;
use super::session::{Session, State};
use crate::fence::later;
use crate::sync::{Mutex, Reactor};
use crate::transport::Link;
use crate::{Delivery, Error, Limits, Profiles, Result, SessionId};

pub const CLOSING: Error = Error::Closing { delivery: Delivery::NotWritten };

pub type WrapLink = Box<dyn Fn(Box<dyn Link>) -> Box<dyn Link> + Send + Sync>;

/// Unlike a `SessionManager`, holding this does not keep the sessions running.
pub struct Shared {
    pub resources: Arc<Resources>,
    pub profiles: Profiles,
    pub reactors: Vec<Reactor>,
    sessions_placed: AtomicUsize,
    /// Never held while a session's lock is waited for.
    pub registry: Mutex<Registry>,
    pub wrap_link: WrapLink,
}

#[derive(Default)]
pub struct Registry {
    pub closing: bool,
    pub sessions: BTreeMap<SessionId, Arc<Session>>,
    pub rosters: Vec<Weak<Roster>>,
}

impl Registry {
    pub fn open_rosters(&self) -> Vec<Arc<Roster>> {
        self.rosters.iter().filter_map(Weak::upgrade).collect()
    }

    /// Fails if no session named `id` may be added.
    pub fn check_vacant(&self, id: &SessionId) -> Result<()> {
        if self.closing {
            return Err(CLOSING);
        }
        if self.sessions.contains_key(id) { Err(Error::SessionExists { session: id.clone() }) } else { Ok(()) }
    }
}

impl Shared {
    pub fn new(resources: Resources, profiles: Profiles, wrap_link: WrapLink, reactors: usize) -> Self {
        Self {
            resources: Arc::new(resources),
            profiles,
            reactors: (0..reactors).map(|_| Reactor::default()).collect(),
            sessions_placed: AtomicUsize::new(0),
            registry: Mutex::default(),
            wrap_link,
        }
    }

    /// The index of the reactor for a new session.
    pub fn next_reactor(&self) -> usize {
        self.sessions_placed.fetch_add(1, Ordering::Relaxed) % self.reactors.len()
    }

    pub fn limits(&self) -> &Arc<Limits> {
        &self.resources.limits
    }

    /// Takes a session off the list, and ends its subscribers' streams.
    pub fn unregister(&self, state: &mut State) {
        if !std::mem::replace(&mut state.removed, true) {
            let mut registry = self.registry.lock();
            registry.sessions.remove(&state.id);
            registry.open_rosters().iter().for_each(|roster| roster.note_removal(&state.id));
        }
        state.close_subscribers(&Error::SessionNotFound { session: state.id.clone() });
    }

    pub fn session(&self, id: &SessionId) -> Result<Arc<Session>> {
        let registry = self.registry.lock();
        if registry.closing {
            return Err(CLOSING);
        }
        registry.sessions.get(id).cloned().ok_or_else(|| Error::SessionNotFound { session: id.clone() })
    }

    pub fn all_sessions(&self) -> Vec<Arc<Session>> {
        self.registry.lock().sessions.values().cloned().collect()
    }

    pub fn deadline(&self, now: Instant, timeout: Option<std::time::Duration>) -> Instant {
        later(now, timeout.unwrap_or(self.limits().call_timeout))
    }
}
