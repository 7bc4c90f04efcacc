//! A real shell in a home of its own.

use std::path::PathBuf;

use ptyfence::{RunState, SessionHandle, SessionManager, SessionSpec, Size, Snapshot, TurnEnd, TurnId, TurnOutcome};
use tempfile::TempDir;

use crate::support::{PATIENCE, comes_true, end_servers};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shell {
    Bash,
    Bash44,
    Bash50,
    Bash53,
    Zsh,
    Fish3,
    Fish4,
}

pub use Shell::*;

pub const BASHES: [Shell; 4] = [Bash, Bash44, Bash50, Bash53];
pub const SHELLS: [Shell; 7] = [Bash, Bash44, Bash50, Bash53, Zsh, Fish3, Fish4];

/// A path among what `install` has put in the cache.
pub fn installed(path: &str) -> String {
    let home = || PathBuf::from(std::env::var("HOME").unwrap()).join(".cache");
    let path =
        std::env::var("XDG_CACHE_HOME").map_or_else(|_| home(), PathBuf::from).join("ptyfence/shells").join(path);
    assert!(path.exists(), "{} is missing; run tests/shells/install", path.display());
    path.display().to_string()
}

/// Runs `story` for each of `cases` at once, and fails with those for which it did.
pub fn each<T: std::fmt::Debug + Sync>(cases: &[T], story: impl Fn(&T) + Sync) {
    let failed: Vec<_> = std::thread::scope(|scope| {
        let story = &story;
        let spawn =
            |case| std::thread::Builder::new().name(format!("{case:?}")).spawn_scoped(scope, move || story(case));
        let threads: Vec<_> = cases.iter().map(|case| (case, spawn(case).unwrap())).collect();
        threads.into_iter().filter_map(|(case, thread)| thread.join().err().map(|_| case)).collect()
    });
    assert!(failed.is_empty(), "failed: {failed:?}");
}

impl Shell {
    pub fn program(self) -> String {
        match self {
            Bash => "bash".into(),
            Bash44 => installed("bash4.4/bin/bash"),
            Bash50 => installed("bash5.0/bin/bash"),
            Bash53 => installed("forky/usr/bin/bash"),
            Zsh => "zsh".into(),
            Fish3 => "fish".into(),
            Fish4 => installed("recent/bin/fish"),
        }
    }

    pub fn is_fish(self) -> bool {
        matches!(self, Fish3 | Fish4)
    }

    /// One of three things, for bash, zsh and fish.
    pub fn pick<T>(self, bash: T, zsh: T, fish: T) -> T {
        match self {
            Zsh => zsh,
            Fish3 | Fish4 => fish,
            _ => bash,
        }
    }

    pub fn rc_file(self) -> &'static str {
        self.pick(".bashrc", ".zshrc", ".config/fish/config.fish")
    }

    /// A home whose settings end in `rc`.
    pub fn home(self, rc: &str) -> Home {
        let plain = self.pick("PS1='me$ '", "PS1='me%% '; bindkey -e", "set fish_greeting");
        Home::new().with(self.rc_file(), &format!("{plain}\n{rc}\n"))
    }

    /// A ready session whose settings end in `rc`.
    pub fn with(self, rc: &str) -> Session {
        self.home(rc).start(SessionSpec::new(self.program()))
    }
}

pub struct Home(TempDir);

impl Home {
    pub fn new() -> Self {
        // Without these, fish reads every manual page in the background.
        let folders = [".local/share", ".cache"].map(|folder| format!("{folder}/fish/generated_completions/none"));
        folders.iter().fold(Self(tempfile::tempdir().unwrap()), |home, file| home.with(file, ""))
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn with(self, name: &str, text: &str) -> Self {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), text).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> String {
        String::from_utf8_lossy(&std::fs::read(self.path(name)).unwrap_or_default()).into()
    }

    /// Starts `spec` here, and does not wait for it. Its own variables come before these.
    pub fn spawn(self, spec: impl FnOnce(SessionSpec) -> SessionSpec, program: SessionSpec) -> Session {
        self.spawn_by(SessionManager::new(), spec, program)
    }

    pub fn spawn_by(
        self,
        manager: SessionManager,
        spec: impl FnOnce(SessionSpec) -> SessionSpec,
        program: SessionSpec,
    ) -> Session {
        let program = program.env_clear().env("PATH", std::env::var("PATH").unwrap()).env("HOME", self.0.path());
        let program = program.env("LANG", "C.UTF-8").env("USER", "root").cwd(self.0.path()).size(Size::new(60, 14));
        let handle = manager.spawn(spec(program.record(self.path(".recording")))).unwrap();
        Session { manager, handle, home: self }
    }

    pub fn start(self, program: SessionSpec) -> Session {
        let session = self.spawn(|spec| spec, program);
        session.ready();
        session
    }
}

pub struct Session {
    pub manager: SessionManager,
    pub handle: SessionHandle,
    pub home: Home,
}

impl Session {
    pub fn snapshot(&self) -> Snapshot {
        self.manager.snapshot(&self.handle).unwrap()
    }

    pub fn describe(&self) -> String {
        let seen = self.snapshot();
        format!("{} {:?} {:?}\n{}", seen.state, seen.reason, seen.composer.as_deref(), seen.screen.trim_end())
    }

    #[track_caller]
    pub fn must<T>(&self, result: ptyfence::Result<T>) -> T {
        match result {
            Ok(value) => value,
            Err(error) => panic!("{error}: {}", self.describe()),
        }
    }

    #[track_caller]
    pub fn ready(&self) -> Snapshot {
        self.must(self.manager.wait_ready(&self.handle, PATIENCE))
    }

    #[track_caller]
    pub fn until(&self, what: &str, holds: impl Fn(&Snapshot) -> bool) {
        assert!(comes_true(|| holds(&self.snapshot())), "never {what}: {}", self.describe());
    }

    #[track_caller]
    pub fn write(&self, keys: &str) {
        self.must(self.manager.write(&self.handle, keys));
    }

    #[track_caller]
    pub fn submit(&self, text: &str) -> TurnId {
        self.ready();
        self.must(self.manager.submit_guarded(&self.handle, text)).turn
    }

    #[track_caller]
    pub fn outcome(&self, turn: TurnId) -> TurnOutcome {
        self.must(self.manager.wait_turn(&self.handle, turn, PATIENCE))
    }

    #[track_caller]
    pub fn run(&self, text: &str) -> TurnOutcome {
        self.outcome(self.submit(text))
    }

    #[track_caller]
    pub fn reply(&self, text: &str) -> String {
        let outcome = self.run(text);
        assert_eq!(outcome.end, TurnEnd::Finished, "{text}: {}", self.describe());
        outcome.reply.text.into_inner()
    }

    /// Checks a command's reply and exit code.
    #[track_caller]
    pub fn gives(&self, text: &str, reply: &str, exit_code: i32) {
        let outcome = self.run(text);
        let got = (outcome.end, outcome.reply.text.as_str(), outcome.exit_code);
        assert_eq!(got, (TurnEnd::Finished, reply, Some(exit_code)), "{text}: {}", self.describe());
    }

    #[track_caller]
    pub fn interrupt(&self) {
        assert_eq!(self.must(self.manager.interrupt(&self.handle)), ptyfence::Interrupted::Stopped);
        assert_eq!(self.ready().state, RunState::Idle);
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        let _ = self.manager.remove(&self.handle);
        end_servers(&self.home.path("tmux"));
        if std::thread::panicking() {
            self.home.0.disable_cleanup(true);
            eprintln!("recorded in {}", self.home.path(".recording").display());
        }
    }
}
