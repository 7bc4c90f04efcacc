//! The latest turn, as the transcript shows it.

use super::color::{is_grey, is_red};
use super::pane::{Pane, ink};
use super::spec::TranscriptSpec;
use crate::profile::Reply;

/// How far into the history a reading looks for the start of the latest turn.
pub const LOOK_BACK: usize = 500;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Echo,
    Reply,
    Notice,
    Done,
    Aside,
    /// It goes on from the row above.
    More,
}

/// The rows from the latest echo's last marker down, without their markers.
pub struct Turn {
    rows: Vec<(Kind, String)>,
    /// Whether its start is out of sight.
    cut: bool,
}

impl Turn {
    /// Reads upwards from the row `end` of the screen, and at most `history` rows beyond its top.
    pub fn read(spec: &TranscriptSpec, pane: &Pane<'_>, end: u16, history: usize) -> Self {
        let frame = pane.frame;
        let history = if frame.modes().alternate_screen { 0 } else { history };
        let on_screen = (0..end).rev().map(|index| (pane.text(index), Some(index)));
        let scrolled = (0..frame.top()).rev().take(history).map_while(|line| Some((frame.line(line)?.0, None)));
        let mut turn = Self { rows: Vec::new(), cut: true };
        for (text, index) in on_screen.chain(scrolled).filter(|(text, _)| !spec.skip.is_match(text)) {
            let (mut kind, start) = classify(spec, &text);
            if let (Kind::Echo, Some(index), true) = (kind, index, spec.echo_by_color) {
                kind = match ink(&pane.row(index), 0).next().map(|marker| marker.style.fg) {
                    Some(color) if is_red(color) => Kind::Notice,
                    Some(color) if is_grey(color) => Kind::Reply,
                    _ => Kind::Echo,
                };
            }
            if kind == Kind::Echo {
                turn.cut = spec.pinned_echo && index == Some(0);
                break;
            }
            if kind == Kind::Aside {
                turn.rows.truncate(turn.rows.iter().rposition(|(kind, _)| *kind != Kind::More).map_or(0, |at| at + 1));
                continue;
            }
            turn.rows.push((kind, text[start..].trim_end().to_owned()));
        }
        turn.rows.reverse();
        turn
    }

    /// Whether these rows are surely a turn's, and not a welcome screen.
    pub fn is_certain(&self) -> bool {
        !self.cut || self.rows.len() > LOOK_BACK || self.rows.iter().any(|(kind, _)| *kind == Kind::Done)
    }

    pub fn replied(&self) -> bool {
        self.rows.iter().any(|(kind, _)| *kind != Kind::More) || self.cut && self.rows.len() > LOOK_BACK
    }

    /// Whether it ends in a reply that nothing has closed.
    pub fn is_open(&self) -> bool {
        let last = self.rows.iter().rfind(|(kind, _)| *kind != Kind::More);
        last.map_or(self.cut, |(kind, _)| *kind == Kind::Reply)
    }

    /// The program's own message, if the turn ends in one.
    pub fn last_notice(&self) -> Option<String> {
        let end = self.rows.iter().rposition(|(kind, text)| *kind != Kind::Done && !text.is_empty())?;
        let marked = self.rows[..=end].iter().rposition(|(kind, _)| *kind != Kind::More)?;
        let start =
            marked + 1 - self.rows[..=marked].iter().rev().take_while(|(kind, _)| *kind == Kind::Notice).count();
        let words = self.rows[start..=end].iter().flat_map(|(_, text)| text.split_whitespace());
        (start <= marked).then(|| words.collect::<Vec<_>>().join(" "))
    }

    pub fn reply(&self) -> Reply {
        // Unmarked rows at the start are the rest of the echo, unless the reply's own marker is out of sight.
        let marked = self.rows.iter().any(|(kind, _)| *kind == Kind::Reply);
        let mut within = if self.cut && !marked { Kind::Reply } else { Kind::Echo };
        let mut text = String::new();
        for (kind, row) in &self.rows {
            within = if *kind == Kind::More { within } else { *kind };
            if within == Kind::Reply {
                text.extend([row, "\n"]);
            }
        }
        let text = text.trim_matches('\n').to_owned();
        Reply { truncated: self.cut && !text.is_empty(), text: text.into() }
    }
}

/// A row's kind, and where its text starts.
fn classify(spec: &TranscriptSpec, text: &str) -> (Kind, usize) {
    let markers = [
        (Kind::Aside, &spec.aside),
        (Kind::Done, &spec.done),
        (Kind::Notice, &spec.notice),
        (Kind::Echo, &spec.echo),
        (Kind::Reply, &spec.reply),
        (Kind::More, &spec.indent),
    ];
    markers.iter().find_map(|(kind, marker)| Some((*kind, marker.find(text)?.end()))).unwrap_or((Kind::More, 0))
}
