//! What each control character, escape and control sequence does. A huge count costs no more than one screenful.

use std::time::Instant;

use super::effects::{Effects, Relay};
use super::modes::Switches;
use super::queries::DEVICE_ATTRIBUTES;
use super::scan::Csi;
use super::terminal::Terminal;

const ENQ: u8 = 0x05;
const BACKSPACE: u8 = 0x08;
const SHIFT_OUT: u8 = 0x0e;
const SHIFT_IN: u8 = 0x0f;

impl Terminal {
    #[inline]
    pub fn control(&mut self, byte: u8) -> Relay {
        match byte {
            b'\r' => self.cursor.col = 0,
            b'\n'..b'\r' => {
                self.index();
                if self.switches.has(Switches::NEWLINE) {
                    self.cursor.col = 0;
                }
            }
            b'\t' => self.tab(1),
            BACKSPACE => self.cursor.col = self.col().saturating_sub(1),
            SHIFT_OUT | SHIFT_IN => self.shifted = byte == SHIFT_OUT,
            ENQ => return Relay::Nothing,
            _ => {}
        }
        Relay::Same
    }

    pub fn escape(&mut self, intermediate: u8, action: u8, effects: &mut Effects) -> Relay {
        match (intermediate, action) {
            (0, b'7') => self.save_cursor(),
            (0, b'8') => self.restore_cursor(),
            (0, b'=' | b'>') => self.switches.set(Switches::KEYPAD, action == b'='),
            (0, b'D') => self.index(),
            (0, b'E') => {
                self.index();
                self.cursor.col = 0;
            }
            (0, b'H') => self.set_tab_stop(true),
            (0, b'M') => self.reverse_index(),
            (0, b'c') => self.reset(),
            (b'(' | b')', _) => self.cursor.line_drawing[usize::from(intermediate == b')')] = action == b'0',
            (0, b'Z') => {
                effects.answer(DEVICE_ATTRIBUTES);
                return Relay::Nothing;
            }
            // The terminator of an overlong string, which was itself dropped.
            (0, b'\\') => return Relay::Nothing,
            _ => {}
        }
        Relay::Same
    }

    pub fn control_sequence(&mut self, csi: &Csi, now: Instant, effects: &mut Effects) -> Relay {
        match (csi.prefix, csi.intermediate, csi.action) {
            (0, 0, b'A'..=b'H' | b'`' | b'a' | b'd' | b'e' | b'f') => self.move_cursor(csi),
            (0, 0, b'@' | b'L' | b'M' | b'P' | b'S' | b'T' | b'X') => self.edit(csi.action, csi.count(0)),
            (0 | b'?', 0, b'J') => self.erase_in_screen(csi.param(0)),
            (0 | b'?', 0, b'K') => self.erase_in_line(csi.param(0)),
            (0 | b'?', 0, b'h' | b'l') => return self.set_modes(csi, now, effects),
            (0, 0, b'I') => self.tab(csi.count(0)),
            (0, 0, b'Z') => {
                let stop = (0..self.col()).rev().filter(|&col| self.tab_stops[col]).nth(csi.count(0) - 1);
                self.cursor.col = stop.unwrap_or(0);
            }
            (0, 0, b'b') => return self.repeat(csi.count(0).min(self.cols)),
            (0, 0, b'g') if csi.param(0) == 0 => self.set_tab_stop(false),
            (0, 0, b'g') if csi.param(0) == 3 => self.tab_stops.fill(false),
            (0, 0, b'r') => {
                let end = if csi.param(1) == 0 { self.rows } else { csi.count(1).min(self.rows) };
                if csi.count(0) < end {
                    self.region = csi.count(0) - 1..end;
                    self.move_to(0, 0);
                }
            }
            (0, 0, b's') => self.save_cursor(),
            (0, 0, b'u') => self.restore_cursor(),
            (0, 0, b't') if csi.param(0) == 22 => self.save_title(),
            (0, 0, b't') if csi.param(0) == 23 => self.restore_title(),
            (0, b' ', b'q') => self.cursor_shape = csi.param(0),
            (0, b'!', b'p') => self.soft_reset(),
            (b'>', 0, b'm') if matches!(csi.param(0), 0 | 4) => self.modify_other_keys = csi.param(1),
            (b'<' | b'=' | b'>', 0, b'u') => self.page.keyboard.apply(csi),
            _ => return self.query(csi, effects),
        }
        Relay::Same
    }

    fn move_cursor(&mut self, csi: &Csi) {
        let (row, col, count) = (self.cursor.row, self.col(), csi.count(0));
        // A margin stops a cursor that has not already passed it.
        let up = row.saturating_sub(count).max(if row >= self.region.start { self.region.start } else { 0 });
        let down = (row + count).min(if row < self.region.end { self.region.end } else { self.rows } - 1);
        let addressed = self.addressable().start + count - 1;
        let (row, col) = match csi.action {
            b'A' => (up, col),
            b'B' | b'e' => (down, col),
            b'C' | b'a' => (row, col + count),
            b'D' => (row, col.saturating_sub(count)),
            b'E' => (down, 0),
            b'F' => (up, 0),
            b'G' | b'`' => (row, count - 1),
            b'd' => (addressed, col),
            _ => (addressed, csi.count(1) - 1),
        };
        self.move_to(row, col);
    }

    fn edit(&mut self, action: u8, count: usize) {
        let (row, col, cols, pen) = (self.cursor.row, self.col(), self.cols, self.cursor.pen.eraser());
        let cells = col..(col + count).min(cols);
        self.cursor.col = col;
        match action {
            b'@' => self.line().insert_blanks(col, cells.len(), cols, pen),
            b'P' => self.line().delete(cells, cols, pen),
            b'X' => self.erase_cells(cells),
            b'S' => self.scroll_up(count),
            b'T' => self.insert_lines(self.region.start, count),
            _ if !self.region.contains(&row) => {}
            b'L' => {
                self.insert_lines(row, count);
                self.cursor.col = 0;
            }
            _ => {
                self.delete_lines(row, count);
                self.cursor.col = 0;
            }
        }
    }

    fn erase_in_line(&mut self, part: u16) {
        match part {
            0 => self.erase_cells(self.cursor.col..self.cols),
            1 => self.erase_cells(0..self.col() + 1),
            2 => self.erase_cells(0..self.cols),
            _ => {}
        }
    }

    fn erase_in_screen(&mut self, part: u16) {
        let row = self.cursor.row;
        match part {
            0 | 1 => {
                self.erase_in_line(part);
                self.erase_lines(if part == 0 { row + 1..self.rows } else { 0..row });
            }
            2 => self.clear_screen(),
            3 => self.history.clear(),
            _ => {}
        }
    }

    fn tab(&mut self, count: usize) {
        if self.cursor.col < self.cols {
            let stop = (self.cursor.col + 1..self.cols).filter(|&col| self.tab_stops[col]).nth(count - 1);
            self.cursor.col = stop.unwrap_or(self.cols - 1);
        }
    }

    fn set_tab_stop(&mut self, on: bool) {
        let col = self.col();
        self.tab_stops[col] = on;
    }

    /// Repeats the last printed character.
    /// Viewers get the character itself, because a viewer that joined at a repaint did not see it printed.
    fn repeat(&mut self, count: usize) -> Relay {
        let Some(character) = self.last_printed else { return Relay::Nothing };
        (0..count).for_each(|_| self.print(character));
        Relay::Instead(if count == 1 { character.into() } else { format!("{character}\x1b[{}b", count - 1) })
    }
}
