//! The one error type, and what each error says about delivery.

use std::sync::Arc;
use std::{fmt, io};

use crate::{Receipt, RunState, SessionId, Size, Snapshot, TurnId, WaitReason};

/// The result of a call to this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// An error from one of the host's hooks, or from its ledger.
pub type BoxError = Box<dyn std::error::Error + Send + Sync>;

/// The cause of an error. It is shared, so that [`Error`] can be cloned.
type Source = Arc<dyn std::error::Error + Send + Sync>;

/// How far a failed call's input got.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Delivery {
    /// No byte reached the program.
    NotWritten,
    /// Only the first part of a write went out.
    Partial {
        /// How many bytes did.
        written: usize,
    },
    /// Text was written, not submitted, and is gone.
    Withdrawn,
    /// Text was written, not submitted, and may still be in the composer.
    Stranded,
    /// The turn may have been submitted, or a dialog or another program may have read its text.
    Unknown,
}

impl Delivery {
    /// The variant's name in snake case, such as `not_written`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::NotWritten => "not_written",
            Self::Partial { .. } => "partial",
            Self::Withdrawn => "withdrawn",
            Self::Stranded => "stranded",
            Self::Unknown => "unknown",
        }
    }
}

impl fmt::Display for Delivery {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotWritten => f.write_str("nothing was written"),
            Self::Partial { written } => write!(f, "only the first {written} bytes were written"),
            Self::Withdrawn => f.write_str("the text was withdrawn"),
            Self::Stranded => f.write_str("the text was not submitted and may still be in the composer"),
            Self::Unknown => f.write_str("it may have been submitted, so look before you resend"),
        }
    }
}

/// Why a text is [`Error::UnsafeText`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, thiserror::Error)]
#[non_exhaustive]
pub enum TextProblem {
    /// It is empty or only white space.
    #[error("it is blank; send some words, or press Enter with `write`")]
    Blank,
    /// It holds a control character other than tab and newline.
    #[error("it holds a control character; remove that, or send keys with `write`")]
    Control,
    /// The agent would run it as a command.
    #[error("the program would run it as a command; reword its start, or mark it with `Submission::command`")]
    Command,
    /// It has several lines, and the program would take each as a turn.
    #[error("the program would take each line as a turn; submit the lines one by one")]
    MultiLine,
    /// It holds a tab, which this program would treat as a key or drop.
    #[error("the program would take this character as a key, or drop it; replace it")]
    Key,
}

/// Every way in which a call can fail.
///
/// [`delivery`](Self::delivery) says how far the input got, [`is_retryable`](Self::is_retryable) whether the same
/// call may safely be made again, and the message what to do. No error shows input or screen text.
///
/// ```
/// use ptyfence::{Delivery, Size};
///
/// let error = "wide".parse::<Size>().unwrap_err();
/// assert_eq!(error.code(), "InvalidInput");
/// assert_eq!(error.delivery(), Delivery::NotWritten);
/// assert!(!error.is_retryable());
/// ```
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's text covers its fields")]
pub enum Error {
    /// No session has that name.
    #[error("there is no session {session}; spawn it, or list the sessions")]
    #[non_exhaustive]
    SessionNotFound { session: SessionId },
    /// A session already has that name.
    #[error("session {session} already exists; choose another name, or restart or remove it")]
    #[non_exhaustive]
    SessionExists { session: SessionId },
    /// Another host holds the session.
    #[error("another host holds session {session}; shut that host down, then adopt the session")]
    #[non_exhaustive]
    SessionOwned { session: SessionId },
    /// The program could not be started.
    #[error("could not start {program}: {source}; {}", after_failed_spawn(source))]
    #[non_exhaustive]
    SpawnFailed { program: String, source: Arc<io::Error> },
    /// The handle names a runtime that has been replaced.
    #[error("the program was restarted; take the session's new handle ({delivery})")]
    #[non_exhaustive]
    StaleRuntime { delivery: Delivery },
    /// Input arrived, or the owner, size or profile changed, since the fence was taken.
    #[error("the session changed since the fence was taken; take a new snapshot ({delivery})")]
    #[non_exhaustive]
    StaleFence { delivery: Delivery },
    /// The program has exited or is being stopped.
    #[error("the program has ended; restart the session ({delivery})")]
    #[non_exhaustive]
    Exited { delivery: Delivery },
    /// The manager is shutting down.
    #[error("the manager is shutting down; use a new one ({delivery})")]
    #[non_exhaustive]
    Closing { delivery: Delivery },
    /// The session's holder cannot be reached.
    #[error("the session's holder cannot be reached; try again when it is back ({delivery})")]
    #[non_exhaustive]
    Offline { delivery: Delivery },
    /// A key, an interrupt, a change of owner or a foreground submission came first.
    #[error("other input came first; try again when the person has paused ({delivery})")]
    #[non_exhaustive]
    Preempted { delivery: Delivery },
    /// Another submission, or staged text, has the session's one slot.
    #[error("another submission is in progress; try again when it ends, or enqueue the prompt")]
    #[non_exhaustive]
    SubmissionInProgress {},
    /// A person has taken the session over.
    #[error("a person has taken the session over; wait for `hand_back`, or submit in the foreground")]
    #[non_exhaustive]
    TakenOver {},
    /// Someone can type into the session's holder without passing the fence.
    #[error("a client is attached straight to the holder; detach it, make it read-only, or opt in ({delivery})")]
    #[non_exhaustive]
    UnfencedClient { delivery: Delivery },
    /// The host's `can_write` said no.
    #[error("the host's `can_write` refused; submit again when it would agree ({delivery})")]
    #[non_exhaustive]
    GuardRejected { delivery: Delivery },
    /// The named hook returned an error or panicked.
    #[error("the `{hook}` hook failed; mend the cause in this error's source and submit again ({delivery})")]
    #[non_exhaustive]
    HookFailed { hook: &'static str, source: Source, delivery: Delivery },
    /// Earlier text may still be in the composer, and could not be cleaned up.
    #[error("earlier text may still be in the composer; try again, or call `release_isolation` or `restart`")]
    #[non_exhaustive]
    InputIsolationRequired {},
    /// The composer holds someone's draft.
    #[error("the composer holds a draft; wait for the person, enqueue, or call `clear_composer` ({delivery})")]
    #[non_exhaustive]
    ComposerNotEmpty { delivery: Delivery },
    /// The program's state does not allow the call. `remedy` says what to do instead.
    #[error("the program is {state}; {remedy} ({delivery})")]
    #[non_exhaustive]
    NotReady { state: RunState, reason: Option<WaitReason>, remedy: &'static str, delivery: Delivery },
    /// The text could act as something other than one turn. `position` is a byte offset into the text as given.
    #[error("the text is unsafe at byte {position}: {problem}")]
    #[non_exhaustive]
    UnsafeText { position: usize, problem: TextProblem },
    /// The input has `size` bytes, more than `limit`.
    #[error("the input has {size} bytes and the limit is {limit}; send less, or put it in a file")]
    #[non_exhaustive]
    TooLarge { size: usize, limit: usize },
    /// The screen cannot show, or did not show, that the composer holds the text.
    #[error(
        "the text cannot be proven: {why}; shorten it, check the profile, or for a prompt use `send_unproven` ({delivery})"
    )]
    #[non_exhaustive]
    Unprovable { why: &'static str, delivery: Delivery },
    /// Enter was written, and the program did not show that it took the turn.
    #[error("the program did not confirm the turn; {} ({delivery})", after_no_confirmation(*delivery))]
    #[non_exhaustive]
    Unconfirmed { delivery: Delivery },
    /// Too much input is waiting to be written.
    #[error("too much input is waiting; send this again once the earlier writes have ended")]
    #[non_exhaustive]
    HoldOverflow {},
    /// The client has attached again, or detached.
    #[error("this connection was replaced; use the newer one, or attach again ({delivery})")]
    #[non_exhaustive]
    Superseded { delivery: Delivery },
    /// A write came before an earlier one was written.
    #[error("a sequence number was skipped; resend from {expected}, or call `skip_to`")]
    #[non_exhaustive]
    SequenceGap { expected: u64 },
    /// The client's place in its sequence was forgotten.
    #[error("this client's sequence was forgotten; do not resend, and call `skip_to` with the next new number")]
    #[non_exhaustive]
    CursorEvicted {},
    /// The session is headless.
    #[error(
        "the session has no terminal; use `interrupt` or `restart`, or start it on a terminal for a human takeover"
    )]
    #[non_exhaustive]
    NoTerminal {},
    /// A hook made a call that would wait for the hook's own submission.
    #[error("a hook's call would wait for its own submission; make the call after the hook returns")]
    #[non_exhaustive]
    Reentrant {},
    /// The deadline passed. `snapshot` is the session at that moment, for calls that waited on its screen.
    /// `open_turn` is the turn that `wait_turn` waited for, which goes on.
    #[error("the deadline passed{}", after_deadline(*open_turn, *delivery))]
    #[non_exhaustive]
    TimedOut { snapshot: Option<Box<Snapshot>>, open_turn: Option<TurnId>, delivery: Delivery },
    /// The host cancelled the call.
    #[error("the call was cancelled; submit again if it is still wanted ({delivery})")]
    #[non_exhaustive]
    Cancelled { delivery: Delivery },
    /// Staged text or a queued prompt outlived its time.
    #[error("the prompt expired; submit it again if it is still wanted ({delivery})")]
    #[non_exhaustive]
    Expired { delivery: Delivery },
    /// The stage receipt was used before, or does not match what is staged.
    #[error("that receipt is used or altered; use the one that `stage` gave, once ({delivery})")]
    #[non_exhaustive]
    StageNotFound { delivery: Delivery },
    /// The turn is not one of this runtime's recent turns.
    #[error("that is not a recent turn of this runtime; take the turn from a receipt or a snapshot")]
    #[non_exhaustive]
    TurnNotFound {},
    /// The ticket is not in the queue.
    #[error("that prompt is no longer queued; read its ticket's outcome")]
    #[non_exhaustive]
    TicketNotFound {},
    /// The dialog has changed or gone.
    #[error("the dialog has changed or gone; take a new snapshot")]
    #[non_exhaustive]
    DialogChanged {},
    /// The dialog has been answered and is still up.
    #[error("the dialog was already answered; wait for it to go, or press keys with `write`")]
    #[non_exhaustive]
    DialogAnswered {},
    /// A label matches no option of the dialog, or more than one, or the dialog does not take that kind of answer.
    #[error("the answer does not fit the dialog; use labels that each pick one option, and text only if it takes text")]
    #[non_exhaustive]
    NoSuchOption {},
    /// The idempotency key was used with another text.
    #[error("the idempotency key was used with another text; give each prompt its own key")]
    #[non_exhaustive]
    KeyConflict {},
    /// `stage` was given the idempotency key of a turn that was accepted, with this receipt.
    #[error("the turn with this key was already submitted; use the receipt in this error")]
    #[non_exhaustive]
    AlreadySubmitted { receipt: Box<Receipt> },
    /// An earlier submission with this key may have been submitted.
    #[error("an earlier try with this key may have been submitted; look, then call `allow_resend` if it was not")]
    #[non_exhaustive]
    KeyInDoubt {},
    /// The ledger could not be opened, read or written.
    #[error("the ledger failed: {source}; mend that and try again ({delivery})")]
    #[non_exhaustive]
    LedgerFailed { source: Source, delivery: Delivery },
    /// There are already `limit` of `what`.
    #[error("there are already {limit} {what}; wait for some to end, or raise the limit")]
    #[non_exhaustive]
    LimitReached { what: &'static str, limit: usize },
    /// The terminal size is out of range.
    #[error("{size} is not a usable size; choose one from {} to {max}", Size::MIN)]
    #[non_exhaustive]
    InvalidSize { size: Size, max: Size },
    /// A profile could not be loaded. `line` counts from 1.
    #[error("{file}{}: {cause}", line.map(|line| format!(":{line}")).unwrap_or_default())]
    #[non_exhaustive]
    InvalidProfile { file: String, line: Option<usize>, cause: String },
    /// An argument is malformed.
    #[error("{cause}")]
    #[non_exhaustive]
    InvalidInput { cause: String },
    /// A system call failed.
    #[error("a system call failed: {source}; try again, or restart the session ({delivery})")]
    #[non_exhaustive]
    Io { source: Arc<io::Error>, delivery: Delivery },
    /// The agent has said that it does not know the command.
    #[error("the program does not know that command; check its name ({delivery})")]
    #[non_exhaustive]
    UnknownCommand { delivery: Delivery },
    /// The conversation to resume cannot be told. The program was left as it is.
    #[error("the conversation cannot be resumed, as {why}; give the program's own arguments for that instead")]
    #[non_exhaustive]
    NoConversation { why: &'static str },
    /// The session has followed another program since the host last saw which one it has.
    #[error("another program has the terminal; see which with `wait_ready`, and send what suits it ({delivery})")]
    #[non_exhaustive]
    ProgramChanged { delivery: Delivery },
}

fn after_failed_spawn(cause: &io::Error) -> &'static str {
    #[cfg(unix)]
    if matches!(cause.raw_os_error(), Some(libc::EMFILE | libc::ENFILE)) {
        return "no file descriptors are left, so remove some sessions or raise the limit on open files";
    }
    match cause.kind() {
        io::ErrorKind::QuotaExceeded | io::ErrorKind::StorageFull => {
            "remove some sessions, or raise the system's limit"
        }
        io::ErrorKind::WouldBlock | io::ErrorKind::OutOfMemory => {
            "no processes, threads or memory are left, so remove some sessions or raise the system's limit"
        }
        _ => "check the command and its working directory",
    }
}

fn after_deadline(open_turn: Option<TurnId>, delivery: Delivery) -> String {
    match open_turn {
        Some(_) => ", and the turn is still running; wait again or call `interrupt`, and do not resend it".into(),
        None if delivery == Delivery::Unknown => format!("; take a snapshot to see what came of it ({delivery})"),
        None => format!("; look at the session, then try again or allow more time ({delivery})"),
    }
}

fn after_no_confirmation(delivery: Delivery) -> &'static str {
    match delivery {
        Delivery::Unknown => "take a snapshot",
        _ => "it kept the text, so if its submit key is not Enter, name that key in the profile's `keys.submit`",
    }
}

fn way_forward(state: RunState, reason: Option<WaitReason>) -> &'static str {
    match (state, reason) {
        (_, Some(WaitReason::UsageLimit)) => "wait for its usage limit to reset, or call `clear_limit`",
        (_, Some(WaitReason::Continuation)) => "finish the command with `write`, or call `interrupt`",
        (_, Some(WaitReason::SignIn)) => "have a person sign in",
        (_, Some(WaitReason::Menu)) => "close its menu with `interrupt`, or choose with `answer_dialog`",
        (_, Some(WaitReason::Password)) => "type the password with `write`, or call `interrupt`",
        (_, Some(WaitReason::Pager)) => "leave its pager with `interrupt`",
        (RunState::Waiting, _) => "answer it with `answer_dialog` or `write`, or call `interrupt`",
        (RunState::Unknown | RunState::Idle, _) => "`diagnostics` says what the profile misses; `write` still works",
        _ => "wait for it with `wait_ready`",
    }
}

/// Derives `code`, `delivery` and `after` from one list of the variants.
macro_rules! variants {
    (before_writing: $($early:ident),*; at_any_point: $($late:ident),*;) => {
        impl Error {
            /// The variant's name, such as `Preempted`.
            pub fn code(&self) -> &'static str {
                match self {
                    $(Self::$early { .. } => stringify!($early),)*
                    $(Self::$late { .. } => stringify!($late),)*
                    Self::KeyInDoubt { .. } => "KeyInDoubt",
                }
            }

            /// How far the call's input got.
            pub fn delivery(&self) -> Delivery {
                match self {
                    $(Self::$early { .. })|* => Delivery::NotWritten,
                    $(Self::$late { delivery, .. })|* => *delivery,
                    Self::KeyInDoubt { .. } => Delivery::Unknown,
                }
            }

            pub(crate) fn can_follow_a_write(&self) -> bool {
                matches!(self, $(Self::$late { .. })|*)
            }

            /// The same failure, after the input got as far as `reached`.
            pub(crate) fn after(mut self, reached: Delivery) -> Self {
                match &mut self {
                    $(Self::$late { delivery, .. })|* => *delivery = reached,
                    _ => debug_assert_eq!(reached, Delivery::NotWritten, "{} cannot follow a write", self.code()),
                }
                self
            }
        }
    };
}

variants! {
    before_writing: SessionNotFound, SessionExists, SessionOwned, SpawnFailed, SubmissionInProgress, TakenOver,
        InputIsolationRequired, UnsafeText, TooLarge, HoldOverflow, SequenceGap, CursorEvicted, NoTerminal, Reentrant,
        TurnNotFound, TicketNotFound, DialogChanged, DialogAnswered, NoSuchOption, KeyConflict, AlreadySubmitted,
        LimitReached, InvalidSize, InvalidProfile, InvalidInput, NoConversation;
    at_any_point: StaleRuntime, StaleFence, Exited, Closing, Offline, Preempted, UnfencedClient, GuardRejected,
        HookFailed, ComposerNotEmpty, NotReady, Unprovable, Unconfirmed, Superseded, TimedOut, Cancelled, Expired,
        StageNotFound, LedgerFailed, Io, UnknownCommand, ProgramChanged;
}

impl Error {
    /// Whether the same call is safe to make again and may then succeed, with no change by the caller.
    ///
    /// It is never true when the delivery is `Partial` or `Unknown`.
    pub fn is_retryable(&self) -> bool {
        let passing = matches!(
            self,
            Self::Preempted { .. }
                | Self::SubmissionInProgress { .. }
                | Self::TakenOver { .. }
                | Self::UnfencedClient { .. }
                | Self::InputIsolationRequired { .. }
                | Self::ComposerNotEmpty { .. }
                | Self::NotReady { .. }
                | Self::Unconfirmed { .. }
                | Self::HoldOverflow { .. }
                | Self::LimitReached { .. }
                | Self::Offline { .. }
                | Self::TimedOut { .. }
        );
        passing && !matches!(self.delivery(), Delivery::Partial { .. } | Delivery::Unknown)
    }

    pub(crate) fn invalid(cause: impl Into<String>) -> Self {
        Self::InvalidInput { cause: cause.into() }
    }

    pub(crate) fn io(source: io::Error) -> Self {
        Self::Io { source: Arc::new(source), delivery: Delivery::NotWritten }
    }

    pub(crate) fn not_ready(state: RunState, reason: Option<WaitReason>) -> Self {
        Self::NotReady { state, reason, remedy: way_forward(state, reason), delivery: Delivery::NotWritten }
    }

    /// A `NotReady` with another remedy, for a call that the usual one would name, or that has a better one.
    pub(crate) fn advising(mut self, advice: &'static str) -> Self {
        if let Self::NotReady { remedy, .. } = &mut self {
            *remedy = advice;
        }
        self
    }

    pub(crate) fn timed_out() -> Self {
        Self::TimedOut { snapshot: None, open_turn: None, delivery: Delivery::NotWritten }
    }
}
