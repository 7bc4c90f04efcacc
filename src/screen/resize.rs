//! A change of size: the main screen's text is reflowed, and the alternate screen is cropped.

use std::collections::VecDeque;

use super::Position;
use super::line::{Line, Wrap};
use super::terminal::{Page, Terminal, dimensions, is_default_tab_stop};
use crate::Size;

/// A row and a column.
type RowCol = (usize, usize);

impl Terminal {
    pub fn resize(&mut self, size: Size) {
        let (cols, rows) = dimensions(size);
        if (cols, rows) == (self.cols, self.rows) {
            return;
        }
        self.reflow_main(cols, rows);
        if self.hidden_main.is_some() {
            let lost = (self.cursor.row + 1).saturating_sub(rows);
            self.page.lines.drain(..lost);
            self.page.lines.iter_mut().for_each(|line| line.cut(cols.min(self.cols)));
            self.cursor.row -= lost;
            self.cursor.col = self.col().min(cols - 1);
        }
        for page in std::iter::once(&mut self.page).chain(&mut self.hidden_main) {
            page.fit(cols, rows);
        }
        self.tab_stops.truncate(cols);
        self.tab_stops.extend((self.cols..cols).map(is_default_tab_stop));
        (self.cols, self.rows, self.region) = (cols, rows, 0..rows);
    }

    fn reflow_main(&mut self, cols: usize, rows: usize) {
        let shown = self.hidden_main.is_none();
        let main = self.hidden_main.as_mut().unwrap_or(&mut self.page);
        let cursor = if shown { self.cursor } else { main.saved };
        let top = self.history.end();
        let spans = self.shell.commands.iter_mut().flat_map(|command| command.start.iter_mut().chain(&mut command.end));
        let marks = self.marks.iter_mut().map(|mark| &mut mark.at).chain(spans);
        let marks: Vec<&mut Position> = marks.filter(|at| at.line >= top).collect();
        let mut places = vec![(cursor.row, cursor.col), (main.saved.row, main.saved.col)];
        places.extend(marks.iter().map(|at| ((at.line - top) as usize, at.col.into())));

        let used = main.lines.iter().rposition(|line| line.text_len() > 0).unwrap_or(0).max(cursor.row) + 1;
        main.lines.truncate(used);
        if cols != self.cols {
            main.lines = reflow(&main.lines, self.cols, cols, &mut places);
        }
        let lost = main.lines.len().saturating_sub(rows).min(places[0].0);
        main.lines.drain(..lost).for_each(|line| self.history.push(&line, cols));

        (main.saved.row, main.saved.col) = (places[1].0.saturating_sub(lost), places[1].1);
        if shown {
            (self.cursor.row, self.cursor.col) = (places[0].0 - lost, places[0].1);
        }
        for (at, &(row, col)) in marks.into_iter().zip(&places[2..]) {
            *at = Position { line: top + row as u64, col: col as u16 };
        }
    }
}

impl Page {
    fn fit(&mut self, cols: usize, rows: usize) {
        self.lines.resize_with(rows, || Line::new(cols));
        self.lines[rows - 1].wrap = Wrap::None;
        self.saved.row = self.saved.row.min(rows - 1);
        self.saved.col = self.saved.col.min(cols - 1);
    }
}

/// Wraps the lines at a new width, and moves each place with its cell. The first place is the cursor.
fn reflow(old: &VecDeque<Line>, old_cols: usize, cols: usize, places: &mut [RowCol]) -> VecDeque<Line> {
    let old_places = places.to_vec();
    let mut lines = VecDeque::new();
    let (mut line, mut col) = (Line::new(cols), 0);
    for (row, source) in old.iter().enumerate() {
        let mut len = source.joinable_len(old_cols);
        if !source.is_wrapped() {
            // Blanks before the cursor were typed, so they wrap like text.
            // Coloured blanks after the text are kept only as far as they fit.
            len = len.max(if old_places[0].0 == row { old_places[0].1 } else { 0 });
        }
        let mut follow = |cells: std::ops::Range<usize>, to: RowCol| {
            for (place, from) in places.iter_mut().zip(&old_places) {
                if from.0 == row && cells.contains(&from.1) {
                    *place = (to.0, (to.1 + from.1 - cells.start).min(cols.max(to.1 + 1) - 1));
                }
            }
        };
        for from in (0..len).filter(|&from| source.width(from) > 0) {
            let width = source.width(from);
            if col + width > cols {
                line.wrap = if col < cols { Wrap::Padded } else { Wrap::Full };
                lines.push_back(std::mem::replace(&mut line, Line::new(cols)));
                col = 0;
            }
            line.copy(col, source, from);
            follow(from..from + width, (lines.len(), col));
            col += width;
        }
        follow(len..usize::MAX, (lines.len(), col));
        if !source.is_wrapped() || row + 1 == old.len() {
            let painted = source.painted_len(old_cols, source.rest);
            (col..cols).zip(len..painted).for_each(|(col, from)| line.copy(col, source, from));
            line.rest = source.rest;
            lines.push_back(std::mem::replace(&mut line, Line::new(cols)));
            col = 0;
        }
    }
    for (place, from) in places.iter_mut().zip(&old_places).filter(|(_, from)| from.0 >= old.len()) {
        *place = (from.0 - old.len() + lines.len(), from.1.min(cols - 1));
    }
    // A wrap is pending only at the end of a line.
    if places[0].1 == cols && lines[places[0].0].is_wrapped() {
        places[0] = (places[0].0 + 1, 0);
    }
    lines
}
