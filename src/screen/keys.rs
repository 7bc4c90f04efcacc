//! Named keys.

use super::Modes;

/// A key by name. It is encoded for the modes that the program has set when it is written.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the names are the keys'")]
pub enum Key {
    Enter,
    Escape,
    Tab,
    BackTab,
    Backspace,
    Delete,
    Insert,
    Up,
    Down,
    Left,
    Right,
    Home,
    End,
    PageUp,
    PageDown,
    ShiftEnter,
    F(u8),
    Char(char),
    Ctrl(char),
    Alt(char),
}

impl Key {
    /// Appends the key's bytes. Fails with `InvalidInput` for a key that has no encoding, such as `F(99)`.
    pub(crate) fn encode(self, modes: Modes, bytes: &mut Vec<u8>) -> crate::Result<()> {
        todo!()
    }
}

/// What a write could do to a composer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InputKind {
    /// Nothing: it is empty, or only whole focus and mouse reports.
    Report,
    /// It ends in printable text, typed or pasted, which a composer would draw.
    Text,
    /// It is exactly one other key.
    Key,
    /// Anything else.
    Keys,
}

pub fn classify(bytes: &[u8]) -> InputKind {
    todo!()
}
