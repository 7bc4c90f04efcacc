//! One instant by both clocks.

use std::time::{Instant, SystemTime};

/// The time of one event.
#[derive(Clone, Copy)]
pub struct Timestamp {
    /// For every timer and deadline.
    pub at: Instant,
    /// Only to compare with the times that programs print or record, as this clock can jump.
    pub wall: SystemTime,
}
