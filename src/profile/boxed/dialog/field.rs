//! The text field of a dialog that has the cursor.

use super::Sheet;
use super::spec::Form;
use crate::profile::boxed::pane::{col_at, offset_at};
use crate::profile::{Caret, Composer};

/// The most cells at the right that a field's text never reaches.
const MARGIN: usize = 6;

/// The field's first row, and what it holds.
pub fn read(sheet: &Sheet<'_>, form: &Form, draws_caret: bool) -> Option<(usize, Composer)> {
    let (spec, frame) = (sheet.spec, sheet.pane.frame);
    let cursor = frame.cursor();
    let at = usize::try_from(cursor.line.checked_sub(frame.top())?).ok()?;
    if !form.field.is_set() || !sheet.inside().contains(&at) || (spec.shows_cursor && !frame.modes().cursor_visible) {
        return None;
    }
    let is_spill = |index: usize| draws_caret && u16::try_from(index).is_ok_and(|index| sheet.pane.is_spill(index));
    let inverse_cell = |index: usize| {
        let cells = sheet.pane.row(u16::try_from(index).ok()?).cells;
        Some((index, cells.iter().find(|cell| cell.style.inverse)?.col))
    };
    // Rows that have spilled put the cursor off the drawn caret.
    let drawn = sheet.inside().any(is_spill).then(|| sheet.inside().rev().find_map(inverse_cell)).flatten();
    let (at, col) = drawn.unwrap_or((at, cursor.col));
    let row = sheet.pane.row(u16::try_from(at).ok()?);
    let caret = offset_at(&row, col);
    let blanks = usize::from(col).saturating_sub(col_at(&row, caret));
    let behind = spec.border.remove(&[&row.text[..caret], &" ".repeat(blanks)].concat());
    let ahead = sheet.rows[at].get(behind.len()..).unwrap_or_default();
    let above = (sheet.start..at).filter(|&index| !is_spill(index)).map(|index| sheet.rows[index].as_str());
    let before = above.chain([behind.as_str()]).collect::<Vec<_>>().join("\n");
    let start = form.field.find_last(&before)?.end();
    let left = before[..start].rsplit('\n').next()?.chars().count();
    // A program that repaints single rows leaves the cursor at the start of the next.
    before.rsplit('\n').next().filter(|behind| behind.chars().count() >= left)?;
    let mut lines = before[start..].split('\n');
    let mut text = lines.next()?.to_owned();
    for line in lines {
        // A row that starts left of the field is no part of it, so the cursor is somewhere else.
        let (_, line) = line.split_at_checked(left.min(line.len())).filter(|(margin, _)| margin.trim().is_empty())?;
        text.extend(["\n", line]);
    }
    let below = sheet.rows.get(at + 1).and_then(|row| row.split_at_checked(left));
    let below = below.filter(|(margin, _)| margin.trim().is_empty()).map_or("", |(_, text)| text);
    let is_text = |part: &&str| !part.trim().is_empty() && !spec.placeholder.is_match(part.trim());
    let ahead: Vec<_> = [ahead, below].into_iter().filter(is_text).collect();
    let caret = if ahead.is_empty() { Caret::End } else { Caret::Elsewhere };
    text += &ahead.join("\n");
    let width = u16::try_from(sheet.pane.cols.len().saturating_sub(left + MARGIN).max(1)).ok()?;
    let first = (sheet.start..).filter(|&index| !is_spill(index)).nth(before[..start].matches('\n').count())?;
    Some((first, Composer { text, caret, width, ..Composer::default() }))
}
