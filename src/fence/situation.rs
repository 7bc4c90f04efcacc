//! What is known of a runtime: the latest observation, and what the machines that only follow it make of that.
//!
//! The machines that act on the program get this to read. Only `Core` changes it.

use std::time::Duration;

use super::epoch::CurrentFence;
use super::input::outbox::Outbox;
use super::input::settling::Settling;
use super::life::Life;
use super::observation::Observation;
use super::report::Reports;
use super::state::{ScreenHistory, StateTracker};
use super::timers::Timers;
use super::turn::{Progress, Turns};
use super::usage::Usage;
use crate::profile::{Activity, EndRule, Failure, FailureKind};
use crate::screen::Modes;
use crate::transport::Health;
use crate::{Delivery, Error, Profile, Result, RunState, WaitReason};

/// An unfamiliar frame that passes sooner than this was a repaint in progress.
const TORN_FRAME: Duration = Duration::from_millis(250);
/// Output that has stayed ahead of the reader for this long is no burst at the end of a turn.
const FLOOD: Duration = Duration::from_millis(500);

pub struct Situation {
    pub seen: Observation,
    pub fence: CurrentFence,
    pub life: Life,
    pub outbox: Outbox,
    pub settling: Settling,
    pub history: ScreenHistory,
    pub reports: Reports,
    pub state: StateTracker,
    pub turns: Turns,
    pub usage: Usage,
}

impl Situation {
    /// The program printed `bytes` bytes, after which its modes are `modes`.
    pub fn note_output(&mut self, bytes: usize, modes: Modes) {
        let seen = &mut self.seen;
        if modes.bracketed_paste && !seen.terminal.modes.bracketed_paste {
            self.settling.forget_paste();
        }
        (seen.terminal.modes, seen.unseen_output) = (modes, seen.unseen_output.saturating_add(bytes));
        self.settling.note_output(seen.now.at);
        self.history.note_output(seen.now.at);
    }

    /// A key that was typed ahead of a prompt is waited for until a composer or a dialog is there to show its effect.
    pub fn forget_settled_key(&mut self, timers: &mut Timers) {
        let takes_keys = self.seen.composer().is_some() || self.is_at_dialog();
        if takes_keys && self.seen.is_unread_counted && self.seen.is_fresh && self.outbox.is_idle() {
            self.settling.forget_settled_key(&self.seen, timers);
        }
    }

    pub fn change_profile(&mut self, profile: Profile, may_read_transcript: bool) {
        // On pipes nothing shows the end of a turn a second time, so what is known of the turn is kept.
        if !self.seen.is_headless {
            self.reports = Reports::default();
            self.history.forget_activity(self.seen.now.at);
            self.turns.change_profile(may_read_transcript && profile.transcript_file().is_some());
            if self.seen.drive_settings().end_rule == EndRule::Infer {
                self.turns.take_for_a_command();
            }
        }
        self.seen.change_profile(profile);
    }

    /// Fails if the runtime is ending or has ended, or its holder is out of reach.
    pub fn check_running(&self) -> Result<()> {
        match self.life.refusal() {
            Some(error) => Err(error),
            None if self.seen.health == Health::Offline => Err(Error::Offline { delivery: Delivery::NotWritten }),
            None => Ok(()),
        }
    }

    /// Whether keys that are chosen from the latest reading may be written.
    pub fn may_press(&self) -> bool {
        self.seen.is_fresh && self.is_way_clear()
    }

    /// A program that prints faster than it is read never shows a latest frame, and is plainly at work.
    pub fn floods(&self, timers: &mut Timers) -> bool {
        self.seen.outrun_since.is_some_and(|since| timers.lasted(since, FLOOD))
    }

    /// Whether keys would go out at once, and outside any paste of the library's.
    pub fn is_way_clear(&self) -> bool {
        self.outbox.is_idle() && !self.outbox.owes_closing() && self.life.may_be_written_to()
    }

    pub fn keys_have_settled(&self, timers: &mut Timers) -> bool {
        self.outbox.is_idle() && self.settling.keys_have_settled(&self.seen, timers)
    }

    pub fn has_unread_input(&self, timers: &mut Timers) -> bool {
        self.settling.has_unread_input(&self.seen, timers)
    }

    /// Whether the screen has shown its activity for too long for that to be a torn frame.
    pub fn screen_has_lasted(&self, timers: &mut Timers) -> bool {
        timers.lasted(self.history.activity_since(), self.torn_frame_time())
    }

    pub fn torn_frame_time(&self) -> Duration {
        TORN_FRAME.max(self.settling.drawing_time())
    }

    /// Whether Enter would answer a question.
    pub fn is_at_dialog(&self) -> bool {
        self.dialog_reason().is_some()
    }

    /// A dialog may. A shell's command that waits has none behind it.
    pub fn may_hide_a_composer(&self) -> bool {
        self.is_at_dialog() && !self.seen.reading.needs_reader
    }

    pub fn dialog_reason(&self) -> Option<WaitReason> {
        match self.state.activity() {
            Activity::Waiting(reason) if reason != WaitReason::Continuation => Some(reason),
            _ => None,
        }
    }

    /// Whether the screen, a report or the transcript file tells of work.
    pub fn shows_work(&self) -> bool {
        self.seen.reading.activity.is_busy() || self.state.activity().is_busy()
    }

    pub fn is_turn_in_doubt(&self) -> bool {
        self.turns.progress() == Some(Progress::InDoubt)
    }

    pub fn failure(&self) -> Option<&Failure> {
        self.turns.failure(&self.seen.reading)
    }

    /// Why a program with no dialog up is not going to work: a usage limit or a lapsed sign-in.
    pub fn work_refusal(&self) -> Option<WaitReason> {
        let is_at_rest = self.state.activity() == Activity::Idle && self.turns.open().is_none();
        let failure = self.failure().map(|failure| failure.kind);
        let is_at_work = self.state.activity().is_busy() || (self.seen.is_headless && self.turns.open().is_some());
        let is_retrying = matches!(failure, Some(FailureKind::UsageLimit { .. })) && is_at_work;
        if self.usage.line().is_some() && (is_at_rest || is_retrying) {
            return Some(WaitReason::UsageLimit);
        }
        (is_at_rest && failure == Some(FailureKind::SignIn) && !self.usage.is_cleared()).then_some(WaitReason::SignIn)
    }

    /// Whether a usage limit holds whose back-off has passed, so that automation may try one turn.
    pub fn may_try_despite_limit(&self, timers: &mut Timers) -> bool {
        self.work_refusal() == Some(WaitReason::UsageLimit) && self.usage.until().is_some_and(|at| timers.reached(at))
    }

    /// The error for a call that the program's state does not allow.
    pub fn not_ready(&self) -> Error {
        let state = match self.state.get() {
            // A report says that the program is idle, and the screen does not.
            RunState::Idle if self.seen.reading.activity.is_busy() => RunState::Thinking,
            RunState::Idle => RunState::Unknown,
            state => state,
        };
        let error = Error::not_ready(state, self.state.reason());
        let remedy =
            (state == RunState::Unknown).then(|| self.seen.profile.explain(self.seen.reading.miss).1).flatten();
        remedy.into_iter().fold(error, Error::advising)
    }
}
