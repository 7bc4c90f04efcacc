//! A submission's life: the slot, its phases, and how it ends.

use std::sync::Arc;
use std::time::Instant;

use super::cleanup::Leftover;
use super::confirmation::Press;
use super::{Action, Core, Note, Op, Outcome, Question, later};
use crate::profile::{Plan, Prompt, Reading};
use crate::transport::Health;
use crate::{Delivery, Digest, Error, Fence, Proof, Result, RuntimeId, StageReceipt};

/// What a submission does when the program is not idle.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum WhenBusy {
    /// Fail with `NotReady`.
    #[default]
    Refuse,
    /// Wait until it is idle or the deadline passes. The submission has the session's slot meanwhile.
    Wait,
    /// Send to the working agent, which queues the text, if its profile supports that; else as `Refuse`.
    /// A working agent can open a dialog at any moment, so an `Unknown` delivery is likelier.
    Steer,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Guarded,
    /// Stops before Enter.
    Stage,
    Unproven,
}

/// Which questions the caller wants to be asked.
#[derive(Clone, Copy, Debug, Default)]
pub struct Hooks {
    pub admit: bool,
    pub commit: bool,
    pub enter: bool,
}

pub struct Request {
    pub prompt: Prompt,
    pub sha256: Digest,
    pub kind: Kind,
    /// The caller marked it as one of the program's own commands.
    pub command: bool,
    pub foreground: bool,
    pub when_busy: WhenBusy,
    pub fence: Option<Fence>,
    pub deadline: Instant,
    pub hooks: Hooks,
}

pub(super) enum Phase {
    Admitting,
    /// The host's commit is running. Its time does not count against the deadline.
    Committing {
        since: Instant,
    },
    Committed,
    Writing,
    Proving,
    Staged {
        receipt: StageReceipt,
        expires: Instant,
    },
    /// An Enter is out, and the program has not shown what it made of it.
    Confirming(Press),
    Withdrawing(Error),
}

/// Where the phase's question to the host stands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Consent {
    Due,
    Asked,
    Given,
}

/// What is known once text is on its way.
pub(super) struct Lease {
    pub plan: Plan,
    /// The screen before the text.
    pub before: Arc<Reading>,
    pub foreground: Option<u32>,
    pub steering: bool,
    pub proof: Option<(Proof, Instant)>,
    pub presses: u32,
    /// Whether input has reached the program past the hold.
    pub shared: bool,
    /// A dialog or another program has had the input. Unless the text had shown, they may have acted on it.
    pub astray: bool,
}

pub(super) struct Submission {
    pub op: Op,
    pub request: Request,
    pub phase: Phase,
    pub consent: Consent,
    /// The epoch that must still hold at the next write, from admission on.
    pub epoch: Option<u64>,
    pub lease: Option<Lease>,
    pub tried_cleanup: bool,
    /// Why Enter may not be pressed again.
    pub stopped: Option<Error>,
}

impl Submission {
    pub fn has_lease(&self) -> bool {
        matches!(self.phase, Phase::Writing | Phase::Proving | Phase::Confirming(_) | Phase::Withdrawing(_))
    }

    pub fn follows_screen(&self) -> bool {
        !matches!(self.phase, Phase::Committing { .. } | Phase::Staged { .. })
    }

    pub fn entered_at(&self) -> Option<Instant> {
        match &self.phase {
            Phase::Confirming(press) => Some(press.at),
            _ => None,
        }
    }

    fn has_reached_enter(&self) -> bool {
        self.entered_at().is_some() || self.lease.as_ref().is_some_and(|lease| lease.presses > 0)
    }
}

impl Core {
    pub(super) fn share_lease(&mut self) {
        self.submission.iter_mut().flat_map(|it| &mut it.lease).for_each(|lease| lease.shared = true);
    }

    pub fn submit(&mut self, now: Instant, runtime: RuntimeId, request: Request) -> Result<Op> {
        self.check_live(now, runtime)?;
        request.prompt.check(&self.situation.seen.profile, self.situation.seen.is_headless)?;
        if self.situation.seen.is_headless && request.kind == Kind::Stage {
            return Err(Error::NoTerminal {});
        }
        self.check_owner(&request)?;
        let preempts = match &self.submission {
            None => false,
            Some(current) => {
                let yields = !current.request.foreground && !current.has_reached_enter() && !self.is_blind_write();
                if !(request.foreground && yields && self.successor.is_none()) {
                    return Err(Error::SubmissionInProgress {});
                }
                // A call that is bound to fail does not get to spoil another.
                self.situation.fence.check(request.fence)?;
                true
            }
        };
        let op = self.actions.new_op();
        let mut submission = Submission {
            op,
            request,
            phase: Phase::Admitting,
            consent: Consent::Due,
            epoch: None,
            lease: None,
            tried_cleanup: false,
            stopped: None,
        };
        if preempts {
            submission.tried_cleanup = self.submission.as_ref().is_some_and(Submission::has_lease);
            self.successor = Some(submission);
            self.fail_submission(Error::Preempted { delivery: Delivery::NotWritten });
        } else {
            self.submission = Some(submission);
        }
        self.timers.step_again();
        Ok(op)
    }

    /// The reply to a [`Note::Ask`]. Ignored if the submission has ended meanwhile.
    pub fn hook_returned(&mut self, now: Instant, op: Op, result: Result<()>) {
        self.set_time(now);
        let Some(submission) = self.submission.as_mut().filter(|submission| submission.op == op) else { return };
        match (result, &submission.phase) {
            (Err(error), _) => self.fail_submission(error),
            (Ok(()), &Phase::Committing { since }) => {
                submission.request.deadline = later(submission.request.deadline, now - since);
                submission.phase = Phase::Committed;
            }
            (Ok(()), _) if submission.consent == Consent::Asked => submission.consent = Consent::Given,
            (Ok(()), _) => {}
        }
        self.timers.step_again();
    }

    pub(super) fn cancel_submission(&mut self, op: Op) {
        let error = Error::Cancelled { delivery: Delivery::NotWritten };
        if self.successor.take_if(|successor| successor.op == op).is_some() {
            self.actions.finish(op, Err(error));
        } else if self.submission.as_ref().is_some_and(|submission| submission.op == op) {
            self.hurry_submission(error);
        }
    }

    pub(super) fn check_owner(&self, request: &Request) -> Result<()> {
        if self.situation.fence.owner().is_some() && !request.foreground { Err(Error::TakenOver {}) } else { Ok(()) }
    }

    /// Whether text and Enter go out in one piece, with no proof between them.
    pub(super) fn is_blind(&self, submission: &Submission) -> bool {
        self.situation.seen.is_headless || submission.request.kind == Kind::Unproven
    }

    fn is_blind_write(&self) -> bool {
        let submission = self.submission.as_ref();
        submission.is_some_and(|submission| self.is_blind(submission) && matches!(submission.phase, Phase::Writing))
    }

    /// Whether the host has agreed to the phase's question. Asks it if that is due.
    pub(super) fn has_consent(&mut self, submission: &mut Submission, question: Question) -> bool {
        let hooks = submission.request.hooks;
        let wanted = if question == Question::Admit { hooks.admit } else { hooks.enter };
        if wanted && submission.consent == Consent::Due {
            submission.consent = Consent::Asked;
            self.actions.push(Action::Tell(submission.op, Note::Ask(question)));
        }
        !wanted || submission.consent == Consent::Given
    }

    pub(super) fn preempt_by_key(&mut self) {
        let error = Error::Preempted { delivery: Delivery::NotWritten };
        match self.submission.as_ref().map(|submission| &submission.phase) {
            // Admission waits for the key, and then finds what it did.
            None | Some(Phase::Admitting) => {}
            // The proof finds that the epoch has moved.
            Some(Phase::Proving) => self.timers.step_again(),
            // The person is editing the text, and may send it.
            Some(Phase::Staged { .. }) => self.end_submission(Err(error.after(Delivery::Unknown))),
            // Half of it could not be taken back, so the key follows all of it.
            Some(_) if self.is_blind_write() => {}
            Some(_) => self.fail_submission(error),
        }
    }

    /// Fails the submission in the slot and the one waiting for it.
    pub(super) fn fail_submissions(&mut self, error: &Error) {
        if let Some(successor) = self.successor.take() {
            self.actions.finish(successor.op, Err(error.clone()));
        }
        self.fail_submission(error.clone());
    }

    /// Fails the submission, and cuts short its wait for a confirmation.
    pub(super) fn hurry_submission(&mut self, error: Error) {
        let deadline = later(self.situation.seen.now.at, self.situation.seen.limits.withdrawal_timeout);
        if let Some(submission) = &mut self.submission {
            submission.request.deadline = submission.request.deadline.min(deadline);
        }
        self.fail_submission(error);
    }

    /// Stops the submission short of any further Enter. Its outcome follows once its text is accounted for.
    pub(super) fn fail_submission(&mut self, error: Error) {
        let Some(mut submission) = self.submission.take() else { return };
        self.timers.step_again();
        let cleanup = match (&submission.phase, &submission.lease) {
            (Phase::Withdrawing(_) | Phase::Confirming(_), _) => {
                submission.stopped.get_or_insert(error);
                self.submission = Some(submission);
                return;
            }
            (Phase::Writing, Some(lease)) => self.cut_text(lease),
            (Phase::Proving | Phase::Staged { .. }, Some(lease)) => Some(if lease.presses > 0 && !lease.shared {
                Leftover::everything(lease.foreground)
            } else {
                let mut leftover = Leftover::text(lease.plan.clone(), lease.foreground, lease.proof.is_some());
                if lease.shared {
                    leftover.share();
                }
                leftover
            }),
            _ => None,
        };
        let withdraws = cleanup.is_some();
        if withdraws {
            self.remember_voided_stage(&submission, None);
            submission.phase = Phase::Withdrawing(error.clone());
        }
        self.submission = Some(submission);
        match cleanup {
            Some(cleanup) => self.begin_cleanup(cleanup),
            None => self.end_submission(Err(error)),
        }
    }

    /// Takes the rest of the text out of line. `None` if none of it got out.
    fn cut_text(&mut self, lease: &Lease) -> Option<Leftover> {
        let sent = Some(self.situation.outbox.take_text()).filter(|&sent| sent > 0)?;
        let (plan, foreground) = (&lease.plan, lease.foreground);
        if self.situation.seen.is_headless {
            return Some(Leftover::in_pipe());
        }
        let (closing, part) = plan.cut(sent);
        self.situation.outbox.owe_closing(closing);
        Some(Leftover::part_of_a_text(part, sent, foreground))
    }

    /// The clean-up has had its try.
    pub(super) fn withdrawal_ended(&mut self, delivery: Delivery) {
        if let Some(Submission { phase: Phase::Withdrawing(error), lease, .. }) = &self.submission {
            let astray = lease.as_ref().is_some_and(|lease| lease.astray && lease.proof.is_none());
            let delivery = if astray && delivery == Delivery::Stranded { Delivery::Unknown } else { delivery };
            self.end_submission(Err(error.clone().after(delivery)));
        }
    }

    pub(super) fn end_submission(&mut self, result: Result<Outcome>) {
        let Some(submission) = self.submission.take() else { return };
        self.remember_voided_stage(&submission, result.as_ref().err());
        self.submission = self.successor.take();
        // Held keys go first, so that they are out by the time the caller hears.
        self.release_held();
        self.actions.finish(submission.op, result);
        self.timers.step_again();
    }

    /// Ends the submission at once, as its program is gone or out of reach.
    pub(super) fn abandon_submissions(&mut self, error: &Error) {
        self.fail_submissions(error);
        match &self.submission {
            Some(submission) if submission.entered_at().is_some() => {
                let error = submission.stopped.clone().filter(|_| self.is_stopping()).unwrap_or_else(|| error.clone());
                self.leave_in_doubt(error);
            }
            _ => self.give_up_cleanup(),
        }
    }

    pub(super) fn step_submission(&mut self) {
        if self.situation.seen.health == Health::Offline {
            return self.abandon_submissions(&Error::Offline { delivery: Delivery::NotWritten });
        }
        let Some(mut submission) = self.submission.take() else { return };
        if submission.has_lease() && self.situation.is_at_dialog() {
            self.held.note_dialog();
        }
        let is_diverted = submission.lease.as_ref().is_some_and(|lease| self.is_diverted(lease)) && !self.is_deserted();
        let may_stray = !self.is_blind(&submission) && self.cleanup.leftover().is_none_or(Leftover::is_on_its_way);
        if let Some(lease) = &mut submission.lease {
            // A successor in the same process group, or beyond ssh, shows only in that the composer has gone.
            lease.astray |= may_stray
                && (is_diverted
                    || (self.situation.seen.composer().is_none()
                        && self.situation.settling.is_stuck(&mut self.timers)));
        }
        let step = match submission.phase {
            Phase::Admitting | Phase::Committed => self.step_admission(&mut submission),
            Phase::Writing if is_diverted => Err(self.situation.not_ready()),
            Phase::Writing => self.check_deadline(&submission).map(|()| None),
            Phase::Proving => self.step_proof(&mut submission).map(|()| None),
            Phase::Confirming(_) => self.step_confirmation(&mut submission),
            Phase::Staged { expires, .. } if self.timers.reached(expires) => {
                Err(Error::Expired { delivery: Delivery::NotWritten })
            }
            Phase::Committing { .. } | Phase::Staged { .. } | Phase::Withdrawing(_) => Ok(None),
        };
        let in_doubt = submission.entered_at().is_some();
        self.submission = Some(submission);
        match step {
            Ok(None) => {}
            Ok(Some(outcome)) => self.end_submission(Ok(outcome)),
            Err(error) if in_doubt => self.leave_in_doubt(error),
            Err(error) => self.fail_submission(error),
        }
    }

    /// Whether input now goes to something other than the composer that the lease began with.
    pub(super) fn is_diverted(&self, lease: &Lease) -> bool {
        self.situation.seen.terminal.tty.foreground != lease.foreground || self.situation.is_at_dialog()
    }

    /// Whether nothing has the terminal, as just before an exit is known.
    pub(super) fn is_deserted(&self) -> bool {
        self.situation.seen.terminal.tty.foreground.is_none() && !self.situation.is_at_dialog()
    }

    pub(super) fn check_deadline(&mut self, submission: &Submission) -> Result<()> {
        if self.timers.reached(submission.request.deadline) { Err(Error::timed_out()) } else { Ok(()) }
    }
}
