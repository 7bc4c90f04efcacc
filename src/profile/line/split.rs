//! Where an unmarked prompt ends, in a line that may also hold a draft.
//!
//! A prompt that is taken too long hides a draft. So where the end is not plain it is only guessed, and then probed.

use super::prompt::{Search, ends_alike, has_sign, through_ending};
use super::typed::Typed;
use crate::profile::Pattern;

impl Search<'_> {
    /// The prompt in `line`, which the keys that were typed `ahead` may have changed, and whether its end is plain.
    pub fn prompt_in<'t>(&self, line: &'t str, ahead: Option<&Typed>) -> (&'t str, bool) {
        let known = self.known.filter(|known| !known.is_guessed()).map(|known| known.own.as_str());
        // A command may have read the first of the keys, so that the rest pass for the prompt's end.
        let is_typed = |last| self.ahead.is_some_and(|ahead| ahead.text().contains(last));
        let is_alone = ahead.is_none() && !line.trim_end().ends_with(is_typed);
        let is_familiar = [&self.spec.familiar, &self.spec.continuation]
            .iter()
            .any(|pattern| prefix_that_matches(pattern, line) == Some(line));
        let is_plain = |text: &str| {
            let ends_once =
                |known| if has_sign(known) { through_ending(text, known) == Some(text) } else { text.ends_with(' ') };
            known.is_some_and(|known| known == text || ends_alike(known, text) && ends_once(known))
                || is_alone && (is_familiar || !self.has_joined && self.known.is_none())
        };
        let same = known.filter(|known| line.starts_with(known)).map(|known| &line[..known.len()]);
        let untyped = match ahead {
            Some(ahead) => same.or(without_start_of(line, &ahead.text()).filter(|_| !ahead.edited)),
            None => Some(line),
        };
        let changed = || through_ending(line, known.filter(|known| has_sign(known))?);
        match untyped.filter(|text| is_plain(text)) {
            Some(text) => (text, true),
            None => (same.or_else(changed).or(untyped.filter(|text| text.ends_with(' '))).unwrap_or(line), false),
        }
    }
}

/// Whether the keys may have put anything in `line`. A space can expand the word before it.
pub fn may_show(typed: &Typed, line: &str) -> bool {
    let (text, emptied) = (typed.text(), typed.killed && !typed.multi_line);
    !line.is_empty() && (typed.edited && !emptied || text.contains(' ') || without_start_of(line, &text).is_some())
}

/// `line` without the longest start of `typed` that it ends with, if there is one.
pub fn without_start_of<'t>(line: &'t str, typed: &str) -> Option<&'t str> {
    (1..=typed.len().min(line.len())).rev().find_map(|end| line.strip_suffix(typed.get(..end)?))
}

/// The shortest start of `line` that ends in a blank and that `prompt` matches.
pub fn prefix_that_matches<'t>(prompt: &Pattern, line: &'t str) -> Option<&'t str> {
    const LONGEST_PROMPT: usize = 512;
    let ends = line.match_indices(' ').map(|(at, _)| at).take_while(|&at| at < LONGEST_PROMPT);
    ends.map(|at| &line[..=at]).find(|start| prompt.is_match(start))
}
