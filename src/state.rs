//! What a session is doing, as one probe saw it.

use std::convert::Infallible;
use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;
use std::time::SystemTime;

use crate::ids::serde_as_text;
use crate::{DialogId, Digest, ExitStatus, Private, RuntimeId, SessionHandle, Size, ToolCall, TurnId, Witness};

/// What a program is doing. It displays as one lower-case word, and an unfamiliar word parses as `Unknown`.
///
/// ```
/// use ptyfence::RunState;
///
/// assert_eq!(RunState::Idle.to_string(), "idle");
/// assert_eq!("daydreaming".parse(), Ok(RunState::Unknown));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum RunState {
    /// Started, and has not yet drawn a screen that the profile knows.
    Starting,
    /// Shows that it is waiting for a turn.
    Idle,
    /// Working on a turn, with no reply yet.
    Thinking,
    /// Working on a turn, and has begun to reply.
    Responding,
    /// Cannot go on by itself; [`WaitReason`] says why.
    Waiting,
    /// The program has exited.
    Ended,
    /// The session's holder, such as tmux, cannot be reached.
    Offline,
    /// The screen is unfamiliar, the probe failed, or a turn shows neither work nor an end.
    Unknown,
}

impl RunState {
    /// Every state.
    pub const ALL: &[RunState] = &[
        Self::Starting,
        Self::Idle,
        Self::Thinking,
        Self::Responding,
        Self::Waiting,
        Self::Ended,
        Self::Offline,
        Self::Unknown,
    ];

    /// The state's word.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Starting => "starting",
            Self::Idle => "idle",
            Self::Thinking => "thinking",
            Self::Responding => "responding",
            Self::Waiting => "waiting",
            Self::Ended => "ended",
            Self::Offline => "offline",
            Self::Unknown => "unknown",
        }
    }

    /// Whether the program is working on a turn.
    pub fn is_busy(self) -> bool {
        matches!(self, Self::Thinking | Self::Responding)
    }
}

impl fmt::Display for RunState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

impl FromStr for RunState {
    type Err = Infallible;

    fn from_str(word: &str) -> Result<Self, Infallible> {
        let known = Self::ALL.iter().find(|state| state.as_str().eq_ignore_ascii_case(word));
        Ok(known.copied().unwrap_or(Self::Unknown))
    }
}

serde_as_text!(RunState);

/// Why a program is [`RunState::Waiting`]. It is also the kind of a [`Dialog`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum WaitReason {
    /// The program asks whether it may run a tool.
    Permission,
    /// The program asks whether it may trust the folder.
    Trust,
    /// The program needs someone to sign in.
    SignIn,
    /// The program, or a command that it runs, asks something else.
    Question,
    /// A shell or REPL wants the rest of an unfinished command.
    Continuation,
    /// A usage limit stops the program; [`Snapshot::limit_resets_at`] may say until when.
    UsageLimit,
    /// A menu or an overlay is open, as after `/model`. `interrupt` closes it.
    Menu,
    /// A command reads a line with the echo off. Type it with `write`.
    Password,
    /// A pager waits for a key. `interrupt` leaves it.
    Pager,
}

/// Where a fact about a program came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Origin {
    /// The program, or the host on its behalf, reported it.
    Reported,
    /// The profile read it off the screen.
    Screen,
    /// The process, its pipes or its holder showed it.
    Process,
    /// The agent wrote it in its transcript file.
    Transcript,
    /// No evidence showed it. A turn is taken to be over because the program has shown no work for a while.
    Inferred,
}

/// What a program says of itself, in an escape sequence or through the host.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Status {
    /// No turn is running.
    Idle,
    /// A turn is running.
    Working,
    /// The program cannot go on by itself.
    Blocked(WaitReason),
    /// The turn ended in an error.
    Failed,
}

/// A question or a menu that the program has on screen. Each page of a question is a dialog of its own.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Dialog {
    /// Names this appearance of the dialog, for `answer_dialog`.
    pub id: DialogId,
    /// What the dialog is about.
    pub kind: WaitReason,
    /// The text above the options.
    pub question: Private<String>,
    /// Whether a part of the question may be out of view.
    #[cfg_attr(feature = "serde", serde(default))]
    pub truncated: bool,
    /// The labels of the options that have been in view, in order.
    pub options: Private<Vec<String>>,
    /// What the dialog says beside each label, which may be nothing.
    #[cfg_attr(feature = "serde", serde(default))]
    pub descriptions: Private<Vec<String>>,
    /// Whether there may be more options, out of view. An answer scrolls to them.
    #[cfg_attr(feature = "serde", serde(default))]
    pub more_options: bool,
    /// Whether it takes [`Answer::choices`](crate::Answer::choices).
    #[cfg_attr(feature = "serde", serde(default))]
    pub takes_several: bool,
    /// Whether it takes [`Answer::text`](crate::Answer::text).
    #[cfg_attr(feature = "serde", serde(default))]
    pub takes_text: bool,
    /// The tool call that a permission dialog is about, whole, from the agent's transcript file.
    ///
    /// It is there only while exactly one pending call agrees with all that the dialog shows. Decide by this, and never
    /// by `question`. If it stops holding, the dialog gets a new id.
    #[cfg_attr(feature = "serde", serde(default))]
    pub request: Option<ToolCall>,
}

/// The runtime, input epoch, owner and size that one snapshot saw.
///
/// A call that is given a fence goes ahead only if none of these has changed since.
/// A change that was undone counts too.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Fence {
    pub(crate) runtime: RuntimeId,
    pub(crate) epoch: u64,
    /// Changes with each change of owner, size, program or profile, and starts afresh in each host.
    pub(crate) setting: u64,
}

impl Fence {
    /// The runtime that the snapshot was taken in.
    pub fn runtime(&self) -> RuntimeId {
        self.runtime
    }

    /// The input epoch. Only input moves it, so two snapshots with one epoch saw the same input, resized or not.
    pub fn epoch(&self) -> u64 {
        self.epoch
    }
}

/// Everything that one probe of a session saw.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Snapshot {
    /// The session and its runtime.
    pub handle: SessionHandle,
    /// What the program is doing.
    pub state: RunState,
    /// Where `state` came from.
    pub state_origin: Origin,
    /// Why the program is waiting, if it is.
    pub reason: Option<WaitReason>,
    /// Where `reason` came from.
    pub reason_origin: Option<Origin>,
    /// The dialog on screen.
    pub dialog: Option<Dialog>,
    /// When the usage limit ends, if one is in force and the program gave a time.
    pub limit_resets_at: Option<SystemTime>,
    /// Whether the program's terminal or pipes can be reached.
    pub connected: bool,
    /// Whether the program is still running, as far as is known.
    pub alive: bool,
    /// Whether the program is idle with an empty composer, and no submission or isolation is in the way.
    pub ready: bool,
    /// Whether input is isolated because submitted text may still be in the composer.
    pub isolated: bool,
    /// Whether the queue waits for `resume_queue`, after a prompt whose delivery is unknown.
    pub queue_paused: bool,
    /// How the program ended.
    pub exit: Option<ExitStatus>,
    /// The program's process id, where it has one on this machine.
    pub pid: Option<u32>,
    /// Makes a later call conditional on nothing having changed.
    pub fence: Fence,
    /// The person who has taken the session over.
    pub owner: Option<String>,
    /// The terminal's size.
    pub size: Size,
    /// The composer's text as drawn, if a composer has the focus.
    pub composer: Option<Private<String>>,
    /// The SHA-256 of `composer`.
    pub composer_sha256: Option<Digest>,
    /// Writes that have arrived and are not yet wholly written.
    pub pending_writes: usize,
    /// When Enter was last written for a submission.
    pub last_submit: Option<SystemTime>,
    /// The running turn, or else the latest one.
    pub turn: Option<TurnId>,
    /// Whether the agent's transcript file is in use, or the screen is the only witness of its turns.
    #[cfg_attr(feature = "serde", serde(default))]
    pub witness: Witness,
    /// The visible rows, joined by newlines.
    pub screen: Private<String>,
    /// The name of the profile that reads the program. It changes as a session [follows](crate::SessionSpec::follow) programs.
    #[cfg_attr(feature = "serde", serde(default))]
    pub profile: String,
    /// A shell's working directory as of its latest prompt, if its script has told it.
    #[cfg_attr(feature = "serde", serde(default))]
    pub cwd: Option<PathBuf>,
    /// The program's version, if it showed one when it started, as the profile's `shows_version` describes.
    #[cfg_attr(feature = "serde", serde(default))]
    pub version: Option<String>,
}
