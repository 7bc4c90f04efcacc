//! The thread that waits for descriptors, exits and timers, and wakes their watchers.

#[cfg(unix)]
mod floods;
#[cfg_attr(all(target_os = "linux", not(ptyfence_portable)), path = "epoll.rs")]
#[cfg_attr(any(not(target_os = "linux"), ptyfence_portable), path = "portable.rs")]
mod poller;
mod port;
#[cfg(unix)]
mod sources;

use std::collections::{BTreeSet, HashMap};
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Weak};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

#[cfg(unix)]
pub(super) use self::floods::FloodGauge;
use self::poller::{Events, Poller};
pub(super) use self::port::Port;
use super::{Alarm, Wake, Watcher};

/// How long a watcher that could not be called is left alone, so that its unread output spins nothing.
const REST: Duration = Duration::from_millis(50);

/// A thread that serves many sessions. It starts with the first of them.
#[derive(Clone, Default)]
pub struct Reactor {
    owner: Arc<Owner>,
}

/// Stops the thread when the last handle, link and alarm have been dropped.
#[derive(Default)]
struct Owner(Mutex<Option<Arc<Core>>>);

impl Drop for Owner {
    fn drop(&mut self) {
        if let Some(core) = self.0.get_mut() {
            core.stop();
        }
    }
}

impl Reactor {
    /// A timer for `watcher`. Fails if the thread cannot be started.
    pub fn alarm(&self, watcher: Weak<dyn Watcher>) -> io::Result<Box<dyn Alarm>> {
        Ok(Box::new(self.port(watcher)?))
    }

    /// Ends the thread once every `Link::end` is done, and joins it unless called on it.
    pub fn shutdown(&self) {
        let Some(core) = self.owner.0.lock().clone() else { return };
        core.stop();
        if core.state.lock().is_own_thread() {
            return;
        }
        // Held while joining, so that a second caller waits too.
        let _joining = core.joining.lock();
        let thread = core.state.lock().thread.take();
        if let Some(thread) = thread {
            let _ = thread.join();
        }
    }

    pub(super) fn port(&self, watcher: Weak<dyn Watcher>) -> io::Result<Port> {
        let mut started = self.owner.0.lock();
        let core = match &*started {
            Some(core) => core.clone(),
            None => {
                let core = Core { poller: Poller::new()?, state: Mutex::default(), joining: Mutex::default() };
                started.insert(Arc::new(core)).clone()
            }
        };
        drop(started);
        Port::open(self.clone(), core, watcher)
    }
}

/// What happened to a slot.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Cause {
    Io,
    Exit,
    Alarm,
    Rested,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Token {
    key: usize,
    cause: Cause,
}

impl Token {
    /// The token as a poller's key. Only the causes `Io` and `Exit` pass through the poller.
    #[cfg(unix)]
    fn pack(self) -> usize {
        self.key << 1 | usize::from(self.cause == Cause::Exit)
    }

    fn unpack(bits: usize) -> Self {
        Self { key: bits >> 1, cause: if bits & 1 == 1 { Cause::Exit } else { Cause::Io } }
    }
}

struct Slot {
    watcher: Weak<dyn Watcher>,
    /// Keeps alive a watcher that is ending a program. The thread does not stop while there is one.
    kept: Option<Arc<dyn Watcher>>,
    alarm: Option<Instant>,
    #[cfg(unix)]
    sources: sources::Sources,
}

#[derive(Clone, Copy, Default)]
enum Sleep {
    #[default]
    Awake,
    Until(Instant),
    Forever,
}

#[derive(Default)]
struct State {
    slots: HashMap<usize, Slot>,
    last_key: usize,
    timers: BTreeSet<(Instant, Token)>,
    posted: Vec<(usize, Wake)>,
    sleep: Sleep,
    endings: usize,
    stopping: bool,
    running: Option<thread::ThreadId>,
    thread: Option<JoinHandle<()>>,
    #[cfg(unix)]
    floods: floods::Floods,
}

impl State {
    fn is_own_thread(&self) -> bool {
        #[cfg(unix)]
        if self.floods.is_own_thread() {
            return true;
        }
        self.running == Some(thread::current().id())
    }
}

/// A wake that is due, and the key of the slot that it is for.
type Call = (usize, Weak<dyn Watcher>, Wake);

struct Core {
    poller: Poller,
    state: Mutex<State>,
    joining: Mutex<()>,
}

impl Core {
    fn start(self: &Arc<Self>, state: &mut State) -> io::Result<()> {
        if state.running.is_none() {
            let core = self.clone();
            let thread = thread::Builder::new().name("ptyfence".into()).spawn(move || core.run())?;
            state.running = Some(thread.thread().id());
            state.thread = Some(thread);
        }
        Ok(())
    }

    fn stop(&self) {
        let mut state = self.state.lock();
        state.stopping = true;
        self.wake_thread(&mut state);
    }

    fn wake_thread(&self, state: &mut State) {
        if !matches!(std::mem::take(&mut state.sleep), Sleep::Awake) {
            self.poller.notify();
        }
    }

    fn run(&self) {
        let mut events = Events::new();
        let mut calls = Vec::new();
        while let Some(sleep) = self.plan_sleep() {
            let timeout = match sleep {
                Sleep::Awake => Some(Duration::ZERO),
                Sleep::Until(at) => Some(at.saturating_duration_since(Instant::now())),
                Sleep::Forever => None,
            };
            let ready = self.poller.wait(&mut events, timeout);
            self.collect(ready, &mut calls);
            calls.drain(..).for_each(|call| self.make(call));
        }
        #[cfg(unix)]
        self.end_flood_thread();
    }

    fn make(&self, (key, watcher, wake): Call) {
        // The watcher is dropped inside `catch_unwind` too, as this may be its last owner.
        let call = || watcher.upgrade().map(|watcher| watcher.wake(wake));
        if !matches!(catch_unwind(AssertUnwindSafe(call)), Ok(Some(()))) {
            self.rest(key);
        }
    }

    /// How long to sleep, or `None` when the thread is to end.
    fn plan_sleep(&self) -> Option<Sleep> {
        let mut state = self.state.lock();
        if state.stopping && state.endings == 0 {
            state.running = None;
            return None;
        }
        state.sleep = match state.timers.first() {
            _ if !state.posted.is_empty() => Sleep::Awake,
            Some(&(at, _)) => Sleep::Until(at),
            None => Sleep::Forever,
        };
        Some(state.sleep)
    }

    fn collect(&self, ready: impl Iterator<Item = (Token, Wake)>, calls: &mut Vec<Call>) {
        let state = &mut *self.state.lock();
        state.sleep = Sleep::Awake;
        let posted = std::mem::take(&mut state.posted);
        calls.extend(
            posted.into_iter().filter_map(|(key, wake)| Some((key, state.slots.get(&key)?.watcher.clone(), wake))),
        );
        let mut due = Vec::new();
        while let Some(&(at, token)) = state.timers.first()
            && at <= Instant::now()
        {
            state.timers.pop_first();
            due.push((token, Wake::NONE));
        }
        for (token, seen) in ready.chain(due) {
            let Some(slot) = state.slots.get_mut(&token.key) else { continue };
            let wake = match token.cause {
                Cause::Alarm => {
                    slot.alarm = None;
                    Wake { timer: true, ..Wake::NONE }
                }
                Cause::Rested => {
                    #[cfg(unix)]
                    slot.sources.rest(&self.poller, false);
                    Wake::ALL
                }
                #[cfg(unix)]
                Cause::Io => slot.sources.wake_for(seen, &self.poller),
                #[cfg(unix)]
                Cause::Exit if let Some(pause) = slot.sources.look_for_exit(&self.poller) => {
                    state.timers.insert((Instant::now() + pause, token));
                    continue;
                }
                #[cfg(unix)]
                Cause::Exit => Wake { readable: true, status: true, ..Wake::NONE },
                #[cfg(not(unix))]
                Cause::Io | Cause::Exit => seen,
            };
            calls.push((token.key, slot.watcher.clone(), wake));
        }
        #[cfg(unix)]
        state.floods.take_over(calls);
    }

    /// Pauses a watcher that panicked, or is being built or dropped. It is later woken for all that it may have missed.
    fn rest(&self, key: usize) {
        let state = &mut *self.state.lock();
        let token = Token { key, cause: Cause::Rested };
        if state.slots.contains_key(&key) && !state.timers.iter().any(|timer| timer.1 == token) {
            state.timers.insert((Instant::now() + REST, token));
        }
        #[cfg(unix)]
        if let Some(slot) = state.slots.get_mut(&key) {
            slot.sources.rest(&self.poller, true);
        }
    }
}
