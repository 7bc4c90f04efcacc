//! What many sessions cost.

use std::fs;
use std::time::Duration;

use ptyfence::{Limits, SessionHandle, SessionManager, SessionSpec};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use super::{bash, ready, run_turn};
use crate::kit::usage::{Usage, field};
use crate::table::{Samples, Target, compare, interleave, line};

fn allow_many_descriptors() {
    let limit = getrlimit(Resource::Nofile);
    setrlimit(Resource::Nofile, Rlimit { current: limit.maximum, ..limit }).unwrap();
}

fn shells(manager: &SessionManager, count: usize) -> Vec<SessionHandle> {
    allow_many_descriptors();
    (0..count).map(|_| ready(manager, &bash())).collect()
}

/// How often the threads other than the main one have gone to sleep.
fn sleeps() -> u64 {
    let threads = fs::read_dir("/proc/self/task").unwrap().map(|thread| thread.unwrap().path());
    let others = threads.filter(|thread| !thread.ends_with(std::process::id().to_string()));
    others.map(|thread| field(thread.join("status"), "voluntary_ctxt_switches:")).sum()
}

pub fn idle() {
    const SESSIONS: usize = 1000;
    let (before, manager) = (Usage::now(), SessionManager::new());
    for session in shells(&manager, SESSIONS) {
        // Full rows, on the screen and in all of the history.
        run_turn(&manager, &session, r"printf '\e[32m%099d\e[m\n' {1..530}");
    }
    std::thread::sleep(Duration::from_secs(1));
    // Long enough for a deadline that an ended call has left behind to go off.
    let (asleep, watched) = (sleeps(), Limits::default().call_timeout);
    std::thread::sleep(watched);
    let (wakes, after) = (sleeps() - asleep, Usage::now());
    let each = (after.resident_kib - before.resident_kib) / SESSIONS as u64;
    let show = |what: &str, figure: u64, unit: &str, most: u64| {
        let (work, target) = (format!("1,000 idle shells with full history, {what}"), format!("{most}{unit}"));
        line(&work, [&format!("{figure}{unit}"), "", "", "", &target], Some(figure <= most));
    };
    show("memory for each", each, " KiB", 256);
    show("threads, the host's own included", after.threads as u64, "", 4);
    show(&format!("wake-ups in {watched:?}"), wakes, "", 0);
}

pub fn ten_times() {
    let [mut few, mut many] = [100, 1000].map(|count| {
        let manager = SessionManager::new();
        // As many are in use on both sides, since a shell that has rested is itself slower.
        let mut sessions = shells(&manager, count).into_iter().step_by(count / 10).cycle();
        move || run_turn(&manager, &sessions.next().unwrap(), "true")
    });
    let [mut few, mut many] = interleave(100, 100, [&mut few, &mut many]);
    compare("A turn among 1,000 sessions", many.median(), "one among 100", few.median(), Target::Within(1.1));
}

/// As many as fit in Linux's default of 4,096 terminals, less those that it reserves.
pub fn fleet() {
    const SESSIONS: usize = 3000;
    allow_many_descriptors();
    let (before, manager) = (Usage::now(), SessionManager::new());
    let [mut first, _, mut last] = [200, SESSIONS - 400, 200].map(|count| {
        let mut samples = Samples::default();
        samples.time(count, || drop(manager.spawn(SessionSpec::new("cat")).unwrap()));
        samples
    });
    let each = (Usage::now().descriptors - before.descriptors) / SESSIONS;
    line("3,000 sessions, descriptors for each", [&each.to_string(), "", "", "", ""], None);
    compare("`spawn` among 3,000 sessions", last.median(), "among the first 200", first.median(), Target::None);
}
