//! Usage limits: a program that is alive and refuses work until some time.

use std::time::{Instant, SystemTime};

use super::observation::Observation;
use super::timers::{Timers, later};
use crate::profile::{Failure, FailureKind};

const MAX_DOUBLINGS: u32 = 5;

struct Limit {
    line: String,
    resets_at: Option<SystemTime>,
    /// When the limit ends or, with no reset time, when one try is allowed.
    until: Instant,
    tries: u32,
}

#[derive(Default)]
enum State {
    #[default]
    Free,
    Limited(Limit),
    /// A limit or a lapsed sign-in is over, but the program's error line stays on screen until the next turn.
    Cleared,
}

#[derive(Default)]
pub struct Usage(State);

impl Usage {
    fn limit(&self) -> Option<&Limit> {
        if let State::Limited(limit) = &self.0 { Some(limit) } else { None }
    }

    /// The program's own line about the limit that holds.
    pub fn line(&self) -> Option<&str> {
        self.limit().map(|limit| limit.line.as_str())
    }

    pub fn resets_at(&self) -> Option<SystemTime> {
        self.limit()?.resets_at
    }

    /// When automation may try again, while a limit holds.
    pub fn until(&self) -> Option<Instant> {
        self.limit().map(|limit| limit.until)
    }

    pub fn is_cleared(&self) -> bool {
        matches!(self.0, State::Cleared)
    }

    pub fn clear(&mut self) {
        self.0 = State::Cleared;
    }

    pub fn turn_began(&mut self) {
        if self.is_cleared() {
            self.0 = State::Free;
        }
    }

    pub fn turn_succeeded(&mut self) {
        if !self.is_cleared() {
            self.0 = State::Free;
        }
    }

    /// A turn was submitted. During a limit with no reset time, that uses up the one try.
    pub fn turn_submitted(&mut self, seen: &Observation) {
        if let State::Limited(limit @ Limit { resets_at: None, .. }) = &mut self.0 {
            limit.tries += 1;
            limit.until = after_backoff(limit.tries, seen);
        }
    }

    pub fn step(&mut self, failure: Option<&Failure>, seen: &Observation, timers: &mut Timers) {
        if let Some(Failure { kind: FailureKind::UsageLimit { resets_at }, line }) = failure
            && !self.is_cleared()
            && self.line() != Some(line)
        {
            let tries = self.limit().map_or(0, |limit| limit.tries);
            let reset = resets_at.map(|at| later(seen.now.at, at.duration_since(seen.now.wall).unwrap_or_default()));
            let until = reset.unwrap_or_else(|| after_backoff(tries, seen));
            self.0 = State::Limited(Limit { line: line.clone(), resets_at: *resets_at, until, tries });
        }
        if self.limit().is_some_and(|limit| limit.resets_at.is_some() && timers.reached(limit.until)) {
            self.clear();
        }
    }
}

fn after_backoff(tries: u32, seen: &Observation) -> Instant {
    later(seen.now.at, seen.limits.limit_backoff.saturating_mul(1 << tries.min(MAX_DOUBLINGS)))
}
