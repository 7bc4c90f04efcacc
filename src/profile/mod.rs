//! A frame to a [`Reading`], and a text to a [`Plan`]. Writes nothing.

/// Methods of an exported type that are the crate's own, and open to its tests.
macro_rules! internal {
    ($($(#[$attribute:meta])* fn $name:ident $parameters:tt -> $result:ty $body:block)*) => {$(
        $(#[$attribute])*
        #[cfg(feature = "__internals")]
        #[doc(hidden)]
        pub fn $name $parameters -> $result $body

        $(#[$attribute])*
        #[cfg(not(feature = "__internals"))]
        pub(crate) fn $name $parameters -> $result $body
    )*};
}

mod boxed;
mod builtin;
mod dialog;
mod failure;
mod line;
mod load;
mod miss;
mod pattern;
mod pipe;
mod plan;
mod programs;
mod prompt;
mod reading;
mod request;
mod shell;
mod shown_turn;
mod spec;

use std::ffi::OsStr;
use std::path::Path;
use std::sync::Arc;
use std::time::SystemTime;
use std::{fmt, fs};

pub use boxed::BoxReader;
pub use dialog::{Choice, DialogReading, Field, Role, Step};
use line::LineReader;
pub use miss::Miss;
use pattern::KeyName;
pub(crate) use pattern::{Pattern, compile_pattern};
pub use pipe::PipeReader;
pub use plan::{Output, Plan, Terminal};
pub use prompt::Prompt;
pub use reading::*;
pub use request::Agreement;
pub use shell::{CommandReport, IntegrationSpec, Ran, Replaced};
pub use shown_turn::{ShownTurn, Stage, letters};
use spec::Spec;
use unicode_normalization::UnicodeNormalization;

use crate::screen::{Frame, InputState, Position};
pub use crate::timestamp::Timestamp;
use crate::transcript::FileSpec;
use crate::transport::Tty;
use crate::{Digest, Error, Reply, Result};

/// Data that says how to read and drive one program. Cheap to clone.
///
/// ```
/// use ptyfence::Profile;
///
/// let profile = Profile::from_toml("version = 1\nname = 'slow'\nextends = 'line'\ntiming.enter_delay_ms = 50")?;
/// assert_eq!(profile.name(), "slow");
/// # Ok::<(), ptyfence::Error>(())
/// ```
#[derive(Clone)]
pub struct Profile(Arc<Compiled>);

#[derive(Default)]
struct Compiled {
    spec: Spec,
    /// Every key that is set, inherited ones too.
    table: toml::Table,
    drive_settings: DriveSettings,
    env: Vec<(String, String)>,
}

impl Profile {
    /// A built-in profile by name, compiled on first use. Fails with `InvalidProfile`, which lists the names.
    pub fn builtin(name: &str) -> Result<Self> {
        builtin::named(name).map_err(|cause| unplaced(name, cause))?.profile()
    }

    /// The names that [`builtin`](Self::builtin) and `extends` take.
    pub fn builtin_names() -> impl Iterator<Item = &'static str> {
        builtin::ALL.iter().map(|builtin| builtin.name)
    }

    /// The built-in profile for a program's name or path, else the generic line profile.
    ///
    /// A version or a Windows extension at the end of the name is ignored.
    pub fn for_program(program: impl AsRef<OsStr>) -> Self {
        // A test compiles every built-in. The empty profile reads nothing as ready.
        let found = programs::named(program.as_ref(), &[]).or_else(|| Self::builtin(builtin::FALLBACK).ok());
        found.unwrap_or_else(Self::empty)
    }

    /// Blocks to read a TOML file. Fails with `InvalidProfile`, which has the file, the line and the cause.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let file = path.as_ref().display().to_string();
        let text = fs::read_to_string(path).map_err(|error| unplaced(&file, format!("cannot be read: {error}")))?;
        load::compile(&file, &text)
    }

    /// Parses TOML text. Fails with `InvalidProfile`, which has the line and the cause.
    pub fn from_toml(text: &str) -> Result<Self> {
        load::compile("profile", text)
    }

    /// The same line profile, with a pattern for its prompt.
    ///
    /// Fails with `InvalidProfile` if the pattern is invalid, or if this is a full-screen program's profile.
    pub fn with_prompt(&self, pattern: &str) -> Result<Self> {
        Pattern::new(pattern).map_err(|cause| unplaced(self.name(), cause))?;
        if self.0.table.contains_key("box") {
            return Err(unplaced(
                self.name(),
                "a prompt pattern needs a line profile, and this one has `[box]`".into(),
            ));
        }
        let mut table = self.0.table.clone();
        if let Some(line) = table.entry("line").or_insert_with(|| toml::Table::new().into()).as_table_mut() {
            line.insert("prompt".into(), pattern.into());
        }
        load::compile(self.name(), &table.to_string())
    }

    /// Its `name`, else that of the profile that it extends, else `custom`.
    pub fn name(&self) -> &str {
        self.spec().name.as_deref().unwrap_or("custom")
    }

    internal! {
        /// TOML from which [`from_toml`](Self::from_toml) makes the same profile.
        #[cfg(any(all(unix, feature = "tmux"), feature = "__internals"))]
        fn source(&self) -> String {
            self.0.table.to_string()
        }

        fn drive_settings(&self) -> &DriveSettings {
            &self.0.drive_settings
        }

        /// Variables that the program is started with, unless the host sets them itself.
        fn env(&self) -> &[(String, String)] {
            &self.0.env
        }

        /// The same for a text as it was submitted and as the program records it, whatever that does to any prompt.
        fn prompt_digest(&self, text: &str) -> Digest {
            let rules = &self.spec().text;
            let additions = self.spec().transcript_file.as_ref().map(|file| &file.prompt_additions);
            let mut text = additions.map_or_else(|| text.to_owned(), |additions| additions.remove_all(text));
            if let Some(tab) = rules.tab.as_ref().filter(|_| rules.tab_expands) {
                text = text.replace('\t', tab);
            }
            if rules.nfc && !unicode_normalization::is_nfc(&text) {
                text = text.nfc().collect();
            }
            Digest::of(rules.images.without_last(&text).trim())
        }
    }

    /// With `{id}` for the conversation's id.
    pub(crate) fn resume_arguments(&self) -> &[String] {
        &self.spec().resume
    }

    /// `None` unless it has one that this build can read.
    pub(crate) fn transcript_file(&self) -> Option<&FileSpec> {
        self.spec().transcript_file.as_ref().filter(|file| file.is_usable())
    }

    /// The failure that a message of the program's own tells of. One that no pattern knows is of the kind `Other`.
    pub(crate) fn failure_in(&self, message: &str, now: SystemTime) -> Failure {
        let other = || Failure { kind: FailureKind::Other, line: message.trim().to_owned() };
        self.spec().failures.read(message, now).unwrap_or_else(other)
    }

    fn empty() -> Self {
        Self(Arc::default())
    }

    fn spec(&self) -> &Spec {
        &self.0.spec
    }
}

impl fmt::Debug for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Profile").field(&self.name()).finish()
    }
}

fn unplaced(file: &str, cause: String) -> Error {
    Error::InvalidProfile { file: file.into(), line: None, cause }
}

/// Reads one runtime's frames. It remembers what one frame cannot show, such as where a prompt ended.
pub struct Reader(Kind, Profile);

enum Kind {
    Boxed(BoxReader),
    Line(Box<LineReader>),
}

impl Reader {
    pub fn new(profile: &Profile) -> Self {
        let kind = match profile.spec().boxed {
            Some(_) => Kind::Boxed(BoxReader::new(profile)),
            None => Kind::Line(Box::new(LineReader::new(profile))),
        };
        Self(kind, profile.clone())
    }

    /// For a program that is already running, and may hold a draft.
    pub fn joining(profile: &Profile) -> Self {
        Self::resuming(profile, InputState::default())
    }

    /// The same, where the program's input so far is known to have left `input` behind.
    pub fn resuming(profile: &Profile, input: InputState) -> Self {
        match profile.spec().boxed {
            Some(_) => Self::new(profile),
            None => Self(Kind::Line(Box::new(LineReader::joining(profile, input))), profile.clone()),
        }
    }

    /// Reads the same program by `profile` from now on.
    pub fn change_profile(&mut self, profile: &Profile) {
        *self = match &mut self.0 {
            Kind::Line(reader) if profile.spec().boxed.is_none() => {
                Self(Kind::Line(Box::new(reader.successor(profile))), profile.clone())
            }
            _ => Self::joining(profile),
        };
    }

    /// The reader of a program that this one's has started in `group`. One that `is_resumed` may hold a draft.
    pub fn nested(&self, profile: &Profile, group: u32, is_resumed: bool, frame: Frame<'_>) -> Self {
        let fresh = match &self.0 {
            Kind::Line(reader) if profile.spec().boxed.is_none() && !is_resumed => reader.nested(profile, group, frame),
            _ => None,
        };
        let mut reader = fresh.map_or_else(
            || Self::resuming(profile, InputState { may_be_modal: is_resumed, ..InputState::default() }),
            |reader| Self(Kind::Line(Box::new(reader)), profile.clone()),
        );
        reader.prompt_group().into_iter().for_each(|kept| *kept = Some(group));
        reader
    }

    /// The program has the terminal back from one that it started.
    pub fn resume(&mut self, frame: Frame<'_>) {
        match &mut self.0 {
            Kind::Boxed(reader) => *reader = BoxReader::new(&self.1),
            Kind::Line(reader) => reader.resume(frame),
        }
    }

    pub fn profile(&self) -> &Profile {
        &self.1
    }

    /// The caret of an [`UnprovenLine`] at `cursor` has been found to move neither left nor right.
    pub fn confirm_empty(&mut self, cursor: Position, frame: Frame<'_>) {
        if let Kind::Line(reader) = &mut self.0 {
            reader.confirm_empty(cursor, frame);
        }
    }

    /// Called for every write but answers to queries, with the bytes that went out and the screen as it then stood.
    /// It is on the path of each keystroke, so it must be cheap.
    pub fn wrote(&mut self, bytes: &[u8], frame: Frame<'_>) {
        match &mut self.0 {
            Kind::Boxed(reader) => reader.wrote(bytes),
            Kind::Line(reader) => reader.wrote(bytes, frame),
        }
    }

    /// Not every frame is read.
    pub fn read(&mut self, frame: Frame<'_>, tty: &Tty, now: Timestamp) -> Reading {
        let mut reading = match &mut self.0 {
            Kind::Boxed(reader) => reader.read(frame, tty, now),
            Kind::Line(reader) => reader.read(frame, tty, now),
        };
        if reading.activity == Activity::Unknown {
            reading.miss = self.1.unsupported_setting(frame, tty).or(reading.miss);
        }
        reading
    }

    /// What a line program's input has left behind, for a later reader to resume from.
    pub fn input_state(&self) -> Option<InputState> {
        match &self.0 {
            Kind::Boxed(_) => None,
            Kind::Line(reader) => Some(reader.input_state()),
        }
    }

    /// The process group that showed the first prompt. A prompt of any other is not the program's.
    pub fn prompt_group(&mut self) -> Option<&mut Option<u32>> {
        match &mut self.0 {
            Kind::Boxed(_) => None,
            Kind::Line(reader) => Some(&mut reader.group),
        }
    }

    /// The reply to the latest turn on screen, so far.
    #[cfg(feature = "__internals")]
    pub fn reply(&self, frame: Frame<'_>) -> Reply {
        self.output(frame, &ShownTurn::default(), None).0
    }

    /// The same without what is left of the reply that `earlier` showed, or the output of the command at a signed `prompt`.
    pub fn output(&self, frame: Frame<'_>, earlier: &ShownTurn, prompt: Option<u64>) -> (Reply, CommandReport) {
        match &self.0 {
            Kind::Boxed(reader) => (reader.reply_after(frame, earlier), CommandReport::default()),
            Kind::Line(reader) => reader.output(frame, prompt),
        }
    }

    /// Keys may come before a wait has been read, so this errs towards yes.
    pub fn may_be_at_password(&self, frame: Frame<'_>, tty: &Tty) -> bool {
        let is_named = || {
            matches!(&self.0, Kind::Line(reader) if !reader.has_line()) && self.1.spec().waiting.names_a_password(frame)
        };
        tty.echo == Some(false) && (tty.canonical_limit.is_some() || is_named())
    }

    /// The shell's directory, if it has told it.
    pub fn cwd<'a>(&self, frame: Frame<'a>) -> Option<&'a str> {
        match &self.0 {
            Kind::Boxed(_) => None,
            Kind::Line(reader) => reader.cwd(frame),
        }
    }
}
