//! Clean-up for tests that leave programs in tmux.

use std::path::Path;
use std::process::Command;

/// Ends each tmux server in a directory of the test's own.
pub fn end_servers(directory: &Path) {
    let files = std::fs::read_dir(directory).into_iter().flatten().flatten().map(|file| file.path());
    for socket in files.filter(|file| file.extension().is_some_and(|extension| extension == "sock")) {
        let _ = Command::new("tmux").arg("-NS").arg(socket).arg("kill-server").output();
    }
}
