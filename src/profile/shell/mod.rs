//! What a shell tells of itself through its script, and what its commands are waiting for.

mod command;
mod integration;
mod waiting;

pub use command::{CommandReport, Entered, Ran, Turn};
pub use integration::{IntegrationSpec, Replaced};
pub use waiting::WaitingSpec;
