//! What one frame says of a clean-up: whether its text is gone, and which keys would erase that and nothing else.

use super::Core;
use super::cleanup::{Cleanup, Residue};
use crate::Key;
use crate::profile::{Caret, Composer, Holds, Plan};
use crate::screen::PASTE_START;

pub(super) enum Progress {
    Gone,
    Erase { keys: Vec<Key>, leaves: String },
    Wait,
    Hopeless,
}

impl Core {
    pub(super) fn progress(&mut self, cleanup: &mut Cleanup) -> Progress {
        let gone_if = |gone: bool| if gone { Progress::Gone } else { Progress::Wait };
        if matches!(cleanup.residue, Residue::Brackets) {
            return Progress::Gone;
        }
        if self.situation.seen.is_headless {
            if !matches!(cleanup.residue, Residue::Entered) || self.situation.has_unread_input(&mut self.timers) {
                return Progress::Hopeless;
            }
            self.close_one_shot_input();
            return Progress::Gone;
        }
        let reading = std::sync::Arc::clone(&self.situation.seen.reading);
        let composer = reading.composer.as_ref();
        if matches!(cleanup.residue, Residue::Entered | Residue::Inherited) {
            cleanup.awaits_paste &= composer.is_none_or(|composer| composer.text.is_empty());
            return match composer {
                Some(_) if cleanup.awaits_paste => gone_if(self.situation.settling.is_stuck(&mut self.timers)),
                Some(composer) if composer.text.is_empty() => {
                    gone_if(self.situation.settling.is_steady(&mut self.timers))
                }
                None if self.situation.is_at_dialog() => Progress::Wait,
                None if reading.activity.is_busy() => gone_if(self.situation.settling.is_stuck(&mut self.timers)),
                // A torn frame has no composer either.
                None if matches!(cleanup.residue, Residue::Inherited) => gone_if(
                    self.situation.settling.is_stuck(&mut self.timers)
                        && self.situation.screen_has_lasted(&mut self.timers),
                ),
                _ => Progress::Hopeless,
            };
        }
        let Some(composer) = composer.filter(|_| self.situation.seen.terminal.tty.foreground == cleanup.foreground)
        else {
            return self.wait_until_stuck();
        };
        match &cleanup.erased {
            Some(erased) if composer.text == erased.leaves => {
                // After a failed try, keys that would finish the job may not be behind a torn frame.
                return gone_if(
                    (cleanup.first_attempt && !erased.clipped) || self.situation.settling.is_steady(&mut self.timers),
                );
            }
            // More was out of view.
            Some(erased)
                if erased.leaves.is_empty()
                    && composer.text != erased.shown
                    && self.situation.settling.is_steady(&mut self.timers) => {}
            Some(_) => return Progress::Wait,
            None => {}
        }
        if !self.situation.keys_have_settled(&mut self.timers) {
            return Progress::Wait;
        }
        if composer.text.is_empty() {
            // Text that has not shown may still be on its way.
            return if cleanup.seen {
                gone_if(self.situation.settling.is_steady(&mut self.timers))
            } else if cleanup.first_attempt {
                Progress::Wait
            } else {
                self.wait_until_stuck()
            };
        }
        match &cleanup.residue {
            Residue::Text(plan) => self.erase_own_text(plan, composer, cleanup),
            Residue::SplitBracket if !PASTE_START.ends_with(composer.text.as_bytes()) => self.wait_until_stuck(),
            _ => Progress::Erase { keys: self.situation.seen.profile.clear(composer), leaves: String::new() },
        }
    }

    fn erase_own_text(&mut self, plan: &Plan, composer: &Composer, cleanup: &Cleanup) -> Progress {
        let holds = plan.compare(composer);
        let (sure, leaves) = match &holds {
            _ if composer.caret != Caret::End => return self.wait_until_stuck(),
            // A torn frame can leave out what someone else has added.
            Holds::Text(_) | Holds::TextAndNewline => {
                (!cleanup.shared || self.situation.settling.is_steady(&mut self.timers), String::new())
            }
            Holds::After(draft) => (self.situation.settling.is_steady(&mut self.timers), draft.clone()),
            // Unless the whole text was seen, this may be a person's key with the text still to come.
            Holds::Part => (
                if cleanup.seen {
                    self.situation.settling.is_steady(&mut self.timers)
                } else {
                    self.situation.settling.is_stuck(&mut self.timers)
                },
                String::new(),
            ),
            Holds::Nothing | Holds::Other => return self.wait_until_stuck(),
        };
        if sure { Progress::Erase { keys: plan.erase(composer, &holds), leaves } } else { Progress::Wait }
    }

    fn wait_until_stuck(&mut self) -> Progress {
        if self.situation.settling.is_stuck(&mut self.timers) { Progress::Hopeless } else { Progress::Wait }
    }
}
