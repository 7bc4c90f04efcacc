//! What the program has said of itself, weighed against its screen.

use std::time::Instant;

use crate::fence::observation::Observation;
use crate::fence::timers::Timers;
use crate::profile::Activity;
use crate::{Origin, Status};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reporter {
    Host,
    Program,
}

#[derive(Clone, Copy)]
pub struct Report {
    pub status: Status,
    pub by: Reporter,
    pub at: Instant,
    /// The input epoch when it came.
    pub epoch: u64,
}

impl Report {
    pub fn is_of_work(&self) -> bool {
        self.status == Status::Working
    }

    pub fn is_of_an_end(&self) -> bool {
        matches!(self.status, Status::Idle | Status::Failed)
    }
}

/// The latest report. One of work stands until another comes or its turn ends.
#[derive(Default)]
pub struct Reports {
    latest: Option<Report>,
    contradicted_since: Option<Instant>,
}

impl Reports {
    pub fn take(&mut self, report: Report) {
        *self = Self { latest: Some(report), contradicted_since: None };
    }

    pub fn latest(&self) -> Option<Report> {
        self.latest
    }

    pub fn forget_if(&mut self, is_outdated: impl FnOnce(&Report) -> bool) {
        self.latest.take_if(|report| is_outdated(report));
    }

    /// A submission has begun a turn at `epoch`, so a report of an end is about the turn before.
    pub fn turn_began(&mut self, seen: &Observation, epoch: u64) {
        // A quick program on pipes has ended the new turn before it is seen to have read the text.
        self.forget_if(|report| report.is_of_an_end() && !(seen.is_headless && report.epoch == epoch));
    }

    /// Drops a report that the screen has outdated.
    pub fn step(&mut self, seen: &Observation, epoch: u64, timers: &mut Timers) {
        let screen = seen.reading.activity;
        if seen.previous.activity == Activity::Idle && screen.is_busy() {
            self.forget_if(Report::is_of_an_end);
        }
        // A program that takes a later line was back at its prompt, whatever its last command left unsaid.
        if seen.reading.trail.lines_taken > seen.previous.trail.lines_taken {
            self.forget_if(|report| report.is_of_work() && report.epoch < epoch);
        }
        let is_contradicted = self.latest.is_some_and(|report| match report.status {
            Status::Working => false,
            Status::Blocked(_) => screen == Activity::Idle || screen.is_busy(),
            Status::Idle | Status::Failed => screen.is_busy(),
        });
        self.contradicted_since = is_contradicted.then(|| self.contradicted_since.unwrap_or(seen.now.at));
        if self.contradicted_since.is_some_and(|since| timers.lasted(since, seen.lag())) {
            *self = Self::default();
        }
    }

    /// What the screen and the report say together, and which of them says it.
    pub fn weigh(&self, seen: &Observation) -> (Activity, Origin) {
        let screen = seen.reading.activity;
        let own_origin = match seen.reading.reported {
            _ if seen.is_headless => Origin::Process,
            true => Origin::Reported,
            false => Origin::Screen,
        };
        let Some(report) = self.latest else { return (screen, own_origin) };
        let reported = match report.status {
            Status::Working if screen == Activity::Responding => screen,
            Status::Working => Activity::Thinking,
            Status::Blocked(reason) => Activity::Waiting(reason),
            Status::Idle | Status::Failed => Activity::Idle,
        };
        match (screen, reported) {
            (Activity::Waiting(_), Activity::Waiting(_)) => (screen, Origin::Reported),
            // A dialog on screen is never talked away.
            (Activity::Waiting(_), _) => (screen, own_origin),
            // The program may have left, or be a version that the profile cannot drive.
            (Activity::Unknown, Activity::Idle) if report.by == Reporter::Program && !seen.is_headless => {
                (screen, own_origin)
            }
            _ => (reported, Origin::Reported),
        }
    }
}
