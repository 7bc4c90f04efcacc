//! What successful calls return.

use std::time::SystemTime;

use crate::{
    Dialog, Digest, ExitStatus, Fence, Origin, Private, Proof, Ran, Reply, RuntimeId, StageId, TurnId, WaitReason,
};

/// The program took a submission's text, alone, as one turn.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Receipt {
    /// The runtime that took it.
    pub runtime: RuntimeId,
    /// The turn that it started, or, if `queued`, the turn that was running.
    pub turn: TurnId,
    /// The SHA-256 of the text, after line endings were normalised.
    pub sha256: Digest,
    /// What showed that the composer held the text.
    pub proof: Proof,
    /// When Enter was last pressed.
    pub submitted_at: SystemTime,
    /// How often Enter was pressed.
    pub presses: u32,
    /// Whether a working agent queued the text, to take it up when it sees fit.
    pub queued: bool,
}

/// Text and Enter were written by `send_unproven`. Nothing is known of what the program made of them.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Unproven {
    /// The SHA-256 of the text.
    pub sha256: Digest,
    /// When the last byte was written.
    pub written_at: SystemTime,
}

/// Text stands proven in the composer. Good for one `submit_staged` or `cancel_staged`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct StageReceipt {
    /// Names the staged text.
    pub id: StageId,
    /// The SHA-256 of the text.
    pub sha256: Digest,
    /// The person who had taken the session over, if any.
    pub owner: Option<String>,
    /// The session as it stood with the text staged.
    pub fence: Fence,
}

/// What `interrupt` did.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Interrupted {
    /// The turn was cut short, or the dialog has gone, and the program lives.
    Stopped,
    /// No turn was running, or not the given one. Nothing was written.
    NothingToStop,
    /// A headless program got SIGINT and lives. Its output does not show whether it stopped.
    Signalled,
    /// A headless program got SIGINT and exited.
    Exited(ExitStatus),
    /// The interrupt was written, but the turn went on to an end of its own.
    RanToEnd,
}

/// Why `wait_turn` returned.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum TurnEnd {
    /// The program has done with it, or a one-shot program exited with 0.
    Finished,
    /// `interrupt` or a person's key cut it short.
    Interrupted,
    /// The program ended it with an error of its own, or a shell would not run the command.
    Failed,
    /// It is still open, and waits for an answer. Wait again after giving one.
    #[non_exhaustive]
    Blocked {
        /// What it waits for.
        reason: WaitReason,
        /// The dialog, if one is on screen.
        dialog: Option<Dialog>,
    },
    /// It hit a usage limit. A program that retries by itself keeps the turn open.
    #[non_exhaustive]
    Limited {
        /// When the limit ends, if the program said.
        resets_at: Option<SystemTime>,
    },
    /// The program exited first.
    Died(ExitStatus),
    /// A one-shot program exited, and its exit status was lost, so it may have finished or failed. That happens
    /// when the host ignores SIGCHLD or reaps every child.
    Unknown,
    /// A tool or a question was declined, and the program stopped there. A turn that goes on after that ends as any
    /// other, and [`ToolCall::declined`](crate::ToolCall::declined) marks the call.
    Declined,
}

/// How a turn ended, and what the program said.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct TurnOutcome {
    /// How it ended.
    pub end: TurnEnd,
    /// The reply, so far if the turn is still open.
    pub reply: Reply,
    /// What showed the end: [`Origin::Inferred`] if nothing did. `None` while the turn is still open.
    #[cfg_attr(feature = "serde", serde(default))]
    pub end_origin: Option<Origin>,
    /// The end of what a headless program wrote to standard error during the turn.
    #[cfg_attr(feature = "serde", serde(default))]
    pub error_output: Private<String>,
    /// A shell command's exit code. `None` unless it has run and the shell has told its end.
    #[cfg_attr(feature = "serde", serde(default))]
    pub exit_code: Option<i32>,
    /// Whether a shell ran the text as it was written. `None` if that cannot be told.
    #[cfg_attr(feature = "serde", serde(default))]
    pub ran: Option<Ran>,
    /// The line that the shell really ran, if that can be told.
    #[cfg_attr(feature = "serde", serde(default))]
    pub command: Option<Private<String>>,
}
