//! What one of an agent's own commands has printed.

use std::time::SystemTime;

use super::Plan;
use crate::Reply;
use crate::profile::boxed::TranscriptSpec;
use crate::profile::{Failure, Reading, letters};

/// How many rows at the end of the earlier transcript mark the place where the output starts.
const ANCHOR_ROWS: usize = 3;

#[derive(Clone, Default)]
pub struct Output {
    pub reply: Reply,
    /// The error, if the output is the program's own message of one.
    pub failure: Option<Failure>,
}

/// A row that is not blank, and its place in the transcript.
type Filled<'a> = (usize, &'a str);

impl Plan {
    /// The rows that `now` has below those of `before`, without this command's echo. `None` if the command has begun
    /// the conversation anew.
    pub fn output(&self, before: &Reading, now: &Reading, wall: SystemTime) -> Option<Output> {
        let spec = &self.0.profile.spec().boxed.as_ref()?.transcript;
        let (earlier, rows) = (filled(spec, before), filled(spec, now));
        // A shell command that is run again draws the same rows again, so only its echo shows where they start.
        let after_echo = self.after_shell_echo(spec, &rows);
        let may_repeat =
            self.is_shell() && spec.shell_echo.is_set() && !rows.iter().any(|(_, row)| spec.shell_echo.is_match(row));
        let mut start =
            after_echo.or_else(|| after_earlier(&earlier, &rows).filter(|&end| !may_repeat || end < rows.len()));
        let mut new = &rows[start.unwrap_or(0)..];
        if !self.is_shell() && new.iter().any(|(_, row)| spec.banner.is_match(row)) {
            return None;
        }
        let echo = new.iter().position(|(_, row)| self.is_echo(row, ""));
        if let Some(at) = echo.filter(|&at| after_echo.is_none() && (at == 0 || start.is_none())) {
            (new, start) = (&new[at + 1..], Some(at));
        } else if new.first().is_some_and(|&(at, row)| at == 0 && spec.pinned_echo && spec.echo.is_match(row)) {
            new = &new[1..];
        }
        let drawn =
            new.first().zip(new.last()).map_or(&[][..], |(first, last)| &now.trail.transcript[first.0..=last.0]);
        let is_text = |row: &&String| ![&spec.done, &spec.skip, &spec.folded].iter().any(|kind| kind.is_match(row));
        let text = drawn.iter().filter(is_text).map(|row| unmarked(spec, row)).collect::<Vec<_>>().join("\n");
        let text = text.trim_matches('\n').to_owned();
        let lacks_start = start.is_none() && !earlier.is_empty() && !text.is_empty();
        let truncated = lacks_start || drawn.iter().any(|row| spec.folded.is_match(row));
        let is_notice = !self.is_shell() && new.first().is_some_and(|(_, row)| spec.notice.is_match(row));
        let failure = is_notice.then(|| self.0.profile.spec().failures.read(&text, wall)).flatten();
        Some(Output { reply: Reply::plain(text, truncated), failure })
    }

    /// Where the rows start that follow the last echo of this shell command, which may take several.
    fn after_shell_echo(&self, spec: &TranscriptSpec, rows: &[Filled<'_>]) -> Option<usize> {
        let command: String = letters(self.drawn()).skip(1).collect();
        let after =
            |rest: &'_ str, row: &str| Some(rest.len() - rest.strip_prefix(&letters(row).collect::<String>())?.len());
        let first_row = |(at, (_, row)): (usize, &Filled<'_>)| {
            Some((at + 1, after(&command, &row[spec.shell_echo.find(row)?.end()..]).filter(|&length| length > 0)?))
        };
        let (mut end, mut shown) = rows.iter().enumerate().rev().filter(|_| self.is_shell()).find_map(first_row)?;
        while let Some(length) = rows
            .get(end)
            .filter(|_| shown < command.len())
            .and_then(|(_, row)| after(&command[shown..], &unmarked(spec, row)))
        {
            (end, shown) = (end + 1, shown + length);
        }
        Some(end)
    }
}

fn filled<'a>(spec: &TranscriptSpec, reading: &'a Reading) -> Vec<Filled<'a>> {
    let rows = reading.trail.transcript.iter().map(String::as_str).enumerate();
    rows.filter(|(_, row)| !row.is_empty() && !spec.skip.is_match(row)).collect()
}

/// Where the earlier rows that are still in view end, but for a pinned first one.
fn after_earlier(earlier: &[Filled<'_>], rows: &[Filled<'_>]) -> Option<usize> {
    let overlap = |end: usize| {
        let pairs = rows[..end].iter().rev().zip(earlier.iter().rev());
        pairs.take_while(|((_, row), (_, earlier))| row == earlier).count()
    };
    let is_anchor = |end: &usize| overlap(*end) >= ANCHOR_ROWS.min(earlier.len()).min(*end).max(1);
    (1..=rows.len()).rev().filter(is_anchor).max_by_key(|&end| overlap(end))
}

fn unmarked(spec: &TranscriptSpec, row: &str) -> String {
    if spec.decoration.is_match(row) {
        return spec.decoration.remove_all(row);
    }
    let markers = [&spec.output, &spec.reply, &spec.notice, &spec.indent];
    row[markers.iter().find_map(|marker| marker.find(row)).map_or(0, |marker| marker.end())..].to_owned()
}
