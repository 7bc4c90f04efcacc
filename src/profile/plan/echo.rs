//! Whether a program has shown that it took a plan's text.

use super::Plan;
use crate::profile::Reading;

/// A row that shows only part of a line is an echo once it has this many bytes of it.
const ENOUGH: usize = 12;

impl Plan {
    /// Whether `now` shows an echo of this text, queued or taken, that `before` did not. A repaint is none.
    pub fn echoed(&self, before: &Reading, now: &Reading) -> bool {
        if now.trail.lines_taken > before.trail.lines_taken {
            return true;
        }
        let (before, now) = (&before.trail.transcript, &now.trail.transcript);
        if before == now {
            return false;
        }
        let echoes = |rows: &[String]| rows.iter().filter(|row| self.is_echo(row)).count();
        let shown = echoes(now);
        shown > 0 && shown > echoes(&before[scrolled(before, now)..])
    }

    /// Whether a row is the first or the last of this text, after any marker, or all but a last that is too short.
    fn is_echo(&self, row: &str) -> bool {
        let text = self.drawn().trim();
        let row = row.trim_end().trim_end_matches('…');
        let marker = row.find(char::is_alphanumeric).unwrap_or(row.len());
        let mut starts = (0..=marker).filter_map(|at| row.get(at..)).filter(|rest| !rest.trim().is_empty());
        let fits = |rest: &str, count| {
            leads(rest.chars(), text.chars(), count, 0)
                || (0..ENOUGH).any(|skipped| leads(rest.chars().rev(), text.chars().rev(), count, skipped))
        };
        starts.any(|rest| fits(rest, is_visible) || fits(rest, is_plain)) || self.placeholder_in(row).is_some()
    }
}

fn is_visible(character: &char) -> bool {
    !matches!(character, ' ' | '\t')
}

/// Leaves out emoji too: a program may overdraw parts of a joined one.
fn is_plain(character: &char) -> bool {
    is_visible(character) && (character.is_ascii() || character.is_alphanumeric())
}

/// Whether `row` starts `text` after `skipped` of the characters that `count`, and is either long or all of a line.
fn leads(
    row: impl Iterator<Item = char>,
    text: impl Iterator<Item = char>,
    count: fn(&char) -> bool,
    skipped: usize,
) -> bool {
    let mut text = text.filter(count).skip(skipped);
    let mut matched = 0;
    for character in row.filter(count) {
        if text.next() != Some(character) {
            return false;
        }
        matched += character.len_utf8();
    }
    matched >= ENOUGH || skipped == 0 && matched > 0 && matches!(text.next(), None | Some('\n'))
}

/// How many rows of `before` have left the top: the least shift at which the most rows agree.
fn scrolled(before: &[String], now: &[String]) -> usize {
    let agreeing = |shift: usize| before[shift..].iter().zip(now).filter(|(a, b)| a == b && !a.is_empty()).count();
    (0..before.len()).rev().max_by_key(|&shift| agreeing(shift)).unwrap_or(0)
}
