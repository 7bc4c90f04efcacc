//! Text with more lines than the screen has rows, in an editor that will not move down any further.
//!
//! The editor goes back to the start of the row instead, so the lines pile up on the cursor's row and the last lies on top.

use super::spec::LineSpec;
use super::typed::Typed;
use crate::profile::{Composer, TextSource};
use crate::screen::rows::{self, ink, text_before};
use crate::screen::{Frame, Position};

/// The end of the typed text, if the screen is what such an editor makes of it.
pub fn composer(spec: &LineSpec, frame: Frame<'_>, origin: Position, typed: &Typed) -> Option<Composer> {
    if !spec.piles_lines || origin.line >= frame.top() || !typed.multi_line || typed.special || typed.moved {
        return None;
    }
    let (text, cursor) = (typed.text(), frame.cursor());
    let (earlier, last) = text.rsplit_once('\n')?;
    let wraps = rows::cells(last) >= frame.size().cols.into();
    let (last, before_cursor) = (ink(last), ink(&rows::between(frame, rows::row_start(cursor.line), cursor)));
    // A full row that was drawn over may be joined to the last line.
    let shown = ink(&text_before(frame, cursor));
    let shows_its_last_row = wraps && !shown.is_empty() && last.ends_with(&shown);
    if !last.ends_with(&before_cursor) || !(shown.ends_with(&last) || shows_its_last_row) {
        return None;
    }
    let all = ink(earlier) + &last[..last.len() - before_cursor.len()];
    (frame.top()..cursor.line).rev().try_fold(all.as_str(), |rest, line| {
        let row = ink(&rows::text_of(frame, line));
        // Of a very long text only the end is remembered, and the upper rows may show its start.
        rest.rfind(&row).map(|at| &rest[..at]).or(typed.is_cut().then_some(""))
    })?;
    let start = text.rmatch_indices('\n').nth(frame.size().rows.into()).map_or(0, |(at, _)| at + 1);
    let text = text[start..].trim_start_matches(char::REPLACEMENT_CHARACTER).into();
    Some(Composer { text, clipped: true, source: TextSource::ScreenAndKeys, ..Composer::default() })
}
