//! A bash whose turns write their own log.

use std::path::Path;
use std::time::{Duration, Instant};

use ptyfence::{Result, SessionHandle, SessionManager, SessionSpec};

pub const LONG: Duration = Duration::from_secs(30);

pub fn bash(directory: &Path) -> SessionSpec {
    SessionSpec::new("bash").arg("--norc").cwd(directory).env("HISTFILE", "").env("PS1", "$ ").name("shell")
}

pub fn start(manager: &SessionManager, spec: SessionSpec) -> SessionHandle {
    let handle = manager.spawn(spec).unwrap();
    manager.wait_ready(&handle, LONG).unwrap();
    handle
}

/// The turn that adds `word` to the log.
pub fn logs(word: &str) -> String {
    format!("echo {word} >>log")
}

pub fn log(directory: &Path) -> Vec<String> {
    std::fs::read_to_string(directory.join("log")).unwrap_or_default().lines().map(String::from).collect()
}

pub fn code<T>(result: Result<T>) -> &'static str {
    result.err().map_or("Ok", |error| error.code())
}

/// For what no event announces.
#[track_caller]
pub fn eventually(mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + LONG;
    while !holds() {
        assert!(Instant::now() < deadline, "it never came to pass");
        std::thread::sleep(Duration::from_millis(10));
    }
}
