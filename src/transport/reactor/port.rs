//! One watcher's place in the reactor.

use std::io;
use std::sync::{Arc, Weak};
use std::time::Instant;

#[cfg(unix)]
use super::sources::Sources;
use super::{Cause, Core, Reactor, Sleep, Slot, Token};
use crate::transport::{Alarm, Wake, Watcher};

/// Chooses what wakes a watcher. Dropping it ends the wakes.
pub struct Port {
    _reactor: Reactor,
    pub(super) core: Arc<Core>,
    pub(super) key: usize,
}

impl Port {
    pub(super) fn open(reactor: Reactor, core: Arc<Core>, watcher: Weak<dyn Watcher>) -> io::Result<Self> {
        let mut state = core.state.lock();
        // After a shutdown only the reactor's own thread may open a port, for the work that it still has to finish.
        if state.stopping && !state.is_own_thread() {
            return Err(io::Error::other("the manager has shut down"));
        }
        core.start(&mut state)?;
        state.last_key += 1;
        let key = state.last_key;
        let slot = Slot {
            watcher,
            kept: None,
            alarm: None,
            #[cfg(unix)]
            sources: Sources::new(key),
        };
        state.slots.insert(key, slot);
        drop(state);
        Ok(Self { _reactor: reactor, core, key })
    }

    /// Wakes the watcher soon, from the reactor's thread.
    pub fn post(&self, wake: Wake) {
        let mut state = self.core.state.lock();
        state.posted.push((self.key, wake));
        self.core.wake_thread(&mut state);
    }

    /// Sends all further wakes to `ending`, starting with one now. Until the port is dropped, `ending` lives and
    /// the thread runs, even after a shutdown.
    pub fn hand_over(&self, ending: Arc<dyn Watcher>) {
        let mut state = self.core.state.lock();
        #[cfg(unix)]
        self.core.end_flood(&mut state, self.key);
        if let Some(slot) = state.slots.get_mut(&self.key)
            && slot.kept.is_none()
        {
            slot.watcher = Arc::downgrade(&ending);
            slot.kept = Some(ending);
            state.endings += 1;
        }
        if let Err(error) = self.core.start(&mut state) {
            tracing::error!(%error, "no thread to end a program on");
        }
        drop(state);
        self.post(Wake::ALL);
    }
}

impl Alarm for Port {
    fn set(&self, at: Instant) {
        let state = &mut *self.core.state.lock();
        let Some(slot) = state.slots.get_mut(&self.key) else { return };
        if slot.alarm.is_some_and(|due| due <= at) {
            return;
        }
        let token = Token { key: self.key, cause: Cause::Alarm };
        if let Some(later) = slot.alarm.replace(at) {
            state.timers.remove(&(later, token));
        }
        state.timers.insert((at, token));
        if !matches!(state.sleep, Sleep::Until(waking) if waking <= at) {
            self.core.wake_thread(state);
        }
    }
}

impl Drop for Port {
    fn drop(&mut self) {
        let mut state = self.core.state.lock();
        #[cfg(unix)]
        self.core.end_flood(&mut state, self.key);
        let Some(slot) = state.slots.remove(&self.key) else { return };
        if let Some(at) = slot.alarm {
            state.timers.remove(&(at, Token { key: self.key, cause: Cause::Alarm }));
        }
        if slot.kept.is_some() {
            state.endings -= 1;
            self.core.wake_thread(&mut state);
        }
        drop(state);
        #[cfg(unix)]
        slot.sources.close(&self.core.poller);
    }
}
