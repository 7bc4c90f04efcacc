//! Calls that steer a session: interrupts, isolation, ownership and reports.

use std::time::Duration;

use super::builder::SessionManager;
use super::executor::block_on;
use super::hooks;
use super::shared::Shared;
use super::slot::{Capture, unexpected};
use crate::fence::Outcome;
use crate::{Fence, Interrupted, Profile, Result, SessionHandle, Status, TurnId};

impl Shared {
    pub(super) async fn interrupt(
        &self,
        handle: &SessionHandle,
        turn: Option<TurnId>,
        timeout: Option<Duration>,
    ) -> Result<Interrupted> {
        // The fence is not refreshed first, as that could press Enter for the submission that this must preempt.
        let call = self.call(handle, Capture::SnapshotOnTimeout, |state, now| {
            state.core.interrupt(now, handle.runtime(), turn, self.deadline(now, timeout))
        });
        match call?.outcome().await? {
            Outcome::Interrupted(interrupted) => Ok(interrupted),
            _ => Err(unexpected()),
        }
    }

    pub(super) async fn clear_composer(&self, handle: &SessionHandle, fence: Fence) -> Result<()> {
        let call = self.call(handle, Capture::SnapshotOnTimeout, |state, _| {
            let now = state.refresh();
            state.core.check_runtime(now, handle.runtime())?;
            hooks::check_not_in_hook(handle.runtime())?;
            state.core.clear_composer(now, handle.runtime(), fence)
        });
        call?.outcome().await.map(drop)
    }
}

impl SessionManager {
    /// Stops the current turn in the program's own way, and blocks until that is seen.
    ///
    /// At a dialog or a menu it presses the cancel key. It preempts a pending submission, writes nothing to an idle program,
    /// and sends one interrupt for each turn however often it is called. A headless program gets SIGINT.
    ///
    /// # Errors
    ///
    /// `NotReady` on an unknown screen, or at a dialog whose cancel key would quit. `TimedOut` if the turn goes on.
    ///
    /// ```
    /// # use std::time::Duration;
    /// use ptyfence::{Interrupted, SessionManager, SessionSpec};
    ///
    /// # let manager = SessionManager::new();
    /// # let shell = manager.spawn(SessionSpec::new("bash").arg("--norc"))?;
    /// # manager.wait_ready(&shell, Duration::from_secs(30))?;
    /// manager.submit_guarded(&shell, "while :; do sleep 1; done")?;
    /// assert_eq!(manager.interrupt(&shell)?, Interrupted::Stopped);
    /// assert_eq!(manager.interrupt(&shell)?, Interrupted::NothingToStop);
    /// # Ok::<(), ptyfence::Error>(())
    /// ```
    pub fn interrupt(&self, handle: &SessionHandle) -> Result<Interrupted> {
        block_on(self.shared.interrupt(handle, None, None))
    }

    /// As [`interrupt`](Self::interrupt), for `turn` and no later one.
    pub fn interrupt_turn(&self, handle: &SessionHandle, turn: TurnId) -> Result<Interrupted> {
        block_on(self.shared.interrupt(handle, Some(turn), None))
    }

    /// As [`interrupt`](Self::interrupt), with `timeout` in place of [`call_timeout`](crate::Limits::call_timeout).
    ///
    /// A key that has gone out may still stop the turn after `TimedOut`, whose delivery is then `Unknown`.
    pub fn interrupt_timeout(&self, handle: &SessionHandle, timeout: Duration) -> Result<Interrupted> {
        block_on(self.shared.interrupt(handle, None, Some(timeout)))
    }

    /// As [`interrupt_timeout`](Self::interrupt_timeout), for `turn` and no later one.
    pub fn interrupt_turn_timeout(
        &self,
        handle: &SessionHandle,
        turn: TurnId,
        timeout: Duration,
    ) -> Result<Interrupted> {
        block_on(self.shared.interrupt(handle, Some(turn), Some(timeout)))
    }

    /// Erases the draft that the snapshot with `fence` saw, and blocks until the composer is empty.
    ///
    /// At a continuation prompt, and on a line that was open before `adopt` or `set_profile`, it presses Ctrl-C for a
    /// fresh prompt.
    ///
    /// Fails with `StaleFence`, `SubmissionInProgress`, `NotReady` if no composer has the focus, and `TimedOut` or
    /// `InputIsolationRequired` if the text would not go.
    ///
    /// ```
    /// # use std::time::Duration;
    /// # use ptyfence::{SessionManager, SessionSpec};
    /// # let manager = SessionManager::new();
    /// # let shell = manager.spawn(SessionSpec::new("bash").arg("--norc"))?;
    /// # manager.wait_ready(&shell, Duration::from_secs(30))?;
    /// manager.write(&shell, "a forgotten draft")?;
    /// manager.clear_composer(&shell, manager.snapshot(&shell)?.fence)?;
    /// manager.wait_ready(&shell, Duration::from_secs(30))?;
    /// # Ok::<(), ptyfence::Error>(())
    /// ```
    pub fn clear_composer(&self, handle: &SessionHandle, fence: Fence) -> Result<()> {
        block_on(self.shared.clear_composer(handle, fence))
    }

    /// Ends isolation, and leaves whatever is in the composer to a person. Its key then reads `Unknown`.
    ///
    /// Blocks on the ledger. Does nothing if input is not isolated. Fails with `LedgerFailed`, `TimedOut`, `Exited`, or
    /// `NoTerminal` for half a text in a headless program's pipe, which only a restart clears.
    pub fn release_isolation(&self, handle: &SessionHandle) -> Result<()> {
        let isolated = self.shared.act(handle, |state, _| {
            state.refresh();
            state.core.has_text_to_release()
        })?;
        if !isolated {
            return Ok(());
        }
        // The ledger is changed first, so that a crash cannot leave it saying that nobody can have sent the text.
        self.shared.resources.keys.abandon(handle.runtime(), self.shared.resources.deadline(None))?;
        self.shared.act(handle, |state, now| state.core.release_isolation(now, handle.runtime()))
    }

    /// Gives the session to the person named `owner`, until [`hand_back`](Self::hand_back). Does not block.
    ///
    /// A pending submission is preempted. Background submissions then fail with `TakenOver`, and the queue and the
    /// dialog policy wait. It lasts through restarts. A name over 256 bytes is `TooLarge`.
    ///
    /// ```
    /// # use std::time::Duration;
    /// use ptyfence::{Error, SessionManager, SessionSpec};
    ///
    /// # let manager = SessionManager::new();
    /// # let shell = manager.spawn(SessionSpec::new("bash").arg("--norc"))?;
    /// # manager.wait_ready(&shell, Duration::from_secs(30))?;
    /// manager.take_over(&shell, "operator")?;
    /// assert!(matches!(manager.submit_guarded(&shell, "true"), Err(Error::TakenOver { .. })));
    /// manager.hand_back(&shell)?;
    /// manager.submit_guarded(&shell, "true")?;
    /// # Ok::<(), ptyfence::Error>(())
    /// ```
    pub fn take_over(&self, handle: &SessionHandle, owner: &str) -> Result<()> {
        self.shared.act(handle, |state, now| state.core.set_owner(now, handle.runtime(), Some(owner.to_owned())))
    }

    /// Lets automation in again after [`take_over`](Self::take_over). Does not block.
    pub fn hand_back(&self, handle: &SessionHandle) -> Result<()> {
        self.shared.act(handle, |state, now| state.core.set_owner(now, handle.runtime(), None))
    }

    /// Reads and drives the program by another profile from now on, as when a person starts an agent in a shell.
    ///
    /// A shell's or REPL's open line is not ready until its editor has shown it to be empty, which takes about a second.
    /// A session that [follows](crate::SessionSpec::follow) programs stops doing so, until it is restarted.
    ///
    /// Does not block. Fails with `SubmissionInProgress` while a submission's text is in the composer.
    pub fn set_profile(&self, handle: &SessionHandle, profile: Profile) -> Result<()> {
        self.shared.act(handle, |state, now| {
            state.core.set_profile(now, handle.runtime(), profile.clone())?;
            state.view.change_profile(&profile);
            state.profile = profile;
            state.retire_follower();
            Ok(())
        })
    }

    /// Passes on what the agent's own hooks say of it. Does not block.
    ///
    /// `Working` stands until the next report or other evidence of the turn's end, so report that too. Any other
    /// status beats the screen until the screen has long contradicted it. No report makes a dialog or a busy
    /// screen ready. It is dropped, with `StaleRuntime` or `Exited`, unless that runtime is running.
    ///
    /// ```
    /// use ptyfence::{Origin, RunState, SessionManager, SessionSpec, Status};
    ///
    /// let manager = SessionManager::new();
    /// let agent = manager.spawn(SessionSpec::new("cat"))?;
    /// manager.report_status(&agent, Status::Working)?;
    /// let snapshot = manager.snapshot(&agent)?;
    /// assert_eq!((snapshot.state, snapshot.state_origin), (RunState::Thinking, Origin::Reported));
    /// # Ok::<(), ptyfence::Error>(())
    /// ```
    pub fn report_status(&self, handle: &SessionHandle, status: Status) -> Result<()> {
        self.shared.act(handle, |state, now| state.core.report_status(now, handle.runtime(), status))
    }

    /// Ends a usage limit or a lapsed sign-in that the host knows to be over. Does not block. Fails with `Exited`.
    pub fn clear_limit(&self, handle: &SessionHandle) -> Result<()> {
        self.shared.act(handle, |state, _| {
            let now = state.refresh();
            state.core.clear_limit(now, handle.runtime())
        })
    }
}
