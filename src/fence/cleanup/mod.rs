//! Withdrawal and isolation: tries at removing text that no submission is going to send, and the time between them.

mod leftover;

use std::time::Instant;

use leftover::Progress;
pub use leftover::{Leftover, is_in_composer};

use super::actions::Actions;
use super::observation::Observation;
use super::protocol::Op;
use super::situation::Situation;
use super::timers::{Timers, later};
use crate::{Delivery, Error, Event, Key, Result};

#[derive(Clone, Copy)]
enum Attempt {
    /// The clean-up has the lease.
    Running { deadline: Instant },
    /// A dialog stopped the try, which goes on by itself when the composer is back.
    PausedAtDialog,
    /// A write or a submission starts the next try.
    Isolated,
}

pub enum CleanupStep {
    Wait,
    Erase(Vec<Key>),
    Gone,
    /// Begin another try.
    Resume,
    /// End the try, as a dialog has opened.
    Pause,
    /// End the try, with the text still unaccounted for.
    GiveUp,
}

struct Job {
    leftover: Leftover,
    attempt: Attempt,
    /// Whether hosts have been told that input is isolated.
    is_announced: bool,
    /// The `clear_composer` call that waits for the try.
    caller: Option<Op>,
}

#[derive(Default)]
pub struct Cleanup(Option<Job>);

impl Cleanup {
    /// Whether text may be left in the composer.
    pub fn is_pending(&self) -> bool {
        self.0.is_some()
    }

    pub fn is_running(&self) -> bool {
        matches!(self.0, Some(Job { attempt: Attempt::Running { .. }, .. }))
    }

    pub fn is_announced(&self) -> bool {
        self.0.as_ref().is_some_and(|job| job.is_announced)
    }

    pub fn leftover(&self) -> Option<&Leftover> {
        self.0.as_ref().map(|job| &job.leftover)
    }

    pub fn leftover_mut(&mut self) -> Option<&mut Leftover> {
        self.0.as_mut().map(|job| &mut job.leftover)
    }

    /// Whether `clear_composer` is erasing a draft, rather than the library its own text.
    pub fn is_asked_for(&self) -> bool {
        self.0.as_ref().is_some_and(|job| job.caller.is_some())
    }

    /// Takes on `leftover`, with no try running yet.
    pub fn take_on(&mut self, leftover: Leftover) {
        self.0 = Some(Job { leftover, attempt: Attempt::Isolated, is_announced: false, caller: None });
    }

    /// Takes on whatever the composer holds, for the `clear_composer` call `op`.
    pub fn take_on_everything(&mut self, op: Op, situation: &Situation) -> Result<()> {
        let (seen, everything) = (&situation.seen, Leftover::everything(situation.seen.foreground()));
        if seen.composer().is_none() && seen.reading.discard.is_empty() && !self.is_announced() {
            return Err(situation.not_ready());
        }
        match &mut self.0 {
            // Erasing cannot take back an Enter that is still on its way, nor text that has yet to show.
            Some(job) if job.leftover.is_entered() || seen.composer_is_empty() => {}
            Some(job) => job.leftover = everything,
            None => self.take_on(everything),
        }
        self.0.iter_mut().for_each(|job| job.caller = Some(op));
        Ok(())
    }

    /// At a dialog there is nothing to try but to close an open paste.
    pub fn may_retry(&self, situation: &Situation) -> bool {
        self.is_pending() && !self.is_running() && (!situation.may_hide_a_composer() || situation.outbox.owes_closing())
    }

    pub fn begin_attempt(&mut self, seen: &Observation) {
        let Some(job) = &mut self.0 else { return };
        job.attempt = Attempt::Running { deadline: later(seen.now.at, seen.limits.withdrawal_timeout) };
        job.leftover.begin_attempt();
    }

    /// While it `is_probing`, an unproven line may yet be shown to be empty.
    pub fn step(
        &mut self,
        situation: &Situation,
        is_probing: bool,
        timers: &mut Timers,
        actions: &mut Actions,
    ) -> CleanupStep {
        let Some(job) = &mut self.0 else { return CleanupStep::Wait };
        let is_hidden = situation.may_hide_a_composer();
        match (job.leftover.step(situation, is_probing, timers), job.attempt) {
            (Progress::Gone, _) => CleanupStep::Gone,
            (_, Attempt::Running { .. }) if is_hidden => CleanupStep::Pause,
            (Progress::Hopeless, Attempt::Running { .. }) => CleanupStep::GiveUp,
            (_, Attempt::Running { deadline }) if timers.reached(deadline) => CleanupStep::GiveUp,
            (Progress::Erase(keys, erasure), Attempt::Running { .. }) => {
                job.leftover.note_erasure(erasure);
                CleanupStep::Erase(keys)
            }
            (_, Attempt::PausedAtDialog) if !is_hidden && situation.seen.composer().is_some() => CleanupStep::Resume,
            (Progress::Hopeless, _) => {
                self.announce(situation, actions);
                CleanupStep::Wait
            }
            _ => CleanupStep::Wait,
        }
    }

    /// Ends the running try with the text still unaccounted for, which isolates the input.
    pub fn end_attempt(&mut self, resumes_after_dialog: bool, situation: &Situation, actions: &mut Actions) {
        let Some(job) = &mut self.0 else { return };
        job.attempt = if resumes_after_dialog { Attempt::PausedAtDialog } else { Attempt::Isolated };
        job.leftover.end_attempt();
        match job.caller.take() {
            Some(op) if job.is_announced => actions.finish(op, Err(Error::InputIsolationRequired {})),
            Some(op) => {
                // A draft that would not go is still the person's, so their keys are not kept from it.
                actions.finish(op, Err(Error::timed_out().after(Delivery::Stranded)));
                self.0 = None;
            }
            None => self.announce(situation, actions),
        }
    }

    pub fn announce(&mut self, situation: &Situation, actions: &mut Actions) {
        let is_news = self.0.as_mut().is_some_and(|job| !std::mem::replace(&mut job.is_announced, true));
        if is_news && situation.life.may_be_written_to() {
            actions.emit(Event::Isolated(true));
        }
    }

    /// The text is gone, or is a person's from now on. Gives the `clear_composer` call that waits to hear.
    pub fn end(&mut self, actions: &mut Actions) -> Option<Op> {
        let job = self.0.take()?;
        if job.is_announced {
            actions.emit(Event::Isolated(false));
        }
        job.caller
    }
}
