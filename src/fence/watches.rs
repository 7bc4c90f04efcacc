//! Calls that only wait.

use std::time::Instant;

use super::{Core, Op, Outcome};
use crate::{Delivery, Error, Result, RunState, RuntimeId, TurnEnd, TurnId, WaitReason};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Want {
    Ready,
    Turn(TurnId),
    /// The program is reaped, or has been left to its holder.
    Gone,
    /// No frame is being drawn.
    WholeFrame,
    /// Only the deadline, for a caller that waits on something else.
    Nothing,
}

pub(super) struct Watch {
    op: Op,
    want: Want,
    deadline: Instant,
}

impl Watch {
    fn timed_out(&self) -> Error {
        let open_turn = if let Want::Turn(turn) = self.want { Some(turn) } else { None };
        Error::TimedOut { snapshot: None, open_turn, delivery: Delivery::NotWritten }
    }
}

impl Core {
    pub fn watch(&mut self, now: Instant, runtime: RuntimeId, want: Want, deadline: Instant) -> Result<Op> {
        self.set_time(now);
        if runtime != self.situation.fence.runtime() {
            return Err(Error::StaleRuntime { delivery: Delivery::NotWritten });
        }
        let op = self.actions.new_op();
        self.watches.push(Watch { op, want, deadline });
        self.timers.step_again();
        Ok(op)
    }

    pub(super) fn step_watches(&mut self) {
        for watch in std::mem::take(&mut self.watches) {
            match self.granted(watch.want) {
                Some(result) => self.actions.finish(watch.op, result),
                None if self.timers.reached(watch.deadline) => self.actions.finish(watch.op, Err(watch.timed_out())),
                None => self.watches.push(watch),
            }
        }
    }

    fn granted(&mut self, want: Want) -> Option<Result<Outcome>> {
        match want {
            Want::Ready => match self.situation.life.refusal() {
                Some(error) => Some(Err(error)),
                None => (self.situation.seen.is_fresh
                    && self.is_ready()
                    && self.situation.keys_have_settled(&mut self.timers))
                .then_some(Ok(Outcome::Done)),
            },
            Want::Turn(turn) => self.turn_end(turn).map(|end| end.map(Outcome::Turn)),
            Want::Gone => self
                .situation
                .life
                .is_gone()
                .then(|| Ok(Outcome::Ended(self.situation.life.exit().unwrap_or_default()))),
            Want::WholeFrame => (self.situation.seen.is_whole || !self.is_running()).then_some(Ok(Outcome::Done)),
            Want::Nothing => None,
        }
    }

    fn turn_end(&mut self, turn: TurnId) -> Option<Result<TurnEnd>> {
        if let Some(ended) = self.situation.turns.ended().get(turn) {
            return Some(Ok(ended.end.clone()));
        }
        if self.situation.turns.latest() != Some(turn) {
            return Some(Err(Error::TurnNotFound {}));
        }
        if self.situation.life.is_gone() {
            return self.situation.life.refusal().map(Err);
        }
        let reason = self.situation.state.reason().filter(|_| self.situation.state.get() == RunState::Waiting)?;
        if reason == WaitReason::UsageLimit {
            return Some(Ok(TurnEnd::Limited { resets_at: self.situation.usage.resets_at() }));
        }
        // A dialog can be drawn in steps, each of them whole to look at, and only the last keeps its id.
        if self
            .dialogs
            .since()
            .is_some_and(|since| !self.timers.lasted(since, self.situation.seen.drive_settings().dialog_delay))
        {
            return None;
        }
        let dialog = self.dialogs.current(&self.situation.seen);
        // One that has replaced another is yet to get its id.
        if dialog.is_none() && self.situation.seen.reading.dialog.is_some() {
            return None;
        }
        // A report can come before its dialog is drawn, or outlast it.
        let is_drawn = matches!(self.situation.seen.reading.activity, crate::profile::Activity::Waiting(_));
        let is_going = self.dialogs.is_answering() || (self.dialogs.is_answered() && self.dialogs.trouble().is_none());
        // A program that still shows work may be holding the dialog back for a moment.
        let patience = if self.situation.seen.reading.activity.is_busy() {
            self.situation.settling.patience()
        } else {
            self.situation.torn_frame_time()
        };
        let stands = is_drawn || self.timers.lasted(self.situation.history.silent_since(), patience);
        (stands && !is_going && !self.policy_will_answer() && self.situation.keys_have_settled(&mut self.timers))
            .then_some(Ok(TurnEnd::Blocked { reason, dialog }))
    }

    /// Ends a call whose caller no longer waits for it, as soon as that is safe. It still gets its `Done`.
    pub fn cancel(&mut self, now: Instant, op: Op) {
        self.set_time(now);
        if let Some(at) = self.watches.iter().position(|watch| watch.op == op) {
            self.watches.remove(at);
            return self.actions.finish(op, Err(Error::Cancelled { delivery: Delivery::NotWritten }));
        }
        self.cancel_submission(op);
        self.cancel_write(op);
        self.interrupts.fail(
            |caller| caller == op,
            &Error::Cancelled { delivery: Delivery::NotWritten },
            &self.situation,
            &mut self.actions,
        );
        if self.dialogs.is_answered_by(op) {
            self.fail_answer(Error::Cancelled { delivery: Delivery::NotWritten });
        }
    }

    /// Ends every wait: with what it waits for if that has come, and else with `error`.
    pub fn fail_watches(&mut self, now: Instant, error: &Error) {
        self.set_time(now);
        self.step_watches();
        for watch in std::mem::take(&mut self.watches) {
            self.actions.finish(watch.op, Err(error.clone()));
        }
    }
}
