//! Errors and results for a host's own tests, which cannot write them out as their types may gain fields.
//!
//! Each comes with made-up details. Its public fields can be set afterwards.
//!
//! ```
//! use ptyfence::{Delivery, Error, RunState, testing};
//!
//! let mut busy = testing::error("NotReady", Delivery::NotWritten)?;
//! if let Error::NotReady { state, .. } = &mut busy {
//!     *state = RunState::Responding;
//! }
//! assert!(busy.is_retryable());
//! assert!(!testing::error("Unconfirmed", Delivery::Unknown)?.is_retryable());
//!
//! let mut receipt = testing::receipt("run the tests");
//! receipt.presses = 2;
//! # Ok::<(), Error>(())
//! ```

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::SystemTime;

use crate::{
    Delivery, Dialog, DialogId, Digest, Error, Fence, Origin, Proof, Receipt, Reply, Result, RunState, RuntimeId, Size,
    StageId, StageReceipt, TextProblem, ToolCall, TurnEnd, TurnId, TurnOutcome, Unproven, WaitReason,
};

const RUNTIME: RuntimeId = RuntimeId(1);

fn fresh_id() -> u64 {
    static LAST: AtomicU64 = AtomicU64::new(0);
    LAST.fetch_add(1, Ordering::Relaxed) + 1
}

/// The error with this [`code`](Error::code) and [`delivery`](Error::delivery).
///
/// Fails with `InvalidInput` if there is no such code, or the error cannot hold that delivery.
pub fn error(code: &str, delivery: Delivery) -> Result<Error> {
    let found = errors().into_iter().find(|error| error.code() == code);
    let error = found.ok_or_else(|| Error::invalid(format!("no error has the code `{code}`")))?;
    match error.delivery() {
        _ if error.can_follow_a_write() => Ok(error.after(delivery)),
        only if only == delivery => Ok(error),
        only => Err(Error::invalid(format!("the delivery of `{code}` is always `{only:?}`"))),
    }
}

/// One error of each code, as for a test that a host maps them all.
pub fn errors() -> Vec<Error> {
    let (delivery, why) = (Delivery::NotWritten, "this is a test");
    let (session, source) = (|| "test".into(), || Arc::new(io::Error::other(why)));
    vec![
        Error::SessionNotFound { session: session() },
        Error::SessionExists { session: session() },
        Error::SessionOwned { session: session() },
        Error::SpawnFailed { program: "test".into(), source: source() },
        Error::StaleRuntime { delivery },
        Error::StaleFence { delivery },
        Error::Exited { delivery },
        Error::Closing { delivery },
        Error::Offline { delivery },
        Error::Preempted { delivery },
        Error::SubmissionInProgress {},
        Error::TakenOver {},
        Error::UnfencedClient { delivery },
        Error::GuardRejected { delivery },
        Error::HookFailed { hook: "before_first_write", source: source(), delivery },
        Error::InputIsolationRequired {},
        Error::ComposerNotEmpty { delivery },
        Error::not_ready(RunState::Thinking, None),
        Error::UnsafeText { position: 0, problem: TextProblem::Control },
        Error::TooLarge { size: 2, limit: 1 },
        Error::Unprovable { why, delivery },
        Error::Unconfirmed { delivery: Delivery::Unknown },
        Error::HoldOverflow {},
        Error::Superseded { delivery },
        Error::SequenceGap { expected: 0 },
        Error::CursorEvicted {},
        Error::NoTerminal {},
        Error::Reentrant {},
        Error::timed_out(),
        Error::Cancelled { delivery },
        Error::Expired { delivery },
        Error::StageNotFound { delivery },
        Error::TurnNotFound {},
        Error::TicketNotFound {},
        Error::DialogChanged {},
        Error::DialogAnswered {},
        Error::NoSuchOption {},
        Error::KeyConflict {},
        Error::AlreadySubmitted { receipt: Box::new(receipt(why)) },
        Error::KeyInDoubt {},
        Error::LedgerFailed { source: source(), delivery },
        Error::LimitReached { what: "queued prompts", limit: 1 },
        Error::InvalidSize { size: Size::new(0, 0), max: Size::default() },
        Error::InvalidProfile { file: "test.toml".into(), line: None, cause: why.into() },
        Error::invalid(why),
        Error::Io { source: source(), delivery },
        Error::UnknownCommand { delivery },
        Error::NoConversation { why },
        Error::ProgramChanged { delivery },
    ]
}

/// The receipt of `text`, with a turn of its own.
pub fn receipt(text: &str) -> Receipt {
    let (turn, sha256, submitted_at) = (TurnId(fresh_id()), Digest::of(text), SystemTime::now());
    Receipt { runtime: RUNTIME, turn, sha256, proof: Proof::Whole, submitted_at, presses: 1, queued: false }
}

/// What `stage` gives for `text`.
pub fn stage_receipt(text: &str) -> StageReceipt {
    let fence = Fence { runtime: RUNTIME, epoch: 0, setting: 0 };
    StageReceipt { id: StageId(fresh_id()), sha256: Digest::of(text), owner: None, fence }
}

/// What `send_unproven` gives for `text`.
pub fn unproven(text: &str) -> Unproven {
    Unproven { sha256: Digest::of(text), written_at: SystemTime::now() }
}

/// What `wait_turn` gives for a turn with this end and reply.
pub fn turn_outcome(end: TurnEnd, reply: &str) -> TurnOutcome {
    let end_origin = (!matches!(end, TurnEnd::Blocked { .. })).then_some(Origin::Screen);
    let (reply, error_output) = (Reply::plain(reply.into(), false), Default::default());
    TurnOutcome { end, reply, end_origin, error_output, exit_code: None, ran: None, command: None }
}

/// The end of a wait at `dialog`.
pub fn blocked(dialog: Dialog) -> TurnEnd {
    TurnEnd::Blocked { reason: dialog.kind, dialog: Some(dialog) }
}

/// The end of a turn at a usage limit.
pub fn limited(resets_at: Option<SystemTime>) -> TurnEnd {
    TurnEnd::Limited { resets_at }
}

/// A dialog that takes one of `options`, and has no request.
pub fn dialog(kind: WaitReason, question: &str, options: &[&str]) -> Dialog {
    Dialog {
        id: DialogId(fresh_id()),
        kind,
        question: question.to_owned().into(),
        truncated: false,
        options: options.iter().map(|&option| option.into()).collect::<Vec<_>>().into(),
        descriptions: vec![String::new(); options.len()].into(),
        more_options: false,
        takes_several: false,
        takes_text: false,
        request: None,
    }
}

/// A call for a permission policy to decide.
pub fn tool_call(name: &str, input: &str) -> ToolCall {
    ToolCall { name: name.to_owned().into(), input: input.to_owned().into(), declined: false }
}
