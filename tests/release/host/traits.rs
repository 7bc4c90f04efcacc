//! The traits of every type, with those that the compiler adds and a private field can take away.

use std::convert::Infallible;
use std::fmt::{Debug, Display};
use std::hash::Hash;
use std::ops::Deref;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::str::FromStr;

use ptyfence::{
    Attachment, CancelToken, Cause, Connection, Delivery, Diagnosis, Dialog, DialogId, Digest, DropCause, Error, Event,
    ExitStatus, Fence, Input, Interrupted, Issue, Key, KeyStatus, Limits, ManagerBuilder, Moment, Origin, Phase,
    Private, Profile, Proof, Queued, Receipt, Record, Recording, Reply, RunState, RuntimeId, SessionHandle, SessionId,
    SessionManager, SessionSpec, Size, Snapshot, StageId, StageReceipt, Status, Submission, Subscription, TextProblem,
    Ticket, TicketId, TurnEnd, TurnId, TurnOutcome, Unproven, WaitReason, WhenBusy, WriteTicket,
};

macro_rules! implement {
    ([$($bounds:tt)*]: $($type:ty),* $(,)?) => {
        const _: () = {
            const fn check<T: $($bounds)*>() {}
            $(check::<$type>();)*
        };
    };
}

implement!([Send + Unpin + Debug + 'static]:
    Attachment, CancelToken, Cause, Connection, Delivery, Diagnosis, Dialog, DialogId, Digest, DropCause, Error, Event,
    ExitStatus, Fence, Input, Interrupted, Issue, Key, KeyStatus, Limits, ManagerBuilder, Moment, Origin, Phase,
    Private<String>, Profile, Proof, Queued, Receipt, Record, Recording, Reply, RunState, RuntimeId, SessionHandle,
    SessionId, SessionManager, SessionSpec, Size, Snapshot, StageId, StageReceipt, Status, Submission, Subscription,
    TextProblem, Ticket, TicketId, TurnEnd, TurnId, TurnOutcome, Unproven, WaitReason, WhenBusy, WriteTicket,
);
implement!([Sync]:
    Attachment, CancelToken, Cause, Connection, Delivery, Diagnosis, Dialog, DialogId, Digest, DropCause, Error, Event,
    ExitStatus, Fence, Input, Interrupted, Issue, Key, KeyStatus, Limits, ManagerBuilder, Moment, Origin, Phase,
    Private<String>, Profile, Proof, Queued, Receipt, Record, Recording, Reply, RunState, RuntimeId, SessionHandle,
    SessionId, SessionManager, SessionSpec, Size, Snapshot, StageId, StageReceipt, Status, Subscription, TextProblem,
    Ticket, TicketId, TurnEnd, TurnId, TurnOutcome, Unproven, WaitReason, WhenBusy, WriteTicket,
);
implement!([UnwindSafe + RefUnwindSafe]:
    Cause, Connection, Delivery, Diagnosis, Dialog, DialogId, Digest, DropCause, Event, ExitStatus, Fence, Input,
    Interrupted, Issue, Key, KeyStatus, Limits, Moment, Origin, Phase, Private<String>, Profile, Proof, Queued, Receipt,
    Record, Recording, Reply, RunState, RuntimeId, SessionHandle, SessionId, SessionSpec, Size, Snapshot, StageId,
    StageReceipt, Status, TextProblem, TicketId, TurnEnd, TurnId, TurnOutcome, Unproven, WaitReason, WhenBusy,
);
implement!([Clone]:
    CancelToken, Cause, Connection, Delivery, Diagnosis, Dialog, DialogId, Digest, DropCause, Error, Event, ExitStatus,
    Fence, Input, Interrupted, Issue, Key, KeyStatus, Limits, Moment, Origin, Phase, Private<String>, Profile, Proof,
    Queued, Receipt, Record, Recording, Reply, RunState, RuntimeId, SessionHandle, SessionId, SessionManager,
    SessionSpec, Size, Snapshot, StageId, StageReceipt, Status, TextProblem, Ticket, TicketId, TurnEnd, TurnId,
    TurnOutcome, Unproven, WaitReason, WhenBusy,
);
implement!([Copy]:
    Cause, Delivery, DialogId, Digest, DropCause, ExitStatus, Fence, Interrupted, Key, Origin, Proof, RunState,
    RuntimeId, Size, StageId, Status, TextProblem, TicketId, TurnId, WaitReason, WhenBusy,
);
implement!([Eq]:
    Cause, Connection, Delivery, Diagnosis, Dialog, DialogId, Digest, DropCause, Event, ExitStatus, Fence, Interrupted,
    Issue, Key, KeyStatus, Limits, Moment, Origin, Phase, Private<String>, Proof, Queued, Receipt, Record, Reply,
    RunState, RuntimeId, SessionHandle, SessionId, Size, Snapshot, StageId, StageReceipt, Status, TextProblem, TicketId,
    TurnEnd, TurnId, TurnOutcome, Unproven, WaitReason, WhenBusy,
);
implement!([Hash]:
    Cause, Delivery, DialogId, Digest, DropCause, ExitStatus, Fence, Key, Origin, Private<String>, Proof, RunState,
    RuntimeId, SessionHandle, SessionId, Size, StageId, Status, TextProblem, TicketId, TurnId, WaitReason, WhenBusy,
);
implement!([Ord]: SessionId);
implement!([Default]: CancelToken, ExitStatus, Limits, Private<String>, Reply, SessionManager, Size, WhenBusy);
implement!([Display]:
    Delivery, DialogId, Digest, Error, RunState, RuntimeId, SessionId, Size, StageId, TextProblem, TicketId, TurnId,
);
implement!([std::error::Error]: Error, TextProblem);
#[cfg(feature = "serde")]
implement!([serde::Serialize + serde::de::DeserializeOwned]:
    Cause, Delivery, Diagnosis, Dialog, DialogId, Digest, DropCause, ExitStatus, Fence, Interrupted, Issue, Key,
    KeyStatus, Origin, Private<String>, Proof, Queued, Receipt, Reply, RunState, RuntimeId, SessionHandle, SessionId,
    Size, Snapshot, StageId, StageReceipt, Status, TicketId, TurnEnd, TurnId, TurnOutcome, Unproven, WaitReason,
    WhenBusy,
);

implement!([FromStr<Err = Error>]: DialogId, Digest, Key, RuntimeId, Size, StageId, TicketId, TurnId);
implement!([FromStr<Err = Infallible>]: RunState);
implement!([FromStr<Err = Infallible> + for<'a> From<&'a str> + From<String>]: SessionId);
implement!([for<'a> From<&'a str> + for<'a> From<&'a String> + From<String>]: Input, Submission);
implement!([From<Key> + From<Vec<u8>>]: Input);
implement!([Deref<Target = String> + From<String>]: Private<String>);
implement!([Iterator<Item = Event>]: Subscription);

#[cfg(feature = "async")]
implement!([Send + Sync + Unpin + Clone + Debug]: ptyfence::AsyncManager);
#[cfg(feature = "sqlite")]
implement!([Send + Sync + Unpin + Debug]: ptyfence::SqliteLedger);
#[cfg(feature = "tmux")]
implement!([Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Clone + Debug]: ptyfence::Tmux);

fn bytes<T: AsRef<[u8]> + ?Sized>(bytes: &T) -> Input {
    Input::from(bytes)
}
