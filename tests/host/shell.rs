//! A bash whose turns write their own log.

use std::path::Path;

use ptyfence::{SessionHandle, SessionManager, SessionSpec, Submission, WhenBusy};

use crate::support::PATIENCE;

pub fn bash(directory: &Path) -> SessionSpec {
    SessionSpec::new("bash").arg("--norc").cwd(directory).env("HISTFILE", "").env("PS1", "$ ").name("shell")
}

pub fn start(manager: &SessionManager, spec: SessionSpec) -> SessionHandle {
    let handle = manager.spawn(spec).unwrap();
    manager.wait_ready(&handle, PATIENCE).unwrap();
    handle
}

/// The turn that adds `word` to the log.
pub fn logs(word: &str) -> String {
    format!("echo {word} >>log")
}

pub fn log(directory: &Path) -> Vec<String> {
    std::fs::read_to_string(directory.join("log")).unwrap_or_default().lines().map(String::from).collect()
}

/// Submits the turn that adds `word` to the log, and waits for its end.
#[track_caller]
pub fn run_logged(manager: &SessionManager, shell: &SessionHandle, word: &str) {
    let receipt = manager.submit_guarded(shell, Submission::new(logs(word)).when_busy(WhenBusy::Wait)).unwrap();
    manager.wait_turn(shell, receipt.turn, PATIENCE).unwrap();
}
