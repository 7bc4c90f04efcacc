//! Every field and variant of what a host is given.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use ptyfence::{
    Attachment, Cause, Connection, Diagnosis, Dialog, DialogId, Digest, DropCause, Event, ExitStatus, Fence,
    Interrupted, Issue, Key, KeyStatus, Limits, Moment, Origin, Private, Proof, Queued, Receipt, Reply, RunState,
    RuntimeId, SessionHandle, Size, Snapshot, StageId, StageReceipt, Status, Subscription, TicketId, TurnEnd, TurnId,
    TurnOutcome, Unproven, WaitReason, WhenBusy,
};

use super::{fields, variants};

fields!(Attachment: Attachment { connection: Connection, next_sequence: Option<u64>, events: Subscription });
fields!(Diagnosis: Diagnosis { handle: SessionHandle, state: RunState, issues: Vec<Issue> });
fields!(Dialog: Dialog { id: DialogId, kind: WaitReason, question: Private<String>, options: Private<Vec<String>> });
fields!(ExitStatus: ExitStatus { code: Option<i32>, signal: Option<i32> });
fields!(Issue: Issue { cause: Cause, evidence: Private<String>, remedy: String, until: Option<SystemTime> });
fields!(Limits: Limits {
    input_bytes: usize, held_writes: usize, held_bytes: usize, hold_after_enter: Duration, call_timeout: Duration,
    withdrawal_timeout: Duration, enter_presses: u32, staged: usize, stage_lifetime: Duration, dialog_attempts: u32,
    queued_prompts: usize, typing_pause: Duration, cursors: usize, max_size: Size, history_rows: usize,
    subscriber_bytes: usize, stop_grace: Duration, report_contradiction: Duration, limit_backoff: Duration,
    stall: Duration, key_lifetime: Duration,
});
fields!(Moment: Moment {
    at: Duration, state: RunState, reason: Option<WaitReason>, ready: bool, composer: Option<Private<String>>,
    question: Option<Private<String>>, options: Private<Vec<String>>, screen: Private<String>,
});
fields!(Queued: Queued { id: TicketId, text: Private<String>, submitting: bool });
fields!(Receipt: Receipt {
    runtime: RuntimeId, turn: TurnId, sha256: Digest, proof: Proof, submitted_at: SystemTime, presses: u32,
    queued: bool,
});
fields!(Reply: Reply { text: Private<String>, truncated: bool });
fields!(Snapshot: Snapshot {
    handle: SessionHandle, state: RunState, state_origin: Origin, reason: Option<WaitReason>,
    reason_origin: Option<Origin>, dialog: Option<Dialog>, limit_resets_at: Option<SystemTime>, connected: bool,
    alive: bool, ready: bool, isolated: bool, queue_paused: bool, exit: Option<ExitStatus>, pid: Option<u32>,
    fence: Fence, owner: Option<String>, size: Size, composer: Option<Private<String>>,
    composer_sha256: Option<Digest>, pending_writes: usize, last_submit: Option<SystemTime>, turn: Option<TurnId>,
    screen: Private<String>,
});
fields!(StageReceipt: StageReceipt { id: StageId, sha256: Digest, owner: Option<String>, fence: Fence });
fields!(TurnOutcome: TurnOutcome { end: TurnEnd, reply: Reply });
fields!(Unproven: Unproven { sha256: Digest, written_at: SystemTime });

variants!(Cause:
    UsageLimit, SignIn, Unanswered, AnswerFailed, DialogStuck, TurnFailed, Isolated, Inactive, QueueBlocked,
    QueuePaused, UnknownScreen, UnfencedClient, Offline, Ended,
);
variants!(DropCause: Superseded, Skipped, RuntimeEnded);
variants!(Event:
    Output(Private<Arc<[u8]>>), TurnStarted(TurnId), Resized(Size), OwnerChanged(Option<String>), Isolated(bool),
    KeysRefused, QueueChanged, Issue(Issue), Exited(ExitStatus), Restarted(SessionHandle),
);
fields!(Event:
    Event::Repaint { bytes: Private<Arc<[u8]>>, size: Size },
    Event::Lagged { bytes: usize, events: usize },
    Event::State { state: RunState, reason: Option<WaitReason>, dialog: Option<Dialog> },
    Event::TurnEnded { turn: TurnId, end: TurnEnd },
    Event::InputDropped { client: Option<String>, cause: DropCause, writes: u64 },
);
variants!(Interrupted: Stopped, NothingToStop, Signalled, Exited(ExitStatus));
variants!(Key:
    Enter, Escape, Tab, BackTab, Backspace, Delete, Insert, Up, Down, Left, Right, Home, End, PageUp, PageDown,
    ShiftEnter, F(u8), Char(char), Ctrl(char), Alt(char),
);
variants!(KeyStatus: Accepted(Receipt), NotSubmitted, Unknown, InFlight);
variants!(Origin: Reported, Screen, Process);
variants!(Proof: Whole, Tail, Placeholder, Read);
variants!(RunState: Starting, Idle, Thinking, Responding, Waiting, Ended, Offline, Unknown);
variants!(Status: Idle, Working, Blocked(WaitReason), Failed);
variants!(TurnEnd: Finished, Interrupted, Failed, Died(ExitStatus));
fields!(TurnEnd:
    TurnEnd::Blocked { reason: WaitReason, dialog: Option<Dialog> },
    TurnEnd::Limited { resets_at: Option<SystemTime> },
);
variants!(WaitReason: Permission, Trust, SignIn, Question, Continuation, UsageLimit);
variants!(WhenBusy: Refuse, Wait, Steer);

/// The one struct that is exhaustive, so it can gain no field.
fn turned(size: Size) -> Size {
    let Size { cols, rows } = size;
    let _: [u16; 2] = [cols, rows];
    Size { cols: rows, rows: cols }
}
