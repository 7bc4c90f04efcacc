//! Which characters share a cell under mode 2027, and when that cell becomes wide.
//!
//! The rules read only the text of the cell before the cursor. A cluster can therefore be split across writes, and a
//! viewer that joins in the middle of one continues it.

use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthChar;

/// The most that one cell holds. Past it, a mark is dropped and any other character starts a new cell.
const MAX_BYTES: usize = 64;

const JOINER: char = '\u{200d}';
const EMOJI_PRESENTATION: char = '\u{fe0f}';
const DEVANAGARI_RA: char = '\u{930}';

pub(super) fn has_room(cell: &str, next: char) -> bool {
    cell.len() + next.len_utf8() <= MAX_BYTES
}

/// Whether a character can be a later part of an emoji.
pub(super) fn is_of_an_emoji(character: char) -> bool {
    matches!(character, EMOJI_PRESENTATION | '\u{2190}'..='\u{2bff}' | '\u{1f000}'..='\u{1faff}')
}

/// Whether `next` goes into the cell that holds `cell`, as a character of no width also does with the mode off.
///
/// ASCII always starts a cell, so that runs of it need no look at the cell before. UAX #29 differs only after a
/// prepended sign, such as U+0600.
pub(super) fn joins(cell: &str, next: char) -> bool {
    if next.is_ascii() || !has_room(cell, next) {
        return false;
    }
    if next.width() == Some(0) {
        return true;
    }
    let mut bytes = [0; MAX_BYTES];
    bytes[..cell.len()].copy_from_slice(cell.as_bytes());
    let len = cell.len() + next.encode_utf8(&mut bytes[cell.len()..]).len();
    str::from_utf8(&bytes[..len]).is_ok_and(|both| both.graphemes(true).next() == Some(both))
}

/// Whether a narrow cell that holds `cell` becomes wide when `next` joins it.
///
/// The specification widens emoji and nothing else, so a vowel sign takes no cell. Devanagari conjuncts are the
/// exception: a half form stands beside the next consonant, and both terminals and programs give the pair two cells.
pub(super) fn widens(cell: &str, next: char) -> bool {
    match next {
        // The selector, a skin tone, or the second half of a flag.
        EMOJI_PRESENTATION | '\u{1f3fb}'..='\u{1f3ff}' | '\u{1f1e6}'..='\u{1f1ff}' => true,
        // Ra is drawn under the consonant before it.
        DEVANAGARI_RA => false,
        '\u{915}'..='\u{939}' | '\u{958}'..='\u{95f}' => true,
        // The next part of a joined emoji.
        _ => cell.ends_with(JOINER) && next.width() != Some(0) && !next.is_alphabetic(),
    }
}
