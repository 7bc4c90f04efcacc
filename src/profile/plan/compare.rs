//! Whether a composer holds a plan's text, and nothing else.

use std::borrow::Cow;
use std::ops::Range;

use super::Plan;
use super::align::{BLANKS, ShownText, ends_in_disputed_width, split_gap};
use crate::profile::spec::{Paste, Placeholder};
use crate::profile::{Composer, Holds, PromptEvidence, Proof, TextSource, letters};

/// The visible tail of a clipped composer proves the text once it has this many visible characters, or this many rows.
const TAIL_CHARS: usize = 16;
const TAIL_ROWS: usize = 4;

impl Plan {
    /// Takes time in proportion to what the composer shows, however long the text is.
    pub fn compare(&self, composer: &Composer) -> Holds {
        if composer.text.is_empty() {
            return if composer.is_empty() { Holds::Nothing } else { Holds::Other };
        }
        // Behind a guessed prompt, what shows may be the line's own old text, or only the end of the line.
        if composer.source == TextSource::KeysOnly || composer.prompt == PromptEvidence::Guessed {
            return Holds::Other;
        }
        if composer.is_shell != self.0.is_shell {
            return Holds::Other;
        }
        match self.compare_images(composer).unwrap_or_else(|| self.compare_text(composer)) {
            Holds::Text(_) | Holds::TextAndNewline if self.is_unattached(composer) => Holds::Part,
            // One Backspace may erase a whole short form, so no count of them is sure to spare the draft.
            Holds::After(_) if self.0.has_short_forms || self.0.words.is_some() => Holds::Other,
            holds => holds,
        }
    }

    /// Whether a composer that holds something else may hold only this text, as an editor has changed it.
    pub fn may_be_garbled_as(&self, composer: &Composer) -> bool {
        let is_shown = composer.source != TextSource::KeysOnly && composer.prompt != PromptEvidence::Guessed;
        is_shown && !composer.text.is_empty() && !composer.text.contains(self.drawn())
    }

    pub(super) fn compare_text(&self, composer: &Composer) -> Holds {
        if !composer.clipped && composer.text == self.drawn() {
            return Holds::Text(Proof::Whole);
        }
        let text = self.without_escapes(&composer.text);
        let shown = ShownText { text: &text, width: composer.width.into() };
        let holds = self.spelled_out(shown, composer.clipped).or_else(|| self.collapsed(shown));
        holds.unwrap_or_else(|| if !composer.clipped && self.starts_with(shown) { Holds::Part } else { Holds::Other })
    }

    /// `shown` without the backslashes that the editor has added.
    fn without_escapes<'t>(&self, shown: &'t str) -> Cow<'t, str> {
        let may_escape = &self.rules().may_escape;
        if !may_escape.is_set() || !shown.contains('\\') {
            return shown.into();
        }
        // The texts are lined up at their ends, as the start may be out of view.
        let (mut wanted, mut kept) = (self.drawn(), Vec::new());
        for character in shown.chars().rev() {
            let follows = &self.drawn()[wanted.len()..];
            match wanted.strip_suffix(character) {
                Some(rest) => wanted = rest,
                None if character == '\\' && may_escape.is_match(follows) => continue,
                None => return shown.into(),
            }
            kept.push(character);
        }
        kept.into_iter().rev().collect()
    }

    fn spelled_out(&self, shown: ShownText<'_>, clipped: bool) -> Option<Holds> {
        let ((visible, ending), (wanted, wanted_ending)) = (split_gap(shown.text), split_gap(self.drawn()));
        let blank_cell =
            ending.starts_with(' ') && ending.len() > wanted_ending.len() && ends_in_disputed_width(wanted);
        let ending = &ending[usize::from(blank_cell)..];
        let newline = !shown.gap_fits(wanted_ending, visible.len(), ending);
        if newline && !shown.gap_fits(&format!("{wanted_ending}\n"), visible.len(), ending) {
            return None;
        }
        let (before, unmatched) = shown.align(visible.len(), wanted)?;
        let holds = if split_gap(unmatched).0.is_empty() {
            self.judge_prefix(shown, before, unmatched, if clipped { Proof::Tail } else { Proof::Whole })
                .or((clipped && before.len() < unmatched.len()).then_some(Holds::Text(Proof::Tail)))?
        } else {
            let enough = visible.chars().filter(|c| !BLANKS.contains(c)).nth(TAIL_CHARS - 1).is_some()
                || visible.trim_start().split('\n').nth(TAIL_ROWS - 1).is_some()
                || shown.text.split('\n').count() == self.most_rows() && self.ends_uniquely_in(visible);
            let blanks_fit = before.is_empty() || unmatched.ends_with(BLANKS);
            (clipped && enough && blanks_fit).then_some(Holds::Text(Proof::Tail))?
        };
        Some(with_newline(holds, newline))
    }

    /// Whether no earlier part of the text looks like its `tail`, so that no composer with only a start of it shows that.
    fn ends_uniquely_in(&self, tail: &str) -> bool {
        let [text, tail] = [self.drawn(), tail].map(|text| letters(text).collect::<String>());
        !tail.is_empty() && text.find(&tail).is_some_and(|at| at + tail.len() == text.len())
    }

    fn most_rows(&self) -> usize {
        self.0.profile.spec().boxed.as_ref().map_or(usize::MAX, |boxed| boxed.composer.height.max.into())
    }

    /// Whether the composer is so low that it would show too little of this text to prove it.
    pub(super) fn has_too_short_a_tail(&self) -> bool {
        let rows = self.most_rows();
        let start = (rows < TAIL_ROWS).then(|| self.drawn().rmatch_indices('\n').nth(rows.saturating_sub(1))).flatten();
        let tail = start.map(|(at, _)| &self.drawn()[at..]).filter(|tail| letters(tail).count() < TAIL_CHARS);
        tail.is_some_and(|tail| !self.ends_uniquely_in(tail))
    }

    /// Judges what is shown `before` the first visible character of a text that starts with the blanks `indent`.
    fn judge_prefix(&self, shown: ShownText<'_>, before: &str, indent: &str, proof: Proof) -> Option<Holds> {
        let (foreign, gap) = split_gap(before);
        if foreign.is_empty() && (self.rules().trims_start || gap == indent) {
            return Some(Holds::Text(proof));
        }
        // The screen does not show how many blanks a tab or a row's end stands for. If the gap could be the text's own
        // indent, it counts as that.
        let hidden = !indent.is_empty() && shown.gap_fits(indent, foreign.len(), gap);
        if hidden && foreign.is_empty() {
            return Some(Holds::Text(proof));
        }
        let theirs = if hidden { "" } else { gap.strip_suffix(indent)? };
        let theirs = match theirs {
            "\n" if !foreign.is_empty() && shown.wraps(foreign.len(), 0, shown.text.len()) => "",
            "\n" if shown.wraps(foreign.len(), 1, before.len()) => " ",
            other => other,
        };
        Some(Holds::After([foreign, theirs].concat()))
    }

    fn collapsed(&self, shown: ShownText<'_>) -> Option<Holds> {
        let (placeholder, place) = self.placeholder_in(shown.text)?;
        let ending = &shown.text[place.end..];
        let space = if placeholder.space_after { " " } else { "" };
        let newline = !shown.gap_fits(space, place.end, ending);
        if newline && !shown.gap_fits(&format!("{space}\n"), place.end, ending) {
            return None;
        }
        let typed = &self.0.body[..self.0.pastes.first().copied().unwrap_or(0)];
        Some(with_newline(
            self.judge_prefix(shown, shown.text[..place.start].strip_prefix(typed)?, "", Proof::Placeholder)?,
            newline,
        ))
    }

    /// The placeholder that `text` ends with, ignoring white space, if it shows the count of this plan's text.
    pub(super) fn placeholder_in(&self, text: &str) -> Option<(&Placeholder, Range<usize>)> {
        let placeholders = &self.rules().placeholders;
        if placeholders.is_empty() || !(self.0.pasted || self.rules().paste == Paste::Never) {
            return None;
        }
        let unwrapped = split_gap(text).0.replace('\n', " ");
        placeholders.iter().zip(&self.0.counts).find_map(|(placeholder, &count)| {
            let found = placeholder
                .pattern
                .captures_iter(&unwrapped)
                .find(|found| found.get_match().end() == unwrapped.len())?;
            let shown = found.name("count").map_or(Some(0), |digits| digits.as_str().replace(',', "").parse().ok())?;
            (shown == count).then(|| (placeholder, found.get_match().range()))
        })
    }

    fn starts_with(&self, shown: ShownText<'_>) -> bool {
        let (drawn, (visible, ending)) = (self.drawn(), split_gap(shown.text));
        if drawn.starts_with(shown.text) {
            return drawn.len() > shown.text.len();
        }
        let length = visible.bytes().filter(|byte| !BLANKS.contains(&char::from(*byte))).count();
        let mut ends = drawn.bytes().enumerate().filter(|(_, byte)| !BLANKS.contains(&char::from(*byte)));
        let Some((last, _)) = length.checked_sub(1).and_then(|last| ends.nth(last)) else { return false };
        let Some((start, rest)) = drawn.split_at_checked(last + 1).filter(|(_, rest)| !rest.is_empty()) else {
            return false;
        };
        let next_gap = &rest[..rest.len() - rest.trim_start_matches(BLANKS).len()];
        (next_gap.starts_with(ending) || shown.gap_fits(next_gap, visible.len(), ending))
            && shown.align(visible.len(), start).is_some_and(|(before, indent)| before == indent)
    }
}

fn with_newline(holds: Holds, newline: bool) -> Holds {
    match holds {
        Holds::Text(_) if newline => Holds::TextAndNewline,
        _ if newline => Holds::Other,
        holds => holds,
    }
}
