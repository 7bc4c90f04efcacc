//! Keys that take text out of a composer.

use std::iter::repeat_n;

use unicode_segmentation::UnicodeSegmentation;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::{Plan, transform};
use crate::Key;
use crate::profile::spec::{EraseUnit, Keys};
use crate::profile::{Caret, Composer, Holds, KeyName, Profile};

impl Plan {
    /// Keys that remove this text from a composer with the caret at its end. With [`Holds::After`] they remove nothing
    /// before the text. Otherwise the composer holds nothing else, and the keys may overshoot.
    pub fn erase(&self, composer: &Composer, holds: &Holds) -> Vec<Key> {
        let (keys, rules) = (&self.0.profile.spec().keys, self.rules());
        let held = transform(&self.0.body, rules.nfc, rules.tab.as_deref().filter(|_| rules.tab_expands));
        // If the text itself ends like a placeholder, the composer is showing that text and has not collapsed it.
        let collapsed = self.placeholder_in(&composer.text).filter(|_| self.placeholder_in(&held).is_none());
        let backspaces = match (holds, collapsed) {
            (Holds::Nothing, _) => 0,
            _ if composer.is_in_empty_shell() => return KeyName::keys(&keys.leave_shell),
            (Holds::After(_), Some((placeholder, _))) => 1 + usize::from(placeholder.space_after),
            (Holds::After(_), None) => units(&held, keys.erase_unit),
            (_, Some(_)) => return self.0.profile.clear(composer),
            (_, None) if keys.clears() => {
                let shown = composer.text.split('\n').count();
                // Wrapping at words can leave half of each row unused.
                let hidden = if composer.clipped { 2 * rows(self.drawn(), composer.width) } else { 0 };
                return keys.clear(shown.max(hidden));
            }
            (_, None) => held.chars().count() + usize::from(*holds == Holds::TextAndNewline),
        };
        vec![Key::Backspace; backspaces]
    }
}

impl Profile {
    internal! {
        /// Keys that empty a composer whatever it holds and wherever its caret is. If text is out of view they may not
        /// be enough, and the fence asks again.
        fn clear(&self, composer: &Composer) -> Vec<Key> {
            let keys = &self.spec().keys;
            if composer.is_in_empty_shell() {
                return KeyName::keys(&keys.leave_shell);
            }
            if keys.clears() {
                return keys.clear(composer.text.split('\n').count());
            }
            let length = composer.text.chars().count();
            let ahead = if composer.caret == Caret::End { 0 } else { length };
            repeat_n(Key::Delete, ahead).chain(repeat_n(Key::Backspace, length)).collect()
        }
    }
}

impl Keys {
    fn clears(&self) -> bool {
        !self.clear.is_empty() || !self.clear_row.is_empty()
    }

    fn clear(&self, rows: usize) -> Vec<Key> {
        [KeyName::keys(&self.clear), KeyName::keys(&self.clear_row).repeat(rows)].concat()
    }
}

/// The fewest rows that `text` takes at `width`, which is 0 if nothing wraps it.
pub fn rows(text: &str, width: u16) -> usize {
    text.split('\n').map(|line| 1 + line.width().checked_div(width.into()).unwrap_or(0)).sum()
}

/// How many Backspaces remove `text` and nothing before it.
fn units(text: &str, unit: EraseUnit) -> usize {
    let has_cell = |c: &char| c.width() != Some(0);
    match unit {
        EraseUnit::Char => text.chars().count(),
        EraseUnit::Cell => text.chars().filter(has_cell).count(),
        // A leading combining mark has joined the character before it, which must not be erased.
        EraseUnit::Grapheme => text.trim_start_matches(|c| !has_cell(&c)).graphemes(true).count(),
    }
}
