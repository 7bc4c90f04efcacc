//! Every delivery decision, as state machines with no I/O, clock, lock or thread.
//!
//! A driver passes calls and the time to [`Core`], and then repeats these until none has work left:
//!
//! 1. write [`Core::transmit`] to the program and tell [`Core::transmitted`] how that went;
//! 2. carry out each [`Core::poll_action`];
//! 3. if [`Core::wants_sample`], take in all pending output and call [`Core::observe`].
//!
//! Whatever depends on the screen or on a deadline is decided inside `observe`. As no call comes between it and the
//! next `transmit`, text and Enter are only ever written against the latest frame.
//!
//! `docs/architecture.md` says which machine holds which rule.

mod actions;
mod bookmarks;
mod caret;
mod cleanup;
pub mod conclusion;
mod core;
mod dialogs;
mod epoch;
mod input;
mod interrupts;
mod life;
mod observation;
mod protocol;
mod queries;
mod queue;
mod readiness;
mod report;
mod situation;
mod state;
mod submission;
mod summary;
mod timers;
mod turn;
mod usage;
mod watches;

pub use dialogs::{AnswerRule, Intent, Policy, Wish};
pub use input::write::{ConnectionId, Payload, WriteRequest};
pub use observation::Sample;
pub use protocol::*;
pub use submission::{Hooks, Kind, Request, WhenBusy};
pub use timers::later;
pub use turn::{Pace, ReplySource};
pub use watches::Want;

pub use self::core::{Core, Setup};
