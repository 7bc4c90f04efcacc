//! The start and end of a runtime, and changes of its owner and profile.

use std::time::Instant;

use super::{Action, Core, Setup};
use crate::profile::EndRule;
use crate::{Delivery, Error, Event, ExitStatus, Profile, Result, RuntimeId, SessionHandle};

impl Core {
    /// The look-up that comes before any other refusal.
    pub fn check_runtime(&mut self, now: Instant, runtime: RuntimeId) -> Result<()> {
        self.set_time(now);
        if self.situation.life.is_closing() {
            return Err(Error::Closing { delivery: Delivery::NotWritten });
        }
        self.situation.fence.check_runtime(runtime)
    }

    pub(super) fn check_live(&mut self, now: Instant, runtime: RuntimeId) -> Result<()> {
        self.check_runtime(now, runtime)?;
        self.situation.check_running()
    }

    /// Whether the program may still be written to.
    pub fn is_running(&self) -> bool {
        self.situation.life.may_be_written_to()
    }

    pub(super) fn is_stopping(&self) -> bool {
        self.situation.life.is_winding_down()
    }

    pub fn is_closing(&self) -> bool {
        self.situation.life.is_closing()
    }

    /// Whether [`Action::EndProgram`] should leave a program that has a holder running, for the next host.
    pub fn spares_a_held_program(&self) -> bool {
        self.is_closing() && self.situation.life.exit().is_none()
    }

    pub fn exit_status(&self) -> Option<ExitStatus> {
        self.situation.life.exit()
    }

    /// What calls are told because the runtime is ending or has ended.
    pub fn refusal(&self) -> Option<Error> {
        self.situation.life.refusal()
    }

    pub fn set_owner(&mut self, now: Instant, runtime: RuntimeId, owner: Option<String>) -> Result<()> {
        self.check_runtime(now, runtime)?;
        if self.situation.fence.set_owner(owner.clone())? {
            self.change_setting(&Error::Preempted { delivery: Delivery::NotWritten });
            self.actions.emit(Event::OwnerChanged(owner));
        }
        Ok(())
    }

    /// Refused while the old profile is still needed to account for text.
    pub fn set_profile(&mut self, now: Instant, runtime: RuntimeId, profile: Profile) -> Result<()> {
        self.check_runtime(now, runtime)?;
        if self.slot.current().is_some_and(|submission| submission.has_text_out()) {
            return Err(Error::SubmissionInProgress {});
        }
        let has_inferred = self.situation.seen.drive_settings().end_rule == EndRule::Infer;
        self.situation.seen.change_profile(profile);
        // On pipes nothing shows the end of a turn a second time.
        if !self.situation.seen.is_headless {
            self.situation.reports = super::report::Reports::default();
            self.situation.history.forget_activity(now);
            self.situation
                .turns
                .change_profile(self.may_read_transcript && self.situation.seen.profile.transcript_file().is_some());
            if has_inferred {
                self.situation.turns.take_for_a_command();
            }
        }
        self.change_setting(&Error::StaleFence { delivery: Delivery::NotWritten });
        Ok(())
    }

    fn change_setting(&mut self, error: &Error) {
        self.situation.fence.move_setting();
        self.void_stage();
        if self.slot.current().is_some_and(|submission| submission.is_admitted()) {
            self.fail_submission(error.clone());
        }
        if !self.dialogs.is_answered() {
            self.fail_answer(error.clone());
        }
        self.timers.step_again();
    }

    /// Begins to end the runtime: `reason` is what its calls are told. [`Action::EndProgram`] follows once no
    /// submission's text is left to account for.
    pub fn wind_down(&mut self, now: Instant, reason: Error) {
        self.set_time(now);
        if !self.situation.life.wind_down(&reason) {
            return;
        }
        self.drop_pending(&reason);
        self.fail_submissions(&reason);
        self.hurry_submission(reason);
        self.timers.step_again();
    }

    fn drop_pending(&mut self, reason: &Error) {
        self.drop_all_input(reason);
        self.queue.fail_all(reason, &mut self.actions);
        self.fail_interrupts(reason);
        if self.situation.life.exit().is_some() {
            self.dialogs.close(reason, &mut self.actions);
        }
        self.fail_answer(reason.clone());
    }

    pub(super) fn step_lifecycle(&mut self) {
        if self.is_stopping() && !self.slot.is_taken() && !self.cleanup.is_running() {
            self.end_program();
        }
    }

    fn end_program(&mut self) {
        if self.situation.life.stop_writing() {
            self.actions.push(Action::EndProgram);
        }
        self.situation.outbox.clear();
        self.answers.clear();
        self.cleanup = Default::default();
    }

    /// The program has exited, and its last output has been observed.
    pub(super) fn exited(&mut self, exit: ExitStatus) {
        let Some(reason) = self.situation.life.note_exit(exit) else { return };
        if self.situation.life.stop_writing() {
            self.actions.push(Action::EndProgram);
        }
        self.drop_pending(&reason);
        self.abandon_submissions(&reason);
        self.end_program();
        self.situation.turns.end_by_exit(&self.situation.seen, exit, self.situation.life.is_input_closed());
        self.route_turn_events();
        self.publish_state();
        self.actions.emit(Event::Exited(exit));
        self.timers.step_again();
    }

    /// An [`Action::EndProgram`] is done: the program is reaped with `exit`, or, with `None`, left to its holder.
    pub fn reaped(&mut self, now: Instant, exit: Option<ExitStatus>) {
        self.set_time(now);
        if let Some(exit) = exit {
            self.exited(exit);
        }
        self.situation.life.note_gone();
        self.timers.step_again();
    }

    /// Whether the program is gone, so that another may be started.
    pub fn is_gone(&self) -> bool {
        self.situation.life.is_gone()
    }

    /// Starts afresh with a new runtime. Only the owner, and the numbering of calls, carry over.
    pub fn restart(&mut self, now: Instant, handle: SessionHandle, seed: u64) {
        debug_assert!(self.is_gone());
        self.fail_watches(now, &Error::StaleRuntime { delivery: Delivery::NotWritten });
        let setup = Setup {
            runtime: handle.runtime(),
            seed,
            profile: self.situation.seen.profile.clone(),
            size: self.situation.seen.terminal.size,
            headless: self.situation.seen.is_headless,
            adopted: false,
            reads_transcript: self.may_read_transcript,
            rules: self.dialogs.rules().to_vec(),
            limits: std::sync::Arc::clone(&self.situation.seen.limits),
        };
        let old = std::mem::replace(self, Self::new(now, setup));
        self.situation.fence = super::epoch::CurrentFence::new(
            handle.runtime(),
            seed >> 12,
            old.situation.fence.owner().map(String::from),
        );
        self.actions = old.actions;
        self.actions.emit(Event::Restarted(handle));
        self.actions.emit(self.state_event());
    }
}
