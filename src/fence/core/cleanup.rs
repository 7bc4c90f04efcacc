//! Routes between the clean-up, the probe of the caret, the outbox, and the calls that wait for text to be gone.

use std::time::Instant;

use super::Core;
use crate::fence::caret::CaretStep;
use crate::fence::cleanup::{CleanupStep, Leftover, is_in_composer};
use crate::fence::input::outbox::Purpose;
use crate::fence::protocol::{Action, Op, Outcome};
use crate::screen::InputKind;
use crate::{Delivery, Error, Fence, Result, RuntimeId};

impl Core {
    pub fn is_isolated(&self) -> bool {
        self.cleanup.is_announced()
    }

    /// The host before this one died inside a paste, which would swallow all further input and hides its own text.
    #[cfg(all(unix, feature = "tmux"))]
    pub fn close_inherited_paste(&mut self) {
        self.situation.outbox.owe_closing(crate::screen::PASTE_END.into());
        self.begin_cleanup(Leftover::inherited(true));
    }

    pub fn has_text_to_release(&self) -> Result<bool> {
        // Nobody can edit half a text in a pipe, and the next text would be joined to it.
        if self.cleanup.leftover().is_some_and(Leftover::is_in_pipe) {
            return Err(Error::NoTerminal {});
        }
        Ok(self.is_isolated())
    }

    /// Leaves whatever is in the composer to a person.
    pub fn release_isolation(&mut self, now: Instant, runtime: RuntimeId) -> Result<()> {
        self.check_live(now, runtime)?;
        if self.has_text_to_release()? {
            // An open paste would swallow the person's keys.
            self.situation.outbox.send_closing();
            self.queue.abandon_stranded_text(&mut self.actions);
            self.end_cleanup(Err(Error::Cancelled { delivery: Delivery::Stranded }));
        }
        Ok(())
    }

    /// Erases the draft that a snapshot with `fence` saw.
    pub fn clear_composer(&mut self, now: Instant, runtime: RuntimeId, fence: Fence) -> Result<Op> {
        self.check_live(now, runtime)?;
        self.situation.fence.check(Some(fence))?;
        self.situation.seen.check_has_terminal()?;
        if self.slot.is_taken() || self.cleanup.is_running() {
            return Err(Error::SubmissionInProgress {});
        }
        let op = self.actions.new_op();
        self.cleanup.take_on_everything(op, &self.situation)?;
        self.begin_attempt();
        Ok(op)
    }

    pub(super) fn begin_cleanup(&mut self, leftover: Leftover) {
        self.cleanup.take_on(leftover);
        self.begin_attempt();
    }

    /// Isolates the input with no try at a clean-up.
    pub(super) fn isolate(&mut self, leftover: Leftover) {
        self.cleanup.take_on(leftover);
        self.cleanup.announce(&self.situation, &mut self.actions);
    }

    pub(super) fn retry_cleanup(&mut self) {
        if self.cleanup.may_retry(&self.situation) {
            self.begin_attempt();
        }
    }

    fn begin_attempt(&mut self) {
        self.cleanup.begin_attempt(&self.situation.seen);
        if self.is_running() {
            self.situation.outbox.send_closing();
        }
        self.timers.step_again();
    }

    /// Some programs put the prompt of a turn that was stopped early, or refused, back into the composer.
    pub(super) fn withdraw_returned_prompt(&mut self) {
        let (situation, is_pending) = (&mut self.situation, self.cleanup.is_pending());
        let returned = situation.turns.take_returned_text(|plan| is_pending || is_in_composer(plan, &situation.seen));
        if let Some(plan) = returned.filter(|_| !is_pending) {
            let mut leftover = Leftover::text(plan, self.situation.seen.foreground(), true);
            // A shell that rejects a line leaves the caret at the fault.
            if self.situation.seen.drive_settings().shell {
                leftover.note_alone();
            }
            self.begin_cleanup(leftover);
        }
    }

    /// Some programs stay in shell mode after a command, where the next prompt would run as one.
    pub(super) fn leave_shell_mode(&mut self) {
        let (is_free, situation) = (!self.is_leased() && !self.cleanup.is_pending(), &mut self.situation);
        if is_free && situation.seen.is_fresh && situation.turns.take_left_shell(situation.seen.composer()) {
            self.begin_cleanup(Leftover::everything(self.situation.seen.foreground()));
        }
    }

    pub(super) fn step_caret(&mut self) {
        if !self.caret.is_pending(&self.situation) {
            return;
        }
        let is_free = self.cleanup.is_running() || !self.slot.current().is_some_and(|it| it.has_text_out());
        let is_waited_for = self.slot.is_taken() || self.cleanup.is_pending();
        let (situation, timers) = (&self.situation, &mut self.timers);
        // With no call that needs the answer, a person who is typing is not held up for it.
        let is_wanted = is_free && (is_waited_for || situation.settling.has_typing_paused(&situation.seen, timers));
        match self.caret.step(situation, is_wanted, timers) {
            CaretStep::Wait => {}
            CaretStep::Press(key) => self.press(Purpose::Caret, &[key]),
            CaretStep::Empty(cursor) => self.actions.push(Action::ConfirmEmptyLine(cursor)),
        }
    }

    pub(super) fn step_cleanup(&mut self) {
        self.leave_shell_mode();
        match self.cleanup.step(
            &self.situation,
            self.caret.is_pending(&self.situation),
            &mut self.timers,
            &mut self.actions,
        ) {
            CleanupStep::Wait => {}
            CleanupStep::Erase(keys) => {
                self.slot.current_mut().into_iter().for_each(|submission| submission.note_erasure());
                self.press(Purpose::Erase, &keys);
            }
            CleanupStep::Gone => {
                self.close_one_shot_input();
                self.end_cleanup(Ok(Outcome::Done));
            }
            CleanupStep::Resume => self.begin_attempt(),
            CleanupStep::Pause => {
                self.held.note_dialog();
                self.end_attempt(true);
            }
            CleanupStep::GiveUp => self.end_attempt(false),
        }
    }

    pub(super) fn erase_began(&mut self) {
        self.situation.settling.note_own_write(self.situation.seen.now.at);
        self.cleanup.leftover_mut().map(Leftover::note_erasure_sent);
        self.caret.forget_findings();
        if self.cleanup.is_asked_for() {
            // The erasing that a host asks for is input like any other.
            self.situation.fence.move_epoch();
        }
        // It replaces the draft's last undrawn key. A discard must settle too, as a second one can quit a REPL.
        if self.cleanup.is_asked_for() || !self.situation.seen.reading.discard.is_empty() {
            self.key_written(InputKind::Keys);
        }
    }

    /// The end of a paste could not be written, and `rest` of it is still owed.
    pub(super) fn closing_failed(&mut self, rest: Vec<u8>) {
        self.situation.outbox.owe_closing(rest);
        if !self.cleanup.is_pending() {
            // The isolation was released, but the open paste would still swallow every key.
            self.isolate(Leftover::open_paste());
            self.fail_writes(|_| true, &Error::InputIsolationRequired {});
        }
        self.give_up_cleanup();
    }

    /// A key has gone to a dialog. When the composer is back, the program has read the text that went before that key.
    pub(super) fn cleanup_passed_by(&mut self) {
        self.cleanup.leftover_mut().map(Leftover::note_seen);
        self.share_composer();
    }

    /// Someone else's input may have reached the composer, so not all that is in it may be erased.
    pub(super) fn share_composer(&mut self) {
        self.situation.outbox.cut_erasing();
        self.slot.current_mut().into_iter().for_each(|submission| submission.share_lease());
        self.cleanup.leftover_mut().map(Leftover::share);
    }

    pub(super) fn give_up_cleanup(&mut self) {
        if self.cleanup.is_running() {
            self.end_attempt(false);
        }
    }

    fn end_attempt(&mut self, resumes_after_dialog: bool) {
        self.cleanup.end_attempt(resumes_after_dialog, &self.situation, &mut self.actions);
        self.withdrawal_ended(Delivery::Stranded);
        self.release_held();
        self.timers.step_again();
    }

    fn end_cleanup(&mut self, result: Result<Outcome>) {
        let caller = self.cleanup.end(&mut self.actions);
        self.queue.note_text_gone();
        self.withdrawal_ended(if result.is_ok() { Delivery::Withdrawn } else { Delivery::Stranded });
        self.release_held();
        if let Some(op) = caller {
            self.actions.finish(op, result);
        }
        self.timers.step_again();
    }
}
