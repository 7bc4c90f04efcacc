//! Where an unmarked prompt ends, in a line that may also hold a draft.
//!
//! A prompt that is taken too short only leaves the program not ready. One that is taken too long hides a draft.

use super::prompt::{Search, ShownPrompt, ends_alike, has_sign, through_ending};
use super::typed::Typed;
use crate::profile::Pattern;

impl Search<'_> {
    /// The prompt in a line that `ahead` may have changed. `None` if nothing tells where it ends.
    pub fn before_typed<'t>(&self, line: &'t str, ahead: &Typed) -> Option<&'t str> {
        let known = self.known.map(|known| known.own.as_str());
        let keeps_blank = |text: &&str| text.ends_with(' ') || known.is_none_or(|known| !known.ends_with(' '));
        let untyped = without_start_of(line, &ahead.text()).filter(keeps_blank);
        known
            .and_then(|known| same_start(line, known))
            .or(untyped.filter(|text| known.is_some_and(|known| ends_alike(known, text))))
            .or_else(|| through_ending(line, known?).filter(|text| !text.is_empty()))
            .or(untyped.filter(|_| !ahead.edited))
            // A command has read the keys, or the last of them has emptied the line.
            .or((line.ends_with(' ') && has_sign(line) && (known.is_some() || !ahead.special)).then_some(line))
    }

    /// The prompt in a line that no key has changed. The shell may have filled it, as with a command to be checked.
    pub fn before_filling<'t>(&self, line: &'t str) -> Option<&'t str> {
        let spec = self.spec;
        let Some(last) = self.known else { return Some(line) };
        let known = last.own.as_str();
        let same = same_start(line, known);
        let changed = || through_ending(line, known).filter(|_| has_sign(known));
        if line.is_empty() || line == known || spec.continuation.is_match(line) && same.is_none() {
            return Some(line);
        }
        if spec.changes_prompt.is_match(self.command) {
            return same.filter(|_| known.ends_with(' ') && !line.ends_with(' ')).or(Some(line));
        }
        // A prompt mostly ends in a blank, and a command mostly does not.
        if line.ends_with(' ') {
            let changed = changed().filter(|_| !spec.familiar.is_match(line));
            // A wrong split must not outlast the next command.
            let is_whole = !last.is_guessed() && (!last.filled || self.command.is_empty());
            // An unfamiliar prompt may have grown at its end, as by the state of a repository.
            return same.or(changed).filter(|_| is_whole && spec.familiar.is_match(known)).or(Some(line));
        }
        if !known.ends_with(' ') {
            let changed = changed().filter(|_| !ends_alike(known, line));
            return same.filter(|_| known.is_empty() || has_sign(known)).or(changed).or(Some(line));
        }
        // A prompt that has lost its blank for good counts once a person has pressed Enter at it.
        let entered = self.ahead.is_some_and(|ahead| !ahead.touched);
        same.or_else(changed).or(entered.then_some(line))
    }

    /// Whether `text` may hold a draft that the shell has put back, with no proven prompt since the join to tell by.
    pub fn may_be_filled(&self, text: &str) -> bool {
        let has_no_model = self.has_joined && self.known.is_none_or(ShownPrompt::is_guessed);
        has_no_model && !text.is_empty() && prefix_that_matches(&self.spec.familiar, text) != Some(text)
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

/// `start`, as a part of `line`, if `line` starts with it.
fn same_start<'t>(line: &'t str, start: &str) -> Option<&'t str> {
    line.get(..start.len()).filter(|text| *text == start)
}

/// The shortest start of `line` that ends in a blank and that `prompt` matches.
pub fn prefix_that_matches<'t>(prompt: &Pattern, line: &'t str) -> Option<&'t str> {
    const LONGEST_PROMPT: usize = 512;
    let ends = line.match_indices(' ').map(|(at, _)| at).take_while(|&at| at < LONGEST_PROMPT);
    ends.map(|at| &line[..=at]).find(|start| prompt.is_match(start))
}
