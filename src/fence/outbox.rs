//! The one path to the program's input.

use std::collections::VecDeque;
use std::time::Instant;

use super::writes::Write;
use super::{Core, Transmitted};
use crate::profile::Plan;
use crate::{Error, Key};

/// Whose bytes a chunk holds, and so who hears when they are out.
pub(super) enum Sender {
    Write(Write),
    Text(Plan),
    /// The end of a paste that was cut short.
    Closing,
    Answers,
    Keys(Purpose),
}

/// Keys chosen for one frame. They go out at once or not at all: later they might meet another screen.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    Enter,
    Probe,
    /// Takes back the probe, or the newline that a swallowed Enter left.
    Undo,
    Erase,
    Interrupt,
    Cancel,
    Move,
    Choose,
}

pub(super) struct Chunk {
    pub sender: Sender,
    /// Empty for [`Sender::Text`], whose plan has the bytes.
    pub bytes: Vec<u8>,
    pub sent: usize,
}

impl Chunk {
    pub fn new(sender: Sender, bytes: Vec<u8>) -> Self {
        Self { sender, bytes, sent: 0 }
    }

    pub fn rest(&self) -> &[u8] {
        match &self.sender {
            Sender::Text(plan) => &plan.bytes()[self.sent..],
            _ => &self.bytes[self.sent..],
        }
    }
}

#[derive(Default)]
pub(super) struct Outbox {
    pub chunks: VecDeque<Chunk>,
    pub blocked: bool,
}

impl Outbox {
    /// Whether bytes added now would go out now.
    pub fn is_idle(&self) -> bool {
        self.chunks.is_empty() && !self.blocked
    }

    pub fn is_mid_chunk(&self) -> bool {
        self.chunks.front().is_some_and(|chunk| chunk.sent > 0)
    }

    /// Ends a part-written run of erasing keys with the key that it is in.
    pub fn cut_erasing(&mut self) {
        if let Some(Chunk { sender: Sender::Keys(Purpose::Erase), bytes, sent }) = self.chunks.front_mut() {
            bytes.truncate(*sent + bytes[*sent..].iter().take_while(|byte| !byte.is_ascii_control()).count());
            self.chunks.pop_front_if(|chunk| chunk.rest().is_empty());
        }
    }

    pub fn take(&mut self, wanted: impl Fn(&Sender) -> bool) -> Option<Chunk> {
        let at = self.chunks.iter().position(|chunk| wanted(&chunk.sender))?;
        self.chunks.remove(at)
    }
}

impl Core {
    /// The bytes to write next, and whether they are input rather than answers to queries.
    pub fn transmit(&self) -> Option<(&[u8], bool)> {
        let chunk = self.outbox.chunks.front().filter(|_| !self.outbox.blocked)?;
        let makes_way = matches!(chunk.sender, Sender::Write(_)) && self.answers_may_go();
        (!makes_way).then(|| (chunk.rest(), !matches!(chunk.sender, Sender::Answers)))
    }

    pub fn transmitted(&mut self, now: Instant, result: Transmitted) {
        self.set_time(now);
        let Some(mut chunk) = self.outbox.chunks.pop_front() else { return };
        match result {
            Transmitted::Bytes(count) if count > 0 => {
                let first = chunk.sent == 0;
                chunk.sent += count;
                match chunk.sender {
                    Sender::Text(_) if first => self.text_began(),
                    Sender::Keys(Purpose::Erase) if first => self.erase_began(),
                    _ => {}
                }
                if chunk.rest().is_empty() { self.chunk_sent(chunk) } else { self.outbox.chunks.push_front(chunk) }
            }
            Transmitted::Bytes(_) | Transmitted::Blocked => {
                self.outbox.blocked = true;
                let passes_isolation = self.is_isolated() && self.is_at_dialog() && self.outbox.chunks.is_empty();
                self.timers.step_again();
                match chunk.sender {
                    Sender::Keys(_) if chunk.sent == 0 => {}
                    Sender::Text(_) if chunk.sent == 0 => self.text_blocked(),
                    Sender::Write(write) if chunk.sent == 0 && passes_isolation => {
                        self.hold_again(write, chunk.bytes);
                    }
                    Sender::Answers if chunk.sent == 0 => self.answers_blocked(chunk.bytes),
                    _ => self.outbox.chunks.push_front(chunk),
                }
            }
            Transmitted::Failed(error) => {
                self.timers.step_again();
                self.chunk_failed(chunk, Error::io(error));
            }
        }
        // A write of no bytes would read as a full terminal, which nothing would ever say has room again.
        self.pass_empty_frame();
    }

    /// The program has made room for more input.
    pub fn writable(&mut self) {
        if std::mem::take(&mut self.outbox.blocked) {
            self.timers.step_again();
        }
    }

    /// Whether keys chosen from the latest reading may be written.
    pub(super) fn may_press(&self) -> bool {
        self.seen.is_fresh && self.is_way_clear()
    }

    pub(super) fn is_way_clear(&self) -> bool {
        self.outbox.is_idle() && !self.owes_closing() && self.is_running()
    }

    pub(super) fn press(&mut self, purpose: Purpose, keys: &[Key]) {
        debug_assert!(self.is_way_clear());
        match self.seen.encode(keys) {
            Ok(bytes) if !bytes.is_empty() => self.outbox.chunks.push_back(Chunk::new(Sender::Keys(purpose), bytes)),
            Ok(_) => {}
            Err(error) => self.keys_failed(purpose, error),
        }
    }

    fn chunk_sent(&mut self, chunk: Chunk) {
        // A keystroke with nothing waiting on it needs no look at the screen.
        if self.answers.is_some() || self.is_awaited() || self.cleanup.is_some() {
            self.timers.step_again();
        }
        if !matches!(chunk.sender, Sender::Write(_) | Sender::Answers) {
            self.settling.note_own_write(self.seen.now.at);
        }
        match chunk.sender {
            Sender::Write(write) => self.write_sent(write, &chunk.bytes),
            Sender::Text(_) => self.text_sent(),
            Sender::Closing | Sender::Answers | Sender::Keys(Purpose::Erase) => {}
            Sender::Keys(purpose @ (Purpose::Enter | Purpose::Probe | Purpose::Undo)) => self.confirming_sent(purpose),
            Sender::Keys(purpose @ (Purpose::Interrupt | Purpose::Cancel)) => self.interrupt_sent(purpose),
            Sender::Keys(purpose @ (Purpose::Move | Purpose::Choose)) => self.answer_sent(purpose),
        }
    }

    fn chunk_failed(&mut self, chunk: Chunk, error: Error) {
        match chunk.sender {
            Sender::Write(write) => self.write_failed(write, chunk.sent, &chunk.bytes, error),
            Sender::Text(_) => {
                // Failing the submission cuts its chunk.
                self.outbox.chunks.push_front(chunk);
                self.fail_submission(error);
            }
            Sender::Closing => self.closing_failed(chunk.rest().to_vec()),
            Sender::Answers => {}
            Sender::Keys(purpose) => self.keys_failed(purpose, error),
        }
    }

    fn keys_failed(&mut self, purpose: Purpose, error: Error) {
        match purpose {
            Purpose::Enter | Purpose::Probe | Purpose::Undo => self.fail_submission(error),
            Purpose::Erase => self.give_up_cleanup(),
            Purpose::Interrupt | Purpose::Cancel => self.fail_interrupts(&error),
            Purpose::Move | Purpose::Choose => self.answer_write_failed(error),
        }
    }
}
