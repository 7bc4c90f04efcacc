//! The latest turn, as the transcript shows it.

use super::color::{is_grey, is_red};
use super::pane::{Pane, visible_cells};
use super::spec::TranscriptSpec;
use super::style;
use crate::Reply;
use crate::profile::{ShownTurn, Stage, letters};
use crate::screen::Row;

/// How far into the history a reading looks for the start of the latest turn.
pub const LOOK_BACK: usize = 500;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Echo,
    Reply,
    Notice,
    Done,
    Aside,
    /// A row that continues the row above.
    More,
}

/// The rows below the latest echo's last marked row, without their markers.
pub struct Turn {
    rows: Vec<(Kind, String)>,
    /// Whether the turn's start is out of sight.
    lacks_start: bool,
    echo: Option<String>,
    /// Whether a row that matches `interrupted` follows the end of the reply.
    is_cut_short: bool,
    marks_messages: bool,
    /// How many of the rows lie below the topmost `skip` row. If the echo has a bottom edge, that row is the edge.
    below_the_echo: usize,
}

impl Turn {
    /// Reads upwards from the row `end` of the screen, and at most `history` rows beyond its top.
    pub fn read(spec: &TranscriptSpec, pane: &Pane<'_>, end: u16, history: usize) -> Self {
        let (frame, pane) = (pane.frame, &pane.beside(&spec.side_column));
        // The history keeps no styles, so an echo there could pass for more of the reply.
        let history = if frame.modes().alternate_screen || spec.styles.echo.is_set() { 0 } else { history };
        let on_screen = (0..end).rev().map(|index| (pane.text(index), Some(index)));
        let scrolled = (0..frame.top()).rev().take(history).map_while(|line| Some((frame.line(line)?.0, None)));
        let mut turn = Self {
            rows: Vec::new(),
            lacks_start: true,
            echo: None,
            is_cut_short: false,
            marks_messages: false,
            below_the_echo: 0,
        };
        let (mut is_after_reply, mut is_in_echo) = (true, false);
        for (text, index) in on_screen.chain(scrolled) {
            let ends_echo = spec.echo_end.is_match(&text);
            is_in_echo |= ends_echo;
            if ends_echo || spec.skip.is_match(&text) {
                turn.below_the_echo = turn.rows.len();
                continue;
            }
            let (mut kind, start) = classify(spec, &text, || index.map(|index| pane.row(index)));
            if let (Kind::Echo, Some(index), true) = (kind, index, spec.echo_by_color) {
                kind = match visible_cells(&pane.row(index), 0).next().map(|marker| marker.style.fg) {
                    Some(color) if is_red(color) => Kind::Notice,
                    Some(color) if is_grey(color) => Kind::Reply,
                    _ => Kind::Echo,
                };
            }
            if kind == Kind::Echo {
                turn.lacks_start = spec.pinned_echo && index == Some(0);
                turn.echo = Some(letters(&spec.echo_extras.remove(&text[start..])).collect());
                break;
            }
            if is_in_echo {
                continue;
            }
            turn.marks_messages |=
                kind == Kind::Reply && spec.reply.find(&text).is_some_and(|it| !it.as_str().trim().is_empty());
            is_after_reply &= kind != Kind::Reply;
            turn.is_cut_short |=
                is_after_reply && matches!(kind, Kind::Done | Kind::Notice) && spec.interrupted.is_match(&text);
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
        !self.lacks_start || self.rows.len() > LOOK_BACK || self.rows.iter().any(|(kind, _)| *kind == Kind::Done)
    }

    pub fn replied(&self) -> bool {
        self.rows.iter().any(|(kind, _)| *kind != Kind::More) || self.lacks_start && self.rows.len() > LOOK_BACK
    }

    /// Whether the turn ends in a reply that nothing has closed.
    pub fn is_open(&self) -> bool {
        let last = self.rows.iter().rfind(|(kind, _)| *kind != Kind::More);
        last.map_or(self.lacks_start, |(kind, _)| *kind == Kind::Reply)
    }

    /// The program's own messages that the turn ends in, first to last. Notices on neighbouring rows are one.
    pub fn last_notices(&self) -> Vec<String> {
        let end =
            self.rows.iter().rposition(|(kind, text)| *kind != Kind::Done && !text.is_empty()).map_or(0, |at| at + 1);
        let start = self.rows[..end].iter().rposition(|(kind, _)| matches!(kind, Kind::Reply | Kind::Done));
        let rows = &self.rows[start.map_or(0, |at| at + 1)..end];
        let blocks = rows.chunk_by(|(above, _), (kind, _)| *kind == Kind::More || *above == Kind::Notice);
        let words = |block: &[(Kind, String)]| {
            block.iter().flat_map(|(_, text)| text.split_whitespace()).collect::<Vec<_>>().join(" ")
        };
        blocks.filter(|block| block[0].0 == Kind::Notice).map(words).collect()
    }

    /// `has_failed` says whether the turn ends in the program's own error.
    pub fn shown(&self, has_failed: bool) -> ShownTurn {
        let last = self.rows.iter().rfind(|(kind, _)| matches!(kind, Kind::Reply | Kind::Done));
        let stage = match last {
            _ if self.is_cut_short => Stage::CutShort,
            _ if has_failed => Stage::Closed,
            Some((Kind::Done, _)) => Stage::Closed,
            _ => Stage::Unclosed,
        };
        let reply = self.reply_rows().flat_map(|(_, row)| letters(row)).collect();
        ShownTurn { stage, echo: self.echo.clone(), reply }
    }

    fn reply_rows(&self) -> impl Iterator<Item = &(Kind, String)> {
        // Unmarked rows at the start are the rest of the echo, unless the reply's own marker is out of sight.
        let marked = self.rows.iter().any(|(kind, _)| *kind == Kind::Reply);
        let mut within = if self.lacks_start && !marked { Kind::Reply } else { Kind::Echo };
        let after_the_echo = self.rows.len().saturating_sub(self.below_the_echo);
        let rows = self.rows.iter().enumerate().filter(move |&(index, (kind, _))| {
            within = match kind {
                // An agent may leave out the top of a tall reply, marker included, until the reply is complete.
                Kind::More if within == Kind::Echo && !marked && index >= after_the_echo => Kind::Reply,
                Kind::More => within,
                _ => *kind,
            };
            within == Kind::Reply
        });
        rows.map(|(_, row)| row)
    }

    /// The reply, without the rows up to the end of the reply in `earlier`.
    pub fn reply_after(&self, earlier: &ShownTurn) -> Reply {
        let earlier_end = earlier.end_in(&self.shown(false).reply);
        let (mut passed, mut text, mut last_start) = (0, String::new(), 0);
        for (kind, row) in self.reply_rows() {
            if passed < earlier_end.unwrap_or(0) {
                passed += letters(row).map(char::len_utf8).sum::<usize>();
                continue;
            }
            // A marker that is only an indent stands on every row, and so starts no message.
            last_start = if *kind == Kind::Reply && self.marks_messages { text.len() } else { last_start };
            text.extend([row, "\n"]);
        }
        let (last, text) = (text[last_start..].trim_matches('\n').to_owned(), text.trim_matches('\n').to_owned());
        let truncated = self.lacks_start && earlier_end.is_none() && !text.is_empty();
        Reply { final_message: last.into(), ..Reply::plain(text, truncated) }
    }
}

/// The rows above `end`, as they are searched for an echo.
pub fn rows(spec: &TranscriptSpec, pane: &Pane<'_>, end: u16) -> Vec<String> {
    let pane = pane.beside(&spec.side_column);
    let rows = (0..end).map(|index| pane.text(index));
    rows.map(|text| if spec.echo_extras.is_set() { spec.echo_extras.remove(&text) } else { text }).collect()
}

/// A row's kind, and where its text starts.
fn classify(spec: &TranscriptSpec, text: &str, row: impl Fn() -> Option<Row>) -> (Kind, usize) {
    let markers = [
        (Kind::Aside, &spec.aside),
        (Kind::Done, &spec.done),
        (Kind::Notice, &spec.notice),
        (Kind::Echo, &spec.echo),
        (Kind::Reply, &spec.reply),
        (Kind::More, &spec.indent),
    ];
    let is_in_style = |(kind, _): &(Kind, usize)| match kind {
        Kind::Echo => style::allows(&spec.styles.echo, &row),
        Kind::Notice => style::allows(&spec.styles.notice, &row),
        Kind::Reply => style::allows(&spec.styles.reply, &row),
        _ => true,
    };
    let mut matching = markers.iter().filter_map(|(kind, marker)| Some((*kind, marker.find(text)?.end())));
    let Some((kind, end)) = matching.find(is_in_style) else {
        return (Kind::More, 0);
    };
    // A notice that is recognised by its first words keeps those words in its text.
    let words = (kind == Kind::Notice).then(|| spec.notice.captures_iter(text).next()?.name("text")).flatten();
    (kind, words.map_or(end, |words| words.start()))
}
