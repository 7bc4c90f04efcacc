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
mod explanation;
mod failure;
mod folder;
mod line;
mod load;
mod miss;
mod pattern;
mod pipe;
mod plan;
mod programs;
mod prompt;
mod reader;
mod reading;
mod request;
mod shell;
mod shown_turn;
mod spec;
mod version;
mod warnings;

use std::ffi::OsStr;
use std::fmt;
use std::path::Path;
use std::sync::Arc;
use std::time::SystemTime;

pub use boxed::BoxReader;
pub use dialog::{Choice, DialogReading, Field, Role, Step};
pub use explanation::Explanation;
pub use folder::Profiles;
pub use miss::Miss;
use pattern::KeyName;
pub(crate) use pattern::{Pattern, compile_pattern};
pub use pipe::PipeReader;
pub use plan::{Output, Plan, Terminal};
pub use prompt::Prompt;
pub use reader::Reader;
pub use reading::*;
pub use request::Agreement;
pub use shell::{CommandReport, IntegrationSpec, Ran, Replaced};
pub use shown_turn::{ShownTurn, Stage, letters};
use spec::Spec;
use unicode_normalization::UnicodeNormalization;

pub use crate::timestamp::Timestamp;
use crate::transcript::FileSpec;
use crate::{Digest, Error, Result};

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
        Profiles::default().for_program(program)
    }

    /// Blocks to read a TOML file. Fails with `InvalidProfile`, which has the file, the line and the cause.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let (file, text) = load::read(path.as_ref())?;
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

    pub(crate) fn joins_emoji(&self) -> bool {
        self.spec().joins_emoji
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
