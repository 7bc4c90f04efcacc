//! The `[box]` table: how a full-screen program draws itself.

use serde::Deserialize;

use super::dialog::DialogSpec;
use crate::profile::Pattern;

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct BoxSpec {
    pub composer: ComposerSpec,
    pub status: StatusSpec,
    pub transcript: TranscriptSpec,
    pub dialog: DialogSpec,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ComposerSpec {
    /// What stands before the text on the first row. If unset, the first row is like the rest.
    pub first: Pattern,
    /// What stands before the text on each later row.
    pub rest: Pattern,
    pub top: Pattern,
    pub bottom: Pattern,
    /// Whether a blank row in the composer's background colour may stand for `top` and `bottom`.
    pub shaded: bool,
    /// Whether plain blank rows may stand for them, while the cursor shows: one above the text, and the screen's last.
    pub spaced: bool,
    /// Whether text can push the bottom edge off a short screen, whose end then stands for it.
    pub overflows: bool,
    /// Whether only the columns that `bottom` matches belong to the program's main pane.
    pub crop: bool,
    /// Whether the last column may hold a scroll bar.
    pub scroll_bar: bool,
    /// Other characters that are no text in the last column: those of a scroll bar or a border.
    pub last_column: String,
    /// Whether the composer has the focus only while the cursor shows.
    pub shows_cursor: bool,
    /// Whether the program may hide the cursor and leave it below all that it has drawn.
    pub parks_cursor: bool,
    /// How many rows it has even when it is empty.
    pub least_rows: u16,
    /// Whether it is empty only while a suggestion shows, as a draft could lie out of view.
    pub needs_suggestion: bool,
    /// If a setting can make the box narrower than the screen: the least width of its text. Its longest row then counts.
    pub narrowest: u16,
    /// Whether the program prints whole rows and draws the caret as an inverse cell. A row whose width the program
    /// misjudged then spills into the next, and the terminal's cursor is only near the caret.
    pub drawn_caret: bool,
    /// The style of that cell, if it is not inverse.
    pub caret_style: Pattern,
    /// Rows inside the edges that hold no text.
    pub pad_top: u16,
    pub pad_bottom: u16,
    /// Cells at the right that text never reaches.
    pub margin: u16,
    /// Marks of text that is out of view, on an edge or at the end of the row next to it.
    pub more_above: Pattern,
    pub more_below: Pattern,
    /// When the composer starts to scroll, for a program that draws no such marks.
    pub height: Height,
    /// Matches a suggestion by its words, for themes in which suggestions are not grey.
    pub suggestion: Pattern,
}

/// The number of rows at which the composer starts to scroll:
/// `percent` of the screen's rows, minus `less`, kept between `min` and `max`.
#[derive(Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Height {
    pub percent: u16,
    pub less: u16,
    pub min: u16,
    pub max: u16,
}

impl Default for Height {
    fn default() -> Self {
        Self { percent: 100, less: 2, min: 1, max: u16::MAX }
    }
}

impl Height {
    pub fn on(&self, screen_rows: u16) -> usize {
        let share = usize::from(screen_rows) * usize::from(self.percent) / 100;
        share.saturating_sub(self.less.into()).max(self.min.into()).min(self.max.into())
    }
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct StatusSpec {
    /// Rows between the transcript and the composer.
    pub chrome: Pattern,
    /// Shows that a dialog may yet replace the first composer. Counts before the first turn, for `start_ms` at most.
    pub starting: Sign,
    pub start_ms: u32,
    pub busy: Sign,
    /// Shows that the program is at rest. The sign ends a turn only once it has been seen to disappear during a turn.
    pub idle: Sign,
    /// Shows that the `busy` sign may be cut off. A reply that no `done` row or notice has closed then counts as work.
    pub busy_hidden: Sign,
    /// Whether text in the composer also hides the `busy` sign.
    pub draft_hides_busy: bool,
    /// Shows that keys would not be taken as text, because of another mode or an overlay.
    pub modal: Sign,
    /// Shows that keys are taken as text, in a program that does not mark its other mode.
    pub insert_mode: Sign,
    /// Shows that the editor is in vi's normal mode.
    pub normal_mode: Sign,
    /// Shows that the text would run in a shell.
    pub shell_mode: Sign,
    /// Shows an overlay beside the composer, which the dialogs' cancel keys close.
    pub overlay: Sign,
    /// Matches the transcript's last three rows and those below, down to the composer's first, if the program says
    /// that it does not know a command.
    pub unknown_command: Pattern,
    pub interrupt_armed: Sign,
    /// Shows that the program is retrying. The match is read by `[failures]`.
    pub retry: Sign,
}

/// A pattern for each place: the title, the chrome above and below the composer, the composer with its edges, and the
/// transcript. A match in any of them counts. Rows are joined by newlines.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Sign {
    pub title: Pattern,
    pub above: Pattern,
    pub below: Pattern,
    pub inside: Pattern,
    pub transcript: Pattern,
}

impl Sign {
    pub fn is_set(&self) -> bool {
        [&self.title, &self.above, &self.below, &self.inside, &self.transcript].into_iter().any(Pattern::is_set)
    }
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TranscriptSpec {
    /// The markers that start a person's turn, the model's answer and the program's own message.
    pub echo: Pattern,
    pub reply: Pattern,
    pub notice: Pattern,
    /// A row that closes a turn.
    pub done: Pattern,
    /// A `done` row or a notice which says that the turn was cut short.
    pub interrupted: Pattern,
    /// What starts a block that is no part of the turn, such as a tip.
    pub aside: Pattern,
    /// What stands before a row of a command's output.
    pub output: Pattern,
    /// What stands before the echo of a command for shell mode.
    pub shell_echo: Pattern,
    /// What is cut from the rows of a command's output, and a row which says that some are left out.
    pub decoration: Pattern,
    pub folded: Pattern,
    /// A row of the greeting that starts a conversation.
    pub banner: Pattern,
    /// A row that is left out.
    pub skip: Pattern,
    /// What stands before the text on a row with no marker.
    pub indent: Pattern,
    /// Whether the echo of a turn that has scrolled stays on the top row.
    pub pinned_echo: bool,
    /// Whether the `echo` marker starts a notice when it is red, and a tool's output when it is grey.
    pub echo_by_color: bool,
    pub styles: MarkerStyles,
    /// The row below an echo, for a program whose later rows of an echo look like a reply's.
    pub echo_end: Pattern,
    /// What the program draws in an echo's rows beside the prompt, such as the time.
    pub echo_extras: Pattern,
    /// Matches the first or second row of a column at the right that is no part of the transcript.
    pub side_column: Pattern,
}

/// Patterns on the style of a row's first visible cell. Where one is set, its marker counts only in that style.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct MarkerStyles {
    pub echo: Pattern,
    pub notice: Pattern,
    pub reply: Pattern,
}
