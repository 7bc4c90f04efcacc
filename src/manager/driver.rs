//! Runs a session's fence under its lock: writes the fence's bytes and carries out its actions.

use std::io::ErrorKind;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::cancel::Cancellable;
use super::deferred::Deferred;
use super::follower::{Follower, TranscriptSink};
use super::output::SLICE;
use super::script::Script;
use super::session::{Session, State};
use super::slot::{Capture, Message};
use super::ticket::QueuedPrompt;
use super::view::TurnOutput;
use super::workers::Job;
use crate::fence::{Action, Note, Op, Transmitted};
use crate::transcript::Update;
use crate::transport::{Wake, Watcher};
use crate::{Error, Event, TicketId, sync};

/// The most bytes that a look takes in while no call waits on it. Every other session's echo waits meanwhile.
const SHORT_READ: usize = 2048;
/// A write this short, such as Enter, never waits for a later slice.
const SHORT_WRITE: usize = 1024;
/// How many looks one hold of the lock takes before other sessions get their turn.
const MAX_LOOKS: u32 = 16;
/// An alarm that nothing needs any more goes off this soon, and not at the deadline of a call that has long ended.
/// Cancelling the alarm instead would make every call wake the reactor to set the next.
const UNUSED_ALARM: Duration = Duration::from_millis(100);

impl State {
    pub fn woken(&mut self, wake: Wake) {
        self.has_alarm &= !wake.timer;
        if wake.writable {
            self.core.writable();
        }
        if wake.status || wake.readable && !self.output_waits.is_empty() {
            self.look(SLICE);
        } else if wake.readable {
            // Another session's echo waits for no more than one read. The reactor comes back for the rest.
            self.take_output(if wake.is_flood { SLICE } else { 1 });
        }
    }

    /// Runs the fence until it has nothing left to do now.
    pub fn pump(&mut self) {
        let (mut looks, mut written) = (0, 0);
        let resume_at = loop {
            if !self.transmit(&mut written) {
                break Some(sync::now());
            }
            if let Some(action) = self.core.poll_action() {
                self.carry_out(action);
            } else if !self.core.wants_sample(sync::now()) && !self.view.has_unseen_panic() {
                break self.core.deadline();
            } else if looks == MAX_LOOKS {
                break Some(sync::now());
            } else {
                looks += 1;
                self.look(if self.core.is_awaited() { SLICE } else { SHORT_READ });
            }
        };
        let was_set = std::mem::replace(&mut self.has_alarm, resume_at.is_some());
        let resume_at = resume_at.or_else(|| was_set.then(|| sync::now() + UNUSED_ALARM));
        if let (Some(at), Some(alarm)) = (resume_at, &self.alarm) {
            alarm.set(at);
        }
    }

    /// Brings the fence up to date before a call that depends on the screen.
    pub fn refresh(&mut self) -> Instant {
        self.look(SLICE);
        self.pump();
        sync::now()
    }

    /// Writes what the fence has for the program. `false` if a long write must go on in a later slice.
    fn transmit(&mut self, written: &mut usize) -> bool {
        while let Some((bytes, is_input)) = self.core.transmit() {
            if *written >= SLICE && bytes.len() > SHORT_WRITE {
                return false;
            }
            // The program may turn the echo back on as soon as it has the line.
            let tty = self.link.as_ref().filter(|_| is_input && self.view.recording.is_some()).map(|link| link.tty());
            let result = self.link.as_mut().map_or(Err(ErrorKind::BrokenPipe.into()), |link| link.write(bytes));
            let now = sync::now();
            let result = match result {
                Ok(count) => {
                    *written += count;
                    if is_input {
                        self.view.wrote(now, &bytes[..count], &tty.unwrap_or_default());
                    }
                    Transmitted::Bytes(count)
                }
                Err(error) if error.kind() == ErrorKind::WouldBlock => Transmitted::Blocked,
                Err(error) if error.kind() == ErrorKind::Interrupted => continue,
                // A write that failed because the program has exited should report the exit, not the broken pipe.
                Err(_)
                    if self.core.is_running()
                        && self.link.as_mut().is_some_and(|link| link.exit_status().is_some()) =>
                {
                    self.look(SLICE);
                    continue;
                }
                Err(error) => Transmitted::Failed(error),
            };
            self.core.transmitted(now, result);
        }
        true
    }

    fn carry_out(&mut self, action: Action) {
        match action {
            Action::Tell(op, note) => self.tell(op, note),
            Action::Emit(event) => {
                self.publish(&event);
                match event {
                    Event::Restarted(_) => self.repaint().into_iter().for_each(|repaint| self.publish(&repaint)),
                    Event::TurnStarted(_) => self.view.turn_started(),
                    _ => {}
                }
            }
            Action::Resize(op, size) => {
                let unchanged = size == self.core.size();
                // Pending output was drawn for the old size, so it is taken in before the screen changes.
                self.take_output(SLICE);
                let result = self.link.as_mut().filter(|_| !unchanged).map_or(Ok(()), |link| link.resize(size));
                if result.is_ok() && !unchanged {
                    self.view.resize(sync::now(), size);
                }
                self.core.resized(op, size, result);
            }
            Action::BeginPipeTurn => self.view.begin_pipe_turn(),
            Action::ConfirmEmptyLine(cursor) => self.view.confirm_empty_line(cursor),
            Action::ChangeProgram => {
                self.view.change_program();
                self.retire_follower();
            }
            Action::CloseInput => self.link.iter_mut().for_each(|link| link.close_input()),
            Action::SendInterrupt => {
                if let Some(Err(error)) = self.link.as_mut().map(|link| link.interrupt()) {
                    self.core.signal_failed(error);
                }
            }
            Action::KeepReply(turn, source) => self.view.keep_output(&self.core, turn, &source),
            Action::ReadTranscript(pace) => self.read_transcript(sync::now(), pace),
            Action::AskPolicy(dialog, call) => self.ask_policy(dialog, call),
            Action::SendReason(reason) => self.send_reason(reason),
            Action::Dequeue(ticket) => self.dequeue(ticket),
            Action::Unqueue(ticket, error) => self.unqueue(ticket, error),
            Action::EndProgram => self.end_program(),
        }
    }

    fn tell(&mut self, op: Op, mut note: Note) {
        let Some(capture) = self.slots.get(&op).map(|slot| slot.capture) else { return };
        let (mut snapshot, mut output, mut end_origin) = (None, TurnOutput::default(), None);
        match (&mut note, capture) {
            (_, Capture::Nothing) => {}
            (Note::Done(Err(Error::TimedOut { snapshot, .. })), _) => *snapshot = Some(Box::new(self.snapshot())),
            (Note::Done(Ok(_)), Capture::Snapshot) => snapshot = Some(Box::new(self.snapshot())),
            (Note::Done(Ok(_)), Capture::Reply(turn)) => {
                (output, end_origin) = (self.view.output(&self.core, turn), self.core.end_origin(turn));
            }
            _ => {}
        }
        let Some(slot) = self.slots.get_mut(&op) else { return };
        match (slot.parked.take(), note) {
            (Some(claim), Note::Done(result)) => {
                self.slots.remove(&op);
                self.defer(Job::short(&self.id, move || drop(claim.conclude(result))));
            }
            (parked, note) => {
                slot.parked = parked;
                slot.message = Some(Message { note, snapshot, output, end_origin });
                self.deferred.extend(slot.waker.take().map(Deferred::Wake));
            }
        }
    }

    fn dequeue(&mut self, id: TicketId) {
        let Some(QueuedPrompt { claim, submit, .. }) = self.queued.get_mut(&id) else { return };
        let (Some(claim), submit) = (claim.take(), Arc::clone(submit)) else { return };
        self.defer(Job::long(&self.id, move || submit(claim)));
    }

    fn unqueue(&mut self, id: TicketId, error: Error) {
        if let Some(QueuedPrompt { claim: Some(claim), ticket, .. }) = self.queued.remove(&id) {
            self.defer(Job::short(&self.id, move || ticket.refuse(claim, error)));
        }
    }

    fn end_program(&mut self) {
        self.retire_follower();
        let link = self.link.take().filter(|link| !(link.outlives_host() && self.core.spares_a_held_program()));
        self.script.take().filter(|_| link.is_some()).inspect(Script::remove);
        match link {
            None => self.core.reaped(sync::now(), None),
            Some(link) => {
                let session = self.session.clone();
                let done = move |exit| {
                    if let Some(session) = session.upgrade() {
                        session.with(|state, now| {
                            state.end_is_offline = false;
                            state.core.reaped(now, Some(exit));
                        });
                    }
                };
                link.end(self.core.limits().stop_grace, Box::new(done));
            }
        }
    }
}

impl Session {
    /// Holds the lock for `change`, and for all that the fence makes of it.
    pub fn with<T>(&self, change: impl FnOnce(&mut State, Instant) -> T) -> T {
        self.with_then(change, |_, changed| changed)
    }

    /// As `with`, but it also runs `then` under the lock, once the fence has nothing left to do.
    pub fn with_then<T, U>(
        &self,
        change: impl FnOnce(&mut State, Instant) -> T,
        then: impl FnOnce(&mut State, T) -> U,
    ) -> U {
        let (result, deferred) = {
            let state = &mut *self.lock();
            let changed = change(state, sync::now());
            state.pump();
            let writer = state.view.recording.as_mut().and_then(|recording| recording.take_job(&self.id));
            state.defer(writer);
            (then(state, changed), std::mem::take(&mut state.deferred))
        };
        for work in deferred {
            match work {
                Deferred::Wake(waker) => waker.wake(),
                Deferred::Run(job) => self.workers.run(job),
            }
        }
        result
    }
}

impl Watcher for Session {
    fn wake(&self, wake: Wake) {
        self.with(|state, _| state.woken(wake));
    }

    #[cfg(all(unix, feature = "tmux"))]
    fn holder_is_reachable(&self, reachable: bool) {
        self.with(|state, _| {
            state.end_is_offline = !reachable;
            state.look(SLICE);
        });
    }
}

impl Cancellable for Session {
    fn cancel(&self, op: Op) {
        self.with(|state, now| state.core.cancel(now, op));
    }
}

impl TranscriptSink for Session {
    fn transcript_read(&self, from: &Follower, read_at: Instant, update: Update) {
        self.with(|state, now| {
            if state.follower.as_deref().is_some_and(|current| std::ptr::eq(current, from)) {
                state.core.transcript_read(now, read_at, update);
            }
        });
    }
}
