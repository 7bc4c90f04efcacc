//! The public calls. Each takes a session's lock, steps the fence and carries out its actions; hooks run unlocked.
//!
//! A call that waits is written once, as a future. The blocking form parks its thread on that future.
//!
//! The modules are listed from the bottom up, and each imports only from its own group and those before it.

// Parts that know nothing of a session.
mod cancel;
mod claim;
mod connection;
mod deferred;
mod executor;
mod faults;
mod follower;
mod following;
#[cfg(all(unix, feature = "tmux"))]
mod handover;
mod hooks;
mod inbox;
mod outstanding;
mod recording;
mod resources;
mod script;
mod slot;
mod spec;
mod submission;
mod ticket;
mod view;
mod workers;

// One session, and the driver of its fence.
mod dialogs;
mod driver;
mod output;
mod output_waits;
mod restart;
mod roster;
mod session;
mod subscription;
mod transcript;

// The list of sessions, and operations that find a session in it.
mod answer;
mod attempt;
mod call;
mod ending;
mod recovery;
mod shared;
mod starting;

// `SessionManager` and its calls.
mod builder;
mod clients;
mod control;
mod feed;
#[cfg(feature = "async")]
mod futures;
#[cfg(all(unix, feature = "tmux"))]
mod held;
mod input;
mod lifecycle;
mod observe;
mod queue;
mod submit;

pub use answer::{Answer, Answered};
pub use builder::{ManagerBuilder, SessionManager};
pub use cancel::CancelToken;
pub use clients::Attachment;
pub use connection::Connection;
#[cfg(feature = "async")]
pub use feed::EventStream;
pub use feed::Feed;
#[cfg(feature = "async")]
pub use futures::AsyncManager;
pub use input::{Input, WriteTicket};
pub use queue::Queued;
pub use restart::Restart;
pub use spec::SessionSpec;
pub use submission::Submission;
pub use subscription::Subscription;
pub use ticket::Ticket;
