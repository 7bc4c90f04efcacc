//! Calls that look at a session, or wait for it.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use super::builder::SessionManager;
use super::call::Call;
use super::executor::block_on;
use super::hooks;
use super::output_waits::{OutputWait, matching_line};
use super::shared::Shared;
use super::slot::{Capture, unexpected};
use super::subscription::Subscription;
use super::view::TurnOutput;
use crate::fence::{Outcome, Want};
use crate::profile::compile_pattern;
use crate::{Diagnosis, Error, Explanation, Private, Result, SessionHandle, Snapshot, TurnId, TurnOutcome};

/// How long a snapshot waits for a whole frame. Only a program that starts one synchronized update right after
/// another takes that long, as a single update times out much sooner.
const WHOLE_FRAME: Duration = Duration::from_secs(1);

impl Shared {
    fn watch(&self, handle: &SessionHandle, want: Want, capture: Capture, timeout: Duration) -> Result<Call> {
        self.call(handle, capture, |state, now| {
            state.core.check_runtime(now, handle.runtime())?;
            if want == Want::Ready {
                hooks::check_not_in_hook(handle.runtime())?;
            }
            state.core.watch(now, handle.runtime(), want, self.deadline(now, Some(timeout)))
        })
    }

    async fn snapshot_when(&self, handle: &SessionHandle, want: Want, timeout: Duration) -> Result<Snapshot> {
        let mut message = self.watch(handle, want, Capture::Snapshot, timeout)?.message().await;
        let snapshot = message.snapshot.take();
        message.outcome()?;
        Ok(*snapshot.ok_or_else(unexpected)?)
    }

    pub(super) async fn snapshot(&self, handle: &SessionHandle) -> Result<Snapshot> {
        match self.snapshot_when(handle, Want::WholeFrame, WHOLE_FRAME).await {
            Err(Error::TimedOut { snapshot: Some(snapshot), .. }) => Ok(*snapshot),
            result => result,
        }
    }

    pub(super) async fn wait_ready(&self, handle: &SessionHandle, timeout: Duration) -> Result<Snapshot> {
        self.snapshot_when(handle, Want::Ready, timeout).await
    }

    pub(super) async fn wait_turn(
        &self,
        handle: &SessionHandle,
        turn: TurnId,
        timeout: Duration,
    ) -> Result<TurnOutcome> {
        let mut message = self.watch(handle, Want::Turn(turn), Capture::Reply(turn), timeout)?.message().await;
        let TurnOutput { reply, errors, command } = std::mem::take(&mut message.output);
        let (end_origin, error_output) = (message.end_origin, errors.into());
        let (exit_code, ran, command) = (command.exit_code, command.ran, command.line.map(Private::new));
        match message.outcome()? {
            Outcome::Turn(end) => Ok(TurnOutcome { end, reply, end_origin, error_output, exit_code, ran, command }),
            _ => Err(unexpected()),
        }
    }

    pub(super) async fn wait_output(
        &self,
        handle: &SessionHandle,
        turn: TurnId,
        pattern: &str,
        timeout: Duration,
    ) -> Result<Option<Private<String>>> {
        let pattern = compile_pattern(pattern).map_err(Error::invalid)?;
        let found = Arc::new(OnceLock::new());
        let mut call = self.call(handle, Capture::Reply(turn), |state, now| {
            state.core.check_runtime(now, handle.runtime())?;
            let op = state.core.watch(now, handle.runtime(), Want::Output(turn), self.deadline(now, Some(timeout)))?;
            state.output_waits.push(OutputWait { op, turn, pattern: pattern.clone(), found: Arc::clone(&found) });
            Ok(op)
        })?;
        let mut message = call.message().await;
        let output = std::mem::take(&mut message.output);
        message.outcome()?;
        Ok(found.get().cloned().or_else(|| matching_line(&pattern, &output.reply.text)).map(Into::into))
    }
}

impl SessionManager {
    /// Subscribes to a session's output and events. Does not block.
    pub fn subscribe(&self, handle: &SessionHandle) -> Result<Subscription> {
        self.shared.act(handle, |state, _| Ok(state.subscribe(None, false)))
    }

    /// Takes in all pending output and says what the session is doing. It works on an ended session too.
    ///
    /// Blocks only while the program is in the middle of drawing a frame.
    ///
    /// ```
    /// # use std::time::Duration;
    /// use ptyfence::{RunState, SessionManager, SessionSpec};
    ///
    /// # let manager = SessionManager::new();
    /// # let shell = manager.spawn(SessionSpec::new("bash").arg("--norc"))?;
    /// # manager.wait_ready(&shell, Duration::from_secs(30))?;
    /// let snapshot = manager.snapshot(&shell)?;
    /// assert_eq!(snapshot.state, RunState::Idle);
    /// assert!(snapshot.alive && snapshot.ready);
    /// # Ok::<(), ptyfence::Error>(())
    /// ```
    pub fn snapshot(&self, handle: &SessionHandle) -> Result<Snapshot> {
        block_on(self.shared.snapshot(handle))
    }

    /// Blocks until the session is [ready](Snapshot::ready), and gives the snapshot that showed it.
    ///
    /// In a session that [follows](crate::SessionSpec::follow) programs, later submissions are for the program that this
    /// snapshot's [`profile`](Snapshot::profile) names.
    ///
    /// Fails with `Exited`, or with a `TimedOut` that carries a snapshot with the screen.
    pub fn wait_ready(&self, handle: &SessionHandle, timeout: Duration) -> Result<Snapshot> {
        block_on(self.shared.wait_ready(handle, timeout))
    }

    /// Blocks until `turn` finishes, blocks on a dialog, hits a limit or dies, and says which, with its reply.
    ///
    /// The latest 16 turns of a runtime can be waited for, also after they have ended; any other is `TurnNotFound`.
    /// A `TimedOut` carries a snapshot.
    ///
    /// ```
    /// # use std::time::Duration;
    /// use ptyfence::{SessionManager, SessionSpec, TurnEnd};
    ///
    /// # let manager = SessionManager::new();
    /// # let shell = manager.spawn(SessionSpec::new("bash").arg("--norc"))?;
    /// # manager.wait_ready(&shell, Duration::from_secs(30))?;
    /// let receipt = manager.submit_guarded(&shell, "seq 2")?;
    /// let turn = manager.wait_turn(&shell, receipt.turn, Duration::from_secs(30))?;
    /// assert_eq!((turn.end, turn.reply.text.as_str()), (TurnEnd::Finished, "1\n2"));
    /// # Ok::<(), ptyfence::Error>(())
    /// ```
    pub fn wait_turn(&self, handle: &SessionHandle, turn: TurnId, timeout: Duration) -> Result<TurnOutcome> {
        block_on(self.shared.wait_turn(handle, turn, timeout))
    }

    /// Blocks until a line of `turn`'s output matches the regular expression `pattern`, and gives that line. The turn
    /// goes on. Gives `None` if it has ended with no such line.
    ///
    /// Output from before the call counts while it is within [`history_rows`](crate::Limits::history_rows). The
    /// command's own text never does. A line counts before it has ended. No later line is missed, so a flood is read
    /// more slowly meanwhile.
    ///
    /// Fails with `InvalidInput` for a bad pattern, and otherwise as [`wait_turn`](Self::wait_turn) does.
    ///
    /// ```
    /// # use std::time::Duration;
    /// # use ptyfence::{SessionManager, SessionSpec};
    /// # let manager = SessionManager::new();
    /// # let shell = manager.spawn(SessionSpec::new("bash").arg("--norc"))?;
    /// # manager.wait_ready(&shell, Duration::from_secs(30))?;
    /// let server = manager.submit_guarded(&shell, "echo listening on 8080; sleep 600")?;
    /// let line = manager.wait_output(&shell, server.turn, r"listening on \d+", Duration::from_secs(30))?;
    /// assert_eq!(line.unwrap().as_str(), "listening on 8080");
    /// # Ok::<(), ptyfence::Error>(())
    /// ```
    pub fn wait_output(
        &self,
        handle: &SessionHandle,
        turn: TurnId,
        pattern: &str,
        timeout: Duration,
    ) -> Result<Option<Private<String>>> {
        block_on(self.shared.wait_output(handle, turn, pattern, timeout))
    }

    /// Which of the profile's rules decides the present screen, or why none does. Does not block.
    ///
    /// Fails with `NoTerminal`.
    ///
    /// ```
    /// # use std::time::Duration;
    /// # use ptyfence::{SessionManager, SessionSpec};
    /// # let manager = SessionManager::new();
    /// let shell = manager.spawn(SessionSpec::new("bash").arg("--norc"))?;
    /// manager.wait_ready(&shell, Duration::from_secs(30))?;
    /// assert_eq!(manager.explain(&shell)?.to_string(), "`line`: the program has marked its prompt");
    /// # Ok::<(), ptyfence::Error>(())
    /// ```
    pub fn explain(&self, handle: &SessionHandle) -> Result<Explanation> {
        self.shared.act(handle, |state, _| {
            state.refresh();
            let (tty, report) = state.core.tty_and_report();
            Ok(Explanation { report, ..state.view.explain(tty).ok_or(Error::NoTerminal {})? })
        })
    }

    /// For each session, whether it is able to work, and if not, why and what to do. Does not block.
    ///
    /// ```
    /// use ptyfence::{Cause, SessionManager, SessionSpec};
    ///
    /// let manager = SessionManager::new();
    /// let shell = manager.spawn(SessionSpec::new("bash").arg("--norc"))?;
    /// manager.stop(&shell)?;
    /// let diagnosis = &manager.diagnostics()[0];
    /// assert!(!diagnosis.is_healthy());
    /// assert_eq!(diagnosis.issues[0].cause, Cause::Ended);
    /// # Ok::<(), ptyfence::Error>(())
    /// ```
    pub fn diagnostics(&self) -> Vec<Diagnosis> {
        let diagnose = |state: &mut super::session::State, _| {
            state.refresh();
            let (run_state, issues) = state.core.diagnose();
            // A shutdown that still waits for a hook has already left a held program to its holder.
            let is_left = state.core.is_gone() && state.core.exit_status().is_none();
            (!is_left).then(|| Diagnosis { handle: state.handle(), state: run_state, issues })
        };
        self.shared.all_sessions().iter().filter_map(|session| session.with(diagnose)).collect()
    }
}
