//! Withdrawal and isolation: text in the composer that no submission is going to send.

use std::time::Instant;

use super::erasing::Progress;
use super::input::outbox::Purpose;
use super::submission::Lease;
use super::{Core, Op, Outcome, later};
use crate::profile::{Plan, Terminal};
use crate::screen::PASTE_START;
use crate::{Delivery, Error, Event, Fence, Result, RuntimeId};

/// What may be in the composer, which decides what may be erased.
pub(super) enum Residue {
    /// Nothing but an open paste.
    Brackets,
    /// The rest of a paste's opening bracket, which a program that gave up waiting for it took as typing.
    SplitBracket,
    /// This text, perhaps behind someone else's.
    Text(Plan),
    /// Only the library's doing, whatever it looks like; or a draft that the host has condemned.
    Everything,
    /// Text with an Enter behind it. Any key could land after the turn has begun, so none is pressed.
    Entered,
    /// Text that cannot be told from a person's.
    Inherited,
}

pub(super) struct Erased {
    pub shown: String,
    /// What the composer shows once the erasing has worked.
    pub leaves: String,
    /// Whether more was out of view, so that the keys may not be enough.
    pub clipped: bool,
    sent: bool,
}

pub(super) struct Cleanup {
    pub residue: Residue,
    /// What closes a paste that was cut short, while it is not in the outbox.
    closing: Vec<u8>,
    /// The process group whose composer it is.
    pub foreground: Option<u32>,
    /// Whether the program has shown that it read the text.
    pub seen: bool,
    /// Whether someone else's input may have joined it.
    pub shared: bool,
    /// Text from a paste that an earlier host left open has yet to show.
    pub awaits_paste: bool,
    pub erased: Option<Erased>,
    /// The deadline of the running try. Between tries the input is isolated.
    attempt: Option<Instant>,
    pub first_attempt: bool,
    /// A dialog stopped the try, and it goes on by itself afterwards.
    paused: bool,
    announced: bool,
    /// The `clear_composer` call that waits for it.
    caller: Option<Op>,
}

impl Cleanup {
    fn new(residue: Residue, foreground: Option<u32>) -> Self {
        Self {
            residue,
            closing: Vec::new(),
            foreground,
            seen: false,
            shared: false,
            awaits_paste: false,
            erased: None,
            attempt: None,
            first_attempt: true,
            paused: false,
            announced: false,
            caller: None,
        }
    }

    pub fn of_lease(lease: &Lease) -> Self {
        // After a swallowed Enter the text may have been completed, but keys were held since it stood alone.
        let stood_alone = lease.presses > 0 && !lease.shared;
        let residue = if stood_alone { Residue::Everything } else { Residue::Text(lease.plan.clone()) };
        Self { seen: lease.proof.is_some(), shared: lease.shared, ..Self::new(residue, lease.foreground) }
    }

    pub fn of_cut(plan: &Plan, written: usize, foreground: Option<u32>) -> Self {
        let (closing, plan) = plan.cut(written);
        if plan.is_none() && written < PASTE_START.len() {
            return Self { closing, seen: true, ..Self::new(Residue::SplitBracket, foreground) };
        }
        Self { closing, ..Self::new(plan.map_or(Residue::Brackets, Residue::Text), foreground) }
    }

    pub fn of_restored(plan: Plan, terminal: &Terminal) -> Self {
        Self { seen: true, ..Self::new(Residue::Text(plan), terminal.tty.foreground) }
    }

    pub fn entered() -> Self {
        Self::new(Residue::Entered, None)
    }

    pub fn inherited() -> Self {
        Self::new(Residue::Inherited, None)
    }

    pub fn is_running(&self) -> bool {
        self.attempt.is_some()
    }

    /// Whether bytes that can pass for typing are on their way.
    pub fn awaits_text(&self) -> bool {
        matches!((&self.residue, self.seen), (Residue::Text(_), false) | (Residue::SplitBracket, _))
    }
}

impl Core {
    pub fn is_isolated(&self) -> bool {
        self.cleanup.as_ref().is_some_and(|cleanup| cleanup.announced)
    }

    /// The host before this one died inside a paste, which would swallow all further input and hides its own text.
    #[cfg(all(unix, feature = "tmux"))]
    pub fn close_inherited_paste(&mut self) {
        self.begin_cleanup(Cleanup {
            closing: crate::screen::PASTE_END.into(),
            awaits_paste: true,
            ..Cleanup::inherited()
        });
    }

    pub fn has_text_to_release(&self) -> Result<bool> {
        // Nobody can edit half a text in a pipe, and the next would be joined to it.
        if self.situation.seen.is_headless
            && self.cleanup.as_ref().is_some_and(|it| matches!(it.residue, Residue::Inherited))
        {
            return Err(Error::NoTerminal {});
        }
        Ok(self.is_isolated())
    }

    /// Leaves whatever is in the composer to a person.
    pub fn release_isolation(&mut self, now: Instant, runtime: RuntimeId) -> Result<()> {
        self.check_live(now, runtime)?;
        if self.has_text_to_release()? {
            // An open paste would swallow the person's keys.
            self.situation.outbox.send_closing();
            self.queue.abandon_stranded_text(&mut self.actions);
            self.end_cleanup(Err(Error::Cancelled { delivery: Delivery::Stranded }));
        }
        Ok(())
    }

    /// Erases the draft that a snapshot with `fence` saw.
    pub fn clear_composer(&mut self, now: Instant, runtime: RuntimeId, fence: Fence) -> Result<Op> {
        self.check_live(now, runtime)?;
        self.situation.fence.check(Some(fence))?;
        if self.situation.seen.is_headless {
            return Err(Error::NoTerminal {});
        }
        if self.submission.is_some() || self.cleanup.as_ref().is_some_and(Cleanup::is_running) {
            return Err(Error::SubmissionInProgress {});
        }
        let op = self.actions.new_op();
        let foreground = self.situation.seen.terminal.tty.foreground;
        let mut cleanup = Cleanup { seen: true, ..Cleanup::new(Residue::Everything, foreground) };
        match self.cleanup.take() {
            // Erasing cannot take back an Enter that is still on its way, nor text that has yet to show.
            Some(old) if matches!(old.residue, Residue::Entered) || self.situation.seen.composer_is_empty() => {
                cleanup = old
            }
            Some(old) => (cleanup.closing, cleanup.announced) = (old.closing, old.announced),
            None if self.situation.seen.composer().is_none() => return Err(self.situation.not_ready()),
            None => {}
        }
        cleanup.caller = Some(op);
        self.begin_cleanup(cleanup);
        Ok(op)
    }

    pub(super) fn begin_cleanup(&mut self, mut cleanup: Cleanup) {
        if !cleanup.closing.is_empty() {
            self.situation.outbox.owe_closing(std::mem::take(&mut cleanup.closing));
        }
        self.cleanup = Some(cleanup);
        self.begin_attempt();
    }

    /// Goes straight to isolation.
    pub(super) fn isolate(&mut self, cleanup: Cleanup) {
        self.cleanup = Some(cleanup);
        self.announce_isolation();
    }

    /// Gives isolated text another try. At a dialog there is nothing to try, and keys pass.
    pub(super) fn retry_cleanup(&mut self) {
        if self.cleanup.as_ref().is_some_and(|cleanup| !cleanup.is_running())
            && (!self.situation.is_at_dialog() || self.situation.outbox.owes_closing())
        {
            self.begin_attempt();
        }
    }

    fn begin_attempt(&mut self) {
        let deadline = later(self.situation.seen.now.at, self.situation.seen.limits.withdrawal_timeout);
        let Some(cleanup) = &mut self.cleanup else { return };
        cleanup.attempt = Some(deadline);
        cleanup.paused = false;
        // Erasing twice is harmless only where nobody else's text stands in front.
        cleanup.erased.take_if(|erased| erased.leaves.is_empty());
        self.situation.outbox.send_closing();
        self.timers.step_again();
    }

    pub(super) fn closing_failed(&mut self, rest: Vec<u8>) {
        self.situation.outbox.owe_closing(rest);
        match &mut self.cleanup {
            Some(_) => {}
            // The isolation was released, but the paste would still swallow every key.
            None => {
                self.isolate(Cleanup::new(Residue::Brackets, None));
                self.fail_writes(|_| true, &Error::InputIsolationRequired {});
            }
        }
        self.give_up_cleanup();
    }

    /// From its first byte, since the rest may fail: counted again, the Backspaces would reach a person's draft.
    pub(super) fn erase_began(&mut self) {
        self.situation.settling.note_own_write(self.situation.seen.now.at);
        if self.cleanup.as_ref().is_some_and(|cleanup| cleanup.caller.is_some()) {
            self.situation.fence.move_epoch();
            // Otherwise the empty composer would be taken to owe the draft's last key.
            self.key_written(crate::screen::InputKind::Keys);
        }
        if let Some(erased) = self.cleanup.as_mut().and_then(|cleanup| cleanup.erased.as_mut()) {
            erased.sent = true;
        }
    }

    /// A key goes to the dialog. When the composer is back, the program has read the text that went before it.
    pub(super) fn cleanup_passed_by(&mut self) {
        if let Some(cleanup) = &mut self.cleanup {
            cleanup.seen = true;
        }
        self.share_composer();
    }

    /// Someone else's input may have reached the composer, so not all that is in it may be erased.
    pub(super) fn share_composer(&mut self) {
        self.situation.outbox.cut_erasing();
        if let Some(lease) = self.submission.as_mut().and_then(|submission| submission.lease.as_mut()) {
            lease.shared = true;
        }
        if let Some(cleanup) = &mut self.cleanup {
            cleanup.shared = true;
            if matches!(cleanup.residue, Residue::Everything) {
                cleanup.residue = Residue::Inherited;
            }
        }
    }

    pub(super) fn step_cleanup(&mut self) {
        let Some(mut cleanup) = self.cleanup.take() else { return };
        cleanup.erased.take_if(|erased| !erased.sent && self.situation.outbox.is_empty());
        let progress = if self.situation.may_press() && cleanup.closing.is_empty() {
            self.progress(&mut cleanup)
        } else {
            Progress::Wait
        };
        let at_dialog = self.situation.is_at_dialog() && !matches!(progress, Progress::Gone);
        let (attempt, resumes) =
            (cleanup.attempt, cleanup.paused && !at_dialog && self.situation.seen.composer().is_some());
        cleanup.paused |= at_dialog && attempt.is_some();
        if at_dialog && attempt.is_some() {
            self.held.note_dialog();
        }
        let erase = match progress {
            Progress::Erase { ref keys, ref leaves } if attempt.is_some() && !at_dialog => {
                let shown = self.situation.seen.composer().map(|composer| composer.text.clone()).unwrap_or_default();
                let clipped = self.situation.seen.composer().is_some_and(|composer| composer.clipped);
                cleanup.erased = Some(Erased { shown, leaves: leaves.clone(), clipped, sent: false });
                cleanup.seen = true;
                Some(keys)
            }
            _ => None,
        };
        self.cleanup = Some(cleanup);
        match (&progress, attempt) {
            (Progress::Gone, _) => self.end_cleanup(Ok(Outcome::Done)),
            (_, None) if resumes => self.begin_attempt(),
            (Progress::Hopeless, None) => self.announce_isolation(),
            (_, None) => {}
            (Progress::Hopeless, _) => self.give_up_cleanup(),
            (_, Some(deadline)) if at_dialog || self.timers.reached(deadline) => self.give_up_cleanup(),
            _ => {
                if let Some(keys) = erase {
                    self.press(Purpose::Erase, keys);
                }
            }
        }
    }

    /// Ends the running try with the text still unaccounted for.
    pub(super) fn give_up_cleanup(&mut self) {
        let Some(cleanup) = self.cleanup.as_mut().filter(|cleanup| cleanup.is_running()) else { return };
        cleanup.attempt = None;
        cleanup.first_attempt = false;
        if let Some(op) = cleanup.caller.take() {
            let error = match cleanup.announced {
                true => Error::InputIsolationRequired {},
                false => Error::timed_out().after(Delivery::Stranded),
            };
            if !cleanup.announced {
                // A draft that would not go is still the person's.
                self.cleanup = None;
            }
            self.actions.finish(op, Err(error));
        }
        self.announce_isolation();
        self.withdrawal_ended(Delivery::Stranded);
        self.release_held();
        self.timers.step_again();
    }

    fn announce_isolation(&mut self) {
        let running = self.is_running();
        if self.cleanup.as_mut().is_some_and(|cleanup| !std::mem::replace(&mut cleanup.announced, true)) && running {
            self.actions.emit(Event::Isolated(true));
        }
    }

    fn end_cleanup(&mut self, result: Result<Outcome>) {
        let Some(cleanup) = self.cleanup.take() else { return };
        self.queue.note_text_gone();
        if cleanup.announced {
            self.actions.emit(Event::Isolated(false));
        }
        self.withdrawal_ended(if result.is_ok() { Delivery::Withdrawn } else { Delivery::Stranded });
        self.release_held();
        if let Some(op) = cleanup.caller {
            self.actions.finish(op, result);
        }
        self.timers.step_again();
    }

    pub(super) fn withdraw_returned_prompt(&mut self) {
        if self.cleanup.is_some() {
            self.situation.turns.take_returned_text(|_| true);
        }
        let composer = self.situation.seen.composer();
        let is_back =
            |plan: &Plan| composer.is_some_and(|it| matches!(plan.compare(it), crate::profile::Holds::Text(_)));
        if let Some(plan) = self.situation.turns.take_returned_text(is_back) {
            self.begin_cleanup(Cleanup::of_restored(plan, &self.situation.seen.terminal));
        }
    }
}
