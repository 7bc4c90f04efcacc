//! What passes between the fence and its driver.

use std::time::{Instant, SystemTime};

use super::{Pace, ReplySource};
use crate::profile::Reading;
use crate::transport::{Health, Tty};
use crate::{
    Error, Event, ExitStatus, Interrupted, Receipt, Result, Size, StageReceipt, TicketId, TurnEnd, TurnId, Unproven,
};

/// One call in progress. Never reused in a session, restarts included.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Op(pub(super) u64);

/// One look at the program.
pub struct Sample {
    /// `None` while a frame is being drawn. That of a headless program holds only its failure.
    pub reading: Option<Reading>,
    /// Whether all pending output had been taken in.
    pub drained: bool,
    /// When to look again, if the frame or its reading was not final.
    pub look_again: Option<Instant>,
    pub tty: Tty,
    pub health: Health,
    /// How much input the program has yet to read, if that was wanted and can be known.
    pub unread: Option<usize>,
    /// How the program ended, if it has. The reading is then of its last words.
    pub exit: Option<ExitStatus>,
    pub wall: SystemTime,
}

/// What a submission needs from its caller's hooks. Reply with `Core::hook_returned`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Question {
    /// May it be admitted?
    Admit,
    /// Commit: the first byte comes next.
    Commit,
    /// May Enter be pressed, by the library or, for staged text, by anyone?
    Enter,
}

/// News for the caller of an [`Op`]. A later one replaces an earlier one that was not picked up.
#[derive(Clone, Debug)]
pub enum Note {
    Ask(Question),
    /// The submission rests. Its `Done` comes when the text is submitted, withdrawn or edited.
    Staged(StageReceipt),
    Done(Result<Outcome>),
}

#[derive(Clone, Debug)]
pub enum Outcome {
    Done,
    Accepted(Receipt),
    Unproven(Unproven),
    Interrupted(Interrupted),
    Turn(TurnEnd),
    Ended(ExitStatus),
}

#[derive(Debug)]
pub enum Action {
    Tell(Op, Note),
    Emit(Event),
    /// Resize the terminal, then call `Core::resized` before anything else.
    Resize(Op, Size),
    /// A headless turn's text is about to be written.
    BeginPipeTurn,
    CloseInput,
    SendInterrupt,
    /// Keep this turn's reply, before more output is taken in.
    KeepReply(TurnId, ReplySource),
    /// Read the agent's transcript files, off the lock, then call `Core::transcript_read`.
    ReadTranscript(Pace),
    /// Submit this queued prompt, then call `Core::queue_attempted`.
    Dequeue(TicketId),
    /// This prompt has left the queue without being submitted.
    Unqueue(TicketId, Error),
    /// End the program and its group, then call `Core::reaped`.
    EndProgram,
}

/// How a write of `Core::transmit`'s bytes went.
pub enum Transmitted {
    Bytes(usize),
    /// Call `Core::writable` when the program has made room.
    Blocked,
    Failed(std::io::Error),
}
