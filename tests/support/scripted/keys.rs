//! Splits input into keys.

pub enum Key {
    Char(char),
    Paste(String),
    Escape,
    /// The final byte of a cursor key, or `~` for Delete.
    Cursor(u8),
    /// A report, or the answer to a query.
    Other,
}

/// The first key and its length, or `None` if it is not yet whole.
pub fn first(input: &[u8]) -> Option<(Key, usize)> {
    let find = |end: &[u8]| memchr::memmem::find(input, end);
    Some(match input {
        [0x1b, b'[', b'2', b'0', b'0', b'~', ..] => {
            let end = find(b"\x1b[201~")?;
            (Key::Paste(String::from_utf8_lossy(&input[6..end]).replace('\r', "\n")), end + 6)
        }
        [0x1b, b'[' | b'O', key @ (b'A'..=b'D' | b'H' | b'F'), ..] => (Key::Cursor(*key), 3),
        [0x1b, b'[', b'3', b'~', ..] => (Key::Cursor(b'~'), 4),
        [0x1b, b'[', b'M', rest @ ..] => rest.get(2).map(|_| (Key::Other, 6))?,
        [0x1b, b'[', rest @ ..] => (Key::Other, 3 + rest.iter().position(|byte| (0x40..0x7f).contains(byte))?),
        [0x1b, b']' | b'P', ..] => {
            let ends = [find(b"\x07").map(|at| at + 1), find(b"\x1b\\").map(|at| at + 2)];
            (Key::Other, ends.into_iter().flatten().min()?)
        }
        [0x1b, ..] => (Key::Escape, 1),
        _ => {
            let length = input.first()?.leading_ones().clamp(1, 4) as usize;
            (Key::Char(String::from_utf8_lossy(input.get(..length)?).chars().next()?), length)
        }
    })
}
