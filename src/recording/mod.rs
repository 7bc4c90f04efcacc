//! Records a session to a file, and replays the file through a profile.

mod format;
mod recorder;

pub use recorder::Recorder;
