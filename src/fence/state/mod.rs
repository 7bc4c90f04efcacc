//! One state from the screen, the program's reports, its transcript file and the process.

mod history;
mod report;
mod snapshot;
mod tracker;

use std::time::{Duration, Instant};

pub(super) use history::ScreenHistory;
pub(super) use report::{Report, Reporter, Reports};
use tracker::Circumstances;
pub(super) use tracker::StateTracker;

use super::Core;
use super::turn::{Progress, Signs};
use crate::profile::Activity;
use crate::transport::Health;
use crate::{Delivery, Error, Event, Result, RunState, RuntimeId, Status, WaitReason};

/// An unfamiliar frame that passes sooner than this was a repaint in progress.
const TORN_FRAME: Duration = Duration::from_millis(250);

impl Core {
    /// The host relays what the program said of itself. A report for another runtime, or after exit, is refused.
    pub fn report_status(&mut self, now: Instant, runtime: RuntimeId, status: Status) -> Result<()> {
        self.check_runtime(now, runtime)?;
        // The program runs on while its holder is offline, and a report of work stands until the next.
        self.life.refusal().map_or(Ok(()), Err)?;
        self.take_report(status, Reporter::Host);
        Ok(())
    }

    /// The program's own output said this.
    pub fn program_reported(&mut self, now: Instant, status: Status) {
        self.set_time(now);
        if self.is_running() {
            self.take_report(status, Reporter::Program);
        }
    }

    fn take_report(&mut self, status: Status, by: Reporter) {
        self.reports.take(Report { status, by, at: self.seen.now.at, epoch: self.fence.epoch() });
        // At once, since the next report may replace this one before anything looks.
        if status == Status::Working {
            self.turns.work_was_reported(self.seen.now);
            self.route_turn_events();
        }
        if by == Reporter::Host || self.is_awaited() {
            self.timers.step_again();
        }
    }

    /// Steps each machine that follows the program, in the order in which they depend on one another.
    pub(super) fn track_state(&mut self) {
        if !self.is_running() {
            return;
        }
        let (seen, timers) = (&self.seen, &mut self.timers);
        self.history.step(seen);
        self.reports.step(seen, self.fence.epoch(), timers);
        let signs = Signs {
            activity: self.reports.weigh(seen).0,
            screen_since: self.history.activity_since(),
            report: self.reports.latest(),
            is_starting: self.state.get() == RunState::Starting,
        };
        self.turns.step(seen, &signs, timers);
        if let Some(at) = self.turns.outdates_report() {
            self.reports.forget_if(|report| report.at == at);
        }
        self.state.set_activity(self.turns.adjust(self.reports.weigh(seen)));
        self.track_dialog();
        self.route_turn_events();
        self.track_usage();
        self.derive_state();
    }

    fn derive_state(&mut self) {
        let is_unseen = self.state.get() == RunState::Starting && self.state.activity() == Activity::Unknown;
        let timers = &mut self.timers;
        let has_exited = self.life.exit().is_some();
        let may_be_starting =
            is_unseen && !self.seen.is_headless && !has_exited && self.history.may_be_starting(timers);
        let has_no_ends =
            self.seen.is_headless && !self.seen.shows_pipe_turns_end() && self.state.activity() == Activity::Unknown;
        self.state.step(&Circumstances {
            has_exited,
            health: self.seen.health,
            refusal: self.hindrance(),
            turn: self.turns.progress().filter(|_| !has_no_ends),
            is_headless: self.seen.is_headless,
            may_be_starting,
        });
    }

    pub(super) fn publish_state(&mut self) {
        self.derive_state();
        let Some(news) = self.state.news(self.dialogs.id()) else { return };
        let maybe_torn =
            news.state == RunState::Unknown && self.seen.health != Health::ProbeFailed && !self.seen.is_headless;
        if !maybe_torn || self.screen_has_lasted() {
            self.state.announce(news);
            self.actions.emit(self.state_event());
        }
    }

    /// The state as subscribers last heard it.
    pub fn state_event(&self) -> Event {
        let announced = self.state.announced();
        let dialog = announced.dialog.and_then(|_| self.dialog());
        Event::State { state: announced.state, reason: announced.reason, dialog }
    }

    /// Whether the screen has shown its activity for too long for that to be a torn frame.
    pub(super) fn screen_has_lasted(&mut self) -> bool {
        self.timers.lasted(self.history.activity_since(), self.torn_frame_time())
    }

    pub(super) fn torn_frame_time(&self) -> Duration {
        TORN_FRAME.max(self.settling.drawing_time())
    }

    /// Whether Enter would answer a question.
    pub(super) fn is_at_dialog(&self) -> bool {
        self.dialog_reason().is_some()
    }

    pub(super) fn dialog_reason(&self) -> Option<WaitReason> {
        match self.state.activity() {
            Activity::Waiting(reason) if reason != WaitReason::Continuation => Some(reason),
            _ => None,
        }
    }

    pub(super) fn is_turn_in_doubt(&self) -> bool {
        self.turns.progress() == Some(Progress::InDoubt)
    }

    pub(super) fn not_ready(&self) -> Error {
        let state = match self.state.get() {
            // Reported idle, or torn, with a screen that says otherwise.
            RunState::Idle if self.seen.reading.activity.is_busy() => RunState::Thinking,
            RunState::Idle => RunState::Unknown,
            state => state,
        };
        Error::NotReady { state, reason: self.state.reason(), delivery: Delivery::NotWritten }
    }

    /// Whether the program would take a turn from an empty composer, limits aside.
    pub(super) fn is_at_rest(&self) -> bool {
        let free = self.submission.is_none() && self.cleanup.is_none() && self.seen.health == Health::Good;
        let idle = self.state.activity() == Activity::Idle && self.seen.reading.activity == Activity::Idle;
        let empty = idle && self.turns.is_between_turns() && self.seen.composer_is_empty();
        free && self.check_running().is_ok() && if self.seen.is_headless { self.takes_a_frame() } else { empty }
    }

    pub(super) fn is_ready(&self) -> bool {
        self.is_at_rest() && self.state.get() != RunState::Waiting
    }
}
