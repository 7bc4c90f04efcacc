//! What the keys written so far say about a line, where the screen cannot.

/// How much of the end of a line is remembered: more than a large screen shows.
const KEPT: usize = 64 * 1024;
const LONGEST_SEQUENCE: usize = 16;
const ESC: u8 = 0x1b;
const CTRL_C: u8 = 0x03;

/// A key that ends a line.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum EndKey {
    Enter,
    Cancel,
}

/// The keys since the last [`EndKey`].
#[derive(Default)]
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
    /// Whether a draft has been seen, with no key since that could erase it.
    pub drawn: bool,
    /// Whether Ctrl-L has been pressed, which draws the prompt again at the top.
    pub cleared: bool,
    /// Whether Backspace or Ctrl-U has been pressed.
    pub erased: bool,
    /// Whether any other key that is not text has been pressed since Ctrl-U.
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

    fn insert(&mut self, text: &[u8]) {
        (self.touched, self.killed, self.prefixed) = (true, false, false);
        self.edited |= self.moved;
        self.text.extend_from_slice(&text[text.len().saturating_sub(KEPT)..]);
        if self.text.len() > 2 * KEPT {
            self.text.drain(..KEPT);
            self.escaped = self.escaped.map(|_| self.text.len());
        }
    }

    fn control(&mut self, byte: u8) -> Option<EndKey> {
        let quoted = std::mem::take(&mut self.prefixed);
        self.drawn &= matches!(byte, 0x01 | 0x02 | 0x05 | 0x06 | 0x0c);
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
                self.killed = !self.moved;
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

/// Splits input into keys, across writes.
#[derive(Default)]
pub struct Keyboard {
    /// The escape sequence so far.
    sequence: Vec<u8>,
    in_paste: bool,
    pub typed: Typed,
}

impl Keyboard {
    /// Whether the last key was Escape, or a sequence is unfinished.
    pub fn mid_sequence(&self) -> bool {
        !self.sequence.is_empty()
    }

    pub fn in_paste(&self) -> bool {
        self.in_paste
    }

    pub fn forget_paste(&mut self) {
        self.in_paste = false;
    }

    pub fn forget(&mut self) {
        self.forget_paste();
        self.sequence.clear();
        self.typed = Typed::default();
    }

    /// Takes keys from the front of `bytes` up to one that ends the line, and gives that with the keys before it.
    pub fn take(&mut self, bytes: &mut &[u8]) -> Option<(EndKey, Typed)> {
        while let Some((&byte, rest)) = bytes.split_first() {
            let run = match (self.mid_sequence(), self.in_paste) {
                (true, _) => Some(0),
                (_, true) => memchr::memchr2(ESC, CTRL_C, bytes),
                _ => bytes.iter().position(u8::is_ascii_control),
            };
            if let (text @ [_, ..], rest) = bytes.split_at(run.unwrap_or(bytes.len())) {
                self.typed.multi_line |= memchr::memchr2(b'\n', b'\r', text).is_some();
                self.typed.insert(text);
                *bytes = rest;
                continue;
            }
            *bytes = rest;
            // The kernel makes a signal of it, in a paste too.
            self.in_paste &= byte != CTRL_C;
            let end = if byte == ESC || self.mid_sequence() { self.escape(byte) } else { self.typed.control(byte) };
            if let Some(end) = end {
                return Some((end, std::mem::take(&mut self.typed)));
            }
        }
        None
    }

    fn escape(&mut self, byte: u8) -> Option<EndKey> {
        self.sequence.push(byte);
        let typed = &mut self.typed;
        let control = match &self.sequence[1..] {
            [] | [b'[' | b'O'] => return None,
            [b'[', .., 0x20..=0x3f] if self.sequence.len() < LONGEST_SEQUENCE => return None,
            b"[200~" | b"[201~" => {
                self.in_paste = self.sequence[4] == b'0';
                None
            }
            [b'[' | b'O', b'C' | b'D' | b'H'] | b"[1~" => Some(0x02),
            [b'[' | b'O', b'F'] | b"[4~" => Some(0x05),
            b"[3~" => Some(0x04),
            b"[13u" => Some(b'\r'),
            b"[99;5u" => Some(0x03),
            [b'[' | b'O', ..] => Some(0),
            // These go back to inserting.
            [b'i' | b'a' | b'I' | b'A'] if typed.escaped.is_none() => Some(0),
            _ => {
                typed.escaped = Some(typed.text.len());
                Some(if matches!(byte, b'\r' | 0x03) { byte } else { 0 })
            }
        };
        self.sequence.truncate(usize::from(byte == ESC));
        typed.control(control?)
    }
}
