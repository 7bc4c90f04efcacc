//! The `[line]` table. `docs/shells.md` describes each key.

use serde::Deserialize;

use crate::WaitReason;
use crate::profile::{KeyName, Pattern};

#[derive(Clone, Deserialize)]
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
    /// Prompts that count at first sight.
    pub familiar: Pattern,
    /// Commands after which the prompt may look different.
    pub changes_prompt: Pattern,
    /// Commands that show a prompt of their own through the program's editor.
    pub asks: Pattern,
    /// Commands that are sure to get the continuation prompt.
    pub unfinished: Pattern,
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
    /// What ends a row that the program itself wrapped.
    pub wrap_mark: Option<char>,
    /// What stands for rows that the editor has scrolled away.
    pub clip_mark: Pattern,
    /// Where chrome begins at the end of a reply.
    pub trailer: Pattern,
    /// How the output of a turn that was not cut short ends.
    pub done: Pattern,
    /// How long doubtful evidence must last.
    pub settle_ms: u32,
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
#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Margin {
    None,
    /// The prompt again, on wrapped rows too.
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

/// A prompt at which another key than the profile's submits.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SubmitAt {
    pub prompt: Pattern,
    pub key: KeyName,
}

impl Default for LineSpec {
    fn default() -> Self {
        Self {
            prompt: Pattern::default(),
            continuation: Pattern::default(),
            raw: false,
            paste_mode: None,
            computes_prompt: false,
            familiar: Pattern::default(),
            changes_prompt: Pattern::default(),
            asks: Pattern::default(),
            unfinished: Pattern::default(),
            search: Pattern::default(),
            modal: false,
            suggestions: false,
            right_prompt: false,
            hides_cursor: false,
            uncounted: Pattern::default(),
            margin: Margin::None,
            piles_lines: false,
            wrap_mark: None,
            clip_mark: Pattern::default(),
            trailer: Pattern::default(),
            done: Pattern::default(),
            settle_ms: 500,
            quit_window_ms: 0,
            dialogs: Vec::new(),
            submit_at: None,
        }
    }
}
