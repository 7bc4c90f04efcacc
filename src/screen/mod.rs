//! Bytes to a [`Frame`], and answers to the program's queries. Knows no one program.

mod keys;

use std::time::Instant;

pub use keys::{InputKind, Key, classify};

use crate::{Size, Status};

/// The terminal modes that decide how input is encoded or a screen is read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Modes {
    pub bracketed_paste: bool,
    pub alternate_screen: bool,
    pub application_cursor: bool,
    pub cursor_visible: bool,
    /// The kitty keyboard flags in force.
    pub kitty_keyboard: u8,
}

/// What one call of [`Screen::feed`] produced. The caller empties it.
#[derive(Default)]
pub struct Effects {
    /// The output for viewers: all of it but the queries that were answered here.
    pub output: Vec<u8>,
    /// Answers to the program's queries, in order. Capped; a whole answer is dropped, never part of one.
    pub answers: Vec<u8>,
    /// Whether bracketed paste was turned on, or a prompt was marked, after the last query in `answers`.
    pub prompted_after_query: bool,
    /// What the program reported of itself through OSC 7501, in order. Capped.
    pub statuses: Vec<Status>,
}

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
    /// Mode 2004 was set: a line editor began.
    PasteOn,
    /// Mode 2004 was reset: it ended.
    PasteOff,
    /// OSC 133;A or 133;P.
    Prompt,
    /// The same with `k=s` or `k=c`.
    ContinuationPrompt,
    /// OSC 133;B.
    Input,
    /// OSC 133;C.
    Command,
    /// OSC 133;D.
    Finished,
}

/// Where the cursor was when the program sent a sequence that structures a line session.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mark {
    pub kind: MarkKind,
    pub at: Position,
    /// Counts all marks, from 1, so that they can be ordered.
    pub serial: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Color {
    #[default]
    Default,
    Indexed(u8),
    Rgb(u8, u8, u8),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Style {
    pub fg: Color,
    pub bg: Color,
    pub bold: bool,
    pub dim: bool,
    pub italic: bool,
    pub inverse: bool,
}

/// One drawn character with its combining marks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cell {
    pub col: u16,
    /// Where its text starts in [`Row::text`].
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
    screen: &'a Screen,
}

impl Frame<'_> {
    pub fn size(&self) -> Size {
        todo!()
    }
    pub fn modes(&self) -> Modes {
        todo!()
    }
    pub fn title(&self) -> &str {
        todo!()
    }
    /// The cursor, shown or not. Its row on screen is `line - top()`.
    pub fn cursor(&self) -> Position {
        todo!()
    }
    /// The [`Position::line`] of the top row.
    pub fn top(&self) -> u64 {
        todo!()
    }
    pub fn row(&self, row: u16) -> Row {
        todo!()
    }
    /// A row's text with no trailing blanks: cheaper than [`row`](Self::row).
    pub fn row_text(&self, row: u16) -> String {
        todo!()
    }
    /// The text of an absolute line, on screen or in the history, and whether it wraps into the next.
    /// `None` if the history no longer has it.
    pub fn line(&self, line: u64) -> Option<(String, bool)> {
        todo!()
    }
    /// The latest mark of a kind. Marks follow their text when a resize reflows it.
    pub fn mark(&self, kind: MarkKind) -> Option<Mark> {
        todo!()
    }
    /// The visible rows, joined by newlines.
    pub fn text(&self) -> String {
        todo!()
    }
    pub fn is_blank(&self) -> bool {
        todo!()
    }
}

/// A terminal with no display.
pub struct Screen {}

impl Screen {
    /// `history` is how many rows that scroll off the main screen are kept, as text.
    pub fn new(size: Size, history: usize) -> Self {
        todo!()
    }
    /// Takes output, split anywhere. Queries are answered at once, inside a synchronized update too.
    pub fn feed(&mut self, bytes: &[u8], now: Instant, effects: &mut Effects) {
        todo!()
    }
    /// While a synchronized update is open, when it times out.
    pub fn update_deadline(&self) -> Option<Instant> {
        todo!()
    }
    /// `None` inside a synchronized update that has not timed out by `now`.
    pub fn frame(&self, now: Instant) -> Option<Frame<'_>> {
        todo!()
    }
    /// The screen as it stands, whole or not: for the last words of a program that has exited.
    pub fn last_frame(&self) -> Frame<'_> {
        todo!()
    }
    pub fn modes(&self) -> Modes {
        todo!()
    }
    pub fn resize(&mut self, size: Size) {
        todo!()
    }
    /// Bytes that bring any terminal of this size to this screen, cursor, pen and modes, such that the
    /// [`Effects::output`] of later feeds continues it with no gap or overlap.
    pub fn repaint(&self) -> Vec<u8> {
        todo!()
    }
}
