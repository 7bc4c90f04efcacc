//! Programs that print what costs a terminal most, for ever, and read nothing.

use std::time::{Duration, Instant};

use ptyfence::{Limits, SessionManager};

use crate::kit::PATIENCE;
use crate::kit::program::Program;
use crate::kit::usage::{Usage, field};

const MIB: u64 = 1 << 20;

/// What each starts with, and what it then repeats.
const FLOODS: [(&str, &str); 12] = [
    ("", "plain text\r\n"),
    ("", "one line that never ends "),
    ("\x1b]0;", "a title that never ends"),
    ("\x1bP", "a string that never ends"),
    ("\x1b[", "1;"),
    ("\x1b[?2026h", "a frame that never ends\r\n"),
    ("e", "\u{301}\u{302}\u{303}"),
    ("", "\x1b[6n\x1b[c\x1b]11;?\x07"),
    ("", "\x1b]0;title\x07\x1b[22t\x1b[>1u"),
    ("", "\x1b]7501;state=working\x07\x1b]7501;state=idle\x07"),
    ("", "\x1b]133;A\x07> \x1b]133;B\x07\x1b]133;C\x07\r\n\x1b]133;D\x07"),
    ("", "\x1b]8;;https://example.com/\x07link\x1b]8;;\x07\r"),
];

/// A session beside them keeps taking turns, and memory stays level, though each has a subscriber that never reads.
pub fn hostile() {
    let mut limits = Limits::default();
    limits.subscriber_bytes = 64 * 1024;
    let manager = SessionManager::builder().limits(limits).build();
    let shell = manager.spawn(Program::bash(&[], &["--norc"]).spec()).unwrap();
    let floods = FLOODS.map(|(start, unit)| {
        let session = manager.spawn(Program::flood(start, unit).spec()).unwrap();
        (manager.snapshot(&session).unwrap().pid.unwrap(), manager.subscribe(&session).unwrap())
    });
    let resident_after = |bytes: u64| {
        let began = Instant::now();
        loop {
            manager.wait_ready(&shell, PATIENCE).unwrap();
            let receipt = manager.submit_guarded(&shell, "echo $((6 * 7))").unwrap();
            assert_eq!(*manager.wait_turn(&shell, receipt.turn, PATIENCE).unwrap().reply.text, "42");
            if floods.iter().all(|(pid, _)| field(format!("/proc/{pid}/io"), "wchar:") >= bytes) {
                return Usage::now().resident_kib;
            }
            assert!(began.elapsed() < Duration::from_secs(300), "one flood has starved another");
        }
    };
    let (early, late) = (resident_after(MIB / 2), resident_after(4 * MIB));
    assert!(late < early + 2048, "memory has grown from {early} KiB to {late} KiB");
}
