//! Guarded input for a coding agent, shell or REPL that a person and automation share.
//!
//! A turn arrives whole and once, or the [`Error`] says how far it got. Enter is pressed only while the screen shows
//! the prompt and nothing else in the program's input box, and a person's keys always win.
//!
//! ```
//! use ptyfence::{SessionManager, SessionSpec};
//! use std::time::Duration;
//!
//! let manager = SessionManager::new();
//! let shell = manager.spawn(SessionSpec::new("bash").arg("--norc"))?;
//! manager.wait_ready(&shell, Duration::from_secs(30))?;
//! let receipt = manager.submit_guarded(&shell, "echo $((6 * 7))")?;
//! let turn = manager.wait_turn(&shell, receipt.turn, Duration::from_secs(30))?;
//! assert_eq!(*turn.reply.text, "42");
//! # Ok::<(), ptyfence::Error>(())
//! ```
//!
//! # Where to go next
//!
//! | To | See |
//! | --- | --- |
//! | start a program | [`SessionSpec`], and [`Profile`] for one that is not built in |
//! | mend or test a profile | [`Profiles`], [`Check`], [`SessionManager::explain`], [`Recording`] |
//! | submit a turn | [`SessionManager::submit_guarded`], with a [`Submission`] for conditions and hooks |
//! | decide on a retry | [`Error::delivery`], [`Error::is_retryable`], [`Submission::idempotency_key`] |
//! | submit later, or after a review | [`SessionManager::enqueue`], [`SessionManager::stage`] |
//! | pass on a person's keys | [`SessionManager::write`], [`SessionManager::take_over`] |
//! | show the terminal | [`SessionManager::subscribe`] |
//! | follow many sessions | [`SessionManager::subscribe_all`], [`ManagerBuilder::reactors`] |
//! | serve clients that reconnect | [`SessionManager::attach`], [`Input::sequenced`] |
//! | know what the program is doing | [`SessionManager::snapshot`], [`SessionManager::diagnostics`] |
//! | run shell commands | [`TurnOutcome::exit_code`], [`SessionManager::wait_output`], [`SessionSpec::follow`] |
//! | stop a turn or answer a dialog | [`SessionManager::interrupt`], [`SessionManager::answer`] |
//! | approve some tools and not others | [`SessionSpec::permission_policy`], [`Dialog::request`] |
//! | change a cap or a deadline | [`Limits`] |
//! | test a host with no program | [`testing`] |
//!
//! The manual is in the repository's `docs` folder. Its `guarantees.md` says what can still go wrong.
//!
//! # Features
//!
//! None is on by default.
//!
//! | Feature | Adds |
//! | --- | --- |
//! | `async` | `AsyncManager`: the calls that wait, as futures for any executor |
//! | `sqlite` | `SqliteLedger`: idempotency keys that survive a crash of the host; exact replies from opencode, Kilo and Crush |
//! | `tmux` | `Tmux` and `SessionManager::adopt`: sessions that outlive the host, on Unix |
//! | `serde` | `Serialize` and `Deserialize` for ids, snapshots, receipts, outcomes, events and diagnoses |

#![deny(missing_docs, unsafe_code)]

mod check;
mod diagnostics;
mod error;
mod event;
mod ids;
mod ledger;
mod limits;
mod manager;
mod outcome;
mod private;
mod reply;
mod size;
mod state;
#[cfg_attr(all(test, unix, feature = "__internals"), path = "../tests/interleavings/sync/mod.rs")]
mod sync;
pub mod testing;
mod timestamp;

#[cfg(all(test, unix, feature = "__internals"))]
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
pub mod transcript;
#[cfg(not(feature = "__internals"))]
mod transcript;
#[cfg(feature = "__internals")]
#[doc(hidden)]
pub mod transport;
#[cfg(not(feature = "__internals"))]
mod transport;

pub use check::{Check, CheckReport, CheckStep, CheckTurns, Finding, Scene, StepResult};
/// The crate of the channel that [`SessionManager::subscribe_all`] gives, for its `select!`.
pub use crossbeam_channel;
pub use diagnostics::{Cause, Diagnosis, Issue};
pub use error::{BoxError, Delivery, Error, Result, TextProblem};
pub use event::{DropCause, Event, SessionEvent};
pub use fence::WhenBusy;
pub use ids::{DialogId, Digest, RuntimeId, SessionHandle, SessionId, StageId, TicketId, TurnId};
#[cfg(feature = "sqlite")]
pub use ledger::SqliteLedger;
pub use ledger::{KeyStatus, Ledger, Phase, Record};
pub use limits::Limits;
pub use manager::{
    Answer, Answered, Attachment, CancelToken, Connection, Feed, Input, ManagerBuilder, Queued, Restart,
    SessionManager, SessionSpec, Submission, Subscription, Ticket, WriteTicket,
};
#[cfg(feature = "async")]
pub use manager::{AsyncManager, EventStream};
pub use outcome::{Interrupted, Receipt, StageReceipt, TurnEnd, TurnOutcome, Unproven};
pub use private::Private;
pub use profile::{Explanation, Profile, Profiles, Proof, Ran};
pub use recording::{Moment, Recording};
pub use reply::{Reply, ToolCall, Witness};
pub use screen::Key;
pub use size::Size;
pub use state::{Dialog, Fence, Origin, RunState, Snapshot, Status, WaitReason};
pub use transport::ExitStatus;
#[cfg(all(unix, feature = "tmux"))]
pub use transport::Tmux;
