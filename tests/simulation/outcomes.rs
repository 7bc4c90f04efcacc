//! The checker's view of each outcome: whether it is true of what the program received.

use ptyfence::fence::{Kind, Op, Outcome};
use ptyfence::profile::Activity;
use ptyfence::{Delivery, Interrupted, Result, WhenBusy};

use crate::checker::{Checker, Keystroke, Purpose};
use crate::display::Display;
use crate::excuses::Excuse;
use crate::keyboard::{Author, PASTE_START, Stamp};
use crate::program::{Program, Reader, Species};

impl Checker {
    pub fn check_outcome(
        &mut self,
        op: Op,
        purpose: Purpose,
        result: &Result<Outcome>,
        program: &Program,
        shown: &Display,
    ) {
        let reading = &shown.taken.reading;
        match (purpose, result) {
            (Purpose::Write { keystroke, .. }, _) => self.check_write(keystroke, result),
            (Purpose::Submit, _) => self.check_submission(op, result, program),
            (Purpose::Interrupt { spell }, Ok(Outcome::Interrupted(Interrupted::Stopped))) => {
                let goes_on = reading.activity.is_busy() && shown.taken.spell == spell;
                let excuse = (Excuse::StoppedWithoutAFrame, !shown.is_current());
                self.require_or_excuse(!goes_on, &[excuse], "a turn that goes on was reported as stopped");
                self.count("interrupted");
            }
            (Purpose::Answer { dialog, .. }, Ok(_)) => {
                let excuse = (Excuse::ExitAfterAnswer, program.dead);
                self.require_or_excuse(shown.taken.dialog != dialog, &[excuse], "an answered dialog is still up");
                self.count("dialog answered");
            }
            (Purpose::Ready, Ok(_)) if !program.traits.species.is_headless() => {
                let is_empty = reading.composer.as_ref().is_some_and(|composer| composer.text.is_empty());
                let is_ready = shown.is_current() && is_empty && reading.activity == Activity::Idle;
                self.require(is_ready, "ready without evidence");
            }
            _ => {}
        }
    }

    fn check_write(&mut self, keystroke: usize, result: &Result<Outcome>) {
        let Keystroke { write, written } = &self.keystrokes[keystroke];
        let claimed = match result.as_ref().map_err(|error| error.delivery()) {
            Ok(_) => write.bytes.len(),
            Err(Delivery::NotWritten) => 0,
            Err(Delivery::Partial { written }) => written,
            Err(other) => self.fail(format!("a write ended as {other:?}")),
        };
        self.require(claimed == *written, "a write's outcome miscounts its bytes");
        if result.is_err() && claimed > 0 {
            self.count("partial");
        }
    }

    fn check_submission(&mut self, op: Op, result: &Result<Outcome>, program: &Program) {
        let submission = self.submissions.get_mut(&op).unwrap();
        submission.is_staged = false;
        if submission.written > 0 {
            self.lease_ended();
        }
        let submission = self.submissions[&op].clone();
        let delivery = result.as_ref().err().map(|error| error.delivery());
        let saw_the_reader = match submission.bitten_by {
            Some(Reader::Dialog(dialog)) => self.last_dialog_shown == Some(dialog),
            Some(Reader::Successor) => self.successor_shown,
            Some(Reader::Command) | None => false,
        };
        let is_honest = submission.bitten_by.is_none() || delivery == Some(Delivery::Unknown);
        self.require_or_excuse(
            is_honest,
            &[(Excuse::UnseenReader, !saw_the_reader)],
            "input went astray, and that is not Unknown",
        );
        let unread = program.input.iter().map(|(_, stamp, _)| stamp);
        let held = program.composer.iter().chain(program.paste.iter().flatten()).map(|cell| &cell.stamp);
        let held = held.filter(|_| !program.traits.species.is_headless());
        let is_there = unread.chain(held).any(|stamp| stamp.author == Author::Text(op));
        let is_sent = submission.turns > 0 || (program.traits.species.is_headless() && !is_there);
        let outcome = match (result, delivery) {
            (Ok(Outcome::Accepted(receipt)), _) => {
                self.require(is_sent, "accepted, and the program has not taken it");
                let is_true = receipt.presses == submission.presses || program.traits.species.is_headless();
                self.require(is_true, "the receipt miscounts the presses");
                self.require(!receipt.queued || submission.asked.when_busy == WhenBusy::Steer, "queued unasked");
                match (receipt.presses, receipt.queued, receipt.proof) {
                    (2.., ..) => "accepted after a second Enter",
                    (_, true, _) => "accepted by a working agent",
                    (.., ptyfence::Proof::Tail) => "accepted by its tail",
                    (.., ptyfence::Proof::Placeholder) => "accepted by its placeholder",
                    _ => "accepted",
                }
            }
            (Ok(_), _) => {
                let is_sent =
                    submission.asked.kind == Kind::Unproven && submission.written > submission.asked.text.len();
                self.require(is_sent, "an unproven send was not written");
                "sent unproven"
            }
            (_, Some(Delivery::Unknown)) => {
                let has_doubt = submission.presses > 0 || submission.left_to_a_person || saw_the_reader;
                let excuse = (Excuse::FearedReader, submission.met_another_reader);
                self.require_or_excuse(
                    has_doubt || program.traits.species.is_headless(),
                    &[excuse],
                    "Unknown with no Enter",
                );
                match (saw_the_reader, submission.presses) {
                    (true, 0) => "unknown, as the text went astray",
                    (true, _) => "unknown, as Enter went astray",
                    _ => "unknown",
                }
            }
            (_, Some(Delivery::NotWritten)) => {
                self.require(submission.written == 0, "NotWritten, and bytes were written");
                "not written"
            }
            (_, Some(Delivery::Withdrawn)) => {
                let is_brackets = submission.written == PASTE_START.len() * 2
                    && matches!(program.traits.species, Species::Agent | Species::FussyAgent);
                // A torn frame can look empty while the last of the erasing keys are still to be read.
                let is_going = matches!(program.input.back(), Some((_, Stamp { author: Author::Keys(..), .. }, _)));
                let excuses = [(Excuse::EmptyPaste, is_brackets), (Excuse::ErasureUnread, is_going)];
                self.require(submission.turns == 0, "Withdrawn, and the text became a turn");
                self.require_or_excuse(!is_there || program.dead, &excuses, "Withdrawn, and the text is not gone");
                "withdrawn"
            }
            _ => {
                self.require(submission.turns == 0 && submission.written > 0, "Stranded, and that is not so");
                "stranded"
            }
        };
        self.count(outcome);
    }
}
