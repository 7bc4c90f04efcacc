//! A session's one submission slot: who has it, who may take it, and who is next.

use std::time::{Instant, SystemTime};

use super::machine::{Stopped, Submission};
use super::request::{Kind, Request};
use super::stages::VoidedStages;
use crate::fence::input::outbox::Outbox;
use crate::fence::protocol::Op;
use crate::fence::situation::Situation;
use crate::{Delivery, Error, Result, StageReceipt};

#[derive(Default)]
pub struct Slot {
    current: Option<Submission>,
    /// A foreground submission that waits for the withdrawal of the one that it preempted.
    successor: Option<Submission>,
    voided_stages: VoidedStages,
    last_submit: Option<SystemTime>,
}

impl Slot {
    pub fn current(&self) -> Option<&Submission> {
        self.current.as_ref()
    }

    pub fn current_mut(&mut self) -> Option<&mut Submission> {
        self.current.as_mut()
    }

    pub fn is_taken(&self) -> bool {
        self.current.is_some()
    }

    pub fn holds_input(&self) -> bool {
        self.current().is_some_and(Submission::holds_input)
    }

    /// When Enter was pressed, if the submission is still waiting to see it taken.
    pub fn entered_at(&self) -> Option<Instant> {
        Some(self.current()?.press()?.at())
    }

    pub fn last_submit(&self) -> Option<SystemTime> {
        self.last_submit
    }

    pub fn note_submit(&mut self, at: SystemTime) {
        self.last_submit = Some(at);
    }

    /// Takes `request` in, and says whether it preempts the submission that has the slot.
    pub fn add(&mut self, op: Op, request: Request, situation: &Situation) -> Result<bool> {
        let (seen, holds_input) = (&situation.seen, self.holds_input());
        request.prompt.check(&seen.profile, seen.is_headless)?;
        if request.kind == Kind::Stage {
            seen.check_has_terminal()?;
        }
        situation.fence.check_owner(request.foreground)?;
        let place = match &self.current {
            None => &mut self.current,
            Some(current) if request.foreground && current.yields() && self.successor.is_none() => {
                // A call that is bound to fail does not get to spoil another.
                situation.fence.check(request.fence)?;
                &mut self.successor
            }
            Some(_) => return Err(Error::SubmissionInProgress {}),
        };
        // The withdrawal of a preempted submission's text counts as its successor's try at a clean-up.
        *place = Some(Submission::new(op, request, seen.is_headless, holds_input));
        Ok(self.successor.is_some())
    }

    /// Takes out the submission that waits for the slot, if it is picked.
    pub fn take_successor(&mut self, is_picked: impl FnOnce(Op) -> bool) -> Option<Op> {
        self.successor.take_if(|successor| is_picked(successor.op())).map(|successor| successor.op())
    }

    pub fn stop(&mut self, error: Error, outbox: &mut Outbox, is_headless: bool) -> Option<Stopped> {
        self.void_stage(&error);
        Some(self.current.as_mut()?.stop(error, outbox, is_headless))
    }

    /// Frees the slot for the successor, and gives the op whose submission has ended, with `failure` or with none.
    pub fn end(&mut self, failure: Option<&Error>) -> Option<Op> {
        let op = self.current()?.op();
        if let Some(error) = failure {
            self.void_stage(error);
            self.voided_stages.note_outcome(op, error);
        }
        self.current = self.successor.take();
        Some(op)
    }

    fn void_stage(&mut self, error: &Error) {
        if let Some(current) = &self.current
            && let Some((receipt, _)) = current.stage()
        {
            self.voided_stages.add(receipt.id, current.op(), error);
        }
    }

    /// When the staged text expires, if there is any.
    pub fn stage_expires(&self) -> Option<Instant> {
        Some(self.current()?.stage()?.1)
    }

    /// The submission that `given` is the receipt of. Otherwise the error says what is known of that receipt's text.
    ///
    /// Whatever changes the fence or the owner voids the stage, so a receipt that is still the slot's own holds.
    pub fn staged(&mut self, given: &StageReceipt, situation: &Situation) -> Result<&mut Submission> {
        if let Some(error) = self.voided_stages.why(given.id) {
            return Err(error);
        }
        let staged = self.current().and_then(Submission::stage).map(|(receipt, _)| receipt);
        let (is_exact, is_resting) = (staged == Some(given), staged.is_some_and(|receipt| receipt.id == given.id));
        // A receipt that is not remembered may have been used, and its text submitted.
        let delivery = if is_resting { Delivery::Stranded } else { Delivery::Unknown };
        situation
            .check_running()
            .and(situation.fence.check_runtime(given.fence.runtime))
            .map_err(|error| error.after(delivery))?;
        self.current.as_mut().filter(|_| is_exact).ok_or(Error::StageNotFound { delivery })
    }
}
