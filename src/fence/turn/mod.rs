//! Turns: when each begins and ends, by the screen, the program's reports and its transcript file.

mod account;
mod agreement;
mod command;
mod ended;
mod entry;
mod open;
mod records;
mod rest;
mod shown;
mod signs;
mod tracker;
mod verdict;

pub use entry::Entry;
pub use open::{Stop, Turn};
pub use records::Pace;
pub use signs::{Keystroke, Progress, ReplySource, Signs, TurnEvent};
pub use tracker::{Acceptance, Turns};
