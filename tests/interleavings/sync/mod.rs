//! Stands in for `src/sync.rs` in the crate's unit tests: `shuttle`'s locks and threads, and a clock of our own.
//!
//! The clock stands still until every thread is parked, and then jumps to the first time-out. So a lost wake-up shows
//! as a deadlock or as a call that runs into its deadline, and threads that sleep until one instant race there.

pub mod thread;

use std::cell::{Cell, RefCell};
use std::time::{Duration, Instant, SystemTime};

pub use shuttle::sync::MutexGuard;

pub use crate::interleavings::reactor::Reactor;

std::thread_local! {
    /// `shuttle` runs all threads of one execution on one real thread, so they share this.
    static START: Instant = Instant::now();
    static ELAPSED: Cell<Duration> = const { Cell::new(Duration::ZERO) };
}

pub fn elapsed() -> Duration {
    ELAPSED.get()
}

pub fn now() -> Instant {
    START.with(|start| *start + elapsed())
}

pub fn wall_clock() -> SystemTime {
    SystemTime::UNIX_EPOCH + Duration::from_secs(1_800_000_000) + elapsed()
}

#[derive(Default)]
pub struct Mutex<T>(shuttle::sync::Mutex<T>);

impl<T> Mutex<T> {
    pub fn new(value: T) -> Self {
        Self(shuttle::sync::Mutex::new(value))
    }

    pub fn lock(&self) -> shuttle::sync::MutexGuard<'_, T> {
        self.0.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
    }

    /// The clock stands still while a thread holds a lock, so the deadline never comes first.
    pub fn try_lock_until(&self, _: Instant) -> Option<MutexGuard<'_, T>> {
        Some(self.lock())
    }
}

/// One value for each of `shuttle`'s threads, with the conveniences of the standard library's.
pub struct Local<T: 'static>(pub &'static shuttle::thread::LocalKey<T>);

impl<T: Copy> Local<Cell<T>> {
    pub fn get(&self) -> T {
        self.0.with(Cell::get)
    }

    pub fn set(&self, value: T) {
        self.0.with(|cell| cell.set(value));
    }
}

impl<T> Local<RefCell<T>> {
    pub fn with_borrow<R>(&self, look: impl FnOnce(&T) -> R) -> R {
        self.0.with(|cell| look(&cell.borrow()))
    }

    pub fn with_borrow_mut<R>(&self, change: impl FnOnce(&mut T) -> R) -> R {
        self.0.with(|cell| change(&mut cell.borrow_mut()))
    }
}

macro_rules! local {
    ($(#[$doc:meta])* static $name:ident: $type:ty = const { $value:expr };) => {
        static $name: $crate::sync::Local<$type> = {
    shuttle::thread_local!(static KEY: $type = $value);
            $crate::sync::Local(&KEY)
        };
    };
}
pub(crate) use local as thread_local;
