//! Draws a prompt and its line as an editor does: with relative moves, and only from the first cell that has changed.

use unicode_width::UnicodeWidthChar;

use super::Output;

/// A row, counted from the prompt's, and a column.
pub type Place = (usize, usize);

#[derive(Clone, PartialEq)]
struct Glyph {
    at: Place,
    bytes: String,
    /// The character of the line that it shows.
    echo: Option<char>,
}

/// What an editor wants on screen.
#[derive(Default)]
pub struct Picture {
    glyphs: Vec<Glyph>,
    cols: usize,
    pub end: Place,
    pub caret: Place,
    /// How many rows have scrolled away.
    hidden: usize,
}

impl Picture {
    pub fn new(cols: usize) -> Self {
        Self { cols, ..Self::default() }
    }

    /// Bytes that take no room.
    pub fn raw(&mut self, bytes: &str) {
        self.glyphs.push(Glyph { at: self.end, bytes: bytes.into(), echo: None });
    }

    pub fn chrome(&mut self, text: &str, style: &str) {
        text.chars().for_each(|character| self.put(character, style, false));
    }

    pub fn put(&mut self, character: char, style: &str, is_input: bool) {
        let width = character.width().unwrap();
        if self.end.1 + width > self.cols {
            self.put(' ', "", false);
        }
        let mut bytes = if style.is_empty() { character.into() } else { format!("\x1b[{style}m{character}\x1b[m") };
        let at = self.end;
        self.end.1 += width;
        if self.end.1 == self.cols {
            // The terminal wraps only when more is printed.
            bytes += " \r";
            self.end = (at.0 + 1, 0);
        }
        self.glyphs.push(Glyph { at, bytes, echo: is_input.then_some(character) });
    }

    pub fn new_row(&mut self) {
        self.raw("\x1b[K\r\n");
        self.end = (self.end.0 + 1, 0);
    }

    /// Keeps as many rows around the caret as the screen has. If upper rows go, `mark` stands for them.
    pub fn scroll(&mut self, rows: usize, mark: &str) {
        if self.end.0 < rows {
            return;
        }
        let mut first = (self.caret.0 + 1).saturating_sub(rows);
        let last = (first + rows - 1).min(self.end.0);
        let mut window = Self { hidden: first, ..Self::new(self.cols) };
        if first > 0 && !mark.is_empty() {
            window.chrome(mark, "");
            window.new_row();
            first += 1;
        }
        let top = window.end.0;
        let moved = |at: Place| (at.0 - first + top, at.1);
        let leaves = |glyph: &Glyph| glyph.at.0 == last && glyph.bytes.ends_with(['\r', '\n']);
        window.end = self.glyphs.iter().find(|glyph| leaves(glyph)).map_or(self.end, |glyph| glyph.at);
        let kept = self.glyphs.iter().filter(|glyph| (first..=last).contains(&glyph.at.0) && !leaves(glyph));
        window.glyphs.extend(kept.map(|glyph| Glyph { at: moved(glyph.at), ..glyph.clone() }));
        (window.end, window.caret) = (moved(window.end), moved(self.caret));
        *self = window;
    }
}

/// What an editor believes to be on screen. After a resize, or above the screen's top, it is wrong as a real one is.
#[derive(Default)]
pub struct Canvas {
    shown: Picture,
    cursor: Place,
}

impl Canvas {
    pub fn go(&mut self, to: Place, out: &mut Output) {
        let (from, mut moves) = (std::mem::replace(&mut self.cursor, to), String::new());
        if to.0 < from.0 {
            moves += &format!("\x1b[{}A", from.0 - to.0);
        }
        moves += &"\n".repeat(to.0.saturating_sub(from.0));
        if to.1 < from.1 {
            moves += &format!("\x1b[{}D", from.1 - to.1);
        } else if to.1 > from.1 {
            moves += &format!("\x1b[{}C", to.1 - from.1);
        }
        out.print(&moves);
    }

    pub fn leave(&mut self, out: &mut Output) {
        self.go(self.shown.end, out);
    }

    pub fn wipe(&mut self, out: &mut Output) {
        out.print("\r");
        self.cursor.1 = 0;
        self.go((0, 0), out);
        out.print("\x1b[J");
        *self = Self::default();
    }

    /// `right` is set against the right edge of the first row, while that has room.
    pub fn draw(&mut self, picture: Picture, right: &str, out: &mut Output) {
        if picture.hidden > self.shown.hidden {
            // The terminal scrolls, so the prompt goes into its history.
            self.go((picture.end.0 + picture.hidden - self.shown.hidden, 0), out);
            (self.cursor, self.shown) = ((picture.end.0, 0), Picture::default());
        }
        let same = self.shown.glyphs.iter().zip(&picture.glyphs).take_while(|(old, new)| old == new).count();
        if same < self.shown.glyphs.len().max(picture.glyphs.len()) {
            self.go(picture.glyphs.get(same).map_or(picture.end, |glyph| glyph.at), out);
            for glyph in &picture.glyphs[same..] {
                let echo = glyph.echo.map(String::from).unwrap_or_default();
                out.echo(&echo, &echo);
                out.print(&glyph.bytes[echo.len()..]);
            }
            if same < self.shown.glyphs.len() || same == 0 || !right.is_empty() {
                out.print("\x1b[J");
            }
            self.cursor = picture.end;
            let column = picture.cols - 1 - right.len();
            if !right.is_empty() && picture.end.0 == 0 && picture.end.1 + 2 <= column {
                self.go((0, column), out);
                out.print(right);
                self.cursor.1 += right.len();
            }
        }
        self.go(picture.caret, out);
        self.shown = picture;
    }
}
