//! How the screen has behaved over time.

use std::time::{Duration, Instant};

use crate::fence::observation::Observation;
use crate::fence::timers::LAZY_LOOK;
use crate::fence::timers::Timers;
use crate::profile::Activity;

/// A program that has drawn nothing familiar is still starting while it keeps drawing, up to [`LONGEST_START`].
const STARTING_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_START: Duration = Duration::from_secs(20);
/// Looks taken at once for a waiter in each [`LAZY_LOOK`]; a flood gets no more.
const EAGER_LOOKS: u32 = 64;

pub struct ScreenHistory {
    started: Instant,
    last_output: Option<Instant>,
    progressed: Instant,
    activity_since: Instant,
    last_idle: Instant,
    was_recognised: bool,
    eager_looks: (Instant, u32),
}

impl ScreenHistory {
    pub fn new(now: Instant) -> Self {
        let (started, progressed, activity_since) = (now, now, now);
        let (last_idle, eager_looks) = (now, (now, 0));
        Self { started, last_output: None, progressed, activity_since, last_idle, was_recognised: false, eager_looks }
    }

    pub fn note_output(&mut self, now: Instant) {
        self.last_output = Some(now);
    }

    /// Counts one look against the allowance, and says whether it is within it.
    pub fn take_eager_look(&mut self, now: Instant) -> bool {
        if now >= self.eager_looks.0 + LAZY_LOOK {
            self.eager_looks = (now, 0);
        }
        self.eager_looks.1 += 1;
        self.eager_looks.1 <= EAGER_LOOKS
    }

    /// The screen is about to be read by another profile.
    pub fn forget_activity(&mut self, now: Instant) {
        self.activity_since = now;
    }

    pub fn step(&mut self, seen: &Observation) {
        let (before, activity) = (seen.previous.activity, seen.reading.activity);
        self.was_recognised |= activity != Activity::Unknown;
        if before != activity && !(before.is_busy() && activity.is_busy()) {
            self.activity_since = seen.now.at;
        }
        if activity == Activity::Idle {
            self.last_idle = seen.now.at;
        }
        if seen.reading.trail.transcript.is_empty() {
            self.progressed = self.silent_since();
        } else if seen.reading.trail != seen.previous.trail || activity != before {
            self.progressed = seen.now.at;
        }
    }

    pub fn may_be_starting(&self, timers: &mut Timers) -> bool {
        !self.was_recognised
            && !self.last_output.is_some_and(|at| timers.lasted(at, STARTING_PAUSE))
            && !timers.lasted(self.started, LONGEST_START)
    }

    pub fn last_output(&self) -> Option<Instant> {
        self.last_output
    }

    pub fn silent_since(&self) -> Instant {
        self.last_output.unwrap_or(self.started)
    }

    /// When the program last showed something new: a spinner is no progress.
    pub fn progressed(&self) -> Instant {
        self.progressed
    }

    /// When the screen last looked idle, or the program started.
    pub fn last_idle(&self) -> Instant {
        self.last_idle
    }

    /// When the screen began to show its present kind of activity.
    pub fn activity_since(&self) -> Instant {
        self.activity_since
    }
}
