//! Ends a process group: a hang-up, a wait, then force.

use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rustix::process::Signal;

use super::{Input, Process};
use crate::transport::{Alarm, Done, KILL_WAIT, Wake, Watcher, after};

struct Ending {
    process: Process,
    deadline: Instant,
    killed: bool,
    done: Done,
}

pub(super) fn begin(mut process: Process, grace: Duration, done: Done) {
    process.child.end_group(Signal::HUP);
    match &mut process.input {
        // With our copy of the slave closed, the master hangs up once no process has the terminal open.
        Input::Terminal { slave } => *slave = None,
        Input::Pipe { .. } => process.child.end_group(Signal::TERM),
    }
    process.child.end_group(Signal::CONT);
    let shared = Arc::new(Mutex::new(None));
    let mut place = shared.lock();
    let ending = place.insert(Ending { process, deadline: after(grace), killed: false, done });
    ending.process.port.hand_over(shared.clone());
}

impl Ending {
    /// Returns whether the program has died, or is past waiting for.
    fn advance(&mut self) -> bool {
        // Output is discarded, so that a program that prints as it exits does not block.
        self.process.read(&mut [0; 16 * 1024]);
        self.process.read_errors(&mut [0; 16 * 1024]);
        let exited = self.process.child.status().is_some();
        if !self.killed
            && (exited && self.process.hung_up && self.process.errors.is_none() || self.deadline <= Instant::now())
        {
            self.process.child.end_group(Signal::KILL);
            self.killed = true;
            self.deadline = after(KILL_WAIT);
        }
        self.process.port.set(self.deadline);
        self.killed && (exited || self.deadline <= Instant::now())
    }
}

impl Watcher for Mutex<Option<Ending>> {
    fn wake(&self, _: Wake) {
        let Some(Ending { process, done, .. }) = self.lock().take_if(|ending| ending.advance()) else { return };
        let status = process.child.known_status().unwrap_or_default();
        drop(process);
        done(status);
    }
}
