//! Whether sessions are able to work, and if not, why.

use std::time::SystemTime;

use crate::{Private, RunState, SessionHandle};

/// The health of one session.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Diagnosis {
    /// The session and its runtime.
    pub handle: SessionHandle,
    /// What the program is doing.
    pub state: RunState,
    /// What keeps the session from working.
    pub issues: Vec<Issue>,
}

impl Diagnosis {
    /// Whether the session is able to work: it has no issue.
    pub fn is_healthy(&self) -> bool {
        self.issues.is_empty()
    }
}

/// One thing that keeps a session from working.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Issue {
    /// What is wrong.
    pub cause: Cause,
    /// The evidence for the issue, often a line of the screen.
    pub evidence: Private<String>,
    /// What to do about it.
    pub remedy: String,
    /// When the issue ends by itself, if that is known.
    pub until: Option<SystemTime>,
}

/// The kinds of [`Issue`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Cause {
    /// A usage limit is in force.
    UsageLimit,
    /// The program needs someone to sign in.
    SignIn,
    /// A dialog, a menu or a continuation prompt waits for an answer.
    Unanswered,
    /// The dialog policy failed, took too long or could not write its answer, or no option had its label.
    AnswerFailed,
    /// A dialog was answered and is still on screen.
    DialogStuck,
    /// The latest turn ended in the program's own error.
    TurnFailed,
    /// Input is isolated.
    Isolated,
    /// A turn has shown no output for a long time.
    Inactive,
    /// A draft has blocked the queue for a long time.
    QueueBlocked,
    /// The queue is paused after a prompt whose delivery is unknown.
    QueuePaused,
    /// The profile does not know the screen, or a probe failed.
    UnknownScreen,
    /// Someone can type into the session's holder, such as tmux, without passing the fence.
    UnfencedClient,
    /// The session's holder, such as tmux, cannot be reached.
    Offline,
    /// The program has exited.
    Ended,
    /// A turn shows neither work nor an end.
    TurnInDoubt,
}

impl Issue {
    pub(crate) fn new(cause: Cause, evidence: impl Into<String>) -> Self {
        let remedy = match cause {
            Cause::UsageLimit => "wait for the reset, or raise the limit and call `clear_limit`",
            Cause::SignIn => "have a person sign in",
            Cause::Unanswered => "answer with `answer_dialog` or `write`, or call `interrupt`",
            Cause::AnswerFailed => "check the policy and its label, and answer with `answer_dialog` or `write`",
            Cause::DialogStuck => "have a person look at the dialog, or restart the session",
            Cause::TurnFailed => "mend what the program's error names, and submit again",
            Cause::Isolated => "call `clear_composer`, `release_isolation` or `restart`",
            Cause::Inactive => "look at the screen, and call `interrupt` if the turn is stuck",
            Cause::QueueBlocked => "ask the person to send or erase the draft, or call `clear_composer`",
            Cause::QueuePaused => "find out whether the prompt was submitted, then call `resume_queue`",
            Cause::UnknownScreen => "look at the screen, and check that the profile fits this version of the program",
            Cause::UnfencedClient => "detach that client or make it read-only",
            Cause::Offline => "bring the holder back, or remove the session",
            Cause::TurnInDoubt => "look at the screen, and if the turn is over, call `report_status` with `Idle`",
            Cause::Ended => "restart or remove the session",
        };
        Self { cause, evidence: Private::new(evidence.into()), remedy: remedy.into(), until: None }
    }
}
