//! Finds and ends the tmux servers in which tests leave programs.

use std::path::{Path, PathBuf};
use std::process::Command;

pub fn sockets(directory: &Path) -> impl Iterator<Item = PathBuf> {
    let files = std::fs::read_dir(directory).into_iter().flatten().flatten().map(|file| file.path());
    files.filter(|file| file.extension().is_some_and(|extension| extension == "sock"))
}

/// Ends each tmux server in a directory of the test's own.
pub fn end_servers(directory: &Path) {
    for socket in sockets(directory) {
        let _ = Command::new("tmux").arg("-NS").arg(socket).arg("kill-server").output();
    }
}
