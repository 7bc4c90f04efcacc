//! What passes between the fence and its driver.

use super::turn::{Pace, ReplySource};
use crate::screen::Position;
use crate::{
    DialogId, Error, Event, ExitStatus, Interrupted, Private, Receipt, Result, Size, StageReceipt, TicketId, ToolCall,
    TurnEnd, TurnId, Unproven,
};

/// One call in progress. Never reused in a session, restarts included.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Op(pub(super) u64);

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
    /// A dialog has gone after its answer. It may have had no field for the answer's reason.
    Answered {
        unsent_reason: bool,
    },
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
    /// Tell the profile's reader that the unproven line with its cursor here is empty, before more output is taken in.
    ConfirmEmptyLine(Position),
    /// Read the program of `Core::program_changed` from now on.
    ChangeProgram,
    CloseInput,
    SendInterrupt,
    /// Keep this turn's reply, before more output is taken in.
    KeepReply(TurnId, ReplySource),
    /// Read the agent's transcript files, off the lock, then call `Core::transcript_read`.
    ReadTranscript(Pace),
    /// Run the host's permission policy, off the lock, then call `Core::policy_decided`.
    AskPolicy(DialogId, ToolCall),
    /// Queue the policy's reason for declining, as the next prompt.
    SendReason(Private<String>),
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
