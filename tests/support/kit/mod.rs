//! What the soak and the benchmarks share: the programs, the peers, and this process's own accounts.

pub mod bare;
pub mod editor;
pub mod program;
pub mod tmux;
pub mod usage;

use std::time::Duration;

use ptyfence::Profile;

/// No wait here should come near it.
pub const PATIENCE: Duration = Duration::from_secs(30);

pub fn paste(text: &str) -> String {
    format!("\x1b[200~{text}\x1b[201~")
}
