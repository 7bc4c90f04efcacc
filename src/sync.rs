//! The locks, threads and clocks that the manager uses, in one place so that a test can put its own under them.

use std::time::{Instant, SystemTime};
pub use std::{thread, thread_local};

pub use parking_lot::{Mutex, MutexGuard};

pub use crate::transport::Reactor;

pub fn now() -> Instant {
    Instant::now()
}

pub fn wall_clock() -> SystemTime {
    SystemTime::now()
}
