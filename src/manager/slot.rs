//! Where the fence's answer to one operation waits for its caller.

use std::task::Waker;

use super::claim::Claim;
use super::view::TurnOutput;
use crate::fence::{Note, Outcome};
use crate::{Error, Origin, Receipt, Result, Snapshot, TurnId};

/// What to capture of the screen at the instant that a call ends.
#[derive(Clone, Copy, Default)]
pub enum Capture {
    #[default]
    Nothing,
    /// A snapshot, for a `TimedOut` to carry.
    SnapshotOnTimeout,
    Snapshot,
    Reply(TurnId),
}

/// A note from the fence, with what was captured for it.
pub struct Message {
    pub note: Note,
    pub snapshot: Option<Box<Snapshot>>,
    pub output: TurnOutput,
    pub end_origin: Option<Origin>,
}

#[derive(Default)]
pub struct Slot {
    pub capture: Capture,
    pub message: Option<Message>,
    pub waker: Option<Waker>,
    /// A staged submission's hooks and key, while no call is waiting on it.
    pub parked: Option<Box<Claim>>,
}

impl Message {
    pub fn outcome(self) -> Result<Outcome> {
        match self.note {
            Note::Done(result) => result,
            Note::Ask(_) | Note::Staged(_) => Err(unexpected()),
        }
    }
}

/// The error for an outcome of another kind than its call's, which the fence never gives.
pub fn unexpected() -> Error {
    debug_assert!(false, "the fence answered a call with another call's outcome");
    Error::io(std::io::Error::other("ptyfence mixed up two calls; please report this"))
}

/// The receipt in the outcome of a guarded submission.
pub fn receipt(result: Result<Outcome>) -> Result<Receipt> {
    match result? {
        Outcome::Accepted(receipt) => Ok(receipt),
        _ => Err(unexpected()),
    }
}
