//! Records a session to a file, and replays the file through a profile.

mod format;
mod recorder;
mod replay;

pub use recorder::Recorder;
pub use replay::{Moment, Recording};
