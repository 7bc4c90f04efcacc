//! Named keys.

use std::fmt;
use std::str::FromStr;

use super::Modes;
use crate::{Error, Result};

/// A key by name. It is encoded for the modes that the program has set when it is written.
///
/// It parses from a name such as `enter`, `esc`, `page-up`, `f5`, `space`, `shift-enter`, `ctrl-c` or `alt-x`, or
/// from one character. Anything else is [`Error::InvalidInput`]. `Debug` does not show a typed character.
///
/// ```
/// use ptyfence::Key;
///
/// assert_eq!("ctrl-c".parse::<Key>()?, Key::Ctrl('c'));
/// # Ok::<(), ptyfence::Error>(())
/// ```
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
    AltEnter,
}

/// A key that has several names is serialized and shown under the first.
const NAMES: [(&str, Key); 24] = [
    ("enter", Key::Enter),
    ("escape", Key::Escape),
    ("tab", Key::Tab),
    ("shift-tab", Key::BackTab),
    ("backspace", Key::Backspace),
    ("delete", Key::Delete),
    ("insert", Key::Insert),
    ("up", Key::Up),
    ("down", Key::Down),
    ("left", Key::Left),
    ("right", Key::Right),
    ("home", Key::Home),
    ("end", Key::End),
    ("page-up", Key::PageUp),
    ("page-down", Key::PageDown),
    ("shift-enter", Key::ShiftEnter),
    ("alt-enter", Key::AltEnter),
    ("space", Key::Char(' ')),
    ("return", Key::Enter),
    ("esc", Key::Escape),
    ("backtab", Key::BackTab),
    ("back-tab", Key::BackTab),
    ("pageup", Key::PageUp),
    ("pagedown", Key::PageDown),
];

// The kitty keyboard flags that change a key press.
const DISAMBIGUATE: u8 = 1;
const ALL_KEYS: u8 = 8;
const WITH_TEXT: u8 = 16;

impl Key {
    /// Appends the key's bytes. Fails with `InvalidInput` for a key that has no encoding, such as `F(99)`.
    pub(crate) fn encode(self, modes: Modes, bytes: &mut Vec<u8>) -> Result<()> {
        let legacy = self.legacy(modes.application_cursor).ok_or_else(no_such_key)?;
        bytes.extend_from_slice(self.kitty(modes.kitty_keyboard).unwrap_or(legacy).as_bytes());
        Ok(())
    }

    fn legacy(self, application_cursor: bool) -> Option<String> {
        let cursor = |letter| format!("\x1b{}{letter}", if application_cursor { 'O' } else { '[' });
        let tilde = |number: u8| format!("\x1b[{number}~");
        Some(match self {
            Key::Enter => "\r".into(),
            Key::Escape => "\x1b".into(),
            Key::Tab => "\t".into(),
            Key::BackTab => "\x1b[Z".into(),
            Key::Backspace => "\x7f".into(),
            // A bare Enter would submit. Line editors take Escape-Enter for a new line, or ignore it.
            Key::ShiftEnter | Key::AltEnter => "\x1b\r".into(),
            Key::Up => cursor('A'),
            Key::Down => cursor('B'),
            Key::Right => cursor('C'),
            Key::Left => cursor('D'),
            Key::Home => cursor('H'),
            Key::End => cursor('F'),
            Key::Insert => tilde(2),
            Key::Delete => tilde(3),
            Key::PageUp => tilde(5),
            Key::PageDown => tilde(6),
            Key::F(number @ 1..=4) => format!("\x1bO{}", char::from(b'O' + number)),
            Key::F(number @ 5..=12) => tilde([15, 17, 18, 19, 20, 21, 23, 24][usize::from(number - 5)]),
            Key::Char(character) if !character.is_control() => character.into(),
            Key::Alt(character) if !character.is_control() => format!("\x1b{character}"),
            Key::Ctrl(character @ (' ' | '@'..='_' | 'a'..='z')) => char::from(character as u8 & 0x1f).into(),
            Key::Ctrl('/') => "\x1f".into(),
            Key::Ctrl('?') => "\x7f".into(),
            Key::F(_) | Key::Char(_) | Key::Alt(_) | Key::Ctrl(_) => return None,
        })
    }

    /// The key in the kitty keyboard protocol. `None` if `flags` leave the legacy encoding in force.
    fn kitty(self, flags: u8) -> Option<String> {
        const SHIFT: u8 = 1;
        const ALT: u8 = 2;
        const CTRL: u8 = 4;
        if flags & (DISAMBIGUATE | ALL_KEYS) == 0 {
            return None;
        }
        let all = flags & ALL_KEYS != 0;
        let shift = |character: char| u8::from(character.is_ascii_uppercase());
        let (character, modifiers) = match self {
            Key::Escape => ('\x1b', 0),
            Key::ShiftEnter => ('\r', SHIFT),
            Key::AltEnter => ('\r', ALT),
            Key::BackTab => ('\t', SHIFT),
            Key::Ctrl(character) => (character, CTRL),
            Key::Alt(character) => (character, ALT | shift(character)),
            Key::Enter if all => ('\r', 0),
            Key::Tab if all => ('\t', 0),
            Key::Backspace if all => ('\x7f', 0),
            Key::Char(character) if all => (character, shift(character)),
            Key::F(3) => return Some("\x1b[13~".into()),
            _ => return self.legacy(false).map(|legacy| legacy.replace("\x1bO", "\x1b[")),
        };
        let code = u32::from(character.to_ascii_lowercase());
        Some(match self {
            Key::Char(_) if flags & WITH_TEXT != 0 => {
                format!("\x1b[{code};{};{}u", modifiers + 1, u32::from(character))
            }
            _ if modifiers == 0 => format!("\x1b[{code}u"),
            _ => format!("\x1b[{code};{}u", modifiers + 1),
        })
    }

    /// The name that parses back to this key. `Key` has no `Display`, because a name can reveal what was typed.
    fn name(self) -> String {
        match self {
            Key::F(number) => format!("f{number}"),
            Key::Char(character) => character.into(),
            Key::Ctrl(character) => format!("ctrl-{character}"),
            Key::Alt(character) => format!("alt-{character}"),
            _ => NAMES.iter().find(|(_, key)| *key == self).map_or("", |(name, _)| name).into(),
        }
    }

    fn named(name: &str) -> Option<Key> {
        let character = |name: &str| if name.eq_ignore_ascii_case("space") { Some(' ') } else { name.parse().ok() };
        if let Some((_, key)) = NAMES.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)) {
            return Some(*key);
        }
        match (name.parse(), name.split_once('-')) {
            (Ok(character), _) => Some(Key::Char(character)),
            (_, Some((modifier, rest))) if modifier.eq_ignore_ascii_case("ctrl") => {
                Some(Key::Ctrl(character(rest)?.to_ascii_lowercase()))
            }
            (_, Some((modifier, rest))) if modifier.eq_ignore_ascii_case("alt") => character(rest).map(Key::Alt),
            _ => name.strip_prefix(['f', 'F'])?.parse().ok().map(Key::F),
        }
    }
}

fn no_such_key() -> Error {
    Error::invalid("a key is one printable character or a name such as enter, esc, up, f1 to f12, ctrl-c or alt-x")
}

impl FromStr for Key {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        Key::named(name).filter(|key| key.legacy(false).is_some()).ok_or_else(no_such_key)
    }
}

impl fmt::Debug for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Key::Char(_) => f.write_str("Key(..)"),
            Key::Ctrl(_) => f.write_str("Key(ctrl-..)"),
            Key::Alt(_) => f.write_str("Key(alt-..)"),
            _ => write!(f, "Key({})", self.name()),
        }
    }
}

#[cfg(feature = "serde")]
impl serde::Serialize for Key {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.name())
    }
}

#[cfg(feature = "serde")]
impl<'de> serde::Deserialize<'de> for Key {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::screen::{InputKind, classify};

    fn encoded(key: Key, application_cursor: bool, kitty_keyboard: u8) -> Result<String> {
        let mut bytes = Vec::new();
        key.encode(Modes { application_cursor, kitty_keyboard, ..Modes::default() }, &mut bytes)?;
        Ok(String::from_utf8(bytes).unwrap())
    }

    #[test]
    fn keys_are_encoded_for_the_modes() {
        // Legacy, application cursor, kitty, and kitty for all keys with their text.
        for (name, expected) in [
            ("enter", ["\r", "\r", "\r", "\x1b[13u"]),
            ("Esc", ["\x1b", "\x1b", "\x1b[27u", "\x1b[27u"]),
            ("up", ["\x1b[A", "\x1bOA", "\x1b[A", "\x1b[A"]),
            ("ctrl-C", ["\x03", "\x03", "\x1b[99;5u", "\x1b[99;5u"]),
            ("alt-x", ["\x1bx", "\x1bx", "\x1b[120;3u", "\x1b[120;3u"]),
            ("shift-enter", ["\x1b\r", "\x1b\r", "\x1b[13;2u", "\x1b[13;2u"]),
            ("f3", ["\x1bOR", "\x1bOR", "\x1b[13~", "\x1b[13~"]),
            ("f5", ["\x1b[15~"; 4]),
            ("space", [" ", " ", " ", "\x1b[32;1;32u"]),
            ("F", ["F", "F", "F", "\x1b[102;2;70u"]),
        ] {
            let key: Key = name.parse().unwrap();
            let modes = [(false, 0), (true, 0), (true, 1), (false, 25)];
            let all = modes.map(|(cursor, kitty)| encoded(key, cursor, kitty).unwrap());
            assert_eq!(all, expected, "{name}");
            assert_eq!(key.name().parse::<Key>().unwrap(), key);
            let kind = if matches!(key, Key::Char(_)) { InputKind::Text } else { InputKind::Key };
            assert_eq!(all.map(|bytes| classify(bytes.as_bytes())), [kind; 4], "{name}");
        }
    }

    #[test]
    fn a_key_with_no_encoding_is_refused() {
        for name in ["", "f0", "f13", "ctrl-", "ctrl-é", "\n", "hello", "meta-x"] {
            assert!(matches!(name.parse::<Key>(), Err(Error::InvalidInput { .. })), "{name:?}");
        }
        for key in [Key::F(99), Key::Char('\r'), Key::Alt('\x1b')] {
            assert!(matches!(encoded(key, false, 1), Err(Error::InvalidInput { .. })));
        }
    }

    #[test]
    fn debug_hides_what_was_typed() {
        let keys = [Key::Char('q'), Key::Alt('q'), Key::Ctrl('q'), Key::Enter];
        assert_eq!(format!("{keys:?}"), "[Key(..), Key(alt-..), Key(ctrl-..), Key(enter)]");
    }

    #[cfg(feature = "serde")]
    #[test]
    fn a_key_is_serialized_as_its_name() {
        let (keys, json) = ([Key::Ctrl('c'), Key::PageUp], r#"["ctrl-c","page-up"]"#);
        assert_eq!(serde_json::to_string(&keys).unwrap(), json);
        assert_eq!(serde_json::from_str::<[Key; 2]>(json).unwrap(), keys);
    }
}
