//! Takes in a program's output, and shows the result to the fence, to snapshots and to subscribers.

use std::cell::RefCell;
use std::time::Instant;

use super::following::Following;
use super::inbox::Inbox;
use super::output_waits;
use super::session::State;
use super::view::View;
use crate::fence::Sample;
use crate::screen::{Effects, Modes};
use crate::transport::{Health, Tty};
use crate::{Error, Event, Private, Snapshot, sync};

/// The most bytes that one session reads or writes before the others get their turn.
pub const SLICE: usize = 64 * 1024;
/// The most output that an exited program can have left in the kernel or its holder. Any more comes from a child of
/// its own that lives on, and is not waited for.
const LAST_OUTPUT_SLICES: usize = 64;

type Feed = fn(&mut View, Instant, &[u8], &mut Effects) -> Modes;

thread_local! {
    /// The read buffers belong to the thread, so that an idle session holds no buffers.
    static BUFFERS: RefCell<(Vec<u8>, Effects)> = RefCell::new((vec![0; SLICE / 4], Effects::default()));
}

impl State {
    /// Takes in output until it has `enough` bytes. Says whether none is left.
    pub fn take_output(&mut self, enough: usize) -> bool {
        let Some(link) = &mut self.link else { return true };
        self.output_waits.retain(|wait| self.slots.get(&wait.op).is_some_and(|slot| slot.message.is_none()));
        let (drained, output) = BUFFERS.with_borrow_mut(|(buffer, effects)| {
            // A line that is waited for must be seen before it scrolls away, and each byte can scroll a row.
            let most = if self.output_waits.is_empty() { usize::MAX } else { self.view.kept_rows() };
            let buffer = &mut buffer[..most.min(SLICE / 4)];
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
                if std::mem::take(&mut effects.has_cleared_report) {
                    self.core.program_cleared_report();
                }
                output_waits::end_matched(&mut self.output_waits, &mut self.core, &mut self.view);
                taken += count;
                if taken >= enough {
                    break false;
                }
            };
            // A program that has replaced the shell is still there to hear the answer.
            effects.prompted_after_query &= !self.view.following().is_some_and(|it| it.has_candidate());
            let bears_on_answers =
                !effects.answers.is_empty() || (effects.prompted_after_query && self.core.has_answers());
            if bears_on_answers && !link.answers_queries() {
                self.core.answer_queries(sync::now(), &effects.answers, effects.prompted_after_query, link.tty());
            }
            let watched = !effects.output.is_empty() && self.subscribers.want_output();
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
    pub fn look(&mut self, enough: usize) {
        // Unread input is counted before the output is read, so that the count is no newer than the screen.
        let unread = self.link.as_ref().filter(|_| self.core.wants_unread()).and_then(|link| link.unread_input());
        let exit = self.link.as_mut().and_then(|link| link.exit_status());
        let drained = match exit {
            Some(_) => (0..LAST_OUTPUT_SLICES).any(|_| self.take_output(SLICE)),
            // The reader must keep up with output that is searched.
            None => self.take_output(if self.output_waits.is_empty() { enough } else { 1 }),
        };
        let unlinked = (Tty::default(), if self.end_is_offline { Health::Offline } else { Health::Good });
        let (mut tty, mut health) = self.link.as_ref().map_or(unlinked, |link| (link.tty(), link.health()));
        tty.has_reader = self.link.as_ref().filter(|_| self.view.needs_reader).and_then(|link| link.has_reader());
        let (now, wall) = (sync::now(), sync::wall_clock());
        let ended = exit.or_else(|| self.link.is_none().then(|| self.core.exit_status().unwrap_or_default()));
        let (look_again, reading) = match self.view.read(now, wall, &tty, ended) {
            Ok(reading) => (reading.look_again.map(|wait| now + wait), Some(reading)),
            Err(deadline) => (deadline, None),
        };
        // A program that has left may have taken a line first, which the fence must see before it hears of the change.
        if self.view.following().is_some_and(Following::wants_last_output) {
            return self.look(enough);
        }
        if ended.is_none() && self.view.has_lost_pipe_state() {
            health = Health::ProbeFailed;
        }
        if let (Some(link), Some(&mut Some(group))) = (&mut self.link, self.view.prompt_group()) {
            link.keep_prompt_group(group);
        }
        if let (Some(link), Some(input)) = (&mut self.link, self.view.input_state()) {
            link.keep_input_state(input);
        }
        self.core.observe(now, Sample { reading, drained, look_again, tty, health, unread, exit, wall });
        output_waits::end_matched(&mut self.output_waits, &mut self.core, &mut self.view);
        if let Some((profile, stands_in)) = self.view.following().and_then(Following::announce_change) {
            self.core.program_changed(now, profile, stands_in);
        }
    }

    pub fn snapshot(&self) -> Snapshot {
        let snapshot = self.core.snapshot(self.handle());
        let pid = self.link.as_ref().and_then(|link| link.pid());
        let screen = self.view.text(sync::now(), !snapshot.alive).into();
        Snapshot { pid, cwd: self.view.cwd(), version: self.view.version(), screen, ..snapshot }
    }

    pub fn repaint(&self) -> Option<Event> {
        Some(Event::Repaint { bytes: Private::new(self.view.repaint()?.into()), size: self.core.size() })
    }

    pub fn publish(&mut self, event: &Event) {
        self.subscribers.publish(event, &mut self.deferred);
    }

    /// The events that bring a new or lagging subscriber up to date.
    pub fn present(&self, skips_output: bool) -> impl Iterator<Item = Event> + use<> {
        (!skips_output).then(|| self.repaint()).flatten().into_iter().chain([self.core.state_event()])
    }

    pub fn catch_up(&self, inbox: &mut Inbox) {
        if inbox.has_lagged() {
            inbox.catch_up(self.present(inbox.skips_output));
        }
    }

    /// Ends every stream. One that has fallen behind gets its repaint now, as the screen is about to go.
    pub fn close_subscribers(&mut self, why: &Error) {
        self.subscribers.inboxes().for_each(|inbox| self.catch_up(&mut inbox.lock()));
        self.subscribers.close(|_| true, why, &mut self.deferred);
    }
}
