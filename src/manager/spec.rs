//! What to start, and how.

use std::ffi::{OsStr, OsString};
use std::fmt;
use std::path::PathBuf;

use super::answer::Answer;
use super::dialogs::{Decide, decide_by};
use super::following::Follow;
use crate::fence::AnswerRule;
use crate::transport::{Launch, is_same_variable};
use crate::{Profile, Profiles, SessionId, Size, ToolCall, WaitReason};

/// Variables that describe the host's own terminal or agent. A program does not inherit them, as they would mislead it.
const MARKERS: &str = include_str!("markers.txt");
const TERMINAL: [(&str, &str); 2] = [("TERM", "xterm-256color"), ("COLORTERM", "truecolor")];

/// What carries a session's bytes.
#[derive(Clone)]
pub enum TransportKind {
    Pty,
    Pipes,
    #[cfg(all(unix, feature = "tmux"))]
    Tmux(crate::Tmux),
}

impl TransportKind {
    pub fn outlives_host(&self) -> bool {
        !matches!(self, Self::Pty | Self::Pipes)
    }
}

/// A program to run in a session.
///
/// It inherits the host's environment and working directory, less the markers of the host's own terminal or agent.
/// `TERM` is `xterm-256color`.
///
/// ```
/// use ptyfence::{SessionManager, SessionSpec, Size};
///
/// let manager = SessionManager::new();
/// let shell = manager.spawn(SessionSpec::new("bash").arg("--norc").name("build").size(Size::new(120, 40)))?;
/// assert_eq!(shell.session().as_str(), "build");
/// # Ok::<(), ptyfence::Error>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct SessionSpec {
    program: OsString,
    args: Vec<OsString>,
    cwd: PathBuf,
    inherits_env: bool,
    /// `None` removes the variable.
    env: Vec<(OsString, Option<OsString>)>,
    pub(super) size: Size,
    pub(super) name: Option<SessionId>,
    profile: Option<Profile>,
    pub(super) transport: TransportKind,
    pub(super) rules: Vec<AnswerRule>,
    pub(super) decide: Option<Decide>,
    pub(super) recording: Option<PathBuf>,
    pub(super) reads_transcript: bool,
    pub(super) loads_script: bool,
    follows: Option<bool>,
    followed_profiles: Vec<Profile>,
}

impl SessionSpec {
    /// Runs `program`, found on `PATH`, on a 100x30 terminal, with the profile that its name suggests.
    pub fn new(program: impl AsRef<OsStr>) -> Self {
        Self {
            program: program.as_ref().into(),
            args: Vec::new(),
            cwd: ".".into(),
            inherits_env: true,
            env: Vec::new(),
            size: Size::default(),
            name: None,
            profile: None,
            transport: TransportKind::Pty,
            rules: Vec::new(),
            decide: None,
            recording: None,
            reads_transcript: true,
            loads_script: true,
            follows: None,
            followed_profiles: Vec::new(),
        }
    }

    /// Adds an argument.
    pub fn arg(self, arg: impl AsRef<OsStr>) -> Self {
        self.args([arg])
    }

    /// Adds arguments.
    pub fn args(mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.args.extend(args.into_iter().map(|arg| arg.as_ref().into()));
        self
    }

    /// Sets the working directory. One that does not exist is `SpawnFailed`.
    pub fn cwd(self, directory: impl Into<PathBuf>) -> Self {
        Self { cwd: directory.into(), ..self }
    }

    /// Sets an environment variable.
    pub fn env(mut self, name: impl AsRef<OsStr>, value: impl AsRef<OsStr>) -> Self {
        self.env.push((name.as_ref().into(), Some(value.as_ref().into())));
        self
    }

    /// Removes an environment variable.
    pub fn env_remove(mut self, name: impl AsRef<OsStr>) -> Self {
        self.env.push((name.as_ref().into(), None));
        self
    }

    /// Inherits none of the host's environment.
    pub fn env_clear(self) -> Self {
        Self { inherits_env: false, ..self }
    }

    /// Sets the terminal's size.
    pub fn size(self, size: Size) -> Self {
        Self { size, ..self }
    }

    /// Names the session. Without a name it gets a random one.
    pub fn name(self, name: impl Into<SessionId>) -> Self {
        Self { name: Some(name.into()), ..self }
    }

    /// Sets the profile: needed when the command is a wrapper, such as `ssh -t` or `docker exec -it`.
    pub fn profile(self, profile: Profile) -> Self {
        Self { profile: Some(profile), ..self }
    }

    /// Runs the program on pipes, with no terminal. The profile's `[headless]` table sets the framing of a turn.
    ///
    /// ```
    /// use ptyfence::{Error, Key, SessionManager, SessionSpec};
    ///
    /// let manager = SessionManager::new();
    /// let cat = manager.spawn(SessionSpec::new("cat").headless())?;
    /// manager.submit_guarded(&cat, "one line")?;
    /// assert!(matches!(manager.write(&cat, Key::Enter), Err(Error::NoTerminal { .. })));
    /// # Ok::<(), ptyfence::Error>(())
    /// ```
    pub fn headless(self) -> Self {
        Self { transport: TransportKind::Pipes, ..self }
    }

    /// Answers each dialog of `kind` once, with the option that `label` picks as in `answer_dialog`.
    ///
    /// No dialog is answered by default, nor while a person has taken the session over. Of several labels for one
    /// kind, the first that picks an option is used.
    pub fn auto_answer(mut self, kind: WaitReason, label: impl Into<String>) -> Self {
        self.rules.push(AnswerRule { kind, label: label.into() });
        self
    }

    /// Lets `decide` answer each permission dialog once, by its [request](crate::Dialog::request).
    ///
    /// It runs on a thread of the library's, within [`call_timeout`](crate::Limits::call_timeout). It is never asked about
    /// a dialog with no request. Such a dialog, and one for which it returns `None`, is left to
    /// [`auto_answer`](Self::auto_answer) or to a person. Like `auto_answer`, it waits while a person types.
    ///
    /// ```
    /// use ptyfence::{Answer, SessionSpec};
    ///
    /// let spec = SessionSpec::new("claude").permission_policy(|call| {
    ///     let input: serde_json::Value = serde_json::from_str(&call.input).ok()?;
    ///     let is_allowed = *call.name == "Bash" && input["command"] == "cargo test";
    ///     Some(if is_allowed { Answer::approve() } else { Answer::decline().with_text("only run the tests") })
    /// });
    /// ```
    pub fn permission_policy(self, decide: impl Fn(&ToolCall) -> Option<Answer> + Send + Sync + 'static) -> Self {
        Self { decide: Some(decide_by(decide)), ..self }
    }

    /// Records the session in a new file, for [`Recording`](crate::Recording). It holds everything that is typed,
    /// passwords too.
    ///
    /// The file is written in the background. On a disk that keeps up, it is complete once `stop`, `remove` or
    /// `shutdown` returns; see [`recording_bytes`](crate::Limits::recording_bytes) for one that does not. A spawn that
    /// fails leaves no file.
    pub fn record(self, path: impl Into<PathBuf>) -> Self {
        Self { recording: Some(path.into()), ..self }
    }

    /// Whether to read the agent's own transcript file, if its profile describes one. On by default.
    ///
    /// Without it, the ends of turns and their replies come from the screen, and a key in doubt stays so.
    pub fn read_transcript(self, reads_transcript: bool) -> Self {
        Self { reads_transcript, ..self }
    }

    /// Whether a shell loads its profile's script, which tells exit codes and the working directory. On by default.
    pub fn shell_integration(self, loads_script: bool) -> Self {
        Self { loads_script, ..self }
    }

    /// Whether the session follows the program in the foreground, such as an agent that is started in a shell, and back.
    /// The default is the profile's `follow`, which is off in the built-in ones. It needs Linux.
    ///
    /// After a change, submissions fail with `ProgramChanged` and dialog policies rest, until the host has seen the new
    /// program: by `wait_ready`, or by passing a fresh fence.
    ///
    /// ```
    /// # use std::time::Duration;
    /// use ptyfence::{SessionManager, SessionSpec};
    ///
    /// # let (manager, patience) = (SessionManager::new(), Duration::from_secs(30));
    /// let shell = manager.spawn(SessionSpec::new("bash").arg("--norc").follow(true))?;
    /// manager.wait_ready(&shell, patience)?;
    /// # if cfg!(target_os = "linux") {
    /// let receipt = manager.submit_guarded(&shell, "bash --norc")?;
    /// assert_eq!(manager.wait_turn(&shell, receipt.turn, patience)?.exit_code, None);
    /// assert_eq!(manager.submit_guarded(&shell, "true").unwrap_err().code(), "ProgramChanged");
    /// assert_eq!(manager.wait_ready(&shell, patience)?.profile, "bash");
    /// manager.submit_guarded(&shell, "true")?;
    /// # }
    /// # Ok::<(), ptyfence::Error>(())
    /// ```
    pub fn follow(self, follows: bool) -> Self {
        Self { follows: Some(follows), ..self }
    }

    /// Reads a followed program by `profile`, and not by a built-in one, if the profile's `programs` names it.
    pub fn follow_with(mut self, profile: Profile) -> Self {
        self.followed_profiles.push(profile);
        self
    }

    pub(super) fn chosen_follow(&self, profile: &Profile, others: &Profiles) -> Follow {
        let profiles = [&self.followed_profiles, others.own()].concat();
        Follow { is_on: self.follows.unwrap_or(profile.follows()), profiles }
    }

    /// `None` if it is headless.
    pub(crate) fn unnamed_on_a_terminal(self) -> Option<Self> {
        (!matches!(self.transport, TransportKind::Pipes)).then_some(Self { name: None, ..self })
    }

    pub(super) fn program(&self) -> &OsStr {
        &self.program
    }

    pub(super) fn chosen_profile(&self, profiles: &Profiles) -> Profile {
        self.profile.clone().unwrap_or_else(|| profiles.for_program(&self.program))
    }

    pub(super) fn launch(&self, profile: &Profile) -> std::io::Result<Launch> {
        let is_marker = |name: &OsStr| MARKERS.lines().any(|marker| is_same_variable(name, marker));
        let env = std::env::vars_os().filter(|(name, _)| self.inherits_env && !is_marker(name)).collect();
        let (program, args, cwd) = (self.program.clone(), self.args.clone(), std::path::absolute(&self.cwd)?);
        let mut launch = Launch { program, args, env, cwd, size: self.size };
        for (name, value) in TERMINAL {
            launch.set_variable(name.into(), Some(value.into()));
        }
        for (name, value) in profile.env() {
            if !matches!(self.transport, TransportKind::Pipes) && launch.variable(name).is_none() {
                launch.set_variable(name.into(), Some(value.into()));
            }
        }
        for (name, value) in self.env.iter().cloned() {
            launch.set_variable(name, value);
        }
        Ok(launch)
    }
}

/// Leaves out the arguments and the environment, which may hold a prompt or a secret.
impl fmt::Debug for SessionSpec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SessionSpec").field("program", &self.program).field("name", &self.name).finish_non_exhaustive()
    }
}
