//! Routes a person's writes and resizes, and answers to queries, to the outbox. Tells each sender how its bytes went.

use std::time::Instant;

use super::Core;
use crate::fence::input::clients::Place;
use crate::fence::input::held::deadline_of;
use crate::fence::input::outbox::{Chunk, Purpose, Sender};
use crate::fence::input::write::{ConnectionId, Payload, Write, WriteRequest, failure_after};
use crate::fence::protocol::{Action, Op, Outcome, Transmitted};
use crate::fence::turn::Keystroke;
use crate::screen::{InputKind, classify};
use crate::transport::Tty;
use crate::{Delivery, DropCause, Error, Event, Key, Result, RunState, RuntimeId, Size};

impl Core {
    pub fn write(&mut self, now: Instant, runtime: RuntimeId, request: WriteRequest) -> Result<Op> {
        self.check_runtime(now, runtime)?;
        self.situation.seen.check_has_terminal().inspect_err(|_| self.actions.emit(Event::KeysRefused))?;
        let WriteRequest { payload, fence, connection, sequence, deadline } = request;
        let (key, mut bytes) = match payload {
            Payload::Bytes(bytes) => (None, bytes),
            Payload::Key(key) => (Some(key), self.situation.seen.encode(&[key])?),
        };
        let op = self.actions.new_op();
        let resumed_at = match self.clients.place(connection.as_ref(), sequence, &bytes)? {
            Place::Next { offset } => offset,
            Place::Pending => return self.join_pending_write(op, connection, sequence),
            Place::Written => {
                self.actions.finish(op, Ok(Outcome::Done));
                return Ok(op);
            }
        };
        self.situation.check_running()?;
        if bytes.len() > self.limits().input_bytes {
            return Err(Error::TooLarge { size: bytes.len(), limit: self.limits().input_bytes });
        }
        self.situation.fence.check(fence)?;

        let (kind, key) = (classify(&bytes), key.filter(|_| resumed_at == 0));
        bytes.drain(..resumed_at);
        if kind != InputKind::Report {
            self.input_arrived();
        }
        let (repeats, arrived) = (Vec::new(), now);
        self.hold_or_send(
            Write { op, repeats, key, kind, arrived, deadline, connection, sequence, resumed_at },
            bytes,
        )?;
        Ok(op)
    }

    /// Input has reached the program by another way.
    pub fn note_input(&mut self, now: Instant, runtime: RuntimeId) -> Result<()> {
        self.check_live(now, runtime)?;
        self.input_arrived();
        self.input_log.note_input(self.situation.seen.now.wall);
        self.key_written(InputKind::Keys);
        self.share_composer();
        Ok(())
    }

    pub fn pending_writes(&self) -> usize {
        self.held.writes().chain(self.situation.outbox.writes()).count()
    }

    pub fn resize(&mut self, now: Instant, runtime: RuntimeId, size: Size) -> Result<Op> {
        self.check_live(now, runtime)?;
        size.check(self.limits().max_size)?;
        self.situation.seen.check_has_terminal()?;
        let op = self.actions.new_op();
        if self.held.push_resize(op, size, self.size(), &self.situation.seen.limits)? {
            self.release_resizes();
        } else {
            self.actions.finish(op, Ok(Outcome::Done));
        }
        Ok(op)
    }

    /// The outcome of an [`Action::Resize`].
    pub fn resized(&mut self, op: Op, size: Size, result: std::io::Result<()>) {
        if result.is_ok() && size != self.size() {
            self.situation.seen.terminal.size = size;
            self.situation.fence.move_setting();
            self.key_written(InputKind::Keys);
            self.void_stage();
            self.actions.emit(Event::Resized(size));
        }
        self.timers.step_again();
        self.actions.finish(op, result.map(|()| Outcome::Done).map_err(Error::io));
    }

    /// Gives the new connection and the next number expected of it, or `None` if that is not known.
    pub fn attach(&mut self, now: Instant, runtime: RuntimeId, client: &str) -> Result<(ConnectionId, Option<u64>)> {
        self.check_runtime(now, runtime)?;
        let evicted = self.clients.make_room_for(client, self.limits().cursors)?;
        std::iter::once(client).chain(evicted.as_deref()).for_each(|client| self.drop_input_of(client));
        Ok(self.clients.attach(client, self.ids.next()))
    }

    /// Whether the connection is its client's latest in this runtime, and attached.
    pub fn is_current(&self, connection: &ConnectionId) -> bool {
        self.clients.is_current(connection)
    }

    /// Does nothing to a connection that is not current.
    pub fn detach(&mut self, now: Instant, connection: &ConnectionId) {
        self.set_time(now);
        if self.clients.detach(connection) {
            self.drop_input_of(&connection.client);
        }
    }

    /// Gives up the connection's writes before `number` that have not arrived.
    pub fn skip_to(&mut self, now: Instant, runtime: RuntimeId, connection: &ConnectionId, number: u64) -> Result<()> {
        self.check_runtime(now, runtime)?;
        let skipped = self.clients.skip_to(connection, number)?;
        self.report_dropped(Some(&connection.client), DropCause::Skipped, skipped);
        Ok(())
    }

    pub fn has_answers(&self) -> bool {
        self.answers.are_waiting()
    }

    /// The terminal has `bytes` to answer. `has_prompted` is whether a line editor has started since the last query.
    pub fn answer_queries(&mut self, now: Instant, bytes: &[u8], has_prompted: bool, tty: Tty) {
        self.set_time(now);
        self.situation.seen.terminal.tty = tty;
        self.answers.add(bytes, has_prompted, &self.situation, &mut self.timers);
        self.release_answers();
    }

    /// The bytes to write next, and whether they are input rather than answers to queries.
    pub fn transmit(&self) -> Option<(&[u8], bool)> {
        let chunk = self.situation.outbox.next()?;
        let makes_way = matches!(chunk.sender, Sender::Write(_)) && self.answers.may_go(&self.situation);
        (!makes_way).then(|| (chunk.rest(), !matches!(chunk.sender, Sender::Answers)))
    }

    pub fn transmitted(&mut self, now: Instant, result: Transmitted) {
        self.situation.seen.note_write();
        self.set_time(now);
        match result {
            Transmitted::Bytes(count) if count > 0 => self.bytes_sent(count),
            Transmitted::Bytes(_) | Transmitted::Blocked => self.terminal_filled(),
            Transmitted::Failed(error) if error.kind() == std::io::ErrorKind::NotConnected => {
                self.chunk_failed(Error::Offline { delivery: Delivery::NotWritten });
            }
            Transmitted::Failed(error) => self.chunk_failed(Error::io(error)),
        }
        self.pass_empty_write();
    }

    /// The program has made room for more input.
    pub fn writable(&mut self) {
        if self.situation.outbox.unblock() {
            self.timers.step_again();
        }
    }

    /// A resend of a write that is still on its way gets that one's outcome.
    fn join_pending_write(&mut self, op: Op, connection: Option<ConnectionId>, sequence: Option<u64>) -> Result<Op> {
        let limit = self.limits().held_writes;
        let is_same = |write: &Write| write.connection == connection && write.sequence == sequence;
        let first = self.situation.outbox.find_write(is_same).or(self.held.find_write(is_same));
        first.filter(|write| write.repeats.len() < limit).ok_or(Error::HoldOverflow {})?.repeats.push(op);
        Ok(op)
    }

    /// Moves the epoch, which cancels whatever was counting on the composer as it was.
    fn input_arrived(&mut self) {
        self.situation.fence.move_epoch();
        self.situation.settling.note_arrival(self.situation.seen.now.at);
        self.situation.turns.person_typed();
        self.preempt_by_key();
        self.preempt_answer();
        self.interrupts.leave_mode_alone();
    }

    fn hold_or_send(&mut self, write: Write, bytes: Vec<u8>) -> Result<()> {
        let (outbox, limits) = (&self.situation.outbox, &self.situation.seen.limits);
        // A report cannot join stranded text, so isolation holds one only while a paste is open.
        let is_isolated = self.cleanup.is_pending() && (write.kind != InputKind::Report || outbox.owes_closing());
        let must_hold = self.is_leased() || is_isolated || self.held.has_writes();
        let most_unsent = limits.held_bytes.saturating_add(limits.input_bytes);
        if must_hold {
            self.held.reserve(bytes.len(), limits)?;
        } else if !outbox.has_room(bytes.len(), limits.held_writes, most_unsent) {
            return Err(Error::HoldOverflow {});
        }
        self.clients.admitted(&write);
        if must_hold {
            self.held.push(write, bytes);
            self.retry_cleanup();
            self.timers.step_again();
        } else {
            self.send(write, bytes);
        }
        Ok(())
    }

    fn send(&mut self, write: Write, bytes: Vec<u8>) {
        // An empty write has nothing to wait for, unless it is numbered and earlier ones are on their way.
        if bytes.is_empty() && (write.sequence.is_none() || self.situation.outbox.writes().next().is_none()) {
            return self.write_sent(write, &[]);
        }
        if !self.situation.outbox.is_idle() || self.answers.are_waiting() {
            // The write has to wait, so a step must set the timer for its deadline.
            self.timers.step_again();
        }
        self.situation.outbox.push(Sender::Write(write), bytes);
    }

    pub(super) fn press(&mut self, purpose: Purpose, keys: &[Key]) {
        debug_assert!(self.situation.is_way_clear());
        match self.situation.seen.encode(keys) {
            Ok(bytes) if !bytes.is_empty() => self.situation.outbox.push(Sender::Keys(purpose), bytes),
            Ok(_) => {}
            Err(error) => self.keys_failed(purpose, error),
        }
    }

    fn bytes_sent(&mut self, count: usize) {
        match self.situation.outbox.next() {
            Some(Chunk { sender: Sender::Text(_), sent: 0, .. }) => self.text_began(),
            Some(Chunk { sender: Sender::Field(plan), sent: 0, .. }) => self.field_text_began(plan.clone()),
            Some(Chunk { sender: Sender::Keys(Purpose::Erase), sent: 0, .. }) => self.erase_began(),
            Some(Chunk { sender: Sender::Keys(Purpose::Caret), sent: 0, .. }) => self.caret.key_began(),
            _ => {}
        }
        let Some(chunk) = self.situation.outbox.advance(count) else { return };
        // A keystroke with nothing waiting on it needs no look at the screen.
        if self.answers.are_waiting() || self.is_awaited() || self.cleanup.is_pending() {
            self.timers.step_again();
        }
        if !matches!(chunk.sender, Sender::Write(_) | Sender::Answers) {
            self.situation.settling.note_own_write(self.situation.seen.now.at);
        }
        match chunk.sender {
            Sender::Write(write) => self.write_sent(write, &chunk.bytes),
            Sender::Text(_) => self.text_sent(),
            Sender::Field(_) | Sender::Closing | Sender::Answers | Sender::Keys(Purpose::Erase | Purpose::Caret) => {}
            Sender::Keys(Purpose::Insert) => self.insert_key_sent(),
            Sender::Keys(purpose @ (Purpose::Enter | Purpose::Probe | Purpose::Undo)) => self.confirming_sent(purpose),
            Sender::Keys(purpose @ (Purpose::Interrupt | Purpose::Cancel)) => self.interrupt_sent(purpose),
            Sender::Keys(purpose @ (Purpose::Move | Purpose::Choose)) => self.answer_sent(purpose),
        }
    }

    fn terminal_filled(&mut self) {
        self.timers.step_again();
        let passes_isolation = self.is_isolated() && self.situation.is_at_dialog();
        let Some(Chunk { sender, bytes, .. }) = self.situation.outbox.block(passes_isolation) else { return };
        match sender {
            Sender::Text(_) => self.text_blocked(),
            // The key was for the dialog. By the time that it can go, it might land on the stranded text.
            Sender::Write(write) => self.held.push_first(write, bytes),
            Sender::Answers => self.answers.take_back(bytes, &self.situation.seen),
            Sender::Field(_) | Sender::Keys(_) | Sender::Closing => {}
        }
    }

    fn chunk_failed(&mut self, error: Error) {
        self.timers.step_again();
        let Some(chunk) = self.situation.outbox.take_failed() else { return self.fail_submission(error) };
        match chunk.sender {
            Sender::Write(write) => self.write_failed(write, &chunk.bytes, chunk.sent, error),
            Sender::Closing => self.closing_failed(chunk.rest().to_vec()),
            Sender::Keys(purpose) => self.keys_failed(purpose, error),
            Sender::Field(_) => self.answer_write_failed(error),
            Sender::Answers | Sender::Text(_) => {}
        }
    }

    fn keys_failed(&mut self, purpose: Purpose, error: Error) {
        match purpose {
            Purpose::Enter | Purpose::Probe | Purpose::Undo => self.fail_submission(error),
            Purpose::Erase => self.give_up_cleanup(),
            Purpose::Caret => self.caret.key_failed(),
            Purpose::Interrupt | Purpose::Insert | Purpose::Cancel => self.fail_interrupts(&error),
            Purpose::Move | Purpose::Choose => self.answer_write_failed(error),
        }
    }

    /// Input that could change the composer has reached the program.
    pub(super) fn key_written(&mut self, kind: InputKind) {
        self.caret.forget_findings();
        let situation = &mut self.situation;
        situation.settling.note_key(&situation.seen, kind, situation.state.get() == RunState::Starting);
    }

    fn input_written(&mut self, kind: InputKind, bytes: &[u8]) {
        self.key_written(kind);
        let (now, situation) = (self.situation.seen.now, &mut self.situation);
        self.input_log.note_input(now.wall);
        let has_enter = situation.settling.decode(now.at, bytes);
        let key = Keystroke::of(kind, has_enter, situation.is_at_dialog());
        let holds_input = has_enter && !situation.seen.drive_settings().after_enter.is_zero();
        situation.turns.person_pressed(situation.seen.written(), key, holds_input);
        if holds_input || (key == Keystroke::Enter && self.reads_transcript()) {
            self.timers.step_again();
        }
    }

    fn write_sent(&mut self, write: Write, bytes: &[u8]) {
        if write.kind != InputKind::Report {
            self.input_written(write.kind, bytes);
        }
        self.clients.written(&write);
        write.finish(&Ok(Outcome::Done), &mut self.actions);
        self.pass_empty_write();
    }

    /// An empty write never goes to the driver: writing no bytes would read as a full terminal that never makes room.
    fn pass_empty_write(&mut self) {
        if let Some(Chunk { sender: Sender::Write(write), .. }) = self.situation.outbox.take_finished() {
            self.write_sent(write, &[]);
        }
    }

    /// `write` has been taken out of line after `sent` of its `bytes`. Its client's later writes fail with it.
    fn write_failed(&mut self, write: Write, bytes: &[u8], sent: usize, error: Error) {
        if sent > 0 {
            self.input_written(InputKind::Keys, &bytes[..sent]);
        }
        let (written, connection, sequence) = (write.resumed_at + sent, write.connection.clone(), write.sequence);
        let expected = self.clients.failed(&write, written, &bytes[sent..]);
        write.finish(&Err(failure_after(written, error)), &mut self.actions);
        if let Some(expected) = expected {
            let follows = |write: &Write| write.connection == connection && write.sequence > sequence;
            self.fail_writes(follows, &Error::SequenceGap { expected });
        }
    }

    /// Fails the unfinished writes that are picked, and says how many they were.
    pub(super) fn fail_writes(&mut self, is_picked: impl Fn(&Write) -> bool, error: &Error) -> u64 {
        let mut failed: Vec<_> = std::iter::from_fn(|| self.situation.outbox.take_write(&is_picked)).collect();
        failed.extend(self.held.take_writes(&is_picked).into_iter().map(|(write, bytes)| (write, bytes, 0)));
        let count = failed.len() as u64;
        for (write, bytes, sent) in failed {
            self.write_failed(write, &bytes, sent, error.clone());
        }
        if count > 0 {
            self.timers.step_again();
            self.pass_empty_write();
        }
        count
    }

    fn drop_input_of(&mut self, client: &str) {
        let error = Error::Superseded { delivery: Delivery::NotWritten };
        let writes = self.fail_writes(|write| write.is_from(client), &error);
        self.report_dropped(Some(client), DropCause::Superseded, writes);
    }

    /// The runtime is ending, for `reason`.
    pub(super) fn drop_all_input(&mut self, reason: &Error) {
        let writes = self.fail_writes(|_| true, reason);
        self.report_dropped(None, DropCause::RuntimeEnded, writes);
        self.held.take_resizes().into_iter().for_each(|(op, _)| self.actions.finish(op, Err(reason.clone())));
    }

    fn report_dropped(&mut self, client: Option<&str>, cause: DropCause, writes: u64) {
        if writes > 0 {
            self.actions.emit(Event::InputDropped { client: client.map(String::from), cause, writes });
        }
    }

    /// Gives up a write whose caller no longer waits, unless part of it is out.
    pub(super) fn cancel_write(&mut self, op: Op) {
        if !self.situation.outbox.has_begun(op) {
            let error = Error::Cancelled { delivery: Delivery::NotWritten };
            self.fail_writes(|write| write.op == op && write.repeats.is_empty(), &error);
        }
    }

    pub(super) fn release_answers(&mut self) {
        if let Some(bytes) = self.answers.step(&self.situation, &mut self.timers) {
            self.situation.outbox.push_answers(bytes);
        }
    }

    pub(super) fn step_writes(&mut self) {
        self.expire_writes();
        self.release_resizes();
        self.release_held();
        // Under isolation, keys go to a dialog one at a time: after the one that closes it, the next would land on the
        // stranded text.
        let waits_at_a_dialog = self.held.has_writes() && !self.is_leased();
        let (situation, timers) = (&self.situation, &mut self.timers);
        if waits_at_a_dialog
            && situation.may_press()
            && !situation.has_unread_input(timers)
            && situation.keys_have_settled(timers)
        {
            self.cleanup_passed_by();
            self.release_first();
        }
    }

    /// Ends the hold if its lease has ended. Only under isolation, at a dialog, do writes stay held.
    pub(super) fn release_held(&mut self) {
        if self.is_leased() {
            return;
        }
        if self.held.end_lease() {
            let error = Error::not_ready(RunState::Waiting, self.situation.dialog_reason());
            self.fail_held(&error.advising("a dialog opened after these keys were typed, so look at it first"));
        } else if !self.cleanup.is_pending() {
            while self.release_first() {}
        } else if !self.situation.is_at_dialog() {
            self.fail_held(&Error::InputIsolationRequired {});
        }
    }

    fn fail_held(&mut self, error: &Error) {
        let Some(first) = self.held.writes().next().map(|write| write.op) else { return };
        self.fail_writes(|write| write.op >= first, error);
    }

    fn release_first(&mut self) -> bool {
        let Some((write, bytes)) = self.held.pop() else { return false };
        let bytes = write.key.and_then(|key| self.situation.seen.encode(&[key]).ok()).unwrap_or(bytes);
        self.send(write, bytes);
        true
    }

    fn release_resizes(&mut self) {
        if !self.is_leased() {
            self.held.take_resizes().into_iter().for_each(|(op, size)| self.actions.push(Action::Resize(op, size)));
        }
    }

    fn expire_writes(&mut self) {
        let (entered_at, seen) = (self.slot.entered_at(), &self.situation.seen);
        let pending = self.situation.outbox.writes().chain(self.held.writes());
        let earliest = pending.map(|write| deadline_of(write, entered_at, &seen.limits)).min();
        if earliest.is_some_and(|at| self.timers.reached(at)) {
            let (now, limits) = (seen.now.at, seen.limits.clone());
            self.fail_writes(|write| deadline_of(write, entered_at, &limits) <= now, &Error::timed_out());
        }
    }
}
