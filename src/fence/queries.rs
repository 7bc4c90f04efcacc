//! When the terminal's answers to the program's queries may go out.

use std::time::{Duration, Instant};

use super::Core;
use super::outbox::{Chunk, Sender};
use crate::transport::Tty;

const MAX_BYTES: usize = 16 * 1024;
/// By now the program has stopped waiting, and would take an answer for typing.
const MAX_AGE: Duration = Duration::from_secs(5);
/// A query that is read with a shell in the foreground may be a departed child's. If so, the prompt comes next.
const AWAIT_PROMPT: Duration = Duration::from_millis(50);
/// While the kernel edits lines, an answer could not be read and would start the next line unseen. An asker that
/// leaves that mode gives no sign, so it is polled.
const MODE_POLL: Duration = Duration::from_millis(10);

pub(super) struct Answers {
    bytes: Vec<u8>,
    /// The process group that asked, if that is known.
    foreground: Option<u32>,
    asked_at: Instant,
    not_before: Instant,
}

impl Core {
    pub fn has_answers(&self) -> bool {
        self.answers.is_some()
    }

    /// The terminal has `bytes` to answer. `prompted` is whether a line editor has started since the last query.
    pub fn answer_queries(&mut self, now: Instant, bytes: &[u8], prompted: bool, tty: Tty) {
        self.set_time(now);
        self.seen.terminal.tty = tty;
        let at_the_shell = self.seen.drive_settings().shell && tty.leader_in_foreground == Some(true);
        if (at_the_shell && prompted) || !self.is_running() {
            self.answers = None;
            return;
        }
        self.drop_stale_answers();
        if bytes.is_empty() {
            return;
        }
        let between_prompts = at_the_shell && !self.seen.terminal.modes.bracketed_paste;
        let (foreground, not_before) = if between_prompts { (None, now + AWAIT_PROMPT) } else { (tty.foreground, now) };
        let answers = self.answers.get_or_insert(Answers { bytes: Vec::new(), foreground, asked_at: now, not_before });
        if answers.bytes.len() + bytes.len() <= MAX_BYTES || answers.bytes.is_empty() {
            answers.bytes.extend_from_slice(bytes);
        }
        self.release_answers();
    }

    /// Whether answers wait and would land between writes, outside any paste.
    pub(super) fn answers_may_go(&self) -> bool {
        self.answers.as_ref().is_some_and(|answers| answers.not_before <= self.seen.now.at)
            && self.seen.terminal.tty.canonical_limit.is_none()
            && !self.outbox.blocked
            && !self.outbox.is_mid_chunk()
            && !self.owes_closing()
            && !self.settling.expects_more_of_a_paste(self.seen.now.at)
    }

    pub(super) fn release_answers(&mut self) {
        self.drop_stale_answers();
        if let Some(at) = self.settling.paste_lapses_at().filter(|_| self.answers.is_some()) {
            self.timers.reached(at);
        }
        if self.answers.is_some() && self.seen.terminal.tty.canonical_limit.is_some() {
            self.timers.wake_at(self.seen.now.at + MODE_POLL);
        }
        if self.answers_may_go()
            && let Some(answers) = self.answers.take()
        {
            match self.outbox.chunks.front_mut() {
                Some(chunk) if matches!(chunk.sender, Sender::Answers) => chunk.bytes.extend(answers.bytes),
                _ => self.outbox.chunks.push_front(Chunk::new(Sender::Answers, answers.bytes)),
            }
        }
    }

    pub(super) fn answers_blocked(&mut self, bytes: Vec<u8>) {
        self.answers = Some(Answers {
            bytes,
            foreground: self.seen.terminal.tty.foreground,
            asked_at: self.seen.now.at,
            not_before: self.seen.now.at,
        });
    }

    fn drop_stale_answers(&mut self) {
        let Some(&Answers { foreground, asked_at, not_before, .. }) = self.answers.as_ref() else { return };
        self.timers.reached(not_before);
        if (foreground.is_some() && foreground != self.seen.terminal.tty.foreground)
            || self.timers.lasted(asked_at, MAX_AGE)
        {
            self.answers = None;
        }
    }
}
