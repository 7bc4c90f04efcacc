//! The checker's view of each byte: who may write it, and on which frame.

use ptyfence::fence::{Core, Kind, Op, Question};
use ptyfence::profile::{Activity, Caret};
use ptyfence::transport::Health;
use ptyfence::{Event, WhenBusy};

use crate::checker::{Checker, Consent, Purpose};
use crate::display::{Display, Tear};
use crate::excuses::Excuse;
use crate::keyboard::{Author, Keyboard, PASTE_END, PASTE_START, Press, Stamp};
use crate::program::{Program, Species, ms};

/// The least time that the fence gives a key to be read and drawn.
const KEY_WAIT_MS: u64 = 20;
/// A program that floods for this long is interrupted on the frame that there is.
const FLOOD_MS: u64 = 500;

#[derive(Default)]
pub struct Wire {
    /// A write that the terminal took part of, and the rest of it.
    unfinished: Option<(Stamp, Vec<u8>)>,
    /// The text whose paste is open, and how much of the closing bracket is out.
    open_paste: Option<(Stamp, Vec<u8>)>,
    latest_text: Option<Op>,
    /// Whether the terminal has refused bytes since it last took some.
    pub was_blocked: bool,
    is_isolated: bool,
    /// The dialog in the last frame that the fence was shown.
    dialog_in_view: Option<u32>,
    lease_ended_at_a_dialog: bool,
    /// The spell of work that was last sent an interrupt key, and how many.
    interrupted: (u32, usize),
    /// The dialog that was last sent an answer or the cancel key, and the label that was meant.
    pub answered: Option<(u32, Option<&'static str>)>,
}

/// Whether `bytes` only finish the brackets of a paste.
fn is_closing(bytes: &[u8]) -> bool {
    [PASTE_START, PASTE_END].concat().ends_with(bytes)
}

impl Checker {
    pub fn shown(&mut self, dialog: Option<u32>) {
        self.wire.dialog_in_view = dialog;
        self.last_dialog_shown = dialog.or(self.last_dialog_shown);
    }

    /// The fence is about to look, and will learn whether the program `has_left`.
    pub fn looking(&mut self, has_left: bool, display: &Display) {
        self.successor_shown |= has_left;
        self.flooded_since = (display.torn == Some(Tear::Flood)).then(|| self.flooded_since.unwrap_or(self.now));
        if has_left || self.dialog_reported || display.taken.reading.composer.is_none() {
            self.submissions.values_mut().for_each(|it| it.met_another_reader |= it.written > 0);
        }
    }

    pub fn heard(&mut self, event: &Event, core: &Core, program: &Program, display: &Display) {
        match event {
            Event::Isolated(is_isolated) => self.wire.is_isolated = *is_isolated,
            Event::TurnEnded { turn, .. } if !program.dead => {
                let is_recorded = core.end_origin(*turn) == Some(ptyfence::Origin::Transcript);
                let excuse = (Excuse::TurnEndDuringACall, !self.pending.is_empty());
                self.require_or_excuse(is_recorded || display.is_current(), &[excuse], "an old frame ended a turn");
            }
            _ => {}
        }
    }

    pub fn lease_ended(&mut self) {
        self.wire.lease_ended_at_a_dialog = self.wire.dialog_in_view.is_some();
    }

    /// The library does not go on with keys whose write has failed.
    pub fn write_failed(&mut self) {
        self.wire.unfinished.take_if(|(stamp, _)| matches!(stamp.author, Author::Keys(..)));
    }

    /// The terminal takes `count` of `bytes`.
    pub fn written(
        &mut self,
        bytes: &[u8],
        count: usize,
        author: Option<Author>,
        program: &Program,
        display: &Display,
    ) -> Stamp {
        self.log(format_args!("write {:?} of {:?}", count, bytes.escape_ascii().to_string()));
        let unfinished = self.wire.unfinished.take();
        if let Some((Stamp { author: Author::Text(op), .. }, rest)) = &unfinished {
            let goes_on = bytes == rest && !is_closing(rest) && self.pending.contains_key(op);
            let is_guarded = self.submissions[op].asked.kind != Kind::Unproven;
            let is_diverted = (self.successor_shown && is_guarded) || self.wire.dialog_in_view.is_some();
            self.require(!(goes_on && is_diverted), "the rest of a text went to a dialog or a shell that was in view");
        }
        let is_live = |stamp: &Stamp| match stamp.author {
            Author::Person(keystroke) => self.pending_keystrokes().any(|other| other == keystroke),
            Author::Terminal => author.is_some(),
            _ => true,
        };
        let stamp = match unfinished.filter(|(stamp, _)| is_live(stamp)) {
            Some((stamp, rest)) if bytes.starts_with(&rest) => stamp,
            // Keys that are cut short still finish the one that they are in.
            Some((stamp @ Stamp { author: Author::Keys(..), .. }, rest)) if rest.starts_with(bytes) => stamp,
            Some((Stamp { author: Author::Person(_), .. }, _)) => self.fail("a write was broken into"),
            _ => match &self.wire.open_paste {
                Some((stamp, _)) => {
                    let closes = author.is_none() && is_closing(bytes);
                    self.require(closes, "something entered an open paste");
                    *stamp
                }
                None => Stamp {
                    author: author.unwrap_or_else(|| self.begin(bytes, program, display)),
                    dialog: display.drawn.dialog,
                    dialog_reported: self.dialog_reported,
                    behind_hidden_input: program.traits.hides_unread
                        && program.input.front().is_some_and(|&(.., at)| at + ms(KEY_WAIT_MS) <= self.now),
                },
            },
        };
        self.wire.was_blocked = false;
        self.wire.unfinished = (count < bytes.len()).then(|| (stamp, bytes[count..].to_vec()));
        match stamp.author {
            Author::Person(keystroke) => self.keystrokes[keystroke].written += count,
            Author::Text(op) => {
                let submission = self.submissions.get_mut(&op).unwrap();
                if submission.written == 0 && bytes.starts_with(PASTE_START) {
                    self.wire.open_paste = Some((stamp, Vec::new()));
                }
                submission.written += count;
                self.wire.open_paste.take_if(|(_, sent)| {
                    sent.extend(&bytes[..count]);
                    sent.windows(PASTE_END.len()).any(|window| window == PASTE_END)
                });
            }
            Author::Keys(Press::Interrupt | Press::Cancel | Press::Choose | Press::Down, _) if count == bytes.len() => {
                self.version += 1;
            }
            _ => {}
        }
        stamp
    }

    /// Finds whose bytes these are, and checks that they may go now.
    fn begin(&mut self, bytes: &[u8], program: &Program, display: &Display) -> Author {
        let rest = |keystroke: usize| &self.keystrokes[keystroke].write.bytes[self.keystrokes[keystroke].written..];
        let mut waiting = self.pending_keystrokes().filter(|&keystroke| !rest(keystroke).is_empty());
        if let Some(keystroke) = waiting.next().filter(|&keystroke| rest(keystroke) == bytes) {
            drop(waiting);
            let passes_isolation = self.wire.is_isolated && bytes != crate::keyboard::FOCUS;
            let excuse = (Excuse::KeyInLine, self.wire.was_blocked);
            self.require_or_excuse(
                !passes_isolation || display.is_current(),
                &[excuse],
                "a key passed isolation on an old frame",
            );
            self.check_keystroke(keystroke);
            return Author::Person(keystroke);
        }
        self.require(!waiting.any(|keystroke| rest(keystroke) == bytes), "keys are out of order");
        drop(waiting);

        if self.start.adopted && bytes == PASTE_END {
            return Author::Program;
        }
        let is_headless = program.traits.species.is_headless();
        let stops_a_flood = self.flooded_since.is_some_and(|at| at + ms(FLOOD_MS) <= self.now)
            && Keyboard::first_press(bytes) == Some(Press::Interrupt);
        let has_a_frame = is_headless || display.is_current();
        self.require_or_excuse(
            has_a_frame,
            &[(Excuse::Flood, stops_a_flood)],
            "the library wrote on a frame that is not the latest",
        );
        let is_unproven = bytes.len() > 1 && bytes.ends_with(b"\r");
        self.require(!program.has_left || is_unproven, "the library wrote to what took over the terminal");
        let text = bytes.strip_suffix(b"\r").or(bytes.strip_suffix(b"\n")).unwrap_or(bytes);
        let text = text.strip_prefix(PASTE_START).and_then(|text| text.strip_suffix(PASTE_END)).unwrap_or(text);
        let is_its = |op: &Op| self.submissions.get(op).is_some_and(|it| it.asked.text.as_bytes() == text);
        if let Some(op) = self.pending.keys().copied().rfind(is_its) {
            self.check_text(op, is_headless, display);
            return Author::Text(op);
        }
        let press = Keyboard::first_press(bytes).filter(|_| !matches!(bytes[0], b'\n' | 0x08 | 0x17 | 0x0e));
        match press {
            Some(Press::Enter) => self.check_enter(display),
            Some(Press::Home | Press::End | Press::Backspace | Press::Delete | Press::Clear) => {
                self.require(display.drawn.reading.composer.is_some(), "the library edits with no composer in view");
                let is_enter = |author| matches!(author, Author::Keys(Press::Enter, _));
                let follows_enter = program.input.iter().any(|(_, stamp, _)| is_enter(stamp.author));
                // The erasing that a host asks for is input like any other.
                let is_asked_for = self.pending.values().any(|call| call.purpose == Purpose::Clear);
                let is_harmless = !follows_enter || press == Some(Press::Home);
                self.require_or_excuse(
                    is_harmless,
                    &[(Excuse::ClearBehindEnter, is_asked_for)],
                    "the library edits behind an unread Enter",
                );
                self.version += u64::from(is_asked_for);
            }
            Some(Press::Interrupt) => self.check_interrupt(program, display),
            Some(press @ (Press::Cancel | Press::Choose | Press::Down)) => self.check_dialog_key(press, display),
            _ => self.fail("bytes that no pending call asked for"),
        }
        Author::Keys(press.unwrap(), self.wire.latest_text)
    }

    fn check_keystroke(&mut self, keystroke: usize) {
        let is_report = self.keystrokes[keystroke].write.bytes == crate::keyboard::FOCUS;
        // A report that the terminal blocked while text was staged is already in line.
        let excuse = (Excuse::ReportInLine, is_report && self.wire.was_blocked);
        self.require_or_excuse(self.lessee().is_none(), &[excuse], "a key was written during a lease");
        let write = &self.keystrokes[keystroke].write;
        if let Some(before) = self.frame(write, write.sequence.and_then(|number| number.checked_sub(1))) {
            let before = &self.keystrokes[before];
            self.require(before.written == before.write.bytes.len(), "a frame passed the one before it");
        }
        let mut calls = self.pending.values().map(|call| call.purpose);
        let was_held = calls
            .find(|purpose| matches!(purpose, Purpose::Write { keystroke: it, .. } if *it == keystroke))
            == Some(Purpose::Write { keystroke, leased: true });
        if was_held {
            self.count("held key written");
            self.require(!self.wire.lease_ended_at_a_dialog || is_report, "a held key met a dialog");
        }
    }

    /// What text and Enter both need.
    fn check_leave(&self, op: Op, question: Question) {
        let submission = &self.submissions[&op];
        self.require(self.pending.contains_key(&op) && !submission.stopped, "a submission went on after its end");
        self.require(submission.version.is_none_or(|it| it == self.version), "a submission passed other input");
        self.require(submission.consents[..=question as usize].iter().all(|&it| it == Consent::Given), "no consent");
        self.require(submission.asked.foreground || self.owner.is_none(), "automation passed an owner");
        self.require(self.health == Health::Good, "a submission went on with a holder that is not to be trusted");
    }

    fn check_text(&mut self, op: Op, is_headless: bool, display: &Display) {
        let (submission, reading) = (&self.submissions[&op], &display.drawn.reading);
        let is_blind = is_headless || submission.asked.kind == Kind::Unproven;
        self.check_leave(op, if is_blind { Question::Enter } else { Question::Commit });
        self.require(submission.written == 0, "a text was written twice");
        self.require(self.holds(submission.asked.fence), "a submission passed with a stale fence");
        let is_empty = reading.composer.as_ref().is_some_and(|composer| composer.text.is_empty());
        let is_unread = is_blind && reading.activity == Activity::Unknown;
        self.require(
            is_unread || (is_empty && self.takes_a_turn(op, reading.activity)),
            "text for a program not at rest",
        );
        self.version += 1;
        self.wire.latest_text = Some(op);
        let submission = self.submissions.get_mut(&op).unwrap();
        submission.version = Some(self.version);
        // Nothing is promised of where it ends up.
        submission.left_to_a_person |= is_blind;
    }

    fn takes_a_turn(&self, op: Op, activity: Activity) -> bool {
        let steers = self.submissions[&op].asked.when_busy == WhenBusy::Steer;
        activity == Activity::Idle || (activity.is_busy() && steers && self.start.traits.species == Species::Agent)
    }

    pub fn check_proof(&self, op: Op, display: &Display) {
        self.check_leave(op, Question::Enter);
        let (reading, text) = (&display.drawn.reading, &self.submissions[&op].asked.text);
        let is_shown = reading.composer.as_ref().is_some_and(|composer| {
            let is_tail = composer.clipped && text.ends_with(&composer.text);
            let is_collapsed = composer.text == format!("[Pasted {} chars]", text.len());
            composer.caret == Caret::End && (composer.text == *text || is_tail || is_collapsed)
        });
        self.require(display.is_current() && is_shown && self.takes_a_turn(op, reading.activity), "no proof");
    }

    fn check_enter(&mut self, display: &Display) {
        let Some(op) = self.wire.latest_text else { self.fail("Enter with no text") };
        self.check_proof(op, display);
        let submission = self.submissions.get_mut(&op).unwrap();
        submission.presses += 1;
        if submission.asked.hooks.enter {
            submission.consents[Question::Enter as usize] = Consent::Lacking;
        }
        let may_press = submission.asked.kind == Kind::Guarded && submission.presses <= self.start.limits.enter_presses;
        self.require(may_press, "one Enter too many");
    }

    fn is_interrupting(&self) -> bool {
        self.pending.values().any(|call| matches!(call.purpose, Purpose::Interrupt { .. }))
    }

    fn check_interrupt(&mut self, program: &Program, display: &Display) {
        let frame = &display.drawn;
        // A report or the file can tell of work before the screen does, and the file after it has ended.
        let works = frame.reading.activity.is_busy() || program.work.is_some();
        self.require(self.is_interrupting(), "an interrupt key unasked");
        self.require_or_excuse(
            works,
            &[(Excuse::OpenInFile, self.file_shows_work)],
            "an interrupt with nothing to stop",
        );
        self.count("interrupt key");
        let told_of = if frame.reading.activity.is_busy() { frame.spell } else { program.spells };
        let (spell, keys) = self.wire.interrupted;
        let keys = 1 + if spell == told_of { keys } else { 0 };
        self.wire.interrupted = (told_of, keys);
        let is_asked_for = keys == 2 && frame.reading.interrupt_armed && program.traits.species == Species::FussyAgent;
        self.require(keys == 1 || is_asked_for, "a turn was interrupted twice");
    }

    fn check_dialog_key(&mut self, press: Press, display: &Display) {
        let reading = &display.drawn.reading;
        if press == Press::Cancel && reading.dialog.is_none() && !reading.cancel.is_empty() {
            return self.require(self.is_interrupting(), "a wait was cancelled unasked");
        }
        let Some(dialog) = display.drawn.dialog.filter(|_| display.drawn.reading.dialog.is_some()) else {
            self.fail("a dialog's key with no dialog in view")
        };
        self.require(self.wire.answered.is_none_or(|(id, _)| id != dialog), "a dialog was answered twice");
        if press == Press::Cancel {
            self.require(self.is_interrupting(), "a dialog was cancelled unasked");
            self.wire.answered = Some((dialog, None));
            return;
        }
        let asked = self.pending.values().find_map(|call| match call.purpose {
            Purpose::Answer { dialog: id, label } if id == Some(dialog) => Some(label),
            _ => None,
        });
        let label = asked.or(self.start.policy.filter(|_| self.owner.is_none()));
        self.require(label.is_some() && self.health == Health::Good, "a dialog was answered unasked");
        if press == Press::Choose {
            self.wire.answered = Some((dialog, label));
            self.count(if asked.is_some() { "answer written" } else { "answer written by the policy" });
        }
    }
}
