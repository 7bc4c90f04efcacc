//! Routes the end and the restart of a runtime, and changes of its owner and profile, to each machine.

use std::sync::Arc;
use std::time::Instant;

use super::{Core, Setup};
use crate::fence::protocol::Action;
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

    /// Whether the program is gone, so that another may be started.
    pub fn is_gone(&self) -> bool {
        self.situation.life.is_gone()
    }

    /// Whether [`Action::EndProgram`] should leave a program that has a holder running, for the next host.
    pub fn spares_a_held_program(&self) -> bool {
        self.situation.life.is_closing() && self.exit_status().is_none()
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
            self.change_setting(Error::Preempted { delivery: Delivery::NotWritten });
            self.actions.emit(Event::OwnerChanged(owner));
        }
        Ok(())
    }

    /// Refused while the old profile is still needed to account for a submission's text.
    pub fn set_profile(&mut self, now: Instant, runtime: RuntimeId, profile: Profile) -> Result<()> {
        self.check_runtime(now, runtime)?;
        if self.slot.current().is_some_and(|submission| submission.has_text_out()) {
            return Err(Error::SubmissionInProgress {});
        }
        self.situation.change_profile(profile, self.may_read_transcript);
        self.caret.forget_findings();
        self.change_setting(Error::StaleFence { delivery: Delivery::NotWritten });
        Ok(())
    }

    /// Voids every fence. What was admitted under the old setting fails with `error`.
    pub(super) fn change_setting(&mut self, error: Error) {
        self.situation.fence.move_setting();
        self.void_stage();
        if self.slot.current().is_some_and(|submission| submission.is_admitted()) {
            self.fail_submission(error.clone());
        }
        self.fail_unwritten_answer(error);
        self.timers.step_again();
    }

    /// Begins to end the runtime: `reason` is what its calls are told. [`Action::EndProgram`] follows once no
    /// submission's text is left to account for.
    pub fn wind_down(&mut self, now: Instant, reason: Error) {
        self.set_time(now);
        if self.situation.life.wind_down(&reason) {
            self.fail_pending_calls(&reason);
            self.fail_submissions(&reason);
            self.hurry_submission(reason);
            self.timers.step_again();
        }
    }

    fn fail_pending_calls(&mut self, reason: &Error) {
        self.drop_all_input(reason);
        self.queue.fail_all(reason, &mut self.actions);
        self.fail_interrupts(reason);
        self.fail_answer(reason.clone());
    }

    pub(super) fn step_lifecycle(&mut self) {
        if self.situation.life.is_winding_down() && !self.slot.is_taken() && !self.is_leased() {
            self.end_program();
            self.forget_input();
        }
    }

    fn end_program(&mut self) {
        if self.situation.life.stop_writing() {
            self.actions.push(Action::EndProgram);
        }
    }

    fn forget_input(&mut self) {
        self.situation.outbox.clear();
        self.answers.clear();
        (self.cleanup, self.caret) = Default::default();
    }

    /// The program has exited, and its last output has been observed.
    pub(super) fn exited(&mut self, exit: ExitStatus) {
        let Some(reason) = self.situation.life.note_exit(exit) else { return };
        self.end_program();
        self.dialogs.close(&reason, &mut self.actions);
        self.fail_pending_calls(&reason);
        self.abandon_submissions(&reason);
        self.forget_input();
        let situation = &mut self.situation;
        situation.turns.end_by_exit(&situation.seen, exit, situation.life.is_input_closed());
        self.route_turn_events();
        self.publish_state();
        self.actions.emit(Event::Exited(exit));
        self.timers.step_again();
    }

    /// An [`Action::EndProgram`] is done: the program is reaped with `exit`, or, with `None`, left to its holder.
    pub fn reaped(&mut self, now: Instant, exit: Option<ExitStatus>) {
        self.set_time(now);
        exit.into_iter().for_each(|exit| self.exited(exit));
        self.situation.life.note_gone();
        self.timers.step_again();
    }

    /// Starts afresh with a new runtime. Only the owner, and the numbering of calls, carry over.
    pub fn restart(&mut self, now: Instant, handle: SessionHandle, seed: u64, profile: Profile) {
        debug_assert!(self.is_gone());
        self.fail_watches(now, &Error::StaleRuntime { delivery: Delivery::NotWritten });
        let setup = Setup {
            runtime: handle.runtime(),
            seed,
            profile,
            size: self.size(),
            headless: self.situation.seen.is_headless,
            adopted: false,
            reads_transcript: self.may_read_transcript,
            policy: self.dialogs.policy().clone(),
            limits: Arc::clone(&self.situation.seen.limits),
        };
        let fresh = Self::with_owner(now, setup, self.situation.fence.owner().map(String::from));
        self.actions = std::mem::replace(self, fresh).actions;
        self.actions.emit(Event::Restarted(handle));
        self.actions.emit(self.state_event());
    }
}
