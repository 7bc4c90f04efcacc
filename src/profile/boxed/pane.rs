//! The columns of a frame that the program's main pane takes.

use std::ops::Range;

use super::spec::ComposerSpec;
use crate::profile::Pattern;
use crate::screen::{Cell, Color, Frame, Row};

const SCROLL_BAR: [char; 3] = ['█', '▄', '▀'];

#[derive(Clone)]
pub struct Pane<'a> {
    pub frame: Frame<'a>,
    pub cols: Range<u16>,
    /// What is no text in the last column.
    last_column: Vec<char>,
}

impl<'a> Pane<'a> {
    pub fn whole(frame: Frame<'a>) -> Self {
        Self::new(frame, 0..frame.size().cols)
    }

    pub fn new(frame: Frame<'a>, cols: Range<u16>) -> Self {
        Self { frame, cols, last_column: Vec::new() }
    }

    /// The columns in which `edge` matches the row `index`.
    pub fn matching(frame: Frame<'a>, index: u16, edge: &Pattern) -> Option<Self> {
        let edge = edge.find(&frame.row_text(index))?.range();
        let row = frame.row(index);
        let [start, end] = [edge.start, edge.end].map(|offset| u16::try_from(col_at(&row, offset)).ok());
        Some(Self::new(frame, start?..end?))
    }

    pub fn without_last_column(self, spec: &ComposerSpec) -> Self {
        let bar = SCROLL_BAR.into_iter().filter(|_| spec.scroll_bar);
        Self { last_column: bar.chain(spec.last_column.chars()).collect(), ..self }
    }

    /// The columns left of those in which `side` matches one of the top rows.
    pub fn beside(&self, side: &Pattern) -> Self {
        let mut top_rows = (0..self.height().min(2)).filter(|_| side.is_set());
        let side = top_rows.find_map(|index| Self::matching(self.frame, index, side));
        let end = side.map_or(self.cols.end, |side| side.cols.start.clamp(self.cols.start, self.cols.end));
        Self { cols: self.cols.start..end, ..self.clone() }
    }

    /// Whether a row's text reaches the pane's last column.
    pub fn is_full(&self, index: u16) -> bool {
        let row = self.row(index);
        col_at(&row, row.text.trim_end_matches(' ').len()) >= usize::from(self.cols.end)
    }

    pub fn height(&self) -> u16 {
        self.frame.size().rows
    }

    fn is_whole(&self) -> bool {
        self.cols == (0..self.frame.size().cols)
    }

    fn may_end_in_scroll_bar(&self, text: &str) -> bool {
        text.ends_with(self.last_column.as_slice())
    }

    /// The part of a row that lies in the pane. Cells keep their screen columns.
    pub fn row(&self, index: u16) -> Row {
        let mut row = self.frame.row(index);
        if !self.is_whole() {
            let (start, end) = (offset_at(&row, self.cols.start), offset_at(&row, self.cols.end));
            row.text = row.text[start..end].to_owned();
            row.cells.retain(|cell| self.cols.contains(&cell.col));
            row.cells.iter_mut().for_each(|cell| cell.offset -= start);
        }
        if self.may_end_in_scroll_bar(&row.text)
            && let Some(bar) = row.cells.pop_if(|last| last.col + 1 == self.cols.end)
        {
            row.text.truncate(bar.offset);
        }
        row
    }

    /// A row with no trailing blanks.
    pub fn text(&self, index: u16) -> String {
        let whole =
            self.is_whole().then(|| self.frame.row_text(index)).filter(|text| !self.may_end_in_scroll_bar(text));
        let mut text = whole.unwrap_or_else(|| self.row(index).text);
        text.truncate(text.trim_end_matches(' ').len());
        text
    }

    /// Whether the terminal wrapped the row above into this one.
    pub fn is_spill(&self, index: u16) -> bool {
        index > 0 && self.frame.line(self.frame.top() + u64::from(index) - 1).is_some_and(|(_, wrapped)| wrapped)
    }

    /// A row, joined with the rows that the terminal wrapped it into.
    pub fn row_with_spill(&self, index: u16) -> Row {
        let mut row = self.row(index);
        for (next, count) in (index + 1..self.height()).take_while(|&next| self.is_spill(next)).zip(1..) {
            let (spill, shift, length) = (self.row(next), self.cols.end.saturating_mul(count), row.text.len());
            let moved =
                |cell: &Cell| Cell { col: cell.col.saturating_add(shift), offset: cell.offset + length, ..*cell };
            row.cells.extend(spill.cells.iter().map(moved));
            row.text.push_str(&spill.text);
        }
        row
    }

    pub fn joined(&self, rows: Range<u16>) -> String {
        rows.map(|index| self.text(index)).collect::<Vec<_>>().join("\n")
    }
}

/// Where the text of the first cell at or after a column starts.
pub fn offset_at(row: &Row, col: u16) -> usize {
    row.cells.iter().find(|cell| cell.col >= col).map_or(row.text.len(), |cell| cell.offset)
}

/// The column of a place in a row's text, or in the blanks after it.
pub fn col_at(row: &Row, offset: usize) -> usize {
    if let Some(cell) = cell_at(row, offset) {
        return cell.col.into();
    }
    let end = row.cells.last().map_or(0, |cell| usize::from(cell.col) + 1 + usize::from(cell.wide));
    end + offset.saturating_sub(row.text.len())
}

pub fn cell_at(row: &Row, offset: usize) -> Option<&Cell> {
    row.cells.iter().find(|cell| cell.offset >= offset)
}

/// The cells that are not blank, from the offset `from` in the row's text on.
pub fn visible_cells(row: &Row, from: usize) -> impl Iterator<Item = &Cell> {
    row.cells.iter().filter(move |cell| cell.offset >= from && !row.text[cell.offset..].starts_with([' ', '\u{a0}']))
}

pub fn background(row: &Row, col: u16) -> Color {
    row.cells.iter().find(|cell| cell.col >= col).map_or(Color::Default, |cell| cell.style.bg)
}
