//! The screen as a reader sees it.

use super::terminal::Terminal;
use super::{Command, Modes, Style};
use crate::Size;

/// A place in the output that stays put as the screen scrolls.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    /// The row on screen plus all the rows that have left the top of the main screen, by scrolling or by a clear.
    pub line: u64,
    /// Equal to the width while a wrap is pending.
    pub col: u16,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MarkKind {
    /// Mode 2004 was set: a line editor began to read a line.
    PasteOn,
    /// Mode 2004 was reset: the line editor stopped reading.
    PasteOff,
    /// OSC 133;A or 133;P.
    Prompt,
    /// OSC 133;A or 133;P with `k=s` or `k=c`.
    ContinuationPrompt,
    /// OSC 133;B.
    Input,
    /// OSC 133;B behind a continuation prompt.
    ContinuedInput,
    /// OSC 133;C.
    Command,
    /// OSC 133;D.
    Finished,
}

/// Where the cursor was when the program marked the start or end of a prompt, an input or a command.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mark {
    pub kind: MarkKind,
    pub at: Position,
    /// Counts all marks, from 1, so that they can be ordered.
    pub serial: u64,
}

/// One drawn character with its combining marks or, under mode 2027, one grapheme cluster.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cell {
    pub col: u16,
    /// Whether it takes the next column too. Its text does not tell, since width depends on mode 2027.
    pub wide: bool,
    /// Where the cell's text starts in [`Row::text`].
    pub offset: usize,
    pub style: Style,
}

/// One row. The spacers of wide characters are left out, and blank cells are spaces.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Row {
    /// Without the trailing blanks of default style, unless the row is wrapped.
    pub text: String,
    /// One for each cell in `text`.
    pub cells: Vec<Cell>,
    /// Whether the terminal wrapped this row into the next.
    pub wrapped: bool,
}

/// The screen, cursor and modes at one instant. Rows are rendered when asked for.
#[derive(Clone, Copy)]
pub struct Frame<'a> {
    terminal: &'a Terminal,
}

impl<'a> Frame<'a> {
    pub(super) fn of(terminal: &'a Terminal) -> Self {
        Self { terminal }
    }

    pub fn size(&self) -> Size {
        Size::new(self.terminal.cols as u16, self.terminal.rows as u16)
    }

    pub fn modes(&self) -> Modes {
        self.terminal.modes()
    }

    pub fn title(&self) -> &'a str {
        &self.terminal.title
    }

    /// The cursor's position, even if the cursor is hidden. Its row on screen is `line - top()`.
    pub fn cursor(&self) -> Position {
        self.terminal.position()
    }

    /// The [`Position::line`] of the top row.
    pub fn top(&self) -> u64 {
        self.terminal.history.end()
    }

    /// A row past the bottom is empty.
    pub fn row(&self, row: u16) -> Row {
        self.terminal.page.lines.get(row.into()).map(|line| line.render(self.terminal.cols)).unwrap_or_default()
    }

    /// A row's text with no trailing blanks: cheaper than [`row`](Self::row).
    pub fn row_text(&self, row: u16) -> String {
        self.terminal.page.lines.get(row.into()).map(|line| line.text(line.text_len())).unwrap_or_default()
    }

    /// The text of an absolute line, on screen or in the history, and whether it wraps into the next.
    /// Only a line that wraps keeps its trailing blanks. `None` if the line has left the history.
    pub fn line(&self, line: u64) -> Option<(String, bool)> {
        let Some(row) = line.checked_sub(self.top()) else { return self.terminal.history.get(line) };
        let line = self.terminal.page.lines.get(usize::try_from(row).ok()?)?;
        Some((line.text(line.joinable_len(self.terminal.cols)), line.is_wrapped()))
    }

    /// The latest mark of a kind. Marks follow their text when a resize reflows it.
    pub fn mark(&self, kind: MarkKind) -> Option<Mark> {
        self.terminal.latest(kind)
    }

    /// The serial of the latest mark of a kind, or 0.
    pub fn serial(&self, kind: MarkKind) -> u64 {
        self.terminal.serial(kind)
    }

    /// The serial of the latest mark of all, or 0.
    pub fn last_serial(&self) -> u64 {
        self.terminal.marks.last().map_or(0, |mark| mark.serial)
    }

    pub fn mark_after(&self, kind: MarkKind, serial: u64) -> Option<Mark> {
        self.mark(kind).filter(|mark| mark.serial > serial)
    }

    /// What came of the latest prompts of a shell that signs its marks, oldest first.
    pub fn commands(&self) -> impl DoubleEndedIterator<Item = &'a Command> + use<'a> {
        self.terminal.shell.commands.iter()
    }

    /// Whether that shell says that a command has begun and not ended.
    pub fn is_in_command(&self) -> bool {
        self.commands().next_back().is_some_and(|command| command.has_run && command.end.is_none())
    }

    /// The number of the latest prompt at which it has run a command.
    pub fn last_run(&self) -> Option<u64> {
        self.commands().rfind(|command| command.has_run).map(|command| command.prompt)
    }

    /// That shell's directory at its latest prompt.
    pub fn cwd(&self) -> Option<&'a str> {
        self.terminal.shell.cwd.as_deref()
    }

    /// The status in the latest [`MarkKind::Finished`], where marks are not signed.
    pub fn plain_status(&self) -> Option<i32> {
        self.terminal.shell.plain_status
    }

    /// Whether the alternate screen shows, and no shell has marked a prompt on it.
    pub fn is_full_screen(&self) -> bool {
        self.terminal.is_full_screen()
    }

    /// The visible rows, joined by newlines.
    pub fn text(&self) -> String {
        (0..self.size().rows).map(|row| self.row_text(row)).collect::<Vec<_>>().join("\n")
    }
}
