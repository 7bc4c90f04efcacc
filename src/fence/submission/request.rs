//! What a caller asks of a submission.

use std::time::Instant;

use crate::fence::timers::Timers;
use crate::profile::Prompt;
use crate::{Digest, Error, Fence, Result};

/// What a submission does when the program is not idle.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum WhenBusy {
    /// Fail with `NotReady`.
    #[default]
    Refuse,
    /// Wait until it is idle or the deadline passes. The submission has the session's slot meanwhile.
    Wait,
    /// Send to the working agent, which queues the text, if its profile supports that; else as `Refuse`.
    /// A working agent can open a dialog at any moment, so an `Unknown` delivery is likelier.
    Steer,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Proves the text, presses Enter and confirms the turn.
    Guarded,
    /// Stops before Enter.
    Stage,
    /// Writes text and Enter in one piece.
    Unproven,
}

/// Which questions the caller wants to be asked.
#[derive(Clone, Copy, Debug, Default)]
pub struct Hooks {
    pub admit: bool,
    pub commit: bool,
    pub enter: bool,
}

pub struct Request {
    pub prompt: Prompt,
    pub sha256: Digest,
    pub kind: Kind,
    /// Whether the caller marked the text as one of the program's own commands.
    pub command: bool,
    pub foreground: bool,
    pub when_busy: WhenBusy,
    pub fence: Option<Fence>,
    pub deadline: Instant,
    pub hooks: Hooks,
}

impl Request {
    pub(super) fn check_deadline(&self, timers: &mut Timers) -> Result<()> {
        if timers.reached(self.deadline) { Err(Error::timed_out()) } else { Ok(()) }
    }
}
