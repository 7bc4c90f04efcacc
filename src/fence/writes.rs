//! Keys, reports and resizes: written at once, or held until a lease ends.

use std::collections::VecDeque;
use std::time::Instant;

use super::clients::{ConnectionId, Place};
use super::outbox::{Chunk, Sender};
use super::turn::Keystroke;
use super::{Action, Core, Op, Outcome, later};
use crate::screen::{InputKind, classify};
use crate::{Delivery, Error, Event, Fence, Key, Result, RunState, RuntimeId, Size};

#[derive(Clone)]
pub enum Payload {
    Bytes(Vec<u8>),
    Key(Key),
}

pub struct WriteRequest {
    pub payload: Payload,
    pub fence: Option<Fence>,
    pub connection: Option<ConnectionId>,
    pub sequence: Option<u64>,
    pub deadline: Instant,
}

pub(super) struct Write {
    op: Op,
    /// Resends of the same frame, which share its outcome.
    pub repeats: Vec<Op>,
    /// Encoded again when it leaves the hold, as the modes may have changed.
    key: Option<Key>,
    kind: InputKind,
    arrived: Instant,
    deadline: Instant,
    pub connection: Option<ConnectionId>,
    pub sequence: Option<u64>,
    /// How much of the frame an earlier write got out.
    resumed_at: usize,
}

#[derive(Default)]
pub(super) struct Held {
    writes: VecDeque<(Write, Vec<u8>)>,
    resizes: Vec<(Op, Size)>,
    overflowed: bool,
    /// A dialog has opened during the lease, and keys typed for the composer must not answer it.
    pub met_dialog: bool,
}

impl Core {
    pub fn write(&mut self, now: Instant, runtime: RuntimeId, request: WriteRequest) -> Result<Op> {
        self.check_runtime(now, runtime)?;
        if self.seen.is_headless {
            self.actions.emit(Event::KeysRefused);
            return Err(Error::NoTerminal {});
        }
        let (key, mut bytes) = match request.payload {
            Payload::Bytes(bytes) => (None, bytes),
            Payload::Key(key) => (Some(key), self.seen.encode(&[key])?),
        };
        let op = self.actions.new_op();
        let resumed_at = match self.clients.place(request.connection.as_ref(), request.sequence, &bytes)? {
            Place::Written => {
                self.actions.finish(op, Ok(Outcome::Done));
                return Ok(op);
            }
            Place::Pending => {
                let limit = self.seen.limits.held_writes;
                let first = self
                    .pending_writes_mut()
                    .find(|write| write.connection == request.connection && write.sequence == request.sequence);
                let first = first.filter(|write| write.repeats.len() < limit).ok_or(Error::HoldOverflow {})?;
                first.repeats.push(op);
                return Ok(op);
            }
            Place::Next { offset } => offset,
        };
        self.check_running()?;
        if bytes.len() > self.seen.limits.input_bytes {
            return Err(Error::TooLarge { size: bytes.len(), limit: self.seen.limits.input_bytes });
        }
        self.fence.check(request.fence)?;

        let kind = classify(&bytes);
        bytes.drain(..resumed_at);
        if kind != InputKind::Report {
            self.input_arrived();
        }
        let holds = self.must_hold(kind);
        self.check_room(holds, bytes.len())?;
        let WriteRequest { connection, sequence, deadline, .. } = request;
        self.clients.admitted(connection.as_ref(), sequence);
        let key = key.filter(|_| resumed_at == 0);
        let write =
            Write { op, repeats: Vec::new(), key, kind, arrived: now, deadline, connection, sequence, resumed_at };
        if holds {
            self.held.writes.push_back((write, bytes));
            self.retry_cleanup();
            self.timers.step_again();
        } else {
            self.send(write, bytes);
        }
        Ok(op)
    }

    /// Input has reached the program by another way.
    pub fn note_input(&mut self, now: Instant, runtime: RuntimeId) -> Result<()> {
        self.check_live(now, runtime)?;
        self.input_arrived();
        self.input_log.note_input(self.seen.now.wall);
        self.key_written(InputKind::Keys);
        self.share_composer();
        Ok(())
    }

    pub fn resize(&mut self, now: Instant, runtime: RuntimeId, size: Size) -> Result<Op> {
        self.check_live(now, runtime)?;
        size.check(self.seen.limits.max_size)?;
        if self.seen.is_headless {
            return Err(Error::NoTerminal {});
        }
        if self.held.resizes.len() >= self.seen.limits.held_writes {
            return Err(Error::HoldOverflow {});
        }
        let op = self.actions.new_op();
        if size == self.seen.terminal.size && self.held.resizes.is_empty() {
            self.actions.finish(op, Ok(Outcome::Done));
        } else {
            self.held.resizes.push((op, size));
            self.release_resizes();
        }
        Ok(op)
    }

    /// The outcome of an [`Action::Resize`].
    pub fn resized(&mut self, op: Op, size: Size, result: std::io::Result<()>) {
        if result.is_ok() && size != self.seen.terminal.size {
            self.seen.terminal.size = size;
            self.fence.move_setting();
            self.key_written(InputKind::Keys);
            self.void_stage();
            self.actions.emit(Event::Resized(size));
        }
        self.timers.step_again();
        self.actions.finish(op, result.map(|()| Outcome::Done).map_err(Error::io));
    }

    /// Whether a write made now would wait for the end of submission `op`.
    pub fn is_leased_to(&self, op: Op) -> bool {
        self.submission.as_ref().is_some_and(|submission| submission.op == op && submission.has_lease())
    }

    pub fn pending_writes(&self) -> usize {
        let sending = self.outbox.chunks.iter().filter(|chunk| matches!(chunk.sender, Sender::Write(_)));
        self.held.writes.len() + sending.count()
    }

    /// Moves the epoch, which cancels whatever was counting on the composer as it was.
    fn input_arrived(&mut self) {
        self.fence.move_epoch();
        self.settling.note_arrival(self.seen.now.at);
        self.turns.person_typed();
        self.preempt_by_key();
        self.preempt_answer();
    }

    fn input_written(&mut self, kind: InputKind, bytes: &[u8]) {
        self.key_written(kind);
        self.input_log.note_input(self.seen.now.wall);
        let has_enter = self.settling.decode(self.seen.now.at, bytes);
        self.turns.person_typed();
        let key = match kind {
            _ if self.is_at_dialog() => Keystroke::InDialog,
            _ if has_enter => Keystroke::Enter,
            InputKind::Text => Keystroke::Text,
            _ => Keystroke::Other,
        };
        let holds_input = has_enter && !self.seen.drive_settings().after_enter.is_zero();
        self.turns.person_pressed(self.seen.now, key, holds_input);
        if holds_input || (key == Keystroke::Enter && self.reads_transcript()) {
            self.timers.step_again();
        }
    }

    fn is_leased(&self) -> bool {
        self.submission.as_ref().is_some_and(|submission| submission.has_lease())
            || self.cleanup.as_ref().is_some_and(|cleanup| cleanup.is_running())
    }

    fn must_hold(&self, kind: InputKind) -> bool {
        let isolated = self.cleanup.is_some() && (kind != InputKind::Report || self.owes_closing());
        self.is_leased() || isolated || !self.held.writes.is_empty()
    }

    fn check_room(&mut self, holds: bool, bytes: usize) -> Result<()> {
        let (held, outbox, limits) = (&mut self.held, &self.outbox, &self.seen.limits);
        let full = if holds {
            let waiting: usize = held.writes.iter().map(|(_, bytes)| bytes.len()).sum();
            // Latched, so that no later key gets in after an earlier one was refused.
            held.overflowed |= held.writes.len() >= limits.held_writes || waiting + bytes > limits.held_bytes;
            held.overflowed
        } else {
            let waiting: usize = outbox.chunks.iter().map(|chunk| chunk.rest().len()).sum();
            outbox.chunks.len() > limits.held_writes
                || waiting + bytes > limits.held_bytes.saturating_add(limits.input_bytes)
        };
        if full { Err(Error::HoldOverflow {}) } else { Ok(()) }
    }

    fn send(&mut self, write: Write, bytes: Vec<u8>) {
        let waits = !self.outbox.is_idle() || self.answers.is_some();
        if bytes.is_empty() && (write.sequence.is_none() || self.pending_writes_in_outbox() == 0) {
            return self.write_sent(write, &[]);
        }
        self.outbox.chunks.push_back(Chunk::new(Sender::Write(write), bytes));
        if waits {
            // For its deadline.
            self.timers.step_again();
        }
    }

    fn pending_writes_in_outbox(&self) -> usize {
        self.pending_writes() - self.held.writes.len()
    }

    pub(super) fn write_sent(&mut self, write: Write, bytes: &[u8]) {
        if write.kind != InputKind::Report {
            self.input_written(write.kind, bytes);
        }
        self.clients.written(write.connection.as_ref(), write.sequence);
        self.answer_write(write, &Ok(Outcome::Done));
        self.pass_empty_frame();
    }

    /// An empty frame has nothing to wait for but the frames before it.
    pub(super) fn pass_empty_frame(&mut self) {
        if let Some(Chunk { sender: Sender::Write(write), .. }) =
            self.outbox.chunks.pop_front_if(|chunk| chunk.rest().is_empty())
        {
            self.write_sent(write, &[]);
        }
    }

    /// `write` has been taken out of line after `sent` of its `bytes`.
    pub(super) fn write_failed(&mut self, write: Write, sent: usize, bytes: &[u8], error: Error) {
        let written = write.resumed_at + sent;
        let mut error = error;
        if sent > 0 {
            self.input_written(InputKind::Keys, &bytes[..sent]);
        }
        if written > 0 {
            error = if error.can_follow_a_write() { error } else { Error::timed_out() };
            error = error.after(Delivery::Partial { written });
        }
        let gap = self.clients.failed(write.connection.as_ref(), write.sequence, written, &bytes[sent..]);
        let connection = write.connection.clone();
        let sequence = write.sequence;
        self.answer_write(write, &Err(error));
        if let Some(expected) = gap {
            let follows = |write: &Write| write.connection == connection && write.sequence > sequence;
            self.fail_writes(follows, &Error::SequenceGap { expected });
        }
    }

    fn answer_write(&mut self, write: Write, result: &Result<Outcome>) {
        for op in std::iter::once(write.op).chain(write.repeats) {
            self.actions.finish(op, result.clone());
        }
    }

    fn pending_writes_mut(&mut self) -> impl Iterator<Item = &mut Write> {
        let sending = self.outbox.chunks.iter_mut().filter_map(|chunk| match &mut chunk.sender {
            Sender::Write(write) => Some(write),
            _ => None,
        });
        sending.chain(self.held.writes.iter_mut().map(|(write, _)| write))
    }

    /// Fails the unfinished writes that `doomed` picks, and says how many they were.
    pub(super) fn fail_writes(&mut self, doomed: impl Fn(&Write) -> bool, error: &Error) -> u64 {
        let mut failed = Vec::new();
        while let Some(Chunk { sender: Sender::Write(write), bytes, sent }) =
            self.outbox.take(|sender| matches!(sender, Sender::Write(write) if doomed(write)))
        {
            failed.push((write, sent, bytes));
        }
        let (taken, kept) = std::mem::take(&mut self.held.writes).into_iter().partition(|(write, _)| doomed(write));
        self.held.writes = kept;
        failed.extend(VecDeque::into_iter(taken).map(|(write, bytes)| (write, 0, bytes)));
        let count = failed.len() as u64;
        for (write, sent, bytes) in failed {
            self.write_failed(write, sent, &bytes, error.clone());
        }
        if count > 0 {
            self.timers.step_again();
            self.pass_empty_frame();
        }
        count
    }

    pub(super) fn fail_resizes(&mut self, error: &Error) {
        for (op, _) in std::mem::take(&mut self.held.resizes) {
            self.actions.finish(op, Err(error.clone()));
        }
    }

    fn fail_held(&mut self, error: &Error) {
        let Some((first, _)) = self.held.writes.front() else { return };
        let first = first.op;
        self.fail_writes(|write| write.op >= first, error);
    }

    pub(super) fn step_writes(&mut self) {
        self.expire_writes();
        self.release_resizes();
        if !self.is_leased() && self.cleanup.is_some() && self.is_at_dialog() {
            self.pass_one_key_to_the_dialog();
        } else {
            self.release_held();
        }
    }

    /// Ends a hold, if its lease has ended.
    pub(super) fn release_held(&mut self) {
        if self.is_leased() {
            return;
        }
        self.held.overflowed = false;
        if std::mem::take(&mut self.held.met_dialog) {
            let reason = self.dialog_reason();
            self.fail_held(&Error::NotReady { state: RunState::Waiting, reason, delivery: Delivery::NotWritten });
        } else if self.cleanup.is_some() {
            if !self.is_at_dialog() {
                self.fail_held(&Error::InputIsolationRequired {});
            }
        } else {
            while self.release_first() {}
        }
    }

    /// One at a time: the key after the one that closes the dialog would land on the stranded text.
    fn pass_one_key_to_the_dialog(&mut self) {
        self.release_held();
        if !self.held.writes.is_empty() && self.may_press() && !self.has_unread_input() && self.keys_settled() {
            self.cleanup_passed_by();
            self.release_first();
        }
    }

    /// A key for a dialog could not go, and by the time that it can, it might land on the stranded text.
    pub(super) fn hold_again(&mut self, write: Write, bytes: Vec<u8>) {
        self.held.writes.push_front((write, bytes));
    }

    fn release_first(&mut self) -> bool {
        let Some((write, bytes)) = self.held.writes.pop_front() else { return false };
        let bytes = write.key.and_then(|key| self.seen.encode(&[key]).ok()).unwrap_or(bytes);
        self.send(write, bytes);
        true
    }

    fn release_resizes(&mut self) {
        if !self.is_leased() {
            self.held.resizes.drain(..).for_each(|(op, size)| self.actions.push(Action::Resize(op, size)));
        }
    }

    fn expire_writes(&mut self) {
        let entered = self.submission.as_ref().and_then(|submission| submission.entered_at());
        let first_held = self.held.writes.front().map(|(write, _)| write.op);
        let patience = self.seen.limits.hold_after_enter;
        let deadline = move |write: &Write| match entered {
            Some(at) if first_held.is_some_and(|first| write.op >= first) => {
                write.deadline.min(later(at.max(write.arrived), patience))
            }
            _ => write.deadline,
        };
        let earliest = self.pending_writes_mut().map(|write| deadline(write)).min();
        if earliest.is_some_and(|at| self.timers.reached(at)) {
            let now = self.seen.now.at;
            self.fail_writes(|write| deadline(write) <= now, &Error::timed_out());
        }
    }

    /// Gives up a write whose caller no longer waits, unless part of it is out.
    pub(super) fn cancel_write(&mut self, op: Op) {
        let begun = self.outbox.chunks.front().filter(|chunk| chunk.sent > 0);
        if !begun.is_some_and(|chunk| matches!(&chunk.sender, Sender::Write(write) if write.op == op)) {
            let error = Error::Cancelled { delivery: Delivery::NotWritten };
            self.fail_writes(|write| write.op == op && write.repeats.is_empty(), &error);
        }
    }
}
