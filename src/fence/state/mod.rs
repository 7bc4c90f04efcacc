//! One state from the screen, the program's reports, its transcript file and the process.

mod history;
mod tracker;

pub use history::ScreenHistory;
pub use tracker::{Circumstances, StateTracker};
