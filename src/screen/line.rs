//! One row of cells.

use std::ops::Range;

use super::pen::Pen;
use super::{Cell, Row, Style, cluster};

/// A glyph is a character's code point, `SPACER` for the right half of a wide character,
/// or `CLUSTER` plus an index into `Line::clusters`.
const SPACER: u32 = 0x11_0000;
const CLUSTER: u32 = 0x20_0000;
const BLANK: u32 = b' ' as u32;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Wrap {
    #[default]
    None,
    Full,
    /// A wide character did not fit, so the last cell is no part of the text.
    Padded,
}

/// Glyphs and pens are in separate vectors, so that runs of them copy fast. Both reach only as far as the row was
/// written, so that erasing costs nothing.
#[derive(Default)]
pub(super) struct Line {
    glyphs: Vec<u32>,
    pens: Vec<Pen>,
    /// The text of the cells that hold more than one code point.
    clusters: Vec<String>,
    /// The pen of the blanks past the stored cells.
    pub rest: Pen,
    pub wrap: Wrap,
}

impl Line {
    pub fn new(cols: usize) -> Self {
        Self { glyphs: Vec::with_capacity(cols), pens: Vec::with_capacity(cols), ..Self::default() }
    }

    pub fn is_wrapped(&self) -> bool {
        self.wrap != Wrap::None
    }

    pub fn pen(&self, col: usize) -> Pen {
        self.pens.get(col).copied().unwrap_or(self.rest)
    }

    fn glyph(&self, col: usize) -> u32 {
        self.glyphs.get(col).copied().unwrap_or(BLANK)
    }

    /// The cells that the character at `col` takes: 0 for the right half of a wide one.
    pub fn width(&self, col: usize) -> usize {
        if self.glyph(col) == SPACER { 0 } else { 1 + usize::from(self.glyph(col + 1) == SPACER) }
    }

    /// The column where the character that covers `col` starts.
    pub fn start_of(&self, col: usize) -> usize {
        col - usize::from(self.glyph(col) == SPACER)
    }

    /// The number of cells up to the last that is not a blank.
    pub fn text_len(&self) -> usize {
        self.glyphs.iter().rposition(|&glyph| glyph != BLANK).map_or(0, |last| last + 1)
    }

    /// The number of cells up to the last that is not a blank in the pen `blank`.
    pub fn painted_len(&self, cols: usize, blank: Pen) -> usize {
        self.text_len().max((0..cols).rfind(|&col| self.pen(col) != blank).map_or(0, |last| last + 1))
    }

    /// The number of cells of text. A wrapped row's trailing blanks count as text.
    pub fn joinable_len(&self, cols: usize) -> usize {
        match self.wrap {
            Wrap::None => self.text_len(),
            Wrap::Full => cols,
            Wrap::Padded => cols - 1,
        }
    }

    /// The text of the character that starts at `col`. A single code point is encoded into `buffer`.
    pub fn cell_text<'a>(&'a self, col: usize, buffer: &'a mut [u8; 4]) -> &'a str {
        match self.glyph(col) {
            glyph @ CLUSTER.. => &self.clusters[(glyph - CLUSTER) as usize],
            SPACER => "",
            glyph => char::from_u32(glyph).unwrap_or(' ').encode_utf8(buffer),
        }
    }

    /// Under mode 2027, the column of the character that `next` would join if it were printed at `col`.
    pub fn joined_by(&self, col: usize, next: char) -> Option<usize> {
        let start = self.start_of(col.checked_sub(1)?);
        // Printing on the right half of a wide character overwrites it.
        (self.width(col) > 0 && cluster::joins(self.cell_text(start, &mut [0; 4]), next)).then_some(start)
    }

    fn push_char(&self, col: usize, text: &mut String) {
        match self.glyph(col) {
            glyph @ CLUSTER.. => text.push_str(&self.clusters[(glyph - CLUSTER) as usize]),
            SPACER => {}
            glyph => text.push(char::from_u32(glyph).unwrap_or(' ')),
        }
    }

    /// The text of the first `len` cells as UTF-8. Reuses the allocation of `buffer`.
    pub fn encode(&self, len: usize, mut buffer: Vec<u8>) -> Vec<u8> {
        buffer.clear();
        buffer.reserve_exact(len);
        let stored = &self.glyphs[..len.min(self.glyphs.len())];
        if stored.iter().fold(0, |all, glyph| all | glyph) < 0x80 {
            buffer.extend(stored.iter().map(|&glyph| glyph as u8));
            buffer.resize(len, b' ');
            return buffer;
        }
        let mut text = String::from_utf8(buffer).unwrap_or_default();
        (0..len).for_each(|col| self.push_char(col, &mut text));
        text.shrink_to(len);
        text.into_bytes()
    }

    pub fn text(&self, len: usize) -> String {
        String::from_utf8(self.encode(len, Vec::new())).unwrap_or_default()
    }

    pub fn render(&self, cols: usize) -> Row {
        let mut len = self.joinable_len(cols);
        if !self.is_wrapped() {
            let end = if self.rest == Pen::PLAIN { self.pens.len() } else { cols };
            len = (len..end).rfind(|&col| self.pen(col).style() != Style::default()).map_or(len, |last| last + 1);
        }
        let (mut cells, mut offset, mut col) = (Vec::with_capacity(len), 0, 0);
        // Cells are taken in runs of one pen, because unpacking a pen costs more than building a cell.
        while col < len {
            let pen = self.pen(col);
            let (style, end) = (pen.style(), (col..len).find(|&col| self.pen(col) != pen).unwrap_or(len));
            cells.extend((col..end).map(|col| {
                let cell = Cell { col: col as u16, wide: false, offset, style };
                offset += self.utf8_len(col);
                cell
            }));
            col = end;
        }
        let text = self.text(len);
        if !text.is_ascii() {
            cells.retain_mut(|cell| {
                let width = self.width(cell.col.into());
                cell.wide = width == 2;
                width > 0
            });
        }
        Row { text, cells, wrapped: self.is_wrapped() }
    }

    fn utf8_len(&self, col: usize) -> usize {
        match self.glyph(col) {
            ..0x80 => 1,
            glyph @ CLUSTER.. => self.clusters[(glyph - CLUSTER) as usize].len(),
            glyph => char::from_u32(glyph).map_or(0, char::len_utf8),
        }
    }

    pub fn clear(&mut self, pen: Pen) {
        self.glyphs.clear();
        self.pens.clear();
        self.clusters.clear();
        self.rest = pen;
        self.wrap = Wrap::None;
    }

    fn set_len(&mut self, len: usize) {
        self.glyphs.resize(len, BLANK);
        self.pens.resize(len, self.rest);
    }

    /// Blanks a wide character that lies across the left edge of `col`.
    fn split(&mut self, col: usize) {
        if self.glyph(col) == SPACER {
            self.glyphs[col - 1..=col].fill(BLANK);
        }
    }

    /// Gives these cells a pen, and returns their glyphs to be overwritten.
    fn overwrite(&mut self, cells: Range<usize>, pen: Pen) -> &mut [u32] {
        self.split(cells.start);
        self.split(cells.end);
        self.set_len(self.glyphs.len().max(cells.end));
        self.pens[cells.clone()].fill(pen);
        &mut self.glyphs[cells]
    }

    #[inline]
    pub fn write_ascii(&mut self, col: usize, text: &[u8], pen: Pen) {
        if col == self.glyphs.len() {
            self.glyphs.extend(text.iter().map(|&byte| u32::from(byte)));
            self.pens.extend(text.iter().map(|_| pen));
        } else {
            let glyphs = self.overwrite(col..col + text.len(), pen);
            glyphs.iter_mut().zip(text).for_each(|(glyph, &byte)| *glyph = byte.into());
        }
    }

    pub fn write(&mut self, col: usize, character: char, width: usize, pen: Pen) {
        let glyphs = &[character.into(), SPACER][..width];
        if col == self.glyphs.len() {
            self.glyphs.extend(glyphs.iter().copied());
            self.pens.extend(glyphs.iter().map(|_| pen));
        } else {
            self.overwrite(col..col + width, pen).copy_from_slice(glyphs);
        }
    }

    /// Adds a code point to the character that covers `col`, which keeps its width.
    pub fn combine(&mut self, col: usize, mark: char) {
        let col = self.start_of(col);
        self.set_len(self.glyphs.len().max(col + 1));
        if self.glyphs[col] < CLUSTER {
            let mut cluster = String::new();
            self.push_char(col, &mut cluster);
            self.set_cluster(col, cluster);
        }
        let text = &mut self.clusters[(self.glyphs[col] - CLUSTER) as usize];
        if cluster::has_room(text, mark) {
            text.push(mark);
        }
    }

    pub fn write_wide_cluster(&mut self, col: usize, cluster: String, pen: Pen) {
        self.write(col, ' ', 2, pen);
        self.set_cluster(col, cluster);
    }

    fn set_cluster(&mut self, col: usize, cluster: String) {
        // Overwritten cells leave their clusters behind, so the unused ones are dropped when they pile up.
        if self.clusters.len() >= 2 * self.glyphs.len() {
            let mut old = std::mem::take(&mut self.clusters);
            for glyph in self.glyphs.iter_mut().filter(|glyph| **glyph >= CLUSTER) {
                self.clusters.push(std::mem::take(&mut old[(*glyph - CLUSTER) as usize]));
                *glyph = CLUSTER + self.clusters.len() as u32 - 1;
            }
        }
        self.glyphs[col] = CLUSTER + self.clusters.len() as u32;
        self.clusters.push(cluster);
    }

    /// Copies the character that starts at `source_col` of another line.
    pub fn copy(&mut self, col: usize, source: &Line, source_col: usize) {
        self.write(col, ' ', source.width(source_col), source.pen(source_col));
        match source.glyph(source_col) {
            glyph @ CLUSTER.. => self.set_cluster(col, source.clusters[(glyph - CLUSTER) as usize].clone()),
            glyph => self.glyphs[col] = glyph,
        }
    }

    /// Drops the cells from `col` on.
    pub fn cut(&mut self, col: usize) {
        self.split(col);
        self.set_len(self.glyphs.len().min(col));
        self.wrap = Wrap::None;
    }

    pub fn erase(&mut self, cells: Range<usize>, cols: usize, pen: Pen) {
        if cells.end < cols {
            return self.overwrite(cells, pen).fill(BLANK);
        }
        self.cut(cells.start);
        if pen != self.rest {
            self.set_len(cells.start);
            self.rest = pen;
        }
    }

    /// Pushes the cells from `col` to the right by `count`, which must fit in the row.
    pub fn insert_blanks(&mut self, col: usize, count: usize, cols: usize, pen: Pen) {
        self.split(col);
        self.cut(cols - count);
        self.set_len(self.glyphs.len().max(col));
        self.glyphs.splice(col..col, std::iter::repeat_n(BLANK, count));
        self.pens.splice(col..col, std::iter::repeat_n(pen, count));
    }

    pub fn delete(&mut self, cells: Range<usize>, cols: usize, pen: Pen) {
        self.overwrite(cells.clone(), pen);
        self.glyphs.drain(cells.clone());
        self.pens.drain(cells.clone());
        self.erase(cols - cells.len()..cols, cols, pen);
    }
}
