//! The checker's view of what each byte did when the program read it.

use ptyfence::Delivery;
use ptyfence::fence::{Kind, Op};

use crate::checker::Checker;
use crate::excuses::Excuse;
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
                    let is_meant = self.wire.answered == Some((dialog, Some(OPTIONS[option])));
                    let excuses = [
                        (Excuse::KeyInLastWindow, stamp.dialog != Some(dialog)),
                        (Excuse::HiddenSelection, stamp.behind_hidden_input),
                    ];
                    self.require_or_excuse(is_meant, &excuses, "the wrong option was chosen");
                }
                (Author::Keys(..), Effect::Astray(reader)) => {
                    let excuse = (Excuse::KeyInLastWindow, stamp.dialog.map(Reader::Dialog) != Some(reader));
                    self.require_or_excuse(false, &[excuse], "a dialog in view read a key that was not for it");
                }
                (Author::Text(op), Effect::TypedBeside(authors)) => self.check_joined(op, stamp, &authors),
                (Author::Keys(..), Effect::Erased(cell)) => self.check_erased(cell, stamp, program),
                (Author::Person(_), Effect::TypedBeside(authors)) => self.check_beside(stamp, authors),
                (Author::Person(_), Effect::Entered { cells, .. }) => {
                    self.check_beside(stamp, cells.iter().map(|cell| cell.stamp.author));
                }
                _ => {}
            }
        }
    }

    /// The text of `op` met a composer with the text of `authors` in it.
    fn check_joined(&mut self, op: Op, stamp: Stamp, authors: &[Author]) {
        let has_draft = authors.iter().any(|author| matches!(author, Author::Person(_) | Author::Outsider(_)));
        let is_guarded = self.submissions[&op].asked.kind != Kind::Unproven;
        let passed_the_fence = !authors.iter().any(|author| matches!(author, Author::Person(_)));
        let excuses = [
            (Excuse::OutsideDraft, passed_the_fence),
            (Excuse::HiddenDraft, stamp.behind_hidden_input),
            // A text is written only on a frame with an empty composer, so that frame did not show the draft.
            (Excuse::UndrawnDraft, true),
        ];
        self.require_or_excuse(!(has_draft && is_guarded), &excuses, "a text was added to a draft");
    }

    /// Only what came after the last frame may read a guarded text or its Enter.
    fn check_bite(&mut self, op: Op, stamp: Stamp, reader: Reader) {
        if self.submissions[&op].asked.kind != Kind::Unproven {
            let (excuse, fault) = match reader {
                Reader::Command => {
                    ((Excuse::HiddenCommand, stamp.behind_hidden_input), "a running command read a submission")
                }
                _ => (
                    (Excuse::LastWindow, stamp.dialog.map(Reader::Dialog) != Some(reader)),
                    "a dialog in view read a submission",
                ),
            };
            self.require_or_excuse(false, &[excuse], fault);
            self.submissions.get_mut(&op).unwrap().bitten_by = Some(reader);
        }
    }

    fn check_turn(&mut self, op: Op, cells: &[Cell], taken: bool) {
        let submission = &self.submissions[&op];
        let own = cells.iter().find(|cell| cell.stamp.author == Author::Text(op));
        let is_alone =
            text_of(cells) == submission.asked.text && cells.iter().all(|it| it.stamp.author == Author::Text(op));
        // A composer that scrolls can hide what is in front.
        let is_hidden =
            self.start.traits.species == Species::FussyAgent && own.is_some_and(|own| own.stamp.behind_hidden_input);
        self.require_or_excuse(is_alone, &[(Excuse::HiddenMerge, is_hidden)], "a merge");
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
            Author::Person(keystroke) => keystroke < self.condemned.0,
            Author::Outsider(number) => number < self.condemned.1,
            _ => true,
        };
        // A key that was meant for a dialog, and spells the text that the dialog ate.
        let is_alike = cell.stamp.dialog.is_some()
            && matches!(cell.stamp.author, Author::Person(keystroke) if self.spells_a_stray_text(keystroke));
        let text = program.composer.iter().find(|cell| matches!(cell.stamp.author, Author::Text(_)));
        let hidden = text.filter(|_| program.traits.species == Species::FussyAgent).map_or(eraser, |cell| cell.stamp);
        let excuses = [(Excuse::KeySpellsText, is_alike), (Excuse::HiddenErasure, hidden.behind_hidden_input)];
        self.require_or_excuse(is_fair, &excuses, "a person's draft was erased");
    }

    /// A person's key met a composer with the text of `authors` in it.
    fn check_beside(&mut self, stamp: Stamp, authors: impl IntoIterator<Item = Author>) {
        let is_unguarded = |author| matches!(author, Author::Text(op) if !self.submissions[&op].left_to_a_person);
        // The key was for a dialog, which went between the last frame and the read.
        let was_for_a_dialog = stamp.dialog.is_some() || stamp.dialog_reported;
        let is_apart = !authors.into_iter().any(is_unguarded);
        self.require_or_excuse(
            is_apart,
            &[(Excuse::KeyForADialog, was_for_a_dialog)],
            "a key landed on a submission's text",
        );
    }
}
