//! Step 7 of a submission: find out what the program made of Enter.
//!
//! A slow program looks like one that swallowed Enter. So nothing is pressed again or withdrawn until the screen
//! shows that the program has read past the Enter and kept the text.

use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use super::lease::Lease;
use super::request::Request;
use crate::fence::input::outbox::Purpose;
use crate::fence::situation::Situation;
use crate::fence::timers::Timers;
use crate::fence::turn::{Acceptance, Entry};
use crate::profile::{Activity, Caret, Composer, DialogReading, Holds, Plan, Reading};
use crate::{Delivery, Digest, Error, Key, Proof, Receipt, RuntimeId, TurnId};

/// The probe key follows Enter no sooner than this, so that a program that is only a little slow never gets it.
const EARLIEST_PROBE: Duration = Duration::from_millis(250);

/// One press of Enter.
#[derive(Clone)]
pub struct Press {
    entry: Entry,
    /// The screen that Enter was pressed on.
    screen: Arc<Reading>,
    turn_before: Option<TurnId>,
    was_working: bool,
    /// Whether the kernel echoes the line itself, so that an echo does not show that the program has it.
    kernel_echoes: bool,
    is_probed: bool,
    /// Whether the text is one of a full-screen agent's own commands.
    is_agent_command: bool,
}

pub enum Finding {
    Wait,
    Taken(Taken),
    Press(Purpose, Key),
    /// The program has read the Enter and kept the text, and no further Enter may be pressed.
    Kept(Error),
    /// There is no evidence either way, and no time left.
    Unknown(Error),
    /// A command has brought up something that the profile does not know.
    OutOfSight(Error),
}

/// A text that the program has taken: its receipt, but for the turn's id.
pub struct Taken {
    pub acceptance: Acceptance,
    sha256: Digest,
    proof: Proof,
    submitted_at: SystemTime,
    presses: u32,
}

/// The sign that the program read the Enter and kept the text.
enum KeptSign {
    /// Enter or the probe key has had an effect, which this key takes back.
    Undoable(Key),
    /// Enter has completed or otherwise changed the text.
    Changed,
    /// There is none yet, and this key would bring one.
    NeedsProbe(Key),
}

impl Taken {
    pub fn into_receipt(self, runtime: RuntimeId, turn: TurnId) -> Receipt {
        let Self { sha256, proof, submitted_at, presses, acceptance } = self;
        Receipt { runtime, turn, sha256, proof, submitted_at, presses, queued: acceptance.is_steer }
    }
}

impl Press {
    pub fn new(request: &Request, plan: Option<&Plan>, situation: &Situation) -> Self {
        let (seen, is_recorded) = (&situation.seen, situation.turns.records().is_on());
        let text = plan.filter(|_| request.prompt.has_attachments()).map_or(request.prompt.as_str(), Plan::words);
        let digest = || if is_recorded { seen.profile.prompt_digest(text) } else { request.sha256 };
        Self {
            entry: Entry { pressed: seen.written(), prose: (!request.command).then(digest) },
            screen: Arc::clone(&seen.reading),
            turn_before: situation.turns.latest(),
            was_working: situation.shows_work(),
            kernel_echoes: seen.is_canonical() || seen.terminal.tty.echo == Some(true),
            is_probed: false,
            is_agent_command: request.command && !seen.is_headless && request.prompt.is_command_of(&seen.profile),
        }
    }

    pub fn entry(&self) -> Entry {
        self.entry
    }

    pub fn at(&self) -> Instant {
        self.entry.pressed.at
    }

    pub fn needs_unread_count(&self) -> bool {
        self.kernel_echoes || self.is_probed || self.is_agent_command
    }

    pub fn note_probe(&mut self) {
        self.is_probed = true;
    }

    /// `has_met_a_dialog` is whether one has opened since the text was written.
    pub fn confirm(
        &self,
        (request, lease): (&Request, &mut Lease),
        situation: &Situation,
        has_met_a_dialog: bool,
        timers: &mut Timers,
    ) -> Finding {
        if self.is_taken(request, lease, situation, timers) {
            return Finding::Taken(self.taken(request, lease, situation));
        }
        let failure = |lease: &mut Lease| {
            lease.stopped_by.take().unwrap_or(Error::Unconfirmed { delivery: Delivery::NotWritten })
        };
        // A person needs their keys to answer a dialog, so with one up the deadline is not waited out.
        if timers.reached(request.deadline) || (has_met_a_dialog && situation.settling.is_stuck(timers)) {
            return Finding::Unknown(failure(lease));
        }
        if has_met_a_dialog {
            // The dialog may have taken the Enter as its answer, which only `Unknown` would tell the host.
            return Finding::Wait;
        }
        if self.is_agent_command && situation.seen.composer().is_none() && situation.settling.is_stuck(timers) {
            return Finding::OutOfSight(failure(lease));
        }
        if self.is_refused(lease, situation, timers) {
            return Finding::Kept(Error::UnknownCommand { delivery: Delivery::NotWritten });
        }
        let may_press_again = lease.stopped_by.is_none() && lease.presses < situation.seen.limits.enter_presses;
        match self.sign_of_kept_text(lease, situation, timers) {
            None => Finding::Wait,
            Some(KeptSign::NeedsProbe(key)) => Finding::Press(Purpose::Probe, key),
            Some(KeptSign::Undoable(key)) if may_press_again => {
                // The program gets its `enter_delay` again before the next Enter.
                lease.proof = lease.proof.map(|(proof, _)| (proof, situation.seen.now.at));
                Finding::Press(Purpose::Undo, key)
            }
            Some(_) => Finding::Kept(failure(lease)),
        }
    }

    /// Whether the program has read the Enter, kept the command, and says that it does not know it.
    fn is_refused(&self, lease: &Lease, situation: &Situation, timers: &mut Timers) -> bool {
        let (seen, before) = (&situation.seen, &lease.before);
        let is_news = seen.reading.refuses_command && (!before.refuses_command || before.trail != seen.reading.trail);
        self.is_agent_command
            && is_news
            // It may have trimmed the text.
            && seen.composer().is_some_and(|composer| matches!(lease.plan.compare(composer), Holds::Text(_) | Holds::Part))
            && timers.lasted(self.at(), EARLIEST_PROBE.max(situation.settling.drawing_time() * 2))
            && situation.may_press()
            && !situation.has_unread_input(timers)
    }

    /// Whether a program that has read past this Enter has acted on it after all, as one that first asks a server does.
    pub fn acts_late(&self, request: &Request, lease: &Lease, situation: &Situation, timers: &mut Timers) -> bool {
        self.is_taken(request, lease, situation, timers)
            || situation.seen.composer_is_empty() && situation.settling.is_steady(timers)
    }

    fn taken(&self, request: &Request, lease: &Lease, situation: &Situation) -> Taken {
        let has_screen = !situation.seen.is_headless;
        let acceptance = Acceptance {
            turn_before: self.turn_before,
            plan: has_screen.then(|| lease.plan.clone()),
            before_command: self.is_agent_command.then(|| Arc::clone(&lease.before)),
            is_steer: lease.is_steering && self.was_working,
            was_echoed: has_screen && self.is_echoed(lease, situation),
            has_left_the_composer: situation.seen.composer_is_empty(),
        };
        let by_pipe = if situation.seen.unread.is_some() { Proof::Read } else { Proof::Written };
        let proof = lease.proof.map_or(by_pipe, |(proof, _)| proof);
        Taken {
            acceptance,
            sha256: request.sha256,
            proof,
            submitted_at: self.entry.pressed.wall,
            presses: lease.presses,
        }
    }

    fn is_taken(&self, request: &Request, lease: &Lease, situation: &Situation, timers: &mut Timers) -> bool {
        let seen = &situation.seen;
        if seen.is_headless {
            return !situation.has_unread_input(timers);
        }
        if self.is_recorded(lease, situation) {
            return true;
        }
        if seen.reading.trail.lines_taken > self.screen.trail.lines_taken {
            return !(self.kernel_echoes && situation.has_unread_input(timers));
        }
        if seen.composer().is_none() {
            // A dialog that had come first would have taken the Enter, so one that outlasts it is the text's own.
            let is_its_own = |dialog: &DialogReading| self.is_agent_command || dialog.follows_prompt;
            let has_opened = !self.was_working && seen.reading.dialog.as_ref().is_some_and(is_its_own);
            let has_opened = has_opened && situation.settling.is_steady(timers) && !situation.has_unread_input(timers);
            // A dialog hides the composer, so otherwise only the echo can show that the text has left it.
            return has_opened || (seen.reading.activity != Activity::Unknown && self.is_echoed(lease, situation));
        }
        // The program's own commands leave no echo and start no work. Work that begins unasked can come with a torn
        // frame whose composer looks empty, so without an echo the composer must also be steady.
        let is_likely = request.command || situation.turns.began_work_after(self.turn_before);
        let has_left_a_shell = lease.plan.is_shell() && seen.composer().is_some_and(Composer::is_in_empty_shell);
        (seen.composer_is_empty() || has_left_a_shell)
            && (self.is_echoed(lease, situation) || (is_likely && situation.settling.is_steady(timers)))
    }

    fn is_echoed(&self, lease: &Lease, situation: &Situation) -> bool {
        [&self.screen, &lease.before].iter().all(|earlier| lease.plan.echoed(earlier, &situation.seen.reading))
    }

    /// Whether the next prompt in the agent's own file is this text, with no other input that could have sent it.
    fn is_recorded(&self, lease: &Lease, situation: &Situation) -> bool {
        // A working agent records a queued prompt when it gets to it, so the row could be of an earlier steer.
        let is_alone = !lease.is_shared && !self.was_working && situation.seen.check_no_direct_client().is_ok();
        let records = situation.turns.records();
        is_alone && self.entry.prose.is_some_and(|text| records.has_next_prompt(self.entry.pressed, text))
    }

    fn sign_of_kept_text(&self, lease: &Lease, situation: &Situation, timers: &mut Timers) -> Option<KeptSign> {
        let (seen, activity) = (&situation.seen, situation.state.activity());
        let takes_a_turn = activity == Activity::Idle || (lease.is_steering && activity.is_busy());
        if !situation.may_press() || !takes_a_turn || seen.foreground() != lease.foreground {
            return None;
        }
        // An interrupt can put back the text of a turn that did run.
        if lease.plan.echoed(&self.screen, &seen.reading) {
            return None;
        }
        let composer = seen.composer()?;
        let sign = match (lease.plan.compare(composer), composer.caret, seen.drive_settings().probe) {
            (Holds::TextAndNewline, Caret::End, _) if !self.is_probed => KeptSign::Undoable(Key::Backspace),
            (Holds::Text(_), Caret::LineStart, Some((_, undo))) if self.is_probed => KeptSign::Undoable(undo),
            (Holds::Text(_), Caret::End, Some((probe, _))) if !self.is_probed => {
                let wait = EARLIEST_PROBE.max(situation.settling.drawing_time() * 2);
                return timers.lasted(self.at(), wait).then_some(KeptSign::NeedsProbe(probe));
            }
            (Holds::TextAndNewline, ..) => KeptSign::Changed,
            (Holds::Other, ..) if is_completion(self.screen.composer.as_ref()?.text.trim_end(), &composer.text) => {
                KeptSign::Changed
            }
            _ => return None,
        };
        (situation.settling.is_steady(timers) && !situation.has_unread_input(timers)).then_some(sign)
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
