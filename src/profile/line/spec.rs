//! The `[line]` table. `docs/shells.md` describes each key.

use serde::Deserialize;

use crate::WaitReason;
use crate::profile::{KeyName, Pattern};
use crate::screen::Frame;
use crate::screen::rows;

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct LineSpec {
    /// The prompt: a match that ends at the cursor.
    pub prompt: Pattern,
    /// The prompt for the rest of an unfinished command.
    pub continuation: Pattern,
    /// Whether the program edits lines itself, so that it shows no prompt while the kernel does.
    pub raw: bool,
    /// For a program whose prompt may be anything: when its editor turns bracketed paste on.
    pub paste_mode: Option<PasteMode>,
    /// Whether the prompt is only worked out after that, however long it takes.
    pub computes_prompt: bool,
    /// Whether the editor also turns bracketed paste off and on in the middle of a line.
    pub toggles_paste: bool,
    /// Whether the program asks the terminal something just before its first prompt, and waits for the answer.
    pub asks_terminal: bool,
    /// Prompts that count at first sight.
    pub familiar: Pattern,
    /// Commands after which the prompt may look different.
    pub changes_prompt: Pattern,
    /// Commands that show a prompt of their own through the program's editor.
    pub asks: Pattern,
    /// Commands that are sure to get the continuation prompt.
    pub unfinished: Pattern,
    /// What the shell may expand in a line, which it then prints before it runs it.
    pub expands: Pattern,
    /// The row of a history search: the cursor's or the next.
    pub search: Pattern,
    /// Whether Escape, Ctrl-V and the like change what later keys mean, and draw nothing.
    pub modal: bool,
    /// Whether dim or grey text after the cursor is a suggestion.
    pub suggestions: bool,
    pub right_prompt: bool,
    /// Whether the cursor is hidden while the editor draws.
    pub hides_cursor: bool,
    /// Characters to which the editor gives no cell, though the terminal does.
    pub uncounted: Pattern,
    pub margin: Margin,
    /// Whether the editor draws the lines of a text that is taller than the screen over each other.
    pub piles_lines: bool,
    /// Whether the editor breaks a full row itself, with no mark or margin.
    pub breaks_rows: bool,
    /// What ends a row that the program itself wrapped.
    pub wrap_mark: Option<char>,
    /// What stands for rows that the editor has scrolled away.
    pub clip_mark: Pattern,
    /// Where chrome begins at the end of a reply.
    pub trailer: Pattern,
    /// The same for what a plugin prints before the shell's script can mark the end.
    pub notes: Pattern,
    /// How the output of a turn that was not cut short ends.
    pub done: Pattern,
    /// How long doubtful evidence must last.
    pub settle_ms: SettleTime,
    /// Whether Ctrl-C leaves the lines of an unfinished command in place.
    pub keeps_lines: bool,
    /// How long after Ctrl-C another would quit the program.
    pub quit_window_ms: u32,
    pub dialogs: Vec<QuestionSpec>,
    pub submit_at: Option<SubmitAt>,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PasteMode {
    BeforePrompt,
    AfterPrompt,
}

/// What starts the composer's rows after the first.
#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Margin {
    #[default]
    None,
    /// The prompt again or the continuation prompt, on wrapped rows too.
    Prompt,
    /// The continuation prompt.
    Continuation,
    /// Blanks, at least as wide as the prompt.
    Indent,
}

/// A question that is answered with a letter and Enter.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct QuestionSpec {
    pub kind: WaitReason,
    /// Has the groups `question`, `options` and `answer`.
    pub pattern: Pattern,
    /// One option. Its group `key` is what to type, and the label is the match without brackets.
    pub option: Pattern,
    #[serde(default)]
    pub cancel: Vec<KeyName>,
    /// The labels that allow what is asked, and that decline it.
    #[serde(default)]
    pub approve: Pattern,
    #[serde(default)]
    pub decline: Pattern,
}

/// A prompt, or a row below the cursor, at which another key than the profile's submits.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SubmitAt {
    #[serde(default)]
    prompt: Pattern,
    #[serde(default)]
    pub footer: Pattern,
    pub key: KeyName,
}

impl SubmitAt {
    pub fn applies(&self, prompt: &str, frame: Frame<'_>) -> bool {
        self.prompt.is_match(prompt)
            || self.footer.is_set() && rows::below_cursor(frame).any(|row| self.footer.is_match(&row))
    }
}

/// `settle_ms`, which is not 0 by default.
#[derive(Clone, Copy, Deserialize)]
pub struct SettleTime(pub u32);

impl Default for SettleTime {
    fn default() -> Self {
        Self(500)
    }
}
