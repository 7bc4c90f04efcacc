//! Steps 2 to 4 of a submission: admit it, let the host commit, check again and write the text.

use std::sync::Arc;

use super::input::outbox::Sender;
use super::submission::{Consent, Lease, Phase, Submission};
use super::{Action, Core, Kind, Note, Outcome, Question, WhenBusy};
use crate::profile::{Activity, Plan};
use crate::{Delivery, Error, Result, Unproven};

/// What the program's state means for a submission.
enum Verdict {
    Go,
    Steer,
    /// The screen is about to say.
    Soon,
    /// It is not idle.
    Busy,
}

impl Core {
    pub(super) fn step_admission(&mut self, submission: &mut Submission) -> Result<Option<Outcome>> {
        let admitting = matches!(submission.phase, Phase::Admitting);
        self.check_deadline(submission)?;
        self.check_owner(&submission.request)?;
        self.check_epoch(submission)?;
        if !self.is_free_of_old_text(submission)? || (admitting && !self.has_consent(submission, Question::Admit)) {
            return Ok(None);
        }
        self.situation.fence.check(submission.request.fence)?;
        self.situation.seen.check_no_direct_client()?;
        let steering = match self.verdict(submission)? {
            Verdict::Go => false,
            Verdict::Steer => true,
            Verdict::Soon => return Ok(None),
            Verdict::Busy if submission.request.when_busy == WhenBusy::Wait => return Ok(None),
            Verdict::Busy => return Err(self.situation.not_ready()),
        };
        let plan = self.plan(submission)?;

        if admitting {
            submission.epoch = Some(self.situation.fence.epoch());
            submission.consent = Consent::Due;
            submission.phase = Phase::Committed;
            if submission.request.hooks.commit {
                submission.phase = Phase::Committing { since: self.situation.seen.now.at };
                self.actions.push(Action::Tell(submission.op, Note::Ask(Question::Commit)));
                return Ok(None);
            }
        }
        if self.is_blind(submission) && !self.has_consent(submission, Question::Enter) {
            return Ok(None);
        }
        if self.situation.seen.is_headless {
            self.actions.push(Action::BeginPipeTurn);
        }
        self.situation.outbox.push(Sender::Text(plan.clone()), Vec::new());
        let (before, foreground) =
            (Arc::clone(&self.situation.seen.reading), self.situation.seen.terminal.tty.foreground);
        let (shared, astray) = (false, false);
        submission.lease = Some(Lease { plan, before, foreground, steering, proof: None, presses: 0, shared, astray });
        submission.phase = Phase::Writing;
        Ok(None)
    }

    pub(super) fn check_epoch(&self, submission: &Submission) -> Result<()> {
        match submission.epoch {
            Some(epoch) if epoch != self.situation.fence.epoch() => {
                Err(Error::Preempted { delivery: Delivery::NotWritten })
            }
            _ => Ok(()),
        }
    }

    fn is_free_of_old_text(&mut self, submission: &mut Submission) -> Result<bool> {
        if self.cleanup.is_pending() && !std::mem::replace(&mut submission.tried_cleanup, true) {
            self.retry_cleanup();
        }
        if self.cleanup.is_pending() && !self.cleanup.is_running() {
            Err(Error::InputIsolationRequired {})
        } else {
            Ok(!self.cleanup.is_pending())
        }
    }

    fn verdict(&mut self, submission: &Submission) -> Result<Verdict> {
        use super::readiness::{Blocker, Despite, readiness};
        let (request, situation, timers) = (&submission.request, &self.situation, &mut self.timers);
        let despite = Despite {
            refusal: request.foreground || situation.seen.is_headless || situation.may_try_despite_limit(timers),
            work: request.when_busy == WhenBusy::Steer
                && situation.seen.drive_settings().steer
                && request.kind != Kind::Unproven,
            unknown_screen: request.kind == Kind::Unproven,
        };
        let ready = readiness(situation, false, despite);
        match ready {
            Err(Blocker::RefusesWork) => return Err(situation.not_ready()),
            Err(Blocker::UnknownScreen) if !situation.screen_has_lasted(timers) => return Ok(Verdict::Soon),
            Err(Blocker::TurnAtHand | Blocker::UncheckedClient) => return Ok(Verdict::Soon),
            Ok(()) | Err(Blocker::Draft) => {}
            Err(_) => return Ok(Verdict::Busy),
        }
        let is_unseen = situation.seen.reading.activity == Activity::Unknown;
        let calm = is_unseen || (!self.interrupts.is_active() && !self.dialogs.is_answering());
        if !(calm && situation.may_press() && (situation.seen.is_headless || situation.keys_have_settled(timers))) {
            return Ok(Verdict::Soon);
        }
        ready.map_err(|_| Error::ComposerNotEmpty { delivery: Delivery::NotWritten })?;
        Ok(if despite.work && !is_unseen && situation.shows_work() { Verdict::Steer } else { Verdict::Go })
    }

    fn plan(&self, submission: &Submission) -> Result<Plan> {
        let prompt = &submission.request.prompt;
        if self.situation.seen.is_headless {
            Plan::framed(prompt, &self.situation.seen.profile)
        } else if submission.request.kind == Kind::Unproven {
            Plan::unproven(prompt, &self.situation.seen.profile, &self.situation.seen.terminal)
        } else {
            Plan::new(prompt, &self.situation.seen.profile, &self.situation.seen.terminal)
        }
    }

    /// No byte went out, and the screen may change before one can: everything is checked again.
    pub(super) fn text_blocked(&mut self) {
        if let Some(submission) = &mut self.submission {
            (submission.phase, submission.lease) = (Phase::Committed, None);
        }
    }

    /// The first byte moves the epoch for everyone else.
    pub(super) fn text_began(&mut self) {
        self.situation.fence.move_epoch();
        self.situation.turns.text_began();
        self.input_log.note_input(self.situation.seen.now.wall);
        if let Some(submission) = &mut self.submission {
            // A key that arrived during a blind write has moved it already, and may.
            submission.epoch = Some(self.situation.fence.epoch());
        }
    }

    pub(super) fn text_sent(&mut self) {
        let Some(submission) = &mut self.submission else { return };
        submission.phase = Phase::Proving;
        submission.consent = Consent::Due;
        if submission.request.kind == Kind::Unproven {
            let sent = Unproven { sha256: submission.request.sha256, written_at: self.situation.seen.now.wall };
            self.last_submit = Some(self.situation.seen.now.wall);
            // If the program keeps the text, the next submission must see that first.
            self.key_written(crate::screen::InputKind::Text);
            self.close_one_shot_input();
            self.end_submission(Ok(Outcome::Unproven(sent)));
        } else if self.situation.seen.is_headless {
            self.enter_sent();
        } else {
            self.situation.settling.expect_echo(self.situation.seen.now.at);
        }
    }
}
