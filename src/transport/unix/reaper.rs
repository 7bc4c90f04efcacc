//! Reaps killed children that had not yet died when they were dropped, on one thread for the whole process.

use std::time::Duration;

use parking_lot::Mutex;
use rustix::process::{Pid, WaitIdOptions};

use super::child::ending_of;

const LONGEST_PAUSE: Duration = Duration::from_millis(100);

struct Dying {
    children: Vec<Pid>,
    has_thread: bool,
}

static DYING: Mutex<Dying> = Mutex::new(Dying { children: Vec::new(), has_thread: false });

/// Does not block. If no thread can start, `child` stays on the list, and the next call reaps it.
pub fn reap_later(child: Pid) {
    let mut dying = DYING.lock();
    dying.children.push(child);
    if !dying.has_thread {
        dying.children.retain(is_still_dying);
        let start = || std::thread::Builder::new().name("ptyfence-reap".into()).spawn(run).is_ok();
        dying.has_thread = !dying.children.is_empty() && start();
    }
}

/// Reaps `child` if it has died.
fn is_still_dying(child: &Pid) -> bool {
    matches!(ending_of(*child, WaitIdOptions::empty()), Ok(None))
}

/// Polls, because a wait for one child that the kernel cannot end would keep all the others as zombies.
fn run() {
    let mut pause = Duration::from_millis(1);
    loop {
        std::thread::sleep(pause);
        pause = (pause * 2).min(LONGEST_PAUSE);
        let mut dying = DYING.lock();
        dying.children.retain(is_still_dying);
        if dying.children.is_empty() {
            dying.has_thread = false;
            return;
        }
    }
}
