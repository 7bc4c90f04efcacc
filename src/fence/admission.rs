//! Steps 2 to 4 of a submission: admit it, let the host commit, check again and write the text.

use std::sync::Arc;

use super::outbox::{Chunk, Sender};
use super::submission::{Consent, Lease, Phase, Submission};
use super::{Action, Core, Kind, Note, Outcome, Question, WhenBusy};
use crate::profile::{Activity, Plan};
use crate::transport::Health;
use crate::{Delivery, Error, Result, RunState, Unproven};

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
        self.fence.check(submission.request.fence)?;
        self.seen.check_no_direct_client()?;
        let steering = match self.verdict(submission)? {
            Verdict::Go => false,
            Verdict::Steer => true,
            Verdict::Soon => return Ok(None),
            Verdict::Busy if submission.request.when_busy == WhenBusy::Wait => return Ok(None),
            Verdict::Busy => return Err(self.not_ready()),
        };
        // A paste that a write left open holds a draft that no screen shows.
        let in_paste = self.seen.terminal.modes.bracketed_paste && self.settling.has_open_paste();
        if in_paste || self.seen.composer().is_some_and(|composer| !composer.text.is_empty()) {
            return Err(Error::ComposerNotEmpty { delivery: Delivery::NotWritten });
        }
        let plan = self.plan(submission)?;

        if admitting {
            submission.epoch = Some(self.fence.epoch());
            submission.consent = Consent::Due;
            submission.phase = Phase::Committed;
            if submission.request.hooks.commit {
                submission.phase = Phase::Committing { since: self.seen.now.at };
                self.actions.push(Action::Tell(submission.op, Note::Ask(Question::Commit)));
                return Ok(None);
            }
        }
        if self.is_blind(submission) && !self.has_consent(submission, Question::Enter) {
            return Ok(None);
        }
        if self.seen.is_headless {
            self.actions.push(Action::BeginPipeTurn);
        }
        self.outbox.chunks.push_back(Chunk::new(Sender::Text(plan.clone()), Vec::new()));
        let (before, foreground) = (Arc::clone(&self.seen.reading), self.seen.terminal.tty.foreground);
        let (shared, astray) = (false, false);
        submission.lease = Some(Lease { plan, before, foreground, steering, proof: None, presses: 0, shared, astray });
        submission.phase = Phase::Writing;
        Ok(None)
    }

    pub(super) fn check_epoch(&self, submission: &Submission) -> Result<()> {
        match submission.epoch {
            Some(epoch) if epoch != self.fence.epoch() => Err(Error::Preempted { delivery: Delivery::NotWritten }),
            _ => Ok(()),
        }
    }

    fn is_free_of_old_text(&mut self, submission: &mut Submission) -> Result<bool> {
        if self.cleanup.is_some() && !std::mem::replace(&mut submission.tried_cleanup, true) {
            self.retry_cleanup();
        }
        match &self.cleanup {
            None => Ok(true),
            Some(cleanup) if cleanup.is_running() => Ok(false),
            Some(_) => Err(Error::InputIsolationRequired {}),
        }
    }

    fn verdict(&mut self, submission: &Submission) -> Result<Verdict> {
        let request = &submission.request;
        if self.seen.health == Health::ProbeFailed {
            return Ok(Verdict::Busy);
        }
        if self.seen.is_headless {
            let ready = self.takes_a_frame();
            return Ok(if !ready {
                Verdict::Busy
            } else if self.may_press() {
                Verdict::Go
            } else {
                Verdict::Soon
            });
        }
        if !request.foreground && self.refuses_work() {
            return Err(self.not_ready());
        }
        let (screen, activity) = (self.seen.reading.activity, self.state.activity());
        if request.kind == Kind::Unproven && screen == Activity::Unknown && !matches!(activity, Activity::Waiting(_)) {
            return Ok(if self.may_press() && self.keys_settled() { Verdict::Go } else { Verdict::Soon });
        }
        let steers =
            request.when_busy == WhenBusy::Steer && self.seen.drive_settings().steer && request.kind != Kind::Unproven;
        // A busy sign outlasts an end that the file has told of, by a moment.
        let working = activity.is_busy() || (screen.is_busy() && !self.turns.awaits_the_screen());
        let verdict = match activity {
            Activity::Waiting(_) => return Ok(Verdict::Busy),
            _ if self.state.get() == RunState::Starting => return Ok(Verdict::Busy),
            _ if working && !steers => return Ok(Verdict::Busy),
            // Possibly a torn frame.
            _ if self.seen.composer().is_none() || screen == Activity::Unknown => {
                return Ok(if self.screen_has_lasted() { Verdict::Busy } else { Verdict::Soon });
            }
            _ if working => Verdict::Steer,
            _ if self.is_turn_in_doubt() => return Ok(Verdict::Busy),
            _ if !self.turns.is_between_turns() => return Ok(Verdict::Soon),
            _ => Verdict::Go,
        };
        let calm = !self.interrupts.is_active() && !self.dialogs.is_answering();
        Ok(if calm && self.may_press() && self.keys_settled() { verdict } else { Verdict::Soon })
    }

    fn plan(&self, submission: &Submission) -> Result<Plan> {
        let prompt = &submission.request.prompt;
        if self.seen.is_headless {
            Plan::framed(prompt, &self.seen.profile)
        } else if submission.request.kind == Kind::Unproven {
            Plan::unproven(prompt, &self.seen.profile, &self.seen.terminal)
        } else {
            Plan::new(prompt, &self.seen.profile, &self.seen.terminal)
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
        self.fence.move_epoch();
        self.turns.text_began();
        self.input_log.note_input(self.seen.now.wall);
        if let Some(submission) = &mut self.submission {
            // A key that arrived during a blind write has moved it already, and may.
            submission.epoch = Some(self.fence.epoch());
        }
    }

    pub(super) fn text_sent(&mut self) {
        let Some(submission) = &mut self.submission else { return };
        submission.phase = Phase::Proving;
        submission.consent = Consent::Due;
        if submission.request.kind == Kind::Unproven {
            let sent = Unproven { sha256: submission.request.sha256, written_at: self.seen.now.wall };
            self.last_submit = Some(self.seen.now.wall);
            // If the program keeps the text, the next submission must see that first.
            self.key_written(crate::screen::InputKind::Text);
            self.close_one_shot_input();
            self.end_submission(Ok(Outcome::Unproven(sent)));
        } else if self.seen.is_headless {
            self.enter_sent();
        } else {
            self.settling.expect_echo(self.seen.now.at);
        }
    }
}
