//! Splits a program's input into text, keys and pastes, wherever the writes that carry it begin and end.

use super::scan::ESC;

const CTRL_C: u8 = 0x03;
const CTRL_V: u8 = 0x16;
/// Control keys by their letters, with `?` for Backspace.
const MOVES_ERASES_OR_REDRAWS: &[u8] = b"ABDEFHKLW?";
const WALKS_THE_HISTORY: &[u8] = b"NP";
/// No key's sequence is longer. Mouse reports on a large screen come closest.
const LONGEST_SEQUENCE: usize = 24;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InputEvent<'a> {
    /// Typed text, or pasted text, which may hold control characters.
    Text(&'a [u8]),
    /// A control character, also Enter and Ctrl-C as the kitty keyboard protocol sends them.
    Control(u8),
    /// The byte after Escape: an Alt key, or a command to an editor in vi mode.
    Escaped(u8),
    /// Left, Right or Home.
    CaretKey,
    End,
    Delete,
    /// Up or Down.
    HistoryKey,
    /// Enter with Shift or the like.
    ModifiedEnter,
    /// The start or the end of a paste.
    Bracket,
    OtherSequence,
}

impl InputEvent<'_> {
    /// Whether the program could take it as Enter. One that does not know pastes takes a pasted CR so.
    pub fn may_be_enter(self) -> bool {
        match self {
            Self::Text(text) => memchr::memchr(b'\r', text).is_some(),
            Self::Control(byte) | Self::Escaped(byte) => byte == b'\r',
            event => event == Self::ModifiedEnter,
        }
    }
}

/// What earlier input means for the next byte. No screen shows it, so it is kept for the next host.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct InputState {
    pub is_in_paste: bool,
    /// Whether a key since the last line's end may have changed what arrow keys do, as Escape, Ctrl-V and Tab can.
    pub may_be_modal: bool,
    /// Whether a key since the last line's end, or since Ctrl-U, may have put text into the line.
    pub may_hold_text: bool,
    /// Whether a prompt has been seen since the last line's end, so that no command is running.
    pub is_at_prompt: bool,
    /// Whether that prompt starts a command.
    pub is_at_primary_prompt: bool,
    /// Whether the last line ended with Ctrl-C, so that another on an empty line could quit the program.
    pub follows_ctrl_c: bool,
}

#[derive(Clone, Default)]
pub struct InputDecoder {
    /// The unfinished escape sequence.
    sequence: Vec<u8>,
    /// Whether the last key was Ctrl-V, which makes text of the next.
    is_quoting: bool,
    state: InputState,
}

impl InputDecoder {
    pub fn resuming(state: InputState) -> Self {
        Self { state, ..Self::default() }
    }

    pub fn state(&self) -> InputState {
        InputState { may_be_modal: self.state.may_be_modal || self.is_mid_sequence(), ..self.state }
    }

    pub fn is_in_paste(&self) -> bool {
        self.state.is_in_paste
    }

    /// Whether the last key was Escape, or a sequence is unfinished.
    pub fn is_mid_sequence(&self) -> bool {
        !self.sequence.is_empty()
    }

    /// The program is known to have stopped waiting for the end of the open paste.
    pub fn forget_paste(&mut self) {
        self.state.is_in_paste = false;
    }

    /// The program has been seen to wait at a prompt.
    pub fn note_prompt(&mut self, is_primary: bool) {
        (self.state.is_at_prompt, self.state.is_at_primary_prompt) = (true, is_primary);
    }

    /// The line has been seen to be empty, and to take text as text.
    pub fn note_empty_line(&mut self) {
        (self.state.may_be_modal, self.state.may_hold_text) = (false, false);
    }

    /// Takes over what `other` says of the line. Only the input itself opens or closes a paste.
    pub fn learn(&mut self, other: InputState) {
        self.state = InputState { is_in_paste: self.state.is_in_paste, ..other };
    }

    /// Takes in a whole write, and says whether it may have pressed Enter.
    pub fn feed(&mut self, mut bytes: &[u8]) -> bool {
        std::iter::from_fn(|| self.next(&mut bytes)).filter(|event| event.may_be_enter()).count() > 0
    }

    /// Takes the next event from the front of `bytes`. `None` once they are used up.
    pub fn next<'a>(&mut self, bytes: &mut &'a [u8]) -> Option<InputEvent<'a>> {
        loop {
            let &byte = bytes.first()?;
            let text_end = match (self.is_mid_sequence(), self.is_in_paste()) {
                (true, _) => Some(0),
                // The kernel can make a signal of Ctrl-C, also in a paste.
                (_, true) => memchr::memchr2(ESC, CTRL_C, bytes),
                _ => bytes.iter().position(u8::is_ascii_control),
            };
            if let (text @ [_, ..], rest) = bytes.split_at(text_end.unwrap_or(bytes.len())) {
                *bytes = rest;
                self.note(InputEvent::Text(text));
                return Some(InputEvent::Text(text));
            }
            if self.sequence.len() > 1 && byte.is_ascii_control() {
                // A control character breaks a sequence off, and then counts by itself.
                self.sequence.clear();
                return Some(InputEvent::OtherSequence);
            }
            *bytes = &bytes[1..];
            let is_in_sequence = byte == ESC || self.is_mid_sequence();
            if let Some(event) =
                if is_in_sequence { self.extend_sequence(byte) } else { Some(InputEvent::Control(byte)) }
            {
                self.note(event);
                return Some(event);
            }
        }
    }

    fn extend_sequence(&mut self, byte: u8) -> Option<InputEvent<'static>> {
        self.sequence.push(byte);
        let event = match &self.sequence[1..] {
            [] | [b'[' | b'O'] => return None,
            [b'[', .., 0x20..=0x3f] if self.sequence.len() < LONGEST_SEQUENCE => return None,
            bracket @ (b"[200~" | b"[201~") => {
                self.state.is_in_paste = bracket == b"[200~";
                InputEvent::Bracket
            }
            [b'[' | b'O', b'C' | b'D' | b'H'] | b"[1~" => InputEvent::CaretKey,
            [b'[' | b'O', b'F'] | b"[4~" => InputEvent::End,
            [b'[' | b'O', b'A' | b'B'] => InputEvent::HistoryKey,
            b"[3~" => InputEvent::Delete,
            b"[13u" => InputEvent::Control(b'\r'),
            b"[99;5u" => InputEvent::Control(CTRL_C),
            [b'[', b'1', b'3', b';' | b':', ..] => InputEvent::ModifiedEnter,
            [b'[' | b'O', ..] => InputEvent::OtherSequence,
            _ => InputEvent::Escaped(byte),
        };
        // A second Escape may begin a sequence.
        self.sequence.truncate(usize::from(byte == ESC));
        Some(event)
    }

    fn note(&mut self, event: InputEvent<'_>) {
        let is_quoted = std::mem::take(&mut self.is_quoting);
        self.is_quoting = event == InputEvent::Control(CTRL_V) && !is_quoted;
        let is_ctrl_c = matches!(event, InputEvent::Control(CTRL_C) | InputEvent::Escaped(CTRL_C));
        // Enter and Ctrl-Z end the line too.
        let ends_line = is_ctrl_c || !is_quoted && matches!(event, InputEvent::Control(b'\r' | b'\n' | 0x1a));
        let is_control = |keys: &[u8]| matches!(event, InputEvent::Control(byte) if keys.contains(&(byte ^ 0x40)));
        let state = &mut self.state;
        if ends_line {
            *state = InputState { is_in_paste: state.is_in_paste, follows_ctrl_c: is_ctrl_c, ..InputState::default() };
        } else if is_quoted {
            state.may_hold_text = true;
        } else if is_control(b"U") {
            state.may_hold_text = false;
        } else if !is_control(MOVES_ERASES_OR_REDRAWS) {
            let is_command = matches!(event, InputEvent::Control(_) | InputEvent::Escaped(_));
            // In vi mode these four go straight back to inserting.
            let inserts = matches!(event, InputEvent::Escaped(b'i' | b'a' | b'I' | b'A'));
            state.may_be_modal |= is_command && !inserts && !is_control(WALKS_THE_HISTORY);
            state.may_hold_text |=
                is_command && !inserts || matches!(event, InputEvent::Text(_) | InputEvent::HistoryKey);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{InputDecoder, InputEvent, InputState};

    /// The events other than text, all of the text, and the state after `writes`.
    fn decode(writes: &[&[u8]]) -> (Vec<String>, Vec<u8>, InputState) {
        let (mut decoder, mut keys, mut text) = (InputDecoder::default(), Vec::new(), Vec::new());
        for mut bytes in writes.iter().copied() {
            while let Some(event) = decoder.next(&mut bytes) {
                match event {
                    InputEvent::Text(part) => text.extend(part),
                    key => keys.push(format!("{key:?}")),
                }
            }
        }
        (keys, text, decoder.state())
    }

    #[test]
    fn input_reads_the_same_wherever_it_is_split() {
        let input = b"a\x1b[D\x1b[200~b\r\x1b[201~\x1b\x1b[F\x1b[3~\x1b[13;2u\x1b[\r\x1b[<0;1;1M\x1b[200~c";
        let whole = decode(&[input]);
        let keys = "CaretKey Bracket Bracket Escaped(27) End Delete ModifiedEnter OtherSequence Control(13) OtherSequence Bracket";
        assert_eq!((whole.0.join(" "), &*whole.1), (keys.into(), &b"ab\rc"[..]));
        assert_eq!(whole.2, InputState { is_in_paste: true, may_hold_text: true, ..InputState::default() });
        for at in 0..input.len() {
            assert_eq!(decode(&[&input[..at], &input[at..]]), whole, "split at {at}");
        }
    }

    #[test]
    fn a_line_may_hold_text_from_a_key_that_can_bring_some_until_it_ends_or_is_killed() {
        for input in ["a", "a\x7f", "a\x16\n", "\x1b[A", "\x10", "\x19", "\t", "\x1b."] {
            assert!(decode(&[input.as_bytes()]).2.may_hold_text, "{input:?}");
        }
        for input in ["a\r\x1b[D", "\x16\x16\r", "a\x15", "a\x16\x03", "\x01\x0c\x1b[I", "\x1bi"] {
            assert!(!decode(&[input.as_bytes()]).2.may_hold_text, "{input:?}");
        }
    }

    #[test]
    fn only_a_key_that_can_change_the_meaning_of_the_next_is_modal() {
        for (input, is_modal) in [("a\x01\x05\x7f\x15\x1b[A\x1b[I", false), ("\x1b", true), ("\x1b0a", true)] {
            assert_eq!(decode(&[input.as_bytes()]).2.may_be_modal, is_modal, "{input:?}");
        }
        for key in ["\x16", "\t", "\x12", "\x18"] {
            assert!(decode(&[key.as_bytes()]).2.may_be_modal && !decode(&[key.as_bytes(), b"\x03"]).2.may_be_modal);
        }
    }
}
