//! A frame's text and marks, by position.

use unicode_width::UnicodeWidthChar;

use super::{Frame, Mark, Position};

/// How many rows above the screen a prompt or a wrapped line is looked for.
const LOOK_BACK: u64 = 16;

pub fn cells(text: &str) -> usize {
    if text.is_ascii() { text.len() } else { text.chars().filter_map(UnicodeWidthChar::width).sum() }
}

/// Tabs and the padding before a wide character are drawn as blanks, so blanks are not compared.
pub fn ink(text: &str) -> String {
    text.split([' ', '\t', '\n']).collect()
}

/// Where the cell in column `col` starts in a row's text, after padding the text that far.
pub fn offset_of(row: &mut String, col: u16) -> usize {
    let mut at = 0;
    for (offset, character) in row.char_indices() {
        let width = character.width().unwrap_or(1);
        if width > 0 && at >= usize::from(col) {
            return offset;
        }
        at += width;
    }
    row.extend(std::iter::repeat_n(' ', usize::from(col).saturating_sub(at)));
    row.len()
}

pub fn row_start(line: u64) -> Position {
    Position { line, col: 0 }
}

pub fn text_of(frame: Frame<'_>, line: u64) -> String {
    frame.line(line).unwrap_or_default().0
}

/// Whether the row above `line` is full, and ends in the mark with which an editor breaks a row.
pub fn follows_mark(frame: Frame<'_>, line: u64, wrap_mark: Option<char>) -> bool {
    let above = line.checked_sub(1).map(|above| text_of(frame, above)).unwrap_or_default();
    wrap_mark.is_some_and(|mark| above.ends_with(mark)) && cells(&above) + 1 >= frame.size().cols.into()
}

/// The start of the line that `at` is on, through the terminal's wraps.
pub fn line_start(frame: Frame<'_>, at: Position) -> Position {
    let highest = frame.top().min(at.line).saturating_sub(LOOK_BACK);
    let mut line = at.line;
    while line > highest && frame.line(line - 1).is_some_and(|(_, wraps)| wraps) {
        line -= 1;
    }
    row_start(line)
}

/// The first row after the line that `line` is a row of.
pub fn next_line(frame: Frame<'_>, mut line: u64) -> u64 {
    while frame.line(line).is_some_and(|(_, wraps)| wraps) {
        line += 1;
    }
    line + 1
}

/// The text from one position up to another. Rows that are gone are left out.
pub fn between(frame: Frame<'_>, from: Position, to: Position) -> String {
    let mut text = String::new();
    for line in from.line..=to.line {
        let Some((mut row, wraps)) = frame.line(line) else { continue };
        let start = if line == from.line { offset_of(&mut row, from.col) } else { 0 };
        let end = if line == to.line { offset_of(&mut row, to.col) } else { row.len() };
        let part = row.get(start..end).unwrap_or_default();
        if line == to.line || wraps {
            text.push_str(part);
        } else {
            text.push_str(part.trim_end_matches(' '));
            text.push('\n');
        }
    }
    text
}

/// As `between`, and whether its start has left the history.
pub fn kept_between(frame: Frame<'_>, from: Position, to: Position) -> (String, bool) {
    let kept = (from.line..frame.top().min(to.line + 1)).rev().take_while(|&line| frame.line(line).is_some());
    let oldest = kept.last().unwrap_or(frame.top().max(from.line));
    (between(frame, row_start(oldest).max(from), to), oldest > from.line)
}

/// Where `text` ends if it is printed at `from`.
pub fn after(frame: Frame<'_>, from: Position, text: &str) -> Position {
    let cols = frame.size().cols;
    text.chars().fold(from, |at, character| {
        let width = character.width().unwrap_or(0) as u16;
        let at = if at.col + width > cols { row_start(at.line + 1) } else { at };
        Position { col: at.col + width, ..at }
    })
}

/// The text of the row that `at` is on, from there.
pub fn rest_of_row(frame: Frame<'_>, at: Position) -> String {
    between(frame, at, Position { col: frame.size().cols, ..at })
}

/// The text of the line that `at` is on, up to there.
pub fn text_before(frame: Frame<'_>, at: Position) -> String {
    between(frame, line_start(frame, at), at)
}

/// A position that follows a resize for as long as the mark that gave it is the latest of its kind.
#[derive(Clone, Copy)]
pub enum Spot {
    Marked(Mark),
    Fixed(Position),
}

impl Spot {
    pub fn at(self, frame: Frame<'_>) -> Position {
        match self {
            Self::Marked(mark) => frame.mark(mark.kind).filter(|now| now.serial == mark.serial).unwrap_or(mark).at,
            Self::Fixed(at) => at,
        }
    }

    /// Remembers where a resize has put the mark, for when a later one has replaced it.
    pub fn catch_up(&mut self, frame: Frame<'_>) {
        let at = self.at(frame);
        if let Self::Marked(mark) = self {
            mark.at = at;
        }
    }
}

pub fn below_cursor(frame: Frame<'_>) -> impl Iterator<Item = String> {
    (frame.cursor().line + 1..frame.top() + u64::from(frame.size().rows)).map(move |line| text_of(frame, line))
}
