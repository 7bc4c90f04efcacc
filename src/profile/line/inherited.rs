//! The line that a reader finds when it joins a running program, and whose keys it has not seen.
//!
//! One frame cannot show such a line to be empty: a draft can end like a prompt, or be blanks behind the caret. So
//! this only guesses where the draft begins, and says whether to ask the editor by moving its caret.

use super::composer::Input;
use super::origin::behind;
use super::prompt::{input_mark, is_searching, last_ending};
use super::spec::{LineSpec, Margin, PasteMode};
use super::split::prefix_that_matches;
use super::typed::Typed;
use crate::profile::{Composer, PromptEvidence};
use crate::screen::rows::{self, text_before};
use crate::screen::{Frame, InputState, MarkKind, Position};
use crate::transport::Tty;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum PromptKind {
    /// A mark or the profile vouches that the prompt starts a command.
    Primary,
    /// The prompt for the rest of an unfinished command.
    Continuation,
    /// Either: a continuation prompt can be set to look like anything.
    Unknown,
}

pub struct InheritedLine {
    /// Where input begins, or is guessed to.
    pub origin: Position,
    /// What gave `origin`.
    pub evidence: PromptEvidence,
    pub kind: PromptKind,
}

pub struct Finder<'a> {
    pub spec: &'a LineSpec,
    pub frame: Frame<'a>,
    pub tty: &'a Tty,
    /// Whether the reader before this one knew that no command is unfinished.
    pub is_primary: bool,
    pub input: InputState,
}

impl Finder<'_> {
    /// `None` unless the program's editor has the terminal.
    pub fn find(&self) -> Option<InheritedLine> {
        if !self.may_be_editing() {
            return None;
        }
        let (origin, evidence) = self.by_mark().or_else(|| self.by_pattern()).or_else(|| self.by_editor())?;
        Some(InheritedLine { origin, evidence, kind: self.kind(origin, evidence) })
    }

    /// Whether the cursor may be in a later line of a draft, in an editor that gives no sign of that.
    pub fn may_be_below_a_prompt(&self) -> bool {
        let (frame, cursor) = (self.frame, self.frame.cursor());
        self.input.is_at_prompt
            && self.may_be_editing()
            && self.tty.echo == Some(false)
            && (0..cursor.line).rev().map_while(|line| frame.line(line)).any(|(row, _)| self.spec.prompt.is_match(&row))
    }

    fn may_be_editing(&self) -> bool {
        let modes = self.frame.modes();
        !(self.frame.is_full_screen()
            || (self.spec.raw && self.tty.canonical_limit.is_some())
            || (self.spec.hides_cursor && !modes.cursor_visible))
    }

    fn by_mark(&self) -> Option<(Position, PromptEvidence)> {
        let (frame, cursor) = (self.frame, self.frame.cursor());
        let at = input_mark(self.spec, frame, 0)?.at;
        let is_in_its_line = frame.modes().bracketed_paste || rows::next_line(frame, at.line) > cursor.line;
        (at <= cursor && is_in_its_line).then_some((at, PromptEvidence::Marked))
    }

    /// The first match in the cursor's line: any later one is in the draft.
    fn by_pattern(&self) -> Option<(Position, PromptEvidence)> {
        let (spec, frame, cursor) = (self.spec, self.frame, self.frame.cursor());
        if !spec.prompt.is_set() {
            return None;
        }
        let start = rows::row_start(self.first_row());
        let line = rows::between(frame, start, cursor);
        // Where the kernel may be editing, only its place at the start of a line tells a prompt from output.
        let primary =
            || spec.prompt.find(&line).filter(|found| spec.raw || found.start() == 0).map(|found| found.end());
        let Some(end) = prefix_that_matches(&spec.continuation, &line).map(str::len).or_else(primary) else {
            let is_taller_than_history = start.line > 0 && frame.line(start.line - 1).is_none();
            return (spec.raw && is_taller_than_history).then_some((start, PromptEvidence::Guessed));
        };
        let origin = rows::after(frame, start, &line[..end]);
        let repeated = (frame.top()..start.line).rev().map_while(|row| behind(frame, &line[..end], row)).last();
        Some((repeated.filter(|_| spec.margin == Margin::Prompt).unwrap_or(origin), PromptEvidence::Pattern))
    }

    /// The first row of the cursor's line, through the terminal's wraps and the editor's own.
    fn first_row(&self) -> u64 {
        let (spec, frame) = (self.spec, self.frame);
        let has_margin = spec.margin == Margin::Continuation && frame.modes().bracketed_paste;
        let goes_on_in = |line: u64| {
            let (_, wraps) = frame.line(line.checked_sub(1)?)?;
            let has_wrap_mark = rows::follows_mark(frame, line, spec.wrap_mark);
            let is_behind_margin = has_margin && spec.continuation.is_match(&(rows::text_of(frame, line) + " "));
            (wraps || has_wrap_mark || is_behind_margin).then_some(line - 1)
        };
        std::iter::successors(Some(frame.cursor().line), |&line| goes_on_in(line)).last().unwrap_or_default()
    }

    /// A line of any look, on the word of an editor that has bracketed paste on, or of the terminal's modes.
    fn by_editor(&self) -> Option<(Position, PromptEvidence)> {
        let (spec, frame, cursor) = (self.spec, self.frame, self.frame.cursor());
        if !(spec.raw || spec.paste_mode.is_some()) {
            return None;
        }
        let familiar_in = |line: u64| {
            let start = rows::line_start(frame, rows::row_start(line));
            let text = rows::between(frame, start, cursor.min(Position { line, col: frame.size().cols }));
            Some(rows::after(frame, start, prefix_that_matches(&spec.familiar, &text)?))
        };
        // A person may have turned bracketed paste off, and adoption may not know that it is on.
        let is_shells_own_editor = self.tty.has_editor_modes
            && self.tty.leader_in_foreground == Some(true)
            && (marked_kind(spec, frame).is_some() || familiar_in(cursor.line).is_some());
        if !frame.modes().bracketed_paste && !is_shells_own_editor {
            return None;
        }
        let familiar = (frame.top()..=cursor.line).rev().find_map(familiar_in);
        // While a command runs, an editor is that command's, unless its prompt looks like the program's.
        let is_other_process = self.tty.leader_in_foreground == Some(false);
        let may_be_a_commands =
            (is_other_process || frame.mark(MarkKind::Command).is_some()) && marked_kind(spec, frame).is_none();
        if may_be_a_commands && !self.input.is_at_prompt && familiar_in(cursor.line).is_none() {
            return None;
        }
        // Adoption puts this mark at the start of a row when its place is not known.
        let paste_on = frame.mark(MarkKind::PasteOn).map(|mark| mark.at).filter(|at| at.col > 0 && *at <= cursor);
        let ends_the_prompt = frame.modes().bracketed_paste && spec.paste_mode == Some(PasteMode::AfterPrompt);
        Some(match paste_on.filter(|_| ends_the_prompt) {
            Some(end) => (end, PromptEvidence::Marked),
            None => (familiar.unwrap_or(rows::line_start(frame, cursor)), PromptEvidence::Guessed),
        })
    }

    fn kind(&self, origin: Position, evidence: PromptEvidence) -> PromptKind {
        let (spec, frame) = (self.spec, self.frame);
        let before_cursor = text_before(frame, frame.cursor());
        let has_no_margin = spec.margin != Margin::Continuation || !frame.modes().bracketed_paste;
        let continues = |text: &str| has_no_margin && prefix_that_matches(&spec.continuation, text) == Some(text);
        // A shell that marks its primary prompts, and has not marked this one, is not at one.
        // After a command's mark, though, the shell may have been replaced by one that makes no marks.
        let prompts = [MarkKind::Prompt, MarkKind::Finished].map(|kind| frame.serial(kind));
        let marks_prompts = prompts.iter().any(|&serial| serial > frame.serial(MarkKind::Command));
        match marked_kind(spec, frame) {
            Some(kind) => kind,
            None if self.is_primary => PromptKind::Primary,
            None if continues(&before_cursor) => PromptKind::Continuation,
            None if continues(&text_before(frame, origin)) => PromptKind::Unknown,
            None if evidence == PromptEvidence::Pattern => PromptKind::Primary,
            None if marks_prompts && self.tty.leader_in_foreground == Some(true) => PromptKind::Unknown,
            None if self.follows_a_line_that_prompts() => PromptKind::Unknown,
            None if self.input.is_at_primary_prompt => PromptKind::Primary,
            None if spec.familiar.is_match(&before_cursor) || !spec.raw => PromptKind::Primary,
            None => PromptKind::Unknown,
        }
    }

    /// Whether the line above the cursor's is a familiar prompt and a command that goes on, or asks by itself.
    fn follows_a_line_that_prompts(&self) -> bool {
        let (spec, frame) = (self.spec, self.frame);
        let Some(line) = rows::line_start(frame, frame.cursor()).line.checked_sub(1) else { return false };
        let above = text_before(frame, Position { line, col: frame.size().cols });
        let command = prefix_that_matches(&spec.familiar, &above).map(|prompt| above[prompt.len()..].trim());
        command.is_some_and(|command| spec.unfinished.is_match(command) || spec.asks.is_match(command))
    }
}

impl InheritedLine {
    /// What the line seems to hold. Where the program edits lines itself, that is a guess.
    pub fn composer(&self, spec: &LineSpec, frame: Frame<'_>) -> Composer {
        let (origin, prompt, typed) = (self.origin, &text_before(frame, self.origin), &Typed::unseen());
        let before_cursor = || Composer { text: rows::between(frame, origin, frame.cursor()), ..Composer::default() };
        let shown = Input { spec, frame, prompt, right: "", origin, typed }.composer();
        let prompt = if spec.raw { PromptEvidence::Guessed } else { self.evidence };
        Composer { prompt, ..shown.unwrap_or_else(before_cursor) }
    }

    /// Whether the cursor's line is plainly a prompt and text. A caret that stays put cannot outweigh that, as the
    /// arrow keys may be unbound.
    pub fn shows_a_draft(&self, frame: Frame<'_>) -> bool {
        let cursor = frame.cursor();
        let is_behind_a_prompt = rows::line_start(frame, cursor) < self.origin && self.origin < cursor;
        // A prompt may go on behind its sign, and then mostly ends in a blank.
        is_behind_a_prompt && !text_before(frame, cursor).ends_with(char::is_whitespace)
    }

    /// Whether all that is before the cursor may be the prompt.
    pub fn may_end_at_cursor(&self, frame: Frame<'_>) -> bool {
        if self.evidence != PromptEvidence::Guessed {
            return self.origin == frame.cursor();
        }
        // In vi mode the caret stops at the start of each line of a draft, so a bare row could pass for an empty line.
        let before = text_before(frame, frame.cursor());
        !before.trim().is_empty() && !before.ends_with(char::is_alphanumeric)
    }
}

/// What OSC 133 marks say of the prompt, if there are any since the last line ended.
pub fn marked_kind(spec: &LineSpec, frame: Frame<'_>) -> Option<PromptKind> {
    let since_ending = |kind| frame.mark_after(kind, last_ending(spec, frame));
    let marks = [MarkKind::Prompt, MarkKind::ContinuationPrompt, MarkKind::Finished].map(since_ending);
    let latest = marks.into_iter().flatten().max_by_key(|mark| mark.serial)?;
    Some(if latest.kind == MarkKind::ContinuationPrompt { PromptKind::Continuation } else { PromptKind::Primary })
}

/// Whether nothing is drawn from the cursor on that Left or Right could act on: a draft, a suggestion or a search.
pub fn is_blank_behind_cursor(spec: &LineSpec, frame: Frame<'_>) -> bool {
    let rest_of_row = rows::rest_of_row(frame, frame.cursor());
    // A right prompt keeps its distance. Below an editor with a margin, a row without that is a message.
    let is_draft = |row: String| match spec.margin {
        Margin::Continuation if frame.modes().bracketed_paste => spec.continuation.is_match(&(row + " ")),
        _ => !row.trim().is_empty(),
    };
    (rest_of_row.starts_with("  ") || rest_of_row.trim().is_empty())
        && !rows::below_cursor(frame).any(is_draft)
        && !is_searching(spec, frame)
}
