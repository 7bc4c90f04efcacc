//! The tables of a profile's file. Every key has a default, so a file that extends another is valid alone.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::boxed::BoxSpec;
use super::failure::FailureSpec;
use super::line::LineSpec;
use super::miss::Unsupported;
use super::pattern::{KeyName, Pattern};
use super::plan::Images;
use super::shell::{IntegrationSpec, WaitingSpec};
use crate::transcript::{Conditions, FileSpec, Rule};

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Spec {
    pub version: u32,
    pub name: Option<String>,
    pub extends: Option<String>,
    /// File names that select a built-in profile.
    pub programs: Vec<String>,
    /// Matches the screen of a program that has just started. Its group `version` is the program's version.
    pub shows_version: Pattern,
    /// Whether the program gives any emoji two cells without asking the terminal to do so.
    pub joins_emoji: bool,
    pub steer: bool,
    pub shell: bool,
    pub follow: bool,
    /// Whether a first argument that is no option names a script, which is then the program.
    pub runs_scripts: bool,
    pub integration: IntegrationSpec,
    pub waiting: WaitingSpec,
    pub env: BTreeMap<String, String>,
    /// The arguments that resume a conversation, with `{id}` for its id.
    pub resume: Vec<String>,
    pub unsupported: Vec<Unsupported>,
    pub timing: Timing,
    pub line: LineSpec,
    pub keys: Keys,
    pub text: TextRules,
    pub failures: FailureSpec,
    pub headless: Headless,
    pub transcript_file: Option<FileSpec>,
    #[serde(rename = "box")]
    pub boxed: Option<BoxSpec>,
    /// Keys that hold on one system only. Loading lays the host's over the file's others.
    pub systems: BTreeMap<System, Spec>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum System {
    Linux,
    Macos,
    Windows,
}

/// The durations of [`DriveSettings`](super::DriveSettings).
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Timing {
    pub enter_delay_ms: u32,
    pub idle_after_ms: u32,
    pub turn_grace_ms: u32,
    pub after_enter_ms: u32,
    pub dialog_delay_ms: u32,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Keys {
    /// The key that submits. If unset, Enter.
    pub submit: Option<KeyName>,
    pub interrupt: Vec<KeyName>,
    /// From vi's normal mode back to where Escape was pressed.
    pub insert: Vec<KeyName>,
    /// The character that enters shell mode when it is typed into an empty composer, and the keys that leave that mode.
    pub shell: Option<char>,
    pub leave_shell: Vec<KeyName>,
    /// A key that moves to the start of the line and a key that moves back, or no keys.
    pub probe: Vec<KeyName>,
    /// Sent once to empty the composer. If neither this nor `clear_row` is set, Backspace and Delete are used.
    pub clear: Vec<KeyName>,
    /// Sent once for each row of text, after `clear`.
    pub clear_row: Vec<KeyName>,
    pub erase_unit: EraseUnit,
}

/// What one Backspace removes.
#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum EraseUnit {
    /// A code point.
    Char,
    /// A code point and those of no width after it.
    Cell,
    /// The largest unit, and so the default: a wrong guess leaves some of our text, but erases none of a person's.
    #[default]
    Grapheme,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TextRules {
    /// Text that the program would run as a command, instead of passing it to the model.
    pub command: Pattern,
    /// Prose that the program would run as a command unless a space goes first.
    pub awkward_start: Pattern,
    /// Endings that would swallow Enter.
    pub awkward_ending: Pattern,
    /// Commands that go as they are, whatever their ending.
    pub bare_command: Pattern,
    /// What is appended to a command that is not for a shell, so that no menu of completions takes its Enter.
    pub command_suffix: String,
    /// What is appended to a text that matches `awkward_ending`.
    pub ending_suffix: String,
    /// How a tab is drawn. If unset, a tab is drawn as blanks up to a tab stop.
    pub tab: Option<String>,
    /// Whether the composer holds `tab` in place of a tab.
    pub tab_expands: bool,
    /// Whether the program drops a tab even from a paste, so that a text with one is refused.
    pub drops_tab: bool,
    /// Whether the composer drops the spaces that a paste starts with, so that such a text is refused.
    pub drops_indent: bool,
    /// Whether the program drops white space at the start of a turn.
    pub trims_start: bool,
    /// Whether the composer holds the text in Normalization Form C.
    pub nfc: bool,
    pub paste: Paste,
    /// The most lines in one paste, or 0. A longer text goes in several.
    pub paste_lines: usize,
    /// Text that the program would change, or draw so that it cannot be proven.
    pub refuses: Pattern,
    pub multi_line: MultiLine,
    pub max_bytes: Option<usize>,
    /// Whether text that is taller than the screen cannot be proven.
    pub must_fit: bool,
    pub placeholders: Vec<Placeholder>,
    /// Parts of a text that the composer draws in a short form.
    pub drawn_as: Vec<ShortForm>,
    /// The rest of a text, from a character before which the editor may put a backslash.
    pub may_escape: Pattern,
    /// How a prompt names a file, with `$path` for its path.
    pub mention: Option<String>,
    /// Characters of a path that need a backslash in a mention.
    pub mention_escapes: Pattern,
    /// Paths that the program would misread in a mention.
    pub mention_refuses: Pattern,
    /// Whether a command for shell mode must be one line.
    pub one_line_shell: bool,
    pub images: Images,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ShortForm {
    pub pattern: Pattern,
    /// `$1` or `$name` stands for a group of the pattern.
    pub with: String,
}

/// When text goes as a bracketed paste.
#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Paste {
    /// While the program has the mode on.
    #[default]
    Auto,
    Always,
    Never,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum MultiLine {
    /// One turn if it can go as a bracketed paste, else refused.
    #[default]
    Paste,
    /// As `Paste`, with a newline added: Enter runs a block only from an empty last line.
    Block,
    Refuse,
}

/// What a program shows in place of a large paste.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Placeholder {
    /// The group `count` is the number shown. If that group does not match, the number is 0.
    pub pattern: Pattern,
    pub count: Count,
    /// Whether the program trims the paste before it counts.
    #[serde(default)]
    pub trimmed: bool,
    /// Whether the program puts a space after the placeholder.
    #[serde(default)]
    pub space_after: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Count {
    Chars,
    Utf16,
    Lines,
    Newlines,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Headless {
    pub framing: Framing,
    pub template: Option<Template>,
    /// The line of output that ends a turn.
    pub turn_end: Pattern,
    /// What each line of output means, if the program prints JSON.
    pub rows: Vec<Rule>,
    /// Conditions that the program's first line of JSON meets, and that a model's answer in JSON does not.
    pub first_row: Conditions,
    /// What stands before the program's own error, on a line of standard error.
    pub error: Pattern,
    /// A line of standard error which says that the program is retrying. `[failures]` reads the line.
    pub retry: Pattern,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Framing {
    #[default]
    Line,
    Json,
    Eof,
}

/// One line of JSON, split where the text goes.
#[derive(Clone, Deserialize)]
#[serde(try_from = "String")]
pub struct Template {
    pub before: String,
    pub after: String,
}

impl TryFrom<String> for Template {
    type Error = &'static str;

    fn try_from(template: String) -> Result<Self, Self::Error> {
        let template = template.trim();
        let (before, after) = template.split_once("$text").ok_or("the template needs `$text` where the text goes")?;
        let filled = format!("{before}\"\"{after}");
        if template.contains('\n') || serde_json::from_str::<serde::de::IgnoredAny>(&filled).is_err() {
            return Err("the template must be one line of JSON, with one `$text` and no quotes around it");
        }
        Ok(Self { before: before.into(), after: after.into() })
    }
}

impl Spec {
    /// The first fault that checking each value alone would miss, as its table, its key and the cause.
    pub fn fault(&self) -> Option<(&'static str, &'static str, &'static str)> {
        let bad_variable =
            |(name, value): (&String, &String)| name.is_empty() || name.contains(['=', '\0']) || value.contains('\0');
        let lacks_edges = |boxed: &BoxSpec| !boxed.composer.rest.is_set() || !boxed.composer.bottom.is_set();
        if self.boxed.as_ref().is_some_and(lacks_edges) {
            Some(("box", "composer", "`[box.composer]` needs `rest` and `bottom`"))
        } else if !matches!(self.keys.probe.len(), 0 | 2) {
            Some(("keys", "probe", "`probe` is two keys: one to the start of the line, and one back"))
        } else if self.headless.framing == Framing::Json && self.headless.template.is_none() {
            Some(("headless", "framing", "JSON framing needs a `template`"))
        } else if self.text.awkward_ending.is_set() && self.text.ending_suffix.is_empty() {
            Some(("text", "awkward_ending", "`awkward_ending` needs an `ending_suffix`"))
        } else if self.text.ending_suffix.contains(char::is_control) {
            Some(("text", "ending_suffix", "`ending_suffix` may not hold a control character"))
        } else if self.text.command_suffix.contains(|c| c != ' ' && c != '\n') {
            Some(("text", "command_suffix", "`command_suffix` may hold only spaces and newlines"))
        } else if self.text.tab_expands && self.text.tab.is_none() {
            Some(("text", "tab_expands", "`tab_expands` needs a `tab`"))
        } else if self.keys.shell.is_some_and(|key| key.is_control() || self.keys.leave_shell.is_empty()) {
            Some(("keys", "shell", "`shell` is one printable character, and needs `leave_shell`"))
        } else if self.text.mention.as_ref().is_some_and(|it| !it.contains("$path") || it.contains(char::is_control)) {
            Some(("text", "mention", "`mention` needs `$path`, and may not hold a control character"))
        } else if self.env.iter().any(bad_variable) {
            Some(("env", "", "a variable needs a name without `=`, and may not hold NUL"))
        } else if let Some((key, cause)) = self.integration.fault() {
            Some(("integration", key, cause))
        } else if let Some(cause) = self.headless.rows.iter().find_map(Rule::fault) {
            Some(("headless", "rows", cause))
        } else {
            self.transcript_file.as_ref()?.fault().map(|(key, cause)| ("transcript_file", key, cause))
        }
    }
}
