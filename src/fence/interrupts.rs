//! Stopping a turn in the program's own way, once.

use std::ops::RangeInclusive;
use std::time::{Duration, Instant, SystemTime};

use super::cleanup::Cleanup;
use super::input::outbox::Purpose;
use super::turn::{Stop, Turn};
use super::{Action, Core, Op, Outcome};
use crate::profile::{Activity, Holds, Plan};
use crate::screen::InputKind;
use crate::transport::Health;
use crate::{Delivery, DialogId, Error, Interrupted, Result, RuntimeId, TurnEnd, TurnId};

/// After a cancelled dialog the turn usually ends by itself, and a second key so soon could open a menu.
const AFTER_CANCEL: Duration = Duration::from_secs(1);
/// A shell loses a SIGINT that comes while it is starting a command, and a turn gets only one.
const COMMAND_START: Duration = Duration::from_millis(100);
/// An agent can report or record a turn before it heeds the key. With no busy sign, it is given this long.
const WORK_START: Duration = Duration::from_secs(1);
/// Output that has stayed ahead of the reader for this long is no burst at the end of a turn.
const FLOOD: Duration = Duration::from_millis(500);

struct Caller {
    op: Op,
    deadline: Instant,
    turn: Option<TurnId>,
    /// For a call to stop whatever runs, which found the turn's key already sent: the times of that key and of the call.
    came_late: Option<RangeInclusive<SystemTime>>,
    /// Whether it has found something to stop.
    engaged: bool,
    /// Whether its turn has been sent a key or a signal.
    was_sent: bool,
}

/// A wait that has been sent its cancel key.
struct Cancelled {
    dialog: Option<DialogId>,
    at: Instant,
    is_over: bool,
}

#[derive(Default)]
pub(super) struct Interrupts {
    callers: Vec<Caller>,
    cancelled: Option<Cancelled>,
    /// When a headless program was last signalled.
    signalled: Option<Instant>,
    /// The terminal's foreground group when the screen last showed work, or an empty composer between turns.
    program_group: Option<u32>,
}

impl Interrupts {
    pub fn is_active(&self) -> bool {
        !self.callers.is_empty()
    }

    pub fn has_cancelled(&self, dialog: DialogId) -> bool {
        self.cancelled.as_ref().is_some_and(|cancelled| cancelled.dialog == Some(dialog))
    }
}

impl Core {
    /// Stops `turn`, or else whatever is running.
    pub fn interrupt(
        &mut self,
        now: Instant,
        runtime: RuntimeId,
        turn: Option<TurnId>,
        deadline: Instant,
    ) -> Result<Op> {
        self.check_live(now, runtime)?;
        let op = self.actions.new_op();
        let open = self.situation.turns.open().map(Turn::id);
        if turn.is_some() && turn != open {
            self.actions.finish(op, Ok(Outcome::Interrupted(Interrupted::NothingToStop)));
            return Ok(op);
        }
        let preempted = Error::Preempted { delivery: Delivery::NotWritten };
        self.fail_submissions(&preempted);
        if !self.dialogs.is_answered() {
            self.fail_answer(preempted);
        }
        if self.situation.outbox.owes_closing() {
            self.retry_cleanup();
        }
        let wall = self.situation.seen.now.wall;
        let key_sent =
            self.stop().sent_at.filter(|_| turn.is_none()).map(|at| wall - now.saturating_duration_since(at));
        self.interrupts.callers.push(Caller {
            op,
            deadline,
            turn: open,
            came_late: key_sent.map(|key_sent| key_sent..=wall),
            engaged: open.is_some(),
            was_sent: self.stop().sent_at.is_some(),
        });
        self.timers.step_again();
        Ok(op)
    }

    pub(super) fn step_interrupts(&mut self) {
        self.withdraw_restored_prompt();
        let (dialog, screen) = (self.dialogs.id(), self.situation.seen.reading.activity);
        if let Some(cancelled) = &mut self.interrupts.cancelled {
            cancelled.is_over |= cancelled.dialog != dialog || screen == Activity::Idle || screen.is_busy();
        }
        if screen.is_busy() || (self.situation.turns.open().is_none() && self.situation.seen.composer_is_empty()) {
            self.interrupts.program_group = self.situation.seen.terminal.tty.foreground;
        }
        for mut caller in std::mem::take(&mut self.interrupts.callers) {
            match self.step_caller(&mut caller) {
                Ok(None) => self.interrupts.callers.push(caller),
                Ok(Some(done)) => self.actions.finish(caller.op, Ok(Outcome::Interrupted(done))),
                Err(error) => self.fail_caller(&caller, error),
            }
        }
    }

    fn step_caller(&mut self, caller: &mut Caller) -> Result<Option<Interrupted>> {
        let open = self.situation.turns.open().map(Turn::id);
        let next_began = caller.turn.and_then(|turn| self.situation.turns.ended().get(turn)?.next_began);
        if caller.came_late.take_if(|times| next_began.is_some_and(|began| times.contains(&began))).is_some() {
            // The file shows that the next turn was running when the call came.
            (caller.turn, caller.was_sent) = (None, false);
        }
        caller.turn = caller.turn.or(open);
        caller.engaged |= open.is_some();
        caller.was_sent |= caller.turn == open && self.stop().sent_at.is_some();
        let timed_out = self.timers.reached(caller.deadline);
        if let Some(turn) = caller.turn.filter(|&turn| Some(turn) != open) {
            if !timed_out && self.may_yet_withdraw() {
                return Ok(None);
            }
            return Ok(Some(match self.situation.turns.ended().get(turn).map(|ended| &ended.end) {
                _ if !caller.was_sent => Interrupted::NothingToStop,
                Some(TurnEnd::Interrupted) => Interrupted::Stopped,
                _ => Interrupted::RanToEnd,
            }));
        }
        match self.situation.seen.health {
            _ if timed_out => return Err(Error::timed_out()),
            Health::Offline => return Err(Error::Offline { delivery: Delivery::NotWritten }),
            Health::ProbeFailed => return Err(self.situation.not_ready()),
            Health::Good | Health::Checking | Health::Unfenced => {}
        }
        // A turn whose Enter is out is about to begin, and is the one to stop.
        let is_entered =
            self.situation.turns.may_begin() || self.submission.as_ref().is_some_and(|it| it.entered_at().is_some());
        let about_to_begin = open.is_none() && is_entered;
        if self.situation.seen.is_headless {
            return Ok(if about_to_begin { None } else { self.signal(caller) });
        }
        let was_sent = self.stop().sent_at.is_some() || self.is_cancelling();
        let hides_work = self.situation.state.activity().is_busy() || self.situation.is_turn_in_doubt();
        let screen = self.situation.seen.reading.activity;
        match screen {
            Activity::Waiting(_) if self.situation.seen.reading.cancel.is_empty() => {
                return Err(self.situation.not_ready());
            }
            Activity::Waiting(_) => {
                caller.engaged = true;
                self.press_cancel();
            }
            Activity::Thinking | Activity::Responding if !self.situation.turns.awaits_the_screen() => {
                self.press_interrupt()
            }
            // An idle screen may be only what the program left behind.
            Activity::Idle if hides_work && self.has_program_left() => return Err(self.situation.not_ready()),
            Activity::Idle if hides_work && self.has_turn_lasted(WORK_START) => self.press_interrupt(),
            Activity::Unknown if !was_sent && self.situation.screen_has_lasted(&mut self.timers) => {
                return Err(self.situation.not_ready());
            }
            Activity::Idle
                if open.is_none()
                    && !about_to_begin
                    && self.situation.seen.is_fresh
                    && self.situation.keys_have_settled(&mut self.timers) =>
            {
                return Ok(Some(if caller.engaged { Interrupted::Stopped } else { Interrupted::NothingToStop }));
            }
            // An open turn with an idle screen is about to show work or to end. A key now would meet an idle program.
            _ => {}
        }
        Ok(None)
    }

    fn stop(&self) -> Stop {
        self.situation.turns.open().map(Turn::stop).unwrap_or_default()
    }

    fn has_turn_lasted(&mut self, time: Duration) -> bool {
        self.situation.turns.open().map(Turn::began).is_some_and(|began| self.timers.lasted(began, time))
    }

    fn has_program_left(&self) -> bool {
        let groups = self.interrupts.program_group.zip(self.situation.seen.terminal.tty.foreground);
        !self.situation.seen.drive_settings().shell && groups.is_some_and(|(program, foreground)| program != foreground)
    }

    fn is_cancelling(&self) -> bool {
        self.interrupts.cancelled.as_ref().is_some_and(|cancelled| !cancelled.is_over)
    }

    fn press_cancel(&mut self) {
        let since = self.dialogs.since().unwrap_or(self.situation.history.activity_since());
        let free = !self.is_cancelling() && !self.dialogs.is_answered() && self.situation.may_press();
        // A dialog that has replaced another is yet to get the id that the key is noted under.
        let is_known =
            self.situation.seen.reading.dialog.is_none() || self.dialogs.current(&self.situation.seen).is_some();
        if free
            && is_known
            && self.timers.lasted(since, self.situation.seen.drive_settings().dialog_delay)
            && self.situation.keys_have_settled(&mut self.timers)
        {
            self.press(Purpose::Cancel, &self.situation.seen.reading.cancel.clone());
        }
    }

    fn press_interrupt(&mut self) {
        let Some(sent) = self.situation.turns.open().map(|turn| turn.stop().keys) else { return };
        if self.situation.seen.drive_settings().shell && !self.has_turn_lasted(COMMAND_START) {
            return;
        }
        let Some(&key) = self.situation.seen.drive_settings().interrupt.get(sent) else { return };
        let cancelled_at = self.interrupts.cancelled.as_ref().map(|cancelled| cancelled.at);
        let was_cancelled = self.stop().sent_at.is_some() && sent == 0;
        let is_due = sent == 0 || self.situation.seen.reading.interrupt_armed;
        // A program that prints faster than it is read never shows a latest frame, and is plainly at work.
        let floods = self.situation.seen.outrun_since.is_some_and(|since| self.timers.lasted(since, FLOOD));
        let may_press = self.situation.may_press() || (floods && self.situation.is_way_clear());
        if is_due && may_press && cancelled_at.is_none_or(|at| !was_cancelled || self.timers.lasted(at, AFTER_CANCEL)) {
            if sent == 0 {
                self.spare_draft();
            }
            self.press(Purpose::Interrupt, &[key]);
        }
    }

    /// A draft that was there first is the person's, even if it is the prompt, recalled from the history.
    fn spare_draft(&mut self) {
        let has_draft =
            self.situation.seen.composer().is_some_and(|composer| !composer.text.is_empty()) && self.cleanup.is_none();
        let may_have_draft = has_draft
            || (self.situation.settling.has_undrawn_key() && !self.situation.keys_have_settled(&mut self.timers));
        self.situation.turns.set_may_have_draft(may_have_draft);
    }

    fn signal(&mut self, caller: &mut Caller) -> Option<Interrupted> {
        let is_open = self.situation.turns.open().is_some();
        if !is_open && self.situation.state.activity() == Activity::Idle {
            return Some(if caller.engaged { Interrupted::Stopped } else { Interrupted::NothingToStop });
        }
        caller.engaged = true;
        caller.was_sent = true;
        // A program that was given its task on the command line has no turn.
        let sent_at = if is_open { self.stop().sent_at } else { self.interrupts.signalled };
        if sent_at.is_none() {
            self.situation.turns.set_stop(Stop { sent_at: Some(self.situation.seen.now.at), ..Stop::default() });
            self.interrupts.signalled = Some(self.situation.seen.now.at);
            self.actions.push(Action::SendInterrupt);
        }
        let at = self.interrupts.signalled?;
        self.timers.lasted(at, self.situation.settling.patience()).then_some(Interrupted::Signalled)
    }

    pub(super) fn interrupt_sent(&mut self, purpose: Purpose) {
        self.situation.fence.move_epoch();
        self.key_written(InputKind::Keys);
        let before = self.stop();
        self.situation.turns.set_stop(Stop {
            sent_at: Some(self.situation.seen.now.at),
            keys: before.keys + usize::from(purpose == Purpose::Interrupt),
            has_cancelled_a_dialog: before.has_cancelled_a_dialog || purpose == Purpose::Cancel,
        });
        let open = self.situation.turns.open().map(Turn::id);
        self.interrupts.callers.iter_mut().for_each(|caller| caller.was_sent |= caller.turn == open);
        if purpose == Purpose::Cancel {
            self.interrupts.cancelled =
                Some(Cancelled { dialog: self.dialogs.id(), at: self.situation.seen.now.at, is_over: false });
            self.cleanup_passed_by();
            // An answer behind the cancel key would land on whatever comes next.
            self.fail_answer(Error::Preempted { delivery: Delivery::NotWritten });
        }
    }

    /// Some programs put the prompt of a turn that was stopped early, or refused, back into the composer.
    fn withdraw_restored_prompt(&mut self) {
        if self.cleanup.is_some() {
            self.situation.turns.take_returned_text(|_| true);
        }
        let composer = self.situation.seen.reading.composer.as_ref();
        let is_back = |plan: &Plan| composer.is_some_and(|it| matches!(plan.compare(it), Holds::Text(_)));
        if let Some(plan) = self.situation.turns.take_returned_text(is_back) {
            self.begin_cleanup(Cleanup::of_restored(plan, &self.situation.seen.terminal));
        }
    }

    /// Whether the caller should wait for the composer to be as it will stay.
    fn may_yet_withdraw(&mut self) -> bool {
        self.cleanup.as_ref().is_some_and(Cleanup::is_running)
            || (self.situation.turns.may_return_text() && !self.situation.settling.is_steady(&mut self.timers))
    }

    fn fail_caller(&mut self, caller: &Caller, error: Error) {
        let sent = caller.engaged && (self.is_cancelling() || self.stop().sent_at.is_some());
        self.actions.finish(caller.op, Err(error.after(if sent { Delivery::Unknown } else { Delivery::NotWritten })));
    }

    pub(super) fn fail_interrupts(&mut self, error: &Error) {
        for caller in std::mem::take(&mut self.interrupts.callers) {
            match self.situation.life.exit().filter(|_| self.situation.seen.is_headless && caller.engaged) {
                Some(exit) => self.actions.finish(caller.op, Ok(Outcome::Interrupted(Interrupted::Exited(exit)))),
                None => self.fail_caller(&caller, error.clone()),
            }
        }
    }

    /// The signal of an [`Action::SendInterrupt`] could not be sent.
    pub fn signal_failed(&mut self, error: std::io::Error) {
        self.interrupts.signalled = None;
        self.situation.turns.set_stop(Stop::default());
        self.fail_interrupts(&Error::io(error));
    }

    pub(super) fn cancel_interrupt(&mut self, op: Op) {
        if let Some(at) = self.interrupts.callers.iter().position(|caller| caller.op == op) {
            let caller = self.interrupts.callers.remove(at);
            self.fail_caller(&caller, Error::Cancelled { delivery: Delivery::NotWritten });
        }
    }
}
