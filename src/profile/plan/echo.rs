//! Whether a program has shown that it took a plan's text.

use super::Plan;
use crate::profile::Reading;

/// A row that shows only part of a line counts as an echo once it shows this many bytes of the line.
const ENOUGH: usize = 12;

impl Plan {
    /// Whether `now` shows an echo of this text, queued or taken, that `before` did not. A repaint is not a new echo.
    pub fn echoed(&self, before: &Reading, now: &Reading) -> bool {
        if now.trail.lines_taken > before.trail.lines_taken {
            return true;
        }
        let (before, now) = (&before.trail.transcript, &now.trail.transcript);
        if before == now {
            return false;
        }
        let echoes = |rows: &[String]| {
            let next = rows.iter().skip(1).map(String::as_str).chain([""]);
            rows.iter().zip(next).filter(|(row, next)| self.is_echo(row, next)).count()
        };
        let shown = echoes(now);
        shown > 0 && shown > echoes(&before[scrolled(before, now)..])
    }

    /// Whether `row` shows the start or the end of this text.
    /// It may also be the last row but one, if `next` is too short to judge alone.
    pub(super) fn is_echo(&self, row: &str, next: &str) -> bool {
        let text = self.drawn().trim();
        let row = row.trim_end().trim_end_matches('…');
        let lasts: Vec<_> = past_marker(next.trim_end()).filter(|last| last.len() < 4 * ENOUGH).collect();
        let fits = |rest: &str, count: fn(&char) -> bool| {
            let is_long = |part: &str| part.chars().filter(count).map(char::len_utf8).sum::<usize>() >= ENOUGH;
            let ends = |last: &str| is_start_of(rest.chars().chain(last.chars()).rev(), text.chars().rev(), count);
            is_start_of(rest.chars(), text.chars(), count)
                || ends("")
                || lasts.iter().any(|last| ends(last) && !is_long(last) && is_long(rest))
        };
        past_marker(row).any(|rest| fits(rest, is_visible) || fits(rest, is_plain))
            || self.placeholder_in(row).is_some()
    }
}

/// Every suffix of the row that could be its text, given that a marker of unknown length may come first.
fn past_marker(row: &str) -> impl Iterator<Item = &str> {
    let marker = row.find(char::is_alphanumeric).unwrap_or(row.len());
    (0..=marker).filter_map(|at| row.get(at..)).filter(|rest| !rest.trim().is_empty())
}

fn is_visible(character: &char) -> bool {
    !matches!(character, ' ' | '\t')
}

/// Like `is_visible`, but leaves out emoji too, since a program may overdraw parts of a joined emoji.
fn is_plain(character: &char) -> bool {
    is_visible(character) && (character.is_ascii() || character.is_alphanumeric())
}

/// Whether `text` starts with `row`, comparing only characters that `count`, and `row` is long or is a whole line.
fn is_start_of(row: impl Iterator<Item = char>, text: impl Iterator<Item = char>, count: fn(&char) -> bool) -> bool {
    let mut text = text.filter(count);
    let mut matched = 0;
    for character in row.filter(count) {
        if text.next() != Some(character) {
            return false;
        }
        matched += character.len_utf8();
    }
    matched >= ENOUGH || matched > 0 && matches!(text.next(), None | Some('\n'))
}

/// How many rows of `before` have left the top: the least shift at which the most rows agree.
fn scrolled(before: &[String], now: &[String]) -> usize {
    let agreeing = |shift: usize| before[shift..].iter().zip(now).filter(|(a, b)| a == b && !a.is_empty()).count();
    (0..before.len()).rev().max_by_key(|&shift| agreeing(shift)).unwrap_or(0)
}
