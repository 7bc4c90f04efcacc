//! Looks at and ends the programs that tests leave in tmux.

use std::path::{Path, PathBuf};
use std::process::Command;

fn sockets(directory: &Path) -> impl Iterator<Item = PathBuf> {
    let files = std::fs::read_dir(directory).into_iter().flatten().flatten().map(|file| file.path());
    files.filter(|file| file.extension().is_some_and(|extension| extension == "sock"))
}

/// The screen of the one tmux server in a directory of the test's own.
pub fn held_screen(directory: &Path) -> String {
    let socket = sockets(directory).next().expect("a server runs");
    let output = Command::new("tmux").arg("-NS").arg(socket).args(["capture-pane", "-p"]).output().unwrap();
    String::from_utf8_lossy(&output.stdout).into()
}

/// Ends each tmux server in a directory of the test's own.
pub fn end_servers(directory: &Path) {
    for socket in sockets(directory) {
        let _ = Command::new("tmux").arg("-NS").arg(socket).arg("kill-server").output();
    }
}
