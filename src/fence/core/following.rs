//! Routes a change of the program in the foreground, and keeps what was meant for one program from the next.

use std::time::Instant;

use super::Core;
use crate::fence::cleanup::Leftover;
use crate::fence::protocol::Action;
use crate::{Delivery, Error, Event, Fence, Profile, Result};

const CHANGED: Error = Error::ProgramChanged { delivery: Delivery::NotWritten };

impl Core {
    /// Another program has the terminal. With `stands_in`, it is what the host started, and takes what waits for that.
    pub fn program_changed(&mut self, now: Instant, profile: Profile, stands_in: bool) {
        self.set_time(now);
        if !stands_in {
            self.situation.fence.set_program_seen(false);
            self.queue.orphan(&CHANGED, &mut self.actions);
            self.abandon_submissions(&CHANGED);
            self.fail_answer(CHANGED);
            if let Some(leftover) = self.cleanup.leftover_mut() {
                // Text that the last program left unread is not this one's to erase.
                *leftover = Leftover::inherited(false);
            }
        }
        self.situation.turns.end_by_change(self.situation.seen.now);
        self.route_turn_events();
        self.actions.push(Action::ChangeProgram);
        self.actions.emit(Event::ProgramChanged { profile: profile.name().into() });
        self.situation.change_profile(profile, self.may_read_transcript);
        self.caret.forget_findings();
        self.change_setting(CHANGED);
    }

    /// The host has seen the program. A queued prompt for the last one that is on its way must fail first.
    pub(super) fn note_program_seen(&mut self) {
        if !self.queue.has_orphan() {
            self.situation.fence.set_program_seen(true);
        }
    }

    /// Fails unless the host has seen the program, before or in `fence`.
    pub(super) fn check_program(&mut self, fence: Option<Fence>) -> Result<()> {
        if fence == Some(self.situation.fence.get()) {
            self.note_program_seen();
        }
        self.situation.fence.check_program()
    }
}
