//! What the keys written so far say about a line, where the screen cannot.

use crate::profile::Composer;
use crate::screen::{InputDecoder, InputEvent, InputState};

/// How much of the end of a line is remembered: more than a large screen shows.
const KEPT: usize = 64 * 1024;
const CTRL_C: u8 = 0x03;

/// A key that ends a line.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum EndKey {
    Enter,
    Cancel,
}

/// The keys since the last [`EndKey`].
#[derive(Clone, Default)]
pub struct Typed {
    text: Vec<u8>,
    /// Whether any key could have put text in the line.
    pub touched: bool,
    /// Whether a key may have made the line differ from [`text`](Self::text).
    pub edited: bool,
    /// Whether the caret may be before the end.
    pub moved: bool,
    /// Whether the line may hold a newline.
    pub multi_line: bool,
    /// Whether the last key erased everything before a caret at the end.
    pub killed: bool,
    /// Whether the text has begun with a blank since Ctrl-U. It may still be on screen after Backspace.
    pub began_with_blank: bool,
    /// Whether the last key was text.
    pub ends_in_text: bool,
    /// Whether a draft has been seen, with no key since that could erase all of it.
    pub drawn: bool,
    /// Whether Ctrl-L has been pressed, which draws the prompt again at the top.
    pub cleared: bool,
    /// Whether Backspace or Ctrl-U has been pressed.
    pub erased: bool,
    /// Whether a key other than text, Backspace and Enter has been pressed since Ctrl-U.
    pub special: bool,
    /// Whether Ctrl-D has followed text. Where the kernel edits, the program then has it, and no key erases it.
    pub pushed: bool,
    /// Whether Ctrl-S has been pressed and Ctrl-Q has not, so that the screen may stand still.
    pub frozen: bool,
    /// After Escape, which may have left insert mode: how much of `text` cannot have been inserted since.
    escaped: Option<usize>,
    /// Whether the last key takes the next as its argument.
    prefixed: bool,
}

impl Typed {
    /// For a line that holds a draft whose keys the reader has not seen.
    pub fn unseen() -> Self {
        let mut typed = Self { special: true, ..Self::default() };
        typed.unknown();
        typed
    }

    pub fn has_text(&self) -> bool {
        !self.text.is_empty()
    }

    pub fn text(&self) -> std::borrow::Cow<'_, str> {
        String::from_utf8_lossy(&self.text)
    }

    /// Whether [`text`](Self::text) may have lost its start.
    pub fn is_cut(&self) -> bool {
        self.text.len() >= KEPT
    }

    /// Whether `shown` is some of this text, and not a piece of a prompt that is being drawn.
    pub fn includes(&self, shown: &str) -> bool {
        !shown.trim().is_empty() && self.text().contains(shown)
    }

    /// Whether the keys are only blanks and moves of the caret.
    pub fn is_blanks_behind_caret(&self) -> bool {
        self.moved && !self.edited && self.has_text() && self.text.iter().all(u8::is_ascii_whitespace)
    }

    /// Whether text might act as commands to a modal editor.
    pub fn mode_in_doubt(&self) -> bool {
        self.escaped.is_some() || self.prefixed
    }

    /// Ends the doubt after Escape if `shown`, with the caret at its end, has what was typed since.
    pub fn see_inserted(&mut self, shown: &str) {
        let since = self.escaped.and_then(|from| self.text.get(from..)).unwrap_or_default();
        if !since.is_empty() && shown.as_bytes().ends_with(since) {
            self.escaped = None;
        }
    }

    fn take(&mut self, event: InputEvent<'_>) -> Option<EndKey> {
        const UNKNOWN_KEY: u8 = 0;
        // Each key counts as the control character that does the same.
        let control = match event {
            InputEvent::Text(text) => {
                self.insert(text);
                return None;
            }
            InputEvent::Bracket => return None,
            InputEvent::Control(byte) => byte,
            InputEvent::CaretKey => 0x02,
            InputEvent::Delete => 0x04,
            InputEvent::End => 0x05,
            InputEvent::HistoryKey | InputEvent::ModifiedEnter | InputEvent::OtherSequence => UNKNOWN_KEY,
            // In vi mode these go back to inserting.
            InputEvent::Escaped(b'i' | b'a' | b'I' | b'A') => UNKNOWN_KEY,
            InputEvent::Escaped(byte) => {
                self.escaped = Some(self.text.len());
                if matches!(byte, b'\r' | CTRL_C) { byte } else { UNKNOWN_KEY }
            }
        };
        self.control(control)
    }

    fn insert(&mut self, text: &[u8]) {
        (self.touched, self.ends_in_text, self.killed, self.prefixed) = (true, true, false, false);
        self.multi_line |= memchr::memchr2(b'\n', b'\r', text).is_some();
        self.edited |= self.moved;
        self.began_with_blank |= self.text.is_empty() && text.first().is_some_and(u8::is_ascii_whitespace);
        self.text.extend_from_slice(&text[text.len().saturating_sub(KEPT)..]);
        if self.text.len() > 2 * KEPT {
            self.text.drain(..KEPT);
            self.escaped = self.escaped.map(|_| self.text.len());
        }
    }

    fn control(&mut self, byte: u8) -> Option<EndKey> {
        let quoted = std::mem::take(&mut self.prefixed);
        self.ends_in_text = false;
        // One Backspace may take several blanks, or several characters that are not ASCII.
        let leaves_text = |rest: &[u8]| rest.is_ascii() && !rest.trim_ascii().is_empty();
        self.drawn &= matches!(byte, 0x01 | 0x02 | 0x05 | 0x06 | 0x0c)
            || byte == 0x7f && !self.moved && self.text.split_last().is_some_and(|(_, rest)| leaves_text(rest));
        self.erased |= matches!(byte, 0x15 | 0x7f);
        self.special = (byte != 0x15 || quoted) && (self.special || !matches!(byte, 0x7f | b'\r' | b'\n'));
        self.pushed |= byte == 0x04 && !self.text.is_empty();
        match byte.checked_add(b'@').map(char::from) {
            Some('C') => return Some(EndKey::Cancel),
            _ if quoted => self.unknown(),
            Some('M' | 'J') => return Some(EndKey::Enter),
            Some('L') => self.cleared = true,
            Some('E') => self.moved = false,
            Some('A' | 'B' | 'F') => self.moved = true,
            Some('U') => {
                (self.killed, self.began_with_blank) = (!self.moved, false);
                self.edited |= self.moved || self.multi_line;
                self.text.clear();
            }
            _ if matches!(byte, 0x08 | 0x7f) => {
                self.edited |= self.moved;
                while self.text.pop().is_some_and(|byte| byte & 0xc0 == 0x80) {}
            }
            Some('D' | 'K' | 'W') => self.edited = true,
            Some('I') => (self.touched, self.edited, self.killed) = (true, true, false),
            Some('S') => {
                self.unknown();
                self.frozen = true;
            }
            Some('Q') if self.frozen => self.frozen = false,
            Some('V' | 'X' | 'Q' | ']') => {
                self.unknown();
                self.prefixed = true;
            }
            _ => self.unknown(),
        }
        self.escaped = self.escaped.map(|_| self.text.len());
        None
    }

    /// Notes a key that could have done anything to the line.
    pub fn unknown(&mut self) {
        (self.touched, self.edited, self.moved, self.multi_line, self.killed) = (true, true, true, true, false);
    }
}

/// Follows the program's input from one end of a line to the next.
#[derive(Clone, Default)]
pub struct Keyboard {
    decoder: InputDecoder,
    pub typed: Typed,
}

impl Keyboard {
    pub fn resuming(input: InputState) -> Self {
        Self { decoder: InputDecoder::resuming(input), typed: Typed::default() }
    }

    pub fn state(&self) -> InputState {
        self.decoder.state()
    }

    /// Whether the last key was Escape, or a sequence is unfinished.
    pub fn mid_sequence(&self) -> bool {
        self.decoder.is_mid_sequence()
    }

    /// A prompt is up, with a `composer` unless it continues a command. One that reads empty is so if no key that is
    /// yet to be drawn can have brought text.
    pub fn note_prompt(&mut self, composer: Option<&Composer>) {
        self.decoder.note_prompt(composer.is_some());
        let typed = &self.typed;
        if composer.is_some_and(Composer::is_empty) && (typed.killed || !typed.has_text() && !typed.edited) {
            self.decoder.note_empty_line();
        }
    }

    /// The prompt that was seen is another program's.
    pub fn forget_prompt(&mut self) {
        self.decoder.learn(InputState { is_at_prompt: false, is_at_primary_prompt: false, ..self.state() });
    }

    pub fn forget_paste(&mut self) {
        self.decoder.forget_paste();
    }

    pub fn forget(&mut self) {
        *self = Self::resuming(InputState { follows_ctrl_c: self.state().follows_ctrl_c, ..InputState::default() });
    }

    /// Takes keys from the front of `bytes` up to one that ends the line, and gives that with the keys before it.
    pub fn take(&mut self, bytes: &mut &[u8]) -> Option<(EndKey, Typed)> {
        while let Some(event) = self.decoder.next(bytes) {
            if let Some(end) = self.typed.take(event) {
                if end == EndKey::Cancel {
                    // The kernel makes a signal of Ctrl-C also in a paste, which the editor then drops.
                    self.forget_paste();
                }
                return Some((end, std::mem::take(&mut self.typed)));
            }
        }
        None
    }
}
