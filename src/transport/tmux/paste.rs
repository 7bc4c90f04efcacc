//! Notes in the pane whether its input stands inside a bracketed paste. The screen does not show that, and a host
//! that dies there leaves the next one to close it.

use memchr::memmem::rfind;

use crate::screen::{PASTE_END, PASTE_START};

pub const FORMAT: &str = "#{@ptyfence-paste}";

pub fn store(pane: &str, is_open: bool) -> String {
    format!("set-option -p -t {pane} @ptyfence-paste {}", u8::from(is_open))
}

#[derive(Default)]
pub struct Paste {
    pub is_open: bool,
    /// The latest input, as a marker may be split between two writes.
    tail: Vec<u8>,
}

impl Paste {
    pub fn found(is_open: bool) -> Self {
        Self { is_open, tail: Vec::new() }
    }

    pub fn after(&self, bytes: &[u8]) -> Self {
        let input = [&self.tail, bytes].concat();
        let (opened, closed) = (rfind(&input, PASTE_START), rfind(&input, PASTE_END));
        let tail = input[input.len().saturating_sub(PASTE_START.len() - 1)..].to_vec();
        Self { is_open: if opened == closed { self.is_open } else { opened > closed }, tail }
    }
}
