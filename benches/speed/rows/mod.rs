//! The rows of the table, by name.

mod agents;
mod held;
mod keys;
mod output;
mod sessions;
mod start;
mod submit;
mod transcripts;
mod turn_ends;

use ptyfence::{SessionHandle, SessionManager};

use crate::kit::PATIENCE;
use crate::kit::program::Program;

/// `idle` is first because it reads this process's memory.
pub const ALL: [(&str, fn()); 24] = [
    ("idle", sessions::idle),
    ("key", keys::round_trip),
    ("flood", keys::under_flood),
    ("submit", submit::to_bash),
    ("start", start::shells),
    ("spawn", start::in_a_large_host),
    ("tmux", held::processes),
    ("transcript", transcripts::large_file),
    ("held", submit::held_key),
    ("output", output::build_log),
    ("reactors", output::several_reactors),
    ("fleet", sessions::fleet),
    ("scale-prompt", submit::prompt_size),
    ("scale-sessions", sessions::ten_times),
    ("agent-codex", || agents::enter_delay("codex")),
    ("agent-claude", || agents::enter_delay("claude")),
    ("agent-gemini", || agents::enter_delay("gemini")),
    ("agent-opencode", || agents::enter_delay("opencode")),
    ("agent-aider", || agents::enter_delay("aider")),
    ("end-codex", || turn_ends::after_the_last_byte("codex")),
    ("end-claude", || turn_ends::after_the_last_byte("claude")),
    ("end-gemini", || turn_ends::after_the_last_byte("gemini")),
    ("end-opencode", || turn_ends::after_the_last_byte("opencode")),
    ("end-aider", || turn_ends::after_the_last_byte("aider")),
];

fn bash() -> Program {
    Program::bash(&[], &["--norc"])
}

fn flood() -> Program {
    Program::flood(crate::kit::editor::PROMPT, &(0..4).map(|number| build_line(number) + "\r\n").collect::<String>())
}

fn ready(manager: &SessionManager, program: &Program) -> SessionHandle {
    let session = manager.spawn(program.spec()).unwrap();
    manager.wait_ready(&session, PATIENCE).unwrap();
    session
}

/// Submits, and waits for the next prompt.
fn run_turn(manager: &SessionManager, session: &SessionHandle, text: &str) {
    let receipt = manager.submit_guarded(session, text).unwrap();
    manager.wait_turn(session, receipt.turn, PATIENCE).unwrap();
}

/// A line as a compiler would colour it.
fn build_line(number: usize) -> String {
    match number % 4 {
        0 => format!("\x1b[1m\x1b[33mwarning\x1b[0m\x1b[1m: unused variable: `value_{number}`\x1b[0m"),
        1 => format!("  \x1b[1m\x1b[34m-->\x1b[0m src/module_{}/file.rs:{}:17", number % 97, number % 1000),
        _ => format!(
            "\x1b[1m\x1b[32m   Compiling\x1b[0m package-{number} v0.{}.0 (/home/user/project/crates/package)",
            number % 40
        ),
    }
}
