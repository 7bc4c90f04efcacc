//! What one of an agent's own commands has printed.

use std::time::SystemTime;

use super::Plan;
use crate::Reply;
use crate::profile::{Failure, Reading};

/// How many rows at the end of the earlier transcript mark the place where the output starts.
const ANCHOR_ROWS: usize = 3;

#[derive(Clone, Default)]
pub struct Output {
    pub reply: Reply,
    /// The error, if the output is the program's own message of one.
    pub failure: Option<Failure>,
}

impl Plan {
    /// The rows that `now` has below those of `before`, without this command's echo. `None` if the command has begun
    /// the conversation anew.
    pub fn output(&self, before: &Reading, now: &Reading, wall: SystemTime) -> Option<Output> {
        let spec = &self.0.profile.spec().boxed.as_ref()?.transcript;
        let filled = |reading: &'_ Reading| -> Vec<(usize, String)> {
            let rows = reading.trail.transcript.iter().cloned().enumerate();
            rows.filter(|(_, row)| !row.is_empty() && !spec.skip.is_match(row)).collect()
        };
        let (earlier, rows) = (filled(before), filled(now));
        // The earlier rows that are still in view, but for a pinned first one, end where the new ones start.
        let overlap = |end: usize| {
            let pairs = rows[..end].iter().rev().zip(earlier.iter().rev());
            pairs.take_while(|((_, row), (_, earlier))| row == earlier).count()
        };
        let is_anchor = |end: &usize| overlap(*end) >= ANCHOR_ROWS.min(earlier.len()).min(*end).max(1);
        let after_earlier = (1..=rows.len()).rev().filter(is_anchor).max_by_key(|&end| overlap(end));
        let mut new = &rows[after_earlier.unwrap_or(0)..];
        if new.iter().any(|(_, row)| spec.banner.is_match(row)) {
            return None;
        }
        let echo =
            new.iter().position(|(_, row)| self.is_echo(row, "")).filter(|&at| at == 0 || after_earlier.is_none());
        new = &new[echo.map_or(0, |at| at + 1)..];
        let text = new.first().zip(new.last()).map_or(&[][..], |(first, last)| &now.trail.transcript[first.0..=last.0]);
        let markers = [&spec.output, &spec.reply, &spec.notice, &spec.indent];
        let unmarked = |row: &'_ String| {
            let start = markers.iter().find_map(|marker| marker.find(row)).map_or(0, |marker| marker.end());
            (!spec.done.is_match(row) && !spec.skip.is_match(row)).then(|| row[start..].to_owned())
        };
        let text = text.iter().filter_map(unmarked).collect::<Vec<_>>().join("\n").trim_matches('\n').to_owned();
        let truncated = after_earlier.is_none() && echo.is_none() && !earlier.is_empty() && !text.is_empty();
        let is_notice = !self.is_shell() && new.first().is_some_and(|(_, row)| spec.notice.is_match(row));
        let failure = is_notice.then(|| self.0.profile.spec().failures.read(&text, wall)).flatten();
        Some(Output { reply: Reply::plain(text, truncated), failure })
    }
}
