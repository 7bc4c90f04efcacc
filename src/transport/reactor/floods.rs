//! A second thread for the watchers whose programs print without pause. It lives only while there are any.
//!
//! The system lets a thread that has slept go first, and makes one that has kept a core busy wait. So an echo is only
//! quick if its thread reads no flood.

use std::collections::HashMap;
use std::io;
use std::sync::{Arc, Weak};
use std::thread::{self, JoinHandle, ThreadId};
use std::time::{Duration, Instant};

use super::poller::{Events, Poller};
use super::{Call, Core, Port, State};
use crate::transport::{Wake, Watcher};

/// So much output, with no pause and no input in between, is a flood.
const FLOOD_BYTES: usize = 32 * 1024;
const PAUSE: Duration = Duration::from_millis(100);

/// Tells from a link's reads and writes whether its program floods.
pub struct FloodGauge {
    unbroken_bytes: usize,
    last_output: Instant,
    is_flood: bool,
}

impl FloodGauge {
    pub fn new() -> Self {
        Self { unbroken_bytes: 0, last_output: Instant::now(), is_flood: false }
    }

    pub fn note_input(&mut self) {
        self.unbroken_bytes = 0;
    }

    /// Moves `port` to the thread that suits it, and gives `count` back.
    pub fn note_output(&mut self, port: &Port, count: usize) -> usize {
        if count > 0 {
            let now = Instant::now();
            let has_paused = now - std::mem::replace(&mut self.last_output, now) >= PAUSE;
            self.unbroken_bytes = if has_paused { 0 } else { self.unbroken_bytes.saturating_add(count) };
            let is_flood = self.unbroken_bytes >= FLOOD_BYTES;
            if std::mem::replace(&mut self.is_flood, is_flood) != is_flood {
                port.set_flood(is_flood);
            }
        }
        count
    }
}

#[derive(Default)]
pub(super) struct Floods {
    /// `None` once the thread has decided to end.
    poller: Option<Arc<Poller>>,
    thread: Option<JoinHandle<()>>,
    thread_id: Option<ThreadId>,
    /// The key of each flooded slot, by its watcher's address.
    slots: HashMap<usize, usize>,
    handed_over: Vec<Call>,
}

fn address(watcher: &Weak<dyn Watcher>) -> usize {
    watcher.as_ptr().addr()
}

impl Floods {
    pub fn is_own_thread(&self) -> bool {
        self.thread_id == Some(thread::current().id())
    }

    /// Takes a flooded watcher's other calls too, such as its alarm's, as they would wait for its lock.
    pub fn take_over(&mut self, calls: &mut Vec<Call>) {
        let Some(poller) = &self.poller else { return };
        let before = calls.len();
        self.handed_over.extend(calls.extract_if(.., |(_, watcher, _)| self.slots.contains_key(&address(watcher))));
        if calls.len() < before {
            poller.notify();
        }
    }
}

impl Port {
    fn set_flood(&self, is_flood: bool) {
        let state = &mut *self.core.state.lock();
        if !is_flood {
            self.core.end_flood(state, self.key);
        } else if let Err(error) = self.core.begin_flood(state, self.key) {
            tracing::debug!(%error, "a flood stays on the reactor's own thread");
        }
    }
}

impl Core {
    fn begin_flood(self: &Arc<Self>, state: &mut State, key: usize) -> io::Result<()> {
        let is_in_use = |slot: &&mut super::Slot| slot.kept.is_none() && !state.stopping;
        let Some(slot) = state.slots.get_mut(&key).filter(is_in_use) else { return Ok(()) };
        if state.floods.poller.is_none() {
            let (core, poller) = (self.clone(), Arc::new(Poller::new()?));
            let own = poller.clone();
            let thread = thread::Builder::new().name("ptyfence-flood".into()).spawn(move || core.read_floods(&own))?;
            state.floods.thread_id = Some(thread.thread().id());
            (state.floods.thread, state.floods.poller) = (Some(thread), Some(poller));
        }
        state.floods.slots.insert(address(&slot.watcher), key);
        slot.sources.move_to(state.floods.poller.clone(), &self.poller);
        Ok(())
    }

    pub(super) fn end_flood(&self, state: &mut State, key: usize) {
        let Some(slot) = state.slots.get_mut(&key) else { return };
        if state.floods.slots.get(&address(&slot.watcher)) == Some(&key) {
            state.floods.slots.remove(&address(&slot.watcher));
        }
        slot.sources.move_to(None, &self.poller);
    }

    fn read_floods(&self, poller: &Poller) {
        let (mut events, mut calls, mut last_call) = (Events::new(), Vec::new(), Instant::now());
        loop {
            let ready = poller.wait(&mut events, Some(PAUSE));
            let mut state = self.state.lock();
            calls.append(&mut state.floods.handed_over);
            calls.extend(ready.filter_map(|(token, seen)| {
                let slot = state.slots.get_mut(&token.key)?;
                Some((token.key, slot.watcher.clone(), slot.sources.wake_for(seen, &self.poller)))
            }));
            let is_over = state.running.is_none() || calls.is_empty() && last_call.elapsed() >= PAUSE;
            if is_over {
                state.floods.poller = None;
                std::mem::take(&mut state.floods.slots).into_values().for_each(|key| self.end_flood(&mut state, key));
                return;
            }
            drop(state);
            for (key, watcher, wake) in calls.drain(..) {
                self.make((key, watcher, Wake { is_flood: true, ..wake }));
                last_call = Instant::now();
            }
        }
    }

    /// For the reactor's own thread, as it ends.
    pub(super) fn end_flood_thread(&self) {
        let thread = {
            let floods = &mut self.state.lock().floods;
            floods.poller.iter().for_each(|poller| poller.notify());
            floods.thread.take()
        };
        thread.into_iter().for_each(|thread| drop(thread.join()));
    }
}
