//! Finds the input box that the cursor is in, and reads its text.

use std::ops::Range;

use unicode_width::UnicodeWidthStr;

use super::color::is_faint;
use super::debris::Debris;
use super::pane::{Pane, background, col_at, offset_at, visible_cells};
use super::spec::ComposerSpec;
use super::style;
use crate::profile::{Caret, Composer, Miss, Pattern};
use crate::screen::{Cell, Color, Frame, Row};

/// Blanks that are added to a row before a marker is matched: more than any marker ends in.
const PADDING: &str = "                ";

pub struct Found<'a> {
    pub pane: Pane<'a>,
    /// The composer's rows, edges included.
    pub rows: Range<u16>,
    pub composer: Composer,
    /// Whether only blank rows show its edges.
    pub is_spaced: bool,
}

pub struct Outline<'a> {
    pub pane: Pane<'a>,
    pub top: u16,
    /// The first row inside the edges.
    first: u16,
    bottom: u16,
    /// Whether plain blank rows stand for the edges.
    is_spaced: bool,
}

/// A row of the composer, and where its text starts.
struct Line {
    row: Row,
    start: usize,
}

impl Line {
    /// `None` unless the row starts with `marker`. Blanks that end the marker need not be drawn on an empty row.
    fn after(marker: &Pattern, row: Row) -> Option<Self> {
        let start = marker.find(&[&row.text, PADDING].concat()).filter(|found| found.start() == 0)?.end();
        Some(Self { row, start })
    }

    /// Removes a scroll mark from the row's last column, which text never reaches, and says if there was one.
    fn cut(&mut self, mark: &Pattern, cols: &Range<u16>) -> bool {
        let text = self.row.text.trim_end_matches(' ');
        let in_last_column = col_at(&self.row, text.len()) == usize::from(cols.end);
        let Some(start) = mark.find(text).filter(|_| in_last_column).map(|found| found.start()) else { return false };
        self.row.text.truncate(start);
        self.row.cells.retain(|cell| cell.offset < start);
        true
    }

    fn whole(&self) -> &str {
        self.text(self.row.text.len())
    }

    fn text(&self, end: usize) -> &str {
        self.row.text.get(self.start..end).unwrap_or_default().trim_end_matches(' ')
    }
}

pub fn find<'a>(spec: &ComposerSpec, debris: &Debris, frame: Frame<'a>) -> Result<Found<'a>, Miss> {
    let at = frame.cursor().line.checked_sub(frame.top()).and_then(|at| u16::try_from(at).ok()).ok_or(Miss::Caret)?;
    if let Some(last_row) = above_parked_cursor(spec, frame, at) {
        return read_inside(spec, debris, outline(spec, debris, frame, last_row)?, None).ok_or(Miss::DrawnCaret);
    }
    let outline = outline(spec, debris, frame, at)?;
    if spec.shows_cursor && !frame.modes().cursor_visible {
        return Err(Miss::HiddenCursor);
    }
    read_inside(spec, debris, outline, Some((at, frame.cursor().col))).ok_or(Miss::Caret)
}

/// The row above the lowest bottom edge, if the cursor is hidden at the start of the row below all text. A shell that
/// has taken over shows the cursor, or has it behind a prompt.
fn above_parked_cursor(spec: &ComposerSpec, frame: Frame<'_>, at: u16) -> Option<u16> {
    let is_blank = |index| frame.row_text(index).trim().is_empty();
    let is_parked = spec.parks_cursor && !frame.modes().cursor_visible && frame.cursor().col == 0;
    let edge = (is_parked && (at..frame.size().rows).all(is_blank))
        .then(|| (0..at).rfind(|&index| spec.bottom.is_match(&frame.row_text(index))))??;
    edge.checked_sub(1 + spec.pad_bottom)
}

/// `cursor` is its row and column, unless it is parked.
fn read_inside<'a>(
    spec: &ComposerSpec,
    debris: &Debris,
    outline: Outline<'a>,
    cursor: Option<(u16, u16)>,
) -> Option<Found<'a>> {
    let Outline { pane, top, first, bottom, is_spaced } = outline;
    let rows = first.checked_add(spec.pad_top)?..bottom.checked_sub(spec.pad_bottom)?;
    if cursor.is_some_and(|(at, col)| !rows.contains(&at) || !(pane.cols.start..=pane.cols.end).contains(&col)) {
        return None;
    }
    let row = |index| if spec.drawn_caret { pane.row_with_spill(index) } else { pane.row(index) };
    let line = |index| Line::after(&spec.first, row(index)).or_else(|| Line::after(&spec.rest, row(index)));
    let starts = rows.clone().filter(|&index| !(spec.drawn_caret && pane.is_spill(index)));
    let mut lines: Vec<_> = starts.map(line).collect::<Option<_>>()?;
    let above = lines.first_mut()?.cut(&spec.more_above, &pane.cols) || spec.more_above.is_match(&pane.text(top));
    let is_cut = bottom == pane.height();
    let below =
        lines.last_mut()?.cut(&spec.more_below, &pane.cols) || !is_cut && spec.more_below.is_match(&pane.text(bottom));
    let left = col_at(&lines[0].row, lines[0].start);
    let is_suggested = spec.suggestion.is_match(lines[0].whole());
    let (at, col) = match (drawn_caret(spec, &lines).filter(|_| spec.drawn_caret || cursor.is_none()), cursor) {
        (Some(caret), _) => caret,
        // No caret is drawn while the terminal reports that it has lost the focus.
        (None, Some((at, col))) => (usize::from(at - rows.start), col),
        (None, None) => (0, u16::try_from(left).ok().filter(|_| is_suggested)?),
    };
    if lines.len() <= spec.least_rows.into() {
        lines.truncate(lines.iter().rposition(|line| !line.whole().is_empty()).map_or(at, |last| last.max(at)) + 1);
    }
    let mut composer = read(spec, debris, &lines, at, col, left)?;
    // Where no edge shows, what passes for the footer may be the rest of a draft that starts with blank rows.
    if is_spaced && composer.text.is_empty() && lines[0].whole().is_empty() {
        return None;
    }
    // The rest of a draft may lie below the screen.
    if is_cut && composer.text.is_empty() {
        return None;
    }
    composer.clipped = above || lines.len() >= spec.height.on(pane.height()) && !composer.text.is_empty();
    composer.clipped |= spec.needs_suggestion && composer.text.is_empty() && lines[0].whole().is_empty();
    if below && composer.caret == Caret::End {
        composer.caret = Caret::Elsewhere;
    }
    composer.width = pane.cols.end.saturating_sub(spec.margin).saturating_sub(u16::try_from(left).ok()?).max(1);
    if spec.narrowest > 0 && lines.len() > 1 {
        // A newline behind the longest row must not pass for a wrap.
        let longest = lines.iter().map(|line| line.whole().width()).max()?;
        let longest = u16::try_from(longest + usize::from(composer.text.ends_with('\n'))).ok()?;
        composer.width = composer.width.min(longest.max(spec.narrowest));
    }
    Some(Found { rows: top..(bottom + 1).min(pane.height()), pane, composer, is_spaced })
}

/// The edges around the row `at`, if they are a composer's.
pub fn outline<'a>(spec: &ComposerSpec, debris: &Debris, frame: Frame<'a>, at: u16) -> Result<Outline<'a>, Miss> {
    let pane = if spec.crop { cropped(spec, frame, at).ok_or(Miss::BottomEdge)? } else { Pane::whole(frame) };
    let pane = pane.without_last_column(spec);
    let first = first_row(spec, &pane, at).ok_or(Miss::Marker)?;
    let drawn = top_edge(spec, debris, &pane, first).ok_or(Miss::TopEdge);
    let drawn = drawn.and_then(|top| Ok((top, bottom_edge(spec, debris, &pane, first, at).ok_or(Miss::BottomEdge)?)));
    let is_spaced = drawn.is_err();
    let (top, bottom) = drawn.or_else(|miss| blank_edges(spec, debris, &pane, first, at).ok_or(miss))?;
    Ok(Outline { pane, top, first, bottom, is_spaced })
}

fn cropped<'a>(spec: &ComposerSpec, frame: Frame<'a>, at: u16) -> Option<Pane<'a>> {
    (at + 1..frame.size().rows).find_map(|index| Pane::matching(frame, index, &spec.bottom))
}

/// The first row of the text that the row `at` is in.
fn first_row(spec: &ComposerSpec, pane: &Pane<'_>, at: u16) -> Option<u16> {
    let starts = |marker, index| Line::after(marker, Row { text: pane.text(index), ..Row::default() }).is_some();
    let stop = (0..=at).rev().filter(|&index| !(spec.drawn_caret && pane.is_spill(index))).find(|&index| {
        !starts(&spec.rest, index) || starts(&spec.first, index) || is_edge(spec, &spec.top, pane, index)
    });
    let first = match stop {
        Some(stop) if starts(&spec.first, stop) => stop,
        // The first row, and its marker, may have scrolled out of view.
        Some(stop) if !spec.first.is_set() || spec.more_above.is_match(&pane.text(stop)) => stop + 1,
        None if !spec.first.is_set() => 0,
        _ => return None,
    };
    (first <= at).then_some(first)
}

/// Where `rest` matches any row, a draft could draw an edge, but not as far as the last column.
fn is_edge(spec: &ComposerSpec, edge: &Pattern, pane: &Pane<'_>, index: u16) -> bool {
    let text = pane.text(index);
    edge.is_match(&text) && (spec.rest.find(&text).is_none_or(|prefix| !prefix.is_empty()) || pane.is_full(index))
}

/// The row of the top edge.
fn top_edge(spec: &ComposerSpec, debris: &Debris, pane: &Pane<'_>, first: u16) -> Option<u16> {
    if !spec.top.is_set() {
        return Some(first);
    }
    let top = first.checked_sub(1)?;
    let text = pane.text(top);
    (is_edge(spec, &spec.top, pane, top) || debris.is_all(&text) && shares_shade(spec, pane, first, top)).then_some(top)
}

/// The row of the bottom edge.
fn bottom_edge(spec: &ComposerSpec, debris: &Debris, pane: &Pane<'_>, first: u16, at: u16) -> Option<u16> {
    let ruled = |index: u16| is_edge(spec, &spec.bottom, pane, index);
    let shade_ends = |index: u16| {
        spec.shaded
            && debris.is_all(&pane.text(index))
            && shares_shade(spec, pane, first, index)
            && !shares_shade(spec, pane, first, index + 1)
            && !ruled(index + 1)
    };
    let is_last_row = spec.overflows && at + 1 == pane.height();
    (at + 1..pane.height()).find(|&index| ruled(index) || shade_ends(index)).or(is_last_row.then_some(at + 1))
}

/// The blank row above the text, and the blank row above the footer.
fn blank_edges(spec: &ComposerSpec, debris: &Debris, pane: &Pane<'_>, first: u16, at: u16) -> Option<(u16, u16)> {
    let is_blank = |index: &u16| {
        let text = pane.text(*index);
        debris.is_all(&spec.more_below.remove(&spec.more_above.remove(&text)))
    };
    let is_plain = background(&pane.row(first), pane.cols.start) == Color::Default;
    let top = first.checked_sub(1).filter(is_blank).filter(|_| spec.spaced && is_plain)?;
    let end = (at..pane.height()).rfind(|index| !is_blank(index))?;
    let bottom = (at + 1..end).rfind(is_blank).or((end + 1..pane.height()).next())?;
    pane.frame.modes().cursor_visible.then_some((top, bottom))
}

fn shares_shade(spec: &ComposerSpec, pane: &Pane<'_>, one: u16, other: u16) -> bool {
    let shade = |index| background(&pane.row(index), pane.cols.start);
    spec.shaded && shade(one) != Color::Default && shade(one) == shade(other)
}

fn drawn_caret(spec: &ComposerSpec, lines: &[Line]) -> Option<(usize, u16)> {
    let is_caret = |cell: &&Cell| match spec.caret_style.is_set() {
        true => spec.caret_style.is_match(&style::describe(cell.style)),
        false => cell.style.inverse,
    };
    let col = |line: &Line| line.row.cells.iter().find(is_caret).map(|cell| cell.col);
    lines.iter().enumerate().find_map(|(at, line)| Some((at, col(line)?)))
}

/// The text and the caret, which is in `lines[at]` at column `col`. Text starts at column `left`.
fn read<'a>(
    spec: &ComposerSpec,
    debris: &Debris,
    lines: &'a [Line],
    at: usize,
    col: u16,
    left: usize,
) -> Option<Composer> {
    let indent = usize::from(col).checked_sub(left)?;
    let (line, below) = (lines.get(at)?, &lines[at + 1..]);
    let caret = offset_at(&line.row, col).max(line.start);
    let whole = |line: &'_ Line| line.whole().to_owned();

    // Cells ahead of the caret are a suggestion if all are faint. An inverse cell counts as faint, because a program
    // that draws its own caret inverts that cell and so hides its colour.
    let real = |line: &'a Line, from| {
        visible_cells(&line.row, from).filter(|cell| !debris.starts(&line.row.text[cell.offset..]))
    };
    let ahead = || real(line, caret).chain(below.iter().flat_map(|line| real(line, line.start)));
    let faint_ahead = ahead().any(|cell| is_faint(cell.style))
        && ahead().all(|cell| is_faint(cell.style) || cell.style.inverse)
        && !visible_cells(&line.row, line.start)
            .filter(|cell| cell.offset < caret)
            .last()
            .is_some_and(|cell| is_faint(cell.style));
    let at_start = at == 0 && indent == 0;
    let suggested = faint_ahead || at_start && spec.suggestion.is_match(&whole(line));
    let at_end = suggested || below.is_empty() && ahead().next().is_none();

    let mut rows: Vec<_> = lines[..at].iter().map(whole).collect();
    if at_end {
        let text = line.text(caret.min(line.row.text.len()));
        let end = if text.is_empty() { left } else { col_at(&line.row, line.start + text.len()) };
        rows.push(text.to_owned() + &" ".repeat(usize::from(col).saturating_sub(end)));
    } else {
        rows.extend(lines[at..].iter().map(whole));
    }
    let caret = match (at_end, indent) {
        (true, _) => Caret::End,
        (false, 0) => Caret::LineStart,
        (false, _) => Caret::Elsewhere,
    };
    Some(Composer { text: rows.join("\n"), caret, ..Composer::default() })
}
