//! Routes the calls that steer a running program or wait for it: dialog answers, interrupts and watches.

use std::time::Instant;

use super::Core;
#[cfg(all(unix, feature = "tmux"))]
use crate::fence::dialogs::AnswerRule;
use crate::fence::dialogs::DialogStep;
use crate::fence::input::outbox::Purpose;
use crate::fence::protocol::Op;
use crate::fence::timers::LAZY_LOOK;
use crate::screen::InputKind;
use crate::{Delivery, DialogId, Error, Result, RuntimeId};

impl Core {
    #[cfg(all(unix, feature = "tmux"))]
    pub fn rules(&self) -> &[AnswerRule] {
        self.dialogs.rules()
    }

    pub fn answer_dialog(
        &mut self,
        now: Instant,
        runtime: RuntimeId,
        dialog: DialogId,
        label: &str,
        deadline: Instant,
    ) -> Result<Op> {
        self.check_live(now, runtime)?;
        let option = self.dialogs.pick(dialog, label, self.interrupts.has_cancelled(dialog), &self.situation.seen)?;
        let op = self.actions.new_op();
        self.dialogs.answer(op, option, deadline);
        self.timers.step_again();
        Ok(op)
    }

    /// Whether the policy is going to answer the dialog. An interrupt takes the dialog out of its hands.
    pub(crate) fn policy_will_answer(&self) -> bool {
        let is_cancelled = self.dialogs.id().is_some_and(|dialog| self.interrupts.has_cancelled(dialog));
        self.dialogs.policy_applies(&self.situation) && !self.interrupts.is_active() && !is_cancelled
    }

    pub(crate) fn step_dialogs(&mut self) {
        let (uses_policy, has_lease) =
            (self.policy_will_answer(), self.submission.as_ref().is_some_and(|it| it.has_lease()));
        match self.dialogs.step(&self.situation, (uses_policy, has_lease), &mut self.timers, &mut self.actions) {
            Some(DialogStep::Press(purpose, keys)) => self.press(purpose, &keys),
            Some(DialogStep::Fail(error)) => self.fail_answer(error),
            None => {}
        }
    }

    pub(crate) fn answer_sent(&mut self, purpose: Purpose) {
        self.situation.fence.move_epoch();
        self.void_stage();
        if purpose == Purpose::Move {
            return self.dialogs.move_sent(&self.situation.seen);
        }
        self.key_written(InputKind::Keys);
        self.cleanup_passed_by();
        self.dialogs.choice_sent(self.situation.seen.now.at);
        self.timers.step_again();
    }

    pub(crate) fn answer_write_failed(&mut self, error: Error) {
        self.dialogs.write_failed(&self.situation.seen, &mut self.actions);
        self.fail_answer(error);
    }

    /// A person's key has arrived, and the dialog is theirs.
    pub(crate) fn preempt_answer(&mut self) {
        if self.dialogs.pause_policy(&self.situation.seen) {
            self.fail_unwritten_answer(Error::Preempted { delivery: Delivery::NotWritten });
            self.timers.wake_in(LAZY_LOOK);
        }
    }

    /// An answer that has been written goes on waiting for its dialog to go.
    pub(crate) fn fail_unwritten_answer(&mut self, error: Error) {
        if !self.dialogs.is_answered() {
            self.fail_answer(error);
        }
    }

    pub(crate) fn fail_answer(&mut self, error: Error) {
        if self.dialogs.fail_answer(error, &mut self.actions) {
            self.key_written(InputKind::Keys);
        }
    }
}
