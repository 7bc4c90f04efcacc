//! The calls that start and end programs.

use super::builder::SessionManager;
use super::executor::block_on;
use super::restart::Restart;
use super::spec::SessionSpec;
use crate::{ExitStatus, Result, SessionHandle};

impl SessionManager {
    /// Starts a program in a new session. Blocks until it has started, not until it is ready.
    ///
    /// Fails with `SpawnFailed`, `SessionExists`, `InvalidSize`, or `Io` if a recording cannot be created.
    pub fn spawn(&self, spec: SessionSpec) -> Result<SessionHandle> {
        self.shared.spawn(&spec)
    }

    /// Stops the program if it is running, and starts it again as a new runtime. Blocks as [`stop`](Self::stop) does.
    ///
    /// Nothing meant for the old runtime reaches the new one: such calls fail with `StaleRuntime`. Subscriptions,
    /// the size, the profile and the owner carry over. After `SpawnFailed` the session stays, ended.
    ///
    /// ```
    /// use ptyfence::{Error, SessionManager, SessionSpec};
    ///
    /// let manager = SessionManager::new();
    /// let old = manager.spawn(SessionSpec::new("cat"))?;
    /// let new = manager.restart(&old)?;
    /// assert_eq!(new.session(), old.session());
    /// assert!(matches!(manager.write(&old, "late"), Err(Error::StaleRuntime { .. })));
    /// # Ok::<(), ptyfence::Error>(())
    /// ```
    pub fn restart(&self, handle: &SessionHandle) -> Result<SessionHandle> {
        self.restart_with(handle, Restart::new())
    }

    /// As [`restart`](Self::restart), with other arguments or into the same conversation.
    ///
    /// Fails with `NoConversation`, and leaves the program running, if the conversation to resume is not known.
    ///
    /// ```no_run
    /// use ptyfence::{Restart, SessionManager, SessionSpec};
    ///
    /// # let manager = SessionManager::new();
    /// # let agent = manager.spawn(SessionSpec::new("claude"))?;
    /// let agent = manager.restart_with(&agent, Restart::new().args(["--model", "opus"]).resume())?;
    /// # Ok::<(), ptyfence::Error>(())
    /// ```
    pub fn restart_with(&self, handle: &SessionHandle, restart: Restart) -> Result<SessionHandle> {
        block_on(self.shared.restart(handle, restart))
    }

    /// Ends the program and its process group, by force after [`stop_grace`](crate::Limits::stop_grace), and blocks
    /// until it is reaped. Nothing in its composer is submitted.
    ///
    /// The session stays, as `Ended`, until it is restarted or [removed](Self::remove). For a program that has already
    /// ended, it gives how. Fails with `TimedOut` if the system does not let the program die.
    ///
    /// Fails with `Offline` if the program's holder cannot be reached. The session then reads `Offline` and takes no
    /// input. The program is ended when the holder is back, and a later `stop` gives its status.
    pub fn stop(&self, handle: &SessionHandle) -> Result<ExitStatus> {
        block_on(self.shared.stop(handle))
    }

    /// As [`stop`](Self::stop), and then forgets the session, which frees its name and its memory.
    pub fn remove(&self, handle: &SessionHandle) -> Result<ExitStatus> {
        block_on(self.shared.remove(handle))
    }

    /// Refuses new calls with `Closing`, and stops every program that no holder keeps. Blocks until they are gone and
    /// the submissions in flight have had their true outcome and their hook.
    ///
    /// Fails with `TimedOut` if the system does not let a program die, or if a hook has not returned within
    /// [`withdrawal_timeout`](crate::Limits::withdrawal_timeout); another call waits for it again. From inside a hook
    /// it waits for no hook. Fails with `Offline` if an earlier `stop` is still waiting for a holder.
    pub fn shutdown(&self) -> Result<()> {
        self.shared.shutdown()
    }
}
