//! The peer that scripts use: the `tmux` command, on a server of its own.

use std::process::{Command, Stdio};
use std::time::Instant;

use tempfile::TempDir;

use super::PATIENCE;
use super::program::Program;

pub struct Tmux(TempDir);

impl Tmux {
    /// `None` if tmux is not installed.
    pub fn start() -> Option<Self> {
        let tmux = Self(TempDir::new().unwrap());
        tmux.run(&["start-server", ";", "set", "-s", "exit-empty", "off"]).map(|_| tmux)
    }

    /// What the command printed, if it succeeded.
    pub fn run(&self, arguments: &[&str]) -> Option<String> {
        let mut command = Command::new("tmux");
        command.args(["-f", "/dev/null", "-S"]).arg(self.0.path().join("socket")).args(arguments);
        let output = command.env_remove("TMUX").stdin(Stdio::null()).output().ok()?;
        output.status.success().then(|| String::from_utf8_lossy(&output.stdout).into())
    }

    /// Returns the pane's id once the program shows its prompt.
    pub fn spawn(&self, program: &Program) -> String {
        let mut arguments = vec!["new-session", "-d", "-x100", "-y30", "-PF", "#{pane_id}"];
        arguments.extend(program.command());
        let pane = self.run(&arguments).expect("tmux starts the program").trim().to_owned();
        self.capture_until(&pane, program.prompt.trim_end());
        pane
    }

    /// Polls until the screen ends with `wanted`.
    pub fn capture_until(&self, pane: &str, wanted: &str) {
        let began = Instant::now();
        while !self.run(&["capture-pane", "-p", "-t", pane]).expect("the pane lives").trim_end().ends_with(wanted) {
            assert!(began.elapsed() < PATIENCE, "tmux never showed {wanted:?}");
        }
    }
}

impl Drop for Tmux {
    fn drop(&mut self) {
        self.run(&["kill-server"]);
    }
}
