//! Carries bytes between the link, the screen and the fence, and carries out the fence's actions.

use std::cell::RefCell;
use std::io::ErrorKind;
use std::time::{Duration, Instant};

use super::call::{Keep, Letter};
use super::session::{Deferred, State};
use super::view::{TurnOutput, View};
use crate::fence::{Action, Note, Op, Sample, Transmitted};
use crate::screen::{Effects, Modes};
use crate::transport::{Health, Tty, Wake};
use crate::{Error, Event, Private, Snapshot, sync};

/// The most that one session reads or writes before the others get their turn.
const SLICE: usize = 64 * 1024;
/// The most that a look takes in with no call waiting on it. Every other session's echo waits meanwhile.
const GLANCE: usize = 2048;
/// What an exited program can have left in the kernel or its holder. More comes from a child that lives on.
const LAST_OUTPUT_SLICES: usize = 64;
/// A write this short never waits for a later slice.
const SHORT_WRITE: usize = 1024;
const MAX_LOOKS: u32 = 16;
/// An alarm that nothing needs any more goes off this soon, and not at the deadline of a call that has long ended.
/// Taking it back instead would make every call wake the reactor to set the next.
const SPENT_ALARM: Duration = Duration::from_millis(100);

type Feed = fn(&mut View, Instant, &[u8], &mut Effects) -> Modes;

thread_local! {
    /// Kept by the thread, so that an idle session holds no buffers.
    static BUFFERS: RefCell<(Vec<u8>, Effects)> = RefCell::new((vec![0; SLICE / 4], Effects::default()));
}

impl State {
    pub fn woken(&mut self, wake: Wake) {
        self.has_alarm &= !wake.timer;
        if wake.writable {
            self.core.writable();
        }
        if wake.status {
            self.look(SLICE);
        } else if wake.readable {
            // One read, so that another session's echo waits for no more. The reactor comes back for the rest.
            self.take_output(1);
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
            } else if !self.core.wants_sample(sync::now()) {
                break self.core.deadline();
            } else if looks == MAX_LOOKS {
                break Some(sync::now());
            } else {
                looks += 1;
                self.look(if self.core.is_awaited() { SLICE } else { GLANCE });
            }
        };
        let spent = std::mem::replace(&mut self.has_alarm, resume_at.is_some());
        let resume_at = resume_at.or_else(|| spent.then(|| sync::now() + SPENT_ALARM));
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
            let result = self.link.as_mut().map_or(Err(ErrorKind::BrokenPipe.into()), |link| link.write(bytes));
            let now = sync::now();
            let result = match result {
                Ok(count) => {
                    *written += count;
                    if is_input {
                        self.view.wrote(now, &bytes[..count]);
                    }
                    Transmitted::Bytes(count)
                }
                Err(error) if error.kind() == ErrorKind::WouldBlock => Transmitted::Blocked,
                Err(error) if error.kind() == ErrorKind::Interrupted => continue,
                // If the program has exited, that is what the writer should hear.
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

    /// Takes in output until it has `enough` bytes. Says whether none is left.
    fn take_output(&mut self, enough: usize) -> bool {
        let Some(link) = &mut self.link else { return true };
        let (drained, output) = BUFFERS.with_borrow_mut(|(buffer, effects)| {
            let mut taken = 0;
            let drained = loop {
                let (count, feed): (usize, Feed) = match link.read(buffer) {
                    0 => (link.read_errors(buffer), View::feed_errors),
                    count => (count, View::feed),
                };
                if count == 0 {
                    break true;
                }
                let now = sync::now();
                let modes = feed(&mut self.view, now, &buffer[..count], effects);
                self.core.output(now, count, modes);
                effects.statuses.drain(..).for_each(|status| self.core.program_reported(now, status));
                taken += count;
                if taken >= enough {
                    break false;
                }
            };
            let bears_on_answers =
                !effects.answers.is_empty() || (effects.prompted_after_query && self.core.has_answers());
            if bears_on_answers && !link.answers_queries() {
                self.core.answer_queries(sync::now(), &effects.answers, effects.prompted_after_query, link.tty());
            }
            let watched = !effects.output.is_empty() && !self.subscribers.is_empty();
            let output = watched.then(|| Event::Output(Private::new(effects.output.as_slice().into())));
            effects.output.clear();
            effects.answers.clear();
            effects.prompted_after_query = false;
            (drained, output)
        });
        if let Some(output) = output {
            self.publish(&output);
        }
        drained
    }

    /// Takes in pending output, up to about `enough` bytes, and shows the fence the result.
    fn look(&mut self, enough: usize) {
        // Asked before the output is read, so that the answer is no newer than the screen.
        let unread = self.link.as_ref().filter(|_| self.core.wants_unread()).and_then(|link| link.unread_input());
        let exit = self.link.as_mut().and_then(|link| link.exit_status());
        let drained = match exit {
            Some(_) => (0..LAST_OUTPUT_SLICES).any(|_| self.take_output(SLICE)),
            None => self.take_output(enough),
        };
        let (tty, health) =
            self.link.as_ref().map_or((Tty::default(), Health::Good), |link| (link.tty(), link.health()));
        let (now, wall) = (sync::now(), sync::wall_clock());
        let ended = exit.or_else(|| self.link.is_none().then(|| self.core.exit_status().unwrap_or_default()));
        let (look_again, reading) = match self.view.read(now, wall, &tty, ended) {
            Ok(reading) => (reading.look_again.map(|wait| now + wait), Some(reading)),
            Err(deadline) => (deadline, None),
        };
        if let (Some(link), Some(&mut Some(group))) = (&mut self.link, self.view.prompt_group()) {
            link.keep_prompt_group(group);
        }
        self.core.observe(now, Sample { reading, drained, look_again, tty, health, unread, exit, wall });
    }

    fn carry_out(&mut self, action: Action) {
        match action {
            Action::Tell(op, note) => self.tell(op, note),
            Action::Emit(event) => {
                self.publish(&event);
                match event {
                    Event::Restarted(_) => self.repaint().into_iter().for_each(|repaint| self.publish(&repaint)),
                    Event::TurnEnded { .. } | Event::Exited(_) => self.view.record(|recorder| recorder.flush()),
                    _ => {}
                }
            }
            Action::Resize(op, size) => {
                let unchanged = size == self.core.size();
                // What was drawn for the old size is laid out for it.
                self.take_output(SLICE);
                let result = self.link.as_mut().filter(|_| !unchanged).map_or(Ok(()), |link| link.resize(size));
                if result.is_ok() && !unchanged {
                    self.view.resize(sync::now(), size);
                }
                self.core.resized(op, size, result);
            }
            Action::BeginPipeTurn => self.view.begin_pipe_turn(),
            Action::ConfirmEmptyLine(cursor) => self.view.confirm_empty_line(cursor),
            Action::CloseInput => self.link.iter_mut().for_each(|link| link.close_input()),
            Action::SendInterrupt => {
                if let Some(Err(error)) = self.link.as_mut().map(|link| link.interrupt()) {
                    self.core.signal_failed(error);
                }
            }
            Action::KeepReply(turn, source) => self.view.keep_output(&self.core, turn, &source),
            Action::ReadTranscript(pace) => self.read_transcript(sync::now(), pace),
            Action::Dequeue(ticket) => self.dequeue(ticket),
            Action::Unqueue(ticket, error) => self.unqueue(ticket, error),
            Action::EndProgram => self.end_program(),
        }
    }

    fn tell(&mut self, op: Op, mut note: Note) {
        let Some(keep) = self.slots.get(&op).map(|slot| slot.keep) else { return };
        let (mut snapshot, mut output, mut end_origin) = (None, TurnOutput::default(), None);
        match (&mut note, keep) {
            (_, Keep::Nothing) => {}
            (Note::Done(Err(Error::TimedOut { snapshot, .. })), _) => *snapshot = Some(Box::new(self.snapshot())),
            (Note::Done(Ok(_)), Keep::Snapshot) => snapshot = Some(Box::new(self.snapshot())),
            (Note::Done(Ok(_)), Keep::Reply(turn)) => {
                (output, end_origin) = (self.view.output(&self.core, turn), self.core.end_origin(turn));
            }
            _ => {}
        }
        let Some(slot) = self.slots.get_mut(&op) else { return };
        match (slot.parked.take(), note) {
            (Some(claim), Note::Done(result)) => {
                self.slots.remove(&op);
                self.deferred.push(Deferred::Errand(claim.into_errand(result)));
            }
            (parked, note) => {
                slot.parked = parked;
                slot.letter = Some(Letter { note, snapshot, output, end_origin });
                self.deferred.extend(slot.waker.take().map(Deferred::Wake));
            }
        }
    }

    pub fn snapshot(&self) -> Snapshot {
        let snapshot = self.core.snapshot(self.handle());
        let pid = self.link.as_ref().and_then(|link| link.pid());
        Snapshot { pid, screen: self.view.text(sync::now(), !snapshot.alive).into(), ..snapshot }
    }

    pub fn repaint(&self) -> Option<Event> {
        Some(Event::Repaint { bytes: Private::new(self.view.repaint()?.into()), size: self.core.size() })
    }

    fn publish(&mut self, event: &Event) {
        self.subscribers.publish(event, &mut self.deferred);
    }
}
