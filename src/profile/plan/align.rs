//! Lines up what a composer shows with the text that it should hold, from the end, where the caret is.

use unicode_segmentation::UnicodeSegmentation;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

/// Cells by which a program's idea of a full row may differ from ours.
const SLACK: usize = 2;
const TAB_STOP: usize = 8;
/// A terminal keeps only so many combining marks on one cell, so a longer cluster may not be shown whole.
const SURE_MARKS: usize = 4;

const JOINER: char = '\u{200d}';
/// How many characters after a joined emoji its parts may still show.
const DEBRIS_REACH: usize = 12;

pub const BLANKS: [char; 3] = [' ', '\t', '\n'];

/// Splits off the white space at the end.
pub fn split_gap(text: &str) -> (&str, &str) {
    text.split_at(text.bytes().rposition(|byte| !matches!(byte, b' ' | b'\t' | b'\n')).map_or(0, |at| at + 1))
}

/// Whether programs and terminals disagree on the cells that a cluster takes, as for an emoji with a joiner. The
/// cluster's later parts may then be overdrawn, and a blank cell may follow it.
fn has_disputed_width(cluster: &str) -> bool {
    let cells: usize = cluster.chars().filter_map(UnicodeWidthChar::width).sum();
    cells == 0 || cells > 2 || cells != cluster.width() || cluster.chars().count() > SURE_MARKS
}

/// Whether a cluster is a letter joined to more letters or vowel signs. Whatever its width, it must show whole and with
/// no blank added, since its start alone is another syllable.
fn is_syllable(cluster: &str) -> bool {
    cluster.chars().filter(|part| part.is_alphabetic() && part.width() != Some(0)).nth(1).is_some()
}

pub fn ends_in_disputed_width(text: &str) -> bool {
    let cluster = last_cluster(text);
    cluster.len() > 1 && has_disputed_width(cluster) && !is_syllable(cluster)
}

fn cells(text: &str) -> usize {
    text.width().max(text.chars().filter_map(UnicodeWidthChar::width).sum())
}

fn last_cluster(text: &str) -> &str {
    match text.as_bytes() {
        [.., last] if last.is_ascii() => &text[text.len() - 1..],
        // A combining mark on a blank is matched separately from the blank.
        _ => text.graphemes(true).next_back().unwrap_or_default().trim_start_matches(BLANKS),
    }
}

/// Whether the blanks `shown` could be how the blanks `wanted` are drawn. Neither holds a newline.
fn same_blanks(wanted: &str, shown: &str) -> bool {
    (wanted.len()..=widest(wanted)).contains(&shown.len())
}

fn widest(blanks: &str) -> usize {
    blanks.bytes().map(|byte| if byte == b'\t' { TAB_STOP } else { 1 }).sum()
}

/// A composer's text, and the width at which the program wraps it, or 0.
#[derive(Clone, Copy)]
pub struct ShownText<'a> {
    pub text: &'a str,
    pub width: usize,
}

impl<'a> ShownText<'a> {
    /// Whether the row that ends at `end` had no room for `blanks` more cells and the word at `next`.
    pub fn wraps(&self, end: usize, blanks: usize, next: usize) -> bool {
        let row = self.text[..end].rsplit('\n').next().unwrap_or_default();
        let word = self.text[next..].split(BLANKS).next().unwrap_or_default();
        // With no word to move down, only a full row moves the caret.
        let needed = if word.is_empty() { 0 } else { cells(word) + SLACK };
        self.width > 0 && cells(row) + blanks + needed >= self.width
    }

    /// Whether `gap`, the white space at `at`, is how `wanted` would be drawn.
    pub fn gap_fits(&self, wanted: &str, at: usize, gap: &str) -> bool {
        if wanted == gap {
            return true;
        }
        let (wanted_rows, rows) = (wanted.split('\n'), gap.split('\n'));
        let (wanted_count, count) = (wanted_rows.clone().count(), rows.clone().count());
        let mut pairs = wanted_rows.rev().zip(rows.rev());
        let Some((wanted_indent, indent)) = pairs.next() else { return false };
        if count <= wanted_count {
            // Blanks at the end of a row cannot be seen.
            return count == wanted_count
                && same_blanks(wanted_indent, indent)
                && pairs.all(|(wanted, row)| row.len() <= widest(wanted));
        }
        let blanks = widest(wanted) - (wanted_count - 1);
        self.wraps(at, blanks, at + gap.len())
            && count - wanted_count <= 1 + blanks / self.width
            && gap.len() - (count - 1) <= blanks
    }

    /// Matches the shown text up to `end` against `wanted`, backwards, until one of them has only white space left.
    /// Neither may end in white space. Returns what is left of each, or `None` if they differ.
    pub fn align<'w>(&self, end: usize, mut wanted: &'w str) -> Option<(&'a str, &'w str)> {
        let mut shown = &self.text[..end];
        loop {
            let ((before_gap, gap), (wanted_before, wanted_gap)) = (split_gap(shown), split_gap(wanted));
            if before_gap.is_empty() || wanted_before.is_empty() {
                return Some((shown, wanted));
            }
            let cluster = last_cluster(wanted_before);
            wanted = &wanted_before[..wanted_before.len() - cluster.len()];
            if ends_in_disputed_width(wanted_before) {
                let rest = strip_in_parts(before_gap, cluster).or_else(|| strip_start_of(before_gap, cluster));
                shown = match rest.or_else(|| strip_with_stale_cell(before_gap, cluster)) {
                    Some(rest) if gap.len() <= widest(wanted_gap) + SLACK => rest,
                    // A cluster of no width may not be drawn at all.
                    None if cells(cluster) == 0 => &shown[..shown.len() - gap.len().min(wanted_gap.len())],
                    _ => return None,
                };
            } else if let Some(rest) = before_gap.strip_suffix(cluster).or_else(|| strip_wrapped(before_gap, cluster)) {
                shown = self.gap_fits(wanted_gap, before_gap.len(), gap).then_some(rest)?;
            } else {
                shown = split_gap(strip_debris(before_gap, wanted_before)?).0;
                wanted = wanted_before;
            }
        }
    }
}

/// Removes a later part of a joined emoji near the end of `wanted`, which the text after it did not overdraw.
fn strip_debris<'a>(text: &'a str, wanted: &str) -> Option<&'a str> {
    let text = text.trim_end_matches([JOINER, '\u{fe0f}']);
    let last = text.chars().next_back()?;
    let recent = wanted.chars().rev().take(DEBRIS_REACH);
    let joined = recent.clone().zip(recent.skip(1)).any(|pair| pair == (last, JOINER));
    (joined && !last.is_alphanumeric()).then(|| &text[..text.len() - last.len_utf8()])
}

/// Removes `cluster` and the stale character after it. The program gave the cluster two cells and the terminal one, so
/// the second cell was never overdrawn.
fn strip_with_stale_cell<'a>(text: &'a str, cluster: &str) -> Option<&'a str> {
    let narrow = cluster.chars().filter_map(UnicodeWidthChar::width).sum::<usize>() < cluster.width();
    text.strip_suffix(|_| narrow)?.strip_suffix(cluster)
}

/// Removes `cluster` where the program has wrapped the row between its parts, and may have drawn a joiner twice.
fn strip_in_parts<'a>(text: &'a str, cluster: &str) -> Option<&'a str> {
    let mut parts = cluster.chars().rev().filter(|&part| part != JOINER);
    let rest = text.strip_suffix(parts.next()?)?;
    parts.try_fold(rest, |rest, part| rest.trim_end_matches([JOINER, '\n']).strip_suffix(part))
}

/// Removes a syllable that a program has wrapped between its letters.
fn strip_wrapped<'a>(text: &'a str, cluster: &str) -> Option<&'a str> {
    has_disputed_width(cluster).then(|| strip_in_parts(text, cluster))?
}

/// Removes the longest start of `cluster` that `text` ends with.
fn strip_start_of<'a>(text: &'a str, cluster: &str) -> Option<&'a str> {
    let longest = cluster.floor_char_boundary(text.len());
    (1..=longest).rev().find_map(|end| text.strip_suffix(cluster.get(..end)?))
}
