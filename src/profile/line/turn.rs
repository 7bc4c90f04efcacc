//! The output of the latest line that the program took.

use std::time::SystemTime;

use super::rows::{self, Spot};
use crate::Reply;
use crate::profile::failure::FailureSpec;
use crate::profile::spec::Spec;
use crate::profile::{Failure, Pattern, Reading};
use crate::screen::{Frame, Position};

/// How many rows at the end of the output are searched for the program's own messages.
const TAIL_ROWS: u64 = 16;

pub struct Turn {
    /// Where the output starts: on the last row of the line's echo, or at the start of the next row.
    start: Spot,
    /// Where the next prompt began.
    pub end: Option<Spot>,
    /// The last failure read, whose reset time stays as first seen.
    failure: Option<Failure>,
}

impl Turn {
    pub fn new(start: Spot) -> Self {
        Self { start, end: None, failure: None }
    }

    fn span(&self, frame: Frame<'_>) -> (Position, Position) {
        let start = self.start.at(frame);
        let start = if start.col == 0 { start } else { rows::row_start(start.line + 1) };
        (start, self.end.map_or(frame.cursor(), |end| end.at(frame)))
    }

    pub fn has_output(&self, frame: Frame<'_>) -> bool {
        let (start, end) = self.span(frame);
        end > start || self.end.is_none() && end == start && !rows::text_of(frame, end.line).is_empty()
    }

    /// Whether there is output above a prompt that begins at `prompt`.
    pub fn has_output_before(&self, prompt: Spot, frame: Frame<'_>) -> bool {
        prompt.at(frame) > self.span(frame).0
    }

    pub fn reply(&self, frame: Frame<'_>, trailer: &Pattern) -> Reply {
        if frame.modes().alternate_screen {
            return Reply::default();
        }
        let (start, mut end) = self.span(frame);
        if self.end.is_none() {
            end.col = frame.size().cols;
        }
        let kept = (start.line..frame.top().min(end.line + 1)).rev().take_while(|&line| frame.line(line).is_some());
        let oldest = kept.last().unwrap_or(frame.top().max(start.line));
        let mut text = rows::between(frame, rows::row_start(oldest), end);
        text.truncate(trailer.find(&text).map_or(text.len(), |found| found.start()));
        Reply::plain(text.trim_end().trim_start_matches('\n').to_owned(), oldest > start.line)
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
