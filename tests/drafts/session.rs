//! One program in tmux, and the hosts that have it in turn.

use std::process::Command;

use ptyfence::{Delivery, Error, SessionHandle, SessionManager, Tmux};
use tempfile::TempDir;

use crate::draft::Draft;
use crate::program::{DUMP_KEY, Program};
use crate::support::{PATIENCE, comes_true, end_servers, eventually};

pub struct Session {
    pub program: Program,
    pub manager: SessionManager,
    pub handle: SessionHandle,
    /// What is being tried, for a failure's message.
    pub case: String,
    tmux: Tmux,
    pub home: TempDir,
    /// What the log must hold.
    logged: String,
}

impl Session {
    pub fn start(program: Program) -> Self {
        let (home, manager) = (tempfile::tempdir().unwrap(), SessionManager::new());
        let tmux = Tmux::new(home.path().join("tmux"));
        let handle = manager.spawn(program.spec(home.path()).held_by(tmux.clone())).unwrap();
        let mut session =
            Self { case: format!("{program:?}"), program, manager, handle, tmux, home, logged: String::new() };
        session.takes_a_turn();
        session
    }

    pub fn describe(&self) -> String {
        let seen = self.manager.snapshot(&self.handle).unwrap();
        let case = self.case.replace("\\u{1b}[D", "←").replace("\\u{1b}OD", "←");
        let case = case.replace("tall tall tall tall ", "");
        format!("{case:.600}\n{:?}, {:?}\n{}", seen.state, seen.composer.as_deref(), *seen.screen)
    }

    #[track_caller]
    fn must<T>(&self, what: &str, result: ptyfence::Result<T>) -> T {
        result.unwrap_or_else(|error| panic!("{what}: {error}: {}", self.describe()))
    }

    pub fn type_draft(&self, draft: &Draft) {
        for keys in &draft.0 {
            self.must("typing", self.manager.write(&self.handle, keys));
            // A refusal also shows that tmux has passed the keys on.
            self.is_refused();
        }
    }

    /// Runs a command of tmux's own, which no host knows of.
    pub fn behind_the_host(&self, command: &[&str]) {
        let socket = self.tmux.socket(self.handle.session());
        assert!(Command::new("tmux").arg("-S").arg(socket).args(command).status().unwrap().success());
    }

    /// The editor's caret and line, by its own account.
    pub fn line(&self) -> String {
        // fish runs a key's command ahead of what an earlier Escape has queued.
        let mut earlier = self.ask_for_line();
        eventually("the line stood still", || std::mem::replace(&mut earlier, self.ask_for_line()) == earlier);
        earlier
    }

    fn ask_for_line(&self) -> String {
        let file = self.home.path().join("line");
        self.behind_the_host(&["send-keys", DUMP_KEY]);
        let read = || std::fs::read_to_string(&file).ok()?.strip_suffix('\0').map(String::from);
        assert!(comes_true(|| read().is_some()), "the editor did not write out its line: {}", self.describe());
        let line = read().unwrap();
        std::fs::remove_file(file).unwrap();
        line
    }

    pub fn set_profile(&mut self) {
        self.must("set_profile", self.manager.set_profile(&self.handle, self.program.profile()));
    }

    pub fn adopt(&mut self) {
        self.manager.shutdown().unwrap();
        self.manager = SessionManager::new();
        self.manager.adopt(&self.tmux, self.handle.session()).unwrap_or_else(|error| panic!("{error}: {}", self.case));
    }

    pub fn is_refused(&self) {
        let Err(error) = self.manager.submit_guarded(&self.handle, self.program.logging("MERGED")) else {
            panic!("a text was accepted: {}", self.describe())
        };
        let is_for_the_draft = matches!(
            error,
            Error::ComposerNotEmpty { .. } | Error::InputIsolationRequired { .. } | Error::NotReady { .. }
        );
        assert!(is_for_the_draft && error.delivery() == Delivery::NotWritten, "{error}: {}", self.describe());
        assert!(!self.manager.snapshot(&self.handle).unwrap().ready, "ready: {}", self.describe());
    }

    pub fn is_isolated(&self) {
        let result = self.manager.write(&self.handle, "\r");
        assert!(matches!(result, Err(Error::InputIsolationRequired { .. })), "{result:?}: {}", self.describe());
    }

    pub fn shows(&self, text: &str) {
        let is_shown = comes_true(|| self.manager.snapshot(&self.handle).unwrap().screen.contains(text));
        assert!(is_shown, "no {text:?}: {}", self.describe());
    }

    pub fn cannot_be_cleared(&self) {
        let result = self.manager.clear_composer(&self.handle, self.manager.snapshot(&self.handle).unwrap().fence);
        assert!(matches!(result, Err(Error::NotReady { .. })), "{result:?}: {}", self.describe());
    }

    pub fn clear(&self) {
        // An editor that has just written out its line draws it again, and misses a Ctrl-C meanwhile.
        let pid = self.manager.snapshot(&self.handle).unwrap().pid.unwrap().to_string();
        let state = || Command::new("ps").args(["-o", "state=", "-p", &pid]).output().unwrap().stdout;
        eventually("the editor waited for a key", || state().starts_with(b"S"));
        let fence = self.manager.snapshot(&self.handle).unwrap().fence;
        let mut result = Ok(());
        comes_true(|| {
            result = self.manager.clear_composer(&self.handle, fence);
            !matches!(result, Err(Error::NotReady { .. }))
        });
        self.must("clear_composer", result);
    }

    /// Submits a command, and checks that only such commands have ever run.
    pub fn takes_a_turn(&mut self) {
        let word = format!("turn{}", self.logged.lines().count());
        self.must("wait_ready", self.manager.wait_ready(&self.handle, PATIENCE));
        let receipt = self.must("submit", self.manager.submit_guarded(&self.handle, self.program.logging(&word)));
        self.must("wait_turn", self.manager.wait_turn(&self.handle, receipt.turn, PATIENCE));
        self.logged += &(word + "\n");
        let log = std::fs::read_to_string(self.home.path().join("log")).unwrap_or_default();
        assert_eq!(log, self.logged, "{}", self.describe());
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        let _ = self.manager.remove(&self.handle);
        end_servers(&self.home.path().join("tmux"));
    }
}
