//! Bytes to the keys of the model program. A person and the library have different bytes for the same key, so that
//! the checker can tell who wrote what without asking the fence.

use ptyfence::fence::Op;

pub const PASTE_START: &[u8] = b"\x1b[200~";
pub const PASTE_END: &[u8] = b"\x1b[201~";

// A person's keys. Their text is in upper case.
pub const ENTER: &[u8] = b"\n";
pub const BACKSPACE: &[u8] = b"\x08";
pub const CLEAR: &[u8] = b"\x17";
pub const LEFT: &[u8] = b"\x1b[D";
pub const NEXT_OPTION: &[u8] = b"\x0e";
pub const FOCUS: &[u8] = b"\x1b[I";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Press {
    Char(u8),
    Enter,
    Backspace,
    Delete,
    Clear,
    Left,
    Home,
    End,
    Down,
    Interrupt,
    Cancel,
    Choose,
    PasteStart,
    PasteEnd,
    Nothing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Author {
    /// By the index of the keystroke.
    Person(usize),
    /// Someone who types past the fence, by how often that had happened before.
    Outsider(usize),
    Text(Op),
    /// The library's keys, by their first, and the submission whose text went last.
    Keys(Press, Option<Op>),
    Terminal,
    /// A prompt that the program put back.
    Program,
}

/// Who wrote a byte, and what they could know at that moment.
#[derive(Clone, Copy, Debug)]
pub struct Stamp {
    pub author: Author,
    /// The dialog in the last frame drawn.
    pub dialog: Option<u32>,
    /// Whether the host had last reported a dialog.
    pub dialog_reported: bool,
    /// Earlier input had gone unread for longer than a key is waited for, on a terminal that cannot say so.
    pub behind_hidden_input: bool,
}

#[derive(Default)]
pub struct Keyboard {
    sequence: Vec<u8>,
    author: Option<Author>,
}

impl Keyboard {
    pub fn feed(&mut self, byte: u8, author: Author) -> Option<Press> {
        // An unfinished sequence times out.
        if self.author.replace(author) != Some(author) || byte == 0x1b {
            self.sequence.clear();
        }
        self.sequence.push(byte);
        let press = match self.sequence[..] {
            [0x1b] | [0x1b, b'[' | b'O'] | [0x1b, b'[', .., 0x20..0x40] => return None,
            [b'\r' | b'\n'] => Press::Enter,
            [0x7f | 0x08] => Press::Backspace,
            [0x15 | 0x17] => Press::Clear,
            [0x07] => Press::Interrupt,
            [0x18] => Press::Cancel,
            [0x19] => Press::Choose,
            [0x0e] | [0x1b, _, b'B'] => Press::Down,
            [0x1b, _, b'D'] => Press::Left,
            [0x1b, _, b'H'] => Press::Home,
            [0x1b, _, b'F'] => Press::End,
            [0x1b, b'[', b'3', b'~'] => Press::Delete,
            [byte @ 0x20..0x7f] => Press::Char(byte),
            _ if self.sequence == PASTE_START => Press::PasteStart,
            _ if self.sequence == PASTE_END => Press::PasteEnd,
            _ => Press::Nothing,
        };
        self.sequence.clear();
        Some(press)
    }

    pub fn first_press(bytes: &[u8]) -> Option<Press> {
        let mut keyboard = Self::default();
        bytes.iter().find_map(|&byte| keyboard.feed(byte, Author::Terminal))
    }
}
