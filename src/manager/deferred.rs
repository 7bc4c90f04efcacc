//! Work that is collected under a session's lock, and done once that is released.

use std::task::Waker;

use super::workers::Job;

pub enum Deferred {
    Wake(Waker),
    Run(Job),
}
