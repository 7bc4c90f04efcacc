//! A prompt, with its conditions and the host's hooks.

use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use super::cancel::CancelToken;
use crate::{BoxError, Error, Fence, WhenBusy};

type Guard = Box<dyn FnMut() -> bool + Send>;
type Commit = Box<dyn FnOnce() -> Result<(), BoxError> + Send>;
type Unwind = Box<dyn FnOnce(&Error) + Send>;

/// One turn to submit. Plain text converts into it.
///
/// Hooks run with no lock held, on the thread that submits or polls the future. Where no call is waiting, as for a
/// queued prompt or for staged text that expires, they run on a thread of the library's. If no thread can start,
/// they wait until one can.
///
/// ```
/// use ptyfence::{SessionManager, SessionSpec, Submission, WhenBusy};
///
/// let manager = SessionManager::new();
/// let shell = manager.spawn(SessionSpec::new("bash").arg("--norc"))?;
/// let submission = Submission::new("true")
///     .when_busy(WhenBusy::Wait)
///     .before_first_write(|| Ok(println!("job 17 is claimed")))
///     .on_not_submitted(|error| println!("job 17 is free again: {error}"));
/// manager.submit_guarded(&shell, submission)?;
/// # Ok::<(), ptyfence::Error>(())
/// ```
#[must_use]
pub struct Submission {
    pub(super) text: String,
    pub(super) attachments: Vec<PathBuf>,
    pub(super) command: bool,
    pub(super) foreground: bool,
    pub(super) when_busy: WhenBusy,
    pub(super) fence: Option<Fence>,
    pub(super) timeout: Option<Duration>,
    pub(super) lifetime: Option<Duration>,
    pub(super) key: Option<String>,
    pub(super) tokens: Vec<CancelToken>,
    pub(super) can_write: Option<Guard>,
    pub(super) before_first_write: Option<Commit>,
    pub(super) on_not_submitted: Option<Unwind>,
}

impl Submission {
    /// A background submission of `text`, which is refused if the program is not idle.
    pub fn new(text: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            attachments: Vec::new(),
            command: false,
            foreground: false,
            when_busy: WhenBusy::Refuse,
            fence: None,
            timeout: None,
            lifetime: None,
            key: None,
            tokens: Vec::new(),
            can_write: None,
            before_first_write: None,
            on_not_submitted: None,
        }
    }

    /// Marks it as a person's: it preempts a background submission that has not reached Enter, and is allowed after
    /// `take_over` and during a usage limit.
    pub fn foreground(self) -> Self {
        Self { foreground: true, ..self }
    }

    /// Marks the text as one of the agent's own commands, such as `/clear`, which is otherwise `UnsafeText`.
    ///
    /// A command may leave no echo, so it counts as accepted once it has left the composer or opened a menu. One that
    /// the agent keeps and refuses is withdrawn, with `UnknownCommand`. Its turn's reply is what it has printed.
    pub fn command(self) -> Self {
        Self { command: true, ..self }
    }

    /// Sends an image or another file with the text. `path` is as the agent sees it, and is best absolute.
    ///
    /// An image counts as proven only once the agent shows that it has read it. Another file is named at the end of
    /// the text, in the agent's own way. A program with no way to take a file fails with `InvalidInput`.
    pub fn attach(mut self, path: impl Into<PathBuf>) -> Self {
        self.attachments.push(path.into());
        self
    }

    /// Sets what happens if the program is not idle.
    pub fn when_busy(self, when_busy: WhenBusy) -> Self {
        Self { when_busy, ..self }
    }

    /// Goes ahead only if `fence` still holds; else it fails with `StaleFence`.
    pub fn fence(self, fence: Fence) -> Self {
        Self { fence: Some(fence), ..self }
    }

    /// Sets the deadline, in place of [`Limits::call_timeout`](crate::Limits::call_timeout).
    ///
    /// The time in `before_first_write` does not count, and a withdrawal has a deadline of its own. A wait for the
    /// ledger ends at the deadline too.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout: Some(timeout), ..self }
    }

    /// For `enqueue`: fails with `Expired` if it is still waiting after `lifetime`.
    pub fn expires_after(self, lifetime: Duration) -> Self {
        Self { lifetime: Some(lifetime), ..self }
    }

    /// Makes retries safe. A repeat of `key`, in any session of the manager, gets the first receipt, waits for a call
    /// in flight, and delivers afresh after a clean failure.
    ///
    /// With another text it fails with `KeyConflict`, and after an `Unknown` delivery with `KeyInDoubt`. The key is
    /// stored as it is, so put nothing private in it.
    ///
    /// ```
    /// use ptyfence::{KeyStatus, SessionManager, SessionSpec, Submission, WhenBusy};
    ///
    /// let manager = SessionManager::new();
    /// let shell = manager.spawn(SessionSpec::new("bash").arg("--norc"))?;
    /// let deploy = || Submission::new("echo deployed").idempotency_key("request 41").when_busy(WhenBusy::Wait);
    /// let first = manager.submit_guarded(&shell, deploy())?;
    /// assert_eq!(manager.submit_guarded(&shell, deploy())?, first); // nothing is written
    /// assert_eq!(manager.key_status("request 41")?, KeyStatus::Accepted(first));
    /// # Ok::<(), ptyfence::Error>(())
    /// ```
    pub fn idempotency_key(self, key: impl Into<String>) -> Self {
        Self { key: Some(key.into()), ..self }
    }

    /// Lets `token` cancel it.
    pub fn cancel_token(mut self, token: &CancelToken) -> Self {
        self.tokens.push(token.clone());
        self
    }

    /// Asked at admission and before each Enter. `false` fails the submission with `GuardRejected`.
    ///
    /// Before Enter a person's keys are held while it runs, so keep it quick.
    pub fn can_write(self, hook: impl FnMut() -> bool + Send + 'static) -> Self {
        Self { can_write: Some(Box::new(hook)), ..self }
    }

    /// The host's durable commit. It runs once, after admission and before the first byte, for as long as it likes.
    ///
    /// Keys flow meanwhile, and preempt the submission. An error or a panic is `HookFailed`.
    pub fn before_first_write(self, hook: impl FnOnce() -> Result<(), BoxError> + Send + 'static) -> Self {
        Self { before_first_write: Some(Box::new(hook)), ..self }
    }

    /// Unwinds the host's claim. It runs exactly once if the submission fails, however early, with a delivery other
    /// than `Unknown`, and never otherwise.
    pub fn on_not_submitted(self, hook: impl FnOnce(&Error) + Send + 'static) -> Self {
        Self { on_not_submitted: Some(Box::new(hook)), ..self }
    }
}

impl From<&str> for Submission {
    fn from(text: &str) -> Self {
        Self::new(text)
    }
}

impl From<&String> for Submission {
    fn from(text: &String) -> Self {
        Self::new(text)
    }
}

impl From<String> for Submission {
    fn from(text: String) -> Self {
        Self::new(text)
    }
}

impl fmt::Debug for Submission {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Submission")
            .field("bytes", &self.text.len())
            .field("foreground", &self.foreground)
            .field("when_busy", &self.when_busy)
            .finish_non_exhaustive()
    }
}
