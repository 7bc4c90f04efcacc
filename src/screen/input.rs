//! Tells text, keys and a viewer's own reports apart.

use super::scan::ESC;

/// The brackets around a paste.
pub const PASTE_START: &[u8] = b"\x1b[200~";
pub const PASTE_END: &[u8] = b"\x1b[201~";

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

/// Reports among other input are passed over: the rest decides.
pub fn classify(mut bytes: &[u8]) -> InputKind {
    let mut kind = InputKind::Report;
    while !bytes.is_empty() {
        let (next, len) = first(bytes);
        kind = match next {
            InputKind::Report => kind,
            InputKind::Key if kind != InputKind::Report => InputKind::Keys,
            _ => next,
        };
        bytes = &bytes[len..];
    }
    kind
}

fn is_printable(byte: &u8) -> bool {
    !byte.is_ascii_control()
}

/// The first key, report, paste or run of text, and its length.
fn first(bytes: &[u8]) -> (InputKind, usize) {
    match bytes {
        [ESC, b'[', b'M', 0x20..=0xff, 0x20..=0xff, 0x20..=0xff, ..] => (InputKind::Report, 6),
        [ESC, b'[', ..] if bytes.starts_with(PASTE_START) => paste(bytes),
        [ESC, b'[', rest @ ..] => {
            let (params, rest) = rest.split_at(rest.iter().take_while(|byte| matches!(byte, 0x20..0x40)).count());
            match rest.first() {
                Some(&action @ 0x40..0x7f) => (control_sequence(params, action), params.len() + 3),
                _ => (InputKind::Keys, params.len() + 2),
            }
        }
        [ESC, b']' | b'P' | b'_', _, ..] => {
            // A terminal's answer, whose body is not text.
            let len = 2 + bytes[2..].iter().take_while(|byte| is_printable(byte)).count();
            (InputKind::Keys, len)
        }
        [ESC, b'O', 0x40..0x7f, ..] => (InputKind::Key, 3),
        [ESC, next, ..] if *next != ESC => (InputKind::Key, bytes.len().min(1 + next.leading_ones().max(1) as usize)),
        _ => match bytes.iter().take_while(|byte| is_printable(byte)).count() {
            0 => (InputKind::Key, 1),
            len => (InputKind::Text, len),
        },
    }
}

fn paste(bytes: &[u8]) -> (InputKind, usize) {
    let Some(end) = memchr::memmem::find(bytes, PASTE_END) else { return (InputKind::Keys, bytes.len()) };
    let draws = bytes[PASTE_START.len()..end].iter().any(is_printable);
    (if draws { InputKind::Text } else { InputKind::Keys }, end + PASTE_END.len())
}

fn control_sequence(params: &[u8], action: u8) -> InputKind {
    let is_mouse = |params: &[u8]| {
        let mut numbers = params.split(|&byte| byte == b';');
        numbers.clone().count() == 3
            && numbers.all(|digits| !digits.is_empty() && digits.iter().all(u8::is_ascii_digit))
    };
    match (params, action) {
        ([], b'I' | b'O') => InputKind::Report,
        ([b'<', params @ ..], b'M' | b'm') | (params, b'M') if is_mouse(params) => InputKind::Report,
        (_, b'u') if is_kitty_text(params) => InputKind::Text,
        _ => InputKind::Key,
    }
}

/// Whether a kitty key event presses a printable key, with Shift at most.
fn is_kitty_text(params: &[u8]) -> bool {
    const FUNCTION_KEYS: std::ops::RangeInclusive<char> = '\u{e000}'..='\u{f8ff}';
    let mut fields = std::str::from_utf8(params).unwrap_or("").split(';');
    let key = fields.next().and_then(|codes| char::from_u32(codes.split(':').next()?.parse().ok()?));
    key.is_some_and(|key| !key.is_control() && !FUNCTION_KEYS.contains(&key))
        && matches!(fields.next(), None | Some("" | "1" | "2" | "1:1" | "2:1"))
}

#[cfg(test)]
mod tests {
    use super::InputKind::{Key, Keys, Report, Text};
    use super::classify;

    #[test]
    fn input_is_classified() {
        let reports = ["", "\x1b[I", "\x1b[O", "\x1b[<0;10;5M", "\x1b[<0;1;1m\x1b[I", "\x1b[M !!", "\x1b[32;10;5M"];
        let text = ["a", "日本", "\x1b[Oedit", "a\x1b[I", "\x1b[M !!x", "\x7fa", "\x1b[200~a\n\x1b[201~", "\x1b[97u"];
        let key = ["\r", "\x1b", "\x1b[99;5u", "\x1b[D", "\x1bOP", "\x1bé", "\x1b[I\r", "\x1b[1I", "\x1b[<0;1M"];
        let keys = ["a\r", "\x1b\x1b", "\x1b[<0;1", "\x1b[200~\x1b[I", "\x1b[200~\x1b[201~", "\x1b]11;rgb:0/0/0\x07"];
        for (inputs, kind) in [(&reports[..], Report), (&text, Text), (&key, Key), (&keys, Keys)] {
            for input in inputs {
                assert_eq!(classify(input.as_bytes()), kind, "{input:?}");
            }
        }
    }

    #[test]
    fn no_part_of_a_report_is_a_report() {
        for report in ["\x1b[I", "\x1b[<0;10;5M", "\x1b[M !!", "\x1b[32;10;5M"].map(str::as_bytes) {
            for split in 1..report.len() {
                assert_ne!(classify(&report[..split]), Report);
                assert_ne!(classify(&report[split..]), Report);
            }
        }
    }
}
