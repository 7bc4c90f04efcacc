//! The checker's view of what each byte did when the program read it.

use ptyfence::Delivery;
use ptyfence::fence::{Kind, Op};

use crate::checker::Checker;
use crate::keyboard::{Author, Press, Stamp};
use crate::program::{Cell, Effect, OPTIONS, Program, Reader, Species, text_of};

impl Checker {
    /// Judges what the program did with the input that it has just read.
    pub fn received(&mut self, program: &mut Program) {
        for (stamp, effect) in std::mem::take(&mut program.effects) {
            match &effect {
                Effect::Entered { cells, taken } => self.log(format_args!("Enter on {:?}: {taken}", text_of(cells))),
                Effect::Answered { .. } | Effect::Astray(_) => self.log(format_args!("{:?}: {effect:?}", stamp.author)),
                _ => {}
            }
            match (stamp.author, effect) {
                (Author::Keys(Press::Enter, Some(op)), Effect::Entered { cells, taken }) => {
                    self.check_turn(op, &cells, taken);
                }
                (Author::Keys(Press::Enter, Some(op)), Effect::Answered { dialog, .. }) => {
                    self.check_bite(op, stamp, Reader::Dialog(dialog));
                }
                (Author::Keys(Press::Enter, Some(op)) | Author::Text(op), Effect::Astray(reader)) => {
                    self.check_bite(op, stamp, reader);
                }
                (Author::Keys(..), Effect::Answered { dialog, option }) => {
                    let is_meant =
                        self.wire.answered.is_none_or(|(id, it)| id != dialog || it == Some(OPTIONS[option]));
                    self.excuse_or_fail(is_meant || stamp.dialog != Some(dialog), stamp, "the wrong option was chosen");
                }
                (Author::Keys(..), Effect::Erased(cell)) => self.check_erased(cell, stamp, program),
                (Author::Person(_), Effect::TypedBeside(authors)) => self.check_beside(stamp, authors),
                (Author::Person(_), Effect::Entered { cells, .. }) => {
                    self.check_beside(stamp, cells.iter().map(|cell| cell.stamp.author));
                }
                _ => {}
            }
        }
    }

    /// A terminal that cannot count unread input leaves only time to tell by that keys have settled. The manual says
    /// so, and a program can outwait any time.
    fn excuse_or_fail(&mut self, holds: bool, stamp: Stamp, fault: &str) {
        if !holds {
            self.require(stamp.behind_hidden_input, fault);
            self.count("excused: behind input that the terminal hides");
        }
    }

    /// Only what came after the last frame may read a guarded text or its Enter.
    fn check_bite(&mut self, op: Op, stamp: Stamp, reader: Reader) {
        if self.submissions[&op].asked.kind != Kind::Unproven {
            self.require(stamp.dialog.map(Reader::Dialog) != Some(reader), "a dialog in view read a submission");
            self.excuse_or_fail(reader != Reader::Command, stamp, "a running command read a submission");
            self.submissions.get_mut(&op).unwrap().bitten_by = Some(reader);
        }
    }

    fn check_turn(&mut self, op: Op, cells: &[Cell], taken: bool) {
        let submission = &self.submissions[&op];
        let own = cells.iter().find(|cell| cell.stamp.author == Author::Text(op));
        let is_alone =
            text_of(cells) == submission.asked.text && cells.iter().all(|it| it.stamp.author == Author::Text(op));
        match own.filter(|_| self.start.traits.species == Species::FussyAgent) {
            // A composer that scrolls can hide what is in front.
            Some(own) => self.excuse_or_fail(is_alone, own.stamp, "a merge"),
            None => self.require(is_alone, "a merge"),
        }
        let submission = self.submissions.get_mut(&op).unwrap();
        submission.turns += u32::from(taken);
        let turns = submission.turns;
        let denied = self.results.get(&op).and_then(|result| result.as_ref().err()).map(|error| error.delivery());
        self.require(turns <= 1, "a turn was submitted twice");
        self.require(!taken || denied.is_none_or(|it| it == Delivery::Unknown), "a failed submission became a turn");
    }

    fn spells_a_stray_text(&self, keystroke: usize) -> bool {
        let typed = &self.keystrokes[keystroke].write.bytes;
        self.submissions.values().any(|it| it.bitten_by.is_some() && it.asked.text.as_bytes() == typed)
    }

    fn check_erased(&mut self, cell: Cell, eraser: Stamp, program: &Program) {
        let is_fair = match cell.stamp.author {
            // A key that was meant for a dialog, and spells the text that the dialog ate.
            Author::Person(keystroke) if cell.stamp.dialog.is_some() && self.spells_a_stray_text(keystroke) => true,
            Author::Person(keystroke) => self.condemned.is_some_and(|end| keystroke < end),
            Author::Outsider => self.condemned.is_some(),
            _ => true,
        };
        let text = program.composer.iter().find(|cell| matches!(cell.stamp.author, Author::Text(_)));
        let hidden = text.filter(|_| program.traits.species == Species::FussyAgent).map_or(eraser, |cell| cell.stamp);
        self.excuse_or_fail(is_fair, hidden, "a person's draft was erased");
    }

    /// A person's key met a composer with the text of `authors` in it.
    fn check_beside(&mut self, stamp: Stamp, authors: impl IntoIterator<Item = Author>) {
        let is_unguarded = |author| matches!(author, Author::Text(op) if !self.submissions[&op].left_to_a_person);
        // The key was for a dialog, which went between the last frame and the read.
        let was_for_a_dialog = stamp.dialog.is_some() || stamp.dialog_reported;
        self.require(was_for_a_dialog || !authors.into_iter().any(is_unguarded), "a key landed on a submission's text");
    }
}
