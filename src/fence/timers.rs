//! Time, as the fence's machines ask about it.

use std::time::{Duration, Instant};

/// How long output may go unread by the profile when no call is waiting on it.
pub const LAZY_LOOK: Duration = Duration::from_millis(20);

/// `at + time`, where a host may have passed `Duration::MAX` to mean no deadline.
pub fn later(at: Instant, time: Duration) -> Instant {
    const TEN_YEARS: Duration = Duration::from_secs(10 * 365 * 24 * 3600);
    at + time.min(TEN_YEARS)
}

/// Collects the earliest time at which a machine needs another step. Each step starts with none set.
pub struct Timers {
    now: Instant,
    next: Option<Instant>,
    is_step_due: bool,
}

impl Timers {
    pub fn new(now: Instant) -> Self {
        Self { now, next: None, is_step_due: true }
    }

    pub fn set_time(&mut self, now: Instant) {
        self.now = now;
    }

    pub fn begin_step(&mut self) {
        (self.next, self.is_step_due) = (None, false);
    }

    pub fn next(&self) -> Option<Instant> {
        self.next
    }

    pub fn is_due(&self, now: Instant) -> bool {
        self.is_step_due || self.next.is_some_and(|at| at <= now)
    }

    /// Asks for another step at once, also from inside one.
    pub fn step_again(&mut self) {
        self.is_step_due = true;
    }

    pub fn wake_at(&mut self, at: Instant) {
        self.next = Some(self.next.map_or(at, |next| next.min(at)));
    }

    pub fn wake_in(&mut self, time: Duration) {
        self.wake_at(self.now + time);
    }

    /// Whether `at` has come. If not, there will be another step when it does.
    pub fn reached(&mut self, at: Instant) -> bool {
        if at > self.now {
            self.wake_at(at);
        }
        at <= self.now
    }

    /// Whether `time` has passed since `since`. If not, there will be another step when it has.
    pub fn lasted(&mut self, since: Instant, time: Duration) -> bool {
        self.reached(later(since, time))
    }
}
