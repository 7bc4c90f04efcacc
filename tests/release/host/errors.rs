//! Every error, and what a host asks of one.

use std::io;
use std::sync::Arc;

use ptyfence::{
    BoxError, Delivery, Error, Receipt, Result, RunState, SessionId, Size, Snapshot, TextProblem, WaitReason,
};

use super::{fields, variants};

type Source = Arc<dyn std::error::Error + Send + Sync>;

fields!(Error:
    Error::SessionNotFound { session: SessionId },
    Error::SessionExists { session: SessionId },
    Error::SessionOwned { session: SessionId },
    Error::SpawnFailed { program: String, source: Arc<io::Error> },
    Error::StaleRuntime { delivery: Delivery },
    Error::StaleFence { delivery: Delivery },
    Error::Exited { delivery: Delivery },
    Error::Closing { delivery: Delivery },
    Error::Offline { delivery: Delivery },
    Error::Preempted { delivery: Delivery },
    Error::SubmissionInProgress {},
    Error::TakenOver {},
    Error::UnfencedClient { delivery: Delivery },
    Error::GuardRejected { delivery: Delivery },
    Error::HookFailed { hook: &'static str, source: Source, delivery: Delivery },
    Error::InputIsolationRequired {},
    Error::ComposerNotEmpty { delivery: Delivery },
    Error::NotReady { state: RunState, reason: Option<WaitReason>, delivery: Delivery },
    Error::UnsafeText { position: usize, problem: TextProblem },
    Error::TooLarge { size: usize, limit: usize },
    Error::Unprovable { why: &'static str, delivery: Delivery },
    Error::Unconfirmed { delivery: Delivery },
    Error::HoldOverflow {},
    Error::Superseded { delivery: Delivery },
    Error::SequenceGap { expected: u64 },
    Error::CursorEvicted {},
    Error::NoTerminal {},
    Error::Reentrant {},
    Error::TimedOut { snapshot: Option<Box<Snapshot>>, delivery: Delivery },
    Error::Cancelled { delivery: Delivery },
    Error::Expired { delivery: Delivery },
    Error::StageNotFound {},
    Error::TurnNotFound {},
    Error::TicketNotFound {},
    Error::DialogChanged {},
    Error::DialogAnswered {},
    Error::NoSuchOption {},
    Error::KeyConflict {},
    Error::AlreadySubmitted { receipt: Box<Receipt> },
    Error::KeyInDoubt {},
    Error::LedgerFailed { source: Source, delivery: Delivery },
    Error::LimitReached { what: &'static str, limit: usize },
    Error::InvalidSize { size: Size, max: Size },
    Error::InvalidProfile { file: String, line: Option<usize>, cause: String },
    Error::InvalidInput { cause: String },
    Error::Io { source: Arc<io::Error>, delivery: Delivery },
);

variants!(TextProblem: Blank, Control, Command, MultiLine, Key);
variants!(Delivery: NotWritten, Withdrawn, Stranded, Unknown);

/// This variant is exhaustive, so it can gain no field.
fn partial(delivery: Delivery) -> Delivery {
    let Delivery::Partial { written } = delivery else { return delivery };
    let _: usize = written;
    Delivery::Partial { written }
}

fn judge(error: &Error) {
    let (_, delivery, _): (&'static str, Delivery, bool) = (error.code(), error.delivery(), error.is_retryable());
    let _: &'static str = Delivery::as_str(delivery);
}

fn aliases<T, E>(own: Result<T>, other: Result<T, E>, boxed: BoxError) {
    let _: (std::result::Result<T, Error>, std::result::Result<T, E>) = (own, other);
    let _: Box<dyn std::error::Error + Send + Sync> = boxed;
}
