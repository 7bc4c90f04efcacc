//! Guarded input for programs that a person and automation share.

#![deny(missing_docs, unsafe_code)]
#![allow(dead_code, unused_variables)]

mod error;
mod ids;
mod private;
mod size;
mod state;

// Private, except to this crate's own tests.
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

pub use error::{Delivery, Error, Result, Source, TextProblem};
pub use ids::{DialogId, Digest, RuntimeId, SessionHandle, SessionId, StageId, TicketId, TurnId};
pub use private::Private;
pub use profile::{Profile, Proof, Reply};
pub use recording::{Moment, Recording};
pub use screen::Key;
pub use size::Size;
pub use state::{Dialog, Fence, Origin, RunState, Snapshot, Status, WaitReason};
pub use transport::ExitStatus;
#[cfg(all(unix, feature = "tmux"))]
pub use transport::Tmux;
