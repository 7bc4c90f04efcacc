//! A frame to a [`Reading`], and a text to a [`Plan`]. Writes nothing.

mod reading;

use std::ffi::OsStr;
use std::path::Path;
use std::time::SystemTime;

pub use reading::*;

use crate::screen::{Frame, Modes};
use crate::transport::Tty;
use crate::{Key, Result, Size};

/// Data that says how to read and drive one program. Cheap to clone.
#[derive(Clone, Debug)]
pub struct Profile {}

impl Profile {
    /// A built-in profile by name. Compiled once.
    pub fn builtin(name: &str) -> Result<Self> {
        todo!()
    }
    /// The built-in profile for a program's name or path, else the generic line profile.
    pub fn for_program(program: impl AsRef<OsStr>) -> Self {
        todo!()
    }
    /// Loads a TOML file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        todo!()
    }
    /// Parses TOML text.
    pub fn from_toml(text: &str) -> Result<Self> {
        todo!()
    }
    /// The same line profile, with a pattern for its prompt.
    pub fn with_prompt(&self, pattern: &str) -> Result<Self> {
        todo!()
    }
    /// Its name.
    pub fn name(&self) -> &str {
        todo!()
    }

    pub(crate) fn manner(&self) -> &Manner {
        todo!()
    }
    /// Variables that the program is started with, unless the host sets them itself.
    pub(crate) fn env(&self) -> &[(String, String)] {
        todo!()
    }
    /// Keys that empty a composer whatever it holds and wherever its caret is. If text is out of view they may not
    /// be enough, and the fence asks again.
    pub(crate) fn clear(&self, composer: &Composer) -> Vec<Key> {
        todo!()
    }
}

/// A submission's text after the contract's normalisation, free of control characters. Cheap to clone.
#[derive(Clone)]
pub struct Prompt {}

impl Prompt {
    /// Fails with `TooLarge` or `UnsafeText`. `command` is the caller's mark that it may run as one.
    pub fn new(text: &str, command: bool, max_bytes: usize) -> Result<Self> {
        todo!()
    }
    pub fn as_str(&self) -> &str {
        todo!()
    }
    /// Refuses what this program would never take as one turn of prose, whatever its state.
    pub fn check(&self, profile: &Profile, headless: bool) -> Result<()> {
        todo!()
    }
}

/// The terminal that a text is about to be written to.
#[derive(Clone, Copy, Debug, Default)]
pub struct Terminal {
    pub size: Size,
    pub modes: Modes,
    pub tty: Tty,
}

/// How one text goes into one program, and how to know it on screen. Cheap to clone.
#[derive(Clone)]
pub struct Plan {}

impl Plan {
    /// Fails with `UnsafeText`, `TooLarge` or `Unprovable`.
    pub fn new(prompt: &Prompt, profile: &Profile, terminal: &Terminal) -> Result<Self> {
        todo!()
    }
    /// For `send_unproven`: the text and Enter. Never `Unprovable`.
    pub fn unproven(prompt: &Prompt, profile: &Profile, terminal: &Terminal) -> Result<Self> {
        todo!()
    }
    /// For a headless program: the text in the profile's framing.
    pub fn framed(prompt: &Prompt, profile: &Profile) -> Result<Self> {
        todo!()
    }
    /// What to write: paste brackets, the text, and whatever gets an awkward ending through.
    pub fn bytes(&self) -> &[u8] {
        todo!()
    }
    /// For a write that stopped after `written` bytes, at least one: the bytes that finish the sequence or character
    /// that it stopped in and close the paste, and the plan of the text that the program then has, if any.
    pub fn cut(&self, written: usize) -> (Vec<u8>, Option<Plan>) {
        todo!()
    }
    pub fn compare(&self, composer: &Composer) -> Holds {
        todo!()
    }
    /// Keys that remove this text from a composer with the caret at its end. With [`Holds::After`] they remove not
    /// one character more; otherwise nothing else is there, and they may overshoot.
    pub fn erase(&self, composer: &Composer, holds: &Holds) -> Vec<Key> {
        todo!()
    }
    /// Whether `now` shows an echo of this text, queued or taken, that `before` did not. A repaint is none.
    pub fn echoed(&self, before: &Reading, now: &Reading) -> bool {
        todo!()
    }
}

/// Reads one runtime's frames. It remembers what one frame cannot show, such as where a prompt ended.
pub struct Reader {}

impl Reader {
    pub fn new(profile: &Profile) -> Self {
        todo!()
    }
    /// Called for every write but answers to queries, with the bytes that went out and the screen as it then stood.
    /// On the path of each keystroke, so it is cheap.
    pub fn wrote(&mut self, bytes: &[u8], frame: Frame<'_>) {
        todo!()
    }
    /// Not every frame is read. `now` dates a limit's reset time.
    pub fn read(&mut self, frame: Frame<'_>, tty: &Tty, now: SystemTime) -> Reading {
        todo!()
    }
    /// The reply to the latest turn, so far.
    pub fn reply(&self, frame: Frame<'_>) -> Reply {
        todo!()
    }
}

/// Reads a headless program's output.
pub struct PipeReader {}

impl PipeReader {
    pub fn new(profile: &Profile, max_reply_bytes: usize) -> Self {
        todo!()
    }
    /// Takes output, split anywhere, and says whether a line in it marked the end of a turn.
    pub fn feed(&mut self, bytes: &[u8]) -> bool {
        todo!()
    }
    /// Forgets the reply so far: a turn's text is about to be written.
    pub fn begin_turn(&mut self) {
        todo!()
    }
    pub fn reply(&self) -> Reply {
        todo!()
    }
}
