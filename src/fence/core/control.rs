//! Routes the calls that steer a running program or wait for it: dialog answers, interrupts and watches.

use std::time::Instant;

use super::Core;
use crate::fence::dialogs::{DialogStep, Wish};
use crate::fence::input::outbox::{Purpose, Sender};
use crate::fence::interrupts::{self, InterruptStep};
use crate::fence::protocol::{Action, Op, Outcome};
use crate::fence::timers::LAZY_LOOK;
use crate::fence::turn::Stop;
use crate::fence::watches::{self, Want};
use crate::profile::Plan;
use crate::screen::InputKind;
use crate::{Delivery, DialogId, Error, Interrupted, Result, RuntimeId, TurnId};

impl Core {
    #[cfg(all(unix, feature = "tmux"))]
    pub fn policy(&self) -> &crate::fence::dialogs::Policy {
        self.dialogs.policy()
    }

    /// From now on the driver can carry out [`Action::AskPolicy`].
    pub fn start_deciding(&mut self) {
        self.dialogs.start_deciding();
        self.timers.step_again();
    }

    /// The reply to an [`Action::AskPolicy`]. Ignored if the dialog or its request has changed meanwhile.
    pub fn policy_decided(&mut self, now: Instant, dialog: DialogId, wish: Result<Option<Wish>>) {
        self.set_time(now);
        self.dialogs.decided(dialog, wish, &self.situation.seen, &mut self.actions);
        self.timers.step_again();
    }

    pub fn answer_dialog(
        &mut self,
        now: Instant,
        runtime: RuntimeId,
        dialog: DialogId,
        wish: Wish,
        deadline: Instant,
    ) -> Result<Op> {
        self.check_live(now, runtime)?;
        self.dialogs.check_answer(dialog, &wish, self.interrupts.has_cancelled(dialog), &self.situation.seen)?;
        let op = self.actions.new_op();
        self.dialogs.answer(op, wish, deadline, &self.situation.seen);
        self.timers.step_again();
        Ok(op)
    }

    /// Whether the policy is going to answer the dialog. An interrupt takes the dialog out of its hands.
    pub(super) fn policy_will_answer(&self) -> bool {
        let is_cancelled = self.dialogs.id().is_some_and(|dialog| self.interrupts.has_cancelled(dialog));
        self.dialogs.policy_applies(&self.situation) && !self.interrupts.is_active() && !is_cancelled
    }

    pub(super) fn step_dialogs(&mut self) {
        let (uses_policy, has_lease) = (self.policy_will_answer(), self.slot.holds_input());
        match self.dialogs.step(&self.situation, (uses_policy, has_lease), &mut self.timers, &mut self.actions) {
            Some(DialogStep::Press(purpose, keys)) => self.press(purpose, &keys),
            Some(DialogStep::Type(plan)) => self.situation.outbox.push(Sender::Field(plan), Vec::new()),
            Some(DialogStep::Fail(error)) => self.fail_answer(error),
            None => {}
        }
        if let Some(since) = self.dialogs.wants_read_since() {
            self.situation.turns.records_mut().catch_up(since);
            self.route_turn_events();
        }
    }

    pub(super) fn field_text_began(&mut self, plan: Plan) {
        self.situation.fence.move_epoch();
        self.void_stage();
        self.dialogs.text_began(plan);
    }

    pub(super) fn answer_sent(&mut self, purpose: Purpose) {
        self.situation.fence.move_epoch();
        self.void_stage();
        if purpose == Purpose::Move {
            return self.dialogs.move_sent(&self.situation.seen);
        }
        self.key_written(InputKind::Keys);
        self.cleanup_passed_by();
        let refuses_permission = self.dialogs.choice_sent(&self.situation.seen, &mut self.actions);
        self.situation.turns.note_answer(refuses_permission);
        self.timers.step_again();
    }

    pub(super) fn answer_write_failed(&mut self, error: Error) {
        self.dialogs.write_failed(&self.situation.seen, &mut self.actions);
        self.fail_answer(error);
    }

    /// A person's key has arrived, and the dialog is theirs.
    pub(super) fn preempt_answer(&mut self) {
        if self.dialogs.pause_policy(&self.situation.seen) {
            self.fail_unwritten_answer(Error::Preempted { delivery: Delivery::NotWritten });
            self.timers.wake_in(LAZY_LOOK);
        }
    }

    /// An answer that has been written goes on waiting for its dialog to go.
    pub(super) fn fail_unwritten_answer(&mut self, error: Error) {
        if !self.dialogs.is_answered() {
            self.fail_answer(error);
        }
    }

    pub(super) fn fail_answer(&mut self, error: Error) {
        if self.dialogs.fail_answer(error, &self.situation, &mut self.timers, &mut self.actions) {
            self.key_written(InputKind::Keys);
        }
    }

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
        if turn.is_some() && turn != self.situation.turns.open_id() {
            self.actions.finish(op, Ok(Outcome::Interrupted(Interrupted::NothingToStop)));
            return Ok(op);
        }
        let preempted = Error::Preempted { delivery: Delivery::NotWritten };
        self.fail_submissions(&preempted);
        self.fail_unwritten_answer(preempted);
        if self.situation.outbox.owes_closing() {
            // The open paste would swallow the interrupt key.
            self.retry_cleanup();
        }
        self.interrupts.add(op, turn.is_none(), deadline, &self.situation);
        self.timers.step_again();
        Ok(op)
    }

    /// The signal of an [`Action::SendInterrupt`] could not be sent.
    pub fn signal_failed(&mut self, error: std::io::Error) {
        self.interrupts.forget_signal();
        self.situation.turns.change_stop(|stop| *stop = Stop::default());
        self.fail_interrupts(&Error::io(error));
    }

    pub(super) fn step_interrupts(&mut self) {
        self.withdraw_returned_prompt();
        let around = interrupts::Context {
            situation: &self.situation,
            dialogs: &self.dialogs,
            is_enter_out: self.slot.entered_at().is_some(),
            has_leftover: self.cleanup.is_pending(),
            is_withdrawing: self.cleanup.is_running(),
        };
        let now = self.situation.seen.now.at;
        match self.interrupts.step(&around, &mut self.timers, &mut self.actions) {
            Some(InterruptStep::Cancel(keys)) => self.press(Purpose::Cancel, &keys),
            Some(InterruptStep::Press { key, may_have_draft }) => {
                may_have_draft.into_iter().for_each(|may| self.situation.turns.set_may_have_draft(may));
                self.press(Purpose::Interrupt, &[key]);
            }
            Some(InterruptStep::Insert(keys)) => self.press(Purpose::Insert, &keys),
            Some(InterruptStep::Signal) => {
                self.situation.turns.change_stop(|stop| stop.sent_at = Some(now));
                self.actions.push(Action::SendInterrupt);
            }
            None => {}
        }
    }

    pub(super) fn interrupt_sent(&mut self, purpose: Purpose) {
        let (now, is_cancel_key) = (self.situation.seen.now.at, purpose == Purpose::Cancel);
        self.situation.fence.move_epoch();
        self.key_written(InputKind::Keys);
        self.situation.turns.change_stop(|stop| stop.note_key(now, is_cancel_key));
        self.interrupts.key_sent(&self.situation);
        if is_cancel_key {
            self.interrupts.cancel_key_sent(self.dialogs.id(), &self.situation.seen);
            self.cleanup_passed_by();
            // An answer behind the cancel key would land on whatever comes next.
            self.fail_answer(Error::Preempted { delivery: Delivery::NotWritten });
        }
    }

    pub(super) fn insert_key_sent(&mut self) {
        self.situation.fence.move_epoch();
        self.key_written(InputKind::Key);
        self.interrupts.leave_mode_alone();
    }

    pub(super) fn fail_interrupts(&mut self, error: &Error) {
        self.interrupts.fail(|_| true, error, &self.situation, &mut self.actions);
    }

    pub fn watch(&mut self, now: Instant, runtime: RuntimeId, want: Want, deadline: Instant) -> Result<Op> {
        self.set_time(now);
        self.situation.fence.check_runtime(runtime)?;
        let op = self.actions.new_op();
        self.watches.add(op, want, deadline);
        self.timers.step_again();
        Ok(op)
    }

    /// Ends every wait: with what it waits for if that has come, and else with `error`.
    pub fn fail_watches(&mut self, now: Instant, error: &Error) {
        self.set_time(now);
        self.step_watches();
        self.watches.end(|_| true, &Err(error.clone()), &mut self.actions);
    }

    pub(super) fn step_watches(&mut self) {
        let (policy_will_answer, is_in_use) = (self.policy_will_answer(), self.is_in_use() || self.queue.has_orphan());
        let around =
            watches::Context { situation: &self.situation, dialogs: &self.dialogs, policy_will_answer, is_in_use };
        if self.watches.step(&around, &mut self.timers, &mut self.actions) {
            self.note_program_seen();
        }
    }

    /// The driver has found what a [`Want::Output`] waits for.
    pub fn output_matched(&mut self, op: Op) {
        self.watches.end(|watch| watch == op, &Ok(Outcome::Done), &mut self.actions);
    }

    /// Ends a call whose caller no longer waits for it, as soon as that is safe. It still gets its `Done`.
    pub fn cancel(&mut self, now: Instant, op: Op) {
        self.set_time(now);
        let error = Error::Cancelled { delivery: Delivery::NotWritten };
        self.watches.end(|watch| watch == op, &Err(error.clone()), &mut self.actions);
        self.cancel_submission(op);
        self.cancel_write(op);
        self.interrupts.fail(|caller| caller == op, &error, &self.situation, &mut self.actions);
        if self.dialogs.is_answered_by(op) {
            self.fail_answer(error);
        }
    }
}
