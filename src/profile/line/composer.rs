//! The text behind a prompt.

use super::spec::{LineSpec, Margin};
use super::typed::Typed;
use crate::profile::{Caret, Composer, TextSource};
use crate::screen::rows::{self, cells, offset_of};
use crate::screen::{Color, Frame, Position, Style};

/// How many characters before a row's end tell a typed space from an editor's padding.
const CONTEXT: usize = 8;
const LEAST_CELLS: u16 = 64;

pub struct Input<'a> {
    pub spec: &'a LineSpec,
    pub frame: Frame<'a>,
    pub prompt: &'a str,
    /// The right prompt, as it stood behind the empty line.
    pub right: &'a str,
    pub origin: Position,
    pub typed: &'a Typed,
}

impl Input<'_> {
    /// `None` if the frame is torn.
    pub fn composer(&self) -> Option<Composer> {
        let (frame, spec, cursor) = (self.frame, self.spec, self.frame.cursor());
        let (top, size) = (frame.top(), frame.size());
        let first = self.origin.line.max(self.highest_row());
        let (mut text, mut caret) = (String::new(), None);
        // Whether the row before runs on into this one.
        let mut joined = first > self.origin.line && frame.line(first - 1).is_some_and(|(_, wraps)| wraps);
        for line in first..top + u64::from(size.rows) {
            let (mut row, mut wraps) = frame.line(line)?;
            if line > cursor.line && spec.submit_at.as_ref().is_some_and(|at| at.footer.is_match(&row)) {
                break;
            }
            if !wraps && self.has_only_full_rows() && line < cursor.line {
                offset_of(&mut row, size.cols);
                wraps = true;
            } else if !wraps && self.breaks_for_wide_character(line) {
                offset_of(&mut row, size.cols - 1);
                wraps = true;
            }
            let at_cursor = (line == cursor.line).then(|| self.cursor_offset(&mut row));
            let start = match () {
                () if line == self.origin.line => offset_of(&mut row, self.origin.col),
                () if joined => 0,
                () => self.margin(&mut row),
            };
            let mut end = row.len();
            if line >= cursor.line {
                end = self.suggestion_start(line, &row, start, at_cursor.unwrap_or(0))?;
            }
            if line == self.origin.line && !wraps && spec.right_prompt {
                end = end.min(self.right_prompt_start(&row, start, at_cursor.unwrap_or(start)));
            } else if line == self.origin.line && !wraps && !self.right.is_empty() {
                let typed_over = overdrawn_length(row.get(start..).unwrap_or_default(), self.right);
                end = end.min((start + typed_over).max(at_cursor.unwrap_or(0)));
            }
            if line > first && !joined {
                text.push('\n');
            }
            let mut part = row.get(start..end).unwrap_or_default();
            if joined {
                self.drop_padding(&mut text, part);
            }
            joined = wraps && end == row.len() || self.is_filled(line, &row, end);
            if let Some(rest) = self.without_wrap_mark(line, row.get(..end).unwrap_or(&row), part) {
                (part, joined) = (rest, true);
            }
            caret = caret.or(at_cursor.map(|at| text.len() + at.saturating_sub(start).min(part.len())));
            text.push_str(part);
            if !joined {
                text.truncate(text.trim_end_matches(' ').len().max(text.floor_char_boundary(caret.unwrap_or(0))));
                if line >= cursor.line && !self.typed.multi_line && spec.margin != Margin::Prompt {
                    break;
                }
            }
        }
        // The padding that was dropped at the end of a row may have been where the caret stood.
        let caret = text.floor_char_boundary(caret?);
        text.truncate(text.trim_end_matches([' ', '\n']).len().max(caret));
        Some(self.finish(text, caret))
    }

    /// Where the cursor is in its row. An editor that miscounts leaves it short of the row's end by just that much.
    fn cursor_offset(&self, row: &mut String) -> usize {
        let (col, shown) = (self.frame.cursor().col, row.trim_end_matches(' '));
        let counted = cells(&self.spec.uncounted.remove_all(shown));
        let missed = if usize::from(col) >= counted { cells(shown).saturating_sub(counted) } else { 0 };
        offset_of(row, col.saturating_add(u16::try_from(missed).unwrap_or(0)))
    }

    /// The top row, or one in the history if the screen is too small to show a tail that proves anything.
    fn highest_row(&self) -> u64 {
        let (top, size) = (self.frame.top(), self.frame.size());
        let missing = (LEAST_CELLS / size.cols + 2).saturating_sub(size.rows);
        let kept = (top.saturating_sub(missing.into())..top).rev().take_while(|&line| self.frame.line(line).is_some());
        kept.last().unwrap_or(top)
    }

    fn finish(&self, mut text: String, at: usize) -> Composer {
        let (spec, typed, frame) = (self.spec, self.typed, self.frame);
        let mut caret = match &text.as_bytes()[..at] {
            before if before.len() == text.len() => Caret::End,
            [] | [.., b'\n'] => Caret::LineStart,
            _ => Caret::Elsewhere,
        };
        let fills_screen = self.origin.line <= frame.top() && text.split('\n').count() >= frame.size().rows.into();
        let mut clipped = self.origin.line < self.highest_row() || spec.margin == Margin::Prompt && fills_screen;
        if let Some(mark) = spec.clip_mark.find(&text).filter(|mark| mark.start() == 0) {
            text.drain(..mark.end());
            clipped = true;
        }
        let mut source = TextSource::Screen;
        if spec.margin == Margin::Indent && text.contains('\n') {
            (text, source) = (with_typed_indents(&text, &typed.text()), TextSource::ScreenAndKeys);
        }
        // With the caret at the start, a draft of blanks or one that looks like a suggestion does not show.
        if text.is_empty() && typed.moved && !typed.edited {
            (text, source) = (typed.text().into(), TextSource::KeysOnly);
            caret = if text.is_empty() { Caret::End } else { Caret::LineStart };
        }
        let width = if spec.margin == Margin::Prompt { frame.size().cols.saturating_sub(self.origin.col) } else { 0 };
        Composer { text, caret, clipped, width, source, ..Composer::default() }
    }

    /// Where the text starts in a row that is not the first.
    fn margin(&self, row: &mut String) -> usize {
        match self.spec.margin {
            Margin::None => 0,
            Margin::Prompt
                if row.starts_with(self.prompt.trim_end()) || self.spec.continuation.is_match(&format!("{row} ")) =>
            {
                offset_of(row, self.origin.col)
            }
            // A row without the prompt is a menu's.
            Margin::Prompt => row.len(),
            Margin::Continuation => self.spec.continuation.find(&format!("{row} ")).map_or(0, |found| found.end()),
            Margin::Indent => (row.len() - row.trim_start_matches(' ').len()).min(self.origin.col.into()),
        }
    }

    /// Where the text, which begins at `start`, ends before what is set against the right edge. Not before `from`.
    fn right_prompt_start(&self, row: &str, start: usize, from: usize) -> usize {
        if cells(row.trim_end()) + 1 < self.frame.size().cols.into() {
            return row.len();
        }
        let rest = row.get(from..).unwrap_or_default();
        let known = rest.trim_end().strip_suffix(self.right).filter(|_| !self.right.is_empty()).map(str::len);
        // The first key may have been written before the right prompt was drawn.
        let behind_typed = || {
            let typed = self.typed.text();
            let first = typed.lines().next().filter(|first| !first.is_empty() && !self.typed.moved)?;
            row.get(start..)?.starts_with(first).then_some(start + first.len())?.checked_sub(from)
        };
        // Behind a caret that has moved, an earlier gap may be the draft's own.
        let gap = || if self.typed.moved { rest.trim_end().rfind("  ") } else { rest.find("  ") };
        known.or_else(behind_typed).or_else(gap).map_or(row.len(), |at| from + at)
    }

    /// Where the ghost text from `from` on begins. `None` if the cursor is behind a row of it, which is being drawn.
    fn suggestion_start(&self, line: u64, text: &str, start: usize, from: usize) -> Option<usize> {
        let below_prompt = line > self.origin.line;
        if !self.spec.suggestions || !below_prompt && text.len() <= from {
            return Some(text.len());
        }
        let row = self.frame.row((line - self.frame.top()) as u16);
        let mut drawn =
            row.cells.iter().filter(|cell| cell.offset >= start && !row.text[cell.offset..].starts_with(' '));
        let stray = drawn.clone().next().is_some_and(|cell| cell.offset < from && is_ghost(cell.style));
        if stray
            && below_prompt
            && !self.typed.multi_line
            && rows::line_start(self.frame, self.frame.cursor()).line == line
        {
            return None;
        }
        // Behind a caret that has only followed the keys, a suggestion may have any colour.
        let is_behind_keys =
            self.typed.ends_in_text && !self.typed.moved && !self.typed.edited && !self.typed.multi_line;
        let ghost = drawn.find(|cell| {
            cell.offset >= from && (is_ghost(cell.style) || is_behind_keys && cell.style != Style::default())
        });
        Some(ghost.map_or(text.len(), |cell| cell.offset.min(text.len())))
    }

    /// An editor that indents its own rows also breaks a row that the text just fills, with no indent.
    fn is_filled(&self, line: u64, row: &str, end: usize) -> bool {
        (self.spec.margin == Margin::Indent || self.spec.breaks_rows)
            && cells(row.get(..end).unwrap_or(row)) >= self.frame.size().cols.into()
            && (!self.typed.multi_line || self.frame.cursor() == rows::row_start(line + 1))
    }

    /// Whether the draft is one line that the editor has broken, so that a short row has lost blanks at its end.
    fn has_only_full_rows(&self) -> bool {
        self.spec.breaks_rows && self.spec.margin == Margin::None && !self.typed.multi_line
    }

    /// An editor that indents its own rows breaks one that has a single cell left for a wide character.
    fn breaks_for_wide_character(&self, line: u64) -> bool {
        self.spec.margin == Margin::Indent
            && self.origin.col > 0
            && line < self.frame.cursor().line
            && cells(first_character(&rows::text_of(self.frame, line + 1))) == 2
    }

    /// `row` is without any right prompt, which would make it look full.
    fn without_wrap_mark<'t>(&self, line: u64, row: &str, part: &'t str) -> Option<&'t str> {
        let rest = part.trim_end_matches(' ').strip_suffix(self.spec.wrap_mark?)?;
        let full = cells(row.trim_end()) + 1 >= self.frame.size().cols.into();
        let cursor = self.frame.cursor();
        let typed_last = line == cursor.line && usize::from(cursor.col) >= cells(row.trim_end());
        let next = rows::text_of(self.frame, line + 1) + " ";
        (full && !typed_last && !self.spec.continuation.is_match(&next)).then_some(rest)
    }

    /// An editor pads a row with a space where a wide character would not fit.
    fn drop_padding(&self, text: &mut String, next_row: &str) {
        let wide = first_character(next_row);
        if text.ends_with(' ') && cells(wide) == 2 {
            let context = text.char_indices().rev().nth(CONTEXT).map_or(0, |(at, _)| at);
            if !self.typed.text().contains(&[&text[context..], wide].concat()) {
                text.pop();
            }
        }
    }
}

fn first_character(text: &str) -> &str {
    &text[..text.ceil_char_boundary(1)]
}

fn is_ghost(style: Style) -> bool {
    style.dim
        || match style.fg {
            Color::Indexed(index) => index == 8 || (236..=248).contains(&index),
            Color::Rgb(red, green, blue) => red == green && green == blue && (48..=176).contains(&red),
            Color::Default => false,
        }
}

/// The length of `row` without the rest of the right prompt `right`. An editor that does not know of it types over it.
fn overdrawn_length(row: &str, right: &str) -> usize {
    let shown = row.trim_end();
    if cells(shown) != cells(right) {
        return row.len();
    }
    let left = shown.chars().rev().zip(right.chars().rev()).take_while(|(now, before)| now == before);
    shown.len() - left.map(|(character, _)| character.len_utf8()).sum::<usize>()
}

/// An editor that indents blocks shows more blanks than it holds.
fn with_typed_indents(shown: &str, typed: &str) -> String {
    let mut typed = typed.rsplit(['\n', '\r']);
    let as_typed = |row| typed.next().filter(|line| line.trim_start() == str::trim_start(row)).unwrap_or(row);
    let mut rows: Vec<_> = shown.rsplit('\n').map(as_typed).collect();
    rows.reverse();
    rows.join("\n")
}
