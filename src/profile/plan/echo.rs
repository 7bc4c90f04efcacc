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

    /// Whether a row is the first or the last of this text, after any marker.
    fn is_echo(&self, row: &str) -> bool {
        let text = self.drawn().trim();
        let row = row.trim_end().trim_end_matches('…');
        let marker = row.find(char::is_alphanumeric).unwrap_or(row.len());
        let mut starts = (0..=marker).filter_map(|at| row.get(at..)).filter(|rest| !rest.trim().is_empty());
        starts.any(|rest| leads(rest.bytes(), text.bytes()) || leads(rest.bytes().rev(), text.bytes().rev()))
            || self.placeholder_in(row).is_some()
    }
}

/// Whether `row` starts `text`, blanks aside, and is either long or all of a line.
fn leads(row: impl Iterator<Item = u8>, text: impl Iterator<Item = u8>) -> bool {
    let visible = |byte: &u8| !matches!(byte, b' ' | b'\t');
    let mut text = text.filter(visible);
    let mut matched = 0;
    for byte in row.filter(visible) {
        if text.next() != Some(byte) {
            return false;
        }
        matched += 1;
    }
    matched >= ENOUGH || matches!(text.next(), None | Some(b'\n'))
}

/// How many rows of `before` have left the top: the least shift at which the most rows agree.
fn scrolled(before: &[String], now: &[String]) -> usize {
    let agreeing = |shift: usize| before[shift..].iter().zip(now).filter(|(a, b)| a == b && !a.is_empty()).count();
    (0..before.len()).rev().max_by_key(|&shift| agreeing(shift)).unwrap_or(0)
}
