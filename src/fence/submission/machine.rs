//! One submission's phases, and what moves it from each to the next.

use std::time::{Duration, Instant};

use super::admission::admit;
use super::confirmation::{Finding, Press, Taken};
use super::lease::Lease;
use super::proof::allows_enter;
use super::request::{Kind, Request};
use crate::fence::actions::Actions;
use crate::fence::cleanup::{Cleanup, Leftover};
use crate::fence::input::outbox::{Outbox, Purpose};
use crate::fence::protocol::{Action, Note, Op, Question};
use crate::fence::situation::Situation;
use crate::fence::timers::{Timers, later};
use crate::fence::turn::Entry;
use crate::profile::Plan;
use crate::{Delivery, Error, Key, Proof, Result, StageId, StageReceipt};

/// An Enter that is pressed just before the deadline still gets this long to be confirmed.
const LEAST_PATIENCE: Duration = Duration::from_secs(1);

enum Phase {
    Admitting,
    /// The host's commit is running. Its time does not count against the deadline.
    Committing {
        epoch: u64,
        since: Instant,
    },
    /// The text may go if `epoch`, that of the admission, still holds.
    Committed {
        epoch: u64,
    },
    Writing(Lease),
    Proving(Lease),
    /// The proven text rests in the composer, and keys are not held.
    Staged {
        lease: Lease,
        receipt: StageReceipt,
        expires: Instant,
    },
    /// An Enter is out, and the program has not shown what it made of it.
    Confirming(Lease, Press),
    /// The clean-up is running, after which the submission fails with this error.
    Withdrawing(Lease, Error),
}

/// Where the phase's question to the host's `can_write` stands.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Consent {
    Due,
    Asked,
    Given,
}

/// What a submission depends on.
pub struct Context<'a> {
    pub situation: &'a Situation,
    pub cleanup: &'a Cleanup,
    /// Whether an interrupt, a dialog's answer or a probe of the caret is under way.
    pub are_other_keys_due: bool,
    /// Whether a dialog has opened during the lease.
    pub has_met_a_dialog: bool,
}

pub enum SubmissionStep {
    Wait,
    RetryCleanup,
    WriteText(Plan),
    Press(Purpose, Key),
    /// The text is proven, and is to rest under a stage receipt.
    Stage,
    Accepted(Taken),
    /// Withdraw any text, and fail.
    Fail(Error),
    /// Fail as `Unknown`, and isolate the input.
    LeaveInDoubt(Error),
    /// Fail as `Unknown`, and leave the input to whatever has it now.
    LoseSight(Error),
}

/// What follows when a submission is stopped.
pub enum Stopped {
    /// Its Enter is out or its withdrawal is running, so its outcome is yet to be found.
    Pending,
    Withdraw(Leftover),
    /// No byte of it went out.
    Failed(Error),
}

pub struct Submission {
    op: Op,
    request: Request,
    phase: Phase,
    consent: Consent,
    /// The last Enter, once it has seemed to be swallowed.
    swallowed: Option<Press>,
    /// Whether text and Enter go out in one piece, with no proof between them.
    is_blind: bool,
    /// Each submission gives isolated text one more try.
    has_retried_cleanup: bool,
}

impl Submission {
    pub fn new(op: Op, request: Request, is_headless: bool, has_retried_cleanup: bool) -> Self {
        let is_blind = is_headless || request.kind == Kind::Unproven;
        Self {
            op,
            request,
            phase: Phase::Admitting,
            consent: Consent::Due,
            swallowed: None,
            is_blind,
            has_retried_cleanup,
        }
    }

    pub fn op(&self) -> Op {
        self.op
    }

    pub fn request(&self) -> &Request {
        &self.request
    }

    fn lease(&self) -> Option<&Lease> {
        match &self.phase {
            Phase::Admitting | Phase::Committing { .. } | Phase::Committed { .. } => None,
            Phase::Writing(lease) | Phase::Proving(lease) | Phase::Staged { lease, .. } => Some(lease),
            Phase::Confirming(lease, _) | Phase::Withdrawing(lease, _) => Some(lease),
        }
    }

    fn lease_mut(&mut self) -> Option<&mut Lease> {
        match &mut self.phase {
            Phase::Admitting | Phase::Committing { .. } | Phase::Committed { .. } => None,
            Phase::Writing(lease) | Phase::Proving(lease) | Phase::Staged { lease, .. } => Some(lease),
            Phase::Confirming(lease, _) | Phase::Withdrawing(lease, _) => Some(lease),
        }
    }

    /// Moves on to another phase that has the same lease.
    fn enter(&mut self, phase: impl FnOnce(Lease) -> Phase) {
        if let Some(lease) = self.lease().cloned() {
            self.phase = phase(lease);
        }
    }

    pub fn is_admitted(&self) -> bool {
        !matches!(self.phase, Phase::Admitting)
    }

    /// Whether its text is in the composer or on its way there.
    pub fn has_text_out(&self) -> bool {
        self.lease().is_some()
    }

    /// Whether a person's keys are held for it.
    pub fn holds_input(&self) -> bool {
        self.has_text_out() && self.stage().is_none()
    }

    pub fn follows_screen(&self) -> bool {
        !matches!(self.phase, Phase::Committing { .. } | Phase::Staged { .. })
    }

    pub fn stage(&self) -> Option<(&StageReceipt, Instant)> {
        if let Phase::Staged { receipt, expires, .. } = &self.phase { Some((receipt, *expires)) } else { None }
    }

    /// The Enter that is out and unconfirmed.
    pub fn press(&self) -> Option<&Press> {
        if let Phase::Confirming(_, press) = &self.phase { Some(press) } else { None }
    }

    /// What has stopped it since its Enter went out.
    pub fn stopped_by(&self) -> Option<&Error> {
        self.lease()?.stopped_by.as_ref()
    }

    /// Whether a foreground submission may take its place.
    pub fn yields(&self) -> bool {
        !self.request.foreground && self.lease().is_none_or(|lease| lease.presses == 0) && !self.is_writing_blind()
    }

    fn is_writing_blind(&self) -> bool {
        self.is_blind && matches!(self.phase, Phase::Writing(_))
    }

    /// Its proof, if the next prompt in the agent's transcript file can only be this text.
    pub fn proof_of_sole_prompt(&self) -> Option<Proof> {
        let is_a_prompt = self.request.kind == Kind::Guarded && !self.request.command;
        Some(self.lease().filter(|lease| is_a_prompt && !lease.is_steering && !lease.is_shared)?.proof?.0)
    }

    /// What a person's key, which has just moved the epoch, makes of it.
    pub fn preemption(&self) -> Option<Error> {
        match self.phase {
            // Admission waits for the key and then finds what it did. The proof finds that the epoch has moved.
            Phase::Admitting | Phase::Proving(_) => None,
            // Text and Enter are going out as one write, which cannot be withdrawn halfway. The key waits for its end.
            _ if self.is_writing_blind() => None,
            // The person is editing the staged text, and may send it.
            Phase::Staged { .. } => Some(Error::Preempted { delivery: Delivery::Unknown }),
            _ => Some(Error::Preempted { delivery: Delivery::NotWritten }),
        }
    }

    /// Its failure, once the clean-up has got as far as `reached`. `None` unless it is being withdrawn.
    pub fn failure_after_withdrawal(&self, reached: Delivery) -> Option<Error> {
        let Phase::Withdrawing(lease, error) = &self.phase else { return None };
        Some(error.clone().after(lease.delivery_after(reached)))
    }

    pub fn step(&mut self, around: &Context, timers: &mut Timers, actions: &mut Actions) -> SubmissionStep {
        let may_stray = !self.is_blind && around.cleanup.leftover().is_none_or(Leftover::is_on_its_way);
        if let Some(lease) = self.lease_mut().filter(|_| may_stray) {
            lease.watch_for_another_reader(around.situation, timers);
        }
        if let Phase::Proving(lease) = &self.phase
            && let Some(press) =
                self.swallowed.take_if(|it| it.acts_late(&self.request, lease, around.situation, timers))
        {
            self.enter(|lease| Phase::Confirming(lease, press));
        }
        let step = match &mut self.phase {
            Phase::Admitting => self.step_admission(None, around, timers, actions),
            &mut Phase::Committed { epoch } => self.step_admission(Some(epoch), around, timers, actions),
            Phase::Writing(lease) if lease.is_diverted(around.situation) => Err(around.situation.not_ready()),
            Phase::Writing(_) => self.request.check_deadline(timers).map(|()| SubmissionStep::Wait),
            Phase::Proving(_) => self.step_proof(around.situation, timers, actions),
            Phase::Confirming(lease, press) => {
                match press.confirm((&self.request, lease), around.situation, around.has_met_a_dialog, timers) {
                    Finding::Wait => Ok(SubmissionStep::Wait),
                    Finding::Taken(taken) => Ok(SubmissionStep::Accepted(taken)),
                    Finding::Press(purpose, key) => Ok(SubmissionStep::Press(purpose, key)),
                    Finding::Unknown(error) => Ok(SubmissionStep::LeaveInDoubt(error)),
                    Finding::OutOfSight(error) => Ok(SubmissionStep::LoseSight(error)),
                    Finding::Kept(error) => {
                        self.enter(Phase::Proving);
                        Err(error)
                    }
                }
            }
            Phase::Staged { expires, .. } if timers.reached(*expires) => {
                Err(Error::Expired { delivery: Delivery::NotWritten })
            }
            Phase::Committing { .. } | Phase::Staged { .. } | Phase::Withdrawing(..) => Ok(SubmissionStep::Wait),
        };
        step.unwrap_or_else(SubmissionStep::Fail)
    }

    /// `admitted_at` is the epoch of the admission, once that and the host's commit are done.
    fn step_admission(
        &mut self,
        admitted_at: Option<u64>,
        around: &Context,
        timers: &mut Timers,
        actions: &mut Actions,
    ) -> Result<SubmissionStep> {
        let situation = around.situation;
        self.request.check_deadline(timers)?;
        situation.fence.check_owner(self.request.foreground)?;
        admitted_at.map_or(Ok(()), |epoch| situation.fence.check_epoch(epoch))?;
        if around.cleanup.is_pending() {
            return match std::mem::replace(&mut self.has_retried_cleanup, true) {
                false => Ok(SubmissionStep::RetryCleanup),
                true if around.cleanup.is_running() => Ok(SubmissionStep::Wait),
                true => Err(Error::InputIsolationRequired {}),
            };
        }
        if admitted_at.is_none() && !self.obtain_consent(Question::Admit, actions) {
            return Ok(SubmissionStep::Wait);
        }
        let Some(lease) = admit(&self.request, situation, around.are_other_keys_due, timers)? else {
            return Ok(SubmissionStep::Wait);
        };
        if admitted_at.is_none() {
            (self.phase, self.consent) = (Phase::Committed { epoch: lease.epoch }, Consent::Due);
            if self.request.hooks.commit {
                self.phase = Phase::Committing { epoch: lease.epoch, since: situation.seen.now.at };
                actions.push(Action::Tell(self.op, Note::Ask(Question::Commit)));
                return Ok(SubmissionStep::Wait);
            }
        }
        if self.is_blind && !self.obtain_consent(Question::Enter, actions) {
            return Ok(SubmissionStep::Wait);
        }
        let plan = lease.plan.clone();
        self.phase = Phase::Writing(lease);
        Ok(SubmissionStep::WriteText(plan))
    }

    fn step_proof(
        &mut self,
        situation: &Situation,
        timers: &mut Timers,
        actions: &mut Actions,
    ) -> Result<SubmissionStep> {
        let Phase::Proving(lease) = &mut self.phase else { return Ok(SubmissionStep::Wait) };
        // The submission may have been stopped while the key that undoes a swallowed Enter was on its way out.
        lease.stopped_by.take().map_or(Ok(()), Err)?;
        situation.fence.check_epoch(lease.epoch)?;
        self.request.check_deadline(timers)?;
        let key = lease.plan.submit_key(situation.seen.submit_key());
        Ok(match allows_enter(lease, situation, timers)? && self.obtain_consent(Question::Enter, actions) {
            false => SubmissionStep::Wait,
            true if self.request.kind == Kind::Stage => SubmissionStep::Stage,
            true => SubmissionStep::Press(Purpose::Enter, key),
        })
    }

    /// Asks the host `question` if that is due, and says whether it has agreed.
    fn obtain_consent(&mut self, question: Question, actions: &mut Actions) -> bool {
        let is_wanted = if question == Question::Admit { self.request.hooks.admit } else { self.request.hooks.enter };
        if is_wanted && self.consent == Consent::Due {
            self.consent = Consent::Asked;
            actions.push(Action::Tell(self.op, Note::Ask(question)));
        }
        !is_wanted || self.consent == Consent::Given
    }

    pub fn hook_agreed(&mut self, now: Instant) {
        if let Phase::Committing { epoch, since } = self.phase {
            self.request.deadline = later(self.request.deadline, now - since);
            self.phase = Phase::Committed { epoch };
        } else if self.consent == Consent::Asked {
            self.consent = Consent::Given;
        }
    }

    /// The terminal took no byte of the text. The screen may change before it does, so everything is checked again.
    pub fn text_blocked(&mut self) {
        self.enter(|lease| Phase::Committed { epoch: lease.epoch });
    }

    /// The text's first byte has moved the epoch to `epoch`, which is the submission's own doing.
    pub fn text_began(&mut self, epoch: u64) {
        self.lease_mut().into_iter().for_each(|lease| lease.epoch = epoch);
    }

    pub fn text_sent(&mut self) {
        self.enter(Phase::Proving);
        self.consent = Consent::Due;
    }

    /// Gives the Enter as the turn tracker knows it, and whether it is a second one for the same text.
    pub fn enter_sent(&mut self, situation: &Situation) -> (Entry, bool) {
        let press = Press::new(&self.request, self.lease().map(|lease| &lease.plan), situation);
        let pressed = (press.entry(), self.lease().is_some_and(|lease| lease.presses > 0));
        self.enter(|lease| Phase::Confirming(Lease { presses: lease.presses + 1, ..lease }, press));
        self.consent = Consent::Due;
        self.request.deadline = self.request.deadline.max(situation.seen.now.at + LEAST_PATIENCE);
        pressed
    }

    /// The probe key, or the key that undoes it or a swallowed Enter, is out.
    pub fn confirming_key_sent(&mut self, purpose: Purpose) {
        match &mut self.phase {
            Phase::Confirming(_, press) if purpose == Purpose::Probe => press.note_probe(),
            Phase::Confirming(_, press) => {
                self.swallowed = Some(press.clone());
                self.enter(Phase::Proving);
            }
            _ => {}
        }
    }

    pub fn note_erasure(&mut self) {
        self.lease_mut().into_iter().for_each(|lease| lease.is_erased = true);
    }

    pub fn share_lease(&mut self) {
        self.lease_mut().into_iter().for_each(|lease| lease.is_shared = true);
    }

    pub fn rest_staged(&mut self, id: StageId, situation: &Situation, actions: &mut Actions) {
        let (owner, fence) = (situation.fence.owner().map(String::from), situation.fence.get());
        let receipt = StageReceipt { id, sha256: self.request.sha256, owner, fence };
        actions.push(Action::Tell(self.op, Note::Staged(receipt.clone())));
        let expires = later(situation.seen.now.at, situation.seen.limits.stage_lifetime);
        self.enter(|lease| Phase::Staged { lease, receipt, expires });
    }

    /// Takes the lease again, to prove the staged text once more and press Enter.
    pub fn resume_staged(&mut self, deadline: Instant) {
        (self.request.kind, self.request.deadline, self.consent) = (Kind::Guarded, deadline, Consent::Due);
        self.enter(Phase::Proving);
    }

    pub fn bring_deadline_forward(&mut self, deadline: Instant) {
        self.request.deadline = self.request.deadline.min(deadline);
    }

    /// Stops the submission short of any further text or Enter, and takes what is left of its text out of `outbox`.
    pub fn stop(&mut self, error: Error, outbox: &mut Outbox, is_headless: bool) -> Stopped {
        let leftover = match &mut self.phase {
            Phase::Confirming(lease, _) | Phase::Withdrawing(lease, _) => {
                lease.stopped_by.get_or_insert(error);
                return Stopped::Pending;
            }
            Phase::Writing(lease) => match outbox.take_text() {
                0 => return Stopped::Failed(error),
                _ if is_headless => Leftover::in_pipe(),
                written => {
                    let (closing, part) = lease.plan.cut(written);
                    outbox.owe_closing(closing);
                    Leftover::part_of_a_text(part, written, lease.foreground)
                }
            },
            Phase::Proving(lease) | Phase::Staged { lease, .. } => lease.leftover(),
            Phase::Admitting | Phase::Committing { .. } | Phase::Committed { .. } => return Stopped::Failed(error),
        };
        self.enter(|lease| Phase::Withdrawing(lease, error));
        Stopped::Withdraw(leftover)
    }
}
