//! A bash whose turns write their own log.

use std::path::Path;

use ptyfence::{SessionHandle, SessionManager, SessionSpec};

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
#[cfg(any(feature = "sqlite", feature = "tmux", all(feature = "async", target_os = "linux")))]
pub fn logs(word: &str) -> String {
    format!("echo {word} >>log")
}

pub fn log(directory: &Path) -> Vec<String> {
    std::fs::read_to_string(directory.join("log")).unwrap_or_default().lines().map(String::from).collect()
}
