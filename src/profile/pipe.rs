//! Reads a headless program's output.

use std::collections::VecDeque;

use super::{Profile, Reply};

/// How much of a line is searched for the end of a turn. It is its own limit, so that a small reply hides no end.
const LONGEST_LINE: usize = 1 << 20;

/// Finds the ends of turns in a headless program's output, and keeps the end of the latest reply.
pub struct PipeReader {
    profile: Profile,
    max_reply_bytes: usize,
    /// The start of the unfinished line.
    line: Vec<u8>,
    reply: VecDeque<u8>,
    truncated: bool,
}

impl PipeReader {
    pub fn new(profile: &Profile, max_reply_bytes: usize) -> Self {
        Self { profile: profile.clone(), max_reply_bytes, line: Vec::new(), reply: VecDeque::new(), truncated: false }
    }

    /// Takes output, split anywhere, and says whether a line in it marked the end of a turn.
    pub fn feed(&mut self, bytes: &[u8]) -> bool {
        self.reply.extend(bytes);
        let excess = self.reply.len().saturating_sub(self.max_reply_bytes);
        self.reply.drain(..excess);
        self.truncated |= excess > 0;

        let turn_end = &self.profile.spec().headless.turn_end;
        let mut ended = false;
        for part in bytes.split_inclusive(|&byte| byte == b'\n').take_while(|_| turn_end.is_set()) {
            self.line.extend(&part[..part.len().min(LONGEST_LINE - self.line.len())]);
            if part.ends_with(b"\n") {
                let line = std::mem::take(&mut self.line);
                ended |= turn_end.is_match(String::from_utf8_lossy(&line).trim_end_matches(['\r', '\n']));
            }
        }
        ended
    }

    /// Forgets the reply so far: a turn's text is about to be written.
    pub fn begin_turn(&mut self) {
        self.reply.clear();
        self.truncated = false;
    }

    /// The output since the turn began, with the line that ended it: that may hold the answer.
    pub fn reply(&self) -> Reply {
        let cut_character = |byte: &u8| self.truncated && byte & 0xc0 == 0x80;
        let bytes: Vec<u8> = self.reply.iter().copied().skip_while(cut_character).collect();
        let text = String::from_utf8_lossy(&bytes).trim_end_matches(['\r', '\n']).to_owned();
        Reply { text: text.into(), truncated: self.truncated }
    }
}
