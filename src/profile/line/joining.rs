//! How the reader takes up a line that was open before it began, or whose prompt's end it has only guessed.

use std::time::Duration;

use super::editor::Line;
use super::inherited::{Finder, InheritedLine, PromptKind, is_blank_behind_cursor, marked_kind};
use super::prompt::{ShownPrompt, input_mark};
use super::typed::{Keyboard, Typed};
use super::{History, LineReader};
use crate::profile::{Activity, Composer, Profile, PromptEvidence, Reading, Stage, TextSource, UnprovenLine};
use crate::screen::rows::{self, Spot, text_before};
use crate::screen::{Frame, InputState, MarkKind, Position};
use crate::{Key, WaitReason};

impl LineReader {
    /// For a program that is already running, whose input so far has left `input` behind.
    pub fn joining(profile: &Profile, input: InputState) -> Self {
        let mut keys = Keyboard::resuming(input);
        if input.may_hold_text && !profile.spec().line.raw {
            keys.typed = Typed::unseen();
        }
        Self { keys, history: History::Joined { is_primary: false }, has_joined: true, ..Self::new(profile) }
    }

    /// The reader that goes on by `profile`, with what this one knows of the keys and the prompt.
    pub fn successor(&mut self, profile: &Profile) -> Self {
        let open_line = self.line.as_ref().filter(|line| line.ending.is_none());
        let is_at_a_primary_prompt = open_line.is_some_and(Line::is_primary);
        let has_entered_nothing = self.lines_taken == 0 && self.line.is_none();
        let is_primary = self.queued.0 == 0
            && match self.history {
                History::Whole => is_at_a_primary_prompt || has_entered_nothing,
                History::Joined { is_primary } => is_primary,
                History::NoPrimaryPromptYet => false,
            };
        let (group, former_group) = if profile.name() == self.profile.name() {
            // A completion or a key's command may have the terminal for a while, with the line still the program's.
            (self.group.filter(|_| open_line.is_some()), self.former_group)
        } else {
            self.keys.forget_prompt();
            (None, self.group.or(self.former_group))
        };
        let (keys, history) = (std::mem::take(&mut self.keys), History::Joined { is_primary });
        Self { keys, history, has_joined: true, group, former_group, ..Self::new(profile) }
    }

    /// The reader of a program that this one's has started in `group`, with the keys that were typed ahead of it.
    pub fn nested(&self, profile: &Profile, group: u32, frame: Frame<'_>) -> Option<Self> {
        let has_seen_the_keys = self.history == History::Whole;
        let since = self.line.as_ref().map_or(self.since, |line| line.serial).max(frame.serial(MarkKind::PasteOff));
        let (keys, queued, group) = (self.keys.clone(), self.queued, Some(group));
        let has_ended = self.line.as_ref().is_some_and(|line| line.ending.is_some());
        (has_seen_the_keys && (self.line.is_none() || has_ended)).then(|| Self {
            keys,
            queued,
            group,
            since,
            ..Self::new(profile)
        })
    }

    /// The program has the terminal back from one that it started, which may have left any key unread.
    pub fn resume(&mut self, frame: Frame<'_>) {
        self.keys.forget();
        self.keys.typed.unknown();
        (self.queued, self.lines_taken, self.rest) = ((0, 0), 0, None);
        if !frame.commands().next_back().is_some_and(|command| command.has_run) {
            self.turns.clear();
        }
    }

    /// Takes the group that shows a line for the program's. The last profile's program may be about to start this
    /// one's, so a line of its own counts only once it `is_proven`.
    pub(super) fn note_group(&mut self, is_proven: bool) {
        self.group = self.group.or(self.tty.foreground.filter(|&group| is_proven || Some(group) != self.former_group));
    }

    /// The caret at `cursor` has been found to move neither left nor right, so the line is empty and begins there.
    pub fn confirm_empty(&mut self, cursor: Position, frame: Frame<'_>) {
        let finder = self.finder(frame);
        let kind = match (&self.line, &finder) {
            _ if frame.cursor() != cursor => return,
            (Some(line), _) if line.ending.is_none() => line.is_primary().then_some(PromptKind::Primary),
            (None, Some(finder)) => finder.find().map(|found| found.kind),
            _ => None,
        };
        let Some(kind) = kind else { return };
        self.keys.forget();
        self.queued.0 = 0;
        self.open_found(&InheritedLine { origin: cursor, evidence: PromptEvidence::Probed, kind }, frame);
    }

    fn finder<'a>(&'a self, frame: Frame<'a>) -> Option<Finder<'a>> {
        let History::Joined { is_primary } = self.history else { return None };
        Some(Finder { spec: &self.profile.spec().line, frame, tty: &self.tty, is_primary, input: self.keys.state() })
    }

    /// Begins to follow the inherited line, if one is up. `typed` is what is known to be in it.
    pub(super) fn take_up_line(&mut self, frame: Frame<'_>, typed: &mut Typed) {
        let Some(found) = self.finder(frame).and_then(|finder| finder.find()) else { return };
        let composer = found.composer(&self.profile.spec().line, frame);
        // Where the kernel edits, keys that were typed ahead of the prompt are in the line without showing there.
        let holds_unseen_keys = composer.is_empty() && (typed.has_text() || typed.special);
        if !composer.is_empty() {
            *typed = Typed::unseen();
        }
        self.open_found(&InheritedLine { evidence: composer.prompt, ..found }, frame);
        self.line.iter_mut().for_each(|line| line.unseen = holds_unseen_keys);
    }

    fn open_found(&mut self, found: &InheritedLine, frame: Frame<'_>) {
        let (spec, text) = (&self.profile.spec().line, text_before(frame, found.origin));
        let (mark, is_marked) =
            (input_mark(spec, frame, 0).filter(|it| it.at == found.origin), marked_kind(spec, frame));
        let prompt = ShownPrompt {
            own: text.clone(),
            text,
            start: Spot::Fixed(rows::line_start(frame, found.origin)),
            origin: mark.map_or(Spot::Fixed(found.origin), Spot::Marked),
            continuation: found.kind == PromptKind::Continuation,
            may_continue: found.kind == PromptKind::Unknown,
            evidence: found.evidence,
            marked: is_marked.is_some(),
            paste: frame.modes().bracketed_paste,
            mid_line: false,
            filled: false,
            sure: true,
        };
        let is_known = found.kind == PromptKind::Primary && found.evidence != PromptEvidence::Guessed;
        self.history = if is_known { History::Whole } else { History::NoPrimaryPromptYet };
        self.known = is_known.then(|| prompt.clone());
        self.begin_line(Line::new(prompt, frame), frame);
    }

    /// Reads the inherited line from this frame alone. `None` if none is up.
    pub(super) fn read_inherited(&mut self, frame: Frame<'_>, out: &mut Reading) -> Option<Activity> {
        let finder = self.finder(frame)?;
        let Some(found) = finder.find() else {
            if finder.may_be_below_a_prompt() {
                out.discard = self.discarding_keys(false);
            }
            return None;
        };
        self.note_group(false);
        let spec = &self.profile.spec().line;
        if found.kind == PromptKind::Continuation {
            return Some(self.at_continuation(out));
        }
        let (mut composer, typed) = (found.composer(spec, frame), self.keys.typed.text());
        if composer.is_empty() && !typed.is_empty() {
            composer = Composer { text: typed.into(), source: TextSource::KeysOnly, ..composer };
        }
        if composer.prompt == PromptEvidence::Guessed {
            // An editor that stalls moves no caret either, so a draft that keys and screen both tell of is not probed.
            let InputState { may_hold_text, is_at_prompt, .. } = self.keys.state();
            let may_be_empty = match may_hold_text {
                true => composer.text.is_empty() && found.may_end_at_cursor(frame),
                false => is_at_prompt || found.may_end_at_cursor(frame),
            };
            self.offer_proof(may_be_empty && !found.shows_a_draft(frame), frame, out);
        } else if composer.is_empty() && self.keys.typed.special {
            // The kernel may hold keys that it echoed before the prompt, which only Ctrl-U is sure to remove.
            (composer.prompt, out.discard) = (PromptEvidence::Guessed, vec![Key::Ctrl('u')]);
        }
        // A prompt that starts a command shows that the last one is over, wherever that prompt ends.
        if found.kind == PromptKind::Primary {
            out.turn.stage = Stage::Closed;
        }
        out.composer = Some(composer);
        Some(Activity::Idle)
    }

    pub(super) fn at_continuation(&self, out: &mut Reading) -> Activity {
        if !self.profile.spec().line.keeps_lines {
            out.cancel.clone_from(&self.profile.drive_settings().interrupt);
        }
        out.discard = self.discarding_keys(true);
        Activity::Waiting(WaitReason::Continuation)
    }

    /// Says how a line whose prompt's end is a guess could be shown, or made, to be empty.
    pub(super) fn offer_proof(&self, may_end_at_cursor: bool, frame: Frame<'_>, out: &mut Reading) {
        let (spec, input) = (&self.profile.spec().line, self.keys.state());
        // After such keys an arrow key could be typed into the draft, or edit it.
        let arrows_may_edit = input.is_in_paste || spec.modal && input.may_be_modal;
        let may_probe = may_end_at_cursor && !arrows_may_edit && is_blank_behind_cursor(spec, frame);
        let patience = Duration::from_millis(spec.settle_ms.0.into());
        out.unproven_line = Some(UnprovenLine { cursor: frame.cursor(), may_probe, patience });
        out.discard = self.discarding_keys(false);
    }

    /// Ctrl-C drops the line in a shell, and in a REPL that has a continuation prompt. It could quit anything else.
    /// It could quit that REPL too if it followed another, with no text and no command that `is_unfinished`.
    pub(super) fn discarding_keys(&self, is_unfinished: bool) -> Vec<Key> {
        let (spec, input) = (self.profile.spec(), self.keys.state());
        let may_quit = input.follows_ctrl_c && !input.may_hold_text && !is_unfinished;
        let drops_the_line =
            spec.line.raw && !spec.line.keeps_lines && (spec.shell || spec.line.continuation.is_set() && !may_quit);
        if drops_the_line { self.profile.drive_settings().interrupt.clone() } else { Vec::new() }
    }
}

/// An editor may draw its next prompt over the rows below the caret, so a line that has such rows is erased first.
pub fn keys_before_discard(reading: &Reading, frame: Frame<'_>) -> Vec<Key> {
    let has_rows_below = !reading.discard.is_empty() && rows::below_cursor(frame).any(|row| !row.trim().is_empty());
    if has_rows_below { vec![Key::End, Key::Ctrl('u')] } else { Vec::new() }
}
