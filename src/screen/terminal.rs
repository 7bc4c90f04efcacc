//! The state of the terminal, and printing and scrolling in it.

use std::collections::VecDeque;
use std::ops::Range;
use std::time::Instant;

use unicode_width::UnicodeWidthChar;

use super::history::History;
use super::late_text::LateText;
use super::line::{Line, Wrap};
use super::marks::Shell;
use super::modes::{Keyboard, Switches};
use super::pen::Pen;
use super::{Mark, MarkKind, Position, cluster};
use crate::Size;

/// What `_` to `~` draw in the line-drawing character set.
const LINE_DRAWING: [char; 32] = [
    ' ', '◆', '▒', '␉', '␌', '␍', '␊', '°', '±', '␤', '␋', '┘', '┐', '┌', '└', '┼', '⎺', '⎻', '─', '⎼', '⎽', '├', '┤',
    '┴', '┬', '│', '≤', '≥', 'π', '≠', '£', '·',
];

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Cursor {
    pub row: usize,
    /// Equal to the width while a wrap is pending.
    pub col: usize,
    pub pen: Pen,
    /// Whether G0 and G1 are the line-drawing set.
    pub line_drawing: [bool; 2],
}

/// What the main and the alternate screen each have of their own.
#[derive(Default)]
pub(super) struct Page {
    pub lines: VecDeque<Line>,
    pub saved: Cursor,
    pub keyboard: Keyboard,
    /// Whether a shell has marked a prompt on it. On the alternate screen, a killed program has left the shell there.
    pub has_prompted: bool,
}

impl Page {
    pub fn new(cols: usize, rows: usize) -> Self {
        Self { lines: (0..rows).map(|_| Line::new(cols)).collect(), ..Self::default() }
    }
}

#[derive(Default)]
pub(super) struct Terminal {
    pub cols: usize,
    pub rows: usize,
    /// The screen that shows.
    pub page: Page,
    /// The main screen, while the alternate one shows.
    pub hidden_main: Option<Page>,
    pub cursor: Cursor,
    /// Whether G1 is in use.
    pub shifted: bool,
    /// The rows that scroll.
    pub region: Range<usize>,
    pub tab_stops: Vec<bool>,
    pub switches: Switches,
    pub ignores_cluster_mode: bool,
    /// Whether an emoji takes two cells with that mode off too.
    pub joins_emoji: bool,
    pub cursor_shape: u16,
    pub modify_other_keys: u16,
    pub update_opened: Option<Instant>,
    pub late_text: Option<LateText>,
    pub title: String,
    pub saved_titles: Vec<String>,
    pub history: History,
    /// The latest mark of each kind, oldest first.
    pub marks: Vec<Mark>,
    pub shell: Shell,
    pub last_printed: Option<char>,
}

pub(super) fn dimensions(size: Size) -> (usize, usize) {
    (size.cols.max(Size::MIN.cols).into(), size.rows.max(Size::MIN.rows).into())
}

pub(super) fn is_default_tab_stop(col: usize) -> bool {
    col.is_multiple_of(8)
}

impl Terminal {
    pub fn new(size: Size, history: usize) -> Self {
        let (cols, rows) = dimensions(size);
        Self::starting(cols, rows, Page::new(cols, rows).lines, History::new(history))
    }

    fn starting(cols: usize, rows: usize, lines: VecDeque<Line>, history: History) -> Self {
        let tab_stops = (0..cols).map(is_default_tab_stop).collect();
        let page = Page { lines, ..Page::default() };
        Self { cols, rows, page, region: 0..rows, tab_stops, history, ..Self::default() }
    }

    pub fn reset(&mut self) {
        if let Some(main) = self.hidden_main.take() {
            self.page = main;
        }
        self.cursor = Cursor::default();
        self.clear_screen();
        if self.modes().bracketed_paste {
            self.mark(MarkKind::PasteOff);
        }
        let old = std::mem::take(self);
        *self = Self {
            marks: old.marks,
            shell: old.shell,
            ignores_cluster_mode: old.ignores_cluster_mode,
            joins_emoji: old.joins_emoji,
            late_text: old.late_text,
            ..Self::starting(old.cols, old.rows, old.page.lines, old.history)
        };
    }

    pub fn position(&self) -> Position {
        Position { line: self.history.end() + self.cursor.row as u64, col: self.cursor.col as u16 }
    }

    pub fn line(&mut self) -> &mut Line {
        &mut self.page.lines[self.cursor.row]
    }

    /// The cursor's column. While a wrap is pending, that is the last column.
    pub fn col(&self) -> usize {
        self.cursor.col.min(self.cols - 1)
    }

    /// The rows that the cursor can be addressed to.
    pub fn addressable(&self) -> Range<usize> {
        if self.switches.has(Switches::ORIGIN) { self.region.clone() } else { 0..self.rows }
    }

    pub fn move_to(&mut self, row: usize, col: usize) {
        let rows = self.addressable();
        self.cursor.row = row.clamp(rows.start, rows.end - 1);
        self.cursor.col = col.min(self.cols - 1);
    }

    pub fn save_cursor(&mut self) {
        self.page.saved = Cursor { col: self.col(), ..self.cursor };
    }

    pub fn restore_cursor(&mut self) {
        self.cursor = self.page.saved;
        self.move_to(self.cursor.row, self.cursor.col);
    }

    fn draws_lines(&self) -> bool {
        self.cursor.line_drawing[usize::from(self.shifted)]
    }

    #[inline]
    pub fn print_ascii(&mut self, mut text: &[u8]) {
        if self.draws_lines() || self.switches.has(Switches::INSERT) {
            return text.iter().for_each(|&byte| self.print(byte.into()));
        }
        self.last_printed = text.last().map(|&byte| byte.into());
        while !text.is_empty() {
            if self.cursor.col == self.cols {
                self.wrap(Wrap::Full);
            }
            let Cursor { col, pen, .. } = self.cursor;
            let (fitting, rest) = text.split_at(text.len().min(self.cols - col));
            self.line().write_ascii(col, fitting, pen);
            self.advance(fitting.len());
            text = rest;
        }
    }

    pub fn print(&mut self, character: char) {
        let Some(width) = character.width().map(|width| width.min(2)) else { return };
        if width > 0 {
            self.last_printed = Some(character);
        }
        if (self.switches.has(Switches::CLUSTERS) || self.joins_emoji && cluster::is_of_an_emoji(character))
            && let Some(col) = self.page.lines[self.cursor.row].joined_by(self.cursor.col, character)
        {
            return self.extend_cluster(col, character);
        }
        if width == 0 {
            if let Some(col) = self.cursor.col.checked_sub(1) {
                self.line().combine(col, character);
            }
            return;
        }
        let character = match character {
            '_'..='~' if self.draws_lines() => LINE_DRAWING[character as usize - '_' as usize],
            _ => character,
        };
        if width == 2 && !self.can_print_wide(self.cursor.col) {
            return;
        }
        self.make_room(width);
        let Cursor { col, pen, .. } = self.cursor;
        self.line().write(col, character, width, pen);
        self.advance(width);
    }

    /// Adds to the cluster at `col`, which ends at the cursor. One that becomes wide is printed again in its own pen,
    /// so that it wraps and inserts as a wide character does.
    fn extend_cluster(&mut self, col: usize, character: char) {
        let (line, mut buffer) = (&self.page.lines[self.cursor.row], [0; 4]);
        let text = line.cell_text(col, &mut buffer);
        if line.width(col) == 2 || !cluster::widens(text, character) {
            return self.line().combine(col, character);
        }
        if !self.can_print_wide(col) {
            return;
        }
        let (text, pen, cols) = (format!("{text}{character}"), line.pen(col), self.cols);
        self.cursor.col = col;
        if col + 2 > cols {
            self.make_room(2);
        } else if self.switches.has(Switches::INSERT) {
            self.line().insert_blanks(col + 1, 1, cols, pen);
        }
        let col = self.cursor.col;
        self.line().write_wide_cluster(col, text, pen);
        self.advance(2);
    }

    fn can_print_wide(&self, col: usize) -> bool {
        col + 2 <= self.cols || self.switches.has(Switches::AUTOWRAP)
    }

    /// Wraps unless `width` cells fit at the cursor, and in insert mode pushes the rest of the row aside.
    #[inline]
    fn make_room(&mut self, width: usize) {
        let (cols, Cursor { col, pen, .. }) = (self.cols, self.cursor);
        if col + width > cols {
            if col < cols {
                self.line().write(col, ' ', 1, pen);
            }
            self.wrap(if col < cols { Wrap::Padded } else { Wrap::Full });
        }
        if self.switches.has(Switches::INSERT) {
            let col = self.cursor.col;
            self.line().insert_blanks(col, width, cols, pen);
        }
    }

    #[inline]
    fn advance(&mut self, cells: usize) {
        self.cursor.col += cells;
        if self.cursor.col == self.cols {
            self.line().wrap = Wrap::None;
        }
    }

    fn wrap(&mut self, wrap: Wrap) {
        if !self.switches.has(Switches::AUTOWRAP) {
            self.cursor.col = self.col();
            return;
        }
        // When the bottom row lies below the scroll region, there is no next row to wrap into.
        let has_next = self.cursor.row + 1 < self.rows || self.region.end == self.rows;
        self.line().wrap = if has_next { wrap } else { Wrap::None };
        self.cursor.col = 0;
        self.index();
    }

    pub fn index(&mut self) {
        self.cursor.col = self.col();
        if self.cursor.row + 1 == self.region.end {
            self.scroll_up(1);
        } else if self.cursor.row + 1 < self.rows {
            self.cursor.row += 1;
        }
    }

    pub fn reverse_index(&mut self) {
        self.cursor.col = self.col();
        if self.cursor.row == self.region.start {
            self.insert_lines(self.region.start, 1);
        } else {
            self.cursor.row = self.cursor.row.saturating_sub(1);
        }
    }

    pub fn scroll_up(&mut self, count: usize) {
        if self.region.start == 0 {
            self.push_to_history(count.min(self.region.end));
        }
        self.delete_lines(self.region.start, count);
    }

    /// Whether the alternate screen shows, and is no shell's.
    pub fn is_full_screen(&self) -> bool {
        self.hidden_main.is_some() && !self.page.has_prompted
    }

    /// Copies the top rows to the history, unless they are a full-screen program's.
    fn push_to_history(&mut self, rows: usize) {
        if !self.is_full_screen() {
            (0..rows).for_each(|row| self.history.push(&self.page.lines[row], self.cols));
        }
    }

    /// Pulls up the part of the scroll region that lies below `row`.
    pub fn delete_lines(&mut self, row: usize, count: usize) {
        let rows = row..self.region.end;
        let count = count.min(rows.len());
        self.erase_lines(row..row + count);
        if rows.len() == self.rows {
            self.page.lines.rotate_left(count);
        } else {
            self.page.lines.make_contiguous()[rows].rotate_left(count);
        }
    }

    pub fn insert_lines(&mut self, row: usize, count: usize) {
        let rows = row..self.region.end;
        let count = count.min(rows.len());
        self.page.lines.make_contiguous()[rows].rotate_right(count);
        self.erase_lines(row..row + count);
        self.page.lines[self.region.end - 1].wrap = Wrap::None;
    }

    pub fn erase_lines(&mut self, rows: Range<usize>) {
        let pen = self.cursor.pen.eraser();
        rows.for_each(|row| self.page.lines[row].clear(pen));
    }

    pub fn erase_cells(&mut self, cells: Range<usize>) {
        let (cols, pen) = (self.cols, self.cursor.pen.eraser());
        self.line().erase(cells, cols, pen);
    }

    pub fn clear_screen(&mut self) {
        self.push_to_history(self.page.lines.iter().rposition(|line| line.text_len() > 0).map_or(0, |last| last + 1));
        self.erase_lines(0..self.rows);
    }
}
