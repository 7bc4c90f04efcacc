//! Whether a running command waits for a person. Its words alone never decide that: the terminal or the process must agree.

use serde::Deserialize;

use crate::profile::{KeyName, Pattern};
use crate::screen::rows;
use crate::screen::{Frame, Position};
use crate::transport::Tty;
use crate::{Key, WaitReason};

/// The `[waiting]` table. The patterns see the cursor's line up to the cursor.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct WaitingSpec {
    password: Pattern,
    question: Pattern,
    pager: Pattern,
    leave_pager: Vec<KeyName>,
}

impl WaitingSpec {
    /// The words that the command may be waiting at: before the cursor, or a question on the line above it.
    /// A line that is read with no echo needs none.
    pub fn words(&self, frame: Frame<'_>, tty: &Tty) -> Option<String> {
        let cursor = Some(frame.cursor()).filter(|_| self.question.is_set())?;
        let own = rows::text_before(frame, cursor);
        if !own.trim().is_empty() || tty.canonical_limit.is_some() && tty.echo == Some(false) {
            return Some(own);
        }
        let above = rows::text_before(frame, Position { line: cursor.line.checked_sub(1)?, col: frame.size().cols });
        self.question.is_match(&above).then_some(above)
    }

    pub fn names_a_password(&self, frame: Frame<'_>) -> bool {
        self.password.is_match(&rows::text_before(frame, frame.cursor()))
    }

    pub fn reason(&self, words: &str, frame: Frame<'_>, tty: &Tty) -> Option<WaitReason> {
        let (is_read, is_raw) = (tty.has_reader == Some(true), tty.canonical_limit.is_none() && tty.echo.is_some());
        let names_a_password = tty.echo == Some(false) && self.password.is_match(words);
        if is_raw && self.is_at_pager(words, is_read, frame) {
            Some(WaitReason::Pager)
        } else if !is_raw && tty.echo == Some(false) && tty.has_reader != Some(false)
            || names_a_password && (is_read || !is_raw || tty.has_editor_modes)
        {
            Some(WaitReason::Password)
        } else {
            // A line editor polls for its keys, so it is not found reading.
            let asks = is_read || tty.has_editor_modes && self.question.is_match(words);
            (asks && !frame.is_full_screen()).then_some(WaitReason::Question)
        }
    }

    /// It takes two signs to tell a pager from a command. One whose prompt is unknown must be on the bottom row too.
    fn is_at_pager(&self, words: &str, is_read: bool, frame: Frame<'_>) -> bool {
        let row = (frame.cursor().line - frame.top()) as u16;
        let stands_out = frame.row(row).cells.first().is_some_and(|cell| cell.style.inverse);
        match self.pager.is_match(words.trim_end()) {
            true => is_read || stands_out,
            false => is_read && stands_out && row + 1 == frame.size().rows,
        }
    }

    /// The keys that back out of the wait, where the profile's interrupt keys would not.
    pub fn leaving_keys(&self, reason: WaitReason) -> Option<Vec<Key>> {
        (reason == WaitReason::Pager).then(|| KeyName::keys(&self.leave_pager))
    }
}
