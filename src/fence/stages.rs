//! Two-step submissions: proven text that rests in the composer, with no lease, until it is sent or voided.

use std::collections::VecDeque;
use std::time::Instant;

use super::submission::{Consent, Phase, Submission};
use super::{Action, Core, Kind, Note, Op, later};
use crate::{Delivery, Error, Result, RuntimeId, StageId, StageReceipt};

const REMEMBERED: usize = 16;

/// Why recent receipts stopped being good, for the caller who comes with one.
#[derive(Default)]
pub(super) struct Voided(VecDeque<(StageId, Op, Option<Error>)>);

impl Core {
    /// Takes the lease again and goes on to Enter. The outcome comes under the op that staged the text.
    pub fn submit_staged(
        &mut self,
        now: Instant,
        runtime: RuntimeId,
        receipt: &StageReceipt,
        deadline: Instant,
    ) -> Result<Op> {
        let submission = self.staged(now, runtime, receipt)?;
        submission.request.kind = Kind::Guarded;
        submission.request.deadline = deadline;
        submission.consent = Consent::Due;
        submission.phase = Phase::Proving;
        let op = submission.op;
        self.timers.step_again();
        Ok(op)
    }

    /// Withdraws the text. The outcome comes under the op that staged it.
    pub fn cancel_staged(&mut self, now: Instant, runtime: RuntimeId, receipt: &StageReceipt) -> Result<Op> {
        let op = self.staged(now, runtime, receipt)?.op;
        self.fail_submission(Error::Cancelled { delivery: Delivery::NotWritten });
        Ok(op)
    }

    fn staged(&mut self, now: Instant, runtime: RuntimeId, given: &StageReceipt) -> Result<&mut Submission> {
        self.check_live(now, runtime)?;
        if given.fence.runtime != self.situation.fence.runtime() {
            return Err(Error::StaleRuntime { delivery: Delivery::Stranded });
        }
        if let Some(Submission { phase: Phase::Staged { expires, .. }, .. }) = &self.submission
            && *expires <= now
        {
            self.fail_submission(Error::Expired { delivery: Delivery::NotWritten });
        }
        if let Some((_, _, error)) = self.voided_stages.0.iter().find(|(id, ..)| *id == given.id) {
            return Err(match (error, &self.submission) {
                (Some(error), _) => error.clone(),
                (None, Some(Submission { phase: Phase::Withdrawing(error), .. })) => {
                    error.clone().after(Delivery::Stranded)
                }
                (None, _) => Error::StageNotFound {},
            });
        }
        // Whatever changes the fence or the owner has voided the stage, so a receipt that is still its own holds.
        let staged = |submission: &&mut Submission| matches!(&submission.phase, Phase::Staged { receipt, .. } if receipt == given);
        self.submission.as_mut().filter(staged).ok_or(Error::StageNotFound {})
    }

    pub(super) fn rest_staged(&mut self, submission: &mut Submission) {
        let receipt = StageReceipt {
            id: StageId(self.ids.next()),
            sha256: submission.request.sha256,
            owner: self.situation.fence.owner().map(String::from),
            fence: self.fence(),
        };
        self.actions.push(Action::Tell(submission.op, Note::Staged(receipt.clone())));
        submission.phase = Phase::Staged {
            receipt,
            expires: later(self.situation.seen.now.at, self.situation.seen.limits.stage_lifetime),
        };
        self.timers.step_again();
    }

    /// The fence has changed with the text untouched, so the text is withdrawn.
    pub(super) fn void_stage(&mut self) {
        if matches!(self.submission, Some(Submission { phase: Phase::Staged { .. }, .. })) {
            self.fail_submission(Error::StaleFence { delivery: Delivery::NotWritten });
        }
    }

    /// Notes that a submission leaves the staged phase other than by its receipt, and later how it ended.
    pub(super) fn remember_voided_stage(&mut self, submission: &Submission, error: Option<&Error>) {
        let voided = &mut self.voided_stages.0;
        if let Phase::Staged { receipt, .. } = &submission.phase {
            if voided.len() == REMEMBERED {
                voided.pop_front();
            }
            voided.push_back((receipt.id, submission.op, error.cloned()));
        } else if let Some((_, _, slot)) = voided.back_mut().filter(|(_, op, _)| *op == submission.op) {
            *slot = error.cloned();
        }
    }
}
