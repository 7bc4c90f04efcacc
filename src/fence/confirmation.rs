//! Step 7 of a submission: find out what the program made of Enter.
//!
//! A slow program looks like one that swallowed Enter. So nothing is pressed again or withdrawn until the screen
//! shows that the program has read past the Enter and kept the text.

use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use super::cleanup::Leftover;
use super::input::outbox::Purpose;
use super::submission::{Consent, Lease, Phase, Submission};
use super::turn::{Acceptance, Entry};
use super::{Action, Core, Outcome};
use crate::profile::{Activity, Caret, Holds, Reading};
use crate::{Delivery, Error, Key, Proof, Receipt, Result, TurnId};

/// An Enter that is pressed just before the deadline still gets this long to be confirmed.
const LEAST_PATIENCE: Duration = Duration::from_secs(1);
const EARLIEST_PROBE: Duration = Duration::from_millis(250);

/// One press of Enter.
pub(super) struct Press {
    pub at: Instant,
    wall: SystemTime,
    /// The screen that it was pressed on.
    screen: Arc<Reading>,
    turn_before: Option<TurnId>,
    was_working: bool,
    entry: Entry,
    /// The kernel echoes such a line itself, so an echo does not show that the program has it.
    kernel_echoes: bool,
    probed: bool,
}

/// The sign that the program read the Enter and kept the text.
enum Kept {
    Newline,
    Probe(Key),
    Completion,
}

impl Core {
    pub(super) fn confirmation_needs_unread(&self) -> bool {
        let phase = self.submission.as_ref().map(|submission| &submission.phase);
        matches!(phase, Some(Phase::Confirming(press)) if press.kernel_echoes || press.probed)
    }

    pub(super) fn confirming_sent(&mut self, purpose: Purpose) {
        match (purpose, self.submission.as_mut().map(|submission| &mut submission.phase)) {
            (Purpose::Enter, _) => self.enter_sent(),
            (Purpose::Probe, Some(Phase::Confirming(press))) => press.probed = true,
            (Purpose::Undo, Some(phase @ Phase::Confirming(_))) => *phase = Phase::Proving,
            _ => {}
        }
    }

    pub(super) fn enter_sent(&mut self) {
        let pressed = self.situation.seen.now;
        let Some(submission) = &mut self.submission else { return };
        let request = &submission.request;
        let is_recorded = self.situation.turns.records().is_on();
        let digest = || {
            if is_recorded {
                self.situation.seen.profile.prompt_digest(request.prompt.as_str())
            } else {
                request.sha256
            }
        };
        let prose = (!request.command).then(digest);
        let entry = Entry { pressed, prose };
        self.situation.turns.entered(entry, submission.lease.as_ref().is_some_and(|lease| lease.presses > 0));
        submission.phase = Phase::Confirming(Press {
            at: self.situation.seen.now.at,
            wall: self.situation.seen.now.wall,
            screen: Arc::clone(&self.situation.seen.reading),
            turn_before: self.situation.turns.latest(),
            was_working: self.situation.seen.reading.activity.is_busy() || self.situation.state.activity().is_busy(),
            entry,
            kernel_echoes: self.situation.seen.terminal.tty.canonical_limit.is_some()
                || self.situation.seen.terminal.tty.echo == Some(true),
            probed: false,
        });
        submission.consent = Consent::Due;
        submission.request.deadline = submission.request.deadline.max(self.situation.seen.now.at + LEAST_PATIENCE);
        if let Some(lease) = &mut submission.lease {
            lease.presses += 1;
        }
        self.last_submit = Some(self.situation.seen.now.wall);
    }

    /// An error that leaves the phase at `Confirming` means that the delivery is unknown.
    pub(super) fn step_confirmation(&mut self, submission: &mut Submission) -> Result<Option<Outcome>> {
        let (Phase::Confirming(press), Some(lease)) = (&submission.phase, &mut submission.lease) else {
            return Ok(None);
        };
        if self.is_taken(press, lease, submission.request.command) {
            let queued = lease.steering && press.was_working;
            let accepted = Acceptance {
                turn_before: press.turn_before,
                plan: Some(&lease.plan).filter(|_| !self.situation.seen.is_headless),
                is_steer: queued,
                was_echoed: !self.situation.seen.is_headless && self.is_echoed(press, lease),
                has_left_the_composer: self.situation.seen.composer_is_empty(),
            };
            let receipt = Receipt {
                runtime: self.situation.fence.runtime(),
                turn: self.turn_accepted(&accepted),
                sha256: submission.request.sha256,
                proof: lease.proof.map_or(Proof::Read, |(proof, _)| proof),
                submitted_at: press.wall,
                presses: lease.presses,
                queued,
            };
            self.close_one_shot_input();
            return Ok(Some(Outcome::Accepted(receipt)));
        }
        self.situation.turns.keep_watching(self.situation.seen.now.at);
        let unconfirmed = Error::Unconfirmed { delivery: Delivery::NotWritten };
        // A person needs their keys to answer a dialog, so that is not waited out.
        if self.timers.reached(submission.request.deadline)
            || (self.held.has_met_a_dialog() && self.situation.settling.is_stuck(&mut self.timers))
        {
            return Err(submission.stopped.take().unwrap_or(unconfirmed));
        }
        if self.held.has_met_a_dialog() {
            // It may have taken the Enter as its answer, which no other outcome would tell the host.
            return Ok(None);
        }
        let Some(kept) = self.sign_of_kept_text(press, lease) else { return Ok(None) };
        let may_press_again = submission.stopped.is_none() && lease.presses < self.situation.seen.limits.enter_presses;
        match kept {
            Kept::Newline if may_press_again => self.press(Purpose::Undo, &[Key::Backspace]),
            Kept::Probe(undo) if may_press_again => self.press(Purpose::Undo, &[undo]),
            _ => {
                submission.phase = Phase::Proving;
                return Err(submission.stopped.take().unwrap_or(unconfirmed));
            }
        }
        // The program gets its `enter_delay` again.
        lease.proof = lease.proof.map(|(proof, _)| (proof, self.situation.seen.now.at));
        Ok(None)
    }

    fn is_taken(&mut self, press: &Press, lease: &Lease, command: bool) -> bool {
        if self.situation.seen.is_headless {
            return !self.situation.has_unread_input(&mut self.timers);
        }
        if self.is_recorded(press, lease) {
            return true;
        }
        if self.situation.seen.reading.trail.lines_taken > press.screen.trail.lines_taken {
            return !(press.kernel_echoes && self.situation.has_unread_input(&mut self.timers));
        }
        if self.situation.seen.composer().is_none() {
            // A dialog hides the composer, so only the echo can show that the text has left it.
            return self.situation.seen.reading.activity != Activity::Unknown && self.is_echoed(press, lease);
        }
        // The program's own commands leave no echo and start no work. Work can begin unasked, in a torn frame.
        let is_likely = command || self.situation.turns.began_work_after(press.turn_before);
        self.situation.seen.composer_is_empty()
            && (self.is_echoed(press, lease) || (is_likely && self.situation.settling.is_steady(&mut self.timers)))
    }

    fn is_echoed(&self, press: &Press, lease: &Lease) -> bool {
        lease.plan.echoed(&press.screen, &self.situation.seen.reading)
            && lease.plan.echoed(&lease.before, &self.situation.seen.reading)
    }

    /// Whether the next prompt in the agent's own file is this text, with no other input that could have sent it.
    fn is_recorded(&self, press: &Press, lease: &Lease) -> bool {
        // A working agent records a queued prompt when it gets to it, so the row could be of an earlier steer.
        let is_alone = !lease.shared && !press.was_working && self.situation.seen.check_no_direct_client().is_ok();
        is_alone
            && press
                .entry
                .prose
                .is_some_and(|text| self.situation.turns.records().has_next_prompt(press.entry.pressed, text))
    }

    /// Presses the probe key if there is no sign yet.
    fn sign_of_kept_text(&mut self, press: &Press, lease: &Lease) -> Option<Kept> {
        let at_rest = self.situation.state.activity() == Activity::Idle
            || (lease.steering && self.situation.state.activity().is_busy());
        if !self.situation.may_press() || !at_rest || self.situation.seen.terminal.tty.foreground != lease.foreground {
            return None;
        }
        // An interrupt can put back the text of a turn that did run.
        if lease.plan.echoed(&press.screen, &self.situation.seen.reading) {
            return None;
        }
        let composer = self.situation.seen.composer()?;
        let probe = self.situation.seen.drive_settings().probe;
        let kept = match (lease.plan.compare(composer), composer.caret, probe) {
            (Holds::TextAndNewline, Caret::End, _) if !press.probed => Kept::Newline,
            (Holds::Text(_), Caret::LineStart, Some((_, undo))) if press.probed => Kept::Probe(undo),
            (Holds::Text(_), Caret::End, Some((probe, _))) if !press.probed => {
                if self.timers.lasted(press.at, EARLIEST_PROBE.max(self.situation.settling.drawing_time() * 2)) {
                    self.press(Purpose::Probe, &[probe]);
                }
                return None;
            }
            (Holds::TextAndNewline, ..) => Kept::Completion,
            (Holds::Other, ..) if is_completion(press.screen.composer.as_ref()?.text.trim_end(), &composer.text) => {
                Kept::Completion
            }
            _ => return None,
        };
        (self.situation.settling.is_steady(&mut self.timers) && !self.situation.has_unread_input(&mut self.timers))
            .then_some(kept)
    }

    /// Ends the submission as `Unknown`, and isolates the input until the composer is empty.
    pub(super) fn leave_in_doubt(&mut self, error: Error) {
        self.isolate(Leftover::entered());
        self.end_submission(Err(error.after(Delivery::Unknown)));
    }

    pub(super) fn close_one_shot_input(&mut self) {
        if self.situation.seen.is_headless && self.situation.seen.drive_settings().one_shot {
            self.situation.life.note_input_closed();
            self.actions.push(Action::CloseInput);
        }
    }
}

/// Whether `now` is `before` with its last word replaced or grown.
fn is_completion(before: &str, now: &str) -> bool {
    let last_word = before.rsplit(char::is_whitespace).next().unwrap_or(before);
    // With one word only, its first character is all that there is to go by.
    let kept = if last_word.len() < before.len() {
        before.len() - last_word.len()
    } else {
        before.chars().next().map_or(0, char::len_utf8)
    };
    // Text with something on a row below it may be a line that has run, and its output.
    let has_run = now.strip_prefix(before).is_some_and(|rest| rest.trim_start_matches(' ').starts_with('\n'));
    now.starts_with(&before[..kept]) && now.len() > kept && !before.starts_with(now.trim_end()) && !has_run
}

#[cfg(test)]
mod tests {
    use super::is_completion;

    #[test]
    fn only_a_changed_last_word_is_a_completion() {
        assert!(is_completion("see @sr", "see @src/main.rs "));
        assert!(is_completion("see @sr", "see $skill "));
        assert!(!is_completion("see @sr", "see @"));
        assert!(!is_completion("see @sr", "a draft"));
        assert!(!is_completion("print(6 * 7)", "print(6 * 7)\n42"));
    }
}
