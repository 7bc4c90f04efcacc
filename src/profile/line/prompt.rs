//! Whether the program has put up a prompt, where it ends, and of what kind it is.

use super::spec::{LineSpec, Margin, PasteMode};
use super::split::{may_show, without_start_of};
use super::typed::Typed;
use crate::profile::{Pattern, PromptEvidence};
use crate::screen::rows::{self, Spot};
use crate::screen::{Frame, Mark, MarkKind, Position};
use crate::transport::Tty;

/// A prompt on screen.
#[derive(Clone)]
pub struct ShownPrompt {
    /// The prompt's last line.
    pub text: String,
    /// That line without any output before the prompt, where the two can be told apart.
    pub own: String,
    /// Where the output before the prompt ends.
    pub start: Spot,
    /// Where input begins.
    pub origin: Spot,
    pub continuation: bool,
    /// Whether nothing tells it from a continuation prompt.
    pub may_continue: bool,
    /// Whether an OSC 133 mark vouches for it.
    pub marked: bool,
    /// Whether bracketed paste is on with it.
    pub paste: bool,
    /// Whether output shares its line.
    pub mid_line: bool,
    /// What shows where the prompt ends.
    pub evidence: PromptEvidence,
    /// Whether the program may have put a draft behind it.
    pub filled: bool,
    /// Whether the prompt counts at once. Otherwise it may be half drawn, and must last first.
    pub sure: bool,
}

impl ShownPrompt {
    pub fn is_guessed(&self) -> bool {
        self.evidence == PromptEvidence::Guessed
    }
}

/// All that is known in a search for the next prompt.
pub struct Search<'a> {
    pub spec: &'a LineSpec,
    pub frame: Frame<'a>,
    pub tty: &'a Tty,
    /// Marks up to this serial belong to earlier lines.
    pub since: u64,
    /// The last primary prompt.
    pub known: Option<&'a ShownPrompt>,
    /// The command taken since then.
    pub command: &'a str,
    /// Type-ahead, which may already be behind the prompt.
    pub ahead: Option<&'a Typed>,
    /// Whether Enter was typed ahead, so that the program may have taken a line that is not in `command`.
    pub entered: bool,
    /// Whether the program ran before the reader began.
    pub has_joined: bool,
    /// Whether the line may hold a draft from before the reader began.
    pub is_inherited: bool,
    /// Whether a command may be unfinished, with no primary prompt known to compare the next with.
    pub may_continue: bool,
}

/// The serial of the latest mark that ends an editor's turn.
pub fn last_ending(spec: &LineSpec, frame: Frame<'_>) -> u64 {
    let is_marked = spec.toggles_paste && frame.serial(MarkKind::Input) > frame.serial(MarkKind::Command);
    frame.serial(MarkKind::Command).max(if is_marked { 0 } else { frame.serial(MarkKind::PasteOff) })
}

/// The mark that ends a prompt which is still live.
pub fn input_mark(spec: &LineSpec, frame: Frame<'_>, since: u64) -> Option<Mark> {
    let starts = [MarkKind::Prompt, MarkKind::Finished].map(|kind| frame.serial(kind));
    let floor = starts.into_iter().fold(last_ending(spec, frame).max(since), u64::max);
    // An editor whose margin is the continuation prompt marks that in the middle of a draft.
    match frame.mark_after(MarkKind::ContinuationPrompt, floor).filter(|_| spec.margin != Margin::Continuation) {
        Some(start) => frame.mark_after(MarkKind::ContinuedInput, start.serial),
        None => frame.mark_after(MarkKind::Input, floor),
    }
}

/// Whether a history search is open, on the cursor's line or the next.
pub fn is_searching(spec: &LineSpec, frame: Frame<'_>) -> bool {
    let Position { line, .. } = frame.cursor();
    let lines = [rows::line_start(frame, frame.cursor()).line, rows::next_line(frame, line)];
    lines.iter().any(|&line| spec.search.is_match(&rows::text_of(frame, line)))
}

/// What stays when a prompt's time, folder or status changes: its closing signs and blanks.
fn ending(prompt: &str) -> &str {
    let varies = |c: char| c.is_alphanumeric() || matches!(c, ' ' | '/' | '~' | '.' | '_' | '-');
    &prompt[prompt.trim_end().trim_end_matches(|c| !varies(c)).len()..]
}

/// Whether the prompt's ending is more than blanks.
pub fn has_sign(prompt: &str) -> bool {
    !ending(prompt).trim().is_empty()
}

/// `line` up to the first place where it ends as `prompt` does.
pub fn through_ending<'t>(line: &'t str, prompt: &str) -> Option<&'t str> {
    let ending = ending(prompt);
    line.find(ending).map(|at| &line[..at + ending.len()])
}

pub fn ends_alike(one: &str, other: &str) -> bool {
    let words = |prompt: &str| prompt.split_whitespace().count();
    // With no closing sign, only the number of words tells a whole prompt from one that is half drawn.
    ending(one) == ending(other) && (has_sign(one) || words(one) == words(other))
}

/// Where a match of `pattern` starts that ends `text`, with or without its blanks.
fn match_at_end(pattern: &Pattern, text: &str) -> Option<usize> {
    let visible = text.trim_end();
    let last = |text| pattern.captures_iter(text).map(|found| found.get_match()).find(|at| at.end() >= visible.len());
    last(text).or_else(|| last(visible)).map(|found| found.start())
}

impl Search<'_> {
    pub fn find(&self) -> Option<ShownPrompt> {
        if self.frame.is_full_screen() || self.spec.raw && self.tty.canonical_limit.is_some() {
            return None;
        }
        self.by_marks().or_else(|| self.by_pattern()).or_else(|| self.by_editor())
    }

    fn mark(&self, kind: MarkKind) -> Option<Mark> {
        self.frame.mark_after(kind, self.since.max(last_ending(self.spec, self.frame)))
    }

    /// The mark that starts the latest prompt.
    fn opening(&self) -> Option<Mark> {
        let marks = [MarkKind::Prompt, MarkKind::ContinuationPrompt].map(|kind| self.mark(kind));
        marks.into_iter().flatten().max_by_key(|mark| mark.serial)
    }

    fn shown(&self, text: &str, start: Position, origin: Spot) -> ShownPrompt {
        let paste_on = self.mark(MarkKind::PasteOn).filter(|_| self.spec.paste_mode != Some(PasteMode::AfterPrompt));
        let starts = [self.mark(MarkKind::Finished), self.opening(), paste_on];
        let first = starts.into_iter().flatten().min_by_key(|mark| mark.serial);
        ShownPrompt {
            text: text.into(),
            own: text.into(),
            start: first.map_or(Spot::Fixed(start), Spot::Marked),
            origin,
            continuation: self.opening().is_some_and(|mark| mark.kind == MarkKind::ContinuationPrompt),
            marked: false,
            paste: self.frame.modes().bracketed_paste,
            mid_line: false,
            may_continue: false,
            evidence: PromptEvidence::Pattern,
            filled: false,
            sure: true,
        }
    }

    fn by_marks(&self) -> Option<ShownPrompt> {
        let input = input_mark(self.spec, self.frame, self.since)?;
        let start = rows::line_start(self.frame, input.at);
        let editing = self.frame.modes().bracketed_paste;
        if !editing && rows::next_line(self.frame, input.at.line) <= self.frame.cursor().line {
            return None;
        }
        let shown = self.shown(&rows::between(self.frame, start, input.at), start, Spot::Marked(input));
        let is_paste_due = match self.spec.paste_mode {
            Some(PasteMode::AfterPrompt) => {
                self.frame.serial(MarkKind::PasteOn) < self.opening().unwrap_or(input).serial
            }
            _ => self.spec.toggles_paste && !editing,
        };
        let awaits_paste = is_paste_due && self.known.is_none_or(|known| known.paste);
        Some(ShownPrompt { marked: true, evidence: PromptEvidence::Marked, sure: !awaits_paste, ..shown })
    }

    fn by_pattern(&self) -> Option<ShownPrompt> {
        let (spec, modes) = (self.spec, self.frame.modes());
        let editor_gone = self.known.is_some_and(|known| known.paste) && !modes.bracketed_paste;
        if !spec.prompt.is_set() || editor_gone || spec.hides_cursor && !modes.cursor_visible {
            return None;
        }
        let start = rows::line_start(self.frame, self.frame.cursor());
        let line = rows::between(self.frame, start, self.frame.cursor());
        let typed = self.ahead.map(Typed::text).unwrap_or_default();
        let first = spec.prompt.find(&line).filter(|_| self.ahead.is_some()).map(|found| &line[..found.end()]);
        let splits = [without_start_of(&line, &typed), first.filter(|_| spec.raw), Some(&line), first];
        // Where the terminal's modes are not known, keys that end like the prompt may be the kernel's echo in a command.
        let may_be_echo = spec.raw && self.tty.echo.is_none() && match_at_end(&spec.prompt, &typed).is_some();
        let splits = splits.into_iter().take(if may_be_echo { 1 } else { usize::MAX });
        let (text, at, continuation) = splits.flatten().find_map(|text| {
            let primary = match_at_end(&spec.prompt, text).map(|at| (text, at, false));
            // An editor that uses the continuation prompt as its margin draws it in the middle of a draft.
            let starts_line = spec.margin != Margin::Continuation || !modes.bracketed_paste;
            primary.or_else(|| Some((text, match_at_end(&spec.continuation, text).filter(|_| starts_line)?, true)))
        })?;
        // Where the kernel may be editing, only its place at the start of a line tells a prompt from output.
        let mid_line = at > 0 && !spec.raw;
        if mid_line && self.ahead.is_none() && self.known.is_some_and(|known| !known.mid_line) {
            return None;
        }
        if self.is_inherited && !self.is_all_accounted_for(text, &line) {
            return None;
        }
        let sure = !mid_line || self.known.is_some_and(|known| known.own == text);
        let origin = Spot::Fixed(rows::after(self.frame, start, text));
        let shown = self.shown(text, rows::after(self.frame, start, &text[..at]), origin);
        // Where the editor breaks rows itself, a later row of a draft can look like the first.
        let has_rows = self.ahead.is_some_and(|ahead| ahead.multi_line)
            || rows::cells(text) + rows::cells(&typed) >= self.frame.size().cols.into() && !typed.is_empty();
        let may_be_in_draft = has_rows && spec.margin != Margin::None && modes.bracketed_paste;
        let evidence = if may_be_in_draft { PromptEvidence::Guessed } else { PromptEvidence::Pattern };
        Some(ShownPrompt { continuation, sure, evidence, mid_line: mid_line && self.ahead.is_none(), ..shown })
    }

    /// Whether an inherited `line` is only `prompt` and known keys. A draft may be blanks, or end like the prompt,
    /// which then comes earlier in the line or has scrolled away.
    fn is_all_accounted_for(&self, prompt: &str, line: &str) -> bool {
        let rest = &line[prompt.len()..];
        self.spec.prompt.find(line).is_some_and(|first| first.end() == prompt.len())
            && rows::cells(prompt) <= self.frame.size().cols.into()
            && (rest.is_empty() || self.ahead.is_some_and(|ahead| ahead.text() == rest))
    }

    /// A prompt of any look, on the word of a line editor that has begun.
    fn by_editor(&self) -> Option<ShownPrompt> {
        let (frame, spec, modes) = (self.frame, self.spec, self.frame.modes());
        let paste_on = frame.mark(MarkKind::PasteOn).filter(|_| modes.bracketed_paste && spec.paste_mode.is_some());
        // A prompt whose end is marked too has been judged by `by_marks`.
        let opening = self
            .opening()
            .filter(|mark| mark.serial > frame.serial(MarkKind::Input).max(frame.serial(MarkKind::ContinuedInput)));
        let began = paste_on.or(opening)?;
        let is_after_prompt = spec.paste_mode == Some(PasteMode::AfterPrompt);
        let exact = paste_on.filter(|on| is_after_prompt && opening.is_none_or(|mark| mark.serial < on.serial));
        // While the shell says that a command runs, an editor is one that has taken the shell's place.
        if frame.is_in_command() && self.tty.echo.is_some() && !self.tty.has_editor_modes {
            return None;
        }
        let end = exact.map_or(frame.cursor(), |mark| mark.at);
        let line_start = rows::line_start(frame, end);
        let start = if exact.is_none() && !spec.toggles_paste && (line_start..=end).contains(&began.at) {
            began.at
        } else {
            line_start
        };
        let line = rows::between(frame, start, end);
        if spec.computes_prompt && line.is_empty() && self.known.is_none_or(|known| !known.own.is_empty()) {
            return None;
        }
        let ahead = self.ahead.filter(|ahead| exact.is_none() && may_show(ahead, &line));
        let (text, is_plain) = self.prompt_in(&line, ahead);
        let origin = rows::after(frame, start, text);
        let whole = rows::between(frame, line_start, origin);
        let mark = exact.filter(|_| text == line);
        let mut shown = self.shown(&whole, line_start, mark.map_or(Spot::Fixed(origin), Spot::Marked));
        let behind = || rows::between(frame, end, Position { col: end.col + 1, ..end });
        shown.filled = ahead.is_none() && text != line
            || exact.is_some() && self.ahead.is_none() && frame.cursor() == end && !behind().trim().is_empty();
        let alike = self.known.is_some_and(|known| ends_alike(&known.own, text));
        shown.own = text.into();
        // A later row of a draft looks like the last row of a prompt.
        let has_lines = self.ahead.is_some_and(|ahead| ahead.multi_line);
        // An editor that indents keeps an unfinished line at Enter. Blanks may be the indent of a later line, whose
        // first has scrolled away.
        let may_be_kept = self.entered && (text.is_empty() || self.known.is_none_or(|known| known.own != text));
        let may_be_indent =
            spec.margin == Margin::Indent && (may_be_kept || !text.is_empty() && text.trim().is_empty());
        let may_be_in_draft = may_be_indent || has_lines && exact.is_none() && began.at.line < line_start.line;
        shown.evidence = if is_plain && !may_be_in_draft { PromptEvidence::Watched } else { PromptEvidence::Guessed };
        shown.marked = opening.is_some() || self.mark(MarkKind::Finished).is_some();
        let may_be_half_drawn = spec.continuation.is_match(&format!("{text} "));
        let expected = alike && !ending(text).is_empty() && !may_be_half_drawn || spec.familiar.is_match(text);
        shown.sure = exact.is_some() || opening.is_none() && expected && !shown.filled;
        if !shown.marked {
            shown.continuation = self.continues(text);
            shown.may_continue = self.may_continue && !shown.continuation && !spec.familiar.is_match(text);
            shown.sure |= shown.continuation && spec.continuation.is_match(text);
        }
        let own = shown.marked || shown.continuation || modes.cursor_visible && self.is_own(text, alike);
        own.then_some(shown)
    }

    fn continues(&self, text: &str) -> bool {
        if !self.spec.continuation.is_match(text) {
            // A person may have given the continuation prompt another look.
            return self.known.is_none_or(|known| known.own != text) && self.spec.unfinished.is_match(self.command);
        }
        let Some(known) = self.known else { return self.may_continue || self.entered || !self.command.is_empty() };
        if self.entered && known.own != text {
            return true;
        }
        !self.command.is_empty()
            && (self.spec.unfinished.is_match(self.command)
                || known.own != text && !self.spec.changes_prompt.is_match(self.command))
    }

    /// Whether an unmarked prompt is the program's own, and not that of a command that it runs.
    fn is_own(&self, text: &str, alike: bool) -> bool {
        let familiar = self.spec.familiar.is_match(text);
        let Some(known) = self.known else { return familiar || self.tty.leader_in_foreground != Some(false) };
        if self.spec.asks.is_match(self.command) {
            return !known.marked && known.own == text;
        }
        let starts_alike = known.own.chars().next() == text.chars().next();
        !known.marked && (alike || familiar || starts_alike)
            || known.own == text && self.tty.has_editor_modes
            || self.command.is_empty()
            || self.spec.changes_prompt.is_match(self.command)
    }
}
