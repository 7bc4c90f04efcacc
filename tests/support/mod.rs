//! Shared by the test binaries, through `#[path = "../support/mod.rs"] mod support;`.
//!
//! ```ignore
//! let rig = Rig::start(); // a manager, and a scripted agent that is ready
//! rig.agent.steer([Steer::StayBusy(true), Steer::At(Point::Turn, vec![Steer::permission()])]);
//! rig.manager.submit_guarded(&rig.handle, "hello")?;
//! assert_eq!(rig.agent.log().turns(), ["hello"]); // what the program really took
//! ```
//!
//! - `Rig::with(builder, |spec| spec, [orders])` sets the limits, the ledger, the spec and the agent's first orders,
//!   and does not wait for readiness. `scripted/protocol.rs` lists the orders and the log's entries.
//! - `rig.wire` shows each write, and injects write faults.
//! - For a manager of your own, spawn `Agent::new().spec([])`. Unsteered, it answers at once and logs its turns.
//! - `race` has a typist who races submissions to any program, and a judge.
//! - With `PTYFENCE_TRANSPORT=tmux` and the `tmux` feature, tmux holds every rig's session.
//!
//! `kit/` and `probe.rs` are not part of this module. A target that needs one includes it by its own `#[path]`.

#![allow(dead_code, unused_imports, reason = "each test binary uses its own part")]

mod agent;
mod examples;
mod holder;
#[path = "scripted/protocol.rs"]
mod protocol;
pub mod race;
mod rig;
mod wire;

use std::time::{Duration, Instant};

pub use agent::{Agent, Log, PROFILE};
pub use examples::example;
pub use holder::{end_servers, sockets};
pub use protocol::{Entry, Point, Steer, Swallow};
pub use rig::{Rig, Transport};
pub use wire::Wire;

/// The deadline of anything that is expected to happen.
pub const PATIENCE: Duration = Duration::from_secs(30);

/// Ends the tmux servers in a directory when it is dropped, as their programs outlive every host.
pub struct Servers(pub std::path::PathBuf);

impl Drop for Servers {
    fn drop(&mut self) {
        end_servers(&self.0);
    }
}

/// Waits for something that gives no signal, such as a line in a file.
#[track_caller]
pub fn eventually(what: &str, condition: impl FnMut() -> bool) {
    assert!(comes_true(condition), "timed out waiting until {what}");
}

pub fn comes_true(mut condition: impl FnMut() -> bool) -> bool {
    let deadline = Instant::now() + PATIENCE;
    while !condition() {
        if Instant::now() > deadline {
            return false;
        }
        std::thread::sleep(Duration::from_millis(5));
    }
    true
}
