//! A line that the program has taken: its output, and what the shell says came of it.

use std::time::SystemTime;

use crate::Reply;
use crate::profile::failure::FailureSpec;
use crate::profile::spec::Spec;
use crate::profile::{Failure, Pattern, Reading};
use crate::screen::rows::{self, Spot};
use crate::screen::{Command, Frame, MarkKind, Position};

/// How many rows at the end of the output are searched for the program's own messages.
const TAIL_ROWS: u64 = 16;

/// What a shell made of a command's text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Ran {
    /// It ran the text as it was entered. An alias counts as the command's own meaning.
    AsWritten,
    /// It ran another text, as after history expansion, an abbreviation or a plugin's quoting.
    Changed,
    /// It ran nothing, as after a syntax error, a comment, or an expansion that failed or is to be checked first.
    Nothing,
}

/// Each part is `None` unless the shell has told it.
#[derive(Clone, Default)]
pub struct CommandReport {
    pub exit_code: Option<i32>,
    pub ran: Option<Ran>,
    pub line: Option<String>,
}

/// The lines that the program has taken since its last primary prompt.
#[derive(Clone, Default)]
pub struct Entered {
    pub text: String,
    /// Whether any of it was read off the screen, or is missing, so that it may differ from what the program got.
    pub is_inexact: bool,
    /// The last of them with its prompt, if it was written while the kernel edited.
    pub echo: String,
}

pub struct Turn {
    /// The number of the signed prompt that it was entered at.
    pub prompt: Option<u64>,
    pub entered: Entered,
    /// Marks up to this serial came before it.
    since: u64,
    /// Where the line ended: on the last row of its echo, or at the start of the next row.
    start: Spot,
    /// Where the next prompt began.
    pub end: Option<Spot>,
    /// The last failure read, whose reset time stays as first seen.
    failure: Option<Failure>,
}

impl Turn {
    pub fn new(prompt: Option<u64>, entered: Entered, since: u64, start: Spot) -> Self {
        Self { prompt, entered, since, start, end: None, failure: None }
    }

    /// For a line that came and went between two looks at the screen.
    pub fn unseen(command: &Command) -> Option<Self> {
        let entered = Entered { is_inexact: true, ..Entered::default() };
        Some(Self::new(Some(command.prompt), entered, u64::MAX, Spot::Fixed(command.start.or(command.end)?)))
    }

    fn command<'a>(&self, frame: Frame<'a>) -> Option<&'a Command> {
        frame.commands().rfind(|command| Some(command.prompt) == self.prompt)
    }

    /// The first row below the line's echo.
    fn below_echo(&self, frame: Frame<'_>) -> Position {
        let start = self.start.at(frame);
        if start.col == 0 { start } else { rows::row_start(start.line + 1) }
    }

    /// The shell's signed word comes first. A program that it has started cannot print past the shell's next prompt.
    fn bounds(&self, frame: Frame<'_>) -> (Position, Option<Position>) {
        let command = self.command(frame);
        let start = command.and_then(|command| command.start).unwrap_or(self.below_echo(frame));
        let outer_end = || frame.commands().filter_map(|command| command.end).find(|&end| end >= start);
        (start, command.and_then(|command| command.end).or(self.end.map(|end| end.at(frame))).or_else(outer_end))
    }

    fn span(&self, frame: Frame<'_>) -> (Position, Position) {
        let (start, end) = self.bounds(frame);
        (start, end.unwrap_or(frame.cursor()))
    }

    pub fn has_output(&self, frame: Frame<'_>) -> bool {
        match self.bounds(frame) {
            (start, Some(end)) => end > start,
            (start, None) if frame.cursor() == start => !rows::text_of(frame, start.line).is_empty(),
            (start, None) => frame.cursor() > start,
        }
    }

    /// Whether there is output above a prompt that begins at `prompt`.
    pub fn has_output_before(&self, prompt: Spot, frame: Frame<'_>) -> bool {
        prompt.at(frame) > self.span(frame).0
    }

    pub fn reply(&self, frame: Frame<'_>, trailer: &Pattern, notes: &Pattern) -> Reply {
        if frame.is_full_screen() {
            return Reply::default();
        }
        let (start, end) = self.bounds(frame);
        let end = end.unwrap_or(Position { col: frame.size().cols, ..frame.cursor() });
        let kept = self.command(frame).and_then(|command| command.output.clone());
        let (mut text, is_cut) = kept.unwrap_or_else(|| rows::kept_between(frame, start, end));
        let chrome = if self.command(frame).is_some_and(|command| command.end.is_some()) { notes } else { trailer };
        text.truncate(chrome.find(&text).map_or(text.len(), |found| found.start()));
        // An editor that has begun after the kernel echoed the line draws the prompt and the line again.
        let text = text.strip_prefix(&self.entered.echo).unwrap_or(&text);
        Reply::plain(text.trim_end().trim_start_matches('\n').to_owned(), is_cut)
    }

    /// Whether the shell has prompted again without running a text that is more than comments.
    pub fn was_refused(&self, frame: Frame<'_>) -> bool {
        self.command(frame).is_some_and(|command| command.is_skipped)
            && self.entered.text.lines().map(str::trim).any(|line| !line.is_empty() && !line.starts_with('#'))
    }

    pub fn report(&self, frame: Frame<'_>, expands: &Pattern) -> CommandReport {
        let Some(command) = self.command(frame) else {
            let began = frame.mark_after(MarkKind::Command, self.since).filter(|_| self.end.is_some());
            let ended = began.and_then(|began| frame.mark_after(MarkKind::Finished, began.serial));
            return CommandReport { exit_code: ended.and(frame.plain_status()), ..CommandReport::default() };
        };
        if !command.has_run {
            return CommandReport { ran: command.is_skipped.then_some(Ran::Nothing), ..CommandReport::default() };
        }
        let line = command.line.clone().or_else(|| self.expanded(command, frame, expands));
        // A shell may tidy the blanks between words.
        let ran =
            line.as_ref().and_then(|line| match line.split_whitespace().eq(self.entered.text.split_whitespace()) {
                true => Some(Ran::AsWritten),
                false => (!self.entered.is_inexact).then_some(Ran::Changed),
            });
        CommandReport { exit_code: command.status, ran, line }
    }

    /// The line that ran, in a shell that changes only what `expands` matches, and prints a line that it has changed.
    fn expanded(&self, command: &Command, frame: Frame<'_>, expands: &Pattern) -> Option<String> {
        let text = Some(self.entered.text.trim_end()).filter(|_| expands.is_set() && !self.entered.is_inexact)?;
        let from = self.below_echo(frame);
        // With no mark for the start of output, only a line that could change is sought in it.
        let to = command.start.or(command.end.filter(|_| expands.is_match(text))).unwrap_or(from);
        let printed = frame.line(from.line).map(|_| rows::between(frame, from, to));
        let (first, rest) = text.split_once('\n').unwrap_or((text, ""));
        // A later line is printed when its turn comes, among the output of those before it.
        if rest.lines().any(|line| expands.is_match(line)) {
            return None;
        }
        let mut rows =
            printed.iter().flat_map(|it| it.lines()).filter(|row| !row.is_empty() && *row != first.trim_end());
        let Some(found) = expands.find(first) else {
            // The user may have chosen other characters to expand.
            return rows.next().is_none().then(|| text.into());
        };
        let ran = rows.find(|row| row.starts_with(&first[..found.start()])).or(printed.as_ref().and(Some(first)))?;
        Some([ran, &text[first.len()..]].concat())
    }

    /// The last rows as one line, since the program wraps its messages.
    fn tail(&self, frame: Frame<'_>) -> String {
        let (start, end) = self.span(frame);
        let tail = rows::between(frame, start.max(rows::row_start(end.line.saturating_sub(TAIL_ROWS))), end);
        tail.split_whitespace().collect::<Vec<_>>().join(" ")
    }

    /// Reads whether the turn ran to its end, and the program's own error.
    pub fn read_ending(&mut self, frame: Frame<'_>, spec: &Spec, now: SystemTime, reading: &mut Reading) {
        let (done, failures) = (&spec.line.done, &spec.failures);
        let patterns = [&failures.usage_limit, &failures.sign_in, &failures.other];
        let may_be_done = self.end.is_some() && done.is_set();
        if may_be_done || patterns.iter().any(|pattern| pattern.is_set()) {
            let tail = self.tail(frame);
            reading.has_run_to_end = may_be_done.then(|| done.is_match(&tail));
            let line = patterns.iter().find_map(|pattern| pattern.find(&tail));
            reading.failure = line.and_then(|line| self.failure_in(line.as_str(), failures, now));
        }
    }

    fn failure_in(&mut self, line: &str, spec: &FailureSpec, now: SystemTime) -> Option<Failure> {
        if self.failure.as_ref().is_none_or(|failure| failure.line != line) {
            self.failure = spec.read(line, now);
        }
        self.failure.clone()
    }
}
