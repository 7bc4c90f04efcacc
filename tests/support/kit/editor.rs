//! A small line editor with no I/O of its own.

use std::sync::LazyLock;

use super::Profile;

pub const PROMPT: &str = "\x1b[?2004h\r\x1b[K> ";

pub static PROFILE: LazyLock<Profile> = LazyLock::new(|| {
    let source = "version = 1\nextends = 'line'\nkeys.clear = ['ctrl-u']\nline = { prompt = '^> ', raw = true }";
    Profile::from_toml(source).unwrap()
});

/// Knows text, bracketed paste, Backspace, Ctrl-U and Enter. Erases within one row only.
#[derive(Default)]
pub struct Editor {
    draft: String,
    in_sequence: bool,
}

impl Editor {
    /// Gives `take` each entered line, and returns what to draw.
    pub fn feed(&mut self, input: &[u8], mut take: impl FnMut(String)) -> String {
        let mut drawn = String::new();
        for &byte in input {
            match byte {
                0x1b => self.in_sequence = true,
                _ if self.in_sequence => self.in_sequence = byte != b'~',
                b'\r' | b'\n' => {
                    take(std::mem::take(&mut self.draft));
                    drawn.extend(["\r\n\x1b[?2004l", PROMPT]);
                }
                0x15 => {
                    self.draft.clear();
                    drawn.push_str("\r> \x1b[K");
                }
                0x7f => drawn.extend(self.draft.pop().map(|_| "\x08\x1b[K")),
                0x20..0x7f => {
                    self.draft.push(byte.into());
                    drawn.push(byte.into());
                }
                _ => {}
            }
        }
        drawn
    }
}
