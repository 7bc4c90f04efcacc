//! The terminal's state as the output that would produce it.

use unicode_width::UnicodeWidthChar;

use super::cluster;
use super::line::{Line, Wrap};
use super::modes::{SWITCHES, Switches};
use super::pen::Pen;
use super::terminal::{Cursor, Page, Terminal, is_default_tab_stop};

impl Terminal {
    pub fn repaint(&self) -> String {
        let mut painter = Painter { out: String::from("\x1bc"), pen: Pen::PLAIN, cols: self.cols, clusters: false };
        painter.set_clusters(self.switches.has(Switches::CLUSTERS));
        if let Some(main) = &self.hidden_main {
            painter.page(main);
            painter.out += "\x1b[?1049h";
            painter.charsets([false; 2]);
            painter.set_pen(Pen::PLAIN);
            painter.out += "\x1b[2J";
        }
        painter.page(&self.page);
        painter.charsets([false; 2]);
        painter.tab_stops(&self.tab_stops);
        if self.region.len() < self.rows {
            painter.out += &format!("\x1b[{};{}r", self.region.start + 1, self.region.end);
        }
        // Origin mode is set before the cursor is placed, since setting it moves the cursor. The other modes are set
        // afterwards, since they would disturb the drawing of a pending wrap.
        painter.switches(self.switches, Switches::ORIGIN);
        let row = self.cursor.row.saturating_sub(self.addressable().start);
        if self.cursor.col == self.cols {
            let line = &self.page.lines[self.cursor.row];
            let col = line.start_of(self.cols - 1);
            painter.move_to(row, col);
            painter.cell(line, col);
        } else {
            painter.move_to(row, self.cursor.col);
        }
        painter.set_clusters(self.switches.has(Switches::CLUSTERS));
        painter.switches(self.switches, !(Switches::ORIGIN | Switches::CLUSTERS));
        painter.set_pen(self.cursor.pen);
        painter.charsets(self.cursor.line_drawing);
        painter.out + &self.settings()
    }

    fn settings(&self) -> String {
        let mut out: String = self.saved_titles.iter().map(|title| format!("\x1b]2;{title}\x07\x1b[22;0t")).collect();
        out += &format!("\x1b]2;{}\x07\x1b[{} q", self.title, self.cursor_shape);
        if self.modify_other_keys != 0 {
            out += &format!("\x1b[>4;{}m", self.modify_other_keys);
        }
        if self.shifted {
            out += "\x0e";
        }
        if self.update_opened.is_some() {
            out += "\x1b[?2026h";
        }
        out
    }
}

struct Painter {
    out: String,
    pen: Pen,
    cols: usize,
    /// Whether mode 2027 is on at the end of `out`.
    clusters: bool,
}

impl Painter {
    fn set_pen(&mut self, pen: Pen) {
        if std::mem::replace(&mut self.pen, pen) != pen {
            self.out += &pen.sgr();
        }
    }

    fn set_clusters(&mut self, on: bool) {
        if std::mem::replace(&mut self.clusters, on) != on {
            self.out += if on { "\x1b[?2027h" } else { "\x1b[?2027l" };
        }
    }

    fn move_to(&mut self, row: usize, col: usize) {
        self.out += &format!("\x1b[{};{}H", row + 1, col + 1);
    }

    /// A cell may have been printed with mode 2027 on, off, or each for a part. The mode is switched wherever it would
    /// give another cell.
    fn cell(&mut self, line: &Line, col: usize) {
        self.set_pen(line.pen(col));
        let mut buffer = [0; 4];
        let text = line.cell_text(col, &mut buffer);
        let Some(first) = text.chars().next() else { return };
        self.start_cell(line, col, first);
        for (at, next) in text.char_indices().skip(1) {
            if next.width() != Some(0) {
                self.set_clusters(true);
            } else if first.width() == Some(1) && cluster::widens(&text[..at], next) {
                self.set_clusters(line.width(col) == 2);
            }
            self.out.push(next);
        }
    }

    fn start_cell(&mut self, line: &Line, col: usize, first: char) {
        if self.clusters && line.joined_by(col, first).is_some() {
            self.set_clusters(false);
        }
        self.out.push(first);
    }

    fn charsets(&mut self, line_drawing: [bool; 2]) {
        let [g0, g1] = line_drawing.map(|on| if on { '0' } else { 'B' });
        self.out += &format!("\x1b({g0}\x1b){g1}");
    }

    /// Draws on a blank screen, and ends at the page's saved cursor.
    fn page(&mut self, page: &Page) {
        for (row, line) in page.lines.iter().enumerate() {
            self.line(row, line);
        }
        let Cursor { row, col, pen, line_drawing } = page.saved;
        self.move_to(row, col);
        self.set_pen(pen);
        self.charsets(line_drawing);
        self.out += "\x1b7";
        for (depth, flags) in page.keyboard.saved.iter().chain([&page.keyboard.flags]).enumerate() {
            if depth > 0 || *flags != 0 {
                self.out += &format!("\x1b[{}{flags}u", if depth == 0 { '=' } else { '>' });
            }
        }
    }

    fn line(&mut self, row: usize, line: &Line) {
        let rest = line.pen(self.cols - 1).eraser();
        let len = if line.is_wrapped() { line.joinable_len(self.cols) } else { line.painted_len(self.cols, rest) };
        if len == 0 && rest == Pen::PLAIN {
            return;
        }
        self.move_to(row, 0);
        (0..len).for_each(|col| self.cell(line, col));
        if line.is_wrapped() {
            // Only printing past the edge makes a terminal wrap.
            // The character that lands on the next row is then erased.
            self.set_pen(line.pen(self.cols - 1));
            self.start_cell(line, len, if line.wrap == Wrap::Padded { '\u{3000}' } else { ' ' });
            self.set_pen(Pen::PLAIN);
            self.out += "\r\x1b[2X";
        } else if len < self.cols && rest != Pen::PLAIN {
            self.set_pen(rest);
            self.out += "\x1b[K";
        }
    }

    fn tab_stops(&mut self, stops: &[bool]) {
        if stops.iter().enumerate().any(|(col, &stop)| stop != is_default_tab_stop(col)) {
            self.out += "\x1b[3g";
            self.out.extend((0..stops.len()).filter(|&col| stops[col]).map(|col| format!("\x1b[{}G\x1bH", col + 1)));
        }
    }

    /// Sets those of the `chosen` switches that differ from a new terminal's.
    fn switches(&mut self, switches: Switches, chosen: u32) {
        for (index, (prefix, number)) in SWITCHES.iter().enumerate() {
            let bit = 1 << index & chosen;
            match switches.has(bit) {
                on if on == Switches::default().has(bit) => {}
                _ if bit == Switches::KEYPAD => self.out += "\x1b=",
                on => self.out += &format!("\x1b[{prefix}{number}{}", if on { 'h' } else { 'l' }),
            }
        }
    }
}
