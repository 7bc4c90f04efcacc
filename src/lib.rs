//! Guarded input for programs that a person and automation share.

#![deny(missing_docs, unsafe_code)]

mod diagnostics;
mod error;
mod event;
mod ids;
mod ledger;
mod limits;
mod manager;
mod outcome;
mod private;
mod size;
mod state;
#[cfg_attr(all(test, unix), path = "../tests/interleavings/sync/mod.rs")]
mod sync;

#[cfg(all(test, unix))]
#[path = "../tests/interleavings/mod.rs"]
mod interleavings;

// Private, except to this crate's own tests.
#[cfg(feature = "__internals")]
#[doc(hidden)]
pub mod fence;
#[cfg(not(feature = "__internals"))]
mod fence;
#[cfg(feature = "__internals")]
#[doc(hidden)]
pub mod profile;
#[cfg(not(feature = "__internals"))]
mod profile;
#[cfg(feature = "__internals")]
#[doc(hidden)]
pub mod recording;
#[cfg(not(feature = "__internals"))]
mod recording;
#[cfg(feature = "__internals")]
#[doc(hidden)]
pub mod screen;
#[cfg(not(feature = "__internals"))]
mod screen;
#[cfg(feature = "__internals")]
#[doc(hidden)]
pub mod transport;
#[cfg(not(feature = "__internals"))]
mod transport;

pub use diagnostics::{Cause, Diagnosis, Issue};
pub use error::{BoxError, Delivery, Error, Result, TextProblem};
pub use event::{DropCause, Event};
pub use fence::WhenBusy;
pub use ids::{DialogId, Digest, RuntimeId, SessionHandle, SessionId, StageId, TicketId, TurnId};
#[cfg(feature = "sqlite")]
pub use ledger::SqliteLedger;
pub use ledger::{KeyStatus, Ledger, Phase, Record};
pub use limits::Limits;
#[cfg(feature = "async")]
pub use manager::AsyncManager;
pub use manager::{
    Attachment, CancelToken, Connection, Input, ManagerBuilder, Queued, SessionManager, SessionSpec, Submission,
    Subscription, Ticket, WriteTicket,
};
pub use outcome::{Interrupted, Receipt, StageReceipt, TurnEnd, TurnOutcome, Unproven};
pub use private::Private;
pub use profile::{Profile, Proof, Reply};
pub use recording::{Moment, Recording};
pub use screen::Key;
pub use size::Size;
pub use state::{Dialog, Fence, Origin, RunState, Snapshot, Status, WaitReason};
pub use transport::ExitStatus;
#[cfg(all(unix, feature = "tmux"))]
pub use transport::Tmux;
