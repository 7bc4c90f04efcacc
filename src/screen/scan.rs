//! Finds where a run of text or an escape sequence ends. There is no state: an unfinished sequence is scanned again.

pub(super) const BEL: u8 = 0x07;
pub(super) const CAN: u8 = 0x18;
pub(super) const SUB: u8 = 0x1a;
pub(super) const ESC: u8 = 0x1b;

/// Longer sequences and strings are dropped whole.
const MAX_SEQUENCE_BYTES: usize = 256;
const MAX_STRING_BYTES: usize = 32 * 1024;
const MAX_PARAMS: usize = 32;

/// The parts of a control sequence.
#[derive(Default)]
pub(super) struct Csi {
    values: [u16; MAX_PARAMS],
    len: usize,
    /// Bit `n` is set if a colon follows parameter `n`.
    colons: u32,
    /// The private marker, or 0.
    pub prefix: u8,
    /// The intermediate byte, or 0.
    pub intermediate: u8,
    pub action: u8,
}

impl Csi {
    /// Never empty: a parameter that was left out is 0.
    pub fn params(&self) -> &[u16] {
        &self.values[..self.len]
    }

    pub fn param(&self, index: usize) -> u16 {
        self.params().get(index).copied().unwrap_or(0)
    }

    /// A parameter for which 0 means 1.
    pub fn count(&self, index: usize) -> usize {
        self.param(index).max(1).into()
    }

    /// The values that colons join to a parameter.
    pub fn parts_after(&self, index: usize) -> &[u16] {
        &self.values[index + 1..][..(self.colons >> index).trailing_ones() as usize]
    }
}

/// How an overlong sequence will end.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Ending {
    Final,
    BellOrTerminator,
    Terminator,
}

pub(super) enum Token<'a> {
    /// A control sequence. Its parts are in the `Csi` that was passed to the scan.
    Csi,
    Escape {
        intermediate: u8,
        action: u8,
    },
    /// An OSC, DCS, APC, PM or SOS string, by the byte after its escape.
    String {
        kind: u8,
        body: &'a [u8],
        terminator: &'static str,
    },
    /// A control character at this index interrupts the sequence, and takes effect before the sequence does.
    Control(usize),
    /// Cancelled or malformed.
    Invalid,
    Overlong(Ending),
    Unfinished,
}

/// The length of the printable ASCII that `bytes` starts with.
#[inline]
pub(super) fn printable_len(bytes: &[u8]) -> usize {
    const ONES: u64 = u64::MAX / 255;
    let (words, tail) = bytes.as_chunks::<8>();
    for (index, word) in words.iter().enumerate() {
        let word = u64::from_le_bytes(*word);
        // A byte's top bit is set if it is under 0x20 or over 0x7e. Carries only disturb later bytes.
        let others = (word.wrapping_sub(ONES * 0x20) | word.wrapping_add(ONES) | word) & (ONES * 0x80);
        if others != 0 {
            return index * 8 + others.trailing_zeros() as usize / 8;
        }
    }
    words.len() * 8 + tail.iter().take_while(|byte| matches!(byte, 0x20..0x7f)).count()
}

/// The sequence that `bytes` starts with, and its length. The first byte is an escape.
#[inline]
pub(super) fn sequence<'a>(bytes: &'a [u8], csi: &mut Csi) -> (Token<'a>, usize) {
    match bytes.get(1) {
        Some(b'[') => control_sequence(bytes, csi),
        Some(&kind @ (b']' | b'P' | b'_' | b'^' | b'X')) => string(bytes, kind),
        _ => escape(bytes),
    }
}

#[inline]
fn control_sequence(bytes: &[u8], csi: &mut Csi) -> (Token<'static>, usize) {
    (csi.len, csi.colons, csi.prefix, csi.intermediate) = (0, 0, 0, 0);
    let (mut value, mut malformed) = (0u32, false);
    for (index, &byte) in (2..).zip(&bytes[2..bytes.len().min(MAX_SEQUENCE_BYTES)]) {
        match byte {
            b'0'..=b'9' if csi.intermediate == 0 => value = (value * 10 + u32::from(byte - b'0')).min(0xffff),
            0x40..0x7f => {
                csi.values[csi.len] = value as u16;
                csi.len += 1;
                csi.action = byte;
                return (if malformed { Token::Invalid } else { Token::Csi }, index + 1);
            }
            b':' | b';' if csi.intermediate == 0 && csi.len + 1 < MAX_PARAMS => {
                csi.values[csi.len] = std::mem::take(&mut value) as u16;
                csi.colons |= u32::from(byte == b':') << csi.len;
                csi.len += 1;
            }
            b'<'..=b'?' if index == 2 => csi.prefix = byte,
            0x20..0x30 if csi.intermediate == 0 => csi.intermediate = byte,
            0x20..0x40 => malformed = true,
            _ => return interruption(byte, index),
        }
    }
    unended(bytes, MAX_SEQUENCE_BYTES, Ending::Final)
}

fn escape(bytes: &[u8]) -> (Token<'static>, usize) {
    for (index, &byte) in bytes.iter().enumerate().take(MAX_SEQUENCE_BYTES).skip(1) {
        return match (byte, index) {
            (0x20..0x30, _) => continue,
            (0x30..0x7f, 1) => (Token::Escape { intermediate: 0, action: byte }, 2),
            (0x30..0x7f, 2) => (Token::Escape { intermediate: bytes[1], action: byte }, 3),
            (0x30..0x7f, _) => (Token::Invalid, index + 1),
            _ => interruption(byte, index),
        };
    }
    unended(bytes, MAX_SEQUENCE_BYTES, Ending::Final)
}

fn interruption(byte: u8, index: usize) -> (Token<'static>, usize) {
    match byte {
        CAN | SUB | ESC | 0x80.. => (Token::Invalid, index),
        _ => (Token::Control(index), index),
    }
}

fn string(bytes: &[u8], kind: u8) -> (Token<'_>, usize) {
    let ending = if kind == b']' { Ending::BellOrTerminator } else { Ending::Terminator };
    let Some(len) = ending.find(&bytes[2..bytes.len().min(MAX_STRING_BYTES)]) else {
        return unended(bytes, MAX_STRING_BYTES, ending);
    };
    let (body, rest) = bytes[2..].split_at(len);
    let terminator = match rest {
        [BEL, ..] => "\x07",
        [ESC, b'\\', ..] => "\x1b\\",
        [ESC] => return (Token::Unfinished, 0),
        _ => return (Token::Invalid, 2 + len),
    };
    // Some viewers act on a C1 control inside a string.
    let hides_control = body.windows(2).any(|pair| matches!(pair, [0xc2, 0x80..0xa0]));
    (if hides_control { Token::Invalid } else { Token::String { kind, body, terminator } }, 2 + len + terminator.len())
}

fn unended(bytes: &[u8], limit: usize, ending: Ending) -> (Token<'static>, usize) {
    if bytes.len() < limit { (Token::Unfinished, 0) } else { (Token::Overlong(ending), limit) }
}

impl Ending {
    /// The index of the byte that ends or cancels the sequence.
    pub fn find(self, bytes: &[u8]) -> Option<usize> {
        match self {
            Ending::Final => bytes.iter().position(|byte| !matches!(byte, 0x20..0x40)),
            Ending::BellOrTerminator => bytes.iter().position(|&byte| matches!(byte, BEL | CAN | SUB | ESC)),
            Ending::Terminator => memchr::memchr3(CAN, SUB, ESC, bytes),
        }
    }
}
