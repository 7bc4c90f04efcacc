//! One state from the screen, the program's reports and the process.

use std::time::{Duration, Instant};

use super::{Core, LAZY_LOOK};
use crate::profile::{Activity, Reading};
use crate::transport::Health;
use crate::{
    Delivery, DialogId, Digest, Error, Event, Origin, Private, Result, RunState, RuntimeId, SessionHandle, Snapshot,
    Status, WaitReason,
};

/// An unfamiliar frame that passes sooner than this was a repaint in progress.
const TORN_FRAME: Duration = Duration::from_millis(250);
/// A program that has drawn nothing familiar is still starting while it keeps drawing, up to [`LONGEST_START`].
const STARTING_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_START: Duration = Duration::from_secs(20);
/// Looks taken at once for a waiter in each [`LAZY_LOOK`]; a flood gets no more.
const EAGER_LOOKS: u32 = 64;

struct Report {
    status: Status,
    by_host: bool,
    /// The input epoch when it came.
    epoch: u64,
    contradicted_since: Option<Instant>,
}

pub(super) struct Tracker {
    started: Instant,
    pub last_output: Option<Instant>,
    /// When the program last showed something new: a spinner is no progress.
    pub progressed: Instant,
    /// Whether the latest look found no frame being drawn.
    pub is_whole: bool,
    recognised: bool,
    /// When the screen began to show its present kind of activity.
    pub screen_since: Instant,
    eager_looks: (Instant, u32),
    report: Option<Report>,
    /// The screen's activity, overruled by a report.
    pub activity: Activity,
    pub state: RunState,
    pub reason: Option<WaitReason>,
    pub origin: Origin,
    published: (RunState, Option<WaitReason>, Option<DialogId>),
}

impl Tracker {
    pub fn new(now: Instant) -> Self {
        Self {
            started: now,
            last_output: None,
            progressed: now,
            is_whole: false,
            recognised: false,
            screen_since: now,
            eager_looks: (now, 0),
            report: None,
            activity: Activity::Unknown,
            state: RunState::Starting,
            reason: None,
            origin: Origin::Process,
            published: (RunState::Starting, None, None),
        }
    }

    pub fn may_look_eagerly(&mut self, now: Instant) -> bool {
        if now >= self.eager_looks.0 + LAZY_LOOK {
            self.eager_looks = (now, 0);
        }
        self.eager_looks.1 += 1;
        self.eager_looks.1 <= EAGER_LOOKS
    }

    pub fn saw(&mut self, now: Instant, before: Activity, activity: Activity) {
        self.recognised |= activity != Activity::Unknown;
        if before != activity && !(before.is_busy() && activity.is_busy()) {
            self.screen_since = now;
            if before == Activity::Idle && activity.is_busy() {
                self.forget_idle_report();
            }
        }
    }

    /// A turn has begun since the report, which says nothing of it.
    pub fn forget_idle_report(&mut self) {
        self.report.take_if(|report| matches!(report.status, Status::Idle | Status::Failed));
    }

    pub fn has_report_from(&self, epoch: u64) -> bool {
        self.report.as_ref().is_some_and(|report| report.epoch == epoch)
    }

    pub fn forget_screen(&mut self, now: Instant) {
        self.report = None;
        self.screen_since = now;
    }

    /// Whether the state is `Unknown`, and not just for a torn frame.
    pub fn is_unfamiliar(&self) -> bool {
        self.state == RunState::Unknown && self.published.0 == RunState::Unknown
    }

    pub fn reported_failure(&self) -> bool {
        self.report.as_ref().is_some_and(|report| report.status == Status::Failed)
    }

    pub fn silent_since(&self) -> Instant {
        self.last_output.unwrap_or(self.started)
    }
}

impl Core {
    /// The host relays what the program said of itself. A report for another runtime, or after exit, is refused.
    pub fn report_status(&mut self, now: Instant, runtime: RuntimeId, status: Status) -> Result<()> {
        self.check_live(now, runtime)?;
        self.take_report(status, true);
        Ok(())
    }

    /// The program's own output said this.
    pub fn program_reported(&mut self, now: Instant, status: Status) {
        self.now = now;
        if self.is_running() {
            self.take_report(status, false);
        }
    }

    fn take_report(&mut self, status: Status, by_host: bool) {
        self.status.report = Some(Report { status, by_host, epoch: self.epoch, contradicted_since: None });
        // At once, since the next report may replace this one before anything looks.
        if status == Status::Working {
            self.turn_is_working();
        }
        if by_host || self.is_awaited() {
            self.look_again();
        }
    }

    pub(super) fn track_state(&mut self, previous: &Reading) {
        if !self.is_running() {
            return;
        }
        let (trail, screen) = (&self.reading.trail, self.reading.activity);
        if trail.transcript.is_empty() {
            self.status.progressed = self.status.silent_since();
        } else if *trail != previous.trail || screen != previous.activity {
            self.status.progressed = self.now;
        }
        self.weigh_report();
        self.track_dialog();
        self.track_turn(previous);
        self.track_usage();
        self.derive_state();
    }

    fn weigh_report(&mut self) {
        let screen = self.reading.activity;
        let own_origin = match self.reading.reported {
            _ if self.headless => Origin::Process,
            true => Origin::Reported,
            false => Origin::Screen,
        };
        (self.status.activity, self.status.origin) = (screen, own_origin);
        let Some(mut report) = self.status.report.take() else { return };
        let (reported, contradicted) = match report.status {
            Status::Working if screen == Activity::Responding => (screen, false),
            Status::Working => (Activity::Thinking, screen == Activity::Idle),
            Status::Blocked(reason) => (Activity::Waiting(reason), screen == Activity::Idle || screen.is_busy()),
            Status::Idle | Status::Failed => (Activity::Idle, screen.is_busy()),
        };
        report.contradicted_since = contradicted.then(|| report.contradicted_since.unwrap_or(self.now));
        if report.contradicted_since.is_some_and(|since| self.lasted(since, self.limits.report_contradiction)) {
            return;
        }
        match (screen, reported) {
            (Activity::Waiting(_), Activity::Waiting(_)) => self.status.origin = Origin::Reported,
            // A dialog on screen is never talked away.
            (Activity::Waiting(_), _) => {}
            // The program may have left, or be a version that the profile cannot drive.
            (Activity::Unknown, Activity::Idle) if !report.by_host && !self.headless => {}
            _ => (self.status.activity, self.status.origin) = (reported, Origin::Reported),
        }
        self.status.report = Some(report);
    }

    fn derive_state(&mut self) {
        let turn_is_open = self.turns.open().is_some();
        let (state, reason) = match (self.health, self.status.activity) {
            _ if self.life.exit.is_some() => (RunState::Ended, None),
            (Health::Offline, _) => (RunState::Offline, None),
            (Health::ProbeFailed, _) => (RunState::Unknown, None),
            (_, Activity::Waiting(reason)) => (RunState::Waiting, Some(reason)),
            _ if self.hindrance().is_some() => (RunState::Waiting, self.hindrance()),
            (_, Activity::Thinking) => (RunState::Thinking, None),
            (_, Activity::Responding) => (RunState::Responding, None),
            (_, Activity::Idle) if turn_is_open && !self.turns.is_reported_over(self.status.origin) => {
                (if self.status.state.is_busy() { self.status.state } else { RunState::Thinking }, None)
            }
            (_, Activity::Idle) => (RunState::Idle, None),
            (_, Activity::Unknown) if self.headless && turn_is_open && self.headless_turns_end() => {
                (RunState::Thinking, None)
            }
            (_, Activity::Unknown) if !self.headless && self.is_starting() => (RunState::Starting, None),
            (_, Activity::Unknown) => (RunState::Unknown, None),
        };
        if matches!(state, RunState::Ended | RunState::Offline | RunState::Starting) {
            self.status.origin = Origin::Process;
        }
        (self.status.state, self.status.reason) = (state, reason);
    }

    fn is_starting(&mut self) -> bool {
        if self.status.recognised || self.status.state != RunState::Starting {
            return false;
        }
        let paused = self.status.last_output.is_some_and(|at| self.lasted(at, STARTING_PAUSE));
        !paused && !self.lasted(self.status.started, LONGEST_START)
    }

    pub(super) fn publish_state(&mut self) {
        self.derive_state();
        let Tracker { state, reason, .. } = self.status;
        let now_showing = (state, reason, self.dialogs.id().filter(|_| state == RunState::Waiting));
        if now_showing == self.status.published {
            return;
        }
        let maybe_torn = state == RunState::Unknown && self.health != Health::ProbeFailed && !self.headless;
        if !maybe_torn || self.screen_has_lasted() {
            self.status.published = now_showing;
            self.emit(self.state_event());
        }
    }

    /// The state as subscribers last heard it.
    pub fn state_event(&self) -> Event {
        let (state, reason, dialog) = self.status.published;
        Event::State { state, reason, dialog: dialog.and_then(|_| self.dialog()) }
    }

    /// Whether the screen has shown its activity for too long for that to be a torn frame.
    pub(super) fn screen_has_lasted(&mut self) -> bool {
        self.lasted(self.status.screen_since, self.torn_frame_time())
    }

    pub(super) fn torn_frame_time(&self) -> Duration {
        TORN_FRAME.max(self.settling.short())
    }

    /// Whether Enter would answer a question.
    pub(super) fn is_at_dialog(&self) -> bool {
        self.dialog_reason().is_some()
    }

    pub(super) fn dialog_reason(&self) -> Option<WaitReason> {
        match self.status.activity {
            Activity::Waiting(reason) if reason != WaitReason::Continuation => Some(reason),
            _ => None,
        }
    }

    pub(super) fn not_ready(&self) -> Error {
        let state = match self.status.state {
            // Reported idle, or torn, with a screen that says otherwise.
            RunState::Idle if self.reading.activity.is_busy() => RunState::Thinking,
            RunState::Idle => RunState::Unknown,
            state => state,
        };
        Error::NotReady { state, reason: self.status.reason, delivery: Delivery::NotWritten }
    }

    /// Whether the program would take a turn from an empty composer, limits aside.
    pub(super) fn is_at_rest(&self) -> bool {
        let free = self.submission.is_none() && self.cleanup.is_none() && self.health == Health::Good;
        let idle = self.status.activity == Activity::Idle && self.reading.activity == Activity::Idle;
        let empty = idle && self.turns.open().is_none() && !self.turns.may_begin() && self.composer_is_empty();
        free && self.check_running().is_ok() && if self.headless { self.takes_a_frame() } else { empty }
    }

    pub(super) fn is_ready(&self) -> bool {
        self.is_at_rest() && self.status.state != RunState::Waiting
    }

    /// The state as of the latest `observe`. The driver fills in `pid` and `screen`.
    pub fn snapshot(&self, handle: SessionHandle) -> Snapshot {
        let Tracker { state, reason, origin, .. } = self.status;
        let alive = self.life.exit.is_none();
        let composer = self.composer().filter(|_| alive).map(|composer| composer.text.clone());
        let screen_says_why = matches!(self.reading.activity, Activity::Waiting(_)) || self.hindrance().is_some();
        Snapshot {
            handle,
            state,
            state_origin: origin,
            reason,
            reason_origin: reason
                .map(|_| if screen_says_why && !self.reading.reported { Origin::Screen } else { Origin::Reported }),
            dialog: self.dialog().filter(|_| state == RunState::Waiting),
            limit_resets_at: self.usage.resets_at().filter(|_| alive),
            connected: alive && self.health != Health::Offline,
            alive,
            ready: self.is_ready(),
            isolated: alive && self.is_isolated(),
            queue_paused: self.queue.paused,
            exit: self.life.exit,
            pid: None,
            fence: self.fence(),
            owner: self.owner.clone(),
            size: self.terminal.size,
            composer_sha256: composer.as_ref().map(Digest::of),
            composer: composer.map(Private::new),
            pending_writes: self.pending_writes(),
            last_submit: self.last_submit,
            turn: self.turns.latest(),
            screen: Private::default(),
        }
    }
}
