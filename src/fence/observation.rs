//! What the fence gives each of its machines in a step.

use std::time::{Duration, Instant, SystemTime};

use super::later;
use crate::profile::{DriveSettings, Reading};
use crate::{Limits, Profile};

/// One instant by both clocks. Agents stamp their rows by the wall clock.
#[derive(Clone, Copy)]
pub struct Moment {
    pub at: Instant,
    pub wall: SystemTime,
}

pub struct Observation<'a> {
    pub now: Moment,
    pub reading: &'a Reading,
    pub previous: &'a Reading,
    /// Whether `reading` is of a whole frame with no output behind it.
    pub is_fresh: bool,
    pub is_headless: bool,
    pub profile: &'a Profile,
    pub limits: &'a Limits,
}

impl Observation<'_> {
    pub fn drive_settings(&self) -> &DriveSettings {
        self.profile.drive_settings()
    }

    /// How long one witness may lag behind another.
    pub fn lag(&self) -> Duration {
        self.limits.report_contradiction
    }
}

/// Collects the earliest time at which a machine needs another step.
pub struct Timers<'a> {
    now: Instant,
    next: &'a mut Option<Instant>,
}

impl<'a> Timers<'a> {
    pub fn new(now: Instant, next: &'a mut Option<Instant>) -> Self {
        Self { now, next }
    }

    pub fn wake_at(&mut self, at: Instant) {
        *self.next = Some(self.next.map_or(at, |next| next.min(at)));
    }

    /// Whether `at` has come. If not, there will be another step when it does.
    pub fn reached(&mut self, at: Instant) -> bool {
        if at > self.now {
            self.wake_at(at);
        }
        at <= self.now
    }

    pub fn lasted(&mut self, since: Instant, time: Duration) -> bool {
        self.reached(later(since, time))
    }
}
