//! The one path to the program's input.

use std::collections::VecDeque;

use super::write::Write;
use crate::fence::protocol::Op;
use crate::profile::Plan;

/// Whose bytes a chunk holds, and so who hears when they are out.
pub enum Sender {
    Write(Write),
    /// A submission's text, whose plan has the bytes.
    Text(Plan),
    /// The text for a dialog's field.
    Field(Plan),
    /// The end of a paste that was cut short.
    Closing,
    /// The terminal's answers to the program's queries.
    Answers,
    Keys(Purpose),
}

/// What the library presses keys for. They are chosen for one frame, so they go out at once or not at all.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Enter,
    /// Finds out whether the program has read past Enter.
    Probe,
    /// Takes back the probe, or the newline that a swallowed Enter left.
    Undo,
    Erase,
    /// Moves the caret of a line that may be empty.
    Caret,
    Interrupt,
    /// Leaves the normal mode that the interrupt key has put a vi editor in.
    Insert,
    /// Backs out of a dialog.
    Cancel,
    /// Changes a dialog and leaves it up: moves its selection, ticks an option, opens a field or erases one.
    Move,
    /// Answers a dialog.
    Choose,
}

pub struct Chunk {
    pub sender: Sender,
    pub bytes: Vec<u8>,
    pub sent: usize,
}

impl Chunk {
    fn new(sender: Sender, bytes: Vec<u8>) -> Self {
        Self { sender, bytes, sent: 0 }
    }

    pub fn rest(&self) -> &[u8] {
        match &self.sender {
            Sender::Text(plan) | Sender::Field(plan) => &plan.bytes()[self.sent..],
            _ => &self.bytes[self.sent..],
        }
    }
}

#[derive(Default)]
pub struct Outbox {
    chunks: VecDeque<Chunk>,
    /// Whether the terminal is full.
    is_blocked: bool,
    /// What closes an open paste of the library's, until a clean-up sends it.
    owed_closing: Vec<u8>,
}

impl Outbox {
    /// Whether bytes added now would go out now.
    pub fn is_idle(&self) -> bool {
        self.is_empty() && !self.is_blocked
    }

    pub fn is_empty(&self) -> bool {
        self.chunks.is_empty()
    }

    /// Whether bytes put at the front would go out now, and land neither inside a write nor inside the library's paste.
    pub fn has_a_gap(&self) -> bool {
        !self.is_blocked && self.chunks.front().is_none_or(|chunk| chunk.sent == 0) && !self.owes_closing()
    }

    /// Whether a paste of the library's is open, with no text of it left to write.
    pub fn owes_closing(&self) -> bool {
        !self.owed_closing.is_empty()
            || self.chunks.front().is_some_and(|chunk| matches!(chunk.sender, Sender::Closing))
    }

    /// Whether at most `most_chunks` are waiting, and `bytes` more would make at most `most_bytes`.
    pub fn has_room(&self, bytes: usize, most_chunks: usize, most_bytes: usize) -> bool {
        let waiting: usize = self.chunks.iter().map(|chunk| chunk.rest().len()).sum();
        self.chunks.len() <= most_chunks && waiting + bytes <= most_bytes
    }

    pub fn push(&mut self, sender: Sender, bytes: Vec<u8>) {
        self.chunks.push_back(Chunk::new(sender, bytes));
    }

    /// Answers to queries pass all that waits.
    pub fn push_answers(&mut self, bytes: Vec<u8>) {
        match self.chunks.front_mut() {
            Some(chunk) if matches!(chunk.sender, Sender::Answers) => chunk.bytes.extend(bytes),
            _ => self.chunks.push_front(Chunk::new(Sender::Answers, bytes)),
        }
    }

    pub fn owe_closing(&mut self, bytes: Vec<u8>) {
        self.owed_closing = bytes;
    }

    pub fn send_closing(&mut self) {
        if !self.owed_closing.is_empty() {
            self.chunks.push_front(Chunk::new(Sender::Closing, std::mem::take(&mut self.owed_closing)));
        }
    }

    /// The chunk to write next, unless the terminal is full.
    pub fn next(&self) -> Option<&Chunk> {
        self.chunks.front().filter(|_| !self.is_blocked)
    }

    /// Notes that `count` more bytes of the next chunk are out, and gives the chunk if that was all of it.
    pub fn advance(&mut self, count: usize) -> Option<Chunk> {
        self.chunks.front_mut()?.sent += count;
        self.take_finished()
    }

    /// Takes the front chunk if it has no bytes left, as an empty write has from the start.
    pub fn take_finished(&mut self) -> Option<Chunk> {
        self.chunks.pop_front_if(|chunk| chunk.rest().is_empty())
    }

    /// The terminal is full. Takes out the next chunk if none of it is out and it may not wait, as the screen that it
    /// was chosen for can change meanwhile. A person's write may wait, unless it is alone and `passes_isolation`.
    pub fn block(&mut self, passes_isolation: bool) -> Option<Chunk> {
        self.is_blocked = true;
        let is_alone = self.chunks.len() == 1;
        self.chunks.pop_front_if(|chunk| match chunk.sender {
            _ if chunk.sent > 0 => false,
            Sender::Write(_) => passes_isolation && is_alone,
            Sender::Closing => false,
            Sender::Text(_) | Sender::Field(_) | Sender::Answers | Sender::Keys(_) => true,
        })
    }

    /// Says whether the terminal had been full.
    pub fn unblock(&mut self) -> bool {
        std::mem::take(&mut self.is_blocked)
    }

    /// Takes out the chunk whose write has failed. A text stays, for [`take_text`](Self::take_text).
    pub fn take_failed(&mut self) -> Option<Chunk> {
        self.chunks.pop_front_if(|chunk| !matches!(chunk.sender, Sender::Text(_)))
    }

    /// Takes the rest of a submission's text out of line, and says how many bytes of it are out.
    pub fn take_text(&mut self) -> usize {
        self.take(|sender| matches!(sender, Sender::Text(_))).map_or(0, |chunk| chunk.sent)
    }

    /// Takes the first write that `is_picked` out of line, with its bytes and how many of them are out.
    pub fn take_write(&mut self, is_picked: impl Fn(&Write) -> bool) -> Option<(Write, Vec<u8>, usize)> {
        match self.take(|sender| matches!(sender, Sender::Write(write) if is_picked(write)))? {
            Chunk { sender: Sender::Write(write), bytes, sent } => Some((write, bytes, sent)),
            _ => None,
        }
    }

    fn take(&mut self, is_picked: impl Fn(&Sender) -> bool) -> Option<Chunk> {
        let at = self.chunks.iter().position(|chunk| is_picked(&chunk.sender))?;
        self.chunks.remove(at)
    }

    /// Ends a part-written run of erasing keys with the key that it is in.
    pub fn cut_erasing(&mut self) {
        if let Some(Chunk { sender: Sender::Keys(Purpose::Erase), bytes, sent }) = self.chunks.front_mut() {
            bytes.truncate(*sent + bytes[*sent..].iter().take_while(|byte| !byte.is_ascii_control()).count());
            self.take_finished();
        }
    }

    pub fn writes(&self) -> impl Iterator<Item = &Write> {
        self.chunks.iter().filter_map(|chunk| if let Sender::Write(write) = &chunk.sender { Some(write) } else { None })
    }

    pub fn find_write(&mut self, is_picked: impl Fn(&Write) -> bool) -> Option<&mut Write> {
        self.chunks.iter_mut().find_map(|chunk| match &mut chunk.sender {
            Sender::Write(write) if is_picked(write) => Some(write),
            _ => None,
        })
    }

    /// Whether some of the bytes of write `op` are out.
    pub fn has_begun(&self, op: Op) -> bool {
        let begun = self.chunks.front().filter(|chunk| chunk.sent > 0);
        begun.is_some_and(|chunk| matches!(&chunk.sender, Sender::Write(write) if write.op == op))
    }

    pub fn clear(&mut self) {
        self.chunks.clear();
        self.owed_closing.clear();
    }
}
