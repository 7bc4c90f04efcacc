//! The locks and threads that the manager uses, in one place so that a test can put its own scheduler under them.

pub use std::thread;

pub use parking_lot::Mutex;
