//! Feeds the terminal whole characters and sequences, and copies to the viewers' output those that viewers should see.
//!
//! Viewers get nothing unfinished or malformed, so leaving a query out can never join its neighbours into another.

use std::borrow::Cow;
use std::time::Instant;

use super::effects::{Effects, Relay};
use super::scan::{self, BEL, Csi, ESC, Ending, Token};
use super::terminal::Terminal;

#[derive(Default)]
pub(super) struct Stream {
    /// The start of a character or sequence that the last feed did not finish.
    held: Vec<u8>,
    /// Set while the rest of an overlong sequence is thrown away.
    skipping: Option<Ending>,
    unfinished_since: Option<Instant>,
}

impl Stream {
    pub fn unfinished_since(&self) -> Option<Instant> {
        self.unfinished_since
    }

    pub fn feed(&mut self, terminal: &mut Terminal, bytes: &[u8], now: Instant, effects: &mut Effects) {
        let mut bytes = Cow::Borrowed(bytes);
        if !self.held.is_empty() {
            self.held.extend_from_slice(&bytes);
            bytes = Cow::Owned(std::mem::take(&mut self.held));
        }
        let mut at = 0;
        while at < bytes.len() {
            if let Some(ending) = self.skipping {
                at += self.skip(ending, &bytes[at..]);
                continue;
            }
            let (len, stop) = run(terminal, &bytes[at..], now, effects);
            at += len;
            if len > 0 {
                self.unfinished_since = None;
            }
            match stop {
                Stop::End => {}
                Stop::Unfinished => {
                    self.held = bytes[at..].to_vec();
                    break;
                }
                Stop::Overlong(ending, len) => {
                    self.skipping = Some(ending);
                    at += len;
                }
                Stop::Control(index) => {
                    let bytes = bytes.to_mut();
                    bytes[at..=at + index].rotate_right(1);
                    run(terminal, &bytes[at..=at], now, effects);
                    at += 1;
                }
            }
        }
        if self.skipping.is_some() || !self.held.is_empty() {
            self.unfinished_since.get_or_insert(now);
        }
    }

    fn skip(&mut self, ending: Ending, bytes: &[u8]) -> usize {
        let Some(end) = ending.find(bytes) else { return bytes.len() };
        (self.skipping, self.unfinished_since) = (None, None);
        end + usize::from(matches!(bytes[end], BEL | 0x40..0x7f))
    }
}

/// Why `run` stopped.
enum Stop {
    End,
    Unfinished,
    Overlong(Ending, usize),
    Control(usize),
}

/// Applies whole tokens, and returns their length.
fn run(terminal: &mut Terminal, bytes: &[u8], now: Instant, effects: &mut Effects) -> (usize, Stop) {
    let mut csi = Csi::default();
    let (mut at, mut relayed, mut answered) = (0, 0, effects.answers.len());
    let stop = loop {
        let rest = &bytes[at..];
        let (relay, len) = match rest.first() {
            None => break Stop::End,
            Some(0x20..0x7f) => {
                let len = scan::printable_len(rest);
                terminal.print_ascii(&rest[..len]);
                at += len;
                continue;
            }
            Some(&ESC) => match scan::sequence(rest, &mut csi) {
                (Token::Csi, len) if (csi.action, csi.prefix, csi.intermediate) == (b'm', 0, 0) => {
                    terminal.cursor.pen.apply(&csi);
                    at += len;
                    continue;
                }
                (Token::Csi, len) => (terminal.control_sequence(&csi, now, effects), len),
                (Token::Escape { intermediate, action }, len) => (terminal.escape(intermediate, action, effects), len),
                (Token::String { kind, body, terminator }, len) => {
                    (terminal.string(kind, body, terminator, effects), len)
                }
                (Token::Invalid, len) => (Relay::Nothing, len),
                (Token::Control(index), _) => break Stop::Control(index),
                (Token::Overlong(ending), len) => break Stop::Overlong(ending, len),
                (Token::Unfinished, _) => break Stop::Unfinished,
            },
            Some(&control @ ..0x80) => (terminal.control(control), 1),
            Some(_) => match character(terminal, rest) {
                Some(printed) => printed,
                None => break Stop::Unfinished,
            },
        };
        if !matches!(relay, Relay::Same) {
            effects.output.extend_from_slice(&bytes[relayed..at]);
            relayed = at + len;
            if std::mem::replace(&mut answered, effects.answers.len()) != answered {
                terminal.note_query();
            }
            if let Relay::Instead(text) = relay {
                effects.output.extend_from_slice(text.as_bytes());
            }
        }
        at += len;
    };
    effects.output.extend_from_slice(&bytes[relayed..at]);
    (at, stop)
}

/// Prints the non-ASCII character that `bytes` starts with. `None` if the character is unfinished.
fn character(terminal: &mut Terminal, bytes: &[u8]) -> Option<(Relay, usize)> {
    let len = (bytes[0].leading_ones() as usize).min(bytes.len());
    match std::str::from_utf8(&bytes[..len]) {
        Ok(text) => {
            let character = text.chars().next()?;
            terminal.print(character);
            Some((if character.is_control() { Relay::Nothing } else { Relay::Same }, len))
        }
        Err(error) => {
            let len = error.error_len()?;
            terminal.print(char::REPLACEMENT_CHARACTER);
            Some((Relay::Instead(char::REPLACEMENT_CHARACTER.into()), len))
        }
    }
}
