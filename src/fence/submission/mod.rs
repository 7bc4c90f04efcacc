//! A submission, from admission to its outcome. The step numbers are those in `docs/guarantees.md`.

mod admission;
mod confirmation;
mod lease;
mod machine;
mod proof;
mod request;
mod slot;
mod stages;

pub use confirmation::Taken;
pub use machine::{Context, Stopped, SubmissionStep};
pub use request::{Hooks, Kind, Request, WhenBusy};
pub use slot::Slot;
