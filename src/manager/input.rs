//! A person's input: `write` and its relatives.

use std::fmt;
use std::time::Duration;

use super::builder::SessionManager;
use super::call::Call;
use super::connection::Connection;
use super::executor::block_on;
use super::hooks;
use super::shared::Shared;
use super::slot::Capture;
use crate::fence::{Payload, WriteRequest};
use crate::{Delivery, Error, Fence, Key, Result, SessionHandle, Size};

/// Bytes or a named key for [`SessionManager::write`], with the write's conditions.
///
/// Text, bytes and [`Key`]s convert into it.
#[derive(Clone)]
#[must_use]
pub struct Input {
    payload: Payload,
    fence: Option<Fence>,
    connection: Option<Connection>,
    sequence: Option<u64>,
    timeout: Option<Duration>,
}

impl Input {
    /// Text, bytes or a [`Key`], with no conditions.
    pub fn new(input: impl Into<Input>) -> Self {
        input.into()
    }

    fn of(payload: Payload) -> Self {
        Self { payload, fence: None, connection: None, sequence: None, timeout: None }
    }

    /// Writes only if `fence` still holds when the write arrives; else it fails with `StaleFence`.
    pub fn fence(self, fence: Fence) -> Self {
        Self { fence: Some(fence), ..self }
    }

    /// Writes on behalf of a client. It fails with `Superseded` once that client has attached again or detached.
    pub fn via(self, connection: &Connection) -> Self {
        Self { connection: Some(connection.clone()), ..self }
    }

    /// As [`via`](Self::via), as write number `sequence` of the client's input to this runtime. Writes count from 0.
    ///
    /// A write that went out before succeeds without being repeated, and a partly written one resumes. One that
    /// would leave a gap fails with `SequenceGap`.
    pub fn sequenced(self, connection: &Connection, sequence: u64) -> Self {
        Self { sequence: Some(sequence), ..self.via(connection) }
    }

    /// Sets the write's deadline, in place of [`Limits::call_timeout`](crate::Limits::call_timeout).
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout: Some(timeout), ..self }
    }
}

impl From<Key> for Input {
    fn from(key: Key) -> Self {
        Self::of(Payload::Key(key))
    }
}

impl From<Vec<u8>> for Input {
    fn from(bytes: Vec<u8>) -> Self {
        Self::of(Payload::Bytes(bytes))
    }
}

impl From<String> for Input {
    fn from(text: String) -> Self {
        text.into_bytes().into()
    }
}

impl<T: AsRef<[u8]> + ?Sized> From<&T> for Input {
    fn from(bytes: &T) -> Self {
        bytes.as_ref().to_vec().into()
    }
}

impl fmt::Debug for Input {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Input").field("fence", &self.fence).field("sequence", &self.sequence).finish_non_exhaustive()
    }
}

/// A write whose place in the order is fixed. Dropping the ticket does not take the write back.
#[must_use = "only the ticket says whether the bytes were written"]
pub struct WriteTicket(Call);

impl WriteTicket {
    /// Blocks until the write has ended, with the result of [`SessionManager::write`].
    pub fn wait(mut self) -> Result<()> {
        self.0.try_outcome().unwrap_or_else(|| block_on(self.0.outcome())).map(drop)
    }

    /// As [`wait`](Self::wait), as a future.
    #[cfg(feature = "async")]
    pub async fn wait_async(self) -> Result<()> {
        self.0.outcome().await.map(drop)
    }
}

impl fmt::Debug for WriteTicket {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("WriteTicket").finish_non_exhaustive()
    }
}

impl Shared {
    /// `waits` is whether the caller is going to wait for the outcome.
    pub(super) fn begin_write(&self, handle: &SessionHandle, input: Input, waits: bool) -> Result<Call> {
        self.call(handle, Capture::Nothing, |state, now| {
            state.core.check_runtime(now, handle.runtime())?;
            if input.connection.as_ref().is_some_and(|connection| connection.handle() != handle) {
                return Err(Error::StaleRuntime { delivery: Delivery::NotWritten });
            }
            if waits {
                hooks::check_not_in_leased_hook(&state.core)?;
            }
            let Input { payload, fence, connection, sequence, timeout } = input;
            let (connection, deadline) = (connection.map(|connection| connection.id), self.deadline(now, timeout));
            state.core.write(now, handle.runtime(), WriteRequest { payload, fence, connection, sequence, deadline })
        })
    }

    pub(super) async fn resize(&self, handle: &SessionHandle, size: Size) -> Result<()> {
        let call = self.call(handle, Capture::Nothing, |state, now| {
            state.core.check_runtime(now, handle.runtime())?;
            hooks::check_not_in_leased_hook(&state.core)?;
            state.core.resize(now, handle.runtime(), size)
        });
        call?.outcome().await.map(drop)
    }
}

impl SessionManager {
    /// Writes a person's keys, and blocks until every byte is written.
    ///
    /// With no submission under way they go out on this thread. Otherwise they preempt it, and are held until its
    /// text is accepted or withdrawn.
    ///
    /// # Errors
    ///
    /// `Exited`, `NoTerminal`, `TooLarge`, `StaleFence`, `HoldOverflow`, `InputIsolationRequired`, `NotReady` if a
    /// dialog opened while the keys were held, and `TimedOut` if the program does not read. The error's
    /// [`delivery`](Error::delivery) has the count of a partial write.
    ///
    /// ```
    /// # use std::time::Duration;
    /// use ptyfence::{Key, SessionManager, SessionSpec};
    ///
    /// # let manager = SessionManager::new();
    /// # let shell = manager.spawn(SessionSpec::new("bash").arg("--norc"))?;
    /// # manager.wait_ready(&shell, Duration::from_secs(30))?;
    /// manager.write(&shell, "echo typed")?;
    /// manager.write(&shell, Key::Enter)?;
    /// assert!(manager.wait_ready(&shell, Duration::from_secs(30))?.screen.contains("\ntyped\n"));
    /// # Ok::<(), ptyfence::Error>(())
    /// ```
    pub fn write(&self, handle: &SessionHandle, input: impl Into<Input>) -> Result<()> {
        WriteTicket(self.shared.begin_write(handle, input.into(), true)?).wait()
    }

    /// Fixes a write's place in the order without waiting for it, so that a socket's reader never blocks.
    ///
    /// It fails at once with whatever [`write`](Self::write) would refuse on arrival; the ticket has the rest.
    pub fn begin_write(&self, handle: &SessionHandle, input: impl Into<Input>) -> Result<WriteTicket> {
        Ok(WriteTicket(self.shared.begin_write(handle, input.into(), false)?.detach_on_drop()))
    }

    /// Moves the input epoch for input that reached the program by another way. Does not block.
    ///
    /// Fails with `Exited`.
    pub fn note_input(&self, handle: &SessionHandle) -> Result<()> {
        self.shared.act(handle, |state, now| state.core.note_input(now, handle.runtime()))
    }

    /// Resizes the terminal. During a submission it blocks until that has ended. The present size changes nothing.
    ///
    /// Fails with `InvalidSize`, `NoTerminal` or `Exited`.
    pub fn resize(&self, handle: &SessionHandle, size: Size) -> Result<()> {
        block_on(self.shared.resize(handle, size))
    }
}
