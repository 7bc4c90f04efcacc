//! Routes between the submission in the slot, the outbox, the turn tracker and the clean-up.

use std::time::Instant;

use super::Core;
use crate::fence::cleanup::Leftover;
use crate::fence::input::outbox::{Purpose, Sender};
use crate::fence::protocol::{Action, Op, Outcome};
use crate::fence::submission::{Context, Kind, Request, Stopped, SubmissionStep, Taken};
use crate::fence::timers::later;
use crate::screen::InputKind;
use crate::transport::Health;
use crate::{Delivery, Error, Result, RuntimeId, StageId, StageReceipt, Unproven};

impl Core {
    pub fn submit(&mut self, now: Instant, runtime: RuntimeId, request: Request) -> Result<Op> {
        self.check_live(now, runtime)?;
        self.check_program(request.fence)?;
        let op = self.actions.new_op();
        if self.slot.add(op, request, &self.situation)? {
            self.fail_submission(Error::Preempted { delivery: Delivery::NotWritten });
        }
        self.timers.step_again();
        Ok(op)
    }

    /// The reply to a `Note::Ask`. Ignored if the submission has ended meanwhile.
    pub fn hook_returned(&mut self, now: Instant, op: Op, result: Result<()>) {
        self.set_time(now);
        let Some(submission) = self.slot.current_mut().filter(|submission| submission.op() == op) else { return };
        match result {
            Ok(()) => submission.hook_agreed(now),
            Err(error) => self.fail_submission(error),
        }
        self.timers.step_again();
    }

    /// Takes the lease again and goes on to Enter. The outcome comes under the op that staged the text.
    pub fn submit_staged(
        &mut self,
        now: Instant,
        runtime: RuntimeId,
        receipt: &StageReceipt,
        deadline: Instant,
    ) -> Result<Op> {
        self.expire_stage(now, runtime)?;
        let submission = self.slot.staged(receipt, &self.situation)?;
        submission.resume_staged(deadline);
        self.timers.step_again();
        Ok(submission.op())
    }

    /// Withdraws the text. The outcome comes under the op that staged it.
    pub fn cancel_staged(&mut self, now: Instant, runtime: RuntimeId, receipt: &StageReceipt) -> Result<Op> {
        self.expire_stage(now, runtime)?;
        let op = self.slot.staged(receipt, &self.situation)?.op();
        self.fail_submission(Error::Cancelled { delivery: Delivery::NotWritten });
        Ok(op)
    }

    /// Whether a write made now would wait for the end of submission `op`.
    pub fn is_leased_to(&self, op: Op) -> bool {
        self.slot.current().is_some_and(|submission| submission.op() == op && submission.holds_input())
    }

    /// A call can come before the timer that ends a stage.
    fn expire_stage(&mut self, now: Instant, runtime: RuntimeId) -> Result<()> {
        self.check_runtime(now, runtime)?;
        if self.slot.stage_expires().is_some_and(|at| at <= now) {
            self.fail_submission(Error::Expired { delivery: Delivery::NotWritten });
        }
        Ok(())
    }

    pub(super) fn step_submission(&mut self) {
        if self.situation.seen.health == Health::Offline {
            return self.abandon_submissions(&Error::Offline { delivery: Delivery::NotWritten });
        }
        if self.slot.holds_input() && self.situation.is_at_dialog() {
            self.held.note_dialog();
        }
        let Some(submission) = self.slot.current_mut() else { return };
        let around = Context {
            situation: &self.situation,
            cleanup: &self.cleanup,
            are_other_keys_due: self.interrupts.is_active()
                || self.dialogs.is_answering()
                || self.caret.is_pending(&self.situation),
            has_met_a_dialog: self.held.has_met_a_dialog(),
        };
        let was_entered = submission.press().is_some();
        let step = submission.step(&around, &mut self.timers, &mut self.actions);
        if was_entered && !matches!(step, SubmissionStep::Accepted(_)) {
            self.situation.turns.keep_watching(self.situation.seen.now.at);
        }
        match step {
            SubmissionStep::Wait => {}
            SubmissionStep::RetryCleanup => {
                self.retry_cleanup();
                self.timers.step_again();
            }
            SubmissionStep::WriteText(plan) => {
                if self.situation.seen.is_headless {
                    self.actions.push(Action::BeginPipeTurn);
                }
                self.situation.outbox.push(Sender::Text(plan), Vec::new());
            }
            SubmissionStep::Press(purpose, key) => self.press(purpose, &[key]),
            SubmissionStep::Stage => {
                submission.rest_staged(StageId(self.ids.next()), &self.situation, &mut self.actions);
                self.timers.step_again();
            }
            SubmissionStep::Accepted(taken) => self.accept(taken),
            SubmissionStep::Fail(error) => self.fail_submission(error),
            SubmissionStep::LeaveInDoubt(error) => self.leave_in_doubt(error),
            SubmissionStep::LoseSight(error) => self.end_submission(Err(error.after(Delivery::Unknown))),
        }
    }

    pub(super) fn text_blocked(&mut self) {
        self.slot.current_mut().into_iter().for_each(|submission| submission.text_blocked());
    }

    /// The text's first byte moves the epoch for everyone else.
    pub(super) fn text_began(&mut self) {
        let situation = &mut self.situation;
        situation.fence.move_epoch();
        situation.turns.text_began(situation.seen.now.at);
        self.input_log.note_input(situation.seen.now.wall);
        self.slot.current_mut().into_iter().for_each(|submission| submission.text_began(situation.fence.epoch()));
    }

    pub(super) fn text_sent(&mut self) {
        let (Some(submission), now) = (self.slot.current_mut(), self.situation.seen.now) else { return };
        submission.text_sent();
        if submission.request().kind == Kind::Unproven {
            let sent = Unproven { sha256: submission.request().sha256, written_at: now.wall };
            self.slot.note_submit(now.wall);
            // If the program keeps the text, the next submission must see that first.
            self.key_written(InputKind::Text);
            self.close_one_shot_input();
            self.end_submission(Ok(Outcome::Unproven(sent)));
        } else if self.situation.seen.is_headless {
            // On a pipe, the text's framing stands for Enter.
            self.confirming_sent(Purpose::Enter);
        } else {
            self.situation.settling.expect_echo(now.at);
        }
    }

    pub(super) fn confirming_sent(&mut self, purpose: Purpose) {
        let Some(submission) = self.slot.current_mut() else { return };
        if purpose != Purpose::Enter {
            return submission.confirming_key_sent(purpose);
        }
        let (entry, is_again) = submission.enter_sent(&self.situation);
        self.situation.turns.entered(entry, is_again);
        self.slot.note_submit(entry.pressed.wall);
    }

    fn accept(&mut self, taken: Taken) {
        let turn = self.turn_accepted(&taken.acceptance);
        self.close_one_shot_input();
        self.end_submission(Ok(Outcome::Accepted(taken.into_receipt(self.runtime(), turn))));
    }

    pub(super) fn close_one_shot_input(&mut self) {
        if self.situation.seen.is_headless && self.situation.seen.drive_settings().one_shot {
            self.situation.life.note_input_closed();
            self.actions.push(Action::CloseInput);
        }
    }

    pub(super) fn preempt_by_key(&mut self) {
        let Some(submission) = self.slot.current() else { return };
        match submission.preemption() {
            Some(error) if error.delivery() == Delivery::Unknown => self.end_submission(Err(error)),
            Some(error) => self.fail_submission(error),
            None => self.timers.step_again(),
        }
    }

    /// The fence has changed with the staged text untouched, so the text is withdrawn.
    pub(super) fn void_stage(&mut self) {
        if self.slot.stage_expires().is_some() {
            self.fail_submission(Error::StaleFence { delivery: Delivery::NotWritten });
        }
    }

    pub(super) fn cancel_submission(&mut self, op: Op) {
        let error = Error::Cancelled { delivery: Delivery::NotWritten };
        if self.slot.take_successor(|successor| successor == op).is_some() {
            self.actions.finish(op, Err(error));
        } else if self.slot.current().is_some_and(|submission| submission.op() == op) {
            self.hurry_submission(error);
        }
    }

    /// Fails the submission in the slot and the one waiting for it.
    pub(super) fn fail_submissions(&mut self, error: &Error) {
        if let Some(successor) = self.slot.take_successor(|_| true) {
            self.actions.finish(successor, Err(error.clone()));
        }
        self.fail_submission(error.clone());
    }

    /// Fails the submission, and cuts short its wait for a confirmation.
    pub(super) fn hurry_submission(&mut self, error: Error) {
        let deadline = later(self.situation.seen.now.at, self.limits().withdrawal_timeout);
        self.slot.current_mut().into_iter().for_each(|submission| submission.bring_deadline_forward(deadline));
        self.fail_submission(error);
    }

    /// Stops the submission short of any further Enter. Its outcome follows once its text is accounted for.
    pub(super) fn fail_submission(&mut self, error: Error) {
        match self.slot.stop(error, &mut self.situation.outbox, self.situation.seen.is_headless) {
            Some(Stopped::Pending) => self.timers.step_again(),
            Some(Stopped::Withdraw(leftover)) => self.begin_cleanup(leftover),
            Some(Stopped::Failed(error)) => self.end_submission(Err(error)),
            None => {}
        }
    }

    /// Ends the submissions at once, as their program is gone or out of reach.
    pub(super) fn abandon_submissions(&mut self, error: &Error) {
        self.fail_submissions(error);
        match self.slot.current().filter(|submission| submission.press().is_some()) {
            Some(entered) => {
                let earlier = entered.stopped_by().filter(|_| self.situation.life.is_winding_down());
                self.leave_in_doubt(earlier.unwrap_or(error).clone());
            }
            None => self.give_up_cleanup(),
        }
    }

    /// Ends the submission as `Unknown`, and isolates the input until the composer is empty.
    fn leave_in_doubt(&mut self, error: Error) {
        self.isolate(Leftover::entered());
        self.end_submission(Err(error.after(Delivery::Unknown)));
    }

    /// The clean-up has had its try, and got as far as `reached`.
    pub(super) fn withdrawal_ended(&mut self, reached: Delivery) {
        if let Some(error) = self.slot.current().and_then(|submission| submission.failure_after_withdrawal(reached)) {
            self.end_submission(Err(error));
        }
    }

    fn end_submission(&mut self, result: Result<Outcome>) {
        let Some(op) = self.slot.end(result.as_ref().err()) else { return };
        // Held keys go first, so that they are out by the time the caller hears.
        self.release_held();
        self.actions.finish(op, result);
        self.timers.step_again();
    }
}
