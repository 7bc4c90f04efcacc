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
    let _ = process.child.signal_group(Signal::HUP);
    match &mut process.input {
        // From here on a hang-up means that the terminal has no holder left.
        Input::Terminal { slave } => *slave = None,
        Input::Pipe(_) => drop(process.child.signal_group(Signal::TERM)),
    }
    let _ = process.child.signal_group(Signal::CONT);
    let shared = Arc::new(Mutex::new(None));
    let mut place = shared.lock();
    let ending = place.insert(Ending { process, deadline: after(grace), killed: false, done });
    ending.process.port.hand_over(shared.clone());
}

impl Ending {
    /// Returns whether it is over.
    fn advance(&mut self) -> bool {
        // A program that prints as it leaves must not block on that.
        self.process.read(&mut [0; 16 * 1024]);
        self.process.read_errors(&mut [0; 16 * 1024]);
        let exited = self.process.child.status().is_some();
        if !self.killed
            && (exited && self.process.hung_up && self.process.errors.is_none() || self.deadline <= Instant::now())
        {
            let _ = self.process.child.signal_group(Signal::KILL);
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
